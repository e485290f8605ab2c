"""A few weighted constraints under which given parses win: `Weighting`.

It minimises Σ max(0, 1 - lead)² over pairs of a winner and a loser, where the lead is the loser's
weighted violations less the winner's. The losers are not listed beforehand: the trellis gives each
word's nearest under the weights so far, until none comes close. A first fit with a penalty on the
sum of the weights says whether any grammar will do, and the growth loop then makes it short.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.induction.growth import Grown, Growth
from phonolearn.jobs.stress.pool import Repertoire, is_gradient
from phonolearn.jobs.stress.trellis import Metrical, Trellis
from phonolearn.models.prior import Prior
from phonolearn.monitor import Monitor
from phonolearn.weights.newton import fit_weights

MOST_CONSTRAINTS = 24
LEAD = 10.0
"""At this, MaxEnt is all but sure of the winner."""
_STRICT, _PENALTY, _VARIANCE, _SIZE = 100.0, 1e-3, 1e7, 0.7
_CLOSE, _LOSERS, _ADDED, _ROUNDS, _TRIMS, _FIRST_WORDS = 0.7, 40, 8, 80, 6, 100

Weighted = Grown[Metrical]


class _Shortfall(NamedTuple):
    differences: Floats

    def at(self, weights: Floats) -> "_ShortfallAt":
        return _ShortfallAt(self.differences, weights)


class _ShortfallAt:
    def __init__(self, differences: Floats, weights: Floats) -> None:
        self._differences, self.gaps = differences, np.maximum(1 - differences @ weights, 0)
        self.log_likelihood, self.rounding = -_STRICT * float(self.gaps @ self.gaps), 1e-12

    def derivatives(self) -> tuple[Floats, Floats]:
        rows = self._differences[self.gaps > 0]
        return -2 * _STRICT * self.gaps @ self._differences, 2 * _STRICT * rows.T @ rows


class Weighting(Growth[Metrical]):
    def __init__(
        self,
        trellis: Trellis,
        winners: Ints,
        pool: Repertoire,
        monitor: Monitor,
        *,
        reach: float = 1.0,
    ) -> None:
        """`winners` has a path for each of the trellis's profiles, the most telling first.

        Where gradient alignment favours a loser it counts `reach` times over, so that the winners
        would still win in words so many times as long.
        """
        super().__init__(0, MOST_CONSTRAINTS, 2.0, 0.1)
        self._trellis, self._winners, self._pool = trellis, winners, pool
        self._monitor, self._reach = monitor, reach
        self._words, self._losers = np.zeros(0, np.int64), winners[:0]
        self._columns: dict[Metrical, Floats] = {}
        self._known: set[bytes] = set()
        self._tier = 0

    def solve(self) -> Weighted | None:
        """Return a short grammar that gives every winner a lead of about `LEAD`, or None."""
        if (grammar := self._short()) is None:
            return None
        weights, every = LEAD * grammar.weights, np.arange(len(self._winners))
        for rounded in (weights.round(), weights.round(1)):
            if self._nearest(grammar.patterns, rounded, every)[1].min() >= _CLOSE * LEAD:
                return grammar._replace(weights=rounded)
        return grammar._replace(weights=weights)

    def _short(self) -> Weighted | None:
        best = self._feasible(Weighted((), np.zeros(0)))
        grammar = best
        for _ in range(_TRIMS):
            if grammar is None or best is None:
                break
            grammar = self.run(self.prune(self.fit(grammar.patterns, grammar.weights)))
            while self._holds(grammar) and self._add_losers(grammar):
                grammar = self.fit(grammar.patterns, grammar.weights)
            if self._holds(grammar):
                return grammar
            grammar = self._feasible(grammar)
            best = min(best, grammar or best, key=lambda one: one.length)
        return best

    def _feasible(self, grammar: Weighted) -> Weighted | None:
        tried: set[Metrical] = set()
        for _ in range(_ROUNDS):
            self._monitor.progress("weighting constraints")
            holds = self._holds(grammar)
            if holds and not self._add_losers(grammar):
                return grammar
            tried = set() if holds else tried
            new = self._promising(grammar, self._candidates(grammar), _ADDED, tried)
            tried.update(new)
            if not (new or holds):
                if self._tier == len(self._pool.tiers):
                    return None
                self._tier += 1
                continue
            before = grammar
            grammar = self.fit([*grammar.patterns, *new], np.pad(grammar.weights, (0, len(new))))
            used = grammar.weights > 1e-3
            kept = tuple(one for one, keep in zip(grammar.patterns, used, strict=True) if keep)
            if len(kept) > 2 * MOST_CONSTRAINTS:
                return None
            grammar = self._scored(kept, grammar.weights[used])
            if self._gaps(grammar).sum() < 0.9 * self._gaps(before).sum():
                tried = set()
        return None

    def fit(self, patterns: Sequence[Metrical], start: Floats, aim: float = np.inf) -> Weighted:
        costs = np.array(list(map(self._pool.cost, patterns)))
        # So distant a mean makes the prior a penalty on the sum of the weights.
        prior = Prior(-_PENALTY * _VARIANCE * costs, np.full(len(costs), _VARIANCE))
        fit = fit_weights(_Shortfall(self._rows(patterns)), prior, start, tolerance=1e-4)
        return self._scored(tuple(patterns), fit.weights)

    def propose(self, grammar: Weighted) -> Iterable[tuple[Metrical, float]]:
        """Offer whatever might do the work of two constraints."""
        offers = [one for own in grammar.patterns for one in self._stand_ins(own, grammar)]
        return [(one, 0.0) for one in dict.fromkeys(offers) if offers.count(one) > 1]

    def simpler(self, pattern: Metrical, grammar: Weighted) -> Iterable[Metrical]:
        cost = self._pool.cost
        return [one for one in self._stand_ins(pattern, grammar) if cost(one) < cost(pattern)]

    def _stand_ins(self, pattern: Metrical, grammar: Weighted) -> list[Metrical]:
        """Return those that favour the winner in the pairs that would be lost without this one."""
        index = grammar.patterns.index(pattern)
        rest = grammar.patterns[:index] + grammar.patterns[index + 1 :]
        without = self.fit(rest, np.delete(grammar.weights, index))
        return self._promising(without, self._candidates(without), 4, {pattern})

    def _candidates(self, grammar: Weighted) -> list[Metrical]:
        tiers = self._pool.tiers
        if self._tier < len(tiers):
            return tiers[self._tier]
        gaps = self._gaps(grammar)
        words, losers, gaps = self._words[gaps > 0], self._losers[gaps > 0], gaps[gaps > 0]
        paths, times = np.vstack((losers, self._winners[words])), np.concatenate((gaps, -gaps))
        induced = self._pool.induced(self._trellis, np.tile(words, 2), paths, times)
        return list(dict.fromkeys([*tiers[-1], *induced]))

    def _promising(
        self, grammar: Weighted, candidates: Sequence[Metrical], most: int, besides: set[Metrical]
    ) -> list[Metrical]:
        barred = besides.union(grammar.patterns)
        new, gaps = [one for one in candidates if one not in barred], self._gaps(grammar)
        rows, costs = self._rows(new)[gaps > 0], np.array(list(map(self._pool.cost, new)))
        slopes = gaps[gaps > 0] @ rows
        merits = slopes / np.sqrt(1e-9 + gaps[gaps > 0] @ rows**2) / costs
        worthwhile = 2 * _STRICT * slopes > 2 * _PENALTY * costs
        return [new[i] for i in np.argsort(-merits.round(9), kind="stable") if worthwhile[i]][:most]

    def _add_losers(self, grammar: Weighted) -> bool:
        """Add the parses that come close to winning. Say whether there were any."""
        for words in filter(len, np.split(np.arange(len(self._winners)), [_FIRST_WORDS])):
            losers, leads = self._nearest(grammar.patterns, grammar.weights, words)
            close = np.flatnonzero(leads < _CLOSE)
            keys = {i: words[i].tobytes() + losers[i].tobytes() for i in close.tolist()}
            new = [i for i, key in keys.items() if key not in self._known]
            if new := new[:: 1 + len(new) // _LOSERS]:
                self._known.update(keys[i] for i in new)
                self._words = np.append(self._words, words[new])
                self._losers = np.vstack((self._losers, losers[new]))
                return True
        return False

    def _nearest(
        self, constraints: Sequence[Metrical], weights: Floats, words: Ints
    ) -> tuple[Ints, Floats]:
        """Return each word's best loser, and the winner's lead over it."""
        winners = self._winners[words]
        losers, costs = self._trellis.best(constraints, weights, words, besides=winners)
        for one, weight in zip(constraints, weights, strict=True):
            costs -= weight * self._trellis.marks(one, words, winners)
        return losers, costs

    def _rows(self, constraints: Sequence[Metrical]) -> Floats:
        columns = list(map(self._column, constraints))
        return np.reshape(columns, (len(columns), len(self._words))).T

    def _column(self, constraint: Metrical) -> Floats:
        known = self._columns.get(constraint, np.zeros(0))
        if len(known) < len(self._words):
            words, marks = self._words[len(known) :], self._trellis.marks
            more = marks(constraint, words, self._losers[len(known) :])
            more -= marks(constraint, words, self._winners[words])
            if is_gradient(constraint):
                more[more < 0] *= self._reach
            known = self._columns[constraint] = np.concatenate((known, more))
        return known

    def _gaps(self, grammar: Weighted) -> Floats:
        return _ShortfallAt(self._rows(grammar.patterns), grammar.weights).gaps

    def _holds(self, grammar: Weighted) -> bool:
        return bool(self._gaps(grammar).max(initial=0) < 1 - _CLOSE)

    def _scored(self, constraints: tuple[Metrical, ...], weights: Floats) -> Weighted:
        misfit = -_ShortfallAt(self._rows(constraints), weights).log_likelihood
        cost = sum(map(self._pool.cost, constraints)) + _SIZE * float(np.log1p(weights).sum())
        return Weighted(constraints, weights, misfit + cost)
