"""What `predict` returns: `Predictions`, a list of scored words, inflected words or tableaux."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from phonolearn.arrays import Floats
from phonolearn.jobs.lexicon.entries import WeightedForm
from phonolearn.jobs.predict.rates import GoodnessOfFit
from phonolearn.jobs.predict.ratings import Agreement, Group, groups_table
from phonolearn.jobs.result import Result, result
from phonolearn.models.notated import NotatedModel
from phonolearn.phonology.inventory import Form
from phonolearn.plain import optional, plain
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.distributions import Outcome
from phonolearn.render.text import probability, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 0.005
_COLUMNS = (
    *("word", "input", "output", "form", "observed", "predicted", "outputs", "new morpheme"),
    *("harmony", "tendencies", "log P", "rating", "group", "violates", "problem"),
)
_NUMERIC = {"observed", "predicted", "harmony", "tendencies", "log P", "rating"}


class Observed(NamedTuple):
    """The form that a row gave."""

    form: str
    probability: float
    """The model's."""
    tokens: float
    share: float | None
    """The form's share of the tokens with the same morphemes, if there are any."""


@dataclass(frozen=True)
class ScoredWord:
    form: str
    harmony: float
    violations: dict[str, float]
    """Only the constraints that it violates."""
    tendencies: float | None = optional(default=None)
    """The part of its harmony that comes of a phonotactic model's tendencies."""
    log_probability: float | None = optional(default=None)
    """Under a phonotactic model. It is -inf, and null in JSON, for a word outside its range."""
    rating: float | None = optional(default=None)
    group: str | None = optional(default=None)

    def records(self) -> Records:
        return [plain(self) | {"violations": self.lines()[0]["violates"]}]

    def lines(self) -> list[dict[str, str]]:
        marks = [name if n == 1 else f"{name} ×{n:g}" for name, n in self.violations.items()]
        cells = {"word": run_together(self.form), "harmony": f"{self.harmony:.2f}"}
        if self.tendencies is not None:
            cells["tendencies"] = f"{self.tendencies:+.2f}"
        if self.log_probability is not None:
            cells["log P"] = f"{self.log_probability:.2f}"
        cells["rating"] = "" if self.rating is None else f"{self.rating:.4g}"
        return [cells | {"group": self.group or "", "violates": ", ".join(marks)}]


@dataclass(frozen=True)
class InflectedWord:
    morphemes: str
    outputs: list[WeightedForm]
    observed: Observed | None = optional(default=None)
    inferred: dict[str, list[WeightedForm]] = optional(default_factory=dict)
    """The underlying forms of any morphemes that are new to the model."""
    problem: str | None = optional(default=None)
    """Why there are no outputs, or why they are in doubt."""

    def records(self) -> Records:
        """The given form has a record, even if it is too unlikely to be among the outputs."""
        word, chances, seen = {"morphemes": self.morphemes}, dict(self.outputs), self.observed
        if self.problem:
            word["problem"] = self.problem
        if not chances:
            return [{**word}]
        if seen:
            chances.setdefault(seen.form, seen.probability)
        rows: Records = []
        for form, chance in chances.items():
            rows.append({**word, "form": form, "probability": chance})
            if seen and form == seen.form:
                rows[-1] |= {"observed": seen.share, "tokens": seen.tokens}
        return rows

    def rates(self) -> list[tuple[float, float]]:
        if self.observed is None or self.observed.share is None:
            return []
        return [(self.observed.share, self.observed.probability)]

    def lines(self) -> list[dict[str, str]]:
        likely = [output for output in self.outputs[1:6] if output.probability >= _SHOWN]
        stems = (one for own in self.inferred.values() for one in own[:4])
        cells = {
            "word": self.morphemes,
            "outputs": ", ".join(map(_written, self.outputs[:1] + likely)),
            "new morpheme": ", ".join(f"/{run_together(f)}/ {probability(p)}" for f, p in stems),
            "problem": (self.problem or "").partition(". ")[0],
        }
        if seen := self.observed:
            cells |= {"form": run_together(seen.form), **_rates(seen.share, seen.probability)}
        return [cells]


