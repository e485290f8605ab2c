"""The algorithms for rankings and typologies, against trying every ranking and against SciPy."""

from collections import defaultdict
from itertools import combinations, permutations, product
from math import factorial

import numpy as np
import pytest
from scipy.optimize import linprog

from phonolearn import Monitor
from phonolearn.ranking.basis import proofs, skeletal_basis
from phonolearn.ranking.biases import biased, low_faithfulness
from phonolearn.ranking.conflicts import smallest_conflict
from phonolearn.ranking.ercs import Erc, Ercs, can_win, members
from phonolearn.ranking.factorial import ranked_languages
from phonolearn.ranking.outcomes import outcomes, unbounded
from phonolearn.ranking.programs import can_win_weighted, least_weights
from phonolearn.ranking.weighted import weighted_languages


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


def tableaux(seed, inputs=4, candidates=5, constraints=5):
    random = np.random.default_rng(seed)
    shape = (candidates, constraints)
    return [outcomes(random.integers(0, 3, shape).astype(float)).violations for _ in range(inputs)]


def obeys(order, basis):
    place = {one: i for i, one in enumerate(order)}
    return all(
        min(place[one] for one in members(above)) < min(place[one] for one in members(below))
        for above, below in basis
    )


def satisfies(order, rows):
    return all(next((row[one] for one in order if row[one]), 1) > 0 for row in rows)


def consistent_rows(seed, size=6):
    random = np.random.default_rng(seed)
    rows, order = random.choice([-1, 0, 0, 1], (seed % 12 + 1, size)), random.permutation(size)
    return np.array([row if satisfies(order, [row]) else -row for row in rows])


@pytest.mark.parametrize("seed", range(10))
def test_the_unbounded_are_those_that_no_other_row_matches_or_beats(seed):
    rows = np.random.default_rng(seed).integers(0, 4, (40, 4))
    beaten = [any((o <= own).all() and (o < own).any() for o in rows) for own in rows]
    first = [not (rows[:i] == own).all(axis=1).any() for i, own in enumerate(rows)]
    assert unbounded(rows).tolist() == [i for i in range(40) if first[i] and not beaten[i]]


@pytest.mark.parametrize("seed", range(60))
def test_the_basis_admits_exactly_the_rankings_that_work_and_has_no_spare_mark(seed):
    rows, orders = consistent_rows(seed, 5), list(permutations(range(5)))
    ercs = Ercs(rows)
    basis = skeletal_basis(ercs, ercs.rows, Monitor())
    working = [satisfies(order, rows) for order in orders]
    assert [obeys(order, basis) for order in orders] == working
    for i, (above, below) in enumerate(basis):
        fewer = [Erc(above, below & ~(1 << one)) for one in members(below)]
        fewer += [Erc(above & ~(1 << one), below) for one in members(above) if above != 1 << one]
        for own in fewer:
            changed = [erc for erc in (*basis[:i], own, *basis[i + 1 :]) if erc.below]
            assert [obeys(order, changed) for order in orders] != working
        # With the rest of the basis, the pairs that are offered as proof entail the ranking.
        proof, rest = rows[proofs(ercs, ercs.rows, basis[i])], basis[:i] + basis[i + 1 :]
        assert [satisfies(order, proof) and obeys(order, rest) for order in orders] == working


@pytest.mark.parametrize("seed", range(30))
def test_each_kind_of_demotion_gives_strata_that_work_in_any_order(seed):
    rows = consistent_rows(seed)
    ercs = Ercs(rows)
    for strata in (
        ercs.demote(ercs.rows, ercs.constraints)[0],
        biased(ercs, ercs.rows, 0b010101),
        low_faithfulness(ercs, ercs.rows, 0b010101, rows + 1.0),
    ):
        assert sum(strata) == 0b111111
        for parts in product(*(permutations(members(stratum)) for stratum in strata)):
            assert satisfies(sum(parts, ()), rows)


