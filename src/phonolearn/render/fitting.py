"""Wide tables on a page: `fitted` turns a tableau's headings, or cuts a table into panels.

Widths are estimates, in ems of a book face.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len

from phonolearn.render.blocks import Table
from phonolearn.render.grid import DOUBLE, Grid

PADDING = 1.0
_WRAPPED = 16.0
"""Prose in a cell can be broken into lines of this width."""


class Panel(NamedTuple):
    table: Table
    turned: bool
    """Whether the names of constraints run upward."""
    widths: list[float]


def ems(text: str, *, capitals: bool = False) -> float:
    broad = sum(letter.isupper() or letter in "mw☞☹≫⇒⇔→" for letter in text)
    return (0.58 if capitals else 0.5) * cell_len(text) + 0.3 * broad


def fitted(table: Table, room: float) -> list[Panel]:
    """Each panel repeats the columns that label the rows."""
    widths, turned, labels = _widths(table, turned=False), False, 1
    if isinstance(table, Grid):
        labels = table.constraints.start
        if turned := sum(widths) > room:
            widths = _widths(table, turned=True)
        least = widths
    else:
        least = [min(width, _WRAPPED) for width in widths]
    if sum(least) <= room or len(widths) <= labels + 1:
        return [Panel(table, turned, widths)]
    groups = [list(range(labels + 1))]
    for column in range(labels + 1, len(widths)):
        if sum(least[one] for one in groups[-1]) + least[column] > room:
            groups.append(list(range(labels)))
        groups[-1].append(column)
    panels = []
    for number, columns in enumerate(groups, 1):
        title = f"{table.title} (part {number} of {len(groups)})".strip()
        note = table.note if number == len(groups) else ""
        part = replace(_part(table, columns), title=title, note=note)
        panels.append(Panel(part, turned, [widths[one] for one in columns]))
    return panels


def _widths(table: Table, *, turned: bool) -> list[float]:
    names = table.constraints if isinstance(table, Grid) else range(0)
    widths = []
    for i, (heading, *cells) in enumerate(zip(*table.headings, *table.rows, strict=True)):
        # A plain table's headings are bold, and so as broad as capitals.
        top = 1 if turned and i in names else ems(heading, capitals=i in names or not names)
        widths.append(PADDING + max([top, *map(ems, set(cells))]))
    return widths


def _part(table: Table, columns: Sequence[int]) -> Table:
    def picked(cells: Sequence[str]) -> list[str]:
        return [cells[one] for one in columns] if cells else []

    header, rows = picked(table.header), list(map(picked, table.rows))
    table = replace(table, header=header, rows=rows, align="".join(picked(table.sides)))
    if not isinstance(table, Grid):
        return table
    lines, first = picked(table.lines), table.constraints.start
    # A later panel keeps the line that says how it is ranked against the one before.
    if columns[first] not in table.constraints:
        lines[first] = DOUBLE
    return replace(
        table,
        lines="".join(lines),
        constraints=range(first, first + sum(one in table.constraints for one in columns)),
        weights=picked(table.weights),
        shaded=[[i for i, one in enumerate(columns) if one in own] for own in table.shaded],
    )
