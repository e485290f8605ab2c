"""Finding the morphemes before there are processes: `Segmenter`, and `segmentations`.

It minimises the segments stored plus the edits that turn the stored forms into the words. An affix
is changed together with its stems, since neither gains by changing alone.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.jobs.lexicon.processes.corpus import (
    Corpus,
    Listed,
    Pool,
    Workspace,
    form_of,
    forms_of,
    part_of,
    sample,
)
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.length import Pricing
from phonolearn.jobs.lexicon.processes.programs import joined
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.attachment import Piece, gathered, heard
from phonolearn.phonology.inventory import Form, Inventory

SAMPLE = 600

_INDEL = 1.5
_REACH, _CANDIDATES, _ROUNDS = 7, 8, 6
# An affix is judged beside so many of each stem's other words, which keeps the time linear.
_NEIGHBOURS = 4
# A stem with no plain word among its first few is sought in so many of its shortest.
_PLAIN, _UNBUILT = 8, 2
_NO_PROGRAM = joined([])

Morphs = tuple[Form, ...]


def edit_costs(inventory: Inventory, allowed: Bools | None = None) -> Floats:
    """Each edit costs more than storing a segment, and more again if GEN's table has no such."""
    distances, vowel = inventory.distances, inventory.plus("syllabic")
    unlike = (vowel[:, None] != vowel) & (distances > 2)
    changes = 1.05 + np.minimum(0.11 * distances, 1.3) + np.where(unlike, 0.6, 0)
    costs = np.pad(changes, (0, 1), constant_values=_INDEL)
    if allowed is not None:
        related = allowed[:-1].T @ allowed[:-1]
        related[-1] = related[:, -1] = allowed[-1] | allowed[:, -1]
        costs += np.where(related, 0, _INDEL)
    np.fill_diagonal(costs, 0)
    return costs


