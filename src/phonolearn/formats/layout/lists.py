"""The layouts of lists: of words with counts, of items with ratings, and of pairs.

Among them are WikiPron, ipa-dict, CMUdict and CLDF, whose transcriptions stand beside spellings.
"""

import re
from collections.abc import Sequence

from phonolearn.errors import InputError, some
from phonolearn.formats.gaps import is_gap_mark
from phonolearn.formats.layout import headings
from phonolearn.formats.layout.draft import HEADER_ROWS, Column, Draft, Layout, UnfitError
from phonolearn.formats.layout.evidence import Values, material
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.numbers import is_number
from phonolearn.phonology.features import plain_name

_FORM_NAMES = (*headings.TRANSCRIPTIONS, *headings.FORMS, *headings.WORDS)
_NOT_FORMS = (
    *(*headings.GLOSSES, *headings.MORPHEMES, *headings.REMARKS, *headings.CLASSES),
    *(*headings.GROUPS, *headings.LANGUAGES, *headings.CELLS, *headings.UNDERLYING),
    *headings.SPELLINGS,
    "id",
)
_PAIRS = (["first", "second"], ["legal", "illegal"])


def word_list(draft: Draft) -> Layout:
    find_header(draft)
    find_forms(draft, first_is_form=False)
    find_counts(draft)
    return draft.finish("a word list", [Role.FORM, Role.COUNT])


def glossed_list(draft: Draft) -> Layout:
    """Glosses are known by their heading or quotation marks, or are the first text left over."""
    draft.leave_out_comments()
    # A column of forms may be headed by the name of the language.
    for line in draft.lines[:2] if draft.ruled_header() is None else ():
        cells = draft.sheet.cells(line)
        if (
            len(cells) == 2
            and all(map(str.istitle, cells))
            and plain_name(cells[1]) in headings.GLOSSES
        ):
            draft.set_header([line])
            break
    else:
        find_header(draft)
    draft.give(Role.GLOSS, next((c for c in draft.open() if c.values.quoted), None))
    find_forms(draft, first_is_form=False)
    find_counts(draft)
    names = (*headings.GLOSSES, *headings.SPELLINGS, *headings.WORDS)
    texts = [c for c in draft.open() if c.values.textual and not c.values.categorical]
    unnamed = (c for c in texts if not headings.is_known(c.heading) and not c.values.phonetic)
    draft.give(Role.GLOSS, draft.named(names) or next(unnamed, None))
    return draft.finish("a word list", [Role.FORM, Role.GLOSS, Role.COUNT])


def rated_list(draft: Draft) -> Layout:
    """With no header, the first column of numbers has ratings, and the first of text groups."""
    find_header(draft)
    find_forms(draft, first_is_form=True)
    draft.give(Role.RATING, draft.named(headings.RATINGS))
    draft.give(Role.GROUP, draft.named(headings.GROUPS))
    if not draft.header:
        numbers = _numbers(draft)
        distinct = numbers[0].values.whole_numbers if numbers else []
        might_be_ids = len(set(distinct)) == len(distinct) > 2
        if len(numbers) > 1 and might_be_ids and not draft.having(Role.RATING):
            raise draft.ask_which(Role.RATING, numbers)
        draft.give(Role.RATING, next(iter(numbers), None))
        texts = (c for c in draft.open() if c.values.textual and not c.remark)
        draft.give(Role.GROUP, next(texts, None))
    return draft.finish("a list of words to score", [Role.FORM, Role.RATING, Role.GROUP])


def pair_list(draft: Draft) -> Layout:
    draft.leave_out_title()
    names = [plain_name(cell) for cell in draft.sheet.cells(draft.lines[0])]
    pair = next((pair for pair in _PAIRS if set(pair) <= set(names)), None)
    draft.set_header(draft.lines[:1] if pair else [])
    texts = [column for column in draft.columns if column.values.textual]
    sides = [draft.named([name]) for name in pair] if pair else texts
    if len(sides) != 2:
        raise UnfitError(
            f"{draft.sheet.place(draft.lines[0])}: this is not a pair of words.\n"
            "Put two on each row, with a tab or comma between."
        )
    for column in filter(None, sides):
        column.role = Role.FORM
    return draft.finish("pairs of words", [Role.FORM], several=Role.FORM)


