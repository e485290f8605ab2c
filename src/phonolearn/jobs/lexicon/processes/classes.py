"""The natural classes that a learned process may name, each with its price: `Classes`."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.notation.classes import members
from phonolearn.notation.natural import simple_terms
from phonolearn.notation.tree import Feature, Segment, Symbols, Term
from phonolearn.phonology.features import FEATURES, standard_name
from phonolearn.phonology.inventory import Inventory

NO_TEST, EDGE, ANY_SEGMENT = 0, 1, 2
"""The first three classes."""
EVERYTHING, VOWELS, CONSONANTS = 0, 1, 2
"""The first three tiers."""

C, V = Feature("C"), Feature("V")

_MOST_CLASSES, _MOST_TERMS = 400, 3
# Of features that would do equally well, phonologists reach for the earlier.
_FAMILIAR = (
    *("syllabic", "voice", "nasal", "high", "low", "round", "back", "front", "long", "stress"),
    *("sonorant", "continuant", "strident", "coronal", "labial", "dorsal", "anterior", "lateral"),
    *("spread", "delayedrelease", "tense", "hightone", "lowtone", "rising", "falling"),
)
_TIE_BREAK = 0.01
# Lacking any other feature seldom unites a class.
_BOTH_VALUES = {
    *("voice", "sonorant", "continuant", "consonantal", "anterior", "high", "low", "back"),
    *("front", "tense", "long", "stress", "delayedrelease"),
}


class Class(NamedTuple):
    segment: Segment | None
    """None for the edge alone."""
    bits: int
    cost: float
    edge: bool = False


def feature_cost(name: str) -> float:
    """A chart's own features are there to be used, and so count as familiar."""
    standard = standard_name(name)
    if standard in _FAMILIAR:
        return length.FEATURE + _TIE_BREAK * _FAMILIAR.index(standard)
    return length.RARE_FEATURE if standard in FEATURES else length.FEATURE


