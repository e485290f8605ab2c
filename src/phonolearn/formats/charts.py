"""Users' feature charts: `read_chart`. A row for each segment, and a column for each feature."""

import unicodedata
from itertools import zip_longest

from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.tables import Row, Sheet, Source, only, read_sheets
from phonolearn.phonology.features import plain_name
from phonolearn.phonology.spelling import Chart, Spelling

MAX_FEATURES = 200
_VALUES = {"+": 1, "1": 1, "+1": 1, "0": 0, "-1": -1, "−1": -1} | dict.fromkeys("-−–—", -1)
_SEGMENT_HEADINGS = ("", "segment", "segments", "symbol", "sound", "phoneme", "ipa")


def read_chart(source: Source | None) -> Chart:
    """An empty cell leaves the segment its built-in value for the feature, if it has one."""
    if source is None:
        return {}
    sheets = read_sheets(source, "the feature chart")
    charts = [sheet for sheet in sheets if _header(sheet) is not None]
    if not charts:
        raise InputError(
            f"{sheets[0].name} is not a feature chart.\nName the features in a header row, and "
            "give each segment a row of +, - and 0."
        )
    sheet: Sheet = only(charts, charts)
    number, header, rows = _layout(sheet)
    _check_names(header, sheet.place(number))

    chart: Chart = {}
    first: dict[str, str] = {}
    for row in rows:
        symbol = unicodedata.normalize("NFC", row.cells[0])
        if not symbol or len(symbol.split()) > 1 or len(row.cells) > len(header) + 1:
            raise InputError(
                f'{sheet.place(row.number)}: the row for "{symbol}" does not fit the header.\n'
                f"Give one symbol, and then at most {len(header)} values."
            )
        values = {}
        for feature, cell in zip(header, row.cells[1:], strict=False):
            if cell and cell not in _VALUES:
                raise InputError(
                    f'{sheet.place(row.number, feature)}: "{cell}" is not a value.\nUse +, - or 0.'
                )
            if cell:
                values[feature] = _VALUES[cell]
        if chart.setdefault(symbol, values) != values:
            raise InputError(
                f'{sheet.place(row.number)}: "{symbol}" has two rows that differ.\nRemove one.'
            )
        # Two spellings of one IPA segment are one segment, unless the chart says otherwise.
        twin = first.setdefault(Spelling().as_ipa(symbol) or symbol, symbol)
        if twin != symbol and chart[twin] == values:
            del chart[symbol]
    return chart


def _header(sheet: Sheet) -> int | None:
    """Return the index of the row just above the first that is mostly values."""
    for index, row in enumerate(sheet.rows[1:50]):
        cells = [cell for cell in row.cells[1:] if cell]
        if cells and 2 * sum(cell in _VALUES for cell in cells) >= len(cells):
            return index
    return None


def _layout(sheet: Sheet) -> tuple[int, list[str], list[Row]]:
    """Return the header's row number, the features, and rows that begin with their segment."""
    rows = sheet.rows[_header(sheet) :]
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    (number, header), *rows = [Row(row.number, row.cells[margin:]) for row in rows]
    # Some programs write no heading, not even an empty one, above the segments.
    if plain_name(header[0]) not in _SEGMENT_HEADINGS and all(
        len(row.cells) == len(header) + 1 for row in rows
    ):
        header = ["", *header]
    sideways = all(Spelling().identify(cell) for cell in header[1:]) and not any(
        Spelling().identify(row.cells[0]) for row in rows
    )
    if sideways:
        header, *columns = map(list, zip_longest(header, *(r.cells for r in rows), fillvalue=""))
        rows = [Row(number, cells) for cells in columns]
    return number, header[1:], rows


def _check_names(features: list[str], place: str) -> None:
    if len(features) > MAX_FEATURES:
        raise TooLargeError(f"{place}: over {MAX_FEATURES} features, the limit.\nRemove some.")
    names = [plain_name(feature) for feature in features]
    for column, (feature, name) in enumerate(zip(features, names, strict=True), 2):
        if not name or names.count(name) > 1:
            raise InputError(
                f'{place}: column {column}, "{feature}", needs a name of its own.\n'
                "Give each feature a different name."
            )
