"""What `lexicon` returns when it has learned the constraints too: `InducedResult`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from phonolearn.constraints.tree import Markedness
from phonolearn.errors import some
from phonolearn.learners.joint.analysis import Analysis
from phonolearn.report.blocks import Block, Table
from phonolearn.report.entries import Decision
from phonolearn.report.lexicon import LexiconResult
from phonolearn.report.prose import meaning
from phonolearn.report.result import plain
from phonolearn.report.text import MAX_LINES, run_together

_DECODED, _EXPLAINED = 10_000, 6


class Role(NamedTuple):
    name: str
    notation: str
    weight: float
    decides: list[Decision]
    """The words that would come out otherwise, but for this constraint."""


class NearTie(NamedTuple):
    longer: float
    """How much longer its description is, in nats."""
    forms: dict[str, str]
    """Only those that differ."""
    decided_by: Decision | None


@dataclass(frozen=True, eq=False, repr=False)
class InducedResult(LexiconResult):
    _analysis: Analysis

    @cached_property
    def constraints(self) -> list[Role]:
        """The heaviest first. In a large lexicon, the words that they decide are from a sample."""
        data, model = self._paradigms, self.model
        right = np.flatnonzero(~self._learned.wrong & (data.observed > 0.5))
        words = [data.words[i] for i in right[:: 1 + len(right) * len(model.weights) // _DECODED]]
        inputs = [model.inputs([data.labels[m] for m in word.morphemes])[0] for word in words]
        spell, roles = data.inventory.spell, []
        for k, (name, tree) in enumerate(model.grammar.constraints.items()):
            winners = model.winners(inputs, model.weights * (np.arange(len(model.weights)) != k))
            decides = [
                Decision(data.gloss(word), spell(word.form), spell(rival))
                for word, rival in zip(words, winners, strict=True)
                if rival != word.form
            ]
            roles.append(Role(name, str(tree), float(model.weights[k]), decides))
        return sorted(roles, key=lambda role: -role.weight)

    @property
    def gen(self) -> dict[str, list[str]]:
        rules = self.model.grammar.gen
        lists = {"delete": rules.delete, "change": rules.change, "insert": rules.insert}
        return {verb: list(map(str, own or ())) for verb, own in lists.items()}

    @property
    def description_length(self) -> float:
        return self._analysis.length

    @property
    def near_ties(self) -> list[NearTie]:
        """Other lexicons that are nearly as good, each with a grammar of its own."""
        spell = self.model.inventory.spell
        return [
            NearTie(longer, {m: spell(f) for m, f in forms.items()}, test and self._decision(test))
            for longer, forms, test in self._analysis.near_ties
        ]

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        keys = ("constraints", "gen", "description_length", "near_ties")
        return super().to_dict() | {key: plain(getattr(self, key)) for key in keys}

    def explanation(self) -> list[str]:
        lines = super().explanation()
        for role in self.constraints[:_EXPLAINED]:
            tree = self.model.grammar.constraints[role.name]
            if isinstance(tree, Markedness) and role.decides:
                example = role.decides[0].text(", not *")
                lines.append(f"{role.name} {meaning(tree).replace('P', 'p', 1)} Hence {example}.")
        return lines

    def blocks(self, *, full: bool) -> list[Block]:
        most = None if full else MAX_LINES
        return [
            *(self._summary(), self._grammar_table(full), self._lexicon_table(most)),
            self._undetermined_table(full),
            self._ties_table() if self.near_ties else "",
            self._wrong_table(most and most // 2),
            self._exceptions_note(),
        ]

    def _grammar_table(self, full: bool) -> Block:
        rows = [
            [
                role.name,
                "" if role.notation == role.name else role.notation,
                f"{role.weight:.2f}",
                some((one.text(" not *") for one in role.decides), 3 if full else 1),
            ]
            for role in self.constraints
        ]
        if not rows:
            return "No regular alternation was found, so there are no constraints."
        rules = (f"GEN may {verb}: {';  '.join(own)}" for verb, own in self.gen.items() if own)
        header = ["constraint", "", "weight", "decides"]
        return Table("Grammar", header, rows, "<<><", "\n".join(rules))

    def _ties_table(self) -> Table:
        rows = [
            [
                f"{longer:+.1f}",
                some((f"{label} /{run_together(form)}/" for label, form in forms.items()), 3),
                f"{one.morphemes}: {one.text(' or ')}?" if one else "no missing cell",
            ]
            for longer, forms, one in self.near_ties
        ]
        header = ["nats", "forms that differ", "would be decided by"]
        return Table("Nearly as good, each with its own grammar", header, rows, "><")
