"""Processes as the kernels take them: `compile_rule`, and `joined` for a cascade."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phonolearn.arrays import Bools
from phonolearn.engine.rules import Reads, Rule, Test
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.notation.changes import NO_SEGMENT

NOTHING = -1

_KINDS = {
    "change": at.CHANGE,
    "deletion": at.DELETION,
    "insertion": at.INSERTION,
    "metathesis": at.METATHESIS,
}
_DIRECTIONS = {"": at.AT_ONCE, "left to right": at.RIGHTWARDS, "right to left": at.LEFTWARDS}
_BARRED = {"": -1, "stem": 0, "affix": 1}
_EMPTY: Table = np.zeros(0, np.int32)


class Compiled(NamedTuple):
    code: Table
    undo: tuple[tuple[int, int], ...]
    """Each segment that the rule may write, with what it may have been. Either may be NOTHING."""


def compile_rule(rule: Rule) -> Compiled:
    process, size = rule.process, len(rule.tests[0].members) - 1
    results = np.broadcast_to(rule.results, (len(rule.results), size))
    makes = (results != NO_SEGMENT) & rule.tests[0].members[:size]
    end = at.HEAD + size + 1 + at.TEST_SIZE * len(rule.tests)
    tests, tables = [], []
    for test in rule.tests:
        tests += [test.reads, end, -1 if test.anchor is None else test.anchor, end + size + 1]
        tables += [test.members] if test.pairs is None else [test.members, test.pairs.ravel()]
        end += size + 1 if test.pairs is None else size + 1 + size * size
    head = [0] * at.HEAD
    head[at.SIZE], head[at.RESULTS] = end + results.size, end
    head[at.KIND], head[at.DIRECTION] = _KINDS[process.kind], _DIRECTIONS[process.direction]
    head[at.BARRED], head[at.OPTIONAL] = _BARRED[process.domain], process.optional
    head[at.JOINS], head[at.SOURCE] = rule.joins, -1 if rule.source is None else rule.source
    head[at.TESTS], head[at.RIGHT] = len(rule.tests), rule.right
    roles = at.JUST_BEFORE * _neighbours(rule.tests[1 : rule.right], size)
    roles += at.JUST_AFTER * _neighbours(rule.tests[rule.right :], size)
    roles[:size] += at.AS_TARGET * makes.any(axis=0)
    parts: list[ArrayLike] = [head, roles, tests, *tables, results.ravel()]
    code = np.concatenate(parts, dtype=np.int32, casting="unsafe")

    if rule.source is not None:
        makes &= rule.tests[rule.source].members[:size, None]
    old, new = np.nonzero(makes)[1], results[makes]
    if process.kind in ("deletion", "metathesis"):
        new = np.full_like(new, NOTHING)
    if process.kind in ("insertion", "metathesis"):
        old = np.full_like(old, NOTHING)
    return Compiled(code, tuple(dict.fromkeys(zip(new.tolist(), old.tolist(), strict=True))))


def _neighbours(tests: Sequence[Test], size: int) -> Bools:
    """Return which segments, or the edge, may stand next to the site on one side."""
    allowed = np.zeros(size + 1, bool)
    for test in tests:
        allowed |= test.members
        if test.reads is Reads.SEGMENT:
            return allowed
    return np.ones(size + 1, bool)


def joined(rules: Sequence[Compiled]) -> Table:
    return np.concatenate([_EMPTY, *(rule.code for rule in rules)])


def undoing(rules: Sequence[Compiled]) -> Table:
    pairs = dict.fromkeys(pair for rule in rules for pair in rule.undo)
    return np.array(list(pairs), np.int32).reshape(-1, 2)
