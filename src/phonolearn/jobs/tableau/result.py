"""What `tableau` returns: `Evaluation`."""

from collections.abc import Iterable

from phonolearn.jobs.result import Result, result
from phonolearn.jobs.tableau.steps import WorkedDerivation, derivation_records, derivation_table
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside, optional
from phonolearn.render.blocks import Block, Records
from phonolearn.render.tableau import Tableau

_SHOWN = 20


@result
class Evaluation(Result):
    title = "Tableaux"
    ranking: list[str] | None
    """The chains of the ranking, unless weights were used."""
    weights: dict[str, float] | None
    winners: list[list[str]]
    """Each input's winning forms."""
    tableaux: list[Tableau]
    """One for each input; or for each of its steps or strata."""
    derivations: list[WorkedDerivation] | None = optional(default=None)
    words: list[str] = aside()
    summary: str = aside()
    constraints: dict[str, Constraint] = aside()

    def blocks(self, *, full: bool) -> list[Block]:
        found: list[Block] = [self.summary]
        if self.derivations:
            found.append(derivation_table(self.derivations, full=full))
        if not full and len(self.tableaux) > _SHOWN:
            total = len(self.tableaux)
            found.append(f"These are the first {_SHOWN} of {total:,} tableaux (--full shows all).")
        return found

    def records(self) -> dict[str, Records]:
        pairs = zip(self.words, self.winners, strict=True)
        found = {"winners": [{"input": word, "output": f} for word, own in pairs for f in own]}
        return found | derivation_records(self.derivations or [])

    def all_tableaux(self) -> Iterable[Tableau]:
        return self.tableaux

    def shown_tableaux(self, *, full: bool) -> Iterable[Tableau]:
        return self.tableaux if full else self.tableaux[:_SHOWN]

    def named_constraints(self) -> dict[str, Constraint]:
        return self.constraints
