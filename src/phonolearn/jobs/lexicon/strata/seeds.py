"""What a process's own description suggests: its `Seed`, of constraints and rules for GEN.

For A -> B / L _ R the markedness is *LAR, in each way that a constraint can say it, and the
faithfulness is to A against B. Costs are in features, and decide which are dropped first.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from phonolearn.engine.gen import GenRules
from phonolearn.engine.rules import Rule
from phonolearn.errors import InputError
from phonolearn.induction.faithful import (
    ANYTHING,
    CONSONANT,
    VOWEL,
    against,
    by_familiarity,
    changed,
    positional,
)
from phonolearn.jobs.lexicon.strata.operations import bare, edits_of, listed, other_repairs, own_gen
from phonolearn.notation.classes import members
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.processes import ContextItem, OrEdge, Process, SkippedRun
from phonolearn.notation.tree import (
    Constraint,
    Faithfulness,
    Feature,
    Item,
    Mark,
    Markedness,
    Segment,
    Term,
)
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory

USUAL = 2.45
"""Faithfulness that costs more may not serve to merge strata, since it could mask opacity."""

_OPPOSITE = {"+": "-", "-": "+"}
_MOST_WORDINGS, _LONGEST_RUN = 12, 3
_SPECIFIC, _VALUED, _OWN_CLASS, _FEATURE_CLASS = 0.5, 1.1, 1.3, 1.7
_MOST_FEATURES, _NARROWER = 10, 2.5
_ARTICULATORS = ("labial", "coronal", "dorsal", "anterior")


class Seed(NamedTuple):
    markedness: dict[Constraint, float]
    finer: dict[Constraint, float]
    """Markedness to try if that fails: for one feature of a node, or with one more neighbour."""
    faithfulness: dict[Constraint, float]
    plain: list[Faithfulness]
    """What the process violates. A tableau needs these, even if nothing else does."""
    gen: GenRules
    repairs: GenRules
    """The obvious other ways to satisfy the markedness."""


def seed_of(rule: Rule, inventory: Inventory, fillers: tuple[int, int]) -> Seed | None:
    """`fillers` are the consonant and vowel that other repairs insert. Metathesis has none."""
    process, edits = rule.process, edits_of(rule, inventory)
    if process.kind == "metathesis" or not edits:
        return None
    markedness = _readable(_markedness(process, edits, inventory), inventory)
    finer = _readable(_finer(process, markedness, edits, inventory), inventory)
    plain = _plain(process, edits, inventory)
    repairs = other_repairs(process, edits, inventory, fillers)
    faithfulness = _faithfulness(process, plain, edits, inventory)
    for kind, rules in (("Max", repairs.delete), ("Dep", repairs.insert)):
        if rules:
            for target in (CONSONANT, VOWEL):
                general = Faithfulness("Max" if kind == "Max" else "Dep", target=target)
                faithfulness.setdefault(general, 1.0)
    return Seed(markedness, finer, faithfulness, plain, own_gen(process, edits, inventory), repairs)


def _readable(
    trees: Iterable[tuple[Markedness, float]], inventory: Inventory
) -> dict[Constraint, float]:
    """Not every row of items is a constraint. Keep those that the notation reads back."""
    found: dict[Constraint, float] = {}
    for tree, cost in trees:
        with suppress(InputError):
            found.setdefault(parse_constraint(str(tree), inventory), cost)
    return found


def _finer(
    process: Process,
    markedness: dict[Constraint, float],
    edits: list[tuple[int, int]],
    inventory: Inventory,
) -> Iterator[tuple[Markedness, float]]:
    plainest = sorted(markedness.items(), key=lambda pair: pair[1])[:3]
    trees = [(tree, cost) for tree, cost in plainest if isinstance(tree, Markedness)]
    # Where no segment has just the place that is copied, the nearest agrees in part of it.
    for term in process.result.variables if process.result and process.target else ():
        under = inventory.columns(term.name)
        moved = np.any([inventory.values[old] != inventory.values[new] for old, new in edits], 0)
        names = by_familiarity([c for c in under if moved[c] and len(under) > 1], inventory)
        names.sort(key=lambda name: standard_name(name) not in _ARTICULATORS)
        for rank, name in enumerate(names[:_MOST_FEATURES]):
            for tree, cost in trees:
                items = tuple(_renamed(item, term, name) for item in tree.items)
                yield replace(tree, items=items), cost + _SPECIFIC + rank / 100
    # A process that leaves its own kind of site behind, as C -> ∅ / # _ does, is about clusters.
    for (tree, cost), one in product(trees, (CONSONANT, VOWEL)):
        yield replace(tree, items=(*tree.items, one)), cost + _NARROWER
        yield replace(tree, items=(one, *tree.items)), cost + _NARROWER


def _renamed(item: Item, variable: Feature, name: str) -> Item:
    if not isinstance(item, Segment):
        return item
    own = [term for term in item.variables if term.variable == variable.variable]
    terms = (
        Feature(name, t.value) if isinstance(t, Feature) and t in own else t for t in item.terms
    )
    return replace(item, terms=tuple(terms))


def _negated(term: Feature) -> Feature:
    if term.variable:
        return Feature(term.name, term.variable if term.value[0] == "-" else "-" + term.variable)
    return Feature(term.name, _OPPOSITE[term.value])


def _shortest(segment: Segment, inventory: Inventory) -> Segment:
    """Drop the terms that the last one makes idle, but for those that say what kind it is."""
    mask = members(segment, inventory)
    if mask.sum() == 1 and not segment.variables:
        return listed([int(mask.argmax())], inventory)
    for term in segment.terms[:-1]:
        fewer = replace(segment, terms=tuple(t for t in segment.terms if t is not term))
        major = isinstance(term, Feature) and (term.variable or term.name in ("V", "sonorant"))
        if not major and (members(fewer, inventory) == mask).all():
            segment = fewer
    return segment


def _offenders(
    process: Process, edits: list[tuple[int, int]], inventory: Inventory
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
        # If the target could change out of its class, it would satisfy the constraint in any form.
        both = sorted({one for edit in edits for one in edit})
        kept = [t for t in target.terms if members(Segment((t,)), inventory)[both].all()]
        if len(kept) < len(target.terms):
            majors = [one for one in (CONSONANT, VOWEL) if members(one, inventory)[both].all()]
            wider = tuple(dict.fromkeys([*(t for one in majors for t in one.terms), *kept]))
            yield from (((Segment((*wider, _negated(term))),), 0.2) for term in signed)
        return
    if not (members(target, inventory) & members(result, inventory)).any():
        yield (target,), 0.1
    elif not target.unless:
        yield (replace(target, unless=result.terms),), 1
    if not target.variables:
        yield (listed(sorted({old for old, _ in edits}), inventory),), 1.5


def _markedness(
    process: Process, edits: list[tuple[int, int]], inventory: Inventory
) -> Iterator[tuple[Markedness, float]]:
    for site, cost in _offenders(process, edits, inventory):
        items: list[ContextItem | Item] = [*process.before, *site, *process.after]
        # A run at the outer end of a context says nothing.
        while items and (isinstance(items[0], SkippedRun) or items[0] is Mark.SKIP):
            items.pop(0)
        while items and (isinstance(items[-1], SkippedRun) or items[-1] is Mark.SKIP):
            items.pop()
        runs = {item.segment for item in items if isinstance(item, SkippedRun)}
        if (
            len(runs) == 1
            and process.tier is None
            and (tier := _tier(min(runs, key=str), inventory))
        ):
            solid = [item for item in items if not isinstance(item, SkippedRun)]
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
            case SkippedRun(segment):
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
        for use in item.variables if isinstance(item, Segment) else ():
            uses[use.variable].append(use)
    found = []
    for item in items:
        if isinstance(item, Segment):
            terms: list[Term] = []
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
    target = next((bare(one) for one in process.target if isinstance(one, Segment)), None)
    for one in plain:
        found[one] = 1
        general = replace(one, target=None)
        found.update((own, 1 + cost) for own, cost in positional(general, inventory))
        classes = [] if one.kind != "Ident" else [(CONSONANT, _SPECIFIC), (VOWEL, _SPECIFIC)]
        if one.kind == "Dep" and process.result and not process.result.variables:
            classes.append((process.result, _OWN_CLASS))
        for term in target.terms if target else ():
            if isinstance(term, Feature) and term.value in _OPPOSITE:
                classes += [(Segment((own,)), _FEATURE_CLASS) for own in (term, _negated(term))]
        if target and target.terms:
            classes.append((target, _OWN_CLASS))
        for own, cost in classes:
            found.setdefault(replace(general, target=own), 1 + cost)
        for feature in one.features:
            if not inventory.node(feature.name):
                for sign in _OPPOSITE:
                    found[replace(one, features=(Feature(feature.name, sign),))] = 1 + _VALUED
    if process.kind == "change":
        for name in dict.fromkeys(n for edit in edits for n in changed(*edit, inventory)[:4]):
            found.setdefault(Faithfulness("Ident", (Feature(name),)), 1 + _SPECIFIC)
    return found
