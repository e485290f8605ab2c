"""GEN composed with the constraints' automata, built as far as the inputs need: `Transducer`.

An input becomes a row of *slots*: its segments, the gaps where GEN may insert, and its end. A slot
holds all that GEN and faithfulness need to know of its place, so words share their arcs.
"""

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from phonolearn.arrays import Bools, Growing, GrowingRagged, Ints, Numbering, Ragged, offsets, spans
from phonolearn.engine import automata
from phonolearn.engine.automata import END, MAX_STATES, REFUSED, SILENT, Automaton, Event, widened
from phonolearn.engine.gen import build_gen
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.metrical import metrical_guard
from phonolearn.errors import TooLargeError
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import Inputs, Positions, unfaithful
from phonolearn.notation.markedness import MORPHEME_EDGE, SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import Conjunction, Faithfulness, Markedness, Sum, parts_of
from phonolearn.phonology import feet
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.stress import stress_levels

MAX_POSITIONS = 48
MAX_TRANSITIONS = 20_000_000
START = 0
_SEGMENT, _GAP, _EXTRA_GAP = range(3)
_CELLS_AT_ONCE = 4_000_000


class Transducer:
    """Maps inputs to candidates. Arc i leads to `target[i]`, writes `output[i]` (a segment,
    SILENT or END), and incurs row `marks[i]` of `violations`; row 0 is all zeros.

    Feet are hidden, unless it is `footed`. It then writes footed forms, and an output that it must
    spell may be one, or be plain and stand for all its footings.
    """

    def __init__(
        self,
        grammar: Grammar,
        inventory: Inventory,
        native: int | None = None,
        *,
        footed: bool = False,
    ) -> None:
        self.grammar, self.inventory = grammar, grammar.view_of(inventory)
        inventory = self.inventory
        self.footed = footed and grammar.has_feet
        self.gen = build_gen(grammar.gen, grammar.faithfulness, inventory, native)
        self.syllabifier = grammar.syllabifier(inventory)
        self._width = len(grammar.constraints)

        self._events: list[Event] = []
        self._event_numbers: dict[Event, int] = {}
        self._tables: list[tuple[Automaton, int | None]] = []
        self._faithfulness: list[tuple[int, Bools, int]] = []
        self._positional: dict[object, Faithfulness] = {}
        self.edges = 0
        """The kinds of edge that some markedness constraint can see."""
        self._flags: list[tuple[Bools, int]] = []
        # Inviolable constraints have the last columns, which never leave this class.
        named = [*grammar.constraints.items(), *grammar.inviolable.items()]
        self._columns = len(named)
        for column, (name, constraint) in enumerate(named):
            for term in constraint.parts if isinstance(constraint, Sum) else [constraint]:
                if isinstance(term, Faithfulness):
                    self._faithfulness.append((column, *self._violating(term)))
                else:
                    table = Automaton(name, *self._counter(term), self._events)
                    self._tables.append((table, column))
        guards = {"GEN's insertion": automata.inserting(self.gen, inventory)}
        self._syllables = [0]
        """What GEN may guess at a segment: nothing, or that some syllable begins."""
        if grammar.shapes_seen or grammar.assigns_stress or grammar.has_feet:
            guards["Syllabification"] = self._metrical(grammar)
        elif self.edges & SYLLABLE_EDGE:
            guards["Syllabification"] = automata.syllabifying(self.syllabifier)
            self._syllables.append(SYLLABLE_EDGE)
        # Guards come first, so that nothing is counted on the arcs that they refuse.
        self._guards = len(guards)
        self._tables[:0] = [
            (Automaton(name, *guard, self._events), None) for name, guard in guards.items()
        ]

        self._slot_numbers: dict[int, int] = {}
        self._moves = GrowingRagged()
        self._move_output = Growing()
        self._move_marks = Growing(np.int32, self._columns)

        self._state_numbers, self._states = Numbering(), Growing(np.int32, len(self._tables))
        self._number_states(np.zeros((1, len(self._tables)), np.int64))
        self._mark_numbers, self.violations = Numbering(), Growing(np.float64, self._width)
        self._number_marks(np.zeros((1, self._width), np.int64))

        self._first_arc = np.full((0, 0, 2), -1, np.int32)
        self.target, self.output, self.marks = (Growing(np.int32) for _ in range(3))

    @property
    def states(self) -> int:
        return len(self._states)

    def spells(self, written: Ints, wanted: Ints) -> Bools:
        """Say whether each symbol that an arc writes will do for the next one of an output."""
        if self.footed:
            written = np.where(
                (written > 0) & (wanted <= feet.SEGMENT_BITS), written & feet.SEGMENT_BITS, written
            )
        return np.asarray((written == SILENT) | (written == wanted))

    def slots(self, inputs: Inputs) -> Ragged:
        positions = Positions(inputs, self.inventory, self.syllabifier)
        places, edge = positions.places, positions.morpheme_edge
        at_segment, at_gap = np.zeros((2, len(edge)), np.int64)
        for bit, constraint in enumerate(self._positional.values()):
            of_segment, of_gap = positions.holds(constraint)
            at_segment |= of_segment.astype(np.int64) << bit
            at_gap |= of_gap.astype(np.int64) << bit

        rules = self.gen.insertions
        anywhere = any(not rule.at_morpheme_edge for rule in rules)
        gaps = (edge | anywhere) * (self.gen.max_insertions if rules else 0)
        rank, place = spans(np.zeros_like(gaps), gaps + 1)
        is_gap = rank < gaps[place]
        kind = np.where(is_gap, np.where(rank > 0, _EXTRA_GAP, _GAP), _SEGMENT)
        segment = np.where(is_gap, len(self.inventory), places.values[place])
        holds = np.where(is_gap, at_gap[place], at_segment[place])
        seen_edge = edge[place] & (is_gap | bool(self.edges & MORPHEME_EDGE))
        keys, which = np.unique(
            holds << 13 | segment << 3 | kind << 1 | seen_edge, return_inverse=True
        )
        numbers = np.array([self._slot(key) for key in keys.tolist()], np.int64)
        return Ragged(numbers[which], offsets(gaps + 1)[places.starts])

    def arcs(self, states: Ints, slots: Ints) -> tuple[Ints, Ints]:
        """Return the arcs that leave each state at each slot, and which pair each belongs to."""
        width = len(self._slot_numbers)
        self._first_arc = widened(self._first_arc, self.states, width, -1)
        found = self._first_arc[states, slots]
        missing = found[:, 0] < 0
        if missing.any():
            pairs = np.unique(states[missing] * width + slots[missing])
            cells = int(self._moves.rows.lengths.max()) * (self._columns + 2)
            batch = max(1, _CELLS_AT_ONCE // cells)
            for start in range(0, len(pairs), batch):
                self._compose(*np.divmod(pairs[start : start + batch], width))
            found = self._first_arc[states, slots]
        return spans(found[:, 0], found[:, 1])

    def _compose(self, states: Ints, slots: Ints) -> None:
        moves, pair = self._moves.rows.locate(slots)
        events = self._moves.rows.values[moves]
        vectors = self._states.array[states[pair]]
        for i, (table, _) in enumerate(self._tables[: self._guards]):
            vectors[:, i], _ = table.step(vectors[:, i], events)
        kept = (vectors[:, : self._guards] != REFUSED).all(axis=1)
        moves, pair, events, vectors = moves[kept], pair[kept], events[kept], vectors[kept]
        marks = self._move_marks.array[moves]
        for i, (table, column) in enumerate(self._tables[self._guards :], self._guards):
            vectors[:, i], counts = table.step(vectors[:, i], events)
            marks[:, column] += counts
        kept = ~marks[:, self._width :].any(axis=1)
        outputs = self._move_output.array[moves[kept]]
        vectors = vectors[kept]
        # All derivations of a word end in one state.
        vectors[outputs == END] = START

        sizes = np.bincount(pair[kept], minlength=len(states))
        self._first_arc[states, slots, 0] = len(self.target) + offsets(sizes)[:-1]
        self._first_arc[states, slots, 1] = sizes
        self.target.extend(self._number_states(vectors))
        self.output.extend(outputs)
        self.marks.extend(self._number_marks(marks[kept, : self._width]))
        if self.states > MAX_STATES or len(self.target) > MAX_TRANSITIONS:
            largest = sorted((table for table, _ in self._tables), key=lambda t: -len(t.states))
            raise TooLargeError(
                "the constraints together need too many states to evaluate, most of all "
                f"{', '.join(table.name for table in largest[:3])}.\n"
                "Simplify these, or narrow GEN under [gen]."
            )

    def _number_states(self, vectors: Ints) -> Ints:
        numbers, new = self._state_numbers.of_matrix(vectors)
        self._states.extend(vectors[new])
        return numbers

    def _number_marks(self, marks: Ints) -> Ints:
        numbers, new = self._mark_numbers.of_matrix(marks)
        self.violations.extend(marks[new])
        return numbers

    def _metrical(self, grammar: Grammar) -> tuple[Hashable, automata.Step]:
        seen, has_feet, assigns = grammar.shapes_seen, grammar.has_feet, grammar.assigns_stress
        weight, stress = (
            bool(seen & feet.HEAVY),
            bool(seen & feet.STRESS_BITS) or has_feet or assigns,
        )
        shapes = feet.syllable_shapes(weight=weight, stress=stress, feet=has_feet)
        self._syllables += [SYLLABLE_EDGE | shape for shape in shapes]
        return metrical_guard(
            self.syllabifier,
            stress_levels(self.inventory).tolist() if stress else None,
            grammar.heavy_rhymes(self.inventory) if weight else [],
            culminative=assigns,
        )

    def _counter(self, constraint: Markedness | Conjunction) -> tuple[Hashable, automata.Step]:
        conjuncts = []
        for part, needed in Counter(parts_of(constraint)).items():
            matcher, flag = None, 0
            if isinstance(part, Faithfulness):
                flag = self._flag(*self._violating(part))
            else:
                matcher = Matcher(part, self.inventory, in_lattice=True)
                self.edges |= matcher.edges
                if part.index:
                    violates, needs = self._violating(Faithfulness("Max", index=part.index))
                    # The flag is up for whatever an input segment of the class becomes.
                    flag = self._flag(violates[:, -1:].repeat(len(violates), axis=1), needs)
            if matcher and isinstance(constraint, Markedness):
                if constraint.required:
                    return automata.requiring(matcher)
                return automata.counting(matcher, flag)
            conjuncts.append(automata.Conjunct(matcher, flag, needed))
        assert isinstance(constraint, Conjunction)
        self.edges |= automata.DOMAIN_EDGES[constraint.domain]
        return automata.conjoining(conjuncts, constraint.domain)

    def _flag(self, mappings: Bools, needs: int) -> int:
        self._flags.append((mappings, needs))
        return 1 << len(self._flags) - 1

    def _violating(self, constraint: Faithfulness) -> tuple[Bools, int]:
        """Return the mappings that violate it, and the bit of the slots where it holds."""
        needs = 0
        if constraint.positions or constraint.context or constraint.index:
            where = (constraint.positions, constraint.context, constraint.index)
            self._positional.setdefault(where, constraint)
            needs = 1 << list(self._positional).index(where)
        if len(self._positional) > MAX_POSITIONS:
            raise TooLargeError(
                f"faithfulness may name at most {MAX_POSITIONS} different positions and "
                "contexts.\nMerge some of them."
            )
        return unfaithful(constraint, self.inventory), needs

    def _slot(self, key: int) -> int:
        if key not in self._slot_numbers:
            self._slot_numbers[key] = len(self._slot_numbers)
            holds, segment = key >> 13, key >> 3 & 1023
            events = list(self._choices(segment, key >> 1 & 3, bool(key & 1)))
            outputs = np.array([event.segment for event in events])
            marks = np.zeros((len(events), self._columns), np.int32)
            written = np.where(outputs < 0, len(self.inventory), outputs)
            for column, violates, needs in self._faithfulness:
                if holds & needs == needs:
                    marks[:, column] += violates[segment, written]
            for bit, (mappings, needs) in enumerate(self._flags):
                if holds & needs == needs:
                    for i in np.flatnonzero(mappings[segment, written]).tolist():
                        events[i] = events[i]._replace(flags=events[i].flags | 1 << bit)
            self._moves.extend(Ragged.of([[self._event(event) for event in events]]))
            if self.footed:
                begun = [e.edges & SYLLABLE_EDGE and feet.foot_mark(e.edges) for e in events]
                outputs = outputs | np.array(begun)
            self._move_output.extend(outputs)
            self._move_marks.extend(marks)
        return self._slot_numbers[key]

    def _choices(self, segment: int, kind: int, at_edge: bool) -> Iterator[Event]:
        """List what GEN may do at a slot."""
        nothing = len(self.inventory)
        if kind == _SEGMENT and segment == nothing:
            yield Event(END)
            return
        # A segment inserted between morphemes belongs to neither, so it has an edge on each side.
        edges = MORPHEME_EDGE & self.edges if at_edge and kind != _EXTRA_GAP else 0
        if kind != _SEGMENT or self.gen.edits[segment, nothing]:
            yield Event(SILENT, edges)
        insertable = [
            members(rule.segment, self.inventory) & (at_edge or not rule.at_morpheme_edge)
            for rule in self.gen.insertions
            if kind != _SEGMENT
        ]
        for output in np.flatnonzero(self.gen.edits[segment, :nothing]).tolist():
            rules = sum(1 << i for i, mask in enumerate(insertable) if mask[output])
            if rules or kind == _SEGMENT:
                for syllable in self._syllables:
                    yield Event(output, edges | syllable, rules, kind == _EXTRA_GAP)

    def _event(self, event: Event) -> int:
        if event not in self._event_numbers:
            self._event_numbers[event] = len(self._events)
            self._events.append(event)
        return self._event_numbers[event]
