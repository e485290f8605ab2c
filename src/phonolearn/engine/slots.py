"""Inputs as rows of *slots*, and GEN's moves at each with their faithfulness marks: `Slots`.

A slot is a segment, a gap where GEN may insert, or the word's end. It holds all that GEN and
faithfulness need to know of its place, so words share their moves. Where two segments may swap or
fuse, a *joint* stands on each side of the gap between them, and writes in their stead.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Growing, GrowingRagged, Ints, Ragged, offsets, spans
from phonolearn.engine.automata import END, SILENT, Event, Fate
from phonolearn.engine.gen import Gen
from phonolearn.errors import TooLargeError
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import Inputs, Positions, protected, unfaithful
from phonolearn.notation.markedness import MORPHEME_EDGE, SYLLABLE_EDGE
from phonolearn.notation.tree import EDIT_KINDS, PAIR_KINDS, Faithfulness
from phonolearn.phonology.feet import foot_mark
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.syllables import Syllabifier

MAX_POSITIONS = 48
SEGMENT, GAP, EXTRA_GAP, FIRST_JOINT, SECOND_JOINT = range(5)
_AT_EDGE, _PAIRS_RIGHT, _PAIRS_LEFT = 1, 2, 4
_PAIR_FATES = {"Linearity": Fate.ADVANCED, "Uniformity": Fate.FUSED}


class _Place(NamedTuple):
    kind: int
    segment: int
    """The inventory's size stands for a gap, or the end."""
    holds: int
    """A bit for each position that it is in."""
    sides: int


class _Slot(NamedTuple):
    place: _Place
    pair: tuple[_Place, ...] = ()
    """A joint's two segments."""


class _Protection(NamedTuple):
    violates: Bools
    needs: int
    """The bit of the places where it holds."""
    kind: str


class SlotRows(NamedTuple):
    """Some inputs' slots. Each is a place's segment, or stands before it."""

    place: Ints
    kind: Ints
    starts: Ints


