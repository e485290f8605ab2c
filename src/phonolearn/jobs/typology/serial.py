"""The languages of Harmonic Serialism, in the shape that a survey takes: `SerialTypology`.

An input's *outcomes* are its derivations, and the candidates of an outcome are its outputs.
"""

from dataclasses import replace

import numpy as np

from phonolearn.arrays import Ragged
from phonolearn.engine.serial import Steps, outputs_of, reached
from phonolearn.formats.reader import Reader
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.jobs.tableau.serial import Narrator, check_converges
from phonolearn.jobs.typology.result import PossibleLanguage
from phonolearn.ranking.basis import skeletal_basis
from phonolearn.ranking.factorial import RankedLanguage
from phonolearn.ranking.outcomes import Outcomes
from phonolearn.ranking.serial import SerialSearch


class SerialTypology:
    def __init__(self, reader: Reader, problem: RankingProblem) -> None:
        assert problem.setting
        monitor, narrator = reader.monitor, Narrator(problem.setting, reader.monitor)
        stepper, self.notes = narrator.stepper, narrator.notes
        search = SerialSearch(stepper, problem.fixed)
        starts = narrator.starts()
        numbers: list[dict[object, int]] = [{} for _ in starts]
        derivations: list[list[Steps]] = [[] for _ in starts]
        self.languages = []
        for branch in search.branches(starts, search.fixed_rows):
            winners = []
            for start, known, own in zip(starts, numbers, derivations, strict=True):
                steps = reached(branch.steps, start)
                winners.append(known.setdefault(tuple(steps.items()), len(known)))
                if len(known) > len(own):
                    check_converges(stepper, steps)
                    own.append(steps)
            basis = skeletal_basis(search.ercs, branch.rows, monitor)
            rankings = search.rankings(branch.rows)
            self.languages.append(RankedLanguage(tuple(winners), rankings, basis))

        ends = [[stage for steps in own for stage in outputs_of(steps)] for own in derivations]
        data, rows = narrator.listed(reader, ends)
        self.problem = replace(problem, data=data, setting=narrator.plain)
        self.outcomes = [
            Outcomes(
                np.zeros((len(own), 0)),
                Ragged.of([sorted({row[stage] for stage in outputs_of(steps)}) for steps in own]),
            )
            for own, row in zip(derivations, rows, strict=True)
        ]
        paths = [[narrator.paths([steps])[0] for steps in own] for own in derivations]
        stages = {stage for own in paths for each in own for path in each for stage in path}
        spelt = {stage: narrator.spell(stage) for stage in stages}
        self.spellings = {spelt[stage]: narrator.read(stage) for stage in stages}
        self._paths = [
            [[[spelt[s] for s in path] for path in each] for each in own] for own in paths
        ]

    def with_derivations(self, language: PossibleLanguage, own: RankedLanguage) -> PossibleLanguage:
        paths = [each[outcome] for each, outcome in zip(self._paths, own.winners, strict=True)]
        return replace(language, derivations=paths)
