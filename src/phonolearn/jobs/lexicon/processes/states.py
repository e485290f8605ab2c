"""One analysis during the search (`State`), and the ways to score a change to it (`Scorer`)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phonolearn.jobs.lexicon.processes.analysis import Steering
from phonolearn.jobs.lexicon.processes.corpus import Corpus, Derived, Pool, Workspace
from phonolearn.jobs.lexicon.processes.drafts import Drafter, DraftRule
from phonolearn.jobs.lexicon.processes.frames import Frames
from phonolearn.jobs.lexicon.processes.kernels import layout as at
from phonolearn.jobs.lexicon.processes.kernels.layout import Table
from phonolearn.jobs.lexicon.processes.length import Length, Pricing
from phonolearn.jobs.lexicon.processes.morphology import Segmenter, edit_costs
from phonolearn.jobs.lexicon.processes.pools import Division, Pools
from phonolearn.jobs.lexicon.processes.programs import joined, undoing
from phonolearn.jobs.lexicon.processes.repairs import Repairs
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Inventory

Rules = tuple[DraftRule, ...]

# Under the last lexicon's prices a change may look this much worse than it is, in hundredths.
_DOUBT = 400
_BANNED = 3_000
_SHORTLIST, _SHORTLIST_MARGIN = 5, 400


class SearchedLanguage:
    """What depends on the inventory and the steering alone."""

    def __init__(self, inventory: Inventory, steering: Steering) -> None:
        self.inventory, self.steering = inventory, steering
        self.pricing, self.drafter = Pricing(inventory), Drafter(inventory)
        self.frames = Frames(self.drafter)
        self.repairs = Repairs(self.drafter, Aligner(edit_costs(inventory)))
        self.given = tuple(map(self.drafter.fixed, steering.given))
        self.forbidden = tuple(map(self.drafter.fixed, steering.forbidden))
        self.freedom = at.SPANS if steering.concrete else at.SPANS | at.UNDOING


class Problem:
    """A language and some of its words. Threads share it."""

    def __init__(self, language: SearchedLanguage, corpus: Corpus) -> None:
        self.language, self.corpus = language, corpus
        self.segmenter = Segmenter(corpus)
        self.pools = Pools(self.segmenter, concrete=language.steering.concrete)


def program_of(rules: Sequence[DraftRule]) -> Table:
    return joined([rule.compiled for rule in rules])


@dataclass(eq=False)
class State:
    rules: Rules
    lexicon: Table
    division: Division
    prices: Table
    storage: int
    derived: Derived
    length: int
    """The description length, in hundredths of a nat."""
    baselines: dict[bool, tuple[int, Table]] = field(default_factory=dict)
    """The stems' cost and their schedule, when they are pinned and when they are not."""

    @cached_property
    def program(self) -> Table:
        return program_of(self.rules)

    @cached_property
    def key(self) -> tuple[object, ...]:
        return tuple(rule.draft or rule.process for rule in self.rules), self.lexicon.tobytes()

    @cached_property
    def wrong(self) -> list[int]:
        return list(np.flatnonzero(self.derived.mismatches).tolist())

    @property
    def parts(self) -> Length:
        listing = int(self.derived.mismatches.sum())
        parts = _cost(self.rules), self.storage + self.derived.hidden, listing
        return Length(*(part / 100 for part in (*parts, self.derived.cost - listing)))


def _cost(rules: Rules) -> int:
    return sum(rule.cost for rule in rules)


