"""Fitting listed tableaux: `Fitter`, with restarts, and `cross_validate`."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError
from phonolearn.models.prior import Prior
from phonolearn.monitor import Monitor
from phonolearn.weights.listed import listed_likelihood
from phonolearn.weights.newton import Fit, fit_weights
from phonolearn.weights.objective import Likelihood

FLAT = 1e11
"""The variance that stands for no prior. It moves an objective by less than 1e-6."""
_SCALES = (1.0, 3.0, 10.0)

A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True)
class Fitter:
    negative: bool
    restarts: int
    seed: int
    jobs: int
    monitor: Monitor
    tolerance: float = 1e-10

    def fit(
        self, data: Tableaux, likelihood: Likelihood, prior: Prior, start: Floats | None = None
    ) -> list[Fit]:
        """Return the optimum from each start, best first. With no hidden structure there is one."""
        size, rng = len(prior.mean), np.random.default_rng(self.seed)
        starts = [np.clip(prior.mean, -1, 1) if start is None else start]
        if data.is_hidden:
            starts += [rng.uniform(0, _SCALES[i % 3], size) for i in range(self.restarts)]

        done = count()

        def descend(weights: Floats) -> Fit:
            self.monitor.progress("fitting", next(done) / len(starts))
            return fit_weights(
                likelihood, prior, weights, negative=self.negative, tolerance=self.tolerance
            )

        # Rounding keeps the choice among equal optima from resting on their last digits.
        return sorted(self.map(descend, starts), key=lambda fit: round(fit.objective, 6))

    def most_likely(self, data: Tableaux, likelihood: Likelihood, start: Floats) -> float:
        """Return the highest log likelihood, with no prior; or its limit, if weights diverge."""
        flat = Prior(np.zeros(len(start)), np.full(len(start), FLAT))
        return replace(self, tolerance=2e-6).fit(data, likelihood, flat, start)[0].log_likelihood

    def map(self, function: Callable[[A], B], items: Sequence[A]) -> Iterable[B]:
        if self.jobs == 1 or len(items) == 1:
            return list(map(function, items))
        with ThreadPoolExecutor(self.jobs) as threads:
            return list(threads.map(function, items))


def cross_validate(data: Tableaux, priors: Sequence[Prior], folds: int, fitter: Fitter) -> Floats:
    """Return the held-out log likelihood under each prior. Tableaux of one input stay together."""
    seen = sorted({label for label, total in zip(data.inputs, data.totals, strict=True) if total})
    if len(seen) < 2:
        raise InputError(f"{data.name} has only one input, so none can be held out.")
    order = np.random.default_rng(fitter.seed).permutation(len(seen)) % folds
    fold_of = dict(zip(seen, order.tolist(), strict=True))
    fold = np.array([fold_of.get(label, -1) for label in data.inputs])[data.input_of]
    totals = np.zeros(len(priors))
    for held in range(folds := min(folds, len(seen))):
        within = replace(fitter, monitor=fitter.monitor.part("cross-validating", held, folds))
        training = listed_likelihood(data, np.where(fold == held, 0, data.counts))
        test = listed_likelihood(data, np.where(fold == held, data.counts, 0))
        weights = None
        for i, prior in enumerate(priors):
            weights = within.fit(data, training, prior, weights)[0].weights
            totals[i] += test.at(weights).log_likelihood
    return totals
