"""A tableau as rankings see it: `outcomes` pools equal candidates; `unbounded` drops the beaten."""

from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints, Numbering, Ragged, bit_sets


class Outcomes(NamedTuple):
    violations: Floats
    """The distinct rows, in the order of their first candidates."""
    candidates: Ragged
    """Those that share each row."""


def outcomes(violations: Floats, first: int = 0) -> Outcomes:
    """The candidates are numbered from `first`."""
    # Adding 0 turns -0 into 0, so that equal numbers have equal bits.
    exact = np.ascontiguousarray(violations + 0.0, np.float64).view(np.int32)
    numbers, new = Numbering().of_matrix(exact)
    candidates = Ragged.grouped(first + np.arange(len(numbers)), numbers, len(new))
    return Outcomes(violations[new], candidates)


def unbounded(violations: Floats) -> Ints:
    """Return the rows that no other matches or beats on every constraint; of equals, the first."""
    order = violations.sum(axis=1).argsort(kind="stable")
    no_better = []
    for column in violations[order].T:
        levels, level = np.unique(column, return_inverse=True)
        no_better.append((bit_sets(column >= levels[:, None]), level))
    left, kept = (1 << len(order)) - 1, []
    while left:
        row = (left & -left).bit_length() - 1
        kept.append(row)
        bounded = left
        for sets, level in no_better:
            bounded &= sets[level[row]]
        left &= ~bounded
    return np.sort(order[kept])
