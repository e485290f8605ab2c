"""Tidy tables for Excel and R: one `workbook`, or a `csv_file` for each."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from phonolearn.errors import TooLargeError
from phonolearn.formats.writing import as_csv

_MAX_ROWS = 1_048_575


def csv_file(records: Sequence[Mapping[str, Any]]) -> bytes:
    # Without the byte order mark, Excel garbles IPA.
    return as_csv(_rows(records)).encode("utf-8-sig")


def _rows(records: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    names = list({name: None for record in records for name in record})
    yield names
    for record in records:
        cells = map(record.get, names)
        yield [None if isinstance(c, float) and not math.isfinite(c) else c for c in cells]


def workbook(tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, records in tables.items():
            if len(records) > _MAX_ROWS:
                raise TooLargeError(f"the {name} have more rows than Excel allows.\nUse .csv.")
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for number, cells in enumerate(_rows(records)):
                for column, cell in enumerate(cells):
                    # The library's general `write` would take =ka or {=a} for a formula.
                    if isinstance(cell, str):
                        sheet.write_string(number, column, cell, None if number else bold)
                    elif isinstance(cell, bool):
                        sheet.write_boolean(number, column, cell)
                    elif cell is not None:
                        sheet.write_number(number, column, cell)
                if number == min(len(records), 200):
                    sheet.autofit(400)
    return data.getvalue()