def find_header(draft: Draft) -> None:
    """A header has known names, or words above columns of numbers."""
    draft.leave_out_comments()
    if (ruled := draft.ruled_header()) is not None:
        draft.set_header(ruled)
        return
    top = [draft.sheet.cells(line) for line in draft.lines[:HEADER_ROWS]]
    for i, cells in enumerate(top[:-1]):
        # Further down, a word such as "form" is a heading only if what is above it is no list.
        if not all(_is_title(row, top[i + 1 :]) for row in top[:i]):
            break
        if _is_header(draft, cells, top[i + 1 :]):
            lines = draft.lines[i : i + 2]
            if top[i + 2 :] and _is_second_header(top[i + 1], top[i + 2 :]):
                # Of two rows of headings, the one that names the forms is the header.
                names_forms = set(map(plain_name, top[i + 1])) & set(_FORM_NAMES)
                draft.leave_out([lines[0] if names_forms else lines[1]], "as a second header")
            draft.set_header([next(line for line in lines if line in draft.lines)])
            return
    if len(top) == 1 and plain_name(top[0][0]) in ("form", "word"):
        draft.set_header(draft.lines[:1])
    size = next(i for i, row in enumerate(top) if not _is_title(row, top[i + 1 :]))
    draft.leave_out_above(size)
    if draft.title:
        draft.notes.append(f"{draft.sheet.name}: read as a title: {some(draft.title)}.")
    draft.set_header([])


def find_forms(draft: Draft, *, first_is_form: bool) -> None:
    """Find the one column of transcriptions, which is to be preferred to one of spellings."""
    _check_one_language(draft)
    if draft.having(Role.FORM):
        return
    texts = [c for c in draft.open() if c.values.textual]
    candidates = [c for c in texts if c.name not in _NOT_FORMS or c.values.spaced]
    # CLDF's Segments may be empty, and elsewhere a column of that name may count them.
    named = draft.named(c.name for name in _FORM_NAMES for c in texts if c.name == name)
    # LingPy's segments are "tokens", which elsewhere are counts.
    spaced = [c for c in candidates if c.values.spaced]
    phonetic = spaced or [c for c in candidates if c.values.phonetic]
    if tokens := [column for column in spaced if column.name == "tokens"]:
        candidates = tokens
    elif named and (named.name in headings.TRANSCRIPTIONS or named.values.phonetic):
        candidates = [named]
    elif named and named.name in headings.FORMS and phonetic:
        candidates = [named, *phonetic]
    elif phonetic:
        candidates = phonetic
    elif named:
        candidates = [named]
    elif first_is_form and not draft.header:
        candidates = candidates[:1]
    else:
        candidates = [c for c in candidates if not c.values.categorical] or candidates
    if not candidates:
        candidates = [c for c in draft.open() if c.name in _FORM_NAMES][:1]
    if not candidates and not draft.header:
        candidates = draft.open()[:1]
    if not candidates:
        raise UnfitError(f'{draft.sheet.name} has no column of words.\nHead one "form".')
    if len(candidates) > 1:
        raise draft.ask_which(Role.FORM, candidates)
    draft.give(Role.FORM, candidates[0])
    for column in draft.open():
        before = not draft.header and column.index < candidates[0].index
        if column.values.textual and (before or column.name in _FORM_NAMES):
            column.remark = "spellings?"


def find_counts(draft: Draft) -> None:
    counts = draft.named(c.name for n in headings.COUNTS for c in draft.open() if _is(c, n))
    if draft.give(Role.COUNT, counts):
        return
    numbers = _numbers(draft)
    if draft.header:
        numbers = [c for c in numbers if re.search("freq|count", c.name) and "log" not in c.name]
    if len(numbers) > 1:
        raise draft.ask_which(Role.COUNT, numbers)
    draft.give(Role.COUNT, next(iter(numbers), None))


def _is(column: Column, name: str) -> bool:
    return column.name == name and not column.values.spaced


def _numbers(draft: Draft) -> list[Column]:
    """Return the open columns of numbers, apart from those that only number the rows."""
    numeric = [column for column in draft.open() if column.values.numeric]
    for column in numeric:
        from_one = column.values.whole_numbers == list(range(1, len(column.values.cells) + 1))
        if column.values.numbering or (from_one and column.index == 0):
            draft.skip(column, "row numbers")
    return [column for column in numeric if column.role is None]


