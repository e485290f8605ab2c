"""Whole words for phonotactic models, from the morphs that a table gives: `surface_forms`."""

from collections.abc import Sequence

from phonolearn.errors import InputError, TooLargeError, warn
from phonolearn.formats.tables import Columns
from phonolearn.phonology.inventory import Form

MAX_LENGTH = 100


def surface_forms(table: Columns, morphs: Sequence[tuple[Form, ...]]) -> list[Form]:
    forms = [sum(own, ()) for own in morphs]
    if divided := [row for row, own in enumerate(morphs) if len(own) > 1]:
        warn(f"{table.name}: morpheme boundaries are ignored, in row {table.numbers(divided)}.")
    parts = (len(cell.split()) for cell in table.cells["form"])
    if phrases := [row for row, size in enumerate(parts) if 1 < size < len(forms[row]) / 2 + 1]:
        warn(f"{table.name}: several words are read as one, in row {table.numbers(phrases)}.")
    for row, form in enumerate(forms):
        if not form:
            raise InputError(f"{table.place(row)}: the word has no segments.\nRemove it.")
        if len(form) > MAX_LENGTH:
            raise TooLargeError(
                f"{table.place(row)}: the word has over {MAX_LENGTH} segments, which is the limit."
                "\nGive each word its own row."
            )
    return forms
