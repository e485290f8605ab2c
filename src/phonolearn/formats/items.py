"""What a model is applied to: `read_items` reads a table of morphemes, or a list of words."""

import re

from phonolearn.errors import InputError, warn
from phonolearn.formats.tables import Columns, Sheet, Source, find_columns, only, read_sheets

_COUNTED = re.compile(r"(.*\S)\s+(\d[\d.,]*)")


def read_items(source: Source) -> Columns:
    """Return a table that has a morphemes column, or else only a form column."""
    sheets = read_sheets(source, "the items", spaces_separate=False)
    table = find_columns(sheets, ["morphemes"], ["form", "underlying", "count"])
    return table or _word_list(sheets)


def _word_list(sheets: list[Sheet]) -> Columns:
    """One word a line, with or without a header, and perhaps a count after it."""
    if table := find_columns(sheets, ["form"], ["count"]):
        first = next(row for row in reversed(table.sheet.rows) if row.number < table.rows[0])
        if first.cells[0] in ("form", "forms", "word", "words") and len(first.cells) == 1:
            warn(f'{table.sheet.place(first.number)}: "{first.cells[0]}" is read as a header.')
        return table
    filled = [sheet for sheet in sheets if sheet.rows]
    if not filled:
        raise InputError(f"{sheets[0].name} is empty.\nPut one word on each line.")
    sheet: Sheet = only(filled, filled)
    forms = []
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
    return Columns(sheet, [row.number for row in sheet.rows], {"form": forms})
