"""What `reproduce simplicity` returns: the model's results beside the handout's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from phonolearn.arrays import Floats
from phonolearn.jobs.evolve.result import EvolveResult
from phonolearn.jobs.result import Result, result
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside
from phonolearn.render.blocks import Block, Records, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LARGE = 0.2


@dataclass(frozen=True, kw_only=True)
class Condition:
    result: EvolveResult = aside()
    margin: float
    sd: float
    accuracy: float
    test_margin: float | None
    runs: int
    runs_with_a_perfect_majority: int
    runs_with_two_large_types: int
    commonest: list[str]
    checkpoints: list[int]
    curve: list[float]
    published: str


@dataclass(frozen=True, kw_only=True)
class Fixed:
    """A condition whose constraints are given, so that only their weights are learned."""

    curves: Floats = aside()
    """The probability of a legal output: (runs, checkpoints)."""
    checkpoints: list[int]
    curve: list[float]
    published: str


@result
class SimplicityReproduction(Result):
    title = "Simplicity biases, after Moreton (2010)"
    source: str
    experiments: dict[str, dict[str, Condition]]
    fixed_constraints: dict[str, Fixed]
    fixed_title: str = aside()

    def figure(self) -> "Figure":
        from phonolearn.render.plots import comparison_figure

        panels = {
            title: (
                next(iter(conditions.values())).checkpoints,
                {name: one.result.curves for name, one in conditions.items()},
            )
            for title, conditions in self.experiments.items()
        }
        panels[self.fixed_title] = (
            next(iter(self.fixed_constraints.values())).checkpoints,
            {name: one.curves for name, one in self.fixed_constraints.items()},
        )
        figure = comparison_figure(panels)
        figure.axes[-1].set_ylabel("probability of a legal output")
        return figure

    def records(self) -> dict[str, Records]:
        rows = [
            {"experiment": title, "condition": name} | row
            for title, conditions in self.experiments.items()
            for name, condition in conditions.items()
            for row in condition.result.records()["runs"]
        ]
        return {"runs": rows}

    def explanation(self) -> list[str]:
        lines = [
            "In each experiment, the conditions from best learned to worst, with their margins:"
        ]
        for title, conditions in self.experiments.items():
            ranked = sorted(conditions.items(), key=lambda item: -item[1].margin)
            lines.append(f"{title}: {', '.join(f'{name} {c.margin:.2f}' for name, c in ranked)}.")
        return lines

    def named_constraints(self) -> dict[str, Constraint]:
        return {
            f"Commonest in {name}": tree
            for conditions in self.experiments.values()
            for name, condition in conditions.items()
            for tree in list(condition.result.named_constraints().values())[:1]
        }

    def blocks(self, *, full: bool) -> list[Block]:
        parts: list[Block] = [
            f"{self.source}\n"
            "  final: the margin over the last quarter, as a share of the target\n"
            "  P:     the probability of choosing the legal word of a pair\n"
            "  one:   runs in which constraints that are always right are a majority\n"
            f"  two:   runs in which two types each hold {LARGE:.0%}\n"
            "  test:  the margin on unseen words; for blocking, on the second cue alone"
        ]
        header = ["", "trial 200", "1,000", "final", "P", "one", "two", "test", "the handout"]
        for title, conditions in self.experiments.items():
            rows = [
                [
                    name,
                    *(f"{one.curve[one.checkpoints.index(t)]:.2f}" for t in (200, 1000)),
                    f"{one.margin:.2f} ± {one.sd:.2f}",
                    f"{one.accuracy:.2f}",
                    f"{one.runs_with_a_perfect_majority}/{one.runs}",
                    f"{one.runs_with_two_large_types}/{one.runs}",
                    "" if one.test_margin is None else f"{one.test_margin:.2f}",
                    one.published,
                ]
                for name, one in conditions.items()
            ]
            types = [f"\n{name}: {';  '.join(one.commonest)}" for name, one in conditions.items()]
            parts.append(
                Table(title, header, rows, "<>>>>>>><", "Commonest types" + "".join(types))
            )
        trials = (0, 50, 100, 200, 500, 1000)
        rows = [
            [
                name,
                *(f"{one.curve[one.checkpoints.index(t)]:.3f}" for t in trials),
                one.published,
            ]
            for name, one in self.fixed_constraints.items()
        ]
        header = ["P at trial", *(f"{trial:,}" for trial in trials), "the handout"]
        return [*parts, Table(self.fixed_title, header, rows, "<>>>>>><")]
