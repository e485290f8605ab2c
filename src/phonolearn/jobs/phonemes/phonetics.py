"""Where each sound stands in the IPA's charts (`ChartCell`), and how unlike two are (`unlikeness`).

A count of features is a poor guide to likeness, since one gesture may change five: b → β̞. So the
distance is taken along the charts' rows and columns, with 1 for a usual step such as p → f.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.jobs.phonemes.sounds import Sounds
from phonolearn.phonology import ipa
from phonolearn.phonology.features import dependents
from phonolearn.phonology.inventory import Inventory

PLACES = (
    *("bilabial", "labiodental", "dental", "alveolar", "postalveolar", "retroflex", "palatal"),
    *("velar", "labial-velar", "uvular", "pharyngeal", "glottal"),
)
MANNERS = (
    *("stop", "implosive", "click", "affricate", "fricative", "lateral fricative", "nasal"),
    *("trill", "tap", "lateral", "approximant"),
)
BACKNESSES = ("front", "central", "back")
HEIGHTS = ("high", "near-high", "mid", "low-mid", "low", "diphthong")

# Any two manners or places that are not listed are FAR apart.
_NEAR_MANNERS = """
    stop affricate .5, stop implosive .5, stop fricative 1, affricate fricative .5, stop tap 1,
    stop trill 1.25, stop lateral 1.25, stop approximant 1.25, stop nasal 1.5, implosive nasal 1,
    affricate approximant 1, fricative approximant .5, fricative trill 1.25, fricative tap 1.25,
    fricative lateral-fricative 1, lateral-fricative lateral .5, nasal lateral 1.25, nasal tap 1.5,
    nasal approximant 1.5, trill tap .25, trill lateral .75, tap lateral .75, trill approximant 1,
    tap approximant .75, lateral approximant 1.25, implosive tap 1, implosive approximant 1.25
"""
_NEAR_PLACES = """
    bilabial labiodental .25, bilabial labial-velar .5, labiodental labial-velar .5,
    dental alveolar .25, dental postalveolar .5, dental retroflex .75, dental palatal .75,
    alveolar postalveolar .5, alveolar retroflex .5, alveolar palatal .75,
    postalveolar retroflex .5, postalveolar palatal .25, retroflex palatal 1, postalveolar velar 1,
    palatal velar .5, velar labial-velar .5, velar uvular .5, uvular pharyngeal .5,
    palatal uvular 1, palatal labial-velar 1.25, pharyngeal glottal .5
"""
FAR = 2.5
# A nasal readily takes any place, and a voiceless obstruent loses or gains one.
_PLACELESS, _PLAIN_NASAL = 1.25, 0.75
_VOICING, _DETAIL, _GLIDING = 0.5, 0.25, 0.5
# Glides and vowels are complementary wherever syllables are simple, which shows nothing.
_OWN_LETTER = 1.5
_HEIGHT_STEP, _BACKNESS_STEP, _ROUNDING = 0.3, 0.5, 0.5
_SECONDARY = (
    *("spread", "constricted", "prenasal", "unreleased", "nasalrelease", "vowelrelease", "long"),
    *("halflong", "overlong", "extrashort", "palatalized", "pharyngeal", "rhotic"),
)
_SHADES = ("advanced", "retracted", "raised", "lowered")
# With a chart of the user's own, its features may be all that there is to go by.
_PER_FEATURE = 0.2


class ChartCell(NamedTuple):
    row: str
    column: str


def cell_of(sounds: Sounds, sound: int) -> ChartCell:
    has = _features(sounds, sound)
    return _vowel_cell(has) if has("syllabic") and not has("consonantal") else _consonant_cell(has)


def markedness(sounds: Sounds, basic: int, derived: int) -> float:
    """Count the ways in which a basic sound is the less ordinary of the two.

    The IPA gave Roman letters with no diacritics to the commonest sounds.
    """
    old, new = _features(sounds, basic), _features(sounds, derived)
    names = [
        sounds.inventory.spelling.identify(sounds.names[one]) or "" for one in (basic, derived)
    ]
    letters = [ipa.letters_of(name).replace("ɡ", "g") for name in names]
    if not all(letters):
        return 0
    marks = [{*name} - {*ipa.letters_of(name), ipa.TIE} for name in names]
    roman = [own.isascii() and len(own) == 1 for own in letters]
    slight = (roman[1] and not roman[0]) + (old("continuant") and not new("continuant"))
    voiced = old("voice") and not old("sonorant") and not new("voice")
    return len(marks[0] - marks[1]) + voiced + slight / 2


def gestures(inventory: Inventory) -> Ints:
    """Return each segment's features, and one more: whether it is palatal, as i and ʃ are."""
    plus = inventory.plus
    palatal = plus("front") | (plus("coronal") & plus("distributed") & ~plus("anterior"))
    return np.column_stack((inventory.values, np.where(palatal, 1, -1)))


