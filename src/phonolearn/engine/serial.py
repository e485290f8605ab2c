"""Harmonic Serialism: `Stepper` gives the tableau of each step, and `follow` whole derivations.

A step's candidates are few enough to list. Each is one path through the usual transducer, which
counts its marks. Markedness belongs to a stage, and is counted once however many steps lead there.
Faithfulness is to the step's own input.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Growing, Ints, Ragged, offsets
from phonolearn.engine.automata import END, SILENT
from phonolearn.engine.gen import NO_EDITS, build_gen
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.slots import FIRST_JOINT, GAP, SEGMENT
from phonolearn.engine.stages import BETWEEN, TAKEN, Operation, Stage, StepGen, Successor
from phonolearn.engine.transducer import START, Transducer
from phonolearn.errors import InputError, TooLargeError, some
from phonolearn.monitor import Monitor
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.tree import needs_input
from phonolearn.phonology.inventory import Form, Inventory

MAX_STAGES = 2_000
"""In one derivation."""
MAX_CANDIDATES = 2_000_000
MAX_GROWTH = 3
"""The most segments that a derivation may add for each of its input's, and for its end."""
_SLOTS_AT_ONCE, _MOST_SLOTS = 1_000_000, 5_000_000

Steps = dict[int, tuple[int, ...]]
"""A derivation: the winners from each stage that it reaches. An output is among its own."""
Choose = Callable[[Floats], Bools]
"""Picks the winners of a tableau."""


class StepTableau(NamedTuple):
    """A stage's candidates. The stage itself is the first, unless it breaks what is inviolable."""

    stages: list[int]
    violations: Floats
    changes: list[tuple[Operation, int]]


