"""Lists of words (`read_word_list`), of pairs (`read_pairs`), and of either words or glosses."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import zip_longest

from phonolearn.errors import InputError, some, warn
from phonolearn.formats.tables import (
    MISSING,
    Columns,
    Row,
    Sheet,
    Source,
    find_columns,
    only,
    read_sheets,
)
from phonolearn.formats.wide import names_cells, read_wide

_NUMBER = re.compile(r"[+−-]?[.,]?\d")
_COUNTED = re.compile(r"(.*\S)\s+(\d[\d.,]*)")


def read_items(source: Source, affixes: Collection[str]) -> Columns:
    """Return a table that has a morphemes column, or else form and perhaps rating and group.

    A wide table is known by the `affixes` in its header.
    """
    sheets = read_sheets(source, "the items", spaces_separate=False)
    if names_cells(sheets, affixes):
        return read_wide(sheets, gaps=True).table
    table = find_columns(sheets, ["morphemes"], ["form", "underlying", "count"])
    return (
        table
        or find_columns(sheets, ["form"], ["rating", "group"])
        or _annotated(_untitled(_filled(sheets)))
    )


def read_word_list(source: Source, what: str) -> Columns:
    """Return the columns form and perhaps count, for the words that have a count above 0."""
    return _word_list(read_sheets(source, what, spaces_separate=False)).seen()


def read_forms(source: Source) -> Columns:
    """Return the forms of a word list, or of a long or wide paradigm table."""
    sheets = read_sheets(source, "the data", spaces_separate=False)
    if table := find_columns(sheets, ["form"], ["morphemes", "count"]):
        return table.seen()
    rows = map(_split, _filled(sheets).rows)
    wide = any(len(cells) > 1 and not _NUMBER.match(cells[1]) for cells in rows)
    return read_wide(sheets).table if wide else _word_list(sheets)


def read_pairs(source: Source) -> Columns:
    """Two words a row, with or without a header."""
    sheet = _filled(read_sheets(source, "the test pairs"))
    for names in (["first", "second"], ["legal", "illegal"]):
        if table := find_columns([sheet], names):
            return table
    for number, cells in sheet.rows:
        if len(cells) != 2:
            raise InputError(
                f"{sheet.place(number)}: this is not a pair of words.\nPut two on each row, "
                "with a tab or comma between."
            )
    first, second = map(list, zip(*(row.cells for row in sheet.rows), strict=True))
    return Columns(sheet, [row.number for row in sheet.rows], {"first": first, "second": second})


def _filled(sheets: list[Sheet]) -> Sheet:
    filled = [sheet for sheet in sheets if sheet.rows]
    if not filled:
        raise InputError(f"{sheets[0].name}: there are no words.\nPut one on each line.")
    return only(filled, filled)


def _word_list(sheets: list[Sheet]) -> Columns:
    """One word a line, with or without a header, and perhaps a count after it."""
    if table := find_columns(sheets, ["form"], ["count"]):
        return table
    sheet = _untitled(_filled(sheets))
    rows = [_split(row) for row in sheet.rows]
    for row, (_, *rest) in zip(sheet.rows, rows, strict=True):
        if rest and not _NUMBER.match(rest[0]):
            raise InputError(
                f'{sheet.place(row.number)}: "{rest[0]}" follows the word, and is not a number.\n'
                'Put one word on each line, or head the column of words "form".'
            )
    cells = {"form": [row[0] for row in rows], "count": [[*row, "1"][1] for row in rows]}
    return Columns(sheet, [row.number for row in sheet.rows], cells)


def _annotated(sheet: Sheet) -> Columns:
    """With no header, the first column of numbers has ratings, and the first of text groups."""
    rows = [row.cells if len(row.cells) > 1 and row.cells[0] else _split(row) for row in sheet.rows]
    forms, *others = map(list, zip_longest(*rows, fillvalue=""))
    cells = {"form": forms}
    for column in others:
        if filled := [cell for cell in column if cell not in MISSING]:
            numeric = 2 * sum(bool(_NUMBER.match(cell)) for cell in filled) > len(filled)
            cells.setdefault("rating" if numeric else "group", column)
    return Columns(sheet, [row.number for row in sheet.rows], cells)


def _untitled(sheet: Sheet) -> Sheet:
    """Where every word has something after it, first lines that do not are a title."""
    alone = [len(_split(row)) == 1 for row in sheet.rows]
    size = sum(alone)
    if not (0 < size <= min(3, len(alone) - 3) and all(alone[:size])):
        return sheet
    warn(f"{sheet.name}: read as a title: {some(row.cells[-1] for row in sheet.rows[:size])}.")
    return replace(sheet, rows=sheet.rows[size:])


def _split(row: Row) -> list[str]:
    cells = list(filter(None, row.cells))
    counted = len(cells) == 1 and _COUNTED.fullmatch(cells[0])
    return list(counted.groups()) if counted else cells
