"""Serial derivations, worked step by step: `serially`, and the `Narrator` that spells them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.data.mappings import GivenInput
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.orders import ByRanking, ByWeights, Order, without
from phonolearn.engine.rows import Row
from phonolearn.engine.serial import Stepper, Steps, best_by, follow, outputs_of, paths_of, reached
from phonolearn.engine.stages import TAKEN, Operation
from phonolearn.errors import InputError, TooLargeError, some
from phonolearn.formats.reader import Reader
from phonolearn.jobs.tableau.building import (
    MOST_FORMS,
    Rows,
    domination_of,
    ranked_rows,
    weighted_rows,
)
from phonolearn.jobs.tableau.generated import Parses, as_tableaux
from phonolearn.jobs.tableau.setting import Setting, with_classes
from phonolearn.jobs.tableau.steps import MOST_PATHS, PathStep, Worked, WorkedDerivation
from phonolearn.monitor import Monitor
from phonolearn.notation.rankings import Ranking
from phonolearn.phonology.inventory import Form
from phonolearn.ranking.ercs import can_win
from phonolearn.ranking.outcomes import outcomes
from phonolearn.ranking.programs import can_win_weighted
from phonolearn.ranking.serial import SerialSearch
from phonolearn.render.grid import letter
from phonolearn.render.tableau import Tableau

LEVELLED = "No constraint tells main stress from secondary, so all stresses count as alike."
_INPUTS_AT_ONCE = 100


class Narrator:
    """A setting's stepper, with the spelling of its stages. They always show their feet."""

    def __init__(self, setting: Setting, monitor: Monitor) -> None:
        self.stepper = Stepper(setting.grammar, setting.inventory, monitor, setting.native)
        self.gen, self.inventory = self.stepper.gen, setting.inventory
        given = [replace(one, counts=self._heard(one)) for one in with_classes([setting])]
        self.plain = replace(setting, given=given)
        self.setting = replace(self.plain, footed=setting.grammar.has_feet)
        self.notes = [LEVELLED] if self.gen.levelled else []
        self._spell, self._readable = cache(self.setting.spell), dict[Form, str]()

    def _heard(self, given: GivenInput) -> dict[Form, float]:
        counts: dict[Form, float] = {}
        for form, count in given.counts.items():
            counts[self.gen.heard(form)] = counts.get(self.gen.heard(form), 0) + count
        return counts

    def for_reading(self, forms: Iterable[Form]) -> dict[Form, str]:
        """Return the spellings of these, among others."""
        if new := [form for form in forms if form not in self._readable]:
            self._readable |= self.setting.for_reading(new)
        return self._readable

    def starts(self, stepper: Stepper | None = None, part: slice = slice(None)) -> list[int]:
        start = (stepper or self.stepper).start
        return [start(one.morphs, one.stems, one.classes or ()) for one in self.plain.given[part]]

    def footed(self, stage: int) -> Form:
        return self.gen.footed(self.stepper.stages[stage])

    def spell(self, stage: int) -> str:
        return self._spell(self.footed(stage))

    def read(self, stage: int) -> str:
        form = self.footed(stage)
        return self.for_reading([form])[form]

    def outputs(self, steps: Steps) -> list[Form]:
        return list(dict.fromkeys(map(self.stepper.form, outputs_of(steps))))

    def listed(
        self, reader: Reader, ends: Sequence[Sequence[int]]
    ) -> tuple[Tableaux, list[dict[int, int]]]:
        """Set out each input's given outputs and these stages, with footings as their parses.

        Returns the candidate of each stage too. The marks are all 0.
        """
        found: list[Parses] = []
        parses, rows, none = list[str](), [], (0.0,) * len(self.stepper.names)
        for given, own in zip(self.plain.given, ends, strict=True):
            footings = {form: list[str]() for form in given.counts}
            for stage in own:
                footings.setdefault(self.stepper.form(stage), []).append(self.spell(stage))
            numbers = {}
            found.append({})
            for form, spelt in footings.items():
                for parse in dict.fromkeys(spelt or [""]):
                    numbers[parse] = len(parses)
                    parses.append(parse)
                    found[-1].setdefault(form, []).append(none)
            rows.append({stage: numbers[self.spell(stage)] for stage in own})
        return as_tableaux(reader, self.plain, found, parses if self.gen.has_feet else []), rows

    def derivation(self, word: str, alternatives: Sequence[Steps]) -> WorkedDerivation:
        """Take the derivations that different rankings give one input."""
        paths, complete = self.paths(alternatives)
        forms = dict.fromkeys(form for steps in alternatives for form in self.outputs(steps))
        told = [[*map(self._step, (None, *path), path)] for path in paths]
        return WorkedDerivation(word, list(map(self.inventory.spell, forms)), told, complete)

    @staticmethod
    def paths(alternatives: Sequence[Steps]) -> tuple[list[tuple[int, ...]], bool]:
        every = dict.fromkeys(p for steps in alternatives for p in paths_of(steps, MOST_PATHS + 1))
        kept = dict.fromkeys({path[-1]: path for path in reversed(every)}.values())
        for path in every:
            if len(kept) < MOST_PATHS:
                kept[path] = None
        return [path for path in every if path in kept], len(kept) == len(every)

    def _step(self, before: int | None, stage: int) -> PathStep:
        stepper, form = self.stepper, self.inventory.spell(self.stepper.form(stage))
        parse = self.spell(stage) if self.gen.has_feet else None
        if before is None:
            return PathStep(form, parse, label=self.read(stage))
        fewer = np.flatnonzero(stepper.markedness(stage) < stepper.markedness(before)).tolist()
        improves = [stepper.names[one] for one in fewer]
        return PathStep(form, parse, self._change(before, stage), improves, self.read(stage))

    def _change(self, before: int, stage: int) -> str:
        tableau, form = self.stepper.tableau(before), self.stepper.form
        kind, at = tableau.changes[tableau.stages.index(stage)]
        if kind >= Operation.STRESS:
            unit = "foot" if self.gen.has_feet else "stress"
            verb = {"STRESS": "add", "DESTRESS": "remove", "WIDEN": "widen"}.get(kind.name)
            return f"{verb} a {unit}" if verb else "move the main stress"
        end = at + TAKEN[kind]
        taken, made = (
            form(before)[at:end],
            form(stage)[at:][: end - at + len(form(stage)) - len(form(before))],
        )
        old, new = (self.inventory.listed(self.gen.unstressed(one), "") for one in (taken, made))
        return f"{old or '∅'} → {new or '∅'}"


