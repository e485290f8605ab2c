"""What a faithfulness constraint penalises (`unfaithful`) and where it holds (`Positions`)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Ints, Ragged, offsets
from phonolearn.errors import InputError
from phonolearn.notation.classes import SIGNS, members
from phonolearn.notation.tree import (
    EDIT_KINDS,
    Context,
    Faithfulness,
    Feature,
    Mark,
    MorphemeClass,
    Segment,
)
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.syllables import Syllabifier

_FEATURE_POSITIONS = {"long": "long", "stressed": "stress"}


@dataclass(frozen=True)
class Inputs:
    """Underlying forms of whole words. The masks run parallel to `segments.values`."""

    segments: Ragged
    begins_morpheme: Bools
    in_stem: Bools
    labels: NDArray[np.str_] | None = None
    """The gloss of each segment's morpheme, where a class of morphemes may need it."""
    classes: NDArray[np.object_] | None = None
    """The set of names of each segment's classes, if a derivation has changed its morpheme."""

    @classmethod
    def of(cls, words: Sequence[Sequence[Form]], is_stem: Bools) -> Self:
        """Make each word from its morphs. `is_stem` runs over all the morphs of all the words."""
        morphs = Ragged.of([morph for word in words for morph in word])
        starts = offsets(np.fromiter(map(len, words), np.int64, len(words)))
        return cls.joined(morphs, is_stem, Ragged(np.arange(len(morphs)), starts))

    @classmethod
    def joined(cls, morphs: Ragged, is_stem: Bools, words: Ragged) -> Self:
        """Make each word from the numbered morphs that it lists."""
        parts = morphs.take(words.values)
        owner = parts.owner
        begins = np.arange(len(owner)) == parts.starts[owner]
        return cls(
            Ragged(parts.values, parts.starts[words.starts]), begins, is_stem[words.values][owner]
        )

    def __len__(self) -> int:
        return len(self.segments)

    def take(self, rows: Ints) -> "Inputs":
        where, _ = self.segments.locate(rows)
        labels = None if self.labels is None else self.labels[where]
        classes = None if self.classes is None else self.classes[where]
        masks = self.begins_morpheme[where], self.in_stem[where]
        return Inputs(self.segments.take(rows), *masks, labels, classes)


def unfaithful(constraint: Faithfulness, inventory: Inventory) -> Bools:
    """Return which mappings violate the constraint, wherever it holds.

    Rows are input segments and columns output segments; one more of each stands for ∅.
    """
    size = len(inventory)
    table = np.zeros((size + 1, size + 1), bool)
    if constraint.kind not in EDIT_KINDS:
        return table
    features = constraint.features
    if constraint.kind == "Ident" and not features:
        table[:size, :size] = ~inventory.same
    if constraint.kind != "Ident" and not features:
        table[:size, size] = True
    for feature in features:
        kept = _bearers(feature, inventory, both_values=constraint.kind == "Ident")
        values = inventory.values[:, inventory.columns(feature.name)]
        differs = np.array([(values != row).any(axis=1) for row in values])
        table[:size, :size] |= kept[:, None] & differs
        if constraint.kind != "Ident":
            table[:size, size] |= kept
    table[:size] &= protected(constraint, inventory)[:, None]
    # Dep is Max from the output's side.
    return table.T if constraint.kind == "Dep" else table


def protected(constraint: Faithfulness, inventory: Inventory) -> Bools:
    """Return the segments that the constraint is about."""
    target = members(constraint.target or Segment(), inventory)
    for position in _FEATURE_POSITIONS.keys() & constraint.positions:
        target &= inventory.plus(_FEATURE_POSITIONS[position])
    return target


def _bearers(feature: Feature, inventory: Inventory, *, both_values: bool) -> Bools:
    if feature.value in SIGNS or not both_values:
        return members(Segment((feature,)), inventory)
    return np.ones(len(inventory), bool)


