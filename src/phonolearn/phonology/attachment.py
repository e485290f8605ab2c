"""Where an affix stands and what it copies, its `Attachment`; and building words, `Affixer`.

A word is built from its stem outward, before any phonology: first the affixes that count from the
left edge, and then those that count from the right. Each works on its *base*, which is the stem
with the affixes of that side so far.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.phonology.inventory import Form, Inventory

# The search's kernels shift the first three bits, so the others are out of their way.
VOWEL, OBSTRUENT, APPROXIMANT, LONG, STRESS = 1, 2, 4, 1 << 16, 1 << 17

# A point of a base is one of these vowels plus one of the spots about it, or one of the last four.
FIRST, SECOND, FOOT, STRESSED, PENULT, LAST = range(0, 96, 16)
ONSET, C_BEFORE, BEFORE, AFTER, C_AFTER, CODA, START, END, INITIAL_C, FINAL_C = range(10)

PREFIX, SUFFIX = "prefix", "suffix"
SITES = {
    PREFIX: START,
    SUFFIX: END,
    "after the first onset": FIRST + BEFORE,
    "before the last vowel": LAST + BEFORE,
    "after the first consonant": INITIAL_C,
    "before the last syllable": LAST + ONSET,
    "after the first syllable": FIRST + CODA,
    "after the first vowel": FIRST + AFTER,
    "after the last vowel": LAST + AFTER,
    "before the stressed syllable": STRESSED + ONSET,
    "before the penultimate syllable": PENULT + ONSET,
    "after the first foot": FOOT + CODA,
    "after the stressed syllable": STRESSED + CODA,
}
"""In both tables the commoner come first, and win a tie."""
COPIES = {
    "whole": (START, END),
    "first CV": (START, FIRST + AFTER),
    "first C": (START, INITIAL_C),
    "first CVC": (START, FIRST + C_AFTER),
    "first syllable": (START, FIRST + CODA),
    "last syllable": (LAST + ONSET, END),
    "last CV": (LAST + ONSET, LAST + AFTER),
    "last C": (FINAL_C, END),
    "last VC": (LAST + BEFORE, END),
    "last CVC": (LAST + C_BEFORE, END),
    "first onset": (START, FIRST + BEFORE),
    "first C and V": (START, INITIAL_C, FIRST + BEFORE, FIRST + AFTER),
    "first CVCV": (START, SECOND + AFTER),
    "first two syllables": (START, SECOND + CODA),
    "last two syllables": (PENULT + ONSET, END),
    "stressed CV": (STRESSED + ONSET, STRESSED + AFTER),
    "penultimate CV": (PENULT + ONSET, PENULT + AFTER),
    "first VC": (FIRST + BEFORE, FIRST + C_AFTER),
    "all but the first onset": (FIRST + BEFORE, END),
    "all but the first CV": (FIRST + AFTER, END),
}
"""The points between which each copies."""

_KEPT, _BEAM = 4, 8
_LONGEST_INSIDE = 8


class Attachment(NamedTuple):
    site: str
    """One of `SITES`."""
    copy: str = ""
    """One of `COPIES`, in a reduplicant."""
    copy_first: bool = True
    """The affix's own segments follow the copy."""

    @property
    def inside(self) -> bool:
        return self.site not in (PREFIX, SUFFIX)

    @property
    def from_right(self) -> bool:
        return self.site == SUFFIX or SITES[self.site] >= PENULT

    @property
    def kind(self) -> str:
        return "reduplicant" if self.copy else "infix"


class Affix(NamedTuple):
    attachment: Attachment
    form: Form
    """Its own segments, besides any copy."""


Attachments = tuple[Attachment | None, ...]
"""For each morpheme of a word; None for a stem, prefix or suffix. If all are None, it is empty."""


class Piece(NamedTuple):
    place: int
    """Its morpheme's, among those of the word."""
    form: Form
    copied: bool = False


def sounds_of(inventory: Inventory) -> Ints:
    column = inventory.column("sonorant")
    obstruent = (
        np.zeros(len(inventory), bool) if column is None else inventory.values[:, column] < 0
    )
    consonant = OBSTRUENT * obstruent + APPROXIMANT * inventory.plus("approximant")
    long = inventory.plus("long") | inventory.plus("diphthong")
    vowel = VOWEL + LONG * long + STRESS * inventory.plus("stress")
    return np.where(inventory.plus("syllabic"), vowel, consonant)


