"""Whole words for phonotactic models, from the morphs that a table gives: `surface_forms`."""

from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import Transcriptions
from phonolearn.phonology.inventory import Form, Inventory

MAX_LENGTH = 100


def check_lengths(column: Transcriptions) -> None:
    """Blame each word that is empty, or too long to sum over."""
    for row, length in enumerate(column.lengths):
        if length == 0:
            column.entries.blame(row, None, "the word has no segments.\nRemove it.")
        elif length > MAX_LENGTH:
            problem = f"the word has over {MAX_LENGTH} segments, which is the limit."
            column.entries.blame(row, None, f"{problem}\nGive each word its own row.")


def surface_forms(reader: Reader, column: Transcriptions, inventory: Inventory) -> list[Form]:
    entries, forms = column.entries, [sum(own, ()) for own in column.morphs(inventory)]
    if divided := entries.rows(row for row, parts in enumerate(column.parts) if parts > 1):
        reader.note(f"{entries.name}: morpheme boundaries are ignored, in row {divided}.")
    sizes = enumerate(len(cell.split()) for cell in entries.forms)
    if phrases := entries.rows(row for row, size in sizes if 1 < size < len(forms[row]) / 2 + 1):
        reader.note(f"{entries.name}: several words are read as one, in row {phrases}.")
    return forms
