"""What every view of a result is made from: paragraphs and `Table`s. `str` gives their text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from phonolearn.render.text import printable

WINNER, DEFEATED = "☞", "☹"
Records = list[dict[str, Any]]
"""A tidy table, with unrounded numbers: a dict for each row."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """<, ^ or > for each column. The last serves for any more."""
    note: str = ""

    @property
    def headings(self) -> list[Sequence[str]]:
        return [self.header]

    @property
    def sides(self) -> str:
        return self.align.ljust(len(self.header), self.align[-1])[: len(self.header)]

    def __str__(self) -> str:
        lines = [list(map(printable, cells)) for cells in (self.header, *self.rows)]
        widths, sides = [max(map(cell_len, own)) for own in zip(*lines, strict=True)], self.sides

        def pad(cell: str, width: int, side: str) -> str:
            space = " " * (width - cell_len(cell))
            return cell + space if side == "<" else space + cell

        body = [("  " + "  ".join(map(pad, line, widths, sides))).rstrip() for line in lines]
        return self._captioned(body)

    def _captioned(self, body: Sequence[str]) -> str:
        notes = ["  " + printable(line) for line in self.note.splitlines()]
        return "\n".join([*filter(None, [printable(self.title)]), *body, *notes])


Block = str | Table
