"""The mechanism under every layout: a `Draft` takes roles as evidence for them is found.

`settle` opens a source and has one kind's rules complete a draft of it, which gives a `Layout`.
The user's rulings are entered first, and the rules fill in only what those leave open.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, zip_longest

from phonolearn.errors import InputError, some, suggest
from phonolearn.formats.layout.evidence import Values
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.rulings import Rulings, read_rulings
from phonolearn.formats.reader import Reader
from phonolearn.formats.sheets import Sheet, of_data, of_rows, of_text
from phonolearn.formats.sources import Source, is_file, name_of, split_sheet, suffix_of
from phonolearn.formats.typed_lists import typed_rows, unnumbered
from phonolearn.phonology.features import plain_name

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEADER_ROWS = 50
_SAMPLE = 400


@dataclass(eq=False)
class Column:
    index: int
    heading: str
    values: Values
    role: Role | None = None
    ruled: bool = False
    """The user gave it its role."""
    remark: str = ""
    """What it seems to be, if it is skipped."""

    @property
    def name(self) -> str:
        """The heading, without what users vary. *Form is a constraint, and not a form."""
        return self.heading if self.heading.startswith("*") else plain_name(self.heading)

    @property
    def key(self) -> str:
        """What to call it in --roles."""
        usable = self.heading and not self.heading.isdigit() and "," not in self.heading
        return self.heading if usable else str(self.index + 1)

    def __str__(self) -> str:
        return f'"{self.heading}"' if self.heading else f"column {self.index + 1}"


@dataclass(frozen=True)
class Layout:
    kind: str
    sheet: Sheet
    title: list[str]
    header: list[int]
    body: Sequence[int]
    """The lines of the sheet that have data."""
    columns: list[Column]
    words: set[str]
    """What holds of the whole table, as the user or the rules have found."""
    roles: Collection[Role] = ()
    """Those that this kind of table allows."""

    def having(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def __str__(self) -> str:
        parts = []
        used = sorted((c for c in self.columns if c.role != Role.SKIP), key=lambda c: str(c.role))
        groups = [list(group) for _, group in groupby(used, key=lambda column: column.role)]
        for group in sorted(groups, key=lambda group: group[0].index):
            role = str(group[0].role)
            plural = role + ("es" if role == "gloss" else "s") if role != "morphemes" else role
            parts.append(f"{plural} in {some(map(str, group), 4)}")
        how = [self.sheet.encoding, "transposed" if self.sheet.transposed else ""]
        how.append("" if self.header else "no header")
        details = f" ({', '.join(filter(None, how))})" if any(how) else ""
        title = f" Left out above it: {some(self.title, 3)}." if self.title else ""
        return f"Read {self.sheet.name}{details} as {self.kind}: {'; '.join(parts)}.{title}"


class UnfitError(InputError):
    """A sheet is not this kind of table at all, though another in its workbook may be."""


class Draft:
    def __init__(self, sheet: Sheet, rulings: Rulings) -> None:
        self.sheet, self.rulings, self.words = sheet, rulings, set(rulings.words)
        self.notes: list[str] = []
        self.title: list[str] = []
        self.header: list[int] = []
        self.columns: list[Column] = []
        self.lines: Sequence[int] = range(len(sheet))
        """Those that may yet be data."""
        if rulings.rows and not sheet.transposed:
            self.leave_out([i for i in self.lines if self.ruling(i) == "skip"], "as you asked")

    def ruling(self, line: int) -> str | None:
        return None if self.sheet.transposed else self.rulings.rows.get(self.sheet.numbers[line])

    def leave_out(self, lines: Collection[int], why: str) -> None:
        """With no reason `why`, the rows are too plainly not data to need a note."""
        gone = {line for line in lines if self.ruling(line) != "data"}
        if gone:
            self.lines = [line for line in self.lines if line not in gone]
        if gone and why:
            rows = some(str(self.sheet.numbers[line]) for line in sorted(gone))
            noun = "column" if self.sheet.transposed else "row"
            self.notes.append(f"{self.sheet.name}: left out {why}: {noun} {rows}.")

    def leave_out_comments(self) -> None:
        comments = [i for i in self.lines if self.sheet.is_comment(i)]
        if 2 * len(comments) < len(self.lines):
            self.leave_out(comments, "as comments")

    def leave_out_title(self) -> None:
        """A title has one cell, or under half as many as the table below it."""
        top = [self.sheet.cells(line) for line in self.lines[:HEADER_ROWS]]
        sizes = [sum(map(bool, cells)) for cells in top]
        usual = Counter(sizes[::-1]).most_common(1)[0][0]
        # The first word of a list may lack the count that only some of the others have.
        size = next(i for i, own in enumerate(sizes) if own > 1 or usual == 1)
        while size < len(top) - 1 and 2 * len(top[size]) <= usual < len(top[size + 1]) + 1:
            size += 1
        if any(self.ruling(line) == "header" for line in self.lines[:size]):
            return
        self.leave_out_above(size)

    def leave_out_above(self, size: int) -> None:
        lines = [line for line in self.lines[:size] if self.ruling(line) != "data"]
        if lines:
            self.title += [" ".join(filter(None, self.sheet.cells(line)))[:40] for line in lines]
            self.leave_out(lines, "")

    def transpose(self) -> None:
        self.sheet = self.sheet.turned(self.lines)
        self.lines = range(len(self.sheet))

    def ruled_header(self) -> list[int] | None:
        """Return the lines of the header, if the user has said which they are."""
        ruled = [line for line in self.lines[:HEADER_ROWS] if self.ruling(line) == "header"]
        return ruled if ruled or self.ruling(self.lines[0]) == "data" else None

    def set_header(self, lines: Sequence[int], headings: Sequence[str] | None = None) -> None:
        """Make the columns, from these lines of header (perhaps none) and the rows below."""
        sheet, self.header = self.sheet, list(lines)
        if lines:
            self.leave_out_above(self.lines.index(lines[0]))
            self.lines = self.lines[self.lines.index(lines[-1]) + 1 :]
            texts = {sheet.lines[line] for line in lines}
            if sheet.lines.count(sheet.lines[lines[0]]) > 1:
                self.leave_out([i for i in self.lines if sheet.lines[i] in texts], "")
        if not self.lines:
            raise UnfitError(f"{sheet.name} has a header but no data.\nAdd rows under the header.")
        if headings is None:
            headings = sheet.cells(lines[0]) if lines else []
        self._make_columns(headings)
        if lines and self._lacks_corner(len(headings)):
            headings = ["", *headings]
            self._make_columns(headings)
        for key, value in self.rulings.only.items():
            index = self._column(key).index
            self.lines = [i for i in self.lines if sheet.cells(i)[index : index + 1] == [value]]
            if not self.lines:
                raise InputError(f'{sheet.name}: no row has "{value}" as its {key}.')
            self._make_columns(headings)
        for key, role in self.rulings.columns.items():
            column = self._column(key)
            column.role, column.ruled = role, True

    def sample(self) -> list[int]:
        """Return the first rows, and then runs of rows from all through the table."""
        step = max(20, len(self.lines) * 20 // _SAMPLE)
        runs = (self.lines[start : start + 20] for start in range(0, len(self.lines), step))
        return list(islice((line for run in runs for line in run), 2 * _SAMPLE))

    def open(self) -> list[Column]:
        """Return the columns that have no role yet."""
        return [column for column in self.columns if column.role is None]

    def having(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def named(self, names: Iterable[str]) -> Column | None:
        """Return the open column with the earliest of these headings."""
        for name in names:
            found = [column for column in self.open() if column.name == name]
            if len(found) > 1:
                raise InputError(
                    f'{self.sheet.place(self.header[0])}: two columns are named "'
                    f'{found[0].heading}".\nRename one.'
                )
            if found:
                return found[0]
        return None

    def give(self, role: Role, column: Column | None) -> bool:
        """Give a role that only one column can have, unless one has it. Returns if one now has."""
        if column is not None and not self.having(role):
            column.role = role
        return bool(self.having(role))

    def skip(self, column: Column, remark: str = "") -> None:
        column.role, column.remark = Role.SKIP, remark

    def ask(self, doubt: str, choices: dict[str, str]) -> InputError:
        """Return the error for plausible readings that differ, with the ruling for each."""
        lines = [f'  --roles "{ruling}"  {meaning}' for ruling, meaning in choices.items()]
        return InputError("\n".join([f"{self.sheet.name}: {doubt}. Say which is right:", *lines]))

    def ask_which(self, role: Role, columns: Sequence[Column]) -> InputError:
        choices = {
            f"{column.key}={role}": f"for {some(column.values.filled[:3])}"[:70]
            for column in columns[:8]
        }
        return self.ask(f"more than one column could have the {role}s", choices)

    def finish(self, kind: str, roles: Collection[Role], several: Role | None = None) -> Layout:
        """Skip the columns that no evidence gave a role. Only `several` may have two columns."""
        for role, count in Counter(c.role for c in self.columns if c.role).items():
            if role != Role.SKIP and (role not in roles or (count > 1 and role != several)):
                raise InputError(
                    f"{self.sheet.name} is read as {kind}, which cannot have {count} of "
                    f'"{role}".\nIn --roles, use each of these once: {", ".join(roles)}.'
                )
        for column in self.open():
            self.skip(column)
        unused = [
            f"{column.heading or column}" + (f" ({column.remark})" if column.remark else "")
            for column in self.having(Role.SKIP)
            if any(column.values.cells) and (column.heading or not column.values.numbering)
        ]
        if unused:
            self.notes.append(f"{self.sheet.name}: columns not used: {some(unused, 12)}.")
        return Layout(
            kind, self.sheet, self.title, self.header, self.lines, self.columns, self.words, roles
        )

    def _lacks_corner(self, width: int) -> bool:
        """R writes no heading, not even an empty one, above its row numbers."""
        first = self.columns[0]
        numbers = first.values.whole_numbers
        is_numbered = numbers[:20] == list(range(1, len(numbers) + 1))[:20] and len(numbers) > 1
        return is_numbered and bool(first.heading) and len(self.columns) == width + 1

    def _make_columns(self, headings: Sequence[str]) -> None:
        sample = self.sample()
        columns = zip_longest(headings, self.sheet.columns(sample))
        self.columns = [
            Column(i, " ".join((heading or "").split()), Values(cells or [""] * len(sample)))
            for i, (heading, cells) in enumerate(columns)
        ]

    def _column(self, key: str) -> Column:
        if key.isdecimal() and 0 < int(key[:9]) <= len(self.columns):
            return self.columns[int(key) - 1]
        for column in self.columns:
            if column.heading == key:
                return column
        for column in self.columns:
            if column.heading.casefold() == key.casefold():
                return column
        keys = [column.key for column in self.columns]
        hint = suggest(key, keys) or f" It has: {some(keys, 12)}."
        raise InputError(f'--roles names a column "{key}", which {self.sheet.name} lacks.{hint}')


Rules = Callable[[Draft], Layout]


def open_sheets(
    reader: Reader,
    source: Source,
    what: str,
    *,
    main: bool = False,
    glossed: bool = False,
    **splitting: bool,
) -> list[Sheet]:
    """Return a source's sheets. `what` names one that is not a file, in messages."""
    if not is_file(source):
        return [of_data(what, source)]
    if suffix_of(source) in WORKBOOKS:
        from phonolearn.formats.workbooks import read_workbook

        name, part = split_sheet(source)
        return read_workbook(name, reader.bytes(source), part)
    text, encoding = reader.decoded(source, main=main)
    if glossed and (rows := typed_rows(text := unnumbered(text))):
        return [replace(of_rows(name_of(source), rows, " "), encoding=encoding)]
    return [replace(of_text(name_of(source), text, **splitting), encoding=encoding)]


def settle(reader: Reader, sheets: Sequence[Sheet], rules: Rules, *, main: bool = False) -> Layout:
    """Return the layout of the one sheet that the rules fit, and record how it is read."""
    reader.monitor.split(sheets)
    rulings = read_rulings(reader.roles) if main else Rulings()
    found, unfit = [], []
    for sheet in sheets:
        draft = Draft(sheet, rulings)
        try:
            if draft.lines:
                found.append((rules(draft), draft))
        except UnfitError as error:
            unfit.append((len(sheet), error))
    if not found and not unfit:
        raise InputError(f"{sheets[0].name} is empty.\nPut your data in it, and save it.")
    if not found:
        raise max(unfit, key=lambda pair: pair[0])[1]
    # Almost any sheet of notes could be a list of words, but it would have no header.
    found = [pair for pair in found if pair[0].header] or found
    if len(found) > 1:
        names = [layout.sheet.name for layout, _ in found]
        raise InputError(
            f"several sheets could be meant: {some(names)}.\n"
            f'Name one in place of the file, as in "{names[0]}".'
        )
    layout, draft = found[0]
    reader.monitor.settled(layout)
    reader.reading.layouts.append(str(layout))
    for note in draft.notes:
        reader.note(note)
    return layout
