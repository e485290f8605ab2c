"""Searching lexicons for the shortest description: `JointSearch`."""

from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np

from phonolearn.induction.growth import Grown
from phonolearn.jobs.lexicon.joint.corpus import Lexicon
from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.jobs.lexicon.joint.exceptions import SIMPLE, excepting
from phonolearn.jobs.lexicon.joint.induction import Induced
from phonolearn.jobs.lexicon.joint.judging import GAIN, Hypothesis, Judge
from phonolearn.jobs.lexicon.joint.moves import Moves, changes
from phonolearn.phonology.inventory import Form

BUDGET = 1e7
"""Units of work, each a few microseconds."""
_NEAR, _DETOUR, _EXPANSIONS, _FINALISTS = 8, 14, 5, 10
_COMPARED = 3
_COLD, _REGROWN, _TRIES, _FAILURE = 8, 12, 30, 10


class JointSearch:
    def __init__(self, judge: Judge, progress: Callable[[str], None], *, concrete: bool) -> None:
        self._judge, self._moves, self._progress = judge, Moves(judge), progress
        self._concrete, self._longer = concrete, dict[int, Form]()
        self._guess = cache(judge.guess)
        self._failures = Counter[object]()
        self.tried: dict[Lexicon, Hypothesis] = {}

    @property
    def ranked(self) -> list[Hypothesis]:
        return sorted(self.tried.values(), key=lambda one: one.length)

    def run(self, start: Lexicon) -> Hypothesis:
        """Take the best move found; when none gains, go on from the next best lexicon."""
        first = self._evaluate(start, Induced())
        self._longer = self._moves.longer_affixes(first)
        first = self._settle(first)
        if len(first.grammar.patterns) <= SIMPLE:
            # Otherwise the whole lexicon may be bent to suit an exception.
            first = excepting(self._judge, first)
            self.tried = {first.lexicon: first}
        here: Hypothesis | None = first
        expanded: set[Lexicon] = set()
        while here and self._judge.work < BUDGET and len(expanded) < _EXPANSIONS:
            if not self._moved(here, abstract=False) and self.regrown(here) is here:
                stuck = not self._concrete and self._judge.fails(here)
                if not (stuck and self._moved(here, abstract=True)):
                    expanded.add(here.lexicon)
            ranked = self.ranked
            near = (one for one in ranked if one.length < ranked[0].length + _DETOUR)
            here = next((one for one in near if one.lexicon not in expanded), None)
        return self._final()

    def _final(self) -> Hypothesis:
        """Judge the best few again, minding wrong words more. Sooner, that breeds accidents."""
        ranked = self.ranked
        if not self._judge.large:
            self._judge.misfit, self.tried = COSTS.final_misfit, {}
            for one in ranked[:_FINALISTS]:
                if one.length < ranked[0].length + _DETOUR:
                    self._evaluate(one.lexicon, one.grammar)
        self.regrown(self.ranked[0])
        return self.ranked[0]

    def regrown(self, best: Hypothesis) -> Hypothesis:
        """Growth is greedy, so try it again from nothing, and without each constraint in turn."""
        patterns, weights, _ = best.grammar
        costs = list(map(self._judge.vocabulary.cost, patterns))
        dearest = sorted(np.flatnonzero(costs).tolist(), key=lambda i: -costs[i])[:_REGROWN]
        starts: list[Induced] = [Grown()] + [
            Induced(patterns[:i] + patterns[i + 1 :], np.delete(weights, i)) for i in dearest
        ]
        trials = [self._evaluate(best.lexicon, start, best.length) for start in starts]
        trial = min(trials, key=lambda one: one.length)
        return self._settle(trial) if trial.length < best.length - GAIN else best

    def _moved(self, here: Hypothesis, *, abstract: bool) -> bool:
        """Try the most promising moves, until one gains."""
        found = (m for m in self._moves.away_from(here, abstract=abstract) if m not in self.tried)
        moves = {lexicon: changes(here.lexicon, lexicon) for lexicon in found}
        guesses = {lexicon: self._guess(lexicon) for lexicon in moves}
        # Stems settle around the affixes that they meet, which hides what longer ones would gain.
        longer = self._moves.with_affixes(here.lexicon, self._longer)
        moves[longer], guesses[longer] = (), min(guesses.values(), default=0) + GAIN
        order = sorted(moves, key=lambda m: guesses[m] + _FAILURE * self._failures[moves[m]])
        gained = False
        for rank, lexicon in enumerate(order[:_TRIES]):
            if self._judge.work > BUDGET or (gained and rank >= _COMPARED):
                break
            if lexicon not in self.tried:
                gains = self._try(lexicon, here).length < here.length - GAIN
                self._failures[moves[lexicon]] += not gains
                gained |= gains
        return gained

    def _try(self, lexicon: Lexicon, here: Hypothesis) -> Hypothesis:
        near = here.length * 1.03 + _NEAR
        trial = self._evaluate(lexicon, here.grammar, here.length)
        # The old grammar can be a trap for a lexicon that needs quite another.
        small = len(here.grammar.patterns) <= _COLD
        if trial.length > here.length and (small or trial.length < here.length + _NEAR):
            self._evaluate(lexicon, Induced(), here.length)
            trial = self.tried[lexicon]
        return self._settle(trial) if trial.length < near else trial

    def _evaluate(self, lexicon: Lexicon, start: Induced, to_beat: float = np.inf) -> Hypothesis:
        self._progress(f"{len(self.tried):,} lexicons tried")
        hypothesis = self._judge.evaluate(lexicon, start, to_beat)
        if lexicon not in self.tried or hypothesis.length < self.tried[lexicon].length:
            self.tried[lexicon] = hypothesis
        return hypothesis

    def _settle(self, here: Hypothesis) -> Hypothesis:
        """Alternate between the best forms for the grammar, and the best grammar for the forms."""
        for _ in range(3):
            lexicon = self._judge.best_forms(here)
            trial = self.tried.get(lexicon) or self._evaluate(lexicon, here.grammar, here.length)
            if trial.length >= here.length:
                break
            here = trial
        return here
