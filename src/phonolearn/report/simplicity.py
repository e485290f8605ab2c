"""What `reproduce simplicity` returns: the model's results beside the handout's."""

from dataclasses import dataclass
from statistics import mean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.constraints.tree import Constraint
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.evolution import EvolveResult
from phonolearn.report.result import Shown
from phonolearn.report.simulation import SimulationResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGE = 0.2


class Condition(NamedTuple):
    name: str
    result: EvolveResult
    published: str

    def to_dict(self) -> dict[str, Any]:
        result = self.result
        useful = [[one for one in run.constraints if one.right > one.wrong] for run in result.runs]
        return {
            "margin": result.margin,
            "sd": float(result.margins.std()),
            "accuracy": result.accuracy,
            "test_margin": mean(test.margin for test in result.tests) if result.tests else None,
            "runs": len(useful),
            "runs_with_a_perfect_majority": sum(
                sum(one.share for one in types if one.right == 1) > 0.5 for types in useful
            ),
            "runs_with_two_large_types": sum(
                sum(one.share >= _LARGE for one in types) > 1 for types in useful
            ),
            "commonest": [one.constraint for one in result.constraints if one.right > one.wrong][
                :2
            ],
            "checkpoints": result.checkpoints,
            "curve": result.curves.mean(axis=0).tolist(),
            "published": self.published,
        }


class Fixed(NamedTuple):
    """A condition whose constraints are given, so that only their weights are learned."""

    name: str
    result: SimulationResult
    published: str

    @property
    def curves(self) -> Floats:
        """The probability of a legal output: (runs, checkpoints)."""
        data = self.result.tableaux
        return np.array(
            [
                [data.probabilities(w) @ (data.counts > 0) for w in path]
                for path in self.result.paths
            ]
        )

    def to_dict(self) -> dict[str, Any]:
        curve = self.curves.mean(axis=0).tolist()
        return {"checkpoints": self.result.checkpoints, "curve": curve, "published": self.published}


@dataclass(frozen=True, eq=False, repr=False)
class SimplicityReproduction(Shown):
    title = "Simplicity biases, after Moreton (2010)"
    source: str
    experiments: dict[str, list[Condition]]
    fixed_title: str
    fixed: list[Fixed]

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        experiments = {
            title: {condition.name: condition.to_dict() for condition in conditions}
            for title, conditions in self.experiments.items()
        }
        fixed = {condition.name: condition.to_dict() for condition in self.fixed}
        return {"source": self.source, "experiments": experiments, "fixed_constraints": fixed}

    def figure(self) -> "Figure":
        from phonolearn.report.plots import comparison_figure

        panels = {
            title: (conditions[0].result.checkpoints, {c.name: c.result.curves for c in conditions})
            for title, conditions in self.experiments.items()
        }
        panels[self.fixed_title] = (
            self.fixed[0].result.checkpoints,
            {c.name: c.curves for c in self.fixed},
        )
        figure = comparison_figure(panels)
        figure.axes[-1].set_ylabel("probability of a legal output")
        return figure

    def records(self) -> dict[str, Records]:
        rows = [
            {"experiment": title, "condition": condition.name} | row
            for title, conditions in self.experiments.items()
            for condition in conditions
            for row in condition.result.records()["runs"]
        ]
        return {"runs": rows}

    def explanation(self) -> list[str]:
        lines = [
            "In each experiment, the conditions from best learned to worst, with their margins:"
        ]
        for title, conditions in self.experiments.items():
            ranked = sorted(conditions, key=lambda one: -one.result.margin)
            lines.append(
                f"{title}: {', '.join(f'{c.name} {c.result.margin:.2f}' for c in ranked)}."
            )
        return lines

    def named_constraints(self) -> dict[str, Constraint]:
        return {
            f"Commonest in {condition.name}": tree
            for conditions in self.experiments.values()
            for condition in conditions
            for tree in list(condition.result.named_constraints().values())[:1]
        }

    def blocks(self, *, full: bool) -> list[Block]:
        parts: list[Block] = [
            f"{self.source}\n"
            "  final: the margin over the last quarter, as a share of the target\n"
            "  P:     the probability of choosing the legal word of a pair\n"
            "  one:   runs in which constraints that are always right are a majority\n"
            f"  two:   runs in which two types each hold {_LARGE:.0%}\n"
            "  test:  the margin on unseen words; for blocking, on the second cue alone"
        ]
        header = ["", "trial 200", "1,000", "final", "P", "one", "two", "test", "the handout"]
        for title, conditions in self.to_dict()["experiments"].items():
            rows = [
                [
                    name,
                    *(f"{data['curve'][data['checkpoints'].index(t)]:.2f}" for t in (200, 1000)),
                    f"{data['margin']:.2f} ± {data['sd']:.2f}",
                    f"{data['accuracy']:.2f}",
                    f"{data['runs_with_a_perfect_majority']}/{data['runs']}",
                    f"{data['runs_with_two_large_types']}/{data['runs']}",
                    "" if data["test_margin"] is None else f"{data['test_margin']:.2f}",
                    data["published"],
                ]
                for name, data in conditions.items()
            ]
            types = [
                f"\n{name}: {';  '.join(data['commonest'])}" for name, data in conditions.items()
            ]
            parts.append(
                Table(title, header, rows, "<>>>>>>><", "Commonest types" + "".join(types))
            )
        trials = (0, 50, 100, 200, 500, 1000)
        rows = [
            [
                name,
                *(f"{data['curve'][data['checkpoints'].index(t)]:.3f}" for t in trials),
                data["published"],
            ]
            for name, data in self.to_dict()["fixed_constraints"].items()
        ]
        header = ["P at trial", *(f"{trial:,}" for trial in trials), "the handout"]
        return [*parts, Table(self.fixed_title, header, rows, "<>>>>>><")]
