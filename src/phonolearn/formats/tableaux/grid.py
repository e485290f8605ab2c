"""A table of tableaux as lines of text: `Grid`, which turns its violations into an array.

Splitting millions of cells one by one would take longer than the fit, so lines stay whole.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import itemgetter
from typing import Self

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.tables import (
    MAX_ROWS,
    Sheet,
    decimal_mark,
    delimited,
    read_number,
    separator_of,
    visible,
)

MAX_CELLS = 100_000_000
LARGEST = 1e12
_BLANK = "\t \u00a0"


@dataclass(frozen=True)
class Grid:
    """Tab-separated lines, none of them blank, with their row numbers."""

    name: str
    lines: list[str]
    rows: Sequence[int]
    separator: str
    columns: Sequence[int] = range(10**9)
    """Where each column stands in the file."""

    @classmethod
    def of_sheet(cls, sheet: Sheet) -> Self:
        lines = ["\t".join(row.cells) for row in sheet.rows]
        for i, (line, row) in enumerate(zip(lines, sheet.rows, strict=True)):
            if "\n" in line or line.count("\t") >= len(row.cells):
                lines[i] = "\t".join(" ".join(cell.split()) for cell in row.cells)
        return cls(sheet.name, lines, [row.number for row in sheet.rows], sheet.separator)

    @classmethod
    def of_text(cls, name: str, text: str) -> Self:
        text = visible(text)
        separator, usual = separator_of(text)
        # Between tabs a quotation mark is part of a label, unless the header shows otherwise.
        quoted = (
            re.match(r'(?:[^\t]*\n)?\t*"[^"\t]*"\t+"[^"\t]*"\t+"', text[:10_000])
            if separator == "\t"
            else '"' in text
        )
        if quoted or not usual or (separator != "\t" and "\t" in text):
            return cls.of_sheet(delimited(name, text))
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = text.replace(separator, "\t").split("\n")
        rows = [number for number, line in enumerate(lines, 1) if line.strip(_BLANK)]
        if len(rows) > MAX_ROWS:
            raise TooLargeError(f"{name} has over {MAX_ROWS:,} rows, which is the limit.")
        return cls(name, [lines[row - 1] for row in rows], rows, separator)

    def place(self, line: int, column: int | None = None, heading: str = "") -> str:
        where = "" if column is None else f", column {self.columns[column] + 1}"
        return f"{self.name}, row {self.rows[line]}{where}" + (f' ("{heading}")' if heading else "")

    def cells(self, line: int) -> list[str]:
        return [cell.strip() for cell in self.lines[line].rstrip(_BLANK).split("\t")]

    def keep(self, lines: Sequence[int]) -> "Grid":
        kept = [self.lines[i] for i in lines], [self.rows[i] for i in lines]
        return Grid(self.name, *kept, self.separator, self.columns)

    def rearranged(self, columns: Sequence[int]) -> "Grid":
        """Return these columns, in this order. Cells past the last of them stay at the end."""
        width, lines = max(columns) + 1, []
        for line in self.lines:
            cells = (line + "\t" * width).split("\t", width)
            lines.append("\t".join([*(cells[i] for i in columns), cells[width]]).rstrip("\t"))
        where = [self.columns[i] for i in (*columns, *range(width, width + 10_000))]
        return Grid(self.name, lines, self.rows, self.separator, where)

    def split(self, labels: int) -> tuple[list[list[str]], list[str]]:
        """Return the first few columns, and what is left of each line."""
        rows = list(map(str.split, self.lines, repeat("\t"), repeat(labels)))
        for row in rows if min(map(len, rows)) <= labels else ():
            row += [""] * (labels + 1 - len(row))
        *columns, rests = (map(itemgetter(i), rows) for i in range(labels + 1))
        return [list(map(str.strip, column)) for column in columns], list(rests)

    def numbers(
        self, rests: list[str], first: int, headings: Sequence[str], *, marks: bool
    ) -> Floats:
        """Read tab-separated numbers, which start in column `first`. A blank is 0.

        With `marks`, asterisks are counted and an exclamation mark is ignored.
        """
        width = len(headings)
        if len(rests) * width > MAX_CELLS:
            raise TooLargeError(f"{self.name} has over {MAX_CELLS:,} cells, which is the limit.")
        tabs = np.fromiter(map(str.count, rests, repeat("\t")), np.int64, len(rests))
        for line in np.flatnonzero(tabs != width - 1).tolist():
            rest = rests[line].rstrip(_BLANK)
            if (extra := rest.count("\t") + 1) > width:
                raise InputError(
                    f"{self.place(line, first + extra - 1)}: "
                    f'"{rest.split(chr(9))[-1]}" is under no '
                    "constraint's name.\nName its column or remove it. In a workbook you can give "
                    'the range to read, as in "book.xlsx#Sheet1!A1:F20".'
                )
            rests[line] = rest + "\t" * (width - extra)

        # Most cells have one character or none, so the byte before each tab gives the value.
        text = ("\t" + "\t".join(rests) + "\t").encode()
        data = np.frombuffer(text, np.uint8)
        is_tab = data == ord("\t")
        table = np.full(256, np.nan)
        table[list(b"0123456789\t ")] = [*range(10), 0, 0]
        values: Floats = table[data[:-1][is_tab[1:]]]
        hard = np.isnan(values)
        if (long := ~is_tab[:-2] & ~is_tab[1:-1]).any() or hard.any():
            hard |= np.append(False, long)[is_tab[1:]]
            ends: Ints = np.flatnonzero(is_tab)
            bounds = zip((ends[:-1][hard] + 1).tolist(), ends[1:][hard].tolist(), strict=True)
            cells = [text[start:end] for start, end in bounds]
            values[hard] = self._parse(cells, np.flatnonzero(hard), first, headings, marks)
        return values.reshape(len(rests), width)

    def _parse(
        self, cells: list[bytes], where: Ints, first: int, headings: Sequence[str], marks: bool
    ) -> list[float]:
        distinct = {cell: cell.decode().strip().strip('"') for cell in cells}
        point, known = decimal_mark(distinct.values(), self.separator), {}
        for cell, text in distinct.items():
            text = text.replace("!", "").strip() if marks else text
            try:
                starred = marks and not text.strip("*∗ ")
                known[cell] = (
                    len(text.replace(" ", "")) if starred else read_number(text or "0", point)
                )
                if abs(known[cell]) > LARGEST:
                    raise InputError(f'"{text}" is past the limit of 10¹².\nRescale the column.')
            except InputError as error:
                line, column = divmod(int(where[cells.index(cell)]), len(headings))
                raise InputError(
                    f"{self.place(line, first + column, headings[column])}: {error}"
                ) from None
        return [known[cell] for cell in cells]
