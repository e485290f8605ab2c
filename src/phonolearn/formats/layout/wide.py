"""The layout of paradigms as linguists type them, with a row for each stem: `wide_table`.

The forms in a row share material. Glosses, classes, headings and remarks do not.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest
from statistics import mean, median

from phonolearn.errors import InputError, some
from phonolearn.formats.layout import headings
from phonolearn.formats.layout.draft import HEADER_ROWS, Column, Draft, Layout, UnfitError
from phonolearn.formats.layout.evidence import Kinship, Values, kinship, material, row_likeness
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.numbers import is_number
from phonolearn.phonology.features import plain_name

WIDE = "a wide table"
# Likeness, from 0 to 1: unrelated words have about 0.2, and a stem's forms about 0.8.
_ALIKE, _UNLIKE = 0.6, 0.35
# Specificity: by chance 0.5, and for a stem's forms nearly 1.
_SPECIFIC, _BY_CHANCE = 0.85, 0.7
_NEIGHBOURS, _ROWS = 4, 12
_LABELS = (*headings.GLOSSES, *headings.SPELLINGS, "id", "item")
_NOT_FORMS = (*headings.REMARKS, *headings.CLASSES, *headings.LANGUAGES, *_LABELS)


class NotWideError(UnfitError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} has no paradigms: no two columns have forms that share a stem.\nName the "
            "columns form and morphemes; or give each stem a row and each cell a column. If it "
            'has, mark them, as in --roles "2=form,3=form". For a word list, use phonemes or '
            "phonotactics."
        )


def wide_table(draft: Draft, affixes: Collection[str]) -> Layout:
    """`affixes` are those that a model knows, whose columns may be quite empty."""
    texts = sum(Values(column).textual for column in draft.sheet.columns(draft.sample()))
    if texts < 2 and not affixes:
        raise NotWideError(draft.sheet.name)
    draft.leave_out_title()
    if _is_transposed(draft):
        draft.transpose()
    _find_header(draft, affixes)
    transcribed = any(column.name in headings.TRANSCRIPTIONS for column in draft.open())
    if transcribed and not any(headings.names_a_cell(column.heading) for column in draft.columns):
        raise NotWideError(draft.sheet.name)  # Spellings are like their transcriptions.
    _set_aside(draft, affixes)
    _find_forms(draft, affixes)
    forms = draft.having(Role.FORM)
    cited = len(forms) == 1 and (affixes or headings.names_a_cell(forms[0].heading))
    if len(forms) < 2 and not cited:
        raise NotWideError(draft.sheet.name)
    for number, column in enumerate(forms, 1):
        column.heading = column.heading or f"CELL{number}"
    names = [column.heading for column in forms]
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(
            f'{draft.sheet.place(draft.header[0])}: two columns are named "{twice[0]}".\n'
            "Give each cell its own name."
        )
    if not draft.having(Role.GLOSS):
        draft.give(Role.GLOSS, next((c for c in draft.columns if c.name in ("id", "item")), None))
    return draft.finish(WIDE, [Role.FORM, Role.GLOSS], several=Role.FORM)


def _is_transposed(draft: Draft) -> bool:
    if draft.words & {"transposed", "upright"}:
        return "transposed" in draft.words
    rows = [draft.sheet.cells(line)[: _ROWS + 1] for line in draft.lines[: _ROWS + 1]]
    columns = list(zip_longest(*rows, fillvalue=""))
    if len(rows) < 3 or len(columns) < 3:
        return False
    on_top, at_side = (
        mean(map(headings.names_a_cell, own[1:])) for own in (rows[0] * 2, columns[0])
    )
    across, down = (
        mean(row_likeness(line[1:]) or 0 for line in lines[1:]) for lines in (rows, columns)
    )
    if at_side > 0.5 >= on_top and down > across:
        return True
    # Long affixes make a column's forms alike too, but stems are seldom fewer than cells.
    margin = 0.25 if len(draft.lines) > len(draft.sheet.cells(draft.lines[0])) else 0.05
    by_headings = at_side > 0.5 >= on_top and down >= _UNLIKE
    if by_headings or (on_top < 0.3 and down >= _UNLIKE and down > across + margin):
        raise draft.ask(
            "the stems could run down the table or across it",
            {"transposed": "if each stem has a column", "upright": "if each stem has a row"},
        )
    return False


def _find_header(draft: Draft, affixes: Collection[str]) -> None:
    lines = draft.ruled_header()
    if lines is None:
        lines = []
        for line in draft.lines[:2]:
            if draft.ruling(line) == "data" or not _is_header(
                draft, line, affixes, first=not lines
            ):
                break
            lines.append(line)
    rows = [draft.sheet.cells(line) for line in lines]
    names = rows[0] if rows else []
    if len(rows) > 1:
        names = _joined(draft, rows[0], rows[1], lines[1])
    draft.set_header(lines, names)
    plain = [[plain_name(cell) for cell in row] for row in rows]
    again = [
        line
        for line in draft.lines
        if len(draft.lines) < 20_000 and list(map(plain_name, draft.sheet.cells(line))) in plain
    ]
    if again:
        draft.leave_out(again, "")
    if not lines:
        draft.notes.append(
            f"{draft.sheet.name} has no header, so its cells are numbered. If its first row is "
            f'one, say --roles "row {draft.sheet.numbers[draft.lines[0]]}=header".'
        )


def _is_header(draft: Draft, line: int, affixes: Collection[str], *, first: bool) -> bool:
    cells = draft.sheet.cells(line)
    filled = [cell for cell in cells if material(cell)]
    below = [draft.sheet.cells(other) for other in draft.lines[:HEADER_ROWS] if other > line]
    if not below:
        return first and bool(filled)
    if not filled:  # Cells may be numbered, as persons and noun classes are.
        return first and any(map(is_number, cells))
    # A capital or digit that no form has makes a cell a name, as in NOM.SG or C1.
    in_forms = set("".join(cell for row in below for cell in row[1:]))
    named = [
        cell in affixes
        or headings.is_known(cell)
        or headings.names_a_cell(cell)
        or any((c.isupper() or c.isdecimal()) and c not in in_forms for c in cell)
        for cell in filled
    ]
    if 2 * sum(named) > len(named) or (first and plain_name(cells[0]) == "gloss"):
        return True
    own = row_likeness(cells) or 0.0
    usual = median(row_likeness(row) or 0.0 for row in below)
    alike = own >= min(_ALIKE, 0.85 * usual)
    if not first:
        lacks_gloss = not cells[0] and all(row[0] for row in below)
        return lacks_gloss and not alike and not _has_affixes(cells, below)
    # Headings may be alike too, as nominativo and genitivo are, but not in the language's way.
    affixed, foreign = _has_affixes(cells, below), _is_foreign(cells, below)
    phonetic = Values(filled).phonetic
    if not phonetic and all(Values(row).phonetic for row in below) and len(below) > 2:
        foreign = True
    if (phonetic and not any(named[1:])) or (
        not foreign and ((affixed and own >= _UNLIKE) or (alike and affixed is None))
    ):
        return False
    if not affixed and (any(named) or not cells[0] or foreign or own < _UNLIKE):
        return True
    row = f"row {draft.sheet.numbers[line]}"
    raise draft.ask(
        f"{row} ({some(filled, 4)}) could be a header or a stem's forms",
        {f"{row}=header": "if it names the cells", f"{row}=data": "if it has forms"},
    )


def _has_affixes(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool | None:
    """Whether a row's cells begin and end as most of those below them do, if most do alike."""
    agreements = []
    for cell, *column in zip_longest(cells, *below, fillvalue=""):
        (first, last), form = Values(column).edges, material(cell)
        if form and (first or last):
            agreements.append(form.startswith(first) and form.endswith(last))
    return 2 * sum(agreements) > len(agreements) if agreements else None


