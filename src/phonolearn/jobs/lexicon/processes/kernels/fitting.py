"""Finding the context of a change: `collect` its sites, and `fit` a class to each slot.

A site is a place where the change could be made, with what that alone would do to the cost. A
context then scores Σ stems min candidates (present cost + Σ the sites that it matches).
"""

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.compiling import compiled, helper
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import OWNER, SEGMENT_BITS, Table
from phonolearn.jobs.lexicon.processes.kernels.running import (
    edit,
    is_edge,
    judge,
    load,
    mismatch,
    outcome,
    run,
)

_TOTAL, _LEAST, _OWN, _BY_VALUE = range(4)
SUMS = 4


@helper
def _describe(
    prices: Table,
    slots: Table,
    sets: Table,
    work: Table,
    size: int,
    site: int,
    past: int,
    token: int,
    sites: Table,
    count: int,
) -> None:
    """Record what stands in each slot. A flag that holds reads as the edge of the word."""
    edge = prices.shape[1] - 1
    sites[count, at.SITE_HEAD] = work[at.BASE, site] & SEGMENT_BITS if past > site else edge
    for slot in range(1, len(slots)):
        previous, step = slots[slot, at.PREVIOUS], slots[slot, at.SIDE]
        operation, row, value = slots[slot, at.OPERATION], slots[slot, at.SET], edge + 1
        cursor = site - 1 if step < 0 else past
        if previous:
            cursor = work[at.CURSORS, previous]
        last = sites[count, at.SITE_HEAD + previous]
        if previous and last >= edge:
            holds = False
        elif operation == at.ONE:
            while 0 <= cursor < size and not sets[row, work[at.BASE, cursor] & SEGMENT_BITS]:
                cursor += step
            holds = not 0 <= cursor < size
            if not holds:
                value = work[at.BASE, cursor] & SEGMENT_BITS
            work[at.CURSORS, slot] = cursor + step
        elif operation == at.AGREEMENT:
            other = sites[count, at.SITE_HEAD + slots[slot, at.OTHER]]
            holds = other < edge and sets[row, last] == sets[row, other] > 0
        elif operation == at.DOMAIN:
            holds = token >> OWNER & 1 == row
        else:
            holds = is_edge(prices, work, at.whole(at.BASE), size, cursor + (step < 0), operation)
        sites[count, at.SITE_HEAD + slot] = edge if holds else value
    work[at.TALLY, at.SPENT] += 2 * len(slots)


@compiled
def collect(
    program: Table,
    cut: int,
    probe: Table,
    prices: Table,
    words: Table,
    groups: Table,
    lexicon: Table,
    best: Table,
    slack: int,
    slots: Table,
    sets: Table,
    work: Table,
    sites: Table,
    candidates: Table,
) -> int:
    """Fill `sites` and `candidates` for the rule `probe`, put at offset `cut` of the program.

    Returns the number of candidates: those forms on the shortlists `best` that the change could
    bring within `slack` of their stem's first. The row after them marks the end of the sites.
    """
    kind, count, kept, zero, far = probe[at.KIND], at.whole(0), 0, at.whole(0), at.whole(at.FAR)
    for group in range(len(groups) - 1):
        for k in range(best.shape[1]):
            if best[group, k, at.COST] >= at.FAR:
                break
            for i in range(lexicon.shape[1]):
                lexicon[groups[group, at.PIVOT] >> 1, i] = best[group, k, at.ENTRY_FORM + i]
            first, hope = count, 0
            start = at.whole(groups[group, at.FIRST_WORD])
            for word in range(start, groups[group + 1, at.FIRST_WORD]):
                judge(program, prices, words, word, lexicon, work, far)
                wrong, declined = work[at.TALLY, at.MISMATCH], at.whole(work[at.TALLY, at.DECLINED])
                size = load(prices, words, word, lexicon, work)
                size = run(program, zero, cut, prices, work, size, declined)
                for i in range(size):
                    work[at.BASE, i] = work[at.FORM, i]
                for site in range(size + (kind == at.INSERTION and size > 0)):
                    past = site + (kind != at.INSERTION)
                    segment = work[at.BASE, site] & SEGMENT_BITS
                    if past > site and not probe[at.HEAD + segment] & at.AS_TARGET:
                        continue
                    token = outcome(probe, zero, prices, work, at.whole(at.BASE), size, site)
                    if token < 0 or count == len(sites):
                        continue
                    for i in range(size):
                        work[at.FORM, i] = work[at.BASE, i]
                    new = edit(work, size, site, kind, token)
                    new = run(program, cut, len(program), prices, work, new, declined)
                    delta = mismatch(prices, words, word, work, new, far) - wrong
                    if probe[at.OPTIONAL]:
                        delta = min(delta, 0) + words[word, at.CHOICE]
                    sites[count, at.DELTA] = delta + prices[at.APPLICATION, 0]
                    _describe(prices, slots, sets, work, size, site, past, token, sites, count)
                    hope, count = hope + min(delta, 0), count + 1
            current, errors = best[group, k, at.COST], best[group, k, at.ERRORS]
            if k and current + max(hope, -errors) >= best[group, 0, at.COST] + slack:
                count = first
                continue
            candidates[kept, at.FIRST_SITE], candidates[kept, at.GROUP] = first, group
            candidates[kept, at.CURRENT] = current - best[group, 0, at.COST]
            candidates[kept, at.FLOOR] = candidates[kept, at.CURRENT] - errors
            kept += 1
    candidates[kept, at.FIRST_SITE], candidates[kept, at.GROUP] = count, -1
    return kept


