"""Fitting listed tableaux: `Fitter`, with restarts, and `cross_validate`."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.excerpts import Excerpts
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
_SAMPLED, _OF_EACH_KIND = 100, 10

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
        self,
        data: Tableaux,
        likelihood: Likelihood,
        prior: Prior,
        start: Floats | None = None,
        counts: Floats | None = None,
    ) -> list[Fit]:
        """Return the optimum from each start, best first. With no hidden structure there is one.

        `counts` are those in the likelihood, if they are not all the data's.
        """
        size, rng = len(prior.mean), np.random.default_rng(self.seed)
        starts = [np.clip(prior.mean, -1, 1) if start is None else start]
        if data.is_hidden:
            starts += [rng.uniform(0, _SCALES[i % 3], size) for i in range(self.restarts)]
        counts = data.counts if counts is None else counts
        if starts[1:] and isinstance(data, Excerpts) and np.count_nonzero(counts) > 3 * _SAMPLED:
            # Restarts run on a sample, and each optimum that they find is refitted on the whole.
            sample = listed_likelihood(data, _sample(data, counts, rng))
            rough = self._descents(sample, prior, starts[1:])
            places = {round(fit.objective, 4): fit.weights for fit in rough}
            first, *rest = self._descents(likelihood, prior, [starts[0], *places.values()])
            refitted = dict(zip(places, rest, strict=True))
            fits = [first, *(refitted[round(fit.objective, 4)] for fit in rough)]
        else:
            fits = self._descents(likelihood, prior, starts)
        # Rounding keeps the choice among equal optima from resting on their last digits.
        return sorted(fits, key=lambda fit: round(fit.objective, 6))

    def _descents(self, likelihood: Likelihood, prior: Prior, starts: list[Floats]) -> list[Fit]:
        done = count()

        def descend(weights: Floats) -> Fit:
            self.monitor.progress("fitting", next(done) / len(starts))
            return fit_weights(
                likelihood, prior, weights, negative=self.negative, tolerance=self.tolerance
            )

        return list(self.map(descend, starts))

    def most_likely(self, data: Tableaux, likelihood: Likelihood, start: Floats) -> float:
        """Return the highest log likelihood, with no prior; or its limit, if weights diverge."""
        flat = Prior(np.zeros(len(start)), np.full(len(start), FLAT))
        return replace(self, tolerance=2e-6).fit(data, likelihood, flat, start)[0].log_likelihood

    def map(self, function: Callable[[A], B], items: Sequence[A]) -> Iterable[B]:
        if self.jobs == 1 or len(items) == 1:
            return list(map(function, items))
        with ThreadPoolExecutor(self.jobs) as threads:
            return list(threads.map(function, items))


def _sample(data: Tableaux, counts: Floats, rng: np.random.Generator) -> Floats:
    """Keep a few outputs of each kind, with the tokens of all of that kind.

    Outputs are of a kind if they violate the same constraints, so that no rare mapping is missed.
    """
    heard, kept = np.flatnonzero(counts), np.zeros(len(counts))
    violated = np.logical_or.reduceat(data.violations != 0, data.candidate_starts[:-1])[heard]
    kind = np.unique(violated, axis=0, return_inverse=True)[1].ravel()
    for one in range(kind.max() + 1):
        alike = heard[kind == one]
        chosen = rng.permutation(alike)[: max(_OF_EACH_KIND, _SAMPLED * len(alike) // len(heard))]
        kept[chosen] = counts[chosen] * counts[alike].sum() / counts[chosen].sum()
    return kept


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
        counts = np.where(fold == held, 0, data.counts)
        training = listed_likelihood(data, counts)
        test = listed_likelihood(data, np.where(fold == held, data.counts, 0))
        weights = None
        for i, prior in enumerate(priors):
            weights = within.fit(data, training, prior, weights, counts)[0].weights
            totals[i] += test.at(weights).log_likelihood
    return totals
