"""What a process's own description suggests: its `Seed`, of constraints and rules for GEN.

For A -> B / L _ R the markedness is *LAR, in each way that a constraint can say it, and the
faithfulness is to A against B. Costs are in features, and decide which are dropped first.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.engine.gen import Change, GenRules, Insertion, declared_changes
from phonolearn.engine.rules import Rule
from phonolearn.errors import InputError
from phonolearn.induction.faithful import ANYTHING, CONSONANT, VOWEL, against, changed, positional
from phonolearn.notation.changes import NO_SEGMENT
from phonolearn.notation.classes import members
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.processes import ContextItem, OrEdge, Process, Run
from phonolearn.notation.tree import (
    Constraint,
    Faithfulness,
    Feature,
    Item,
    Mark,
    Markedness,
    Segment,
    Symbols,
)
from phonolearn.phonology.inventory import Inventory

USUAL = 2.65
"""Faithfulness that costs more than this may not serve to merge strata, or it could mask opacity."""

_OPPOSITE = {"+": "-", "-": "+"}
_MOST_WORDINGS, _LONGEST_RUN = 12, 3
_SPECIFIC, _VALUED, _OWN_CLASS = 0.5, 1.1, 1.2


class Seed(NamedTuple):
    markedness: dict[Constraint, float]
    faithfulness: dict[Constraint, float]
    plain: list[Faithfulness]
    """What the process violates. A tableau needs these, even if nothing else does."""
    gen: GenRules
    repairs: GenRules
    """The obvious other ways to satisfy the markedness."""


def seed_of(rule: Rule, inventory: Inventory, fillers: tuple[int, int]) -> Seed | None:
    """`fillers` are the consonant and vowel that other repairs insert. GEN cannot swap: None."""
    process, edits = rule.process, _edits(rule, inventory)
    if process.kind == "metathesis" or not edits:
        return None
    markedness: dict[Constraint, float] = {}
    for tree, cost in _markedness(process, {old for old, _ in edits}, inventory):
        # Not every row of items is a constraint, and those that are not would not be read back.
        with suppress(InputError):
            markedness.setdefault(parse_constraint(str(tree), inventory), cost)
    plain = _plain(process, edits, inventory)
    repairs = _repairs(process, edits, inventory, fillers)
    faithfulness = _faithfulness(process, plain, edits, inventory)
    for kind, rules in (("Max", repairs.delete), ("Dep", repairs.insert)):
        if rules:
            for target in (CONSONANT, VOWEL):
                general = Faithfulness("Max" if kind == "Max" else "Dep", target=target)
                faithfulness.setdefault(general, 1.0)
    return Seed(markedness, faithfulness, plain, _gen(process, edits, inventory), repairs)


def united(rules: Sequence[GenRules]) -> GenRules:
    return GenRules(
        tuple(dict.fromkeys(one for own in rules for one in own.delete or ())),
        tuple(dict.fromkeys(one for own in rules for one in own.change or ())),
        tuple(dict.fromkeys(one for own in rules for one in own.insert or ())),
        max(own.max_insertions for own in rules),
    )


def _edits(rule: Rule, inventory: Inventory) -> list[tuple[int, int]]:
    """List what the process can make of what. The last segment is ∅."""
    nothing, kind = len(inventory), rule.process.kind
    targets = np.flatnonzero(rule.tests[0].members[:-1]).tolist()
    if kind == "deletion":
        return [(old, nothing) for old in targets]
    rows = (
        rule.results if rule.source is None else rule.results[rule.tests[rule.source].members[:-1]]
    )
    if kind == "insertion":
        pairs = {(nothing, new) for new in rows[:, 0].tolist()}
    else:
        pairs = {(old, new) for old in targets for new in rows[:, old].tolist()}
    return sorted(pair for pair in pairs if pair[1] != NO_SEGMENT)


def _listed(segments: Sequence[int], inventory: Inventory) -> Segment:
    return Segment((Symbols(tuple(inventory.symbols[one] for one in sorted(segments))),))


def _bare(segment: Segment) -> Segment:
    return Segment(tuple(t for t in segment.terms if t not in segment.variables), segment.unless)


def _negated(term: Feature) -> Feature:
    if term.variable:
        return Feature(term.name, term.variable if term.value[0] == "-" else "-" + term.variable)
    return Feature(term.name, _OPPOSITE[term.value])


def _shortest(segment: Segment, inventory: Inventory) -> Segment:
    """Drop the terms that the last one makes idle, but for those that say what kind it is."""
    mask = members(segment, inventory)
    if mask.sum() == 1 and not segment.variables:
        return _listed([int(mask.argmax())], inventory)
    for term in segment.terms[:-1]:
        fewer = replace(segment, terms=tuple(t for t in segment.terms if t is not term))
        major = isinstance(term, Feature) and (term.variable or term.name in ("V", "sonorant"))
        if not major and (members(fewer, inventory) == mask).all():
            segment = fewer
    return segment


def _offenders(
    process: Process, sources: set[int], inventory: Inventory
) -> Iterator[tuple[tuple[Item, ...], float]]:
    """List ways to describe what stands at the site before the process has applied."""
    result, target = process.result, next(iter(process.target), None)
    if not isinstance(target, Segment):
        yield (), 0
        # A copy needs a constraint against inserting anything else.
        for term in result.variables if result else ():
            major = VOWEL if any(VOWEL.terms[0] in one.terms for one in process.segments) else None
            yield (Segment((*(major or ANYTHING).terms, _negated(term))),), 1
        return
    if result is None:
        yield (target,), 0
        return
    signed = [t for t in result.terms if isinstance(t, Feature) and t.value not in ("", "0")]
    for term in signed:
        own = replace(target, terms=(*target.terms, _negated(term)))
        if members(own, inventory).any():
            yield (_shortest(own, inventory),), 0
    if result.variables:
        return
    if not (members(target, inventory) & members(result, inventory)).any():
        yield (target,), 0.1
    elif not target.unless:
        yield (replace(target, unless=result.terms),), 1
    if not target.variables:
        yield (_listed(sorted(sources), inventory),), 1.5


def _markedness(
    process: Process, sources: set[int], inventory: Inventory
) -> Iterator[tuple[Markedness, float]]:
    for site, cost in _offenders(process, sources, inventory):
        items: list[ContextItem | Item] = [*process.before, *site, *process.after]
        # A run at the outer end of a context says nothing.
        while items and (isinstance(items[0], Run) or items[0] is Mark.SKIP):
            items.pop(0)
        while items and (isinstance(items[-1], Run) or items[-1] is Mark.SKIP):
            items.pop()
        runs = {item.segment for item in items if isinstance(item, Run)}
        if len(runs) == 1 and process.tier is None and (tier := _tier(*runs, inventory)):
            solid = [item for item in items if not isinstance(item, Run)]
            seen = members(tier, inventory)
            if all((members(i, inventory) & seen).any() for i in solid if isinstance(i, Segment)):
                yield from _wordings(solid, tier, cost)
        yield from _wordings(items, process.tier, cost + 2 * len(runs))


def _tier(skipped: Segment, inventory: Inventory) -> Segment | None:
    """Return the tier on which a run of this class is not seen."""
    rest = ~members(skipped, inventory)
    for tier in (VOWEL, CONSONANT):
        if (members(tier, inventory) == rest).all():
            return tier
    if skipped.unless:
        return None if skipped.terms else Segment(skipped.unless)
    return Segment((), skipped.terms)


def _wordings(
    items: Sequence[ContextItem | Item], tier: Segment | None, cost: float
) -> Iterator[tuple[Markedness, float]]:
    choices: list[list[tuple[tuple[Item, ...], float]]] = []
    for item in items:
        match item:
            case OrEdge(segment):
                choices.append([((Mark.SYLLABLE,), 0), ((Mark.WORD,), 0.2), ((segment,), 0.2)])
            case Run(segment):
                lengths = (1, 0, *range(2, _LONGEST_RUN))
                choices.append([((Mark.SKIP,), -1), *(((segment,) * n, 0) for n in lengths)])
            case _:
                choices.append([((item,), 0)])
    wordings = [
        (tuple(item for own, _ in choice for item in own), sum(extra for _, extra in choice))
        for choice in islice(product(*choices), 4 * _MOST_WORDINGS)
    ]
    for parts, extra in sorted(wordings, key=lambda pair: pair[1])[:_MOST_WORDINGS]:
        yield Markedness(_tidy(parts, tier), tier), 3 + cost + extra


def _tidy(items: tuple[Item, ...], tier: Segment | None) -> tuple[Item, ...]:
    """Drop variables that stand alone and what the tier implies; write α before -α."""
    uses = defaultdict(list)
    for item in items:
        for term in item.variables if isinstance(item, Segment) else ():
            uses[term.variable].append(term)
    found = []
    for item in items:
        if isinstance(item, Segment):
            terms = []
            for term in item.terms:
                if isinstance(term, Feature) and (own := uses.get(term.variable)):
                    if len(own) == 2 and own[0].value.startswith("-"):
                        terms.append(_negated(term))
                    elif len(own) > 1:
                        terms.append(term)
                elif tier is None or term not in tier.terms or len(item.terms) == 1:
                    terms.append(term)
            item = Segment(tuple(terms), item.unless)
        found.append(item)
    return tuple(found)


def _plain(
    process: Process, edits: list[tuple[int, int]], inventory: Inventory
) -> list[Faithfulness]:
    if process.kind == "change" and process.result:
        named = [t.name for t in process.result.terms if isinstance(t, Feature) and t.value]
        if named == ["Root"]:
            return [Faithfulness("Ident")]
        if named:
            return [Faithfulness("Ident", (Feature(name),)) for name in named]
    return against(edits, inventory)


def _faithfulness(
    process: Process, plain: list[Faithfulness], edits: list[tuple[int, int]], inventory: Inventory
) -> dict[Constraint, float]:
    found: dict[Constraint, float] = {}
    target = next((_bare(one) for one in process.target if isinstance(one, Segment)), None)
    for one in plain:
        found[one] = 1
        general = replace(one, target=None)
        found.update((own, 1 + cost) for own, cost in positional(general, inventory))
        classes = [] if one.kind != "Ident" else [(CONSONANT, _SPECIFIC), (VOWEL, _SPECIFIC)]
        if one.kind == "Dep" and process.result and not process.result.variables:
            classes.append((process.result, _OWN_CLASS))
        for term in target.terms if target else ():
            if isinstance(term, Feature) and term.value in _OPPOSITE:
                classes += [(Segment((own,)), _OWN_CLASS) for own in (term, _negated(term))]
        if target and target.terms:
            classes.append((target, _OWN_CLASS + 0.1))
        for own, cost in classes:
            found.setdefault(replace(general, target=own), 1 + cost)
        for feature in one.features:
            if not inventory.node(feature.name):
                for sign in _OPPOSITE:
                    found[replace(one, features=(Feature(feature.name, sign),))] = 1 + _VALUED
    if process.kind == "change":
        for name in dict.fromkeys(n for edit in edits for n in changed(*edit, inventory)[:2]):
            found.setdefault(Faithfulness("Ident", (Feature(name),)), 1 + _SPECIFIC)
    return found


def _gen(process: Process, edits: list[tuple[int, int]], inventory: Inventory) -> GenRules:
    target = next((_bare(one) for one in process.target if isinstance(one, Segment)), ANYTHING)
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
    return _listed(segments, inventory)


def _spelt_out(edits: list[tuple[int, int]], inventory: Inventory) -> tuple[Change, ...]:
    reach, groups = defaultdict(set), defaultdict(list)
    for old, new in edits:
        reach[old] |= {old, new}
    for old, own in reach.items():
        groups[frozenset(own)].append(old)
    rules, onward = [], defaultdict(list)
    for own_set, sources in groups.items():
        if set(sources) == own_set:
            rules.append(Change(tuple(_listed([one], inventory) for one in sources)))
        else:
            for old in sources:
                onward[own_set - {old}].append(old)
    for results, sources in onward.items():
        rules.append(Change((_listed(sources, inventory),), _listed(list(results), inventory)))
    return tuple(rules)


def _repairs(
    process: Process, edits: list[tuple[int, int]], inventory: Inventory, fillers: tuple[int, int]
) -> GenRules:
    """Deleting the offender; and parting it from its neighbour, or from the edge of the word."""
    before, after = _neighbour(process.before[::-1]), _neighbour(process.after)
    if process.kind == "insertion":
        sides = [one for one in (after, before) if isinstance(one, Segment)]
        return GenRules(tuple(sides[:1]), (), ())
    target = process.target[0]
    assert isinstance(target, Segment)
    target, sources = _bare(target), sorted({old for old, _ in edits})
    vowel = inventory.plus("syllabic")[sources]
    if vowel.all() and not inventory.plus("syllabic")[members(target, inventory)].all():
        target = VOWEL
    elif not vowel.any() and inventory.plus("syllabic")[members(target, inventory)].any():
        target = CONSONANT
    insertions = []
    if process.tier is None and (before or after):
        left, right = (target, after) if after else (before, target)
        # A vowel parts two consonants, or a consonant from the edge, and the other way about.
        other = after or before
        hiatus = not isinstance(other, Segment) or other == VOWEL or VOWEL.terms[0] in other.terms
        filler = fillers[0] if vowel.all() and hiatus else fillers[1]
        insertions.append(Insertion(_listed([filler], inventory), left, right))
    return GenRules(() if process.kind == "deletion" else (target,), (), tuple(insertions))


def _neighbour(outwards: Sequence[ContextItem]) -> Segment | Mark | None:
    for item in outwards:
        if item is Mark.WORD or item is Mark.SYLLABLE or isinstance(item, OrEdge):
            return Mark.WORD
        if item is not Mark.MORPHEME:
            return _bare(item) if isinstance(item, Segment) else None
    return None
