"""What the words show of each sound (`Allophone`), and of each like pair (`ComparedSounds`)."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from phonolearn.jobs.phonemes.analysis import Phonemicisation
from phonolearn.jobs.phonemes.distributions import Distributions, WordPair
from phonolearn.jobs.phonemes.mergers import Merger
from phonolearn.jobs.phonemes.proposals import ALIKE_IF_ASKED
from phonolearn.jobs.phonemes.search import ENOUGH
from phonolearn.jobs.phonemes.wording import stated
from phonolearn.jobs.phonemes.words import SoundPair, ordered

SURE, FEW_TOKENS, SUSPICIOUS = 8.0, 2, 1.0
_RIVALRY, _DOUBTFUL = 2.0, 6

Sureness = Literal["sure", "likely", "unsure", "given"]
Relation = Literal[
    "allophones", "free variation", "contrast", "near contrast", "unlike", "undecided"
]


class Allophone(NamedTuple):
    sound: str
    phoneme: str
    tokens: int
    processes: list[str]
    """The names of those that make it. The basic allophone has none."""
    sureness: Sureness | None
    evidence: float | None
    """The nats that its process saves, together with any others that it makes."""
    rival: str | None
    """Another phoneme that it would fit nearly as well."""


class ComparedSounds(NamedTuple):
    sounds: list[str]
    relation: Relation
    minimal_pairs: int
    minimal: list[WordPair]
    near_minimal: list[WordPair]
    varying_words: int
    varying: list[WordPair]


class Suspicion(NamedTuple):
    """Sounds that are in complementary distribution, and yet are not grouped."""

    pairs: list[list[str]]
    notation: list[str]
    evidence: float
    reason: Literal["chance", "position"]


def allophones(found: Phonemicisation, names: Sequence[str]) -> list[Allophone]:
    """`names` are those of the processes. Basic allophones come before the others."""
    sounds, uses, basic = found.words.sounds.names, found.words.uses.tolist(), found.stage.basic
    makers = {new: merger for merger in found.stage.mergers for _, new in merger.pairs}
    listed = []
    for sound in sorted(np.flatnonzero(uses).tolist(), key=lambda s: (basic[s], s in makers)):
        own = sounds[sound], sounds[basic[sound]], uses[sound]
        if (merger := makers.get(sound)) is None:
            listed.append(Allophone(*own, [], None, None, None))
            continue
        processes = [
            name for (one, _), name in zip(found.steps, names, strict=True) if one is merger
        ]
        if merger.given:
            listed.append(Allophone(*own, processes, "given", None, None))
            continue
        rival = next(_rivals(found, merger, sound), None)
        sureness: Sureness = "likely" if merger.gain >= ENOUGH else "unsure"
        if merger.gain >= SURE and uses[sound] > FEW_TOKENS and rival is None:
            sureness = "sure"
        listed.append(Allophone(*own, processes, sureness, merger.gain, rival))
    return listed


def _rivals(found: Phonemicisation, merger: Merger, sound: int) -> Iterator[str]:
    basic = found.stage.basic
    for other in found.grouping.surface:
        if other.gain > merger.gain - _RIVALRY:
            hosts = (basic[old] for old, new in other.pairs if new == sound)
            yield from (found.words.sounds.names[one] for one in hosts if one != basic[sound])


def suspicions(found: Phonemicisation) -> list[Suspicion]:
    names, listed, told = found.words.sounds.names, list[Suspicion](), set[int]()
    for merger in found.grouping.doubtful:
        own = {sound for pair in merger.pairs for sound in pair}
        if told.isdisjoint(own) and len(listed) < _DOUBTFUL:
            told |= own
            pairs = [[names[old], names[new]] for old, new in merger.pairs]
            notation = list(map(str, stated(found.merging, found.stage, merger)))
            reason: Literal["chance", "position"] = (
                "position" if merger.gain >= ENOUGH else "chance"
            )
            listed.append(Suspicion(pairs, notation, merger.gain, reason))
    return listed


def comparisons(
    found: Phonemicisation, seen: Distributions, asked: Collection[SoundPair]
) -> list[ComparedSounds]:
    """Compare the asked pairs; or else all that are alike, grouped or vary, the nearest first."""
    words, basic, distances = found.words, found.stage.basic, found.merging.unlikeness
    made = {ordered(pair): merger for merger in found.stage.mergers for pair in merger.pairs}
    pairs = list(asked) or [
        pair
        for pair in combinations(np.flatnonzero(words.uses).tolist(), 2)
        if pair in made
        or pair in words.variations
        or pair in words.minimal_pairs
        or (distances[pair] <= SUSPICIOUS and (basic[list(pair)] == pair).all())
    ]
    listed = []
    for pair in pairs if asked else sorted(pairs, key=lambda pair: distances[pair]):
        minimal, varying = seen.minimal(pair), seen.varying(pair)
        near = [] if minimal else seen.near_minimal(pair)
        relation: Relation = "unlike" if distances[pair] > ALIKE_IF_ASKED else "undecided"
        if basic[pair[0]] == basic[pair[1]]:
            merger = made.get(ordered(pair))
            optional = merger and merger.proposal.manner == "optional"
            relation = "free variation" if optional else "allophones"
        elif minimal:
            relation = "contrast"
        elif varying or near:
            relation = "free variation" if varying else "near contrast"
        counts = [
            len(own.get(ordered(pair), ())) for own in (words.minimal_pairs, words.variations)
        ]
        names = [words.sounds.names[sound] for sound in pair]
        listed.append(ComparedSounds(names, relation, counts[0], minimal, near, counts[1], varying))
    return listed
