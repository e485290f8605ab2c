"""Why no ranking works: `smallest_conflict`.

Rows conflict if each constraint with a W in one of them has an L in another, for then none can be
ranked first. A single such row has no W, and its loser bounds the winner.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from phonolearn.ranking.ercs import Ercs, bit_set, members

T = TypeVar("T")
MAX_STEPS = 300_000


def irreducible(items: Sequence[T], conflict: Callable[[Sequence[T]], bool]) -> list[T]:
    """Return conflicting items of which none can be spared, preferring the earlier ones."""
    kept: list[T] = []
    while not conflict(kept):
        few, enough = 0, len(items)
        while enough - few > 1:
            middle = (few + enough) // 2
            if conflict([*kept, *items[:middle]]):
                enough = middle
            else:
                few = middle
        kept.insert(0, items[enough - 1])
        items = items[: enough - 1]
    return kept


def smallest_conflict(ercs: Ercs, rows: int) -> tuple[list[int], bool]:
    """Return rows that conflict, and whether it is certain that no fewer do.

    The problem is NP-hard, so the search is cut short. None of the rows can then be spared.
    """
    _, rows = ercs.demote(rows, ercs.constraints)
    starts = [row for row in ercs.listed(rows) if ercs.l_sets[row]]
    starts.sort(key=lambda row: (ercs.w_sets[row].bit_count(), ercs.l_sets[row].bit_count()))
    known = irreducible(starts, lambda own: not ercs.consistent(bit_set(own)))
    steps = 0

    def complete(winning: int, losing: int, rows: int, room: int) -> list[int] | None:
        """Add rows until every constraint with a W has an L."""
        nonlocal steps
        steps += 1
        wanted = winning & ~losing
        if not wanted:
            return []
        if room == 1:
            for one in members(wanted):
                if not (rows := rows & ercs.l_rows[one]):
                    return None
            rows = ercs.left(ercs.constraints & ~losing, rows)
            return [next(members(rows))] if rows else None
        options = min((rows & ercs.l_rows[one] for one in members(wanted)), key=int.bit_count)
        for row in members(options):
            if steps > MAX_STEPS:
                break
            rows &= ~(1 << row)
            rest = complete(winning | ercs.w_sets[row], losing | ercs.l_sets[row], rows, room - 1)
            if rest is not None:
                return [row, *rest]
        return None

    # Rows with no W are first among the starts, so a conflict of one row is already known.
    for size in range(2, len(known)):
        later = rows
        for row in starts:
            later &= ~(1 << row)
            rest = complete(ercs.w_sets[row], ercs.l_sets[row], later, size - 1)
            if rest is not None:
                return sorted([row, *rest]), True
            if steps > MAX_STEPS:
                return sorted(known), False
    return sorted(known), True
