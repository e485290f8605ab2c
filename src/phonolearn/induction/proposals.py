"""Finding the constraints that the words violate less often than the model expects: `Proposer`."""

import heapq
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ragged
from phonolearn.induction import climbing
from phonolearn.induction.climbing import Small
from phonolearn.induction.patterns import ANY, EDGE, WILD, Space, TierPattern

_STARTS, _TIER_STARTS, _SCREEN_STARTS, _NEW_TIERS = 40, 6, 2, 2
# A weight can do more than its first estimate, once the others have made way for it.
_HOPE = 1.3
_BARE_COST, _STRICT, _NEAR = 2, 0.5, 0.75


class Bar(NamedTuple):
    """What a constraint must clear to be proposed."""

    scale: float
    """The nats that a feature costs."""
    strictness: float
    """The power of 1 - O/E by which its gain is discounted."""
    thrift: float
    """The fraction that each feature must add to its gain. Against a fixed cost alone, a broad
    constraint could afford any number of odd exceptions."""


class Windows:
    """The windows of one tier, with their observed and expected counts."""

    def __init__(self, space: Space, tier: int, found: Small, counts: Floats) -> None:
        self._space, self._tier, self._found, self._counts = space, tier, found, counts

    def climb(
        self, starts: Iterable[TierPattern], bar: Bar, *, bare: bool = False
    ) -> dict[TierPattern, tuple[float, float]]:
        """Return the patterns that no one change improves, with their merits and weights.

        A `bare` pattern is one class, or one variable, and nothing else. It is too simple to be an
        accident, and so may have any number of exceptions.
        """
        space, tier = self._space, self._space.tiers[self._tier]
        rows = np.array([start[1:] for start in dict.fromkeys(starts)], np.int64).reshape(-1, 5)
        worth, tie_worth = np.exp(-bar.thrift * tier.prices), np.exp(-bar.thrift * tier.tie_prices)
        if bare:
            worth[0, 1:] = worth[2, 1:] = tie_worth[1:, 1:] = 0
            if tier.projection.tier:
                worth[1, ANY + 1 :] = 0
            else:
                tie_worth[:, 1:] = 0
                worth[1, tier.prices[1] > _BARE_COST] = 0
        results = climbing.climb(
            *(self._found, self._counts, space.members, space.relations, *_transposed(space)),
            *(worth, tie_worth, 0.0 if bare else bar.strictness, rows),
        )
        best = {}
        for row, (seen, due, gain) in zip(rows.tolist(), results.tolist(), strict=True):
            pattern = TierPattern(self._tier, *row).canonical()
            weight = np.log((due + 0.3) / (seen + 0.3))
            if _HOPE * gain > bar.scale * (cost := space.cost(pattern)):
                best[pattern] = gain * np.exp(-bar.thrift * cost), float(weight)
        return best

    def search(
        self, known: Iterable[TierPattern], effort: int, bar: Bar, rng: np.random.Generator
    ) -> dict[TierPattern, tuple[float, float]]:
        best = self.climb([*known, *self._starts(effort, rng)], bar)
        return best | self.climb([p.shifted() for p in best if p.shifted() != p], bar)

    def weighted(self, pattern: TierPattern, weight: float) -> "Windows":
        """Return roughly what would be expected if the pattern had that much more weight."""
        counts = self._counts.copy()
        counts[self._matching(pattern), 1] *= np.exp(-weight)
        return Windows(self._space, self._tier, self._found, counts)

    def overlap(self, one: TierPattern, other: TierPattern) -> float:
        """Return the share of the violations expected of either pattern that are those of both."""
        first, second = self._matching(one), self._matching(other)
        both = self._counts[np.intersect1d(first, second, assume_unique=True), 1].sum()
        return float(both / (self._counts[first, 1].sum() + self._counts[second, 1].sum() - both))

    def _matching(self, pattern: TierPattern) -> Small:
        space, rows = self._space, np.empty(len(self._found) + 1, np.int32)
        numbers = np.array(pattern[1:], np.int64)
        size = climbing.matching(self._found, space.members, space.relations, numbers, -1, rows)
        return rows[:size]

    def _starts(self, effort: int, rng: np.random.Generator) -> list[TierPattern]:
        """Start from single windows and pairs, the likelier the more they are missed."""
        found, singletons = self._found.astype(np.int64), self._space.singletons
        starts = [TierPattern(self._tier, WILD, ANY, WILD)] if len(found) else []
        for places in ([0, 1, 2], [0, 1], [1, 2]):
            keys = np.ravel_multi_index(tuple(found[:, places].T), [len(singletons)] * len(places))
            example = np.arange(len(keys))
            if len(places) < 3:
                _, example, keys = np.unique(keys, return_index=True, return_inverse=True)
                seen, due = (np.bincount(keys, column) for column in self._counts.T)
            else:
                seen, due = self._counts.T
            missed = np.maximum(due - seen, 0) ** 2 / (due + 1e-9)
            order = np.argsort(-missed / rng.exponential(size=len(due)))[:effort]
            classes = singletons[found[example[order[missed[order] > 0]]]]
            classes = np.where(np.isin(range(3), places), classes, WILD)
            starts += [TierPattern(self._tier, *row) for row in classes.tolist()]
        return starts


@cache
def _transposed(space: Space) -> tuple[climbing.Singles, climbing.Singles]:
    tables = space.members, space.relations.reshape(len(space.relations), -1)
    covers, ties = (np.ascontiguousarray(table.T, np.float32) for table in tables)
    return covers, ties


