"""Aligning underlying forms with surface words: `align_all`, and `choose_stems` on top of it.

A derivation is a row of *slots*: even ones are the gaps, odd ones the input's segments, and each
holds what is written there. The number of segments in the inventory stands for nothing.
"""

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.compiling import allocating

FAR = 1e9
# Of equal alignments, those that edit at a boundary, and then in an affix, are likelier.
_AT_EDGE, _IN_AFFIX = 0.04, 0.01


@allocating
def _fill(
    form: Ints, edge: Bools, stem: Bools, word: Ints, costs: Floats, before: Floats, after: Floats
) -> float:
    """before[i, j] is the cost of i input segments giving j; after[i, j] allows for insertion."""
    nothing = len(costs) - 1
    for i in range(len(form) + 1):
        outer = i == 0 or i == len(form) or edge[i]
        bonus = 0.0
        if i:
            bonus = _AT_EDGE * (outer or edge[i - 1]) + _IN_AFFIX * (not stem[i - 1])
        for j in range(len(word) + 1):
            best = 0.0 if i == 0 and j == 0 else FAR
            if i:
                best = after[i - 1, j] + costs[form[i - 1], nothing] - bonus
                if j:
                    change = costs[form[i - 1], word[j - 1]]
                    best = min(best, after[i - 1, j - 1] + (change - bonus if change else 0.0))
            before[i, j] = after[i, j] = best
            if j:
                insertion = costs[nothing, word[j - 1]] - _AT_EDGE * outer
                after[i, j] = min(best, after[i, j - 1] + insertion)
    return float(after[len(form), len(word)])


@allocating
def align_all(
    forms: Ints,
    edge: Bools,
    stem: Bools,
    starts: Ints,
    words: Ints,
    word_starts: Ints,
    costs: Floats,
) -> tuple[Ints, Ints, Floats, Bools]:
    """Return the slots; how much of the word precedes each slot; the costs; and which words fit.

    Word w's slots begin at 2 · starts[w] + w. It does not fit if a gap needs two segments.
    """
    nothing, count = len(costs) - 1, len(starts) - 1
    slots = np.full(2 * len(forms) + count, nothing)
    places, totals, fits = np.zeros(len(slots), np.int64), np.zeros(count), np.ones(count, np.bool_)
    size = (np.diff(starts).max() + 1, np.diff(word_starts).max() + 1)
    before, after = np.empty(size), np.empty(size)
    for w in range(count):
        a, b = starts[w], starts[w + 1]
        word, base = words[word_starts[w] : word_starts[w + 1]], 2 * a + w
        totals[w] = _fill(forms[a:b], edge[a:b], stem[a:b], word, costs, before, after)
        fits[w], j = totals[w] < FAR / 2, len(word)
        for i in range(b - a if fits[w] else -1, -1, -1):
            while after[i, j] < before[i, j] - 1e-9:
                fits[w] &= slots[base + 2 * i] == nothing
                j -= 1
                slots[base + 2 * i] = word[j]
            places[base + 2 * i] = j
            if i:
                segment = forms[a + i - 1]
                kept = after[i - 1, j - 1] + costs[segment, word[j - 1]] if j else FAR
                outer = i == b - a or edge[a + i] or edge[a + i - 1]
                bonus = _AT_EDGE * outer + _IN_AFFIX * (not stem[a + i - 1])
                if kept - (bonus if j and segment != word[j - 1] else 0) <= before[i, j] + 1e-9:
                    j -= 1
                    slots[base + 2 * i - 1] = word[j]
                places[base + 2 * i - 1] = j
    return slots, places, totals, fits


@allocating
def choose_stems(
    around: Ints,
    bounds: Ints,
    words: Ints,
    word_starts: Ints,
    weights: Floats,
    groups: Ints,
    costs: Floats,
    stored: float,
) -> tuple[Ints, Floats]:
    """Find the best stem for each group of words, among the pieces of those words.

    Word w has around[bounds[2w]:bounds[2w + 1]] before its stem, and the next run after it.
    Returns each stem as a span of `words`, and the cost of storing it and editing its words.
    """
    longest = np.diff(word_starts).max()
    size = 2 * np.diff(bounds).max() + longest + 1
    before, after = np.empty((size, longest + 1)), np.empty((size, longest + 1))
    form, edge, stem = np.empty(size, np.int64), np.zeros(size, np.bool_), np.ones(size, np.bool_)
    spans, totals = np.zeros((len(groups) - 1, 2), np.int64), np.full(len(groups) - 1, FAR)
    for g in range(len(groups) - 1):
        tried = {0}
        for w in range(groups[g], groups[g + 1]):
            first, last = word_starts[w], word_starts[w + 1]
            prefix, suffix = (
                bounds[2 * w + 1] - bounds[2 * w],
                bounds[2 * w + 2] - bounds[2 * w + 1],
            )
            for start in range(
                max(first, first + prefix - 2), first + prefix + 2 * (prefix > 0) + 1
            ):
                for end in range(
                    last - suffix - 2 * (suffix > 0), min(last, last - suffix + 2) + 1
                ):
                    key = 0
                    for at in range(start, end):
                        key = key * 1_000_003 + words[at] + 1
                    if key in tried or stored * (end - start) >= totals[g]:
                        continue
                    tried.add(key)
                    total = stored * (end - start)
                    for v in range(groups[g], groups[g + 1]):
                        n = 0
                        for at in range(bounds[2 * v], bounds[2 * v + 1]):
                            form[n], n = around[at], n + 1
                        for at in range(start, end):
                            form[n], n = words[at], n + 1
                        for at in range(bounds[2 * v + 1], bounds[2 * v + 2]):
                            form[n], n = around[at], n + 1
                        word = words[word_starts[v] : word_starts[v + 1]]
                        total += weights[v] * _fill(
                            form[:n], edge, stem, word, costs, before, after
                        )
                        if total >= totals[g]:
                            break
                    if total < totals[g] - 1e-9:
                        totals[g], spans[g, 0], spans[g, 1] = total, start, end
    return spans, totals
