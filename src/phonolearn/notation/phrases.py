"""A class of segments in words, as "a voiced stop" or "[s] or [z]": `Phraser`."""

from functools import reduce
from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.notation.classes import members
from phonolearn.notation.tree import Feature, Segment
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory

_NOUNS = {
    "segment": "",
    "vowel": "+syllabic",
    "consonant": "-syllabic",
    "obstruent": "-sonorant",
    "nasal": "+nasal +consonantal",
    "syllabic nasal": "+nasal +consonantal +syllabic",
    "sonorant": "+sonorant",
    "stop": "-continuant -sonorant -delayedrelease",
    "fricative": "+continuant -sonorant",
    "sibilant": "+strident",
    "affricate": "+delayedrelease -continuant -sonorant",
    "stop or affricate": "-continuant -sonorant",
    "liquid": "+approximant +consonantal",
    "glide": "-consonantal -syllabic +sonorant",
    "lateral": "+lateral",
}
ADJECTIVES = {
    "stress": ("unstressed", "stressed"),
    "hightone": ("non-high-toned", "high-toned"),
    "long": ("short", "long"),
    "voice": ("voiceless", "voiced"),
    "spread": ("unaspirated", "aspirated"),
    "constricted": ("non-glottalised", "glottalised"),
    "palatalized": ("non-palatalised", "palatalised"),
    "tense": ("lax", "tense"),
    **{name: (f"non-{name}", name) for name in ("high", "low", "front", "back")},
    "round": ("unrounded", "rounded"),
    "nasal": ("oral", "nasal"),
    **{
        name: (f"non-{name}", name)
        for name in ("labial", "coronal", "dorsal", "anterior", "continuant", "sonorant", "lateral")
    },
}
"""For minus and for plus, in the order in which they stand before a noun."""
_MOST_ADJECTIVES, _MOST_LISTED = 3, 4


class Phrase(NamedTuple):
    words: str
    is_noun: bool = True
    """It takes an article and a plural, as a list of symbols does not."""

    def __str__(self) -> str:
        article = "an " if self.words[0] in "aeiou" else "a "
        return article + self.words if self.is_noun else self.words

    @property
    def plural(self) -> str:
        return self.words.replace(" or ", "s or ") + "s" if self.is_noun else self.words


class Phraser:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    def of(self, segment: Segment) -> Phrase:
        """The words pick out just the class's members, by its own features if they can."""
        terms = tuple(term for term in segment.terms if term not in segment.variables)
        plain = Segment(terms, segment.unless)
        own = members(plain, self._inventory)
        symbols = [f"[{symbol}]" for symbol in compress(self._inventory.symbols, own)]
        written = {standard_name(term.name) for term in terms if isinstance(term, Feature)}
        few = len(symbols) <= (1 if written or not terms else _MOST_LISTED - 1)
        if not few and (words := self._words(own, written)):
            return Phrase(" ".join(words))
        if 0 < len(symbols) <= _MOST_LISTED:
            listed = " or ".join(filter(None, [", ".join(symbols[:-1]), symbols[-1]]))
            return Phrase(listed, is_noun=False)
        return Phrase(f"{plain} segment") if written else Phrase(f"one of {plain}", is_noun=False)

    def _words(self, own: Bools, written: set[str]) -> tuple[str, ...]:
        adjectives = [
            (word, name, mask)
            for name, words in ADJECTIVES.items()
            for word, sign in zip(words, "-+", strict=True)
            if (mask := self._having(sign + name))[own].all() and not mask.all()
        ]
        found: list[tuple[float, int, tuple[str, ...]]] = []
        for noun, values in _NOUNS.items():
            whole, head = self._having(*values.split()), values.partition(" ")[0][1:]
            for size in range(_MOST_ADJECTIVES + 1) if whole[own].all() else ():
                for chosen in combinations(adjectives, size):
                    if np.all([whole, *(mask for *_, mask in chosen)], 0).sum() == own.sum():
                        names = {head, *(name for _, name, _ in chosen)} - {"", "syllabic"}
                        awkward = sum(word.startswith("non-") for word, *_ in chosen)
                        unsaid = written - names - {one[1:] for one in values.split()} - {"c", "v"}
                        cost = (
                            len(names - written) + len(unsaid) + (size + awkward + (not head)) / 2
                        )
                        found.append((cost, len(found), (*(word for word, *_ in chosen), noun)))
        return min(found)[2] if found else ()

    def _having(self, *values: str) -> Bools:
        masks = (self._inventory.plus(one[1:]) == (one[0] == "+") for one in values)
        return reduce(np.logical_and, masks, np.ones(len(self._inventory), bool))
