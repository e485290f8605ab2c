"""Each example's winner against the losers that are an edit away: `NearLosers`.

The losers are one of GEN's edits from the winner or from the faithful candidate, or undo one of the
winner's edits. They are enough to choose constraints by; the exact lattice has the last say.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Numbering, Ragged
from phonolearn.engine.gen import Gen, Insertion
from phonolearn.induction.candidates import CandidateTable, Counting
from phonolearn.jobs.lexicon.strata.examples import Example
from phonolearn.models.strata import joined
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import Positions
from phonolearn.notation.tree import Constraint, Mark, Segment
from phonolearn.phonology.inventory import Inventory

_MULTIPLIER = 1_000_003


class Span(NamedTuple):
    """The processes numbered from `first` up to, but not including, `last`."""

    first: int
    last: int


class NearLosers:
    def __init__(self, examples: Sequence[Example], span: Span, gen: Gen, counts: Counting) -> None:
        inventory, size = counts.inventory, len(examples)
        self._gen, self._inventory, nothing = gen, inventory, len(inventory)
        inputs = joined([one.input(span.first) for one in examples])
        positions = Positions(inputs, inventory, counts.syllabifier)
        # A row has a step for each slot: a gap, a segment, a gap, and so on.
        old = np.full(2 * len(positions.is_end), nothing)
        old[1::2] = positions.places.values
        faithful = Ragged(old, 2 * positions.places.starts)
        new, lost = old.copy(), np.zeros(size, bool)
        for number, (example, start) in enumerate(zip(examples, faithful.starts, strict=False)):
            if (edits := _edits(example, span, nothing)) is None:
                lost[number] = True
            else:
                for at, segment in edits.items():
                    new[start + at] = segment
        edited = np.flatnonzero(new != old)
        lost[faithful.owner[edited[~gen.edits[old[edited], new[edited]]]]] = True
        self.lost: Bools = lost
        """The examples whose winners GEN cannot make."""

        self._at_edge = positions.morpheme_edge.repeat(2)
        owner = faithful.owner
        altered = np.unique(owner[edited])
        near_winner = self._moves(old, Ragged(new, faithful.starts), np.ones(len(old), bool))
        near_input = self._moves(old, faithful, np.isin(owner, altered))
        # Rows are the winners, and then the faithful candidates; slot -1 changes nothing.
        bases = Ragged.joined([Ragged(new, faithful.starts), faithful])
        slot = np.concatenate((near_winner[0], near_input[0]))
        base = np.concatenate((owner[near_winner[0]], size + owner[near_input[0]]))
        rows = np.concatenate((np.arange(size), size + altered, base))
        written, first = bases.take(rows), size + len(altered)
        where = written.starts[first:-1] + slot - faithful.starts[base % size]
        written.values[where] = np.concatenate((near_winner[1], near_input[1]))
        slots = faithful.locate(rows % size)[0]
        self.table = CandidateTable(counts, inputs, written, slots)

        of_row, spelling = rows % size, _fingerprints(self.table.outputs)
        self.losers: Ints = np.flatnonzero((spelling != spelling[of_row]) & ~lost[of_row])
        self.winners: Ints = of_row[self.losers]
        """For each loser, its example's number, which is also its winner's row."""

    def differences(self, constraints: Sequence[Constraint]) -> tuple[Floats, Ints]:
        """Return the distinct rows of a loser's violations less its winner's, and each loser's."""
        columns = np.array([self.table.column(one) for one in constraints], np.int32).T
        rows = columns[self.losers] - columns[self.winners]
        numbers, distinct = Numbering().of_matrix(rows)
        return rows[distinct].astype(np.float64), numbers

    def _moves(self, old: Ints, base: Ragged, wanted: Bools) -> tuple[Ints, Ints]:
        """Return the slots at which GEN could write something else, and what."""
        nothing, is_gap = len(self._inventory), np.arange(len(old)) % 2 == 0
        allowed = self._gen.edits[old] & (wanted & (old != nothing))[:, None]
        allowed[is_gap & wanted, nothing] = True
        # The step after a word's last gap is its end, and bounds the search for neighbours.
        steps = np.arange(len(old))
        solid = (base.values != nothing) | (~is_gap & (old == nothing))
        left = np.roll(np.maximum.accumulate(np.where(solid, steps, -1)), 1)
        right = np.roll(np.minimum.accumulate(np.where(solid, steps, len(old))[::-1])[::-1], -1)
        for rule in self._gen.insertions:
            sites = is_gap & wanted & self._fits(rule, base.values[left], base.values[right])
            allowed[:, :nothing] |= sites[:, None] & members(rule.segment, self._inventory)
        allowed[steps, base.values] = False
        slots, segments = allowed.nonzero()
        return slots, segments

    def _fits(self, rule: Insertion, left: Ints, right: Ints) -> Bools:
        fits: Bools = self._at_edge | (not rule.at_morpheme_edge)
        for side, neighbours in ((rule.before, left), (rule.after, right)):
            if side is not None:
                fits &= _with_edge(side, self._inventory)[neighbours]
        return fits


def _with_edge(side: Segment | Mark, inventory: Inventory) -> Bools:
    if isinstance(side, Segment):
        return np.append(members(side, inventory), False)
    return np.append(np.zeros(len(inventory), bool), True)


def _edits(example: Example, span: Span, nothing: int) -> dict[int, int] | None:
    """Return what the processes write at each slot that they touch, unless a gap needs two."""
    steps = [step for step in example.derivation.steps[span.first : span.last] if step.sites]
    edits: dict[int, int] = {}
    if not steps:
        return edits
    size = sum(map(len, example.derivation.before(span.first)))
    slots = list(range(1, 2 * size + 2, 2))
    for step in steps:
        for at, old, new, _ in reversed(step.sites):
            if old and new:
                edits[slots[at]] = new[0]
            elif old:
                edits[slots.pop(at)] = nothing
            elif slots[at] % 2 == 0 or (at and slots[at - 1] == slots[at] - 1):
                return None
            else:
                slots.insert(at, slots[at] - 1)
                edits[slots[at]] = new[0]
    return edits


def _fingerprints(forms: Ragged) -> Ints:
    """Return numbers that are equal for equal forms, and in all likelihood for no others."""
    place = np.arange(len(forms.values)) - forms.starts[forms.owner]
    powers = np.full(forms.lengths.max(initial=0), _MULTIPLIER).cumprod()
    sums = np.concatenate(([0], ((forms.values + 1) * powers[place]).cumsum()))
    return np.diff(sums[forms.starts])
