"""The guard for weight, stress and feet: `metrical_guard`.

GEN guesses a syllable's whole shape at its first segment, where any constraint can read it as it
reads an edge. The guard refuses a guess that the syllable's segments or its neighbours belie, so
each footing of an output is derived exactly once.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from phonolearn.arrays import Bools
from phonolearn.engine.automata import END, SILENT, Event, Step
from phonolearn.notation.markedness import SYLLABLE_EDGE
from phonolearn.phonology.feet import (
    FOOT_BITS,
    FOOTED,
    HEAVY,
    LEVELS,
    MAIN,
    STRESS_BITS,
    STRESSED,
    may_follow,
)
from phonolearn.phonology.syllables import Cluster, Syllabifier

_Rhymes = frozenset[tuple[int, int]]
"""The heavy rhymes that fit so far, each with how many of its segments have been read."""


class _Syllable(NamedTuple):
    shape: int
    cluster: Cluster
    has_main: bool
    """The word has, up to this syllable's end."""
    rhymes: _Rhymes | None = None
    """None before the nucleus."""
    is_heavy: bool = False


def metrical_guard(
    syllabifier: Syllabifier,
    levels: Sequence[int] | None,
    heavy: Sequence[Sequence[Bools]],
    *,
    culminative: bool,
) -> tuple[Hashable, Step, Callable[[Event], Hashable]]:
    """`levels` has each segment's stress, if that matters. A rhyme is heavy if it begins as one in
    `heavy` does. If `culminative`, a word with a vowel has just one main stress.

    Returns the start, the step, and the kinds of event, for an `Automaton`.
    """

    def may_end(syllable: _Syllable, after: int) -> bool:
        if syllable.rhymes is None and syllable.shape & (STRESSED | FOOTED):
            return False
        weighs_right = bool(syllable.shape & HEAVY) == syllable.is_heavy
        return weighs_right and may_follow(syllable.shape, after)

    def begun(before: _Syllable | None, shape: int) -> _Syllable | None:
        is_main = culminative and bool(shape & MAIN)
        if before is None:
            return _Syllable(shape, None, is_main) if may_follow(0, shape) else None
        if not may_end(before, shape) or (is_main and before.has_main):
            return None
        return _Syllable(shape, before.cluster, is_main or before.has_main)

    def grown(syllable: _Syllable, segment: int) -> _Syllable | None:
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

    def step(state: _Syllable | None, event: Event) -> tuple[Hashable, int] | None:
        if event.segment == SILENT or (event.segment == END and state is None):
            return state, 0
        if event.segment == END:
            assert state
            lacks_main = culminative and state.rhymes is not None and not state.has_main
            whole = syllabifier.follow(state.cluster, None, False)[1] and may_end(state, 0)
            return (None, 0) if whole and not lacks_main else None
        begins, syllable = bool(event.edges & SYLLABLE_EDGE), state
        if begins:
            syllable = begun(state, event.edges & (HEAVY | STRESS_BITS | FOOT_BITS))
        if syllable is None:
            return None
        broken = begins and state is not None
        cluster, allowed = syllabifier.follow(syllable.cluster, event.segment, broken)
        after = grown(syllable._replace(cluster=cluster), event.segment) if allowed else None
        return (after, 0) if after else None

    def kind(event: Event) -> Hashable:
        if (segment := event.segment) < 0:
            return segment
        in_rhymes = tuple([bool(mask[segment]) for rhyme in heavy for mask in rhyme])
        return event.edges, syllabifier.kinds[segment], levels and levels[segment], in_rhymes

    return None, step, kind
