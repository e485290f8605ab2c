"""The flat arrays that the kernels read, and the names of their rows and columns.

Few, plain arrays keep both the calls and the compiling quick. A *form* is stored as its length and
then its segments. A *token* is a segment, with its morph's place in the word and whether that is a
stem: segment | (2 · place + stem) << OWNER. What an affix copies has its place plus the number of
morphs. The number of segments stands for the edge of the word, or for nothing.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import NDArray

from phonolearn.phonology import attachment

Table = NDArray[np.int32]

whole = cast(Callable[[int], int], np.int64)
"""Numba compiles a function anew for each constant argument that does not pass through this."""

FAR = 1 << 27
OWNER, SEGMENT_BITS = 16, 0x7FFF
WAS_COPIED = 0x8000

# A program is rules end to end. Each has this head, then each segment's roles in it, its tests and
# their tables. Offsets count from the start of the rule.
SIZE, KIND, DIRECTION, BARRED, OPTIONAL, JOINS, SOURCE, TESTS, RIGHT, RESULTS, HEAD = range(11)
AS_TARGET, JUST_BEFORE, JUST_AFTER = 1, 2, 4
READS, MEMBERS, ANCHOR, PAIRS, TEST_SIZE = range(5)
CHANGE, DELETION, INSERTION, METATHESIS = range(4)
AT_ONCE, RIGHTWARDS, LEFTWARDS = range(3)
# The first four are those of `engine.rules.Reads`. Only the slots of a context use the others.
ONE, RUN, MORPHEME_EDGE, SYLLABLE_EDGE, AGREEMENT, DOMAIN = range(6)

# Prices have a column for each segment, and one for the edge. STORED has a row for each pair of
# kinds that may go before (consonant, vowel or edge), in affixes and then in stems. EDITS has a row
# for each column.
KINDS, EDGE_KIND = 3, 2
SOUND, HIDING, IN_STEM, LISTING, FULL_EDITS, APPLICATION, STORED = range(7)
EDITS = STORED + 2 * KINDS**2
VOWEL, OBSTRUENT, APPROXIMANT = attachment.VOWEL, attachment.OBSTRUENT, attachment.APPROXIMANT

# A word is these, then 2 · morpheme + stem for each of its parts, and then its segments. If it
# is BUILT, having an infix or reduplicant, a step follows for each part. COPIED has four points.
WEIGHT, CHOICE, PARTS, LENGTH, BUILT, WORD_HEAD = range(6)
PLACE, SITE, FROM_RIGHT, COPY_FIRST, COPIED = range(5)
STEP = COPIED + 4
WHOLE_WEIGHT = 100

# A group is a morpheme's words. FREEDOM says where else than in the pool its forms may be sought.
FIRST_WORD, PIVOT, FREEDOM = range(3)
SPANS, UNDOING = 1, 2

# A step of a schedule is a group, and the most that it and those before it may cost.
NEXT_GROUP, ALLOWANCE = range(2)

# An entry of a shortlist is these, and then a form.
COST, ERRORS, EXPANDED, ENTRY_FORM = range(4)

# The rows of a thread's workspace, and the columns of its TALLY.
FORM, SPARE, BASE, MATCHED, HIDDEN, DISTANCES, PARENT, CURSORS, TALLY, ROWS = range(10)
APPLIED, CHOICES, OPTIONS, DECLINED, MISMATCH, SIZE_LEFT, SPENT = range(7)
MOST_OPTIONS = 6

# A slot of a context is found by going on from its PREVIOUS one.
PREVIOUS, SIDE, OPERATION, SET, OTHER, WIDTH, PRICED_AS, SLOT_COST = range(8)
# The rows of the classes' prices.
IN_TARGET, NEARBY, REMOTE = range(3)
# Its ties have a bit for each slot that cannot be tested with it, and each on the way to it.
CONFLICTS, WAY = range(2)
# A site is its change in cost, and then what stands in each slot.
DELTA, SITE_HEAD = range(2)
# A candidate is one form of a stem, with its sites.
FIRST_SITE, GROUP, CURRENT, FLOOR = range(4)
