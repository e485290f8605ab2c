"""The loop that grows a grammar by description length: `Growth`.

It adds proposed constraints, drops those that no longer pay, and swaps others for simpler ones. A
learner says how to fit a set of constraints, what to propose, and what is simpler than what.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from phonolearn.arrays import Floats

P = TypeVar("P", bound=Hashable)

_SWAP, _PATIENCE, _REPLACERS = 2.5, 2.0, 3


class Grown(NamedTuple, Generic[P]):
    patterns: tuple[P, ...] = ()
    weights: Floats = np.zeros(0)
    length: float = np.inf
    """In nats: the misfit, the weights and the constraints."""


class Growth(ABC, Generic[P]):
    def __init__(
        self, kept: int, most: int, scale: float, least_gain: float, *, stall: float = 0
    ) -> None:
        """The first `kept` patterns are the user's, and `most` may be added to them.

        `scale` is about the cost of a plain constraint. A change must gain `least_gain`, and a
        round `stall` too.
        """
        self._stall = max(stall, least_gain)
        self._kept, self._most, self._scale, self._least = kept, most, scale, least_gain

    @abstractmethod
    def fit(self, patterns: Sequence[P], start: Floats, aim: float = np.inf) -> Grown[P]:
        """It may stop early, once a length of `aim` is out of reach."""

    @abstractmethod
    def propose(self, grammar: Grown[P]) -> Iterable[tuple[P, float]]:
        """Return promising patterns, each with a weight to start from."""

    @abstractmethod
    def simpler(self, pattern: P, grammar: Grown[P]) -> Iterable[P]:
        """Return patterns that might do this one's work for less."""

    def renewed(self, grammar: Grown[P]) -> Grown[P]:
        """Called before each round, for a learner whose negative data follow the grammar."""
        return grammar

    def outruns(self, grammar: Grown[P]) -> bool:
        """Whether it has left those data so far behind that nothing more can be judged on them."""
        return False

    def run(self, grammar: Grown[P], hopeless: float = np.inf) -> Grown[P]:
        """Give up if a length of `hopeless` is clearly out of reach."""
        for turn in range(2 * self._most):
            grammar = self.renewed(grammar)
            full = len(grammar.patterns) >= self._kept + self._most
            grown = grammar if full else self.grow(grammar, self.propose(grammar))
            gain = grammar.length - grown.length
            # Gains shrink from one round to the next.
            if turn and grown.length - _PATIENCE * gain > hopeless + 4 * self._scale:
                return grown
            if gain < self._stall:
                grown = self._simplify(grown)
                if grown.length > grammar.length - self._stall:
                    return grown if grown.length < grammar.length - self._least else grammar
            grammar = grown
        return grammar

    def grow(self, grammar: Grown[P], proposals: Iterable[tuple[P, float]]) -> Grown[P]:
        """Add the best of the proposals, then any others that still help, and prune."""
        trials = [(self._with(grammar, *proposal), proposal) for proposal in proposals]
        best = grammar
        for rank, (trial, proposal) in enumerate(sorted(trials, key=lambda one: one[0].length)):
            # One that is no gain as an addition may be one as a replacement.
            replacer = rank < _REPLACERS
            slack = _SWAP * self._scale if replacer and best is grammar else -self._least
            if trial.length > grammar.length + slack:
                break
            trial = trial if best is grammar else self._with(best, *proposal)
            if trial.length < best.length - self._least and self.outruns(trial):
                return trial
            if replacer or trial.length < best.length:
                trial = self.prune(trial, best)
            if trial.length < best.length - self._least and trial.patterns != best.patterns:
                best = trial
        return best

    def prune(self, grammar: Grown[P], before: Grown[P] | None = None) -> Grown[P]:
        """Drop what no longer pays. Given the grammar `before`, look only at weights that fell."""
        was = dict(zip(before.patterns, before.weights.tolist(), strict=True)) if before else {}
        weights = dict(zip(grammar.patterns, grammar.weights.tolist(), strict=True))
        for pattern in sorted(grammar.patterns[self._kept :], key=weights.__getitem__):
            if before is None or weights[pattern] < 0.85 * was.get(pattern, 0):
                trial = self._without(grammar, grammar.patterns.index(pattern))
                grammar = trial if trial.length < grammar.length else grammar
        return grammar

    def _simplify(self, grammar: Grown[P]) -> Grown[P]:
        for pattern in grammar.patterns[self._kept :]:
            index = grammar.patterns.index(pattern)
            options = dict.fromkeys(self.simpler(pattern, grammar))
            trials = [
                self._instead(grammar, index, o) for o in options if o not in grammar.patterns
            ]
            grammar = min([grammar, *trials], key=lambda one: one.length)
        return self.prune(grammar)

    def _with(self, grammar: Grown[P], pattern: P, weight: float) -> Grown[P]:
        aim = grammar.length + _SWAP * self._scale
        return self.fit((*grammar.patterns, pattern), np.append(grammar.weights, weight), aim)

    def _without(self, grammar: Grown[P], index: int) -> Grown[P]:
        patterns = grammar.patterns[:index] + grammar.patterns[index + 1 :]
        return self.fit(patterns, np.delete(grammar.weights, index), grammar.length)

    def _instead(self, grammar: Grown[P], index: int, pattern: P) -> Grown[P]:
        patterns = (*grammar.patterns[:index], pattern, *grammar.patterns[index + 1 :])
        return self.fit(patterns, grammar.weights, grammar.length)
