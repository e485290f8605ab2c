"""A sheet's violations as an array, without splitting its lines into cells: `Body`."""

from collections.abc import Sequence
from itertools import repeat
from operator import itemgetter

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.layout.draft import Column, Layout
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.tableaux import WINNER_MARKS
from phonolearn.formats.numbers import check_not_error, decimal_mark, read_number
from phonolearn.formats.sheets import BLANK

MAX_CELLS = 100_000_000
LARGEST = 1e12


class Body:
    """The rows of tableaux, as a list of cells for each label and the rest of each line."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.lines = layout, layout.body
        self.faults: dict[int, str] = {}
        """What is wrong with each bad row, by its index here."""
        self._constraints = layout.having(Role.CONSTRAINT)
        if len(self.lines) * len(self._constraints) > MAX_CELLS:
            raise TooLargeError(
                f"{layout.sheet.name} has over {MAX_CELLS:,} cells, which is the limit."
            )
        labels = [c for c in layout.columns if c.role not in (Role.CONSTRAINT, Role.SKIP)]
        texts = [layout.sheet.lines[line] for line in self.lines]
        order = [column.index for column in (*labels, *self._constraints)]
        if any(any(c.values.cells) or c.index < max(order) for c in layout.having(Role.SKIP)) or (
            order != sorted(order)
        ):
            texts = _rearranged(texts, order, len(layout.columns))
        rows = list(map(str.split, texts, repeat("\t"), repeat(len(labels))))
        if min(map(len, rows)) <= len(labels):
            for row in rows:
                row += [""] * (len(labels) + 1 - len(row))
        self.cells = {
            column.role: list(map(str.strip, map(itemgetter(i), rows)))
            for i, column in enumerate(labels)
        }
        self._rests: list[str] = list(map(itemgetter(len(labels)), rows))

    def place(self, row: int, role: Role | None = None) -> str:
        column = self.layout.having(role)[0].index if role else None
        return self.layout.sheet.place(self.lines[row], column)

    def blame(self, row: int, role: Role | None, problem: object) -> None:
        self.faults.setdefault(row, f"{self.place(row, role)}: {problem}")

    def frequencies(self, role: Role) -> Floats:
        """A blank is 0, and so is each row if there is no such column."""
        if role not in self.cells:
            return np.zeros(len(self.lines))
        counts = self._numbers(list(self.cells[role]), self.layout.having(role), marks=False)[:, 0]
        for row in np.flatnonzero(counts < 0).tolist():
            self.blame(row, role, "the frequency is negative.\nUse 0 or more.")
        return counts

    def violations(self) -> Floats:
        """A blank is 0, asterisks are counted, and an exclamation mark is ignored."""
        return self._numbers(self._rests, self._constraints, marks=True)

    def _numbers(self, rests: list[str], columns: Sequence[Column], *, marks: bool) -> Floats:
        width = len(columns)
        tabs = np.fromiter(map(str.count, rests, repeat("\t")), np.int64, len(rests))
        for row in np.flatnonzero(tabs != width - 1).tolist():
            cells = rests[row].rstrip(BLANK).split("\t")
            if len(cells) > width:
                self.blame(
                    row,
                    None,
                    f'"{cells[-1]}" is under no constraint\'s name.\nName its column or remove it. '
                    'In a workbook you can give a range, as in "book.xlsx#Sheet1!A1:F20".',
                )
            rests[row] = "\t".join([*cells, *[""] * width][:width])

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
            cells_ = [text[start:end] for start, end in bounds]
            values[hard] = self._parse(cells_, np.flatnonzero(hard), columns, marks=marks)
        return values.reshape(len(rests), width)

    def _parse(
        self, cells: list[bytes], where: Ints, columns: Sequence[Column], *, marks: bool
    ) -> list[float]:
        distinct = {cell: cell.decode().strip().strip('"') for cell in cells}
        point = decimal_mark(distinct.values(), self.layout.sheet.separator)
        known, bad = dict.fromkeys(distinct, 0.0), {}
        for cell, text in distinct.items():
            try:
                known[cell] = _value(text, point, marks=marks)
            except InputError as error:
                bad[cell] = error
        for cell, at in zip(cells, where.tolist(), strict=True):
            if cell in bad:
                row, column = at // len(columns), columns[at % len(columns)]
                place = self.layout.sheet.place(self.lines[row], column.index, column.heading)
                self.faults.setdefault(row, f"{place}: {bad[cell]}")
        return [known[cell] for cell in cells]


def _value(text: str, point: str | None, *, marks: bool) -> float:
    check_not_error(text)
    if marks:
        text = text.replace("!", "").strip()
        if not text.strip("*∗ "):
            return len(text.replace(" ", ""))
    elif text in WINNER_MARKS:
        return 1
    elif text.endswith("%"):
        return read_number(text[:-1].strip(), point) / 100
    value = read_number(text or "0", point)
    if abs(value) > LARGEST:
        raise InputError(f'"{text}" is past the limit of 10¹².\nRescale the column.')
    return value


def _rearranged(texts: list[str], order: Sequence[int], width: int) -> list[str]:
    """Return these columns, in this order. Cells past the table's `width` stay at the end."""
    pick = itemgetter(*order, width)
    return [
        "\t".join(pick((text + "\t" * width).split("\t", width))).rstrip("\t") for text in texts
    ]
