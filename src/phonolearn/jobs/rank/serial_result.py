"""What `rank` returns in Harmonic Serialism: `SerialRankResult`, from `rank_serially`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from phonolearn.errors import TooLargeError, some
from phonolearn.formats.reader import Reader
from phonolearn.jobs.rank.conditions import joined, named
from phonolearn.jobs.rank.findings import Obstacle
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.jobs.rank.result import RankResult
from phonolearn.jobs.rank.serial import SerialInquiry
from phonolearn.jobs.result import result
from phonolearn.jobs.tableau.serial import serially
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.jobs.tableau.steps import WorkedDerivation, derivation_records, derivation_table
from phonolearn.models.tableaux import TableauModel
from phonolearn.monitor import Monitor
from phonolearn.plain import aside
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import plural, run_together


@result
class SerialRankResult(RankResult):
    """Its arguments are from the steps of the derivations, and its weights give the same steps."""

    hidden = "derivations"
    preamble = "# For Harmonic Serialism: use it with --framework serial.\n"
    derivations: list[WorkedDerivation]
    obstacles: list[Obstacle]
    """Mappings that no ranking gives together, of which none can be spared."""
    parallel: bool | None
    """If no serial ranking works, whether one does with all changes made at once."""
    notes: list[str] = aside()
    observed: Setting = aside()
    """It has only the inputs with outputs."""

    @property
    def model(self) -> TableauModel:
        return replace(super().model, serial=True)

    def blocks(self, *, full: bool) -> list[Block]:
        found = super().blocks(full=full)
        if self.derivations:
            found.insert(2, derivation_table(self.derivations, full=full))
        return found

    def records(self) -> dict[str, Records]:
        found = super().records() | derivation_records(self.derivations)
        if self.obstacles:
            found["conflict"] = [
                {"input": one.input, "output": one.output, "needs": joined(way) if way else None}
                for one in self.obstacles
                for way in one.needs or [[]]
            ]
        return found

    def all_tableaux(self) -> Iterable[Tableau]:
        if not self.consistent:
            return ()
        return serially(Reader(Monitor()), self.observed, self._strict(), "telling").tableaux

    def _summary(self) -> Iterator[str]:
        yield "In Harmonic Serialism, each step makes one change."
        yield from super()._summary()
        yield from self.notes

    def _why_not(self) -> Iterator[str]:
        if self.variation:
            yield from self._varying()
        elif len(self.obstacles) == 1:
            word, output, _, _, ends = self.obstacles[0]
            yield f"No ranking works. None takes {word} to {run_together(output)} step by step."
            if ends:
                yield f"It can only end as {some(map(run_together, ends), 12)}."
        else:
            yield "No ranking works, since the derivations ask for rankings that conflict."
        if self.parallel is not None:
            yield (
                "A ranking does work in parallel OT, where changes need not each be an improvement."
                if self.parallel
                else "Nor does any in parallel OT."
            )
        if self.remedies == []:
            yield "No one markedness constraint of the library mends it."

    def _failures(self) -> Iterator[Table]:
        rows = []
        for word, output, needs, ways, _ in self.obstacles:
            for i, way in enumerate(needs):
                rows.append([*(["", "or"] if i else [word, run_together(output)]), joined(way)])
            if ways > len(needs):
                rows.append(["", "or", plural(ways - len(needs), "other way")])
        yield Table("A conflict", ["input", "output", "needs"], rows, "<")
        yield from super()._failures()

    def _spelt(self, label: str) -> str:
        return self.problem.spellings.get(label) or run_together(label)


def rank_serially(reader: Reader, problem: RankingProblem, settings: dict[str, Any]) -> RankResult:
    inquiry = SerialInquiry(reader, problem)
    narrator, names = inquiry.narrator, problem.data.constraints
    empty = ["strata", "arguments", "unnecessary", "removable_together", "parses", "ties"]
    empty += ["variation", "unobserved", "bounded", "derivations", "obstacles"]
    assert problem.setting
    found = SerialRankResult(
        **{key: [] for key in empty},
        settings=settings,
        reading=reader.reading,
        problem=problem,
        consistent=inquiry.order is not None,
        fixed=problem.fixed_conditions(),
        faithfulness=named(problem.faithfulness, names),
        weights=None,
        weights_settled=False,
        conflict=None,
        remedies=None,
        parallel=None,
        notes=narrator.notes,
        observed=replace(
            problem.setting, given=[problem.setting.given[i] for i in inquiry.observed]
        ),
    )
    if not found.consistent:
        if variation := list(inquiry.variation()):
            return replace(found, variation=variation)
        mappings = inquiry.at_fault()
        lacking = inquiry.underivable(mappings)
        return replace(
            found,
            obstacles=list(map(inquiry.obstacle, mappings)),
            parallel=None if lacking else inquiry.in_parallel(),
            remedies=None if lacking else inquiry.remedies(mappings),
            notes=[*found.notes, *lacking.splitlines()],
        )

    derivations = inquiry.derivations()
    steps = inquiry.of_steps(derivations)
    assert steps.rows is not None
    with suppress(TooLargeError):
        weights = steps.weights()
        found = replace(found, weights=weights, weights_settled=weights is not None)
    unnecessary, together = inquiry.unnecessary()
    return replace(
        found,
        problem=steps.problem,
        strata=steps.strata(steps.rows, settings["bias"]),
        arguments=list(map(inquiry.checked, steps.arguments(steps.rows))),
        unnecessary=unnecessary,
        removable_together=together,
        ties=inquiry.ties(derivations),
        unobserved=list(inquiry.unobserved()),
        derivations=[
            narrator.derivation(inquiry.given[index].name, [own])
            for index, own in derivations.items()
        ],
    )
