"""Running a program on a word, and pricing the result: `judge`, and `derive` for all words.

It gives the outputs of `engine.cascade.Cascade`, except that an optional process applies at all of
a word's sites or at none.
"""

from phonolearn.compiling import compiled, helper
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import OWNER, SEGMENT_BITS, Table
from phonolearn.phonology.attachment import START, point

_point = helper(point)


@helper
def is_edge(prices: Table, work: Table, row: int, size: int, gap: int, reads: int) -> bool:
    """Syllables take one consonant as their onset, or an obstruent and an approximant."""
    if gap <= 0 or gap >= size:
        return True
    if reads == at.MORPHEME_EDGE:
        return bool(work[row, gap - 1] >> OWNER != work[row, gap] >> OWNER)
    earlier = last = ahead = 0
    for i in range(min(gap + 3, size)):
        sound = prices[at.SOUND, work[row, i] & SEGMENT_BITS]
        if i < gap:
            earlier, last = earlier | sound, sound
        else:
            ahead |= sound << 3 * (i - gap)
    if not earlier & at.VOWEL:
        return False
    if ahead & at.VOWEL:
        return bool(last & at.VOWEL)
    if ahead >> 3 & at.VOWEL:
        return not (last & at.OBSTRUENT and ahead & at.APPROXIMANT)
    cluster = at.OBSTRUENT | at.APPROXIMANT << 3 | at.VOWEL << 6
    return ahead & cluster == cluster


@helper
def outcome(
    program: Table, rule: int, prices: Table, work: Table, row: int, size: int, site: int
) -> int:
    """Return the token that a rule puts at a site, or -1 if it does not apply there."""
    edge, kind = prices.shape[1] - 1, program[rule + at.KIND]
    owner, target, past = work[row, min(site, size - 1)] >> OWNER, 0, site
    if kind == at.INSERTION:
        left, joins = work[row, max(site - 1, 0)] >> OWNER, program[rule + at.JOINS]
        if joins < 0 or (joins == 0 and owner & 1 > left & 1):
            owner = left
    else:
        target, past = work[row, site] & SEGMENT_BITS, site + 1
    if program[rule + at.BARRED] == owner & 1:
        return -1
    work[at.MATCHED, 0] = target
    tests, number, first, step, cursor = rule + at.HEAD + edge + 1, 1, 1, -1, site - 1
    while number < program[rule + at.TESTS]:
        if number == program[rule + at.RIGHT]:
            first, step, cursor = number, 1, past
        test = tests + at.TEST_SIZE * number
        good = True
        if program[test + at.READS] == at.ONE:
            segment = work[row, cursor] & SEGMENT_BITS if 0 <= cursor < size else edge
            good = program[rule + program[test + at.MEMBERS] + segment] != 0
            if good and program[test + at.ANCHOR] >= 0:
                pair = work[at.MATCHED, program[test + at.ANCHOR]] * edge + segment
                good = program[rule + program[test + at.PAIRS] + pair] != 0
            work[at.MATCHED, number] = segment
            cursor += step
        elif program[test + at.READS] == at.RUN:
            work[at.MATCHED, number] = cursor
        else:
            good = is_edge(prices, work, row, size, cursor + (step < 0), program[test + at.READS])
        # Go back to the last run on this side that can take one more segment.
        while not good:
            number, test = number - 1, test - at.TEST_SIZE
            if number < first:
                return -1
            cursor = work[at.MATCHED, number]
            if program[test + at.READS] == at.RUN and 0 <= cursor < size:
                segment = work[row, cursor] & SEGMENT_BITS
                good = program[rule + program[test + at.MEMBERS] + segment] != 0
                cursor += step
                work[at.MATCHED, number] = cursor
        number += 1
    if kind == at.METATHESIS and work[row, past] & SEGMENT_BITS == target:
        return -1
    if program[rule + at.SOURCE] >= 0:
        target += work[at.MATCHED, program[rule + at.SOURCE]] * edge
    new = program[rule + program[rule + at.RESULTS] + target]
    return -1 if new < 0 else new | owner << OWNER