def serially(
    reader: Reader,
    setting: Setting,
    grammar: Ranking | dict[str, float],
    rows: Rows,
    *,
    feet: bool = False,
) -> Worked:
    """Under a partial ranking, one total ranking that fits makes all the steps of a path."""
    narrator = Narrator(setting, reader.monitor)
    stepper, shower = narrator.stepper, _StepShower(narrator, grammar, rows)
    found, derivations, unseen = Worked([], [], []), [], []
    for done in range(0, len(setting.given), _INPUTS_AT_ONCE):
        stepper.forget()
        part = slice(done, done + _INPUTS_AT_ONCE)
        inputs = narrator.setting.given[part]
        every = derivations_under(stepper, narrator.starts(part=part), shower.order)
        narrator.for_reading(narrator.footed(s) for own in every for steps in own for s in steps)
        for given, alternatives in zip(inputs, every, strict=True):
            derivations.append(narrator.derivation(given.name, alternatives))
            ends = [stage for steps in alternatives for stage in outputs_of(steps)]
            shown = map(narrator.spell, ends) if feet else derivations[-1].outputs
            found.winners.append(list(dict.fromkeys(shown)))
            found.tableaux.extend(shower.tableaux(given, alternatives))
            forms = set(map(stepper.form, ends))
            if any(count and form not in forms for form, count in given.counts.items()):
                found.missed.append(given.name)
            if asked := [form for form, count in given.counts.items() if not count]:
                stages = {stage for path in narrator.paths(alternatives)[0] for stage in path}
                near = {stepper.form(s) for own in stages for s in stepper.tableau(own).stages}
                unseen += [setting.inventory.spell(f, "") for f in asked if f not in near]
    if unseen:
        reader.note(f"No step has these as candidates, so they are not shown: {some(unseen)}.")
    return found._replace(derivations=derivations, notes=narrator.notes)


def derivations_under(stepper: Stepper, starts: Sequence[int], order: Order) -> list[list[Steps]]:
    """Return each input's derivation; or, if the order is partial, each that it allows."""
    if isinstance(order, ByWeights):

        def most_harmonic(violations: Floats) -> Bools:
            costs = order.keys(violations)[0]
            return np.asarray(costs == costs.min())

        found = [[steps] for steps in follow(stepper, starts, most_harmonic)]
    elif order.is_total:
        highest_first = order.dominates.sum(axis=0).argsort().tolist()
        found = [[steps] for steps in follow(stepper, starts, best_by(highest_first))]
    else:
        search = SerialSearch(stepper, [(a, b) for a, b in np.argwhere(order.dominates).tolist()])
        try:
            branches = search.each_alone(starts)
        except TooLargeError as error:
            problem = str(error).splitlines()[0]
            raise TooLargeError(
                f"{problem}\nRank more of the constraints, or narrow GEN."
            ) from None
        found = [
            [reached(one.steps, start) for one in own]
            for start, own in zip(starts, branches, strict=True)
        ]
    for own in found:
        for steps in own:
            check_converges(stepper, steps)
    return found


def check_converges(stepper: Stepper, steps: Steps) -> None:
    if not outputs_of(steps):
        forms = [stepper.inventory.spell(stepper.form(stage), "") for stage in steps]
        raise InputError(
            f"the derivation of /{forms[0]}/ goes round in a circle: {some(forms)}.\nSome "
            "faithfulness constraint is violated even when nothing changes. Remove it."
        )


