"""What `reproduce` returns: our figures beside a paper's."""

from dataclasses import dataclass
from typing import Any

from phonolearn.report.lexicon import LexiconResult, alternation_text
from phonolearn.report.text import run_together, table

_STEM = "deep"


@dataclass(frozen=True, repr=False)
class KlamathReproduction:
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

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, *, full: bool = True) -> str:
        parts = [f"{self.published['source']}\n{self.published['note'].strip()}"]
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
            parts.append(f"{data['title']}\n{table(['', 'ours', 'paper'], rows, '<>')}")
        contests = [one for one in self.abstract.alternations if _STEM in one.morphemes]
        return "\n\n".join([*parts, *map(alternation_text, contests)])
