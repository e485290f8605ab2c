"""What it is for one candidate to beat another: `ByRanking` and `ByWeights`.

Both look only at the difference of two candidates' violations. So a path that is beaten at some
node of a lattice stays beaten however the two go on, and can be dropped there (Riggle 2004).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from phonolearn.arrays import Bools, Floats

_EXACT_BITS = 52


@dataclass(frozen=True, eq=False)
class ByRanking:
    """A candidate beats another if it does so under every total ranking that fits.

    With no constraint above another, that is simple harmonic bounding.
    """

    dominates: Bools
    """Whether each constraint (row) is above each other. It is transitive."""
    heeded: Bools
    also: "ByRanking | None" = None
    """Another order, in which the one must beat the other too."""
    _packed: dict[int, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, dominates: Bools) -> Self:
        return cls(dominates, np.ones(len(dominates), bool))

    @classmethod
    def unranked(cls, constraints: int) -> Self:
        return cls.of(np.zeros((constraints, constraints), bool))

    @cached_property
    def is_total(self) -> bool:
        return bool(
            (self.dominates | self.dominates.T | np.eye(len(self.heeded), dtype=bool)).all()
        )

    def keys(self, violations: Floats) -> Floats:
        """Return rows to sort by, the first foremost, so that none is after one that it beats.

        Marks are whole numbers, so one float holds those of several strata as its digits.
        """
        most = max(violations.max(initial=0), -violations.min(initial=0))
        bits = int(2 * most * self._widest).bit_length() or 1
        if bits not in self._packed:
            word, digit = np.divmod(np.arange(len(self._strata)), _EXACT_BITS // bits)
            scales = (word == np.unique(word)[:, None]) * 2.0 ** (-bits * digit)
            self._packed[bits] = scales @ self._strata
        return np.asarray(self._packed[bits] @ violations.T)

    def beats(self, excess: Floats) -> Bools:
        """Take the rival's violations less the candidate's."""
        if self.is_total and len(self.heeded) < _EXACT_BITS:
            won = np.asarray(np.sign(excess) @ self._halving > 0)
        else:
            better, worse = (excess > 0) & self.heeded, (excess < 0) & self.heeded
            if self.dominates.any():
                worse &= better.astype(np.float32) @ self.dominates.astype(np.float32) == 0
            won = np.asarray(better.any(axis=1) & ~worse.any(axis=1))
        if self.also:
            won[won] = self.also.beats(excess[won])
        return won

    def beaten(self, more: Sequence[int], fewer: Sequence[int]) -> int:
        """As `beats`, for many rivals as the bits of an integer.

        Take, for each constraint, the rivals with more violations and those with fewer.
        """
        found = safe = 0
        for constraint, higher in self._above:
            found |= more[constraint]
            ahead = fewer[constraint]
            for one in higher:
                ahead &= ~more[one]
            safe |= ahead
        if self.also:
            found &= self.also.beaten(more, fewer)
        return found & ~safe

    @cached_property
    def _above(self) -> list[tuple[int, list[int]]]:
        return [
            (one, np.flatnonzero(self.dominates[:, one] & self.heeded).tolist())
            for one in np.flatnonzero(self.heeded).tolist()
        ]

    @cached_property
    def _halving(self) -> Floats:
        """In a total order, each of these outweighs all those below it."""
        return np.asarray(0.5 ** self.dominates.sum(axis=0) * self.heeded)

    @cached_property
    def _strata(self) -> Floats:
        above = self.dominates.sum(axis=0)
        return np.asarray((above == np.unique(above)[:, None]) & self.heeded, np.float64)

    @cached_property
    def _widest(self) -> float:
        return float(self._strata.sum(axis=1).max(initial=0))


@dataclass(frozen=True, eq=False)
class ByWeights:
    """A candidate beats one with less harmony; or with as much, if it bounds that one."""

    weights: Floats
    heeded: Bools
    also: "ByWeights | None" = None
    is_total: ClassVar[bool] = True

    @classmethod
    def of(cls, weights: Floats) -> Self:
        return cls(weights, np.ones(len(weights), bool))

    def keys(self, violations: Floats) -> Floats:
        return np.stack((violations @ self._steps, violations @ self.heeded))

    def beats(self, excess: Floats) -> Bools:
        margin = excess @ self._steps
        won, tied = margin > 0, np.flatnonzero(margin == 0)
        level = excess[tied] * self.heeded
        won[tied] = (level > 0).any(axis=1) & (level >= 0).all(axis=1)
        if self.also:
            won[won] = self.also.beats(excess[won])
        return won

    @cached_property
    def signs(self) -> Floats:
        """-1 for a constraint whose violations are rewarded, and otherwise 1."""
        return np.where(self.weights < 0, -1.0, 1.0)

    @cached_property
    def _steps(self) -> Floats:
        """The weights as whole numbers, so that 0.1 + 0.2 ties with 0.3 in any order of adding."""
        digits = 11 - np.ceil(np.log10(np.abs(self.weights).max(initial=1e-9)))
        return np.asarray((self.weights * self.heeded * 10**digits).round())


Order = ByRanking | ByWeights


def without(order: Order, constraint: int) -> Order:
    return replace(order, heeded=order.heeded & (np.arange(len(order.heeded)) != constraint))


def but_for(order: Order, constraint: int) -> Order:
    """Leave unbeaten whatever is not beaten both with this constraint and without it."""
    heeded = without(order, constraint).heeded
    if isinstance(order, ByRanking):
        return ByRanking(order.dominates, heeded, order)
    return ByWeights(order.weights, heeded, order)
