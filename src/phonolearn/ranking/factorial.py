"""Every language that some ranking gives: `ranked_languages`, with exact counts and conditions.

A state is the candidates that survive in all the tableaux. Each constraint that still removes some
leads to another state, and equal states merge. A state that m rankings reach, with k such
constraints, passes m/k to each child, and the final states are the languages. One tableau has few
states of its own, so its moves are tabled, and a state of the whole is a row of numbers.
"""

from collections.abc import Callable, Sequence
from math import factorial
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Growing, Ints, Numbering, Ragged, bit_sets, offsets
from phonolearn.errors import TooLargeError
from phonolearn.monitor import Monitor
from phonolearn.ranking.ercs import Erc, bit_set
from phonolearn.ranking.evidence import Fixed
from phonolearn.ranking.outcomes import unbounded

MAX_LANGUAGES = 100_000
MAX_OUTPUTS = 4_000_000
"""Languages times inputs."""
MAX_STATES, MAX_CELLS, MAX_VISITS = 500_000, 50_000_000, 8_000_000
_BATCH_CELLS = 2_000_000
_DEAD = -1
REMEDY = "Use fewer inputs or constraints, or fix some rankings with --fixed."


class RankedLanguage(NamedTuple):
    winners: tuple[int, ...]
    """A row of each tableau."""
    rankings: int
    basis: list[Erc]


