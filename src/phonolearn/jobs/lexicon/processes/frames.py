"""The slots in which the context of a change is sought, as the kernels take them: `Frames`."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS, EDGE, EVERYTHING, VOWELS
from phonolearn.jobs.lexicon.processes.drafts import (
    ACROSS,
    LEFT,
    RIGHT,
    TARGET,
    DraftChange,
    Drafter,
    Slot,
    priced_as,
)
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.notation.processes import ProcessKind
from phonolearn.phonology.features import dependents

OTHER_TIERS = 3
"""How many tiers, besides the vowels and the consonants, one fit may look along."""

_NEXT = (EVERYTHING,)
_STAND_INS = range(CONSONANTS + 1, CONSONANTS + 1 + OTHER_TIERS)
_PATHS = (
    *(_NEXT, _NEXT * 2, _NEXT * 3, (EVERYTHING, VOWELS), (VOWELS,), (VOWELS, VOWELS)),
    *((VOWELS, *_NEXT), (VOWELS, *_NEXT * 2), (CONSONANTS,), *((tier,) for tier in _STAND_INS)),
)
# Beyond the nearest segments, only the simpler classes are tried.
_FAR_CLASSES = 96


class Frame(NamedTuple):
    slots: list[Slot]
    table: Table
    ties: Ints
    sets: Table
    local: list[tuple[int, int]]
    """The slots of the nearest segments and morpheme edges, each with how far off it is."""


class Frames:
    def __init__(self, drafter: Drafter) -> None:
        self._drafter, inventory = drafter, drafter.inventory
        self._nodes = [
            node
            for node in ("Place", "continuant")
            if any(inventory.column(name) is not None for name in dependents(node))
        ] + ["Root"]
        values = []
        for node in self._nodes:
            own = inventory.values[:, inventory.columns(node)]
            numbers = np.unique(own, axis=0, return_inverse=True)[1].ravel() + 1
            values.append(np.where(inventory.bearers(node), numbers, 0))
        self._sets: Table = np.array([*drafter.classes.tier_masks, *values], np.int32)
        self._blank = cache(self._made)

    def of(self, change: DraftChange, tiers: Sequence[int]) -> Frame:
        """`tiers` are the other tiers to look along. They include that of the change's source."""
        source = change.source
        if source and source.path[0] > CONSONANTS:
            source = source._replace(path=(_STAND_INS[tiers.index(source.path[0])],))
        blank, own = self._blank(change.kind, change.vowel, source)
        slots, table = list(blank.slots), blank.table.copy()
        for index in own:
            which = _STAND_INS.index(slots[index].path[0])
            if which < len(tiers):
                slots[index] = slots[index]._replace(path=(tiers[which],))
                cost = self._drafter.slot_cost(slots[index], change.source)
                table[index, at.SET], table[index, at.SLOT_COST] = (
                    tiers[which],
                    length.hundredths(cost),
                )
            else:
                slots[index], table[index, at.WIDTH] = Slot(0, asks="unused"), 0
        return Frame(slots, table, blank.ties, self._sets, blank.local)

    def _made(self, kind: ProcessKind, vowel: bool, source: Slot | None) -> tuple[Frame, list[int]]:
        """Return a frame with stand-ins for the other tiers, and the slots that have those."""
        drafter = self._drafter
        slots = [s for s in self._slots(kind) if source in (None, s) or not conflict(s, source)]
        table, own = np.zeros((len(slots), at.SLOT_COST + 1), np.int32), []
        for index, (slot, row) in enumerate(zip(slots, table, strict=True)):
            side, path, asks = slot
            previous = path if asks else path[:-1]
            row[at.PREVIOUS] = slots.index(Slot(side, previous)) if previous else 0
            row[at.SIDE], row[at.WIDTH] = side, EDGE + 1
            row[at.PRICED_AS] = priced_as(slot, kind, vowel, source)
            if not asks:
                row[at.OPERATION], row[at.WIDTH] = at.ONE, len(drafter.classes.listed)
                if len(path) > 1:
                    row[at.WIDTH] = min(row[at.WIDTH], _FAR_CLASSES)
                if path and path[-1] in _STAND_INS:
                    own.append(index)
                    continue
                row[at.SET] = path[-1] if path else 0
            elif asks in "+.":
                row[at.OPERATION] = at.MORPHEME_EDGE if asks == "+" else at.SYLLABLE_EDGE
            elif asks in ("stem", "affix"):
                row[at.OPERATION], row[at.SET] = at.DOMAIN, asks == "stem"
            else:
                node = self._nodes.index(asks.removeprefix(ACROSS))
                row[at.OPERATION], row[at.SET] = at.AGREEMENT, len(drafter.classes.tiers) + node
                row[at.OTHER] = slots.index(Slot(LEFT, path)) if asks.startswith(ACROSS) else 0
            row[at.SLOT_COST] = length.hundredths(drafter.slot_cost(slot, source))
        if kind == "insertion":
            table[0, at.WIDTH] = 1
        conflicts = [sum(1 << i for i, b in enumerate(slots) if conflict(a, b)) for a in slots]
        ways = [sum(1 << slots.index(step) for step in slot.way) for slot in slots]
        local = [
            (index, len(slot.path) + len(slot.asks))
            for index, slot in enumerate(slots)
            if slot.side and slot.asks in ("", "+") and {*slot.path} <= {EVERYTHING}
        ]
        return Frame(slots, table, np.column_stack((conflicts, ways)), self._sets, local), own

    def _slots(self, kind: ProcessKind) -> Iterator[Slot]:
        yield from (TARGET, Slot(0, asks="stem"), Slot(0, asks="affix"))
        for side in (LEFT, RIGHT):
            yield from (Slot(side, path) for path in _PATHS)
            yield from (Slot(side, path, "+") for path in ((), _NEXT, (VOWELS,)))
            if kind != "insertion":
                yield from (Slot(side, _NEXT, node) for node in self._nodes)
        yield from (Slot(LEFT, (), "."), Slot(RIGHT, (), "."), Slot(RIGHT, _NEXT, "."))
        if kind in ("insertion", "deletion"):
            yield from (Slot(RIGHT, _NEXT, ACROSS + node) for node in self._nodes)


def conflict(one: Slot, other: Slot) -> bool:
    """Whether two slots cannot both be written in one rule."""
    if one == other or (one.asks and other.asks and one[:2] == other[:2] and _alike(one, other)):
        return True
    if any(slot.asks.startswith(ACROSS) for slot in (one, other)) and one.side * other.side < 0:
        return not all(slot.path[:1] in ((), _NEXT) for slot in (one, other))
    shared = min(len(one.path), len(other.path))
    return one.side == other.side and one.path[:shared] != other.path[:shared]


def _alike(one: Slot, other: Slot) -> bool:
    return (one.asks in "+.") == (other.asks in "+.")
