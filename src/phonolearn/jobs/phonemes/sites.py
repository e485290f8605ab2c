"""What stands around each segment of some words, in the slots that a context may test: `Sites`."""

from functools import cached_property

import numpy as np

from phonolearn.arrays import Bools, Ints, Ragged
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS, EVERYTHING, VOWELS
from phonolearn.jobs.lexicon.processes.drafts import LEFT, RIGHT, TARGET, Slot
from phonolearn.phonology.syllables import Syllabifier

_NEXT = (EVERYTHING,)
BEFORE, AFTER = Slot(LEFT, _NEXT), Slot(RIGHT, _NEXT)
_PATHS = (_NEXT * 2, (VOWELS,), (CONSONANTS,), (EVERYTHING, VOWELS))
SLOTS = (
    *(TARGET, BEFORE, AFTER),
    *(Slot(side, path) for path in _PATHS for side in (LEFT, RIGHT)),
    *(Slot(LEFT, (), "."), Slot(RIGHT, (), "."), Slot(RIGHT, _NEXT, ".")),
)
OWN, JUST_BEFORE, JUST_AFTER = range(3)
"""The first three columns."""


class Sites:
    """A slot has a segment, the edge, or what lies beyond it. A flag that holds reads as the edge."""

    def __init__(self, words: Ragged, syllabifier: Syllabifier) -> None:
        self.words, self.syllabifier = words, syllabifier
        self.edge = len(syllabifier.syllabic)

    @cached_property
    def values(self) -> Ints:
        """Shape (places, slots)."""
        segments, owner, edge = self.words.values, self.words.owner, self.edge
        size, own = len(segments), np.arange(len(segments))
        vowel = self.syllabifier.syllabic[segments]
        tiers = {EVERYTHING: np.ones(size, bool), VOWELS: vowel, CONSONANTS: ~vowel}
        # Two more places stand for the edge, and for what is beyond it.
        contents = np.append(segments, [edge, edge + 1])
        begins, columns = self._begins, []
        for side, path, asks in SLOTS:
            places = own
            for tier in path:
                places = np.append(_nearest(tiers[tier], owner, side), [size + 1] * 2)[places]
            if asks:
                holds = begins[np.minimum(places + (side == RIGHT), size)] & (places < size)
                places = np.where(holds, size, size + 1)
            columns.append(contents[places])
        return np.column_stack(columns)

    @cached_property
    def in_onset(self) -> Bools:
        """Which places come before the vowel of their syllable."""
        segments = self.words.values
        vowel, begins = self.syllabifier.syllabic[segments], self._begins[:-1]
        vowels = np.cumsum(vowel) - vowel
        return np.asarray(vowels == vowels[begins][np.cumsum(begins) - 1]) & ~vowel

    @cached_property
    def _begins(self) -> Bools:
        """Which places begin a syllable, with one more for the end of the last word."""
        begins = np.append(self.syllabifier.breaks(self.words.values, self.words.owner), False)
        begins[self.words.starts] = True
        return begins

    def undone(self, table: Ints) -> "Sites":
        """Return the sites of the words with each segment replaced as the table says."""
        new = Sites(Ragged(table[self.words.values], self.words.starts), self.syllabifier)
        if self.keeps_syllables(table):
            new.values = np.append(table, [self.edge, self.edge + 1])[self.values]
        return new

    def keeps_syllables(self, table: Ints) -> bool:
        return bool((self.syllabifier.kinds[table] == self.syllabifier.kinds).all())


def _nearest(on_tier: Bools, owner: Ints, side: int) -> Ints:
    """Return the place of each segment's neighbour on a tier; at the edge, one past them all."""
    size = len(owner)
    places = np.concatenate(([size], np.flatnonzero(on_tier), [size]))
    before = np.cumsum(on_tier)
    found = places[before + 1 if side == RIGHT else before - on_tier]
    return np.where(np.append(owner, -1)[found] == owner, found, size)
