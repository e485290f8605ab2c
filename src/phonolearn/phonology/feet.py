"""Feet: what a syllable may be (`syllable_shapes`), and forms that show their feet.

A *footed form* is a `Form` whose syllable-initial segments also say, in their high bits, how the
syllable is footed. `with_feet` makes one, from any number of feet or none; `without_feet` and
`feet_of` take it apart; and `write_feet` and `read_feet` spell it, as in (ˈta.ta)(ˌtaː)ta.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phonolearn.errors import InputError
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.syllables import Syllabifier

# A syllable's shape, as bits. The lowest four are left for the kinds of edge.
HEAVY, STRESSED, MAIN, SECONDARY = 16, 32, 64, 128
FOOTED, FOOT_INITIAL, FOOT_FINAL, IN_HEAD_FOOT = 256, 512, 1024, 2048
STRESS_BITS = STRESSED | MAIN | SECONDARY
FOOT_BITS = FOOTED | FOOT_INITIAL | FOOT_FINAL | IN_HEAD_FOOT
LEVELS = (0, STRESSED | MAIN, STRESSED | SECONDARY)
"""No stress, main stress and secondary stress."""

SEGMENT_BITS = 511
_UNFOOTED, _OPENS, _CONTINUES = 512, 1024, 1536

Span = tuple[int, int]
"""A foot's first and last syllables, counted from 0."""


def syllable_shapes(*, weight: bool, stress: bool, feet: bool) -> list[int]:
    """List what a syllable may be, in those respects that matter."""
    shapes = list(LEVELS) if stress else [0]
    if feet:
        shapes = [0]
        for head, level in ((IN_HEAD_FOOT, LEVELS[1]), (0, LEVELS[2])):
            first, last = FOOTED | FOOT_INITIAL | head, FOOTED | FOOT_FINAL | head
            shapes += [first | last | level, first | level, last, first, last | level]
    if weight:
        shapes += [shape | HEAVY for shape in shapes]
    return shapes


def may_follow(before: int, shape: int) -> bool:
    """Say whether two syllables in a row make whole feet. A word's edge counts as shape 0."""
    unfinished = before & FOOTED and not before & FOOT_FINAL
    continues = shape & FOOTED and not shape & FOOT_INITIAL
    if unfinished and continues:
        return (before ^ shape) & (STRESSED | IN_HEAD_FOOT) == STRESSED
    return not (unfinished or continues)


def foot_mark(shape: int) -> int:
    """Return what a footed form adds to the first segment of such a syllable."""
    if not shape & FOOTED:
        return _UNFOOTED
    return _OPENS if shape & FOOT_INITIAL else _CONTINUES


def with_feet(form: Form, starts: Sequence[int], feet: Sequence[Span]) -> Form:
    """`starts` are the places of each syllable's first segment."""
    marks = dict.fromkeys(starts, _UNFOOTED)
    for first, last in feet:
        marks[starts[last]] = _CONTINUES
        marks[starts[first]] = _OPENS
    return tuple([segment | marks.get(at, 0) for at, segment in enumerate(form)])


def without_feet(form: Form) -> Form:
    return tuple([segment & SEGMENT_BITS for segment in form])


def shows_feet(form: Form) -> bool:
    return not form or form[0] > SEGMENT_BITS


def feet_of(form: Form) -> tuple[list[int], list[Span]]:
    """Return the starts of a footed form's syllables, and its feet."""
    starts = [at for at, segment in enumerate(form) if segment > SEGMENT_BITS]
    feet: list[Span] = []
    for syllable, at in enumerate(starts):
        if form[at] & ~SEGMENT_BITS == _OPENS:
            feet.append((syllable, syllable))
        elif form[at] & ~SEGMENT_BITS == _CONTINUES:
            feet[-1] = (syllable - 1, syllable)
    return starts, feet


def syllable_starts(form: Form, syllabifier: Syllabifier) -> list[int]:
    breaks = syllabifier.breaks(np.array(form, np.int64), np.zeros(len(form), np.int64))
    return [0, *np.flatnonzero(breaks).tolist()] if form else []


def write_feet(form: Form, inventory: Inventory) -> str:
    (starts, feet), plain = feet_of(form), without_feet(form)
    parts = [inventory.spell(plain[a:b], "") for a, b in pairwise([*starts, len(form)])]
    for first, last in feet:
        parts[first] = "(" + parts[first]
        parts[last] += ")"
    return ".".join(parts).replace(").", ")").replace(".(", "(")


def unbracketed(text: str) -> str:
    """Return a typed form without the brackets of its feet."""
    return re.sub("[()]", "", text)


def read_feet(text: str, inventory: Inventory, syllabifier: Syllabifier) -> Form:
    """Read a form with any number of feet, in brackets. The inventory has its segments."""

    def segments(typed: str) -> Form:
        return inventory.number(sum(inventory.spelling.read(typed).morphs, ()))

    if not re.fullmatch(r"[^()]*(\([^()]+\)[^()]*)*", text):
        raise InputError(f'the brackets of "{text}" do not pair.\nWrite feet as in (ˈta.ta)ta.')
    form = segments(unbracketed(text))
    starts = syllable_starts(form, syllabifier)
    edges, stressed = [*starts, len(form)], inventory.plus("stress")[list(form)]
    feet = []
    for foot in re.finditer(r"\(.*?\)", text):
        # A mark of stress may stand just before its foot.
        before = unbracketed(text[: foot.start()]).rstrip("ˈˌ' ")
        start, end = len(segments(before)), len(segments(unbracketed(text[: foot.end()])))
        if start not in edges or end not in edges:
            ours = write_feet(with_feet(form, starts, []), inventory)
            raise InputError(
                f'the foot {foot[0]} of "{text}" splits a syllable of {ours}.\nMove its brackets, '
                'or list the language\'s onsets in the grammar (onsets = ["C", "s C"]).'
            )
        first, last = edges.index(start), edges.index(end) - 1
        if last - first > 1 or stressed[start:end].sum() != 1:
            raise InputError(
                f'{foot[0]} in "{text}" is not a foot.\n'
                "Give it one or two syllables, of which just one is stressed."
            )
        feet.append((first, last))
    if stressed.sum() > len(feet):
        raise InputError(f'"{text}" has a stress outside its feet.\nPut each stress in a foot.')
    return with_feet(form, starts, feet)