def check_size(languages: int, inputs: int) -> None:
    most = min(MAX_LANGUAGES, MAX_OUTPUTS // max(inputs, 1))
    if languages > most:
        raise TooLargeError(
            f"the typology has over {most:,} languages, which is the limit for {inputs:,} inputs."
            f"\n{REMEDY}"
        )


def _too_large() -> TooLargeError:
    return TooLargeError(
        "the typology is too large: rankings leave too many different sets of surviving "
        f"candidates. The limit is {MAX_STATES:,}, and less if there are many inputs or "
        f"constraints.\n{REMEDY}"
    )


class _Moves:
    """Numbers the states of each part, and tables where each constraint leads from them.

    A part is a tableau, whose states are sets of candidates, or the fixed rankings, whose states
    are the sets of them that are still to be met.
    """

    def __init__(self, constraints: int) -> None:
        self.table = Growing(np.int32, constraints)
        self.states: list[int] = []
        self._parts: list[Callable[[int], list[int]]] = []
        self._part_of: list[int] = []
        self._numbers: dict[tuple[int, int], int] = {}

    def add(self, start: int, step: Callable[[int], list[int]]) -> int:
        self._parts.append(step)
        return self._number(len(self._parts) - 1, start)

    def _number(self, part: int, state: int) -> int:
        if state == _DEAD:
            return _DEAD
        number = self._numbers.setdefault((part, state), len(self.states))
        if number == len(self.states):
            self.states.append(state)
            self._part_of.append(part)
        return number

    def fill(self, last: int) -> None:
        size = self.table.array.shape[1]
        for number in range(len(self.table), last + 1):
            if len(self.states) > min(MAX_STATES, MAX_CELLS // size):
                raise _too_large()
            part, state = self._part_of[number], self.states[number]
            after = self._parts[part](state)
            row = [number if own == state else self._number(part, own) for own in after]
            self.table.extend([row])


def _filtering(violations: Floats) -> Callable[[int], list[int]]:
    levels = [bit_sets(column == np.unique(column)[:, None]) for column in violations.T]

    def step(survivors: int) -> list[int]:
        found = []
        for own in levels:
            for level in own:
                if best := survivors & level:
                    found.append(best)
                    break
        return found

    return step


def _obeying(fixed: Fixed, constraints: int) -> Callable[[int], list[int]]:
    roles = [
        [bit_set(i for i, pair in enumerate(fixed) if pair[side] == one) for side in (0, 1)]
        for one in range(constraints)
    ]
    return lambda unmet: [_DEAD if unmet & lower else unmet & ~higher for higher, lower in roles]


class _Graph(NamedTuple):
    children: list[list[tuple[int, int]]]
    """For each state, the constraints that change it, and the states that they lead to."""
    order: list[int]
    """Parents before children."""
    languages: dict[int, tuple[int, ...]]


def _explore(tableaux: Sequence[Floats], fixed: Fixed, monitor: Monitor) -> _Graph:
    size = tableaux[0].shape[1]
    moves, kept = _Moves(size), [unbounded(own) for own in tableaux]
    start = [
        moves.add((1 << len(rows)) - 1, _filtering(own[rows]))
        for own, rows in zip(tableaux, kept, strict=True)
    ]
    start.append(moves.add((1 << len(fixed)) - 1, _obeying(fixed, size)))
    numbering, states = Numbering(), Growing(np.int32, len(start))
    states.extend([start])
    numbering.of_matrix(states.array)
    edges: list[tuple[Ints, Ints, Ints]] = []
    done = finals = links = 0
    while done < len(states):
        monitor.progress(f"listing languages, with {finals:,} found")
        batch = states.array[done : done + max(1, _BATCH_CELLS // (size * len(start)))]
        moves.fill(int(batch.max()))
        after = moves.table.array[batch]
        parent, constraint = (after != batch[:, :, None]).any(axis=1).nonzero()
        reached = after[parent, :, constraint]
        alive, child = reached[:, -1] != _DEAD, np.full(len(parent), _DEAD)
        child[alive], new = numbering.of_matrix(reached[alive])
        states.extend(reached[alive][new])
        edges.append((np.bincount(parent, minlength=len(batch)), constraint, child))
        done, links = done + len(batch), links + len(child)
        finals += int((edges[-1][0] == 0).sum())
        check_size(finals, len(tableaux))
        if len(states) > MAX_STATES or states.array.size > MAX_CELLS or links > MAX_VISITS // 2:
            raise _too_large()

    counts, constraint, child = (np.concatenate(own) for own in zip(*edges, strict=True))
    pairs, bounds = list(zip(constraint.tolist(), child.tolist(), strict=True)), offsets(counts)
    left = np.array([state.bit_count() for state in moves.states], np.int32)[states.array]
    final, rows = np.flatnonzero(counts == 0), Ragged.of([own.tolist() for own in kept])
    survivor = np.array([state.bit_length() - 1 for state in moves.states])
    winners = rows.values[rows.starts[:-1] + survivor[states.array[final, :-1]]]
    return _Graph(
        [pairs[a:b] for a, b in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)],
        (-left.sum(axis=1)).argsort().tolist(),
        dict(zip(final.tolist(), map(tuple, winners.tolist()), strict=True)),
    )


def ranked_languages(
    tableaux: Sequence[Floats], fixed: Fixed, monitor: Monitor
) -> list[RankedLanguage]:
    """No tableau has two equal rows. Only the rankings that obey `fixed` are counted."""
    graph = _explore(tableaux, fixed, monitor)
    rankings = [0] * len(graph.order)
    rankings[0] = factorial(tableaux[0].shape[1])
    for state in graph.order:
        for _, child in graph.children[state]:
            if child != _DEAD:
                rankings[child] += rankings[state] // len(graph.children[state])
    bases = _bases(graph, monitor)
    return [RankedLanguage(own, rankings[i], bases[i]) for i, own in graph.languages.items()]


def _bases(graph: _Graph, monitor: Monitor) -> dict[int, list[Erc]]:
    """Read all the skeletal bases off the graph, which is far quicker than one at a time.

    At a state on the way to a language, the constraints that keep it within reach are the Ws of a
    fused row, and the other active ones its Ls. An L is skeletal if it is an L at no next state.
    """
    bases: dict[int, list[Erc]] = {language: [] for language in graph.languages}
    blocked: dict[int, dict[int, int]] = {_DEAD: {}}
    visits = 0
    for done, state in enumerate(reversed(graph.order)):
        if done % 1000 == 0:
            monitor.progress("finding the ranking conditions", done / len(graph.order))
        active, above, later = 0, dict[int, int](), dict[int, int]()
        for constraint, child in graph.children[state]:
            bit = 1 << constraint
            active |= bit
            for language, own in blocked[child].items():
                above[language] = above.get(language, 0) | bit
                later[language] = later.get(language, 0) | own
        blocked[state] = {language: active & ~own for language, own in above.items()}
        for language, own in blocked[state].items():
            if below := own & ~later[language]:
                bases[language].append(Erc(above[language], below))
        if not active:
            blocked[state] = {state: 0}
        if (visits := visits + len(above)) > MAX_VISITS:
            raise _too_large()
    return {language: own[::-1] for language, own in bases.items()}
