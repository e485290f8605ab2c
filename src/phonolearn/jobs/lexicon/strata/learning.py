"""From a cascade to strata, `constraints_for`; and the weights of written strata, `refitted`."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.cascade import Cascade
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import TooLargeError
from phonolearn.jobs.lexicon.strata.choice import Choice, Chooser, tolerance
from phonolearn.jobs.lexicon.strata.contests import Span
from phonolearn.jobs.lexicon.strata.examples import ExampleSet
from phonolearn.jobs.lexicon.strata.hidden import fit_hidden
from phonolearn.jobs.lexicon.strata.names import Namer
from phonolearn.jobs.lexicon.strata.operations import united
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints, Stratification
from phonolearn.jobs.lexicon.strata.weighting import WeightedStratum, weighted
from phonolearn.models.notated import Surface
from phonolearn.models.prior import Prior
from phonolearn.models.strata import Stratum, joined
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import Process
from phonolearn.notation.tree import Constraint
from phonolearn.phonology.inventory import Form

MEAN, VARIANCE = 0.0, 10_000.0
"""The prior of a learned constraint. It is so wide that a word which never varies is near 1."""
_SLACK = 0.02


def constraints_for(
    paradigms: Paradigms,
    forms: Sequence[Form],
    processes: Sequence[Process],
    exceptions: Collection[int] = (),
    *,
    given: GivenConstraints | None = None,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Stratification:
    """Return the fewest strata of weighted constraints that have the cascade's mappings.

    `forms` has each morpheme's underlying form, and `exceptions` the numbers of words to ignore.
    """
    given, inventory = given or GivenConstraints(), paradigms.inventory
    cascade = Cascade(processes, inventory, given.grammar.syllabifier(inventory))
    examples = ExampleSet(paradigms, forms, cascade, exceptions, seed)
    return _summary(_Stratifier(examples, given, monitor or Monitor()).strata(), examples)


def refitted(
    paradigms: Paradigms,
    forms: Sequence[Form],
    strata: Sequence[Stratum],
    exceptions: Collection[int] = (),
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Stratification:
    """Fit the weights of these strata, as `GrammarFile.strata` gives them, to the words.

    With the same forms and seed, strata from `constraints_for` get the same weights again.
    """
    inventory, monitor = paradigms.inventory, monitor or Monitor()
    processes = [process for stratum in strata for process in stratum.processes]
    cascade = Cascade(processes, inventory, strata[-1].grammar.syllabifier(inventory))
    examples = ExampleSet(paradigms, forms, cascade, exceptions, seed)
    if examples.underived and not all(one.processes for one in strata):
        found, log, converged = fit_hidden(strata, examples.words, inventory, monitor)
        penalty = sum(one.prior.penalty(one.weights) for one in found if one.prior)
        return Stratification(tuple(found), 0, 0, log, penalty - log, converged)
    fits, first = [], 0
    for number, stratum in enumerate(strata):
        monitor.progress("weighting the constraints", number / len(strata))
        fits.append(weighted(stratum, Span(first, first + len(stratum.processes)), examples))
        first += len(stratum.processes)
    return _summary(fits, examples)


class _Stratifier:
    def __init__(self, examples: ExampleSet, given: GivenConstraints, monitor: Monitor) -> None:
        self._examples, self._given, self._monitor = examples, given, monitor
        self._chooser = Chooser(examples, given)
        self._namer, self._processes = Namer(examples.cascade.inventory), examples.cascade.processes

    def strata(self) -> list[WeightedStratum]:
        """Work back from the surface, so that the last stratum says all that it can of it."""
        found: list[WeightedStratum] = []
        last = len(self._processes)
        while last:
            self._monitor.progress("finding constraints", 1 - last / len(self._processes))
            widest = next(self._ending(last), None) or self._applied(Span(last - 1, last))
            size = len(widest.stratum.processes)
            if found and widest.stratum.applied and found[0].stratum.applied:
                widest = self._applied(Span(last - 1, last + len(found.pop(0).stratum.processes)))
            found.insert(0, widest)
            last -= size
        return self._with_unused(found)

    def _ending(self, last: int) -> Iterator[WeightedStratum]:
        """Yield the strata that end with this process and pass on the lattice, the widest first."""
        chooser, choices = self._chooser, []
        choice = chooser.alone(last - 1)
        while choice:
            choices.append(choice)
            first = choice.span.first - 1
            mergeable = first >= 0 and chooser.alone(first)
            choice = chooser.together(Span(first, last), repairs=False) if mergeable else None
        for bare in reversed(choices):
            for choice in filter(None, (chooser.together(bare.span, repairs=True), bare)):
                self._monitor.progress("finding constraints", 1 - last / len(self._processes))
                fit = self._tried(choice)
                if fit and self._keeps_rates(fit, choice):
                    yield self._with_rates(fit, choice)

    def _with_rates(self, fit: WeightedStratum, choice: Choice) -> WeightedStratum:
        if not any(self._examples.optional[choice.span.first : choice.span.last]):
            return fit
        from phonolearn.jobs.lexicon.strata.rates import for_rates

        more = filter(
            self._chooser.allows, for_rates(fit.stratum, choice.span, self._examples, self._monitor)
        )
        constraints = tuple(dict.fromkeys([*choice.constraints, *more]))
        finer = constraints != choice.constraints and self._tried(
            choice._replace(constraints=constraints)
        )
        return finer if finer and finer.log_likelihood > fit.log_likelihood else fit

    def _keeps_rates(self, fit: WeightedStratum, choice: Choice) -> bool:
        """Processes that come to share a constraint may lose rates of their own."""
        if not any(self._examples.optional[choice.span.first : choice.span.last]):
            return True
        own = self._applied(choice.span).log_likelihood
        return fit.log_likelihood > own + _SLACK * own - 1

    def _tried(self, choice: Choice) -> WeightedStratum | None:
        """Return the weighted stratum, if it has the cascade's mappings on the exact lattice."""
        try:
            fit = weighted(self._stratum(choice), choice.span, self._examples)
        except TooLargeError:
            return None
        return fit if fit.real and fit.invented <= tolerance(choice.span) else None

    def _applied(self, span: Span) -> WeightedStratum:
        grammar = Grammar({}, onsets=self._given.grammar.onsets)
        stratum = Stratum(grammar, None, np.zeros(0), self._processes[span.first : span.last])
        return weighted(stratum, span, self._examples)

    def _stratum(self, choice: Choice) -> Stratum:
        users, named = self._given.grammar, dict[str, Constraint]()
        for tree in choice.constraints:
            names = [name for name, own in users.constraints.items() if own == tree]
            if not names and (name := self._namer.name(tree)) not in {*users.constraints, *named}:
                names = [name]
            named.update(dict.fromkeys(names or [str(tree)], tree))
        inviolable = users.inviolable if choice.span.last == len(self._processes) else {}
        moments = [self._given.priors.get(name, (MEAN, VARIANCE)) for name in named]
        return Stratum(
            Grammar(named, choice.gen, users.onsets, inviolable=inviolable),
            Prior(*np.array(moments).reshape(-1, 2).T),
            np.zeros(len(named)),
            self._processes[choice.span.first : choice.span.last],
        )

    def _with_unused(self, found: list[WeightedStratum]) -> list[WeightedStratum]:
        """Put the user's other constraints in the last stratum, or else in one after it."""
        users, end = self._given.grammar, len(self._processes)
        used = {name for one in found for name in one.stratum.grammar.constraints}
        unused = tuple(tree for name, tree in users.constraints.items() if name not in used)
        if found and not unused:
            return found
        if found and not (last := found[-1].stratum).applied:
            trees = (*last.grammar.constraints.values(), *unused)
            fit = self._tried(Choice(Span(end - len(last.processes), end), trees, last.grammar.gen))
            if fit:
                return [*found[:-1], fit]
        idle = Choice(Span(end, end), unused, united([GenRules()]))
        return [*found, weighted(self._stratum(idle), idle.span, self._examples)]


