"""How sure the weights are (`standard_errors`, the two kinds of interval), and `ratio_test`."""

from math import sqrt

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.learners.newton import Fit, fit_weights
from phonolearn.learners.objective import Likelihood, Prior

Z = 1.959964
"""A 95% interval holds the values whose best objective is within Z²/2 of the optimum."""
_FARTHEST = 1e4


def standard_errors(hessian: Floats, prior: Prior) -> Floats:
    """From the objective's curvature with every weight free, even those that rest at 0."""
    sd = np.sqrt(prior.variance)
    values, vectors = np.linalg.eigh(hessian * np.outer(sd, sd))
    values = np.where(values > 1e-13 * values.max(), values, 0)
    return np.asarray(sd * np.sqrt(vectors**2 @ (1 / (1 + values))))


def quadratic_intervals(
    weights: Floats, errors: Floats, slopes: Floats, *, negative: bool
) -> Floats:
    """Return (low, high) for each weight. One that presses on 0 has a slope, and so less room."""
    shift = np.maximum(slopes, 0) * errors**2 * (weights == 0)
    high = weights + (Z * errors) ** 2 / (shift + np.hypot(shift, Z * errors))
    return np.column_stack((np.maximum(weights - Z * errors, -np.inf if negative else 0), high))


def profile_limit(
    likelihood: Likelihood, prior: Prior, fit: Fit, index: int, guess: float, *, negative: bool
) -> float:
    """Return how far a weight can go toward `guess` and beyond, the others following it."""
    best, lowest = float(fit.weights[index]), -np.inf if negative else 0.0
    side, held = np.sign(guess - best), np.arange(len(fit.weights)) == index
    # The profile is convex, so Newton's method closes in on its limit from outside.
    value, weights = best + side * min(abs(guess - best), 100), fit.weights
    for _ in range(60 if side else 0):
        pinned = Prior(np.where(held, value, prior.mean), np.where(held, 1e-12, prior.variance))
        start = np.where(held, value, weights)
        weights = fit_weights(likelihood, pinned, start, negative=negative).weights
        point = likelihood.at(weights)
        rise = max(prior.penalty(weights) - point.log_likelihood - fit.objective, 0)
        slope = point.derivatives()[0][index] + (value - prior.mean[index]) / prior.variance[index]
        if abs(rise - Z**2 / 2) < 1e-4 or (value == lowest and rise < Z**2 / 2):
            break
        distance = abs(value - best)
        if distance > _FARTHEST and rise < Z**2 / 2:
            return float(side * np.inf)
        # Inside the interval a step on the square root is nearer; outside, the plain one is safe.
        gap = Z**2 / 2 - rise if rise > Z**2 / 2 else (Z - sqrt(2 * rise)) * sqrt(2 * rise)
        step = gap / (side * slope) if side * slope > 1e-12 else np.inf
        value = max(best + side * np.clip(distance + step, distance / 10, distance * 10), lowest)
    return float(value)


def ratio_test(gain: float, freedom: int, *, at_bound: bool) -> float:
    """Return p for a gain in log likelihood from so many more free weights.

    A weight that cannot be negative is at 0 half the time under the null, so the statistic is a
    mixture of χ²s. This mixture is exact for one weight, and errs on the safe side for more.
    """
    from scipy.special import chdtrc

    if freedom < 1 or gain < 1e-7:
        return 1.0
    fewer = chdtrc(freedom - 1, 2 * gain) if freedom > 1 else 0
    return float((chdtrc(freedom, 2 * gain) + fewer) / 2 if at_bound else chdtrc(freedom, 2 * gain))
