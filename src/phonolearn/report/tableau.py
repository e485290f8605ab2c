"""One input's best candidates, with their violations: `Tableau`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from math import exp
from typing import Any, Self

from phonolearn.learners.model import Input, Model
from phonolearn.phonology.inventory import Form
from phonolearn.report.text import probability, run_together, table

SIZE = 6


@dataclass(frozen=True)
class Candidate:
    form: str
    violations: dict[str, float]
    harmony: float
    probability: float
    observed: float | None
    """Its share of the word's tokens, if the word is in the data."""


@dataclass(frozen=True)
class Tableau:
    word: str
    input: list[str]
    """The underlying form of each morpheme."""
    input_probability: float
    weights: dict[str, float]
    candidates: list[Candidate]

    @classmethod
    def of(cls, model: Model, word: str, given: Input, observed: Mapping[Form, float]) -> Self:
        names, spell = list(model.grammar.constraints), model.inventory.spell
        candidates = [
            Candidate(
                spell(form),
                dict(zip(names, violations.tolist(), strict=True)),
                0.0 - float(violations @ model.weights),
                chance,
                observed.get(form, 0.0) if observed else None,
            )
            for form, violations, chance in model.tableaux([given], [observed], SIZE)[0]
        ]
        weights = dict(zip(names, model.weights.tolist(), strict=True))
        return cls(word, list(map(spell, given.morphs)), given.probability, weights, candidates)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rows = self.candidates
        # A constraint that no candidate violates would only widen the table.
        names = [name for name in self.weights if any(row.violations[name] for row in rows)]
        seen = ["observed"] if rows[0].observed is not None else []
        lines = [
            ["", "", *(f"{self.weights[name]:.2f}" for name in names), "", "", *[""] * len(seen)]
        ]
        lines += [
            [
                "☞" if row.probability >= rows[0].probability * (1 - 1e-9) else "",
                run_together(row.form),
                *(f"{row.violations[name]:g}" if row.violations[name] else "" for name in names),
                f"{row.harmony:.2f}",
                probability(row.probability),
                *(probability(row.observed) if row.observed else "" for _ in seen),
            ]
            for row in rows
        ]
        underlying = "/" + "-".join(map(run_together, self.input)) + "/"
        title = f"Tableau for {self.word}"
        if self.input_probability < 1:
            title += f", from its input with probability {probability(self.input_probability)}"
        body = table(["", underlying, *names, "harmony", "probability", *seen], lines, "<<>")
        note = (
            "\n  Violations are those of a form's best derivation; its probability sums them all."
        )
        return f"{title}\n{body}{note if _has_rival_derivations(rows) else ''}"


def _has_rival_derivations(rows: Sequence[Candidate]) -> bool:
    """Whether a reader who works out the probabilities from the harmonies would get others."""
    best = rows[0]
    return any(
        abs(row.probability - (expected := best.probability * exp(row.harmony - best.harmony)))
        > 0.01 * expected
        for row in rows
    )