class Proposer:
    def __init__(
        self, space: Space, words: Ragged, counts: Floats, bar: Bar, *, paired: bool = False
    ) -> None:
        """If what is expected is `paired` with the words, as losers are with their winners, the
        windows that they share are evidence of nothing."""
        self._space, self._bar, self._paired = space, bar, paired
        self._sides = [(words, counts)] * 2
        self._numbers = np.full([len(space.singletons)] * 3, -1, np.int32)
        self._windows: dict[int, Windows] = {}
        self._promising: list[int] = []

    def expect(self, words: Ragged, times: Floats) -> None:
        """Take what the model now expects."""
        self._sides[1], self._windows = (words, times), {}

    def screen(self, rng: np.random.Generator) -> None:
        """Choose the tiers whose distant pairs the model gets most wrong."""
        space, merits = self._space, {}
        for tier in range(1, len(space.tiers)):
            if space.tiers[tier].projection.syllables:
                continue
            found = self._count(tier, distant=True).search([], _SCREEN_STARTS, self._bar, rng)
            merits[tier] = max((merit for merit, _ in found.values()), default=0)
        self._promising = sorted(merits, key=lambda tier: -merits[tier])[:_NEW_TIERS]

    def propose(
        self, grammar: Sequence[TierPattern], most: int, rng: np.random.Generator
    ) -> list[tuple[TierPattern, float]]:
        """Each is judged as if those before it were in the grammar, so that they differ."""
        space, bar = self._space, self._bar
        tiers = {*space.usual, *self._promising, *(pattern.tier for pattern in grammar)}
        windows = {t: self.windows(t) for t in (range(len(space.tiers)) if space.given else tiers)}
        queue = []
        for tier, own in sorted(windows.items()):
            broad = [
                TierPattern(tier, left, ANY, right)
                for left, right in product((WILD, EDGE, ANY), repeat=2)
            ]
            found = own.search(broad, _TIER_STARTS if tier else _STARTS, bar, rng)
            queue += [(-merit, pattern, False) for pattern, (merit, _) in found.items()]
            if bar.strictness > _STRICT and (tier in space.usual or space.given):
                queue += [(-np.inf, broad[0], True)] * 2
        heapq.heapify(queue)
        chosen: dict[TierPattern, float] = {}
        while queue and len(chosen) < most:
            _, start, bare = heapq.heappop(queue)
            found = windows[start.tier].climb([start], bar, bare=bare)
            for pattern, (merit, weight) in found.items():
                if pattern in grammar or not space.allows(pattern):
                    continue
                if queue and merit < -0.9 * queue[0][0]:
                    heapq.heappush(queue, (-merit, pattern, bare))
                else:
                    chosen[pattern] = weight
                    windows[start.tier] = windows[start.tier].weighted(pattern, weight)
        return list(chosen.items())

    def replacements(self, pattern: TierPattern, weight: float) -> list[TierPattern]:
        """Return what the search would find in its place, were it not in the grammar."""
        without = self.windows(pattern.tier).weighted(pattern, -weight)
        starts = [pattern, pattern.shifted()]
        found = list(without.climb(starts, self._bar, bare=self._is_bare(pattern)))
        if not self._space.given:
            found.append(pattern._replace(tier=0))
            # Where syllables are simple, skipping a segment can mimic the vowel tier.
            skips = pattern.places == [0, 1, 2] and EDGE not in pattern[1:4] and pattern.pair != 1
            if skips and pattern.relation not in self._space.slopes:
                outer = (WILD, pattern.left or ANY, pattern.right, pattern.relation)
                found.append(TierPattern(self._space.usual[-1], *outer))
        return list(filter(self._space.allows, found))

    def finds_again(self, pattern: TierPattern, weight: float) -> bool:
        """Whether, were it not in the grammar, a search that began there would end near it."""
        without = self.windows(pattern.tier).weighted(pattern, -weight)
        found = without.climb([pattern], self._bar, bare=self._is_bare(pattern))
        return any(without.overlap(pattern, other) >= _NEAR for other in found)

    def _is_bare(self, pattern: TierPattern) -> bool:
        bare = pattern[1:4] == (WILD, ANY, WILD) or pattern.places == [1]
        return bare and self._bar.strictness > _STRICT

    def windows(self, tier: int) -> Windows:
        if tier not in self._windows:
            self._windows[tier] = self._count(tier, distant=False)
        return self._windows[tier]

    def _count(self, tier: int, *, distant: bool) -> Windows:
        mask, size = self._space.tiers[tier].mask, 0
        tokens = sum(len(words.values) for words, _ in self._sides)
        room = min(tokens, (int(mask.sum()) + 1) ** (2 if distant else 3))
        found, counts = np.empty((room, 3), np.int32), np.zeros((2, room))
        for (words, times), own in zip(self._sides, counts, strict=True):
            starts = words.starts
            if self._space.syllabifier and self._space.tiers[tier].projection.syllables:
                begins = self._space.syllabifier.breaks(words.values, words.owner)
                begins[starts[:-1]] = True
                starts = np.append(np.flatnonzero(begins), starts[-1])
                times = times[words.owner[begins]]
            size = climbing.windows(
                words.values, starts, times, mask, distant, self._numbers, found, own, size
            )
        self._numbers[tuple(found[:size].T)] = -1
        if self._paired:
            counts -= counts.min(axis=0)
        return Windows(self._space, tier, found[:size], np.ascontiguousarray(counts[:, :size].T))
