"""What `reproduce` returns: our figures beside a paper's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from phonolearn.constraints.tree import Constraint
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.entries import alternation_table
from phonolearn.report.lexicon import LexiconResult
from phonolearn.report.result import Shown
from phonolearn.report.tableau import Tableau
from phonolearn.report.text import run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STEM = "deep"


@dataclass(frozen=True, eq=False, repr=False)
class KlamathReproduction(Shown):
    title = "Klamath, after O'Hara (2017)"
    concrete: LexiconResult
    abstract: LexiconResult
    published: dict[str, Any]

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        first = self.abstract
        ours = [
            (first.phonotactic_weights, first.phonotactic_objective, []),
            *((run.weights, run.objective, run.lexicon[_STEM]) for run in (self.concrete, first)),
        ]
        tables = [
            {
                "title": paper["title"],
                "weights": weights,
                "published_weights": dict(zip(weights, paper["weights"], strict=True)),
                "objective": objective,
                "forms": {run_together(entry.form): entry.probability for entry in entries},
                "published_forms": paper.get("forms", {}),
            }
            for (weights, objective, entries), paper in zip(
                ours, self.published["tables"], strict=True
            )
        ]
        return {"source": self.published["source"], "tables": tables}

    def records(self) -> dict[str, Records]:
        rows = [
            {"table": data["title"], "constraint": name, "weight": weight}
            | {"published": data["published_weights"][name]}
            for data in self.to_dict()["tables"]
            for name, weight in data["weights"].items()
        ]
        return {"weights": rows, "lexicon": self.abstract.records()["lexicon"]}

    def explanation(self) -> list[str]:
        gap = max(abs(row["weight"] - row["published"]) for row in self.records()["weights"])
        return [f"Every weight is within {gap:.2f} of the paper's.", *self.abstract.explanation()]

    def all_tableaux(self) -> Iterable[Tableau]:
        return self.abstract.all_tableaux()

    def named_constraints(self) -> dict[str, Constraint]:
        return self.abstract.named_constraints()

    def figure(self) -> "Figure":
        from phonolearn.report.plots import Scatter, weights_figure

        x, y = ([row[key] for row in self.records()["weights"]] for key in ("published", "weight"))
        scatter = Scatter("All the tables' weights", "the paper's", "ours", x, y)
        return weights_figure(self.abstract.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        parts: list[Block] = [f"{self.published['source']}\n{self.published['note'].strip()}"]
        for data in self.to_dict()["tables"]:
            rows = [
                [name, f"{weight:.2f}", f"{data['published_weights'][name]:.2f}"]
                for name, weight in data["weights"].items()
            ]
            rows += [
                [f"P(/{form}/)", f"{data['forms'].get(form, 0):.2g}", f"{chance:g}"]
                for form, chance in data["published_forms"].items()
            ]
            rows.append(["objective", f"{data['objective']:.4f}", ""])
            parts.append(Table(data["title"], ["", "ours", "paper"], rows, "<>"))
        contests = [one for one in self.abstract.alternations if _STEM in one.morphemes]
        return [*parts, *map(alternation_table, contests)]
