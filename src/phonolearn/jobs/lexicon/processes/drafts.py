"""A process as the search sees it (`Draft`), and its price, its notation and its code (`Drafter`).

A draft is one `Change`, and a class for some of the `Slot`s about its site. A slot is reached by
steps, each to the next segment or to the nearest on a tier. The slots of one side lie on one path,
so that the draft can be written as a rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.engine.rules import resolve
from phonolearn.errors import located
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import (
    ANY_SEGMENT,
    CONSONANTS,
    EVERYTHING,
    NO_TEST,
    VOWELS,
    C,
    Classes,
    V,
    major_first,
)
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.programs import Compiled, compile_rule
from phonolearn.notation.changes import Changes
from phonolearn.notation.processes import (
    ContextItem,
    Direction,
    Domain,
    OrEdge,
    Process,
    ProcessKind,
    SkippedRun,
)
from phonolearn.notation.tree import Feature, Mark, Segment
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory

LEFT, RIGHT = -1, 1
ACROSS = "across "
"""Before a node's name: the two neighbours of the site agree in it."""
_TIE_BREAK = 0.05
_COPIED, _AGREED = "αβ", "γδ"


class Slot(NamedTuple):
    side: int
    path: tuple[int, ...] = ()
    """The tier of each step from the site."""
    asks: str = ""
    """Unless for a class: an edge after the path, a domain, or a node shared with the target."""

    @property
    def way(self) -> list["Slot"]:
        """The slots that must be written to reach it, itself last."""
        steps = [Slot(self.side, self.path[: i + 1]) for i in range(len(self.path))]
        if self.asks.startswith(ACROSS):
            steps.append(Slot(LEFT, self.path))
        return [*steps, self] if self.asks else steps


TARGET = Slot(0)


@dataclass(frozen=True)
class DraftChange:
    kind: ProcessKind
    vowel: bool
    """It affects vowels, or else consonants: no process treats some of each alike."""
    cost: float
    result: Segment | None = None
    source: Slot | None = None
    """Where the result's variables are bound, or the second segment of a metathesis stands."""

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.kind, self.vowel, self.result, self.source))

    @property
    def tier(self) -> int:
        return VOWELS if self.vowel else CONSONANTS

    @property
    def direction(self) -> Direction:
        """A copy spreads away from its source."""
        if self.source is None or self.kind != "change":
            return ""
        return "left to right" if self.source.side == LEFT else "right to left"


class ProcessDraft(NamedTuple):
    change: DraftChange
    tests: tuple[tuple[Slot, int], ...] = ()
    """Sorted, each with its class."""
    direction: Direction = ""
    optional: bool = False


@dataclass(frozen=True)
class DraftRule:
    """A process that is ready to run. One that the user gave has no draft, and costs nothing."""

    process: Process
    cost: int = field(compare=False)
    compiled: Compiled = field(compare=False)
    draft: ProcessDraft | None = field(compare=False, default=None)
    given: bool = field(compare=False, default=False)