class Stepper:
    """Numbers the stages, and keeps their tableaux."""

    def __init__(
        self, grammar: Grammar, inventory: Inventory, monitor: Monitor, native: int | None = None
    ) -> None:
        self.grammar, self.inventory, self.monitor = grammar, grammar.view_of(inventory), monitor
        self.names, view = list(grammar.constraints), self.inventory
        gen = build_gen(grammar.gen, grammar.faithfulness, view, native, gradual=True)
        self.gen = StepGen(grammar, gen, view)
        self.of_step = np.array(list(map(needs_input, grammar.constraints.values())), bool)
        """Which constraints compare a candidate with its input."""

        def part(*, of_step: bool) -> Grammar:
            named, inviolable = (
                {name: tree for name, tree in own.items() if needs_input(tree) == of_step}
                for own in (grammar.constraints, grammar.inviolable)
            )
            return replace(grammar, constraints=named, inviolable=inviolable)

        as_is = replace(NO_EDITS, stress=False, feet=grammar.has_feet)
        self._surface = Transducer(replace(part(of_step=False), gen=as_is), view, footed=True)
        rules = replace(
            grammar.gen,
            stress=grammar.assigns_stress,
            feet=False,
            max_insertions=min(1, grammar.gen.max_insertions),
        )
        editing = replace(part(of_step=True), gen=rules)
        self._editor = None
        if editing.parts or gen.insertions:
            self._editor = Transducer(editing, view, native, footed=True, gradual=True)
        self._morphemes: dict[tuple[int, bool, frozenset[str]], int] = {}
        self._morphemes[-1, False, frozenset()] = BETWEEN
        self.forget()

    def forget(self) -> None:
        self.stages: list[Stage] = []
        self._numbers: dict[Stage, int] = {}
        self._tableaux: dict[int, StepTableau] = {}
        self._markedness = Growing(np.float64, int((~self.of_step).sum()))
        self._allowed, self._candidates = Growing(bool), 0

    def start(
        self, morphs: Sequence[Form], stems: Sequence[bool], classes: Sequence[frozenset[str]] = ()
    ) -> int:
        """Number an input. `classes` has the names of each morph's."""
        kinds = zip(range(len(morphs)), stems, classes or [frozenset()] * len(morphs), strict=True)
        numbers = [self._morphemes.setdefault(kind, len(self._morphemes)) for kind in kinds]
        owners = [one for one, morph in zip(numbers, morphs, strict=True) for _ in morph]
        return self.number(self.gen.first(sum(morphs, ()), owners))

    def number(self, stage: Stage) -> int:
        number = self._numbers.setdefault(stage, len(self.stages))
        if number == len(self.stages):
            self.stages.append(stage)
        return number

    def form(self, stage: int) -> Form:
        return self.stages[stage].form

    def markedness(self, stage: int) -> Floats:
        """Return a stage's own violations, with 0 for the constraints that need an input."""
        self._count_new_stages()
        marks = np.zeros(len(self.names))
        marks[~self.of_step] = self._markedness.array[stage]
        return marks

    def tableau(self, stage: int) -> StepTableau:
        if stage not in self._tableaux:
            self.expand([stage])
        return self._tableaux[stage]

    def expand(self, stages: Iterable[int]) -> None:
        """Make these stages' tableaux, which is far quicker together than one by one."""
        batch: dict[int, list[Successor]] = {}
        slots = 0
        for stage in dict.fromkeys(stages):
            if stage not in self._tableaux:
                batch[stage] = self.gen.successors(self.stages[stage])
                slots += len(batch[stage]) * len(self.form(stage))
                if slots > _SLOTS_AT_ONCE:
                    self._evaluate(batch)
                    batch, slots = {}, 0
        if batch:
            self._evaluate(batch)

    def check_size(self, start: int, stage: int, reached: int) -> None:
        """Refuse a derivation that has `reached` so many stages, or has grown without end."""
        length = len(self.form(start))
        if len(self.form(stage)) > length + MAX_GROWTH * (length + 1):
            raise TooLargeError(
                f"the derivation of /{self._spelt(start)}/ does not converge: it goes on "
                f"inserting, as in {self._spelt(stage)}.\n"
                "Add Dep, and remove any constraint that rewards what is inserted."
            )
        # A long word has more candidates at each stage, and each takes longer to mark.
        cost = len(self.tableau(start).stages) * (length + 1)
        if reached > (most := min(MAX_STAGES, max(4 * length, _MOST_SLOTS // cost))):
            raise TooLargeError(
                f"so many steps tie that /{self._spelt(start)}/ has over {most:,} stages, "
                "which is the limit.\nAdd constraints that choose among them, or narrow GEN."
            )

    def _spelt(self, stage: int) -> str:
        return self.inventory.spell(self.form(stage), "")

    def _evaluate(self, batch: dict[int, list[Successor]]) -> None:
        self.monitor.progress("taking the steps")
        every = [one for own in batch.values() for one in own]
        self._candidates += len(every)
        if self._candidates > MAX_CANDIDATES:
            raise TooLargeError(
                f"the steps have over {MAX_CANDIDATES:,} candidates in all, which is the limit.\n"
                "Use fewer or shorter inputs, or name what GEN inserts under [gen]."
            )
        source = np.arange(len(batch)).repeat(list(map(len, batch.values())))
        marks, kept = np.zeros((len(every), len(self.names))), np.arange(len(every))
        if self._editor:
            inputs = self._inputs([self.stages[one] for one in batch])
            kept, counted = _marks(self._editor, inputs, source, every, self.gen)
            marks = marks[kept]
            marks[:, self.of_step] = counted
        results = np.array([self.number(every[one][0]) for one in kept.tolist()], np.int64)
        self._count_new_stages()
        marks[:, ~self.of_step] = self._markedness.array[results]
        allowed = self._allowed.array[results]
        kept, results, marks = kept[allowed], results[allowed].tolist(), marks[allowed]
        changes = [every[one][1:] for one in kept.tolist()]
        bounds = offsets(np.bincount(source[kept], minlength=len(batch))).tolist()
        for stage, (a, b) in zip(batch, pairwise(bounds), strict=True):
            if a == b:
                raise InputError(
                    f"no one change frees /{self._spelt(stage)}/ of what is inviolable "
                    f"({some(self.grammar.inviolable)}).\nRank that constraint highest instead."
                )
            self._tableaux[stage] = StepTableau(results[a:b], marks[a:b], changes[a:b])

    def _count_new_stages(self) -> None:
        if new := self.stages[len(self._allowed) :]:
            unchanged = [(one, Operation.NOTHING, 0) for one in new]
            rows = np.arange(len(new))
            kept, counted = _marks(self._surface, self._inputs(new), rows, unchanged, self.gen)
            marks = np.zeros((len(new), counted.shape[1]))
            marks[kept] = counted
            self._markedness.extend(marks)
            self._allowed.extend(np.isin(rows, kept))

    def _inputs(self, stages: Sequence[Stage]) -> Inputs:
        segments = Ragged.of([one.form for one in stages])
        owner = Ragged.of([one.morphemes for one in stages]).values
        begins = (owner != np.roll(owner, 1)) | np.isin(np.arange(len(owner)), segments.starts)
        _, stems, classes = zip(*self._morphemes, strict=True)
        return Inputs(segments, begins, np.array(stems)[owner], None, np.array(classes)[owner])


def _marks(
    transducer: Transducer, inputs: Inputs, source: Ints, every: Sequence[Successor], gen: StepGen
) -> tuple[Ints, Floats]:
    """Return the candidates that the transducer allows, and their violations.

    A change fixes what each slot of its input writes, and so one path.
    """
    place, kind, starts = transducer.row(inputs)
    slots = transducer.slots(inputs)
    where, owner = slots.locate(source)
    operation, at = np.array([one[1:] for one in every], np.int64)[owner].T
    kind, ahead = kind[where], place[where] - place[starts[source]][owner] - at
    moved = (operation != Operation.CHANGE) & (ahead >= 0) & (ahead < np.array(TAKEN)[operation])
    writes = (kind == SEGMENT) & ~moved
    writes |= (operation == Operation.INSERT) & (kind == GAP) & (ahead == 0)
    writes |= (operation == Operation.SWAP) & (kind >= FIRST_JOINT) & (ahead == 1)
    writes |= (operation == Operation.FUSE) & (kind == FIRST_JOINT) & (ahead == 1)
    forms = [gen.footed(one[0]) if transducer.footed else one[0].form for one in every]
    script = np.full(len(where), SILENT)
    script[writes] = Ragged.of(forms).ended(END).values
    return _along(transducer, slots.take(source), script)


def _along(transducer: Transducer, slots: Ragged, script: Ints) -> tuple[Ints, Floats]:
    """GEN guesses at syllables on the way, but only the right guesses reach the end."""
    row, lengths = np.arange(len(slots)), slots.lengths
    state, history = np.full(len(row), START), []
    wanted, kind = np.unique(slots.values << 16 | script - END, return_inverse=True)
    for step in range(int(lengths.max())):
        going = np.flatnonzero(lengths[row] > step)
        keys = state[going] * len(wanted) + kind[slots.starts[row[going]] + step]
        keys, which = np.unique(keys, return_inverse=True)
        states, own = keys // len(wanted), wanted[keys % len(wanted)]
        arc, key = transducer.arcs(states, own >> 16)
        fits = transducer.output.array[arc] == (own[key] & 0xFFFF) + END
        arcs = Ragged(arc[fits], offsets(np.bincount(key[fits], minlength=len(keys))))
        taken, path = arcs.locate(which)
        arc, back = arcs.values[taken], going[path]
        row, state = row[back], transducer.target.array[arc].astype(np.int64)
        history.append((row, arc, back))
    marks = np.zeros((len(slots), transducer.violations.array.shape[1]))
    alive = row[:0]
    for row, arc, back in reversed(history):
        alive = np.concatenate((alive, np.flatnonzero(transducer.output.array[arc] == END)))
        marks[row[alive]] += transducer.violations.array[transducer.marks.array[arc[alive]]]
        kept, alive = row[alive], back[alive]
    kept.sort()
    return kept, marks[kept]


def best_by(order: Sequence[int]) -> Choose:
    """Choose by a total ranking of these constraints, highest first."""
    columns = list(reversed(order))

    def choose(violations: Floats) -> Bools:
        own = violations[:, columns]
        best = np.lexsort(own.T)[0] if columns else 0
        return np.asarray((own == own[best]).all(axis=1))

    return choose


def follow(
    stepper: Stepper,
    starts: Sequence[int],
    choose: Choose,
    hopeless: Callable[[int, int], bool] = lambda index, output: False,
) -> list[Steps]:
    """Return each start's derivation. One is cut short at an output that makes it `hopeless`."""
    found: list[Steps] = [{} for _ in starts]
    waiting, known = {index: [start] for index, start in enumerate(starts)}, Steps()
    while waiting:
        stepper.expand(stage for own in waiting.values() for stage in own)
        for index, own in list(waiting.items()):
            steps = found[index]
            for stage in own:
                if stage not in known:
                    tableau = stepper.tableau(stage)
                    rows = np.flatnonzero(choose(tableau.violations)).tolist()
                    known[stage] = tuple(dict.fromkeys(tableau.stages[row] for row in rows))
                steps[stage] = known[stage]
            later = list(dict.fromkeys(w for s in own for w in steps[s] if w not in steps))
            if not later or any(s in steps[s] and hopeless(index, s) for s in own):
                del waiting[index]
            else:
                stepper.check_size(starts[index], later[-1], len(steps) + len(later))
                waiting[index] = later
    return found


def outputs_of(steps: Steps) -> list[int]:
    return [stage for stage, winners in steps.items() if stage in winners]


def reached(steps: Steps, start: int) -> Steps:
    """Return one input's part of some steps, the earliest first."""
    found, waiting = {start: steps[start]}, [start]
    for stage in waiting:
        for winner in steps[stage]:
            if winner not in found:
                found[winner] = steps[winner]
                waiting.append(winner)
    return found


def paths_of(steps: Steps, most: int) -> list[tuple[int, ...]]:
    """Return a shortest path to each output, and then others up to `most` in all."""
    start = next(iter(steps))
    shortest: dict[int, tuple[int, ...]] = {start: (start,)}
    for stage, winners in steps.items():
        for winner in winners:
            shortest.setdefault(winner, (*shortest[stage], winner))
    found: dict[tuple[int, ...], None] = {shortest[one]: None for one in outputs_of(steps)}
    for path in _every_path(steps, start):
        if len(found) >= most:
            break
        found[path] = None
    return list(found)


def _every_path(steps: Steps, start: int) -> Iterator[tuple[int, ...]]:
    waiting: list[tuple[int, ...]] = [(start,)]
    # Tied stages can lead back to one another, and nearly every path then comes to nothing.
    for _ in range(100 * MAX_STAGES):
        if not waiting:
            return
        path = waiting.pop()
        if path[-1] in steps[path[-1]]:
            yield path
        waiting += [(*path, one) for one in reversed(steps[path[-1]]) if one not in path]
