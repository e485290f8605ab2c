"""Constraints as whole automata: `Alphabet.compile` makes one, and `combined` runs many at once."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.engine.automata import END, Automaton, Event, Step, counting, syllabifying
from phonolearn.jobs.phonotactics.kernels import strings
from phonolearn.jobs.phonotactics.kernels.strings import Moves
from phonolearn.notation.markedness import SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import Markedness
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.syllables import Syllabifier


@dataclass(frozen=True, eq=False)
class Counter:
    """One constraint's moves, and the violations on each. `number` is its place in a grammar."""

    moves: Moves
    marks: Moves
    tier: Hashable = None
    number: int = -1

    def violations(self, words: Ragged) -> Moves:
        totals = np.empty(len(words), np.int32)
        strings.run(self.moves, self.marks, words.values, words.starts, totals)
        return totals

    def costs(self, weights: Floats) -> Floats:
        if self.number < 0:
            return np.zeros(self.marks.shape)
        return np.asarray(self.marks * weights[self.number])

    def collect(self, flow: Floats, totals: Floats) -> None:
        if self.number >= 0:
            totals[self.number] = (flow * self.marks).sum()

    @property
    def numbers(self) -> list[int]:
        return [self.number] if self.number >= 0 else []


@dataclass(frozen=True, eq=False)
class Product:
    moves: Moves
    parts: list[tuple["Counter | Product", Moves]]
    """Each part, with the state that it is in at each of these states; the last added first."""

    def costs(self, weights: Floats) -> Floats:
        """Return the weighted violations on each move."""
        total, own = np.zeros(self.moves.shape), np.arange(len(self.moves), dtype=np.int32)
        for part, states in self.parts:
            strings.add_rows(total, own, part.costs(weights), states)
        return total

    def collect(self, flow: Floats, totals: Floats) -> None:
        """Set each constraint's total, given how often each move is made."""
        own = np.arange(len(self.moves), dtype=np.int32)
        for part, states in self.parts:
            summed = np.zeros(part.moves.shape)
            strings.add_rows(summed, states, flow, own)
            part.collect(summed, totals)

    @property
    def numbers(self) -> list[int]:
        return [number for part, _ in self.parts for number in part.numbers]


class Alphabet:
    """The symbols are the segments; given a syllabifier, also each one after a syllable break."""

    def __init__(self, inventory: Inventory, syllabifier: Syllabifier | None) -> None:
        self.inventory, self._syllabifier = inventory, syllabifier
        edges = [0, SYLLABLE_EDGE] if syllabifier else [0]
        self._events = [Event(s, edge) for edge in edges for s in range(len(inventory))]
        self._events.append(Event(END))
        self.compile = cache(self._compile)
        anything = np.zeros((1, len(self._events)), np.int32)
        self.frame = Counter(anything, anything)
        """It takes each string by just one path, and counts nothing."""
        if syllabifier:
            self.frame = self._whole("onsets", *syllabifying(syllabifier), self._events)

    def forbid(self, first: int) -> None:
        """Leave the segments from `first` on out of sums over strings. They are still scored."""
        moves = self.frame.moves.copy()
        moves[:, [event.segment != END and event.segment >= first for event in self._events]] = -1
        self.frame = replace(self.frame, moves=moves)

    def encode(self, words: Ragged) -> Ragged:
        if self._syllabifier is None:
            return words
        breaks = self._syllabifier.breaks(words.values, words.owner)
        return Ragged(words.values + len(self.inventory) * breaks, words.starts)

    def decode(self, words: Ragged) -> Ragged:
        return Ragged(words.values % len(self.inventory), words.starts)

    def _compile(self, constraint: Markedness, name: str = "") -> Counter:
        matcher = Matcher(constraint, self.inventory)
        kinds = [
            None if one.segment == END else (matcher.kind(one.segment), one.edges & matcher.edges)
            for one in self._events
        ]
        counter = self._whole(name or str(constraint), *counting(matcher), kinds)
        return replace(counter, tier=constraint.tier)

    def _whole(self, name: str, start: Hashable, step: Step, kinds: Sequence[Hashable]) -> Counter:
        """Work out every move, once for each kind of symbol."""
        examples = dict(zip(kinds, self._events, strict=True))
        table, done = Automaton(name, start, step, list(examples.values())), 0
        parts: list[tuple[Ints, Ints]] = []
        while done < (known := len(table.states)):
            states, events = np.divmod(
                np.arange(done * len(examples), known * len(examples)), len(examples)
            )
            parts.append(table.step(states, events))
            done = known
        order = {kind: i for i, kind in enumerate(examples)}
        moves, marks = (
            np.concatenate(own).reshape(done, -1).take([order[kind] for kind in kinds], axis=1)
            for own in zip(*parts, strict=True)
        )
        moves[:, -1] = np.minimum(moves[:, -1], 0)
        return Counter(moves, marks)


def combined(frame: Counter, counters: Sequence[Counter], most_moves: int) -> Product:
    """Return the product of as many as fit, the earliest first."""
    tiers: dict[Hashable, list[Counter]] = defaultdict(list)
    for number, counter in enumerate(counters):
        tiers[counter.tier].append(replace(counter, number=number))
    most = max(most_moves // frame.moves.shape[1], len(frame.moves))
    # A tier's constraints share their few states, so they are tried together first.
    return _product(frame, [_product(frame, own, most) for own in tiers.values()], most)


def _product(frame: Counter, parts: Sequence[Counter | Product], most: int) -> Product:
    moves, steps, waiting = frame.moves, [], list(reversed(parts))
    while waiting:
        part = waiting.pop()
        wider, pairs = strings.product(moves, part.moves, most)
        if len(pairs):
            moves = wider
            steps.append((part, pairs))
        elif isinstance(part, Product):
            waiting += [inner for inner, _ in part.parts]
    states, kept = np.arange(len(moves)), []
    for part, pairs in reversed(steps):
        kept.append((part, pairs[states, 1]))
        states = pairs[states, 0]
    return Product(moves, kept)
