"""GEN: the edits that make candidates.

`parse_change` and `parse_insertion` read the rules that a grammar declares. `build_gen` applies
them to an inventory, and takes whatever they leave unsaid from the faithfulness constraints.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.engine.pairs import PairEdits, PairRule, implied_pairs
from phonolearn.notation.classes import SIGNS, members
from phonolearn.notation.faithfulness import unfaithful
from phonolearn.notation.parser import Parser
from phonolearn.notation.tree import Faithfulness, Feature, Mark, Segment
from phonolearn.phonology.features import companions, standard_name
from phonolearn.phonology.inventory import Inventory

MAX_INSERTIONS = 3


@dataclass(frozen=True)
class Change:
    """`sources` become `result`; with no result, they become one another."""

    sources: tuple[Segment, ...]
    result: Segment | None = None

    def __str__(self) -> str:
        sources = " ~ ".join(map(str, self.sources))
        return f"{sources} -> {self.result}" if self.result else sources


@dataclass(frozen=True)
class Insertion:
    """Neighbours are those of the output; the morpheme edge is the input's."""

    segment: Segment
    before: Segment | Mark | None = None
    after: Segment | Mark | None = None
    at_morpheme_edge: bool = False

    def __str__(self) -> str:
        site = [self.before, "_", self.at_morpheme_edge and "+", self.after]
        context = " ".join(str(part) for part in site if part)
        return f"{self.segment} / {context}" if context != "_" else str(self.segment)


@dataclass(frozen=True)
class GenRules:
    """What a grammar declares. None means: as the faithfulness constraints imply."""

    delete: tuple[Segment, ...] | None = None
    change: tuple[Change, ...] | None = None
    insert: tuple[Insertion, ...] | None = None
    max_insertions: int = 1
    """The most segments inserted between two input segments."""
    stress: bool | None = None
    """Whether any vowel may take any level of stress, with one main stress in a word."""
    feet: bool | None = None
    """Whether it builds feet. Both of these are implied by the markedness constraints."""
    metathesize: tuple[PairRule, ...] | None = None
    coalesce: tuple[PairRule, ...] | None = None


NO_EDITS = GenRules((), (), (), metathesize=(), coalesce=())


@dataclass(frozen=True, eq=False)
class Gen:
    edits: Bools
    """Whether a segment (row) may become another (column). The last row and column are ∅."""
    insertions: tuple[Insertion, ...]
    max_insertions: int
    pairs: PairEdits


def parse_change(parser: Parser) -> Change:
    sources = [parser.one_class()]
    if parser.take("->|→"):
        if parser.take("[∅0Ø]"):
            parser.fail('a deletion goes under "delete".', parser.at - 1)
        return Change(tuple(sources), parser.one_class())
    while parser.take("~|<->|↔"):
        sources.append(parser.one_class())
    return Change(tuple(sources))


def parse_insertion(parser: Parser) -> Insertion:
    segment = parser.one_class()
    if not parser.take("/"):
        return Insertion(segment)
    start = parser.at
    context = parser.context()
    before, after = list(context.before), list(context.after)
    at_edge = Mark.MORPHEME in (*before[-1:], *after[:1])
    if before[-1:] == [Mark.MORPHEME]:
        before.pop()
    if after[:1] == [Mark.MORPHEME]:
        after.pop(0)
    for side in (before, after):
        if len(side) > 1 or Mark.SYLLABLE in side:
            parser.fail(
                "an insertion site has one segment or # on each side, and perhaps + next to _. "
                "Leave the rest to the constraints.",
                start,
            )
    return Insertion(segment, next(iter(before), None), next(iter(after), None), at_edge)


def build_gen(
    rules: GenRules,
    faithfulness: Sequence[Faithfulness],
    inventory: Inventory,
    native: int | None = None,
    *,
    gradual: bool = False,
) -> Gen:
    """Apply the rules to an inventory. Segments from number `native` on are never produced.

    In a `stress_blind` inventory, whatever may become a vowel may become it at any stress. If GEN
    is `gradual`, a segment changes by one rule, or in the features of one constraint.
    """
    size = len(inventory)
    edits = np.zeros((size + 1, size + 1), bool)
    producible = np.arange(size) < (size if native is None else native)

    if rules.change is None:
        groups = [[one] for one in faithfulness] if gradual else [faithfulness]
        changes = np.eye(size, dtype=bool)
        for group in groups:
            changes |= _implied_changes(group, inventory, producible)
    elif gradual:
        changes = _single_changes(rules.change, inventory, producible)
    else:
        changes = declared_changes(rules.change, inventory, producible)
    edits[:size, :size] = changes & producible | np.eye(size, dtype=bool)

    if rules.delete is None:
        for constraint in faithfulness:
            edits[:, size] |= unfaithful(constraint, inventory)[:, size]
    else:
        edits[:size, size] = _union(rules.delete, inventory)

    insertions = rules.insert
    if insertions is None:
        insertions = tuple(
            Insertion(constraint.target or Segment())
            for constraint in faithfulness
            if constraint.kind == "Dep" and not constraint.features
        )
    edits[size, :size] = _union((rule.segment for rule in insertions), inventory) & producible
    alike = np.eye(size, dtype=bool)
    if inventory.unstressed is not None and rules.stress is not False:
        alike = inventory.same
        edits[:, :size] = edits[:, :size] @ alike

    swaps, fuses = rules.metathesize, rules.coalesce
    pairs = PairEdits(
        implied_pairs(faithfulness, "Linearity") if swaps is None else swaps,
        implied_pairs(faithfulness, "Uniformity") if fuses is None else fuses,
        inventory,
        producible,
        alike,
    )
    return Gen(edits, tuple(dict.fromkeys(insertions)), rules.max_insertions, pairs)


