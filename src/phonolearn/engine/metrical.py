"""The guards for weight, stress and feet: `shaping` and `footing`.

GEN guesses a syllable's whole shape at its first segment, where any constraint can read it as it
reads an edge. One guard refuses a guess that the syllable's segments belie, and the other one that
its neighbours do. So each footing of an output is derived exactly once.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from phonolearn.arrays import Bools
from phonolearn.engine.automata import END, SILENT, Automaton, Event
from phonolearn.notation.markedness import SYLLABLE_EDGE
from phonolearn.phonology.feet import (
    FOOT_BITS,
    HEAVY,
    LEVELS,
    MAIN,
    STRESS_BITS,
    STRESSED,
    may_follow,
)
from phonolearn.phonology.syllables import Cluster, Syllabifier


class _OpenSyllable(NamedTuple):
    shape: int
    cluster: Cluster
    rhymes: frozenset[tuple[int, int]] | None = None
    """The heavy rhymes that fit so far, each with how much of it is read. None in the onset."""
    is_heavy: bool = False

    @property
    def may_end(self) -> bool:
        if self.rhymes is None and self.shape & STRESSED:
            return False
        return bool(self.shape & HEAVY) == self.is_heavy


def shaping(
    syllabifier: Syllabifier,
    levels: Sequence[int] | None,
    heavy: Sequence[Sequence[Bools]],
    events: list[Event],
) -> Automaton:
    """Check each syllable's edges and weight; and its stress, given each segment's `levels`.

    A rhyme is heavy if it begins as one in `heavy` does.
    """

    def grown(syllable: _OpenSyllable, segment: int) -> _OpenSyllable | None:
        rhymes = syllable.rhymes
        if syllabifier.syllabic[segment]:
            if levels and LEVELS[levels[segment]] != syllable.shape & STRESS_BITS:
                return None
            rhymes = frozenset((rhyme, 0) for rhyme in range(len(heavy)))
        if not rhymes:
            return syllable._replace(rhymes=rhymes)
        rhymes = frozenset((one, at + 1) for one, at in rhymes if heavy[one][at][segment])
        if all(at < len(heavy[one]) for one, at in rhymes):
            return syllable._replace(rhymes=rhymes)
        if not syllable.shape & HEAVY:
            return None
        return syllable._replace(rhymes=frozenset(), is_heavy=True)

    def step(state: _OpenSyllable | None, event: Event) -> tuple[Hashable, int] | None:
        if event.segment == SILENT:
            return state, 0
        if event.segment == END:
            whole = not state or (
                state.may_end and syllabifier.follow(state.cluster, None, False)[1]
            )
            return (None, 0) if whole else None
        begins, syllable = bool(event.edges & SYLLABLE_EDGE), state
        if begins:
            if state and not state.may_end:
                return None
            shape = event.edges & (HEAVY | STRESS_BITS)
            syllable = _OpenSyllable(shape, state.cluster if state else None)
        if syllable is None:
            return None
        broken = begins and state is not None
        cluster, allowed = syllabifier.follow(syllable.cluster, event.segment, broken)
        after = grown(syllable._replace(cluster=cluster), event.segment) if allowed else None
        return (after, 0) if after else None

    def kind(event: Event) -> Hashable:
        if (segment := event.segment) < 0:
            return segment
        guess = event.edges & (SYLLABLE_EDGE | HEAVY | STRESS_BITS)
        in_rhymes = tuple([bool(mask[segment]) for rhyme in heavy for mask in rhyme])
        return guess, syllabifier.kinds[segment], levels and levels[segment], in_rhymes

    return Automaton("Syllabification", None, step, events, kind)


def footing(syllabic: Bools, events: list[Event], *, culminative: bool) -> Automaton:
    """Check that feet are whole; and if `culminative`, that a word has one main stress or no vowel.

    The state has the last syllable's shape, the main stresses so far, and whether one is due.
    """

    def kind(event: Event) -> Hashable:
        if event.segment < 0:
            return event.segment
        return event.edges & (SYLLABLE_EDGE | STRESS_BITS | FOOT_BITS), bool(
            syllabic[event.segment]
        )

    def step(state: tuple[int, int, bool], event: Event) -> tuple[Hashable, int] | None:
        last, mains, is_due = state
        if event.segment == SILENT:
            return state, 0
        if event.segment == END:
            return (state, 0) if may_follow(last, 0) and mains == is_due else None
        if event.edges & SYLLABLE_EDGE:
            shape = event.edges & (STRESS_BITS | FOOT_BITS)
            mains += culminative and bool(shape & MAIN)
            if mains > 1 or not may_follow(last, shape):
                return None
            last = shape
        return (last, mains, is_due or (culminative and bool(syllabic[event.segment]))), 0

    return Automaton("Footing", (0, 0, False), step, events, kind)
