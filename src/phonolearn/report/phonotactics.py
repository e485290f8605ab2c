"""What `phonotactics` returns: `PhonotacticsResult`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.constraints.classes import listed_members
from phonolearn.constraints.tree import Constraint
from phonolearn.formats.files import FilePath, check_output, write_text
from phonolearn.formats.grammars import grammar_text
from phonolearn.learners.model import Model, WordList
from phonolearn.learners.phonotactics.counts import Counting
from phonolearn.learners.phonotactics.fitting import FittedGrammar
from phonolearn.learners.phonotactics.language import Language
from phonolearn.phonology.inventory import Form
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.prose import meaning
from phonolearn.report.result import Result, plain
from phonolearn.report.tableau import Candidate, Tableau
from phonolearn.report.text import plural, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXAMPLES, _EXPLAINED = 3, 5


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


@dataclass(frozen=True, eq=False, repr=False)
class PhonotacticsResult(Result):
    title = "Phonotactic grammar"
    model: Model
    counts: Counting
    _learned: FittedGrammar

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.model.grammar.constraints, self.model.weights.tolist(), strict=True))

    @cached_property
    def log_likelihood(self) -> float:
        """That of the words, their lengths included."""
        counts, stimuli = self._words
        lengths = self._language.length_logs(list(map(len, counts))) @ np.array([*counts.values()])
        return self._learned.fit.log_likelihood + (0.0 if stimuli else float(lengths))

    @property
    def objective(self) -> float:
        return self._learned.prior.penalty(self.model.weights) - self.log_likelihood

    @property
    def converged(self) -> bool:
        return self._learned.fit.converged

    @property
    def exact(self) -> bool:
        """Whether the sums over strings are exact, and not sampled."""
        return self._learned.exact

    @cached_property
    def constraints(self) -> list[Generalisation]:
        """The user's first, and then in the order that they were found."""
        inventory, learned, counts = self.model.inventory, self._learned, self._words.counts
        words = sorted(counts, key=lambda form: (-counts[form], abs(len(form) - 5)))
        violators = self._language.violators(words, _EXAMPLES)
        numbers = (self.model.weights, learned.observed, learned.expected, learned.expected_without)
        found = []
        for k, (name, tree) in enumerate(self.model.grammar.constraints.items()):
            segments = listed_members(tree, inventory)
            weight, observed, expected, without = (float(own[k]) for own in numbers)
            real, nonce = (
                [*map(inventory.spell, own[k])] for own in (violators, learned.penalised)
            )
            found.append(
                Generalisation(
                    name, str(tree), weight, observed, expected, without, segments, real, nonce
                )
            )
        return found

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file, to edit and pass back as `grammar`."""
        check_output(path, self._sources)
        write_text(path, grammar_text(self.model.grammar, self.model.prior, []))

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        keys = (
            "weights",
            "objective",
            "log_likelihood",
            "converged",
            "exact",
            "counts",
            "constraints",
        )
        return {key: plain(getattr(self, key)) for key in keys}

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

    def all_tableaux(self) -> Iterator[Tableau]:
        """Yield one for each constraint: a real word, and strings that the constraint penalises."""
        spell, weights = self.model.inventory.spell, self.model.weights
        names = list(self.weights)
        for name, strings in zip(names, self._learned.penalised, strict=True):
            if not strings:
                continue
            alike = [form for form in strings if len(form) == len(strings[0])]
            forms = self._nearest_word(strings[0]) + alike
            marks = self._language.violations(forms)
            harmonies = 0.0 - marks @ weights
            chances = np.exp(harmonies - np.logaddexp.reduce(harmonies)).tolist()
            candidates = [
                Candidate(run_together(spell(form)), dict(zip(names, own, strict=True)), h, p, None)
                for form, own, h, p in zip(
                    forms, marks.tolist(), harmonies.tolist(), chances, strict=True
                )
            ]
            yield Tableau(f"a forced choice on {name}", [], 1, self.weights, candidates)

    def figure(self) -> "Figure":
        from phonolearn.report.plots import Scatter, weights_figure

        counts = abs(self._learned.expected_without), abs(self._learned.observed)
        scatter = Scatter(
            "Violations", "expected without the constraint", "observed", *counts, "log"
        )
        return weights_figure(self.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        if not self.constraints:
            return [self._summary(), "No constraint is worth its cost on these words."]
        most = _EXAMPLES if full else 1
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

    def _nearest_word(self, form: Form) -> list[Form]:
        words = self._by_length.get(len(form))
        return (
            [] if words is None else [tuple(words[(words == form).sum(axis=1).argmax()].tolist())]
        )

    @cached_property
    def _by_length(self) -> dict[int, Ints]:
        ordered = sorted(self._words.counts, key=len)
        return {length: np.array(list(own)) for length, own in groupby(ordered, key=len)}

    def _summary(self) -> str:
        counts, stimuli = self._words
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

    @property
    def _words(self) -> WordList:
        return self.model.words or WordList({})

    @cached_property
    def _language(self) -> Language:
        return Language(self.model)


def _about(count: float) -> str:
    """Where sums are sampled, a third figure would be noise."""
    return f"{float(f'{count:.2g}'):,.0f}"
