"""Lists of inputs, and tables of mappings: `read_mappings`, then `given_inputs`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from phonolearn.data.mappings import GivenInput
from phonolearn.errors import InputError, located
from phonolearn.formats.entries import Entries, read_entries
from phonolearn.formats.gaps import has_feet, variants
from phonolearn.formats.layout import headings
from phonolearn.formats.layout.draft import open_sheets, settle
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.mappings import ARROW, CANDIDATES, mappings
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import Transcriptions
from phonolearn.phonology.feet import unbracketed
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Chart

_SKELETAL: Chart = {"C": {"syllabic": -1}, "V": {"syllabic": 1}}
_LIGHT, _HEAVY = {"syllabic": 1, "long": -1}, {"syllabic": 1, "long": 1}


def read_mappings(
    reader: Reader, source: Source, chart: Chart, *, with_outputs: bool, name: str = ""
) -> list[Entries]:
    """Return the inputs, and the outputs of the same rows, which are blank if there are none.

    A table with a `name` is not the main input.
    """
    main = not name
    sheets = open_sheets(reader, source, name or "the inputs", main=main, words=True)
    layout = settle(reader, sheets, partial(mappings, with_outputs=with_outputs), main=main)
    if layout.having(Role.FORM):
        words = read_entries(reader, layout, chart, keeps_feet=True)
        words.cells.pop(Role.COUNT, None)
        sides = [[*ARROW.split(form, 1), ""] for form in words.forms]
        words.cells[Role.FORM] = [own[0] for own in sides]
        _put_outputs(words, [own[1].strip() for own in sides])
        return [words, words.as_forms(Role.OUTPUT)]

    entries = read_entries(reader, layout, chart, to_predict=True)
    cells = entries.cells
    outputs = cells.setdefault(Role.OUTPUT, [""] * len(entries))
    # As in a tableau, an input holds for the rows below it.
    for index, cell in enumerate(cells[Role.INPUT]):
        if not cell and index:
            for role in cells.keys() & {Role.INPUT, Role.MORPHEMES}:
                cells[role][index] = cells[role][index - 1]
        elif not cell:
            entries.blame(index, Role.INPUT, "the cell is empty.\nGive an input.")
    if Role.COUNT in cells:
        cells[Role.COUNT] = [cell or "0" for cell in cells[Role.COUNT]]
    kept = [mark for mark in "~,;/" if any(mark in symbol for symbol in chart)]
    forms = [variants(cell, kept, accents=True) or [""] for cell in outputs]
    for index, (own, count) in enumerate(zip(forms, entries.counts(), strict=True)):
        if len(own) > 1 and count and Role.COUNT in cells:
            entries.blame(index, Role.OUTPUT, "variants share one count.\nGive each its own row.")
    entries = entries.take([index for index, own in enumerate(forms) for _ in own])
    _put_outputs(entries, [form for own in forms for form in own])
    if Role.COUNT not in cells and any(c.name in CANDIDATES for c in layout.having(Role.OUTPUT)):
        entries.cells[Role.COUNT] = ["0"] * len(entries)
    return [entries.as_forms(Role.INPUT), entries.as_forms(Role.OUTPUT)]


def _put_outputs(entries: Entries, typed: list[str]) -> None:
    """An output that has feet is also kept as it was typed, as its parse."""
    parses = [form if "(" in form and has_feet(form, accents=True) else "" for form in typed]
    entries.cells[Role.PARSE] = parses
    pairs = zip(typed, parses, strict=True)
    entries.cells[Role.OUTPUT] = [unbracketed(parse) or form for form, parse in pairs]


def split_pair(text: str, option: str) -> list[str]:
    sides = [side.strip() for side in ARROW.split(text)]
    if len(sides) != 2 or not all(sides):
        raise InputError(
            f'{option} "{text}" is not an input with its output.\n'
            'Write it as in "pat -> pata", with ∅ for an empty output.'
        )
    return sides


def schematic_chart(forms: Iterable[str], *, length: bool = False) -> Chart:
    """Return features for σ, for L and H, or for C and V, if the forms have no other letters.

    Vː is among them if the forms have it, or with `length`.
    """
    text = unicodedata.normalize("NFD", "".join(forms))
    letters = set(re.findall(r"[^\W\d_ˈˌː]", text))
    if letters == {"σ"}:
        return {"σ": _LIGHT}
    if letters and letters <= set("LH"):
        return {"L": _LIGHT, "H": _HEAVY}
    if letters and letters <= set("CV"):
        has_length = length or re.search("[ː:]", text)
        return _SKELETAL | ({"V": _LIGHT, "Vː": _HEAVY} if has_length else {})
    return {}


def labels_in(table: Entries) -> set[str]:
    cells = table.cells.get(Role.MORPHEMES, ())
    return {label for cell in cells for label in headings.JOINS.split(cell)}


def given_inputs(
    columns: Sequence[Transcriptions],
    inventory: Inventory,
    indexed: Collection[str] = (),
    footing: Callable[[Form, str], Form] = lambda form, _: form,
) -> list[GivenInput]:
    """Gather the rows of each input. `columns` are inputs and outputs by turns.

    Inputs with one form are kept apart if their morphemes differ in those that are `indexed`.
    `footing` is given each output, and its text if that has feet.
    """
    found: dict[object, GivenInput] = {}
    for inputs, outputs in zip(columns[::2], columns[1::2], strict=True):
        entries = inputs.entries
        rows = zip(
            inputs.morphs(inventory), outputs.morphs(inventory), entries.counts(), strict=True
        )
        for index, (morphs, output, count) in enumerate(rows):
            labels, name = _labels(entries, index, morphs), entries.forms[index]
            stems = _stems(labels, morphs)
            listed = tuple(label if label in indexed else "" for label in labels)
            if not any(listed):
                listed = ()
            one = found.setdefault(
                (morphs, stems, listed),
                GivenInput(name, morphs, stems, entries.place(index), labels=listed),
            )
            if outputs.entries.forms[index]:
                place = outputs.entries.place(index)
                with located(place):
                    form = footing(sum(output, ()), outputs.entries.cells[Role.PARSE][index])
                one.counts[form] = one.counts.get(form, 0.0) + count
                one.places.setdefault(form, place)
    homophones = Counter(one.name for one in found.values())
    for one in found.values():
        if homophones[one.name] > 1 and one.labels:
            one.name += f" ‘{'-'.join(filter(None, one.labels))}’"
    return list(found.values())


def _stems(labels: Sequence[str], morphs: Sequence[Form]) -> tuple[bool, ...]:
    """A label with a lower-case letter is a stem's. With no labels, the longest morph is."""
    if labels:
        return tuple(label != label.upper() for label in labels)
    longest = max(range(len(morphs)), key=lambda i: len(morphs[i]), default=0)
    return tuple(i == longest for i in range(len(morphs)))


def _labels(entries: Entries, index: int, morphs: Sequence[Form]) -> list[str]:
    cell = entries.cells[Role.MORPHEMES][index] if Role.MORPHEMES in entries.cells else ""
    if not cell:
        return []
    labels = headings.JOINS.split(cell)
    if len(labels) != len(morphs):
        raise InputError(
            f'{entries.place(index)}: "{entries.forms[index]}" does not have one part for each '
            f'label of "{cell}".\nPut - between its morphemes.'
        )
    return labels
