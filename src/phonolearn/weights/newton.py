"""Fitting weights, non-negative by default, by Newton's method: `fit_weights`.

Constraints are few and each has a prior, so the exact Hessian is cheap and well behaved. It also
copes with what defeats first-order methods here: curvatures that differ by many powers of ten.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.models.prior import Prior

MAX_STEPS = 500
_GAIN = 1e-9


class Differentiable(Protocol):
    log_likelihood: float
    rounding: float

    def derivatives(self) -> tuple[Floats, Floats]: ...


class Data(Protocol):
    def at(self, weights: Floats) -> Differentiable: ...


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Floats
    objective: float
    log_likelihood: float
    converged: bool


def fit_weights(
    likelihood: Data,
    prior: Prior,
    start: Floats,
    *,
    negative: bool = False,
    tolerance: float = _GAIN,
) -> Fit:
    """Descend from `start` until a full step would gain under `tolerance`, or rounding error."""

    lowest = -np.inf if negative else 0.0

    def evaluate(weights: Floats) -> tuple[float, Floats, Differentiable]:
        weights = np.maximum(weights, lowest)
        point = likelihood.at(weights)
        return prior.penalty(weights) - point.log_likelihood, weights, point

    value, weights, point = evaluate(start)
    if not len(start):
        return Fit(weights, value, point.log_likelihood, True)
    reach, converged = 10.0, False
    for _ in range(MAX_STEPS):
        gradient, hessian = point.derivatives()
        gradient = gradient + (weights - prior.mean) / prior.variance
        step = _bounded_step(gradient, curvature(hessian, 1 / prior.variance), weights - lowest)
        gain = -float(gradient @ step)
        if gain < tolerance + 10 * point.rounding:
            converged = True
            break

        # The objective is nearly flat between steep walls, so a full step often overshoots.
        length = float(np.abs(step).max())
        scale = min(1.0, reach / length)
        trial = evaluate(weights + scale * step)
        while trial[0] > value - 1e-4 * scale * gain and scale * gain > _GAIN * 1e-3:
            scale /= 3
            trial = evaluate(weights + scale * step)
        if trial[0] >= value:
            converged = gain < 1e-6
            break
        # On the tail of an exponential it undershoots instead, and gains more than it promised.
        if scale == 1 and value - trial[0] > 0.55 * gain:
            while (further := evaluate(weights + 2 * scale * step))[0] < trial[0]:
                scale, trial = 2 * scale, further
        reach = max(3 * scale * length, 4.0)
        value, weights, point = trial
    return Fit(weights, value, point.log_likelihood, converged)


def curvature(hessian: Floats, precision: Floats) -> Floats:
    """Add the prior's curvature. Hidden structure can bend the rest downward: flip that."""
    scale = np.sqrt(precision)
    scales = np.outer(scale, scale)
    values, vectors = np.linalg.eigh(hessian / scales)
    largest = np.abs(values).max()
    if largest > 1e11 and values[0] > -1e-13 * largest:
        # Rounding has swamped the gentler curvatures, so each weight is put on its own scale.
        scale = np.sqrt(np.abs(np.diag(hessian)) + precision)
        scales = np.outer(scale, scale)
        values, vectors = np.linalg.eigh((hessian + np.diag(precision)) / scales)
        values = np.maximum(np.abs(values), 1e-14)
    else:
        values = np.maximum(np.abs(values + 1), 1e-14 * largest + 1e-3)
    return np.asarray((vectors * values) @ vectors.T * scales)


def _bounded_step(gradient: Floats, hessian: Floats, weights: Floats) -> Floats:
    """Minimise the quadratic model subject to weights + step ≥ 0, by an active set."""
    step = np.zeros(len(weights))
    held = (weights <= 0) & (gradient >= 0)
    for _ in range(4 * len(weights) + 4):
        free = (~held).nonzero()[0]
        move = np.linalg.solve(hessian[free][:, free], -(gradient + hessian @ step)[free])
        room = (weights + step)[free]
        blocked = (room + move < 0).nonzero()[0]
        if len(blocked):
            fractions = room[blocked] / -move[blocked]
            stop = free[blocked[fractions.argmin()]]
            step[free] += fractions.min() * move
            step[stop], held[stop] = -weights[stop], True
            continue
        step[free] += move
        pull = np.where(held, gradient + hessian @ step, 0)
        if pull.min() > -1e-12:
            break
        held[pull.argmin()] = False
    return step
