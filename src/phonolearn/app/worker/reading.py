"""How a file is read, cell by cell: `read`.

The job itself does the reading, and is stopped as it begins to learn. So the grid shows just what a
run would see, and has the errors that a run would have.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from phonolearn.app.worker.calls import NAMED, JobCall, Listener, is_table
from phonolearn.errors import CancelledError, InputError
from phonolearn.formats.entries import Entries
from phonolearn.formats.layout.draft import WORKBOOKS, Layout, open_sheets
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.sheets import Sheet, of_text
from phonolearn.formats.sources import File, split_sheet, suffix_of
from phonolearn.formats.tableaux.praat.reading import is_praat

MAX_FAULTS = 2_000
MAX_CELLS, MAX_COLUMNS, MAX_LETTERS = 2_000_000, 400, 2_000_000
"""Past these, only the start of a file is shown, and it cannot be edited."""
_CHOICE = re.compile(r'(?m)^  --roles "(.*?)"  (.*)$')
# What follows a sheet's name in `Sheet.place`.
_PLACE = r', (?:row|column) (\d+)(?:, (?:column|row) (?:(\d+)(?: \(".*?"\))?|"(.*?)"))?: '


class Onlooker(Listener):
    def __init__(self) -> None:
        super().__init__()
        self.sheets: list[Sheet] = []
        self.layouts: list[Layout] = []
        self.faults: list[str] = []
        self.error = ""
        self._bad_rows: set[tuple[str, int]] = set()

    def split(self, sheets: Sequence[Sheet]) -> None:
        self.sheets += sheets

    def settled(self, layout: Layout) -> None:
        self.layouts.append(layout)

    def faulted(self, name: str, faults: Sequence[tuple[int, str]]) -> None:
        self.faults += [message for _, message in faults[:MAX_FAULTS]]
        self._bad_rows |= {(name, row) for row, _ in faults}

    def guessed(self, message: str) -> None:
        self.note(message)

    def show(self, stage: str, fraction: float | None) -> None:
        if not stage.startswith("reading"):
            raise CancelledError

    def is_bad(self, entries: Entries, index: int) -> bool:
        return index in entries.faults or (entries.name, entries.row(index)) in self._bad_rows

    def layout_of(self, file: File) -> Layout | None:
        return next((one for one in self.layouts if _is_from(one.sheet, file)), None)


def look(call: JobCall, *, generating: bool = False) -> Onlooker:
    """Have the job read its files. If it is `generating`, it is read as if it had a grammar."""
    seen, main = _attempt(call, {}), call.files(call.main)
    wants_grammar = generating and "grammar" in call.offered and "grammar" not in call.values
    if main and (wants_grammar or not any(_is_from(sheet, main[0]) for sheet in seen.sheets)):
        # Another file is missing or bad, which is no reason not to show this one.
        others: dict[str, Any] = dict.fromkeys(call.missing, main[0])
        if wants_grammar or "grammar" in (*call.values, *call.missing):
            others["grammar"] = []
        if others:
            first, seen = seen, _attempt(call, others)
            if not (call.missing or wants_grammar):
                seen.error = first.error
            elif (seen.layouts and not seen.faults) or "model" in call.missing:
                seen.error = ""
    return seen


def _attempt(call: JobCall, others: dict[str, Any]) -> Onlooker:
    seen = Onlooker()
    try:
        if call.files(call.main):
            call.result(seen, **others)
    except CancelledError:
        pass
    except InputError as error:
        seen.error = str(error)
    return seen


def read(
    call: JobCall, option: str, index: int, content: bool, generating: bool = False
) -> dict[str, Any]:
    """Return the account of one file; and its `content`, as rows or as text, if that is wanted."""
    file, seen = call.files(option)[index], look(call, generating=generating)
    layout, sheets = seen.layout_of(file), [one for one in seen.sheets if _is_from(one, file)]
    found: dict[str, Any] = {"kind": "grid", "faults": [], "choices": _CHOICE.findall(seen.error)}
    try:
        reader = call.reader(seen)
        is_main, is_book = option == call.main, suffix_of(file) in WORKBOOKS
        if not sheets and not is_book:
            text = reader.decoded(file, main=is_main)[0]
            has_rows = option == NAMED or is_table(call.offered[option])
            if not has_rows or suffix_of(file) in (".toml", ".json") or is_praat(text):
                found |= {"kind": "text", "whole": len(text) <= MAX_LETTERS}
                found |= {"text": text[:MAX_LETTERS]} if content else {}
        if found["kind"] == "grid":
            sheets = sheets or open_sheets(reader, file, "", main=is_main, words=True)
            used = layout.sheet.name if layout else max(sheets, key=len).name
            sheet = next(one for one in sheets if one.name == used)
            found |= _grid(sheet, layout, seen) | (_rows(sheet) if content else {})
            if is_book and content:
                book = open_sheets(reader, File(split_sheet(file)[0], file.data), "")
                found["sheets"] = [one.name.partition("#")[2] for one in book if book[1:]]
                found["sheet"] = sheet.name.partition("#")[2]
    except InputError as error:
        found["kind"], seen.error = "unread", str(error)
    return found | {"error": seen.error, "notes": list(dict.fromkeys(seen.notes))}


def cells(call: JobCall, text: str) -> list[list[str]]:
    """Split text that has been pasted from a PDF or a page."""
    with suppress(InputError):
        sheet = of_text("the text", text, words=True)
        return list(map(sheet.cells, range(len(sheet))))
    return [[line] for line in text.splitlines()]


def _is_from(sheet: Sheet, file: File) -> bool:
    return sheet.name.partition("#")[0] == split_sheet(file)[0]


def _rows(sheet: Sheet) -> dict[str, Any]:
    """Blank rows are put back, so that each row has the number that messages give it."""
    rows: list[list[str]] = []
    size = 0
    for line, number in enumerate(sheet.numbers):
        rows += [[]] * (number - 1 - len(rows)) + [sheet.cells(line)]
        if (size := size + len(rows[-1])) > MAX_CELLS:
            break
    is_whole = size <= MAX_CELLS and all(len(row) <= MAX_COLUMNS for row in rows)
    return {"rows": [row[:MAX_COLUMNS] for row in rows], "whole": is_whole}


def _grid(sheet: Sheet, layout: Layout | None, seen: Onlooker) -> dict[str, Any]:
    faults = list(_faults(sheet, layout, seen.faults or [seen.error]))
    found: dict[str, Any] = {"faults": faults, "roles": list(map(str, Role))}
    if layout:
        own = layout.sheet
        used = {own.numbers[line] for line in (*layout.header, *layout.body)}
        found["layout"] = {
            "said": str(layout),
            "roles": [*map(str, layout.roles), str(Role.SKIP)],
            "columns": [[str(c.role), c.heading, c.ruled] for c in layout.columns],
            "transposed": own.transposed,
            "header": [] if own.transposed else [own.numbers[line] for line in layout.header],
            "unused": [] if own.transposed else [n for n in sheet.numbers if n not in used],
        }
    return found


def _faults(
    sheet: Sheet, layout: Layout | None, messages: Sequence[str]
) -> Iterator[tuple[int | None, int | None, str]]:
    """Yield the row and the column, from 0, that each message names."""
    headings = [column.heading for column in layout.columns] if layout else []
    for message in messages:
        if not (found := re.search(re.escape(sheet.name) + _PLACE, message)):
            continue
        line, across = int(found[1]) - 1, int(found[2]) - 1 if found[2] else None
        if found[3] in headings:
            across = headings.index(found[3])
        if layout and layout.sheet.transposed:
            # Its columns are the file's rows, from the first that is not a title.
            numbers = sheet.numbers[len(layout.title) :]
            yield None if across is None else numbers[across] - 1, line, message
        else:
            yield line, 0 if len(headings) == 1 else across, message
