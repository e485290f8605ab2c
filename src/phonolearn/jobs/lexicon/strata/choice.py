"""The few constraints that carry out some neighbouring processes at once: `Chooser`.

Starting from all that the processes suggest, the dearest are dropped for as long as some ranking
of the rest picks every winner. What a ranking can do for finitely many words, weights can too.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Ints
from phonolearn.engine.gen import GenRules, build_gen
from phonolearn.induction.candidates import CandidateTable, Counting, is_countable
from phonolearn.jobs.lexicon.strata.contests import NearLosers, Span
from phonolearn.jobs.lexicon.strata.examples import Example, ExampleSet
from phonolearn.jobs.lexicon.strata.names import extension
from phonolearn.jobs.lexicon.strata.operations import united
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints
from phonolearn.jobs.lexicon.strata.seeds import USUAL, Seed, seed_of
from phonolearn.notation.tree import Constraint, Faithfulness, is_faithfulness
from phonolearn.ranking.ercs import Ercs, bit_set, members

_MOST_REAL, _MOST_ALTERED, _MOST_UNALTERED = 300, 250, 150
_CONSONANT_FILLERS, _VOWEL_FILLERS = "ʔjt", "əɨiea"


def tolerance(span: Span) -> float:
    """Return the part of the invented inputs that a stratum may get wrong, but never a real word.

    A lone process is allowed more, since it would otherwise have no constraints at all.
    """
    return 0.03 if span.last - span.first == 1 else 0.01


class Choice(NamedTuple):
    span: Span
    constraints: tuple[Constraint, ...]
    gen: GenRules


class Chooser:
    def __init__(self, examples: ExampleSet, given: GivenConstraints) -> None:
        self._examples, self._given = examples, given
        self._inventory = inventory = examples.cascade.inventory
        self._counts = Counting(inventory, given.grammar.syllabifier(inventory))
        self._extension = cache(lambda constraint: extension(constraint, inventory))
        self._barred = set(map(self._extension, given.forbidden))
        fillers = self._filler(_CONSONANT_FILLERS, False), self._filler(_VOWEL_FILLERS, True)
        self._seeds = [seed_of(rule, inventory, fillers) for rule in examples.cascade.rules]
        self.alone = cache(self._alone)

    def allows(self, constraint: Constraint) -> bool:
        return self._extension(constraint) not in self._barred

    def _stands_in(self, constraint: Constraint, table: CandidateTable) -> bool:
        """Whether it is a forbidden one narrowed, but not so far as to spare most violators."""
        for other in filter(is_countable, self._given.forbidden):
            if is_faithfulness(other) == is_faithfulness(constraint):
                own, barred = table.column(constraint) > 0, table.column(other) > 0
                if barred[own].all() and 2 * own.sum() > barred.sum():
                    return True
        return False

    def _alone(self, process: int) -> Choice | None:
        """Return the choice for one process, with no other repairs."""
        seed = self._seeds[process]
        if seed is None:
            return None
        span, pool = Span(process, process + 1), seed.markedness | seed.faithfulness
        return self._chosen(span, pool, False) or self._chosen(span, seed.finer | pool, False)

    def together(self, span: Span, *, repairs: bool) -> Choice | None:
        """Each process must have a choice of its own. GEN may also have the other `repairs`."""
        pool: dict[Constraint, float] = {}
        for process in range(*span):
            seed, own = self._seeds[process], self.alone(process)
            assert seed is not None and own is not None
            for one, cost in (seed.finer | seed.markedness | seed.faithfulness).items():
                if one in own.constraints or (is_faithfulness(one) and cost < USUAL):
                    pool[one] = min(cost, pool.get(one, cost))
        return self._chosen(span, pool, repairs)

    def _chosen(self, span: Span, pool: dict[Constraint, float], repairs: bool) -> Choice | None:
        seeds: list[Seed] = [seed for seed in self._seeds[span.first : span.last] if seed]
        parts = [self._given.grammar.gen, *(seed.gen for seed in seeds)]
        rules = united([*parts, *(seed.repairs for seed in seeds if repairs)])
        examples = self._sample(span)
        if not examples:
            return None
        gen = build_gen(rules, [], self._inventory)
        contests = NearLosers(examples, span, gen, self._counts)
        given = filter(is_countable, self._given.grammar.constraints.values())
        distinct = {self._extension(one): one for one in given}
        for one in sorted(pool, key=pool.__getitem__):
            if self.allows(one) and not self._stands_in(one, contests.table):
                distinct.setdefault(self._extension(one), one)
        constraints = list(distinct.values())
        if not constraints:
            return None
        differences, row_of = contests.differences(constraints)
        ercs, real = Ercs(differences), np.array([one.share > 0 for one in examples])
        rows = _attainable(ercs, row_of, contests, real, tolerance(span))
        if rows is None:
            return None
        kept = ercs.constraints
        for number in reversed(range(len(constraints))):
            if not ercs.demote(rows, kept & ~(1 << number))[1]:
                kept &= ~(1 << number)
        chosen = [constraints[number] for number in members(kept)]
        return Choice(span, self._with_plain(chosen, seeds, distinct), rules)

    def _with_plain(
        self, chosen: list[Constraint], seeds: list[Seed], allowed: dict[object, Constraint]
    ) -> tuple[Constraint, ...]:
        """Add what a process violates, if no general constraint against it has been chosen."""
        for seed in seeds:
            general = {
                replace(one, target=None)
                for one in chosen
                if isinstance(one, Faithfulness) and not (one.positions or one.context)
                if one in seed.plain or not one.target or one.kind == "Ident"
            }
            if general.isdisjoint(replace(one, target=None) for one in seed.plain):
                own = allowed.get(self._extension(seed.plain[0]))
                if own and own not in chosen:
                    chosen.append(own)
        return tuple(sorted(chosen, key=is_faithfulness))

    def _sample(self, span: Span) -> list[Example]:
        """Return examples with distinct inputs. Optional processes apply wherever they can."""
        found: dict[object, Example] = {}
        room = Counter({(True, True): _MOST_REAL, (True, False): _MOST_REAL})
        room.update({(False, True): _MOST_ALTERED, (False, False): _MOST_UNALTERED})
        for one in self._examples.for_choosing:
            steps = one.derivation.steps[span.first : span.last]
            kind = one.share > 0, any(step.sites for step in steps)
            if room[kind] and (key := one.input(span.first)) not in found:
                found[key] = one
                room[kind] -= 1
        return list(found.values())

    def _filler(self, usual: str, vowel: bool) -> int:
        """Return the first of the usual epenthetic segments that there is, or else any."""
        found = (self._inventory.find(symbol) for symbol in usual)
        first = int((self._inventory.plus("syllabic") == vowel).argmax())
        return next((one for one in found if one is not None), first)


def _attainable(
    ercs: Ercs, row_of: Ints, contests: NearLosers, is_real: Bools, most: float
) -> int | None:
    """Return the rows that are left once the fewest invented examples have been given up."""
    lost = contests.lost.copy()
    while not (lost & is_real).any() and lost.sum() <= most * (~is_real).sum():
        rows = bit_set(np.unique(row_of[~lost[contests.winners]]).tolist())
        stuck = ercs.demote(rows, ercs.constraints)[1]
        if not stuck:
            return rows
        hopeless = ercs.left(ercs.constraints, stuck)
        options = [hopeless] if hopeless else []
        if not hopeless:
            useful = (k for k in members(ercs.constraints) if ercs.w_rows[k] & stuck)
            options = [ercs.l_rows[k] & stuck for k in useful]
        victims = [np.unique(contests.winners[np.isin(row_of, [*members(own)])]) for own in options]
        lost[min(victims, key=lambda own: (is_real[own].any(), len(own)))] = True
    return None
