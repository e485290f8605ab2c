"""Growing a grammar for a fixed lexicon: `induce`, on a `Table` of winners and rivals.

Constraints are proposed by adding tests to promising ones, simplified by deleting tests, and kept
if they shorten the description: the misfit, plus the cost of the constraints and their weights.
"""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Growing, Ints, Ragged
from phonolearn.learners.joint.corpus import Alignment
from phonolearn.learners.joint.costs import COSTS
from phonolearn.learners.joint.kernels import scoring
from phonolearn.learners.joint.kernels.rivals import EDITS, list_rivals
from phonolearn.learners.joint.operations import Inferred
from phonolearn.learners.joint.patterns import GIVEN, MAX_TESTS, Pattern, Vocabulary

MAX_CONSTRAINTS = 40
_BEAM, _SHORTLIST, _DEPTH = 14, 14, 5
_MOST_ACTIVE = 1500
_GAIN, _SWAP, _PATIENCE, _FAMILIAR_ROUNDS = 0.03, 2.5, 2.0, 4


class Table:
    """The words that GEN can derive, each with its near rivals and any `extra` ones."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        alignment: Alignment,
        gen: Inferred,
        fits: Bools,
        counts: Floats,
        extra: Ragged | None = None,
    ) -> None:
        inputs, self.vocabulary, self.counts = alignment.inputs, vocabulary, counts
        extra = extra or Ragged(np.zeros(0, np.int64), np.zeros(len(inputs) + 1, np.int64))
        self.word_starts, starts, numbers, signs, events, slots = list_rivals(
            *(
                inputs.segments.values,
                inputs.begins_morpheme,
                inputs.in_stem,
                inputs.segments.starts,
            ),
            *(alignment.slots.values, fits, extra.values, extra.starts),
            *(vocabulary.inventory.plus("syllabic"), vocabulary.accents, gen.edits, gen.anywhere),
            bool(vocabulary.kept),
        )
        self.entries = (starts, numbers, signs, vocabulary.truth(events))
        self.prices = vocabulary.prices_under(gen)
        self.rivals = int(self.word_starts[-1])
        self.work = 1000 + self.rivals // 2
        self._numbers: dict[Pattern, int] = {}
        self._columns = Growing(np.int8, self.rivals)
        if vocabulary.kept:
            words = np.arange(len(fits)).repeat(np.diff(self.word_starts))
            self._columns.extend(vocabulary.given.columns(alignment, words, slots))
            self._numbers = {pattern: i for i, pattern in enumerate(vocabulary.kept)}
            self.work += 5000 + 2 * self.rivals
        self._coded: tuple[set[int], Ints] = set(), np.zeros(self.rivals, np.int64)

    def fit(self, patterns: Sequence[Pattern], start: Floats, aim: float) -> tuple[float, Floats]:
        """Return the misfit and the weights' cost together, and the weights."""
        used, (before, codes) = self._used(patterns), self._coded
        self.work += 40 + self.rivals * (10 + len(patterns)) // 2000
        # Successive grammars differ in few columns, so the last one's codes are amended.
        changed = np.array(sorted(before.symmetric_difference(used.tolist())), np.int64)
        keys = np.array([_key(i) * (-1 if i in before else 1) for i in changed.tolist()], np.int64)
        columns = self._columns.array
        self._coded = set(used.tolist()), scoring.recoded(codes, columns, changed, keys)
        return scoring.fit(
            columns,
            used,
            self._coded[1],
            start,
            self.word_starts,
            self.counts,
            COSTS.precision,
            aim,
        )

    def chances(self, grammar: "Induced") -> tuple[Floats, Floats]:
        """Return each rival's probability, and minus the log of each winner's."""
        used = self._used(grammar.patterns)
        return scoring.chances(self._columns.array, used, grammar.weights, self.word_starts)

    def columns(self, patterns: Sequence[Pattern]) -> scoring.Small:
        """Return each rival's violations less its winner's, shape (patterns, rivals)."""
        used = self._used(patterns)
        return self._columns.array[used]

    def _used(self, patterns: Sequence[Pattern]) -> Ints:
        for pattern in patterns:
            if pattern not in self._numbers:
                self._numbers[pattern] = len(self._numbers)
                tests = np.array(pattern.tests, np.int64)
                self._columns.extend(scoring.column(*self.entries, pattern.kind, tests)[None])
        return np.array([self._numbers[pattern] for pattern in patterns], np.int64)


@cache
def _key(column: int) -> int:
    return random.Random(column).getrandbits(56)


