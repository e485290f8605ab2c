"""Rows and cells, before any has a role: `Sheet`, from text (`of_text`) or from rows (`of_rows`).

Splitting millions of cells one by one would take longer than a fit, so lines stay whole.
"""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, zip_longest
from statistics import mean
from typing import Any

from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.numbers import MAY_BE_THOUSANDS, is_number

MAX_ROWS, MAX_CELLS = 1_000_000, 15_000_000
BLANK = "\t \u00a0"
QUOTED = re.compile(r"""[‘“'"`]\w[^‘“"`]{0,80}?(?<! )[’”'"](?=\s|$)""")
"""A gloss, as it is printed beside a form."""
_SEPARATORS = "\t;,|"
# Marks that web pages and word processors leave behind, which nobody can see.
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u00ad]")
# What looks like a separator and is not: quoted text, and UniMorph's N;ACC;SG in a CSV file.
_NOT_SEPARATING = re.compile(r'"[^"\t]*"|(?<=,)[A-Z][A-Z.]*(;[A-Z0-9.]+)+')
_COMMENT = re.compile(r";;;[^;]|#[^\t,;|>]")
_LAST_NUMBERS = re.compile(r"\s+(?=[+−-]?\d[\d.,]*(?:\s+[+−-]?\d[\d.,]*)*$)")
_LONGEST_SEGMENT = 3


@dataclass(frozen=True)
class Sheet:
    """The rows that are not blank, as tab-separated lines."""

    name: str
    lines: list[str]
    numbers: Sequence[int]
    """Where each line stands in the file."""
    separator: str = ""
    encoding: str = ""
    transposed: bool = False
    """Its lines are the file's columns."""

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, line: int) -> list[str]:
        """Return a line's cells, with no spaces around them and no empty ones at the end."""
        return [cell.strip() for cell in self.lines[line].rstrip(BLANK).split("\t")]

    def is_comment(self, line: int) -> bool:
        return _COMMENT.match(self.lines[line]) is not None

    def place(self, line: int, column: int | None = None, heading: str = "") -> str:
        down, across = ("column", "row") if self.transposed else ("row", "column")
        place = f"{self.name}, {down} {self.numbers[line]}"
        if column is None:
            return f'{place}, {across} "{heading}"' if heading else place
        return f"{place}, {across} {column + 1}" + (f' ("{heading}")' if heading else "")

    def columns(self, lines: Iterable[int]) -> list[list[str]]:
        return list(map(list, zip_longest(*map(self.cells, lines), fillvalue="")))

    def turned(self, lines: Iterable[int]) -> "Sheet":
        """Return these lines with rows for columns."""
        filled = {i: column for i, column in enumerate(self.columns(lines), 1) if any(column)}
        turned = ["\t".join(column) for column in filled.values()]
        return replace(self, lines=turned, numbers=list(filled), transposed=True)


def of_rows(name: str, rows: Iterable[tuple[int, Iterable[Any]]], separator: str = "") -> Sheet:
    lines, numbers = [], []
    for number, row in rows:
        line = "\t".join([_text(cell) for cell in row])
        if line.strip(BLANK):
            lines.append(_visible(line))
            numbers.append(number)
        if len(lines) > MAX_ROWS:
            raise _too_large(name, MAX_ROWS, "rows")
    return Sheet(name, lines, numbers, separator)


def of_data(name: str, data: Any) -> Sheet:
    """Take a DataFrame, a dict of columns, or rows: dicts, sequences or single words."""
    if hasattr(data, "itertuples"):
        frame = data.reset_index() if data.index.dtype.kind not in "iu" else data
        rows = [frame.columns, *frame.itertuples(index=False)]
    elif isinstance(data, Mapping):
        rows = [data.keys(), *zip(*data.values(), strict=True)]
    else:
        rows = [[row] if isinstance(row, str) else row for row in data]
        if rows and isinstance(rows[0], Mapping):
            names = list(dict.fromkeys(name for row in rows for name in row))
            rows = [names, *([row.get(name) for name in names] for row in rows)]
    return of_rows(name, enumerate(rows, 1))


def of_text(name: str, text: str, *, words: bool = False, labels: bool = False) -> Sheet:
    """Split text into cells.

    In a list of `words`, a space may stand between the segments of one. In tableaux, whose
    `labels` may hold any mark, quotation marks between tabs are kept.
    """
    text = _visible(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    filled = (line for line in text[:200_000].split("\n") if line.strip(BLANK))
    sample = list(islice((line for line in filled if not _COMMENT.match(line)), 200))
    separator = _separator(sample)
    if not labels and text.count(separator or "\n") + text.count("\n") > MAX_CELLS:
        raise _too_large(name, MAX_CELLS, "cells")
    if separator is None:
        rows = _spaced(text.split("\n"), sample, words=words)
        return of_rows(name, enumerate(rows, 1), " ")
    if separator == "\t" and labels:
        quoted = bool(re.match(r'(?:[^\t]*\n)?\t*"[^"\t]*"\t+"[^"\t]*"\t+"', text[:10_000]))
    else:
        quoted = '"' in text or (separator != "\t" and "\t" in text)
    if quoted:
        return of_rows(name, enumerate(_unquoted(name, text, separator), 1), separator)
    lines = text.replace(separator, "\t").split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line.strip(BLANK)]
    if len(numbers) > MAX_ROWS:
        raise _too_large(name, MAX_ROWS, "rows")
    return Sheet(name, [lines[number - 1] for number in numbers], numbers, separator)


