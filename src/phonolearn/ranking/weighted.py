"""Every language that some weights give: `weighted_languages`.

Inputs are added one at a time. Each language of the inputs so far tries each contender of the next,
in a linear program that starts from its own solution.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.errors import TooLargeError
from phonolearn.monitor import Monitor
from phonolearn.ranking.evidence import Fixed
from phonolearn.ranking.factorial import MAX_CELLS, REMEDY, check_size
from phonolearn.ranking.outcomes import unbounded
from phonolearn.ranking.programs import Contests, Programs, can_win_weighted, facets

MAX_WORK = 5_000_000_000
"""The programs to solve, each counted by its size."""
MAX_FACET_WORK = 30_000_000


class WeightedLanguages(NamedTuple):
    winners: Ints
    """Shape (languages, tableaux): a row of each tableau."""
    weights: Floats
    """The least that give each winner a margin of 1."""
    conditions: list[Floats] | None
    """Each language's rows of loser less winner that no others entail, if there are few."""


def weighted_languages(
    tableaux: Sequence[Floats], fixed: Fixed, monitor: Monitor, *, positive: bool = False
) -> WeightedLanguages:
    """No tableau has two equal rows. Of a fixed pair, the higher must weigh more.

    `positive` makes each weight at least 1, so that bounded candidates lose even if not listed.
    """
    size = tableaux[0].shape[1]
    # A fixed ranking is a tableau whose first candidate must win.
    given = [np.eye(size)[[lower, higher]] for higher, lower in fixed]
    if positive:
        given += [np.stack((np.zeros(size), row)) for row in np.eye(size)]
    kept = list(map(unbounded, tableaux))
    # A program that starts from nothing takes about one step for each constraint.
    if sum(size * len(rows) * (len(rows) + (size + 1) ** 2) for rows in kept) > MAX_WORK:
        raise TooLargeError(
            f"{sum(map(len, kept)):,} candidates that might win, under {size:,} constraints, "
            "would take too long to weigh.\nUse fewer inputs or constraints."
        )
    for done, (own, rows) in enumerate(zip(tableaux, kept, strict=True)):
        monitor.progress("finding the contenders", done / len(tableaux))
        kept[done] = rows[can_win_weighted(own[rows])]
    contenders = [own[rows] for own, rows in zip(tableaux, kept, strict=True)]

    # Tableaux that differ only by marks that all their candidates share are one choice.
    keys = [(own - own[0]).tobytes() for own in contenders]
    distinct = {key: own for key, own in zip(keys, contenders, strict=True) if len(own) > 1}
    order = sorted(distinct, key=lambda key: len(distinct[key]))
    choices = [distinct[key] for key in order]
    chosen, programs = _extend(given, choices, size, len(tableaux), monitor)
    column = {key: len(given) + i for i, key in enumerate(order)}
    winners = np.zeros((len(chosen), len(tableaux)), np.int64)
    for i, (key, rows) in enumerate(zip(keys, kept, strict=True)):
        winners[:, i] = rows[chosen[:, column[key]]] if key in column else rows[0]

    # Candidates that never win must lose by the margin too.
    contested = [i for i, own in enumerate(tableaux) if len(own) > 1]
    if given or contested:
        contests = Contests([*given, *(tableaux[i] for i in contested)])
        wanted = np.column_stack((chosen[:, : len(given)], winners[:, contested]))
        for start in range(0, len(wanted), contests.batch):
            monitor.progress("finding the least weights", start / len(wanted))
            part = slice(start, start + contests.batch)
            contests.solve(Programs(programs.tables[part]), wanted[part])
    conditions = _conditions([*given, *choices], chosen, size, monitor)
    return WeightedLanguages(winners, programs.weights.round(6).clip(0) + 0.0, conditions)


def _extend(
    given: list[Floats], choices: list[Floats], size: int, inputs: int, monitor: Monitor
) -> tuple[Ints, Programs]:
    chosen, tables = np.zeros((1, len(given)), np.int64), Programs.fresh(1, size).tables
    work = 0
    for done, tableau in enumerate(choices):
        earlier = [*given, *choices[:done]]
        contests, rows = Contests([*earlier, tableau]), sum(map(len, earlier)) + len(tableau)
        parent, winner = _worth_trying(earlier, chosen, tableau, monitor).nonzero()
        work += len(parent) * (rows + (size + 1) ** 2)
        if work > MAX_WORK:
            raise TooLargeError(
                f"the typology has {len(chosen):,} languages for only {done:,} of its inputs, and "
                f"the rest would take too long.\n{REMEDY}"
            )
        found, count = [], 0
        for start in range(0, len(parent), contests.batch):
            stage = f"adding input {done + 1:,} of {len(choices):,} to {len(chosen):,} languages"
            monitor.progress(stage, start / len(parent))
            part = slice(start, start + contests.batch)
            programs = Programs(tables[parent[part]])
            wanted = np.column_stack((chosen[parent[part]], winner[part]))
            solved = contests.solve(programs, wanted)
            found.append((wanted[solved], programs.tables[solved]))
            # Another input never merges languages, so there will be at least so many.
            count += int(solved.sum())
            check_size(count, inputs)
            if count > (most := MAX_CELLS // (size + 1) ** 2):
                raise TooLargeError(
                    f"the typology has over {most:,} languages, which is the limit for "
                    f"{size:,} weighted constraints.\n{REMEDY}"
                )
        chosen, tables = (np.concatenate(own) for own in zip(*found, strict=True))
    return chosen, Programs(tables)


def _worth_trying(earlier: list[Floats], chosen: Ints, tableau: Floats, monitor: Monitor) -> Bools:
    """Rule out, for each language, the candidates that cannot win beside one of its winners."""
    possible = np.ones((len(chosen), len(tableau)), bool)
    if len(chosen) > 2 * sum(map(len, earlier)) > 0:
        for other, winners in zip(earlier, chosen.T, strict=True):
            monitor.progress("comparing inputs in pairs")
            pairs = np.indices((len(other), len(tableau))).reshape(2, -1).T
            possible &= Contests([other, tableau]).possible(pairs).reshape(len(other), -1)[winners]
    return possible


def _conditions(
    tableaux: list[Floats], chosen: Ints, size: int, monitor: Monitor
) -> list[Floats] | None:
    rows = sum(map(len, tableaux))
    if len(chosen) * (rows + (size + 1) ** 2) * rows > MAX_FACET_WORK:
        return None
    found = []
    for done, winners in enumerate(chosen):
        monitor.progress("finding the weighting conditions", done / len(chosen))
        pairs = [own - own[winner] for own, winner in zip(tableaux, winners, strict=True)]
        found.append(facets(np.concatenate([np.zeros((0, size)), *pairs])))
    return found
