"""What `evolve` returns: `EvolveResult`, with its runs, constraint types and test pairs."""

from collections import Counter
from textwrap import indent
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.jobs.evolve.runs import COMMON
from phonolearn.jobs.result import ModelResult, result
from phonolearn.models.notated import EvolvedModel
from phonolearn.notation.tree import Constraint, Markedness
from phonolearn.plain import aside, plain
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.prose import meaning
from phonolearn.render.text import bar, plural, run_together
from phonolearn.render.trees import draw, tree_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INDIFFERENT = "(no preference)"
_SHOWN, _DRAWN = 8, 3


class ConstraintType(NamedTuple):
    """Constraints that make the same choices among the words."""

    constraint: str
    share: float
    """Of the final population."""
    right: float
    wrong: float
    """The fractions of legal–illegal pairs in which it prefers each."""
    matches: list[str]
    """The first few words that it matches."""
    shares: list[float]
    """Its share at each checkpoint."""


class RunResult(NamedTuple):
    margin: float
    curve: list[float]
    constraints: list[ConstraintType]
    population: int


class PairChoice(NamedTuple):
    """The means over runs for a test pair; `probability` is that of choosing the first word."""

    first: str
    second: str
    margin: float
    probability: float
    sd: float


@result
class EvolveResult(ModelResult):
    """A margin is mean legal harmony less mean illegal harmony, as a fraction of the target."""

    title = "Evolved constraints"
    model: EvolvedModel = aside()
    """The final populations together, weighted so that harmony is in log odds."""
    margin: float
    accuracy: float
    """The probability of choosing the legal word of a training pair, at the end."""
    checkpoints: list[int]
    """The trials at which curves and shares are taken."""
    constraints: list[ConstraintType]
    """The types of all the runs, with their mean shares. A run where one is rare adds 0."""
    runs: list[RunResult]
    tests: list[PairChoice]
    rise: float = aside()
    """Of the margin, from the third quarter of the trials to the last."""
    trees: dict[str, Markedness] = aside()
    """The simplest form of each type that has a preference."""
    list_sizes: tuple[int, int] = aside()
    """The numbers of legal and of illegal words."""

    @property
    def curves(self) -> Floats:
        """Shape (runs, checkpoints)."""
        return np.array([run.curve for run in self.runs])

    @property
    def margins(self) -> Floats:
        """Each run's mean over its last quarter."""
        return np.array([run.margin for run in self.runs])

    def figure(self) -> "Figure":
        """Plot the learning curves, and the types' shares over time."""
        from phonolearn.render.plots import evolution_figure

        return evolution_figure(self.checkpoints, self.curves, self._notable)

    def records(self) -> dict[str, Records]:
        types = [dict(zip(one._fields[:4], one, strict=False)) for one in self.constraints]
        curves = [
            {"run": run, "trial": trial, "margin": margin}
            for run, curve in enumerate(self.curves.tolist(), 1)
            for trial, margin in zip(self.checkpoints, curve, strict=True)
        ]
        runs = [{"run": run, "margin": own} for run, own in enumerate(self.margins.tolist(), 1)]
        return {"constraints": types, "runs": runs, "curves": curves, "tests": plain(self.tests)}

    def explanation(self) -> list[str]:
        lines = [
            f"After learning, the population prefers the legal word of a pair {self.accuracy:.0%} "
            "of the time."
        ]
        return lines + [
            f"{one.share:.0%} of it acts like {one.constraint}, which is right about "
            f"{one.right:.0%} of the pairs. {meaning(self.trees[one.constraint])}"
            for one in self._common[:_DRAWN]
        ]

    def named_constraints(self) -> dict[str, Constraint]:
        return {one.constraint: self.trees[one.constraint] for one in self._common}

    def to_text(self, *, full: bool = False) -> str:
        trees = [self.trees[one.constraint] for one in self._common[: None if full else _DRAWN]]
        drawn = (f"{tree}\n{indent(draw(tree_of(tree)), '  ')}" for tree in trees)
        return "\n\n".join([super().to_text(full=full), *drawn])

    def blocks(self, *, full: bool) -> list[Block]:
        (legal, illegal), size = self.list_sizes, self.settings["population"]
        parts: list[Block] = [
            f"{legal:,} legal and {illegal:,} illegal words; "
            f"{plural(len(self.runs), 'run')} of {plural(self.checkpoints[-1], 'trial')}, with "
            f"{plural(size, 'constraint')}.\nMargin {self.margin:.2f} of the target (SD over "
            f"runs {self.margins.std():.2f}). The legal word is chosen with probability "
            f"{self.accuracy:.2f}." + self._advice(),
            self._types_table(full),
            self._curve_table(),
        ]
        if self.tests:
            rows = [
                [run_together(one.first), run_together(one.second), *(f"{x:.2f}" for x in one[2:])]
                for one in self.tests
            ]
            header = ["first", "second", "margin", "P(first)", "SD"]
            parts.append(Table("Test pairs", header, rows, "<<>"))
        return parts

    @property
    def _notable(self) -> list[ConstraintType]:
        """The commonest types, early on or at the end."""
        early = len(self.checkpoints) // 10
        return [one for one in self.constraints if max(one.shares[early:]) >= COMMON][:_SHOWN]

    def _advice(self) -> str:
        if self.rise > 0.04:
            return "\nThe margin is still rising, so more --trials would learn more."
        if stalled := int((self.margins < 0.1).sum()):
            return f"\nLittle was learned in {plural(stalled, 'run')}. More --trials may help."
        return ""

    @property
    def _common(self) -> list[ConstraintType]:
        """The types that matter at the end."""
        return [c for c in self.constraints if c.constraint in self.trees and c.share >= 2 * COMMON]

    def _curve_table(self) -> Table:
        steps = np.unique(np.linspace(0, len(self.checkpoints) - 1, 11).round().astype(int))
        rows = [
            [
                f"{self.checkpoints[step]:,}",
                *(f"{value:.2f}" for value in (at.mean(), at.std(), at.min(), at.max())),
                bar(at.mean()),
            ]
            for step, at in zip(steps, self.curves.T[steps], strict=True)
        ]
        return Table("Learning curve", ["trial", "margin", "SD", "min", "max", ""], rows, ">>>>><")

    def _types_table(self, full: bool) -> Table:
        shown = self.constraints if full else self._notable
        steps = [round(part * (len(self.checkpoints) - 1)) for part in (0.1, 0.5)]
        runs = Counter(
            one.constraint for run in self.runs for one in run.constraints if one.share >= COMMON
        )
        rows = [
            [
                one.constraint,
                *(f"{share:.0%}" for share in (*(one.shares[step] for step in steps), one.share)),
                str(runs[one.constraint]),
                f"{one.right:.0%}",
                f"{one.wrong:.0%}",
                _first_few(one.matches),
            ]
            for one in shown
        ]
        rest = 1 - sum(one.share for one in shown)
        if rest > 0.005:
            rows.append(["(rarer types)", "", "", f"{rest:.0%}", "", "", "", ""])
        times = [f"at {self.checkpoints[step]:,}" for step in steps]
        header = ["simplest form", *times, "at end", "in runs", "right", "wrong", "matches"]
        return Table(
            "Constraint types, and their shares of the population", header, rows, "<>>>>>><"
        )


def _first_few(words: list[str]) -> str:
    shown = " ".join(map(run_together, words[:4]))
    return f"{shown} …" if len(words) > 4 else shown
