"""Learning a phonotactic grammar: `learn`.

Each round samples strings from the grammar so far, proposes constraints that they violate more than
the words do, and keeps those that shorten the description. The tendencies are then fitted together
with the weights. A tenth of the words are set aside to score all that, and are taken in at the end.
The last fit is exact if it can be.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.induction.growth import Grown, Growth
from phonolearn.induction.patterns import Space, TierPattern
from phonolearn.induction.proposals import Bar, Proposer
from phonolearn.jobs.phonotactics.automata import Counter
from phonolearn.jobs.phonotactics.distribution import EXACT_MOVES, Strings
from phonolearn.jobs.phonotactics.fitting import (
    SEARCH_DRAWS,
    FittedGrammar,
    SampleFitter,
    Training,
    final_fit,
)
from phonolearn.jobs.phonotactics.held_out import HeldOutScore, divided, scored
from phonolearn.jobs.phonotactics.joint import JointFitter
from phonolearn.jobs.phonotactics.resampling import recurrence
from phonolearn.jobs.phonotactics.samples import Attested
from phonolearn.jobs.phonotactics.work import Pair, notable_pairs, work_done
from phonolearn.weights.newton import Fit

FULL_SIZE, _REPEATS = 2_000, 10
# The nats that a feature costs. Where tendencies can take the faint ones, a constraint costs more.
_SCALE, _SCALE_WITH_TENDENCIES = 2.5, 4.0
_STRICTNESS, _STALL = 3.0, 8
_THRIFT = 0.12, 0.3
_SEARCH_MOVES, _DRAWS_A_WORD, _REDRAW, _SCREEN_EVERY = 600_000, 12, 1.05, 4


class ConstraintSearch(NamedTuple):
    space: Space
    detail: float
    most: int
    tendencies: bool

    def bar(self, data: Attested) -> Bar:
        """Past a few thousand words, every faint tendency would pay for its constraint. So a longer
        list counts as that many, and must show that its constraints have few exceptions."""
        fullness = min(1, len(data.words) / FULL_SIZE)
        if self.tendencies:
            # They can fit the counts of a short list, which would take dozens of constraints.
            scale, worth = _SCALE_WITH_TENDENCIES, min(FULL_SIZE, _REPEATS * len(data.words))
        else:
            scale, worth = _SCALE, round(FULL_SIZE / fullness)
        scale *= max(1, float(data.counts.sum()) / worth / self.detail)
        return Bar(scale, _STRICTNESS * fullness, float(np.interp(fullness, (0, 0.5), _THRIFT)))


class _SampledGrowth(Growth[TierPattern]):
    def __init__(self, training: Training, fitter: SampleFitter, search: ConstraintSearch) -> None:
        data, space, bar = fitter.data, search.space, search.bar(fitter.data)
        least, stall = 0.2 * bar.scale, _STALL * bar.scale
        super().__init__(len(training.given), search.most, bar.scale, least, stall=stall)
        self._training, self._fitter, self._space = training, fitter, space
        self._proposer = Proposer(space, data.words, data.counts, bar)
        self._counter = cache(lambda pattern: training.alphabet.compile(space.tree(pattern)))
        self._cost = cache(space.cost)
        self._size = int(np.clip(_DRAWS_A_WORD * data.counts.sum(), 8_000, SEARCH_DRAWS))
        self._drawn_at, self._round, self._moves = -1, 0, _SEARCH_MOVES

    def counters(self, patterns: Sequence[TierPattern]) -> list[Counter]:
        return [*self._training.given, *map(self._counter, patterns[self._kept :])]

    def fit(
        self, patterns: Sequence[TierPattern], start: Floats, aim: float = np.inf
    ) -> Grown[TierPattern]:
        cost = self._price(patterns)
        fit = self._fitter.adjust(self.counters(patterns), start, aim - cost, self._least / 4)
        return Grown(tuple(patterns), fit.weights, fit.objective + cost)

    def renewed(self, grammar: Grown[TierPattern]) -> Grown[TierPattern]:
        self._fitter.stage = f"{len(grammar.patterns)} constraints"
        counters, price = self.counters(grammar.patterns), self._price(grammar.patterns)
        # When growth slows the sample stays, or chance differences would never let it end.
        if len(counters) > _REDRAW * self._drawn_at or self.outruns(grammar):
            self._drawn_at = len(counters)
            fit = self._redrawn(counters, grammar.weights)
        else:
            fit = self._fitter.fit(counters, grammar.weights, self._least / 20)
        grammar = Grown(grammar.patterns, fit.weights, fit.objective + price)
        self._round += 1
        point = self._fitter.likelihood(self.counters(grammar.patterns)).at(grammar.weights)
        self._proposer.expect(self._fitter.sample.words, point.times)
        return grammar

    def outruns(self, grammar: Grown[TierPattern]) -> bool:
        point = self._fitter.likelihood(self.counters(grammar.patterns)).at(grammar.weights)
        return not self._fitter.trusts(point.effective_size)

    def exhausted(self, grammar: Grown[TierPattern]) -> Grown[TierPattern]:
        """Run, and then look for tiers once more: a rare one shows only when the rest is done."""
        tiers = set(self._space.usual)
        while True:
            grammar = self.run(grammar)
            if self._space.given or len(grammar.patterns) >= self._kept + self._most:
                return grammar
            tiers.update(pattern.tier for pattern in grammar.patterns)
            grammar = self.renewed(grammar)
            self._proposer.screen(self._fitter.rng)
            grammar = self.grow(
                grammar, (p for p in self.propose(grammar) if p[0].tier not in tiers)
            )
            if all(pattern.tier in tiers for pattern in grammar.patterns):
                return grammar

    def checked(self, grammar: Grown[TierPattern]) -> Grown[TierPattern]:
        """Prune on a fresh sample, which owes nothing to the luck that chose the constraints."""
        self._drawn_at, self._size = -1, SEARCH_DRAWS
        return self.prune(self.renewed(grammar))

    def propose(self, grammar: Grown[TierPattern]) -> Iterable[tuple[TierPattern, float]]:
        own, rng = grammar.patterns[self._kept :], self._fitter.rng
        # Early constraints change the model so much that few can be judged on one sample.
        most = min(3 + len(own) // 3, self._most - len(own))
        screened = not self._space.given and self._round % _SCREEN_EVERY == 2
        if screened:
            self._proposer.screen(rng)
        proposals = self._proposer.propose(own, most, rng)
        if len(proposals) < min(most, 3) and not (self._space.given or screened):
            self._proposer.screen(rng)
            proposals = self._proposer.propose(own, most, rng)
        return proposals

    def simpler(self, pattern: TierPattern, grammar: Grown[TierPattern]) -> Iterable[TierPattern]:
        weight = grammar.weights[grammar.patterns.index(pattern)]
        return self._proposer.replacements(pattern, weight)

    def _redrawn(self, counters: Sequence[Counter], weights: Floats) -> Fit:
        """A small automaton is quicker to draw from, unless it leaves out too much."""
        while True:
            strings = Strings(self._training.alphabet, counters, self._moves)
            fit = self._fitter.redraw(strings, weights, self._size, self._least / 20)
            if self._fitter.draws_well(strings, self._size) or self._moves == EXACT_MOVES:
                return fit
            self._moves = EXACT_MOVES

    def _price(self, patterns: Sequence[TierPattern]) -> float:
        own = patterns[self._kept :]
        tiers = sum(self._space.tiers[tier].opening for tier in {pattern.tier for pattern in own})
        return self._scale * (sum(map(self._cost, own)) + tiers)


class Induced(NamedTuple):
    added: list[TierPattern]
    fitted: FittedGrammar
    penalty: float
    """What the priors add to the objective."""
    held_out: HeldOutScore | None
    work: Floats
    """That of each constraint, and last that of the tendencies."""
    recurrence: list[float | None]
    """For each constraint that was added, the share of resamples that give it too."""
    pairs: list[Pair]


class _Learner:
    """The grammar so far, and the steps that improve it on the words that its fitter has."""

    def __init__(self, training: Training, search: ConstraintSearch | None) -> None:
        self._training, self._search, self.fitter = training, search, SampleFitter(training)
        self.counters, self.weights = list(training.given), np.zeros(len(training.given))
        given = (TierPattern(-1, number, 0, 0) for number in range(len(training.given)))
        self.grown = Grown(tuple(given), self.weights)
        self.recurrence: list[float | None] = [None] * len(training.given)
        self.joint = JointFitter(training) if search and search.tendencies else None
        self.strings = self.fitter.strings([], 0)

    def grow(self, *, last: bool) -> None:
        """The search leaves the tendencies out, so that whatever is broad becomes a constraint."""
        if not self._search:
            return
        self.fitter.tendencies, given = None, len(self._training.given)
        growth = _SampledGrowth(self._training, self.fitter, self._search)
        self.grown = growth.checked(growth.exhausted(self.grown))
        self.counters, self.weights = growth.counters(self.grown.patterns), self.grown.weights
        if last:
            times = self.fitter.likelihood(self.counters).at(self.weights).times
            added = list(zip(self.grown.patterns, self.weights, strict=True))[given:]
            space, bar = self._search.space, self._search.bar
            self.recurrence += recurrence(space, bar, self.fitter, times, added)

    def fit(self) -> None:
        if self.joint:
            self.fitter.stage = "fitting tendencies"
            self.strings, self.weights = self.joint.fit(self.fitter, self.counters, self.weights)
        else:
            self.fitter.stage = f"fitting {len(self.counters)} constraints"
            self.strings = self.fitter.strings(self.counters, EXACT_MOVES)
            fit = self.fitter.redraw(self.strings, self.weights, SEARCH_DRAWS, 1e-3)
            self.weights = fit.weights

    def tested(self, whole: Attested, parts: tuple[Attested, Attested]) -> HeldOutScore:
        """Learn from the first part of the words, score the second, and then take it in."""
        fitter = self.fitter
        # A long list shows the search as many words as it would count, even without that part.
        long = len(parts[0].words) >= FULL_SIZE
        self.grow(last=long)
        self.fit()
        fitter.widen(whole)
        fitter.draw(self.strings, self.weights, self.joint.draws if self.joint else SEARCH_DRAWS)
        score = scored(self._training, fitter, self.counters, self.weights, parts)
        if self._search and not long:
            self.grow(last=True)
            self.fit()
        elif self.joint:
            self.weights, _ = self.joint.descend(fitter, self.counters, self.weights)
        return score


def learn(training: Training, search: ConstraintSearch | None) -> Induced:
    """With no `search`, only the given constraints are weighted."""
    parts, score = divided(training.data), None
    learner = _Learner(replace(training, data=parts[0]) if parts else training, search)
    if parts:
        score = learner.tested(training.data, parts)
    else:
        learner.grow(last=True)
        learner.fit()

    fitter, counters, given = learner.fitter, learner.counters, len(training.given)
    fitted = final_fit(training, fitter, counters, learner.weights)
    weights, tendencies = fitted.fit.weights, fitted.tendencies
    work = work_done(training, learner.strings, weights, tendencies)
    pairs = notable_pairs(training, learner.strings, weights, tendencies) if tendencies else []
    penalty = fitted.prior.penalty(weights) + (learner.joint.penalty if learner.joint else 0)
    # The search's sample may have flattered a constraint that has no work to do.
    kept = (weights > 0) | (np.arange(len(counters)) < given)
    return Induced(
        list(compress(learner.grown.patterns, kept))[given:],
        fitted.keeping(kept),
        penalty,
        score,
        work[np.append(kept, True)],
        list(compress(learner.recurrence, kept)),
        pairs,
    )
