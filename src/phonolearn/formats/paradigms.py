"""Paradigm tables and listed underlying forms: `read_paradigms`, `paradigms_of`, `read_listed`.

Forms are transcribed between the first two, because the inventory depends on every file together.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from phonolearn.data.paradigms import Paradigms, Templates, Word, in_order, looks_like_stem
from phonolearn.errors import InputError, located, some, suggest
from phonolearn.formats.entries import Entries, read_entries, stem_label
from phonolearn.formats.layout import paradigms as layouts
from phonolearn.formats.layout.draft import open_sheets, settle
from phonolearn.formats.layout.headings import JOINS, Role
from phonolearn.formats.leipzig import plain_gloss
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import Transcriptions, check_one_line
from phonolearn.notation.affixes import parse_affix
from phonolearn.phonology.attachment import Attachment
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import ZERO, Chart

MAX_MORPHEMES = 30
_DIGITS = re.compile(r"\d+")


def read_labels(cell: str) -> list[str]:
    """Split a gloss such as deep-PTCP into its morphemes' labels."""
    check_one_line(cell)
    labels = JOINS.split(plain_gloss(unicodedata.normalize("NFC", cell)))
    if not all(labels):
        problem = f'"{cell}" has an empty label' if cell else "the cell is empty"
        raise InputError(f"{problem}.\nGive each morpheme a label, as in deep-PTCP.")
    if len(labels) > MAX_MORPHEMES:
        raise InputError(f"{len(labels):,} morphemes, and the limit for a word is {MAX_MORPHEMES}.")
    return labels


def read_paradigms(reader: Reader, source: Source, chart: Chart) -> Entries:
    """Return the forms, morphemes and perhaps counts of a long or a wide table."""
    sheets = open_sheets(reader, source, "the paradigms", main=True)
    return read_entries(reader, settle(reader, sheets, layouts.paradigms, main=True), chart)


def check_labels(forms: Transcriptions, templates: Templates | None = None) -> None:
    """Blame each entry whose labels cannot be read, or are not as many as its form's parts."""
    entries, role = forms.entries, forms.role
    rows = zip(entries.cells[Role.MORPHEMES], entries.cells[role], forms.parts, strict=True)
    for index, (cell, form, parts) in enumerate(rows):
        try:
            labels = in_order(read_labels(cell), templates or {})
        except InputError as error:
            entries.blame(index, Role.MORPHEMES, error)
            continue
        if parts and parts != len(labels) and (parts > 1 or role == Role.UNDERLYING):
            entries.blame(
                index,
                role,
                f'"{form}" has {parts} {"parts" if parts > 1 else "part"}, but "{cell}" has '
                f"{len(labels)}.\nPut - between the morphemes of the form, and ∅ for a silent one."
                + (" An infix is written s<um>ulat." if parts == len(labels) + 1 > 2 else ""),
            )


def paradigms_of(
    reader: Reader,
    forms: Transcriptions,
    inventory: Inventory,
    stems: Collection[str],
    affixes: Collection[str],
    templates: Templates,
) -> Paradigms:
    """`templates` say which side of the stem each cell's affixes are on."""
    entries, morphs = forms.entries, forms.morphs(inventory)
    glosses = [in_order(read_labels(cell), templates) for cell in entries.cells[Role.MORPHEMES]]
    labels = sorted({label for gloss in glosses for label in gloss}, key=_natural)
    _check_named(labels, stems, affixes)
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    if alike := [" and ".join(group) for group in spellings.values() if len(group) > 1]:
        reader.note(f"Labels that differ only in case are different morphemes: {some(alike)}.")

    number, counts = {label: i for i, label in enumerate(labels)}, entries.counts()
    rows: dict[tuple[tuple[int, ...], tuple[Form, ...]], list[int]] = defaultdict(list)
    for row, gloss in enumerate(glosses):
        rows[tuple([number[label] for label in gloss]), morphs[row]].append(row)
    words = [
        Word(
            morphemes,
            parts + ((),) * (len(morphemes) - len(parts)),
            sum(sorted([counts[row] for row in same])),
            entries.place(same[0]),
            marked=len(parts) == len(morphemes),
        )
        for (morphemes, parts), same in sorted(rows.items())
    ]
    stems = {*stems, *(unicodedata.normalize("NFC", stem) for stem in entries.stems)}
    is_stem = [
        label in stems or (not entries.stems and looks_like_stem(label) and label not in affixes)
        for label in labels
    ]
    return Paradigms(inventory, tuple(labels), np.array(is_stem), tuple(words))


def read_listed(reader: Reader, source: Source) -> Entries:
    """Return morphemes and underlying forms, with an entry for each candidate."""
    sheets = open_sheets(reader, source, "the underlying forms")
    entries = read_entries(reader, settle(reader, sheets, layouts.listed_forms))
    if Role.GLOSS in entries.cells:  # It may be a wide table, in which only some rows have one.
        entries = entries.without(
            {i for i, f in enumerate(entries.cells[Role.UNDERLYING]) if not f}
        )
        entries.cells[Role.MORPHEMES] = [
            stem_label(c.strip("-=")) for c in entries.cells[Role.GLOSS]
        ]
    return entries


def without_attachments(entries: Entries) -> tuple[Entries, dict[str, Attachment | None]]:
    """Leave only the segments of each listed form. Also returns how each morpheme is attached."""
    found: dict[str, Attachment | None] = {}
    cells = list(entries.cells[Role.UNDERLYING])
    for row, label in enumerate(entries.cells[Role.MORPHEMES]):
        try:
            attachment, segments = parse_affix(cells[row])
            cells[row] = (segments or ZERO) if attachment else segments
            label = unicodedata.normalize("NFC", label.strip("-="))
            if found.setdefault(label, attachment) != attachment:
                raise InputError(
                    f'the forms of "{label}" differ in where they stand or what they copy.\n'
                    "Only their own segments may differ."
                )
        except InputError as error:
            entries.blame(row, Role.UNDERLYING, error)
    return replace(entries, cells=entries.cells | {Role.UNDERLYING: cells}), found


def listed_forms(forms: Transcriptions, paradigms: Paradigms) -> dict[int, list[Form]]:
    """Return the candidates for each morpheme that has any."""
    number = {label: i for i, label in enumerate(paradigms.labels)}
    listed: dict[int, set[Form]] = defaultdict(set)
    for row, morphs in enumerate(forms.morphs(paradigms.inventory)):
        with located(forms.entries.place(row)):
            label, *more = read_labels(forms.entries.cells[Role.MORPHEMES][row].strip("-="))
            # An affix is often cited with its hyphen: -ta.
            if more or sum(map(bool, morphs)) > 1:
                raise InputError("there are several morphemes here.\nGive each its own row.")
            if label not in number:
                hint = suggest(label, number) or " Use their label for it, or remove the row."
                raise InputError(f'"{label}" is not in the paradigms.{hint}')
        listed[number[label]].add(max(morphs))
    return {morpheme: sorted(own) for morpheme, own in listed.items()}


def _check_named(labels: Sequence[str], stems: Collection[str], affixes: Collection[str]) -> None:
    for label in [*stems, *affixes]:
        if label not in labels:
            raise InputError(
                f'"{label}" is named as a stem or affix, but is not in the paradigms.'
                + suggest(label, labels)
            )
        if label in stems and label in affixes:
            raise InputError(f'"{label}" is named as both a stem and an affix.\nChoose one.')


def _natural(label: str) -> tuple[str, str]:
    """Sort stem2 before stem10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), label.casefold()), label
