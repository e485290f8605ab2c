"""How sure the weights are (`standard_errors`, the two kinds of interval), and `ratio_test`."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.jobs.fit.fitting import FLAT
from phonolearn.models.prior import Prior
from phonolearn.weights.newton import Fit, curvature, fit_weights
from phonolearn.weights.objective import Likelihood, LikelihoodAt

Z = 1.959964
"""A 95% interval holds the values whose best objective is within Z²/2 of the optimum."""
_RISE = Z**2 / 2


def standard_errors(hessian: Floats, prior: Prior) -> Floats:
    """From the objective's curvature with every weight free, even those that rest at 0."""
    # Rounding error is judged on each weight's own scale, and kept apart from the prior.
    scale = np.sqrt(np.abs(np.diag(hessian)) + 1 / prior.variance)
    values, vectors = np.linalg.eigh(hessian / np.outer(scale, scale))
    root = (vectors * np.sqrt(np.where(values > 1e-14 * len(values), values, 0))).T
    triangle = np.linalg.qr(np.vstack((root, np.diag(prior.variance**-0.5 / scale))), mode="r")
    return np.asarray(np.linalg.norm(np.linalg.inv(triangle), axis=1) / scale)


def unlimited(hessian: Floats, prior: Prior, differences: Floats) -> Bools:
    """Return which weights have no prior, and next to no curvature from the data either."""
    flat = prior.variance >= FLAT
    errors = standard_errors(hessian, prior)
    firmer = standard_errors(hessian, Prior(prior.mean, np.where(flat, FLAT / 10, prior.variance)))
    # An error of hundreds in the harmony, from the least difference in violations, is no estimate.
    least = np.abs(differences).min(axis=0, where=differences != 0, initial=np.inf)
    return np.asarray(flat & ((firmer < 0.9 * errors) | (errors * least > 300)))


def quadratic_intervals(
    weights: Floats, errors: Floats, slopes: Floats, *, negative: bool
) -> Floats:
    """Return (low, high) for each weight. One that presses on 0 has a slope, and so less room."""
    shift = np.where(weights == 0, np.maximum(slopes, 0) * errors**2, 0)
    high = weights + (Z * errors) ** 2 / (shift + np.hypot(shift, Z * errors))
    return np.column_stack((np.maximum(weights - Z * errors, -np.inf if negative else 0), high))


@dataclass(frozen=True)
class _Pinned:
    """The likelihood as a function of all the weights but one."""

    likelihood: Likelihood
    index: int
    value: float

    def at(self, weights: Floats) -> "_PinnedAt":
        return _PinnedAt(self.likelihood.at(self.whole(weights)), self.index)

    def whole(self, weights: Floats) -> Floats:
        return np.concatenate((weights[: self.index], [self.value], weights[self.index :]))


class _PinnedAt:
    def __init__(self, point: LikelihoodAt, index: int) -> None:
        self._point, self._index = point, index
        self.log_likelihood, self.rounding = point.log_likelihood, point.rounding

    def derivatives(self) -> tuple[Floats, Floats]:
        gradient, hessian = self._point.derivatives()
        others = np.arange(len(gradient)) != self._index
        return gradient[others], hessian[others][:, others]


def profile_limit(
    likelihood: Likelihood, prior: Prior, fit: Fit, index: int, guess: float, *, negative: bool
) -> float:
    """Return how far a weight can go toward `guess` and beyond, the others following it."""
    best, lowest = float(fit.weights[index]), -np.inf if negative else 0.0
    if guess == best:
        return best
    side, others = np.sign(guess - best), np.arange(len(fit.weights)) != index
    rest = Prior(prior.mean[others], prior.variance[others])
    no_prior = Prior(fit.weights, np.where(prior.variance >= FLAT, FLAT, np.inf))

    def objective(weights: Floats) -> float:
        return prior.penalty(weights) - likelihood.at(weights).log_likelihood

    def follow(weights: Floats) -> tuple[Floats, float]:
        """Return how the weights move with this one, and the objective's slope that way."""
        gradient, hessian = likelihood.at(weights).derivatives()
        hessian, free = curvature(hessian, 1 / prior.variance), others & (weights > lowest)
        tangent = np.where(others, 0.0, 1.0)
        tangent[free] = np.linalg.solve(hessian[free][:, free], -hessian[free, index])
        return tangent, float(tangent @ (gradient + (weights - prior.mean) / prior.variance))

    # Newton's method on the distance from the best value, which is kept between two bounds.
    inside, outside, distance = 0.0, np.inf, min(abs(guess - best), 100)
    weights = inner = fit.weights
    tangent, _ = follow(weights)
    for _ in range(100):
        pinned = _Pinned(likelihood, index, max(best + side * distance, lowest))
        # Large violations make a narrow valley, which a start must not leave.
        along = np.maximum(weights + (pinned.value - weights[index]) * tangent, lowest)
        start = min((pinned.whole(one[others]) for one in (inner, along)), key=objective)
        weights = pinned.whole(fit_weights(pinned, rest, start[others], negative=negative).weights)
        rise, distance = max(objective(weights) - fit.objective, 0), abs(pinned.value - best)
        if rise < _RISE + 1e-4 and no_prior.penalty(weights) > 0.01 and pinned.value > lowest:
            # Only the variance that stands for no prior holds the weights back out here.
            return float(max(side * np.inf, lowest))
        if abs(rise - _RISE) < 1e-4 or (pinned.value == lowest and rise < _RISE):
            break
        tangent, slope = follow(weights)
        # Inside the interval a step on the square root is nearer; outside, the plain one is safe.
        if rise < _RISE:
            inside, inner, gap = distance, weights, (Z - sqrt(2 * rise)) * sqrt(2 * rise)
        else:
            outside, gap = distance, _RISE - rise
        if outside - inside < 1e-9 * distance:
            break
        step = gap / (side * slope) if side * slope > 0 and rise > 0 else np.inf
        distance = np.clip(distance + step, distance / 10, distance * 10)
        # Far up an exponential wall, Newton's steps are shorter than halving would be.
        if not inside < distance < outside or (rise > 100 * _RISE and inside > 0):
            distance = (inside + outside) / 2
    return float(pinned.value)


def ratio_test(gain: float, freedom: int, *, at_bound: bool) -> float:
    """Return p for a gain in log likelihood from so many more free weights.

    A weight that cannot be negative is at 0 half the time under the null, so the statistic is a
    mixture of χ²s. This mixture is exact for one weight, and errs on the safe side for more.
    """
    from scipy.special import chdtrc

    if freedom < 1 or gain < 1e-7:
        return 1.0
    p = float(chdtrc(freedom, 2 * gain))
    if not at_bound:
        return p
    fewer = float(chdtrc(freedom - 1, 2 * gain)) if freedom > 1 else 0.0
    return (p + fewer) / 2
