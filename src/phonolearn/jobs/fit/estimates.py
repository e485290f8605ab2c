"""The best weights, how far the data settle them, and how other models compare: `estimate`."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite, log
from typing import Any, NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.jobs.fit import diagnostics, inference
from phonolearn.jobs.fit.fitting import FLAT, Fitter
from phonolearn.jobs.fit.result import BoundedWinner, Comparison, NamedPrior
from phonolearn.models.prior import Prior
from phonolearn.models.tableaux import TableauModel
from phonolearn.weights.listed import listed_likelihood
from phonolearn.weights.newton import Fit
from phonolearn.weights.objective import Likelihood

_PROFILE_BUDGET = 700_000


class Alternative(NamedTuple):
    """Another model of the same data."""

    name: str
    data: Tableaux
    nested: bool
    """Whether the two have the same candidates, and one has all the other's constraints."""


def estimate(
    data: Tableaux,
    prior: Prior,
    fitter: Fitter,
    others: Sequence[Alternative],
    *,
    profile: bool,
) -> dict[str, Any]:
    """Return what a `FitResult` says of the weights."""
    likelihood, negative = listed_likelihood(data), fitter.negative
    best, *worse = fitter.fit(data, likelihood, prior)
    weights, flat = best.weights, prior.variance >= FLAT

    def named(values: Any) -> dict[str, Any]:
        return dict(zip(data.constraints, values, strict=True))

    fitter.monitor.progress("finding what the data leave open")
    gradient, hessian = likelihood.at(weights).derivatives()
    diverging = diagnostics.diverging(data, weights, gradient, hessian, negative=negative)
    changes = diagnostics.dependencies(data, hessian)
    bounded, thorough = ([], True) if negative else diagnostics.bounded(data, weights)
    unlimited = flat & diverging
    if flat.any():
        unlimited |= inference.unlimited(hessian, prior, data.differences())

    errors = inference.standard_errors(hessian, prior)
    slopes = gradient + (weights - prior.mean) / prior.variance
    limits = inference.quadratic_intervals(weights, errors, slopes, negative=negative)
    cheap = len(weights) ** 2 * (len(data.violations) + 2500) <= _PROFILE_BUDGET
    if profile := profile or (cheap and not data.is_hidden):
        limits = _profiled(likelihood, prior, best, limits, fitter)
    else:
        limits[unlimited] = (-inf if negative else 0, inf)

    free = len(weights) - len(changes)
    # Other models have restarts, so beside them this one must have them too.
    own = (fitter if others else replace(fitter, restarts=0)).most_likely(data, likelihood, weights)
    comparisons = [_comparison("this model", data, free, own)]
    for i, other in enumerate(others):
        within = replace(fitter, monitor=fitter.monitor.part(other.name, i, len(others)))
        comparisons.append(_compared(other, comparisons[0], within))

    labels, real = data.parses or data.outputs, np.where(flat, np.inf, prior.variance)
    return {
        "model": TableauModel("maxent", named(weights.tolist()), data.abbreviations, 0.0, negative),
        "prior": NamedPrior(data.constraints, prior),
        "objective": Prior(prior.mean, real).penalty(weights) - best.log_likelihood,
        "log_likelihood": best.log_likelihood,
        "converged": best.converged,
        "optima": [fit.objective for fit in (best, *worse)],
        "standard_errors": named(map(_finite, np.where(unlimited, np.inf, errors).tolist())),
        "intervals": named([_finite(low), _finite(high)] for low, high in limits.tolist()),
        "interval_method": "profile" if profile else "quadratic",
        "diverging": [name for name, diverges in named(diverging).items() if diverges],
        "indistinguishable": [
            {name: round(x, 6) for name, x in named(change.tolist()).items() if x}
            for change in changes
        ],
        "bounded_winners": [
            BoundedWinner(data.inputs[data.input_of[i]], data.outputs[i], [labels[j] for j in by])
            for i, by in bounded
        ],
        "bounding_is_thorough": thorough,
        "comparisons": comparisons,
    }


def _profiled(
    likelihood: Likelihood, prior: Prior, best: Fit, guesses: Floats, fitter: Fitter
) -> Floats:
    limits = guesses.copy()
    for (index, side), guess in np.ndenumerate(guesses):
        fitter.monitor.progress("finding intervals", index / len(guesses))
        limits[index, side] = inference.profile_limit(
            likelihood, prior, best, index, float(guess), negative=fitter.negative
        )
    return limits


def _comparison(name: str, data: Tableaux, free: int, log_likelihood: float) -> Comparison:
    deviance = -2 * log_likelihood
    bic = deviance + free * log(data.counts.sum())
    return Comparison(name, free, log_likelihood, deviance + 2 * free, bic)


def _compared(alternative: Alternative, own: Comparison, fitter: Fitter) -> Comparison:
    name, other, nested = alternative
    likelihood, start = listed_likelihood(other), np.zeros(len(other.constraints))
    if other.constraints:
        best = fitter.most_likely(other, likelihood, start)
    else:
        best = likelihood.at(start).log_likelihood
    found = _comparison(name, other, len(start) - len(diagnostics.dependencies(other)), best)
    if not nested:
        return found
    # A weight that others could replace, but only by going below 0, still matters.
    freedom = abs(own.free_weights - found.free_weights) or own.free_weights
    gain = abs(own.max_log_likelihood - best)
    return found._replace(p=inference.ratio_test(gain, freedom, at_bound=not fitter.negative))


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
