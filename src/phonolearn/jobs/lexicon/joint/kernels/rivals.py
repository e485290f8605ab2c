"""Each word's near rivals, as the *events* by which they differ from it: `list_rivals`.

An event is a window of three output segments on some tier, or an edit with its input context. It is
packed in one integer: four fields, then flags, then its kind. With n segments, n in a field is the
edge of the word (or, as a result, deletion), and n + 1 is beyond it (or insertion).
"""

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Ints
from phonolearn.compiling import allocating, compiled

SURFACE, VOWELS, CONSONANTS, EDITS = range(4)
KINDS = 4
FIELD, FLAGS, KIND = 10, 40, 54
# A window's fields are its segments in order. Its flags are about the last, or the middle one.
FINAL, EDGE_BEFORE, EDGE_AFTER, ENDS_SYLLABLE, EDGE_BEFORE_MIDDLE = range(5)
# An edit's fields, and its further flags.
TARGET, RESULT, PREVIOUS, NEXT = range(4)
IN_STEM, IN_AFFIX, IN_FIRST, IN_ONSET = range(5, 9)
# Whether the input segment two before, or two after, is accented or is not.
ACCENT_BEFORE, PLAIN_BEFORE, ACCENT_AFTER, PLAIN_AFTER = range(9, 13)
_NEAR = 4


@compiled
def _windows(
    slots: Ints, edge: Bools, vowel: Bools, out: Ints, marks: Ints, keys: Ints, sizes: Ints
) -> int:
    """Fill in each tier's windows for a derivation, and return a hash of its output."""
    nothing, n, pending, code = len(vowel), 0, True, 0
    for s in range(len(slots)):
        # A segment inserted between morphemes has an edge on each side.
        pending |= s >> 1 == len(edge) or edge[s >> 1]
        if slots[s] != nothing:
            out[n], marks[n], pending = slots[s], pending, False
            n, code = n + 1, code * 1_000_003 + slots[s] + 1
    marks[n] = True
    for kind in range(EDITS):
        one, two, count, nucleus = nothing + 1, nothing, 0, False
        for i in range(n):
            if kind != SURFACE and vowel[out[i]] != (kind == VOWELS):
                continue
            flags = 0
            if kind == SURFACE:
                nucleus |= vowel[out[i]]
                onset = i + 2 < n and not vowel[out[i + 1]] and vowel[out[i + 2]]
                hiatus = i + 1 < n and vowel[out[i]] and vowel[out[i + 1]]
                ends = i + 1 == n or (nucleus and (onset or hiatus))
                flags = marks[i] << EDGE_BEFORE | marks[i + 1] << EDGE_AFTER | ends << ENDS_SYLLABLE
                flags |= (marks[i - 1] if i else 0) << EDGE_BEFORE_MIDDLE
            keys[kind, count] = (
                one | two << FIELD | out[i] << 2 * FIELD | flags << FLAGS | kind << KIND
            )
            one, two, count = two, out[i], count + 1
        if count:
            keys[kind, count - 1] |= 1 << FLAGS + FINAL
        sizes[kind] = count
    return code


@compiled
def _contexts(
    form: Ints, edge: Bools, stem: Bools, vowel: Bools, accent: Ints, contexts: Ints
) -> None:
    """Fill in all of each slot's edit event but its result, as the engine reads positions."""
    nothing, n = len(vowel), len(form)
    second, vowels = n, 0
    for i in range(n):
        vowels += vowel[form[i]]
        if vowels == 2 and second == n:
            second = i if vowel[form[i - 1]] else i - 1
    for s in range(2 * n + 1):
        # The input segments before and after the slot, and those whose position it shares.
        left, right = s // 2 - 1, (s + 1) // 2
        low, high = (left + 1, left + 1) if s & 1 else (max(left, 0), min(right, n - 1))
        flags = (left < 0 or left + 1 == n or edge[left + 1]) << EDGE_BEFORE
        flags |= (right == n or right == 0 or edge[right]) << EDGE_AFTER
        if n:
            flags |= (stem[low] and stem[high]) << IN_STEM | (high < second) << IN_FIRST
            flags |= (not stem[low] and not stem[high]) << IN_AFFIX
        if s & 1 and not vowel[form[low]]:
            initial = True
            for i in range(low):
                initial &= not vowel[form[i]]
            flags |= (initial or (right < n and vowel[form[right]])) << IN_ONSET
        for at, flag in ((left - 1, ACCENT_BEFORE), (right + 1, ACCENT_AFTER)):
            if 0 <= at < n and accent[form[at]]:
                flags |= 1 << flag + (accent[form[at]] < 0)
        previous, following = (
            form[left] if left >= 0 else nothing,
            form[right] if right < n else nothing,
        )
        contexts[s] = previous << PREVIOUS * FIELD | following << NEXT * FIELD | flags << FLAGS
        contexts[s] |= EDITS << KIND


