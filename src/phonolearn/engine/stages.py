"""The forms that a serial derivation passes through, `Stage`s, and GEN's single changes: `StepGen`.

A change deletes, inserts or alters one segment, swaps or fuses two, or builds one foot. Syllables
are worked out afresh at each step, and any stress may become the main one at no cost (Pruitt 2012).
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from phonolearn.engine.gen import Gen
from phonolearn.engine.grammar import Grammar
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import unfaithful
from phonolearn.notation.tree import (
    PROPERTIES,
    Conjunction,
    Constraint,
    Faithfulness,
    Foot,
    Mark,
    Markedness,
    Segment,
    Syllable,
    parts_of,
)
from phonolearn.phonology.feet import MAIN, SECONDARY, Span, syllable_starts, with_feet
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.stress import stress_levels

BETWEEN = 0
"""The morpheme of a segment that was inserted at a morpheme's edge, and is in none."""


class Stage(NamedTuple):
    form: Form
    """Its vowels have their stresses."""
    feet: tuple[Span, ...]
    morphemes: tuple[int, ...]
    """A number for each segment's."""


class Operation(IntEnum):
    NOTHING = 0
    DELETE = auto()
    INSERT = auto()
    CHANGE = auto()
    SWAP = auto()
    FUSE = auto()
    STRESS = auto()
    """With feet, it builds one."""
    DESTRESS = auto()
    WIDEN = auto()
    """A foot of one syllable takes in a second."""
    SHIFT = auto()
    """Only the main stress moves."""


TAKEN = (0, 1, 0, 1, 2, 2, 0, 0, 0, 0)
"""How many segments each operation replaces."""
Successor = tuple[Stage, Operation, int]
"""The last is where it applies: at a segment or, for stress and feet, at a syllable."""


