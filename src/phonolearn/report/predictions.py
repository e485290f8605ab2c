"""What `predict` returns: `Predictions`, a list of scored words, inflected words or tableaux."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from phonolearn.report.distributions import Outcome
from phonolearn.report.result import plain
from phonolearn.report.text import probability, run_together, table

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

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def cells(self) -> dict[str, str]:
        marks = [name + f" ×{count:g}" * (count != 1) for name, count in self.violations.items()]
        cells = {"word": run_together(self.form), "harmony": f"{self.harmony:.2f}"}
        return cells | ({"violates": ", ".join(marks)} if marks else {})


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

    def cells(self) -> dict[str, str]:
        shown = [
            f"{one.form} {probability(one.probability)}"
            for one in self.outputs
            if one.probability >= _SHOWN
        ]
        return {"input": self.input, "predicted": ", ".join(shown)}


@dataclass(frozen=True, repr=False)
class Predictions:
    items: list[ScoredWord] | list[InflectedWord] | list[Evaluated]

    def to_dict(self, *, full: bool = True) -> dict[str, Any]:
        return {"items": [item.to_dict() for item in self.items]}

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, *, full: bool = True) -> str:
        rows = [item.cells() for item in self.items]
        header = list({name: None for row in rows for name in row})
        lines = ([row.get(name, "") for name in header] for row in rows)
        return table(header, lines, "<><" if "harmony" in header else "<")


def _written(output: Output) -> str:
    return f"{run_together(output.form)} {probability(output.probability)}"