@helper
def _sweep(
    sites: Table,
    candidates: Table,
    fails: Ints,
    others: int,
    slot: int,
    width: int,
    member: Table,
    sums: Table,
) -> int:
    """Score every class for one slot, over the sites that pass the tests in `others`.

    Returns the work done.
    """
    spent = 0
    for k in range(sums.shape[1]):
        sums[_TOTAL, k] = sums[_BY_VALUE, k] = 0
    # `least` is for the stem's candidates that have no such site, and so cost the same throughout.
    least, started = at.FAR, False
    for one in range(len(candidates) - 1):
        group = candidates[one, at.GROUP]
        ends = candidates[one + 1, at.GROUP] != group
        alone, matched = ends and least == at.FAR and not started, False
        for site in range(candidates[one, at.FIRST_SITE], candidates[one + 1, at.FIRST_SITE]):
            if fails[site] & others:
                continue
            value, delta = sites[site, at.SITE_HEAD + slot], sites[site, at.DELTA]
            if alone and delta > 0:
                sums[_BY_VALUE, value] += delta
                continue
            if not matched:
                matched, current = True, candidates[one, at.CURRENT]
                for k in range(width):
                    sums[_OWN, k] = current
            for k in range(width):
                sums[_OWN, k] += delta & member[value, k]
            spent += width
        if matched:
            floor = candidates[one, at.FLOOR]
            if not started:
                started = True
                for k in range(width):
                    sums[_LEAST, k] = at.FAR
            for k in range(width):
                sums[_LEAST, k] = min(sums[_LEAST, k], max(sums[_OWN, k], floor))
            spent += 3 * width
        else:
            least = min(least, candidates[one, at.CURRENT])
        if ends:
            if started:
                cap = np.int32(least)
                for k in range(width):
                    sums[_TOTAL, k] += min(sums[_LEAST, k], cap)
            least, started = at.FAR, False
    for value in range(len(member)):
        delta = sums[_BY_VALUE, value]
        if delta:
            for k in range(width):
                sums[_TOTAL, k] += delta & member[value, k]
            spent += width
    return int(spent // 16 + candidates[len(candidates) - 1, at.FIRST_SITE] // 2)


@compiled
def fit(
    sites: Table,
    candidates: Table,
    slots: Table,
    ties: Ints,
    member: Table,
    class_costs: Table,
    seed: int,
    tests: Table,
    fails: Ints,
    sums: Table,
    work: Table,
) -> int:
    """Improve `tests`, a class for each slot, one slot at a time. Returns the context's score.

    Class 0 is no test. `member` is -1 where a value is in a class. The site `seed` must stay
    matched, unless it is -1.
    """
    score, changed = at.FAR, -1
    while True:
        used = 0
        for site in range(candidates[len(candidates) - 1, at.FIRST_SITE]):
            fails[site] = 0
        for slot in range(len(slots)):
            if tests[slot]:
                used |= 1 << slot
                for site in range(candidates[len(candidates) - 1, at.FIRST_SITE]):
                    if not member[sites[site, at.SITE_HEAD + slot], tests[slot]]:
                        fails[site] |= 1 << slot
        chosen = choice = -1
        for slot in range(len(slots)):
            width, others = at.whole(slots[slot, at.WIDTH]), used & ~ties[slot, at.CONFLICTS]
            value = sites[max(seed, 0), at.SITE_HEAD + slot]
            if not width or slot == changed or (seed >= 0 and value == len(member) - 1):
                continue
            # A slot is paid for once, whether it is tested or only on the way to one that is.
            rest = way = further = 0
            for other in range(len(slots) - 1, -1, -1):
                if others >> other & 1:
                    way |= ties[other, at.WAY]
                    rest += class_costs[slots[other, at.PRICED_AS], tests[other]]
                elif other == 0 and slot:
                    rest += class_costs[at.IN_TARGET, 0]
                if way >> other & 1:
                    rest += slots[other, at.SLOT_COST]
                elif ties[slot, at.WAY] >> other & 1:
                    further += slots[other, at.SLOT_COST]
            spent = _sweep(sites, candidates, fails, others, slot, width, member, sums)
            work[at.TALLY, at.SPENT] += spent + width // 2
            for k in range(width):
                cost = rest + sums[_TOTAL, k] + class_costs[slots[slot, at.PRICED_AS], k]
                if k:
                    cost += further
                if cost < score and (seed < 0 or member[value, k]):
                    score, chosen, choice = cost, slot, k
        if chosen < 0:
            return score
        for slot in range(len(slots)):
            if ties[chosen, at.CONFLICTS] >> slot & 1:
                tests[slot] = 0
        tests[chosen], changed = choice, chosen
