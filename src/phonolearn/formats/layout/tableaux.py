"""The layout of tableaux in rows and columns: `tableau_sheet`.

It serves OTSoft, OT-Help, maxent.ot, HGR, GLaPL, Prickett and Pater's files, and workbooks.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np

from phonolearn.errors import InputError
from phonolearn.formats.layout import headings
from phonolearn.formats.layout.draft import HEADER_ROWS, Column, Draft, Layout, UnfitError
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.numbers import is_number
from phonolearn.phonology.features import plain_name

_INPUTS = ("input", "inputs", "ur", "underlying", "underlyingform")
_CANDIDATES = ("output", "outputs", "candidate", "candidates", "cand")
_OVERT = ("sr", "surface", "overt", "surfaceform")
_COUNTS = (
    *("frequency", "freq", "count", "counts", "obsprob", "probability", "prob", "winner"),
    *("tokens", "optimal", "optimum"),
)
_WEAK_COUNTS = ("p", "n", "observed", "obs")
_INPUT_COUNTS = ("tabprob", "tableaufrequency", "inputfrequency")
_NUMBERINGS = (
    *headings.NUMBERINGS,
    "x",
    "trial",
    "tableau",
    "tableauid",
    "inputid",
    "subject",
    "speaker",
    "participant",
)
_WORKED_OUT = re.compile(
    r"e?h|exp[hx]?|z|(log|ln)?p|prob(ability)?|harmony(score)?|maxent(value)?|score|ll"
    r"|(pred(icted)?|obs(erved)?|expected)(p|prob|probability)?|error|(log)?lik(elihood)?"
)
_CONSTRAINT = re.compile(r"(?i)\*|max|dep|id(ent)?\b|ident|no[^t]|agree|align|onset|parse|faith")
WINNER_MARKS = ("☞", "→", "=>", "✓", "✔")
_LETTER = re.compile(r"\(?[a-z][.)]")
_MARKS = re.compile(r"[-+−\d.,*∗! ]*(e[-+]?\d+)?|#.*[!?A]")
_ROLES = [Role.INPUT, Role.OUTPUT, Role.PARSE, Role.COUNT, Role.INPUT_COUNT, Role.CONSTRAINT]


def tableau_sheet(draft: Draft) -> Layout:
    _leave_out_options(draft)
    _find_header(draft)
    # A stray cell past the table makes a bad row, and not a column.
    while draft.columns and not draft.columns[-1].heading and _is_sparse(draft.columns[-1]):
        draft.columns.pop()
    for column in draft.open():
        filled = set(filter(None, column.values.cells))
        if len(filled) > 1 and all(map(_LETTER.fullmatch, filled)):
            draft.skip(column, "candidates' letters")
        elif filled and filled <= set(WINNER_MARKS):
            draft.give(Role.COUNT, column)
    _find_labels(draft)
    _find_counts(draft)
    for column in draft.open():
        if not (column.heading or any(column.values.cells)):
            draft.skip(column)
        elif _is_text(column):
            draft.skip(column, "labels")
        elif _only_numbers_rows(draft, column):
            draft.skip(column, "row numbers")
    _set_aside_working(draft)
    for column in draft.open():
        if not column.heading:
            raise InputError(
                f"{draft.sheet.place(draft.header[0], column.index)}: a constraint has no name.\n"
                f'Give it one, or leave it out with --roles "{column.key}=skip".'
            )
        before = draft.columns[column.index - 1]
        set_off = not (before.heading or any(before.values.cells)) and before.role == Role.SKIP
        if set_off and draft.having(Role.CONSTRAINT) and not _CONSTRAINT.match(column.heading):
            raise _ask_about(draft, column, "stands apart from the other constraints")
        column.role = Role.CONSTRAINT
    if not draft.having(Role.CONSTRAINT):
        raise UnfitError(f"{draft.sheet.name} has no constraints.\nAdd a column for each.")
    return draft.finish("tableaux", _ROLES, several=Role.CONSTRAINT)


def _leave_out_options(draft: Draft) -> None:
    """OT-Help has comments, and options after its tableaux."""
    lines = draft.sheet.lines
    special = [i for i in draft.lines if "/**" in lines[i] or lines[i][0] == "["]
    ends = [i for i in special if draft.sheet.cells(i)[0].lower() == "[end of tableaux]"]
    if ends:
        draft.leave_out(range(ends[0] + 1, len(lines)), "as OT-Help's options")
    draft.leave_out([*ends, *(i for i in special if "/**" in lines[i])], "")


def _find_header(draft: Draft) -> None:
    """A title is too short to be the header, which has a constraint after the labels."""
    sheet, lines = draft.sheet, draft.ruled_header()
    if not lines:
        top = draft.lines[:HEADER_ROWS]
        named = (line for line in top if not all(map(_MARKS.fullmatch, sheet.cells(line)[3:])))
        first = next(named, None)
        if first is None:
            raise UnfitError(
                f"{sheet.name}: no row names the constraints.\nHead the columns input, output and "
                "frequency, and then a column for each constraint; or, with only inputs and "
                "outputs, give a --grammar."
            )
        lines = [first]
        for line in [line for line in top if line > first][:2]:
            if not _continues_header(sheet.cells(line), sheet.cells(first)):
                break
            names = [cell for cell in sheet.cells(line)[3:] if cell]
            if all(map(is_number, names)) and draft.ruling(line) != "data":
                draft.leave_out([line], "as weights")
            elif len(lines) == 1 and not all(map(_MARKS.fullmatch, names)):
                lines.append(line)
    draft.set_header(lines)


def _continues_header(cells: list[str], header: list[str]) -> bool:
    """Prickett and Pater give an input a row to itself, and that has nothing further right."""
    margin = next(i for i, cell in enumerate(header) if cell)
    names = [plain_name(cell) for cell in header]
    places = [i for i, name in enumerate(names) if name in (*_CANDIDATES, *_OVERT)]
    candidate = places[0] if places else max(1, margin - 2)
    if len(cells) <= max(3, candidate):
        return False
    return not cells[candidate] or cells[candidate] == header[candidate]


def _find_labels(draft: Draft) -> None:
    """Go by the headings if there are some, or else by place."""
    given, candidate, overt = map(draft.named, (_INPUTS, _CANDIDATES, _OVERT))
    if (given or draft.having(Role.INPUT)) and (candidate or overt or draft.having(Role.OUTPUT)):
        draft.give(Role.INPUT, given)
        # GLaPL's candidates are parses, if it has surface forms too.
        if candidate and overt and _is_text(overt) and not draft.having(Role.OUTPUT):
            draft.give(Role.PARSE, candidate)
            candidate = overt
        draft.give(Role.OUTPUT, candidate or overt)
    else:
        filled = [column for column in draft.open() if column.heading or any(column.values.cells)]
        if len(filled) > 2 and filled[0].values.numbering and _is_text(filled[2]):
            draft.skip(filled.pop(0), "row numbers")
        for role in (Role.INPUT, Role.OUTPUT):
            if not draft.having(role) and filled:
                filled.pop(0).role = role
    if not draft.having(Role.OUTPUT):
        raise UnfitError(f"{draft.sheet.name} has no candidates.\nAdd a column for them.")
    # Parse is also a constraint, so its values must be labels.
    parses = [c for c in draft.open() if c.name in ("hidden", "hr", "parse")]
    draft.give(Role.PARSE, next((c for c in parses if c.name != "parse" or _is_text(c)), None))


def _find_counts(draft: Draft) -> None:
    draft.give(Role.INPUT_COUNT, draft.named(_INPUT_COUNTS))
    after = draft.having(Role.OUTPUT)[0].index
    rest = [c for c in draft.open() if c.index > after and not (c.heading and _is_text(c))]
    # Further right, "probability" may well be what a workbook has predicted.
    by_place = rest[0] if rest else None
    named = draft.named(_COUNTS)
    stands_alone = by_place and (not by_place.heading or by_place.name in _WEAK_COUNTS)
    if draft.give(Role.COUNT, by_place if stands_alone else named) or by_place is None:
        return
    place = draft.sheet.place(draft.header[0], by_place.index, by_place.heading)
    if _CONSTRAINT.match(by_place.heading):
        raise InputError(
            f"{place} looks like a constraint, but this column is for frequencies.\n"
            "Add a column for them, which may be left blank for predictions."
        )
    values = _numbers(by_place)
    winners = np.bincount(_tableau_of(draft), values)
    if not (values.max() > 5 or (values % 1).any() or set(winners) <= {0, 1}):
        raise InputError(
            f"{place} could be frequencies or a constraint.\nFor frequencies, say --roles "
            f'"{by_place.key}=count". Otherwise add a column for them.'
        )
    by_place.role = Role.COUNT
    draft.notes.append(f"{place} is read as the frequency.")


def _only_numbers_rows(draft: Draft, column: Column) -> bool:
    """Id is also a constraint, so the values decide."""
    numbers, tableau = column.values.whole_numbers, _tableau_of(draft)
    if not numbers or column.heading.startswith("*"):
        return False
    pairs = groupby(zip(tableau, numbers, strict=True), key=lambda pair: pair[0])
    groups = [[number for _, number in group] for _, group in pairs]
    distinct = len(set(numbers)) == len(numbers)
    if column.name in _NUMBERINGS or not column.heading:
        for_tableaux = all(len(set(own)) == 1 for own in groups) and min(numbers) > 0
        if for_tableaux or (distinct and len(numbers) > 2 and max(numbers) > 2):
            return True
        doubtful = all(own == list(range(1, len(own) + 1)) for own in groups)
    else:
        doubtful = column.values.numbering and len(groups) > 1 and numbers == sorted(numbers)
        doubtful = doubtful and not _CONSTRAINT.match(column.heading)
    if doubtful and column.heading:
        raise _ask_about(draft, column, "could be a constraint, or could number the rows")
    return doubtful


def _set_aside_working(draft: Draft) -> None:
    """Leave out the last columns, if a workbook or maxent.ot has worked out its results there."""
    columns = draft.open()
    working: list[Column] = []
    while len(columns) > 1 and _WORKED_OUT.fullmatch(columns[-1].name):
        working.insert(0, columns.pop())
    inner = [c for c in columns if _WORKED_OUT.fullmatch(c.name) and (_numbers(c) % 1).any()]
    fractions = [bool((_numbers(column) % 1).any()) for column in working]
    for column, after_fractions in zip(working, accumulate(fractions, max), strict=True):
        # Harmony is also a constraint, but as a score it is a weighted sum of the others.
        if after_fractions or _is_weighted_sum(column, columns):
            inner.append(column)
        elif any(fractions):
            raise _ask_about(draft, column, "could be a constraint, or worked out from the others")
    for column in inner:
        draft.skip(column, "worked out")


def _is_weighted_sum(column: Column, others: Sequence[Column]) -> bool:
    marks, score = np.column_stack(list(map(_numbers, others))), _numbers(column)
    weights, _, rank, _ = np.linalg.lstsq(marks, score)
    several = np.count_nonzero(weights.round(6)) > 1
    return bool(several and rank < marks.any(axis=1).sum() and np.allclose(marks @ weights, score))


def _ask_about(draft: Draft, column: Column, doubt: str) -> InputError:
    choices = {f"{column.key}=constraint": "to weight it", f"{column.key}=skip": "to leave it out"}
    return draft.ask(f"{column} {doubt}", choices)


def _is_sparse(column: Column) -> bool:
    return not column.ruled and 2 * sum(map(bool, column.values.cells)) < len(column.values.cells)


def _is_text(column: Column) -> bool:
    """A stray letter among marks is a slip, to be reported; a column of words is not."""
    cells = [cell for cell in column.values.cells if cell and cell not in ("TRUE", "FALSE")]
    words = sum(_MARKS.fullmatch(cell) is None for cell in cells)
    needed = 1 if column.name in (*headings.GLOSSES, *headings.REMARKS) else 2
    is_constraint = column.name != "parse" and _CONSTRAINT.match(column.heading)
    return words >= needed and 2 * words > len(cells) and not is_constraint


def _numbers(column: Column) -> np.ndarray:
    """Return rough values, which are only evidence."""
    cells = (cell.replace(",", ".").replace("−", "-") for cell in column.values.cells)
    plain = re.compile(r"-?\d{1,12}(\.\d+)?(e-?\d{1,2})?", re.IGNORECASE)
    return np.array([float(c) if plain.fullmatch(c) else c.count("*") for c in cells])


def _tableau_of(draft: Draft) -> list[int]:
    numbers, current, number = [], "", 0
    for label in draft.having(Role.INPUT)[0].values.cells:
        if label and label != current:
            current, number = label, number + 1
        numbers.append(number)
    return numbers
