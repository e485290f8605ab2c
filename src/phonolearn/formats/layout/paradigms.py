"""The layouts of paradigms: long tables, with a row for each word, and the way to wide ones.

A long table labels a word by its morphemes, or by its stem and cell as UniMorph and Paralex do.
"""

from collections.abc import Collection
from copy import copy

from phonolearn.errors import InputError
from phonolearn.formats.layout import headings, lists
from phonolearn.formats.layout.draft import HEADER_ROWS, Column, Draft, Layout, UnfitError
from phonolearn.formats.layout.evidence import Values
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.wide import NotWideError, wide_table
from phonolearn.phonology.features import plain_name

_FORM_NAMES = {*headings.TRANSCRIPTIONS, *headings.FORMS, *headings.WORDS}
_STEMS = (*headings.GLOSSES, "stem", "root")
_LEMMAS = ("lemma", "lexeme")
_NOT_CELLS = (*_FORM_NAMES, *headings.COUNTS, *headings.REMARKS, *headings.LANGUAGES, "speaker")
_MAPPINGS = ({"input", "output"}, {"ur", "sr"}, {"underlying", "surface"})
_LONG_ROLES = [Role.FORM, Role.MORPHEMES, Role.GLOSS, Role.CELL, Role.COUNT, Role.UNDERLYING]


def paradigms(draft: Draft) -> Layout:
    return _long_table(draft, to_predict=False) or wide_table(draft, ())


def items(draft: Draft, affixes: Collection[str]) -> Layout:
    """Words to inflect, in a long or a wide table; or else words to score."""
    if layout := _long_table(draft, to_predict=True):
        return layout
    top = (draft.sheet.cells(line) for line in draft.lines[:HEADER_ROWS])
    parts = {part for cells in top if len(cells) > 1 for c in cells for part in label_parts(c)}
    ruled = list(draft.rulings.columns.values())
    if parts & set(affixes) or Role.GLOSS in ruled or ruled.count(Role.FORM) > 1:
        return wide_table(draft, affixes)
    return lists.rated_list(draft)


def any_forms(draft: Draft) -> Layout:
    """Paradigms if there is evidence of them, or else a word list."""
    if layout := _long_table(draft, to_predict=False):
        return layout
    for cells in map(draft.sheet.cells, draft.lines[:3]):
        unknown = [cell for cell in cells if cell and not headings.is_known(cell)]
        if set(map(plain_name, cells)) & _FORM_NAMES and not unknown:
            return lists.word_list(draft)
    attempt = _copied(draft)
    try:
        layout = wide_table(attempt, ())
    except NotWideError:
        return lists.word_list(draft)
    draft.notes = attempt.notes
    return layout


def glossed_forms(draft: Draft) -> Layout:
    """A word list if it can be read as one, or else paradigms."""
    names = {plain_name(cell) for line in draft.lines[:3] for cell in draft.sheet.cells(line)}
    if names & {*headings.MORPHEMES, "cell"} and (layout := _long_table(draft, to_predict=False)):
        return layout
    attempt = _copied(draft)
    try:
        return lists.glossed_list(draft)
    except InputError as error:
        try:
            layout = paradigms(attempt)
        except InputError:
            raise error from None
        # With no headings, a column of spellings looks like one more cell.
        if not layout.header and not layout.having(Role.GLOSS):
            raise
    draft.notes = attempt.notes
    return layout


def _copied(draft: Draft) -> Draft:
    attempt = copy(draft)
    attempt.notes, attempt.title = list(draft.notes), list(draft.title)
    attempt.words = set(draft.words)
    return attempt


def listed_forms(draft: Draft) -> Layout:
    """Morphemes and their underlying forms, perhaps among the columns of a wide table."""
    labels = (*headings.MORPHEMES, *headings.GLOSSES)
    for line in draft.lines[:HEADER_ROWS]:
        names = set(map(plain_name, draft.sheet.cells(line)))
        if names & set(labels) and names & set(headings.UNDERLYING):
            draft.set_header([line])
            draft.give(Role.MORPHEMES, draft.named(headings.MORPHEMES))
            if not draft.having(Role.MORPHEMES):
                draft.give(Role.GLOSS, draft.named(headings.GLOSSES))
            draft.give(Role.UNDERLYING, draft.named(headings.UNDERLYING))
            return draft.finish("underlying forms", _LONG_ROLES)
    raise UnfitError(
        f"{draft.sheet.name}: no header row was found.\n"
        "Put a row above the data that names the columns morpheme and underlying."
    )


def label_parts(heading: str) -> list[str]:
    """Return the labels that a wide table's heading might give its affixes."""
    parts = [part.strip() for part in headings.JOINS.split(heading)]
    return [*parts, ".".join(filter(None, parts))]


