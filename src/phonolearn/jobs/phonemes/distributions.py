"""The evidence that a student gathers: each sound's environments, and pairs of words.

`Distributions` gives the `Environment`s of a sound, and the `WordPair`s that tell two apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from phonolearn.jobs.phonemes.words import Mismatch, SoundPair, WordList, ordered
from phonolearn.phonology.inventory import Form
from phonolearn.render.text import run_together

EDGE = "#"
_EXAMPLES, _COMPARED = 3, 4

_Frame = tuple[str, str, str]


class GlossedWord(NamedTuple):
    form: str
    gloss: str

    def __str__(self) -> str:
        return f"[{run_together(self.form)}]" + (f" ‘{self.gloss}’" if self.gloss else "")


class WordPair(NamedTuple):
    first: GlossedWord
    second: GlossedWord

    def __str__(self) -> str:
        return f"{self.first}, {self.second}"


class Environment(NamedTuple):
    before: str
    segment: str
    """The sound, with any stress or tone."""
    after: str
    tokens: int
    example: GlossedWord


class Distributions:
    def __init__(self, words: WordList) -> None:
        self._words, symbols = words, (*words.inventory.symbols, EDGE)
        sounds, accents = words.sounds.of.tolist(), words.sounds.accent.tolist()
        self._places: list[dict[tuple[int, int, int], list[tuple[int, int]]]] = [
            defaultdict(list) for _ in range(len(words.sounds))
        ]
        for word in sorted(range(len(words)), key=lambda word: len(words.forms[word])):
            form = (-1, *words.forms[word], -1)
            for at, segment in enumerate(form[1:-1]):
                frame = form[at], accents[segment], form[at + 2]
                self._places[sounds[segment]][frame].append((word, at))
        self._symbols = symbols

    def environments(self, sound: int) -> list[Environment]:
        """The commonest come first."""
        found, symbols = [], self._symbols
        for (before, _, after), places in self._places[sound].items():
            word, at = places[0]
            own = symbols[before], symbols[self._words.forms[word][at]], symbols[after]
            found.append(Environment(*own, len(places), self.word(word)))
        return sorted(found, key=lambda one: (-one.tokens, one.before, one.after))

    def word(self, word: int) -> GlossedWord:
        return GlossedWord(self._words.spell(word), self._words.glosses[word])

    def minimal(self, pair: SoundPair) -> list[WordPair]:
        return self._examples(pair, self._words.minimal_pairs.get(ordered(pair), []))

    def varying(self, pair: SoundPair) -> list[WordPair]:
        return self._examples(pair, self._words.variations.get(ordered(pair), []))

    def near_minimal(self, pair: SoundPair) -> list[WordPair]:
        """Return words in which the two have the same neighbours, the most alike first."""
        found = sorted(self._near(pair))
        return [WordPair(self.word(one), self.word(other)) for _, one, other in found[:_EXAMPLES]]

    def _near(self, pair: SoundPair) -> Iterator[tuple[int, int, int]]:
        (first, second), words = (self._places[sound] for sound in pair), self._words
        for frame in first.keys() & second.keys():
            found = [
                (_unshared(words.forms[one], at, words.forms[other], there), one, other)
                for (one, at), (other, there) in product(
                    first[frame][:_COMPARED], second[frame][:_COMPARED]
                )
                if words.meanings[one] != words.meanings[other]
            ]
            yield from sorted(one for one in found if one[0])[:1]

    def _examples(self, pair: SoundPair, found: list[Mismatch]) -> list[WordPair]:
        step = 1 if pair == ordered(pair) else -1
        return [WordPair(*map(self.word, one[:2][::step])) for one in found[:_EXAMPLES]]


def _unshared(one: Form, at: int, other: Form, there: int) -> int:
    """Count the other differences between two words that are lined up at these places."""
    sides = (one[:at][::-1], other[:there][::-1]), (one[at + 1 :], other[there + 1 :])
    return sum(max(len(a), len(b)) - sum(map(int.__eq__, a, b)) for a, b in sides)
