"""Listed candidates, to which any constraint's column is added cheaply: `CandidateTable`.

A candidate is a derivation: a row of steps, each of which writes a segment or nothing at a *slot*
of its input. Slot 2p is the gap before place p of `Positions`, and 2p + 1 is the segment there.
The counts are the lattice's, but no product of automata is built.
"""

from collections.abc import Hashable, Sequence
from functools import cache, cached_property

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged, add_by, offsets
from phonolearn.engine.automata import END, Automaton, Event, counting
from phonolearn.notation.faithfulness import Inputs, Positions, unfaithful
from phonolearn.notation.markedness import MORPHEME_EDGE, SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import EDIT_KINDS, Constraint, Faithfulness, Markedness
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.syllables import Syllabifier

_EDGES = (MORPHEME_EDGE | SYLLABLE_EDGE) + 1


def is_countable(constraint: Constraint) -> bool:
    """All but plain markedness, Ident, Max and Dep need the lattice."""
    if isinstance(constraint, Markedness):
        return constraint.index is None and constraint.is_plain
    return isinstance(constraint, Faithfulness) and constraint.kind in EDIT_KINDS


class Counting:
    """What is worked out of each constraint, for all the tables over one inventory."""

    def __init__(self, inventory: Inventory, syllabifier: Syllabifier) -> None:
        self.inventory, self.syllabifier = inventory, syllabifier
        self.automaton = cache(self._automaton)
        self.unfaithful = cache(lambda constraint: unfaithful(constraint, inventory))

    def _automaton(self, constraint: Markedness) -> tuple[Automaton, Ints]:
        """Also returns the event for each segment (the end is last) after each set of edges."""
        matcher = Matcher(constraint, self.inventory)
        numbers: dict[Hashable, int] = {}
        events = [Event(END)]
        table = np.zeros((len(self.inventory) + 1, _EDGES), np.int64)
        for segment in range(len(self.inventory)):
            kind = matcher.kind(segment)
            for edges in range(_EDGES):
                if (key := (kind, edges & matcher.edges)) not in numbers:
                    numbers[key] = len(events)
                    events.append(Event(segment, key[1]))
                table[segment, edges] = numbers[key]
        return Automaton(str(constraint), *counting(matcher), events), table


class CandidateTable:
    """`written` has the length of the inventory for nothing, and `slots` runs parallel to it."""

    def __init__(self, counts: Counting, inputs: Inputs, written: Ragged, slots: Ints) -> None:
        self._counts, self._written, self._slots = counts, written, slots
        self._positions = Positions(inputs, counts.inventory, counts.syllabifier)
        nothing, owner = len(counts.inventory), written.owner
        self._spelt = np.flatnonzero(written.values != nothing)
        sizes = np.bincount(owner[self._spelt], minlength=len(written))
        self.outputs = Ragged(written.values[self._spelt], offsets(sizes))
        old = np.where(slots & 1, self._positions.places.values[slots >> 1], nothing)
        edited = np.flatnonzero(old != written.values)
        self._edits = owner[edited], slots[edited], old[edited], written.values[edited]
        self.column = cache(self._column)
        """Each candidate's violations of a constraint."""

    def __len__(self) -> int:
        return len(self._written)

    @property
    def edits(self) -> list[tuple[int, int]]:
        """Each distinct pair of what was there and what was written instead."""
        _, _, old, new = self._edits
        return sorted(set(zip(old.tolist(), new.tolist(), strict=True)))

    def _column(self, constraint: Constraint) -> Floats:
        if isinstance(constraint, Faithfulness):
            owner, slots, old, new = self._edits
            at_segment, at_gap = self._positions.holds(constraint)
            holds = np.where(slots & 1, at_segment[slots >> 1], at_gap[slots >> 1])
            return add_by(owner, holds & self._counts.unfaithful(constraint)[old, new], len(self))
        assert isinstance(constraint, Markedness) and is_countable(constraint)
        automaton, table = self._counts.automaton(constraint)
        order, turns = self._turns
        edges = self._morpheme_edges
        if constraint.sees_syllables:
            edges = edges | self._syllable_edges
        events = table[self._ended.values, edges]
        states, totals = np.zeros(len(self), np.int64), np.zeros(len(self))
        for places in turns:
            states, marks = automaton.step(states[: len(places)], events[places])
            totals[: len(places)] += marks
        column = np.empty(len(self))
        column[order] = totals
        return column

    @cached_property
    def _ended(self) -> Ragged:
        return self.outputs.ended(len(self._counts.inventory))

    @cached_property
    def _turns(self) -> tuple[Ints, list[Ints]]:
        """The candidates, longest first; and where their first symbols are, their second…"""
        lengths = self._ended.lengths
        order = np.argsort(-lengths, kind="stable")
        starts = self._ended.starts[order]
        turns = range(lengths.max(initial=0))
        return order, [starts[: np.count_nonzero(lengths > turn)] + turn for turn in turns]

    @cached_property
    def _morpheme_edges(self) -> Ints:
        """A deleted segment passes its edge on to the next one that is written."""
        passed = self._positions.morpheme_edge[self._slots >> 1].cumsum()[self._spelt]
        edges = MORPHEME_EDGE * (np.diff(passed, prepend=0) > 0)
        return Ragged(edges, self.outputs.starts).ended(0).values

    @cached_property
    def _syllable_edges(self) -> Ints:
        breaks = self._counts.syllabifier.breaks(self.outputs.values, self.outputs.owner)
        return Ragged(SYLLABLE_EDGE * breaks, self.outputs.starts).ended(0).values


def aligned(counts: Counting, inputs: Inputs, pairs: Sequence[tuple[int, Form]]) -> CandidateTable:
    """List outputs, each after the number of its input, by their fewest and smallest edits."""
    inventory = counts.inventory
    nothing, vowel = len(inventory), inventory.plus("syllabic")
    near = inventory.distances / (inventory.distances.max() + 1)
    costs = np.pad(np.where(vowel[:, None] == vowel, 0.5, 2.1) + near, (0, 1), constant_values=1)
    np.fill_diagonal(costs, 0)
    aligner, underlying, written, slots = Aligner(costs), inputs.segments.tuples(), [], []
    for word, form in pairs:
        old, new = aligner.align([underlying[word], form])
        kept = np.array(old, np.int64) != nothing
        slots.append(2 * (inputs.segments.starts[word] + word + kept.cumsum()) - kept)
        written.append(new)
    return CandidateTable(counts, inputs, Ragged.of(written), np.concatenate(slots))
