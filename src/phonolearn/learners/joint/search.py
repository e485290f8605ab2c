"""Searching lexicons, each judged with the best grammar that can be grown for it: `Search`."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, add_by, first_best
from phonolearn.constraints.faithfulness import Inputs
from phonolearn.learners.joint import familiar
from phonolearn.learners.joint.corpus import Alignment, Corpus, Lexicon
from phonolearn.learners.joint.costs import COSTS
from phonolearn.learners.joint.induction import Induced, Table, induce
from phonolearn.learners.joint.kernels.aligning import FAR
from phonolearn.learners.joint.operations import Inferred, Operations
from phonolearn.learners.joint.patterns import Vocabulary
from phonolearn.learners.joint.segmentation import Segmenter, replaced
from phonolearn.learners.maxlex.moves import propose
from phonolearn.learners.maxlex.pool import Pool
from phonolearn.phonology.inventory import Form, Inventory

BUDGET = 1.5e6
_NEAR, _DETOUR, _EXPANSIONS, _COLD, _SHIFT = 8, 10, 6, 8, 0.9
_GAIN = 0.05
_STEMS_AT_ONCE = 150

Changes = tuple[tuple[int, Form], ...]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    lexicon: Lexicon
    alignment: Alignment
    gen: Inferred
    grammar: Induced
    length: float
    """The whole description, in nats."""


def conceivable(inventory: Inventory) -> Bools:
    """Return what some GEN might do: any edit but between a vowel and an unlike consonant."""
    vowel = inventory.plus("syllabic")
    return np.pad(
        (vowel[:, None] == vowel) | (inventory.distances <= 3), (0, 1), constant_values=True
    )


class Search:
    """Morphemes in `listed` keep to those forms. A `sampled` corpus must show each edit thrice."""

    def __init__(
        self,
        corpus: Corpus,
        listed: Mapping[int, Sequence[Form]],
        progress: Callable[[str], None],
        *,
        sampled: bool,
    ) -> None:
        self._corpus, self._listed, self._progress = corpus, listed, progress
        inventory = corpus.paradigms.inventory
        self.vocabulary, self._operations = Vocabulary(inventory), Operations(inventory)
        familiar.register(self.vocabulary)
        self._segmenter = Segmenter(corpus, listed)
        self._scale, self._least = (COSTS.scale * COSTS.sampled, 3) if sampled else (COSTS.scale, 1)
        self._prices = (COSTS.stored + COSTS.accent * inventory.plus("stress")).tolist()
        self._conceivable, self._plain = conceivable(inventory), inventory.unaccented()
        self._far: dict[tuple[int, Form], None] = {}
        self._work = 0
        self.tried: dict[Lexicon, Hypothesis] = {}

    def on(self, corpus: Corpus, listed: Mapping[int, Sequence[Form]]) -> "Search":
        """Return a search of other words that understands this one's grammars."""
        other = copy(self)
        other._corpus, other._listed = corpus, listed
        return other

    @property
    def best(self) -> Hypothesis:
        return min(self.tried.values(), key=lambda one: one.length)

    def add_rivals(self, words: Ints, outputs: Ragged) -> bool:
        """List more outputs among these words' rivals, and say whether any is new."""
        known = len(self._far)
        self._far |= dict.fromkeys(zip(words.tolist(), outputs.tuples(), strict=True))
        return len(self._far) > known

    def run(self, start: Lexicon) -> Hypothesis:
        """Take the first move that gains; when none does, go on from the next best lexicon."""
        best = self._settle(self.evaluate(start, Induced()))
        failures: Counter[Changes] = Counter()
        expanded: set[Lexicon] = set()
        here: Hypothesis | None = best
        while here and self._work < BUDGET:
            for changes in sorted(self._moves(here), key=failures.__getitem__):
                lexicon = replaced(here.lexicon, dict(changes))
                if lexicon in self.tried or self._work >= BUDGET:
                    continue
                trial = self._try(lexicon, here)
                if trial.length < here.length - _GAIN:
                    break
                failures[changes] += 1
            else:
                if self._regrown(here).length > here.length - _GAIN:
                    expanded.add(here.lexicon)
            ranked = sorted(self.tried.values(), key=lambda one: one.length)
            near = (one for one in ranked if one.length < ranked[0].length + _DETOUR)
            here = next((one for one in near if one.lexicon not in expanded), None)
            if len(expanded) >= _EXPANSIONS:
                break
        return self.best

    def _try(self, lexicon: Lexicon, here: Hypothesis) -> Hypothesis:
        trial = self.evaluate(lexicon, here.grammar, here.length)
        # The old grammar can be a trap for a lexicon that needs quite another.
        if trial.length > here.length and (
            len(here.grammar.patterns) <= _COLD or trial.length < here.length + _NEAR
        ):
            trial = min(
                trial, self.evaluate(lexicon, Induced(), here.length), key=lambda one: one.length
            )
        return self._settle(trial) if trial.length < here.length + _NEAR else trial

    def evaluate(self, lexicon: Lexicon, start: Induced, to_beat: float = np.inf) -> Hypothesis:
        corpus = self._corpus
        self._progress(f"{len(self.tried):,} lexicons tried")
        alignment = corpus.align(lexicon)
        gen = self._operations.infer(alignment, self._least)
        table = Table(
            self.vocabulary, alignment, gen, corpus.weights, self._far_rivals(alignment, gen)
        )
        self._work += 4000 + table.rivals
        fixed: float = sum(map(self._stored, lexicon)) + COSTS.phoneme * len(
            {s for form in lexicon for s in form}
        )
        fixed += gen.cost + float(corpus.weights @ self._surcharges(alignment, table))
        grammar = induce(table, start, self._scale, hopeless=to_beat - fixed)
        hypothesis = Hypothesis(lexicon, alignment, gen, grammar, fixed + grammar.length)
        if lexicon not in self.tried or hypothesis.length < self.tried[lexicon].length:
            self.tried[lexicon] = hypothesis
        return hypothesis

    def _far_rivals(self, alignment: Alignment, gen: Inferred) -> Ragged | None:
        if not self._far:
            return None
        words, outputs = (
            np.array([word for word, _ in self._far]),
            Ragged.of([form for _, form in self._far]),
        )
        far = Alignment.of(
            alignment.inputs.take(words), outputs, np.where(gen.edits, self._corpus.costs, FAR)
        )
        kept = far.derivable(gen.edits, anywhere=gen.anywhere)[far.slots.owner]
        return Ragged.grouped(
            far.slots.values[kept], words[far.slots.owner[kept]], len(alignment.fits)
        )

    def _stored(self, form: Form) -> float:
        return float(sum([self._prices[segment] for segment in form]))

    def _surcharges(self, alignment: Alignment, table: Table) -> Floats:
        edits = np.bincount(alignment.edits[0], minlength=len(table.fits))
        return np.where(table.fits, COSTS.edit * edits, COSTS.unreachable + alignment.costs)

    def _regrown(self, best: Hypothesis) -> Hypothesis:
        """Growth is greedy, so try it again from nothing, and without each constraint in turn."""
        patterns, weights, _ = best.grammar
        starts = [Induced()] + [
            Induced(patterns[:i] + patterns[i + 1 :], np.delete(weights, i))
            for i in range(min(len(patterns), 12))
        ]
        trial = min(
            (self.evaluate(best.lexicon, start, best.length) for start in starts),
            key=lambda h: h.length,
        )
        return self._settle(trial) if trial.length < best.length - _GAIN else best

    def _pool(self, hypothesis: Hypothesis, *, to_stem: bool = True) -> Pool:
        paradigms = self._corpus.segmented(
            hypothesis.lexicon, hypothesis.alignment, to_stem=to_stem
        )
        return Pool(paradigms, self._conceivable, self._listed, open_gen=True)

    def _settle(self, hypothesis: Hypothesis) -> Hypothesis:
        """Alternate between the best forms for the grammar, and the best grammar for the forms."""
        for _ in range(3):
            if (lexicon := self.best_forms(hypothesis)) == hypothesis.lexicon:
                break
            trial = self.tried.get(lexicon) or self.evaluate(
                lexicon, hypothesis.grammar, hypothesis.length
            )
            if trial.length >= hypothesis.length:
                break
            hypothesis = trial
        return hypothesis

    def best_forms(self, hypothesis: Hypothesis) -> Lexicon:
        """Give each free morpheme its best form under the hypothesis's grammar."""
        pool, lexicon, shared = self._pool(hypothesis), hypothesis.lexicon, set(self._corpus.shared)
        options = []
        for morpheme, own in enumerate(pool.arrays.ranked.tuples()):
            forms = list(dict.fromkeys([lexicon[morpheme], *(pool.forms[c] for c in own[:24])]))
            if len(forms) > 1 and morpheme not in shared:
                options.append((morpheme, forms))
        best = {}
        for start in range(0, len(options), _STEMS_AT_ONCE):
            batch = dict(options[start : start + _STEMS_AT_ONCE])
            for (morpheme, forms), losses in zip(
                batch.items(), self._losses(hypothesis, batch), strict=True
            ):
                best[morpheme] = forms[int(np.argmin(losses + _GAIN * (np.arange(len(forms)) > 0)))]
        return replaced(lexicon, best)

    def _losses(self, hypothesis: Hypothesis, options: dict[int, list[Form]]) -> list[Floats]:
        """Return what each free morpheme and its words would cost, with each of these forms."""
        corpus, data, lexicon = self._corpus, self._corpus.paradigms, hypothesis.lexicon
        forms = [form for own in options.values() for form in own]
        owner = np.array([morpheme for morpheme, own in options.items() for _ in own])
        by_pivot = Ragged.grouped(np.arange(len(data.words)), corpus.pivots + 1, len(lexicon) + 1)
        where, option = by_pivot.locate(owner + 1)
        words = by_pivot.values[where]
        parts = data.morphemes.take(words)
        chosen = option[parts.owner]
        parts = Ragged(
            np.where(parts.values == owner[chosen], len(lexicon) + chosen, parts.values),
            parts.starts,
        )
        inputs = Inputs.joined(
            Ragged.of([*lexicon, *forms]), np.append(data.is_stem, data.is_stem[owner]), parts
        )
        alignment = Alignment.of(inputs, corpus.surface.take(words), corpus.costs)
        table = Table(self.vocabulary, alignment, hypothesis.gen, corpus.weights[words])
        each = COSTS.misfit * table.chances(hypothesis.grammar)[1] + self._surcharges(
            alignment, table
        )
        totals = add_by(option, each * corpus.weights[words], len(forms)) + list(
            map(self._stored, forms)
        )
        return np.split(totals, np.cumsum(list(map(len, options.values())))[:-1])

    def _moves(self, best: Hypothesis) -> list[Changes]:
        """List the joint moves, the broadest first."""
        moves: list[tuple[Changes, float]] = []
        lexicon, marked = best.lexicon, all(word.marked for word in self._corpus.paradigms.words)
        pool = self._pool(best)
        affixes = self._pool(best, to_stem=False)
        for own_pool in (pool, affixes):
            moves += [(changes, len(changes)) for changes in self._group_moves(own_pool, best)]
        for morpheme in self._corpus.shared:
            shifted = [] if marked else self._segmenter.candidates(lexicon, morpheme)[:3]
            own = [
                affixes.forms[c]
                for c in affixes.arrays.ranked.take(np.array([morpheme])).values[:5]
            ]
            for rank, form in enumerate(dict.fromkeys([*own, *shifted])):
                changed = replaced(lexicon, {morpheme: form})
                refitted = (
                    changed if marked else self._segmenter.restemmed(changed, morpheme, slack=0.3)
                )
                for trial in [refitted, *[changed] * (form in own)]:
                    shifts = len(form) != len(lexicon[morpheme])
                    moves.append((_changes(lexicon, trial), (_SHIFT if shifts else 4) / (1 + rank)))
        if self._plain:
            # Accent that the grammar can place need not be stored, even if no allomorph lacks it.
            for changes, size in [((), 9), *sorted(moves, key=lambda move: -move[1])[:8]]:
                plain = tuple(
                    tuple([self._plain.get(s, s) for s in form])
                    for form in replaced(lexicon, dict(changes))
                )
                moves.append((_changes(lexicon, plain), size))
        moves.sort(key=lambda move: -move[1])
        allowed = (c for c, _ in moves if all(form in self._listed.get(m, [form]) for m, form in c))
        return list(dict.fromkeys(filter(None, allowed)))

    def _group_moves(self, pool: Pool, best: Hypothesis) -> Iterator[Changes]:
        data, arrays, lexicon = self._corpus.paradigms, pool.arrays, best.lexicon
        ranked, awake = arrays.ranked, np.ones(len(pool), bool)
        current = Ragged.of(lexicon).take(arrays.morpheme)
        flags = np.zeros(len(current.values), bool)
        distance = Alignment.of(
            Inputs(current, flags, flags), arrays.forms, self._corpus.costs
        ).costs
        for move in propose(pool, data.inventory, set()):
            allowed = move.allowed(pool, awake)
            nearest = ranked.values[
                first_best(-(distance + 1e6 * ~allowed)[ranked.values], ranked.starts, 1e-6)
            ]
            moving = np.bincount(arrays.morpheme, ~allowed) > 0
            for scope in (moving & data.is_stem, moving):
                yield _changes(
                    lexicon,
                    replaced(
                        lexicon, {m: pool.forms[nearest[m]] for m in np.flatnonzero(scope).tolist()}
                    ),
                )


def _changes(before: Lexicon, after: Lexicon) -> Changes:
    return tuple(
        (m, new) for m, (old, new) in enumerate(zip(before, after, strict=True)) if old != new
    )