@dataclass(frozen=True)
class StressedWord:
    form: str
    """As it was given."""
    outputs: list[WeightedForm]
    observed: Observed | None = optional(default=None)
    """If it was given with stress marks."""

    @property
    def _as_inflected(self) -> InflectedWord:
        return InflectedWord(run_together(self.form), self.outputs, self.observed)

    def records(self) -> Records:
        rows = self._as_inflected.records()
        return [{"word": row.pop("morphemes"), **row} for row in rows]

    def rates(self) -> list[tuple[float, float]]:
        return self._as_inflected.rates()

    def lines(self) -> list[dict[str, str]]:
        return [cells | {"form": ""} for cells in self._as_inflected.lines()]


@dataclass(frozen=True)
class Evaluated:
    """A listed tableau."""

    input: str
    outputs: list[Outcome]

    def records(self) -> Records:
        return [{"input": self.input} | output._asdict() for output in self.outputs]

    def rates(self) -> list[tuple[float, float]]:
        return [(one.observed, one.probability) for one in self.outputs if one.observed is not None]

    def lines(self) -> list[dict[str, str]]:
        best, *rest = self.outputs
        shown = [best, *(one for one in rest if one.probability >= _SHOWN or one.observed)]
        return [
            {"input": self.input, "output": one.form, **_rates(one.observed, one.probability)}
            for one in shown
        ]


@result
class Predictions(Result):
    title = "Predictions"
    items: list[ScoredWord] | list[InflectedWord] | list[StressedWord] | list[Evaluated]
    agreement: Agreement | None = optional(default=None)
    """How well harmony follows the ratings, if the items have any."""
    groups: list[Group] = optional(default_factory=list)
    fit: GoodnessOfFit | None = optional(default=None)
    """How well the model predicts the observed outputs, if the items have any."""

    def records(self) -> dict[str, Records]:
        items = [row for item in self.items for row in item.records()]
        tables = {"items": items, "groups": plain(self.groups)}
        if self.fit:
            tables["fit"] = [plain(self.fit)]
        return tables

    def measures(self) -> Iterator[tuple[str, str, float]]:
        """Yield the numbers that a sweep keeps: each a measure, what it is of, and a value."""
        for key in ("spearman", "pearson", "auc"):
            if (value := getattr(self.agreement, key, None)) is not None:
                yield key, "", value
        if self.fit:
            yield "misplaced", "", self.fit.misplaced
            if not self.fit.impossible:
                yield "log_likelihood", "", self.fit.log_likelihood
        for item in self.items:
            if isinstance(item, ScoredWord):
                yield "harmony", item.form, item.harmony
            else:
                if isinstance(item, StressedWord):
                    given = item.form
                else:
                    given = item.input if isinstance(item, Evaluated) else item.morphemes
                for output in item.outputs:
                    yield "probability", f"{given} → {output.form}", output.probability

    def figure(self) -> "Figure | None":
        from phonolearn.render.plots import Scatter, scatter_figure

        if self.fit:
            rated = (item for item in self.items if not isinstance(item, ScoredWord))
            x, y = zip(*(pair for item in rated for pair in item.rates()), strict=True)
            title = f"Tokens misplaced: {self.fit.misplaced:.1%}"
            return scatter_figure(Scatter(title, "observed share", "predicted probability", x, y))
        words = (item for item in self.items if isinstance(item, ScoredWord))
        points = [(word.harmony, word.rating) for word in words if word.rating is not None]
        if not points:
            return None
        x, y = zip(*points, strict=True)
        return scatter_figure(Scatter("Ratings", "harmony", "rating", x, y, "own"))

    def blocks(self, *, full: bool) -> list[Block]:
        rows = [row for item in self.items for row in item.lines()]
        header = [name for name in _COLUMNS if any(row.get(name) for row in rows)]
        lines = [[row.get(name, "") for name in header] for row in rows]
        align = "".join(">" if name in _NUMERIC else "<" for name in header)
        grouped = groups_table(self.groups) if self.groups else ""
        return [Table("", header, lines, align), grouped, str(self.agreement or self.fit or "")]


def scored(
    model: NotatedModel, forms: Sequence[Form], violations: Floats, logs: Floats | None = None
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
        ScoredWord(model.inventory.spell(form), 0.0 - cost, own, log_probability=log)
        for form, cost, own, log in zip(forms, costs, marks, chances, strict=True)
    ]


def _rates(observed: float | None, predicted: float) -> dict[str, str]:
    seen = "" if observed is None else probability(observed)
    return {"observed": seen, "predicted": probability(predicted)}


def _written(output: WeightedForm) -> str:
    return f"{run_together(output.form)} {probability(output.probability)}"
