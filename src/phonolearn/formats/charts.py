"""Users' feature charts: `read_chart`, and `fitted`, which suits one to the words in hand."""

import unicodedata
from collections.abc import Sequence

from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats.layout.charts import BINARY, MINUS, PLUS, feature_chart, is_value
from phonolearn.formats.layout.draft import Column, open_sheets, settle
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.reader import Fault, Reader
from phonolearn.formats.sources import Source
from phonolearn.phonology.features import plain_name
from phonolearn.phonology.spelling import Chart, Spelling

MAX_FEATURES = 200
# The UCLA learner wants rows for the edges of the word, which here are not segments.
_EDGES = ("<#", "#>", "#")
_LARGE_INVENTORY = 60


def read_chart(reader: Reader, source: Source | None) -> Chart:
    """An empty cell leaves the segment its built-in value for the feature, if it has one."""
    if source is None:
        return {}
    before = len(reader.reading.names)
    layout = settle(reader, open_sheets(reader, source, "the feature chart"), feature_chart)
    reader.reading.aids += reader.reading.names[before:]
    sheet, features = layout.sheet, layout.having(Role.FEATURE)
    _check_names(features, sheet.place(layout.header[0]))
    signs = dict.fromkeys(PLUS, 1) | dict.fromkeys(MINUS, -1)
    signs["0"] = -1 if BINARY in layout.words else 0

    chart: Chart = {}
    first: dict[str, str] = {}
    faults: list[Fault] = []
    for line in layout.body:
        cells = sheet.cells(line) + [""] * len(layout.columns)
        symbol = unicodedata.normalize("NFC", cells[layout.having(Role.SEGMENT)[0].index])
        given = {c.heading: cells[c.index] for c in features if cells[c.index]}
        values = {name: signs.get(cell.lower().split(",")[0], 0) for name, cell in given.items()}
        problems = [
            f'{sheet.place(line, heading=name)}: "{cell}" is not a value.\nUse +, - or 0.'
            for name, cell in given.items()
            if not is_value(cell)
        ]
        if len(symbol.split()) != 1:
            problems.append(
                f'{sheet.place(line)}: "{symbol}" is not a symbol.\n'
                "Give each row one symbol, with no spaces in it."
            )
        elif chart.get(symbol, values) != values:
            problems.append(
                f'{sheet.place(line)}: "{symbol}" has two rows that differ.\nRemove one.'
            )
        faults += [(sheet.numbers[line], problem) for problem in problems[:1]]
        if "," in "".join(given.values()):
            reader.note(f'{sheet.name}: of several values, as in "-,+", the first is used.')
        if not problems and symbol not in _EDGES:
            # Two spellings of one IPA segment are one segment, unless the chart says otherwise.
            twin = first.setdefault(Spelling().as_ipa(symbol) or symbol, symbol)
            if twin == symbol or chart[twin] != values:
                chart[symbol] = values
    reader.refuse_or_skip(sheet.name, faults, total=len(layout.body))
    if not any(chart.values()):
        raise InputError(f"{sheet.name} gives no segment a value.\nFill it in with +, - and 0.")
    return chart


def fitted(reader: Reader, chart: Chart, forms: Sequence[str]) -> tuple[Chart, list[str]]:
    """Return the chart to read these forms by, and the segments that it adds to theirs.

    A chart of all the world's sounds adds none, and its ts or ai does not join the forms' letters.
    """
    if len(chart) <= _LARGE_INVENTORY:
        return chart, list(chart)
    plain = Spelling()
    pieces = set(" ".join(forms).split())
    used = {piece for piece in pieces if piece in chart}
    used |= {symbol for piece in pieces - used for symbol in plain.scan(piece)}
    if len(chart) <= 2 * len(used):
        return chart, list(chart)
    reader.note(
        f"The chart has {len(chart):,} segments, far more than the words have, so it gives only "
        "their features."
    )
    spaced = 2 * sum(" " in form for form in forms) > len(forms)
    is_cluster = {
        symbol: len(plain.scan(symbol)) > 1 and all(map(plain.as_ipa, plain.scan(symbol)))
        for symbol in chart
    }
    return {symbol: row for symbol, row in chart.items() if spaced or not is_cluster[symbol]}, []


def _check_names(features: Sequence[Column], place: str) -> None:
    if not features:
        raise InputError(f"{place}: no features are named.\nName each in the header row.")
    if len(features) > MAX_FEATURES:
        raise TooLargeError(f"{place}: over {MAX_FEATURES} features, the limit.\nRemove some.")
    names = [plain_name(feature.heading) for feature in features]
    for feature, name in zip(features, names, strict=True):
        if not name or names.count(name) > 1:
            raise InputError(
                f'{place}: column {feature.index + 1}, "{feature.heading}", needs a name of its '
                "own.\nGive each feature a different name."
            )
