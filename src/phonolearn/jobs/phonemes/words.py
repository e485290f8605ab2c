"""A word list with its meanings, `WordList`, and the pairs of words that differ in one sound."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Ints, Ragged
from phonolearn.jobs.phonemes.sounds import Sounds
from phonolearn.phonology.inventory import Form

SoundPair = tuple[int, int]

_VARIANTS = 12


class ListedWord(NamedTuple):
    form: Form
    meaning: Hashable
    """Two forms that have the same are variants of one word."""
    gloss: str = ""


class Mismatch(NamedTuple):
    """A place where two words differ. The first has the sound with the lower number."""

    first: int
    second: int
    at: int


class WordList:
    """Each form counts once, however frequent it is and however many meanings it has."""

    def __init__(self, sounds: Sounds, words: Iterable[ListedWord]) -> None:
        self.sounds, self.inventory = sounds, sounds.inventory
        meanings, glosses = defaultdict(set), defaultdict[Form, dict[str, None]](dict)
        for form, meaning, gloss in words:
            meanings[form].add(meaning)
            glosses[form].update({gloss: None} if gloss else {})
        self.listed = list(meanings)
        """In the user's order. `forms` is sorted, so that the order of rows decides nothing."""
        self.forms = sorted(meanings)
        self.meanings = [meanings[form] for form in self.forms]
        self.glosses = ["; ".join(glosses[form]) for form in self.forms]
        self.segments = Ragged.of(self.forms)
        self.owner = self.segments.owner
        self.uses: Ints = np.bincount(sounds.of[self.segments.values], minlength=len(sounds))

    def __len__(self) -> int:
        return len(self.forms)

    def keeping(self, wanted: Callable[[ListedWord], bool]) -> "WordList":
        """Return a part of the list, without its glosses."""
        pairs = zip(self.forms, self.meanings, strict=True)
        every = (ListedWord(form, meaning) for form, own in pairs for meaning in own)
        return WordList(self.sounds, filter(wanted, every))

    def spell(self, word: int) -> str:
        return self.inventory.spell(self.forms[word])

    @cached_property
    def minimal_pairs(self) -> dict[SoundPair, list[Mismatch]]:
        """The words that differ in one sound, and in meaning; the shortest first."""
        frames, found = defaultdict(list), defaultdict(list)
        accent = self.sounds.accent.tolist()
        for word, form in enumerate(self.forms):
            for at, segment in enumerate(form):
                frames[form[:at], accent[segment], form[at + 1 :]].append(word)
        for (before, _, _), words in frames.items():
            for one, other in combinations(words, 2):
                if self.meanings[one] != self.meanings[other]:
                    pair, difference = self._difference(one, other, len(before))
                    found[pair].append(difference)
        return {
            pair: sorted(own, key=lambda one: (len(self.forms[one.first]), one))
            for pair, own in sorted(found.items())
        }

    @cached_property
    def variations(self) -> dict[SoundPair, list[Mismatch]]:
        """The places where two variants of one word have different sounds."""
        variants, found = defaultdict(list), defaultdict(list)
        for word, meanings in enumerate(self.meanings):
            for meaning in meanings:
                variants[meaning].append(word)
        pairs = {pair for own in variants.values() for pair in combinations(own[:_VARIANTS], 2)}
        for one, other in sorted(pairs):
            for at in self._varying(one, other):
                pair, difference = self._difference(one, other, at)
                found[pair].append(difference)
        return dict(found)

    def varying(self, pair: SoundPair) -> Bools:
        """Return which places have one of two sounds, and in a variant the other."""
        found, starts = np.zeros(len(self.owner), bool), self.segments.starts
        for first, second, at in self.variations.get(ordered(pair), ()):
            found[starts[[first, second]] + at] = True
        return found

    def _varying(self, one: int, other: int) -> Iterator[int]:
        """Words with one gloss that differ in much else are synonyms, and not variants."""
        sound, forms = self.sounds.of, (self.forms[one], self.forms[other])
        if len(forms[0]) == len(forms[1]):
            places = [
                at for at, (a, b) in enumerate(zip(*forms, strict=True)) if sound[a] != sound[b]
            ]
            if len(places) <= max(len(forms[0]) // 2, 1):
                yield from places

    def _difference(self, one: int, other: int, at: int) -> tuple[SoundPair, Mismatch]:
        a, b = (int(self.sounds.of[self.forms[word][at]]) for word in (one, other))
        return ((a, b), Mismatch(one, other, at)) if a < b else ((b, a), Mismatch(other, one, at))


def ordered(pair: SoundPair) -> SoundPair:
    return min(pair), max(pair)
