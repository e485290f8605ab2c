"""Constraints as immutable partial trees; `str` prints any of them in the notation.

`Markedness` is a partial word: feet, syllables, segments and the edges between them.
`Faithfulness` describes an input segment and what becomes of it. Both are built from `Segment`, a
class of segments. `Conjunction` joins constraints within a domain, and `Sum` adds their violations.
A tree names features and symbols only, so it applies to any inventory.
"""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from phonolearn.phonology import feet

VARIABLES = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ"}
_SYLLABLE_POSITIONS = ("σ1", "σfinal", "onset", "coda")
POSITIONS = (*_SYLLABLE_POSITIONS, "stem", "affix", "morpheme", "long", "stressed")

DOMAINS = ("segment", "syllable", "morpheme", "word")

PROPERTIES = {
    "heavy": (feet.HEAVY, True),
    "light": (feet.HEAVY, False),
    "stressed": (feet.STRESSED, True),
    "unstressed": (feet.STRESSED, False),
    "main": (feet.MAIN, True),
    "nonmain": (feet.MAIN, False),
    "secondary": (feet.SECONDARY, True),
    "footed": (feet.FOOTED, True),
    "unfooted": (feet.FOOTED, False),
    "foot-initial": (feet.FOOT_INITIAL, True),
    "foot-final": (feet.FOOT_FINAL, True),
}
"""What a pattern may ask of a syllable: a bit of its shape, and whether that is set."""

# Characters that mean something in the notation, and so end a bare symbol.
RESERVED = r"\s\[\](){}#+.…,^/_*~=<>→σ∅-"


@dataclass(frozen=True)
class Feature:
    """A feature or class node with a value: +, -, 0, a variable (α, -α), or none.

    With no value it must just be there, as in [Labial]; C, V and [n] are read the same way.
    """

    name: str
    value: str = ""

    @property
    def variable(self) -> str:
        return self.value.lstrip("+-0")

    def __str__(self) -> str:
        return self.value + self.name


@dataclass(frozen=True)
class Symbols:
    """Any one of the listed segments."""

    symbols: tuple[str, ...]

    def __str__(self) -> str:
        return "{" + ",".join(self.symbols) + "}"


Term = Feature | Symbols


@dataclass(frozen=True)
class Segment:
    """The segments that meet every one of `terms`, less those that meet every one of `unless`."""

    terms: tuple[Term, ...] = ()
    unless: tuple[Term, ...] = ()

    @property
    def variables(self) -> list[Feature]:
        return [term for term in self.terms if isinstance(term, Feature) and term.variable]

    def __str__(self) -> str:
        match self.terms, self.unless:
            case (Feature("C" | "V" as name, ""),), ():
                return name
            case (Symbols((symbol,)),), () if re.fullmatch(
                f"[^A-Z0-9ˈˌ{RESERVED}][ːʰʲʷʼˀ]*", symbol
            ):
                return symbol
            case (Symbols() as symbols,), ():
                return str(symbols)
        parts = [",".join(map(str, self.terms)), ",".join(map(str, self.unless))]
        return "[" + ",".join(filter(None, [parts[0], parts[1] and "^" + parts[1]])) + "]"


class Mark(Enum):
    """What may stand between segments: an edge, or skipped material."""

    WORD = "#"
    MORPHEME = "+"
    SYLLABLE = "."
    SKIP = "..."

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Syllable:
    """A syllable that contains these segments in a row, at its left or right edge if anchored."""

    segments: tuple[Segment, ...] = ()
    left: bool = False
    right: bool = False
    head: bool = False
    """It must be stressed."""
    properties: tuple[str, ...] = ()

    def __str__(self) -> str:
        left, right = "." if self.left else "", "." if self.right else ""
        text = f"({left}{_sequence(self.segments)}{right})" if self.segments else "σ"
        if self.properties:
            text += f"<{','.join(self.properties)}>"
        return "ˈ" + text if self.head else text


@dataclass(frozen=True)
class Foot:
    """A foot of just these syllables; with none, any foot."""

    syllables: tuple[Syllable, ...] = ()
    main: bool | None = None
    """Whether it must be the head foot, or must not."""

    def __str__(self) -> str:
        kind = {None: "", True: "<main>", False: "<secondary>"}[self.main]
        return f"Ft{kind}({_sequence(self.syllables)})" if self.syllables else f"Ft{kind}"


Item = Segment | Syllable | Foot | Mark


@dataclass(frozen=True)
class MorphemeClass:
    """The morphemes that a constraint is indexed to, each as the segments of its input."""

    name: str
    forms: tuple[tuple[str, ...], ...]
    labels: tuple[str, ...] = ()
    """Those that are given by their glosses instead."""


@dataclass(frozen=True)
class Slope:
    """Sonority rises, or falls, by fewer than `steps` from one segment to another."""

    direction: str
    """Either "rise" or "fall"."""
    steps: int

    def holds(self, first: int, second: int) -> bool:
        change = second - first if self.direction == "rise" else first - second
        return change < self.steps

    def __str__(self) -> str:
        return f"{self.direction}<{self.steps}"