class Slots:
    """Move i of `moves` is one of `events`, writes `output[i]`, and incurs `marks[i]`.

    Give it all the constraints, and set what they see, before asking for any slots.
    """

    def __init__(
        self,
        gen: Gen,
        inventory: Inventory,
        syllabifier: Syllabifier,
        columns: int,
        *,
        footed: bool,
    ) -> None:
        self._gen, self._inventory, self._syllabifier = gen, inventory, syllabifier
        self._columns, self._footed = columns, footed
        self.has_pairs = bool(gen.pairs.swaps.any() or gen.pairs.fuses.any())
        self.sees_fates = self.has_pairs
        self.edges = 0
        """The kinds of edge that some markedness constraint can see."""
        self.syllables = [0]
        """What GEN may guess at a segment: nothing, or that some syllable begins."""
        self.events: list[Event] = []
        self.moves, self.output = GrowingRagged(), Growing()
        self.marks = Growing(np.int32, columns)
        self._event_numbers: dict[Event, int] = {}
        self._numbers: dict[_Slot, int] = {}
        self._positional: dict[object, Faithfulness] = {}
        self._counted: list[tuple[int, _Protection]] = []
        self._flagged: list[_Protection] = []

    def __len__(self) -> int:
        return len(self._numbers)

    def count(self, column: int, constraint: Faithfulness) -> None:
        is_pair = constraint.kind in PAIR_KINDS
        inside = protected(constraint, self._inventory)
        violates = inside[:, None] & inside if is_pair else unfaithful(constraint, self._inventory)
        self._counted.append(
            (column, _Protection(violates, self._needs(constraint), constraint.kind))
        )

    def flag(self, constraint: Faithfulness, *, whatever_becomes: bool = False) -> int:
        """Return a flag for the events that violate it; or for all where it holds of a segment."""
        violates = unfaithful(constraint, self._inventory)
        if whatever_becomes:
            violates[:-1] = True
        self._flagged.append(_Protection(violates, self._needs(constraint), constraint.kind))
        return 1 << len(self._flagged) - 1

    def row(self, positions: Positions) -> SlotRows:
        rules, places = self._gen.insertions, positions.places
        anywhere = any(not rule.at_morpheme_edge for rule in rules)
        gaps = (positions.morpheme_edge | anywhere) * (self._gen.max_insertions if rules else 0)
        joints = self._joined(places.values).astype(np.int64)
        sizes = gaps + 2 * joints + 1
        rank, place = spans(np.zeros_like(sizes), sizes)
        kind = np.where(rank > joints[place], EXTRA_GAP, GAP)
        last = offsets(sizes)[1:] - 1
        kind[last] = SEGMENT
        joined = np.flatnonzero(joints)
        kind[last[joined] - 1], kind[last[joined - 1] + 1] = SECOND_JOINT, FIRST_JOINT
        return SlotRows(place, kind, offsets(sizes)[places.starts])

    def of(self, inputs: Inputs) -> Ragged:
        positions = Positions(inputs, self._inventory, self._syllabifier)
        segments, edge = positions.places.values, positions.morpheme_edge
        at_segment, at_gap = np.zeros((2, len(edge)), np.int64)
        for bit, constraint in enumerate(self._positional.values()):
            of_segment, of_gap = positions.holds(constraint)
            at_segment |= of_segment.astype(np.int64) << bit
            at_gap |= of_gap.astype(np.int64) << bit

        place, kind, starts = self.row(positions)
        joined = self._joined(segments)
        sides = _PAIRS_LEFT * joined | _PAIRS_RIGHT * np.roll(joined, -1)
        sides |= edge & bool(self.edges & MORPHEME_EDGE)
        own = at_segment << 15 | segments << 6 | sides << 3
        between = at_gap << 15 | len(self._inventory) << 6 | edge << 3
        keys = np.where(kind == SEGMENT, own[place], between[place] | kind)
        keys, which = np.unique(keys, return_inverse=True)
        known = [_Place(key & 7, key >> 6 & 511, key >> 15, key >> 3 & 7) for key in keys.tolist()]
        slots = [_Slot(one) for one in known]
        if len(joints := np.flatnonzero(kind >= FIRST_JOINT)):
            right = place[joints]
            of_segments = which[kind == SEGMENT]
            triples = np.column_stack((which[joints], of_segments[right - 1], of_segments[right]))
            distinct, same = np.unique(triples, axis=0, return_inverse=True)
            which[joints] = len(slots) + same.ravel()
            slots += [_Slot(known[a], (known[b], known[c])) for a, b, c in distinct.tolist()]
        return Ragged(np.array(list(map(self._number, slots)), np.int64)[which], starts)

    def _joined(self, segments: Ints) -> Bools:
        """Return which segments may swap or fuse with the one before."""
        if not self.has_pairs:
            return np.zeros(len(segments), bool)
        pairs = np.pad(self._gen.pairs.swaps | self._gen.pairs.fuses, (0, 1))
        return np.asarray(pairs[np.roll(segments, 1), segments])

    def _needs(self, constraint: Faithfulness) -> int:
        # Anchor and Contiguity each pick out segments in their own way.
        kind = None if constraint.kind in (*EDIT_KINDS, *PAIR_KINDS) else constraint.kind
        where = (kind, constraint.positions, constraint.context, constraint.index)
        if not any(where):
            return 0
        self._positional.setdefault(where, constraint)
        if len(self._positional) > MAX_POSITIONS:
            raise TooLargeError(
                f"faithfulness may name at most {MAX_POSITIONS} different positions and "
                "contexts.\nMerge some of them."
            )
        return 1 << list(self._positional).index(where)

    def _number(self, slot: _Slot) -> int:
        if slot not in self._numbers:
            self._numbers[slot] = len(self._numbers)
            events, marks = [], []
            for sources, own in self._choices(slot):
                flagged, counts = self._judged(slot, sources, own)
                events += flagged
                marks.append(counts)
            outputs = np.array([event.segment for event in events])
            if self._footed:
                outputs |= [e.edges & SYLLABLE_EDGE and foot_mark(e.edges) for e in events]
            self.moves.extend(Ragged.of([[self._event(event) for event in events]]))
            self.output.extend(outputs)
            self.marks.extend(np.concatenate(marks))
        return self._numbers[slot]

    def _judged(
        self, slot: _Slot, sources: tuple[_Place, ...], events: list[Event]
    ) -> tuple[list[Event], Ints]:
        """Return the flagged events, and their marks. They all map `sources` to what they write."""
        written = np.array([event.segment for event in events])
        written[written < 0] = len(self._inventory)

        def violations(test: _Protection, places: tuple[_Place, ...]) -> Ints:
            found = np.zeros(len(events), np.int64)
            for place in places:
                if place.holds & test.needs == test.needs:
                    found += test.violates[place.segment, written]
            # A fused segment gains a value only if neither of its sources has it.
            return found // 2 if test.kind == "Dep" and len(places) == 2 else found

        marks = np.zeros((len(events), self._columns), np.int64)
        for column, test in self._counted:
            if test.kind not in PAIR_KINDS:
                marks[:, column] += violations(test, sources)
            elif events[0].fate == _PAIR_FATES[test.kind]:
                holds = slot.place.holds & test.needs == test.needs
                marks[:, column] += (
                    holds and test.violates[slot.pair[0].segment, slot.pair[1].segment]
                )
        for bit, test in enumerate(self._flagged):
            # Contiguity reads the input in its own order.
            places = (slot.place,) if test.kind.endswith("Contiguity") else sources
            for i in np.flatnonzero(violations(test, places)).tolist():
                events[i] = events[i]._replace(flags=events[i].flags | 1 << bit)
        return events, marks

    def _choices(self, slot: _Slot) -> Iterator[tuple[tuple[_Place, ...], list[Event]]]:
        """List what GEN may do at a slot, in groups, each with the input places that it maps."""
        place = slot.place
        # A segment inserted between morphemes belongs to neither, so it has an edge on each side.
        edges = (
            MORPHEME_EDGE & self.edges if place.sides & _AT_EDGE and place.kind != EXTRA_GAP else 0
        )
        if place.kind >= FIRST_JOINT:
            yield (), [Event(SILENT)]
            if slot.pair:
                yield from self._at_joint(slot, edges)
        elif place.kind != SEGMENT:
            yield (place,), [Event(SILENT, edges), *self._insertions(place, edges)]
        elif place.segment == len(self._inventory):
            yield (), [Event(END)]
        else:
            results = self._gen.edits[place.segment]
            events = self._writing(results[:-1], edges, Fate.KEPT)
            if results[-1]:
                events.insert(0, Event(SILENT, edges, fate=Fate.DELETED))
            yield (place,), events
            if place.sides & _PAIRS_RIGHT:
                yield (), [Event(SILENT, edges, fate=Fate.HELD)]
            if place.sides & _PAIRS_LEFT:
                yield (), [Event(SILENT, fate=Fate.PASSED)]

    def _at_joint(
        self, slot: _Slot, edges: int
    ) -> Iterator[tuple[tuple[_Place, ...], list[Event]]]:
        """A morpheme edge stays between swapped segments, and is on each side of a fused one."""
        (first, second), edits, pairs = slot.pair, self._gen.edits[:, :-1], self._gen.pairs
        is_first = slot.place.kind == FIRST_JOINT
        if pairs.swaps[first.segment, second.segment]:
            if is_first:
                yield (second,), self._writing(edits[second.segment], 0, Fate.ADVANCED)
            else:
                yield (first,), self._writing(edits[first.segment], edges, Fate.DELAYED)
        if (fusions := pairs.fusions(first.segment, second.segment)).any():
            if is_first:
                yield slot.pair, self._writing(fusions, edges, Fate.FUSED)
            else:
                yield (), [Event(SILENT, edges, fate=Fate.ABSORBED)]

    def _writing(self, results: Bools, edges: int, fate: Fate) -> list[Event]:
        outputs = np.flatnonzero(results).tolist()
        return [Event(one, edges | begun, fate=fate) for one in outputs for begun in self.syllables]

    def _insertions(self, gap: _Place, edges: int) -> Iterator[Event]:
        insertable = [
            members(rule.segment, self._inventory)
            & bool(gap.sides & _AT_EDGE or not rule.at_morpheme_edge)
            for rule in self._gen.insertions
        ]
        for event in self._writing(self._gen.edits[-1, :-1], edges, Fate.INSERTED):
            if rules := sum(1 << i for i, mask in enumerate(insertable) if mask[event.segment]):
                yield event._replace(rules=rules, extra=gap.kind == EXTRA_GAP)

    def _event(self, event: Event) -> int:
        if not self.sees_fates:
            event = event._replace(fate=Fate.NONE)
        if event not in self._event_numbers:
            self._event_numbers[event] = len(self.events)
            self.events.append(event)
        return self._event_numbers[event]