@pytest.mark.parametrize("seed", range(60))
def test_no_conflict_is_smaller_than_the_one_found(seed):
    rows = np.random.default_rng(seed).choice([-1, 0, 0, 1], (30, 5))
    rows = rows[(rows > 0).any(axis=1) & (rows < 0).any(axis=1)][:9]
    works = np.array([[satisfies(o, [row]) for row in rows] for o in permutations(range(5))])
    ercs = Ercs(rows)
    assert ercs.consistent() == works.all(axis=1).any()
    if not ercs.consistent():
        found, smallest = smallest_conflict(ercs, ercs.rows)
        assert smallest and not works[:, found].all(axis=1).any()
        for fewer in combinations(range(len(rows)), len(found) - 1):
            assert works[:, fewer].all(axis=1).any()


@pytest.mark.parametrize("fixed", [[], [(0, 1)], [(0, 1), (1, 2), (0, 2), (4, 2)]])
@pytest.mark.parametrize("seed", range(15))
def test_a_typology_is_that_of_trying_every_ranking(seed, fixed):
    given, expected = tableaux(seed), defaultdict(list)
    orders = list(permutations(range(5)))
    for order in orders:
        if all(order.index(higher) < order.index(lower) for higher, lower in fixed):
            expected[tuple(best(own, order)[0] for own in given)].append(order)
    found = ranked_languages(given, fixed, Monitor())
    assert {own.winners: own.rankings for own in found} == {k: len(v) for k, v in expected.items()}
    for own in found:
        assert [order for order in orders if obeys(order, own.basis)] == expected[own.winners]
        rows = [one - one[winner] for one, winner in zip(given, own.winners, strict=True)]
        ercs = Ercs(np.vstack([*rows, *(np.eye(5)[a] - np.eye(5)[b] for a, b in fixed)]))
        assert sorted(own.basis) == sorted(skeletal_basis(ercs, ercs.rows, Monitor()))


@pytest.mark.parametrize("constraints", [1, 9, 22])
def test_r_volumes_add_up_to_all_the_rankings(constraints):
    found = ranked_languages(tableaux(0, 4, 6, constraints), [], Monitor())
    assert sum(own.rankings for own in found) == factorial(constraints)


@pytest.mark.parametrize("fixed", [[], [(0, 1)]])
@pytest.mark.parametrize("seed", range(4))
def test_a_weighted_typology_is_that_of_a_program_for_each_choice_of_winners(seed, fixed):
    given, expected = tableaux(seed, 3, 4, 4), {}
    for winners in product(*(range(len(own)) for own in given)):
        rows = [np.delete(own - own[w], w, 0) for own, w in zip(given, winners, strict=True)]
        rows = np.vstack([*rows, *(np.eye(4)[a] - np.eye(4)[b] for a, b in fixed)])
        if (solution := program(rows)).success:
            expected[winners] = rows, solution.fun
    found = weighted_languages(given, fixed, Monitor())
    assert sorted(map(tuple, found.winners.tolist())) == sorted(expected)
    points = np.random.default_rng(seed).exponential(size=(4, 500))
    for winners, weights, conditions in zip(*found, strict=True):
        rows, least = expected[tuple(winners)]
        assert (rows @ weights).min() > 0.999 and weights.sum() == pytest.approx(least, rel=1e-4)
        assert ((rows @ points > 0).all(0) == (conditions @ points > 0).all(0)).all()


@pytest.mark.parametrize("seed", range(20))
def test_demotion_works_without_any_one_shadowed_constraint(seed):
    rng = np.random.default_rng(seed)
    marks = rng.choice([-1, 0, 1], (40, 12), p=[0.15, 0.7, 0.15])
    # The first mark in each row is made a W, so the columns' own order is a ranking that works.
    marks *= marks[np.arange(40), (marks != 0).argmax(axis=1), None]
    ercs = Ercs(marks[marks.any(axis=1)])
    shadowed = list(members(ercs.shadowed(ercs.rows)))
    assert not any(ercs.demote(ercs.rows, ercs.constraints & ~(1 << one))[1] for one in shadowed)
