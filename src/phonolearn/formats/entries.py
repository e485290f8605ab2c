"""The second step in reading words: `Entries`, which are a table's rows as its layout gives them.

`read_entries` takes a list or a long table a row at a time, and a wide table a cell at a time.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from phonolearn.errors import InputError, some
from phonolearn.formats.gaps import DITTOS, GAP_WORDS, has_feet, is_gap_mark, variants
from phonolearn.formats.layout.draft import Column, Layout
from phonolearn.formats.layout.evidence import likeness
from phonolearn.formats.layout.headings import JOINS, Role
from phonolearn.formats.layout.wide import WIDE
from phonolearn.formats.leipzig import plain_forms
from phonolearn.formats.numbers import MISSING, decimal_mark, read_number
from phonolearn.formats.reader import NOT_TEXT, Reader
from phonolearn.formats.sources import UNDECODED
from phonolearn.phonology.feet import unbracketed

MAX_COUNT = 1e12
_STEM = ("stem", "root")
_KIN = 0.6


@dataclass(frozen=True)
class Entries:
    layout: Layout
    lines: list[int]
    cells: dict[Role, list[str]]
    sources: list[Column] | None = None
    """The column that each form is from, if there are several."""
    faults: dict[int, str] = field(default_factory=dict)
    """What is wrong with each bad entry. They are told together, once the forms have been read."""
    stems: Sequence[str] = ()
    """The labels that the layout shows to be stems. If there are any, all others are affixes."""
    unplaced: Sequence[str] = ()
    """The affixes that may be prefixes or suffixes. The entries have them as suffixes."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def name(self) -> str:
        return self.layout.sheet.name

    @property
    def forms(self) -> list[str]:
        return self.cells[Role.FORM]

    def place(self, index: int, role: Role | None = None) -> str:
        columns = [self.sources[index]] if self.sources else self.layout.having(role or Role.SKIP)
        sheet, line = self.layout.sheet, self.lines[index]
        if not (self.sources or (role and columns)) or len(self.layout.columns) == 1:
            return sheet.place(line)
        if self.layout.header and columns[0].heading:
            return sheet.place(line, heading=columns[0].heading)
        return sheet.place(line, columns[0].index)

    def row(self, index: int) -> int:
        return self.layout.sheet.numbers[self.lines[index]]

    def rows(self, indices: Iterable[int]) -> str:
        return some(dict.fromkeys(str(self.row(index)) for index in indices))

    def blame(self, index: int, role: Role | None, problem: object) -> None:
        self.faults.setdefault(index, f"{self.place(index, role)}: {problem}")

    def take(self, indices: Sequence[int]) -> "Entries":
        return replace(
            self,
            lines=[self.lines[i] for i in indices],
            cells={role: [column[i] for i in indices] for role, column in self.cells.items()},
            sources=self.sources and [self.sources[i] for i in indices],
            faults={new: self.faults[i] for new, i in enumerate(indices) if i in self.faults},
        )

    def without(self, indices: Container[int]) -> "Entries":
        return self.take([i for i in range(len(self)) if i not in indices]) if indices else self

    def as_forms(self, role: Role) -> "Entries":
        """Return the entries with another column as their forms."""
        columns = [replace(c, role=Role.FORM) for c in self.layout.having(role)]
        cells = self.cells | {Role.FORM: self.cells[role]}
        return replace(self, cells=cells, sources=columns[:1] * len(self) or None)

    def checked(self, reader: Reader) -> "Entries":
        """Refuse the bad entries all at once, or leave them out if the user has asked for that."""
        faults = [(self.row(index), fault) for index, fault in self.faults.items()]
        reader.refuse_or_skip(self.name, list(dict.fromkeys(faults)), total=len(self))
        return self.without(self.faults)

    def counts(self) -> list[float]:
        """Return the count of each entry, which is 1 if the table gives none."""
        if Role.COUNT not in self.cells:
            return [1.0] * len(self)
        counts = self.numbers(Role.COUNT)
        for index, count in enumerate(counts):
            if not 0 <= count <= MAX_COUNT:
                problem = f'"{self.cells[Role.COUNT][index]}" is not a count.'
                self.blame(index, Role.COUNT, f"{problem}\nUse a number from 0 to 10¹².")
        return counts

    def numbers(self, role: Role) -> list[float]:
        """A bad number is NaN, and is blamed. A missing rating is NaN too."""
        cells, separator = self.cells[role], self.layout.sheet.separator
        # Among counts, 1.234 may well be a whole number, wherever the file comes from.
        point = decimal_mark(cells, ";" if role == Role.COUNT else separator)
        values = [math.nan] * len(cells)
        for index, cell in enumerate(cells):
            try:
                if role == Role.COUNT or cell not in MISSING:
                    values[index] = read_number(cell, point)
            except InputError as error:
                self.blame(index, role, error)
        return values


