"""Constraints and weights for stress that varies, or is only partly predictable: `likeliest`.

It minimises -Σ share · log P(contour | profile) + Σ w² / (2 variance) + the constraints' costs.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.engine.mappings import Ratios
from phonolearn.induction.growth import Growth
from phonolearn.jobs.stress.pool import Repertoire
from phonolearn.jobs.stress.search import Sightings
from phonolearn.jobs.stress.trellis import Metrical, Trellis
from phonolearn.jobs.stress.weighting import MOST_CONSTRAINTS, Weighted
from phonolearn.models.prior import Prior
from phonolearn.monitor import Monitor
from phonolearn.weights.newton import fit_weights
from phonolearn.weights.objective import Likelihood

_VARIANCE, _PROPOSALS, _MOST_PROFILES, _SHARE_OF_COST = 100.0, 4, 300, 0.5


def likeliest(seen: Sightings, pool: Repertoire, monitor: Monitor) -> Weighted:
    growth = _Fitting(seen, pool, monitor)
    return growth.run(growth.fit((), np.zeros(0)))


class _Fitting(Growth[Metrical]):
    def __init__(self, seen: Sightings, pool: Repertoire, monitor: Monitor) -> None:
        super().__init__(0, MOST_CONSTRAINTS // 2, 1.5, 0.1)
        self._pool, self._monitor, self._library = pool, monitor, pool.tiers[-1]
        profiles = list(seen.votes)[:_MOST_PROFILES]
        heard = [
            (number, contour, share)
            for number, profile in enumerate(profiles)
            for contour, share in seen.votes[profile].items()
            if seen.marking.can_show(contour)
        ]
        trellis, (which, contours, shares) = Trellis(profiles, feet=False), zip(*heard, strict=True)
        fitting = trellis.showing(contours, seen.marking.of_the_grid)
        allowed = np.concatenate((np.ones((len(profiles), *fitting.shape[1:]), bool), fitting))
        words = np.concatenate((np.arange(len(profiles)), which))
        lattice, nodes = trellis.lattice(self._library, words, allowed)
        pairs = np.column_stack((nodes[len(profiles) :], nodes[list(which)]))
        rows, signs = Ragged.of(pairs.tolist()), np.tile([1.0, -1.0], len(pairs))
        self._ratios, self._shares = Ratios(lattice, rows, signs, np.zeros(len(pairs))), shares

    def _likelihood(self, constraints: Sequence[Metrical]) -> Likelihood:
        lattice = copy(self._ratios.lattice)
        lattice.violations = lattice.violations[:, list(map(self._library.index, constraints))]
        ratios, shares = replace(self._ratios, lattice=lattice), np.array(self._shares, np.float64)
        return Likelihood(ratios, np.arange(len(shares)), shares)

    def fit(self, patterns: Sequence[Metrical], start: Floats, aim: float = np.inf) -> Weighted:
        self._monitor.progress("weighting constraints")
        prior = Prior(np.zeros(len(patterns)), np.full(len(patterns), _VARIANCE))
        fit = fit_weights(self._likelihood(patterns), prior, start, tolerance=0.01)
        cost = _SHARE_OF_COST * sum(map(self._pool.cost, patterns))
        return Weighted(tuple(patterns), fit.weights, fit.objective + cost)

    def propose(self, grammar: Weighted) -> Iterable[tuple[Metrical, float]]:
        """Rank the rest of the library by what one Newton step would gain."""
        weights, used = (
            np.zeros(len(self._library)),
            list(map(self._library.index, grammar.patterns)),
        )
        weights[used] = grammar.weights
        slopes, curvature = self._likelihood(self._library).at(weights).derivatives()
        curvature = curvature + np.eye(len(weights)) / _VARIANCE
        shared = (
            curvature[:, used] @ np.linalg.pinv(curvature[np.ix_(used, used)]) @ curvature[used]
        )
        gains = np.minimum(slopes, 0) ** 2 / (np.abs(np.diag(curvature - shared)) + 1 / _VARIANCE)
        gains[used] = 0
        best = np.argsort(-gains.round(9), kind="stable")[:_PROPOSALS]
        return [(self._library[k], 0.0) for k in best.tolist() if gains[k] > 0]

    def simpler(self, pattern: Metrical, grammar: Weighted) -> Iterable[Metrical]:
        return ()
