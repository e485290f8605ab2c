"""Marking the boundaries of words that have none (`segmentations`), and placing affixes."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.jobs.lexicon.joint.corpus import AlignedCorpus, Lexicon
from phonolearn.jobs.lexicon.joint.segmentation import BoundaryFinder, replaced
from phonolearn.phonology.inventory import Form

_SAMPLE = 1_500
PREFIX = ".PREFIX"


def first_lexicon(corpus: AlignedCorpus, listed: Mapping[int, Sequence[Form]]) -> Lexicon:
    """Start from what the user has marked or listed, and find the rest."""
    data = corpus.paradigms
    known = {m: forms[0] for m, forms in listed.items()}
    marked = Paradigms(
        data.inventory, data.labels, data.is_stem, tuple(w for w in data.words if w.marked)
    )
    commonest = tuple(
        max(sorted(own), key=own.__getitem__, default=()) for own in marked.allomorphs
    )
    lexicon = replaced(commonest, known)
    if all(word.marked for word in data.words):
        return lexicon
    fixed = {*known, *(m for m in corpus.shared if marked.allomorphs[m])}
    if len(data.words) > _SAMPLE:
        sample, kept = corpus.sample(np.ones(len(data.labels)), _SAMPLE)
        inner = BoundaryFinder(sample, [i for i, m in enumerate(kept) if m in fixed])
        found = inner.segment(tuple(lexicon[m] for m in kept))
        return BoundaryFinder(corpus, fixed).restemmed(
            replaced(lexicon, dict(zip(kept, found, strict=True))), None
        )
    return BoundaryFinder(corpus, fixed).segment(lexicon)


def segmentations(
    data: Paradigms, listed: Mapping[int, Sequence[Form]], edits: Bools
) -> list[Paradigms]:
    """Return the likely ways to mark the boundaries, given GEN; for a large lexicon, just one."""
    found = {}
    for corpus in (AlignedCorpus(data, edits), AlignedCorpus(data))[
        : 1 if len(data.words) > _SAMPLE else 2
    ]:
        lexicon = first_lexicon(corpus, listed)
        for to_stem in (True, False):
            marked = corpus.segmented(lexicon, corpus.align(lexicon), to_stem=to_stem)
            found[marked.words] = marked
    return list(found.values())[: 1 if len(data.words) > _SAMPLE else None]


def templates(data: Paradigms, unplaced: Collection[str]) -> dict[str, tuple[list[str], list[str]]]:
    """Return the prefixes and suffixes of each cell, found by giving it room for one of each."""
    cells = [m for m, label in enumerate(data.labels) if label in unplaced]
    prefix = {m: len(data.labels) + i for i, m in enumerate(cells)}
    words = [
        Word((prefix[w.morphemes[-1]], *w.morphemes), ((), *w.morphs), w.tokens, w.place, False)
        if w.morphemes[-1] in prefix
        else w
        for w in data.words
    ]
    labels = (*data.labels, *(data.labels[m] + PREFIX for m in cells))
    is_stem = np.append(data.is_stem, np.zeros(len(cells), bool))
    lexicon = first_lexicon(
        AlignedCorpus(Paradigms(data.inventory, labels, is_stem, tuple(words))), {}
    )
    found = {}
    for m in cells:
        label, before, after = data.labels[m], lexicon[prefix[m]], lexicon[m]
        if before and after:
            found[label] = [label + PREFIX], [label]
        elif before:
            found[label] = [label], []
        else:
            found[label] = [], [label]
    return found
