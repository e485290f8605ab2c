"""The best underlying forms under a program, for morphemes that share no word: `choose`."""

from phonolearn.compiling import compiled, helper
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.kernels.running import judge

# Spans are cut from so many of a morpheme's words, and so far to either side of its affixes.
_WORDS_CUT, _SLIP = 8, 2
_WAYS = 2 * _SLIP + 1
_DOUBT = 3


@helper
def _reach(best: Table, group: int, margin: int) -> int:
    """Return what is too dear for a shortlist. The worse its first, the more forms stay open."""
    if best[group, 0, at.COST] == at.FAR or not margin:
        return int(best[group, 0, at.COST])
    return int(best[group, 0, at.COST] + margin + _DOUBT * best[group, 0, at.ERRORS])


@helper
def _consider(
    program: Table,
    prices: Table,
    words: Table,
    groups: Table,
    group: int,
    lexicon: Table,
    work: Table,
    best: Table,
    margin: int,
) -> None:
    """Put the form that the group's morpheme now has on its shortlist, if it is good enough."""
    pivot, last = groups[group, at.PIVOT], best.shape[1] - 1
    size, edge = lexicon[pivot >> 1, 0], prices.shape[1] - 1
    limit = min(best[group, last, at.COST], _reach(best, group, margin))
    cost, rows, before = 0, at.STORED + at.KINDS**2 * (pivot & 1), at.KINDS**2 - 1
    for i in range(size):
        cost += prices[rows + before, lexicon[pivot >> 1, 1 + i]]
        kind = prices[at.SOUND, lexicon[pivot >> 1, 1 + i]] & at.VOWEL
        before = before % at.KINDS * at.KINDS + kind
    cost += prices[rows + before, edge]
    if cost >= best[group, 0, at.COST] + margin:
        return
    for k in range(last + 1):
        if best[group, k, at.COST] == at.FAR or cost >= limit:
            break
        i = 0
        while i <= size and best[group, k, at.ENTRY_FORM + i] == lexicon[pivot >> 1, i]:
            i += 1
        if i > size:
            return
    errors, hidden = 0, at.FAR
    for word in range(groups[group, at.FIRST_WORD], groups[group + 1, at.FIRST_WORD]):
        if cost >= limit:
            return
        cost += judge(program, prices, words, at.whole(word), lexicon, work, limit - cost)
        errors += work[at.TALLY, at.MISMATCH]
        for place in range(words[word, at.PARTS]):
            if words[word, at.WORD_HEAD + place] == pivot:
                hidden = min(hidden, work[at.HIDDEN, place])
    if hidden < at.FAR:
        cost += hidden
    if cost >= limit:
        return
    while last and best[group, last - 1, at.COST] > cost:
        for i in range(best.shape[2]):
            best[group, last, i] = best[group, last - 1, i]
        last -= 1
    best[group, last, at.COST], best[group, last, at.ERRORS] = cost, errors
    best[group, last, at.EXPANDED] = 0
    for i in range(size + 1):
        best[group, last, at.ENTRY_FORM + i] = lexicon[pivot >> 1, i]


@helper
def _span(words: Table, word: int, pivot: int, way: int, lexicon: Table) -> bool:
    """Make the morpheme a piece of a word, if this way of slipping its two ends gives one."""
    before = after = 0
    passed = False
    for place in range(words[word, at.PARTS]):
        part = words[word, at.WORD_HEAD + place]
        if passed:
            after += lexicon[part >> 1, 0]
        elif part == pivot:
            passed = True
        else:
            before += lexicon[part >> 1, 0]
    left, right = way // _WAYS - _SLIP, way % _WAYS - _SLIP
    start, end = before + left, words[word, at.LENGTH] - after - right
    if (left and not before) or (right and not after):
        return False
    if not (passed and 0 <= start < end <= words[word, at.LENGTH]):
        return False
    lexicon[pivot >> 1, 0] = end - start
    for i in range(end - start):
        lexicon[pivot >> 1, 1 + i] = words[word, at.WORD_HEAD + words[word, at.PARTS] + start + i]
    return True


