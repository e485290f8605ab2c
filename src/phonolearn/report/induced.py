"""What `lexicon` returns when it has learned the constraints too: `InducedResult`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from phonolearn.errors import some
from phonolearn.formats.paradigms import read_labels
from phonolearn.learners.joint.analysis import Analysis
from phonolearn.report.lexicon import LexiconResult
from phonolearn.report.result import plain
from phonolearn.report.text import MAX_LINES, run_together, table

_WORDS_TRIED = 400


class Decision(NamedTuple):
    """A word that would come out otherwise, but for one constraint."""

    morphemes: str
    form: str
    rival: str


class Role(NamedTuple):
    name: str
    notation: str
    weight: float
    decides: list[Decision]


@dataclass(frozen=True, eq=False, repr=False)
class InducedResult(LexiconResult):
    _analysis: Analysis

    @cached_property
    def constraints(self) -> list[Role]:
        """The heaviest first. In a large lexicon, the words that they decide are from a sample."""
        data, model = self._paradigms, self.model
        right = np.flatnonzero(~self._learned.wrong)
        words = [data.words[i] for i in right[:: 1 + len(right) // _WORDS_TRIED]]
        inputs = [model.inputs(read_labels(data.gloss(word)))[0] for word in words]
        spell, roles = data.inventory.spell, []
        for k, (name, tree) in enumerate(model.grammar.constraints.items()):
            winners = model.winners(
                inputs, model.weights * (np.arange(len(model.weights)) != k), model.weights
            )
            decides = [
                Decision(data.gloss(word), spell(word.form), spell(rival))
                for word, rival in zip(words, winners, strict=True)
                if rival != word.form
            ]
            roles.append(Role(name, str(tree), float(model.weights[k]), decides))
        return sorted(roles, key=lambda role: -role.weight)

    @property
    def near_ties(self) -> list[dict[str, Any]]:
        """Other lexicons that are nearly as good, by how they differ from this one."""
        labels, spell = self._paradigms.labels, self._paradigms.inventory.spell
        return [
            {
                "longer": tie.longer,
                "forms": {labels[m]: spell(form) for m, form in tie.forms.items()},
            }
            for tie in self._analysis.near_ties
        ]

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        more = {"constraints": plain(self.constraints), "near_ties": self.near_ties}
        exceptions = list(self.model.exceptions)
        return (
            super().to_dict()
            | more
            | {"description_length": self._analysis.length, "exceptions": exceptions}
        )

    def to_text(self, *, full: bool = False) -> str:
        most = None if full else MAX_LINES
        parts = [self._summary(), self._grammar_text(full), self._lexicon_text(most)]
        if ties := self.near_ties:
            rows = [
                [
                    f"{tie['longer']:+.1f}",
                    some((f"{m} /{run_together(form)}/" for m, form in tie["forms"].items()), 5),
                ]
                for tie in ties
            ]
            parts.append(
                "Nearly as good, each with its own grammar\n"
                + table(["nats", "forms that differ"], rows, "><")
            )
        listed = "\n  These are listed in the model as exceptions." * bool(self.model.exceptions)
        return "\n\n".join([*parts, self._wrong_text(most and most // 2) + listed])

    def _grammar_text(self, full: bool) -> str:
        rows = [
            [
                role.name,
                role.notation * (role.notation != role.name),
                f"{role.weight:.2f}",
                some(
                    (
                        f"{run_together(one.form)}, not *{run_together(one.rival)}"
                        for one in role.decides
                    ),
                    50 if full else 1,
                ),
            ]
            for role in self.constraints
        ]
        if not rows:
            return "Nothing alternates, so there are no constraints to learn."
        gen = self.model.grammar.gen
        lists = {"deletes": gen.delete, "changes": gen.change, "inserts": gen.insert}
        rules = "".join(
            f"\n  GEN {verb}: {';  '.join(map(str, own))}" for verb, own in lists.items() if own
        )
        return "Grammar\n" + table(["constraint", "", "weight", "decides"], rows, "<<><") + rules
