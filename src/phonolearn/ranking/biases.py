"""Constraint demotion that keeps faithfulness low: `biased` and `low_faithfulness`.

Both rank all the markedness constraints that they can. They differ in which faithfulness
constraints they rank when no markedness constraint is free. The rows must be consistent.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.errors import TooLargeError
from phonolearn.ranking.ercs import Ercs, as_marks, bit_set, members

MAX_SUBSETS = 500_000

Choice = Callable[[int, int, int], int]
"""Takes the free and active faithfulness constraints, all unranked ones, and the rows left."""


def _strata(ercs: Ercs, rows: int, faithfulness: int, choose: Choice) -> list[int]:
    strata, unranked = [], ercs.constraints
    while free := ercs.free(unranked, rows):
        stratum = free & ~faithfulness
        if not stratum:
            active = bit_set(one for one in members(free) if ercs.w_rows[one] & rows)
            stratum = choose(active, unranked, rows) if active else free
        strata.append(stratum)
        unranked &= ~stratum
        rows = ercs.left(stratum, rows)
    return strata


def biased(ercs: Ercs, rows: int, faithfulness: int) -> list[int]:
    """Biased Constraint Demotion (Prince & Tesar 2004).

    It ranks the fewest faithfulness constraints that free a markedness constraint, and of such
    sets the one that lets most markedness follow; of equals, the first in the file.
    """
    tried = 0

    def covers(rows: int, active: int, size: int) -> Iterator[int]:
        """Yield the sets of at most this size that have a W in every row."""
        nonlocal tried
        if (tried := tried + 1) > MAX_SUBSETS:
            raise TooLargeError(
                f"Biased Constraint Demotion has over {MAX_SUBSETS:,} sets of faithfulness "
                "constraints to try.\nUse --bias lfcd."
            )
        if not rows:
            yield 0
        elif size:
            for one in members(ercs.w_sets[rows.bit_length() - 1] & active):
                active &= ~(1 << one)
                for others in covers(rows & ~ercs.w_rows[one], active, size - 1):
                    yield others | 1 << one

    def choose(active: int, unranked: int, rows: int) -> int:
        markedness = unranked & ~faithfulness
        freed = ercs.free(markedness, ercs.left(active, rows))
        if not freed:
            return active

        def following(chosen: int) -> int:
            return sum(ercs.demote(ercs.left(chosen, rows), markedness)[0]).bit_count()

        blocking = {ercs.l_rows[one] & rows for one in members(freed)}
        size, found = 0, set[int]()
        while not found:
            size += 1
            found = {cover for own in blocking for cover in covers(own, active, size)}
        return max(sorted(found, key=lambda chosen: list(members(chosen))), key=following)

    return _strata(ercs, rows, faithfulness, choose)


def low_faithfulness(ercs: Ercs, rows: int, faithfulness: int, violations: Floats) -> list[int]:
    """Low Faithfulness Constraint Demotion (Hayes 2004).

    It prefers the specific constraint to the general, as the candidates' `violations` show them,
    and then those that rule out some loser with the least help from others.
    """
    columns = {one: np.ascontiguousarray(violations[:, one]) for one in members(faithfulness)}
    general = {
        one: bit_set(other for other, marks in columns.items() if (own <= marks).all())
        for one, own in columns.items()
    }
    # A loser that no constraint favours is no reason to rank faithfulness high.
    rows &= reduce(or_, ercs.l_rows, 0)
    winning = ercs.differences > 0

    def helpers(one: int, rows: int) -> int:
        own = winning[as_marks(ercs.w_rows[one] & rows, len(winning))]
        return int(own[:, ~as_marks(general[one], own.shape[1])].sum(axis=1).min())

    def choose(active: int, _: int, rows: int) -> int:
        def is_general(one: int) -> bool:
            return any(general[o] >> one & 1 and not general[one] >> o & 1 for o in members(active))

        helped = {one: helpers(one, rows) for one in members(active) if not is_general(one)}
        return bit_set(one for one, count in helped.items() if count == min(helped.values()))

    return _strata(ercs, rows, faithfulness, choose)
