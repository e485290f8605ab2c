"""Users' feature charts: `read_chart`. A row for each segment, and a column for each feature."""

import unicodedata
from itertools import zip_longest

from phonolearn.errors import InputError, TooLargeError, some, warn
from phonolearn.formats.tables import Row, Sheet, Source, only, read_sheets
from phonolearn.phonology.features import plain_name
from phonolearn.phonology.spelling import Chart, Spelling

MAX_FEATURES = 200
_VALUES = {"+": 1, "1": 1, "+1": 1, "0": 0, "-1": -1, "−1": -1} | dict.fromkeys("-−–—", -1)
# The UCLA learner wants rows for the edges of the word, which here are not segments.
_EDGES = ("<#", "#>", "#")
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
    sheet = only(charts, charts)
    number, header, rows = _layout(sheet)
    _check_names(header, sheet.place(number))

    chart: Chart = {}
    first: dict[str, str] = {}
    for row in rows:
        symbol = unicodedata.normalize("NFC", row.cells[0])
        if len(symbol.split()) != 1:
            raise InputError(
                f'{sheet.place(row.number)}: "{symbol}" is not a symbol.\n'
                "Give each row one symbol, with no spaces in it."
            )
        if symbol in _EDGES:
            continue
        values = {}
        for feature, cell in zip(header, row.cells[1:], strict=True):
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
    (number, header), *rows = sheet.rows[_header(sheet) :]
    # Some programs write no heading, not even an empty one, above the segments.
    if plain_name(header[0]) not in _SEGMENT_HEADINGS and all(
        len(row.cells) == len(header) + 1 and row.cells[0] not in _VALUES for row in rows
    ):
        header = ["", *header]
    columns = list(filter(any, zip_longest(header, *(row.cells for row in rows), fillvalue="")))
    text = [column for column in columns if not any(cell in _VALUES for cell in column[1:])]
    named = [column for column in columns if plain_name(column[0]) in _SEGMENT_HEADINGS]
    # R and pandas put row numbers first, under no heading.
    numbered = [column for column in named if all(cell.isdigit() for cell in column[1:])]
    symbols = next(iter([c for c in named if c not in numbered] or text or columns))
    if unused := [column[0] for column in text if column is not symbols]:
        warn(f"{sheet.name}: columns with no +, - or 0 are not used: {some(unused)}.")
    features = [column for column in columns if column not in [*text, symbols, *numbered]]

    is_ipa = Spelling().identify
    if all(is_ipa(column[0]) for column in features) and not any(map(is_ipa, symbols[1:])):
        return number, list(symbols[1:]), [Row(number, list(column)) for column in features]
    header, *cells = map(list, zip(symbols, *features, strict=True))
    return (
        number,
        header[1:],
        [Row(row.number, row_cells) for row, row_cells in zip(rows, cells, strict=True)],
    )


def _check_names(features: list[str], place: str) -> None:
    if not features:
        raise InputError(f"{place}: no features are named.\nName each in the header row.")
    if len(features) > MAX_FEATURES:
        raise TooLargeError(f"{place}: over {MAX_FEATURES} features, the limit.\nRemove some.")
    names = [plain_name(feature) for feature in features]
    for column, (feature, name) in enumerate(zip(features, names, strict=True), 2):
        if not name or names.count(name) > 1:
            raise InputError(
                f'{place}: column {column}, "{feature}", needs a name of its own.\n'
                "Give each feature a different name."
            )
