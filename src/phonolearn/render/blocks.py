"""What every view of a result is made from: paragraphs and `Table`s. `str` gives their text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

WINNER = "☞"
Records = list[dict[str, Any]]
"""A tidy table, with unrounded numbers: a dict for each row."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """< or > for each column. The last serves for any more."""
    note: str = ""
    weights: Sequence[str] = ()
    """A second row of the header, as a tableau has."""

    @property
    def sides(self) -> str:
        return self.align.ljust(len(self.header), self.align[-1])[: len(self.header)]

    def __str__(self) -> str:
        every = (self.header, *filter(None, [self.weights]), *self.rows)
        lines = [[cell.replace("\n", " ") for cell in line] for line in every]
        widths, sides = [max(map(cell_len, own)) for own in zip(*lines, strict=True)], self.sides

        def pad(cell: str, width: int, side: str) -> str:
            space = " " * (width - cell_len(cell))
            return cell + space if side == "<" else space + cell

        body = [("  " + "  ".join(map(pad, line, widths, sides))).rstrip() for line in lines]
        notes = ["  " + line for line in self.note.splitlines()]
        return "\n".join([*filter(None, [self.title]), *body, *notes])


Block = str | Table