@helper
def edit(work: Table, size: int, site: int, kind: int, token: int) -> int:
    """Make one change to the form, and return its new length."""
    if kind == at.DELETION:
        for i in range(site, size - 1):
            work[at.FORM, i] = work[at.FORM, i + 1]
        return size - 1
    if kind == at.METATHESIS:
        swap = (work[at.FORM, site] ^ work[at.FORM, site + 1]) & SEGMENT_BITS
        work[at.FORM, site] ^= swap
        work[at.FORM, site + 1] ^= swap
        return size
    if kind == at.INSERTION and size + 2 < work.shape[1]:
        for i in range(size - site):
            work[at.FORM, size - i] = work[at.FORM, size - i - 1]
        size += 1
    work[at.FORM, site] = token
    return size


@helper
def run(
    program: Table, start: int, stop: int, prices: Table, work: Table, size: int, declined: int
) -> int:
    """Apply the rules between two offsets to the form, and return its new length.

    `declined` has a bit for each optional rule, which is set if that is not to apply.
    """
    edge, rule, options = prices.shape[1] - 1, at.whole(0), 0
    while rule < stop and size:
        kind, direction = program[rule + at.KIND], program[rule + at.DIRECTION]
        optional, given, row, swapped = program[rule + at.OPTIONAL], size, at.whole(at.FORM), -2
        roles = rule + at.HEAD
        sites = given + (kind == at.INSERTION) if rule >= start else 0
        for turn in range(sites):
            site = turn + size - given if direction == at.RIGHTWARDS else sites - 1 - turn
            past, seen = site, given if direction == at.AT_ONCE else size
            if kind != at.INSERTION:
                past += 1
                if not program[roles + (work[row, site] & SEGMENT_BITS)] & at.AS_TARGET:
                    continue
            # Most sites fail on a neighbour, which is much quicker to see here.
            before = work[row, site - 1] & SEGMENT_BITS if site else edge
            after = work[row, past] & SEGMENT_BITS if past < seen else edge
            if not program[roles + before] & at.JUST_BEFORE or turn == swapped + 1:
                continue
            if not program[roles + after] & at.JUST_AFTER:
                continue
            token = outcome(program, rule, prices, work, row, seen, site)
            if token < 0:
                continue
            if optional:
                work[at.TALLY, at.CHOICES] += 1
                if declined >> options & 1:
                    continue
            if direction == at.AT_ONCE and row == at.FORM:
                row = at.whole(at.SPARE)
                for i in range(size):
                    work[row, i] = work[at.FORM, i]
            place, hiding = token >> OWNER + 1, prices[at.HIDING, edge]
            if kind == at.CHANGE and token >> OWNER & 1:
                hiding = prices[at.HIDING, token & SEGMENT_BITS]
            elif kind == at.DELETION:
                if work[row, site] & at.WAS_COPIED:
                    work[at.TALLY, at.APPLIED] += hiding
                hiding *= 2
            elif kind == at.METATHESIS:
                swapped = turn
            elif kind == at.INSERTION and 0 < site < seen:
                # Between two morphs, an insertion counts against both.
                other = (work[row, site - 1] >> OWNER + 1) + (work[row, site] >> OWNER + 1) - place
                if other != place:
                    work[at.HIDDEN, other] += hiding
            work[at.HIDDEN, place] += hiding
            work[at.TALLY, at.APPLIED] += prices[at.APPLICATION, 0]
            if kind == at.INSERTION and token >> OWNER & 1:
                work[at.TALLY, at.APPLIED] += prices[at.IN_STEM, token & SEGMENT_BITS]
            elif kind == at.DELETION and token >> OWNER & 1:
                work[at.TALLY, at.APPLIED] += prices[at.IN_STEM, edge]
            size = edit(work, size, site, kind, token)
        options += optional
        work[at.TALLY, at.SPENT] += sites
        rule += program[rule + at.SIZE]
    work[at.TALLY, at.OPTIONS] = options
    return size


