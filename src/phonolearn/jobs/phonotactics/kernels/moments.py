"""Means and covariances of sparse violations, over a list of weighted strings."""

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Floats, Ints
from phonolearn.compiling import allocating, compiled

Small = NDArray[np.int32]


@allocating
def by_row(rows: Small, marks: Small, starts: Ints, size: int) -> tuple[Ints, Small, Small]:
    """Turn columns, laid end to end, into each row's start, constraints and marks."""
    ends = np.zeros(size + 2, np.int64)
    for row in rows:
        ends[row + 2] += 1
    for row in range(size):
        ends[row + 2] += ends[row + 1]
    constraints, values = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    for constraint in range(len(starts) - 1):
        for entry in range(starts[constraint], starts[constraint + 1]):
            at = ends[rows[entry] + 1]
            constraints[at], values[at] = constraint, marks[entry]
            ends[rows[entry] + 1] += 1
    return ends[:-1], constraints, values


@compiled
def penalise(rows: Small, marks: Small, starts: Ints, weights: Floats, scores: Floats) -> None:
    for constraint in range(len(weights)):
        weight = weights[constraint]
        for entry in range(starts[constraint], starts[constraint + 1]):
            scores[rows[entry]] -= weight * marks[entry]


@compiled
def totals(rows: Small, marks: Small, starts: Ints, times: Floats, sums: Floats) -> None:
    for constraint in range(len(sums)):
        total = 0.0
        for entry in range(starts[constraint], starts[constraint + 1]):
            total += times[rows[entry]] * marks[entry]
        sums[constraint] = total


@compiled
def moments(
    starts: Ints,
    constraints: Small,
    marks: Small,
    group: Ints,
    times: Floats,
    firsts: Floats,
    seconds: Floats,
) -> None:
    """Sum the violations by group, and their products in a lower triangle."""
    for row in range(len(times)):
        for entry in range(starts[row], starts[row + 1]):
            amount, products = times[row] * marks[entry], seconds[constraints[entry]]
            firsts[group[row], constraints[entry]] += amount
            for other in range(starts[row], entry + 1):
                products[constraints[other]] += amount * marks[other]


@compiled
def gather(cells: NDArray[np.uint32], starts: Ints, penalties: Floats, sums: Floats) -> None:
    """Add up the penalties of each row's cells."""
    for row in range(len(sums)):
        total = 0.0
        for cell in cells[starts[row] : starts[row + 1]]:
            total += penalties[cell]
        sums[row] = total


@compiled
def scatter(cells: NDArray[np.uint32], starts: Ints, times: Floats, counts: Floats) -> None:
    """Count each cell, as many times as its row."""
    for row in range(len(times)):
        amount = times[row]
        for cell in cells[starts[row] : starts[row + 1]]:
            counts[cell] += amount