class Positions:
    """Finds where in some inputs a constraint holds.

    Each word's segments are followed by one more place, for its end, so that every gap comes
    just before some place. Results are masks over these places.
    """

    def __init__(self, inputs: Inputs, inventory: Inventory, syllabifier: Syllabifier) -> None:
        self._inputs, self._inventory, self._syllabifier = inputs, inventory, syllabifier
        self.places = inputs.segments.ended(len(inventory))
        self.is_end: Bools = self.places.values == len(inventory)
        self._is_start = np.roll(self.is_end, 1)
        self._word_edge = self.is_end | self._is_start
        self.morpheme_edge = self._padded(inputs.begins_morpheme) | self._word_edge

    def holds(self, constraint: Faithfulness) -> tuple[Bools, Bools]:
        """Return whether it holds of each place's segment, and of the gap before it.

        A gap is in a position when its neighbours are: both, or the one at a word's edge. Anchor
        holds of the outermost segment in its position, and Contiguity of each that is in one
        stretch of its position with the segment before.
        """
        at_segment, at_gap = np.ones((2, len(self.is_end)), bool)
        names = [n for n in constraint.positions if n not in (*_FEATURE_POSITIONS, "morpheme")]
        masks = list(map(self._position, names))
        if constraint.index:
            masks.append(self._in_class(constraint.index))
        for inside in map(self._padded, masks):
            at_segment &= inside
            at_gap &= np.roll(inside | self.is_end, 1) & (inside | self.is_end)
        if context := constraint.context:
            at_segment &= self._context(context, width=1)
            at_gap &= self._context(context, width=0)
        if "morpheme" in constraint.positions:
            at_gap &= ~self.morpheme_edge
        if constraint.kind.endswith("Contiguity"):
            at_segment &= at_gap
        elif constraint.kind.startswith("Anchor"):
            at_segment = self._outermost(at_segment, left=constraint.kind == "AnchorLeft")
        return at_segment, at_gap

    def _outermost(self, inside: Bools, *, left: bool) -> Bools:
        places = np.flatnonzero(inside & ~self.is_end)[:: 1 if left else -1]
        found = np.zeros(len(inside), bool)
        found[places[np.unique(self.places.owner[places], return_index=True)[1]]] = True
        return found

    def _in_class(self, index: MorphemeClass) -> Bools:
        if self._inputs.classes is not None:
            return np.array([index.name in own for own in self._inputs.classes], bool)
        listed = {tuple(map(self._inventory.find, form)) for form in index.forms}
        segments = self._inputs.segments.values
        morphs = Ragged(segments, np.flatnonzero(np.append(self._inputs.begins_morpheme, True)))
        found = np.array([morph in listed for morph in morphs.tuples()], bool)[morphs.owner]
        if not index.labels:
            return found
        if self._inputs.labels is None:
            raise InputError(
                f'the class "{index.name}" lists glosses, which only a table of inputs can use.\n'
                "Here, list its members by their underlying forms."
            )
        return np.asarray(found | np.isin(self._inputs.labels, index.labels))

    def _position(self, name: str) -> Bools:
        if name in ("stem", "affix"):
            return np.asarray(self._inputs.in_stem == (name == "stem"))
        words = self._inputs.segments
        first, last = words.starts[:-1][words.owner], words.starts[1:][words.owner] - 1
        syllable = self._breaks.cumsum()
        if name in ("σ1", "σfinal"):
            return np.asarray(syllable == syllable[first if name == "σ1" else last])
        syllabic = self._syllabifier.syllabic[words.values]
        place = np.arange(len(syllabic))
        syllable_start = np.maximum.accumulate(np.where(self._breaks, place, first))
        after_nucleus = np.maximum.accumulate(np.where(syllabic, place, -1)) >= syllable_start
        return np.asarray(~syllabic & (after_nucleus == (name == "coda")))

    def _context(self, context: Context, width: int) -> Bools:
        # The end of a word is in no class, so a context never reaches into the next word.
        holds = np.ones(len(self.is_end), bool)
        at = -sum(isinstance(item, Segment) for item in context.before)
        for side, items in enumerate([context.before, context.after]):
            for item in items:
                if isinstance(item, Segment):
                    found = np.append(members(item, self._inventory), False)[self.places.values]
                elif item is Mark.WORD:
                    found = self.is_end if side else self._is_start
                elif item is Mark.MORPHEME:
                    found = self.morpheme_edge
                else:
                    found = self._padded(self._breaks) | self._word_edge
                holds &= np.roll(found, -at)
                at += isinstance(item, Segment)
            at += width
        return holds

    def _padded(self, mask: Bools) -> Bools:
        padded = np.zeros(len(self.is_end), bool)
        padded[~self.is_end] = mask
        return padded

    @cached_property
    def _breaks(self) -> Bools:
        return self._syllabifier.breaks(self._inputs.segments.values, self._inputs.segments.owner)
