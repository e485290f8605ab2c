"""The forms that are always tried for a morpheme: its allomorphs and their composites (`Pools`)."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import permutations, product
from math import prod
from typing import NamedTuple

from phonolearn.jobs.lexicon.processes.corpus import Pool, forms_of
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.morphology import Morphs, Segmenter
from phonolearn.phonology.inventory import Form

_ALLOMORPHS, _COMPOSITES = 6, 32


class Division(NamedTuple):
    """The words, as cut by one choice of the shared morphemes."""

    lexicon: Table
    cuts: list[tuple[Morphs, Morphs]]
    allomorphs: list[list[Form]]
    """The commonest first."""
    pool: Pool


class Pools:
    def __init__(self, segmenter: Segmenter, *, concrete: bool) -> None:
        self.segmenter, self._corpus = segmenter, segmenter.corpus
        self._plain = {} if concrete else self._corpus.paradigms.inventory.unaccented()
        self._forms, self._division = cache(self._composed), lru_cache(256)(self._divided)

    def of(self, lexicon: Table) -> Division:
        """It depends on the shared morphemes alone, so that threads can share what is found."""
        return self._division(tuple(forms_of(lexicon[self._corpus.shared])))

    def _divided(self, shared: tuple[Form, ...]) -> Division:
        corpus = self._corpus
        lexicon = self.segmenter.extended(dict(zip(corpus.shared, shared, strict=True)))
        cuts = self.segmenter.cuts(lexicon)
        seen: list[list[Form]] = [[] for _ in corpus.words_with]
        longer: list[list[Form]] = [[] for _ in corpus.words_with]
        forms, vowel = forms_of(lexicon), corpus.paradigms.inventory.plus("syllabic").tolist()
        for word, (first, second) in zip(corpus.paradigms.words, cuts, strict=True):
            for morpheme, one, other in zip(word.morphemes, first, second, strict=True):
                seen[morpheme] += one, other
            # A consonant that a suffix does not have may be the stem's, and the suffix's lost.
            for place in range(1, len(first)):
                start, stem = first[place][:1], word.morphemes[place - 1]
                stray = start and not vowel[start[0]] and start != forms[word.morphemes[place]][:1]
                if stray and not word.marked:
                    longer[stem].append(first[place - 1] + start)
        allomorphs, unbuilt = [_commonest(own) for own in seen], self.segmenter.stems_in(lexicon)
        pool = corpus.pool(
            [
                self._forms(tuple(own), (*_commonest(more)[:1], *unbuilt.get(m, ())))
                for m, (own, more) in enumerate(zip(allomorphs, longer, strict=True))
            ]
        )
        return Division(lexicon, cuts, allomorphs, pool)

    def _composed(self, allomorphs: tuple[Form, ...], longer: tuple[Form, ...]) -> list[Form]:
        forms = [*allomorphs, *self.composites(allomorphs), *longer]
        if self._plain:
            forms += [tuple([self._plain.get(one, one) for one in form]) for form in forms]
        return list(dict.fromkeys(forms))

    def composites(self, allomorphs: Sequence[Form]) -> list[Form]:
        """Return all mixtures of the allomorphs' columns; if too many, each start with each end."""
        if len(allomorphs) < 2:
            return []
        aligner = self.segmenter.aligner
        rows = aligner.align(allomorphs)
        columns = [list(dict.fromkeys(column)) for column in zip(*rows, strict=True)]
        if prod(map(len, columns)) <= _COMPOSITES:
            mixed = list(product(*columns))
        else:
            varied = [i for i, column in enumerate(columns) if len(column) > 1]
            mixed = [a[:i] + b[i:] for a, b in permutations(rows, 2) for i in varied[1:]]
        forms = dict.fromkeys(tuple([s for s in form if s != aligner.gap]) for form in mixed)
        return list(forms)[:_COMPOSITES]


def _commonest(forms: list[Form]) -> list[Form]:
    distinct = list(dict.fromkeys(forms))
    if len(distinct) < 2:
        return distinct
    return [form for form, _ in Counter(forms).most_common(_ALLOMORPHS)]
