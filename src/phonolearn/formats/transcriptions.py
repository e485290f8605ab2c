"""A table's column of transcriptions, split into segments: `Transcriptions`."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from phonolearn.arrays import Bools, Ragged
from phonolearn.errors import InputError
from phonolearn.formats.tables import Columns, check_one_line
from phonolearn.phonology.inventory import Form, Inventory, UnchartedError, build_inventory
from phonolearn.phonology.spelling import Spelling, Transcription
from phonolearn.phonology.syllables import Syllabifier, with_marks

MAX_SEGMENTS_IN_WORD = 1_000


class Transcriptions:
    def __init__(self, table: Columns, column: str, spelling: Spelling) -> None:
        self._table, self._column = table, column
        self._read: list[Transcription] = []
        try:
            for cell in table.cells[column]:
                if not cell:
                    raise InputError("the cell is empty.\nGive a form, or ∅ for a silent one.")
                check_one_line(cell)
                self._read.append(spelling.read(cell[: 20 * MAX_SEGMENTS_IN_WORD]))
                size = max(sum(map(len, self._read[-1].morphs)), len(cell) // 20)
                if size > MAX_SEGMENTS_IN_WORD:
                    self._read.pop()
                    raise InputError(
                        f"the form has over {MAX_SEGMENTS_IN_WORD:,} segments, which is the "
                        "limit.\nGive each word its own row."
                    )
        except InputError as error:
            raise InputError(f"{table.place(len(self._read), column)}: {error}") from None
        self._morphs = {morph for form in self._read for morph in form.morphs}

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
            raise InputError(f"{self._table.place(row)}: the word has no segments.\nRemove it.")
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

    def blame(self, error: UnchartedError) -> None:
        """Raise the error again with its row, if its symbol is in this column."""
        for row, form in enumerate(self._read):
            if any(error.symbol in morph for morph in form.morphs):
                raise InputError(f"{self._table.place(row, self._column)}: {error}") from None

    def check_syllables(self, inventory: Inventory, syllabifier: Syllabifier) -> None:
        """Refuse syllable breaks that the grammar would put elsewhere."""
        dotted = [row for row, form in enumerate(self._read) if form.dots]
        morphs = self.morphs(inventory) if dotted else []
        words = Ragged.of([sum(morphs[row], ()) for row in dotted])
        breaks = Ragged(
            syllabifier.breaks(words.values, words.owner).astype(np.int64), words.starts
        )
        for row, word, marks in zip(dotted, words.tuples(), breaks.tuples(), strict=True):
            if any(0 < dot < len(word) and not marks[dot] for dot in self._read[row].dots):
                ours = "".join(
                    "." * mark + inventory.symbols[segment]
                    for segment, mark in zip(word, marks, strict=True)
                )
                raise InputError(
                    f"{self._table.place(row, self._column)}: the grammar divides "
                    f'"{self._table.cells[self._column][row]}" as {ours}.\nList the '
                    'language\'s onsets in the grammar (onsets = ["C", "s C"]), or move the dots.'
                )


def inventory_of(
    start: Spelling | Inventory, columns: Sequence[Transcriptions], more: Sequence[str] = ()
) -> Inventory:
    """Build an inventory, or extend one, to cover these columns."""
    symbols = [*(symbol for column in columns for symbol in column.symbols), *more]
    try:
        return (
            start.extended(symbols)
            if isinstance(start, Inventory)
            else build_inventory(start, symbols)
        )
    except UnchartedError as error:
        for column in columns:
            column.blame(error)
        raise