@helper
def _built(prices: Table, words: Table, word: int, lexicon: Table, work: Table) -> int:
    """Put a word together as `phonology.attachment.Affixer` does, and return its length."""
    parts, size, core = words[word, at.PARTS], at.whole(0), at.whole(0)
    first, sounds = at.WORD_HEAD + parts + words[word, at.LENGTH], work[at.MATCHED]
    for step in range(first, first + at.STEP * parts, at.STEP):
        place, code = words[word, step + at.PLACE], at.whole(words[word, step + at.SITE])
        part, start = words[word, at.WORD_HEAD + place], core * words[word, step + at.FROM_RIGHT]
        work[at.HIDDEN, place] = work[at.HIDDEN, parts + place] = 0
        for i in range(size):
            sounds[i] = prices[at.SOUND, work[at.FORM, i] & SEGMENT_BITS]
        room, new = work.shape[1] - 2 - size, 0
        for turn in range(3):
            if turn == 2 * words[word, step + at.COPY_FIRST]:
                for i in range(min(lexicon[part >> 1, 0], room - new)):
                    owner = 2 * place + (part & 1)
                    work[at.SPARE, new] = lexicon[part >> 1, 1 + i] | owner << OWNER
                    new += 1
            if turn < 2:
                span = step + at.COPIED + 2 * turn
                low = _point(sounds, start, size, at.whole(words[word, span]))
                high = _point(sounds, start, size, at.whole(words[word, span + 1]))
                for i in range(low, min(high, low + room - new)):
                    work[at.FORM, i] |= at.WAS_COPIED
                    owner = 2 * (parts + place)
                    work[at.SPARE, new] = work[at.FORM, i] & SEGMENT_BITS | owner << OWNER
                    new += 1
        site = _point(sounds, start, size, code)
        for i in range(size - 1, site - 1, -1):
            work[at.FORM, i + new] = work[at.FORM, i]
        for i in range(new):
            work[at.FORM, site + i] = work[at.SPARE, i]
        if code == START or site < core:
            core += new
        size += new
    work[at.TALLY, at.SPENT] += parts * size
    return size


@helper
def load(prices: Table, words: Table, word: int, lexicon: Table, work: Table) -> int:
    """Put a word's morphemes together as the form, and return its length."""
    size, parts = 0, words[word, at.PARTS]
    if words[word, at.BUILT]:
        size, parts = _built(prices, words, word, lexicon, work), 0
    for place in range(parts):
        part = words[word, at.WORD_HEAD + place]
        work[at.HIDDEN, place] = 0
        for i in range(min(lexicon[part >> 1, 0], work.shape[1] - 2 - size)):
            work[at.FORM, size] = lexicon[part >> 1, 1 + i] | (2 * place + (part & 1)) << OWNER
            size += 1
    work[at.TALLY, at.APPLIED] = work[at.TALLY, at.CHOICES] = 0
    work[at.TALLY, at.SPENT] += 2 * size
    return size