def read_entries(
    reader: Reader,
    layout: Layout,
    symbols: Collection[str] = "",
    *,
    to_predict: bool = False,
    retyped: Callable[[list[str]], list[str]] = list,
    keeps_feet: bool = False,
) -> Entries:
    """Return a form for each variant, and no gaps; or, `to_predict`, an empty form for each gap.

    `symbols` are those of the user's chart, which are never gaps or separators. The forms are
    first `retyped`, for a job that has marks of its own. Feet are left out unless it `keeps_feet`.
    """
    entries = _cells_of(layout) if layout.kind == WIDE else _rows_of(layout)
    if Role.CELL in entries.cells:
        entries = _labelled(entries)
    for role in (Role.COUNT, Role.RATING):
        if role in entries.cells and not (to_predict and role == Role.COUNT):  # It may be blank.
            entries.numbers(role)
    if Role.GROUP in entries.cells:
        entries.cells[Role.GROUP] = _spelt_alike(entries.cells[Role.GROUP])
    if Role.FORM not in entries.cells:
        return entries
    entries.cells[Role.FORM] = retyped(entries.forms)
    gaps = _gaps(reader, entries, symbols)
    for index in gaps:
        entries.forms[index] = ""
    if Role.MORPHEMES in entries.cells and re.search("[~<⟨‹]", "".join(entries.forms)):
        labels = entries.cells[Role.MORPHEMES], entries.cells.get(Role.CELL, ())
        if (plain := plain_forms(entries.forms, *labels)) != entries.forms:
            old, new = next(p for p in zip(entries.forms, plain, strict=True) if p[0] != p[1])
            reader.note(f'Marks of infixes and copies are left out: "{old}" is read as {new}.')
            entries.forms[:] = plain
    if not to_predict:
        entries = _attested(reader, entries, gaps)
    # Each row of a list to be scored has one answer.
    if not to_predict or Role.MORPHEMES in entries.cells:
        entries = _with_variants(entries, symbols, keeps_feet)
    if not keeps_feet and "(" in "".join(entries.forms):
        _drop_feet(reader, entries)
    return entries


def _drop_feet(reader: Reader, entries: Entries) -> None:
    if footed := [index for index, form in enumerate(entries.forms) if has_feet(form)]:
        rows = entries.rows(footed)
        reader.note(f"{entries.name}: brackets are read as feet, and left out, in row {rows}.")
    for index in footed:
        entries.forms[index] = unbracketed(entries.forms[index])


def _spelt_alike(labels: list[str]) -> list[str]:
    """Give labels that differ only in how they were typed their commonest spelling."""
    keys = {label: unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels}
    usual = {keys[label]: label for label, _ in reversed(Counter(labels).most_common())}
    return [usual[keys[label]] for label in labels]


def _rows_of(layout: Layout) -> Entries:
    columns = layout.sheet.columns(layout.body)
    blank = [""] * len(layout.body)
    cells: dict[Role, list[str]] = {
        column.role: columns[column.index] if column.index < len(columns) else list(blank)
        for column in layout.columns
        if column.role and column.role != Role.SKIP
    }
    if len(parts := layout.having(Role.CELL)) > 1:
        rows = zip(*(columns[column.index] for column in parts), strict=True)
        cells[Role.CELL] = [".".join(filter(None, row)) for row in rows]
    if Role.FORM in cells and all(form[:1] == form[-1:] == "#" for form in cells[Role.FORM]):
        cells[Role.FORM] = [form.strip("# ") for form in cells[Role.FORM]]
    if not layout.header and Role.COUNT in cells:
        cells[Role.COUNT] = [cell or "1" for cell in cells[Role.COUNT]]
    if any(column.name == "segments" for column in layout.having(Role.FORM)):
        # CLDF writes a symbol of the source before its IPA, and _ between words.
        cells[Role.FORM] = [re.sub(r"\S*/", "", c).replace(" _ ", " + ") for c in cells[Role.FORM]]
    entries = Entries(layout, list(layout.body), cells)
    _check_rows(entries, columns, range(len(entries)))
    return entries


