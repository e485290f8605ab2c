"""The fewest rankings that say all that a set of ERCs says: `skeletal_basis`, and its `proofs`.

It is the basis that Fusional Reduction gives (Brasoveanu & Prince 2011), found without recursion.
Demotion that may not rank a row's Ws comes to a halt. The constraints that could come next are the
Ws of a fused row, and those that are still blocked are its Ls. An L is skeletal if ranking any one
of the Ws would free it, since otherwise it follows by transitivity.
"""

from functools import cache

from phonolearn.monitor import Monitor
from phonolearn.ranking.ercs import Erc, Ercs, members


def skeletal_basis(ercs: Ercs, rows: int, monitor: Monitor) -> list[Erc]:
    """The rows must be consistent. Higher rankings come first."""

    @cache
    def free_after(ranked: int) -> int:
        monitor.progress("finding the basis")
        return ercs.free(ercs.constraints & ~ranked, ercs.left(ranked, rows))

    halts = set()
    for barred in {ercs.w_sets[row] for row in ercs.listed(rows) if ercs.l_sets[row]}:
        ranked = 0
        while allowed := free_after(ranked) & ~barred:
            ranked |= allowed
        halts.add(ranked)
    basis = []
    for ranked in sorted(halts, key=lambda ranked: (ranked.bit_count(), free_after(ranked))):
        above, left = free_after(ranked), ercs.left(ranked, rows)
        below = ercs.constraints & ~ranked & ~above
        for one in members(above):
            below = ercs.free(below, left & ~ercs.w_rows[one])
        if below:
            basis.append(Erc(above, below))
    return basis


def proofs(ercs: Ercs, rows: int, ranking: Erc) -> list[int]:
    """Return rows that prove a ranking of the basis, with as few other marks as there can be.

    Any other W in them is one that the rest of the basis puts below one of the ranking's own.
    """
    _, left = ercs.demote(rows, ercs.constraints & ~ranking.above)
    unproved, found = ranking.below, []
    while unproved:
        own = ercs.listed(left & ercs.l_rows[next(members(unproved))])
        row = min(
            own,
            key=lambda row: (
                ercs.w_sets[row].bit_count(),
                (unproved & ~ercs.l_sets[row]).bit_count(),
                ercs.l_sets[row].bit_count(),
            ),
        )
        found.append(row)
        unproved &= ~ercs.l_sets[row]
    return found
