"""What a user says of tableaux: `read_fixed` rankings, and `read_languages` that are attested."""

from collections.abc import Iterator, Sequence
from functools import partial
from unicodedata import normalize

import numpy as np

from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, located, some, suggest
from phonolearn.formats.layout.draft import Layout, open_sheets, settle
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.rankings import dominance_table, language_table
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.tableaux.files import column_of
from phonolearn.notation.rankings import Ranking, parse_ranking

Pair = tuple[int, int]
Observations = dict[int, list[str]]
"""The outputs of some inputs, as the user wrote them."""
_NO_MARK = ("", "0", "no", "false", "-")


def _parsed(data: Tableaux, text: str) -> Ranking:
    """A constraint may go by its full or its short name."""
    ranking = parse_ranking([text], list(dict.fromkeys([*data.constraints, *data.abbreviations])))
    full = {name: data.constraints[column_of(data, name)] for name in ranking.names}
    return Ranking(
        tuple(tuple(tuple(map(full.__getitem__, at)) for at in chain) for chain in ranking.chains)
    )


def columns_of(data: Tableaux, names: str) -> list[int]:
    """Find the constraints of a list with commas."""
    return [data.constraints.index(name) for name in _parsed(data, names).names]


def read_fixed(
    reader: Reader, data: Tableaux, texts: Sequence[str], table: Source | None, given: Ranking
) -> list[Pair]:
    """Return each higher and lower constraint that these, and any Praat grammar, fix or entail."""
    names, chains, pairs = data.constraints, list(given.chains), list[Pair]()
    for text in texts:
        with located(f'--fixed "{text}"'):
            chains += (own := _parsed(data, text).chains)
            if any(len(chain) < 2 for chain in own):
                raise InputError('this is not a ranking.\nWrite it as in "Onset, Max >> Dep".')
    if data.praat:
        pairs += [(higher - 1, lower - 1) for higher, lower in data.praat.fixed_rankings]
    if table is not None:
        sheets = open_sheets(reader, table, "the a priori rankings", labels=True)
        pairs += _marked(settle(reader, sheets, dominance_table), data)
    chains += [((names[higher],), (names[lower],)) for higher, lower in pairs]
    ranking = Ranking(tuple(chains))
    above, columns = ranking.dominates(ranking.names), list(map(names.index, ranking.names))
    if circle := [names[columns[one]] for one in np.flatnonzero(above.diagonal())]:
        raise InputError(
            f"the fixed rankings go in a circle, through {some(circle)}.\nRemove one of them."
        )
    return sorted((columns[higher], columns[lower]) for higher, lower in np.argwhere(above))


def _rows(layout: Layout) -> Iterator[tuple[str, list[str]]]:
    for line in layout.body:
        yield layout.sheet.place(line), layout.sheet.cells(line) + [""] * len(layout.columns)


def _marked(layout: Layout, data: Tableaux) -> Iterator[Pair]:
    with located(layout.sheet.place(layout.header[0])):
        lower = {c.index: column_of(data, c.heading) for c in layout.having(Role.CONSTRAINT)}
    for place, cells in _rows(layout):
        with located(place):
            higher = column_of(data, cells[0])
        yield from ((higher, own) for i, own in lower.items() if cells[i].lower() not in _NO_MARK)


def unbracketed(label: str) -> str:
    return label[1:-1] if label[:1] + label[-1:] in ("//", "[]") else label


def loose(label: str) -> str:
    """Return a label without what users vary: spaces, and the brackets around it."""
    bare = "".join(normalize("NFC", unbracketed(label)).split())
    return bare.replace("g", "ɡ").replace(":", "ː")


class InputNames:
    """Finds a tableau by its input."""

    def __init__(self, data: Tableaux) -> None:
        self._data, self._loose = data, dict[str, list[int]]()
        for i, label in enumerate(data.inputs):
            self._loose.setdefault(loose(label), []).append(i)

    def has(self, label: str) -> bool:
        return loose(label) in self._loose

    def find(self, label: str) -> int:
        data, found = self._data, self._loose.get(loose(label), [])
        found = [i for i in found if data.inputs[i] == label] or found
        if len(found) != 1:
            hint = suggest(label, data.inputs) or f" It has: {some(data.inputs)}."
            how_many = "more than one" if found else "no"
            raise InputError(f'{data.name} has {how_many} input "{label}".{hint}')
        return found[0]


def read_languages(reader: Reader, source: Source, data: Tableaux) -> dict[str, Observations]:
    """An empty cell says nothing of its input, and ~ stands between variants."""
    inputs, sheets = InputNames(data), open_sheets(reader, source, "the languages", labels=True)
    layout = settle(reader, sheets, partial(language_table, is_input=inputs.has))
    named, listed = layout.having(Role.GROUP), layout.having(Role.INPUT)
    found: dict[str, Observations] = {}
    name = "yours"
    for number, (place, cells) in enumerate(_rows(layout), 1):
        if named and cells[named[0].index]:
            name = cells[named[0].index]
        elif not listed:
            name = f"language {number}"
        if name in found and not listed:
            raise InputError(f'{place}: "{name}" comes twice.\nGive each language its own name.')
        own = found.setdefault(name, {})
        for column in layout.having(Role.OUTPUT):
            cell = cells[column.index]
            if variants := list(filter(None, map(str.strip, cell.split("~")))):
                with located(place):
                    tableau = inputs.find(cells[listed[0].index] if listed else column.heading)
                own.setdefault(tableau, []).extend([cell] if cell in data.outputs else variants)
    if empty := [name for name, own in found.items() if not own]:
        raise InputError(f"{layout.sheet.name}: {some(empty)} has no outputs.\nGive it some.")
    return found
