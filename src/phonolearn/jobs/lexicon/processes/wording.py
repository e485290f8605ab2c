"""Stating processes as a phonologist would, while they do the same to the words: `reworded`.

The shortest wording is often too bare to read: "anything becomes voiceless", where only obstruents
do. A class is therefore narrowed by the size principle: that is likeliest which minimises its price
plus the log of its size for each different segment seen in it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from phonolearn.jobs.lexicon.processes.classes import ANY_SEGMENT, CONSONANTS, EVERYTHING, VOWELS, C
from phonolearn.jobs.lexicon.processes.drafts import TARGET, DraftRule, ProcessDraft, Slot
from phonolearn.jobs.lexicon.processes.growth import Grower, inserted, without
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.states import Rules, State, program_of
from phonolearn.notation.processes import ContextItem, Process, SkippedRun
from phonolearn.notation.tree import Feature, Mark, Segment

# A target's members are each seen to change, which is better evidence than standing nearby.
_TARGET_WEIGHT, _CONTEXT_WEIGHT = 2.0, 0.5
_TRIES = 4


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
            new = _Wording(grower, state, rules, number).best(rule.draft)
            rules = inserted(without(rules, number), number, replace(new, cost=rule.cost))
    return rules


class _Wording:
    def __init__(self, grower: Grower, state: State, rules: Rules, number: int) -> None:
        self._grower, self._state, self._number = grower, state, number
        self._rest, self._drafter = without(rules, number), grower.language.drafter

    def best(self, draft: ProcessDraft) -> DraftRule:
        drafter, source = self._drafter, draft.change.source
        slots = [*([source] if source else []), *(slot for slot, _ in draft.tests)]
        steps = [step for slot in slots for step in slot.way if not step.asks]
        if draft.change.kind != "insertion":
            steps.insert(0, TARGET)
        seen = self._evidence(draft, [tier for slot in slots for tier in slot.path])
        for slot in dict.fromkeys(steps):
            if slot not in (TARGET, source) and all(slot not in own.way for own, _ in draft.tests):
                continue
            narrower = self._narrower(draft, slot, seen[slot])
            draft = next((new for new in narrower if self._does_the_same(drafter.rule(new))), draft)
            if slot == TARGET:
                draft = self._without_idle_tests(draft)
        draft = self._as_segments(draft)
        # Harmony is taken to spread even where no word is long enough to show it.
        if draft.direction and not (source and source.path != (EVERYTHING,)):
            at_once = draft._replace(direction="")
            draft = at_once if self._does_the_same(drafter.rule(at_once)) else draft
        rule = drafter.rule(draft)
        plainer = (drafter.fixed(one, 0) for one in self._plainer(draft, rule.process))
        return next(filter(self._does_the_same, plainer), rule)

    def _as_segments(self, draft: ProcessDraft) -> ProcessDraft:
        """Name the result if only one segment changes, since other features may go along."""
        pairs = self._drafter.rule(draft).compiled.undo
        if draft.change.kind != "change" or len(pairs) != 1:
            return draft
        ((new, old),), classes = pairs, self._drafter.classes
        change = replace(
            draft.change, result=classes.listed[classes.itself[new]].segment, source=None
        )
        tests = dict(draft.tests) | {TARGET: classes.itself[old]}
        named = draft._replace(change=change, tests=tuple(sorted(tests.items())))
        return named if self._does_the_same(self._drafter.rule(named)) else draft

    def _without_idle_tests(self, draft: ProcessDraft) -> ProcessDraft:
        """A narrower target may do the work of a test in the context."""
        for test in draft.tests[::-1]:
            new = draft._replace(tests=tuple(one for one in draft.tests if one != test))
            if test[0] != TARGET and self._does_the_same(self._drafter.rule(new)):
                draft = new
        return draft

    def _does_the_same(self, rule: DraftRule) -> bool:
        state, program = self._state, program_of(inserted(self._rest, self._number, rule))
        return not len(
            self._grower.derive(program, state.prices, state.lexicon).differs(state.derived)
        )

    def _evidence(self, draft: ProcessDraft, tiers: list[int]) -> dict[Slot, list[int]]:
        """Return the different segments that stand in each slot where the process applies."""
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

    def _narrower(self, draft: ProcessDraft, slot: Slot, seen: list[int]) -> Iterator[ProcessDraft]:
        classes, tests, result = self._drafter.classes, dict(draft.tests), draft.change.result
        present, size = tests.get(slot, ANY_SEGMENT), len(classes.inventory)
        counted = classes.tier_masks[slot.path[-1] if slot.path else draft.change.tier].copy()
        needed, weight = [one for one in seen if one < size], _CONTEXT_WEIGHT * len(seen)
        if slot == TARGET:
            weight = _TARGET_WEIGHT * len(seen)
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
        on_tier = classes.tier_masks[slot.path[-1] if slot.path else draft.change.tier]
        fitting &= ~(classes.masks & on_tier & ~classes.masks[present]).any(axis=1)
        fitting[:ANY_SEGMENT] = False
        scores = classes.costs + weight * np.log(
            np.maximum((classes.masks & counted).sum(axis=1), 1)
        )
        if slot != TARGET and (present == ANY_SEGMENT or slot == draft.change.source):
            # Nothing has been asked of it, so it is only said to be a consonant or a vowel.
            major = [
                one.bits in (t.bits for t in classes.tiers[VOWELS : CONSONANTS + 1])
                for one in classes.listed
            ]
            fitting &= major
            scores = np.where(major, -1, scores) if slot.path[-1] == EVERYTHING else scores
        better = np.flatnonzero(fitting & (scores < scores[present] - 1e-6))
        for number in better[np.argsort(scores[better], kind="stable")][:_TRIES].tolist():
            yield draft._replace(tests=tuple(sorted((tests | {slot: number}).items())))

    def _is_heard(self, segment: int) -> bool:
        return any(segment in form for form in self._grower.corpus.forms)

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