class _StepShower:
    def __init__(self, narrator: Narrator, grammar: Ranking | dict[str, float], rows: Rows) -> None:
        self._narrator, self._rows, names = narrator, rows, narrator.stepper.names
        self.order: Order
        if isinstance(grammar, Ranking):
            self.order = ByRanking.of(grammar.dominates(names))
            self._weights, self._domination = None, domination_of(grammar, names)
        else:
            self.order, self._weights = ByWeights.of(np.array([*grammar.values()])), grammar
        self._without = [without(self.order, one) for one in range(len(names))]

    def tableaux(self, given: GivenInput, alternatives: Sequence[Steps]) -> Iterator[Tableau]:
        """Yield one for each stage of the paths that are listed."""
        paths, winners = self._narrator.paths(alternatives)[0], dict[int, set[int]]()
        for steps in alternatives:
            for stage, own in steps.items():
                winners.setdefault(stage, set()).update(own)
        places = sorted(
            ((i, s) for path in paths for i, s in enumerate(path, 1)), key=lambda p: p[0]
        )
        numbers = {stage: step for step, stage in reversed(places)}
        for stage in dict.fromkeys(stage for _, stage in places):
            one = self._tableau(given, stage, winners[stage])
            title = f"Tableau for {given.name}, step {numbers[stage]}"
            if winners[stage] == {stage}:
                title += ": convergence"
            one = replace(one, step=numbers[stage], title=title)
            if numbers[stage] > 1:
                spelt, read = self._narrator.spell(stage), self._narrator.read(stage)
                one = replace(one, input=[spelt], heading=read)
            yield one

    def _tableau(self, given: GivenInput, stage: int, winners: set[int]) -> Tableau:
        narrator = self._narrator
        tableau, form = narrator.stepper.tableau(stage), narrator.stepper.form
        groups = outcomes(tableau.violations)
        order = np.lexsort(self.order.keys(groups.violations)[::-1])
        members = groups.candidates.take(order).tuples()
        chosen = self._chosen(groups.violations[order])
        # Of a given form's footings and derivations, the best will do.
        asked: dict[Form, int] = {}
        for row in (row for own in members for row in own) if given.counts else ():
            if form(tableau.stages[row]) in given.counts:
                asked.setdefault(form(tableau.stages[row]), row)
        mine = {*asked.values()} | ({0} if self._rows != "mine" else set())
        rows: dict[tuple[int, Form], Row] = {}
        for place, own in enumerate(members):
            kept = [row for row in own if row in mine]
            for row in [*kept, *own[:MOST_FORMS]] if place in chosen else kept:
                footed = narrator.footed(tableau.stages[row])
                rows[place, footed] = Row(footed, tableau.violations[row], True)
        # An observed output is meant to win only where the derivation ends.
        counts = {
            narrator.footed(tableau.stages[row]): given.counts[own] * (stage in winners)
            for own, row in asked.items()
        }
        here, listed = replace(given, counts=counts), list(rows.values())
        spelt = narrator.for_reading(row.form for row in listed)
        if self._weights is not None:
            return weighted_rows(narrator.setting, here, listed, self._weights, spelt)
        one = ranked_rows(narrator.setting, here, listed, self._domination, spelt)
        return _as_followed(one, set(map(narrator.spell, winners)))

    def _chosen(self, violations: Floats) -> set[int]:
        """Take distinct rows, best first."""
        if self._rows == "all":
            return set(range(len(violations)))
        best, left = [], np.arange(len(violations))
        while len(left):
            best.append(int(left[0]))
            left = left[1:][~self.order.beats(violations[left[1:]] - violations[left[0]])]
        if self._weights is not None:
            costs = self.order.keys(violations)[0]
            best = np.flatnonzero(costs == costs[0]).tolist()
        found = set(best)
        if self._rows == "contenders":
            wins = can_win if self._weights is None else can_win_weighted
            found.update(np.flatnonzero(wins(violations)).tolist())
        elif self._rows == "telling":
            losers = np.setdiff1d(np.arange(len(violations)), best)
            found.update(losers[:1].tolist())
            excess = (violations[losers] - violations[best][:, None]).reshape(
                -1, len(self._without)
            )
            for one in np.flatnonzero((excess > 0).any(axis=0)).tolist():
                loses = self._without[one].beats(excess).reshape(len(best), -1).any(axis=0)
                found.update(losers[~loses][:1].tolist())
        return found


def _as_followed(one: Tableau, winners: set[str]) -> Tableau:
    """Under a partial ranking, an earlier step may have settled what this one leaves open."""
    barred = [
        i
        for i, row in enumerate(one.candidates)
        if row.wins and not winners.issuperset([row.form, *(row.other_forms or ())])
    ]
    if not barred:
        return one
    rows = [
        replace(row, wins=False) if i in barred else row for i, row in enumerate(one.candidates)
    ]
    letters = " and ".join(f"({letter(i)[:-1]})" for i in barred)
    note = f"No ranking that leads to this step lets {letters} win."
    return replace(one, candidates=rows, note=f"{one.note}\n{note}".strip())
