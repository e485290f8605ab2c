"""Tables as users save them: `read_sheets` gives the cells, and `read_columns` finds a header.

A table is a text file with any usual separator, a spreadsheet, a DataFrame, or a list of rows.
"""

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from phonolearn.errors import InputError, TooLargeError, some, suggest, warn
from phonolearn.formats.files import FilePath, read_text, reading, split_sheet
from phonolearn.phonology.features import plain_name

Source = FilePath | Iterable[Any]
"""A path, a DataFrame, a dict of columns, or rows (dicts, or sequences under a header row)."""

T = TypeVar("T")

MAX_ROWS, MAX_CELLS = 1_000_000, 15_000_000
MISSING = ("", "NA", "N/A", "NaN", "nan")
_HEADER_ROWS = 50
_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = "\t;,|"
# Marks that web pages and word processors leave behind, which nobody can see.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u00ad]")
_SYNONYMS = {
    "form": ("forms", "word", "words", "surface", "surfaceform", "transcription"),
    "morphemes": ("morpheme", "gloss"),
    "morpheme": ("morphemes", "label", "gloss"),
    "underlying": ("ur", "underlyingform"),
    "count": ("counts", "frequency", "freq", "tokens", "n"),
    "rating": ("ratings", "meanrating", "score", "judgment", "judgement", "acceptability"),
    "group": ("condition", "label", "annotation", "type", "class"),
}


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows that are not blank, with no spaces around cells and no empty cells at the end."""

    name: str
    rows: list[Row]
    separator: str = ""

    def place(self, row: int, column: str | None = None) -> str:
        return f"{self.name}, row {row}" + (f', column "{column}"' if column else "")


@dataclass(frozen=True)
class Columns:
    sheet: Sheet
    rows: list[int]
    cells: dict[str, list[str]]
    """The columns that were asked for and found."""
    headings: list[str] | None = None
    """For a table that was wide, the column that each row is from."""

    @property
    def name(self) -> str:
        return self.sheet.name

    def place(self, index: int, column: str | None = None) -> str:
        return self.sheet.place(self.rows[index], self.headings[index] if self.headings else column)

    def numbers(self, indices: Iterable[int]) -> str:
        return some(str(self.rows[index]) for index in indices)

    def without(self, indices: Iterable[int]) -> "Columns":
        kept = sorted(set(range(len(self.rows))).difference(indices))
        cells = {name: [column[i] for i in kept] for name, column in self.cells.items()}
        headings = self.headings and [self.headings[i] for i in kept]
        return Columns(self.sheet, [self.rows[i] for i in kept], cells, headings)

    def seen(self) -> "Columns":
        """Leave out the rows with no form or a count of 0, and say so."""
        table = self
        if gaps := [row for row, form in enumerate(table.cells["form"]) if not form]:
            warn(f"{table.name}: no form, so left out: row {table.numbers(gaps)}.")
            table = table.without(gaps)
        if unseen := [row for row, count in enumerate(table.counts()) if not count]:
            warn(f"{table.name}: a count of 0, so left out: row {table.numbers(unseen)}.")
            table = table.without(unseen)
        if not table.rows:
            raise InputError(f"{table.name} has no words.\nGive some a form and a count above 0.")
        return table

    def counts(self) -> list[float]:
        """Return the count column as numbers, or 1 for each row if there is none."""
        counts = self.values("count") if "count" in self.cells else [1.0] * len(self.rows)
        for index, count in enumerate(counts):
            if not 0 <= count <= 1e12:
                raise InputError(
                    f'{self.place(index, "count")}: "{self.cells["count"][index]}" is not a count.'
                    "\nUse a number from 0 to 10¹²."
                )
        return counts

    def values(self, column: str, *, gaps: bool = False) -> list[float]:
        """Return a column of numbers. With `gaps`, a missing one is NaN."""
        cells = self.cells[column]
        # Among counts, 1.234 may well be a whole number, wherever the file comes from.
        point, values = decimal_mark(cells, ";" if column == "count" else self.sheet.separator), []
        for index, cell in enumerate(cells):
            try:
                values.append(math.nan if gaps and cell in MISSING else read_number(cell, point))
            except InputError as error:
                raise InputError(f"{self.place(index, column)}: {error}") from None
        return values


def read_sheets(source: Source, what: str, *, spaces_separate: bool = True) -> list[Sheet]:
    """Return a source's sheets. `what` names one that is not a file, in messages."""
    if not isinstance(source, str | os.PathLike):
        return [_sheet(what, enumerate(_in_memory(source), 1))]
    if is_spreadsheet(source):
        return _spreadsheet(*split_sheet(source))
    return [delimited(os.fspath(source), read_text(source), spaces_separate=spaces_separate)]


def is_spreadsheet(path: FilePath) -> bool:
    return split_sheet(path)[0].suffix.lower() in _SPREADSHEETS


