"""Where a file types its marks of stress and tone: `Placement`, made by `learn_placement`.

A mark is a feature of its vowel, wherever it was typed. This puts it back for printing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

from phonolearn.phonology import ipa
from phonolearn.phonology.units import DIGITS, RAISED_DIGITS

_LEAD = f"[{ipa.STRESS_MARKS}{ipa.STEPS}{ipa.WORD_ACCENTS}]*"
_TAIL = f"(?:[{ipa.TONE_LETTERS}{RAISED_DIGITS}{DIGITS}]ˀ?)*"
_MARKED = re.compile(f"({_LEAD})(.+?)({_TAIL})", re.S)


class Sound(NamedTuple):
    """A segment, with the marks that stand before and after its syllable taken apart."""

    lead: str
    body: str
    tail: str
    name: str
    is_vowel: bool


class _Mark(NamedTuple):
    vowel: int
    leads: bool
    cluster: tuple[str, ...]
    """The consonants on the mark's side of the vowel."""
    at_edge: bool


@cache
def peel(symbol: str) -> tuple[str, str, str]:
    """Return the marks before a symbol, the symbol itself, and the marks after it."""
    found = _MARKED.fullmatch(symbol)
    return (found[1], found[2], found[3]) if found else ("", symbol, "")


@dataclass(frozen=True)
class Placement:
    """The default leaves every mark on its vowel."""

    before_onset: bool = False
    after_coda: bool = False
    onsets: tuple[str, ...] = ()
    splits: dict[str, int] = field(default_factory=dict)
    """For each cluster that the file's marks divide, how many consonants are the onset."""
    words: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The distances of marks from their vowels, in words that depart from the habit."""

    def written(self, word: Sequence[Sound]) -> list[str]:
        """Return a word's segments, each with the marks that are typed on it."""
        symbols = [sound.body for sound in word]
        marks = list(_marks(word))
        distances = self.words.get(_key(word), ())
        if len(distances) != len(marks):
            distances = tuple(map(self.distance, marks))
        for mark, distance in zip(marks, distances, strict=True):
            steps = min(max(distance, 0), len(mark.cluster))
            if mark.leads:
                symbols[mark.vowel - steps] = word[mark.vowel].lead + symbols[mark.vowel - steps]
            else:
                symbols[mark.vowel + steps] += word[mark.vowel].tail
        return symbols

    def distance(self, mark: _Mark) -> int:
        """Return how many consonants the habit puts between a mark and its vowel."""
        if not (self.before_onset if mark.leads else self.after_coda):
            return 0
        if mark.at_edge:
            return len(mark.cluster)
        onset = self._onset_size(mark.cluster)
        return onset if mark.leads else len(mark.cluster) - onset

    def _onset_size(self, cluster: tuple[str, ...]) -> int:
        if (seen := self.splits.get(" ".join(cluster))) is not None:
            return seen
        for size in range(len(cluster), 1, -1):
            if " ".join(cluster[-size:]) in self._onsets:
                return size
        return min(len(cluster), 1)

    @cached_property
    def _onsets(self) -> frozenset[str]:
        return frozenset(self.onsets)


def _key(word: Sequence[Sound]) -> str:
    return " ".join([sound.name for sound in word])


def _marks(word: Sequence[Sound]) -> Iterator[_Mark]:
    vowels = [-1, *(at for at, sound in enumerate(word) if sound.is_vowel), len(word)]
    for before, at, after in zip(vowels, vowels[1:], vowels[2:], strict=False):
        if word[at].lead:
            yield _Mark(at, True, tuple([s.name for s in word[before + 1 : at]]), before < 0)
        if word[at].tail:
            yield _Mark(
                at, False, tuple([s.name for s in word[at + 1 : after]]), after == len(word)
            )


class TypedWord(NamedTuple):
    sounds: Sequence[Sound]
    moved: dict[tuple[int, bool], int]
    """How far each mark was typed from its vowel, by the vowel's position and whether it leads."""
    joins: Sequence[int]
    """Where each morph ends."""


def learn_placement(words: Sequence[TypedWord]) -> Placement:
    """Find the habit of some words, and those that depart from it."""
    typed = [
        (word, [(mark, moved.get((mark.vowel, mark.leads), 0)) for mark in _marks(word)], joins)
        for word, moved, joins in words
    ]
    # In pat-ˈina the mark is kept with its morph, which says nothing of onsets.
    counts = Counter(
        (mark, distance)
        for _, marks, joins in typed
        for mark, distance in marks
        if not (mark.leads and mark.vowel - distance in joins)
    )
    votes: Counter[tuple[bool, bool]] = Counter()
    for (mark, distance), count in counts.items():
        # Before a consonant that may be an onset, a tone fits both habits.
        if mark.cluster and (mark.leads or mark.at_edge or distance):
            votes[mark.leads, distance > 0] += count
    before_onset = votes[True, True] >= votes[True, False]
    after_coda = votes[False, True] > votes[False, False]

    sizes: defaultdict[tuple[str, ...], Counter[int]] = defaultdict(Counter)
    for (mark, distance), count in counts.items():
        if mark.cluster and not mark.at_edge and (before_onset if mark.leads else after_coda):
            sizes[mark.cluster][distance if mark.leads else len(mark.cluster) - distance] += count
    usual = {cluster: max(sorted(own), key=own.__getitem__) for cluster, own in sizes.items()}
    onsets = {" ".join(cluster[len(cluster) - size :]) for cluster, size in usual.items()}
    for word, _, _ in words:
        first = next((at for at, sound in enumerate(word) if sound.is_vowel), 0)
        onsets.add(_key(word[:first]))
    habit = Placement(
        before_onset,
        after_coda,
        tuple(sorted(onset for onset in onsets if " " in onset)),
        {" ".join(cluster): usual[cluster] for cluster in sorted(usual)},
    )
    pairs = {pair for _, marks, _ in typed for pair in marks}
    odd = {(mark, distance) for mark, distance in pairs if habit.distance(mark) != distance}
    exceptions = sorted(
        (_key(word), tuple([distance for _, distance in marks]))
        for word, marks, _ in typed
        if not odd.isdisjoint(marks)
    )
    return replace(habit, words=dict(exceptions))
