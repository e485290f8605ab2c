"""What `tableau` returns: `Evaluation`."""

from collections.abc import Iterable

from phonolearn.jobs.result import Result, result
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside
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
    summary: str = aside()
    constraints: dict[str, Constraint] = aside()

    def blocks(self, *, full: bool) -> list[Block]:
        if full or len(self.tableaux) <= _SHOWN:
            return [self.summary]
        cut = f"These are the first {_SHOWN} of {len(self.tableaux):,} tableaux (--full shows all)."
        return [self.summary, cut]

    def records(self) -> dict[str, Records]:
        pairs = zip(self.tableaux, self.winners, strict=True)
        return {"winners": [{"input": one.word, "output": f} for one, own in pairs for f in own]}

    def all_tableaux(self) -> Iterable[Tableau]:
        return self.tableaux

    def shown_tableaux(self, *, full: bool) -> Iterable[Tableau]:
        return self.tableaux if full else self.tableaux[:_SHOWN]

    def named_constraints(self) -> dict[str, Constraint]:
        return self.constraints
