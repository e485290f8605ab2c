"""Ranking in Harmonic Serialism, from inputs and outputs alone: `SerialInquiry`.

Once a ranking is found, the steps of its derivations are tableaux with known winners, and are
argued from as any others are. Whatever must hold of every derivation takes a new search.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.engine.gen import MAX_INSERTIONS
from phonolearn.engine.serial import Stepper, Steps, best_by, follow
from phonolearn.engine.stages import minds_morphemes
from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.reader import Reader
from phonolearn.jobs.rank.conditions import Dominance
from phonolearn.jobs.rank.findings import (
    Argument,
    Obstacle,
    Remedy,
    Unobserved,
    Variant,
    WinnerLoser,
)
from phonolearn.jobs.rank.inquiry import Inquiry
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.jobs.tableau.serial import Narrator
from phonolearn.notation.tree import needs_input, parts_of
from phonolearn.phonology.inventory import Form
from phonolearn.ranking.basis import skeletal_basis
from phonolearn.ranking.conflicts import irreducible
from phonolearn.ranking.ercs import bit_set
from phonolearn.ranking.serial import SerialSearch
from phonolearn.ranking.targets import SerialLearner, Target

_WAYS_TOLD = 4
Mapped = tuple[int, Form]
"""An observed output, after the number of its input."""


class SerialInquiry:
    def __init__(self, reader: Reader, problem: RankingProblem) -> None:
        assert problem.setting
        self.reader, self.problem = reader, problem
        self.narrator = narrator = Narrator(problem.setting, reader.monitor)
        self.stepper, self.given = narrator.stepper, narrator.plain.given
        self.starts = narrator.starts()
        self.observed = {}
        """The outputs of each input that has any."""
        for index, one in enumerate(self.given):
            least = max(one.counts.values(), default=0) if problem.commonest else 0
            if forms := [form for form, n in one.counts.items() if n and n >= least]:
                self.observed[index] = forms
        self.mappings = [(index, form) for index, own in self.observed.items() for form in own]
        self.search = SerialSearch(self.stepper, problem.fixed)
        # Ties with outputs that are not observed are a last resort.
        for alone in (True, False):
            self.alone = alone
            self._learner = SerialLearner(self.search, self.targets(self.mappings))
            self.order = self._learner.ranking()
            if self.order is not None:
                break

    def targets(self, mappings: Sequence[Mapped], starts: Sequence[int] = ()) -> list[Target]:
        """Give `starts` for a stepper other than this one's."""
        starts = starts or self.starts
        if self.alone:
            return [Target(starts[i], frozenset(self.observed[i])) for i in dict(mappings)]
        return [Target(starts[i], frozenset([form]), False) for i, form in mappings]

    def _works(self, mappings: Sequence[Mapped]) -> bool:
        return SerialLearner(self.search, self.targets(mappings)).ranking() is not None

    def derivations(self) -> dict[int, Steps]:
        assert self.order is not None
        starts = [self.starts[index] for index in self.observed]
        found = follow(self.stepper, starts, best_by(self.order))
        return dict(zip(self.observed, found, strict=True))

    def of_steps(self, derivations: dict[int, Steps]) -> Inquiry:
        """List a tableau for each stage, with one candidate for each set that could win."""
        assert self.order is not None
        narrator, words = self.narrator, dict[int, str]()
        for index, steps in derivations.items():
            for stage in steps:
                later = f" → {narrator.read(stage)}" * (stage != self.starts[index])
                words.setdefault(stage, self.given[index].name + later)
        stages, marks, counts, sizes = [], [], [], []
        for stage in words:
            options = self.search.options(stage)
            violations = self.stepper.tableau(stage).violations[[o.candidate for o in options]]
            best = int(best_by(self.order)(violations).argmax())
            # Another way to the same winners is no rival.
            losers = [i for i, o in enumerate(options) if {*o.winners} != {*options[best].winners}]
            stages += [options[i].winners[0] for i in (best, *losers)]
            marks.append(violations[[best, *losers]])
            counts += [1.0] + [0.0] * len(losers)
            sizes.append(1 + len(losers))
        data = replace(
            self.problem.data,
            inputs=list(words.values()),
            output_starts=offsets(np.array(sizes)),
            outputs=list(map(narrator.spell, stages)),
            counts=np.array(counts),
            candidate_starts=np.arange(len(stages) + 1),
            violations=np.concatenate(marks),
            morphs=[[narrator.spell(stage)] for stage in words],
            forms=list(map(narrator.footed, stages)),
        )
        problem = replace(self.problem, data=data, setting=narrator.setting)
        return Inquiry(problem, self.reader.monitor)

    def checked(self, argument: Argument) -> Argument:
        """Say whether a ranking is needed whatever the steps are."""
        column, row = self.stepper.names.index, self.search.ercs.row
        for lower in argument.ranking.L:
            denial = row(1 << column(lower), bit_set(map(column, argument.ranking.W)))
            if self._learner.ranking(denial) is not None:
                return argument._replace(certain=False)
        return argument

    def unnecessary(self) -> tuple[list[str], list[str]]:
        """Return those that could each be left out, and some that can all be left out at once."""
        names = self.stepper.names
        every, assigned = set(range(len(names))), self.derivations()
        # Ties that there are already may stay, but no new ones.
        targets = [
            Target(self.starts[index], frozenset(self.narrator.outputs(steps)))
            for index, steps in assigned.items()
        ]

        def enough(columns: set[int]) -> bool:
            search = SerialSearch(self.stepper, self.problem.fixed, sorted(columns))
            with suppress(TooLargeError):
                return bool(columns) and SerialLearner(search, targets).ranking() is not None
            return False

        spare = [one for one in sorted(every) if enough(every - {one})]
        needed = every.difference(spare)
        kept = needed.union(irreducible(spare, lambda own: enough(needed.union(own))))
        return [names[one] for one in spare], [names[one] for one in sorted(every - kept)]

    def ties(self, derivations: dict[int, Steps]) -> list[WinnerLoser]:
        spell = self.narrator.inventory.spell
        return [
            WinnerLoser(self.given[i].name, spell(self.observed[i][0]), spell(form), [], [], (0, 0))
            for i, steps in derivations.items()
            for form in self.narrator.outputs(steps)
            if form not in self.observed[i]
        ]

    def unobserved(self) -> Iterator[Unobserved]:
        """Say what the rankings that work would do with each input that has no winner."""
        others = [index for index in range(len(self.given)) if index not in self.observed]
        starts = [self.starts[index] for index in others]
        every = self.search.each_alone(starts, self._learner.known)
        for index, start, branches in zip(others, starts, every, strict=True):
            forms = dict.fromkeys(f for own in branches for f in self.narrator.outputs(own.steps))
            possible = [
                self.narrator.inventory.spell(form)
                for form in forms
                if self._learner.ranking(also=[Target(start, frozenset([form]), False)]) is not None
            ]
            yield Unobserved(self.given[index].name, possible)

    def variation(self) -> Iterator[Variant]:
        """Yield the outputs of inputs that vary, if the variation alone is at fault."""
        several = {i: [(i, f) for f in forms] for i, forms in self.observed.items() if forms[1:]}
        varying = [index for index, own in several.items() if not self._works(own)]
        steady = [one for one in self.mappings if one[0] not in varying]
        if varying and self._works(steady):
            for index, form in (one for i in varying for one in several[i]):
                given, spelt = self.given[index], self.narrator.inventory.spell(form)
                share = given.counts[form] / sum(given.counts.values())
                yield Variant(given.name, spelt, share, self._works([*steady, (index, form)]))

    def at_fault(self) -> list[Mapped]:
        """Return mappings that no ranking gives together, of which none can be spared."""
        shortest = sorted(self.mappings, key=lambda one: len(one[1]))
        return irreducible(shortest, lambda own: not self._works(own))

    def obstacle(self, mapped: Mapped) -> Obstacle:
        search, names, spell = self.search, self.stepper.names, self.narrator.inventory.spell
        (target,) = self.targets([mapped])
        ways = SerialLearner(search, [target]).ways(target, search.fixed_rows)
        bases = (tuple(skeletal_basis(search.ercs, rows, self.reader.monitor)) for rows in ways)
        distinct = sorted(dict.fromkeys(bases), key=len)
        needs = [[Dominance.of(erc, names) for erc in own] for own in distinct[:_WAYS_TOLD]]
        ends: dict[str, None] = {}
        with suppress(TooLargeError):
            for branch in () if ways else search.branches([target.start], search.fixed_rows):
                ends |= dict.fromkeys(map(spell, self.narrator.outputs(branch.steps)))
        return Obstacle(self.given[mapped[0]].name, spell(mapped[1]), needs, len(distinct), [*ends])

    def in_parallel(self) -> bool | None:
        """Say whether a ranking would work if the changes were all made at once."""
        from phonolearn.jobs.rank.labels import Quiet
        from phonolearn.jobs.tableau.generated import contender_tableaux

        setting, monitor = self.problem.setting, Quiet(self.reader.monitor)
        assert setting
        try:
            data = contender_tableaux(Reader(monitor), setting, weighted=False, named=False)
            return Inquiry(self.problem.regenerated(data, setting), monitor).rows is not None
        except InputError:
            return None

    def underivable(self, mappings: Sequence[Mapped]) -> str:
        """Say what GEN lacks for these inputs, even if it may make many changes at once."""
        setting = self.problem.setting
        assert setting
        gen = replace(setting.grammar.gen, max_insertions=MAX_INSERTIONS)
        given = [setting.given[index] for index in dict(mappings)]
        try:
            replace(setting, grammar=replace(setting.grammar, gen=gen), given=given).derived()
        except TooLargeError:
            pass
        except InputError as error:
            # With all stresses alike, any number of them may be written as main.
            return "" if self.narrator.gen.levelled and "main stress" in str(error) else str(error)
        return ""

    def remedies(self, mappings: Sequence[Mapped]) -> list[Remedy]:
        """Return named markedness constraints, any one of which would let a ranking work."""
        from phonolearn.jobs.rank.metrical import metrical_constraints
        from phonolearn.jobs.rank.remedies import MOST_REMEDIES, named_constraints

        grammar, gen = self.stepper.grammar, self.stepper.gen
        every = metrical_constraints(grammar) | named_constraints(self.narrator.inventory)
        added = {
            name: tree
            for name, tree in every.items()
            if name not in grammar.constraints
            and tree not in grammar.constraints.values()
            and not (needs_input(tree) or minds_morphemes(tree))
            and not (gen.levelled and any(map(gen.tells_main, parts_of(tree))))
        }
        rules = replace(grammar.gen, feet=grammar.has_feet)
        wider = replace(grammar, constraints=grammar.constraints | added, gen=rules)
        stepper = Stepper(wider, self.narrator.inventory, self.reader.monitor)
        starts, own = self.narrator.starts(stepper), range(len(grammar.constraints))

        def mending() -> Iterator[Remedy]:
            for column, (name, tree) in enumerate(added.items(), len(own)):
                search = SerialSearch(stepper, self.problem.fixed, [*own, column])
                with suppress(TooLargeError):
                    if SerialLearner(search, self.targets(mappings, starts)).ranking() is None:
                        continue
                    learner = SerialLearner(search, self.targets(self.mappings, starts))
                    if (order := learner.ranking()) is not None:
                        names = [*grammar.constraints, name]
                        basis = skeletal_basis(search.ercs, learner.rows_of(order), stepper.monitor)
                        told = [Dominance.of(erc, names) for erc in basis]
                        told = [one for one in told if name in (*one.W, *one.L)]
                        yield Remedy([name], [str(tree)], "the library", told)

        return list(islice(mending(), MOST_REMEDIES))
