"""The algorithms for rankings and typologies, against trying every ranking and against SciPy."""

from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linprog

from phonolearn.ranking.ercs import can_win
from phonolearn.ranking.programs import can_win_weighted, least_weights


def best(violations, order):
    marks = [tuple(row) for row in violations[:, list(order)]]
    return [place for place, own in enumerate(marks) if own == min(marks)]


def program(rows):
    return linprog(np.ones(rows.shape[1]), -rows, -np.ones(len(rows)))


@pytest.mark.parametrize("seed", range(20))
def test_those_that_can_win_are_the_winners_of_all_rankings(seed):
    violations = np.random.default_rng(seed).integers(0, 4, (25, 4))
    winners = {one for order in permutations(range(4)) for one in best(violations, order)}
    assert set(np.flatnonzero(can_win(violations))) == winners


@pytest.mark.parametrize("seed", range(8))
def test_those_that_can_win_by_weight_are_those_that_scipy_finds(seed):
    violations = np.random.default_rng(seed).integers(0, 6, (25, 4))
    expected = [program((violations - own)[(violations != own).any(1)]) for own in violations]
    assert can_win_weighted(violations).tolist() == [one.success for one in expected]


@pytest.mark.parametrize("seed", range(30))
def test_least_weights_are_as_small_as_scipys(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(-3, 4, (80, 7)).astype(float)
    rows[3:] *= np.sign(rows[3:] @ random.random(7))[:, None]
    found, expected = least_weights(rows), program(rows)
    assert (found is not None) == expected.success
    if expected.success:
        assert (rows @ found).min() > 1 - 1e-6
        assert found.sum() == pytest.approx(expected.fun, rel=1e-4)
