"""Error-driven learning on listed tableaux: `learn_online`, and `output_distribution`.

Every framework has the same delta rule. The learner hears an output and produces its own; each
weight then rises by the rate times its violations in the learner's form less those in the heard
one. The frameworks differ only in how they choose, and Stochastic OT in taking just the sign.
"""

from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from phonolearn.arrays import Floats, Ints, add_by
from phonolearn.compiling import compiled, inlined
from phonolearn.data.tableaux import Tableaux
from phonolearn.models.tableaux import FRAMEWORKS, TableauModel

_MAXENT, _HG, _NOISY_HG, _OT = range(len(FRAMEWORKS))
_TIE, _NO_RANK = 1e-9, -(2**61)
_TRIALS_AT_ONCE, _MARKS_AT_ONCE = 1_000_000, 2e8


class Learner(NamedTuple):
    framework: int
    noise: float
    lowest: float
    """The floor under the weights as they are learned."""
    lowest_evaluated: float
    """The floor under a weight with its noise, as candidates are compared."""
    margin: float = 0.0

    @classmethod
    def of(cls, model: TableauModel, margin: float = 0.0) -> "Learner":
        framework = FRAMEWORKS.index(model.framework)
        evaluated = -np.inf if model.negative or framework == _OT else 0.0
        # A noisy weight held at 0 would still count half the time, so it must be free to sink.
        lowest = -np.inf if model.floors_in_evaluation else evaluated
        return cls(framework, float(model.noise), lowest, evaluated, float(margin))


class History(NamedTuple):
    """At each checkpoint: the weights; and the rates of error since the one before."""

    weights: Floats
    errors: Floats
    unattested: Floats


class _Arrays(NamedTuple):
    violations: NDArray[Any]
    starts: Ints
    candidate_starts: Ints
    input_of: Ints
    output_of: Ints
    counts: Floats
    log_multiplicities: Floats
    values: Floats
    """Scratch: the weights with this evaluation's noise."""
    ranks: Ints
    """Scratch: the same, as whole numbers."""
    normal: NDArray[np.float32]


def learn_online(
    data: Tableaux,
    learner: Learner,
    start: Floats,
    checkpoints: Ints,
    rates: tuple[float, float],
    rng: Generator,
    on_fraction: Callable[[float], None],
) -> History:
    """The rate falls by the same factor on each trial, from the first of `rates` to the second."""
    arrays, weights = _arrays(data), np.array(start, np.float64)
    heard = np.flatnonzero(data.counts)
    totals = data.counts[heard].cumsum()
    # A guide to the totals makes a draw take constant time, however many inputs there are.
    guide = totals.searchsorted(np.arange(2 * len(heard)) / (2 * len(heard)) * totals[-1], "right")
    decay = (rates[1] / rates[0]) ** (1 / max(1, checkpoints[-1] - 1))
    path, mistakes = [weights.copy()], np.zeros((len(checkpoints), 2))
    # Python regains control between batches, so that a run can be stopped.
    batch = int(
        np.clip(_MARKS_AT_ONCE * len(data.inputs) / data.violations.size, 1, _TRIALS_AT_ONCE)
    )
    for i in range(1, len(checkpoints)):
        for first in range(checkpoints[i - 1], checkpoints[i], batch):
            trials, rate = min(batch, int(checkpoints[i]) - first), rates[0] * decay**first
            mistakes[i] += _learn(
                arrays, learner, weights, heard, totals, guide, trials, rate, decay, rng
            )
            on_fraction((first + trials) / int(checkpoints[-1]))
        path.append(weights.copy())
    errors, unattested = (mistakes[1:] / np.diff(checkpoints)[:, None]).T
    return History(np.array(path), errors, unattested)


def output_distribution(
    data: Tableaux,
    learner: Learner,
    weights: Floats,
    samples: int,
    rng: Generator,
    on_fraction: Callable[[float], None] = lambda fraction: None,
) -> Floats:
    """Return each output's probability. It is exact, unless the framework has noise."""
    if learner.framework == _MAXENT:
        return data.probabilities(weights)
    if learner.framework == _HG:
        costs, owner = data.violations @ weights, data.input_of[data.output_of]
        wins = (costs <= np.minimum.reduceat(costs, data.starts[:-1])[owner] + _TIE).astype(
            np.float64
        )
    else:
        wins = np.zeros(len(data.violations))
        arrays, values, batch = _arrays(data), np.array(weights, np.float64), usual_samples(data)
        for first in range(0, samples, batch):
            on_fraction(first / samples)
            _sample(arrays, learner, values, min(batch, samples - first), wins, rng)
    by_output = add_by(data.output_of, wins, len(data.outputs))
    return by_output / add_by(data.input_of, by_output, len(data.inputs))[data.input_of]


def usual_samples(data: Tableaux) -> int:
    """100,000, or fewer for a large file, so that sampling takes about a second at most."""
    return int(np.clip(_MARKS_AT_ONCE / data.violations.size, 1_000, 100_000))


@cache
def _normal_table() -> NDArray[np.float32]:
    """Noise is one of 65,536 evenly spaced quantiles, which is five times as fast to draw."""
    quantile = NormalDist().inv_cdf
    lower = np.array([quantile((i + 0.5) / 2**16) for i in range(2**15)])
    return np.asarray(np.concatenate((lower, -lower)) / np.sqrt(np.mean(lower**2)), np.float32)


