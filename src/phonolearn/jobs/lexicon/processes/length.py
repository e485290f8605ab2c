"""The description length that the search for processes minimises, and all of its prices.

    length = Σ processes   (PROCESS + its change + its target + Σ slots and their classes)
           + Σ morphemes   (-log P(form) + STRESS · stresses + HIDDEN · changes in all its words)
           + Σ infixes and reduplicants  (ATTACHMENT + the log of its rank, for a site and a copy)
           + PHONEME · segments that the stems use often
           + Σ exceptions  (LISTING + its edits from the derived form)
           + Σ words       (APPLICATION · changes + CHOICE · sites of optional processes
                            + EROSION · deletions from stems + INTRUSION · consonants put in them
                            + HIDDEN · deletions of what a reduplicant has copied)

P(form) is the lexicon's own: the chance of a consonant, a vowel or the end after the last two, in
stems or in affixes, times each segment's share among the consonants or the vowels. A change in a
stem is not hidden if no stem has its output, since an allophone leaves no doubt of its source.

Prices are in nats. `Pricing` turns them into the kernels' table, which is in hundredths.
"""

from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.phonology.attachment import COPIES, SITES, Attachment, sounds_of
from phonolearn.phonology.inventory import Inventory

PROCESS = 2.0

# The parts of a class or a change. A context is natural if it has the value that it brings about,
# and an accident, as a rule, if it asks for features of a segment that is not near, or lumps the
# edge in with a class.
MAJOR_CLASS, FEATURE, NODE, RARE_FEATURE, SYMBOL = 0.7, 2.0, 2.3, 3.0, 3.3
ABSENCE, ASSIMILATION, REMOTE = 0.7, -1.0, 3.0
DELETION, COPYING, METATHESIS = 1.5, 1.2, 4.0
# A consonant seldom hardens, or passes between the obstruents and the sonorants.
DRASTIC = 1.0
INSERTED_VOWEL, INSERTED_GLIDE, INSERTED_CONSONANT = 3.6, 5.6, 9.0

# Each segment written in a context, besides its class and that of any tier that it skips along.
SLOT = 1.3
# More for a third, since phonology seldom counts so far, but some count sets any one word apart.
COUNTING = 6.0
# A morpheme or syllable edge, a domain, agreement, an unusual tier, a direction, or being optional.
CONDITION = 2.1

# A deletion counts twice, since it hides a whole segment.
HIDDEN, STRESS = 2.5, 1.5
# Only a well-attested segment counts, since some context always sets a rare one apart.
PHONEME, ATTESTED = 3.5, 5
ATTACHMENT = 4.0

# Edits beyond FULL_EDITS are at half price, since a word that is far off is best stored whole.
LISTING, INDEL, SUBSTITUTION, PER_FEATURE, FULL_EDITS = 5.0, 7.5, 3.5, 0.5, 10.0

# Stems resist change more than affixes. Putting a true consonant into one costs about as much as
# storing it there would.
APPLICATION, EROSION, INTRUSION = 0.03, 0.2, 3.0
# An optional process is a coin in a cell that varies. Elsewhere it predicts a form that is missing.
CHOICE, IDLE_CHOICE = 0.7, 3.0

_PSEUDOCOUNT = 1.0
_EMPTY_STEM = 30.0
_ROWS = at.EDITS - at.STORED


def hundredths(nats: float) -> int:
    return round(100 * nats)


def attachment_price(own: Attachment) -> float:
    """A copy inside its base is cheapest just before its source."""
    beside = COPIES.get(own.copy, ())[:1] == (SITES[own.site],)
    ranks = [1 if beside else list(SITES).index(own.site)] * own.inside
    ranks += [list(COPIES).index(own.copy) + 1] if own.copy else []
    return float(sum(ATTACHMENT + np.log(rank) for rank in ranks))