@helper
def mismatch(prices: Table, words: Table, word: int, work: Table, size: int, room: int) -> int:
    """Return the price of listing a word, if the form is not it; or any price above `room`."""
    edge, length = prices.shape[1] - 1, words[word, at.LENGTH]
    first, same = at.WORD_HEAD + words[word, at.PARTS], 0
    while (
        same < min(size, length) and work[at.FORM, same] & SEGMENT_BITS == words[word, first + same]
    ):
        same += 1
    if same == size and same == length:
        return 0
    listing = prices[at.LISTING, 0]
    if listing * words[word, at.WEIGHT] // at.WHOLE_WEIGHT > room:
        return room + 1
    while (
        same < min(size, length)
        and work[at.FORM, size - 1] & SEGMENT_BITS == words[word, first + length - 1]
    ):
        size, length = size - 1, length - 1
    work[at.DISTANCES, same] = 0
    for j in range(same, length):
        added = prices[at.EDITS + edge, words[word, first + j]]
        work[at.DISTANCES, j + 1] = work[at.DISTANCES, j] + added
    for i in range(same, size):
        edits, diagonal = at.EDITS + (work[at.FORM, i] & SEGMENT_BITS), work[at.DISTANCES, same]
        work[at.DISTANCES, same] += prices[edits, edge]
        for j in range(same, length):
            heard, above = words[word, first + j], work[at.DISTANCES, j + 1]
            added = work[at.DISTANCES, j] + prices[at.EDITS + edge, heard]
            changed = min(diagonal + prices[edits, heard], above + prices[edits, edge])
            work[at.DISTANCES, j + 1], diagonal = min(added, changed), above
    work[at.TALLY, at.SPENT] += (size - same) * (length - same)
    distance = work[at.DISTANCES, length]
    if size == length == same + 2:
        crossed = work[at.FORM, same] & SEGMENT_BITS == words[word, first + same + 1]
        if crossed and work[at.FORM, same + 1] & SEGMENT_BITS == words[word, first + same]:
            distance = min(distance, prices[at.EDITS, edge])
    distance -= max(distance - prices[at.FULL_EDITS, 0], 0) // 2
    return int((listing + distance) * words[word, at.WEIGHT] // at.WHOLE_WEIGHT)


@helper
def judge(
    program: Table, prices: Table, words: Table, word: int, lexicon: Table, work: Table, room: int
) -> int:
    """Return a word's cost under its best choice of optional rules, which is left in the tally."""
    best, declined, ways = at.whole(at.FAR), at.whole(0), 1
    while declined < ways:
        size = load(prices, words, word, lexicon, work)
        size = run(program, at.whole(0), len(program), prices, work, size, declined)
        if work[at.TALLY, at.CHOICES]:
            ways = 1 << min(work[at.TALLY, at.OPTIONS], at.MOST_OPTIONS)
        work[at.TALLY, at.SIZE_LEFT] = size
        wrong = mismatch(prices, words, word, work, size, room)
        cost = wrong + work[at.TALLY, at.CHOICES] * words[word, at.CHOICE]
        cost += work[at.TALLY, at.APPLIED]
        if cost < best:
            best, work[at.TALLY, at.DECLINED], work[at.TALLY, at.MISMATCH] = cost, declined, wrong
        declined += 1
    return int(best)


@compiled
def derive(
    program: Table,
    prices: Table,
    words: Table,
    lexicon: Table,
    work: Table,
    outputs: Table,
    hidden: Table,
) -> int:
    """Return the cost of all the words.

    Each row of `outputs` gets its word's mismatch, and then its output as a form of tokens.
    `hidden` is lowered to the least that any word hides of each morpheme.
    """
    total = 0
    for word in range(len(words)):
        total += judge(program, prices, words, word, lexicon, work, at.whole(at.FAR))
        for place in range(words[word, at.PARTS]):
            morpheme = words[word, at.WORD_HEAD + place] >> 1
            hidden[morpheme] = min(hidden[morpheme], work[at.HIDDEN, place])
        size = work[at.TALLY, at.SIZE_LEFT]
        if work[at.TALLY, at.OPTIONS]:
            declined = at.whole(work[at.TALLY, at.DECLINED])
            size = load(prices, words, word, lexicon, work)
            size = run(program, at.whole(0), len(program), prices, work, size, declined)
        outputs[word, 0], outputs[word, 1] = work[at.TALLY, at.MISMATCH], size
        for i in range(size):
            outputs[word, 2 + i] = work[at.FORM, i]
    return total