@helper
def _undone(work: Table, undo: Table, number: int, site: int, lexicon: Table, row: int) -> bool:
    """Make the morpheme its parent with one change undone at a site, if that can be.

    A row of `undo` is a segment and what it may have come from. Either may be nothing, which is -1,
    and if both are, two segments are swapped.
    """
    size, old, new = work[at.PARENT, 0], undo[number, 0], undo[number, 1]
    swaps = old < 0 and new < 0
    if old >= 0 and (site == size or work[at.PARENT, 1 + site] != old):
        return False
    if (swaps and site + 2 > size) or size + 2 > lexicon.shape[1]:
        return False
    length = 0
    for i in range(size + 1):
        if i == site and new >= 0:
            length += 1
            lexicon[row, length] = new
        if i < size and (i != site or old < 0):
            length += 1
            lexicon[row, length] = work[at.PARENT, 1 + i]
    lexicon[row, 0] = length
    if swaps:
        lexicon[row, site + 1] = work[at.PARENT, site + 2]
        lexicon[row, site + 2] = work[at.PARENT, site + 1]
    return True


@compiled
def choose(
    program: Table,
    prices: Table,
    words: Table,
    groups: Table,
    lexicon: Table,
    pool: Table,
    pool_starts: Table,
    undo: Table,
    freedom: int,
    margin: int,
    schedule: Table,
    slack: int,
    work: Table,
    best: Table,
) -> int:
    """Give each group's morpheme its best form in `lexicon`, and return their total cost.

    `best` gets each group's shortlist: the cheapest forms that are within `margin` of the first.
    The forms tried are the present one, the pool's and, as `freedom` allows, pieces of the words,
    and whatever a form on the shortlist becomes when one change is undone.

    Returns FAR as soon as the groups so far cost `slack` more than the `schedule` allows.
    """
    total = 0
    for step in range(len(schedule)):
        group = at.whole(schedule[step, at.NEXT_GROUP])
        pivot, free = groups[group, at.PIVOT], groups[group, at.FREEDOM] & freedom
        row, first = at.whole(pivot >> 1), groups[group, at.FIRST_WORD]
        for k in range(best.shape[1]):
            best[group, k, at.COST] = at.FAR
        pooled, spans = pool_starts[row + 1] - pool_starts[row], 0
        if free & at.SPANS:
            spans = min(groups[group + 1, at.FIRST_WORD] - first, _WORDS_CUT) * _WAYS * _WAYS
        # One loop for every source of forms, because each call to `_consider` is slow to compile.
        turn, end = -1, pooled + spans
        while turn < end:
            made, later = True, turn - pooled - spans
            if later >= 0:
                made = _undone(work, undo, later % len(undo), later // len(undo), lexicon, row)
            elif turn >= pooled:
                word, way = first + (turn - pooled) // _WAYS**2, (turn - pooled) % _WAYS**2
                made = _span(words, word, pivot, way, lexicon)
            elif turn >= 0:
                for i in range(pool[pool_starts[row] + turn, 0] + 1):
                    lexicon[row, i] = pool[pool_starts[row] + turn, i]
            if made:
                _consider(program, prices, words, groups, group, lexicon, work, best, margin)
            turn += 1
            if turn < end or not free & at.UNDOING or not len(undo):
                continue
            for k in range(best.shape[1]):
                near = best[group, k, at.COST] < min(best[group, 0, at.COST] + margin + 1, at.FAR)
                if near and not best[group, k, at.EXPANDED]:
                    best[group, k, at.EXPANDED] = 1
                    for i in range(lexicon.shape[1]):
                        work[at.PARENT, i] = best[group, k, at.ENTRY_FORM + i]
                    turn = pooled + spans
                    end = turn + len(undo) * (work[at.PARENT, 0] + 1)
                    work[at.TALLY, at.SPENT] += end - turn
                    break
        for i in range(lexicon.shape[1]):
            lexicon[row, i] = 0
            if i <= best[group, 0, at.ENTRY_FORM]:
                lexicon[row, i] = best[group, 0, at.ENTRY_FORM + i]
        total += best[group, 0, at.COST]
        if total > schedule[step, at.ALLOWANCE] + slack:
            return at.FAR
    return total
