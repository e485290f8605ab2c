"""What `phonotactics` returns: `PhonotacticsResult`."""

from typing import TYPE_CHECKING, NamedTuple

from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.sources import FilePath
from phonolearn.formats.writing import write_file
from phonolearn.jobs.phonotactics.counts import TokenCounting
from phonolearn.jobs.result import ModelResult, result
from phonolearn.models.notated import PhonotacticModel
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.prose import meaning
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import plural, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXAMPLES, _EXPLAINED = 3, 5


class Generalisation(NamedTuple):
    name: str
    notation: str
    weight: float
    observed: float
    expected: float
    """Its violations in as many words of the model's."""
    expected_without: float
    """The same with its weight at 0: the E of O/E."""
    segments: dict[str, list[str]]
    """The members of each of its classes."""
    exceptions: list[str]
    """Some real words that violate it."""
    penalises: list[str]
    """Some strings that would be likely but for it."""


@result
class PhonotacticsResult(ModelResult):
    title = "Phonotactic grammar"
    model: PhonotacticModel = aside()
    forced_choices: list[Tableau] = aside()
    """For each constraint: a real word, and samples that the constraint penalises."""
    weights: dict[str, float]
    objective: float
    log_likelihood: float
    """That of the words, their lengths included."""
    converged: bool
    exact: bool
    """Whether the sums over strings are exact, and not sampled."""
    counts: TokenCounting
    constraints: list[Generalisation]
    """The user's first, and then in the order that they were found."""

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file, to edit and pass back as `grammar`."""
        write_file(path, grammar_text(self.model.grammar, self.model.prior, []), self.reading.paths)

    def records(self) -> dict[str, Records]:
        weights = [
            {"constraint": one.name} | dict(zip(one._fields[1:6], one[1:], strict=False))
            for one in self.constraints
        ]
        return {"weights": weights}

    def explanation(self) -> list[str]:
        trees = self.model.grammar.constraints
        ranked = sorted(self.constraints, key=lambda one: one.observed - one.expected_without)
        return [
            f"{one.name} {meaning(trees[one.name]).replace('P', 'p', 1)} The words violate it "
            f"{plural(round(one.observed), 'time')}, where {_about(one.expected_without)} would be "
            "expected."
            for one in ranked[:_EXPLAINED]
        ]

    def named_constraints(self) -> dict[str, Constraint]:
        return self.model.heaviest_first

    def all_tableaux(self) -> list[Tableau]:
        return self.forced_choices

    def figure(self) -> "Figure":
        from phonolearn.render.plots import Scatter, weights_figure

        x = [abs(one.expected_without) for one in self.constraints]
        y = [abs(one.observed) for one in self.constraints]
        scatter = Scatter("Violations", "expected without the constraint", "observed", x, y, "log")
        return weights_figure(self.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        if not self.constraints:
            return [self._summary(), "No constraint is worth its cost on these words."]
        most = EXAMPLES if full else 1
        rows = [
            [
                one.name if one.name == one.notation else f"{one.name} = {one.notation}",
                *(f"{one.weight:.2f}", f"{one.observed:,.0f}", _about(one.expected_without)),
                *(
                    ", ".join(map(run_together, own[:most]))
                    for own in (one.penalises, one.exceptions)
                ),
            ]
            for one in sorted(self.constraints, key=lambda one: -one.weight)
        ]
        header = ["constraint", "weight", "observed", "expected", "penalises", "real words"]
        note = "Expected is the count if this one constraint had no weight."
        if not full:
            note += " --full lists the segments of each class."
        classes = {
            (name, " ".join(own))
            for one in self.constraints
            for name, own in one.segments.items()
            if [name.strip("{}")] != own
        }
        segments = Table("Classes", ["class", "segments"], sorted(classes), "<") if full else ""
        return [self._summary(), Table("Weights", header, rows, "<>>><", note), segments]

    def _summary(self) -> str:
        counts, stimuli = self.model.counts, self.model.stimuli
        total = sum(counts.values())
        over = f"{len(stimuli):,} stimuli" if stimuli else "all strings"
        text = (
            f"{plural(len(counts), 'word')}, "
            f"{plural(len(self.model.inventory), 'segment')}, "
            f"{plural(len(self.weights), 'constraint')}. Log likelihood "
            f"{self.log_likelihood:,.1f}, "
            f"{self.log_likelihood / total:.3f} a word.\nSums over {over} are "
            f"{'exact' if self.exact else 'sampled'}."
        )
        if not self.converged:
            text += " Not converged."
        if not self.counts.tokens == total == len(counts):
            text += f"\n{self.counts}"
        return text


def _about(count: float) -> str:
    """Where sums are sampled, a third figure would be noise."""
    return f"{float(f'{count:.2g}'):,.0f}"
