"""Tableaux that list a few of GEN's candidates, and stand for all of them: `Excerpts`."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.mappings import Ratios


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Excerpts(Tableaux):
    ratios: Ratios
    """Each output's probability, over every derivation of every candidate."""

    @cached_property
    def is_hidden(self) -> bool:
        above = (self.ratios.signs > 0) & (self.counts[self.ratios.nodes.owner] > 0)
        lattice = self.ratios.lattice
        times = np.bincount(self.ratios.nodes.values[above], minlength=lattice.nodes)
        sums = lattice.sums(np.zeros(len(self.constraints)))
        return bool(sums.covariance(times.astype(np.float64)).trace() > 1e-9)

    def only(self, constraints: Sequence[int]) -> Tableaux:
        """GEN stays as it is, though a constraint that implied some of it may go."""
        lattice = copy(self.ratios.lattice)
        lattice.violations = lattice.violations.take(constraints, axis=1)
        fewer = super().only(constraints)
        assert isinstance(fewer, Excerpts)
        return replace(fewer, ratios=replace(self.ratios, lattice=lattice))

    def differences(self) -> Floats:
        """Return rows whose sums give the difference between any two derivations of an input."""
        return self.ratios.lattice.detours()

    def probabilities(self, weights: Floats) -> Floats:
        return np.minimum(np.exp(self.ratios.at(weights)), 1)

    def misplaced(self, probabilities: Floats) -> float:
        expected = probabilities * self.totals[self.input_of]
        return float(np.maximum(self.counts - expected, 0).sum() / self.counts.sum())