def column_name(index: int) -> str:
    """Return a spreadsheet's letters for a column, counted from 0."""
    return (column_name(index // 26 - 1) if index > 25 else "") + chr(ord("A") + index % 26)


def read_columns(
    source: Source, what: str, required: Sequence[str], optional: Sequence[str] = ()
) -> Columns:
    sheets = read_sheets(source, what)
    found = find_columns(sheets, required, optional)
    if found is None:
        first = max(sheets[0].rows[:3], key=lambda row: len(row.cells), default=None)
        seen = f"Row {first.number} has: {some(first.cells)}." if first else "It is empty."
        raise InputError(
            f"{sheets[0].name}: no header row was found. {seen[:200]}\n"
            f"Put a row above the data that names the columns {' and '.join(required)}."
        )
    return found


def find_columns(
    sheets: Sequence[Sheet], required: Sequence[str], optional: Sequence[str] = ()
) -> Columns | None:
    """Return the table under the first row that names the required columns, if a row does."""
    tables = []
    for sheet in sheets:
        for start, row in enumerate(sheet.rows[:_HEADER_ROWS]):
            where = _named(row.cells, [*required, *optional])
            if where.keys() >= set(required):
                tables.append((sheet, start, where))
                break
    return _under_header(*only(tables, [sheet for sheet, _, _ in tables])) if tables else None


def only(tables: Sequence[T], sheets: Sequence[Sheet]) -> T:
    """Return the one table that a workbook offers, or ask which of its sheets is meant."""
    if len(tables) > 1:
        raise InputError(
            f"several sheets could be meant: {some(sheet.name for sheet in sheets)}.\n"
            f'Name one in place of the file, as in "{sheets[0].name}".'
        )
    return tables[0]


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """Return the mark that these numbers use for decimals, or None if they do not show it."""
    marked = {cell for cell in cells if "," in cell or "." in cell}
    for cell in sorted(marked):
        marks = re.findall("[.,]", cell)
        if len(marks) > 1 and len(set(marks)) == 1:
            return ",."[marks[0] == ","]
        if not re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell):
            return str(marks[-1])
    # Files with semicolons come from countries where 1.234 is a whole number.
    return None if separator == ";" or any("," in cell for cell in marked) else "."


def check_one_line(cell: str) -> None:
    if not cell.isprintable() and (mark := re.search("[\x00-\x1f\x7f]", cell)):
        raise InputError(
            f"{cell!r} has a line break, tab or other control character ({mark[0]!r}).\n"
            "Remove it, and give each variant its own row."
        )


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """An apostrophe keeps a spreadsheet from taking text such as -ta or =ka for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        ["'" + c if isinstance(c, str) and c.lstrip("'")[:1] in tuple("=+-@") else c for c in row]
        for row in rows
    )
    return text.getvalue()


def read_number(cell: str, point: str | None = ".") -> float:
    if cell.isascii() and cell.isdigit():
        return float(cell)
    text = cell.replace("−", "-")
    if point is None and re.search("[.,]", text):
        raise InputError(
            f'"{cell}" may have decimals or thousands.\nWrite it with no thousands separator, '
            "or with another decimal place."
        )
    grouping = "[" + ",."[point == ","] + " '’\u00a0\u202f]"
    if re.match(rf"[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+($|[{point or '.'}])", text):
        text = re.sub(grouping, "", text)
    if point == ",":
        text = text.replace(".", "?").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", text):
        problem = f'"{cell}" is not a number' if cell else "the cell is empty"
        raise InputError(f"{problem}.\nGive a number such as 12 or 0{point or '.'}5.")
    return float(text)


def _named(header: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    names = [plain_name(cell) for cell in header]
    where = {name: names.index(name) for name in wanted if name in names}
    for name in wanted:
        others = [
            i for i, n in enumerate(names) if n in _SYNONYMS.get(name, ()) and n not in wanted
        ]
        if name not in where and len(others) == 1:
            where[name] = others[0]
    return where


def _under_header(sheet: Sheet, start: int, where: dict[str, int]) -> Columns:
    number, header = sheet.rows[start]
    names = [plain_name(cell) for cell in header]
    for column in where.values():
        if names.count(names[column]) > 1:
            raise InputError(
                f'{sheet.place(number)}: two columns are named "{header[column]}".\nRename one.'
            )
    if header[0] in ("form", "forms", "word", "words") and len(header) == 1:
        warn(f'{sheet.place(number)}: "{header[0]}" is read as a header.')
    if unused := [cell for i, cell in enumerate(header) if cell and i not in where.values()]:
        warn(f"{sheet.name}: columns not used: {some(unused)}.")
    if above := [row for row in sheet.rows[:start] if len(row.cells) >= max(2, len(header))]:
        warn(f"{sheet.place(above[0].number)} is above the header, and is not used.")

    rows = [row for row in sheet.rows[start + 1 :] if row.cells != header]
    if not rows:
        raise InputError(f"{sheet.name} has a header but no data.\nAdd rows under the header.")
    for row in rows:
        if len(row.cells) > len(header):
            raise InputError(
                f'{sheet.place(row.number)}: "{row.cells[-1]}" is past the last named column.\n'
                "Name its column, or put quotes around a cell that contains the separator."
            )
    cells = {
        name: [row.cells[i] if i < len(row.cells) else "" for row in rows]
        for name, i in where.items()
    }
    return Columns(sheet, [row.number for row in rows], cells)


def _sheet(name: str, rows: Iterable[tuple[int, Iterable[Any]]], separator: str = "") -> Sheet:
    kept = []
    for number, row in rows:
        cells = [cell.strip() if isinstance(cell, str) else _text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            kept.append(Row(number, cells))
        if len(kept) > MAX_ROWS:
            raise TooLargeError(
                f"{name} has over {MAX_ROWS:,} rows, which is the limit.\nSplit it."
            )
    return Sheet(name, kept, separator)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None or str(cell) == "<NA>" else str(cell)


def _in_memory(data: Any) -> Iterable[Iterable[Any]]:
    if hasattr(data, "itertuples"):
        frame = data.reset_index() if data.index.dtype.kind not in "iu" else data
        return [frame.columns, *frame.itertuples(index=False)]
    if isinstance(data, Mapping):
        return [data.keys(), *zip(*data.values(), strict=True)]
    rows = list(data)
    if rows and isinstance(rows[0], Mapping):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return [names, *([row.get(name) for name in names] for row in rows)]
    return [[row] if isinstance(row, str) else row for row in rows]


def _spreadsheet(path: FilePath, wanted: str | None) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    top, bottom, left, right = 0, None, 0, None
    if area := re.search(r"(?i)(?:^|!)([A-Z]{1,3})(\d*):([A-Z]{1,3})(\d*)$", wanted or ""):
        wanted, letters = area.string[: area.start()] or None, list(map(column_name, range(18_278)))
        left, right = letters.index(area[1].upper()), letters.index(area[3].upper()) + 1
        top, bottom = max(0, int(area[2] or 1) - 1), int(area[4] or 0) or None
    with reading(path):
        try:
            with CalamineWorkbook.from_path(path) as book:
                names = book.sheet_names
                if wanted is not None and wanted not in names:
                    hint = suggest(wanted, names) or f" It has: {some(names)}."
                    raise InputError(f'{path} has no sheet "{wanted}".{hint}')
                sheets = []
                for name in [wanted] if wanted else names:
                    cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                        skip_empty_area=False
                    )
                    title = f"{path}#{name}" if len(names) > 1 else str(path)
                    rows = ([""] * left + row[left:right] for row in cells[top:bottom])
                    sheets.append(_sheet(title, enumerate(rows, top + 1)))
                return sheets
        except CalamineError:
            raise InputError(
                f"{path} is not a spreadsheet that can be opened.\n"
                "Save it again as .xlsx with no password, or as CSV UTF-8."
            ) from None


def visible(text: str) -> str:
    return text if text.isascii() or not _INVISIBLE.search(text) else _INVISIBLE.sub("", text)


def separator_of(text: str) -> tuple[str, bool]:
    """Return the mark that the most rows have, and whether most have it. A title may have any."""
    lines = filter(str.strip, io.StringIO(text[:200_000], newline=None))
    sample = [re.sub('"[^"\t]*"', "", line) for line in islice(lines, 200)]
    found = {mark: sum(mark in line for line in sample) for mark in _SEPARATORS}
    separator = max(found, key=found.__getitem__)
    return separator, 2 * found[separator] >= len(sample) or found["\t"] > 0


def delimited(name: str, text: str, *, spaces_separate: bool = True) -> Sheet:
    text = visible(text)
    separator, usual = separator_of(text)
    if (
        text.count(separator if usual or not spaces_separate else " ") + text.count("\n")
        > MAX_CELLS
    ):
        raise TooLargeError(f"{name} has over {MAX_CELLS:,} cells, which is the limit.\nSplit it.")
    lines = io.StringIO(text, newline=None)
    if spaces_separate and not usual:
        gap = r"\s{2,}" if re.search(r"\S  +\S", text) else r"\s"
        return _sheet(name, enumerate((re.split(gap, line.strip()) for line in lines), 1))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            if reader.line_num > len(rows) + 1 and any(
                separator in cell and "\n" in cell for cell in row
            ):
                raise csv.Error
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{name}, row {len(rows) + 1}: a quotation mark is not closed, or a cell is far too "
            "long.\nRemove the mark, or double it inside a quoted cell."
        ) from None
    return _sheet(name, enumerate(rows, 1), separator)
