"""Markedness constraints as automata that count matches from left to right: `Matcher`."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from phonolearn.errors import InputError
from phonolearn.notation.classes import Binding, bindings, members
from phonolearn.notation.tree import PROPERTIES, Foot, Mark, Markedness, Segment, Slope, Syllable
from phonolearn.phonology.feet import FOOT_FINAL, FOOT_INITIAL, FOOTED, IN_HEAD_FOOT
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.sonority import LEVELS, sonority

# The edges at one point in a word, as bits. A word's edges are morpheme and syllable edges too.
# The higher bits have the shape of a syllable that begins there.
MORPHEME_EDGE, SYLLABLE_EDGE, _START, _END = 1, 2, 4, 8
_INNER_EDGES = MORPHEME_EDGE | SYLLABLE_EDGE

# What a partial match has learned of its variables: (variable, whether equal to, value).
_Facts = frozenset[tuple[str, bool, Binding]]
# Partial matches that are at the same step and have the same alternatives for their facts,
# with how many of them there are.
_Threads = frozenset[tuple[tuple[int, frozenset[_Facts]], int]]
MatchState = tuple[_Threads, int]
"""The matches under way, and the edges that have passed since the tier's last segment."""

_NO_FACTS: frozenset[_Facts] = frozenset([frozenset()])
_STRESSED: _Facts = frozenset([("ˈ", True, ((), b""))])
_INDEXED: _Facts = frozenset([("/", True, ((), b""))])


class _Edge(NamedTuple):
    bit: int
    wanted: bool = True


@dataclass(frozen=True)
class _Read:
    """Takes one segment."""

    members: list[bool]
    variables: list[tuple[str, bool, list[Binding]]]


class _Head(NamedTuple):
    """Ends a syllable that must be stressed, and that began so many steps ago."""

    steps: int


class _Loop(Enum):
    """Takes any number of segments."""

    ANYWHERE = auto()
    SYLLABLE_START = auto()
    SYLLABLE_END = auto()
    FOOT_END = auto()


_Step = _Edge | _Read | _Loop | _Head


