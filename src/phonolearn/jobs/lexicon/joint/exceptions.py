"""Listing words as exceptions, where that is shorter than bending the grammar: `excepting`."""

from collections import Counter
from itertools import islice, repeat

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.jobs.lexicon.joint.induction import Induced
from phonolearn.jobs.lexicon.joint.judging import Hypothesis, Judge

MIN_STEMS = 20
"""In a smaller table, one stem may be all the evidence for a regular pattern."""
SIMPLE = 12
"""A grammar of so many constraints is quick to grow again."""
_TRIED, _FAILING, _MOST = 8, 0.5, 0.07


def excepting(judge: Judge, best: Hypothesis) -> Hypothesis:
    """Change the judge's exceptions, a few words at a time, wherever that is shorter."""
    corpus, size = judge.corpus, len(best.grammar.patterns)
    if judge.large or len(np.unique(corpus.pivots)) < MIN_STEMS:
        return best
    # The more processes a language has, the likelier it is that a lone word shows another.
    judge.listing = COSTS.listed + COSTS.listed_per_constraint * size
    best = judge.evaluate(best.lexicon, best.grammar)
    earlier = judge.excepted & ~corpus.copies
    restored = [earlier & (corpus.pivots == stem) for stem in np.unique(corpus.pivots[earlier])]
    few = (words for words in _suspects(judge, best) if words.sum() <= _MOST * len(words))
    for words, listed in [*zip(restored, repeat(False)), *zip(islice(few, _TRIED), repeat(True))]:
        before = judge.excepted
        judge.excepted = np.where(words, listed, before)
        starts = [best.grammar, *[Induced()] * (size <= SIMPLE)]
        trials = (judge.evaluate(best.lexicon, start, best.length) for start in starts)
        trial = min(trials, key=lambda one: one.length)
        if trial.length < best.length:
            best = trial
        else:
            judge.excepted = before
    return best


def _suspects(judge: Judge, best: Hypothesis) -> list[Bools]:
    """Return sets of words that fail, or that have an edit or a constraint nearly to themselves."""
    pivots, table = judge.corpus.pivots, judge.table(best)
    patterns, weights, _ = best.grammar
    losses = table.chances(best.grammar)[1]
    found = [(losses > _FAILING) & (judge.corpus.weights > 0.9)]
    for k, pattern in enumerate(patterns):
        if pattern not in judge.vocabulary.familiar:
            without = Induced(patterns, weights * (np.arange(len(weights)) != k))
            found.append(table.chances(without)[1] > losses + _FAILING)
    edits = best.alignment.edits
    kinds = list(zip(edits.sources.tolist(), edits.results.tolist(), strict=True))
    stems = Counter(kind for kind, _ in set(zip(kinds, pivots[edits.words].tolist(), strict=True)))
    rare = np.bincount(edits.words, [stems[kind] == 1 for kind in kinds], len(pivots))
    few = [words for words in found if 0 < len(np.unique(pivots[words])) <= 2]
    alone = np.logical_or.reduce([rare > 1, found[0], *few])
    # Several exceptions may share the machinery that they need, so they are tried together first.
    sets = [alone, rare > 1, *few, *(alone & (pivots == stem) for stem in np.unique(pivots[alone]))]
    sets = [words & ~judge.excepted for words in sets]
    return list({words.tobytes(): words for words in sets if words.any()}.values())
