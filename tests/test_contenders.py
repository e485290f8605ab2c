import random
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from oracles import derivations, make_inputs
from samples import INVENTORY, random_form, random_grammar, random_markedness, random_word

from phonolearn.arrays import Ragged
from phonolearn.engine import contenders
from phonolearn.engine.contenders import Derivations, derivations_of
from phonolearn.engine.orders import ByRanking, ByWeights, but_for
from phonolearn.engine.rows import tableau_rows
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import TooLargeError
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.rankings import Ranking
from phonolearn.ranking.ercs import can_win


def outcomes(grammar, word):
    """Return {violations: forms}, by listing every derivation."""
    found = {}
    for output, rows in derivations(grammar, INVENTORY, word).items():
        for row in rows:
            found.setdefault(tuple(row), set()).add(output)
    return found


def unbeaten(grammar, words, order, most=10**6):
    best = Derivations(Transducer(grammar, INVENTORY), make_inputs(words), None).unbeaten(order)
    found = [{} for _ in words]
    forms = best.forms(np.arange(len(best.input)), most)
    for index, marks, own in zip(best.input, best.violations.tolist(), forms, strict=True):
        found[index][tuple(marks)] = set(own)
    return found


def unbounded(vectors):
    rows = np.array(list(vectors))
    return {tuple(row) for row in rows.tolist() if (rows <= row).all(axis=1).sum() == 1}


def sample(seed):
    rng = random.Random(seed)
    return rng, random_grammar(rng), [random_word(rng) for _ in range(3)]


@pytest.mark.parametrize("seed", range(30))
def test_contenders_and_their_forms_equal_those_of_enumeration(seed):
    _, grammar, words = sample(seed)
    size = len(grammar.constraints)
    found = unbeaten(grammar, words, ByRanking.unranked(size))
    few = unbeaten(grammar, words, ByRanking.unranked(size), most=2)
    for ours, cut, word in zip(found, few, words, strict=True):
        listed = outcomes(grammar, word)
        assert ours == {marks: listed[marks] for marks in unbounded(listed)}
        assert all(len(cut[m]) == min(2, len(ours[m])) and cut[m] <= ours[m] for m in ours)
        if size <= 6:
            rows = np.array(list(ours))
            winners = {
                min(ours, key=lambda marks: [marks[i] for i in order])
                for order in permutations(range(size))
            }
            assert set(map(tuple, rows[can_win(rows)].tolist())) == winners


@pytest.mark.parametrize("seed", range(30, 50))
def test_the_best_under_a_ranking_or_weights_is_the_best_of_enumeration(seed):
    rng, grammar, words = sample(seed)
    names = list(grammar.constraints)
    order = rng.sample(range(len(names)), len(names))
    total = Ranking((tuple((names[i],) for i in order),)).dominates(names)
    weights = np.array([rng.choice([0, 0.1, 0.2, 0.3, 7]) for _ in names])
    ranked = unbeaten(grammar, words, ByRanking.of(total))
    weighted = unbeaten(grammar, words, ByWeights.of(weights))
    for word, by_rank, by_weight in zip(words, ranked, weighted, strict=True):
        listed = outcomes(grammar, word)
        best = min(listed, key=lambda marks: [marks[i] for i in order])
        assert by_rank == {best: listed[best]}
        least = min(marks @ weights for marks in listed)
        assert set(by_weight) == unbounded(m for m in listed if m @ weights < least + 1e-9)


@pytest.mark.parametrize("seed", range(100, 125))
def test_sets_of_bits_leave_the_same_candidates_unbeaten(seed, monkeypatch):
    rng, grammar, words = sample(seed)
    names = list(grammar.constraints)
    chain = tuple((name,) for name in rng.sample(names, rng.randint(0, len(names))))
    order = ByRanking.of(Ranking((chain,)).dominates(names))
    orders = [order, but_for(order, rng.randrange(len(names)))]
    usual = [unbeaten(grammar, words, own) for own in orders]
    monkeypatch.setattr(contenders.Unbeaten, "_is_worth_parting", lambda *_: True)
    assert [unbeaten(grammar, words, own) for own in orders] == usual
    monkeypatch.setattr(contenders, "MAX_UNBEATEN", 0)
    with pytest.raises(TooLargeError):
        unbeaten(grammar, words, order)


