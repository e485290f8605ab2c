"""The data that underlying forms are learned from: `Paradigms`, made of `Word`s."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ragged
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.attachment import Affix, Affixer, Attachments, Piece, heard
from phonolearn.phonology.inventory import Form, Inventory


class Word(NamedTuple):
    morphemes: tuple[int, ...]
    morphs: tuple[Form, ...]
    tokens: float
    place: str
    """Where it is in the user's file."""
    marked: bool = True
    """If not, its first morph holds the whole word."""
    pieces: tuple[Piece, ...] = ()
    """With an infix or reduplicant, the word in order. `morphs` then leave out what is copied."""

    @property
    def form(self) -> Form:
        if self.pieces:
            return sum([piece.form for piece in self.pieces], ())
        return sum(self.morphs, ())

    def unmarked(self) -> "Word":
        morphs = (self.form, *[() for _ in self.morphemes[1:]])
        return Word(self.morphemes, morphs, self.tokens, self.place, len(morphs) == 1)


@dataclass(frozen=True, eq=False)
class Paradigms:
    """Morphemes and words are sorted, so that the order of a file's rows decides nothing."""

    inventory: Inventory
    labels: tuple[str, ...]
    is_stem: Bools
    words: tuple[Word, ...]
    attached: Mapping[int, Affix] = field(default_factory=dict)
    """The infixes and reduplicants. Their forms are only first guesses."""

    def attaching(self, affixes: Mapping[str, Affix]) -> "Paradigms":
        """Make these infixes or reduplicants. The boundaries in their words must be found anew."""
        own = {m: affixes[label] for m, label in enumerate(self.labels) if label in affixes}
        words = (w if own.keys().isdisjoint(w.morphemes) else w.unmarked() for w in self.words)
        return replace(self, words=tuple(words), attached=own) if own else self

    def attachments(self, morphemes: Sequence[int]) -> Attachments:
        own = self.attached
        if not own or own.keys().isdisjoint(morphemes):
            return ()
        return tuple([own[m].attachment if m in own else None for m in morphemes])

    def input(
        self, morphemes: Sequence[int], forms: Sequence[Form] | Mapping[int, Form]
    ) -> tuple[tuple[Form, ...], tuple[bool, ...]]:
        """Return a word's morphs, given each morpheme's form, and which of them are of stems."""
        own, stems = [forms[m] for m in morphemes], [self._stems[m] for m in morphemes]
        return self.affixer.morphs(own, stems, self.attachments(morphemes))

    def owners(self, morphemes: Sequence[int], forms: Sequence[Form]) -> Sequence[int]:
        """Return the morpheme of each morph that `input` gives."""
        if not self.attachments(morphemes):
            return morphemes
        pieces = heard(self.pieces(morphemes, [forms[m] for m in morphemes]))
        return [morphemes[piece.place] for piece in pieces]

    def pieces(self, morphemes: Sequence[int], own: Sequence[Form]) -> list[Piece]:
        """`own` has a form for each of these morphemes."""
        stems = [self._stems[m] for m in morphemes]
        return self.affixer.pieces(own, stems, self.attachments(morphemes))

    @cached_property
    def affixer(self) -> Affixer:
        return Affixer(self.inventory)

    @cached_property
    def _stems(self) -> list[bool]:
        return list(self.is_stem.tolist())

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
        if not self.attached:
            return Inputs.of([w.morphs for w in self.words], self.is_stem[self.morphemes.values])
        pieces = [word.pieces or list(enumerate(word.morphs)) for word in self.words]
        owners = [w.morphemes[p[0]] for w, own in zip(self.words, pieces, strict=True) for p in own]
        return Inputs.of([[piece[1] for piece in own] for own in pieces], self.is_stem[owners])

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
