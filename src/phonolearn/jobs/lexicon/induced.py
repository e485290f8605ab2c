"""What `lexicon` returns when it has learned the constraints too: `InducedResult`."""

from phonolearn.errors import some
from phonolearn.jobs.lexicon.entries import InducedConstraint, NearTie
from phonolearn.jobs.lexicon.result import LexiconResult
from phonolearn.jobs.result import result
from phonolearn.notation.tree import Markedness
from phonolearn.plain import key
from phonolearn.render.blocks import Block, Table
from phonolearn.render.prose import meaning
from phonolearn.render.text import MAX_LINES, run_together

_EXPLAINED = 6


@result
class InducedResult(LexiconResult):
    constraints: list[InducedConstraint]
    """The heaviest first. In a large lexicon, only some words are tried for `decides`."""
    description_length: float
    near_ties: list[NearTie]
    """Other lexicons that are nearly as good, each with a grammar of its own."""

    @key
    def gen(self) -> dict[str, list[str]]:
        rules = self.model.grammar.gen
        lists = {"delete": rules.delete, "change": rules.change, "insert": rules.insert}
        return {verb: list(map(str, own or ())) for verb, own in lists.items()}

    def explanation(self) -> list[str]:
        lines = super().explanation()
        for constraint in self.constraints[:_EXPLAINED]:
            tree = self.model.grammar.constraints[constraint.name]
            if isinstance(tree, Markedness) and constraint.decides:
                example = constraint.decides[0].text(", not *")
                lines.append(
                    f"{constraint.name} {meaning(tree).replace('P', 'p', 1)} Hence {example}."
                )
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
                constraint.name,
                "" if constraint.notation == constraint.name else constraint.notation,
                f"{constraint.weight:.2f}",
                some((one.text(" not *") for one in constraint.decides), 3 if full else 1),
            ]
            for constraint in self.constraints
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
