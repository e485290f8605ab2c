"""Stress rules that place the main stress first, and then any others: `GridRule`."""

from functools import cache, lru_cache
from typing import Literal, NamedTuple

from phonolearn.jobs.stress.rules import (
    SIDES,
    WEIGHT_NAMES,
    Contour,
    Footing,
    FootType,
    Parse,
    Profile,
)
from phonolearn.phonology.feet import LEVELS

_NUMBERS = {2: "two", 3: "three", 4: "four"}
_FROM_RIGHT = ("last", "second-last", "third-last", "fourth-last")
_FROM_LEFT = ("first", "second", "third", "fourth")


class Position(NamedTuple):
    """A syllable, counted from 0 at an edge. A word too short for it has the nearest."""

    from_right: bool
    depth: int

    @property
    def cost(self) -> float:
        return (1.0, 1.4, 2.4, 4.5)[self.depth]

    def within(self, length: int) -> int:
        index = min(self.depth, length - 1)
        return length - 1 - index if self.from_right else index

    def __str__(self) -> str:
        return (_FROM_RIGHT if self.from_right else _FROM_LEFT)[self.depth]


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
        text = f"the {SIDES[self.from_right]}most "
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
            if self.start.depth < length:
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


class FootBeat(NamedTuple):
    """One that adds them by feet, on one side of the main stress."""

    foot: FootType
    after: bool
    inward: bool
    """Footing starts at the edge of the word."""
    partner: Literal["", "light", "any"]
    """The main stress first takes its neighbour on that side: if both are light, or always."""
    unary: bool
    spares_last: bool

    @property
    def cost(self) -> float:
        options = 1.2 * self.unary + 1.5 * self.spares_last + 0.3 * self.inward
        return 4 + self.foot.cost + options + 0.5 * (self.partner == "any")

    def added(self, contour: Contour, profile: Profile) -> Contour:
        main, stresses = contour.index(1), list(contour)
        end = len(profile) - self.spares_last
        places = [*(range(main + 1, end) if self.after else range(main - 1, -1, -1))]
        if places and self.partner:
            places = places[self.partner == "any" or not (profile[main] or profile[places[0]]) :]
        heavy, order = [weight > 0 for weight in profile], places[:: -1 if self.inward else 1]
        for foot in self.foot.scan(order, heavy, "binary", unary=self.unary):
            stresses[foot[self.foot.iambic]] = 2
        return tuple(stresses)

    def text(self, *, is_first: bool) -> str:
        text = (
            f"the head of each {self.foot.name} {'after' if self.after else 'before'} the main "
            f"stress, built from the {SIDES[self.after == self.inward]}: {self.foot.shapes}"
        )
        text += ", or a spare light syllable" * self.unary
        if self.partner:
            text += "; the main stress keeps its neighbour on that side out of them"
            text += ", if both are light" * (self.partner == "light")
        return text + "; the last syllable is left out" * self.spares_last


class GridRule(NamedTuple):
    """The main stress is placed first, and needs no feet."""

    main: MainRule
    beats: tuple[Beat | FootBeat, ...] = ()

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
