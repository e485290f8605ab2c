"""Paradigm tables and listed underlying forms: `ParadigmTable` and `ListedForms`.

Each is read in two steps, because the inventory depends on the symbols of every file together.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from phonolearn.errors import InputError, located, some, suggest, warn
from phonolearn.formats.tables import (
    Source,
    check_one_line,
    find_columns,
    read_columns,
    read_sheets,
)
from phonolearn.formats.transcriptions import Transcriptions
from phonolearn.formats.wide import Wide, read_wide
from phonolearn.learners.paradigms import Paradigms, Templates, Word, in_order, looks_like_stem
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Chart, Spelling, infer_spelling

MAX_MORPHEMES = 30
_DIGITS = re.compile(r"\d+")
_JOINS = re.compile(r"\s*[-‐‑–—=]\s*")


def read_labels(cell: str) -> list[str]:
    """Split a gloss such as deep-PTCP into its morphemes' labels."""
    check_one_line(cell)
    labels = _JOINS.split(unicodedata.normalize("NFC", cell))
    if not all(labels):
        problem = f'"{cell}" has an empty label' if cell else "the cell is empty"
        raise InputError(f"{problem}.\nGive each morpheme a label, as in deep-PTCP.")
    if len(labels) > MAX_MORPHEMES:
        raise InputError(f"{len(labels):,} morphemes, and the limit for a word is {MAX_MORPHEMES}.")
    return labels


def check_parts(form: str, parts: int, labels: Sequence[str]) -> None:
    if parts != len(labels):
        raise InputError(
            f'"{form}" has {parts} part{"s" * (parts > 1)}, but "{"-".join(labels)}" has '
            f"{len(labels)}.\nPut - between the morphemes of the form, and ∅ for a silent one."
        )


class ParadigmTable:
    """A long table, with columns form and morphemes and perhaps count; or else a wide one."""

    def __init__(self, source: Source, chart: Chart, declared: Iterable[str]) -> None:
        sheets = read_sheets(source, "the paradigms")
        long = find_columns(sheets, ["form", "morphemes"], ["count"])
        self.wide = Wide(long.seen(), [], [], []) if long else read_wide(sheets)
        table = self.wide.table
        self._table, self._counts = table, table.counts()
        with located(table.name):
            self.spelling = infer_spelling(table.cells["form"], chart, declared)
        self.forms = Transcriptions(table, "form", self.spelling)

    def paradigms(
        self,
        inventory: Inventory,
        stems: Collection[str],
        affixes: Collection[str],
        templates: Templates,
    ) -> Paradigms:
        """`templates` say which side of the stem a wide table's affixes are on."""
        table, glosses = self._table, []
        morphs = self.forms.morphs(inventory)
        try:
            for row, cell in enumerate(table.cells["morphemes"]):
                column = "morphemes"
                glosses.append(in_order(read_labels(cell), templates))
                column = "form"
                if len(morphs[row]) > 1:
                    check_parts(table.cells["form"][row], len(morphs[row]), glosses[row])
        except InputError as error:
            raise InputError(f"{table.place(row, column)}: {error}") from None

        labels = sorted({label for gloss in glosses for label in gloss}, key=_natural)
        _check_labels(labels, stems, affixes)
        number = {label: i for i, label in enumerate(labels)}
        rows: dict[tuple[tuple[int, ...], tuple[Form, ...]], list[int]] = defaultdict(list)
        for row, gloss in enumerate(glosses):
            rows[tuple([number[label] for label in gloss]), morphs[row]].append(row)
        words = [
            Word(
                morphemes,
                parts + ((),) * (len(morphemes) - len(parts)),
                sum(sorted([self._counts[row] for row in same])),
                table.place(same[0]),
                marked=len(parts) == len(morphemes),
            )
            for (morphemes, parts), same in sorted(rows.items())
        ]
        stems = {*stems, *self.wide.stems}
        affixes = {*affixes, *(label for label in labels if self.wide.stems and label not in stems)}
        is_stem = [
            label in stems or (looks_like_stem(label) and label not in affixes) for label in labels
        ]
        return Paradigms(inventory, tuple(labels), np.array(is_stem), tuple(words))


class ListedForms:
    """Columns morpheme and underlying, with a row for each candidate."""

    def __init__(self, source: Source, spelling: Spelling) -> None:
        self._table = read_columns(source, "the underlying forms", ["morpheme", "underlying"])
        self.forms = Transcriptions(self._table, "underlying", spelling)

    def by_morpheme(self, paradigms: Paradigms) -> dict[int, list[Form]]:
        number = {label: i for i, label in enumerate(paradigms.labels)}
        listed: dict[int, set[Form]] = defaultdict(set)
        for row, morphs in enumerate(self.forms.morphs(paradigms.inventory)):
            with located(self._table.place(row)):
                label, *more = read_labels(self._table.cells["morpheme"][row].strip("-="))
                # An affix is often cited with its hyphen: -ta.
                if more or sum(map(bool, morphs)) > 1:
                    raise InputError("there are several morphemes here.\nGive each its own row.")
                if label not in number:
                    hint = suggest(label, number) or " Use their label for it, or remove the row."
                    raise InputError(f'"{label}" is not in the paradigms.{hint}')
            listed[number[label]].add(max(morphs))
        return {morpheme: sorted(forms) for morpheme, forms in listed.items()}


def _check_labels(labels: Sequence[str], stems: Collection[str], affixes: Collection[str]) -> None:
    for label in [*stems, *affixes]:
        if label not in labels:
            raise InputError(
                f'"{label}" is named as a stem or affix, but is not in the paradigms.'
                + suggest(label, labels)
            )
        if label in stems and label in affixes:
            raise InputError(f'"{label}" is named as both a stem and an affix.\nChoose one.')
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    if alike := [" and ".join(group) for group in spellings.values() if len(group) > 1]:
        warn(f"Labels that differ only in case are different morphemes: {some(alike)}.")


def _natural(label: str) -> tuple[str, str]:
    """Sort stem2 before stem10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), label.casefold()), label
