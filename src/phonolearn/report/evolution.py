"""What `evolve` returns: `EvolveResult`, with its runs, constraint types and test pairs."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import log
from textwrap import indent
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.constraints.tree import Constraint, Markedness
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.learners.evolution.genomes import decode, take
from phonolearn.learners.evolution.matching import scores
from phonolearn.learners.evolution.runs import COMMON, Plan, Run, Task
from phonolearn.learners.evolution.simplest import simplify
from phonolearn.learners.model import Model
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.prose import meaning
from phonolearn.report.result import Result, plain
from phonolearn.report.text import bar, plural, run_together
from phonolearn.report.trees import draw, tree_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOG_ODDS_AT_TARGET = log(19)
"""A word that leads by the whole target margin is chosen 95% of the time."""
INDIFFERENT = "(no preference)"
_SHOWN, _DRAWN, _EXAMPLES = 8, 3, 8


class ConstraintType(NamedTuple):
    """Constraints that make the same choices among the words."""

    constraint: str
    share: float
    """Of the final population."""
    right: float
    wrong: float
    """The shares of legal–illegal pairs in which it prefers each."""
    matches: list[str]
    """The first few words that it matches."""
    shares: list[float]
    """Its share at each checkpoint."""


class RunResult(NamedTuple):
    margin: float
    curve: list[float]
    constraints: list[ConstraintType]
    population: int


class Choice(NamedTuple):
    """The means over runs for a test pair; `probability` is that of choosing the first word."""

    first: str
    second: str
    margin: float
    probability: float
    sd: float


@dataclass(frozen=True, eq=False, repr=False)
class EvolveResult(Result):
    """Margins are shares of the target: mean legal harmony less mean illegal harmony, over it."""

    title = "Evolved constraints"
    _task: Task
    _plan: Plan
    _runs: list[Run]
    _pairs: Ints

    @property
    def checkpoints(self) -> list[int]:
        """The trials at which curves and shares are taken."""
        return list(self._plan.checkpoints.tolist())

    @cached_property
    def curves(self) -> Floats:
        """Shape (runs, checkpoints)."""
        return np.array([run.curve for run in self._runs])

    @cached_property
    def margins(self) -> Floats:
        """Each run's mean over its last quarter."""
        return self._quarter(4)

    @property
    def margin(self) -> float:
        return float(self.margins.mean())

    @cached_property
    def runs(self) -> list[RunResult]:
        return [
            RunResult(margin, run.curve.tolist(), self._types(run.shares), int(run.sizes[-1]))
            for run, margin in zip(self._runs, self.margins.tolist(), strict=True)
        ]

    @cached_property
    def constraints(self) -> list[ConstraintType]:
        """The types of all the runs, with their mean shares. A run where one is rare adds 0."""
        return self._types(
            {
                key: np.sum([run.shares[key] for run in self._runs if key in run.shares], axis=0)
                / len(self._runs)
                for key in self._described
            }
        )

    @cached_property
    def tests(self) -> list[Choice]:
        first, second = (self._harmonies(words) for words in self._pairs.T)
        chances = _choosing(first - second)
        columns = ((first - second).mean(axis=0), chances.mean(axis=0), chances.std(axis=0))
        words = [self._spelt(words) for words in self._pairs.T]
        return list(map(Choice, *words, *(column.tolist() for column in columns)))

    @cached_property
    def accuracy(self) -> float:
        """The probability of choosing the legal word of a training pair, at the end."""
        legal, illegal = map(self._harmonies, self._task.probes)
        return float(_choosing(legal[:, :, None] - illegal[:, None, :]).mean())

    @cached_property
    def model(self) -> Model:
        """The final populations together, weighted so that harmony is in log odds."""
        geometry, copies = self._task.geometry, Counter[Markedness]()
        for run in self._runs:
            copies.update(decode(run.final, i, geometry) for i in range(len(run.final.word)))
        trees, counts = zip(*copies.most_common(), strict=True)
        grammar = Grammar({f"c{i}": tree for i, tree in enumerate(trees, 1)}, GenRules((), (), ()))
        scale = LOG_ODDS_AT_TARGET / self._plan.selection.target / len(self._runs)
        return Model(geometry.inventory, grammar, None, scale * np.array(counts), {}, evolved=True)

    def figure(self) -> "Figure":
        """Plot the learning curves, and the types' shares over time."""
        from phonolearn.report.plots import evolution_figure

        return evolution_figure(self.checkpoints, self.curves, self._notable)

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        keys = ("margin", "accuracy", "checkpoints", "constraints", "runs", "tests")
        return {key: plain(getattr(self, key)) for key in keys}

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
        for key, one in self._common[:_DRAWN]:
            lines.append(
                f"{one.share:.0%} of it acts like {one.constraint}, which is right about "
                f"{one.right:.0%} of the pairs. {meaning(self._described[key][0])}"
            )
        return lines

    def named_constraints(self) -> dict[str, Constraint]:
        return {one.constraint: self._described[key][0] for key, one in self._common}

    def to_text(self, *, full: bool = False) -> str:
        trees = [self._described[key][0] for key, _ in self._common[: None if full else _DRAWN]]
        drawn = (f"{tree}\n{indent(draw(tree_of(tree)), '  ')}" for tree in trees)
        return "\n\n".join([super().to_text(full=full), *drawn])

    def blocks(self, *, full: bool) -> list[Block]:
        task, plan = self._task, self._plan
        parts: list[Block] = [
            f"{len(task.legal):,} legal and {len(task.illegal):,} illegal words; "
            f"{plural(len(self._runs), 'run')} of {plural(plan.trials, 'trial')}, with "
            f"{plural(plan.size, 'constraint')}.\nMargin {self.margin:.2f} of the target (SD over "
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

    def _quarter(self, which: int) -> Floats:
        progress = 4 * self._plan.checkpoints / self._plan.trials
        inside = (which - 1 <= progress) & (progress <= which)
        return np.asarray(self.curves[:, inside if inside.any() else [-1]].mean(axis=1))

    def _advice(self) -> str:
        if self.margin - float(self._quarter(3).mean()) > 0.04:
            return "\nThe margin is still rising, so more --trials would learn more."
        if stalled := int((self.margins < 0.1).sum()):
            return f"\nLittle was learned in {plural(stalled, 'run')}. More --trials may help."
        return ""

    def _harmonies(self, words: Ints) -> Floats:
        """Return each run's harmony for these words, as shares of the target."""
        nodes, trees = self._task.geometry.nodes, self._task.trees
        totals = [scores(run.final, nodes, trees, words.copy()).sum(axis=1) for run in self._runs]
        return np.divide(totals, self._plan.selection.target, dtype=np.float64)

    def _spelt(self, words: Ints) -> list[str]:
        return list(map(self._task.geometry.inventory.spell, self._task.words.take(words).tuples()))

    @cached_property
    def _described(self) -> dict[int, tuple[Markedness, ConstraintType]]:
        task, described = self._task, {}
        probe, (legal, illegal) = task.probe, map(len, task.probes)
        for key in dict.fromkeys(key for run in self._runs for key in run.examples):
            having = sorted(
                (r for r in self._runs if key in r.examples), key=lambda r: -r.shares[key][-1]
            )
            examples = [take(run.examples[key], [0]) for run in having[:3]]
            trees = [simplify(example, task.geometry, task.trees, probe) for example in examples]
            best = min(range(len(trees)), key=lambda i: len(str(trees[i])))
            counts = scores(examples[best], task.geometry.nodes, task.trees, probe)[:, 0]
            lead = counts[:legal, None] - counts[legal : legal + illegal]
            matches = self._spelt(probe[counts != 0][:_EXAMPLES]) if key else []
            name = str(trees[best]) if key else INDIFFERENT
            right, wrong = float(np.mean(lead > 0)), float(np.mean(lead < 0))
            described[key] = (trees[best], ConstraintType(name, 0, right, wrong, matches, []))
        return described

    def _types(self, shares: dict[int, Floats]) -> list[ConstraintType]:
        types = [
            self._described[key][1]._replace(share=float(own[-1]), shares=own.tolist())
            for key, own in shares.items()
        ]
        return sorted(types, key=lambda one: -one.share)

    @property
    def _common(self) -> list[tuple[int, ConstraintType]]:
        """The types that matter at the end, each with its key."""
        keys = {one.constraint: key for key, (_, one) in self._described.items()}
        ranked = ((keys[one.constraint], one) for one in self.constraints)
        return [(key, one) for key, one in ranked if key and one.share >= 2 * COMMON]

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
                " ".join(map(run_together, one.matches[:4])) + " …" * (len(one.matches) > 4),
            ]
            for one in shown
        ]
        rest = 1 - sum(one.share for one in shown)
        rows += [["(rarer types)", "", "", f"{rest:.0%}", "", "", "", ""]] * (rest > 0.005)
        times = [f"at {self.checkpoints[step]:,}" for step in steps]
        header = ["simplest form", *times, "at end", "in runs", "right", "wrong", "matches"]
        return Table(
            "Constraint types, and their shares of the population", header, rows, "<>>>>>><"
        )


def _choosing(lead: Floats) -> Floats:
    return np.asarray((1 + np.tanh(LOG_ODDS_AT_TARGET * lead / 2)) / 2)
