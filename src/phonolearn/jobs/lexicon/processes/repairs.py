"""The changes that would mend a wrong word: `Repairs`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import (
    CONSONANTS,
    EVERYTHING,
    VOWELS,
    C,
    V,
    feature_cost,
)
from phonolearn.jobs.lexicon.processes.drafts import (
    LEFT,
    RIGHT,
    DraftChange,
    Drafter,
    ProcessDraft,
    Slot,
    copying,
)
from phonolearn.notation.tree import Feature, Segment, Symbols
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.features import dependents, standard_name
from phonolearn.phonology.inventory import Form

_PAIRED_FEATURES, _SOURCE_TIERS = 7, 12
# Segments that differ in more features than this are not taken for one phoneme.
_NEAR, _SOURCES = 3.0, 4
# These pass only from vowel to vowel, or from consonant to consonant.
_OF_LIKE_SOUNDS = (*dependents("Length"), *dependents("Accent"), "spread", "constricted")
_SONORITY = ("nasal", "sonorant", "approximant")


class Edit(NamedTuple):
    """One difference between a derived word and the real one. The gap stands for nothing."""

    old: int
    new: int
    changes: tuple[DraftChange, ...]
    """Each would make it."""


class Repairs:
    def __init__(self, drafter: Drafter, aligner: Aligner) -> None:
        self._drafter, self._aligner = drafter, aligner
        inventory = self._inventory = drafter.inventory
        self._vowel = inventory.plus("syllabic").tolist()
        self._true_consonant = length.true_consonants(inventory).tolist()
        self._on_tier = drafter.classes.tier_masks.tolist()
        signed = [Feature("syllabic", "+"), Feature("syllabic", "-")]
        terms = [term for term in drafter.classes.terms if term not in (C, V)]
        if inventory.column("syllabic") is not None:
            terms += signed
        self._terms = {t: drafter.changes.members(Segment((t,))).tolist() for t in terms}
        self._nodes = ["Root"] + [
            node
            for node in ("Place", "Laryngeal", "Tone")
            if any(inventory.column(name) is not None for name in dependents(node))
        ]
        self.analogues = cache(self._analogues)
        self.merged, self.sources = cache(self._merged), cache(self._sources_of)
        self.edits = lru_cache(8_192)(self._edits)
        self.settings, self.tiers = cache(self._settings), cache(self._tiers)
        self._copies, self._table = cache(self._find_copies), cache(self._find_table)

    def _edits(self, derived: Form, real: Form) -> list[Edit]:
        gap = self._aligner.gap
        differing = [i for i, (a, b) in enumerate(zip(derived, real, strict=False)) if a != b]
        if len(derived) == len(real) and len(differing) == 2:
            i, j = differing
            if j == i + 1 and (derived[i], derived[j]) == (real[j], real[i]):
                second = Slot(RIGHT, (EVERYTHING,))
                swap = DraftChange(
                    "metathesis", self._vowel[derived[i]], length.METATHESIS, None, second
                )
                return [Edit(gap, gap, (swap,))]
        above, below = self._aligner.align([derived, real])
        edits = []
        for at, (old, new) in enumerate(zip(above, below, strict=True)):
            if new == gap:
                edits.append(
                    Edit(old, new, (DraftChange("deletion", self._vowel[old], length.DELETION),))
                )
            elif old != new:
                changes = [self._insertion(new)] if old == gap else list(self.settings(old, new))
                for row in (below, above):
                    for slot, source in self._to_copy(row, at, old, new):
                        changes += self._copies(old, new, slot, source)
                edits.append(Edit(old, new, tuple(dict.fromkeys(changes))))
        return edits

    def _insertion(self, new: int) -> DraftChange:
        inventory, cost = self._inventory, length.INSERTED_GLIDE
        if self._vowel[new]:
            cost = length.INSERTED_VOWEL
        elif self._true_consonant[new]:
            cost = length.INSERTED_CONSONANT
        return DraftChange(
            "insertion", self._vowel[new], cost, Segment((Symbols((inventory.symbols[new],)),))
        )

    def _settings(self, old: int, new: int) -> tuple[DraftChange, ...]:
        """Return the changes of one or two features that do it, and that to the segment itself."""
        gained = [term for term, has in self._terms.items() if has[new] and not has[old]]
        singles = [term for term in gained if self._table((term,))[0][old] == new]
        others = sorted((t for t in gained if t not in singles), key=lambda t: feature_cost(t.name))
        pairs = [
            pair
            for pair in combinations(others[:_PAIRED_FEATURES], 2)
            if self._table(pair)[0][old] == new
        ]
        cost = length.SYMBOL + length.MAJOR_CLASS
        vowel = self._vowel[old]
        whole = DraftChange(
            "change", vowel, cost, Segment((Symbols((self._inventory.symbols[new],)),))
        )
        return (*(setting(terms, vowel) for terms in (*zip(singles), *pairs)), whole)

    def _merged(self, first: tuple[int, int], second: tuple[int, int]) -> list[DraftChange]:
        """Return the changes of two features that make two edits, if neither feature does alone."""
        edits = (first, second)
        if any(self._aligner.gap in edit for edit in edits):
            return []
        terms = [
            term
            for term, has in self._terms.items()
            if has[first[1]] and has[second[1]] and not (has[first[0]] and has[second[0]])
        ]

        def makes(terms: tuple[Feature, ...]) -> bool:
            return all(self._table(terms)[0][old] == new for old, new in edits)

        if any(makes((term,)) for term in terms):
            return []
        return [
            setting(pair, self._vowel[first[0]])
            for pair in combinations(terms[:_PAIRED_FEATURES], 2)
            if makes(pair)
        ]

    def _sources_of(self, segment: int) -> list[int]:
        """Return what becomes a segment by one familiar feature.

        A consonant's source is plainer than it, and has the same place.
        """
        distances = self._inventory.distances[segment]
        found = (
            old
            for term, has in self._terms.items()
            if has[segment] and feature_cost(term.name) < length.RARE_FEATURE
            if self._vowel[segment]
            or (term.value == "+" and standard_name(term.name) not in dependents("Place"))
            for old, new in enumerate(self._table((term,))[0])
            if new == segment != old and distances[old] <= _NEAR
        )
        return sorted(set(found), key=lambda old: (distances[old], old))[:_SOURCES]

    def _analogues(self, segment: int, source: int) -> dict[int, int]:
        """Map a segment to its source, and so too each that is like it but for its place."""
        names = map(standard_name, self._inventory.features)
        columns = [c for c, name in enumerate(names) if name not in dependents("Place")]
        manners, found = (self._inventory.values[:, columns] > 0).tolist(), {segment: source}
        for other, manner in enumerate(manners):
            if manner == manners[segment] != manners[source] and not self._vowel[other]:
                for old in self.sources(other):
                    if manners[old] == manners[source]:
                        found.setdefault(other, old)
        return found

    def retiered(self, draft: ProcessDraft, tier: int) -> ProcessDraft | None:
        """Return the draft with its skips along another tier, if it has only simple ones."""
        source = draft.change.source
        slots = [*([source] if source else []), *(slot for slot, _ in draft.tests)]
        skipping = [slot for slot in slots if {*slot.path} - {EVERYTHING}]
        if not skipping or any(len(slot.path) > 1 or slot.asks for slot in skipping):
            return None
        moved = {slot: slot._replace(path=(tier,)) for slot in skipping}
        change = draft.change
        if source and source in moved:
            dearer = self._drafter.slot_cost(moved[source]) - self._drafter.slot_cost(source)
            change = replace(change, source=moved[source], cost=round(change.cost + dearer, 2))
        tests = sorted((moved.get(slot, slot), number) for slot, number in draft.tests)
        return draft._replace(change=change, tests=tuple(tests))

    def _tiers(self, old: int, new: int) -> list[int]:
        """Return the other tiers along which such a change might be triggered, cheapest first."""
        classes = self._drafter.classes
        sounds = [one for one in (old, new) if one != self._aligner.gap]
        if all(self._vowel[one] for one in sounds):
            fitting = ~(classes.tier_masks & ~classes.tier_masks[VOWELS]).any(axis=1)
        else:
            fitting = classes.tier_masks[:, sounds].all(axis=1)
        fitting[: CONSONANTS + 1] = False
        return sorted(np.flatnonzero(fitting).tolist(), key=lambda tier: classes.tiers[tier].cost)

    def _to_copy(self, row: Form, at: int, old: int, new: int) -> Iterator[tuple[Slot, int]]:
        """Yield the slots from which a segment might copy, each with what stands there."""
        gap = self._aligner.gap
        tiers = [EVERYTHING, VOWELS if self._vowel[new] else CONSONANTS]
        if old != gap:
            own = (
                t for t in self.tiers(old, new) if self._on_tier[t][old] and self._on_tier[t][new]
            )
            tiers += list(own)[:_SOURCE_TIERS]
        for side, rest in ((LEFT, row[:at][::-1]), (RIGHT, row[at + 1 :])):
            found = []
            for tier in tiers:
                on = self._on_tier[tier]
                source = next((one for one in rest if one != gap and on[one]), None)
                # An unusual tier is worth trying only where it skips something.
                if source is not None and (tier <= CONSONANTS or source not in found):
                    yield Slot(side, (tier,)), source
                if tier <= CONSONANTS:
                    found.append(source)

    def _find_copies(self, old: int, new: int, slot: Slot, source: int) -> list[DraftChange]:
        cost = length.COPYING + self._drafter.slot_cost(slot)
        found = []
        if old == self._aligner.gap:
            for terms in self._inserted_copies():
                result = Segment(terms)
                copies = self._vowel[source] or terms[0].name == "Root"
                if copies and self._drafter.changes.inserted(result, result)[source] == new:
                    price = length.INSERTED_VOWEL + length.MAJOR_CLASS * (len(terms) - 1)
                    if terms[0].name == "Root" and not self._vowel[new]:
                        price = length.INSERTED_GLIDE
                    found.append(
                        DraftChange(
                            "insertion", self._vowel[new], cost + price - length.SLOT, result, slot
                        )
                    )
            return found
        names = dict.fromkeys(
            term.name
            for term, has in self._terms.items()
            if has[new] and has[source] and not has[old]
        )
        if self._vowel[source] != self._vowel[old]:
            names = {name: None for name in names if standard_name(name) not in _OF_LIKE_SOUNDS}
        if not names:
            return []
        for name in [*names, *self._nodes]:
            if self._table(copying([name]))[source][old] == new:
                price = _price(copying([name]), self._vowel[old])
                if name in self._nodes:
                    price = length.NODE
                found.append(
                    DraftChange(
                        "change", self._vowel[old], cost + price, Segment(copying([name])), slot
                    )
                )
        # Two features of a vowel often spread together, as backness and rounding do.
        if self._vowel[new] and slot.path == (VOWELS,):
            for pair in combinations(list(names)[:3], 2):
                if self._table(copying(pair))[source][old] == new:
                    price = sum(map(feature_cost, pair))
                    found.append(
                        DraftChange(
                            "change", self._vowel[old], cost + price, Segment(copying(pair)), slot
                        )
                    )
        return found

    def _inserted_copies(self) -> Iterator[tuple[Feature, ...]]:
        """A whole copy; one that is short, or has no accent; and the glide of a vowel."""
        yield copying(["Root"])
        for term in self._terms:
            if term.value == "-" and standard_name(term.name) in ("long", "stress", "hightone"):
                yield (*copying(["Root"]), term)
            if term == Feature("syllabic", "-") and "Place" in self._nodes:
                yield (*copying(["Place"]), term)

    def _find_table(self, terms: tuple[Feature, ...]) -> list[list[int]]:
        result = Segment(terms)
        table: list[list[int]] = self._drafter.changes.table(result, result).tolist()
        return table


def setting(terms: tuple[Feature, ...], vowel: bool) -> DraftChange:
    return DraftChange("change", vowel, _price(terms, vowel), Segment(terms))


def _price(terms: tuple[Feature, ...], vowel: bool) -> float:
    cost = sum(feature_cost(term.name) for term in terms)
    names = [(standard_name(term.name), term.value) for term in terms]
    drastic = any(
        name in _SONORITY or (name, value) == ("continuant", "-") for name, value in names
    )
    return cost + length.DRASTIC if drastic and not vowel else cost
