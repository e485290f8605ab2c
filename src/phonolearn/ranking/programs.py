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

from phonolearn.arrays import Bools, Floats, Ints, offsets
from phonolearn.errors import TooLargeError

TOLERANCE = 1e-7
BATCH_CELLS = 500_000
"""How many numbers a batch's largest array may hold, to stay near the processor's cache."""
MAX_WEIGHT, MAX_WEIGHTED = 1e8, 300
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
        if constraints > MAX_WEIGHTED:
            raise TooLargeError(
                f"weights are found for at most {MAX_WEIGHTED} constraints.\nUse fewer."
            )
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
            if weights.max() > MAX_WEIGHT:
                break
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
            f"weights above {MAX_WEIGHT:,.0f} may be needed, and cannot be found exactly.\n"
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


class Contests:
    """Tableaux laid end to end. Each has two or more candidates, and no two of them are equal."""

    def __init__(self, tableaux: Sequence[Floats]) -> None:
        self._violations = np.concatenate(tableaux)
        self._sizes = np.array([len(own) for own in tableaux])
        self._starts = offsets(self._sizes)[:-1]
        self._owner = np.arange(len(tableaux)).repeat(self._sizes)
        self.batch = batch_size(self._violations)

    def solve(self, programs: Programs, winners: Ints) -> Bools:
        """Ask each program for its winners, which have the shape (programs, tableaux)."""

        def worst(numbers: Ints, weights: Floats) -> Floats:
            each, own = np.arange(len(numbers)), winners[numbers] + self._starts
            margins = np.ascontiguousarray(weights) @ self._violations.T
            margins -= margins[each[:, None], own].repeat(self._sizes, axis=1)
            margins[each[:, None], own] = np.inf
            loser = margins.argmin(axis=1)
            winner = own[each, self._owner[loser]]
            return np.asarray(self._violations[loser] - self._violations[winner])

        return programs.solve(worst)

    def possible(self, winners: Ints) -> Bools:
        """Say of each choice of winners whether any weights give it."""
        batches = (winners[i : i + self.batch] for i in range(0, len(winners), self.batch))
        size = self._violations.shape[1]
        return np.concatenate([self.solve(Programs.fresh(len(own), size), own) for own in batches])


def batch_size(rows: Floats) -> int:
    return max(1, BATCH_CELLS // max(len(rows), int(rows.shape[1] + 1) ** 2))


def can_win_weighted(violations: NDArray[Any], asked: Ints | slice = slice(None)) -> Bools:
    """Say of each `asked` candidate if weights of 0 or more make it beat all but its equals."""
    distinct, same = np.unique(np.asarray(violations, float), axis=0, return_inverse=True)
    if len(distinct) < 2:
        return np.ones(len(violations), bool)[asked]
    tried, which = np.unique(same.ravel()[asked], return_inverse=True)
    return Contests([distinct]).possible(tried[:, None])[which]


def facets(differences: Floats) -> Floats:
    """Return the rows that the others do not entail, if all weights are above 0.

    Some weights must satisfy all the rows. A row is needed if the others can hold while it fails.
    """
    rows = differences[(differences < 0).any(axis=1)]
    if not len(rows):
        return rows
    rows = rows[np.abs(rows).sum(axis=1).argsort(kind="stable")]
    directions = (rows / np.abs(rows).sum(axis=1, keepdims=True)).round(12) + 0.0
    rows = rows[np.sort(np.unique(directions, axis=0, return_index=True)[1])]

    def needed(tested: Ints) -> Bools:
        def worst(numbers: Ints, weights: Floats) -> Floats:
            margins = weights @ rows.T
            margins[np.arange(len(numbers)), tested[numbers]] *= -1
            least = margins.argmin(axis=1)
            return np.asarray(rows[least] * np.where(least == tested[numbers], -1, 1)[:, None])

        return Programs.fresh(len(tested), rows.shape[1]).solve(worst)

    every, step = np.arange(len(rows)), batch_size(rows)
    kept: Bools = np.concatenate([needed(every[i : i + step]) for i in range(0, len(rows), step)])
    return np.compress(kept, rows, axis=0)