class Drafter:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.classes, self.changes = Classes(inventory), Changes(inventory)
        self.rule = lru_cache(4_096)(self._rule)
        self.class_costs = cache(self._class_costs)

    def fixed(self, process: Process, cost: float | None = None) -> DraftRule:
        """Return a rule that is not to be reworded. With no cost, it is never removed."""
        with located(f'in "{process}"'):
            compiled = compile_rule(resolve(process, self.changes))
        return DraftRule(process, length.hundredths(cost or 0), compiled, given=cost is None)

    def _rule(self, draft: ProcessDraft) -> DraftRule:
        process = self._process(draft)
        compiled = compile_rule(resolve(process, self.changes))
        return DraftRule(process, length.hundredths(self._cost(draft)), compiled, draft)

    def _cost(self, draft: ProcessDraft) -> float:
        change = draft.change
        cost = length.PROCESS + change.cost
        costs = self.class_costs(change.kind, change.result)
        for slot, number in {TARGET: NO_TEST, **dict(draft.tests)}.items():
            cost += costs[priced_as(slot, change.kind, change.vowel, change.source), number] / 100
        written = dict.fromkeys(step for slot, _ in draft.tests for step in slot.way)
        cost += sum(self.slot_cost(slot, change.source) for slot in written)
        if draft.direction != change.direction:
            cost += length.CONDITION
        return cost + length.CONDITION if draft.optional else cost

    def slot_cost(self, slot: Slot, source: Slot | None = None) -> float:
        """A source is paid for with its change. A flag's class is that of the edge."""
        if slot in (TARGET, source):
            return 0
        if slot.asks:
            return length.CONDITION - length.MAJOR_CLASS
        cost = length.SLOT + self.classes.tiers[slot.path[-1]].cost
        cost += length.COUNTING * (len(slot.path) > 2)
        return cost + length.CONDITION if slot.path[-1] > CONSONANTS else cost

    def assimilating(self, result: Segment | None) -> Bools:
        """Return which classes have some value that a change to this result brings about."""
        classes = self.classes
        assimilating = np.zeros(len(classes.listed), bool)
        for term in result.terms if result else ():
            if isinstance(term, Feature) and not term.variable:
                has = self.changes.members(Segment((term,)))
                own = classes.masks.any(axis=1) & ~(classes.masks & ~has).any(axis=1)
                # Where all vowels are voiced, it says nothing for voicing that the high ones are.
                for major in classes.tier_masks[VOWELS : CONSONANTS + 1]:
                    if has[major].all():
                        own &= np.isin((classes.masks & major).sum(axis=1), (0, major.sum()))
                assimilating |= own
        return assimilating & (classes.costs >= length.FEATURE)

    def triggers(self, result: Segment | None) -> Bools:
        """Add that front vowels make consonants palatal, which the features do not show."""
        masks, plus = self.classes.masks, self.inventory.plus
        front = masks.any(axis=1) & ~(masks & (plus("consonantal") | ~plus("front"))).any(axis=1)
        return self.assimilating(result) | front & bool(result and self._is_palatal(result))

    def _is_palatal(self, result: Segment) -> bool:
        if result.variables:
            return False
        own, plus = self.changes.members(result), self.inventory.plus
        palatal = plus("distributed") & ~plus("anterior") | plus("palatalized") | plus("strident")
        written = {(t.value, standard_name(t.name)) for t in result.terms if isinstance(t, Feature)}
        return bool(palatal[own].all()) or ("+", "coronal") in written

    def _class_costs(self, kind: ProcessKind, result: Segment | None) -> Table:
        """Return each class's price in hundredths, as the target, nearby and remote."""
        classes, assimilating = self.classes, self.triggers(result)
        context = classes.costs + np.where(assimilating, length.ASSIMILATION, 0)
        odd = ~assimilating & (classes.costs >= length.FEATURE)
        remote = context + np.where(odd, length.REMOTE, 0)
        # Every process has a target, and leaving it unsaid saves next to nothing.
        target = np.maximum(classes.costs, length.FEATURE + _TIE_BREAK * classes.costs)
        if kind == "insertion":
            target[NO_TEST] = 0
        return np.asarray(np.rint(100 * np.array([target, context, remote])), np.int32)

    def _process(self, draft: ProcessDraft) -> Process:
        change, tests = draft.change, dict(draft.tests)
        variables: dict[Slot, list[Feature]] = {}
        if change.source:
            variables[change.source] = list(change.result.variables) if change.result else []
        domain: Domain = ""
        for slot in tests:
            if slot.asks in ("stem", "affix"):
                domain = "stem" if slot.asks == "stem" else "affix"
            elif slot.asks not in ("", "+", "."):
                term = Feature(slot.asks.removeprefix(ACROSS), _AGREED[slot.side == RIGHT])
                other = Slot(LEFT, slot.path) if slot.asks.startswith(ACROSS) else TARGET
                for one in (other, Slot(slot.side, slot.path)):
                    variables.setdefault(one, []).append(term)
        variables, result = _relettered(variables), change.result
        if change.kind == "insertion" and change.source and result:
            # A vowel or a glide is copied from a vowel, and any other consonant from its like.
            whole = result.variables[0].name == "Root"
            variables[change.source].insert(0, C if whole and not change.vowel else V)
        before, after = (self._side(side, tests, variables) for side in (LEFT, RIGHT))
        target: list[Segment | Mark] = []
        if change.kind != "insertion":
            own = self._target(tests.get(TARGET, ANY_SEGMENT), change.tier)
            target.append(_with(own, variables.get(TARGET, [])))
        while change.kind == "metathesis" and (len(target) < 2 or isinstance(target[-1], Mark)):
            moved = after.pop(0)
            assert isinstance(moved, Segment | Mark)
            target.append(moved)
        sides = tuple(before[::-1]), tuple(after)
        return Process(tuple(target), result, *sides, None, domain, draft.direction, draft.optional)

    def _target(self, number: int, tier: int) -> Segment:
        if self.classes.listed[number].segment is None:
            return Segment((C, V))
        return self.classes.within(number, tier)

    def _side(
        self, side: int, tests: dict[Slot, int], variables: dict[Slot, list[Feature]]
    ) -> list[ContextItem]:
        """Return the context of one side, from the site outwards."""
        classes = self.classes
        slots = [slot for slot in (*tests, *variables) if slot.side == side]
        path = max((slot.path for slot in slots), key=len, default=())
        items: list[ContextItem] = []
        for steps in range(len(path) + 1):
            slot = Slot(side, path[:steps])
            if steps:
                tier, number = path[steps - 1], tests.get(slot, ANY_SEGMENT)
                if tier != EVERYTHING:
                    items.append(SkippedRun(self._off(tier)))
                # Only the outermost class may be the edge, and only if nothing more is asked of it.
                last = slot not in variables and all(
                    other == slot or len(other.path) < steps for other in slots
                )
                one = classes.listed[number]
                if one.segment is None:
                    nothing = _with(Segment((C, V)), variables.get(slot, []))
                    items.append(Mark.WORD if last else nothing)
                elif one.edge and last:
                    items.append(OrEdge(classes.within(number, tier)))
                else:
                    items.append(_with(classes.within(number, tier), variables.get(slot, [])))
            items += [Mark(edge) for edge in "+." if slot._replace(asks=edge) in tests]
        return items

    def _off(self, tier: int) -> Segment:
        """Return the class of the segments that are not on a tier."""
        if tier in (VOWELS, CONSONANTS):
            return Segment((C,) if tier == VOWELS else (V,))
        on = self.classes.tiers[tier]
        assert on.segment is not None
        return Segment(
            (), (self.classes.symbols(on.bits),) if on.segment.unless else on.segment.terms
        )


def priced_as(slot: Slot, kind: ProcessKind, vowel: bool, source: Slot | None) -> int:
    """The next segment is near, and so to a changing vowel are the nearest on any tier."""
    if slot == TARGET:
        return at.IN_TARGET
    near = slot.path == (EVERYTHING,) or (vowel and kind == "change" and len(slot.path) == 1)
    return at.NEARBY if near or slot == source else at.REMOTE


def copying(names: Sequence[str]) -> tuple[Feature, ...]:
    return tuple(Feature(name, letter) for name, letter in zip(names, _COPIED, strict=False))


def _with(segment: Segment, variables: Sequence[Feature]) -> Segment:
    return Segment(major_first((*segment.terms, *variables)), segment.unless)


def _relettered(variables: dict[Slot, list[Feature]]) -> dict[Slot, list[Feature]]:
    """Use the first letters of the alphabet. Those of a copy already do."""
    used = sorted({term.value for own in variables.values() for term in own})
    letters = dict(zip(used, _COPIED + _AGREED, strict=False))
    return {s: [Feature(t.name, letters[t.value]) for t in own] for s, own in variables.items()}
