"""Every parse of many profiles, a syllable at a time: `Trellis`.

The engine's lattices read segments, and take too long to build for each trial of a search. Here an
arc is three syllables in a row, and knows whether the main stress has passed. A constraint on whole
syllables is then a mask over the arcs, times a number that the profile gives to each place.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.engine.lattice import Lattice
from phonolearn.jobs.stress.rules import WEIGHT_NAMES, Contour, Parse, Profile, contour_of
from phonolearn.models.stress import Marking
from phonolearn.notation.tree import PROPERTIES, Foot, Item, Mark, Markedness, Sum, Syllable
from phonolearn.phonology.feet import (
    FOOT_FINAL,
    FOOT_INITIAL,
    IN_HEAD_FOOT,
    MAIN,
    may_follow,
    syllable_shapes,
)

Metrical = Markedness | Sum
"""Its syllables may also be `superheavy`, for which the notation has only segments."""
_PAST_MAIN, _OUTSIDE = 1 << 20, 1 << 21


class _Arcs(NamedTuple):
    windows: Ints
    """The shapes of the three syllables, shape (arcs, 3)."""
    source: Ints
    target: Ints
    incoming: Ints
    """The arcs into each state. Rows are filled out with a last arc, which no path may take."""
    final: Bools
    numbers: dict[tuple[int, ...], int]


@cache
def _arcs(feet: bool) -> _Arcs:
    states: dict[tuple[int, ...], int] = {(_OUTSIDE, _OUTSIDE): 0}
    windows: list[tuple[int, ...]] = []
    pending = list(states)
    for first, second in pending:
        past = _PAST_MAIN if second & (MAIN | _PAST_MAIN) else 0
        for shape in syllable_shapes(weight=False, stress=True, feet=feet):
            if may_follow(second, shape) and not (past and shape & MAIN):
                windows.append((first, second, shape | past))
                if windows[-1][1:] not in states:
                    states[windows[-1][1:]] = len(states)
                    pending.append(windows[-1][1:])
    source, target = (np.array([states[own[i : i + 2]] for own in windows]) for i in (0, 1))
    incoming = np.full((len(states), np.bincount(target).max()), len(windows))
    for state in range(len(states)):
        into = np.flatnonzero(target == state)
        incoming[state, : len(into)] = into
    final = [bool(last & (MAIN | _PAST_MAIN)) and may_follow(last, 0) for _, last in states]
    return _Arcs(
        np.array([*windows, (_OUTSIDE,) * 3]),
        np.append(source, 0),
        np.append(target, 0),
        incoming,
        np.array(final),
        {window: number for number, window in enumerate(windows)},
    )


class Trellis:
    """A *path* has an arc for each syllable, and is filled out to the longest profile."""

    def __init__(self, profiles: Sequence[Profile], *, feet: bool) -> None:
        self.profiles, self.feet, self.arcs = profiles, feet, _arcs(feet)
        self.lengths = np.array(list(map(len, profiles)))
        self.width, self._idle = int(self.lengths.max()), len(self.arcs.source) - 1
        self.grades = np.array([own + (-1,) * (self.width - len(own)) for own in profiles])
        self._terms: dict[Metrical, list[tuple[Floats, Floats]]] = {}

    def paths(self, parses: Sequence[Parse]) -> Ints:
        found = np.full((len(parses), self.width), self._idle)
        for row, parse in enumerate(parses):
            window, arcs = (_OUTSIDE,) * 3, []
            for shape in parse:
                past = _PAST_MAIN if window[2] & (MAIN | _PAST_MAIN) else 0
                window = (window[1], window[2], shape | past)
                arcs.append(self.arcs.numbers[window])
            found[row, : len(arcs)] = arcs
        return found

    @classmethod
    def of_every_parse(cls, grades: int, longest: int, *, feet: bool) -> tuple["Trellis", Ints]:
        """Return the parses of two syllables or more as paths, each with a random profile."""
        arcs, rng = _arcs(feet), np.random.default_rng(0)
        begun, paths = np.flatnonzero(arcs.source[:-1] == 0)[:, None], []
        for size in range(2, longest + 1):
            row, arc = (arcs.target[begun[:, -1:]] == arcs.source[:-1]).nonzero()
            begun = np.column_stack((begun[row], arc))
            whole = begun[arcs.final[arcs.target[arc]]]
            idle = len(arcs.source) - 1
            paths.append(np.pad(whole, ((0, 0), (0, longest - size)), constant_values=idle))
        sizes = [size for size, own in enumerate(paths, 2) for _ in own]
        profiles = [tuple(rng.integers(0, grades, size).tolist()) for size in sizes]
        return cls(profiles, feet=feet), np.vstack(paths)

    def shapes(self, paths: Ints) -> Ints:
        return np.asarray(self.arcs.windows[paths, 2] & (_PAST_MAIN - 1))

    def parses(self, paths: Ints) -> list[Parse]:
        lengths = (paths != self._idle).sum(axis=1).tolist()
        return [tuple(row[:n]) for row, n in zip(self.shapes(paths).tolist(), lengths, strict=True)]

    def marks(self, constraint: Metrical, words: Ints, paths: Ints) -> Floats:
        terms = self.terms(constraint)
        return np.asarray(sum((mask[paths] * times[words]).sum(axis=1) for mask, times in terms))

    def showing(self, contours: Sequence[Contour], marking: Marking) -> Bools:
        """Return the arcs that fit each contour at each place, shape (contours, width, arcs)."""
        levels = marking.shown(contour_of(tuple(self.arcs.windows[:, 2].tolist())))
        padded = np.array([own + (0,) * (self.width - len(own)) for own in contours])
        return np.asarray(padded[:, :, None] == np.array(levels))

    def best(
        self,
        constraints: Sequence[Metrical],
        weights: Floats,
        words: Ints,
        *,
        besides: Ints | None = None,
        allowed: Bools | None = None,
    ) -> tuple[Ints, Floats]:
        """Return each word's cheapest path and its cost: of the `allowed`, or `besides` one."""
        order = np.argsort(-self.lengths[words], kind="stable")
        words, arcs = words[order], self.arcs
        masks, times, owners = self._stacked(constraints)
        masks, lengths = masks * weights[owners, None], self.lengths[words]
        scores = np.full((len(words), len(arcs.final)), np.inf)
        own = None if besides is None else besides[order]
        # Paths that have left the one to be avoided are kept apart from it, until they rejoin.
        along = np.zeros(len(words))
        scores[:, 0] = 0 if own is None else np.inf
        steps = []
        for at in range(int(lengths[0])):
            rows = np.arange(np.count_nonzero(lengths > at))
            costs, live = times[words[rows], at] @ masks, scores[: len(rows)]
            costs[:, -1], leaves = np.inf, np.zeros(len(rows), bool)
            if allowed is not None:
                costs[~allowed[order[rows], at]] = np.inf
            if own is not None:
                arc = own[rows, at]
                apart = live[rows, arcs.source[arc]]
                leaves = along[rows] < apart
                live[rows, arcs.source[arc]] = np.minimum(apart, along[rows])
            reached = live.take(arcs.source, axis=1) + costs
            if own is not None:
                reached[rows, arc] = apart + costs[rows, arc]
                along[rows] += costs[rows, arc]
            live[:] = reached.take(arcs.incoming.T, axis=1).min(axis=1)
            steps.append((reached, leaves))
        scores[:, ~arcs.final] = np.inf
        state, paths = scores.argmin(axis=1), np.full((len(words), self.width), self._idle)
        joined = np.zeros(len(words), bool)
        for at, (reached, leaves) in reversed(list(enumerate(steps))):
            rows = np.arange(len(reached))
            into = arcs.incoming[state[rows]]
            arc = into[rows, reached[rows[:, None], into].argmin(axis=1)]
            if own is not None:
                avoided = own[rows, at]
                arc = np.where(joined[rows], avoided, arc)
                joined[rows] |= (
                    leaves & (arc != avoided) & (arcs.source[arc] == arcs.source[avoided])
                )
            paths[rows, at], state[rows] = arc, arcs.source[arc]
        back = np.argsort(order)
        return paths[back], scores.min(axis=1)[back]

    def lattice(
        self, constraints: Sequence[Metrical], words: Ints, allowed: Bools
    ) -> tuple[Lattice, Ints]:
        """Return a lattice of the words' allowed paths, and the node that sums each word's."""
        arcs, (masks, times, owners) = self.arcs, self._stacked(constraints)
        gather = owners[:, None] == np.arange(len(constraints))
        nodes = np.full((len(words), len(arcs.final)), -1)
        nodes[:, 0], count, lengths = 0, 1, self.lengths[words]
        depth, degree, source, marks, violations = [], [], [], [], [np.zeros((1, len(gather.T)))]
        by_target = np.argsort(arcs.target[:-1], kind="stable")
        for at in range(int(lengths.max())):
            usable = (nodes[:, arcs.source] >= 0) & allowed[:, at] & (lengths > at)[:, None]
            row, arc = usable[:, by_target].nonzero()
            arc = by_target[arc]
            cells, sizes = np.unique(row * nodes.shape[1] + arcs.target[arc], return_counts=True)
            source.append(nodes[row, arcs.source[arc]])
            kinds, kind = np.unique(times[words, at], axis=0, return_inverse=True)
            marks.append(sum(map(len, violations)) + kind.ravel()[row] * len(arcs.source) + arc)
            violations.append((kinds[:, None] * masks.T).reshape(-1, len(masks)) @ gather)
            nodes[lengths > at] = -1
            nodes.flat[cells] = count + np.arange(len(cells))
            count += len(cells)
            depth.append(np.full(len(cells), at + 1))
            degree.append(sizes)
        ends = (nodes >= 0) & arcs.final
        depth.append(np.full(len(words), self.width + 1))
        parts = (
            depth,
            [*degree, ends.sum(axis=1)],
            [*source, nodes[ends]],
            [*marks, 0 * nodes[ends]],
        )
        first, second, third, fourth = map(np.concatenate, parts)
        whole = Lattice(first, second, third, fourth, np.concatenate(violations))
        return whole, count + np.arange(len(words))

    def terms(self, constraint: Metrical) -> list[tuple[Floats, Floats]]:
        """Return pairs of a mask over the arcs, and a number for each word and place."""
        if constraint not in self._terms:
            parts = constraint.parts if isinstance(constraint, Sum) else (constraint,)
            self._terms[constraint] = [
                self._aligned(part) if part.aligns else self._local(part.items)
                for part in parts
                if isinstance(part, Markedness)
            ]
        return self._terms[constraint]

    def _stacked(self, constraints: Sequence[Metrical]) -> tuple[Floats, Floats, Ints]:
        terms = [(k, *term) for k, one in enumerate(constraints) for term in self.terms(one)]
        masks = np.reshape([mask for _, mask, _ in terms], (len(terms), len(self.arcs.source)))
        times = np.reshape([own for *_, own in terms], (len(terms), *self.grades.shape))
        return masks, times.transpose(1, 2, 0), np.array([k for k, *_ in terms], np.int64)

    def _local(self, items: Sequence[Item]) -> tuple[Floats, Floats]:
        slots: list[tuple[Syllable, int]] = []
        for item in items:
            if isinstance(item, Syllable):
                slots.append((item, 0))
            elif isinstance(item, Foot) and item.syllables:
                [only] = item.syllables
                slots.append((only, FOOT_INITIAL | FOOT_FINAL))
            elif isinstance(item, Foot):
                slots.append((Syllable(), FOOT_INITIAL if slots else FOOT_FINAL))
        mask, times = np.ones(len(self.arcs.source), bool), self.grades >= 0
        for back, (syllable, bits) in enumerate(reversed(slots)):
            shapes = self.arcs.windows[:, 2 - back]
            mask &= has_shape(syllable, shapes) & (shapes & (bits | _OUTSIDE) == bits)
            times &= np.roll(has_weight(syllable, self.grades), back, axis=1)
        places = np.arange(self.width)
        if items[0] is Mark.WORD:
            times &= places == len(slots) - 1
        if items[-1] is Mark.WORD:
            times &= places == self.lengths[:, None] - 1
        return mask.astype(np.float64), times.astype(np.float64)

    def _aligned(self, constraint: Markedness) -> tuple[Floats, Floats]:
        (aligned, counted), shapes = constraint.alignment, self.arcs.windows[:, 2]
        assert isinstance(counted, Syllable)
        leftward = constraint.aligns == "Left"
        if "secondary" in counted.properties:
            mask = has_shape(counted, shapes) & ((shapes & _PAST_MAIN == 0) == leftward)
            return mask.astype(np.float64), has_weight(counted, self.grades).astype(np.float64)
        units = has_weight(counted, self.grades)
        times = (
            units.cumsum(axis=1) - units if leftward else units.sum(1)[:, None] - units.cumsum(1)
        )
        if isinstance(aligned, Foot):
            bits = (FOOT_INITIAL if leftward else FOOT_FINAL) | IN_HEAD_FOOT * bool(aligned.main)
            return (shapes & bits == bits).astype(np.float64), times.astype(np.float64)
        assert isinstance(aligned, Syllable)
        times *= has_weight(aligned, self.grades)
        return has_shape(aligned, shapes).astype(np.float64), times.astype(np.float64)


def has_shape(syllable: Syllable, shapes: Ints) -> Bools:
    found = np.ones(shapes.shape, bool)
    for name in syllable.properties:
        if name not in WEIGHT_NAMES:
            found &= (shapes & PROPERTIES[name][0] != 0) == PROPERTIES[name][1]
    return found


def has_weight(syllable: Syllable, grades: Ints) -> Bools:
    """Each grade but light takes in those above it."""
    if "light" in syllable.properties:
        return np.asarray(grades == 0)
    named = [WEIGHT_NAMES.index(name) for name in syllable.properties if name in WEIGHT_NAMES]
    return np.asarray(grades >= max(named, default=0))
