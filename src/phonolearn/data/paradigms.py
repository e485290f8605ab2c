"""The data that underlying forms are learned from: `Paradigms`, made of `Word`s."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ragged
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form, Inventory


class Word(NamedTuple):
    morphemes: tuple[int, ...]
    morphs: tuple[Form, ...]
    tokens: float
    place: str
    """Where it is in the user's file."""
    marked: bool = True
    """If not, its first morph holds the whole word."""

    @property
    def form(self) -> Form:
        return sum(self.morphs, ())


@dataclass(frozen=True, eq=False)
class Paradigms:
    """Morphemes and words are sorted, so that the order of a file's rows decides nothing."""

    inventory: Inventory
    labels: tuple[str, ...]
    is_stem: Bools
    words: tuple[Word, ...]

    def gloss(self, word: Word) -> str:
        return "-".join([self.labels[morpheme] for morpheme in word.morphemes])

    def by_cell(self) -> "Paradigms":
        """Count each cell once, divided among its variants."""
        pairs = zip(self.words, self.observed.tolist(), strict=True)
        return replace(self, words=tuple(word._replace(tokens=share) for word, share in pairs))

    @cached_property
    def counts(self) -> Floats:
        return np.array([word.tokens for word in self.words], np.float64)

    @cached_property
    def morphemes(self) -> Ragged:
        return Ragged.of([word.morphemes for word in self.words])

    @cached_property
    def surface(self) -> Inputs:
        """Each word as its own input."""
        return Inputs.of([word.morphs for word in self.words], self.is_stem[self.morphemes.values])

    @cached_property
    def observed(self) -> Floats:
        """Each word's share among the variants that have the same morphemes."""
        totals: dict[object, float] = defaultdict(float)
        keys = [(word.morphemes, word.form) for word in self.words]
        for key, word in zip(keys, self.words, strict=True):
            totals[key] += word.tokens
            totals[word.morphemes] += word.tokens
        return np.array([totals[key] / totals[key[0]] for key in keys])

    @cached_property
    def allomorphs(self) -> list[dict[Form, float]]:
        """Each morpheme's surface forms, with their counts."""
        found: list[dict[Form, float]] = [{} for _ in self.labels]
        for word in self.words:
            for morpheme, morph in zip(word.morphemes, word.morphs, strict=True):
                found[morpheme][morph] = found[morpheme].get(morph, 0) + word.tokens
        return found


def looks_like_stem(label: str) -> bool:
    """As in Leipzig glosses, affixes have no lower-case letter."""
    return any(map(str.islower, label))


Templates = dict[str, tuple[list[str], list[str]]]
"""For a cell of a wide table, the prefixes and suffixes that it stands for."""


def in_order(labels: list[str], templates: Templates) -> list[str]:
    """Spell out a stem and a cell, in either order, as the cell's affixes around the stem."""
    if len(labels) == 2:
        for stem, cell in (labels, labels[::-1]):
            if cell in templates:
                return [*templates[cell][0], stem, *templates[cell][1]]
    return labels