def test_inputs_that_crowd_one_lattice_are_taken_a_few_at_a_time(monkeypatch):
    rng, grammar, _ = sample(3)
    inputs = make_inputs([random_word(rng) for _ in range(40)])
    transducer, order = Transducer(grammar, INVENTORY), ByRanking.unranked(len(grammar.constraints))

    def batches():
        found = contenders.in_batches(lambda own: own.unbeaten(order), transducer, inputs)
        return [best for _, best in found]

    (whole,) = batches()
    monkeypatch.setattr(contenders, "MAX_CELLS", whole._semiring.vectors.array.size)
    parts = batches()
    assert len(parts) > 1
    assert np.concatenate([own.violations for own in parts]).tolist() == whole.violations.tolist()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(130, 150))
def test_a_tableau_has_the_best_loser_that_each_constraint_alone_rules_out(seed, weighted):
    rng, grammar, words = sample(seed)
    size = len(grammar.constraints)
    places = np.array(rng.sample(range(size), size))
    # Weights so far apart are a ranking, and leave no ties.
    weights = 3.0**places + np.sqrt(places + 2) / 100 if weighted else 30.0**places
    order = ByWeights.of(weights) if weighted else ByRanking.of(places[:, None] > places)
    inputs = make_inputs(words)
    found = tableau_rows(Transducer(grammar, INVENTORY), inputs, order, [[]] * 3, forms=10**4)
    wanted = []
    for word, rows, faithful in zip(words, found, inputs.segments.tuples(), strict=True):
        listed = outcomes(grammar, word)
        winner, *losers = sorted(listed, key=lambda marks: marks @ weights)
        wanted.append([listed[winner], {faithful}])
        for spared in weights * (1 - np.eye(size)):
            rivals = (one for one in losers if one @ spared <= winner @ spared + 1e-9)
            wanted[-1].append(listed[next(rivals, winner)])
        assert {row.form for row in rows} == set().union(*wanted[-1])
    if weighted:
        # With one form a row, the rivals that are among the most harmonic are taken from there.
        few = tableau_rows(Transducer(grammar, INVENTORY), inputs, order, [[]] * 3, likely=4)
        for groups, own in zip(wanted, few, strict=True):
            assert all(forms & {row.form for row in own if row.telling} for forms in groups)


@pytest.mark.parametrize("seed", range(50, 65))
def test_an_outputs_parses_are_its_unbounded_derivations(seed):
    rng, grammar, (word, *_) = sample(seed)
    listed = derivations(grammar, INVENTORY, word)
    outputs = [*rng.choices(sorted(listed), k=4), random_form(rng, 0, 3)]
    found = derivations_of(
        Transducer(grammar, INVENTORY),
        make_inputs([word] * len(outputs)),
        Ragged.of(outputs),
        ByRanking.unranked(len(grammar.constraints)),
    )
    for output, rows in zip(outputs, found, strict=True):
        expected = unbounded(set(map(tuple, listed[output]))) if output in listed else set()
        assert set(map(tuple, rows.tolist())) == expected


@pytest.mark.parametrize("seed", range(65, 80))
def test_an_inviolable_constraint_removes_just_what_violates_it(seed):
    rng, grammar, words = sample(seed)
    ban = {"ban": parse_constraint(random_markedness(rng).replace("Reward ", "*"), INVENTORY)}
    found = unbeaten(
        replace(grammar, inviolable=ban), words, ByRanking.unranked(len(grammar.constraints))
    )
    for ours, word in zip(found, words, strict=True):
        listed = outcomes(replace(grammar, constraints=grammar.constraints | ban), word)
        allowed = {marks[:-1]: forms for marks, forms in listed.items() if not marks[-1]}
        assert ours == {marks: allowed[marks] for marks in unbounded(allowed)}
