"""What `phonotactics` returns: `PhonotacticsResult`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from phonolearn.constraints.classes import members
from phonolearn.constraints.tree import Markedness
from phonolearn.formats.files import FilePath, check_output, write_text
from phonolearn.formats.grammars import grammar_text
from phonolearn.learners.model import Model, WordList
from phonolearn.learners.phonotactics.fitting import Learned
from phonolearn.learners.phonotactics.language import Language
from phonolearn.report.result import Result, plain
from phonolearn.report.text import plural, run_together, table

_EXAMPLES = 5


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
    model: Model
    _learned: Learned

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
            assert isinstance(tree, Markedness)
            tier = members(tree.tier, inventory) if tree.tier else True
            segments = {
                str(one): inventory.spell(np.flatnonzero(members(one, inventory) & tier)).split()
                for one in filter(None, [*tree.segments, tree.tier])
            }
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
        keys = ("weights", "objective", "log_likelihood", "converged", "exact", "constraints")
        return {key: plain(getattr(self, key)) for key in keys}

    def to_text(self, *, full: bool = False) -> str:
        if not self.constraints:
            return f"{self._summary()}\n\nNo constraint is worth its cost on so few words."
        most = _EXAMPLES if full else 1
        rows = [
            [
                one.name + f" = {one.notation}" * (one.name != one.notation),
                f"{one.weight:.2f}",
                f"{one.observed:,.0f}",
                f"{float(f'{one.expected_without:.3g}'):,.0f}",
                *(", ".join(map(run_together, own[:most])) for own in one[-1:-3:-1]),
            ]
            for one in sorted(self.constraints, key=lambda one: -one.weight)
        ]
        header = ["constraint", "weight", "observed", "expected", "penalises", "real words"]
        classes = {name: own for one in self.constraints for name, own in one.segments.items()}
        lists = [[name, " ".join(own)] for name, own in classes.items() if len(own) > 1]
        note = "  Expected is the count if this one constraint had no weight."
        ending = table(["class", "segments"], sorted(lists), "<") if full else ""
        hint = "" if full else " --full lists the segments of each class."
        return "\n\n".join(
            filter(None, [self._summary(), table(header, rows, "<>>><"), note + hint, ending])
        )

    def _summary(self) -> str:
        counts, stimuli = self._words
        total = sum(counts.values())
        tokens = f" (counted as {total:,.0f})" * (total != len(counts))
        over = f"{len(stimuli):,} stimuli" if stimuli else "all strings"
        return (
            f"{plural(len(counts), 'word')}{tokens}, "
            f"{plural(len(self.model.inventory), 'segment')}, "
            f"{plural(len(self.weights), 'constraint')}. Log likelihood "
            f"{self.log_likelihood:,.1f}, "
            f"{self.log_likelihood / total:.3f} a word.\nSums over {over} are "
            f"{'exact' if self.exact else 'sampled'}.{' Not converged.' * (not self.converged)}"
        )

    @property
    def _words(self) -> WordList:
        return self.model.words or WordList({})

    @cached_property
    def _language(self) -> Language:
        return Language(self.model)
