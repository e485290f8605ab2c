"""What a column's values show of its role: `Values`, and the `kinship` of two columns."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from phonolearn.formats.gaps import is_gap_mark
from phonolearn.formats.numbers import is_number
from phonolearn.formats.sheets import QUOTED

_IPA_LETTER = re.compile("[\u0250-\u02ff\u0329-\u0361θχβŋðæø]")
_TAG = r"[A-Z\d][A-Z\d.,()+/_]*"
_TAGS = re.compile(rf"{_TAG}(;{_TAG})+|\w+=\w+([,|;]\w+=\w+)+")
_GLOSSED = re.compile(
    r"(.*[a-z].*[-=][\d.]*[A-Z][A-Z\d.]*([-=].*)?|[\d.]*[A-Z][A-Z\d.]*[-=].*[a-z].*)"
)
_COMPARED = 30


class Values:
    """A sample of one column's cells, row by row."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        self.filled = [cell for cell in cells if not is_gap_mark(cell)]

    @cached_property
    def numeric(self) -> bool:
        return self._most([is_number(cell) for cell in self.filled])

    @property
    def textual(self) -> bool:
        return bool(self.filled) and not self.numeric

    @cached_property
    def whole_numbers(self) -> list[int]:
        """The values, if they are all such as 12, 12. or (12); or else none."""
        bare = [cell.strip("().") for cell in self.cells]
        return list(map(int, bare)) if all(c.isdecimal() and len(c) < 12 for c in bare) else []

    @cached_property
    def numbering(self) -> bool:
        """Whether they number the rows, in order or shuffled."""
        numbers = self.whole_numbers
        if len(numbers) < 4 or len(set(numbers)) < len(numbers):
            return False
        if self._most([after == before + 1 for before, after in pairwise(numbers)]):
            return True
        # Counts in order may run down to 1 without a break.
        shuffled = len(numbers) > 7 and numbers != sorted(numbers, reverse=True)
        return shuffled and max(numbers) - min(numbers) < len(numbers)

    @property
    def categorical(self) -> bool:
        """Whether a few values come again and again, as classes and conditions do."""
        return len(self.filled) > 2 and 2 * len(set(self.filled)) <= len(self.filled)

    @cached_property
    def spaced(self) -> bool:
        """Whether they are segments with spaces between."""
        pieces = [cell.split() for cell in self.filled]
        several = self._most([len(own) > 1 for own in pieces])
        return several and mean(len(material(piece)) for own in pieces for piece in own) < 2.5

    @cached_property
    def phonetic(self) -> bool:
        """Whether they are plainly transcriptions. Nearly any lower-case text might be."""
        marked = [bool(_IPA_LETTER.search(c)) or c[0] + c[-1] in ("//", "[]") for c in self.filled]
        return self.textual and (self.spaced or 4 * sum(marked) >= len(marked))

    @property
    def ipa_letters(self) -> set[frozenset[str]]:
        """The different sets that its cells have. An affix gives one, and stems give many."""
        return {frozenset(_IPA_LETTER.findall(cell)) for cell in self.filled}

    @property
    def slashed(self) -> bool:
        return self._most([len(cell) > 2 and cell[0] == cell[-1] == "/" for cell in self.filled])

    @property
    def quoted(self) -> bool:
        """Whether they stand in quotation marks, as glosses do."""
        return self._most([QUOTED.fullmatch(cell) is not None for cell in self.filled])

    @property
    def tags(self) -> bool:
        """Whether they are bundles such as UniMorph's N;ACC;SG."""
        return self._most([_TAGS.fullmatch(cell[:200]) is not None for cell in self.filled])

    @property
    def glossed(self) -> bool:
        """Whether many are labels of morphemes such as deep-PTCP."""
        found = sum(_GLOSSED.fullmatch(cell[:200]) is not None for cell in self.filled)
        return found > 0 and 3 * found >= len(self.filled)

    @cached_property
    def edges(self) -> tuple[str, str]:
        """The letter that most begin with, and that most end in, as with an affix; or none."""
        forms = list(filter(None, map(material, self.filled)))
        first, last = (max(set(own), key=own.count, default="") for own in _ends(forms))
        return (
            first if self._most([form[0] == first for form in forms]) else "",
            last if self._most([form[-1] == last for form in forms]) else "",
        )

    @staticmethod
    def _most(tests: Sequence[bool]) -> bool:
        return 2 * sum(tests) > len(tests)


class Kinship(NamedTuple):
    """How much material two columns have in common, row by row."""

    likeness: float
    """From 0 to 1, the mean within a row."""
    specificity: float
    """How often a cell is more like the one beside it than like another row's: 0.5 by chance."""


def kinship(one: Sequence[str], other: Sequence[str]) -> Kinship | None:
    """Return None if no row has both."""
    pairs = [(a, b) for a, b in zip(one, other, strict=True) if material(a) and material(b)]
    if not pairs:
        return None
    pairs = pairs[:: 1 + len(pairs) // _COMPARED]
    within = [likeness(a, b) for a, b in pairs]
    # Neighbouring rows are often minimal pairs, so the others are taken from further off.
    shifts = {len(pairs) * third // 3 for third in (1, 2)} - {0}
    wins = [
        _wins(own, likeness(a, pairs[(i + shift) % len(pairs)][1]))
        for i, (own, (a, _)) in enumerate(zip(within, pairs, strict=True))
        for shift in shifts
    ]
    return Kinship(mean(within), mean(wins or [0.5]))


def likeness(one: str, other: str) -> float:
    """Return the part of the shorter form that the longer one has too, less a little for length."""
    a, b = material(one), material(other)
    if not a or not b:
        return 0.0
    common = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
    return common / (0.75 * min(len(a), len(b)) + 0.25 * max(len(a), len(b)))


def row_likeness(cells: Sequence[str]) -> float | None:
    """Return how like each cell is to the nearest of the others, on average."""
    forms = [cell for cell in cells if material(cell)][:8]
    if len(forms) < 2:
        return None
    return mean(
        max(likeness(form, other) for j, other in enumerate(forms) if j != i)
        for i, form in enumerate(forms)
    )


@lru_cache(10_000)
def material(cell: str) -> str:
    """Return a cell's letters, without the marks that come and go within a paradigm."""
    if is_gap_mark(cell) or QUOTED.fullmatch(cell):
        return ""
    letters = unicodedata.normalize("NFD", cell[:60].replace("ɡ", "g"))
    return "".join(c for c in letters if unicodedata.category(c) in ("Ll", "Lu", "Lo"))


def _ends(forms: Sequence[str]) -> tuple[list[str], list[str]]:
    return [form[0] for form in forms], [form[-1] for form in forms]


def _wins(own: float, other: float) -> float:
    return 0.5 if own == other else float(own > other)
