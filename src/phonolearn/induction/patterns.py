"""The constraints that the search can reach, and what each costs to describe: `Space`.

A `TierPattern` is up to three classes in a row on a tier, perhaps with a variable on two of them,
or a slope of sonority. One tier may have syllables in place of words.
A pattern converts to and from the one constraint tree. Costs are in features: [+voice] costs 1.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.induction.climbing import PAIRS
from phonolearn.notation.classes import members
from phonolearn.notation.natural import contrastive, simple_terms
from phonolearn.notation.tree import (
    Feature,
    Mark,
    Markedness,
    Segment,
    Slope,
    Syllable,
    Symbols,
    Term,
)
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.sonority import has_sonority, sonority
from phonolearn.phonology.syllables import Syllabifier

WILD, EDGE, ANY = 0, 1, 2
_CONSTRAINT, _EDGE, _ANY, _MAJOR, _SYMBOL, _COMPLEMENT = 1.0, 0.6, 0.6, 0.8, 2.0, 0.7
_TIER, _OPENING, _VARIABLE, _NODE, _DISTANT = 0.6, 3.0, 2.0, 1.2, 1.1
_SLOPE = 1.5
_MOST_TERMS, _MOST_CLASSES, _MOST_TIERS = 4, 2_000, 150
_VOWELS, _CONSONANT = Segment((Feature("V"),)), Feature("C")
_SLOPES = [Slope(direction, steps) for direction in ("rise", "fall") for steps in range(4)]
# Major classes do not assimilate, and a variable on one only hides two plain constraints.
_NOT_VARIABLE = ("syllabic", "consonantal", "sonorant", "approximant")


class Projection(NamedTuple):
    """A tier that the user gives, with the features (None for all) and sizes that it allows."""

    tier: Segment | None
    features: Sequence[str] | None = None
    edges: bool = True
    shortest: int = 1
    longest: int = 3
    syllables: bool = False
    """Its windows lie within syllables, and its edges are theirs."""


class TierPattern(NamedTuple):
    tier: int
    left: int
    middle: int
    right: int
    relation: int = 0
    pair: int = 0

    @property
    def tied(self) -> tuple[int, ...]:
        return PAIRS[self.pair] if self.relation else ()

    @property
    def places(self) -> list[int]:
        return [i for i in range(3) if self[1 + i] != WILD or i in self.tied]

    def canonical(self) -> "TierPattern":
        """Of the windows that say the same thing, choose one."""
        left, middle, right = (
            WILD if own == ANY and i != 1 and i in self.tied else own
            for i, own in enumerate(self[1:4])
        )
        if self.places == [0, 1] and left != EDGE:
            last = WILD if middle == ANY and self.tied else middle
            return TierPattern(self.tier, WILD, left or ANY, last, self.relation)
        pair = self.pair if self.tied else 0
        return TierPattern(self.tier, left, middle, right, self.relation, pair)

    def shifted(self) -> "TierPattern":
        """Move a pair of segments to the left of the window, so that it can grow to the right."""
        if self.places != [1, 2] or self.right == EDGE:
            return self
        return TierPattern(self.tier, self.middle, self.right or ANY, WILD, self.relation, 1)


class Tier(NamedTuple):
    projection: Projection
    mask: Bools
    opening: float
    """What the grammar pays for having the tier at all."""
    cost: float
    prices: Floats
    """Of each class in each place; infinite where it cannot stand."""
    tie_prices: Floats


class Space:
    def __init__(
        self,
        inventory: Inventory,
        projections: Sequence[Projection] = (),
        syllabifier: Syllabifier | None = None,
        *,
        slopes: bool = False,
    ) -> None:
        """With a `syllabifier`, patterns may lie within syllables; and with `slopes`, they may ask
        how sonority changes from one consonant to the next."""
        self.inventory, self.syllabifier, size = inventory, syllabifier, len(inventory)
        found = list(_classes(inventory))
        self.classes = [Segment(), Segment(), *(segment for segment, _, _ in found)]
        self.members = np.zeros((len(self.classes), size + 1), bool)
        """The last column is the edge of the word."""
        self.members[WILD] = self.members[EDGE, size] = True
        self.members[ANY:, :size] = [mask for _, mask, _ in found]
        self._costs = np.array([0, _EDGE, *(cost for _, _, cost in found)])
        alone = self.members.sum(axis=1) == 1
        self.singletons = (self.members & alone[:, None]).argmax(axis=0)
        """The class of each segment by itself, and then that of the edge."""

        self.variables: list[tuple[str, bool]] = [("", True)]
        relations = [np.ones((size + 1, size + 1), bool)]
        for name, values in contrastive(inventory, ("Place", "Laryngeal", "Root")):
            both = np.outer(bearers := inventory.bearers(name), bearers)
            if standard_name(name) in _NOT_VARIABLE:
                continue
            for agree in (False, True):
                self.variables.append((name, agree))
                relations.append(np.pad(both & ((values[:, None] == values) == agree), (0, 1)))
        self.slopes: dict[int, Slope] = {}
        """The relations that follow those of the variables."""
        if slopes and has_sonority(inventory):
            levels, consonants = sonority(inventory).tolist(), ~inventory.plus("syllabic")
            for slope in _SLOPES:
                self.slopes[len(relations)] = slope
                self.variables.append(("", True))
                holds = [[slope.holds(one, other) for other in levels] for one in levels]
                relations.append(np.pad(np.outer(consonants, consonants) & holds, (0, 1)))
        self.relations = np.array(relations)
        self._tie_costs = np.array([[0, *[_VARIABLE] * (len(relations) - 1)]] * len(PAIRS), float)
        # A whole node, remembered across a segment, would multiply the automaton's states.
        nodes = [bool(name and inventory.node(name)) for name, _ in self.variables]
        self._tie_costs += _NODE * np.array(nodes)
        self._tie_costs[PAIRS.index((0, 2)), 1:] += np.where(nodes[1:], np.inf, _DISTANT)
        self._tie_costs[:, list(self.slopes)] = _SLOPE
        self._tie_costs[PAIRS.index((0, 2)), list(self.slopes)] = np.inf

        self.given = bool(projections)
        simple = (
            Projection(segment, longest=3 if segment == _VOWELS else 2)
            for segment, mask, _ in found[1:]
            if not segment.unless
            and all(isinstance(term, Feature) for term in segment.terms)
            and len(segment.terms) <= min(2, mask.sum())
            and mask.sum() < 0.85 * size
        )
        tiers = projections or [Projection(None), *list(simple)[:_MOST_TIERS]]
        if syllabifier:
            tiers = [tiers[0], Projection(None, syllables=True), *tiers[1:]]
        self.tiers = list(map(self._tier, tiers))
        self.usual = [i for i, one in enumerate(tiers) if one.tier in (None, _VOWELS)]
        """The tiers that are always searched."""

    def cost(self, pattern: TierPattern) -> float:
        classes = sum(self._costs[own] for own in pattern[1:4])
        tie = self._tie_costs[pattern.pair, pattern.relation]
        return float(_CONSTRAINT + self.tiers[pattern.tier].cost + classes + tie)

    def allows(self, pattern: TierPattern) -> bool:
        projection, size = self.tiers[pattern.tier].projection, len(pattern.places)
        # The notation's slope is that of a pattern's last two segments.
        if pattern.relation in self.slopes and pattern.tied == (0, 1) and pattern.right > EDGE:
            return False
        shortest = projection.shortest
        if projection.tier is not None and not self.given:
            shortest = max(shortest, 2)
        return shortest <= size <= projection.longest

    def tree(self, pattern: TierPattern) -> Markedness:
        name, agree = self.variables[pattern.relation]
        projection, slope = self.tiers[pattern.tier].projection, self.slopes.get(pattern.relation)
        items: list[Segment | Mark] = []
        for place in pattern.places:
            own = self.classes[pattern[1 + place]]
            if place in pattern.tied and not slope:
                value = "α" if agree or place == pattern.tied[0] else "-α"
                own = Segment((*own.terms, Feature(name, value)), own.unless)
            elif place in pattern.tied and (own == Segment() or self._has_vowels(own)):
                own = Segment((_CONSONANT, *own.terms), own.unless)
            items.append(Mark.WORD if pattern[1 + place] == EDGE else own)
        if projection.syllables:
            segments = tuple(item for item in items if isinstance(item, Segment))
            syllable = Syllable(segments, pattern.left == EDGE, pattern.right == EDGE)
            return Markedness((syllable,), slope=slope)
        return Markedness(tuple(items), projection.tier, slope=slope)

    def _has_vowels(self, segment: Segment) -> bool:
        return bool((members(segment, self.inventory) & self.inventory.plus("syllabic")).any())

    def pattern(self, tree: Markedness) -> TierPattern | None:
        """Return the pattern with the same violations, if the search can reach one."""
        seen = members(tree.tier or Segment(), self.inventory)
        tier = next((i for i, one in enumerate(self.tiers) if (one.mask == seen).all()), None)
        size = len(tree.items)
        if tier is None or tree.rewards or tree.slope or size > 3:
            return None
        first = 0 if size == 3 or (size == 2 and tree.items[0] is Mark.WORD) else 1
        classes = [WILD] * 3
        variables: dict[int, Feature] = {}
        for place, item in enumerate(tree.items, first):
            if item is Mark.WORD:
                classes[place] = EDGE
                continue
            if not isinstance(item, Segment) or len(item.variables) > 1:
                return None
            plain = Segment(tuple(t for t in item.terms if t not in item.variables), item.unless)
            same = (self.members[ANY:, :-1] == members(plain, self.inventory)).all(axis=1)
            if not same.any():
                return None
            classes[place] = ANY + int(same.argmax())
            variables.update((place, term) for term in item.variables)
        if not variables:
            return TierPattern(tier, *classes).canonical()
        if len(variables) != 2:
            return None
        one, other = variables.values()
        tie = (one.name, one.value == other.value)
        if tie not in self.variables or (one.name, one.variable) != (other.name, other.variable):
            return None
        pair = PAIRS.index((min(variables), max(variables)))
        left, middle, right = classes
        return TierPattern(tier, left, middle, right, self.variables.index(tie), pair).canonical()

    def _tier(self, projection: Projection) -> Tier:
        prices, tie_prices = np.tile(self._costs, (3, 1)), self._tie_costs
        prices[1, :ANY] = np.inf
        if not projection.edges:
            prices[:, EDGE] = np.inf
        if projection.longest < 3:
            prices[0, ANY:] = np.inf
            tie_prices = np.where(
                [[0 in pair] for pair in PAIRS] & (tie_prices > 0), np.inf, tie_prices
            )
        if projection.features is not None:
            allowed = {c for name in projection.features for c in self.inventory.columns(name)}

            def barred(term: Term) -> bool:
                if isinstance(term, Symbols):
                    return True
                name = "syllabic" if term.name in ("C", "V") else term.name
                return not allowed.issuperset(self.inventory.columns(name))

            prices[:, [any(map(barred, c.terms + c.unless)) for c in self.classes]] = np.inf
            refused = [bool(name) and barred(Feature(name)) for name, _ in self.variables]
            tie_prices = np.where(refused, np.inf, tie_prices)
        tier = projection.tier
        mask = members(tier or Segment(), self.inventory)
        if tier is None or self.given:
            return Tier(
                projection, mask, 0, _TIER if projection.syllables else 0, prices, tie_prices
            )
        tie_prices = tie_prices.copy()
        tie_prices[:, list(self.slopes)] = np.inf
        opening = 0 if tier == _VOWELS else _OPENING * len(tier.terms)
        cost = _TIER if tier == _VOWELS else 2 * _TIER
        return Tier(projection, mask, opening, cost, prices, tie_prices)


def _classes(inventory: Inventory) -> Iterator[tuple[Segment, Bools, float]]:
    """List the natural classes and their complements, each under its cheapest description."""

    def bits(term: Term) -> int:
        return sum(1 << s for s in np.flatnonzero(members(Segment((term,)), inventory)).tolist())

    everything = (1 << len(inventory)) - 1
    terms = [(t, bits(t), 1.0 if t.value else _MAJOR) for t in simple_terms(inventory)]
    best: dict[int, tuple[float, Segment]] = {everything: (_ANY, Segment())}

    def offer(mask: int, cost: float, *parts: tuple[Term, ...]) -> None:
        if mask and cost < best.get(mask, (np.inf,))[0] - 1e-9:
            best[mask] = cost, Segment(*parts)

    for size in range(_MOST_TERMS):
        for mask, (cost, own) in list(best.items()):
            if len(own.terms) == size and len(best) < _MOST_CLASSES:
                for term, other, price in terms:
                    offer(mask & other, cost + price if size else price, (*own.terms, term))
    natural = sorted(best.items(), key=lambda item: item[1][0])[1:]
    symbols: list[tuple[int, tuple[float, Segment]]] = [
        (1 << s, (_SYMBOL, Segment((Symbols((symbol,)),))))
        for s, symbol in enumerate(inventory.symbols)
    ]
    for mask, (cost, own) in symbols:
        # A lone segment reads better by its symbol than by as many features.
        offer(mask, cost - 1e-6, own.terms)
    majors = [(term, mask, price) for term, mask, price in terms if not term.value]
    for mask, (cost, own) in [*symbols, *natural[: _MOST_CLASSES // 4]]:
        if len(own.terms) <= 2:
            offer(everything & ~mask, cost + _COMPLEMENT, (), own.terms)
            for term, other, price in majors:
                offer(other & ~mask, cost + price + _COMPLEMENT, (term,), own.terms)
    for mask, (cost, own) in sorted(best.items(), key=lambda item: item[1][0]):
        yield own, np.array([mask >> s & 1 for s in range(len(inventory))], bool), cost