def _union(classes: Iterable[Segment], inventory: Inventory) -> Bools:
    mask = np.zeros(len(inventory), bool)
    for segment in classes:
        mask |= members(segment, inventory)
    return mask


def declared_changes(rules: Sequence[Change], inventory: Inventory, producible: Bools) -> Bools:
    return fed(_single_changes(rules, inventory, producible), producible)


def _single_changes(rules: Sequence[Change], inventory: Inventory, producible: Bools) -> Bools:
    changes = np.eye(len(inventory), dtype=bool)
    for rule in rules:
        sources = _union(rule.sources, inventory)
        results = (members(rule.result, inventory) if rule.result else sources) & producible
        terms = rule.result.terms if rule.result and not rule.result.unless else ()
        columns = [
            inventory.column(term.name)
            if isinstance(term, Feature) and term.value in SIGNS
            else None
            for term in terms
        ]
        if not terms or None in columns:
            changes |= sources[:, None] & results
            continue
        # A result such as [-voice] sets those features and keeps the rest, as in a rule.
        named = np.isin(np.arange(len(inventory.features)), np.array(columns))
        for source in np.flatnonzero(sources & ~results).tolist():
            reachable = results & _needs_only(source, named, inventory)
            distances = np.where(reachable, inventory.distances[source], np.inf)
            changes[source] |= reachable & (distances == distances.min())
    return changes


def fed(changes: Bools, producible: Bools) -> Bools:
    """Let changes feed one another, so that one segment can both devoice and change its place."""
    changes = changes.copy()
    for via in np.flatnonzero(producible):
        changes |= changes[:, via, None] & changes[via]
    return changes


def _implied_changes(
    faithfulness: Sequence[Faithfulness], inventory: Inventory, producible: Bools
) -> Bools:
    """Let segments become one another if they are a minimal pair for the features named."""
    values, distances, size = inventory.values, inventory.distances, len(inventory)
    named = np.zeros(values.shape, bool)
    changes = np.zeros((size, size), bool)
    syllabic = inventory.plus("syllabic")
    for constraint in faithfulness:
        target = members(constraint.target or Segment(), inventory)
        for feature in constraint.features:
            named[:, inventory.columns(feature.name)] |= target[:, None]
        if constraint.kind == "Ident" and not constraint.features:
            changes |= target[:, None] & (syllabic[:, None] == syllabic)

    for source in np.flatnonzero(named.any(axis=1)).tolist():
        profiles = values[:, named[source]]
        present = producible | (np.arange(size) == source)
        like_source = present & (profiles == profiles[source]).all(axis=1)
        for result in np.flatnonzero(_needs_only(source, named[source], inventory)):
            like_result = present & (profiles == profiles[result]).all(axis=1)
            nearest = min(
                distances[source, like_result].min(initial=np.inf),
                distances[result, like_source].min(),
            )
            changes[source, result] |= distances[source, result] == nearest
    return changes


def _needs_only(source: int, named: Bools, inventory: Inventory) -> Bools:
    """Return the segments that reverse some named feature, and change nothing unrelated."""
    values = inventory.values
    # A feature that stops applying, as strident does from n to m, is not a change of its own.
    privative = (values >= 0).all(axis=0)
    differs = (values != values[source]) & (privative | (values * values[source] < 0))
    reversed_ = named & differs
    names = [standard_name(feature) for feature in inventory.features]
    allowed = np.tile(named, (len(values), 1))
    for column in np.flatnonzero(named):
        allowed[reversed_[:, column]] |= [name in companions(names[column]) for name in names]
    return np.asarray(reversed_.any(axis=1) & (allowed | ~differs).all(axis=1))
