"""Winner ~ loser pairs as a comparative tableau (Prince 2002): `erc_table`.

    erc_table("Ranking arguments", [ErcRow("/tat/", "ta", "tat", {"NoCoda": 1, "Max": -1})],
              Domination.of_strata([["NoCoda"], ["Max"]]))

It gives a block, which a result lists among its `blocks` like any other table.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from phonolearn.render.grid import DASHED, DOUBLE, NO_LINE, SOLID, Grid, letter
from phonolearn.render.verdicts import Domination


class ErcRow(NamedTuple):
    input: str
    winner: str
    loser: str
    """A row of a basis may leave all three labels empty."""
    differences: Mapping[str, float]
    """The loser's violations less the winner's: above 0 for W, and below 0 for L. A constraint
    that is left out has neither."""


def preference(difference: float) -> str:
    if difference == 0:
        return ""
    return "W" if difference > 0 else "L"


def ranking_lines(ranking: Domination, names: Sequence[str]) -> str:
    """Return the line to the left of each of these columns."""
    between = (SOLID if ranking.dominates(*pair) else DASHED for pair in pairwise(names))
    return DOUBLE + "".join(between) if names else ""


def ranking_note(ranking: Domination, names: Sequence[str]) -> str:
    """Spell out a partial order that solid and dashed lines would misstate."""
    if ranking.is_stratified(names):
        return ""
    higher = {name: ranking.next_above(name, names) for name in names}
    parts = [f"{', '.join(own)} ≫ {name}" for name, own in higher.items() if own]
    return f"Ranking: {'; '.join(parts)}."


def erc_table(
    title: str,
    rows: Sequence[ErcRow],
    ranking: Domination,
    *,
    columns: Sequence[str] | None = None,
    note: str = "",
) -> Grid:
    """Show `columns`, or else the constraints that have a W or an L.

    Where no ranking works, give one stratum of all the constraints.
    """
    if columns is None:
        columns = [n for n in ranking.above if any(row.differences.get(n) for row in rows)]
    names = ranking.ordered(columns)
    labels = {
        "input": [row.input for row in rows],
        "winner ~ loser": [f"{r.winner} ~ {r.loser}" if r.winner or r.loser else "" for r in rows],
    }
    labels = {heading: own for heading, own in labels.items() if any(own)}
    cells = [
        [
            letter(i),
            *(own[i] for own in labels.values()),
            *(preference(row.differences.get(name, 0)) for name in names),
        ]
        for i, row in enumerate(rows)
    ]
    first = 1 + len(labels)
    return Grid(
        title,
        ["", *labels, *names],
        cells,
        ">" + "<" * len(labels) + "^",
        "\n".join(filter(None, [ranking_note(ranking, names), note])),
        lines=NO_LINE * first + ranking_lines(ranking, names),
        constraints=range(first, first + len(names)),
        shaded=[()] * len(rows),
    )