class Induced(NamedTuple):
    patterns: tuple[Pattern, ...] = ()
    weights: Floats = np.zeros(0)
    length: float = np.inf
    """In nats: the misfit, the weights and the constraints."""


def induce(table: Table, start: Induced, scale: float, *, hopeless: float = np.inf) -> Induced:
    """`scale` multiplies the constraints' costs. Give up if `hopeless` is clearly out of reach."""
    return _Growth(table, scale).run(start, hopeless)


class _Growth:
    def __init__(self, table: Table, scale: float) -> None:
        self._table, self._vocabulary, self._scale = table, table.vocabulary, scale

    def run(self, start: Induced, hopeless: float) -> Induced:
        kept = self._vocabulary.kept
        patterns, weights, _ = start if start.patterns else Induced(kept, np.ones(len(kept)))
        grammar = self._prune(self._fit(patterns, weights))
        # Familiar constraints get the first turn, or accidents would take their work.
        for _ in range(0 if start.patterns else _FAMILIAR_ROUNDS):
            grammar, before = self._grow(grammar, familiar=True), grammar
            if grammar is before:
                break
        for turn in range(2 * MAX_CONSTRAINTS):
            grown = self._grow(grammar)
            gain = grammar.length - grown.length
            # Gains shrink from one round to the next.
            if turn and grown.length - _PATIENCE * gain > hopeless + 4 * self._scale:
                return grown
            if gain < _GAIN:
                grown = self._simplify(grown)
                if grown.length > grammar.length - _GAIN:
                    break
            grammar = grown
        return grammar

    def _cost(self, patterns: Sequence[Pattern]) -> float:
        return self._scale * sum(map(self._vocabulary.cost, patterns))

    def _fit(self, patterns: Sequence[Pattern], start: Floats, aim: float = np.inf) -> Induced:
        cost = self._cost(patterns)
        value, weights = self._table.fit(patterns, start, aim - cost)
        return Induced(tuple(patterns), weights, value + cost)

    def _with(self, grammar: Induced, pattern: Pattern) -> Induced:
        aim = grammar.length + _SWAP * self._scale
        return self._fit((*grammar.patterns, pattern), np.append(grammar.weights, 2.0), aim)

    def _without(self, grammar: Induced, index: int) -> Induced:
        patterns = grammar.patterns[:index] + grammar.patterns[index + 1 :]
        return self._fit(patterns, np.delete(grammar.weights, index), grammar.length)

    def _instead(self, grammar: Induced, index: int, pattern: Pattern) -> Induced:
        patterns = (*grammar.patterns[:index], pattern, *grammar.patterns[index + 1 :])
        return self._fit(patterns, grammar.weights, grammar.length)

    def _grow(self, grammar: Induced, *, familiar: bool = False) -> Induced:
        """Add the best of the proposals, then any others that still help, and prune."""
        if len(grammar.patterns) >= MAX_CONSTRAINTS + len(self._vocabulary.kept):
            return grammar
        trials = sorted(
            (self._with(grammar, pattern) for pattern in self._propose(grammar, familiar)),
            key=lambda g: g.length,
        )
        best = grammar
        for rank, trial in enumerate(trials):
            # One that is no gain as an addition may be one as a replacement.
            if trial.length > grammar.length + (
                _SWAP * self._scale if rank < 3 and best is grammar else -_GAIN
            ):
                break
            before = best
            trial = trial if best is grammar else self._with(best, trial.patterns[-1])
            if rank < 3 or trial.length < best.length:
                trial = self._prune(trial, before)
            if trial.length < best.length - _GAIN and trial.patterns != best.patterns:
                best = trial
        return best

    def _prune(self, grammar: Induced, before: Induced | None = None) -> Induced:
        """Drop what no longer pays. Given the grammar `before`, look only at weights that fell."""
        was = dict(zip(before.patterns, before.weights.tolist(), strict=True)) if before else {}
        weights = dict(zip(grammar.patterns, grammar.weights.tolist(), strict=True))
        for pattern in sorted(weights, key=weights.__getitem__):
            fell = before is None or weights[pattern] < 0.85 * was.get(pattern, 0)
            if fell and pattern.kind != GIVEN:
                trial = self._without(grammar, grammar.patterns.index(pattern))
                grammar = trial if trial.length < grammar.length else grammar
        return grammar

    def _simplify(self, grammar: Induced) -> Induced:
        start = grammar
        for pattern in start.patterns[len(self._vocabulary.kept) :]:
            index = grammar.patterns.index(pattern)
            trials = [
                self._instead(grammar, index, simpler)
                for simpler in self._simpler(pattern, grammar)
            ]
            grammar = min([grammar, *trials], key=lambda g: g.length)
        return self._prune(grammar)

    def _simpler(self, pattern: Pattern, grammar: Induced) -> Iterator[Pattern]:
        """List it with a test deleted, and what it has in common with another."""
        kind, tests = pattern
        options = [tests[:i] + tests[i + 1 :] for i in range(kind == EDITS, len(tests))]
        for other in grammar.patterns:
            common = tuple(test for test in tests if test in other.tests)
            if other.kind == kind and common and (kind != EDITS or common[0] == tests[0]):
                options.append(common)
        for option in dict.fromkeys(options):
            if Pattern(kind, option) not in grammar.patterns:
                yield Pattern(kind, option)

    def _propose(self, grammar: Induced, only_familiar: bool) -> list[Pattern]:
        """Beam search, by the estimated gain less the cost."""
        table, vocabulary = self._table, self._vocabulary
        chances, losses = table.chances(grammar)
        word = np.arange(len(losses)).repeat(np.diff(table.word_starts))
        # A word's loss is shared among its rivals. One that is nearly dead could still revive.
        helps = chances * (table.counts * losses / np.maximum(-np.expm1(-losses), 1e-12))[word]
        harms = helps + 0.25 * np.sqrt(chances) * table.counts[word]
        active = np.flatnonzero(harms > 0.01)
        if len(active) > _MOST_ACTIVE:
            active = np.sort(active[np.argpartition(-harms[active], _MOST_ACTIVE)[:_MOST_ACTIVE]])
        if helps[active].sum() < 0.5 * self._scale:
            return []

        table.work += 1500 + 2 * len(active)
        roots = [Pattern(kind, ()) for kind in range(EDITS)]
        beam = list(
            dict.fromkeys([*roots, *vocabulary.familiar, *grammar.patterns[len(vocabulary.kept) :]])
        )
        scored: dict[Pattern, tuple[float, float]] = {}
        for depth in range(_DEPTH):
            rows = np.array(
                [(kind, *tests, *[0] * (MAX_TESTS - len(tests))) for kind, tests in beam]
            )
            gains = scoring.promise(*table.entries, active, helps, harms, rows)
            costs = np.array(list(map(vocabulary.cost, beam)))
            for pattern, gain, cost in zip(beam, gains[:, 0].tolist(), costs.tolist(), strict=True):
                scored.setdefault(pattern, (gain, gain - self._scale * cost / 2))
            if only_familiar:
                break
            merit = gains - self._scale * (costs[:, None] + table.prices[rows[:, 0]]) / 2
            merit[(gains <= gains[:, :1] * 1.0001) | (rows[:, -1:] > 0)] = -np.inf
            flat = merit.ravel()
            order = np.argpartition(-flat, min(10 * _BEAM, len(flat) - 1))[: 10 * _BEAM]
            parents, beam, seen, per_kind = beam, [], set(), [0] * (EDITS + 1)
            for at in order[np.lexsort((order, -flat[order]))].tolist():
                (kind, tests), gain = parents[at // vocabulary.width], float(gains.flat[at])
                child = Pattern(kind, tuple(sorted((*tests, at % vocabulary.width))))
                if flat[at] == -np.inf or len(beam) == _BEAM + 10 * (depth == 0):
                    break
                if (
                    gain not in seen
                    and child not in scored
                    and per_kind[kind] < _BEAM * 0.7
                    and vocabulary.is_sound(child)
                ):
                    seen.add(gain)
                    per_kind[kind] += 1
                    beam.append(child)
                    scored[child] = (gain, gain - self._scale * vocabulary.cost(child) / 2)
            if not beam:
                break

        shortlist: list[Pattern] = []
        seen = set()
        ranked = sorted(scored, key=lambda p: scored[p][0] - 2 * scored[p][1])
        for pattern in sorted(ranked, key=lambda p: -scored[p][1]):
            gain, merit = scored[pattern]
            familiar = pattern in vocabulary.familiar and gain > 0.3
            room = len(shortlist) < _SHORTLIST + 6 * familiar
            if (
                room
                and merit > -0.4 * self._scale
                and gain > 0.05
                and gain not in seen
                and pattern not in grammar.patterns
            ):
                seen.add(gain)
                shortlist.append(pattern)
        return shortlist
