"""Stress rules as a grammar book states them: `Footing`, after Hayes (1995), and `GridRule`.

A *profile* has the weight of each syllable of a word, from 0 for light. A *contour* has their
stresses: 0 for none, 1 for main and 2 for secondary. A *parse* has their shapes, as in
`phonology/feet.py`. Each rule gives any profile a parse, says itself in words, and costs some nats.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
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

Profile = Contour = Parse = tuple[int, ...]

_FROM_LEFT = ("first", "second", "third", "fourth")
_FROM_RIGHT = ("last", "second-last", "third-last", "fourth-last")
_SIDES = ("left", "right")
_NUMBERS = {2: "two", 3: "three", 4: "four"}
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

Spacing = Literal["one", "binary", "ternary"]
Edge = Literal["", "last", "first", "lighter"]
Head = Literal["first", "last", "nonfinal"]
EDGES: dict[Edge, float] = {"": 0, "last": 1.5, "first": 3.5, "lighter": 4.0}
SPACINGS: dict[Spacing, float] = {"one": 0, "binary": 0.3, "ternary": 2.5}


class Footing(NamedTuple):
    foot: FootType
    from_right: bool
    spacing: Spacing
    opposite: bool
    """One foot is first built at the other edge."""
    unary: bool
    """A syllable that is left over is a foot, even if light."""
    edge: Edge
    """The last or first syllable is extrametrical; or the last counts as one grade lighter."""
    head: Head = "first"

    @property
    def cost(self) -> float:
        first_built = "last" if self.from_right != self.opposite else "first"
        head = 2.5 if self.head == "nonfinal" else 1.0 * (self.head != first_built)
        options = 2.5 * self.opposite + 1.2 * self.unary + EDGES[self.edge]
        return 2 + self.foot.cost + SPACINGS[self.spacing] + options + head * self.has_several

    @property
    def has_several(self) -> bool:
        return self.opposite or self.spacing != "one"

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
        feet, rest = [], free
        if self.opposite and (feet := self._scan(free[::-1], heavy, "one")):
            rest = free[: min(map(free.index, feet[0]))]
        feet += self._scan(rest, heavy, self.spacing)
        return sorted(feet) or [(free[0], free[0])]

    def _scan(self, places: Sequence[int], heavy: Sequence[bool], spacing: Spacing) -> list[Span]:
        feet: list[Span] = []
        at, weighs = 0, self.foot.weighs
        while at < len(places) and not (feet and spacing == "one"):
            here, beside = places[at], places[min(at + 1, len(places) - 1)]
            first, last = (here, beside) if here < beside else (beside, here)
            if first < last and (heavy[first], heavy[last]) in self.foot.pairs:
                feet.append((first, last))
                at += 2
            else:
                at += 1
                if not (self.unary or (weighs and heavy[here])):
                    continue
                feet.append((here, here))
            if spacing == "ternary" and at < len(places) and not (weighs and heavy[places[at]]):
                at += 1
        return feet

    def sentences(self, grades: int) -> list[str]:
        name, side, other = self.foot.name, _SIDES[self.from_right], _SIDES[not self.from_right]
        text = f"one {name} at the {side}" if self.spacing == "one" else f"{name}s from the {side}"
        if self.opposite:
            text = f"one {name} at the {other}, and then {text}"
        if self.spacing == "ternary":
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
        if self.unary:
            said.append("A syllable that is left over is a foot by itself.")
        elif self.spacing == "binary":
            spare = "light " * self.foot.weighs
            said.append(f"A {spare}syllable that is left over stays unfooted.")
        return said


class Position(NamedTuple):
    """A syllable, counted from 0 at an edge. A word too short for it has the nearest."""

    from_right: bool
    index: int

    @property
    def cost(self) -> float:
        return (1.0, 1.4, 2.4, 4.5)[self.index]

    def within(self, length: int) -> int:
        index = min(self.index, length - 1)
        return length - 1 - index if self.from_right else index

    def __str__(self) -> str:
        return (_FROM_RIGHT if self.from_right else _FROM_LEFT)[self.index]


class Preference(NamedTuple):
    """The order in which syllables are looked at for a heavy one."""

    from_right: bool
    window: tuple[int, ...] = ()
    """Their distances from the edge. With none, the search runs through the word."""
    skipped: int = 0
    """It starts so many syllables in."""
    returns: bool = False
    """It comes back to those at the end."""
    stops_short: bool = False
    """It leaves out the syllable at the far edge."""

    @property
    def cost(self) -> float:
        if self.window:
            turns = self.window != tuple(sorted(self.window))
            return 0.6 * len(self.window) + 0.5 * max(self.window) + 0.6 * turns + 0.5
        return 1.5 + 1.2 * self.skipped + 0.8 * self.returns + 1.5 * self.stops_short

    def pick(self, profile: Profile, grade: int) -> int:
        """Return the first of at least that weight, or -1. Grade 0 asks for the heaviest."""
        places = _places(self, len(profile))
        grade = grade or max([1, *(profile[at] for at in places)])
        for at in places:
            if profile[at] >= grade:
                return at
        return -1

    def text(self, grade: int) -> str:
        names, weight = _FROM_RIGHT if self.from_right else _FROM_LEFT, WEIGHT_NAMES[grade]
        if self.window and grade:
            each = (f"the {names[at]} syllable if it is {weight}" for at in self.window)
            return "; otherwise on ".join(each)
        if self.window:
            among = ", ".join(names[at] for at in self.window)
            return f"the heaviest of these syllables, in this order if they tie: {among}"
        text = f"the {_SIDES[self.from_right]}most "
        text += f"{weight} syllable" if grade else "of the heaviest syllables"
        spared = [f"the {names[0]}{' two' * (self.skipped > 1)}"] if self.skipped else []
        spared += [f"the {'first' if self.from_right else 'last'}"] * self.stops_short
        if self.returns:
            return f"{text}, passing over {spared[0]} unless no other is as heavy"
        return f"{text}, not counting {' or '.join(spared)}" if spared else text


@cache
def _places(order: Preference, length: int) -> list[int]:
    places = [*range(order.skipped, length - order.stops_short)]
    places = [*order.window] or places + [*range(order.skipped)] * order.returns
    return [length - 1 - at if order.from_right else at for at in places if at < length]


class MainRule(NamedTuple):
    """Each clause is tried in turn, and then the default."""

    clauses: tuple[tuple[int, Preference], ...]
    """Each with the grade of weight that it looks for."""
    default: Position
    short: tuple[int, Position] | None = None
    """Words of up to so many syllables have their main stress here, whatever their weights."""

    @property
    def cost(self) -> float:
        short = 2 + 0.5 * self.short[0] + self.short[1].cost if self.short else 0
        return self.default.cost + sum(1 + order.cost for _, order in self.clauses) + short

    def place(self, profile: Profile) -> int:
        if self.short and len(profile) <= self.short[0]:
            return self.short[1].within(len(profile))
        for grade, order in self.clauses:
            if (at := order.pick(profile, grade)) >= 0:
                return at
        return self.default.within(len(profile))

    def sentences(self) -> list[str]:
        places = [order.text(grade) for grade, order in self.clauses]
        last = f"the {self.default} syllable"
        if self.clauses and not self.clauses[-1][0]:
            text = f"{'; otherwise on '.join(places)}; if all those are light, on {last}"
        else:
            text = "; otherwise on ".join([*places, last])
        said = [f"Main stress on {text}."]
        if self.short:
            most, place = _NUMBERS[self.short[0]], self.short[1]
            said.append(f"In a word of up to {most} syllables, it is on the {place}.")
        return said


class Beat(NamedTuple):
    """One step that adds secondary stresses."""

    start: Position | Literal["heavy", "before", "after", "around"]
    """A syllable; each heavy one; or the main stress, with the way to go from it."""
    period: int = 0
    """It goes on, to each syllable that is so many from the last stress."""
    clashes: bool = True
    """It may stress the neighbour of a stress."""
    spares: Literal["", "last", "first", "light last"] = ""

    @property
    def cost(self) -> float:
        start = self.start.cost if isinstance(self.start, Position) else 1.0
        spares = {"": 0, "last": 1.2, "first": 2.5, "light last": 2.0}[self.spares]
        rhythm = {0: 0, 2: 0.4, 3: 2.0}[self.period] + 0.1 * (self.start == "around")
        return 1.5 + start + rhythm + 0.5 * (not self.clashes) + spares

    def added(self, contour: Contour, profile: Profile) -> Contour:
        stresses, length, main = [*contour, 0], len(contour), contour.index(1)
        spared = {"": -1, "first": 0}.get(self.spares, length - 1)
        if self.spares == "light last" and profile[-1]:
            spared = -1

        def strike(at: int) -> None:
            clash = not self.clashes and (stresses[at - 1] or stresses[at + 1])
            if not (stresses[at] or clash or at == spared):
                stresses[at] = 2

        sweeps = []
        if isinstance(self.start, Position):
            if self.start.index < length:
                strike(at := self.start.within(length))
                step = -1 if self.start.from_right else 1
                sweeps = [range(at + step, main, step)] if self.period else []
        elif self.start == "heavy":
            for at in sorted(range(length), key=lambda at: abs(at - main)):
                if profile[at]:
                    strike(at)
        else:
            sweeps += [range(main - 1, -1, -1)] * (self.start != "after")
            sweeps += [range(main + 1, length)] * (self.start != "before")
        for sweep in sweeps:
            since = 0
            for at in sweep:
                if (since := since + 1) >= self.period:
                    strike(at)
                since *= not stresses[at]
        return tuple(stresses[:-1])

    def text(self, *, is_first: bool) -> str:
        every = f"every {_FROM_LEFT[self.period - 1]} syllable"
        if isinstance(self.start, Position):
            text = f"the {self.start} syllable"
            text += f" and {every} from there toward the main stress" * bool(self.period)
        elif self.start == "heavy":
            text = "each remaining heavy syllable"
        else:
            text = f"{every} {self.start.replace('around', 'before and after')} the main stress"
        text += ", counting afresh from each stress" * bool(self.period and not is_first)
        never = ["beside another stress"] * (not self.clashes)
        if self.spares:
            never.append(f"on {'a' if ' ' in self.spares else 'the'} {self.spares} syllable")
        return f"{text}, but not {' or '.join(never)}" if never else text


class GridRule(NamedTuple):
    """The main stress is placed first, and needs no feet."""

    main: MainRule
    beats: tuple[Beat, ...] = ()

    @property
    def cost(self) -> float:
        return 3 + self.main.cost + sum(beat.cost for beat in self.beats)

    def parse(self, profile: Profile) -> Parse:
        contour = alone(len(profile), self.main.place(profile))
        for beat in self.beats:
            contour = beat.added(contour, profile)
        return tuple([LEVELS[level] for level in contour])

    def sentences(self, grades: int) -> list[str]:
        return self.main.sentences() + [
            f"{'Then also' if number else 'Secondary stress'} on {beat.text(is_first=not number)}."
            for number, beat in enumerate(self.beats)
        ]


StressRule = Footing | GridRule


@lru_cache(maxsize=4096)
def alone(length: int, main: int) -> Contour:
    """Return the contour with no stress but the main one."""
    return tuple([int(at == main) for at in range(length)])
