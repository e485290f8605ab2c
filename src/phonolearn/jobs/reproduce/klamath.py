"""O'Hara's Tables I–III: `rerun` sets our figures beside his, in a `KlamathReproduction`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from phonolearn.jobs.lexicon.command import lexicon
from phonolearn.jobs.lexicon.entries import alternation_table
from phonolearn.jobs.lexicon.result import LexiconResult
from phonolearn.jobs.result import Result, result
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STEM = "deep"


class PublishedTable(NamedTuple):
    title: str
    weights: dict[str, float]
    published_weights: dict[str, float]
    objective: float | None
    forms: dict[str, float]
    published_forms: dict[str, float]


@result
class KlamathReproduction(Result):
    title = "Klamath, after O'Hara (2017)"
    source: str
    tables: list[PublishedTable]
    note: str = aside()
    concrete: LexiconResult = aside()
    abstract: LexiconResult = aside()

    def records(self) -> dict[str, Records]:
        rows = [
            {"table": table.title, "constraint": name, "weight": weight}
            | {"published": table.published_weights[name]}
            for table in self.tables
            for name, weight in table.weights.items()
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
        from phonolearn.render.plots import Scatter, weights_figure

        x, y = ([row[key] for row in self.records()["weights"]] for key in ("published", "weight"))
        scatter = Scatter("All the tables' weights", "the paper's", "ours", x, y)
        return weights_figure(self.abstract.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        parts: list[Block] = [f"{self.source}\n{self.note}"]
        for table in self.tables:
            rows = [
                [name, f"{weight:.2f}", f"{table.published_weights[name]:.2f}"]
                for name, weight in table.weights.items()
            ]
            rows += [
                [f"P(/{form}/)", f"{table.forms.get(form, 0):.2g}", f"{chance:g}"]
                for form, chance in table.published_forms.items()
            ]
            rows.append(["objective", f"{table.objective:.4f}", ""])
            parts.append(Table(table.title, ["", "ours", "paper"], rows, "<>"))
        contests = [one for one in self.abstract.alternations if _STEM in one.morphemes]
        return [*parts, *map(alternation_table, contests)]


def rerun(
    folder: Path, published: dict[str, Any], monitor: Monitor, seed: int, jobs: int
) -> KlamathReproduction:
    learn = partial(
        lexicon, folder / "verbs.tsv", grammar=folder / "grammar.toml", seed=seed, jobs=jobs
    )
    concrete = learn(concrete=True, progress=monitor.part("concrete forms", 0, 2))
    abstract = learn(progress=monitor.part("abstract forms", 1, 2))
    ours = [
        (abstract.phonotactic_weights, abstract.phonotactic_objective, []),
        *((run.weights, run.objective, run.lexicon[_STEM]) for run in (concrete, abstract)),
    ]
    tables = [
        PublishedTable(
            paper["title"],
            weights,
            dict(zip(weights, paper["weights"], strict=True)),
            objective,
            {run_together(entry.form): entry.probability for entry in entries},
            paper.get("forms", {}),
        )
        for (weights, objective, entries), paper in zip(ours, published["tables"], strict=True)
    ]
    return KlamathReproduction(
        settings={"seed": seed},
        source=published["source"],
        tables=tables,
        note=published["note"].strip(),
        concrete=concrete,
        abstract=abstract,
    )
