"""Fitting weights to rivals that follow the grammar: `Fitter`, and `weighted` for the last fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.constraints.tree import Markedness
from phonolearn.learners.newton import Fit, fit_weights
from phonolearn.learners.objective import Prior
from phonolearn.learners.phonotactics.automata import Alphabet, Counter
from phonolearn.learners.phonotactics.distribution import EXACT_MOVES, Strings
from phonolearn.learners.phonotactics.rivals import Attested, ExactLikelihood, Likelihood, Rivals
from phonolearn.phonology.inventory import Form

SEARCH_RIVALS, _FINAL_RIVALS = 30_000, 200_000
_VIOLATORS, _REDRAWS, _QUICK_PASSES = 0.004, 25, 4e8
# A sample that lacks the right strings can make a weight seem to gain without end.
_CEILING = 20
_FREED, _ADJUSTMENTS, _COUPLING = 8, 2, 5
_EXAMPLES, _EXAMPLE_LENGTH = 5, 5


@dataclass(frozen=True, eq=False)
class Task:
    alphabet: Alphabet
    data: Attested
    stimuli: Ragged | None
    """All the possible words, if they are not all strings."""
    given: Sequence[Counter]
    prior: Prior
    """That of each given constraint, and then one for any that is added."""
    seed: int


class Learned(NamedTuple):
    added: list[Markedness]
    prior: Prior
    fit: Fit
    """Its likelihood is that of the words given their lengths."""
    observed: Floats
    expected: Floats
    expected_without: Floats
    penalised: list[list[Form]]
    """For each constraint, some strings that violate it and little else."""
    exact: bool


class Fitter:
    """Fits weights to rivals, and redraws the rivals when the weights have left them behind."""

    def __init__(self, task: Task) -> None:
        self._task, self.rng = task, np.random.default_rng(task.seed)
        self.rivals = Rivals.listed(task.stimuli or task.data.words, task.data)
        self.effective_size = 0.0
        """That of the rivals when they were drawn; 0 if they never were."""

    def prior(self, size: int) -> Prior:
        which = np.minimum(np.arange(size), len(self._task.given))
        return Prior(self._task.prior.mean[which], self._task.prior.variance[which])

    def likelihood(self, counters: Sequence[Counter]) -> Likelihood:
        return Likelihood(self.rivals, counters, self._task.data)

    def fit(self, counters: Sequence[Counter], start: Floats, tolerance: float) -> Fit:
        prior = self.prior(len(counters))
        return fit_weights(self.likelihood(counters), prior, start, tolerance=tolerance)

    def adjust(
        self, counters: Sequence[Counter], start: Floats, aim: float, tolerance: float
    ) -> Fit:
        """After one constraint has changed, refit only the few weights that are furthest out."""
        likelihood, prior = self.likelihood(counters), self.prior(len(counters))
        weights, point = start.copy(), likelihood.at(start)
        value = prior.penalty(start) - point.log_likelihood
        for _ in range(_ADJUSTMENTS):
            expected = point.expected
            slopes = likelihood.observed - expected + (weights - prior.mean) / prior.variance
            curvatures = (abs(expected) + abs(likelihood.observed)) / 2 + 1 / prior.variance
            gains = slopes**2 / (2 * curvatures) * ((weights > 0) | (slopes < 0))
            if gains.sum() < tolerance or value - _COUPLING * gains.sum() > aim:
                break
            free = np.union1d(np.argsort(-gains)[:_FREED], len(counters) - 1)
            own = Prior(prior.mean[free], prior.variance[free])
            part = likelihood.freeing(free, point)
            fitted = fit_weights(part, own, weights[free], tolerance=tolerance).weights
            weights[free] = np.minimum(fitted, np.maximum(start[free], own.mean + _CEILING))
            point = likelihood.at(weights.copy())
            value = prior.penalty(weights) - point.log_likelihood
        return Fit(weights, value, point.log_likelihood, False)

    def redraw(self, strings: Strings, weights: Floats, size: int, tolerance: float) -> Fit:
        """Draw and fit, until the fitted weights are near enough to those drawn from."""
        data, counters = self._task.data, strings.counters
        per_token = size / data.counts.sum()
        for _ in range(_REDRAWS if self._task.stimuli is None else 1):
            weights = np.minimum(weights, self.prior(len(weights)).mean + _CEILING)
            if self._task.stimuli is None:
                lenient = weights
                if self.effective_size:
                    drawn = per_token * abs(self.likelihood(counters).at(weights).expected)
                    wanted = _VIOLATORS * size
                    lenient = weights - np.log(wanted / np.clip(drawn, 1e-9, wanted))
                self.rivals = Rivals.drawn(
                    strings, weights, np.maximum(lenient, 0), data, per_token, self.rng
                )
                self.effective_size = self.likelihood(counters).at(weights).effective_size
            fit, likelihood = self.fit(counters, weights, tolerance), self.likelihood(counters)
            enough = 0.4 * self.effective_size
            if likelihood.at(fit.weights).effective_size > enough:
                break
            # The sample says little about weights so far from its own.
            step = fit.weights - weights
            while likelihood.at(weights + step).effective_size < 0.25 * enough:
                step = step / 2
            weights = weights + step
        return fit


def weighted(task: Task, fitter: Fitter, counters: list[Counter], start: Floats) -> Learned:
    listed, data = task.stimuli is not None, task.data
    strings = Strings(task.alphabet, counters, 0 if listed else EXACT_MOVES)
    fit = fitter.redraw(strings, start, SEARCH_RIVALS if strings.exact else _FINAL_RIVALS, 1e-9)
    sampled, prior = fitter.likelihood(counters), fitter.prior(len(counters))
    likelihood: Likelihood | ExactLikelihood = sampled
    if strings.exact and not listed:
        likelihood = ExactLikelihood(strings, sampled, data)
        fit = fit_weights(likelihood, prior, fit.weights, tolerance=1e-6)
    work = strings.automaton.moves.size * len(data.by_length) * len(counters)
    quick = likelihood if work < _QUICK_PASSES else sampled
    others = fit.weights * (1 - np.eye(len(counters)))
    without = np.array([quick.at(own).expected[k] for k, own in enumerate(others)])
    expected = likelihood.at(fit.weights).expected
    penalised, exact = _penalised(task, sampled, fit.weights), listed or strings.exact
    return Learned([], prior, fit, sampled.observed, expected, without, penalised, exact)


def _penalised(task: Task, sampled: Likelihood, weights: Floats) -> list[list[Form]]:
    """Choose rivals of about the usual length that the other constraints mind least."""
    words, (rows, marks, starts) = sampled.rivals.words, sampled.columns
    usual = min(int(task.data.by_length.argmax()), _EXAMPLE_LENGTH)
    scores = sampled.columns.penalised(abs(words.lengths - usual) / np.float64(-2), weights)
    real, found = set(task.data.words.tuples()), []
    for weight, (start, end) in zip(weights, pairwise(starts), strict=True):
        own = rows[start:end].astype(np.int64)
        best = own[
            np.argsort(-scores[own] - weight * np.sign(marks[start:end]), kind="stable")[:100]
        ]
        new = [form for form in dict.fromkeys(words.take(best).tuples()) if form not in real]
        found.append(task.alphabet.decode(Ragged.of(new[:_EXAMPLES])).tuples())
    return found
