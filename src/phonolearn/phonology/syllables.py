"""Syllabification by maximal onsets: `Syllabifier`, for whole words or a segment at a time."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phonolearn.arrays import Bools, Ints

# Consonants since the last nucleus (the latest few, by kind), and how many of them follow
# a syllable break. None stands for the start of a word, before any nucleus.
Cluster = tuple[tuple[int, ...], int] | None
_UNBROKEN = -1
_NUCLEUS = 0


class Syllabifier:
    """Each syllabic segment heads a syllable, and takes the longest onset that is allowed.

    Consonants at the edges of a word join the nearest syllable. An onset is a sequence of
    classes, each given as a mask over the inventory.
    """

    def __init__(self, syllabic: Bools, onsets: Sequence[Sequence[Bools]]) -> None:
        self.syllabic = syllabic
        self._longest = max(map(len, onsets), default=0)
        # Consonants that no onset tells apart are of one kind, which keeps the states few.
        profiles = np.array([syllabic, *(mask for onset in onsets for mask in onset)]).T
        _, kinds = np.unique(profiles, axis=0, return_inverse=True)
        self.kinds: Ints = np.where(syllabic, _NUCLEUS, kinds.ravel() + 1)
        self._onsets = [
            [set(self.kinds[mask & ~syllabic].tolist()) for mask in onset] for onset in onsets
        ]

    def breaks(self, segments: Ints, word: Ints) -> Bools:
        """Return which segments begin a syllable other than their word's first.

        `segments` holds many words end to end, and `word` says which each is from.
        """
        kinds = self.kinds[segments]
        nuclei = np.flatnonzero(kinds == _NUCLEUS)
        later = nuclei[1:][word[nuclei[1:]] == word[nuclei[:-1]]]
        sizes = np.zeros(len(later), np.int64)
        for onset in sorted(self._onsets, key=len):
            fits = np.ones(len(later), bool)
            # A nucleus fits no onset, so it does no harm that one may reach back past it.
            for back, allowed in enumerate(reversed(onset), 1):
                fits &= np.isin(kinds[np.maximum(later - back, 0)], list(allowed))
            sizes[fits] = len(onset)
        breaks = np.zeros(len(segments), bool)
        breaks[later - sizes] = True
        return breaks

    def follow(self, state: Cluster, segment: int | None, broken: bool) -> tuple[Cluster, bool]:
        """Check a proposed syllabification, left to right; None is the end of the word.

        Returns the next state, and whether `broken` (a break before this segment) may yet be
        right. Exactly one series of breaks passes for each word.
        """
        kind = None if segment is None else int(self.kinds[segment])
        if state is None:
            return ((), _UNBROKEN) if kind == _NUCLEUS else None, not broken
        cluster, onset = state
        if broken and onset != _UNBROKEN:
            return None, False
        onset = 0 if broken else onset
        if kind is None:
            return None, onset == _UNBROKEN
        if kind == _NUCLEUS:
            return ((), _UNBROKEN), onset == self._onset_size(cluster)
        cluster = (*cluster, kind)[-self._longest :] if self._longest else ()
        if onset == _UNBROKEN:
            return (cluster, onset), True
        fits = onset < self._longest and any(
            len(allowed) > onset and _fits(cluster[-onset - 1 :], allowed)
            for allowed in self._onsets
        )
        return (cluster, onset + 1), fits

    def _onset_size(self, cluster: tuple[int, ...]) -> int:
        sizes = (
            len(allowed)
            for allowed in self._onsets
            if len(allowed) <= len(cluster) and _fits(cluster[-len(allowed) :], allowed)
        )
        return max(sizes, default=0)


def _fits(cluster: Sequence[int], onset: Sequence[set[int]]) -> bool:
    return all(kind in kinds for kind, kinds in zip(cluster, onset, strict=False))


def with_marks(
    breaks: Sequence[int], nuclei: Sequence[int], dots: Sequence[int], stresses: Sequence[int]
) -> list[int]:
    """Return where one word's later syllables begin, when the user has marked some of them.

    `breaks` are the automatic ones, one between each pair of `nuclei`. A stress mark is a break
    unless it stands right on its vowel. In a word with dots, vowels in a row share a syllable.
    """
    marked = {*dots, *(at for at in stresses if at not in nuclei or at - 1 in nuclei)}
    for (before, after), at in zip(pairwise(nuclei), breaks, strict=True):
        if not any(before < mark <= after for mark in marked) and not (
            dots and after == before + 1
        ):
            marked.add(at)
    return sorted(marked)
