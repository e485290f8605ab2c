"""What stands around each segment of some words, in the slots that a context may test: `Sites`."""

from functools import cached_property

import numpy as np

from phonolearn.arrays import Bools, Ints, Ragged
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS, EVERYTHING, VOWELS
from phonolearn.jobs.lexicon.processes.drafts import LEFT, RIGHT, TARGET, Slot
from phonolearn.phonology.syllables import Syllabifier

_NEXT = (EVERYTHING,)
BEFORE, AFTER = Slot(LEFT, _NEXT), Slot(RIGHT, _NEXT)
_PATHS = (_NEXT * 2, (VOWELS,), (CONSONANTS,))
SLOTS = (
    *(TARGET, BEFORE, AFTER),
    *(Slot(side, path) for path in _PATHS for side in (LEFT, RIGHT)),
    *(Slot(LEFT, (), "."), Slot(RIGHT, (), "."), Slot(RIGHT, _NEXT, ".")),
)
OWN, JUST_BEFORE, JUST_AFTER = range(3)
"""The first three columns."""
_FLAGS = 3


class Sites:
    """A slot has a segment, the edge, or what is beyond it. A flag that holds reads as the edge."""

    def __init__(self, words: Ragged, syllabifier: Syllabifier) -> None:
        self.words, self.syllabifier = words, syllabifier
        self.edge = len(syllabifier.syllabic)
        # Many tables leave the same syllables, which are slow to find.
        self._flags_under: dict[bytes, Ints] = {}

    @cached_property
    def values(self) -> Ints:
        """Shape (places, slots)."""
        segments, owner, size = self.words.values, self.words.owner, len(self.words.values)
        vowel = self.syllabifier.syllabic[segments]
        tiers = {EVERYTHING: np.ones(size, bool), VOWELS: vowel, CONSONANTS: ~vowel}
        # Two more places stand for the edge, and for what is beyond it.
        contents, columns = np.append(segments, [self.edge, self.edge + 1]), []
        for side, path, _ in SLOTS[:-_FLAGS]:
            places = np.arange(size)
            for tier in path:
                places = np.append(_nearest(tiers[tier], owner, side), [size + 1] * 2)[places]
            columns.append(contents[places])
        return np.column_stack((*columns, self._flags))

    @cached_property
    def in_onset(self) -> Bools:
        """Which places come before the vowel of their syllable."""
        vowel, begins = self.syllabifier.syllabic[self.words.values], self._flags[:, 0] == self.edge
        vowels: Ints = np.cumsum(vowel) - vowel
        return np.asarray((vowels == vowels[begins][np.cumsum(begins) - 1]) & ~vowel)

    @cached_property
    def _flags(self) -> Ints:
        begins = np.append(self.syllabifier.breaks(self.words.values, self.words.owner), [True] * 2)
        begins[self.words.starts] = True
        next_ends = begins[2:].copy()
        next_ends[self.words.starts[1:] - 1] = False
        holds = np.column_stack((begins[:-2], begins[1:-1], next_ends))
        return np.where(holds, self.edge, self.edge + 1)

    def undone(self, table: Ints) -> "Sites":
        """Return the sites of the words with each segment replaced as the table says."""
        kinds, vowel = self.syllabifier.kinds, self.syllabifier.syllabic
        new = Sites(Ragged(table[self.words.values], self.words.starts), self.syllabifier)
        if (vowel[table] == vowel).all():
            new.values = np.append(table, [self.edge, self.edge + 1]).take(self.values)
            if (kinds[table] != kinds).any():
                if (key := kinds[table].tobytes()) not in self._flags_under:
                    self._flags_under[key] = new._flags.astype(np.int16)
                new.values[:, -_FLAGS:] = self._flags_under[key]
        return new


def _nearest(on_tier: Bools, owner: Ints, side: int) -> Ints:
    """Return the place of each segment's neighbour on a tier; at the edge, one past them all."""
    size = len(owner)
    places = np.concatenate(([size], np.flatnonzero(on_tier), [size]))
    before = np.cumsum(on_tier)
    found = places[before + 1 if side == RIGHT else before - on_tier]
    return np.where(np.append(owner, -1)[found] == owner, found, size)
