"""Lists of words (`read_word_list`), of pairs (`read_pairs`), and of either words or glosses."""

import re
from collections.abc import Collection

from phonolearn.errors import InputError, warn
from phonolearn.formats.tables import Columns, Sheet, Source, find_columns, only, read_sheets
from phonolearn.formats.wide import names_cells, read_wide

_COUNTED = re.compile(r"(.*\S)\s+(\d[\d.,]*)")


def read_items(source: Source, affixes: Collection[str]) -> Columns:
    """Return a table that has a morphemes column, or else only a form column.

    A wide table is known by the `affixes` in its header.
    """
    sheets = read_sheets(source, "the items", spaces_separate=False)
    if names_cells(sheets, affixes):
        return read_wide(sheets, gaps=True).table
    return find_columns(sheets, ["morphemes"], ["form", "underlying", "count"]) or _word_list(
        sheets
    )


def read_word_list(source: Source, what: str) -> Columns:
    """Return the columns form and perhaps count, for the words that have a count above 0."""
    return _word_list(read_sheets(source, what, spaces_separate=False)).seen()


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
        first = next(row for row in reversed(table.sheet.rows) if row.number < table.rows[0])
        if first.cells[0] in ("form", "forms", "word", "words") and len(first.cells) == 1:
            warn(f'{table.sheet.place(first.number)}: "{first.cells[0]}" is read as a header.')
        return table
    sheet, forms, counts = _filled(sheets), [], []
    for number, cells in sheet.rows:
        form, *rest = filter(None, cells)
        if not rest and (counted := _COUNTED.fullmatch(form)):
            form, *rest = counted.groups()
        if rest and not re.match(r"[+−-]?[.,]?\d", rest[0]):
            raise InputError(
                f'{sheet.place(number)}: "{rest[0]}" follows the word, and is not a number.\n'
                'Put one word on each line, or head the column of words "form".'
            )
        forms.append(form)
        counts.append(rest[0] if rest else "1")
    return Columns(sheet, [row.number for row in sheet.rows], {"form": forms, "count": counts})
