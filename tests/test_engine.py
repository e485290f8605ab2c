import random

import numpy as np
import pytest
from oracles import count_matches, derivations, make_inputs
from samples import INVENTORY, random_form, random_grammar, random_markedness, random_word
from scipy.special import logsumexp

from phonolearn.arrays import Ragged
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.store import LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.notation.parser import parse_constraint


def sums(store, factors, weights):
    """Return log Z, expected violations and their covariance, for each input."""
    lattice, nodes = store.lattice(factors.nodes.values)
    result = lattice.sums(weights)
    for row in Ragged(nodes, factors.nodes.starts).tuples():
        times = np.bincount(np.array(row, int), minlength=lattice.nodes).astype(float)
        yield times @ result.log_z, times @ result.expected, result.covariance(times)


def listed_sums(violations, weights):
    violations = np.array(violations, float)
    log_z = logsumexp(-violations @ weights)
    shares = np.exp(-violations @ weights - log_z)
    mean = shares @ violations
    return log_z, mean, ((violations - mean).T * shares) @ (violations - mean)


def assert_same(ours, listed):
    for one, other in zip(ours, listed, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-9, atol=1e-8)


@pytest.mark.parametrize("seed", range(60))
def test_lattice_sums_equal_enumeration_at_weights_from_0_to_1000(seed):
    rng = random.Random(seed)
    grammar, words = random_grammar(rng), [random_word(rng) for _ in range(3)]
    scale = [0, 1, 3, 50, 1000][seed % 5]
    weights = np.array([rng.choice([0, 1, rng.random()]) * scale for _ in grammar.constraints])
    store = LatticeStore(Transducer(grammar, INVENTORY))
    listed = [derivations(grammar, INVENTORY, word) for word in words]

    for ours, outputs in zip(
        sums(store, store.add(make_inputs(words)), weights), listed, strict=True
    ):
        assert_same(ours, listed_sums([row for rows in outputs.values() for row in rows], weights))

    pairs = [(i, rng.choice(sorted(listed[i]))) for i in range(3) for _ in range(3)]
    pairs += [(i, random_form(rng, 0, 3)) for i in range(3)]
    inputs = make_inputs([words[i] for i, _ in pairs])
    factors = store.add(inputs, Ragged.of([output for _, output in pairs]))
    assert factors.possible.tolist() == [output in listed[i] for i, output in pairs]
    for ours, (i, output) in zip(sums(store, factors, weights), pairs, strict=True):
        if output in listed[i]:
            assert_same(ours, listed_sums(listed[i][output], weights))


@pytest.mark.parametrize("seed", range(25))
def test_best_candidates_are_the_best_of_the_enumerated_ones(seed):
    rng = random.Random(seed)
    grammar, words = random_grammar(rng), [random_word(rng) for _ in range(3)]
    weights = np.array([rng.uniform(0, 5) for _ in grammar.constraints])
    best = best_candidates(Transducer(grammar, INVENTORY), make_inputs(words), weights, k=4)
    for i, word in enumerate(words):
        listed = derivations(grammar, INVENTORY, word)
        costs = {output: min(np.array(rows) @ weights) for output, rows in listed.items()}
        rows = np.flatnonzero(best.input == i)
        outputs = best.outputs.take(rows).tuples()
        assert len(set(outputs)) == len(outputs)
        assert best.violations[rows] @ weights == pytest.approx(sorted(costs.values())[:4])
        assert best.violations[rows] @ weights == pytest.approx([costs[o] for o in outputs])


@pytest.mark.parametrize("seed", range(40))
def test_automata_count_as_the_naive_matcher_does(seed):
    rng = random.Random(seed)
    texts = [random_markedness(rng) for _ in range(8)]
    constraints = {text: parse_constraint(text, INVENTORY) for text in texts}
    transducer = Transducer(Grammar(constraints, GenRules((), (), ())), INVENTORY)
    words = [(random_form(rng), random_form(rng, 0, 3)) for _ in range(25)]
    inputs = make_inputs([[(stem, True), (suffix, False)] for stem, suffix in words])
    ours = best_candidates(transducer, inputs, np.zeros(len(constraints)), k=1).violations
    assert ours.tolist() == [
        [count_matches(c, stem + suffix, INVENTORY, [len(stem)]) for c in constraints.values()]
        for stem, suffix in words
    ]
