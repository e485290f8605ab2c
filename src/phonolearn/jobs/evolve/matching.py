"""Counting a genome's placements in a word, in compiled code: `prepare`, then `count`.

`scores` does both for whole populations and word lists.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Ints, Ragged, runs
from phonolearn.compiling import compiled, inlined
from phonolearn.jobs.evolve.genomes import (
    ANCHORS,
    BARE,
    HEAD,
    LABELS,
    LEFT,
    LOOSE,
    OPENS,
    RIGHT,
    SIGN,
    SIZE,
    SKIP,
    Genomes,
)
from phonolearn.jobs.evolve.geometry import VARIABLE, Nodes

# What may hold of a place in a word, besides LEFT, RIGHT and HEAD. _NEVER holds of none.
_FIRST, _LAST, _FIRST_SYLLABLE, _LAST_SYLLABLE, _NEVER = (1 << bit for bit in range(3, 8))
# The columns of `Words.places`, and of `Tests.rows`; the rows' masks follow their other columns.
_SEGMENT, _HOLDS, _BEGIN, _END = range(4)
_NEEDS, _KIND, _LABELS, _MASK = range(4)
# The columns of `Tests.whole`; the node that each label stands for follows them.
_LAST_PART, _BOUND, _NODE = range(3)
_VARIABLES = len(LABELS)


class Words(NamedTuple):
    """Words as trees, end to end."""

    starts: Ints
    places: Ints
    """For each segment: its number, what holds of it, and where its syllable begins and ends."""


class Tests(NamedTuple):
    """What `prepare` works out from each genome, so that `count` need not."""

    whole: Ints
    rows: Ints


def word_trees(words: Ragged, begins: Bools, stressed: Bools) -> Words:
    """`begins` marks the segments that begin a syllable, and `stressed` is over the inventory."""
    syllable = begins.cumsum() - 1
    bounds = runs(syllable)
    begin, end, at = bounds[syllable], bounds[syllable + 1], np.arange(len(begins))
    first, last = words.starts[words.owner], words.starts[words.owner + 1]
    holds = {
        LEFT: at == begin,
        RIGHT: at + 1 == end,
        HEAD: np.bincount(syllable, stressed[words.values])[syllable] > 0,
        _FIRST: at == first,
        _LAST: at + 1 == last,
        _FIRST_SYLLABLE: begin == first,
        _LAST_SYLLABLE: end == last,
    }
    bits = sum(bit * where for bit, where in holds.items())
    return Words(words.starts, np.column_stack((words.values, bits, begin, end)))


def blank_tests(genomes: Genomes, nodes: Nodes) -> Tests:
    count, rows = genomes.flags.shape
    return Tests(
        np.zeros((count, _NODE + _VARIABLES), np.int64),
        np.zeros((count, rows, _MASK + nodes.masks.shape[2]), np.int64),
    )


@inlined
def prepare(genomes: Genomes, g: int, nodes: Nodes, tests: Tests) -> None:
    size, whole, rows = genomes.word[g, SIZE], tests.whole, tests.rows
    whole[g, _LAST_PART] = whole[g, _BOUND] = 0
    unit = used = clash = 0
    for r in range(size):
        flags = genomes.flags[g, r]
        needs = labels = 0
        if flags & OPENS:
            unit = flags
            needs = flags & (LEFT | HEAD) | (LEFT if flags & BARE else 0)
            if flags & SKIP:
                whole[g, _LAST_PART] = r
        if (r + 1 == size or genomes.flags[g, r + 1] & OPENS) and not unit & BARE:
            needs |= unit & RIGHT
        if r == 0 and genomes.word[g, ANCHORS] & LEFT:
            needs |= _FIRST if unit & LOOSE else _FIRST_SYLLABLE
        if r + 1 == size and genomes.word[g, ANCHORS] & RIGHT:
            needs |= _LAST if unit & LOOSE else _LAST_SYLLABLE
        for w in range(nodes.masks.shape[2]):
            mask = -1
            for node in range(len(nodes.end)):
                mask &= nodes.masks[node, min(genomes.states[g, r, node], VARIABLE), w]
            rows[g, r, _MASK + w] = mask
        for node in range(len(nodes.end)):
            label = genomes.states[g, r, node] - VARIABLE
            if label >= 0:
                if used >> label & 1:
                    whole[g, _BOUND] |= 1 << label
                    clash |= whole[g, _NODE + label] != node
                whole[g, _NODE + label] = node
                used |= 1 << label
                labels |= 1 << label
        rows[g, r, _NEEDS], rows[g, r, _LABELS] = needs, labels
        rows[g, r, _KIND] = flags & (OPENS | SKIP) | unit & LOOSE
    # One variable on two different nodes can never be bound.
    if clash:
        rows[g, whole[g, _LAST_PART], _NEEDS] |= _NEVER


@inlined
def count(
    size: int, g: int, tests: Tests, binding: Ints, places: Ints, start: int, stop: int, at: Ints
) -> int:
    """Return the placements of a prepared genome in the word at places[start:stop].

    `at` is scratch space, (2, rows). The part after the last skip is placed first, since each of
    its placements counts once if the earlier parts can be placed at all.
    """
    if size == 0:
        return 1
    whole, rows = tests.whole, tests.rows
    last_part = r = whole[g, _LAST_PART]
    q, limit, total = start, stop, 0
    while True:
        needs = rows[g, r, _NEEDS]
        while q < limit:
            segment = places[q, _SEGMENT]
            fits = rows[g, r, _MASK + (segment >> 6)] >> (segment & 63) & 1
            if fits and places[q, _HOLDS] & needs == needs:
                break
            q += 1
        if q >= limit:
            if r == last_part:
                return total
            r = r - 1 if r else size - 1
        else:
            at[0, r], at[1, r] = q, limit
            following = r + 1 if r + 1 < size else 0
            if following != last_part:
                q, limit = _window(rows, g, r, following, places, q, start, stop)
                if following < last_part:
                    # A syllable takes up all its segments, on either side of a skip.
                    edge = at[0, last_part]
                    if not rows[g, last_part, _KIND] & rows[g, following, _KIND] & LOOSE:
                        edge = places[edge, _BEGIN]
                    limit = min(limit, edge)
                r = following
                continue
            if _agrees(size, g, tests, binding, places, at):
                total += 1
                r = size - 1
        q, limit = at[0, r] + 1, at[1, r]


@inlined
def _window(
    rows: Ints, g: int, r: int, following: int, places: Ints, q: int, start: int, stop: int
) -> tuple[int, int]:
    """Return the range of places for the following row, when row r is at q."""
    kind = rows[g, following, _KIND]
    if following == 0:
        return start, stop
    if not kind & OPENS:
        return q + 1, min(q + 2, places[q, _END])
    cursor = q + 1 if rows[g, r, _KIND] & LOOSE else places[q, _END]
    if cursor == stop or kind & LOOSE:
        return cursor, stop if kind & SKIP else min(cursor + 1, stop)
    on_edge = places[cursor, _HOLDS] & LEFT
    if kind & SKIP:
        return cursor if on_edge else places[cursor, _END], stop
    return cursor, places[cursor, _END] if on_edge else cursor


@inlined
def _agrees(size: int, g: int, tests: Tests, binding: Ints, places: Ints, at: Ints) -> bool:
    for label in range(_VARIABLES):
        if tests.whole[g, _BOUND] >> label & 1:
            node, bound = tests.whole[g, _NODE + label], -1
            for r in range(size):
                if tests.rows[g, r, _LABELS] >> label & 1:
                    value = binding[node, places[at[0, r], _SEGMENT]]
                    if bound >= 0 and value != bound:
                        return False
                    bound = value
    return True


@compiled
def score_word(
    genomes: Genomes,
    members: Ints,
    tests: Tests,
    binding: Ints,
    words: Words,
    word: int,
    at: Ints,
    out: NDArray[np.int32],
) -> None:
    """Put in `out` the signed count of each of these prepared genomes."""
    start, stop = words.starts[word], words.starts[word + 1]
    for i in range(len(members)):
        g = members[i]
        placements = count(genomes.word[g, SIZE], g, tests, binding, words.places, start, stop, at)
        out[i] = genomes.word[g, SIGN] * placements


@compiled
def prepare_all(genomes: Genomes, members: Ints, nodes: Nodes, tests: Tests) -> None:
    for g in members:
        prepare(genomes, g, nodes, tests)


@compiled
def _score_words(
    genomes: Genomes,
    members: Ints,
    tests: Tests,
    binding: Ints,
    words: Words,
    which: Ints,
    at: Ints,
    out: NDArray[np.int32],
) -> None:
    for i in range(len(which)):
        score_word(genomes, members, tests, binding, words, which[i], at, out[i])


def score_words(
    genomes: Genomes, members: Ints, tests: Tests, binding: Ints, words: Words, which: Ints
) -> NDArray[np.int32]:
    out = np.empty((len(which), len(members)), np.int32)
    _score_words(genomes, members, tests, binding, words, which, scratch(genomes), out)
    return out


def scratch(genomes: Genomes) -> Ints:
    return np.empty((2, genomes.flags.shape[1]), np.int64)


def scores(genomes: Genomes, nodes: Nodes, words: Words, which: Ints) -> NDArray[np.int32]:
    """Return each genome's sign times its placements in these words: (words, genomes)."""
    tests, members = blank_tests(genomes, nodes), np.arange(len(genomes.word))
    prepare_all(genomes, members, nodes, tests)
    return score_words(genomes, members, tests, nodes.binding, words, which)
