"""Edits of two adjacent segments, metathesis and coalescence: their rules, and `PairEdits`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.notation.classes import members
from phonolearn.notation.parser import Parser
from phonolearn.notation.tree import Faithfulness, Kind, Segment, Symbols
from phonolearn.phonology.inventory import Inventory


@dataclass(frozen=True)
class PairRule:
    """Two classes, in their order in the input; and for coalescence, perhaps what they become."""

    first: Segment
    second: Segment
    result: Segment | None = None

    def __str__(self) -> str:
        pair = f"{self.first} {self.second}"
        return f"{pair} -> {self.result}" if self.result else pair


def parse_metathesis(parser: Parser) -> PairRule:
    first = parser.one_class()
    return PairRule(first, parser.segment() or parser.fail("expected a second class, as in V C."))


def parse_coalescence(parser: Parser) -> PairRule:
    pair = parse_metathesis(parser)
    return PairRule(pair.first, pair.second, parser.one_class()) if parser.take("->|→") else pair


def implied_pairs(faithfulness: Sequence[Faithfulness], kind: Kind) -> tuple[PairRule, ...]:
    targets = (one.target or Segment() for one in faithfulness if one.kind == kind)
    return tuple(PairRule(target, target) for target in dict.fromkeys(targets))


class PairEdits:
    """`swaps` and `fuses` say whether a segment (row) may do so with the next one (column)."""

    def __init__(
        self,
        metathesis: Sequence[PairRule],
        coalescence: Sequence[PairRule],
        inventory: Inventory,
        producible: Bools,
        alike: Bools,
    ) -> None:
        """Whatever may result, so may the segments that are `alike`."""
        self._inventory, self._producible, self._alike = inventory, producible, alike
        self._coalescence = [(rule, self._pairs([rule])) for rule in coalescence]
        self.swaps = self._pairs(metathesis) & ~inventory.same
        self.fuses = self._pairs(coalescence)

    def fusions(self, first: int, second: int) -> Bools:
        """Return what two segments may fuse into: those that a rule lists, or else their blends.

        A blend has each of its values from one or the other.
        """
        values = self._inventory.values
        blends = ((values == values[first]) | (values == values[second])).all(axis=1)
        found, allowed = np.zeros(len(values), bool), self._producible.copy()
        allowed[[first, second]] = True
        for rule, pairs in self._coalescence:
            if pairs[first, second]:
                result = rule.result or Segment()
                is_listed = any(isinstance(term, Symbols) for term in result.terms)
                found |= members(result, self._inventory) & (blends | is_listed)
        return np.asarray((found & allowed) @ self._alike)

    def _pairs(self, rules: Sequence[PairRule]) -> Bools:
        inventory = self._inventory
        pairs = np.zeros((len(inventory),) * 2, bool)
        for rule in rules:
            pairs |= members(rule.first, inventory)[:, None] & members(rule.second, inventory)
        return pairs
