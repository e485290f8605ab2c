"""Finding the morphemes, with no grammar: `Segmenter`.

It minimises the segments stored plus the edits that turn the stored forms into the words. An affix
is changed together with all its stems, since neither gains by changing alone.
"""

from collections import Counter
from collections.abc import Collection

import numpy as np

from phonolearn.arrays import Floats, Ragged, add_by, runs
from phonolearn.jobs.lexicon.joint.corpus import AlignedCorpus, Lexicon
from phonolearn.jobs.lexicon.joint.kernels.aligning import choose_stems
from phonolearn.phonology.inventory import Form

STORED = 1.0
_REACH, _CANDIDATES, _ROUNDS = 7, 10, 6


class BoundaryFinder:
    def __init__(self, corpus: AlignedCorpus, fixed: Collection[int] = ()) -> None:
        """The `fixed` morphemes keep whatever forms they are given."""
        self._corpus, self._fixed = corpus, set(fixed)
        data = corpus.paradigms
        self._words_with: list[list[int]] = [[] for _ in data.labels]
        for index, word in enumerate(data.words):
            for morpheme in set(word.morphemes):
                self._words_with[morpheme].append(index)

    def segment(self, start: Lexicon) -> Lexicon:
        """Change one shared morpheme at a time, for as long as that helps."""
        corpus = self._corpus
        lexicon = self.restemmed(start, None)
        cost = self.cost(lexicon)
        for _ in range(_ROUNDS):
            before = lexicon
            for morpheme in corpus.shared:
                for form in self.candidates(lexicon, morpheme):
                    trial = self.restemmed(replaced(lexicon, {morpheme: form}), morpheme)
                    if (new := self.cost(trial)) < cost - 1e-6:
                        lexicon, cost = trial, new
            if lexicon == before:
                break
        return lexicon

    def cost(self, lexicon: Lexicon) -> float:
        return STORED * sum(map(len, lexicon)) + float(
            self._corpus.align(lexicon).costs @ self._corpus.weights
        )

    def candidates(self, lexicon: Lexicon, morpheme: int) -> list[Form]:
        """Return the strings that stand oftenest about where a morpheme now is."""
        if morpheme in self._fixed:
            return []
        corpus, counts = self._corpus, Counter[Form]()
        cuts = corpus.cuts(lexicon, corpus.align(lexicon))
        for index in self._words_with[morpheme]:
            word, own = corpus.paradigms.words[index], cuts[index]
            place, form = word.morphemes.index(morpheme), word.form
            start, end = own[place : place + 2]
            # A morpheme at the edge of the word stays there.
            starts = range(max(0, start - _REACH), end + 2) if place else [0]
            ends = (
                range(max(0, start - 1), end + _REACH + 1) if place + 2 < len(own) else [len(form)]
            )
            counts.update(
                {
                    form[a:b]
                    for a in starts
                    for b in ends
                    if a < b <= len(form) and min(abs(a - start), abs(b - end)) <= 1
                }
            )
        ranked = sorted(counts, key=lambda form: (-(counts[form] - 0.9) * (len(form) + 0.5), form))
        return [form for form in [*ranked[:_CANDIDATES], ()] if form != lexicon[morpheme]]

    def restemmed(
        self, lexicon: Lexicon, changed: int | None, *, slack: float | None = None
    ) -> Lexicon:
        """Re-estimate the free morphemes that share a word with a changed one, or all of them.

        With `slack`, a form stays unless another is better by more than that.
        """
        corpus, data = self._corpus, self._corpus.paradigms
        free = corpus.pivots if changed is None else corpus.pivots[self._words_with[changed]]
        stems = np.setdiff1d(free, [-1, *self._fixed])
        words = np.flatnonzero(np.isin(corpus.pivots, stems))
        if not len(words):
            return lexicon
        words = words[corpus.pivots[words].argsort(kind="stable")]
        sides: list[Form] = []
        for index, pivot in zip(words.tolist(), corpus.pivots[words].tolist(), strict=True):
            morphemes = data.words[index].morphemes
            at = morphemes.index(pivot)
            sides += [
                sum([lexicon[m] for m in side], ())
                for side in (morphemes[:at], morphemes[at + 1 :])
            ]
        around, surface = Ragged.of(sides), corpus.surface.take(words)
        layout = (
            around.values,
            around.starts,
            surface.values,
            surface.starts,
            corpus.weights[words],
        )
        spans, totals = choose_stems(*layout, runs(corpus.pivots[words]), corpus.costs, STORED)
        better = totals < (1e8 if slack is None else self._stem_costs(lexicon)[stems] - slack)
        segments = surface.values.tolist()
        changes = zip(stems[better].tolist(), spans[better].tolist(), strict=True)
        return replaced(lexicon, {stem: tuple(segments[a:b]) for stem, (a, b) in changes})

    def _stem_costs(self, lexicon: Lexicon) -> Floats:
        corpus = self._corpus
        edits = add_by(
            corpus.pivots + 1, corpus.align(lexicon).costs * corpus.weights, len(lexicon) + 1
        )
        return np.asarray(edits[1:] + STORED * np.array(list(map(len, lexicon))))


def replaced(lexicon: Lexicon, changes: dict[int, Form]) -> Lexicon:
    return tuple([changes.get(morpheme, form) for morpheme, form in enumerate(lexicon)])