def _summary(fits: Sequence[WeightedStratum], examples: ExampleSet) -> Stratification:
    strata, last = [], 0
    for fit in fits[:-1]:
        last += len(fit.stratum.processes)
        strata.append(replace(fit.stratum, opaque=_opaque(fit.stratum, last, examples)))
    strata.append(fits[-1].stratum)
    log = sum(fit.log_likelihood for fit in fits)
    penalty = sum(one.prior.penalty(one.weights) for one in strata if one.prior)
    agreeing = int(np.all([fit.fresh for fit in fits], axis=0).sum())
    converged = all(fit.converged for fit in fits)
    return Stratification(
        tuple(strata), len(examples.fresh), agreeing, log, penalty - log, converged
    )


def _opaque(stratum: Stratum, last: int, examples: ExampleSet) -> frozenset[str]:
    """Name the markedness that some word violates more at the surface than after this stratum."""
    end = len(examples.cascade.processes)
    later = [one for one in examples.real if one.output(last) != one.output(end)]
    if not later or not stratum.grammar.constraints:
        return frozenset()
    both = joined([one.input(at) for at in (last, end) for one in later])
    marks = Surface(stratum.grammar, examples.cascade.inventory).violations(both)
    worse = (marks[len(later) :] - marks[: len(later)]).max(axis=0) > 0
    return frozenset(
        name for name, own in zip(stratum.grammar.constraints, worse, strict=True) if own
    )
