"""Learning a phonotactic grammar: `learn`.

Each round draws rivals from the grammar so far, proposes constraints that they violate more than
the words do, and keeps those that shorten the description. The last fit is exact if it can be.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.constraints.tree import Markedness
from phonolearn.learners.growth import Grown, Growth
from phonolearn.learners.newton import Fit, fit_weights
from phonolearn.learners.objective import Prior
from phonolearn.learners.phonotactics.automata import Alphabet, Counter
from phonolearn.learners.phonotactics.distribution import Strings
from phonolearn.learners.phonotactics.patterns import Pattern, Space
from phonolearn.learners.phonotactics.proposals import Bar, Proposer
from phonolearn.learners.phonotactics.rivals import Attested, ExactLikelihood, Likelihood, Rivals
from phonolearn.phonology.inventory import Form

FULL_SIZE = 2_000
_SCALE, _STRICTNESS, _STALL = 2.5, 3.0, 8
_SEARCH_MOVES, _QUICK_PASSES = 600_000, 4e8
_SEARCH_RIVALS, _FINAL_RIVALS, _RIVALS_A_WORD = 30_000, 200_000, 12
_VIOLATORS, _REDRAWS, _REDRAW, _SCREEN_EVERY = 0.004, 25, 1.05, 4
_EXAMPLES, _EXAMPLE_LENGTH = 5, 5
_FREED, _ADJUSTMENTS, _COUPLING = 8, 2, 5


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


class _Fitter:
    """Fits weights to rivals, and redraws the rivals when the weights have left them behind."""

    def __init__(self, task: Task) -> None:
        self._task, self.rng = task, np.random.default_rng(task.seed)
        self.rivals = Rivals.listed(task.stimuli or task.data.words, task.data)
        self._drawn = False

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
            weights[free] = fit_weights(part, own, weights[free], tolerance=tolerance).weights
            point = likelihood.at(weights.copy())
            value = prior.penalty(weights) - point.log_likelihood
        return Fit(weights, value, point.log_likelihood, False)

    def redraw(self, strings: Strings, weights: Floats, size: int, tolerance: float) -> Fit:
        """Draw and fit, until the fitted weights are near enough to those drawn from."""
        data, counters = self._task.data, strings.counters
        per_token = size / data.counts.sum()
        for _ in range(_REDRAWS if self._task.stimuli is None else 1):
            if self._task.stimuli is None:
                lenient = weights
                if self._drawn:
                    drawn = per_token * abs(self.likelihood(counters).at(weights).expected)
                    wanted = _VIOLATORS * size
                    lenient = weights - np.log(wanted / np.clip(drawn, 1e-9, wanted))
                self.rivals = Rivals.drawn(
                    strings, weights, np.maximum(lenient, 0), data, per_token, self.rng
                )
                self._drawn = True
            fit, likelihood = self.fit(counters, weights, tolerance), self.likelihood(counters)
            enough = 0.4 * likelihood.at(weights).effective_size
            if likelihood.at(fit.weights).effective_size > enough:
                break
            # The sample says little about weights so far from its own.
            step = fit.weights - weights
            while likelihood.at(weights + step).effective_size < 0.25 * enough:
                step = step / 2
            weights = weights + step
        return fit


class _Growth(Growth[Pattern]):
    def __init__(
        self,
        task: Task,
        fitter: _Fitter,
        space: Space,
        detail: float,
        most: int,
        progress: Callable[[str], None],
    ) -> None:
        data = task.data
        # Past a few thousand words, every faint tendency would pay for its constraint. So a longer
        # list counts as that many, and must show that its constraints have few exceptions.
        fullness = min(1, len(data.words) / FULL_SIZE)
        scale = _SCALE * max(1, fullness * data.counts.sum() / FULL_SIZE / detail)
        bar = Bar(float(scale), _STRICTNESS * fullness)
        super().__init__(len(task.given), most, scale, 0.2 * scale, stall=_STALL * scale)
        self._task, self._fitter, self._space, self._progress = task, fitter, space, progress
        self._proposer = Proposer(space, task.alphabet.decode(data.words), data.counts, bar)
        self._counter = cache(lambda pattern: task.alphabet.compile(space.tree(pattern)))
        self._cost = cache(space.cost)
        self._size = int(np.clip(_RIVALS_A_WORD * data.counts.sum(), 8_000, _SEARCH_RIVALS))
        self._drawn_at, self._round = -1, 0

    def counters(self, patterns: Sequence[Pattern]) -> list[Counter]:
        return [*self._task.given, *map(self._counter, patterns[self._kept :])]

    def fit(
        self, patterns: Sequence[Pattern], start: Floats, aim: float = np.inf
    ) -> Grown[Pattern]:
        cost = self._price(patterns)
        fit = self._fitter.adjust(self.counters(patterns), start, aim - cost, self._least / 4)
        return Grown(tuple(patterns), fit.weights, fit.objective + cost)

    def renewed(self, grammar: Grown[Pattern]) -> Grown[Pattern]:
        self._progress(f"{len(grammar.patterns)} constraints")
        counters, price = self.counters(grammar.patterns), self._price(grammar.patterns)
        # When growth slows the rivals stay, or their chance differences would never let it end.
        if len(counters) > _REDRAW * self._drawn_at:
            self._drawn_at = len(counters)
            strings = Strings(self._task.alphabet, counters, _SEARCH_MOVES)
            fit = self._fitter.redraw(strings, grammar.weights, self._size, self._least / 20)
        else:
            fit = self._fitter.fit(counters, grammar.weights, self._least / 20)
        grammar = Grown(grammar.patterns, fit.weights, fit.objective + price)
        self._round += 1
        point = self._fitter.likelihood(self.counters(grammar.patterns)).at(grammar.weights)
        self._proposer.expect(self._task.alphabet.decode(self._fitter.rivals.words), point.times)
        return grammar

    def propose(self, grammar: Grown[Pattern]) -> Iterable[tuple[Pattern, float]]:
        own, rng = grammar.patterns[self._kept :], self._fitter.rng
        # Early constraints change the model so much that few can be judged on one sample.
        most = min(3 + len(own) // 3, self._most - len(own))
        if not self._space.given and self._round % _SCREEN_EVERY == 2:
            self._proposer.screen(rng)
        proposals = self._proposer.propose(own, most, rng)
        if len(proposals) < min(most, 3) and not self._space.given:
            self._proposer.screen(rng)
            proposals = self._proposer.propose(own, most, rng)
        return proposals

    def simpler(self, pattern: Pattern, grammar: Grown[Pattern]) -> Iterable[Pattern]:
        weight = grammar.weights[grammar.patterns.index(pattern)]
        return self._proposer.replacements(pattern, weight)

    def _price(self, patterns: Sequence[Pattern]) -> float:
        own = patterns[self._kept :]
        tiers = sum(self._space.tiers[tier].opening for tier in {pattern.tier for pattern in own})
        return self._scale * (sum(map(self._cost, own)) + tiers)


def learn(
    task: Task, space: Space | None, detail: float, most: int, progress: Callable[[str], None]
) -> Learned:
    """With no `space` to search, only weight the given constraints."""
    fitter, counters, added = _Fitter(task), list(task.given), []
    weights = np.zeros(len(counters))
    if space is not None:
        growth = _Growth(task, fitter, space, detail, most, progress)
        given = tuple(Pattern(-1, number, 0, 0) for number in range(len(counters)))
        patterns, weights, _ = growth.run(Grown(given, weights))
        counters, added = growth.counters(patterns), list(map(space.tree, patterns[len(given) :]))

    progress(f"fitting {len(counters)} constraints")
    listed, data = task.stimuli is not None, task.data
    strings = Strings(task.alphabet, counters, *[0] * listed)
    size = _SEARCH_RIVALS if strings.exact else _FINAL_RIVALS
    fit = fitter.redraw(strings, weights, size, 1e-9)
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
    return Learned(added, prior, fit, sampled.observed, expected, without, penalised, exact)


def _penalised(task: Task, sampled: Likelihood, weights: Floats) -> list[list[Form]]:
    """Choose rivals of about the usual length that the other constraints mind least."""
    words, (rows, marks, starts) = sampled.rivals.words, sampled.columns
    usual = min(int(task.data.by_length.argmax()), _EXAMPLE_LENGTH)
    scores = sampled.columns.penalised(-0.5 * abs(words.lengths - usual), weights)
    real, found = set(task.data.words.tuples()), []
    for weight, (start, end) in zip(weights, pairwise(starts), strict=True):
        own = rows[start:end].astype(np.int64)
        best = own[
            np.argsort(-scores[own] - weight * np.sign(marks[start:end]), kind="stable")[:100]
        ]
        new = [form for form in dict.fromkeys(words.take(best).tuples()) if form not in real]
        found.append(task.alphabet.decode(Ragged.of(new[:_EXAMPLES])).tuples())
    return found
