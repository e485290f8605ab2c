"""What `predict` returns: `Predictions`, a list of scored words, inflected words or tableaux."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from phonolearn.arrays import Floats
from phonolearn.learners.model import Model
from phonolearn.phonology.inventory import Form
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.distributions import Outcome
from phonolearn.report.ratings import Agreement, Group, groups_table
from phonolearn.report.result import Shown, plain
from phonolearn.report.text import probability, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 0.005


class Output(NamedTuple):
    form: str
    probability: float


@dataclass(frozen=True)
class ScoredWord:
    form: str
    harmony: float
    violations: dict[str, float]
    """Only the constraints that it violates."""
    log_probability: float | None = None
    """Under a phonotactic model. It is -inf, and null in JSON, for a word outside its range."""
    rating: float | None = None
    group: str | None = None

    def to_dict(self) -> dict[str, Any]:
        given = {key: value for key, value in vars(self).items() if value is not None}
        return given | ({"log_probability": None} if self.log_probability == -inf else {})

    def records(self) -> Records:
        return [self.to_dict() | {"violations": self.cells()["violates"]}]

    def cells(self) -> dict[str, str]:
        marks = [name + f" ×{count:g}" * (count != 1) for name, count in self.violations.items()]
        cells = {"word": run_together(self.form), "harmony": f"{self.harmony:.2f}"}
        if self.log_probability is not None:
            cells["log P"] = f"{self.log_probability:.2f}"
        cells["rating"] = "" if self.rating is None else f"{self.rating:.4g}"
        return cells | {"group": self.group or "", "violates": ", ".join(marks)}


@dataclass(frozen=True)
class InflectedWord:
    morphemes: str
    outputs: list[Output]
    observed: Output | None = None
    """The form that the table gave, with the model's probability for it."""
    inferred: dict[str, list[Output]] = field(default_factory=dict)
    """The underlying forms of any morphemes that are new to the model."""

    def to_dict(self) -> dict[str, Any]:
        given = {key: plain(value) for key, value in vars(self).items() if value}
        return {"morphemes": self.morphemes} | given

    def records(self) -> Records:
        return [{"morphemes": self.morphemes} | output._asdict() for output in self.outputs]

    def cells(self) -> dict[str, str]:
        best, *rest = self.outputs
        shown = [best, *(output for output in rest[:5] if output.probability >= _SHOWN)]
        cells = {"word": self.morphemes, "predicted": ", ".join(map(_written, shown))}
        cells["observed"] = _written(self.observed) if self.observed else ""
        stems = (one for own in self.inferred.values() for one in own[:4])
        cells["new morpheme"] = ", ".join(f"/{run_together(f)}/ {probability(p)}" for f, p in stems)
        return {name: cell for name, cell in cells.items() if cell}


@dataclass(frozen=True)
class Evaluated:
    """A listed tableau."""

    input: str
    outputs: list[Outcome]

    def to_dict(self) -> dict[str, Any]:
        return {"input": self.input, "outputs": [output._asdict() for output in self.outputs]}

    def records(self) -> Records:
        return [{"input": self.input} | output._asdict() for output in self.outputs]

    def cells(self) -> dict[str, str]:
        shown = [
            f"{one.form} {probability(one.probability)}"
            for one in self.outputs
            if one.probability >= _SHOWN
        ]
        return {"input": self.input, "predicted": ", ".join(shown)}


@dataclass(frozen=True, repr=False)
class Predictions(Shown):
    title = "Predictions"
    items: list[ScoredWord] | list[InflectedWord] | list[Evaluated]
    agreement: Agreement | None = None
    """How well harmony follows the ratings, if the items have any."""
    groups: list[Group] = field(default_factory=list)

    def to_dict(self, *, full: bool = True) -> dict[str, Any]:
        extras = {key: plain(own) for key in ("agreement", "groups") if (own := getattr(self, key))}
        return {"items": [item.to_dict() for item in self.items]} | extras

    def records(self) -> dict[str, Records]:
        items = [row for item in self.items for row in item.records()]
        return {"items": items, "groups": plain(self.groups)}

    def measures(self) -> Iterator[tuple[str, str, float]]:
        """Yield the numbers that a sweep keeps: each a measure, what it is of, and a value."""
        for key in ("spearman", "pearson", "auc"):
            if (value := getattr(self.agreement, key, None)) is not None:
                yield key, "", value
        for item in self.items:
            if isinstance(item, ScoredWord):
                yield "harmony", item.form, item.harmony
            else:
                given = item.input if isinstance(item, Evaluated) else item.morphemes
                for output in item.outputs:
                    yield "probability", f"{given} → {output.form}", output.probability

    def figure(self) -> "Figure | None":
        from phonolearn.report.plots import Scatter, scatter_figure

        words = (item for item in self.items if isinstance(item, ScoredWord))
        points = [(word.harmony, word.rating) for word in words if word.rating is not None]
        if not points:
            return None
        x, y = zip(*points, strict=True)
        return scatter_figure(Scatter("Ratings", "harmony", "rating", x, y, "own"))

    def blocks(self, *, full: bool) -> list[Block]:
        rows = [item.cells() for item in self.items]
        names = {name: None for row in rows for name in row}
        header = [name for name in names if any(row.get(name) for row in rows)]
        lines = [[row.get(name, "") for name in header] for row in rows]
        align = "".join("<>"[name in ("harmony", "log P", "rating")] for name in header)
        grouped = groups_table(self.groups) if self.groups else ""
        return [Table("", header, lines, align), grouped, str(self.agreement or "")]


def scored(
    model: Model, forms: Sequence[Form], violations: Floats, logs: Floats | None = None
) -> list[ScoredWord]:
    names, costs = list(model.grammar.constraints), (violations @ model.weights).tolist()
    marks: list[dict[str, float]] = [{} for _ in forms]
    chances = [None] * len(forms) if logs is None else logs.tolist()
    words, constraints = violations.nonzero()
    for word, k, count in zip(
        words.tolist(), constraints.tolist(), violations[words, constraints].tolist(), strict=True
    ):
        marks[word][names[k]] = count
    return [
        ScoredWord(model.inventory.spell(form), 0.0 - cost, own, log)
        for form, cost, own, log in zip(forms, costs, marks, chances, strict=True)
    ]


def _written(output: Output) -> str:
    return f"{run_together(output.form)} {probability(output.probability)}"
