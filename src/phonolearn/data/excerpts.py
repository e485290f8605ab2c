"""Tableaux that list a few of GEN's candidates, and stand for all of them: `Excerpts`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.mappings import Mappings, Ratios
from phonolearn.engine.transducer import Transducer
from phonolearn.notation.faithfulness import Inputs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Excerpts(Tableaux):
    """Probabilities are taken over every derivation of every candidate."""

    transducer: Transducer
    underlying: Inputs
    columns: Ints
    """Which of the transducer's constraints these are."""

    def heard(self, outputs: Ints) -> Ratios:
        """Return the probabilities of some observed outputs, on a lattice that has no others."""
        return self._ratios(self._heard, np.flatnonzero(self.counts).searchsorted(outputs))

    @cached_property
    def _heard(self) -> Mappings:
        return self._mappings(np.flatnonzero(self.counts))

    @cached_property
    def _all_heard(self) -> Ratios:
        return self.heard(np.flatnonzero(self.counts))

    @cached_property
    def _all_listed(self) -> Ratios:
        outputs = np.arange(len(self.outputs))
        return self._ratios(self._mappings(outputs), outputs)

    def _mappings(self, outputs: Ints) -> Mappings:
        assert self.forms
        mappings, forms = Mappings(self.transducer), Ragged.of([self.forms[i] for i in outputs])
        mappings.add(self.underlying.take(self.input_of[outputs]), forms)
        return mappings

    def _ratios(self, mappings: Mappings, rows: Ints) -> Ratios:
        ratios = mappings.ratios(rows)
        ratios.lattice.violations = ratios.lattice.violations.take(self.columns, axis=1)
        return ratios

    @cached_property
    def is_hidden(self) -> bool:
        ratios = self._all_heard
        times = np.bincount(ratios.nodes.values[ratios.signs > 0], minlength=ratios.lattice.nodes)
        sums = ratios.lattice.sums(np.zeros(len(self.constraints)))
        return bool(sums.covariance(times.astype(np.float64)).trace() > 1e-9)

    def only(self, constraints: Sequence[int]) -> Tableaux:
        """GEN stays as it is, though a constraint that implied some of it may go."""
        fewer = super().only(constraints)
        assert isinstance(fewer, Excerpts)
        return replace(fewer, columns=self.columns[list(constraints)])

    def differences(self) -> Floats:
        """Return rows whose sums give the difference between any two derivations of an input."""
        return self._all_heard.lattice.detours()

    def margins(self, winners: Floats, weights: Floats, most: int) -> Floats:
        """Return the violations of each input's best candidates, listed or not, less a winner's."""
        every = np.zeros(self.transducer.violations.array.shape[1])
        every[self.columns] = weights
        found = best_candidates(self.transducer, self.underlying, every, most)
        return np.asarray(found.violations.take(self.columns, axis=1) - winners[found.input])

    def probabilities(self, weights: Floats) -> Floats:
        return np.minimum(np.exp(self._all_listed.at(weights)), 1)

    def misplaced(self, probabilities: Floats) -> float:
        expected = probabilities * self.totals[self.input_of]
        return float(np.maximum(self.counts - expected, 0).sum() / self.counts.sum())
