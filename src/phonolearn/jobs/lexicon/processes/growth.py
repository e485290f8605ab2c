"""Shortening an analysis step by step: `Grower` adds, prunes, refits and reorders processes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS
from phonolearn.jobs.lexicon.processes.drafts import TARGET, DraftChange, DraftRule, ProcessDraft
from phonolearn.jobs.lexicon.processes.frames import OTHER_TIERS, Frame
from phonolearn.jobs.lexicon.processes.kernels import fitting
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.repairs import Edit, setting
from phonolearn.jobs.lexicon.processes.states import Problem, Rules, Scorer, State, program_of
from phonolearn.notation.processes import Direction
from phonolearn.notation.tree import Feature

_MOST_SITES = 16_384
_REMEMBERED, _RECALLED = 6, 6
_WORDS_READ, _BATCH = 8, 3
# A change that has failed to mend a word is this much as likely to be tried for it again.
_FADING, _FADED = 0.4, 0.1
# In hundredths: how far behind a form may stay and still count, and a proposal and still be pruned.
_SLACK, _HOPE = 300, 800
_DIRECTIONS: tuple[Direction, ...] = ("", "left to right", "right to left")


class ContextOption(NamedTuple):
    change: DraftChange
    errors: list[int]
    """For each word that it helps, a hash of what is derived and what should be."""
    edit: Edit
    varies: bool


class Grower(Scorer):
    def __init__(self, problem: Problem, rng: Random) -> None:
        super().__init__(problem)
        self.rng = rng
        self.limit = math.inf
        """The work after which nothing more is added."""
        self.goal = math.inf
        """The length to beat. Growth stops if mending every word would not be enough."""
        self.library: dict[DraftChange, dict[ProcessDraft, float]] = {}
        """The drafts that have helped, each with how far down the cascade it stood."""
        self._failures: dict[DraftChange, Counter[int]] = defaultdict(Counter)
        self._fails = np.zeros(_MOST_SITES, np.int64)
        self._sites: dict[int, Table] = {}
        member = self.language.drafter.classes.member
        self._sums = np.zeros((fitting.SUMS, max(member.shape)), np.int32)

    def grown(self, state: State, patience: int, avoid: Sequence[DraftChange] = ()) -> State:
        """Add the best of a few proposals, until so many batches in a row have failed.

        The first to be added is none of the changes to `avoid`.
        """
        failed, shortlists = 0, None
        while state.wrong and failed < patience and self.spent < self.limit:
            mended = state.length - state.derived.mismatches.sum()
            if self.language.steering.only_given or mended > self.goal + _HOPE:
                break
            if shortlists is None:
                shortlists = self.shortlists(state, state.rules, deep=self.rng.random() < 0.3)
                possible = self._options(state, shortlists)
            options = self._drawn(possible, avoid)
            if not options and failed:
                break
            proposed = [] if failed else list(self._recalled(state, possible, avoid))
            if any(new.length < state.length for new, _ in proposed):
                options = options[:1]
            proposed += [new for one in options for new in self._proposed(state, shortlists, one)]
            for new, place in proposed:
                if new.length < state.length:
                    self.remember(new, place)
            best = min(proposed, key=lambda pair: pair[0].length, default=None)
            new = state if best is None else self.pruned(self._redirected(*best), keep=best[1])
            if new.length < state.length:
                state = self._shorter(new, self.with_rules(new, new.rules, deep=True))
                failed, shortlists, avoid = 0, None, ()
            else:
                failed += 1
                for option in options:
                    self._failures[option.change].update(option.errors)
        return state

    def remember(self, state: State, number: int) -> None:
        if draft := state.rules[number].draft:
            drafts = self.library.setdefault(draft.change, {})
            drafts.pop(draft, None)
            drafts[draft] = (number + 0.5) / len(state.rules)
            if len(drafts) > _REMEMBERED:
                del drafts[next(iter(drafts))]

    def pruned(self, state: State, keep: int = -1) -> State:
        """Remove each process that does not pay for itself, but for the one numbered `keep`."""
        for number in reversed(range(len(state.rules))):
            if number != keep and not state.rules[number].given:
                state = self._shorter(state, self.if_near(state, without(state.rules, number)))
        return state

    def polished(self, state: State) -> State:
        """Reconsider the forms, and each process's context, direction and place."""
        while True:
            before = state
            state = self._shorter(state, self.with_rules(state, state.rules, deep=True))
            state = self.pruned(self._shorter(state, self.with_affixes(state)))
            state = self._combined(state)
            for number in range(len(state.rules)):
                state = self.refitted(state, number, number)
                if state.wrong:
                    state = self._retiered(self._redirected(state, number), number)
                    state = self._moved(state, number)
            if state.length > before.length - 50 or self.spent >= self.limit:
                for number in range(len(state.rules)):
                    self.remember(state, number)
                return state

    def refitted(self, state: State, number: int, place: int, slack: int = 0) -> State:
        """Find a process's context afresh, at a place among the others."""
        draft, rest = state.rules[number].draft, without(state.rules, number)
        if draft is None:
            return state
        shortlists, best = self.shortlists(state, rest), None
        for new in self._fitted(
            state, rest, place, shortlists, draft, self._tiers_for(state, number)
        ):
            if new != draft or place != number:
                rules = inserted(rest, place, self.language.drafter.rule(new))
                found = self.if_near(state, rules, slack)
                best = found if best is None else self._shorter(best, found)
        return best if best and best.length < state.length + slack else state

    @staticmethod
    def _shorter(state: State, other: State | None) -> State:
        return other if other and other.length < state.length else state

    def _combined(self, state: State) -> State:
        """Make one process of two that make the same change, or that share a context."""
        drafts = [(number, rule.draft) for number, rule in enumerate(state.rules) if rule.draft]
        for (first, one), (second, other) in combinations(drafts, 2):
            if both := _union(one, other):
                rest = without(without(state.rules, second), first)
                place = self.rng.choice((first, second - 1))
                rules = inserted(rest, place, self.language.drafter.rule(both))
                new = self.refitted(self.with_rules(state, rules), place, place)
                if new.length < state.length:
                    return new
        return state

    def _redirected(self, state: State, number: int) -> State:
        rule = state.rules[number]
        if rule.draft is None or not (state.wrong and (rule.draft.tests or rule.draft.direction)):
            return state
        sides = {slot.side for slot, _ in rule.draft.tests if slot.path}
        for direction, side in zip(_DIRECTIONS, (0, -1, 1), strict=True):
            if direction != rule.draft.direction and (side in sides or not direction):
                new = self.language.drafter.rule(rule.draft._replace(direction=direction))
                rules = inserted(without(state.rules, number), number, new)
                state = self._shorter(state, self.if_near(state, rules, doubt=0))
        return state

    def _retiered(self, state: State, number: int) -> State:
        """A fit looks along only a few tiers, so try a process that skips on each of the others."""
        draft, rest, best = state.rules[number].draft, without(state.rules, number), state
        for tier in self._tiers_for(state, number):
            new = draft and self.language.repairs.retiered(draft, tier)
            if not new:
                break
            rules = inserted(rest, number, self.language.drafter.rule(new))
            best = self._shorter(best, self.if_near(state, rules, doubt=0))
        return best

    def _moved(self, state: State, number: int) -> State:
        """Move a process if that changes the wrong words for the better."""
        rule, rest, best = state.rules[number], without(state.rules, number), state
        for place in range(len(state.rules)):
            if not rule.given and place != number:
                best = self._shorter(
                    best, self.if_near(state, inserted(rest, place, rule), doubt=0)
                )
        return best

    def _options(self, state: State, shortlists: Table) -> list[ContextOption]:
        """Return the changes that would mend some of the wrong words."""
        corpus, rng, repairs = self.corpus, self.rng, self.language.repairs
        # Under a stem's other forms, the changes run the other way.
        other, layer = state.lexicon.copy(), corpus.layers[0]
        sizes = (shortlists[:, :, at.COST] < at.FAR).sum(axis=1).tolist()
        for group in np.flatnonzero(shortlists[:, 0, at.ERRORS]).tolist():
            rank = min(1 + int(rng.expovariate(0.8)), sizes[group] - 1)
            other[layer.morphemes[group]] = shortlists[group, rank, at.ENTRY_FORM :]
        options: dict[DraftChange, ContextOption] = {}
        edits = []
        for derived in (state.derived, self.derive(state.program, state.prices, other)):
            wrong = np.flatnonzero(derived.mismatches).tolist()
            for word in rng.sample(wrong, min(len(wrong), _WORDS_READ)):
                error = derived.form(word), corpus.forms[word]
                varies = corpus.words[word, at.CHOICE] < length.hundredths(length.IDLE_CHOICE)
                for edit in repairs.edits(*error):
                    edits.append((edit, hash(error)))
                    for change in edit.changes:
                        if (option := options.get(change)) is None:
                            option = options[change] = ContextOption(change, [], edit, varies)
                        option.errors.append(edits[-1][1])
        for _ in range(min(len(edits) - 1, 3)):
            (first, _), (second, _) = rng.sample(edits, 2)
            for change in repairs.merged(first[:2], second[:2]):
                errors = [own for edit, own in edits if edit[:2] in (first[:2], second[:2])]
                options.setdefault(change, ContextOption(change, errors, first, False))
        self.spent += 150_000
        return list(options.values())

    def _drawn(
        self, options: list[ContextOption], avoid: Sequence[DraftChange]
    ) -> list[ContextOption]:
        """Draw a batch, by how many words each would mend and by its price."""
        drawn = []
        for option in options:
            votes: float = len(option.errors)
            if failures := self._failures.get(option.change):
                votes = sum([_FADING ** failures.get(error, 0) for error in option.errors])
            if votes > _FADED and option.change not in avoid:
                odds = votes**1.5 * math.exp(-option.change.cost / 1.5)
                drawn.append((self.rng.expovariate(odds), option))
        return [option for _, option in sorted(drawn, key=lambda pair: pair[0])[:_BATCH]]

    def _proposed(
        self, state: State, shortlists: Table, option: ContextOption
    ) -> Iterator[tuple[State, int]]:
        rng, change = self.rng, option.change
        place = len(state.rules) if rng.random() < 0.4 else rng.randint(0, len(state.rules))
        bare = ProcessDraft(
            change, (), change.direction, bool(option.varies and rng.random() < 0.7)
        )
        tiers = self.language.repairs.tiers(*option.edit[:2])
        for draft in self._fitted(state, state.rules, place, shortlists, bare, tiers, _HOPE):
            yield from self._added(state, place, self.language.drafter.rule(draft))

    def _recalled(
        self, state: State, options: list[ContextOption], avoid: Sequence[DraftChange]
    ) -> Iterator[tuple[State, int]]:
        """Try drafts that have helped before, which is far quicker than fitting new ones."""
        present = [rule.draft for rule in state.rules]
        known = [
            (self.rng.expovariate(len(option.errors) * math.exp(-rule.cost / 400)), rule, depth)
            for option in options
            if option.change not in avoid
            for draft, depth in self.library.get(option.change, {}).items()
            if draft not in present and (rule := self.language.drafter.rule(draft))
        ]
        size = len(state.rules)
        for _, rule, depth in sorted(known, key=lambda one: one[0])[:_RECALLED]:
            for place in dict.fromkeys((round(depth * size), self.rng.randint(0, size))):
                yield from self._added(state, place, rule)

    def _added(self, state: State, place: int, rule: DraftRule) -> Iterator[tuple[State, int]]:
        """Yield the analysis with a rule, if that helps so much that others might now go."""
        slack = min(_HOPE, rule.cost - _SLACK)
        new = self.if_near(state, inserted(state.rules, place, rule), slack, doubt=_SLACK // 2)
        if new and new.length < state.length + slack:
            yield new, place

    def _tiers_for(self, state: State, number: int) -> list[int]:
        undo = state.rules[number].compiled.undo
        gap = len(self.language.inventory)
        new, old = (gap if one < 0 else one for one in self.rng.choice(undo or [(-1, -1)]))
        return self.language.repairs.tiers(old, new)

    def _fitted(
        self,
        state: State,
        rules: Rules,
        place: int,
        shortlists: Table,
        draft: ProcessDraft,
        tiers: Sequence[int],
        worst: int = at.FAR,
    ) -> list[ProcessDraft]:
        """Return contexts for a draft's change, from its own and from some sites that it mends."""
        drafter, change = self.language.drafter, draft.change
        slots = [*([change.source] if change.source else []), *(slot for slot, _ in draft.tests)]
        own = [tier for slot in slots for tier in slot.path if tier > CONSONANTS]
        drawn = [
            tiers[int(len(tiers) * self.rng.random() ** 2)] for _ in range(OTHER_TIERS) if tiers
        ]
        frame = self.language.frames.of(change, list(dict.fromkeys([*own, *drawn]))[:OTHER_TIERS])
        probe = drafter.rule(draft._replace(tests=()))
        sites, candidates = self.sites(state, rules, place, probe, shortlists, frame)
        costs = drafter.class_costs(change.kind, change.result)
        found: dict[ProcessDraft, int] = {}
        for seed, tests in self._starts(draft, frame, sites):
            classes = (frame.table, frame.ties, drafter.classes.member, costs)
            score = fitting.fit(
                sites, candidates, *classes, seed, tests, self._fails, self._sums, self.work
            )
            self.charge(10_000)
            if score + probe.cost < worst:
                used = sorted(
                    (frame.slots[i], int(tests[i])) for i in np.flatnonzero(tests).tolist()
                )
                found[draft._replace(tests=tuple(used))] = score
        least = min(found.values(), default=0)
        return [draft for draft, score in found.items() if score <= least + _HOPE]

    def _starts(
        self, draft: ProcessDraft, frame: Frame, sites: Table
    ) -> Iterator[tuple[int, Table]]:
        """Yield contexts to descend from, each with a site that it must go on matching, or -1."""
        rng, classes = self.rng, self.language.drafter.classes
        tests = np.zeros(len(frame.slots), np.int32)
        if draft.tests:
            for slot, number in draft.tests:
                tests[frame.slots.index(slot)] = number
            yield -1, tests
        mending = np.flatnonzero(sites[:, at.DELTA] < 0).tolist()
        # From no context, the first test is often one that happens to single out the seed.
        ways = [(1, classes.itself), (2, classes.major), (0, classes.major)]
        for reach, class_of in rng.sample(ways, len(ways) - bool(draft.tests)) if mending else ():
            seed = min(rng.choices(mending, k=2), key=lambda site: sites[site, at.DELTA])
            values, tests = sites[seed, at.SITE_HEAD :].tolist(), np.zeros_like(tests)
            for index, steps in frame.local:
                if steps <= reach:
                    tests[index] = class_of[values[index]]
            if reach and draft.change.kind != "insertion":
                tests[0] = classes.itself[values[0]]
            yield seed, tests

    def sites(
        self,
        state: State,
        rules: Rules,
        place: int,
        probe: DraftRule,
        shortlists: Table,
        frame: Frame,
    ) -> tuple[Table, Table]:
        """Return the sites of a rule at a place among others, and the forms that have them."""
        layer, width = self.corpus.layers[0], at.SITE_HEAD + len(frame.slots)
        if width not in self._sites:
            self._sites[width] = np.empty((_MOST_SITES, width), np.int32)
        sites = self._sites[width]
        candidates = np.empty((shortlists[:, :, 0].size + 1, at.FLOOR + 1), np.int32)
        cut: int = sum(len(rule.compiled.code) for rule in rules[:place])
        forms = (layer.words, layer.groups, state.lexicon.copy(), shortlists, _SLACK)
        slots = (frame.table, frame.sets, self.work, sites, candidates)
        count = fitting.collect(
            program_of(rules), cut, probe.compiled.code, state.prices, *forms, *slots
        )
        self.charge(30_000)
        return sites[: candidates[count, at.FIRST_SITE]], candidates[: count + 1]


def _union(one: ProcessDraft, other: ProcessDraft) -> ProcessDraft | None:
    """Return a first draft of a process that might do the work of both."""
    if one.change == other.change:
        return one._replace(tests=tuple(test for test in one.tests if test in other.tests))
    results = [draft.change.result for draft in (one, other) if not draft.change.source]
    terms = [term for result in results if result for term in result.terms]
    features = {term.name: term for term in terms if isinstance(term, Feature)}
    contexts = [tuple(test for test in own.tests if test[0] != TARGET) for own in (one, other)]
    if len(results) == len(features) == 2 and contexts[0] == contexts[1]:
        both = setting(tuple(features.values()), one.change.vowel)
        return one._replace(change=both, tests=contexts[0])
    return None


def without(rules: Rules, number: int) -> Rules:
    return rules[:number] + rules[number + 1 :]


def inserted(rules: Rules, place: int, rule: DraftRule) -> Rules:
    return (*rules[:place], rule, *rules[place:])