@allocating
def _variants(
    observed: Ints, faithful: Ints, edge: Bools, vowel: Bools, edits: Bools, anywhere: bool
) -> list[Ints]:
    """List one more edit to the winner; an edit undone, with another near it; and runs undone."""
    nothing, size = len(vowel), len(observed)
    found = [observed.copy()]
    made = np.flatnonzero(observed != faithful)
    for undone in range(-1, len(made)):
        base, low, high = observed.copy(), 0, size
        if undone >= 0:
            at = made[undone]
            base[at], low, high = faithful[at], max(0, at - _NEAR), min(size, at + _NEAR + 1)
            for side in (made[:undone], made[undone + 1 :], made):
                found.append(base.copy())
                found[-1][side] = faithful[side]
            # The next vowel on each side is near on its tier, however many consonants intervene.
            while low and not (faithful[low] < nothing and vowel[faithful[low]] and low < at):
                low -= 1
            while high < size and not (faithful[high - 1] < nothing and vowel[faithful[high - 1]]):
                high += 1
        for s in range(low, high):
            site = s & 1 or anywhere or s == 0 or s == size - 1 or edge[s >> 1]
            for result in range(nothing + 1 if site else 0):
                if result != base[s] and (edits[faithful[s], result] or result == faithful[s]):
                    found.append(base.copy())
                    found[-1][s] = result
    return found


@allocating
def list_rivals(
    forms: Ints,
    edge: Bools,
    stem: Bools,
    starts: Ints,
    slots: Ints,
    fits: Bools,
    extra: Ints,
    extra_starts: Ints,
    vowel: Bools,
    accent: Ints,
    edits: Bools,
    anywhere: bool,
    keep: bool,
) -> tuple[Ints, Ints, NDArray[np.int32], NDArray[np.int8], Ints, Ints]:
    """`slots` derive the words; extra[extra_starts[w]:extra_starts[w + 1]] are more rivals of w.

    Returns where each word's rivals start; where each rival's entries of each kind start; the
    entries' events and signs (+1 if the rival has it); the events; and, to `keep`, rivals' slots.
    """
    nothing, longest = len(vowel), 2 * np.diff(starts).max() + 3
    out, marks, contexts = (
        np.empty(longest, np.int64),
        np.empty(longest, np.int64),
        np.empty(longest, np.int64),
    )
    own, other = np.empty((EDITS, longest), np.int64), np.empty((EDITS, longest), np.int64)
    own_sizes, sizes = np.empty(EDITS, np.int64), np.empty(EDITS, np.int64)
    word_starts, entry_starts, entries, kept = [0], [0], [0], [0]
    entries.pop()
    kept.pop()
    for w in range(len(fits)):
        a, b = starts[w], starts[w + 1]
        observed, faithful = slots[2 * a + w : 2 * b + w + 1], np.full(2 * (b - a) + 1, nothing)
        faithful[1::2] = forms[a:b]
        rivals = _variants(observed, faithful, edge[a:b], vowel, edits, anywhere)
        for at in range(extra_starts[w], extra_starts[w + 1], len(observed)):
            rivals.append(extra[at : at + len(observed)].copy())
        spelt = _windows(observed, edge[a:b], vowel, out, marks, own, own_sizes)
        _contexts(forms[a:b], edge[a:b], stem[a:b], vowel, accent, contexts)
        seen = {0}
        for rival in rivals:
            code = 1
            for result in rival:
                code = code * 1_000_003 + result
            if (
                not fits[w]
                or code in seen
                or _windows(rival, edge[a:b], vowel, out, marks, other, sizes) == spelt
            ):
                continue
            seen.add(code)
            for kind in range(EDITS):
                head, tail, shorter = 0, 0, min(own_sizes[kind], sizes[kind])
                while head < shorter and own[kind, head] == other[kind, head]:
                    head += 1
                while (
                    head + tail < shorter
                    and own[kind, own_sizes[kind] - tail - 1] == other[kind, sizes[kind] - tail - 1]
                ):
                    tail += 1
                for i in range(head, own_sizes[kind] - tail):
                    entries.append(~own[kind, i])  # noqa: PERF401
                for i in range(head, sizes[kind] - tail):
                    entries.append(other[kind, i])  # noqa: PERF401
                entry_starts.append(len(entries))
            for s in range(len(rival)):
                for side in range(2 if rival[s] != observed[s] else 0):
                    result = rival[s] if side else observed[s]
                    if result != faithful[s]:
                        fields = (
                            faithful[s] | result << FIELD
                            if s & 1
                            else result | (nothing + 1) << FIELD
                        )
                        entries.append(contexts[s] | fields if side else ~(contexts[s] | fields))
                if keep:
                    kept.append(rival[s])
            entry_starts.append(len(entries))
        word_starts.append(len(entry_starts) // KINDS)

    signed = np.array(entries)
    numbers, events = number(np.where(signed < 0, ~signed, signed))
    signs = np.where(signed < 0, -1, 1).astype(np.int8)
    return np.array(word_starts), np.array(entry_starts), numbers, signs, events, np.array(kept)


@allocating
def number(keys: Ints) -> tuple[NDArray[np.int32], Ints]:
    """Number the distinct keys, by open addressing. Returns the numbers, and those keys."""
    bits = 8
    table = np.full(1 << bits, -1, np.int32)
    numbers, distinct, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), 0
    for i in range(len(keys)):
        if 3 * count > len(table):
            bits += 2
            table = np.full(1 << bits, -1, np.int32)
            for old in range(count):
                table[_slot(table, distinct, distinct[old], bits)] = old
        at = _slot(table, distinct, keys[i], bits)
        if table[at] < 0:
            table[at], distinct[count] = count, keys[i]
            count += 1
        numbers[i] = table[at]
    return numbers, distinct[:count].copy()


@compiled
def _slot(table: NDArray[np.int32], distinct: Ints, key: int, bits: int) -> int:
    mask = (1 << bits) - 1
    at = (key * 0x1E3779B97F4A7C15) >> (63 - bits) & mask
    while table[at] >= 0 and distinct[table[at]] != key:
        at = (at + 1) & mask
    return at