def point(sounds: Any, start: int, end: int, code: int) -> int:
    """Return a point of the base `sounds[start:end]`. The search compiles this function too.

    An onset is one consonant, or an obstruent and an approximant. A foot is an iamb: one syllable
    if that is heavy, and otherwise two. There, any cluster closes a syllable.
    """
    which, spot = code & ~15, code & 15
    if spot == START or start == end:
        return start
    if spot == END:
        return end
    if spot == INITIAL_C:
        return start if sounds[start] & VOWEL else start + 1
    if spot == FINAL_C:
        return end if sounds[end - 1] & VOWEL else end - 1
    first = vowel = last = -1
    for i in range(start, end):
        if not sounds[i] & VOWEL:
            continue
        if first < 0:
            first = vowel = i
        elif which >= PENULT:
            vowel = i if which == LAST else last
        elif which == STRESSED:
            vowel = i if sounds[i] & STRESS and not sounds[vowel] & STRESS else vowel
        elif which != FIRST and last == first:
            heavy = sounds[first] & LONG or i > first + 2
            vowel = first if which == FOOT and heavy else i
        last = i
    if vowel < 0:
        return start if spot <= C_BEFORE else end
    if spot == CODA:
        if vowel == last:
            return end
        vowel, spot = vowel + 1, ONSET
        while not sounds[vowel] & VOWEL:
            vowel += 1
    if spot >= BEFORE:
        closed = spot == C_AFTER and vowel + 1 < end and not sounds[vowel + 1] & VOWEL
        return vowel + (spot != BEFORE) + (1 if closed else 0)
    if spot == ONSET and vowel == first:
        return start
    if vowel == start or sounds[vowel - 1] & VOWEL:
        return vowel
    whole = spot == ONSET and which != FOOT
    cluster = whole and sounds[vowel - 1] & APPROXIMANT and sounds[vowel - 2] & OBSTRUENT
    return vowel - 2 if cluster else vowel - 1


@cache
def steps(stems: tuple[bool, ...], attachments: Attachments) -> list[tuple[int, Attachment]]:
    """Return each morpheme's place and attachment, in the order in which they are put in.

    An affix that is glossed on the other side of the stem goes next to the stem. An infix goes in
    after any copy next to it is made, as in Tagalog s-um-u-sulat.
    """
    plain = [place for place, own in enumerate(attachments) if not own] or [0]
    roots = [place for place in plain if stems[place]] or plain[:1]
    core = [place for place in plain if roots[0] <= place <= roots[-1]]
    found = [(place, Attachment(SUFFIX)) for place in core]
    for right in (False, True):
        own = []
        for place in (place for place in range(len(stems)) if place not in core):
            attachment = attachments[place] or Attachment(SUFFIX if place > core[0] else PREFIX)
            if attachment.from_right == right:
                own.append((place, attachment))
        own = own if right else own[::-1]
        for _, run in groupby(own, key=lambda step: bool(attachments[step[0]])):
            found += sorted(run, key=lambda step: not step[1].copy)
    return found