def _arrays(data: Tableaux) -> _Arrays:
    size = len(data.constraints)
    layout = (data.starts, data.candidate_starts, data.input_of, data.output_of, data.counts)
    # Small whole numbers, which are the rule, keep a large file in the processor's cache.
    small = data.violations.clip(-127, 127).astype(np.int8)
    violations = small if np.array_equal(small, data.violations) else data.violations
    return _Arrays(
        np.ascontiguousarray(violations),
        *layout,
        data.log_multiplicities,
        np.zeros(size),
        np.arange(size),
        _normal_table(),
    )


@compiled
def _learn(
    data: _Arrays,
    learner: Learner,
    weights: Floats,
    heard: Ints,
    totals: Floats,
    guide: Ints,
    trials: int,
    rate: float,
    decay: float,
    rng: Generator,
) -> tuple[int, int]:
    errors = unattested = 0
    for _ in range(trials):
        draw = rng.random()
        i = guide[int(draw * len(guide))]
        while totals[i] <= draw * totals[-1] and i + 1 < len(heard):
            i += 1
        output = heard[i]
        tableau, first, last = (
            data.input_of[output],
            data.candidate_starts[output],
            data.candidate_starts[output + 1],
        )
        start, end = data.starts[tableau], data.starts[tableau + 1]
        _evaluate(data, learner, weights, rng)
        own = _choose(data, learner, start, end, 0, 0, rng)
        wrong = not first <= own < last
        errors += wrong
        unattested += data.counts[data.output_of[own]] == 0
        needs_margin = learner.framework == _HG and last - first < end - start
        if wrong or needs_margin:
            # A hidden winner is taken to have the parse that the grammar now gives it.
            winner, step = _choose(data, learner, first, last, 0, 0, rng), rate
            if needs_margin:
                if not wrong:
                    own = _choose(data, learner, start, end, first, last, rng)
                step = _toward_margin(data, learner, own, winner, rate)
            for k in range(len(weights)):
                difference = data.violations[own, k] - data.violations[winner, k]
                if learner.framework == _OT:
                    difference = np.sign(difference)
                weights[k] = max(weights[k] + step * difference, learner.lowest)
        rate *= decay
    return errors, unattested


@compiled
def _sample(
    data: _Arrays, learner: Learner, weights: Floats, samples: int, wins: Floats, rng: Generator
) -> None:
    for _ in range(samples):
        _evaluate(data, learner, weights, rng)
        for tableau in range(len(data.starts) - 1):
            wins[
                _choose(data, learner, data.starts[tableau], data.starts[tableau + 1], 0, 0, rng)
            ] += 1


@inlined
def _toward_margin(data: _Arrays, learner: Learner, loser: int, winner: int, rate: float) -> float:
    """Return rate × (t - a), as in Moreton's item 36, but never a step that passes the margin."""
    lead = length = 0.0
    for k in range(len(data.values)):
        difference = data.violations[loser, k] - data.violations[winner, k]
        lead += data.values[k] * difference
        length += difference * difference
    if not length:
        return 0.0
    return max(learner.margin - lead, 0) * min(rate, 1 / length)


@inlined
def _evaluate(data: _Arrays, learner: Learner, weights: Floats, rng: Generator) -> None:
    bits = 0
    for k in range(len(weights)):
        if learner.noise and k % 3 == 0:
            bits = int(rng.random() * 2.0**48)
        noise, bits = learner.noise * data.normal[bits & 0xFFFF], bits >> 16
        data.values[k] = max(weights[k] + noise, learner.lowest_evaluated)
        data.ranks[k] = int(data.values[k] * 2.0**24)


@inlined
def _choose(
    data: _Arrays, learner: Learner, start: int, end: int, skip: int, resume: int, rng: Generator
) -> int:
    """Choose among the candidates from `start` to `end`, less those from `skip` to `resume`."""
    if end - start == 1:
        return start
    chosen, least, mass = -1, np.inf, 0.0
    for candidate in range(start, end):
        if skip <= candidate < resume:
            continue
        if learner.framework == _OT:
            lead = 1.0 if chosen < 0 else _ranked_lead(data, candidate, chosen)
        else:
            cost = -data.log_multiplicities[candidate]
            for k in range(len(data.values)):
                cost += data.violations[candidate, k] * data.values[k]
            lead, least = least - cost, min(least, cost)
        # Each candidate takes over by its part of the mass so far, so one pass is enough.
        if learner.framework == _MAXENT:
            if lead > 0:
                mass, part = mass * np.exp(-lead), 1.0
            else:
                part = np.exp(lead)
        elif lead > _TIE:
            mass, part = 0.0, 1.0
        else:
            part = 1.0 if lead >= -_TIE else 0.0
        mass += part
        if part == mass or (part and rng.random() * mass < part):
            chosen = candidate
    return chosen


@inlined
def _ranked_lead(data: _Arrays, one: int, other: int) -> float:
    """Compare the highest constraint against each. Whole numbers and no branches make it quick."""
    for_one = for_other = _NO_RANK
    for k in range(len(data.ranks)):
        own, others, rank = data.violations[one, k], data.violations[other, k], data.ranks[k]
        for_one = max(for_one, rank if own < others else _NO_RANK)
        for_other = max(for_other, rank if own > others else _NO_RANK)
    return float(for_one - for_other)