def _cells_of(layout: Layout) -> Entries:
    columns, size = layout.sheet.columns(layout.body), len(layout.body)
    columns += [[""] * size] * (len(layout.columns) - len(columns))
    cells = layout.having(Role.FORM)
    glosses = next((columns[column.index] for column in layout.having(Role.GLOSS)), [""] * size)
    stems, seen = [], Counter[str]()
    for number, gloss in enumerate(glosses, 1):
        # Each row is a stem of its own, even if its gloss is another's.
        label = stem_label(gloss) or f"stem{number}"
        seen[label] += 1
        stems.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    rows = [row for row in range(size) for _ in cells]
    entries = Entries(
        layout,
        [layout.body[row] for row in rows],
        {
            Role.FORM: [columns[cell.index][row] for row in range(size) for cell in cells],
            Role.GLOSS: [stems[row] for row in rows],
            Role.CELL: list(map(_cell_name, cells)) * size,
        },
        cells * size,
    )
    _check_rows(entries, columns, rows)
    return entries


def _cell_name(column: Column) -> str:
    """A column that is only headed "word" has bare stems, unless they seem to have an affix."""
    bare = column.name in ("word", "form") and not any(column.values.edges)
    return "stem" if bare else column.heading


def stem_label(gloss: str) -> str:
    return JOINS.sub("_", gloss.strip("'‘’\"“” "))


def _check_rows(entries: Entries, columns: list[list[str]], rows: Sequence[int]) -> None:
    """`rows` says which of the columns' cells each entry is from."""
    layout = entries.layout
    named = [c.index for c in layout.columns if c.heading or c.ruled or not layout.header]
    for column in columns[max(named) + 1 :]:
        for index, row in enumerate(rows):
            if column[row]:
                entries.faults[index] = (
                    f'{layout.sheet.place(entries.lines[index])}: "{column[row]}" is past the last '
                    "named column.\nName its column, or put quotes around a cell that contains "
                    "the separator."
                )
    for role, cells in entries.cells.items():
        if UNDECODED in "".join(cells):
            for index in (i for i, cell in enumerate(cells) if UNDECODED in cell):
                entries.blame(index, role, NOT_TEXT)


def _labelled(entries: Entries) -> Entries:
    """Turn each stem and cell into the labels of a word's morphemes."""
    stems = list(map(stem_label, entries.cells[Role.GLOSS]))
    templates = {cell: _template(cell) for cell in dict.fromkeys(entries.cells[Role.CELL])}
    affixes = {label for before, after, _ in templates.values() for label in before + after}
    # The gloss "past" may stand beside a cell of that name.
    stems = [f"{stem} (stem)" if stem in affixes else stem for stem in stems]
    labels = []
    for index, (stem, cell) in enumerate(zip(stems, entries.cells[Role.CELL], strict=True)):
        before, after, placed = templates[cell]
        labels.append("-".join([*before, stem, *after]))
        if not placed and Role.FORM in entries.cells and entries.forms[index].strip("-"):
            entries.forms[index] = re.sub("[-‐‑–—=+]", "", entries.forms[index])
    return replace(
        entries,
        cells=entries.cells | {Role.MORPHEMES: labels},
        stems=list(dict.fromkeys(stems)),
        unplaced=[after[0] for _, after, placed in templates.values() if not placed],
    )


def _template(cell: str) -> tuple[list[str], list[str], bool]:
    """Return a cell's prefixes and suffixes, and whether it says which, as -PL does."""
    parts = JOINS.split(cell)
    places = [i for i, part in enumerate(parts) if not part or part.casefold() in _STEM]
    if len(places) != 1:
        return [], [".".join(filter(None, parts))], False
    return parts[: places[0]], parts[places[0] + 1 :], True


