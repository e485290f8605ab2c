"""Scoring constraints on listed rivals: their `column`, their promise, and a quick `fit`.

A column holds each rival's violations less its winner's. These sums are over near rivals only, so
they guide the search; reported weights and probabilities come from the exact engine.
"""

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Floats, Ints
from phonolearn.compiling import allocating
from phonolearn.jobs.lexicon.joint.kernels.rivals import KINDS, number

Small = NDArray[np.int8]


@allocating
def _matching(truth: Small, tests: Ints) -> Small:
    alive = np.ones(len(truth), np.int8)
    for test in tests:
        for event in range(len(truth) if test else 0):
            alive[event] &= truth[event, test]
    return alive


@allocating
def column(
    starts: Ints, events: NDArray[np.int32], signs: Small, truth: Small, kind: int, tests: Ints
) -> Small:
    alive, result = _matching(truth, tests), np.zeros(len(starts) // KINDS, np.int8)
    for rival in range(len(result)):
        for entry in range(starts[KINDS * rival + kind], starts[KINDS * rival + kind + 1]):
            result[rival] += signs[entry] * alive[events[entry]]
    return result


@allocating
def promise(
    starts: Ints,
    events: NDArray[np.int32],
    signs: Small,
    truth: Small,
    active: Ints,
    helps: Floats,
    harms: Floats,
    patterns: Ints,
) -> NDArray[np.float32]:
    """Estimate the gain from each pattern (its kind, then its tests) with each further test.

    The delta rule would move its weight by G - B, where G is the error on rivals that it
    penalises and B on those that it favours. At its best weight it gains about (√G - √B)².
    """
    width = truth.shape[1]
    gains, total = np.zeros((len(patterns), width), np.float32), np.zeros(width, np.int8)
    for p in range(len(patterns)):
        alive, kind = _matching(truth, patterns[p, 1:]), patterns[p, 0]
        good, bad, zero = np.zeros(width, np.float32), np.zeros(width, np.float32), np.int8(0)
        for rival in active:
            touched = False
            for entry in range(starts[KINDS * rival + kind], starts[KINDS * rival + kind + 1]):
                event, sign = events[entry], signs[entry]
                if alive[event]:
                    touched = True
                    for test in range(width):
                        total[test] += sign * truth[event, test]
            if touched:
                gain, loss = np.float32(helps[rival]), np.float32(harms[rival])
                for test in range(width):
                    good[test] += gain * np.float32(total[test] > zero)
                    bad[test] += loss * np.float32(total[test] < zero)
                    total[test] = 0
        for test in range(width):
            gains[p, test] = max(np.sqrt(good[test]) - np.sqrt(bad[test]), 0) ** 2
    return gains


@allocating
def recoded(codes: Ints, columns: Small, changed: Ints, keys: Ints) -> Ints:
    """Add some columns into the rivals' codes, or with negative keys take them out."""
    result = codes.copy()
    for k in range(len(changed)):
        for rival in range(len(codes)):
            result[rival] += keys[k] * columns[changed[k], rival]
    return result


@allocating
def chances(
    columns: Small, used: Ints, weights: Floats, word_starts: Ints
) -> tuple[Floats, Floats]:
    """Return each rival's probability, and minus the log of each winner's."""
    scores, losses = np.zeros(columns.shape[1]), np.zeros(len(word_starts) - 1)
    for k in range(len(weights)):
        for rival in range(len(scores)):
            scores[rival] -= weights[k] * columns[used[k], rival]
    for w in range(len(losses)):
        top = 0.0
        for rival in range(word_starts[w], word_starts[w + 1]):
            top = max(top, scores[rival])
        total = np.exp(-top)
        for rival in range(word_starts[w], word_starts[w + 1]):
            scores[rival] = np.exp(scores[rival] - top)
            total += scores[rival]
        for rival in range(word_starts[w], word_starts[w + 1]):
            scores[rival] /= total
        losses[w] = top + np.log(total)
    return scores, losses


@allocating
def fit(
    columns: Small,
    used: Ints,
    codes: Ints,
    start: Floats,
    word_starts: Ints,
    counts: Floats,
    precision: float,
    aim: float,
) -> tuple[float, Floats]:
    """Minimise Σ count · loss + precision · Σ w² / 2 over w ≥ 0, by projected Newton steps.

    Rivals have equal `codes` if they are alike in the `used` columns. Most are, and are merged
    into one *profile*. It stops early if the value will clearly not fall to `aim`.
    """
    size, (profile, distinct) = len(start), number(codes)
    # Each profile's violations that are not 0; and each word's profiles, with their numbers.
    firsts, place = np.zeros(len(distinct) + 1, np.int64), np.full(len(distinct), -1)
    which_weight, marks = np.empty(len(distinct) * size, np.int32), np.empty(len(distinct) * size)
    which, times = np.empty(len(codes), np.int32), np.empty(len(codes), np.float32)
    bounds, n = np.zeros(len(word_starts), np.int64), 0
    for w in range(len(counts)):
        for rival in range(word_starts[w], word_starts[w + 1]):
            p = profile[rival]
            if place[p] < 0:
                at = firsts[p]
                for k in range(size):
                    which_weight[at], marks[at] = k, columns[used[k], rival]
                    at += marks[at] != 0
                firsts[p + 1] = at
            if place[p] < bounds[w]:
                place[p], which[n], times[n], n = n, p, 0, n + 1
            times[place[p]] += 1
        bounds[w + 1] = n

    weights, trial, step = start.copy(), start.copy(), np.zeros(size)
    odds, mass, totals = np.empty(len(distinct)), np.empty(len(distinct)), np.empty(len(counts))
    gradient, hessian, mean = np.empty(size), np.empty((size, size)), np.empty(size)
    value, scale = np.inf, 1.0
    for _ in range(100):
        new = precision * (trial * trial).sum() / 2
        for p in range(len(odds)):
            cost = 0.0
            for at in range(firsts[p], firsts[p + 1]):
                cost += marks[at] * trial[which_weight[at]]
            odds[p] = np.exp(min(-cost, 500)) if cost < 16 else 0
        for w in range(len(counts)):
            total = 1.0
            for i in range(bounds[w], bounds[w + 1]):
                total += times[i] * odds[which[i]]
            totals[w], new = total, new + counts[w] * np.log(total)
        if new > value:
            scale /= 4
            if scale < 1e-3:
                break
        else:
            value, scale, weights[:] = new, 1.0, trial
            mass[:], hessian[:], gradient[:] = 0, 0, precision * weights
            for w in range(len(counts)):
                mean[:], each = 0, 1 / totals[w]
                for i in range(bounds[w], bounds[w + 1]):
                    p = which[i]
                    share = times[i] * odds[p] * each
                    mass[p] += counts[w] * share
                    if share > 0.005:
                        for at in range(firsts[p], firsts[p + 1]):
                            mean[which_weight[at]] += share * marks[at]
                for k in range(size if totals[w] > 1.005 else 0):
                    for j in range(size if mean[k] else 0):
                        hessian[k, j] -= counts[w] * mean[k] * mean[j]
            for p in range(len(odds)):
                for at in range(firsts[p], firsts[p + 1] if mass[p] > 1e-6 else 0):
                    gradient[which_weight[at]] -= mass[p] * marks[at]
                    for other in range(firsts[p], firsts[p + 1]):
                        hessian[which_weight[at], which_weight[other]] += (
                            mass[p] * marks[at] * marks[other]
                        )
            gain = _newton_step(hessian, gradient, weights, precision, step)
            # The tail of an exponential holds about twice what one step promises.
            if gain < 0.01 or value - 2.5 * gain > aim:
                break
        for k in range(size):
            trial[k] = max(weights[k] + scale * step[k], 0)
    return value, weights


@allocating
def _newton_step(
    hessian: Floats, gradient: Floats, weights: Floats, precision: float, step: Floats
) -> float:
    """Solve for the weights that are free, holding at 0 any that the step would take below it."""
    size, held = len(weights), (weights <= 0) & (gradient >= 0)
    while True:
        system = hessian.copy()
        for k in range(size):
            system[k, k] += precision
            step[k] = -gradient[k]
            for j in range(size if held[k] else 0):
                system[k, j] = system[j, k] = j == k
            step[k] *= not held[k]
        for k in range(size):
            for j in range(k + 1, size):
                ratio = system[j, k] / system[k, k]
                for i in range(k, size if ratio else 0):
                    system[j, i] -= ratio * system[k, i]
                step[j] -= ratio * step[k]
        for k in range(size - 1, -1, -1):
            for j in range(k + 1, size):
                step[k] -= system[k, j] * step[j]
            step[k] /= system[k, k]
        stuck, longest = False, 0.0
        for k in range(size):
            longest = max(longest, abs(step[k]))
            if weights[k] <= 0 and step[k] < 0:
                held[k] = stuck = True
        if not stuck:
            gain = -(gradient * step).sum()
            step *= min(1, 8 / longest)
            return float(gain)
