"""Vowels at every level of stress, for a GEN that assigns it: `with_stresses`, `stress_blind`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, islice, product

import numpy as np

from phonolearn.arrays import Bools, Ints
from phonolearn.phonology import ipa
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Spelling

_MOST_CLUSTERS = 100_000
_VALUES = ((-1, -1), (1, -1), (1, 1))
"""Those of stress and secondary, at each level."""


def stress_levels(inventory: Inventory) -> Ints:
    """Return 0 for each unstressed segment, 1 for main stress and 2 for secondary."""
    return np.where(inventory.plus("stress"), 1 + inventory.plus("secondary"), 0)


def with_stressed_chart(spelling: Spelling) -> Spelling:
    """Give each vowel of a chart a row for every level of stress."""
    chart = dict(spelling.chart)
    names = {standard_name(feature): feature for row in chart.values() for feature in row}
    features = names.get("stress", "stress"), names.get("secondary", "secondary")
    for symbol, row in spelling.chart.items():
        if not spelling.sound(symbol).is_vowel or row.get(features[0], 0) > 0:
            continue
        if _unstressed(symbol, spelling) == symbol:
            for level, values in enumerate(_VALUES):
                twin = _at_level(symbol, level, spelling, acute=False)
                name = spelling.identify(twin)
                name = name if name in chart else twin
                chart[name] = chart.get(name, row) | dict(zip(features, values, strict=True))
    return replace(spelling, chart=chart)


def with_stresses(inventory: Inventory) -> Inventory:
    """Add each vowel at the levels of stress that it lacks, spelt as the file spells stress."""
    spelling, levels, plain = inventory.spelling, stress_levels(inventory), _plain(inventory)
    stressed = inventory.listed(np.flatnonzero(levels == 1).tolist())
    acute = ipa.ACUTE in unicodedata.normalize("NFD", stressed) and spelling.acute_is_stress
    vowels = np.flatnonzero(inventory.plus("syllabic")).tolist()
    present = {(spelling.identify(plain[vowel]), levels[vowel]) for vowel in vowels}
    return inventory.extended(
        _at_level(plain[vowel], level, spelling, acute=acute and not inventory.chart_only)
        for vowel in vowels
        for level in range(len(_VALUES))
        if (spelling.identify(plain[vowel]), level) not in present
    )


def at_each_level(inventory: Inventory) -> Ints:
    """Return each segment with no stress, with main stress and with secondary, shape (segments, 3).

    Where there is no such segment, it stands for itself.
    """
    plain, levels = stress_blind(inventory).unstressed, stress_levels(inventory)
    own = np.arange(len(inventory))
    table = np.full((len(own), len(_VALUES)), -1)
    table[plain, levels] = own
    return np.where(table[plain] < 0, own[:, None], table[plain])


def restressed(forms: Sequence[Form], inventory: Inventory, levels: Sequence[int]) -> list[Form]:
    """Return the forms with each level of stress turned into the one listed for it."""
    twins, own = at_each_level(inventory), np.take(levels, stress_levels(inventory))
    table = twins[np.arange(len(twins)), own].tolist()
    return [tuple([table[segment] for segment in form]) for form in forms]


def unstressed(forms: Sequence[Form], inventory: Inventory) -> list[Form]:
    return restressed(forms, inventory, (0, 0, 0))


def with_onsets(inventory: Inventory, onsets: Sequence[Sequence[Bools]]) -> Inventory:
    """Write stress before these onsets, in clusters that the file's own marks never divide."""
    spelling, consonant = inventory.spelling, ~inventory.plus("syllabic")
    names = [spelling.sound(symbol).name for symbol in inventory.symbols]
    clusters = set(spelling.placement.onsets)
    for onset in (onset for onset in onsets if len(onset) > 1):
        every = product(*(compress(names, mask & consonant) for mask in onset))
        clusters.update(map(" ".join, islice(every, _MOST_CLUSTERS)))
    placement = replace(spelling.placement, onsets=tuple(sorted(clusters)))
    return replace(inventory, spelling=replace(spelling, placement=placement))


def stress_blind(inventory: Inventory) -> Inventory:
    """Return the inventory in which a plain vowel's symbol stands for it at any level of stress."""
    found = map(inventory.find, _plain(inventory))
    plain = [own if twin is None else twin for own, twin in enumerate(found)]
    return replace(inventory, unstressed=np.array(plain, np.int64))


def _plain(inventory: Inventory) -> list[str]:
    """Return each segment's symbol without its stress."""
    symbols, twins = list(inventory.symbols), inventory.unaccented()
    for vowel in np.flatnonzero(inventory.plus("stress")).tolist():
        symbol = _unstressed(symbols[vowel], inventory.spelling)
        # A chart may have a letter of its own for a stressed vowel.
        is_own = symbol == symbols[vowel]
        symbols[vowel] = inventory.symbols[twins.get(vowel, vowel)] if is_own else symbol
    return symbols


def _unstressed(symbol: str, spelling: Spelling) -> str:
    if spelling.acute_is_stress or spelling.accents_are_stress or spelling.digits == "stress":
        return spelling.unaccented(symbol)
    return re.sub(f"^[¹²]|[{ipa.STRESS_MARKS}]", "", symbol)


def _at_level(plain: str, level: int, spelling: Spelling, *, acute: bool) -> str:
    if not level:
        return plain
    if spelling.digits == "stress":
        return plain.removesuffix("0") + str(level)
    if spelling.accents_are_stress or (acute and level == 1):
        accent = ipa.ACUTE if level == 1 else ipa.GRAVE
        return unicodedata.normalize("NFC", plain[0] + accent + plain[1:])
    return ipa.STRESS_MARKS[level - 1] + plain
