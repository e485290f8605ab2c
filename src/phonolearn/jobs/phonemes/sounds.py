"""The sounds that are grouped into phonemes, which are segments less their accent: `Sounds`.

Stress and tone are kept on a vowel as part of its environment, so [ˈa] and [a] are one sound.
"""

import re
import unicodedata
from itertools import product

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.phonology import ipa
from phonolearn.phonology.features import dependents
from phonolearn.phonology.inventory import MAX_SEGMENTS, Inventory
from phonolearn.phonology.placement import peel

NO_TWIN = -1
_TONE_MARKS = "\u030f\u0300\u0301\u030b\u030c\u0302\u1dc4-\u1dc9"
_FIRST_LETTER = re.compile("^.[\u0300-\u035b]*")

Accent = tuple[str, str, str]
"""What is written before a vowel, over it and after it."""
_PLAIN: Accent = ("", "", "")


class Sounds:
    """`inventory` gains each vowel with each accent, since any of those may be underlying."""

    def __init__(self, heard: Inventory) -> None:
        parts = _parts(heard)
        vowels = dict.fromkeys(body for body, accent in parts if accent != _PLAIN)
        if vowels:
            vowels |= {body: None for s, (body, _) in enumerate(parts) if heard.plus("syllabic")[s]}
        accents = dict.fromkeys(accent for body, accent in parts if body in vowels)
        twins = [_accented(*one) for one in product(vowels, accents) if one not in parts]
        twins = [one for one in twins if heard.spelling.identify(one) and not heard.chart_only]
        self.inventory = inventory = heard.extended(twins[: MAX_SEGMENTS - len(heard)])

        parts = _parts(inventory)
        keys = [inventory.spelling.identify(body) or body for body, _ in parts]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        self.of: Ints = np.array([numbers[key] for key in keys])
        """Each segment's sound."""
        self.first: Ints = np.unique(self.of, return_index=True)[1]
        """A segment of each sound."""
        self.names = [parts[segment][0] for segment in self.first]
        self._numbers = numbers
        self.accent: Ints = np.unique(["|".join(own) for _, own in parts], return_inverse=True)[1]
        self._twins = np.full((len(numbers), self.accent.max() + 1), NO_TWIN)
        self._twins[self.of, self.accent] = np.arange(len(inventory))
        self.vowel = inventory.plus("syllabic")[self.first]

    def __len__(self) -> int:
        return len(self.names)

    def find(self, symbol: str) -> int | None:
        """Return the number of a sound, however it is spelt."""
        if (segment := self.inventory.find(symbol)) is not None:
            return int(self.of[segment])
        return self._numbers.get(self.inventory.spelling.identify(symbol) or symbol)

    def twins(self, segments: Ints, sound: int) -> Ints:
        """Return the segments of another sound that have the same accents, or NO_TWIN."""
        return np.asarray(self._twins[sound, self.accent[segments]])

    def segments(self, sound: int) -> Ints:
        return np.flatnonzero(self.of == sound)


def _parts(inventory: Inventory) -> list[tuple[str, Accent]]:
    """Split each symbol into its sound and its accent."""
    accented = np.any([inventory.plus(name) for name in dependents("Accent")], axis=0)
    vowel, mid, found = inventory.plus("syllabic"), inventory.plus("midtone"), []
    for segment, symbol in enumerate(inventory.symbols):
        lead, body, tail = peel(symbol) if vowel[segment] else ("", symbol, "")
        over = ""
        if accented[segment] and vowel[segment]:
            marks = f"[{_TONE_MARKS}{ipa.MACRON if mid[segment] else ''}]"
            letters = unicodedata.normalize("NFD", body)
            over = "".join(re.findall(marks, letters))
            body = unicodedata.normalize("NFC", re.sub(marks, "", letters)) if over else body
        found.append((body, (lead, over, tail)))
    return found


def _accented(body: str, accent: Accent) -> str:
    lead, over, tail = accent
    if over:
        letters = unicodedata.normalize("NFD", body)
        body = unicodedata.normalize("NFC", _FIRST_LETTER.sub(lambda m: m[0] + over, letters))
    return lead + body + tail
