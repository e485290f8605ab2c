"""Paradigms as linguists type them, with a row for each stem and a column for each cell."""

import re
from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher
from statistics import mean
from typing import NamedTuple

from phonolearn.errors import InputError, some, warn
from phonolearn.formats.tables import Columns, Sheet, only
from phonolearn.phonology.features import plain_name

_GLOSSES = (
    "",
    "gloss",
    "glosses",
    "meaning",
    "translation",
    "english",
    "lexeme",
    "label",
    "id",
    "item",
)
_REMARKS = ("note", "comment", "remark", "source", "page", "reference")
_LONG = ("form", "morphemes", "morpheme")
_GAP = re.compile(r"[-‐–—?]*|(?i:n/a)|NA")
_VARIANTS = re.compile(r"\s*[~,;]\s*|(?<=[^/\s])\s*/\s*(?=[^/\s])")
_STEM = ("stem", "root")


class Wide(NamedTuple):
    table: Columns
    """The same words as a long table."""
    stems: list[str]
    affixes: list[str]
    unplaced: list[str]
    """The affixes that may be prefixes or suffixes. The table has them as suffixes."""


def names_cells(sheets: list[Sheet], affixes: Collection[str]) -> bool:
    headers = (
        sheet.rows[start]
        for sheet in sheets
        if sheet.rows and (start := _header(sheet)) is not None
    )
    wide = (row for row in headers if not any(plain_name(cell) in _LONG for cell in row.cells))
    templates = (_template(cell) for row in wide for cell in row.cells)
    return any(label in affixes for before, after, _ in templates for label in before + after)


def read_wide(sheets: list[Sheet], *, gaps: bool = False) -> Wide:
    """With `gaps`, an empty cell is a row with no form."""
    tables = [
        sheet
        for sheet in sheets
        if sum(len(list(filter(None, row.cells))) > 1 for row in sheet.rows) > 1
    ]
    sheet = only(tables, tables) if tables else sheets[0]
    start = _header(sheet) if tables else None
    if start is None or any(plain_name(cell) in _LONG for cell in sheet.rows[start].cells):
        raise InputError(
            f"{sheet.name}: no header row was found.\nName the columns form and morphemes; or give "
            "each stem a row, under a header with gloss and the names of the cells."
        )
    header, *rows = sheet.rows[start:]
    width = max(len(row.cells) for row in sheet.rows[start:])
    columns = [
        [row.cells[i] if i < len(row.cells) else "" for row in (header, *rows)]
        for i in range(width)
    ]
    columns = [column for column in columns if any(column[not gaps :])]
    gloss = _gloss_column(columns, sheet)
    names = _stem_labels(gloss[1:] if gloss else [""] * len(rows))
    cells = [column for column in columns if column is not gloss]
    if remarks := [column for column in cells if _is_remarks(column)]:
        warn(f"{sheet.name}: columns read as remarks, not as forms: {some(c[0] for c in remarks)}.")
        cells = [column for column in cells if column not in remarks]
    if "" in (headings := [column[0] for column in cells]) or len(set(headings)) < len(headings):
        raise InputError(
            f"{sheet.place(header.number)}: a column has no name of its own.\nName each cell."
        )

    templates = list(map(_template, headings))
    affixes = [label for before, after, _ in templates for label in before + after]
    unplaced = [after[0] for _, after, placed in templates if not placed]
    numbers, forms, glosses, sources = [], [], [], []
    for i, (row, name) in enumerate(zip(rows, names, strict=True), 1):
        for column, (before, after, placed) in zip(cells, templates, strict=True):
            for form in [""] * gaps if _GAP.fullmatch(column[i]) else _VARIANTS.split(column[i]):
                numbers.append(row.number)
                forms.append(form if placed else re.sub("[-‐‑–—=]", "", form))
                glosses.append("-".join([*before, name, *after]))
                sources.append(column[0])
    if not forms or set(names) & set(affixes):
        raise InputError(
            f"{sheet.name} needs forms, and glosses that are not the names of its columns."
        )
    table = Columns(sheet, numbers, {"form": forms, "morphemes": glosses}, sources)
    used = {label for gloss_ in glosses for label in gloss_.split("-")}
    return Wide(
        table,
        *(
            [label for label in dict.fromkeys(own) if label in used]
            for own in (names, affixes, unplaced)
        ),
    )


def _header(sheet: Sheet) -> int | None:
    """A title has one cell, or fewer than half of the usual number."""
    usual = Counter(len(row.cells) for row in sheet.rows[:200]).most_common(1)[0][0]
    wide = (
        i
        for i, row in enumerate(sheet.rows[:-1])
        if len(row.cells) > 1 and 2 * len(row.cells) > usual
    )
    return next(wide, None)


def _gloss_column(columns: list[list[str]], sheet: Sheet) -> list[str] | None:
    """Find it by its heading; or else by its being unlike the forms beside it."""
    named = [column for column in columns if plain_name(column[0]) in _GLOSSES]
    if named:
        # R and pandas put row numbers first, under no heading.
        for numbers in [
            column for column in named[:-1] if all(cell.isdigit() for cell in column[1:])
        ]:
            columns.remove(numbers)
        return named[-1]
    for column in (columns[0], columns[-1]) if len(columns) > 1 else ():
        rows = zip(
            column[1:40], *(other[1:] for other in columns if other is not column), strict=False
        )
        likeness = [
            max(SequenceMatcher(None, cell, o).ratio() for o in others)
            for cell, *others in rows
            if cell and any(others)
        ]
        if likeness and mean(likeness) < 0.45:
            warn(f'{sheet.name}: the column "{column[0]}" is read as glosses, and not as forms.')
            return column
    return None


def _is_remarks(column: list[str]) -> bool:
    """No cell of a paradigm has the same form in every stem."""
    filled = [cell for cell in column[1:] if not _GAP.fullmatch(cell)]
    return plain_name(column[0]).rstrip("s") in _REMARKS or (
        len(set(filled)) == 1 < len(filled) - 1
    )


def _stem_labels(glosses: list[str]) -> list[str]:
    """Each row is a stem of its own, even if its gloss is another's."""
    seen: Counter[str] = Counter()
    labels = []
    for row, gloss in enumerate(glosses, 1):
        label = re.sub("[-‐‑–—=]", "_", gloss.strip("'‘’\"“” ")) or f"stem{row}"
        seen[label] += 1
        labels.append(label + f" ({seen[label]})" * (seen[label] > 1))
    return labels


def _template(heading: str) -> tuple[list[str], list[str], bool]:
    """Return a column's prefixes and suffixes, and whether it says which, as -PL does."""
    parts = [part.strip() for part in re.split("[-‐‑–—=]", heading)]
    places = [i for i, part in enumerate(parts) if not part or part.casefold() in _STEM]
    if len(places) != 1:
        return [], [".".join(filter(None, parts))], False
    return parts[: places[0]], parts[places[0] + 1 :], True
