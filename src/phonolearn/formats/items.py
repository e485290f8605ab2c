"""Lists of words (`read_word_list`), of pairs (`read_pairs`), and of things to predict."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from phonolearn.formats.entries import Entries, read_entries
from phonolearn.formats.layout import lists, paradigms
from phonolearn.formats.layout.draft import open_sheets, settle
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.phonology.spelling import Chart


def read_word_list(
    reader: Reader,
    source: Source,
    what: str,
    chart: Chart,
    *,
    main: bool = True,
    retyped: Callable[[list[str]], list[str]] = list,
) -> Entries:
    """Return the forms, and perhaps counts, of the words that have a count above 0."""
    sheets = open_sheets(reader, source, what, main=main, words=True)
    layout = settle(reader, sheets, lists.word_list, main=main)
    return read_entries(reader, layout, chart, retyped=retyped)


def read_forms(reader: Reader, source: Source, chart: Chart) -> Entries:
    """Return the forms of a word list, or of a long or wide paradigm table."""
    sheets = open_sheets(reader, source, "the data", main=True, words=True)
    return read_entries(reader, settle(reader, sheets, paradigms.any_forms, main=True), chart)


def read_glossed(reader: Reader, source: Source, chart: Chart) -> Entries:
    """Return the forms of a word list, with any glosses; or those of paradigms, with morphemes."""
    sheets = open_sheets(reader, source, "the words", main=True, glossed=True, words=True)
    return read_entries(reader, settle(reader, sheets, paradigms.glossed_forms, main=True), chart)


def read_items(reader: Reader, source: Source, chart: Chart, affixes: Collection[str]) -> Entries:
    """Return entries with morphemes to inflect; or else forms, and perhaps ratings and groups.

    A wide table is known by the `affixes` in its header.
    """
    sheets = open_sheets(reader, source, "the items", main=True, words=True)
    layout = settle(reader, sheets, partial(paradigms.items, affixes=affixes), main=True)
    return read_entries(reader, layout, chart, to_predict=True)


def read_pairs(reader: Reader, source: Source) -> list[Entries]:
    """Return the first words, and the second ones."""
    layout = settle(reader, open_sheets(reader, source, "the test pairs"), lists.pair_list)
    sides = sorted(layout.having(Role.FORM), key=lambda c: c.name in ("second", "illegal"))
    alone = (
        replace(layout, columns=[c if c is side else replace(c, role=None) for c in layout.columns])
        for side in sides
    )
    return [read_entries(reader, one, to_predict=True) for one in alone]
