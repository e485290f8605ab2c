"""Listing words as exceptions, where that is shorter than bending the grammar: `excepting`."""

from collections import Counter

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.learners.joint.induction import Induced
from phonolearn.learners.joint.judging import Hypothesis, Judge

MIN_STEMS = 20
"""In a smaller table, one stem may be all the evidence for a regular pattern."""
_TRIED, _FAILING = 10, 0.5


def excepting(judge: Judge, best: Hypothesis) -> Hypothesis:
    """Take out of the judge's corpus the words that are cheaper to list, one stem's at a time."""
    pivots = judge.corpus.pivots
    if len(np.unique(pivots)) < MIN_STEMS:
        return best
    for words in _suspects(judge, best)[:_TRIED]:
        before = judge.excepted
        judge.excepted = before | words
        starts = (best.grammar, Induced())
        trial = min((judge.evaluate(best.lexicon, s) for s in starts), key=lambda one: one.length)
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
    return list({words.tobytes(): words for words in sets if words.any()}.values())
