"""Applying ordered processes to a word: `Cascade`, and the `Derivation`s that it gives.

This is the exact meaning of a list of processes. Every segment stays in its morpheme throughout,
so each step of a derivation has the word's boundaries.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from phonolearn.engine.grammar import Grammar
from phonolearn.engine.rules import Reads, Rule, resolve
from phonolearn.errors import TooLargeError, located
from phonolearn.notation.changes import NO_SEGMENT, Changes
from phonolearn.notation.processes import Process
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.syllables import Syllabifier

MAX_VARIANTS = 4_096

Morphs = tuple[Form, ...]


class ChangedSite(NamedTuple):
    """One application: `old` became `new`, in the morph numbered `morph`."""

    at: int
    """How many segments of the step's input come before it."""
    old: Form
    new: Form
    morph: int


class Step(NamedTuple):
    """The word after one process. It has no sites if the process left it alone."""

    morphs: Morphs
    sites: tuple[ChangedSite, ...] = ()
    declined: tuple[ChangedSite, ...] = ()
    """Where an optional process could have applied, and did not."""

    @property
    def form(self) -> Form:
        return sum(self.morphs, ())


class Derivation(NamedTuple):
    underlying: Morphs
    steps: tuple[Step, ...]
    """One for each process, in order."""

    def before(self, process: int) -> Morphs:
        """Return the input to the process with this number."""
        return self.steps[process - 1].morphs if process else self.underlying

    @property
    def morphs(self) -> Morphs:
        return self.before(len(self.steps))

    @property
    def form(self) -> Form:
        return sum(self.morphs, ())


class _Word(NamedTuple):
    segments: Form
    owners: tuple[int, ...]
    """Each segment's morph."""

    def edited(self, at: int, site: ChangedSite) -> "_Word":
        end = at + len(site.old)
        owners = self.owners
        if len(site.old) != len(site.new):
            owners = (*owners[:at], *[site.morph for _ in site.new], *owners[end:])
        return _Word(self.segments[:at] + site.new + self.segments[end:], owners)


