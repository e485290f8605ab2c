"""Harmonic Grammar as a linear program (Potts et al. 2010): `least_weights`, `can_win_weighted`.

The program is to minimise Σ w, with w ≥ 0 and (loser - winner) · w ≥ 1 for every pair. It has few
variables and very many rows, so the dual simplex method suits it: meet the row that is furthest
from holding, and repeat. A typology needs a great many such programs, each a few steps from an
earlier one, so `Programs` steps a whole batch at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.errors import TooLargeError

TOLERANCE = 1e-7
BATCH_CELLS = 500_000
"""How many numbers a batch's largest array may hold, to stay near the processor's cache."""
_STEPS_PER_CONSTRAINT = 1_000

Worst = Callable[[Ints, Floats], Floats]
"""Given some programs' numbers and weights, it returns each one's row with the least margin."""


@dataclass(frozen=True)
class Programs:
    tables: Floats
    """Shape (programs, constraints + 1, constraints + 1). The last row is the weights, and each
    other row is how they change as one tight condition is eased. The last column is the cost."""

    @classmethod
    def fresh(cls, programs: int, constraints: int) -> Self:
        table = np.eye(constraints + 1)
        # Slightly unequal costs leave no ties between steps, so the method cannot cycle.
        table[:-1, -1] = 1 + 1e-5 * np.sin(np.arange(1, constraints + 1) ** 2)
        return cls(np.tile(table, (programs, 1, 1)))

    @property
    def weights(self) -> Floats:
        return self.tables[:, -1, :-1]

    def solve(self, worst: Worst) -> Bools:
        """Move each program to its least weights, and say which programs have any."""
        tables, size = self.tables, self.tables.shape[1] - 1
        numbers, solved = np.arange(len(tables)), np.zeros(len(tables), bool)
        for _ in range(_STEPS_PER_CONSTRAINT * (size + 1)):
            if not len(numbers):
                return solved
            weights = tables[:, -1, :-1]
            rows = worst(numbers, weights)
            short = 1 - np.einsum("pc,pc->p", rows, weights)
            lowest = weights.argmin(axis=1)
            below_zero = -weights[np.arange(len(numbers)), lowest]
            negative = below_zero > TOLERANCE
            rows[negative] = np.eye(size)[lowest[negative]]
            short[negative] = below_zero[negative]

            done = short <= TOLERANCE
            solved[numbers[done]] = True
            self.tables[numbers[done]] = tables[done]
            gains = np.einsum("pec,pc->pe", tables[:, :, :-1], rows)
            gains[:, -1] = -short
            going = ~done & (gains[:, :-1] > TOLERANCE).any(axis=1)
            numbers, tables = numbers[going], _pivot(tables[going], gains[going])
        raise TooLargeError(
            "the weights are too far apart to be found exactly.\n"
            "Use fewer constraints, or violations that are nearer in size."
        )


def _pivot(tables: Floats, gains: Floats) -> Floats:
    """Ease the condition that meets the new row most cheaply, and make that row tight."""
    prices = np.full(gains[:, :-1].shape, np.inf)
    np.divide(tables[:, :-1, -1], gains[:, :-1], out=prices, where=gains[:, :-1] > TOLERANCE)
    eased = np.arange(len(tables)), prices.argmin(axis=1)
    step = tables[eased] / gains[eased][:, None]
    tables -= np.einsum("pe,pc->pec", gains, step)
    tables[eased] = step
    return tables


def least_weights(differences: Floats) -> Floats | None:
    """Return the least weights that give each row, a loser less its winner, a margin of 1."""
    if not len(differences):
        return np.zeros(differences.shape[1])
    program, near = Programs.fresh(1, differences.shape[1]), differences[:0]
    # Few rows ever bind, so the steps look only at those that have been among the worst.
    while True:
        margins = differences @ program.weights[0]
        if margins.min() >= 1 - 2 * TOLERANCE:
            return np.asarray(program.weights[0].round(9).clip(0) + 0.0)
        near = np.concatenate((near, differences[margins.argsort()[: 4 * differences.shape[1]]]))
        if not program.solve(_worst_of(near))[0]:
            return None


def _worst_of(rows: Floats) -> Worst:
    return lambda _, weights: rows[(weights @ rows.T).argmin(axis=1)]


def worst_losers(tableaux: Sequence[Floats], winners: Ints) -> Worst:
    """Make the rows of programs that each ask for one winner in every tableau.

    `winners` has the shape (programs, tableaux). Each tableau has two or more distinct candidates.
    """

    def worst(numbers: Ints, weights: Floats) -> Floats:
        each, weights = np.arange(len(numbers)), np.ascontiguousarray(weights)
        rows, least = np.zeros_like(weights), np.full(len(numbers), np.inf)
        for violations, winner in zip(tableaux, winners[numbers].T, strict=True):
            penalties = weights @ violations.T
            own = penalties[each, winner]
            penalties[each, winner] = np.inf
            loser = penalties.argmin(axis=1)
            margins = penalties[each, loser] - own
            nearer = np.flatnonzero(margins < least)
            least[nearer] = margins[nearer]
            rows[nearer] = violations[loser[nearer]] - violations[winner[nearer]]
        return rows

    return worst


def batch_size(tableaux: Sequence[Floats]) -> int:
    cells = max((tableaux[0].shape[1] + 1) ** 2, *map(len, tableaux))
    return max(1, BATCH_CELLS // cells)


def can_win_weighted(violations: NDArray[Any]) -> Bools:
    """Say of each candidate whether weights of 0 or more make it beat all but its equals."""
    distinct, same = np.unique(np.asarray(violations, float), axis=0, return_inverse=True)
    found = np.ones(len(distinct), bool)
    if len(distinct) > 1:
        step = batch_size([distinct])
        for start in range(0, len(distinct), step):
            winners = np.arange(start, min(start + step, len(distinct)))
            programs = Programs.fresh(len(winners), distinct.shape[1])
            found[winners] = programs.solve(worst_losers([distinct], winners[:, None]))
    return found[same.ravel()]