class Segmenter:
    def __init__(self, corpus: Corpus, allowed: Bools | None = None) -> None:
        self.corpus = corpus
        costs = edit_costs(corpus.paradigms.inventory, allowed)
        self.aligner = Aligner(costs)
        self._prices = Pricing(corpus.paradigms.inventory).flat(costs)
        marked: list[Counter[Form]] = [Counter() for _ in corpus.words_with]
        for word in corpus.paradigms.words:
            if word.marked:
                for morpheme, morph in zip(word.morphemes, word.morphs, strict=True):
                    marked[morpheme][morph] += 1
        self._pool = corpus.pool([[form for form, _ in own.most_common()] for own in marked])
        data = corpus.paradigms
        self.known = corpus.table(
            own[0] if own else data.attached[m].form if m in data.attached else ()
            for m, own in enumerate(self._pool.forms)
        )
        """The lexicon of what the user has listed or marked, and of the guesses at infixes."""
        self._stems_in = cache(self._unbuilt)
        self._built = [
            (m, word)
            for m in (corpus.layered[0] if data.attached else ())
            if all(corpus.words[word, at.BUILT] for word in corpus.words_with[m][:_PLAIN])
            for word in sorted(corpus.words_with[m], key=lambda w: len(corpus.forms[w]))[:_UNBUILT]
        ]

    def segment(self) -> Table:
        """Change one shared morpheme at a time, for as long as that helps."""
        corpus = self.corpus
        free = [m for m in corpus.shared if not self._pool.forms[m]]
        lexicon = self.restemmed(self.known)
        for _ in range(_ROUNDS):
            before = lexicon
            for morpheme in free:
                lexicon = self._improved(lexicon, morpheme)
            lexicon = self.restemmed(lexicon)
            if np.array_equal(lexicon, before):
                break
        return lexicon

    def restemmed(self, lexicon: Table, layer: int = 0) -> Table:
        """Return the lexicon with the forms of one layer chosen to suit the rest."""
        own = self.corpus.layers[layer]
        space, pool = Workspace(self.corpus), self._pool_for(lexicon)
        return space.choose(_NO_PROGRAM, self._prices, own, lexicon, pool, at.SPANS)[1]

    def stems_in(self, lexicon: Table) -> dict[int, list[Form]]:
        """Return forms for the stems that cannot be found as a stretch of some word."""
        found: dict[int, list[Form]] = {}
        forms = forms_of(lexicon) if self._built else []
        for stem, word in self._built:
            own = [
                () if m == stem else forms[m] for m in self.corpus.paradigms.words[word].morphemes
            ]
            found.setdefault(stem, []).extend(self._stems_in(word, tuple(own)))
        return found

    def _unbuilt(self, number: int, forms: Morphs) -> list[Form]:
        data = self.corpus.paradigms
        morphemes = data.words[number].morphemes
        stems, attachments = data.is_stem[list(morphemes)].tolist(), data.attachments(morphemes)
        return data.affixer.stems_in(self.corpus.forms[number], forms, stems, attachments)

    def _pool_for(self, lexicon: Table) -> Pool:
        if not (more := self.stems_in(lexicon)):
            return self._pool
        return self.corpus.pool(
            [[*own, *more.get(m, ())] for m, own in enumerate(self._pool.forms)]
        )

    def extended(self, forms: dict[int, Form]) -> Table:
        """Return a lexicon that has these shared morphemes, and suits the others to them."""
        corpus = self.corpus
        lexicon = self.restemmed(corpus.replaced(self.known, forms))
        for layer, morphemes in enumerate(corpus.layered[1:], 1):
            if any(m not in forms for m in morphemes):
                lexicon = corpus.replaced(self.restemmed(lexicon, layer), forms)
        return lexicon

    def _improved(self, lexicon: Table, morpheme: int) -> Table:
        corpus, space = self.corpus, Workspace(self.corpus)
        own = set(corpus.words_with[morpheme])
        words_of = {}
        for stem in dict.fromkeys(corpus.pivots[word] for word in sorted(own)):
            if stem >= 0:
                words = sorted(corpus.words_with[stem], key=lambda word: len(corpus.forms[word]))
                others = [word for word in words if word not in own]
                words_of[stem] = [word for word in words if word in own] + others[:_NEIGHBOURS]
        layer = corpus.layer(words_of)
        unstemmed = corpus.layer({morpheme: [w for w in sorted(own) if corpus.pivots[w] < 0]})

        def tried(form: Form) -> tuple[int, Table]:
            trial = corpus.replaced(lexicon, {morpheme: form})
            pool = self._pool_for(trial)
            cost, trial, _ = space.choose(_NO_PROGRAM, self._prices, layer, trial, pool, at.SPANS)
            rest = space.choose(_NO_PROGRAM, self._prices, unstemmed, trial, corpus.no_pool)[0]
            return cost + rest, trial

        forms = dict.fromkeys([form_of(lexicon[morpheme]), *self.candidates(lexicon, morpheme)])
        return min(map(tried, forms), key=lambda pair: pair[0])[1]

    def candidates(self, lexicon: Table, morpheme: int) -> list[Form]:
        """Return the strings that stand oftenest about where a morpheme now is."""
        corpus, counts, forms = self.corpus, Counter[Form](), forms_of(lexicon)
        words = corpus.words_with[morpheme]
        for number in words[:: 1 + len(words) // 100]:
            morphemes, form = corpus.paradigms.words[number].morphemes, corpus.forms[number]
            pieces = self._pieces(number, [forms[m] for m in morphemes])[0]
            place = [(p.place, p.copied) for p in pieces].index((morphemes.index(morpheme), False))
            cuts = [0, *accumulate(len(piece.form) for piece in pieces)]
            start, end = cuts[place : place + 2]
            # A morpheme at the edge of the word stays there.
            starts = range(max(0, start - _REACH), end + 2) if place else [0]
            ends = [len(form)]
            if place + 1 < len(pieces):
                ends = list(range(max(0, start - 1), min(end + _REACH, len(form)) + 1))
            counts.update(
                {
                    form[a:b]
                    for a in starts
                    for b in ends
                    if a < b and (abs(a - start) <= 1 or abs(b - end) <= 1)
                }
            )
        ranked = sorted(counts, key=lambda form: (-(counts[form] - 0.9) * (len(form) + 0.5), form))
        return [*ranked[:_CANDIDATES], ()]

    def cut(self, number: int, morphs: Sequence[Form]) -> tuple[Morphs, Morphs]:
        """Return a word's morphs, by lining it up with these, unless the user has marked them.

        A segment between two goes to the stem in the first answer, and the affix in the second.
        """
        data, form = self.corpus.paradigms, self.corpus.forms[number]
        word = data.words[number]
        if word.marked:
            return word.morphs, word.morphs
        if data.attachments(word.morphemes):
            first, second = (gathered(own, len(morphs)) for own in self._pieces(number, morphs))
            return first, second
        return self._lined_up(form, morphs, [data.is_stem[m] for m in word.morphemes])

    def _pieces(self, number: int, morphs: Sequence[Form]) -> list[list[Piece]]:
        """As `cut`, but in the order in which they are heard, and with any copies."""
        data = self.corpus.paradigms
        morphemes = data.words[number].morphemes
        if not data.attachments(morphemes):
            return [data.pieces(morphemes, way) for way in self.cut(number, morphs)]
        pieces = data.pieces(morphemes, morphs)
        stems = [None if one.copied else data.is_stem[morphemes[one.place]] for one in pieces]
        ways = self._lined_up(self.corpus.forms[number], [one.form for one in pieces], stems)
        return [[p._replace(form=f) for p, f in zip(pieces, way, strict=True)] for way in ways]

    def _lined_up(
        self, form: Form, morphs: Sequence[Form], stems: Sequence[bool | None]
    ) -> tuple[Morphs, Morphs]:
        expected, gap = sum(morphs, ()), self.aligner.gap
        if expected == form:
            return tuple(morphs), tuple(morphs)
        # How much of the word has passed after each expected segment, and before the next.
        after, before, passed = [0], [], 0
        for wanted, found in zip(*self.aligner.align([expected, form]), strict=True):
            if wanted != gap:
                before.append(passed)
                after.append(passed + (found != gap))
            passed += found != gap
        before.append(passed)
        ways = []
        for to_stem in (True, False):
            cuts = [0]
            for stem, end in zip(stems[:-1], accumulate(map(len, morphs)), strict=False):
                cuts.append(max(cuts[-1], before[end] if stem == to_stem else after[end]))
            ways.append(tuple([form[a:b] for a, b in pairwise([*cuts, len(form)])]))
        return ways[0], ways[1]

    def cuts(self, lexicon: Table) -> list[tuple[Morphs, Morphs]]:
        forms = forms_of(lexicon)
        return [
            self.cut(number, [forms[m] for m in word.morphemes])
            for number, word in enumerate(self.corpus.paradigms.words)
        ]

    def marked(self, morphs: Sequence[Morphs]) -> Paradigms:
        data, words = self.corpus.paradigms, []
        for number, (word, own) in enumerate(zip(data.words, morphs, strict=True)):
            pieces = heard(self._pieces(number, own)[0]) if data.attachments(word.morphemes) else ()
            words.append(Word(word.morphemes, own, word.tokens, word.place, True, tuple(pieces)))
        return replace(data, words=tuple(words))


def shared_forms(corpus: Corpus, allowed: Bools | None = None) -> dict[int, Form]:
    part, kept = part_of(corpus, sample(corpus, SAMPLE))
    found = dict(zip(kept, forms_of(Segmenter(part, allowed).segment()), strict=True))
    return {m: found[m] for m in corpus.shared if m in found}


def segmentations(data: Paradigms, listed: Listed, edits: Bools) -> list[Paradigms]:
    """Return the likely ways to mark the boundaries, given GEN; for a large lexicon, just one."""
    corpus, found = Corpus(data, listed), {}
    for allowed in (edits, None):
        segmenter = Segmenter(corpus, allowed)
        for way in zip(
            *segmenter.cuts(segmenter.extended(shared_forms(corpus, allowed))), strict=True
        ):
            found[way] = segmenter.marked(way)
            if len(data.words) > 2 * SAMPLE:
                return list(found.values())
    return list(found.values())
