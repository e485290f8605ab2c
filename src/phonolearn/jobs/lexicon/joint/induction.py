"""Growing a grammar for a fixed lexicon: `induce`, on a `CandidateTable` of winners and rivals.

Constraints are proposed by adding tests to promising ones, and simplified by deleting tests.
"""

import random
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from phonolearn.arrays import Bools, Floats, Growing, Ints, Ragged
from phonolearn.induction.growth import Grown, Growth
from phonolearn.jobs.lexicon.joint.corpus import Alignment
from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.jobs.lexicon.joint.kernels import scoring
from phonolearn.jobs.lexicon.joint.kernels.rivals import EDITS, list_rivals
from phonolearn.jobs.lexicon.joint.operations import Inferred
from phonolearn.jobs.lexicon.joint.patterns import MAX_TESTS, Pattern, Vocabulary

MAX_CONSTRAINTS = 40
_BEAM, _SHORTLIST, _DEPTH = 14, 14, 5
_MOST_ACTIVE = 1500
_GAIN, _FIRST_WEIGHT, _FAMILIAR_ROUNDS = 0.03, 2.0, 4


Induced = Grown[Pattern]


class WordTable:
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

    def chances(self, grammar: Induced) -> tuple[Floats, Floats]:
        """Return each rival's probability, and minus the log of each winner's."""
        used = self._used(grammar.patterns)
        return scoring.chances(self._columns.array, used, grammar.weights, self.word_starts)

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


def induce(table: WordTable, start: Induced, scale: float, *, hopeless: float = np.inf) -> Induced:
    """`scale` multiplies the constraints' costs. Give up if `hopeless` is clearly out of reach."""
    growth, kept = _Growth(table, scale), table.vocabulary.kept
    patterns, weights, _ = start if start.patterns else Induced(kept, np.ones(len(kept)))
    grammar = growth.prune(growth.fit(patterns, weights))
    # Familiar constraints get the first turn, or accidents would take their work.
    for _ in range(0 if start.patterns else _FAMILIAR_ROUNDS):
        grammar, before = growth.grow(grammar, growth.propose(grammar, only_familiar=True)), grammar
        if grammar is before:
            break
    return growth.run(grammar, hopeless)


class _Growth(Growth[Pattern]):
    def __init__(self, table: WordTable, scale: float) -> None:
        super().__init__(len(table.vocabulary.kept), MAX_CONSTRAINTS, scale, _GAIN)
        self._table, self._vocabulary = table, table.vocabulary

    def fit(self, patterns: Sequence[Pattern], start: Floats, aim: float = np.inf) -> Induced:
        cost = self._scale * sum(map(self._vocabulary.cost, patterns))
        value, weights = self._table.fit(patterns, start, aim - cost)
        return Grown(tuple(patterns), weights, value + cost)

    def simpler(self, pattern: Pattern, grammar: Induced) -> Iterator[Pattern]:
        """List it with a test deleted, and what it has in common with another."""
        kind, tests = pattern
        for i in range(kind == EDITS, len(tests)):
            yield Pattern(kind, tests[:i] + tests[i + 1 :])
        for other in grammar.patterns:
            common = tuple(test for test in tests if test in other.tests)
            if other.kind == kind and common and (kind != EDITS or common[0] == tests[0]):
                yield Pattern(kind, common)

    def propose(self, grammar: Induced, only_familiar: bool = False) -> list[tuple[Pattern, float]]:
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
        return [(pattern, _FIRST_WEIGHT) for pattern in shortlist]