def _gaps(reader: Reader, entries: Entries, symbols: Collection[str]) -> set[int]:
    """A mark is a gap anywhere. A word is one if it is unlike its stem's other forms."""
    forms = entries.forms
    marks = {
        form
        for form in set(forms)
        if is_gap_mark(form) and not (form and all(c in symbols for c in form))
    }
    if Role.MORPHEMES not in entries.cells:
        marks -= {"?"}  # In a list, this may be the onset ʔ.
    gaps = {index for index, form in enumerate(forms) if form in marks}
    if not {Role.GLOSS, Role.MORPHEMES} <= entries.cells.keys():
        return gaps

    of_stem = defaultdict(list)
    for index, stem in enumerate(entries.cells[Role.GLOSS]):
        of_stem[stem].append(index)
    stems_with = Counter(form for own in of_stem.values() for form in {forms[i] for i in own})
    starred = {form for form in forms if re.fullmatch(r"\*[^*]+", form)}
    if 2 * len(starred) > len(set(forms)):  # They are reconstructed, and not ungrammatical.
        starred = set()
    worded = []
    for own in of_stem.values():
        for index in own:
            word = forms[index].strip("()").casefold()
            is_word = word in GAP_WORDS or word in DITTOS
            if index in gaps or not (
                is_word or stems_with[forms[index]] > 2 or forms[index] in starred
            ):
                continue
            others = [forms[i] for i in own if i not in gaps and forms[i] != forms[index]]
            is_kin = any(likeness(word, other) >= _KIN for other in others)
            if word in DITTOS and not is_kin:
                entries.blame(index, Role.FORM, f'"{word}" stands for another form.\nWrite it out.')
            elif forms[index] in starred or (
                not is_kin and (is_word or _always_alien(entries, index))
            ):
                worded.append(index)
    if worded:
        words = some(dict.fromkeys(forms[index] for index in worded))
        reader.note(f"{entries.name}: read as gaps: {words}, in row {entries.rows(worded)}.")
    return gaps.union(worded)


def _always_alien(entries: Entries, index: int) -> bool:
    """Whether a text that several stems have is unlike each of them, as "keine" would be."""
    form, stems = entries.forms[index], entries.cells[Role.GLOSS]
    if len(entries) > 5_000:  # In a whole lexicon, that is suppletion and homophony.
        return False
    having = {stem for stem, own in zip(stems, entries.forms, strict=True) if own == form}
    others = [f for s, f in zip(stems, entries.forms, strict=True) if s in having and f != form]
    return bool(others) and all(likeness(form, other) < _KIN for other in others)


def _attested(reader: Reader, entries: Entries, gaps: set[int]) -> Entries:
    """Leave out the entries with no form or a count of 0, and say so."""
    with_forms = {line for i, line in enumerate(entries.lines) if i not in gaps}
    if empty := [i for i in sorted(gaps) if entries.lines[i] not in with_forms]:
        reader.note(f"{entries.name}: no form, so left out: row {entries.rows(empty)}.")
    entries = entries.without(gaps)
    if unseen := [index for index, count in enumerate(entries.counts()) if count == 0]:
        reader.note(f"{entries.name}: a count of 0, so left out: row {entries.rows(unseen)}.")
    if len(unseen) == len(entries):
        raise InputError(f"{entries.name} has no words.\nGive some a form and a count above 0.")
    return entries.without(set(unseen))


def _with_variants(entries: Entries, symbols: Collection[str], accents: bool) -> Entries:
    marks = [mark for mark in "~,;/" if any(mark in symbol for symbol in symbols)]
    forms = [variants(form, marks, accents=accents) for form in entries.forms]
    for index, own in enumerate(forms):
        if len(own) > 1 and Role.COUNT in entries.cells:
            entries.blame(index, Role.FORM, "variants share one count.\nGive each its own row.")
    if any(len(own) > 1 for own in forms):
        entries = entries.take([index for index, own in enumerate(forms) for _ in own])
    entries.cells[Role.FORM] = [form for own in forms for form in own]
    return entries
