"""The parts of a ranking's result, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from phonolearn.jobs.rank.conditions import Dominance
from phonolearn.plain import aside

CHOICES_TOLD = 64
"""The most choices of hidden parses for which a conflict is found."""


@dataclass(frozen=True)
class WinnerLoser:
    """A winner beside a loser, and the constraints that favour each."""

    input: str
    winner: str
    loser: str
    W: list[str]
    L: list[str]
    candidates: tuple[int, int] = aside()


class Argument(NamedTuple):
    ranking: Dominance
    pairs: list[WinnerLoser]
    """Those that prove it."""
    fixed: bool
    """Whether any of it rests on a ranking fixed in advance."""
    certain: bool
    """Whether it holds whichever hidden parses are the winners."""


class Conflict(NamedTuple):
    pairs: list[WinnerLoser]
    fixed: list[Dominance]
    smallest: bool
    """Whether it is certain that no fewer conflict. In any case, none of them can be spared."""


class Variant(NamedTuple):
    input: str
    output: str
    share: float
    possible: bool
    """Whether some ranking gives it along with the outputs of all the inputs that do not vary."""


class Unobserved(NamedTuple):
    input: str
    possible: list[str]
    """The outputs that some ranking gives it, among the rankings that work."""


class Remedy(NamedTuple):
    """Constraints with which some ranking works."""

    names: list[str]
    notation: list[str]
    source: str
    rankings: list[Dominance]
    """Those of the new basis that they are in."""


class Obstacle(NamedTuple):
    """A mapping that is part of a conflict in Harmonic Serialism."""

    input: str
    output: str
    needs: list[list[Dominance]]
    """The rankings for each of its simplest derivations."""
    ways: int
    """How many such sets of rankings there are in all."""
    possible: list[str]
    """If there are none, the outputs that rankings do give the input."""


class Parsed(NamedTuple):
    input: str
    output: str
    parse: str
