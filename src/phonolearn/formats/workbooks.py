"""Excel and OpenDocument workbooks as sheets: `read_workbook`."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError

from phonolearn.errors import InputError, some, suggest
from phonolearn.formats.sheets import Sheet, of_rows

_AREA = re.compile(r"(?i)(?:^|!)([A-Z]{1,3})(\d*):([A-Z]{1,3})(\d*)$")
# A formula whose result is the empty text has the type "str", and is a blank.
_UNSAVED = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?r="([A-Z]+)(\d+)"[^>]*>'
    rb"<f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"
)


def read_workbook(name: str, data: bytes, part: str | None) -> list[Sheet]:
    """`part` is a sheet's name, a range such as A1:F20, or both with ! between."""
    top, bottom, left, right = 0, None, 0, None
    if area := _AREA.search(part or ""):
        part = area.string[: area.start()] or None
        left, right = _column(area[1]), _column(area[3]) + 1
        top, bottom = max(0, int(area[2] or 1) - 1), int(area[4] or 0) or None
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names, sheets = book.sheet_names, []
            if part is not None and part not in names:
                hint = suggest(part, names) or f" It has: {some(names)}."
                raise InputError(f'{name} has no sheet "{part}".{hint}')
            wanted = [part] if part else names
            for own in wanted:
                cells = _cells(book, own, data)
                rows = ([""] * left + row[left:right] for row in cells[top:bottom])
                title = f"{name}#{own}" if len(names) > 1 else name
                sheets.append(of_rows(title, enumerate(rows, top + 1)))
            return sheets
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError):
        raise InputError(
            f"{name} is not a spreadsheet that can be opened.\n"
            "Save it again as .xlsx with no password, or as CSV UTF-8."
        ) from None


def _cells(book: CalamineWorkbook, sheet: str, data: bytes) -> list[list[Any]]:
    """An error, or a formula with no value, becomes text that no role accepts."""
    found = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True
    )
    cells = [[c.value if isinstance(c, CellError) else c for c in row] for row in found]
    for row, column in _unsaved_formulas(data, sheet):
        cells += [[] for _ in range(len(cells), row + 1)]
        cells[row] += [""] * (column + 1 - len(cells[row]))
        cells[row][column] = "#FORMULA!"
    return cells


def _unsaved_formulas(data: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    """Scripts write formulas without working them out, and calamine gives those as blanks."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        if "xl/workbook.xml" not in book.namelist():
            return
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        own = next(one for one in sheets if one.get("name") == sheet)
        link = next(value for key, value in own.items() if key.endswith("}id"))
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        target = next(one.get("Target", "") for one in links if one.get("Id") == link)
        text = book.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if b"<f" in text:
        for letters, row in _UNSAVED.findall(text):
            yield int(row) - 1, _column(letters.decode())


def _column(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
