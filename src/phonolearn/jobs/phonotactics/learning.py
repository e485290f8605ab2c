"""Learning a phonotactic grammar: `learn`.

Each round samples strings from the grammar so far, proposes constraints that they violate more than
the words do, and keeps those that shorten the description. The last fit is exact if it can be.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress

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
from phonolearn.notation.tree import Markedness
from phonolearn.weights.newton import Fit

FULL_SIZE = 2_000
_SCALE, _STRICTNESS, _STALL, _ENOUGH = 2.5, 3.0, 8, 0.4
_THRIFT = 0.12, 0.3
_SEARCH_MOVES, _DRAWS_A_WORD, _REDRAW, _SCREEN_EVERY = 600_000, 12, 1.05, 4


class _SampledGrowth(Growth[TierPattern]):
    def __init__(
        self, training: Training, fitter: SampleFitter, space: Space, detail: float, most: int
    ) -> None:
        data = training.data
        # Past a few thousand words, every faint tendency would pay for its constraint. So a longer
        # list counts as that many, and must show that its constraints have few exceptions.
        fullness = min(1, len(data.words) / FULL_SIZE)
        scale = _SCALE * max(1, fullness * data.counts.sum() / FULL_SIZE / detail)
        bar = Bar(
            float(scale), _STRICTNESS * fullness, float(np.interp(fullness, (0, 0.5), _THRIFT))
        )
        super().__init__(len(training.given), most, scale, 0.2 * scale, stall=_STALL * scale)
        self._training, self._fitter, self._space = training, fitter, space
        self._proposer = Proposer(space, training.alphabet.decode(data.words), data.counts, bar)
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
        self._proposer.expect(
            self._training.alphabet.decode(self._fitter.sample.words), point.times
        )
        return grammar

    def outruns(self, grammar: Grown[TierPattern]) -> bool:
        point = self._fitter.likelihood(self.counters(grammar.patterns)).at(grammar.weights)
        return not self._fitter.trusts(point)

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
            good = strings.exact or self._fitter.effective_size > _ENOUGH * self._size
            if good or self._moves == EXACT_MOVES or self._training.stimuli is not None:
                return fit
            self._moves = EXACT_MOVES

    def _price(self, patterns: Sequence[TierPattern]) -> float:
        own = patterns[self._kept :]
        tiers = sum(self._space.tiers[tier].opening for tier in {pattern.tier for pattern in own})
        return self._scale * (sum(map(self._cost, own)) + tiers)


def learn(
    training: Training, space: Space | None, detail: float, most: int
) -> tuple[list[Markedness], FittedGrammar]:
    """Return the constraints added, and the fit. With no `space` to search, none are added."""
    fitter, counters, added = SampleFitter(training), list(training.given), []
    weights = np.zeros(len(counters))
    if space is not None:
        growth = _SampledGrowth(training, fitter, space, detail, most)
        given = tuple(TierPattern(-1, number, 0, 0) for number in range(len(counters)))
        patterns, weights, _ = growth.checked(growth.run(Grown(given, weights)))
        counters, added = growth.counters(patterns), list(map(space.tree, patterns[len(given) :]))

    fitted = final_fit(training, fitter, counters, weights)
    # The search's sample may have flattered a constraint that has no work to do.
    idle = (fitted.fit.weights == 0) & (np.arange(len(counters)) >= len(training.given))
    if idle.any():
        fitted = final_fit(
            training, fitter, list(compress(counters, ~idle)), fitted.fit.weights[~idle]
        )
    return list(compress(added, ~idle[len(training.given) :])), fitted