class StepGen:
    def __init__(self, grammar: Grammar, gen: Gen, inventory: Inventory) -> None:
        """Take a gradual `Gen`, and the grammar's own view of the inventory."""
        self._gen, self._syllabifier = gen, grammar.syllabifier(inventory)
        self._vowel: list[bool] = inventory.plus("syllabic").tolist()
        self.has_feet, self._assigns = grammar.has_feet, grammar.assigns_stress
        size, metrical = len(inventory), self.has_feet or self._assigns
        levels = stress_levels(inventory) * metrical
        self._levels: list[int] = levels.tolist()
        # Each vowel's twin at each level of stress.
        twins = np.tile(np.arange(size), (3, 1))
        if self._assigns:
            for level in range(3):
                found = inventory.same & (levels == level)
                twins[level] = np.where(found.any(axis=1), found.argmax(axis=1), twins[level])
        self._twins: list[list[int]] = twins.tolist()
        self.keeps_stress = not self._assigns or any(
            unfaithful(one, inventory)[np.arange(size), twins[0]].any()
            for one in grammar.faithfulness
        )
        self.tells_main = partial(_tells_main, inventory, *self._twins[1:])
        self.levelled = self._assigns and not any(map(self.tells_main, grammar.parts))
        """No constraint tells main stress from secondary, so every stress is written as main."""
        kept = gen.edits[:size, :size] & (levels[:, None] == levels) | (
            gen.edits[:size, :size] & ~inventory.plus("syllabic")
        )
        self._changes = [np.flatnonzero(own).tolist() for own in kept & ~inventory.same]
        self._deletes: list[bool] = gen.edits[:size, size].tolist()
        self._inserts = []
        for at_edge in (False, True):
            masks = (
                members(rule.segment, inventory)
                for rule in gen.insertions
                if gen.max_insertions and (at_edge or not rule.at_morpheme_edge)
            )
            allowed = np.any([np.zeros(size, bool), *masks], axis=0) & gen.edits[size, :size]
            self._inserts.append(np.flatnonzero(allowed & (levels == 0)).tolist())
        self._swaps, self._fuses = gen.pairs.swaps.tolist(), gen.pairs.fuses.tolist()
        self._edits = bool(
            any(self._changes)
            or any(self._deletes)
            or self._inserts[1]
            or (gen.pairs.swaps | gen.pairs.fuses).any()
        )
        self.only_builds = metrical and not (self._edits or self.keeps_stress)
        """Every step adds a stress, and changes no segment."""
        self._sees_morphemes = sees_morphemes(grammar)
        self._kinds: list[int] = self._syllabifier.kinds.tolist()
        self._starts: dict[tuple[int, ...], list[int]] = {}

    def first(self, form: Form, morphemes: Sequence[int]) -> Stage:
        """An input's stresses are dropped unless they are kept, and each is then a foot."""
        form = self.heard(form) if self.keeps_stress else self.unstressed(form)
        feet = [(i, i) for i, at in enumerate(self._nuclei(form)) if self._levels[form[at]]]
        own = tuple(morphemes) if self._sees_morphemes else (BETWEEN,) * len(form)
        return Stage(form, tuple(feet) if self.has_feet else (), own)

    def heard(self, form: Form) -> Form:
        """Return a form as a stage would have it."""
        if not self.levelled:
            return form
        return tuple([self._twins[self._levels[one] > 0][one] for one in form])

    def unstressed(self, form: Form) -> Form:
        return tuple(map(self._twins[0].__getitem__, form))

    def stresses(self, form: Form) -> set[int]:
        return {at for at, one in enumerate(form) if self._levels[one]}

    def footed(self, stage: Stage) -> Form:
        """Return the form with its feet, if the grammar has any."""
        if not self.has_feet:
            return stage.form
        kinds = tuple(map(self._kinds.__getitem__, stage.form))
        if kinds not in self._starts:
            self._starts[kinds] = syllable_starts(stage.form, self._syllabifier)
        return with_feet(stage.form, self._starts[kinds], stage.feet)

    def successors(self, stage: Stage) -> list[Successor]:
        """List the stage itself, and then each change. Insertions are not checked for context."""
        found = [(stage, Operation.SHIFT, 0), *self._metrical(stage)]
        if self._edits:
            found += self._segmental(stage)
        if self._assigns and not self.levelled:
            found = [(own, kind, at) for one, kind, at in found for own in self._headed(one)]
        return [(stage, Operation.NOTHING, 0), *(one for one in found if one[0] != stage)]

    def _nuclei(self, form: Form) -> list[int]:
        return list(compress(range(len(form)), map(self._vowel.__getitem__, form)))

    def _with_level(self, form: Form, at: int, level: int) -> Form:
        return (*form[:at], self._twins[level][form[at]], *form[at + 1 :])

    def _headed(self, stage: Stage) -> list[Stage]:
        """Make each stress in turn the main one."""
        demoted = tuple([self._twins[2 * (self._levels[one] > 0)][one] for one in stage.form])
        heads = sorted(self.stresses(demoted))
        return [stage._replace(form=self._with_level(demoted, at, 1)) for at in heads] or [stage]

    def _metrical(self, stage: Stage) -> Iterator[Successor]:
        if not (self.has_feet or self._assigns):
            return
        form, feet, morphemes = stage
        nuclei = self._nuclei(form)
        free = set(range(len(nuclei))).difference(*feet)
        for i, at in enumerate(nuclei):
            wide = [(min(i, j), max(i, j)) for j in (i + 1, i - 1) if j in free]
            if not self._levels[form[at]]:
                if self._assigns and i in free:
                    stressed = self._with_level(form, at, 1)
                    for foot in [(i, i), *wide] if self.has_feet else [None]:
                        built = tuple(sorted((*feet, foot))) if foot else ()
                        yield Stage(stressed, built, morphemes), Operation.STRESS, i
            elif self.keeps_stress:
                others = tuple(foot for foot in feet if i not in foot)
                if self._assigns:
                    bare = self._with_level(form, at, 0)
                    yield Stage(bare, others, morphemes), Operation.DESTRESS, i
                for foot in wide if (i, i) in feet else ():
                    yield stage._replace(feet=tuple(sorted((*others, foot)))), Operation.WIDEN, i

    def _segmental(self, stage: Stage) -> Iterator[Successor]:
        form, _, morphemes = stage
        for kind, at, new, owners in self._replacements(form, morphemes):
            end = at + TAKEN[kind]
            after, own = form[:at] + new + form[end:], morphemes[:at] + owners + morphemes[end:]
            for feet in self._refooted(stage, after, kind, at) if stage.feet else [()]:
                yield Stage(after, feet, own), kind, at

    def _replacements(
        self, form: Form, owner: tuple[int, ...]
    ) -> Iterator[tuple[Operation, int, Form, tuple[int, ...]]]:
        """Yield what may stand for the segments at each place, with the morphemes of that."""
        for at in range(len(form) + 1):
            at_edge = at in (0, len(form)) or owner[at - 1] != owner[at]
            for one in self._inserts[at_edge]:
                yield Operation.INSERT, at, (one,), (BETWEEN if at_edge else owner[at],)
        for at, first in enumerate(form):
            if self._deletes[first]:
                yield Operation.DELETE, at, (), ()
            for one in self._changes[first]:
                yield Operation.CHANGE, at, (one,), (owner[at],)
            for second in form[at + 1 : at + 2]:
                if self._swaps[first][second]:
                    yield Operation.SWAP, at, (second, first), owner[at : at + 2]
                if self._fuses[first][second]:
                    level = min(
                        filter(None, [self._levels[first], self._levels[second]]), default=0
                    )
                    for one in np.flatnonzero(self._gen.pairs.fusions(first, second)).tolist():
                        if self._levels[one] == level * self._vowel[one]:
                            yield Operation.FUSE, at, (one,), (owner[at],)

    def _refooted(
        self, stage: Stage, after: Form, kind: Operation, at: int
    ) -> list[tuple[Span, ...]]:
        """A foot lasts as long as its stressed vowel, and keeps its other while they are adjacent.

        A new vowel between them takes the other's place. One beside a unary foot may join it.
        """

        def moved(place: int) -> int | None:
            if place < at or place >= at + TAKEN[kind]:
                return place + (len(after) - len(stage.form)) * (place >= at)
            if kind is Operation.SWAP:
                return 2 * at + 1 - place
            return None if kind is Operation.DELETE else at

        number = {place: i for i, place in enumerate(self._nuclei(after))}
        old = self._nuclei(stage.form)
        now = [number.get(place) if place is not None else None for place in map(moved, old)]
        heads = {i for place, i in number.items() if self._levels[after[place]]}
        new, taken, feet = set(number.values()).difference(now), set(heads), []
        for first, last in stage.feet:
            ends = (first, last) if self._levels[stage.form[old[first]]] else (last, first)
            head, weak = (now[one] for one in ends)
            if head is None or head not in heads:
                continue
            heads.remove(head)
            side = head if weak is None else head + (weak > head) - (weak < head)
            if side in taken or (side != weak and side not in new):
                side = head
            taken.add(side)
            feet.append((min(head, side), max(head, side)))
        found = [tuple(sorted(feet))]
        for syllable in new - taken:
            for head in (syllable - 1, syllable + 1):
                if (head, head) in feet:
                    wider = {*feet} - {(head, head)} | {(min(head, syllable), max(head, syllable))}
                    found.append(tuple(sorted(wider)))
        return found


