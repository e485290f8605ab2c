"""Automata that follow what becomes of the input: `pairing`, `anchoring` and `contiguous`."""

from collections.abc import Hashable
from typing import Any

from phonolearn.engine.automata import END, SILENT, Event, Fate, Step

_FREE, _HELD, _SWAPPING, _FUSING, _DONE = range(5)
_PAIRING = {
    (_FREE, Fate.HELD): _HELD,
    (_HELD, Fate.ADVANCED): _SWAPPING,
    (_HELD, Fate.FUSED): _FUSING,
    (_SWAPPING, Fate.NONE): _SWAPPING,
    (_FUSING, Fate.NONE): _FUSING,
    (_SWAPPING, Fate.DELAYED): _DONE,
    (_FUSING, Fate.ABSORBED): _DONE,
    (_DONE, Fate.PASSED): _FREE,
    **{(_FREE, fate): _FREE for fate in (Fate.NONE, Fate.KEPT, Fate.DELETED, Fate.INSERTED)},
}


def pairing() -> tuple[Hashable, Step]:
    """Refuse all but the whole of a metathesis or coalescence, with nothing inserted within it."""

    def step(state: Any, event: Event) -> tuple[Hashable, int] | None:
        after = _PAIRING.get((state, event.fate))
        return None if after is None else (after, 0)

    return _FREE, step


def anchoring(flag: int, *, left: bool) -> tuple[Hashable, Step]:
    """The flag is up where the segment to be anchored is written or deleted.

    On the left, the state says that something is written; on the right, that it was that segment.
    """

    def step(state: Any, event: Event) -> tuple[Hashable, int]:
        is_anchor = bool(event.flags & flag)
        if event.segment in (SILENT, END):
            return state, int(is_anchor)
        return (True, int(state and is_anchor)) if left else (is_anchor, int(state))

    return False, step


def contiguous(flag: int, intruder: Fate) -> tuple[Hashable, Step]:
    """Count the deletions, or insertions, between two survivors in one domain.

    The flag is up on an input segment in the same domain as the one before it. The state is how
    many await a survivor, or None before the first.
    """

    def step(state: Any, event: Event) -> tuple[Hashable, int]:
        survives = event.fate in (Fate.KEPT, Fate.HELD, Fate.PASSED)
        if (survives or event.fate == Fate.DELETED) and not event.flags & flag:
            state = None
        if survives:
            return 0, state or 0
        return (state + 1 if event.fate == intruder and state is not None else state), 0

    return None, step