def unlikeness(sounds: Sounds) -> Floats:
    """Return the distance between each two sounds."""
    inventory, size = sounds.inventory, len(sounds)
    accent = {inventory.column(name) for name in dependents("Accent")}
    columns = [c for c in range(len(inventory.features)) if c not in accent]
    values = inventory.values[sounds.first][:, columns]
    found = _PER_FEATURE * (values[:, None] * values < 0).sum(axis=2)
    features = [_features(sounds, sound) for sound in range(size)]
    cells = [cell_of(sounds, sound) for sound in range(size)]
    letters = [ipa.letters_of(inventory.spelling.identify(name) or name) for name in sounds.names]
    for a, b in product(range(size), repeat=2):
        if a < b:
            charted = _distance(features[a], features[b], cells[a], cells[b])
            if sounds.vowel[a] != sounds.vowel[b] and letters[a] != letters[b]:
                charted += _OWN_LETTER
            found[a, b] = found[b, a] = max(found[a, b], charted)
    return np.asarray(found)


Has = Callable[[str], bool]


def _features(sounds: Sounds, sound: int) -> Has:
    inventory, segment = sounds.inventory, sounds.first[sound]
    names = dependents("Root")
    return frozenset(name for name in names if inventory.plus(name)[segment]).__contains__


def _vowel_cell(has: Has, *, nucleus: bool = False) -> ChartCell:
    column = "front" if has("front") else "back" if has("back") else "central"
    if has("diphthong") and not nucleus:
        return ChartCell("diphthong", column)
    if has("low"):
        return ChartCell("low", column)
    if has("high"):
        return ChartCell("high" if has("tense") else "near-high", column)
    return ChartCell("mid" if has("tense") else "low-mid", column)


def _consonant_cell(has: Has) -> ChartCell:
    return ChartCell(_manner(has), _place(has))


def _manner(has: Has) -> str:
    for name in ("click", "implosive", "trill", "tap"):
        if has(name):
            return name
    if has("nasal") and not has("continuant"):
        return "nasal"
    if has("sonorant"):
        return "lateral" if has("lateral") else "approximant"
    if has("continuant"):
        return "lateral fricative" if has("lateral") else "fricative"
    return "affricate" if has("delayedrelease") else "stop"


def _place(has: Has) -> str:
    if has("coronal"):
        if has("anterior"):
            if has("distributed"):
                return "palatal" if has("dorsal") and not has("palatalized") else "dental"
            return "alveolar"
        if not has("distributed"):
            return "retroflex"
        return "palatal" if has("dorsal") and not has("palatalized") else "postalveolar"
    if has("labial") and not has("round") and (has("palatalized") or not has("dorsal")):
        return "labiodental" if has("labiodental") else "bilabial"
    if not has("dorsal"):
        return "bilabial" if has("labial") and has("consonantal") else "glottal"
    if not has("consonantal") and has("front"):
        return "palatal"
    if has("labial") and not (has("round") and has("consonantal")):
        return "labial-velar"
    return "velar" if has("high") else "pharyngeal" if has("low") else "uvular"


def _table(text: str) -> dict[frozenset[str], float]:
    rows = (entry.replace("lateral-", "lateral\0").split() for entry in text.split(","))
    return {frozenset((a.replace("\0", " "), b.replace("\0", " "))): float(d) for a, b, d in rows}


_STEPS = _table(_NEAR_MANNERS) | _table(_NEAR_PLACES)


def _distance(one: Has, other: Has, first: ChartCell, second: ChartCell) -> float:
    def differs(*names: str) -> int:
        return sum(one(name) != other(name) for name in names)

    glottal = "glottal" in (first.column, second.column)
    details = differs(*_SECONDARY[2 * glottal :]) + min(differs(*_SHADES), first.row == second.row)
    found = _DETAIL * details + _VOICING * differs("voice") + _GLIDING * differs("syllabic")
    vocoids = [has("dorsal") and has("sonorant") and not has("consonantal") for has in (one, other)]
    spirant = any(has("lowered") and not has("syllabic") for has in (one, other))
    if (all(vocoids) and not spirant) or (first.row in HEIGHTS and second.row in HEIGHTS):
        first, second = _vowel_cell(one, nucleus=True), _vowel_cell(other, nucleus=True)
        found += _HEIGHT_STEP * abs(HEIGHTS.index(first.row) - HEIGHTS.index(second.row))
        across = abs(BACKNESSES.index(first.column) - BACKNESSES.index(second.column))
        found += _BACKNESS_STEP * across + _ROUNDING * differs("round") + _DETAIL * differs("nasal")
        return (
            found
            + differs("diphthong")
            + differs("offfront", "offback") * one("diphthong") * other("diphthong")
        )
    if first.row in HEIGHTS or second.row in HEIGHTS:
        return found + FAR
    # The spirants β̞, ð̞ and ɣ̞ come and go as fricatives do.
    first, second = (
        cell._replace(row="fricative") if has("lowered") and cell.row == "approximant" else cell
        for has, cell in ((one, first), (other, second))
    )
    manner, place = (
        0 if a == b else _STEPS.get(frozenset((a, b)), FAR)
        for a, b in zip(first, second, strict=True)
    )
    voiceless = not (one("voice") or other("voice"))
    if first.row == second.row == "nasal" or (glottal and voiceless):
        plainest = first.row == "nasal" and "alveolar" in (first.column, second.column)
        labial = "bilabial" in (first.column, second.column)
        place = min(place, _PLAIN_NASAL + _DETAIL * labial if plainest else _PLACELESS)
    if first.row == second.row:
        found += _DETAIL * min(differs("round", "nasal", "strident", "dorsal"), place == 0)
    return found + manner + place
