"""GEN composed with the constraints' automata, built as far as the inputs need: `Transducer`.

Its arcs join the moves at each of an input's slots (`slots.py`) with the automata's steps.
"""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from phonolearn.arrays import Bools, Growing, Ints, Numbering, Ragged, offsets, spans
from phonolearn.engine import automata, correspondence
from phonolearn.engine.automata import (
    END,
    MAX_STATES,
    REFUSED,
    SILENT,
    Automaton,
    Fate,
    widened,
)
from phonolearn.engine.gen import build_gen
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.metrical import footing, shaping
from phonolearn.engine.slots import SlotRows, Slots
from phonolearn.errors import TooLargeError
from phonolearn.notation.faithfulness import Inputs, Positions
from phonolearn.notation.markedness import SYLLABLE_EDGE, Matcher
from phonolearn.notation.tree import (
    EDIT_KINDS,
    PAIR_KINDS,
    Conjunction,
    Constraint,
    Faithfulness,
    Markedness,
    Sum,
    parts_of,
)
from phonolearn.phonology import feet
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.stress import stress_levels

MAX_TRANSITIONS = 20_000_000
START = 0
_CELLS_AT_ONCE = 4_000_000


class Transducer:
    """Maps inputs to candidates. Arc i leads to `target[i]`, writes `output[i]` (a segment,
    SILENT or END), and incurs row `marks[i]` of `violations`; row 0 is all zeros.

    Feet are hidden, unless it is `footed`. It then writes footed forms, and an output that it must
    spell may be one, or be plain and stand for all its footings. One that is
    `gradual` is for the steps of a serial derivation, whose forms may yet lack a main stress.
    """

    def __init__(
        self,
        grammar: Grammar,
        inventory: Inventory,
        native: int | None = None,
        *,
        footed: bool = False,
        gradual: bool = False,
    ) -> None:
        self.grammar, self.inventory = grammar, grammar.view_of(inventory)
        inventory = self.inventory
        self.footed = footed and grammar.has_feet
        self.gen = build_gen(grammar.gen, grammar.faithfulness, inventory, native, gradual=gradual)
        self._culminative = grammar.assigns_stress and not gradual
        self.syllabifier = grammar.syllabifier(inventory)
        self._width = len(grammar.constraints)

        # Inviolable constraints have the last columns, which never leave this class.
        named = [*grammar.constraints.items(), *grammar.inviolable.items()]
        self._columns = len(named)
        self._slots = slots = Slots(
            self.gen, inventory, self.syllabifier, len(named), footed=self.footed
        )
        self._tables: list[tuple[Automaton, int | None]] = []
        for column, (name, constraint) in enumerate(named):
            for term in constraint.parts if isinstance(constraint, Sum) else [constraint]:
                if isinstance(term, Faithfulness) and term.kind in (*EDIT_KINDS, *PAIR_KINDS):
                    slots.count(column, term)
                else:
                    table = Automaton(name, *self._counter(term), slots.events)
                    self._tables.append((table, column))
        guards = self._guarding()
        # Guards come first, so that nothing is counted on the arcs that they refuse.
        self._guards = len(guards)
        self._tables[:0] = [(guard, None) for guard in guards]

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
        return self._slots.of(inputs)

    def row(self, inputs: Inputs) -> SlotRows:
        return self._slots.row(Positions(inputs, self.inventory, self.syllabifier))

    def arcs(self, states: Ints, slots: Ints) -> tuple[Ints, Ints]:
        """Return the arcs that leave each state at each slot, and which pair each belongs to."""
        width = len(self._slots)
        self._first_arc = widened(self._first_arc, self.states, width, -1)
        found = self._first_arc[states, slots]
        missing = found[:, 0] < 0
        if missing.any():
            pairs = np.unique(states[missing] * width + slots[missing])
            cells = int(self._slots.moves.rows.lengths.max()) * (self._columns + 2)
            batch = max(1, _CELLS_AT_ONCE // cells)
            for start in range(0, len(pairs), batch):
                self._compose(*np.divmod(pairs[start : start + batch], width))
            found = self._first_arc[states, slots]
        return spans(found[:, 0], found[:, 1])

    def _compose(self, states: Ints, slots: Ints) -> None:
        moves, pair = self._slots.moves.rows.locate(slots)
        events = self._slots.moves.rows.values[moves]
        before = self._states.array[states]
        after = [
            table.step(before[pair, i], events)[0]
            for i, (table, _) in enumerate(self._tables[: self._guards])
        ]
        kept = np.all(np.not_equal(after, REFUSED), axis=0)
        moves, pair, events = moves[kept], pair[kept], events[kept]
        vectors = before[pair]
        vectors[:, : self._guards] = np.transpose(after)[kept]
        marks = self._slots.marks.array[moves]
        for i, (table, column) in enumerate(self._tables[self._guards :], self._guards):
            vectors[:, i], counts = table.step(vectors[:, i], events)
            marks[:, column] += counts
        kept = ~marks[:, self._width :].any(axis=1)
        outputs = self._slots.output.array[moves[kept]]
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

    def _guarding(self) -> list[Automaton]:
        grammar, slots = self.grammar, self._slots
        guards = {"GEN's insertion": automata.inserting(self.gen, self.inventory)}
        if slots.has_pairs:
            guards["Metathesis and coalescence"] = correspondence.pairing()
        is_metrical = grammar.shapes_seen or grammar.assigns_stress or grammar.has_feet
        if slots.edges & SYLLABLE_EDGE and not is_metrical:
            guards["Syllabification"] = automata.syllabifying(self.syllabifier)
            slots.syllables.append(SYLLABLE_EDGE)
        found = [Automaton(name, *guard, slots.events) for name, guard in guards.items()]
        return [*self._metrical(grammar), *found] if is_metrical else found

    def _metrical(self, grammar: Grammar) -> list[Automaton]:
        seen, has_feet, assigns = grammar.shapes_seen, grammar.has_feet, grammar.assigns_stress
        weight, stress = (
            bool(seen & feet.HEAVY),
            bool(seen & feet.STRESS_BITS) or has_feet or assigns,
        )
        shapes = feet.syllable_shapes(weight=weight, stress=stress, feet=has_feet)
        self._slots.syllables += [SYLLABLE_EDGE | shape for shape in shapes]
        levels = stress_levels(self.inventory).tolist() if stress else None
        heavy = grammar.heavy_rhymes(self.inventory) if weight else []
        return [
            shaping(self.syllabifier, levels, heavy, self._slots.events),
            footing(self.syllabifier.syllabic, self._slots.events, culminative=self._culminative),
        ]

    def _counter(self, constraint: Constraint) -> tuple[Hashable, automata.Step]:
        slots, conjuncts = self._slots, []
        if isinstance(constraint, Faithfulness):
            flag = slots.flag(constraint, whatever_becomes=True)
            if constraint.kind in ("AnchorLeft", "AnchorRight"):
                return correspondence.anchoring(flag, left=constraint.kind == "AnchorLeft")
            slots.sees_fates = True
            intruder = Fate.DELETED if constraint.kind == "I-Contiguity" else Fate.INSERTED
            return correspondence.contiguous(flag, intruder)
        for part, needed in Counter(parts_of(constraint)).items():
            matcher, flag = None, 0
            if isinstance(part, Faithfulness):
                flag = slots.flag(part)
            else:
                matcher = Matcher(part, self.inventory, in_lattice=True)
                slots.edges |= matcher.edges
                if part.index:
                    flag = slots.flag(Faithfulness("Max", index=part.index), whatever_becomes=True)
            if matcher and isinstance(constraint, Markedness):
                if constraint.required:
                    return automata.requiring(matcher)
                return automata.counting(matcher, flag)
            conjuncts.append(automata.Conjunct(matcher, flag, needed))
        assert isinstance(constraint, Conjunction)
        slots.edges |= automata.DOMAIN_EDGES[constraint.domain]
        return automata.conjoining(conjuncts, constraint.domain)
