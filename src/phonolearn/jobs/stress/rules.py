"""Stress rules as a grammar book states them, by feet: `Footing`, after Hayes (1995).

A *profile* has the weight of each syllable of a word, from 0 for light. A *contour* has their
stresses: 0 for none, 1 for main and 2 for secondary. A *parse* has their shapes, as in
`phonology/feet.py`. Each rule gives any profile a parse, says itself in words, and costs some nats.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from phonolearn.phonology.feet import (
    FOOT_FINAL,
    FOOT_INITIAL,
    FOOTED,
    IN_HEAD_FOOT,
    LEVELS,
    MAIN,
    STRESSED,
    Span,
)

Profile = tuple[int, ...]
Contour = tuple[int, ...]
Parse = tuple[int, ...]
Spacing = Literal["one", "binary", "ternary", "persistent"]

SIDES = ("left", "right")
_LL, _LH, _HL, _HH = (False, False), (False, True), (True, False), (True, True)
WEIGHT_NAMES = ("light", "heavy", "superheavy", "extra-superheavy")


def contour_of(parse: Parse) -> Contour:
    return tuple([(1 if shape & MAIN else 2) if shape & STRESSED else 0 for shape in parse])


def spans_of(parse: Parse) -> list[Span]:
    starts = [at for at, shape in enumerate(parse) if shape & FOOT_INITIAL]
    return [(at, at + (not parse[at] & FOOT_FINAL)) for at in starts]


class FootType(NamedTuple):
    name: str
    shapes: str
    iambic: bool
    pairs: tuple[tuple[bool, bool], ...]
    """The two syllables that may make a foot, by whether each is heavy."""
    cost: float

    @property
    def weighs(self) -> bool:
        """If so, a heavy syllable may be a foot by itself."""
        return bool(self.shapes)

    def scan(
        self, places: Sequence[int], heavy: Sequence[bool], spacing: Spacing, *, unary: bool
    ) -> list[Span]:
        """Build feet along these syllables, in their order."""
        feet: list[Span] = []
        at, weighs = 0, self.weighs
        while at < len(places) and not (feet and spacing == "one"):
            here, beside = places[at], places[min(at + 1, len(places) - 1)]
            first, last = (here, beside) if here < beside else (beside, here)
            if first < last and (heavy[first], heavy[last]) in self.pairs:
                feet.append((first, last))
                at += 2
            else:
                at += 1
                if not (unary or (weighs and heavy[here])):
                    continue
                feet.append((here, here))
            if spacing in ("ternary", "persistent") and at < len(places):
                at += not (weighs and heavy[places[at]])
        if spacing == "persistent":
            footed = {place for foot in feet for place in foot}
            for is_footed, run in groupby(places, footed.__contains__):
                feet += [] if is_footed else self.scan(list(run), heavy, "binary", unary=False)
        return feet


FOOT_TYPES = (
    FootType("trochee", "", False, (_LL, _LH, _HL, _HH), 0.0),
    FootType("iamb", "", True, (_LL, _LH, _HL, _HH), 0.1),
    FootType("moraic trochee", "(ˈLL) or (ˈH)", False, (_LL,), 0.5),
    FootType("iamb", "(LˈL), (LˈH) or (ˈH)", True, (_LL, _LH), 0.6),
    FootType("uneven trochee", "(ˈLL), (ˈHL) or (ˈH)", False, (_LL, _HL), 1.0),
    FootType("trochee", "any two syllables, or a spare (ˈH)", False, (_LL, _LH, _HL, _HH), 1.5),
    FootType("trochee", "(ˈLL), (ˈHL), (ˈHH) or (ˈH)", False, (_LL, _HL, _HH), 2.0),
    FootType("even iamb", "(LˈL) or (ˈH)", True, (_LL,), 2.5),
)

Edge = Literal["", "last", "first", "lighter"]
Head = Literal["first", "last", "nonfinal"]
EDGES: dict[Edge, float] = {"": 0, "last": 1.5, "first": 3.5, "lighter": 4.0}
SPACINGS: dict[Spacing, float] = {"one": 0, "binary": 0.3, "ternary": 2.5, "persistent": 3.2}


class Footing(NamedTuple):
    foot: FootType
    from_right: bool
    spacing: Spacing
    anchors: int
    """With 1, a foot is first built at the other edge. With 2, one at this edge precedes that."""
    unary: bool
    """A syllable that is left over is a foot, even if light."""
    edge: Edge
    """The last or first syllable is extrametrical; or the last counts as one grade lighter."""
    head: Head = "first"

    @property
    def cost(self) -> float:
        first_built = "last" if self.from_right != (self.anchors == 1) else "first"
        head = 2.5 if self.head == "nonfinal" else 1.0 * (self.head != first_built)
        anchors = (0, 2.5, 4.5)[self.anchors] + 2 * bool(self.anchors and self.is_ternary)
        options = anchors + 1.2 * self.unary + EDGES[self.edge]
        return 2 + self.foot.cost + SPACINGS[self.spacing] + options + head * self.has_several

    @property
    def has_several(self) -> bool:
        return self.anchors > 0 or self.spacing != "one"

    @property
    def is_ternary(self) -> bool:
        return self.spacing in ("ternary", "persistent")

    def parse(self, profile: Profile) -> Parse:
        feet, shapes = self._feet(profile), [0] * len(profile)
        head = 0 if self.head == "first" else len(feet) - 1
        if self.head == "nonfinal" and head and feet[head][1] == len(profile) - 1:
            head -= 1
        for number, (first, last) in enumerate(feet):
            shapes[first] = shapes[last] = FOOTED | IN_HEAD_FOOT * (number == head)
            shapes[first] |= FOOT_INITIAL
            shapes[last] |= FOOT_FINAL
            shapes[last if self.foot.iambic else first] |= LEVELS[1 if number == head else 2]
        return tuple(shapes)

    def _feet(self, profile: Profile) -> list[Span]:
        heavy, free = [weight > 0 for weight in profile], list(range(len(profile)))
        if self.edge == "lighter":
            heavy[-1] = profile[-1] > 1
        elif self.edge and free[1:]:
            free.pop(-1 if self.edge == "last" else 0)
        if self.from_right:
            free.reverse()
        feet: list[Span] = []
        rest = free
        for backward in [False, True][2 - self.anchors :]:
            order = rest[::-1] if backward else rest
            if foot := self.foot.scan(order, heavy, "one", unary=self.unary):
                feet, order = feet + foot, order[max(map(order.index, foot[0])) + 1 :]
            rest = order[::-1] if backward else order
        feet += self.foot.scan(rest, heavy, self.spacing, unary=self.unary)
        return sorted(feet) or [(free[0], free[0])]

    def sentences(self, grades: int) -> list[str]:
        name, side, other = self.foot.name, SIDES[self.from_right], SIDES[not self.from_right]
        text = f"one {name} at the {side}" if self.spacing == "one" else f"{name}s from the {side}"
        if self.spacing == "one" and not self.anchors and len(self.foot.pairs) < 4:
            text = f"one {name}, as far to the {side} as it fits"
        if self.anchors:
            first = f"one {name} at the {side}, " * (self.anchors == 2)
            text = f"{first}one {name} at the {other}, and then {text}"
        if self.is_ternary:
            text += f", with a {'light ' * self.foot.weighs}syllable skipped after each"
        if self.has_several:
            text += f"; main stress on the {self.head.replace('nonfinal', 'last')}"
            text += " that does not end the word" * (self.head == "nonfinal")
        said = [text[0].upper() + text[1:] + "."]
        if self.foot.weighs:
            said.append(f"A foot is {self.foot.shapes}, where L is light and H heavy.")
        if self.edge == "lighter":
            unless = ", unless it is superheavy" * (grades > 2)
            said.append(f"The last syllable counts as light{unless}.")
        elif self.edge:
            said.append(f"The {self.edge} syllable is extrametrical: footing passes over it.")
        if self.spacing == "persistent":
            said.append("Two syllables in a row that are left over make a foot after all.")
        if self.unary:
            said.append("A syllable that is left over is a foot by itself.")
        elif self.spacing == "binary":
            spare = "light " * self.foot.weighs
            said.append(f"A {spare}syllable that is left over stays unfooted.")
        if not self.unary and (self.edge in ("first", "last") or len(self.foot.pairs) < 4):
            said.append("A word with no room for such a foot has a foot of one syllable.")
        return said