@dataclass(frozen=True)
class Markedness:
    """Violated once for each placement of `items` in the output, or on its `tier`.

    One that `rewards` its placements has negative violations. One with an `index` counts only
    the placements that take in a segment of such a morpheme (Pater 2007). One with a `slope` counts
    only those whose last two segments have it. One that is `required` is violated once if it has
    no placement.

    One that `aligns` has two items with a skip between, and counts every pair of them: for each
    unit to be aligned, each of the units that part it from that edge.
    """

    items: tuple[Item, ...]
    tier: Segment | None = None
    rewards: bool = False
    index: MorphemeClass | None = None
    slope: Slope | None = None
    required: bool = False
    aligns: Literal["Left", "Right"] | None = None

    @property
    def segments(self) -> list[Segment]:
        found: list[Segment] = []
        for item in self.items:
            if isinstance(item, Foot):
                found += [segment for one in item.syllables for segment in one.segments]
            elif isinstance(item, Syllable):
                found += item.segments
            elif isinstance(item, Segment):
                found.append(item)
        return found

    @property
    def sees_syllables(self) -> bool:
        items = self.items
        return any(item is Mark.SYLLABLE or isinstance(item, Syllable | Foot) for item in items)

    @property
    def shapes_seen(self) -> int:
        """The bits of a syllable's shape that it asks about."""
        bits, syllables = 0, [item for item in self.items if isinstance(item, Syllable)]
        for item in self.items:
            if isinstance(item, Foot):
                bits |= feet.FOOTED
                syllables += item.syllables
        for name in (name for one in syllables for name in one.properties):
            bits |= PROPERTIES[name][0]
        return bits

    @property
    def is_plain(self) -> bool:
        """Whether it just counts a pattern of segments and syllables, which needs no lattice."""
        return not (self.required or self.aligns or self.shapes_seen)

    @property
    def alignment(self) -> tuple[Item, Item]:
        """What it aligns, and what it counts."""
        first, _, last = self.items
        return (last, first) if self.aligns == "Left" else (first, last)

    def __str__(self) -> str:
        if self.aligns:
            aligned, counted = self.alignment
            units = "" if counted == Syllable() else f",{counted}"
            return f"Align({aligned},{self.aligns}{units})"
        sign = "Require " if self.required else "*"
        return (
            ("Reward " if self.rewards else sign)
            + _sequence(self.items)
            + (f" on {self.tier}" if self.tier else "")
            + (f" if {self.slope}" if self.slope else "")
            + (f"/{self.index.name}" if self.index else "")
        )


@dataclass(frozen=True)
class Context:
    """The segments and edges to either side of a site."""

    before: tuple[Segment | Mark, ...] = ()
    after: tuple[Segment | Mark, ...] = ()

    def __str__(self) -> str:
        return f"{_sequence(self.before)}_{_sequence(self.after)}"


Kind = Literal[
    "Ident",
    "Max",
    "Dep",
    "Linearity",
    "Uniformity",
    "AnchorLeft",
    "AnchorRight",
    "I-Contiguity",
    "O-Contiguity",
]
EDIT_KINDS = ("Ident", "Max", "Dep")
PAIR_KINDS = ("Linearity", "Uniformity")


@dataclass(frozen=True)
class Faithfulness:
    """Violated once for each segment of class `target` that is treated unfaithfully.

    Positions and the context are read off the input, and must all hold. For the `PAIR_KINDS` they
    hold of the gap between the two segments. For Anchor and Contiguity, positions give a domain.
    """

    kind: Kind
    features: tuple[Feature, ...] = ()
    target: Segment | None = None
    positions: tuple[str, ...] = ()
    context: Context | None = None
    index: MorphemeClass | None = None

    @property
    def sees_syllables(self) -> bool:
        around = (*self.context.before, *self.context.after) if self.context else ()
        return Mark.SYLLABLE in around or bool({*self.positions} & {*_SYLLABLE_POSITIONS})

    def __str__(self) -> str:
        features = f"[{','.join(map(str, self.features))}]" if self.features else ""
        target = f"({self.target})" if self.target else ""
        limits = [*self.positions, *([self.context] if self.context else [])]
        if self.index:
            limits.append(self.index.name)
        return self.kind + features + target + "".join(f"/{limit}" for limit in limits)


@dataclass(frozen=True)
class Conjunction:
    """Violated once for each `domain` in which all its parts are (Smolensky 1995).

    A part that is listed twice must be violated twice. A pattern's violation is located at the
    last segment that it names.
    """

    parts: tuple[Markedness | Faithfulness, ...]
    domain: str

    @property
    def sees_syllables(self) -> bool:
        return self.domain == "syllable" or any(part.sees_syllables for part in self.parts)

    def __str__(self) -> str:
        return f"{' & '.join(map(str, self.parts))} in {self.domain}"


@dataclass(frozen=True)
class Sum:
    """Has the violations of all its parts together."""

    parts: tuple[Markedness | Faithfulness, ...]

    @property
    def sees_syllables(self) -> bool:
        return any(part.sees_syllables for part in self.parts)

    def __str__(self) -> str:
        return " or ".join(map(str, self.parts))


Constraint = Markedness | Faithfulness | Conjunction | Sum


def parts_of(constraint: Constraint) -> tuple[Markedness | Faithfulness, ...]:
    return constraint.parts if isinstance(constraint, Conjunction | Sum) else (constraint,)


def needs_input(constraint: Constraint) -> bool:
    return any(isinstance(part, Faithfulness) for part in parts_of(constraint))


def is_faithfulness(constraint: Constraint) -> bool:
    """Whether the fully faithful candidate always satisfies it."""
    if isinstance(constraint, Sum):
        return all(isinstance(part, Faithfulness) for part in constraint.parts)
    return needs_input(constraint)


def _sequence(items: tuple[Item, ...]) -> str:
    """Join items, with a space where two would otherwise run together."""
    text = ""
    for part in map(str, items):
        touching = text[-1:] + part[0]
        runs_on = re.fullmatch(f"[^{RESERVED}]{{2}}", touching) and touching.strip("CV")
        if runs_on or touching == ".." or (text.endswith((">", "Ft")) and part[0] not in "#+."):
            text += " "
        text += part
    return text