def _is_foreign(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has far more letters that its columns otherwise lack than any other row has."""
    alphabets = [set("".join(map(material, row[1:-1] or row[1:]))) for row in (cells, *below)]
    having = Counter(letter for letters in alphabets for letter in letters)
    own, *others = (sum(having[letter] == 1 for letter in letters) for letters in alphabets)
    return own > max(others) + 1


def _joined(draft: Draft, top: Sequence[str], second: Sequence[str], line: int) -> list[str]:
    """Return the headings of two rows. A merged cell on top stands over several below."""
    pairs = list(zip_longest(top, second, fillvalue=""))
    over = [upper for upper, lower in pairs if lower]
    if all(over) and len(set(over)) == len(over):
        draft.notes.append(f"{draft.sheet.place(line)} is a second header, and is not used.")
        return list(top)
    names, spanning = [], ""
    for upper, lower in pairs:
        spanning = upper or spanning
        names.append(".".join(filter(None, [spanning, lower])) if lower else upper)
        if not lower:
            spanning = ""
    return names


def _set_aside(draft: Draft, affixes: Collection[str]) -> None:
    """Give their roles to the columns that are plainly not forms."""
    draft.give(Role.GLOSS, draft.named(c.name for n in _LABELS for c in _texts(draft, n)))
    draft.give(Role.GLOSS, next((c for c in draft.open() if c.values.quoted), None))
    slashed = [column for column in draft.open() if column.values.slashed]
    all_slashed = len(slashed) >= sum(column.values.textual for column in draft.open()) - 1 > 0
    for column in draft.open():
        values = column.values
        if _is_cell_of(column, affixes):
            continue
        if column.name in headings.UNDERLYING or (column in slashed and not all_slashed):
            draft.skip(column, "underlying forms: to use them, pass this file as --underlying too")
        elif values.numeric or not values.filled:
            draft.skip(column, "row numbers" if values.numbering else "")
        elif column.name in _NOT_FORMS or len(set(values.filled)) == 1 < len(values.filled) - 1:
            draft.skip(column, "remarks")


def _texts(draft: Draft, name: str) -> list[Column]:
    return [c for c in draft.open() if c.name == name and not c.values.numeric]


def _is_cell_of(column: Column, affixes: Collection[str]) -> bool:
    parts = [part.strip() for part in headings.JOINS.split(column.heading)]
    known = any(part in affixes for part in [*parts, ".".join(filter(None, parts))])
    return known or (bool(affixes) and column.name in ("stem", "root"))


def _find_forms(draft: Draft, affixes: Collection[str]) -> None:
    for column in draft.open():
        if _is_cell_of(column, affixes):
            column.role = Role.FORM
    group = sorted([*draft.having(Role.FORM), *draft.open()], key=lambda column: column.index)
    best = {column: _best_kinship(column, group) for column in draft.open()}
    verdicts = {column: _is_form(column, best, group) for column in draft.open()}
    for column, verdict in verdicts.items():
        if verdict:
            column.role = Role.FORM
    for column in draft.open():
        if verdicts[column] is None and draft.having(Role.FORM):
            role = "skip" if draft.having(Role.GLOSS) else "gloss"
            raise draft.ask(
                f"{column} ({some(column.values.filled[:3])}) is only a little like the forms",
                {
                    f"{column.key}=form": "if it is a cell of the paradigm",
                    f"{column.key}={role}": "if it has glosses or spellings",
                },
            )
        if not column.values.categorical and not draft.having(Role.GLOSS):
            draft.give(Role.GLOSS, column)
            if column.heading:
                draft.notes.append(
                    f"{draft.sheet.name}: {column} is read as glosses, not as forms."
                )
        else:
            draft.skip(column, "unlike the forms")


def _best_kinship(column: Column, group: Sequence[Column]) -> Kinship | None:
    others = sorted(
        (c for c in group if c is not column), key=lambda c: abs(c.index - column.index)
    )
    found = (kinship(column.values.cells, other.values.cells) for other in others[:_NEIGHBOURS])
    return max(filter(None, found), key=sum, default=None)


def _is_form(
    column: Column, best: dict[Column, Kinship | None], group: Sequence[Column]
) -> bool | None:
    """Return None if the evidence points both ways."""
    own, named = best[column], headings.names_a_cell(column.heading)
    others = [other for other in group if other is not column]
    if own is None:  # No row has this cell and another.
        return named or (bool(others) and column.values.phonetic) or None
    if column.values.categorical and mean(map(len, column.values.filled)) < 3 and not named:
        return False
    if any(is_number(cell) for cell in column.values.filled[:1]) and own.likeness < _UNLIKE:
        return False
    if named and (own.likeness >= _UNLIKE or len(column.values.filled) < 3):
        return True
    # An English gloss or a spelling is a little like the forms, but they are far more alike.
    rest = [kin.likeness for other in others if (kin := best.get(other))]
    spelt = not column.values.phonetic and any(other.values.phonetic for other in others)
    outsider = len(rest) > 1 and own.likeness < 0.8 * median(rest)
    outsider = outsider and column is group[0] and not column.values.phonetic
    if len(column.values.ipa_letters) == 1 and spelt:
        outsider = outsider or any(len(other.values.ipa_letters) > 2 for other in others)
    if spelt and any(other.values.spaced for other in others):
        return False
    if own.likeness >= _ALIKE and not outsider:
        return True
    if own.likeness < _UNLIKE or own.specificity < _BY_CHANCE:
        return (
            None if named or (column.values.phonetic and not column.values.categorical) else False
        )
    if own.specificity >= _SPECIFIC and not spelt and not outsider:
        return True
    return None
