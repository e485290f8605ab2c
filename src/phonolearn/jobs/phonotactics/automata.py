"""Constraints as whole automata: `Alphabet.compile` makes one, and `combined` runs many at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.engine.automata import (
    END,
    MAX_STATES,
    Automaton,
    Event,
    Step,
    counting,
    syllabifying,
)
from phonolearn.jobs.phonotactics.kernels import strings
from phonolearn.jobs.phonotactics.kernels.strings import Moves
from phonolearn.jobs.phonotactics.pairs import PairFinder, pair_finders
from phonolearn.notation.markedness import SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import Markedness
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.syllables import Syllabifier


@dataclass(frozen=True, eq=False)
class Counter:
    """One constraint's moves, and the violations on each. `number` is its place in a grammar."""

    moves: Moves
    marks: Moves
    tier: Hashable = None
    number: int = -1

    def violations(self, words: Ragged) -> Moves:
        totals = np.empty(len(words), np.int32)
        strings.run(self.moves, self.marks, words.values, words.starts, totals)
        return totals

    def costs(self, weights: Floats, _: Floats) -> Floats:
        return np.asarray(self.marks * weights[self.number])

    def collect(self, flow: Floats, totals: Floats) -> None:
        totals[self.number] = (flow * self.marks).sum()


@dataclass(frozen=True, eq=False)
class Product:
    moves: Moves
    parts: list[tuple["Part", Moves]]
    """Each part, with the state that it is in at each of these states; the last added first."""

    def costs(self, weights: Floats, penalties: Floats) -> Floats:
        """Return each move's weighted violations, plus the `penalties` of its pairs."""
        total, own = np.zeros(self.moves.shape), np.arange(len(self.moves), dtype=np.int32)
        for part, states in self.parts:
            strings.add_rows(total, own, part.costs(weights, penalties), states)
        return total

    def collect(self, flow: Floats, totals: Floats) -> None:
        """Set each constraint's total, given how often each move is made."""
        own = np.arange(len(self.moves), dtype=np.int32)
        for part, states in self.parts:
            if not isinstance(part, PairFinder):
                summed = np.zeros(part.moves.shape)
                strings.add_rows(summed, states, flow, own)
                part.collect(summed, totals)

    @property
    def leaves(self) -> Iterator[Counter | PairFinder]:
        for part, _ in self.parts:
            yield from part.leaves if isinstance(part, Product) else [part]


Part = Counter | PairFinder | Product
_Threads = frozenset[tuple[int, int]]


class Alphabet:
    """The segments that strings are made of, and the automata that read them."""

    def __init__(self, inventory: Inventory, syllabifier: Callable[[], Syllabifier]) -> None:
        """A syllabifier is made only if some constraint needs it."""
        self.inventory, self._syllabifier = inventory, syllabifier
        self._plain = [*map(Event, range(len(inventory))), Event(END)]
        self._broken = [*(Event(s, SYLLABLE_EDGE) for s in range(len(inventory))), *self._plain]
        self.compile = cache(self._compile)
        self.frame: Moves = np.zeros((1, len(self._plain)), np.int32)
        """The moves of the strings that are possible at all."""
        self.finders: list[PairFinder] = []

    def find_pairs(self, tables: int) -> None:
        """Get ready for tendencies that have so many tables."""
        self.finders = pair_finders(self.inventory, tables)

    def forbid(self, first: int) -> None:
        """Leave the segments from `first` on out of sums over strings. They are still scored."""
        self.frame[:, first:-1] = -1

    def _compile(self, constraint: Markedness, name: str = "") -> Counter:
        matcher, name = Matcher(constraint, self.inventory), name or str(constraint)
        events = self._broken if constraint.sees_syllables else self._plain
        kinds = [
            None if one.segment == END else (matcher.kind(one.segment), one.edges & matcher.edges)
            for one in events
        ]
        counter = _whole(name, *counting(matcher), events, kinds)
        if constraint.sees_syllables:
            counter = self._finding_breaks(name, counter)
        return replace(counter, tier=constraint.tier)

    @cached_property
    def _syllables(self) -> Moves:
        """It takes each string with just one series of syllable breaks."""
        start, step = syllabifying(self._syllabifier())
        return _whole("onsets", start, step, self._broken, self._broken).moves

    def _finding_breaks(self, name: str, counter: Counter) -> Counter:
        """Turn a counter that is told the syllable breaks into one that reads only segments.

        Where a break falls is known by the next nucleus. Until then a state holds each rival parse,
        with the violations that it has beyond those of the best.
        """
        both, pairs = strings.product(self._syllables, counter.moves, MAX_STATES)
        own, size = counter.marks[pairs[:, 1]], len(self.inventory)
        moves, marks = both.tolist(), own.tolist()

        def step(threads: _Threads, event: Event) -> tuple[_Threads, int]:
            columns = [-1] if event.segment == END else [event.segment, size + event.segment]
            after = [
                (moves[state][column], owed + marks[state][column])
                for state, owed in threads
                for column in columns
                if moves[state][column] >= 0
            ]
            sure = min(owed for _, owed in after)
            if event.segment == END:
                return threads, sure
            return frozenset((state, owed - sure) for state, owed in after), sure

        kinds = [both[:, s::size].tobytes() + own[:, s::size].tobytes() for s in range(size)]
        return _whole(name, frozenset([(0, 0)]), step, self._plain, [*kinds, None])


def _whole(
    name: str, start: Hashable, step: Step, events: list[Event], kinds: Sequence[Hashable]
) -> Counter:
    """Work out every move, once for each kind of event."""
    examples = dict(zip(kinds, events, strict=True))
    table, done = Automaton(name, start, step, list(examples.values())), 0
    parts: list[tuple[Ints, Ints]] = []
    while done < (known := len(table.states)):
        states, own = np.divmod(
            np.arange(done * len(examples), known * len(examples)), len(examples)
        )
        parts.append(table.step(states, own))
        done = known
    order = {kind: i for i, kind in enumerate(examples)}
    moves, marks = (
        np.concatenate(own).reshape(done, -1).take([order[kind] for kind in kinds], axis=1)
        for own in zip(*parts, strict=True)
    )
    moves[:, -1] = np.minimum(moves[:, -1], 0)
    return Counter(moves, marks)


def combined(
    frame: Moves, counters: Sequence[Counter], finders: Sequence[PairFinder], most_moves: int
) -> Product:
    """Return the product of as many as fit, the earliest first."""
    tiers: dict[Hashable, list[Counter]] = defaultdict(list)
    for number, counter in enumerate(counters):
        tiers[counter.tier].append(replace(counter, number=number))
    most = max(most_moves // frame.shape[1], len(frame))
    # A tier's constraints share their few states, so they are tried together first.
    # The tables go before them: a constraint left out only wastes some draws, but a table has
    # rewards, which can pile up in a string that is hardly ever drawn.
    parts: list[Part] = [_product(frame, own, most) for own in tiers.values()]
    return _product(frame, [*finders, *parts], most)


def _product(frame: Moves, parts: Sequence[Part], most: int) -> Product:
    moves, steps, waiting = frame, [], list(reversed(parts))
    while waiting:
        part = waiting.pop()
        wider, pairs = strings.product(moves, part.moves, most)
        if len(pairs):
            moves = wider
            steps.append((part, pairs))
        elif isinstance(part, Product):
            waiting += [inner for inner, _ in part.parts]
    states, kept = np.arange(len(moves)), []
    for part, pairs in reversed(steps):
        kept.append((part, pairs[states, 1]))
        states = pairs[states, 0]
    return Product(moves, kept)
