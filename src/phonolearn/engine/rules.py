"""A process as tables over one inventory: `Rule`, made by `resolve`.

The exact `Cascade` and the compiled search for processes both run these tables.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Ints
from phonolearn.notation.changes import NO_SEGMENT, Changes
from phonolearn.notation.processes import ContextItem, OrEdge, Process, SkippedRun
from phonolearn.notation.tree import Mark, Segment


class Reads(IntEnum):
    SEGMENT = 0
    RUN = 1
    MORPHEME_EDGE = 2
    SYLLABLE_EDGE = 3


class Test(NamedTuple):
    """One part of a pattern."""

    reads: Reads
    members: Bools
    """With one more entry, last, for the edge of the word."""
    anchor: int | None = None
    """The earlier test with which it shares variables."""
    pairs: Bools | None = None
    """Which of the anchor's segments go with which of its own."""


class Rule(NamedTuple):
    process: Process
    tests: tuple[Test, ...]
    """The target; then the left context, read outwards; and then the right."""
    right: int
    """The first test of the right context. In metathesis that holds the second segment."""
    results: Ints
    """By source and target: the new segment. NO_SEGMENT where the rule does not apply."""
    source: int | None
    """The test whose segment picks the row of `results`, if there is more than one."""
    joins: int
    """Between morphemes, an insertion joins the left (-1) or the right (1), or an affix (0)."""


def resolve(process: Process, changes: Changes) -> Rule:
    tier = changes.members(process.tier or Segment())
    target = process.target[0] if process.target else Segment()
    assert isinstance(target, Segment)
    left = list(_on_tier(process.before[::-1], tier, changes))
    right = list(_on_tier((*process.target[1:], *process.after), tier, changes))
    parts = [(target, _reading(changes.members(target) & tier)), *left, *right]

    owners: dict[str, int] = {}
    classes, tests = [one for one, _ in parts], []
    for index, (segment, test) in enumerate(parts):
        for term in segment.variables:
            owner = owners.setdefault(term.variable, index)
            first = next(one for one in classes[owner].variables if one.variable == term.variable)
            pairs = changes.agreement(first, term)
            if owner == index:
                test = test._replace(members=test.members & np.append(pairs.diagonal(), False))
            else:
                pairs = pairs if test.pairs is None else pairs & test.pairs
                test = test._replace(anchor=owner, pairs=pairs)
        tests.append(test)

    result, size = process.result, len(tier)
    source = owners[result.variables[0].variable] if result and result.variables else None
    binder = None if source is None else classes[source]
    if result is None:
        results = np.arange(size)[None]
    elif process.kind == "insertion":
        results = changes.inserted(result, binder)[:, None]
    else:
        results = changes.table(result, binder)
        results = np.where(results == np.arange(size), NO_SEGMENT, results)
    joins = (process.before[-1:] == (Mark.MORPHEME,)) - (process.after[:1] == (Mark.MORPHEME,))
    return Rule(process, tuple(tests), 1 + len(left), results, source, joins)


def _reading(mask: Bools, reads: Reads = Reads.SEGMENT, *, edge: bool = False) -> Test:
    return Test(reads, np.concatenate((mask, [edge])))


def _on_tier(
    items: Sequence[ContextItem], tier: Bools, changes: Changes
) -> Iterator[tuple[Segment, Test]]:
    """Yield the tests of one side, each with the class that holds its variables."""
    plain, none = Segment(), np.zeros(len(tier), bool)
    skips = not tier.all()
    for item in items:
        if skips:
            yield plain, _reading(~tier, Reads.RUN)
        match item:
            case Segment():
                yield item, _reading(changes.members(item) & tier)
            case OrEdge(segment):
                yield plain, _reading(changes.members(segment) & tier, edge=True)
            case SkippedRun(segment):
                yield plain, _reading(changes.members(segment) | ~tier, Reads.RUN)
            case Mark.SKIP:
                yield plain, _reading(~none, Reads.RUN)
            case Mark.WORD:
                yield plain, _reading(none, edge=True)
            case Mark.MORPHEME:
                yield plain, _reading(none, Reads.MORPHEME_EDGE)
            case Mark.SYLLABLE:
                yield plain, _reading(none, Reads.SYLLABLE_EDGE)