def _long_table(draft: Draft, *, to_predict: bool) -> Layout | None:
    draft.leave_out_comments()
    header = _long_header(draft, to_predict=to_predict)
    if header is None:
        return None
    draft.set_header(header)
    _find_labels(draft)
    if to_predict:
        draft.give(Role.UNDERLYING, draft.named(headings.UNDERLYING))
    elif column := draft.named(headings.UNDERLYING):
        draft.skip(column, "to use such forms, list them for --underlying")
    if draft.header and to_predict:
        names = [*headings.TRANSCRIPTIONS, *headings.FORMS, *headings.WORDS]
        draft.give(Role.FORM, draft.named(names))
    elif not to_predict or any(column.values.textual for column in draft.open()):
        lists.find_forms(draft, first_is_form=True)
    lists.find_counts(draft)
    return draft.finish("a long table", _LONG_ROLES, several=Role.CELL)


def _long_header(draft: Draft, *, to_predict: bool) -> list[int] | None:
    """Return a long table's lines of header, which may be none; or None for any other table."""
    ruled = draft.ruled_header()
    by_ruling = bool({Role.MORPHEMES, Role.CELL} & set(draft.rulings.columns.values()))
    candidates = draft.lines[:HEADER_ROWS] if ruled is None else ruled
    for line in candidates:
        cells = draft.sheet.cells(line)
        names = set(map(plain_name, cells))
        if _names_long_columns(cells, to_predict=to_predict):
            return [line]
        is_mapping = any(pair <= names for pair in _MAPPINGS) and not names & set(_STEMS)
        if is_mapping and not draft.rulings.columns and not to_predict:
            raise InputError(
                f"{draft.sheet.name} has inputs and outputs, and not paradigms.\nTo learn from "
                "such pairs, use rank, fit or simulate with --grammar."
            )
    columns = list(map(Values, draft.sheet.columns(draft.sample())))
    texts = sum(values.textual for values in columns)
    labelled = any(values.tags or (values.glossed and texts == 2) for values in columns)
    if not (by_ruling or (labelled and texts > 1)):
        return None
    if ruled is not None:
        return ruled
    draft.leave_out_title()
    first = draft.sheet.cells(draft.lines[0])
    is_data = any(Values([cell]).tags or Values([cell]).glossed for cell in first)
    has_names = any(map(headings.is_known, first))
    return [draft.lines[0]] if has_names and not is_data else []


def _names_long_columns(cells: list[str], *, to_predict: bool) -> bool:
    names = set(map(plain_name, cells))
    has_forms = bool(names & _FORM_NAMES)
    if names & set(headings.MORPHEMES):
        return has_forms or to_predict
    if names & set(headings.CELLS) and names & set(_STEMS):
        return has_forms or to_predict
    # Under "gloss, word, plural", the word is one cell of several.
    others = [cell for cell in cells if cell and not headings.is_known(cell)]
    if any(map(headings.names_a_cell, others)):
        return False
    if names & set(_LEMMAS):
        return has_forms and len(names) > 2
    if "gloss" in names:
        return (has_forms and (not others or "form" in names)) or (to_predict and len(names) == 1)
    return False


def _find_labels(draft: Draft) -> None:
    if not draft.having(Role.CELL) and draft.give(Role.MORPHEMES, draft.named(headings.MORPHEMES)):
        return
    tags = next((column for column in draft.open() if column.values.tags), None)
    is_celled = draft.give(Role.CELL, draft.named(headings.CELLS) or tags)
    if not is_celled and not draft.named(_LEMMAS):
        glossed = next((column for column in draft.open() if column.values.glossed), None)
        draft.give(Role.MORPHEMES, draft.named(["gloss"]) or glossed)
        return
    # A lemma comes again in each of its cells; and where each has only one, it stands first.
    texts = [column for column in draft.open() if column.values.textual][:2]
    texts.sort(key=lambda column: len(set(column.values.filled)) > 0.7 * len(column.values.filled))
    if not draft.give(Role.GLOSS, draft.named(_STEMS) or next(iter(texts), None)):
        raise InputError(
            f'{draft.sheet.name} has cells, but no column for their stems.\nHead one "lexeme".'
        )
    for column in draft.open():
        if (
            column.values.categorical
            and column.name not in _NOT_CELLS
            and _parts_words(draft, column)
        ):
            column.role = Role.CELL
    if not draft.having(Role.CELL):
        raise InputError(
            f'{draft.sheet.name} has stems, but no column for their cells.\nHead one "cell".'
        )


def _parts_words(draft: Draft, column: Column) -> bool:
    """Whether it tells apart rows that the labels so far do not, as number does after case."""
    labels = [c.values.cells for c in draft.columns if c.role in (Role.GLOSS, Role.CELL)]
    before = set(zip(*labels, strict=True))
    return len(set(zip(*labels, column.values.cells, strict=True))) >= 1.3 * len(before)
