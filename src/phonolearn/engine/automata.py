"""The automata that read a candidate's output: `Automaton` runs any of them on arrays.

One counts each markedness constraint or conjunction. Two more count nothing, and only refuse:
a syllabification that is not the grammar's, and an insertion outside its context.
"""

from collections.abc import Callable, Hashable
from enum import IntEnum, auto
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.engine.gen import Gen
from phonolearn.errors import TooLargeError
from phonolearn.notation.classes import members
from phonolearn.notation.markedness import MORPHEME_EDGE, SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import Mark, Segment
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.syllables import Syllabifier

MAX_STATES = 200_000
MAX_CONSTRAINT_STATES = 5_000
REFUSED = -1
SILENT, END = -1, -2
DOMAIN_EDGES = {"segment": 0, "syllable": SYLLABLE_EDGE, "morpheme": MORPHEME_EDGE, "word": 0}
_UNKNOWN = -2


class Fate(IntEnum):
    """What a step does with the input. A swapped or fused pair takes four steps."""

    NONE = 0
    KEPT = auto()
    DELETED = auto()
    INSERTED = auto()
    HELD = auto()
    """The first of a pair waits."""
    ADVANCED = auto()
    """The second is written,"""
    DELAYED = auto()
    """and then the first."""
    FUSED = auto()
    """Or one segment is written for both,"""
    ABSORBED = auto()
    """and then nothing."""
    PASSED = auto()
    """The second is stepped over."""


class Event(NamedTuple):
    """One step of a derivation, as the output shows it."""

    segment: int
    """The segment written; or SILENT for a deletion or an empty gap; or END."""
    edges: int = 0
    """The edges just before it, and the shape of any syllable that it begins."""
    rules: int = 0
    """If it is inserted, a bit for each rule that could insert it here."""
    extra: bool = False
    """It is inserted straight after another insertion."""
    flags: int = 0
    """Bits for what the input adds: its morpheme's classes, and the conjuncts that it violates."""
    fate: Fate = Fate.NONE


Step = Callable[[Any, Event], tuple[Hashable, int] | None]


class Automaton:
    """An automaton's transitions, each worked out when first needed. State 0 is the start."""

    def __init__(
        self,
        name: str,
        start: Hashable,
        step: Step,
        events: list[Event],
        kind: Callable[[Event], Hashable] | None = None,
    ) -> None:
        """Events of one `kind` have the same effect, so only the first of them is worked out."""
        self._kind, self._alike, self._first = kind, list[int](), dict[Hashable, int]()
        self.name, self._step, self._events = name, step, events
        self.states = [start]
        self._numbers = {start: 0}
        self._moves = np.full((0, 0, 2), _UNKNOWN, np.int32)

    def step(self, states: Ints, events: Ints) -> tuple[Ints, Ints]:
        """Return the next states (or REFUSED) and the violations on the way."""
        self._moves = widened(self._moves, len(self.states), len(self._events), _UNKNOWN)
        if self._kind:
            for number in range(len(self._alike), len(self._events)):
                self._alike.append(self._first.setdefault(self._kind(self._events[number]), number))
            events = np.array(self._alike)[events]
        cells, table = (
            states.astype(np.int64) * self._moves.shape[1] + events,
            self._moves.reshape(-1, 2),
        )
        moves = table.take(cells, axis=0)
        if len(missing := cells[moves[:, 0] == _UNKNOWN]):
            for cell in dict.fromkeys(missing.tolist()):
                table[cell] = self._work_out(*divmod(cell, self._moves.shape[1]))
            moves = table.take(cells, axis=0)
        return moves[:, 0], moves[:, 1]

    def _work_out(self, state: int, event: int) -> tuple[int, int]:
        result = self._step(self.states[state], self._events[event])
        if result is None:
            return REFUSED, 0
        after, violations = result
        if after not in self._numbers:
            if len(self.states) == MAX_CONSTRAINT_STATES:
                raise TooLargeError(
                    f"{self.name} needs over {MAX_CONSTRAINT_STATES:,} states to evaluate.\n"
                    "Give it fewer variables or skips, or narrow GEN."
                )
            self._numbers[after] = len(self.states)
            self.states.append(after)
        return self._numbers[after], violations


def widened(table: Any, rows: int, columns: int, fill: int) -> Any:
    """Return a table with room for this many rows and columns."""
    old_rows, old_columns, *rest = table.shape
    if rows <= old_rows and columns <= old_columns:
        return table
    shape = [
        old if new <= old else new * 3 // 2
        for old, new in [(old_rows, rows), (old_columns, columns)]
    ]
    wider = np.full((*shape, *rest), fill, table.dtype)
    wider[:old_rows, :old_columns] = table
    return wider