def _separator(lines: Sequence[str]) -> str | None:
    """Return the mark that most rows have. A title may have any."""
    sample = [_NOT_SEPARATING.sub("", line) for line in lines]
    found = {mark: sum(mark in line for line in sample) for mark in _SEPARATORS}
    separator = max(found, key=found.__getitem__)
    return separator if 2 * found[separator] >= len(sample) or found["\t"] else None


def _spaced(lines: Iterable[str], sample: Sequence[str], *, words: bool) -> Iterable[list[str]]:
    """Split at the spaces that part columns, and not at those that part segments."""
    lines, rows = map(str.strip, lines), [line.split() for line in sample]
    if words and any("->" in line or "→" in line for line in sample):
        return ([_unquoted_line(line)] for line in lines)
    if _is_dictionary(rows):
        return (_dictionary_entry(line) for line in lines)
    if 2 * sum(bool(re.search(r"\S  +\S", line)) for line in sample) > len(sample):
        return (re.split(r"\s{2,}", line) for line in lines)
    if not words or _in_columns(rows):
        cell = re.compile(rf"{QUOTED.pattern}|\S+")
        return (cell.findall(line) for line in lines)
    if any(map(_has_inner_number, rows)):  # These are tones, and so is one at the end.
        return ([_unquoted_line(line)] for line in lines)
    return (_LAST_NUMBERS.split(_unquoted_line(line)) for line in lines)


def _is_dictionary(rows: Sequence[list[str]]) -> bool:
    """CMUdict and aligners' lexicons have a spelt word, and then its segments."""
    entries = [row for row in rows if len(row) > 2 and not is_number(row[-1])]
    if 2 * len(entries) <= len(rows):
        return False
    spelling = mean(_letters(row[0]) for row in entries)
    segments = mean(_letters(cell) for row in entries for cell in _dictionary_entry(row)[1].split())
    return segments < 2 and spelling >= max(_LONGEST_SEGMENT, segments + 1.5)


def _dictionary_entry(line: str | list[str]) -> list[str]:
    text = line if isinstance(line, str) else " ".join(line)
    if _COMMENT.match(text):
        return [text]
    return [*text.partition(" #")[0].split(maxsplit=1), ""]


def _in_columns(rows: Sequence[list[str]]) -> bool:
    width, count = Counter(map(len, rows)).most_common(1)[0]
    sizes = [_letters(cell) for row in rows for cell in row if not is_number(cell)]
    return width > 1 and 2 * count > len(rows) and mean(sizes or [0]) >= _LONGEST_SEGMENT


def _has_inner_number(row: list[str]) -> bool:
    return any(a.isdigit() and not is_number(b) for a, b in pairwise(row[1:]))


def _letters(cell: str) -> int:
    return sum(letter.isalpha() and not "ʰ" <= letter <= "˿" for letter in cell)


def _unquoted_line(line: str) -> str:
    return line[1:-1] if len(line) > 1 and line[0] == line[-1] == '"' else line


def _unquoted(name: str, text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        for row in reader:
            runs_on = reader.line_num > len(rows) + 1
            if runs_on and any(separator in cell and "\n" in cell for cell in row):
                raise csv.Error
            rows.append(row)
    except csv.Error:
        raise InputError(
            f"{name}, row {len(rows) + 1}: a quotation mark is not closed, or a cell is far too "
            "long.\nRemove the mark, or double it inside a quoted cell."
        ) from None
    return rows


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.replace("\t", " ").strip()
    if isinstance(cell, float):
        if math.isnan(cell):
            return ""
        text = str(int(cell) if cell.is_integer() else cell)
        # A number is never in doubt, as the text 1.234 is.
        return text + "0" if MAY_BE_THOUSANDS.fullmatch(text) else text
    text = "" if cell is None else str(cell)
    if text in ("True", "False"):
        return text.upper()
    return "" if text == "<NA>" else text


def _visible(text: str) -> str:
    return text if text.isascii() or not _INVISIBLE.search(text) else _INVISIBLE.sub("", text)


def _too_large(name: str, limit: int, noun: str) -> TooLargeError:
    return TooLargeError(f"{name} has over {limit:,} {noun}, which is the limit.\nSplit it.")