class Scorer(Workspace):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.corpus)
        self.problem, self.language = problem, problem.language
        self._pinned = False
        self._banned: Sequence[int] = ()

    @contextmanager
    def holding(self, *, pinned: bool = False, banned: Sequence[int] = ()) -> Iterator[None]:
        """For a while, keep the stems as they are, or keep segments out of the lexicon."""
        self._pinned, self._banned = pinned, banned
        yield
        self._pinned, self._banned = False, ()

    def state(self, rules: Rules, lexicon: Table, division: Division) -> State:
        """Return the analysis with just these forms."""
        is_stem = self.corpus.paradigms.is_stem
        prices, storage = self.language.pricing.of_lexicon(lexicon, is_stem)
        derived = self.derive(program_of(rules), prices, lexicon)
        total = _cost(rules) + storage + derived.cost + derived.hidden
        if self.language.forbidden and self._is_forbidden(rules, prices, lexicon):
            total += at.FAR
        if self._banned:
            prices[at.STORED : at.EDITS, self._banned] += _BANNED
        return State(rules, lexicon, division, prices, storage, derived, total)

    def with_rules(self, state: State, rules: Rules, *, deep: bool = False) -> State:
        """Return the analysis with other processes, and the stems that suit them."""
        return self.state(rules, self._chosen(state, rules, deep=deep)[1], state.division)

    def if_near(
        self, state: State, rules: Rules, slack: int = 0, doubt: int = _DOUBT
    ) -> State | None:
        """As `with_rules`, but give up early unless it is shorter, or longer by under `slack`."""
        if self._pinned not in state.baselines:
            state.baselines[self._pinned] = self._baseline(state)
        before, schedule = state.baselines[self._pinned]
        slack += _cost(state.rules) - _cost(rules) - 1
        given = (program_of(rules), state.prices, self.corpus.layers[0], state.lexicon)
        cost, lexicon, _ = self.choose(
            *given, self._pool(state), schedule=schedule, slack=slack + doubt
        )
        if cost == at.FAR or (cost > before + slack and np.array_equal(lexicon, state.lexicon)):
            return None
        return self.state(rules, lexicon, state.division)

    def _baseline(self, state: State) -> tuple[int, Table]:
        """The wrong stems come first, since only they can do much better."""
        best = self._chosen(state, state.rules)[2][:, 0]
        order = np.argsort(-best[:, at.ERRORS], kind="stable")
        costs, errors = best[order, at.COST].cumsum(), best[order, at.ERRORS].cumsum()
        schedule = np.column_stack((order, costs + errors[-1] - errors)).astype(np.int32)
        return int(costs[-1]), schedule

    def _pool(self, state: State) -> Pool:
        return self.corpus.no_pool if self._pinned else state.division.pool

    def with_affixes(self, state: State) -> State:
        """Return the analysis with each shared morpheme chosen to suit the rest."""
        lexicon, undo = state.lexicon, undoing([rule.compiled for rule in state.rules])
        for layer in self.corpus.layers[1:]:
            given = (layer, lexicon, state.division.pool, self.language.freedom, undo)
            lexicon = self.choose(state.program, state.prices, *given)[1]
        if np.array_equal(lexicon, state.lexicon):
            return state
        return self.with_forms(state.rules, lexicon)

    def with_forms(self, rules: Rules, lexicon: Table) -> State:
        """Return the analysis with other shared morphemes, and the stems that suit them."""
        state = self.state(rules, lexicon, self.problem.pools.of(lexicon))
        self.spent += 2_000 * len(self.corpus.forms)
        return self.with_rules(state, rules, deep=True)

    def shortlists(self, state: State, rules: Rules, *, deep: bool = False) -> Table:
        return self._chosen(state, rules, deep=deep, keep=_SHORTLIST, margin=_SHORTLIST_MARGIN)[2]

    def _chosen(
        self, state: State, rules: Rules, *, deep: bool = False, keep: int = 1, margin: int = 0
    ) -> tuple[int, Table, Table]:
        pool = self._pool(state)
        given = (program_of(rules), state.prices, self.corpus.layers[0], state.lexicon, pool)
        if deep and not self._pinned:
            undo = undoing([rule.compiled for rule in rules])
            cost, lexicon, best = self.choose(*given, self.language.freedom, undo, keep, margin)
        else:
            cost, lexicon, best = self.choose(*given, keep=keep, margin=margin)
        return cost + _cost(rules), lexicon, best

    def _is_forbidden(self, rules: Rules, prices: Table, lexicon: Table) -> bool:
        def outputs(some: Rules) -> Derived:
            # An optional process counts for all that it can do.
            codes = [rule.compiled.code.copy() for rule in some]
            for code in codes:
                code[at.OPTIONAL] = 0
            return self.derive(np.concatenate([joined([]), *codes]), prices, lexicon)

        for number, rule in enumerate(rules):
            if rule.given:
                continue
            after = outputs(rules[: number + 1])
            changed = after.differs(outputs(rules[:number]))
            for other in self.language.forbidden:
                unlike = after.differs(outputs((*rules[:number], other)))
                if 2 * len(np.setdiff1d(changed, unlike)) > len(changed):
                    return True
        return False