def counting(matcher: Matcher, class_flag: int = 0) -> tuple[Hashable, Step]:
    # Most events differ only in ways that this constraint cannot see.
    known: dict[Hashable, tuple[Hashable, int]] = {}
    kind = cache(lambda segment: segment if segment < 0 else matcher.kind(segment))

    def step(state: Any, event: Event) -> tuple[Hashable, int]:
        key = state, event.edges & matcher.edges, kind(event.segment), event.flags & class_flag
        if key not in known:
            after, earlier, here = _located(matcher, class_flag, state, event)
            known[key] = after, earlier + here
        return known[key]

    return matcher.start, step


def requiring(matcher: Matcher) -> tuple[Hashable, Step]:
    """The state is None once there has been a match."""
    start, count = counting(matcher)

    def step(state: Any, event: Event) -> tuple[Hashable, int]:
        found = None if state is None else count(state, event)
        if found is None or found[1]:
            return None, 0
        return found[0], int(event.segment == END)

    return start, step


def _located(
    matcher: Matcher | None, flag: int, state: Any, event: Event
) -> tuple[Hashable, int, int]:
    """Return the next state, and the violations on the last segment and on this one."""
    if matcher is None:
        return None, 0, int(bool(event.flags & flag))
    if event.segment == SILENT:
        threads, passed = state
        return (threads, passed | event.edges & matcher.edges), 0, 0
    segment = None if event.segment == END else event.segment
    return matcher.locate(state, event.edges, segment, in_class=bool(event.flags & flag))


class Conjunct(NamedTuple):
    matcher: Matcher | None
    """None for faithfulness, whose violations are flagged."""
    flag: int
    needed: int


def conjoining(parts: list[Conjunct], domain: str) -> tuple[Hashable, Step]:
    """The state has the parts' states, and their violations so far in the domain of the last
    segment written and in any later domain that only deletions have reached."""
    edge, needed = DOMAIN_EDGES[domain], tuple(part.needed for part in parts)
    empty = (0,) * len(parts)

    def added(counts: tuple[int, ...], more: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(min(a + b, most) for a, b, most in zip(counts, more, needed, strict=True))

    def step(state: Any, event: Event) -> tuple[Hashable, int]:
        states, held, later = state
        found = [
            _located(part.matcher, part.flag, own, event)
            for part, own in zip(parts, states, strict=True)
        ]
        states, earlier, here = zip(*found, strict=True)
        held, closed = added(held, earlier), []
        if domain == "segment" or event.edges & edge or event.segment == END:
            closed.append(later)
            later = empty
        if later is None:
            held = added(held, here)
        elif event.segment == SILENT:
            later = added(later, here)
        else:
            closed.append(held)
            held, later = added(later, here), None
        return (states, held, later), closed.count(needed)

    return (tuple(part.matcher and part.matcher.start for part in parts), empty, None), step


def syllabifying(syllabifier: Syllabifier) -> tuple[Hashable, Step]:
    def step(state: Any, event: Event) -> tuple[Hashable, int] | None:
        if event.segment == SILENT:
            return state, 0
        segment = None if event.segment == END else event.segment
        after, allowed = syllabifier.follow(state, segment, bool(event.edges & SYLLABLE_EDGE))
        return (after, 0) if allowed else None

    return None, step


def inserting(gen: Gen, inventory: Inventory) -> tuple[Hashable, Step]:
    """The state has a bit for each rule whose left context holds, another set for the rules
    that await their right context, and whether the last step inserted something."""

    def rules_met(sides: list[Segment | Mark | None]) -> dict[int, int]:
        met = dict.fromkeys([*range(len(inventory)), END], 0)
        for rule, side in enumerate(sides):
            fits = members(side, inventory) if isinstance(side, Segment) else None
            for segment in met:
                if fits is None:
                    met[segment] |= (side is None or segment == END) << rule
                else:
                    met[segment] |= (segment != END and bool(fits[segment])) << rule
        return met

    left = rules_met([rule.before for rule in gen.insertions])
    right = rules_met([rule.after for rule in gen.insertions])
    unconditional = sum(1 << i for i, rule in enumerate(gen.insertions) if rule.after is None)

    def step(state: Any, event: Event) -> tuple[Hashable, int] | None:
        open_rules, awaiting, inserted = state
        if event.segment == SILENT:
            return (open_rules, awaiting, False), 0
        used = event.rules & open_rules
        # A gap fills from the left, so that each string of insertions is derived once.
        if (event.rules and not used) or (event.extra and not inserted):
            return None
        if awaiting and not awaiting & right[event.segment]:
            return None
        awaiting = 0 if used & unconditional else used
        return (left[event.segment], awaiting, bool(used) and gen.max_insertions > 1), 0

    return (left[END], 0, False), step
