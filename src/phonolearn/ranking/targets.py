"""A ranking whose serial derivations end in the observed outputs: `SerialLearner`.

The steps between are hidden. As in Multi-Recursive Constraint Demotion, the search is driven by
errors: it lists an input's derivations only when the ranking so far gets that input wrong, and
backs up if its choice among them leads nowhere. So it finds a ranking whenever there is one.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from phonolearn.engine.serial import best_by, follow, outputs_of
from phonolearn.engine.stages import BETWEEN, Stage, minds_morphemes, sees_morphemes
from phonolearn.errors import TooLargeError
from phonolearn.notation.tree import Constraint, Faithfulness, is_faithfulness, parts_of
from phonolearn.phonology.inventory import Form
from phonolearn.ranking.serial import SerialSearch

MAX_CHOICES = 5_000
_LOOK_AHEAD, _FIRST_BATCH = 4, 16


class Target(NamedTuple):
    start: int
    forms: frozenset[Form]
    alone: bool = True
    """No other output may tie with them. Otherwise there is one form."""


class SerialLearner:
    def __init__(self, search: SerialSearch, targets: Sequence[Target]) -> None:
        self.search, self._stepper = search, search.stepper
        stepper, grammar = self._stepper, self._stepper.grammar
        self.targets = sorted(targets, key=lambda own: len(stepper.form(own.start)))
        self._needs = cache(self._needed)
        trees = list(grammar.constraints.values())
        pairs = [(trees[one], stepper.of_step[one]) for one in search.columns]
        # Without feet or morphemes a form is the whole of a stage, so the last stage is known.
        self._improves = not grammar.has_feet and all(
            _spares_the_faithful(tree) if of_step else not minds_morphemes(tree)
            for tree, of_step in pairs
        )
        self.known = search.fixed_rows
        """Rows that every ranking which works must meet."""
        if not (grammar.has_feet or sees_morphemes(grammar)):
            self.known |= self._converging()

    def _last(self, form: Form) -> int:
        return self._stepper.number(Stage(form, (), (BETWEEN,) * len(form)))

    def _converging(self) -> int:
        """An output must win its own tableau."""
        stages, rows = [self._last(form) for own in self.targets for form in own.forms], 0
        self._stepper.expand(stages)
        for stage in stages:
            options = [own.rows for own in self.search.options(stage) if stage in own.winners]
            rows |= options[0] if options else self.search.ercs.row(0, 1)
        return rows

    def _needed(self, forms: frozenset[Form], stage: int, is_output: bool) -> int | None:
        """Markedness improves at every step, so no stage is better than the output."""
        stepper, gen = self._stepper, self._stepper.gen
        form = stepper.form(stage)
        if is_output:
            return 0 if form in forms else None
        if gen.only_builds and not any(
            gen.stresses(form) <= gen.stresses(own) and gen.unstressed(form) == gen.unstressed(own)
            for own in forms
        ):
            return None
        if self._improves and len(forms) == 1:
            last = self._last(next(iter(forms)))
            return self.search.row(stepper.markedness(stage) - stepper.markedness(last))
        return 0

    def ways(self, target: Target, rows: int) -> list[int]:
        """Return the rows, with those of each derivation that reaches the target."""
        needs = partial(self._needs, target.forms)
        if not target.alone:
            return self.search.paths(target.start, rows, needs)
        return [
            own.rows
            for own in self.search.branches([target.start], rows, needs)
            if set(map(self._stepper.form, outputs_of(own.steps))) == target.forms
        ]

    def _failing(self, targets: Sequence[Target], order: Sequence[int]) -> list[Target]:
        """Return some that the ranking gets wrong, if there are any."""
        done, size, form = 0, _FIRST_BATCH, self._stepper.form
        while batch := targets[done : done + size]:

            def hopeless(index: int, output: int, batch: Sequence[Target] = batch) -> bool:
                return batch[index].alone and form(output) not in batch[index].forms

            found = follow(self._stepper, [own.start for own in batch], best_by(order), hopeless)
            outputs = [set(map(form, outputs_of(steps))) for steps in found]
            if wrong := [
                own
                for own, got in zip(batch, outputs, strict=True)
                if not (got == own.forms if own.alone else got >= own.forms)
            ]:
                return wrong
            done, size = done + size, 4 * size
        return []

    def rows_of(self, order: Sequence[int]) -> int:
        """Return the rows of all the steps that a total ranking takes."""
        rows, starts = self.search.fixed_rows, [own.start for own in self.targets]
        for steps in follow(self._stepper, starts, best_by(order)):
            for stage in steps:
                options = self.search.options(stage)
                marks = self._stepper.tableau(stage).violations[[o.candidate for o in options]]
                rows |= options[best_by(order)(marks).argmax()].rows
        return rows

    def ranking(self, rows: int = 0, also: Sequence[Target] = ()) -> list[int] | None:
        """Return a total ranking that reaches every target, and meets any further demands."""
        search, targets = self.search, [*also, *self.targets]
        is_forced, choices = not (rows or also), 0
        waiting = [rows | self.known] if search.consistent(rows | self.known) else []
        while waiting:
            self._stepper.monitor.progress("finding the steps")
            rows = waiting.pop()
            if is_forced:
                self.known = rows
            order = search.order(rows)
            if not (wrong := self._failing(targets, order)):
                return order
            found: list[list[int]] = []
            for target in wrong[:_LOOK_AHEAD]:
                found.append(self.ways(target, rows))
                if len(found[-1]) < 2:
                    break
            # The derivation that asks least is tried first.
            fewest = min(found, key=len)
            fewest.sort(key=int.bit_count, reverse=True)
            is_forced &= len(fewest) == 1
            waiting += fewest
            if (choices := choices + 1) > MAX_CHOICES:
                raise TooLargeError(
                    f"{MAX_CHOICES:,} choices of derivations have settled nothing.\n"
                    "Fix some rankings with --fixed, or use fewer inputs."
                )
        return None


def _spares_the_faithful(constraint: Constraint) -> bool:
    """An affix parts a stem from the edge of the word, even if nothing changes."""
    return is_faithfulness(constraint) and not any(
        isinstance(part, Faithfulness)
        and part.kind.startswith("Anchor")
        and (part.positions or part.index or part.context)
        for part in parts_of(constraint)
    )