class Affixer:
    def __init__(self, inventory: Inventory) -> None:
        self._sounds: list[int] = sounds_of(inventory).tolist()

    def site(self, base: Form, site: str) -> int:
        return point([self._sounds[one] for one in base], 0, len(base), SITES[site])

    def copy(self, base: Form, copy: str) -> Form:
        sounds = [self._sounds[one] for one in base]
        points = [point(sounds, 0, len(base), code) for code in COPIES.get(copy, ())]
        return sum((base[a:b] for a, b in zip(points[::2], points[1::2], strict=True)), ())

    def pieces(
        self, forms: Sequence[Form], stems: Sequence[bool], attachments: Attachments
    ) -> list[Piece]:
        """Return a word's pieces in the order in which they are heard. Some may be empty."""
        if not attachments:
            return [Piece(place, form) for place, form in enumerate(forms)]
        found: list[Piece] = []
        core = 0
        for place, own in steps(tuple(stems), attachments):
            start = core if own.from_right else 0
            base = sum((piece.form for piece in found), ())[start:]
            new, at = [Piece(place, forms[place])], start + self.site(base, own.site)
            if own.copy:
                new.insert(not own.copy_first, Piece(place, self.copy(base, own.copy), True))
            if own.site == PREFIX or at < core:
                core += sum(len(piece.form) for piece in new)
            if own.site == SUFFIX:
                found += new
            else:
                found = _inserted(found, at, new, late=own.from_right)
        return found

    def morphs(
        self, forms: Sequence[Form], stems: Sequence[bool], attachments: Attachments
    ) -> tuple[tuple[Form, ...], tuple[bool, ...]]:
        """Return the input to the phonology, and which of its morphs are of stems."""
        if not attachments:
            return tuple(forms), tuple(stems)
        pieces = heard(self.pieces(forms, stems, attachments))
        return tuple([one.form for one in pieces]), tuple([stems[one.place] for one in pieces])

    def stems_in(
        self, word: Form, forms: Sequence[Form], stems: Sequence[bool], attachments: Attachments
    ) -> list[Form]:
        """Return what may be left of a word when its affixes are taken out, the likeliest first."""
        order = steps(tuple(stems), attachments)
        left = sum(len(forms[place]) for place, own in order if own.site == PREFIX)
        found = {word: 0}
        for place, own in order[:0:-1]:
            start, shorter = left * own.from_right, dict[Form, int]()
            for form, faults in found.items():
                bases = self._bases(form[start:], Affix(own, forms[place]))
                for more, base in sorted(bases)[:_KEPT]:
                    rest = form[:start] + base
                    shorter[rest] = min(faults + more, shorter.get(rest, faults + more))
            found = dict(sorted(shorter.items(), key=lambda pair: pair[1])[:_BEAM]) or found
        return list(found)

    def _bases(self, word: Form, affix: Affix) -> set[tuple[int, Form]]:
        """Return the word less a stretch that may be the affix, with how unlike it that is."""
        (own, fixed), found = affix, set()
        most = 1 + len(fixed) + bool(own.copy) * (_LONGEST_INSIDE if own.inside else len(word))
        for size in range(max(len(fixed) - 1, 0), min(most + 1, len(word))):
            edge = 0 if own.site == PREFIX else len(word) - size
            for at in range(len(word) - size + 1) if own.inside else [edge]:
                base = word[:at] + word[at + size :]
                if (slip := abs(self.site(base, own.site) - at)) <= 1:
                    copy, taken = self.copy(base, own.copy), word[at : at + size]
                    wanted = copy + fixed if own.copy_first else fixed + copy
                    unlike = min(sum(map(ne, wanted[::way], taken[::way])) for way in (1, -1))
                    found.add((slip + unlike + abs(len(wanted) - size), base))
        return found


def heard(pieces: Sequence[Piece]) -> list[Piece]:
    """Leave out the empty pieces, and join a morpheme that nothing then divides."""
    runs = groupby((one for one in pieces if one.form), key=lambda one: (one.place, one.copied))
    found = [Piece(place, sum((one.form for one in run), ()), copy) for (place, copy), run in runs]
    return found or list(pieces[:1])


def gathered(pieces: Sequence[Piece], count: int) -> tuple[Form, ...]:
    """Return each morpheme's own segments."""
    morphs: list[Form] = [()] * count
    for place, form, copied in pieces:
        morphs[place] += () if copied else form
    return tuple(morphs)


def _inserted(pieces: list[Piece], at: int, new: list[Piece], *, late: bool) -> list[Piece]:
    """If `late`, the new pieces go after any empty ones at that point."""
    for i, piece in enumerate(pieces):
        if not at and (piece.form or not late):
            return [*pieces[:i], *new, *pieces[i:]]
        if at < len(piece.form):
            head, tail = (piece._replace(form=own) for own in (piece.form[:at], piece.form[at:]))
            return [*pieces[:i], head, *new, tail, *pieces[i + 1 :]]
        at -= len(piece.form)
    return [*pieces, *new]