def sees_morphemes(grammar: Grammar) -> bool:
    """Whether GEN or any constraint can tell which morpheme a segment is in."""
    every = [*grammar.constraints.values(), *grammar.inviolable.values()]
    at_edges = any(rule.at_morpheme_edge for rule in grammar.gen.insert or ())
    return at_edges or any(map(minds_morphemes, every))


def minds_morphemes(constraint: Constraint) -> bool:
    if isinstance(constraint, Conjunction) and constraint.domain == "morpheme":
        return True
    return any(
        part.index
        or Mark.MORPHEME in _items(part)
        or (isinstance(part, Faithfulness) and {"stem", "affix", "morpheme"} & {*part.positions})
        for part in parts_of(constraint)
    )


def _items(part: Markedness | Faithfulness) -> list[object]:
    if isinstance(part, Markedness):
        feet = [item for item in part.items if isinstance(item, Foot)]
        return [*part.items, *(one for foot in feet for one in foot.syllables)]
    return [*part.context.before, *part.context.after] if part.context else []


def _tells_main(
    inventory: Inventory, main: list[int], other: list[int], part: Markedness | Faithfulness
) -> bool:
    items = _items(part)
    if isinstance(part, Faithfulness):
        if unfaithful(part, inventory)[[*main, *other], [*other, *main]].any():
            return True
        classes = [part.target, *items]
    else:
        names = (name for one in items if isinstance(one, Syllable) for name in one.properties)
        if any(PROPERTIES[name][0] in (MAIN, SECONDARY) for name in names):
            return True
        if any(isinstance(one, Foot) and one.main is not None for one in items):
            return True
        classes = [part.tier, *part.segments]
    masks = (members(one, inventory) for one in classes if isinstance(one, Segment))
    return any((mask[main] != mask[other]).any() for mask in masks)
