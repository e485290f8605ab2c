"""What a lexicon costs to describe, with the best grammar that can be grown for it: `Judge`."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, add_by
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.lexicon.joint import familiar
from phonolearn.jobs.lexicon.joint.corpus import AlignedCorpus, Alignment, Lexicon
from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.jobs.lexicon.joint.induction import Induced, WordTable, induce
from phonolearn.jobs.lexicon.joint.kernels.aligning import FAR
from phonolearn.jobs.lexicon.joint.operations import Inferred, Operations
from phonolearn.jobs.lexicon.joint.patterns import Vocabulary
from phonolearn.jobs.lexicon.joint.segmentation import replaced
from phonolearn.jobs.lexicon.maxlex.hypotheses import Hypotheses
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form, Inventory

GAIN = 0.05
"""A change that saves fewer nats is no gain."""
PROBLEM_SET = 80
"""With more stems, exceptions are to be expected: a wrong word costs less, and edits must recur."""
_STEMS_AT_ONCE, _FORMS = 150, 24

Listed = Mapping[int, Sequence[Form]]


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
    alike = (vowel[:, None] == vowel) | (inventory.distances <= 3)
    return np.pad(alike, (0, 1), constant_values=True)


class Judge:
    """Morphemes in `listed` keep to those forms, and the `grammar` is kept and added to."""

    def __init__(self, corpus: AlignedCorpus, listed: Listed, grammar: Grammar) -> None:
        inventory = corpus.paradigms.inventory
        self.vocabulary = Vocabulary(inventory, grammar)
        self._operations = Operations(inventory, grammar.gen)
        familiar.register(self.vocabulary)
        self._prices = (COSTS.stored + COSTS.accent * (self.vocabulary.accents > 0)).tolist()
        self._conceivable = conceivable(inventory)
        self._take(corpus, listed)
        self.work = 0
        """Counted, not timed, so that a result does not depend on the machine."""

    def on(self, corpus: AlignedCorpus, listed: Listed) -> "Judge":
        """Return a judge of other words that understands this one's grammars."""
        other = copy(self)
        other._take(corpus, listed)
        return other

    def _take(self, corpus: AlignedCorpus, listed: Listed) -> None:
        self.corpus, self.listed = corpus, listed
        stems = len(np.unique(corpus.pivots))
        self.large = stems > PROBLEM_SET
        self._least = max(3, stems // 300) if self.large else 1
        # In a large lexicon, even a slight tendency would pay for a constraint.
        self.misfit = (
            COSTS.noisy_misfit * min(1, (300 / stems) ** 0.5) if self.large else COSTS.misfit
        )
        self.excepted, self.listing = corpus.copies, COSTS.listed
        self._far: dict[tuple[int, Form], None] = {}

    def add_rivals(self, words: Ints, outputs: Ragged) -> bool:
        """List more outputs among these words' rivals, and say whether any is new."""
        known = len(self._far)
        self._far |= dict.fromkeys(zip(words.tolist(), outputs.tuples(), strict=True))
        return len(self._far) > known

    def evaluate(self, lexicon: Lexicon, start: Induced, to_beat: float = np.inf) -> Hypothesis:
        alignment, gen, fits, fixed = self._outline(lexicon)
        table = self._table(alignment, gen, fits)
        grammar = induce(table, start, COSTS.scale, hopeless=to_beat - fixed)
        self.work += table.work
        return Hypothesis(lexicon, alignment, gen, grammar, fixed + grammar.length)

    def table(self, hypothesis: Hypothesis) -> WordTable:
        return self._table(*self._outline(hypothesis.lexicon)[:3])

    def fails(self, hypothesis: Hypothesis) -> bool:
        """Whether several stems of a problem set have a word that comes out wrong."""
        if self.large:
            return False
        wrong = self.table(hypothesis).chances(hypothesis.grammar)[1] > 0.5
        return len(np.unique(self.corpus.pivots[wrong & (self.corpus.weights > 0.9)])) > 1

    def guess(self, lexicon: Lexicon) -> float:
        """Estimate a lexicon's length with no grammar, from how predictable its edits look."""
        alignment, _, fits, fixed = self._outline(lexicon)
        self.work += 300 + len(alignment.slots.values) // 5
        vowel = self.vocabulary.inventory.plus("syllabic")
        return fixed + COSTS.guess * float(alignment.surprise(vowel) @ (self.corpus.weights * fits))

    def pool(self, hypothesis: Hypothesis, *, to_stem: bool = True) -> Hypotheses:
        data = self.corpus.segmented(hypothesis.lexicon, hypothesis.alignment, to_stem=to_stem)
        return Hypotheses(data, self._conceivable, self.listed, open_gen=True)

    def best_forms(self, hypothesis: Hypothesis) -> Lexicon:
        """Give each free morpheme its best form under the hypothesis's grammar."""
        pool, lexicon, shared = self.pool(hypothesis), hypothesis.lexicon, set(self.corpus.shared)
        options = []
        for morpheme, own in enumerate(pool.arrays.ranked.tuples()):
            forms = list(dict.fromkeys([lexicon[morpheme], *(pool.forms[c] for c in own[:_FORMS])]))
            if len(forms) > 1 and morpheme not in shared:
                options.append((morpheme, forms))
        best = {}
        for start in range(0, len(options), _STEMS_AT_ONCE):
            batch = dict(options[start : start + _STEMS_AT_ONCE])
            costs = self._losses(hypothesis, batch)
            for (morpheme, forms), losses in zip(batch.items(), costs, strict=True):
                best[morpheme] = forms[int(np.argmin(losses + GAIN * (np.arange(len(forms)) > 0)))]
        return replaced(lexicon, best)

    def _table(self, alignment: Alignment, gen: Inferred, fits: Bools) -> WordTable:
        counts, far = self.misfit * self.corpus.weights, self._far_rivals(alignment, gen)
        return WordTable(self.vocabulary, alignment, gen, fits, counts, far)

    def _outline(self, lexicon: Lexicon) -> tuple[Alignment, Inferred, Bools, float]:
        """Return the alignment, GEN, the words that it derives, and the cost of all these."""
        corpus = self.corpus
        alignment = corpus.align(lexicon)
        gen = self._operations.infer(alignment, ~self.excepted, corpus.pivots, self._least)
        fits = alignment.derivable(gen.edits, anywhere=gen.anywhere) & ~self.excepted
        phonemes = len({segment for form in lexicon for segment in form})
        fixed = sum(map(self._stored, lexicon)) + COSTS.phoneme * phonemes + gen.cost
        each = np.where(
            self.excepted, self.listing, self._surcharges(alignment, fits, corpus.shares)
        )
        return alignment, gen, fits, fixed + float(corpus.weights @ each)

    def _stored(self, form: Form) -> float:
        return float(sum([self._prices[segment] for segment in form]) or COSTS.silent)

    def _far_rivals(self, alignment: Alignment, gen: Inferred) -> Ragged | None:
        if not self._far:
            return None
        words = np.array([word for word, _ in self._far])
        outputs = Ragged.of([form for _, form in self._far])
        costs = np.where(gen.edits, self.corpus.costs, FAR)
        far = Alignment.of(alignment.inputs.take(words), outputs, costs)
        kept = far.derivable(gen.edits, anywhere=gen.anywhere)[far.slots.owner]
        owners = words[far.slots.owner[kept]]
        return Ragged.grouped(far.slots.values[kept], owners, len(alignment.fits))

    def _losses(self, hypothesis: Hypothesis, options: dict[int, list[Form]]) -> list[Floats]:
        """Return what each free morpheme and its words would cost, with each of these forms."""
        corpus, data, lexicon = self.corpus, self.corpus.paradigms, hypothesis.lexicon
        forms = [form for own in options.values() for form in own]
        owner = np.array([morpheme for morpheme, own in options.items() for _ in own])
        by_pivot = Ragged.grouped(np.arange(len(data.words)), corpus.pivots + 1, len(lexicon) + 1)
        where, option = by_pivot.locate(owner + 1)
        words = by_pivot.values[where]
        parts = data.morphemes.take(words)
        chosen = option[parts.owner]
        swapped = np.where(parts.values == owner[chosen], len(lexicon) + chosen, parts.values)
        is_stem = np.append(data.is_stem, data.is_stem[owner])
        inputs = Inputs.joined(
            Ragged.of([*lexicon, *forms]), is_stem, Ragged(swapped, parts.starts)
        )
        alignment, gen = (
            Alignment.of(inputs, corpus.surface.take(words), corpus.costs),
            hypothesis.gen,
        )
        fits = alignment.derivable(gen.edits, anywhere=gen.anywhere)
        table = WordTable(self.vocabulary, alignment, gen, fits, corpus.weights[words])
        misfit = self.misfit * table.chances(hypothesis.grammar)[1]
        self.work += table.work
        each = (misfit + self._surcharges(alignment, fits, corpus.shares[words])) * corpus.weights[
            words
        ]
        totals = add_by(option, each, len(forms)) + list(map(self._stored, forms))
        return np.split(totals, np.cumsum(list(map(len, options.values())))[:-1])

    def _surcharges(self, alignment: Alignment, fits: Bools, shares: Floats) -> Floats:
        """Return what each word's edits cost, or what it costs for GEN not to derive it."""
        edits, nothing = alignment.edits, alignment.nothing
        lost = edits.in_stem & (edits.results == nothing)
        # Inserting a stem's usual segment in all its words must not be a way to save storing it.
        gained = np.where(
            np.append(self.vocabulary.inventory.plus("consonantal"), False)[edits.results],
            COSTS.gained_consonant,
            COSTS.stored * self.large,
        ) * (edits.sources == nothing)
        prices = COSTS.edit + COSTS.in_stem * edits.in_stem
        prices += (COSTS.lost * lost + gained) * shares[edits.words]
        each = add_by(edits.words, prices, len(fits))
        return np.where(fits, each, COSTS.unreachable + alignment.costs)
