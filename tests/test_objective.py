import random

import numpy as np
import pytest
from oracles import derivations, make_inputs
from samples import INVENTORY, random_grammar, random_word
from scipy.optimize import minimize

from phonolearn.arrays import Ragged
from phonolearn.engine.mappings import Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.lexicon.maxlex.mixtures import Block, FreeMixtures
from phonolearn.models.prior import Prior
from phonolearn.weights.newton import fit_weights
from phonolearn.weights.objective import Likelihood


def random_ratios(seed, choices):
    rng = random.Random(seed)
    grammar, words = random_grammar(rng), [random_word(rng) for _ in range(4)]
    outputs = [sorted(derivations(grammar, INVENTORY, word)) for word in words]
    chosen = [rng.randrange(4) for _ in range(choices)]
    mappings = Mappings(Transducer(grammar, INVENTORY))
    inputs = make_inputs([words[i] for i in chosen])
    rows = mappings.add(inputs, Ragged.of([rng.choice(outputs[i]) for i in chosen]))
    return mappings.ratios(rows), len(grammar.constraints)


def assert_derivatives_equal_finite_differences(data, weights):
    gradient, hessian = data.at(weights).derivatives()
    for i, step in enumerate(1e-5 * np.eye(len(weights))):
        above, below = data.at(weights + step), data.at(weights - step)
        slope = (below.log_likelihood - above.log_likelihood) / 2e-5
        assert gradient[i] == pytest.approx(slope, rel=1e-4, abs=1e-4)
        bend = (above.derivatives()[0] - below.derivatives()[0]) / 2e-5
        np.testing.assert_allclose(hessian[i], bend, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", range(15))
def test_derivatives_equal_finite_differences_at_weights_from_0_to_1000(seed):
    ratios, size = random_ratios(seed, choices=6)
    likelihood = Likelihood(ratios, np.array([0, 1, 1, 2, 2, 2]), np.array([2.0, 1, 1, 3, 3, 3]))
    weights = np.random.default_rng(seed).uniform(0, [0, 1, 3, 30, 1000][seed % 5], size)
    assert_derivatives_equal_finite_differences(likelihood, weights)


@pytest.mark.parametrize("seed", range(10))
def test_derivatives_hold_when_the_shares_follow_the_weights(seed):
    ratios, size = random_ratios(seed, choices=12)
    word, candidates, counts = np.arange(6).repeat(2), np.tile([[0], [1]], (6, 1)), np.ones(12)
    block = Block(Ragged.of([[0, 1]]), word, candidates, counts)
    free = FreeMixtures(Likelihood(ratios, word, counts), candidates, [block], np.full(2, 0.5))
    assert_derivatives_equal_finite_differences(
        free, np.random.default_rng(seed).uniform(0, 2, size)
    )


@pytest.mark.parametrize("seed", range(10))
def test_newton_reaches_an_optimum_that_scipy_cannot_improve(seed):
    ratios, size = random_ratios(seed, choices=8)
    likelihood = Likelihood(ratios, np.arange(8), np.arange(1.0, 9))
    prior = Prior(np.full(size, [0.0, 100.0][seed % 2]), np.full(size, 200.0))
    fit = fit_weights(likelihood, prior, np.full(size, [0.0, 50, 1000][seed % 3]))

    def objective(weights):
        return prior.penalty(weights) - likelihood.at(weights).log_likelihood

    assert fit.converged
    assert fit.weights.min() >= 0
    assert fit.objective <= minimize(objective, fit.weights, bounds=[(0, None)] * size).fun + 1e-7


@pytest.mark.parametrize("seed", range(20))
def test_best_shares_are_at_least_as_good_as_a_long_run_of_em(seed):
    rng = np.random.default_rng(seed)
    words, forms = rng.integers(1, 7), rng.integers(2, 6)
    table, counts = (
        -rng.exponential([1, 5, 300][seed % 3], (words, forms)),
        rng.uniform(1, 50, words),
    )
    word, candidates = np.arange(words).repeat(forms), np.tile(np.arange(forms), words)[:, None]
    block = Block(Ragged.of([range(forms)]), word, candidates, counts[word])
    [probabilities], _ = block.best(table, block.real, np.array([True]), tie=0)

    chance, em = np.exp(table - table.max(axis=1, keepdims=True)), np.full(forms, 1 / forms)
    for _ in range(2000):
        em *= counts / (chance @ em) @ chance / counts.sum()
    assert probabilities.sum() == pytest.approx(1)
    assert counts @ np.log(chance @ probabilities) >= counts @ np.log(chance @ em) - 1e-7