def true_consonants(inventory: Inventory) -> Bools:
    """Return the consonants but for glides and laryngeals, which are the ones usually inserted."""
    placed = [inventory.plus(name) for name in ("labial", "coronal", "dorsal")]
    return np.asarray(inventory.plus("consonantal") & np.any(placed, axis=0))


class Length(NamedTuple):
    """The parts of a description length, in nats."""

    processes: float
    lexicon: float
    """The morphemes, and what they hide."""
    exceptions: float
    derivations: float

    @property
    def total(self) -> float:
        return sum(self)


class Pricing:
    def __init__(self, inventory: Inventory) -> None:
        self._size = size = len(inventory)
        vowel = inventory.plus("syllabic")
        self._kind = np.append(vowel, at.EDGE_KIND)
        self._of_kind = np.eye(at.KINDS)[self._kind]
        self._stresses = STRESS * inventory.plus("stress")
        self._alike = (vowel[:, None] == vowel).astype(np.float64)
        self._blank = table = np.zeros((at.EDITS + size + 1, size + 1), np.int32)
        table[at.SOUND, :size] = sounds_of(inventory)
        table[at.IN_STEM, :size] = hundredths(INTRUSION) * true_consonants(inventory)
        table[at.IN_STEM, size] = hundredths(EROSION)
        table[at.LISTING], table[at.FULL_EDITS] = hundredths(LISTING), hundredths(FULL_EDITS)
        table[at.APPLICATION] = hundredths(APPLICATION)
        changes = SUBSTITUTION + PER_FEATURE * inventory.distances
        self.edits: Floats = np.pad(changes, (0, 1), constant_values=INDEL)
        """The price of each edit, with nothing as the last segment."""
        np.fill_diagonal(self.edits, 0)
        table[at.EDITS :] = np.rint(100 * self.edits)

    def of_lexicon(self, lexicon: Table, is_stem: Bools) -> tuple[Table, int]:
        """Return the kernels' prices under a lexicon, and the cost of storing that lexicon."""
        size, lengths = self._size, lexicon[:, :1]
        places = np.arange(lexicon.shape[1])
        chain = np.where((places > 0) & (places <= lengths), lexicon, size)
        chain = np.column_stack((chain, chain[:, 0]))
        kinds = self._kind[chain]
        earlier = np.column_stack((kinds[:, 0], kinds[:, :-2]))
        rows = (is_stem[:, None] * at.KINDS + earlier) * at.KINDS + kinds[:, :-1]
        steps = (rows * (size + 1) + chain[:, 1:])[places <= lengths]
        counts = np.bincount(steps, minlength=_ROWS * (size + 1)).reshape(_ROWS, -1)

        uses = counts.sum(axis=0)[:size] + _PSEUDOCOUNT
        in_stems = counts[_ROWS // 2 :].sum(axis=0)[:size]
        shapes = counts @ self._of_kind + _PSEUDOCOUNT
        stored = -np.log(shapes / shapes.sum(axis=1, keepdims=True))[:, self._kind]
        stored[:, :size] += self._stresses - np.log(uses / (self._alike @ uses))
        stored[-1, size] = _EMPTY_STEM

        table = self._blank.copy()
        table[at.STORED : at.EDITS] = np.rint(100 * stored)
        table[at.HIDING] = hundredths(HIDDEN)
        table[at.HIDING, :size][in_stems == 0] = 0
        storage = (table[at.STORED : at.EDITS] * counts).sum()
        storage += hundredths(PHONEME) * np.count_nonzero(in_stems >= ATTESTED)
        return table, int(storage)

    def flat(self, edits: Floats) -> Table:
        """Return prices for finding morphemes with no processes: 1 a segment, and these edits."""
        table = self._blank.copy()
        table[at.STORED : at.EDITS, : self._size] = 100
        table[at.EDITS - 1, self._size] = hundredths(_EMPTY_STEM)
        table[at.LISTING], table[at.FULL_EDITS] = 0, at.FAR
        table[at.EDITS :] = np.rint(100 * edits)
        return table