class Classes:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory, size = inventory, len(inventory)
        self._all = (1 << size) - 1
        self.terms = {
            term: (self.bits(Segment((term,))), _term_cost(term))
            for term in simple_terms(inventory)
        }
        natural = self._natural()
        self.listed = [
            Class(Segment(), self._all, 0, edge=True),
            Class(None, 0, length.MAJOR_CLASS, edge=True),
            Class(Segment(), self._all, length.SLOT),
            *sorted([*natural, *self._with_edge(natural)], key=lambda one: one.cost),
        ]
        self.masks: Bools = np.array([self.mask(one.bits) for one in self.listed])
        self.costs: Floats = np.array([one.cost for one in self.listed])
        terms = (one.segment.terms if one.segment else () for one in self.listed)
        self.absences: Floats = np.array([sum(map(_is_absence, own)) for own in terms])
        self.member: Table = np.zeros((size + 2, len(self.listed)), np.int32)
        """-1 where a class has a segment, the edge, or what lies beyond the edge."""
        self.member[:size][self.masks.T] = -1
        self.member[size, [one.edge for one in self.listed]] = -1
        self.member[size + 1, NO_TEST] = -1

        vowels = self.bits(Segment((V,)))
        number = {one.bits: i for i, one in enumerate(self.listed) if not one.edge}
        majors = [vowels if vowels >> s & 1 else self._all & ~vowels for s in range(size)]
        self.itself = [*(number[1 << s] for s in range(size)), EDGE, NO_TEST]
        """For what may stand in a slot, the class of that alone; and in `major`, C, V or #."""
        self.major = [*(number[bits] for bits in majors), EDGE, NO_TEST]
        self.tiers = [
            Class(Segment(), self._all, 0),
            Class(Segment((V,)), vowels, length.MAJOR_CLASS + _TIE_BREAK),
            Class(Segment((C,)), self._all & ~vowels, length.MAJOR_CLASS + _TIE_BREAK),
            *self._tiers(natural, vowels),
        ]
        self.tier_masks: Bools = np.array([self.mask(one.bits) for one in self.tiers])
        self.within = cache(self._within)

    def bits(self, segment: Segment) -> int:
        return sum(1 << one for one in np.flatnonzero(members(segment, self.inventory)).tolist())

    def mask(self, bits: int) -> Bools:
        size = len(self.inventory)
        packed = np.frombuffer(bits.to_bytes(size // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=size, bitorder="little").astype(bool)

    def symbols(self, bits: int) -> Symbols:
        return Symbols(tuple(self.inventory.symbols[s] for s in np.flatnonzero(self.mask(bits))))

    def _within(self, number: int, tier: int) -> Segment:
        """Describe the members of a class that are on a tier."""
        one, on = self.listed[number], self.tiers[tier]
        assert one.segment is not None
        assert on.segment is not None
        if not one.bits & ~on.bits:
            return one.segment
        terms = (*on.segment.terms, *one.segment.terms)
        return Segment(major_first(terms), on.segment.unless)

    def _natural(self) -> list[Class]:
        """Return the cheapest conjunctions of features, and every single segment."""
        found: dict[int, tuple[float, tuple[Term, ...]]] = {self._all: (0, ())}
        newest = dict(found)
        for _ in range(_MOST_TERMS):
            earlier, newest = newest, {}
            for bits, (cost, terms) in sorted(earlier.items(), key=lambda one: one[1][0])[:200]:
                for term, (own, price) in self.terms.items():
                    both = bits & own
                    if both and cost + price < found.get(both, (np.inf,))[0] - 1e-9:
                        found[both] = newest[both] = (cost + price, (*terms, term))
        del found[self._all]
        singles = []
        for segment, symbol in enumerate(self.inventory.symbols):
            cost = min(found.pop(1 << segment, (np.inf,))[0], length.SYMBOL)
            singles.append(Class(Segment((Symbols((symbol,)),)), 1 << segment, cost))
        ranked = sorted(found.items(), key=lambda one: one[1][0])[:_MOST_CLASSES]
        return [
            Class(Segment(major_first(terms)), bits, cost) for bits, (cost, terms) in ranked
        ] + singles

    def _with_edge(self, natural: list[Class]) -> Iterator[Class]:
        """{C,#} is the end of a syllable. Other unions with the edge are accidents, as a rule."""
        for one in natural:
            if one.segment == Segment((C,)):
                yield one._replace(cost=one.cost + length.MAJOR_CLASS, edge=True)
            elif (
                length.FEATURE <= one.cost < length.FEATURE + length.ABSENCE
                and one.bits.bit_count() > 1
            ):
                yield one._replace(cost=one.cost + length.REMOTE, edge=True)

    def _tiers(self, natural: list[Class], vowels: int) -> list[Class]:
        """A tier is a simple class of consonants or of vowels, or the vowels but a neutral few."""
        found: dict[int, Class] = {}
        for one in natural:
            assert one.segment is not None
            if one.cost > 2 * length.RARE_FEATURE or (one.bits & vowels and one.bits & ~vowels):
                continue
            if one.bits.bit_count() > 1:
                found.setdefault(one.bits, one)
        for one in natural:
            assert one.segment is not None
            rest = vowels & ~one.bits
            if not one.bits & ~vowels and rest.bit_count() >= one.bits.bit_count():
                neutral = tuple(term for term in one.segment.terms if term != V)
                cost = one.cost + length.MAJOR_CLASS
                if neutral and (rest not in found or cost < found[rest].cost):
                    found[rest] = Class(Segment((V,), neutral), rest, cost)
        return [one for bits, one in found.items() if bits not in (vowels, self._all & ~vowels)]


def major_first(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    return tuple(sorted(dict.fromkeys(terms), key=lambda term: term not in (C, V)))


def _term_cost(term: Feature) -> float:
    if term in (C, V):
        return length.MAJOR_CLASS
    return feature_cost(term.name) + length.ABSENCE * _is_absence(term)


def _is_absence(term: Term) -> bool:
    minus = isinstance(term, Feature) and term.value == "-" and standard_name(term.name)
    return minus in FEATURES and minus not in _BOTH_VALUES
