"""Counting windows of three segments on a tier (`windows`), and climbing to the best patterns.

A pattern is five numbers: the classes of a window's left, middle and right, then a relation and
the pair of places that it ties. Class 0 takes anything, an edge too; relation 0 asks nothing.
"""

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.compiling import allocating, compiled, inlined

Small = NDArray[np.int32]
Singles = NDArray[np.float32]
RELATION, PAIR = 3, 4
PAIRS = ((1, 2), (0, 1), (0, 2))
_SWEEPS, _CLEARLY = 8, 1.0001


@compiled
def windows(
    segments: Ints,
    starts: Ints,
    times: Floats,
    tier: Bools,
    distant: bool,
    numbers: Small,
    found: Small,
    counts: Floats,
    size: int,
) -> int:
    """Count the window around each segment of the tier, and return how many types there now are.

    `numbers` gives each type's row in `found`, or -1. With `distant`, only the pairs that have
    something between them are counted, as the middle and right of a window.
    """
    edge = len(tier)
    for word in range(len(times)):
        left, middle, last, end = edge, edge, 0, starts[word + 1]
        for at in range(starts[word], end + 1):
            right = segments[at] if at < end else edge
            if at == end or tier[right]:
                if middle != edge and (not distant or last + 1 < at < end):
                    row = numbers[left, middle, right]
                    if row < 0:
                        row = numbers[left, middle, right] = size
                        found[row, 0], found[row, 1], found[row, 2] = left, middle, right
                        size += 1
                    counts[row] += times[word]
                left, middle, last = edge if distant else middle, right, at
    return size


@inlined
def _gain(observed: float, expected: float, strictness: float) -> float:
    """What the log likelihood gains if a constraint takes its count from expected to observed.

    With `strictness` above 0, it counts for less the more exceptions the constraint has.
    """
    if expected <= observed:
        return 0.0
    gain = expected - observed + observed * np.log((observed + 1e-9) / expected)
    return float(gain * (1 - observed / expected) ** strictness)


@compiled
def matching(
    found: Small, members: Bools, relations: Bools, pattern: Ints, free: int, rows: Small
) -> int:
    """List the windows that match the pattern, but for its part `free`; return how many."""
    left = members[0 if free == 0 else pattern[0]]
    middle = members[0 if free == 1 else pattern[1]]
    right = members[0 if free == 2 else pattern[2]]
    tied, size = relations[0 if free == RELATION else pattern[RELATION]], 0
    one, other = PAIRS[pattern[PAIR]]
    for row in range(len(found)):
        rows[size] = row
        size += (
            left[found[row, 0]]
            & middle[found[row, 1]]
            & right[found[row, 2]]
            & tied[found[row, one], found[row, other]]
        )
    return size


@allocating
def _best(
    by_symbol: Singles, covers: Singles, worth: Floats, strictness: float
) -> tuple[int, float, float]:
    """Return the option whose gain is worth most, with its observed and expected counts."""
    observed, expected = np.zeros(len(worth), np.float32), np.zeros(len(worth), np.float32)
    for symbol in range(len(by_symbol)):
        seen, due, own = by_symbol[symbol, 0], by_symbol[symbol, 1], covers[symbol]
        if seen + due <= 0:
            continue
        for option in range(len(worth)):
            observed[option] += seen * own[option]
            expected[option] += due * own[option]
    best, top = 0, -1.0
    for option in range(len(worth)):
        gap = max(expected[option] - observed[option], 0)
        # A gain is at most gap² / expected, which spares nearly all the logarithms.
        if worth[option] > 0 and gap * gap * worth[option] >= top * expected[option]:
            merit = _gain(observed[option], expected[option], strictness) * worth[option]
            if merit > top * _CLEARLY:
                best, top = option, merit
    return best, observed[best], expected[best]


@allocating
def climb(
    found: Small,
    counts: Floats,
    members: Bools,
    relations: Bools,
    covers: Singles,
    ties: Singles,
    worth: Floats,
    tie_worth: Floats,
    strictness: float,
    patterns: Ints,
) -> Floats:
    """Give one part of each pattern its best value at a time, until none changes.

    `counts` are each window's observed and expected. `covers` and `ties` are `members` and
    `relations` transposed. A gain is multiplied by the `worth` of each part, which is less for a
    complex one. Returns each pattern's counts and gain, and changes it in place.
    """
    results, rows = np.zeros((len(patterns), 3)), np.empty(len(found) + 1, np.int32)
    width = len(covers)
    for index in range(len(patterns)):
        pattern, result, settled = patterns[index], results[index], 0
        for turn in range(4 * _SWEEPS):
            part = (turn + index) % 4
            size, before = matching(found, members, relations, pattern, part, rows), pattern[part]
            if part < RELATION:
                sums = np.zeros((width, 2), np.float32)
                for row in rows[:size]:
                    sums[found[row, part], 0] += counts[row, 0]
                    sums[found[row, part], 1] += counts[row, 1]
                pattern[part], result[0], result[1] = _best(sums, covers, worth[part], strictness)
            else:
                top = -1.0
                for pair in range(len(PAIRS)):
                    (one, other), sums = PAIRS[pair], np.zeros((width * width, 2), np.float32)
                    for row in rows[:size]:
                        sums[found[row, one] * width + found[row, other], 0] += counts[row, 0]
                        sums[found[row, one] * width + found[row, other], 1] += counts[row, 1]
                    relation, seen, due = _best(sums, ties, tie_worth[pair], strictness)
                    merit = _gain(seen, due, strictness) * tie_worth[pair, relation]
                    if merit > top * _CLEARLY:
                        top, result[0], result[1] = merit, seen, due
                        pattern[RELATION], pattern[PAIR] = relation, pair
            settled = settled + 1 if pattern[part] == before else 1
            if settled == 4:
                break
        result[2] = _gain(result[0], result[1], strictness)
    return results
