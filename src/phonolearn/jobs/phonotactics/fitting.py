"""Fitting weights to sampled strings: `SampleFitter`, and `final_fit` for the last fit.

A sample speaks only for weights near those that it was drawn under. Its *trust region* is where it
keeps a fair part of its effective size. A fit stops just past the edge, and a new sample is drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ragged
from phonolearn.jobs.phonotactics.automata import Alphabet, Counter
from phonolearn.jobs.phonotactics.distribution import EXACT_MOVES, Strings
from phonolearn.jobs.phonotactics.samples import (
    Attested,
    ExactLikelihood,
    Sample,
    SampledLikelihood,
    SampledPoint,
)
from phonolearn.models.prior import Prior
from phonolearn.models.tendencies import Tendencies
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form
from phonolearn.weights.newton import Fit, fit_weights

SEARCH_DRAWS, _FINAL_DRAWS = 30_000, 200_000
_VIOLATORS, _REDRAWS, _QUICK_PASSES = 0.004, 25, 4e8
_TRUSTED, _ENOUGH, _BISECTIONS = 0.25, 0.4, 10
_FREED, _ADJUSTMENTS, _COUPLING = 8, 2, 5
_EXAMPLES, _EXAMPLE_LENGTH = 5, 5


@dataclass(frozen=True, eq=False)
class Training:
    alphabet: Alphabet
    data: Attested
    stimuli: Ragged | None
    """All the possible words, if they are not all strings."""
    given: Sequence[Counter]
    prior: Prior
    """That of each given constraint, and then one for any that is added."""
    seed: int
    monitor: Monitor = field(default_factory=Monitor)


class FittedGrammar(NamedTuple):
    counters: list[Counter]
    prior: Prior
    tendencies: Tendencies | None
    fit: Fit
    """Its likelihood is that of the words given their lengths."""
    observed: Floats
    expected: Floats
    expected_without: Floats
    penalised: list[list[Form]]
    """For each constraint, some strings that violate it and little else."""
    exact: bool

    def keeping(self, kept: Bools) -> "FittedGrammar":
        """Leave out the other constraints, which must have no weight."""
        return self._replace(
            counters=list(compress(self.counters, kept)),
            prior=Prior(self.prior.mean[kept], self.prior.variance[kept]),
            fit=replace(self.fit, weights=self.fit.weights[kept]),
            observed=self.observed[kept],
            expected=self.expected[kept],
            expected_without=self.expected_without[kept],
            penalised=list(compress(self.penalised, kept)),
        )


class SampleFitter:
    """Fits weights to a sample, and redraws it when the weights have left it behind."""

    def __init__(self, training: Training) -> None:
        self._training, self.rng = training, np.random.default_rng(training.seed)
        self.data = training.data
        self.tendencies: Tendencies | None = None
        """Those that strings are drawn under, and that a fit of the weights holds fixed."""
        self.sample = Sample.listed(training.stimuli or training.data.words, training.data)
        self.effective_size = 0.0
        """That of the sample when it was drawn; 0 if its strings were listed."""
        self.stage = "starting the search"
        self.done: float | None = None

    def tick(self) -> None:
        self._training.monitor.progress(self.stage, self.done)

    def prior(self, size: int) -> Prior:
        which = np.minimum(np.arange(size), len(self._training.given))
        return Prior(self._training.prior.mean[which], self._training.prior.variance[which])

    def likelihood(self, counters: Sequence[Counter]) -> SampledLikelihood:
        self.tick()
        return SampledLikelihood(self.sample, counters, self.data)

    def trusts(self, effective_size: float) -> bool:
        return effective_size >= _TRUSTED * self.effective_size

    def draws_well(self, strings: Strings, size: int) -> bool:
        """Whether the sample, of so many draws, loses little by what its automaton left out."""
        listed = self._training.stimuli is not None
        return listed or strings.exact or self.effective_size > _ENOUGH * size

    def fit(self, counters: Sequence[Counter], start: Floats, tolerance: float) -> Fit:
        return self._fit(self.likelihood(counters), start, tolerance)[0]

    def adjust(
        self, counters: Sequence[Counter], start: Floats, aim: float, tolerance: float
    ) -> Fit:
        """After one constraint has changed, refit only the few weights that are furthest out."""
        likelihood, prior = self.likelihood(counters), self.prior(len(counters))
        weights, point = start, likelihood.at(start)
        value = prior.penalty(start) - point.log_likelihood
        for _ in range(_ADJUSTMENTS):
            expected = point.expected
            slopes = likelihood.observed - expected + (weights - prior.mean) / prior.variance
            curvatures = (abs(expected) + abs(likelihood.observed)) / 2 + 1 / prior.variance
            gains = np.where((weights > 0) | (slopes < 0), slopes**2 / (2 * curvatures), 0)
            if gains.sum() < tolerance or value - _COUPLING * gains.sum() > aim:
                break
            free = np.union1d(np.argsort(-gains)[:_FREED], len(counters) - 1)
            own = Prior(prior.mean[free], prior.variance[free])
            part = likelihood.freeing(free, point)
            fitted = weights.copy()
            fitted[free] = fit_weights(part, own, weights[free], tolerance=tolerance).weights
            point = self._confined(likelihood, weights, fitted)
            weights = point.weights
            value = prior.penalty(weights) - point.log_likelihood
        return Fit(weights, value, point.log_likelihood, False)

    def strings(self, counters: Sequence[Counter], most_moves: int) -> Strings:
        """Listed stimuli need no automaton."""
        most = most_moves if self._training.stimuli is None else 0
        return Strings(self._training.alphabet, counters, most, tendencies=bool(self.tendencies))

    def draw(self, strings: Strings, weights: Floats, size: int) -> SampledLikelihood:
        """Replace the sample, unless it is the list of stimuli."""
        if self._training.stimuli is not None:
            return self.likelihood(strings.counters)
        per_token, lenient = size / self.data.counts.sum(), weights
        if self.effective_size:
            wanted, expected = (
                _VIOLATORS * size,
                self.likelihood(strings.counters).at(weights).expected,
            )
            drawn = np.clip(per_token * abs(expected), 1e-9, wanted)
            lenient = np.maximum(weights - np.log(wanted / drawn), 0)
        self.sample = Sample.drawn(
            strings, weights, lenient, self.data, per_token, self.rng, self.tendencies
        )
        likelihood = self.likelihood(strings.counters)
        self.effective_size = likelihood.at(weights).effective_size
        return likelihood

    def redraw(self, strings: Strings, weights: Floats, size: int, tolerance: float) -> Fit:
        """Draw and fit, until the fitted weights are in the trust region."""
        for _ in range(_REDRAWS):
            fit, point = self._fit(self.draw(strings, weights, size), weights, tolerance)
            weights = point.weights
            if self.trusts(point.effective_size):
                break
        return fit

    def widen(self, data: Attested) -> None:
        """Go on with more words, of the same lengths."""
        self.data = data
        if self._training.stimuli is None:
            self.sample.counts = data.by_length[data.by_length > 0]
        else:
            self.sample = Sample.listed(self._training.stimuli, data)

    def _fit(
        self, likelihood: SampledLikelihood, start: Floats, tolerance: float
    ) -> tuple[Fit, SampledPoint]:
        prior = self.prior(len(start))
        fit = fit_weights(likelihood, prior, start, tolerance=tolerance)
        point = self._confined(likelihood, start, fit.weights)
        value = prior.penalty(point.weights) - point.log_likelihood
        converged = fit.converged and self.trusts(point.effective_size)
        return Fit(point.weights, value, point.log_likelihood, converged), point

    def _confined(self, likelihood: SampledLikelihood, start: Floats, end: Floats) -> SampledPoint:
        """Go from `start` toward `end`, but only just out of the trust region."""
        point = likelihood.at(end)
        if self.trusts(point.effective_size):
            return point
        for _ in range(_BISECTIONS):
            middle = likelihood.at((start + point.weights) / 2)
            if self.trusts(middle.effective_size):
                start = middle.weights
            else:
                point = middle
        return point


def final_fit(
    training: Training, fitter: SampleFitter, counters: list[Counter], start: Floats
) -> FittedGrammar:
    listed, data = training.stimuli is not None, training.data
    fitter.stage, fitter.done = f"fitting {len(counters)} constraints", None
    strings = fitter.strings(counters, EXACT_MOVES)
    fit = fitter.redraw(strings, start, SEARCH_DRAWS if strings.exact else _FINAL_DRAWS, 1e-9)
    sampled, prior = fitter.likelihood(counters), fitter.prior(len(counters))
    likelihood: SampledLikelihood | ExactLikelihood = sampled
    if strings.exact and not listed:
        likelihood = ExactLikelihood(strings, sampled, data, fitter.tick)
        fit = fit_weights(likelihood, prior, fit.weights, tolerance=1e-6)
    work = strings.automaton.moves.size * len(data.by_length) * len(counters)
    quick = likelihood if work < _QUICK_PASSES else sampled
    without = np.zeros(len(counters))
    for k in range(len(counters)):
        fitter.stage, others = "counting expected violations", fit.weights.copy()
        fitter.done, others[k] = k / len(counters), 0
        fitter.tick()
        without[k] = quick.at(others).expected[k]
    expected = likelihood.at(fit.weights).expected
    penalised, exact = _penalised(training, sampled, fit.weights), listed or strings.exact
    return FittedGrammar(
        counters,
        prior,
        fitter.tendencies,
        fit,
        sampled.observed,
        expected,
        without,
        penalised,
        exact,
    )


def _penalised(training: Training, sampled: SampledLikelihood, weights: Floats) -> list[list[Form]]:
    """Choose sampled strings of about the usual length that the other constraints mind least."""
    words, (rows, marks, starts) = sampled.sample.words, sampled.columns
    usual = min(int(training.data.by_length.argmax()), _EXAMPLE_LENGTH)
    scores = sampled.columns.penalised(abs(words.lengths - usual) / np.float64(-2), weights)
    real, found = set(training.data.words.tuples()), []
    for weight, (start, end) in zip(weights, pairwise(starts), strict=True):
        own = rows[start:end].astype(np.int64)
        best = own[
            np.argsort(-scores[own] - weight * np.sign(marks[start:end]), kind="stable")[:100]
        ]
        new = [form for form in dict.fromkeys(words.take(best).tuples()) if form not in real]
        found.append(new[:_EXAMPLES])
    return found
