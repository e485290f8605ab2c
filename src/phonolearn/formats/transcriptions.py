"""A table's forms, split into segments: `transcribe` gives an inventory and `Transcriptions`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from phonolearn.arrays import Bools, Ragged
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError, located
from phonolearn.formats.charts import fitted
from phonolearn.formats.entries import Entries
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.numbers import check_not_error
from phonolearn.formats.reader import Reader
from phonolearn.phonology.inventory import Form, Inventory, UnchartedError, build_inventory
from phonolearn.phonology.spelling import Chart, Spelling, Transcription, infer_spelling
from phonolearn.phonology.stress import with_stressed_chart
from phonolearn.phonology.syllables import Syllabifier, with_marks

MAX_SEGMENTS_IN_WORD = 1_000
_CHARACTERS_IN_SEGMENT = 20
_NO_FORM = Transcription(())


def spelling_of(
    reader: Reader, tables: Sequence[Entries], chart: Chart, declared: Iterable[str] = ()
) -> tuple[Spelling, list[str]]:
    """Return the tables' conventions, and the segments that the chart allows besides theirs.

    `declared` are segments that the user has named one by one.
    """
    forms = [
        form for one in tables for i, form in enumerate(one.forms) if form and i not in one.faults
    ]
    chart, possible = fitted(reader, chart, forms)
    with located(tables[0].name if tables else "the words"):
        spelling = infer_spelling(
            forms, chart, declared, acute=reader.acute, digits=reader.digits, note=reader.note
        )
    return spelling, possible


def transcribe(
    reader: Reader,
    start: Spelling | Inventory,
    tables: Sequence[Entries],
    more: Sequence[str] = (),
    *,
    role: Role = Role.FORM,
    optional: bool = False,
    check: Callable[["Transcriptions"], None] | None = None,
    stressing: Grammar | None = None,
) -> tuple[Inventory, list["Transcriptions"]]:
    """Build an inventory, or extend one, to cover a column of each table and `more` symbols.

    All the bad rows are refused here at once, or left out, so go on with each result's `entries`.
    An `optional` form may be empty, and then has no morphs. `check` may blame more rows. For a
    grammar that is `stressing`, the inventory has each vowel at every level of stress.
    """
    if stressing and isinstance(start, Spelling):
        start = with_stressed_chart(start)
    spelling = start.spelling if isinstance(start, Inventory) else start
    columns = [Transcriptions(table, role, spelling, optional=optional) for table in tables]
    if check:
        check(columns[0])
    try:
        inventory = _covering(start, columns, more)
    except UnchartedError:
        if not sum(column.blame_uncharted(spelling) for column in columns):
            raise
        inventory = None
    if inventory is None or any(table.faults for table in tables):
        good = [table.checked(reader) for table in tables]
        return transcribe(
            reader, start, good, more, role=role, optional=optional, stressing=stressing
        )
    for remark in inventory.remarks(first_new=len(start) if isinstance(start, Inventory) else 0):
        reader.note(remark)
    return stressing.covered(inventory) if stressing else inventory, columns


def check_one_line(cell: str) -> None:
    if not cell.isprintable() and (mark := next((c for c in cell if c < " " or c == "\x7f"), "")):
        raise InputError(
            f"{cell!r} has a line break or other control character ({mark!r}).\n"
            "Remove it, and give each variant its own row."
        )


class Transcriptions:
    """One column of forms. Those that cannot be read are blamed in `entries`."""

    def __init__(self, entries: Entries, role: Role, spelling: Spelling, *, optional: bool) -> None:
        self.entries, self.role = entries, role
        self._read = [_NO_FORM] * len(entries)
        for index, cell in enumerate(entries.cells[role]):
            try:
                if index not in entries.faults and (cell or not optional):
                    self._read[index] = _read(cell, spelling)
            except InputError as error:
                entries.blame(index, role, error)
        self._morphs = {morph for form in self._read for morph in form.morphs}

    @property
    def parts(self) -> list[int]:
        """How many morphs each form has."""
        return [len(form.morphs) for form in self._read]

    @property
    def lengths(self) -> list[int]:
        """How many segments each form has."""
        return [sum(map(len, form.morphs)) for form in self._read]

    @property
    def marked_breaks(self) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
        """How many segments precede each of a form's dots, and each of its stress marks."""
        return [(form.dots, form.stresses) for form in self._read]

    @cached_property
    def symbols(self) -> list[str]:
        """Every spelling in use, the commonest first, so that results are spelt that way."""
        counts = Counter(chain.from_iterable(self._morphs))
        return sorted(counts, key=lambda symbol: (-counts[symbol], symbol))

    def morphs(self, inventory: Inventory) -> list[tuple[Form, ...]]:
        """Return each row's morphs. The inventory has all of `symbols`."""
        number = dict(zip(self.symbols, inventory.number(self.symbols), strict=True))
        forms = {morph: tuple([number[symbol] for symbol in morph]) for morph in self._morphs}
        return [tuple([forms[morph] for morph in form.morphs]) for form in self._read]

    def syllabified(self, inventory: Inventory, syllabifier: Syllabifier) -> tuple[Ragged, Bools]:
        """Return the words, and which segments begin a syllable. The user's marks prevail."""
        words = Ragged.of([sum(morphs, ()) for morphs in self.morphs(inventory)])
        if not words.lengths.all():
            row = int(words.lengths.argmin())
            raise InputError(f"{self.entries.place(row)}: the word has no segments.\nRemove it.")
        begins = syllabifier.breaks(words.values, words.owner)
        for row, form in enumerate(self._read):
            if form.dots or form.stresses:
                span = slice(*words.starts[row : row + 2])
                nuclei = np.flatnonzero(syllabifier.syllabic[words.values[span]]).tolist()
                breaks = np.flatnonzero(begins[span]).tolist()
                marked = with_marks(breaks, nuclei, form.dots, form.stresses)
                begins[span] = np.isin(np.arange(span.stop - span.start), marked)
        begins[words.starts[:-1]] = True
        return words, begins

    def blame_uncharted(self, spelling: Spelling) -> int:
        """Blame each form with a symbol that the chart lacks. Returns how many there are."""
        lacking = {one for one in self.symbols if spelling.identify(one) not in spelling.chart}
        before = len(self.entries.faults)
        for index, form in enumerate(self._read):
            for symbol in (one for morph in form.morphs for one in morph if one in lacking):
                self.entries.blame(index, self.role, UnchartedError(symbol))
        return len(self.entries.faults) - before

    def divided_otherwise(self, inventory: Inventory, syllabifier: Syllabifier) -> dict[int, str]:
        """Return the rows with a dot where the grammar has no break, and how it divides them."""
        dotted = [row for row, form in enumerate(self._read) if form.dots]
        morphs = self.morphs(inventory) if dotted else []
        words = Ragged.of([sum(morphs[row], ()) for row in dotted])
        breaks = Ragged(
            syllabifier.breaks(words.values, words.owner).astype(np.int64), words.starts
        )
        found = {}
        for row, word, marks in zip(dotted, words.tuples(), breaks.tuples(), strict=True):
            if any(0 < dot < len(word) and not marks[dot] for dot in self._read[row].dots):
                found[row] = "".join(
                    ("." if mark else "") + inventory.symbols[segment]
                    for segment, mark in zip(word, marks, strict=True)
                )
        return found

    def check_syllables(self, inventory: Inventory, syllabifier: Syllabifier) -> None:
        """Refuse syllable breaks that the grammar would put elsewhere."""
        for row, ours in self.divided_otherwise(inventory, syllabifier).items():
            raise InputError(
                f"{self.entries.place(row, self.role)}: the grammar divides "
                f'"{self.entries.cells[self.role][row]}" as {ours}.\nList the '
                'language\'s onsets in the grammar (onsets = ["C", "s C"]), or move the dots.'
            )


def _read(cell: str, spelling: Spelling) -> Transcription:
    if not cell:
        raise InputError("the cell is empty.\nGive a form, or ∅ for a silent one.")
    check_one_line(cell)
    if cell[0] == "#":
        check_not_error(cell)
    if len(cell) <= _CHARACTERS_IN_SEGMENT * MAX_SEGMENTS_IN_WORD:
        form = spelling.read(cell)
        if sum(map(len, form.morphs)) <= MAX_SEGMENTS_IN_WORD:
            return form
    raise InputError(
        f"the form has over {MAX_SEGMENTS_IN_WORD:,} segments, which is the limit.\n"
        "Give each word its own row."
    )


def _covering(
    start: Spelling | Inventory, columns: Sequence[Transcriptions], more: Sequence[str]
) -> Inventory:
    symbols = [*(symbol for column in columns for symbol in column.symbols), *more]
    if isinstance(start, Inventory):
        return start.extended(symbols)
    return build_inventory(start, symbols)
