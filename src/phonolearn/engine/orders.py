"""What it is for one candidate to beat another: `ByRanking` and `ByWeights`.

Both look only at the difference of two candidates' violations. So a path that is beaten at some
node of a lattice stays beaten however the two go on, and can be dropped there (Riggle 2004).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from phonolearn.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class ByRanking:
    """A candidate beats another if it does so under every total ranking that fits.

    With no constraint above another, that is simple harmonic bounding.
    """

    dominates: Bools
    """Whether each constraint (row) is above each other. It is transitive."""
    heeded: Bools

    @classmethod
    def of(cls, dominates: Bools) -> Self:
        return cls(dominates, np.ones(len(dominates), bool))

    @classmethod
    def unranked(cls, constraints: int) -> Self:
        return cls.of(np.zeros((constraints, constraints), bool))

    def without(self, constraint: int) -> Self:
        return replace(self, heeded=self.heeded & (np.arange(len(self.heeded)) != constraint))

    def keys(self, violations: Floats) -> Floats:
        """Return rows to sort by, the first foremost, so that none is after one that it beats."""
        return np.asarray(self._strata @ violations.T)

    def beats(self, excess: Floats) -> Bools:
        """Take the rival's violations less the candidate's."""
        better, worse = (excess > 0) & self.heeded, (excess < 0) & self.heeded
        if self.dominates.any():
            worse &= better.astype(np.float32) @ self.dominates.astype(np.float32) == 0
        return np.asarray(better.any(axis=1) & ~worse.any(axis=1))

    @cached_property
    def _strata(self) -> Floats:
        above = self.dominates.sum(axis=0)
        return np.asarray((above == np.unique(above)[:, None]) & self.heeded, np.float64)


@dataclass(frozen=True, eq=False)
class ByWeights:
    """A candidate beats one with less harmony; or with as much, if it bounds that one."""

    weights: Floats
    heeded: Bools

    @classmethod
    def of(cls, weights: Floats) -> Self:
        return cls(weights, np.ones(len(weights), bool))

    def without(self, constraint: int) -> Self:
        return replace(self, heeded=self.heeded & (np.arange(len(self.heeded)) != constraint))

    def keys(self, violations: Floats) -> Floats:
        return np.stack((violations @ self._steps, violations @ self.heeded))

    def beats(self, excess: Floats) -> Bools:
        margin = excess @ self._steps
        won, tied = margin > 0, np.flatnonzero(margin == 0)
        level = excess[tied] * self.heeded
        won[tied] = (level > 0).any(axis=1) & (level >= 0).all(axis=1)
        return won

    @cached_property
    def _steps(self) -> Floats:
        """The weights as whole numbers, so that 0.1 + 0.2 ties with 0.3 in any order of adding."""
        digits = 11 - np.ceil(np.log10(np.abs(self.weights).max(initial=1e-9)))
        return np.asarray((self.weights * self.heeded * 10**digits).round())


Order = ByRanking | ByWeights