class Cascade:
    """`stems` says of each morph of an input whether it is a stem."""

    def __init__(
        self,
        processes: Sequence[Process],
        inventory: Inventory,
        syllabifier: Syllabifier | None = None,
    ) -> None:
        self.processes, self.inventory = tuple(processes), inventory
        self._syllabifier = syllabifier or Grammar({}).syllabifier(inventory)
        self._breaks = lru_cache(maxsize=4_096)(self._find_breaks)
        changes = Changes(inventory)
        self.rules: list[Rule] = []
        for process in processes:
            with located(f'in "{process}"'):
                self.rules.append(resolve(process, changes))
        self._targets = [_targets(rule) for rule in self.rules]
        self._sieves = [one.search for one in map(_sieve, self.rules, self._targets)]

    def derive(self, morphs: Sequence[Form], stems: Sequence[bool]) -> Derivation:
        """Return the derivation in which even the optional processes apply wherever they can."""
        last = underlying = tuple(morphs)
        steps, idle, text = [], Step(last), self._text(last)
        for number, sieve in enumerate(self._sieves):
            steps.append(next(self.steps(number, last, stems)) if sieve(text) else idle)
            if steps[-1].sites:
                last = steps[-1].morphs
                idle, text = Step(last), self._text(last)
        return Derivation(underlying, tuple(steps))

    def variants(self, morphs: Sequence[Form], stems: Sequence[bool]) -> list[Derivation]:
        """Return every derivation, that of `derive` first. An optional site may apply or not."""
        fullest = self.derive(morphs, stems)
        pairs = zip(fullest.steps, self.processes, strict=True)
        if not any(step.sites and own.optional for step, own in pairs):
            return [fullest]
        found = [Derivation(tuple(morphs), ())]
        for number in range(len(self.rules)):
            earlier, found = found, []
            for one in earlier:
                for step in self.steps(number, one.morphs, stems):
                    found.append(Derivation(one.underlying, (*one.steps, step)))
                    if len(found) > MAX_VARIANTS:
                        raise TooLargeError(
                            f'"{self.inventory.spell(sum(morphs, ()), "")}" has over '
                            f"{MAX_VARIANTS:,} variants.\nNarrow the optional processes."
                        )
        return found

    def steps(self, number: int, morphs: Morphs, stems: Sequence[bool]) -> Iterator[Step]:
        """Yield each outcome of one process, the fullest first."""
        rule, targets, form = self.rules[number], self._targets[number], sum(morphs, ())
        if not form:
            yield Step(morphs)
            return
        kind, direction = rule.process.kind, rule.process.direction
        given = _Word(form, tuple([m for m, morph in enumerate(morphs) for _ in morph]))
        places = [at for at, one in enumerate(form) if targets is None or one in targets]
        if kind == "insertion":
            places.append(len(form))
        # From the right, an edit leaves the places still to be tried where they were.
        if direction != "left to right":
            places.reverse()
        pending: list[tuple[int, _Word, tuple[ChangedSite, ...], tuple[ChangedSite, ...]]] = [
            (0, given, (), ())
        ]
        while pending:
            start, word, made, declined = pending.pop()
            for turn in range(start, len(places)):
                place = at = places[turn]
                if kind == "metathesis" and made and abs(made[-1].at - place) < 2:
                    continue
                if direction == "left to right":
                    at += len(word.segments) - len(form)
                site = self._site(rule, word if direction else given, at, stems)
                if site is None:
                    continue
                site = site._replace(at=place)
                if rule.process.optional:
                    pending.append((turn + 1, word, made, (*declined, site)))
                word, made = word.edited(at, site), (*made, site)
            parts = _parted(word, len(morphs)) if made else morphs
            yield Step(parts, tuple(sorted(made)), tuple(sorted(declined)))

    def _site(self, rule: Rule, word: _Word, at: int, stems: Sequence[bool]) -> ChangedSite | None:
        kind, segments = rule.process.kind, word.segments
        inserts = kind == "insertion"
        morph = _joined(rule, word, at, stems) if inserts else word.owners[at]
        if rule.process.domain and stems[morph] != (rule.process.domain == "stem"):
            return None
        target = 0 if inserts else segments[at]
        matched = {0: target}
        if not (
            self._matches(rule, word, range(1, rule.right), at - 1, -1, matched)
            and self._matches(
                rule, word, range(rule.right, len(rule.tests)), at + (not inserts), 1, matched
            )
        ):
            return None
        if kind == "deletion":
            return ChangedSite(at, (target,), (), morph)
        if kind == "metathesis":
            pair = segments[at : at + 2]
            return ChangedSite(at, pair, pair[::-1], morph) if pair[0] != pair[1] else None
        new = int(rule.results[0 if rule.source is None else matched[rule.source], target])
        return (
            None
            if new == NO_SEGMENT
            else ChangedSite(at, () if inserts else (target,), (new,), morph)
        )

    def _matches(
        self, rule: Rule, word: _Word, tests: range, at: int, step: int, matched: dict[int, int]
    ) -> bool:
        """Find the nearest match of one side, reading outwards from `at`."""
        segments, edge = word.segments, len(self.inventory)
        for number in tests:
            test, inside = rule.tests[number], 0 <= at < len(segments)
            if test.reads is Reads.SEGMENT:
                matched[number] = segment = segments[at] if inside else edge
                if not test.members[segment]:
                    return False
                if test.pairs is not None and not test.pairs[matched[test.anchor or 0], segment]:
                    return False
                at += step
            elif test.reads is Reads.RUN:
                while not self._matches(
                    rule, word, range(number + 1, tests.stop), at, step, matched
                ):
                    if not (0 <= at < len(segments) and test.members[segments[at]]):
                        return False
                    at += step
                return True
            elif 0 < (gap := at + (step < 0)) < len(segments):
                if test.reads is Reads.MORPHEME_EDGE and word.owners[gap - 1] == word.owners[gap]:
                    return False
                if test.reads is Reads.SYLLABLE_EDGE and not self._breaks(segments)[gap]:
                    return False
        return True

    def _text(self, morphs: Morphs) -> str:
        edge = chr(len(self.inventory))
        return f"{edge}{''.join(map(chr, sum(morphs, ())))}{edge}"

    def _find_breaks(self, form: Form) -> list[bool]:
        return list(self._syllabifier.breaks(np.array(form), np.zeros(len(form), np.int64)))


def _targets(rule: Rule) -> frozenset[int] | None:
    """Return the segments that a rule may affect, or None if it inserts."""
    if rule.process.kind == "insertion":
        return None
    affected = rule.tests[0].members[:-1] & (rule.results != NO_SEGMENT).any(axis=0)
    return frozenset(np.flatnonzero(affected).tolist())


def _sieve(rule: Rule, targets: frozenset[int] | None) -> re.Pattern[str]:
    """Return a pattern that any word with a site matches, so that most words are soon passed over.

    It has a character for each segment, and asks only of the target and the segments beside it.
    """

    def one_of(members: Iterable[int]) -> str:
        return f"[{re.escape(text)}]" if (text := "".join(map(chr, members))) else "(?!)"

    sides = []
    for tests in (rule.tests[1 : rule.right], rule.tests[rule.right :]):
        solid = [test for test in tests if test.reads in (Reads.SEGMENT, Reads.RUN)]
        near = takewhile(lambda test: test.reads is Reads.SEGMENT, solid)
        sides.append([one_of(np.flatnonzero(test.members).tolist()) for test in near])
    target = "" if targets is None else one_of(sorted(targets))
    return re.compile("".join([*sides[0][::-1], target, *sides[1]]))


def _joined(rule: Rule, word: _Word, at: int, stems: Sequence[bool]) -> int:
    """Return the morph that a segment inserted before position `at` belongs to."""
    left, right = word.owners[max(at - 1, 0)], word.owners[min(at, len(word.owners) - 1)]
    if rule.joins:
        return left if rule.joins < 0 else right
    return left if stems[right] and not stems[left] else right


def _parted(word: _Word, morphs: int) -> Morphs:
    parts: list[list[int]] = [[] for _ in range(morphs)]
    for segment, owner in zip(word.segments, word.owners, strict=True):
        parts[owner].append(segment)
    return tuple(map(tuple, parts))
