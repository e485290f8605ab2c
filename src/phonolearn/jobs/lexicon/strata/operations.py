"""GEN for a process: its own edits (`own_gen`), and the obvious `other_repairs`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.engine.gen import Change, GenRules, Insertion, declared_changes
from phonolearn.engine.rules import Rule
from phonolearn.induction.faithful import ANYTHING, CONSONANT, VOWEL
from phonolearn.notation.changes import NO_SEGMENT
from phonolearn.notation.classes import members
from phonolearn.notation.processes import ContextItem, OrEdge, Process
from phonolearn.notation.tree import (
    Feature,
    Mark,
    Segment,
    Symbols,
)
from phonolearn.phonology.inventory import Inventory


def united(rules: Sequence[GenRules]) -> GenRules:
    return GenRules(
        tuple(dict.fromkeys(one for own in rules for one in own.delete or ())),
        tuple(dict.fromkeys(one for own in rules for one in own.change or ())),
        tuple(dict.fromkeys(one for own in rules for one in own.insert or ())),
        max(own.max_insertions for own in rules),
    )


def edits_of(rule: Rule, inventory: Inventory) -> list[tuple[int, int]]:
    """List what the process can make of what. The last segment is ∅."""
    nothing, kind = len(inventory), rule.process.kind
    targets = np.flatnonzero(rule.tests[0].members[:-1]).tolist()
    if kind == "deletion":
        return [(old, nothing) for old in targets]
    source = None if rule.source is None else rule.tests[rule.source]
    fits = np.ones((nothing, len(rule.results)), bool)
    if source:
        fits &= source.members[:-1]
        if source.pairs is not None and source.anchor == 0:
            fits &= source.pairs
    if kind == "insertion":
        pairs = {(nothing, new) for new in rule.results[fits[0], 0].tolist()}
    else:
        pairs = {(old, new) for old in targets for new in rule.results[fits[old], old].tolist()}
    return sorted(pair for pair in pairs if pair[1] != NO_SEGMENT)


def listed(segments: Sequence[int], inventory: Inventory) -> Segment:
    return Segment((Symbols(tuple(inventory.symbols[one] for one in sorted(segments))),))


def bare(segment: Segment) -> Segment:
    return Segment(tuple(t for t in segment.terms if t not in segment.variables), segment.unless)


def own_gen(process: Process, edits: list[tuple[int, int]], inventory: Inventory) -> GenRules:
    target = next((bare(one) for one in process.target if isinstance(one, Segment)), ANYTHING)
    if process.kind == "deletion":
        return GenRules((target,), (), ())
    if process.kind == "insertion":
        made = _class_of([new for _, new in edits], inventory)
        at_edge = Mark.MORPHEME in (*process.before[-1:], *process.after[:1])
        return GenRules((), (), (Insertion(made, at_morpheme_edge=at_edge),))
    assert process.result is not None
    results = [process.result]
    if (terms := process.result.terms) == tuple(process.result.variables) and len(terms) == 1:
        name = process.result.variables[0].name
        results = [] if inventory.node(name) else [Segment((Feature(name, s),)) for s in "+-"]
    elif process.result.variables:
        results = []
    wanted: Bools = np.eye(len(inventory), dtype=bool)
    wanted[tuple(np.array(edits).T)] = True
    rules = tuple(Change((target,), result) for result in results)
    made_by = declared_changes(rules, inventory, np.ones(len(inventory), bool))
    if (made_by == wanted).all():
        return GenRules((), rules, ())
    return GenRules((), _spelt_out(edits, inventory), ())


def _class_of(segments: Sequence[int], inventory: Inventory) -> Segment:
    for one in (VOWEL, CONSONANT):
        if len(segments) > 1 and np.flatnonzero(members(one, inventory)).tolist() == segments:
            return one
    return listed(segments, inventory)


def _spelt_out(edits: list[tuple[int, int]], inventory: Inventory) -> tuple[Change, ...]:
    reach: dict[int, set[int]] = defaultdict(set)
    groups = defaultdict(list)
    for old, new in edits:
        reach[old] |= {old, new}
    for old, own in reach.items():
        groups[frozenset(own)].append(old)
    rules, onward = [], defaultdict(list)
    for own_set, sources in groups.items():
        if set(sources) == own_set:
            rules.append(Change(tuple(listed([one], inventory) for one in sources)))
        else:
            for old in sources:
                onward[own_set - {old}].append(old)
    for results, sources in onward.items():
        rules.append(Change((listed(sources, inventory),), listed(list(results), inventory)))
    return tuple(rules)


def other_repairs(
    process: Process, edits: list[tuple[int, int]], inventory: Inventory, fillers: tuple[int, int]
) -> GenRules:
    """Deleting the offender; and parting it from its neighbour, or from the edge of the word."""
    before, after = _neighbour(process.before[::-1]), _neighbour(process.after)
    if process.kind == "insertion":
        sides = [one for one in (after, before) if isinstance(one, Segment)]
        return GenRules(tuple(sides[:1]), (), ())
    target = process.target[0]
    assert isinstance(target, Segment)
    target, sources = bare(target), sorted({old for old, _ in edits})
    vowel = inventory.plus("syllabic")[sources]
    if vowel.all() and not inventory.plus("syllabic")[members(target, inventory)].all():
        target = VOWEL
    elif not vowel.any() and inventory.plus("syllabic")[members(target, inventory)].any():
        target = CONSONANT
    consonant, filler = (listed([one], inventory) for one in fillers)
    insertions = []
    if process.tier is None and (after or before):
        # A vowel parts two consonants, or one from the edge; a consonant does that for vowels.
        other = after or before
        left, right = (target, after) if after else (before, target)
        if not vowel.any():
            insertions.append(Insertion(filler, left, right))
        elif (
            not isinstance(other, Segment)
            or inventory.plus("syllabic")[members(other, inventory)].all()
        ):
            insertions.append(Insertion(consonant, left, right))
        elif _neighbour(process.after[-1:]) is Mark.WORD:
            insertions.append(Insertion(filler, CONSONANT, Mark.WORD))
    return GenRules(() if process.kind == "deletion" else (target,), (), tuple(insertions))


def _neighbour(outwards: Sequence[ContextItem]) -> Segment | Mark | None:
    for item in outwards:
        if item is Mark.WORD or item is Mark.SYLLABLE or isinstance(item, OrEdge):
            return Mark.WORD
        if item is not Mark.MORPHEME:
            return bare(item) if isinstance(item, Segment) else None
    return None
