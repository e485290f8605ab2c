"""Winner–loser comparisons, `Ercs`; and `can_win`, for the candidates that some ranking picks.

An ERC (elementary ranking condition) has W for each constraint that favours the winner, and L for
each that favours the loser. A ranking satisfies it if some W dominates every L. Sets of rows and
of constraints are the bits of Python integers, so that one operation covers thousands of rows.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, bit_sets

_FEW = 48


def bit_set(items: Iterable[int]) -> int:
    return sum(1 << item for item in set(items))


def as_marks(bits: int, size: int) -> Bools:
    packed = np.frombuffer(bits.to_bytes(size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").astype(bool)


def members(bits: int) -> Iterator[int]:
    """Yield a set's items, lowest first."""
    if bits.bit_count() > _FEW:
        yield from np.flatnonzero(as_marks(bits, bits.bit_length())).tolist()
        return
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class Erc(NamedTuple):
    """Some constraint of one set must dominate every constraint of another."""

    above: int
    below: int


class Ercs:
    def __init__(self, differences: NDArray[Any]) -> None:
        """Take the loser's violations less the winner's, in the shape (rows, constraints)."""
        self.differences = differences
        self.w_rows = bit_sets((differences > 0).T)
        self.l_rows = bit_sets((differences < 0).T)
        self.rows = (1 << len(differences)) - 1
        self.constraints: int = (1 << differences.shape[1]) - 1

    @cached_property
    def w_sets(self) -> list[int]:
        """For each row, the constraints that favour the winner."""
        return bit_sets(self.differences > 0)

    @cached_property
    def l_sets(self) -> list[int]:
        return bit_sets(self.differences < 0)

    def listed(self, rows: int) -> list[int]:
        found: list[int] = np.flatnonzero(as_marks(rows, len(self.differences))).tolist()
        return found

    def free(self, constraints: int, rows: int) -> int:
        """Return those of the constraints that favour no loser in these rows."""
        l_rows = self.l_rows
        return sum([1 << one for one in members(constraints) if not l_rows[one] & rows])

    def left(self, constraints: int, rows: int) -> int:
        """Return those of the rows in which none of these constraints favours the winner."""
        settled = 0
        for one in members(constraints):
            settled |= self.w_rows[one]
        return rows & ~settled

    def demote(self, rows: int, constraints: int) -> tuple[list[int], int]:
        """Rank these constraints by Recursive Constraint Demotion (Tesar & Smolensky 2000).

        Returns the strata, highest first, and the rows in which no ranked constraint has a W.
        Constraints that cannot be ranked are in no stratum.
        """
        strata = []
        while stratum := self.free(constraints, rows):
            strata.append(stratum)
            constraints &= ~stratum
            rows = self.left(stratum, rows)
        return strata, rows

    def shadowed(self, rows: int) -> int:
        """Return the constraints that settle no row in demotion but what another of their stratum
        settles too. Without any one of them, the same strata work."""
        found = 0
        for stratum in self.demote(rows, self.constraints)[0]:
            once = twice = 0
            for one in members(stratum):
                twice |= once & self.w_rows[one]
                once |= self.w_rows[one]
            found |= bit_set(i for i in members(stratum) if not self.w_rows[i] & rows & ~twice)
            rows &= ~once
        return found

    def consistent(self, rows: int | None = None) -> bool:
        """Say whether one ranking satisfies these rows, or all. A row with no L asks nothing."""
        strata, _ = self.demote(self.rows if rows is None else rows, self.constraints)
        return sum(strata) == self.constraints


def can_win(violations: NDArray[Any]) -> Bools:
    """Say of each candidate whether some ranking picks it, alone or with its equals.

    The others are harmonically bounded, simply or collectively.
    """
    above: list[dict[float, int]] = []
    below: list[dict[float, int]] = []
    for column in violations.T:
        levels = np.unique(column)
        above.append(dict(zip(levels.tolist(), bit_sets(column > levels[:, None]), strict=True)))
        below.append(dict(zip(levels.tolist(), bit_sets(column < levels[:, None]), strict=True)))
    # The rows are the other candidates, so only the marks change from one winner to the next.
    ercs, found = Ercs(violations), []
    for marks in violations.tolist():
        ercs.w_rows = [worse[mark] for worse, mark in zip(above, marks, strict=True)]
        ercs.l_rows = [better[mark] for better, mark in zip(below, marks, strict=True)]
        found.append(ercs.consistent())
    return np.array(found, bool)


class ErcPool(Ercs):
    """ERCs that are met with one at a time. Each has one row, however often it is met."""

    def __init__(self, constraints: int) -> None:
        super().__init__(np.zeros((0, constraints)))
        self._numbers: dict[tuple[int, int], int] = {}

    def row(self, above: int, below: int) -> int:
        """Return the set of its one row; or the empty set, if it asks nothing."""
        if not below:
            return 0
        row = self._numbers.setdefault((above, below), len(self._numbers))
        if row == len(self.w_sets):
            self.w_sets.append(above)
            self.l_sets.append(below)
            self.rows |= 1 << row
            for rows, own in ((self.w_rows, above), (self.l_rows, below)):
                for one in members(own):
                    rows[one] |= 1 << row
        return 1 << row

    def listed(self, rows: int) -> list[int]:
        return list(members(rows))
