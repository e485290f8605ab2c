"""Stating processes as a phonologist would, while they do the same to the words: `reworded`.

The shortest wording is often too bare to read: "anything becomes voiceless", where only obstruents
do. A class is therefore narrowed by the size principle: that is likeliest which minimises its price
plus the log of its size for each different segment seen in it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar, cast

import numpy as np

from phonolearn.jobs.lexicon.processes.classes import (
    ANY_SEGMENT,
    CONSONANTS,
    EVERYTHING,
    NO_TEST,
    VOWELS,
    C,
    V,
)
from phonolearn.jobs.lexicon.processes.drafts import (
    LEFT,
    RIGHT,
    TARGET,
    Drafter,
    DraftRule,
    ProcessDraft,
    Slot,
)
from phonolearn.jobs.lexicon.processes.growth import Grower, inserted, without
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.states import Rules, State, program_of
from phonolearn.notation.processes import ContextItem, Direction, Process, SkippedRun
from phonolearn.notation.tree import Feature, Mark, Segment

# A target's members are each seen to change, which is better evidence than standing nearby.
_TARGET_WEIGHT, _CONTEXT_WEIGHT = 2.0, 0.5
# An assimilation is taken to be general. Such a trigger, or a nasal, is what a reader expects.
_ASSIMILATING_WEIGHT, _EXPECTED = 0.4, -1.5
# For each feature by which a class only lacks something, as [-dorsal] does; or for having both
# vowels and consonants.
_AWKWARD = 1.5
_TRIES = 8
_Item = TypeVar("_Item", bound=ContextItem)


def reworded(grower: Grower, state: State) -> Rules:
    """Return the rules less any that only exceptions undergo, each in its best wording."""
    for number in reversed(range(len(state.rules))):
        rest = without(state.rules, number)
        derived = grower.derive(program_of(rest), state.prices, state.lexicon)
        if (
            not state.rules[number].given
            and not derived.mismatches[state.derived.mismatches == 0].any()
        ):
            state = grower.with_rules(state, rest)
    rules = state.rules
    for number, rule in enumerate(state.rules):
        if rule.draft:
            new = _InParadigms(grower, state, rules, number).best(rule.draft)
            rules = inserted(without(rules, number), number, replace(new, cost=rule.cost))
    return rules


class Wording(ABC):
    """A subclass has the words that one process must go on doing the same to."""

    def __init__(self, drafter: Drafter) -> None:
        self._drafter = drafter

    @abstractmethod
    def _does_the_same(self, rule: DraftRule) -> bool: ...

    @abstractmethod
    def _evidence(self, draft: ProcessDraft, tiers: list[int]) -> dict[Slot, list[int]]:
        """Return the different segments that stand in each slot where the process applies."""

    @abstractmethod
    def _is_heard(self, segment: int) -> bool: ...

    def best(self, draft: ProcessDraft) -> DraftRule:
        drafter, source = self._drafter, draft.change.source
        slots = [*([source] if source else []), *(slot for slot, _ in draft.tests)]
        steps = [step for slot in slots for step in slot.way if not step.asks]
        if draft.change.kind != "insertion":
            steps.insert(0, TARGET)
        seen = self._evidence(draft, [tier for slot in slots for tier in slot.path])
        draft = self._without_agreement(draft, seen)
        for slot in dict.fromkeys(steps):
            if slot not in (TARGET, source) and all(slot not in own.way for own, _ in draft.tests):
                continue
            draft = self._first(self._narrower(draft, slot, seen[slot]), draft)
            if slot == TARGET:
                draft = self._without_idle_tests(draft)
        # Only now that its trigger is worded may a change be seen to assimilate.
        if TARGET in steps and self._assimilates(draft):
            draft = self._first(self._narrower(draft, TARGET, seen[TARGET]), draft)
        draft = self._as_segments(draft)
        draft = self._first([draft._replace(direction=self._direction(draft))], draft)
        draft = self._first(self._in_clusters(draft, seen), draft)
        rule = drafter.rule(draft)
        plainer = (drafter.fixed(one, 0) for one in self._plainer(draft, rule.process))
        process = next(filter(self._does_the_same, plainer), rule).process
        return drafter.fixed(self._with_major_classes(process), 0)

    def _direction(self, draft: ProcessDraft) -> Direction:
        """A change at a distance is taken to see its own output, even if no word shows that."""
        change, classes = draft.change, self._drafter.classes
        if change.source and change.source.path != (EVERYTHING,):
            return change.direction
        pairs = np.array(self._drafter.rule(draft).compiled.undo).reshape(-1, 2)
        for slot, number in draft.tests if change.kind == "change" else ():
            new, old = classes.masks[number][pairs.T]
            if slot.path[:1] > (EVERYTHING,) and not slot.asks and (new != old).any():
                return "left to right" if slot.side == LEFT else "right to left"
        return ""

    def _in_clusters(
        self, draft: ProcessDraft, seen: dict[Slot, list[int]]
    ) -> Iterator[ProcessDraft]:
        """A consonant that is only ever lost beside others is taken to be lost on their account."""
        if draft.change.kind != "deletion" or draft.change.vowel or not seen[TARGET]:
            return
        classes, tests = self._drafter.classes, dict(draft.tests)
        sides = [Slot(side, (EVERYTHING,)) for side in (LEFT, RIGHT)]
        majors = [{classes.major[one] for one in seen[slot]} for slot in sides]
        consonant = classes.major[seen[TARGET][0]]
        if majors.count({consonant}) != 1:
            return
        slot = sides[majors.index({consonant})]
        if len(seen[slot]) > 1 and all(own.side != slot.side for own in tests):
            for target in (consonant, tests.get(TARGET, consonant)):
                wider = tests | {slot: consonant, TARGET: target}
                yield draft._replace(tests=tuple(sorted(wider.items())))

    def _without_agreement(self, draft: ProcessDraft, seen: dict[Slot, list[int]]) -> ProcessDraft:
        """A neighbour that agrees with the target may be only a nasal, say."""
        for slot, _ in draft.tests:
            if slot.asks in ("Place", "continuant") or (
                slot.asks == "Root" and len(seen[TARGET]) == 1
            ):
                tests = tuple(test for test in draft.tests if test[0] != slot)
                neighbour = slot._replace(asks="")
                others = self._narrower(
                    draft._replace(tests=tests), neighbour, seen[neighbour], True
                )
                draft = self._first(islice(others, _TRIES // 2), draft)
        return draft

    def _first(self, drafts: Iterable[ProcessDraft], otherwise: ProcessDraft) -> ProcessDraft:
        return next(
            (new for new in drafts if self._does_the_same(self._drafter.rule(new))), otherwise
        )

    def _with_major_classes(self, process: Process) -> Process:
        """Write [V,+high], though no consonant is high; and [-sonorant], though none is voiced."""
        classes = self._drafter.classes

        def marked(item: _Item) -> _Item:
            if not isinstance(item, Segment) or item.unless or V in item.terms:
                return item
            if not all(isinstance(term, Feature) for term in item.terms):
                return item
            vowels = not classes.bits(item) & ~classes.tiers[VOWELS].bits
            return cast(_Item, Segment((V, *item.terms))) if vowels else item

        if process.tier:
            return process
        before, after = (tuple(map(marked, side)) for side in (process.before, process.after))
        target, obstruent = tuple(map(marked, process.target)), Segment((Feature("sonorant", "-"),))
        match target:
            case [Segment(variables=[]) as one] if classes.inventory.plus("sonorant").any():
                if classes.bits(one) == classes.bits(obstruent):
                    target = (obstruent,)
        return replace(process, target=target, before=before, after=after)

    def _as_segments(self, draft: ProcessDraft) -> ProcessDraft:
        """Name the result if it is always one segment, since other features may go along."""
        pairs, classes = self._drafter.rule(draft).compiled.undo, self._drafter.classes
        if draft.change.kind != "change" or len({new for new, _ in pairs}) != 1:
            return draft
        (new, old), *others = pairs
        if (
            self._assimilates(draft)
            and classes.masks[dict(draft.tests).get(TARGET, NO_TEST)].sum() > 2
        ):
            return draft
        change = replace(
            draft.change, result=classes.listed[classes.itself[new]].segment, source=None
        )
        tests = dict(draft.tests) | ({} if others else {TARGET: classes.itself[old]})
        named = draft._replace(change=change, tests=tuple(sorted(tests.items())))
        rule = self._drafter.rule(named)
        return named if {*rule.compiled.undo} == {*pairs} and self._does_the_same(rule) else draft

    def _without_idle_tests(self, draft: ProcessDraft) -> ProcessDraft:
        """A narrower target may do the work of a test in the context."""
        for test in draft.tests[::-1]:
            new = draft._replace(tests=tuple(one for one in draft.tests if one != test))
            if test[0] != TARGET and self._does_the_same(self._drafter.rule(new)):
                draft = new
        return draft

    def _assimilates(self, draft: ProcessDraft) -> bool:
        triggers = self._drafter.assimilating(draft.change.result)
        return any(triggers[number] for slot, number in draft.tests if slot.path and not slot.asks)

    def _narrower(
        self, draft: ProcessDraft, slot: Slot, seen: list[int], any_cost: bool = False
    ) -> Iterator[ProcessDraft]:
        classes, tests, result = self._drafter.classes, dict(draft.tests), draft.change.result
        present, size = tests.get(slot, ANY_SEGMENT), len(classes.inventory)
        on_tier = classes.tier_masks[slot.path[-1] if slot.path else draft.change.tier]
        counted = on_tier.copy()
        needed, weight = [one for one in seen if one < size], _CONTEXT_WEIGHT * len(seen)
        if slot == TARGET:
            weight = len(seen) * (
                _ASSIMILATING_WEIGHT if self._assimilates(draft) else _TARGET_WEIGHT
            )
            if result and result.variables:
                # What already agrees undergoes the process too, though nothing shows it.
                undo = self._drafter.rule(draft).compiled.undo
                alike = [new for new, old in undo if old in seen]
                needed += [
                    one for one in alike if classes.masks[present, one] and self._is_heard(one)
                ]
            elif result and isinstance(result.terms[0], Feature):
                counted &= ~self._drafter.changes.members(result)
        fitting = (classes.member[size] == classes.member[size, present]) & classes.masks[
            :, needed
        ].all(axis=1)
        fitting[:ANY_SEGMENT] = False
        for major in classes.tier_masks[VOWELS : CONSONANTS + 1] & on_tier:
            if not classes.masks[present, major].any():
                fitting &= ~classes.masks[:, major].any(axis=1)
        sizes = np.maximum((classes.masks & counted).sum(axis=1), 1)
        scores = classes.costs + _AWKWARD * classes.absences + weight * np.log(sizes)
        if slot != TARGET:
            expected = self._drafter.triggers(result) & (sizes > 1)
            nasals = classes.inventory.plus("nasal") & classes.inventory.plus("consonantal")
            if len(slot.path) == 1 and not draft.change.vowel:
                expected |= (classes.masks == nasals).all(axis=1)
            mixed = (classes.masks @ classes.tier_masks[VOWELS : CONSONANTS + 1].T).all(axis=1)
            scores += np.where(expected, _EXPECTED, _AWKWARD * mixed)
        elif self._assimilates(draft):
            scores += _EXPECTED * (classes.masks != classes.inventory.plus("sonorant")).all(axis=1)
        if any_cost:
            scores[present] = np.inf
        elif slot != TARGET and (present == ANY_SEGMENT or slot == draft.change.source):
            fitting &= ~(classes.masks & counted & ~classes.masks[present]).any(axis=1)
            # Nothing has been asked of it, so it is only said to be a consonant or a vowel.
            is_major = [
                one.bits in (t.bits for t in classes.tiers[VOWELS : CONSONANTS + 1])
                for one in classes.listed
            ]
            fitting &= is_major
            scores = np.where(is_major, -1, scores) if slot.path[-1] == EVERYTHING else scores
        better = np.flatnonzero(fitting & (scores < scores[present] - 1e-6))
        for number in better[np.argsort(scores[better], kind="stable")][:_TRIES].tolist():
            yield draft._replace(tests=tuple(sorted((tests | {slot: number}).items())))

    def _plainer(self, draft: ProcessDraft, process: Process) -> Iterator[Process]:
        """Yield wordings of a process that skips by an unusual tier: with a list, and with `on`."""
        slots = [*([draft.change.source] if draft.change.source else []), *dict(draft.tests)]
        tiers = {tier for slot in slots for tier in slot.path}
        if max(tiers, default=EVERYTHING) <= CONSONANTS:
            return
        classes, items = self._drafter.classes, (*process.before, *process.after)

        def listed(item: ContextItem) -> ContextItem:
            if isinstance(item, SkippedRun) and item.segment.unless:
                return SkippedRun(Segment((C,)))
            if isinstance(item, Segment) and item.unless:
                return Segment((classes.symbols(classes.bits(item)), *item.variables))
            return item

        if classes.tiers[max(tiers)].bits & classes.tiers[VOWELS].bits:
            before, after = (tuple(map(listed, side)) for side in (process.before, process.after))
            yield replace(process, before=before, after=after)
        if len(tiers) == 1 and process.target and {Mark.MORPHEME, Mark.SYLLABLE}.isdisjoint(items):
            before, after = (
                tuple(item for item in side if not isinstance(item, SkippedRun))
                for side in (process.before, process.after)
            )
            yield replace(
                process, before=before, after=after, tier=classes.tiers[max(tiers)].segment
            )


class _InParadigms(Wording):
    def __init__(self, grower: Grower, state: State, rules: Rules, number: int) -> None:
        self._grower, self._state, self._number = grower, state, number
        self._rest = without(rules, number)
        super().__init__(grower.language.drafter)

    def _does_the_same(self, rule: DraftRule) -> bool:
        state, program = self._state, program_of(inserted(self._rest, self._number, rule))
        return not len(
            self._grower.derive(program, state.prices, state.lexicon).differs(state.derived)
        )

    def _evidence(self, draft: ProcessDraft, tiers: list[int]) -> dict[Slot, list[int]]:
        grower, state = self._grower, self._state
        others = list(dict.fromkeys(tier for tier in tiers if tier > CONSONANTS))
        frame = grower.language.frames.of(draft.change, others)
        with grower.holding(pinned=True):
            forms = grower.shortlists(state, self._rest)
        probe = self._drafter.rule(draft)
        sites = grower.sites(state, self._rest, self._number, probe, forms, frame)[0]
        columns = sites[:, at.SITE_HEAD :].T
        return {
            slot: np.unique(own).tolist() for slot, own in zip(frame.slots, columns, strict=True)
        }

    def _is_heard(self, segment: int) -> bool:
        return any(segment in form for form in self._grower.corpus.forms)