def _check_one_language(draft: Draft) -> None:
    column = draft.named(headings.LANGUAGES)
    if column is None:
        return
    index = column.index
    cells = ("".join(draft.sheet.cells(line)[index : index + 1]) for line in draft.lines)
    languages = list(filter(None, dict.fromkeys(cells)))
    if len(languages) > 1:
        raise draft.ask(
            f"there are words of {len(languages):,} languages ({some(languages)})",
            {
                f"{column.key} is {languages[0]}": "to use one of them",
                f"{column.key}=skip": "to take them all as one language",
            },
        )


def _is_title(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    filled = list(filter(None, cells))
    if len(below) < 2:
        return False
    sizes = [sum(map(bool, row)) for row in below]
    if len(filled) == 1 and min(sizes[2:] or sizes) > 1:
        return True
    prose = re.search(r"[^\W\d_]{4,}\W* +\S|\S +[^\W\d_]{4,}|^sep=|:$", " ".join(filled[:1]))
    phrases = sum(" " in row[0] and not Values([row[0]]).spaced for row in below)
    return bool(prose) and 4 * phrases < len(below) and not any(map(is_number, filled[1:]))


def _is_second_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A word with a slip in its number is no header: that has names, or units under no word."""
    columns = [Values([row[i] for row in below if i < len(row)]) for i in range(len(cells))]
    if not any(values.numeric for values in columns) or any(map(is_number, cells)):
        return sum(map(headings.is_known, cells)) > 1
    return not cells[0] or any(plain_name(cell) in _FORM_NAMES for cell in cells)


def _is_header(draft: Draft, cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    columns = [Values([row[i] for row in below if i < len(row)]) for i in range(len(cells))]
    over_numbers = [c for c, values in zip(cells, columns, strict=True) if values.numeric]
    if any(map(is_number, over_numbers)):
        return False
    if not cells[0] and columns[0].whole_numbers[:2] in ([0, 1], [1, 2]):
        return True  # R and pandas number the rows under no heading.
    for cell, values in zip(cells, columns, strict=True):
        pieces = (piece for form in values.filled for piece in form.split())
        if (
            values.spaced
            and " " not in cell
            and cell.isascii()
            and len(cell) > max(map(len, pieces)) + 2
        ):
            return True  # It is not spaced as the words are, and is too long for a segment.
    names = [plain_name(cell) for cell in cells if cell]
    if len(names) > 1 or over_numbers:
        known = sum(map(headings.is_known, names))
        # A dictionary has the word "form" too, but not above a heading.
        has_form = any(v.spaced and " " in c for c, v in zip(cells, columns, strict=True))
        worded = [cell for cell in over_numbers if not is_gap_mark(cell) and cell.isalpha()]
        return not has_form and (known > 1 or bool(worded) or _one_known(cells, columns))
    if len(below[0]) > len(cells) and len(below[-1]) > len(cells):
        return False
    if names[0] not in _FORM_NAMES:
        return False
    word, values = cells[-1], columns[-1]
    could_be_a_word = not values.spaced and set(material(word)) <= set("".join(values.filled))
    if could_be_a_word and names[0] not in ("form", "forms", "word", "words"):
        raise _header_or_word(draft, word)
    if word.islower() and not values.spaced:
        draft.notes.append(f'{draft.sheet.name}: "{word}" is read as a header.')
    return True


def _one_known(cells: Sequence[str], columns: Sequence[Values]) -> bool:
    """Whether a single known name heads its column, and is not an English gloss."""
    return any(
        plain_name(cell) in _FORM_NAMES
        and (values.phonetic or not any(other.phonetic for other in columns))
        for cell, values in zip(cells, columns, strict=True)
    )


def _header_or_word(draft: Draft, word: str) -> InputError:
    line = next(line for line in draft.lines if word in draft.sheet.cells(line))
    row = f"row {draft.sheet.numbers[line]}"
    return draft.ask(
        f'"{word}" could be a heading or a word',
        {f"{row}=header": "for a heading", f"{row}=data": "for a word"},
    )