class Matcher:
    """Counts a constraint's distinct placements, given a word one segment at a time.

    What stands before `...` is a condition: each placement of the last part counts once,
    however many ways the rest can be placed. That keeps the states finite. Alignment counts every
    way, so its states grow with the length of the word.
    """

    def __init__(
        self, constraint: Markedness, inventory: Inventory, *, in_lattice: bool = False
    ) -> None:
        """Only a lattice gives the shapes of syllables, and bounds the length of words."""
        if not in_lattice:
            check_plain(constraint)
        self._inventory, self._gradient = inventory, constraint.aligns is not None
        self._steps = list(self._flatten(constraint))
        if constraint.slope:
            self._tie_sonority(constraint.slope)
        self._tier = members(constraint.tier or Segment(), inventory).tolist()
        self.edges = sum({step.bit for step in self._steps if isinstance(step, _Edge)})
        """The kinds of edge that this constraint can see."""
        if _Loop.FOOT_END in self._steps:
            self.edges |= SYLLABLE_EDGE | FOOTED | FOOT_INITIAL
        # Facts about a variable that is not used again would only multiply the states.
        used = [step.variables if isinstance(step, _Read) else [] for step in self._steps]
        self._needed = [
            {"ˈ", "/", *(name for variables in used[i:] for name, _, _ in variables)}
            for i in range(len(used) + 1)
        ]
        self._stressed = inventory.plus("stress").tolist()
        heads = [(i, step) for i, step in enumerate(self._steps) if isinstance(step, _Head)]
        self._in_head = {end - back for end, head in heads for back in range(head.steps + 1)}
        self._indexed = constraint.index is not None
        self._sign = -1 if constraint.rewards else 1
        self.start: MatchState = (frozenset(), (_START | _INNER_EDGES) & self.edges)

    def kind(self, segment: int) -> Hashable:
        """Segments of one kind have the same effect in every state."""
        if not self._tier[segment]:
            return None
        reads = [
            step.members[segment] and (True, *(values[segment] for *_, values in step.variables))
            for step in self._steps
            if isinstance(step, _Read)
        ]
        return bool(self._in_head) and self._stressed[segment], *reads

    def step(self, state: MatchState, edges: int, segment: int | None) -> tuple[MatchState, int]:
        """Read the edges before a segment, then the segment, or None for the end of the word.

        Returns the next state and the violations of the matches that are now complete.
        """
        after, earlier, here = self.locate(state, edges, segment, in_class=False)
        return after, earlier + here

    def locate(
        self, state: MatchState, edges: int, segment: int | None, *, in_class: bool
    ) -> tuple[MatchState, int, int]:
        """As `step`, with the violations that end before this segment apart from those on it.

        `in_class` says that the segment's morpheme is one that the constraint is indexed to.
        """
        threads, passed = state
        edges = (passed | edges | (_END | _INNER_EDGES if segment is None else 0)) & self.edges
        if segment is not None and not self._tier[segment]:
            return (threads, edges), 0, 0

        waiting: list[Counter[frozenset[_Facts]]] = [Counter() for _ in self._needed]
        waiting[0][_NO_FACTS] = 1
        for (index, facts), count in threads:
            if not (self._steps[index] is _Loop.SYLLABLE_START and edges & SYLLABLE_EDGE):
                waiting[index][facts] += count
        moved: Counter[tuple[int, frozenset[_Facts]]] = Counter()
        for index, step in enumerate(self._steps):
            here = waiting[index]
            if not here:
                continue
            if isinstance(step, _Edge):
                if bool(edges & step.bit) == step.wanted:
                    waiting[index + 1].update(here)
            elif isinstance(step, _Head):
                for facts, count in here.items():
                    if all(known >= _STRESSED for known in facts):
                        waiting[index + 1][frozenset(known - _STRESSED for known in facts)] += count
            elif step is _Loop.FOOT_END:
                if edges & SYLLABLE_EDGE and edges & (FOOTED | FOOT_INITIAL) != FOOTED:
                    waiting[index + 1].update(here)
                else:
                    moved.update({(index, facts): count for facts, count in here.items()})
            elif step is _Loop.ANYWHERE and not self._gradient:
                merged = frozenset().union(*here)
                waiting[index + 1][merged] += 1
                moved[index, merged] = 1
            elif isinstance(step, _Loop):
                waiting[index + 1].update(here)
                if step is not _Loop.SYLLABLE_END or not edges & SYLLABLE_EDGE:
                    moved.update({(index, facts): count for facts, count in here.items()})
            elif segment is not None and step.members[segment]:
                for facts, count in here.items():
                    if after := self._bind(facts, step, segment, self._needed[index + 1]):
                        if in_class:
                            after = frozenset(known | _INDEXED for known in after)
                        moved[index + 1, after] += count
        ending = [thread for thread in moved if thread[0] == len(self._steps)]
        earlier = self._violations(waiting[-1])
        on_it = self._violations({thread[1]: moved.pop(thread) for thread in ending})
        if segment is not None and self._stressed[segment]:
            for index, facts in [thread for thread in moved if thread[0] in self._in_head]:
                count = moved.pop((index, facts))
                moved[index, frozenset(known | _STRESSED for known in facts)] += count
        return (frozenset(() if segment is None else moved.items()), 0), earlier, on_it

    def _violations(self, matches: Mapping[frozenset[_Facts], int]) -> int:
        return self._sign * sum(
            count
            for facts, count in matches.items()
            if not self._indexed or any(known >= _INDEXED for known in facts)
        )

    @staticmethod
    def _bind(
        alternatives: frozenset[_Facts], step: _Read, segment: int, needed: set[str]
    ) -> frozenset[_Facts]:
        if not step.variables:
            return alternatives
        new = {(name, equal, values[segment]) for name, equal, values in step.variables}
        return frozenset(
            frozenset(fact for fact in facts | new if fact[0] in needed)
            for facts in alternatives
            if _consistent(facts | new)
        )

    def _flatten(self, constraint: Markedness) -> Iterator[_Step]:
        for i, item in enumerate(constraint.items):
            is_last = i == len(constraint.items) - 1
            match item:
                case Segment():
                    yield self._read(item)
                case Syllable():
                    yield from self._whole_syllable(item, is_last=is_last)
                case Foot():
                    yield from self._flatten_foot(item, is_last=is_last)
                case Mark.SKIP:
                    yield _Loop.ANYWHERE
                case Mark.WORD:
                    yield _Edge(_END if i else _START)
                case _:
                    yield _Edge(MORPHEME_EDGE if item is Mark.MORPHEME else SYLLABLE_EDGE)

    def _flatten_foot(self, foot: Foot, *, is_last: bool) -> Iterator[_Step]:
        yield _Edge(FOOT_INITIAL)
        if foot.main is not None:
            yield _Edge(IN_HEAD_FOOT, foot.main)
        if not foot.syllables:
            yield self._read(Segment())
            if not is_last:
                yield _Loop.FOOT_END
        for place, syllable in enumerate(foot.syllables, 1):
            ends_foot = place == len(foot.syllables)
            yield _Edge(FOOT_FINAL, ends_foot)
            yield from self._whole_syllable(syllable, is_last=is_last and ends_foot)

    def _whole_syllable(self, syllable: Syllable, *, is_last: bool) -> list[_Step]:
        steps = list(self._flatten_syllable(syllable))
        if syllable.head:
            return [*steps, _Head(len(steps) - 1)]
        # Every syllable ends somewhere, so the match need not wait for that.
        return steps[:-2] if is_last and not syllable.right else steps

    def _flatten_syllable(self, syllable: Syllable) -> Iterator[_Step]:
        # A bare syllable matches once, as its first segment does.
        first, *others = syllable.segments or [Segment()]
        yield _Edge(SYLLABLE_EDGE)
        for name in syllable.properties:
            yield _Edge(*PROPERTIES[name])
        if syllable.segments and not syllable.left:
            yield _Loop.SYLLABLE_START
        yield self._read(first)
        for segment in others:
            yield _Edge(SYLLABLE_EDGE, wanted=False)
            yield self._read(segment)
        if not syllable.right:
            yield _Loop.SYLLABLE_END
        yield _Edge(SYLLABLE_EDGE)

    def _tie_sonority(self, slope: Slope) -> None:
        """Bind a variable to one segment's level. The next must differ from each that won't do."""
        *_, first, second = (step for step in self._steps if isinstance(step, _Read))
        levels = sonority(self._inventory).tolist()
        first.variables.append(("↗", True, [((), bytes([own])) for own in levels]))
        for level in range(len(LEVELS)):
            barred = [b"" if slope.holds(level, own) else bytes([level]) for own in levels]
            second.variables.append(("↗", False, [((), value) for value in barred]))

    def _read(self, segment: Segment) -> _Read:
        variables = [
            (term.variable, term.value == term.variable, bindings(term, self._inventory))
            for term in segment.variables
        ]
        return _Read(members(segment, self._inventory).tolist(), variables)


def check_plain(constraint: Markedness) -> None:
    if not constraint.is_plain:
        raise InputError(
            f"{constraint} is counted only among the candidates that a grammar generates.\n"
            "Leave it out here; or write stress as ˈσ, and length as a feature."
        )


def _consistent(facts: _Facts) -> bool:
    """α must equal α, and -α must be the same node with other values."""
    return all(
        value[0] == other[0] and (value == other) == equal
        for name, is_value, value in facts
        if is_value
        for other_name, equal, other in facts
        if other_name == name
    )
