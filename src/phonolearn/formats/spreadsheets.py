"""Tidy tables for Excel and R: `write_records`, as one workbook or a CSV file for each."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.files import FilePath, check_output, write_bytes
from phonolearn.formats.tables import as_csv

_FORMATS = (".tex", ".xlsx", ".csv")
_MAX_ROWS = 1_048_575


def table_format(path: FilePath, formats: Sequence[str] = _FORMATS) -> str:
    if (suffix := Path(path).suffix.lower()) not in formats:
        raise InputError(f"{path} is not a kind of table.\nEnd the name in {' or '.join(formats)}.")
    return suffix


def write_records(
    path: FilePath, tables: Mapping[str, Sequence[Mapping[str, Any]]], sources: Sequence[object]
) -> None:
    """Of several CSV tables, the first takes the name given, and the others add their own to it."""
    file, filled = Path(path), {name: rows for name, rows in tables.items() if rows}
    filled = filled or dict(list(tables.items())[:1])
    if table_format(path, _FORMATS[1:]) == ".xlsx":
        contents = {file: _workbook(filled)}
    else:
        names = [file, *(file.with_stem(f"{file.stem}-{name}") for name in list(filled)[1:])]
        # Without the byte order mark, Excel garbles IPA.
        texts = (as_csv(_rows(rows)).encode("utf-8-sig") for rows in filled.values())
        contents = dict(zip(names, texts, strict=True))
    for name in contents:
        check_output(name, sources)
    for name, data in contents.items():
        write_bytes(name, data)


def _rows(records: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    names = list({name: None for record in records for name in record})
    yield names
    for record in records:
        cells = map(record.get, names)
        yield [None if isinstance(c, float) and not math.isfinite(c) else c for c in cells]


def _workbook(tables: Mapping[str, Sequence[Mapping[str, Any]]]) -> bytes:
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
