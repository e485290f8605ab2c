"""The second step in reading tableaux from rows and columns: `read_rows`, by their layout."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from unicodedata import normalize

import numpy as np

from phonolearn.arrays import Floats, Ints, Numbering, add_by, runs
from phonolearn.data.tableaux import MAX_CONSTRAINTS, Tableaux
from phonolearn.errors import InputError, TooLargeError, some
from phonolearn.formats.layout.draft import Layout
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.reader import NOT_TEXT, Reader
from phonolearn.formats.sources import UNDECODED
from phonolearn.formats.tableaux.marks import Body

_GUARDED = re.compile(r"^'(?='*[-=+@])")


def read_rows(reader: Reader, layout: Layout) -> Tableaux:
    body, name = Body(layout), layout.sheet.name
    names, abbreviations = _names(layout)
    counts, totals = body.frequencies(Role.COUNT), body.frequencies(Role.INPUT_COUNT)
    violations = body.violations()
    inputs, outputs = body.cells[Role.INPUT], body.cells[Role.OUTPUT]
    parses = body.cells.get(Role.PARSE)
    if layout.sheet.separator in (",", ";"):
        inputs, outputs, names, abbreviations = map(
            _unguarded, (inputs, outputs, names, abbreviations)
        )
    kept = _good_rows(reader, body, inputs, outputs, counts, violations)
    rows = [layout.sheet.numbers[body.lines[row]] for row in kept]
    if len(kept) < len(inputs):
        inputs, outputs = [inputs[row] for row in kept], [outputs[row] for row in kept]
        parses = parses and [parses[row] for row in kept]
        counts, totals, violations = counts[kept], totals[kept], violations[kept]

    tableau = _tableau_of(reader, name, rows, inputs, parses or outputs)
    output = _output_of(tableau, outputs) if parses else np.arange(len(outputs))
    order = np.lexsort((output, tableau))
    candidate_starts = runs(output[order])
    firsts = order[candidate_starts[:-1]]
    output_starts = runs(tableau[firsts])
    counts = _once(name, rows, counts, order, candidate_starts, "the parses of one output")
    if Role.INPUT_COUNT in body.cells:
        starts = candidate_starts[output_starts]
        totals = _once(name, rows, totals, order, starts, "the rows of one input")
        sums = add_by(tableau[firsts], counts, len(totals))
        counts = counts * (totals / np.where(sums > 0, sums, 1))[tableau[firsts]]
    if violations.max() <= 0 and violations.any() and "rewards" not in layout.words:
        violations = 0.0 - violations
        reader.note(
            f"{name}: no mark is above 0, so -1 is read as one violation, as in Harmonic Grammar. "
            "If they are rewards, say --roles rewards."
        )
    # A slip in an input's label would split its tableau, and the fit would go on without a sign.
    if lone := firsts[output_starts[:-1][np.diff(output_starts) == 1]].tolist():
        where = some(str(rows[row]) for row in lone)
        reader.note(f"{name}: an input has only one output, so check its spelling: row {where}.")
    return Tableaux(
        name,
        names,
        abbreviations,
        [inputs[row] for row in firsts[output_starts[:-1]].tolist()],
        output_starts,
        [outputs[row] for row in firsts.tolist()],
        counts,
        candidate_starts,
        parses and [parses[row] for row in order.tolist()],
        violations[order] if (np.diff(order) < 0).any() else violations,
    )


def check_names(names: list[str], places: list[str]) -> None:
    if len(names) > MAX_CONSTRAINTS:
        raise TooLargeError(
            f"{places[MAX_CONSTRAINTS]}: past the limit of {MAX_CONSTRAINTS:,} constraints."
        )
    for i, (name, place) in enumerate(zip(names, places, strict=True)):
        if not name or name in names[:i]:
            problem = f'two constraints are named "{name}"' if name else "a constraint has no name"
            raise InputError(f"{place}: {problem}.\nGive each its own.")
        if UNDECODED in name:
            raise InputError(f"{place}: {NOT_TEXT}")


def _names(layout: Layout) -> tuple[list[str], list[str]]:
    """Return the constraints' names, and their abbreviations from any second header."""
    sheet, columns = layout.sheet, layout.having(Role.CONSTRAINT)
    names = [column.heading for column in columns]
    check_names(names, [sheet.place(layout.header[0], column.index) for column in columns])
    if len(layout.header) == 1:
        return names, names
    short = dict(enumerate(sheet.cells(layout.header[1])))
    return names, [short.get(column.index) or column.heading for column in columns]


def _good_rows(
    reader: Reader,
    body: Body,
    inputs: list[str],
    outputs: list[str],
    counts: Floats,
    violations: Floats,
) -> Sequence[int]:
    """Return the rows that are candidates. Each is given the labels that it needs, in place."""
    kept: Sequence[int] = range(len(inputs))
    if Role.PARSE in body.cells:
        kept = _fill_in(body, inputs, outputs, counts, violations)
    remedy = "is missing.\nGive it a label, such as ∅, or remove the row."
    if not kept:
        raise InputError(f"{body.place(0, Role.PARSE)}: the parse {remedy}")
    if not inputs[kept[0]]:
        raise InputError(f"{body.place(kept[0], Role.INPUT)}: the input {remedy}")
    if "" in outputs or UNDECODED in "".join(inputs + outputs):
        for row in kept:
            if not outputs[row]:
                body.blame(row, Role.OUTPUT, f"the candidate {remedy}")
            if UNDECODED in inputs[row] + outputs[row]:
                body.blame(row, None, NOT_TEXT)
    sheet = body.layout.sheet
    faults = [(sheet.numbers[body.lines[row]], fault) for row, fault in body.faults.items()]
    reader.refuse_or_skip(sheet.name, faults, total=len(kept))
    if not faults:
        return kept
    for row, below in pairwise(kept):
        if row in body.faults and not inputs[below]:
            inputs[below] = inputs[row]
    return [row for row in kept if row not in body.faults]


def _fill_in(
    body: Body, inputs: list[str], outputs: list[str], counts: Floats, violations: Floats
) -> list[int]:
    """Give each parse the labels of the rows above it. Returns the rows with a parse."""
    parses, kept = body.cells[Role.PARSE], list[int]()
    waiting_input, output, count, start = "", "", 0.0, 0
    for row in range(len(parses) + 1):
        ends = row == len(parses)
        if ends or outputs[row] or inputs[row]:
            if output and (not kept or kept[-1] < start):
                body.blame(start, Role.OUTPUT, f'"{output}" has no parse.\nAdd a row for one.')
            if ends:
                break
            output, count, start = outputs[row], counts[row], row
        waiting_input = inputs[row] or waiting_input
        if parses[row] or violations[row].any():
            inputs[row], outputs[row], counts[row] = waiting_input, output, counts[row] or count
            parses[row], waiting_input = parses[row] or output, ""
            kept.append(row)
    return kept


def _tableau_of(
    reader: Reader, name: str, rows: Sequence[int], inputs: list[str], candidates: list[str]
) -> Ints:
    """Number the tableaux. A label starts one, unless it carries on with the same input."""
    starts = [row for row, label in enumerate(inputs) if label]
    every_row = 2 * len(starts) > len(inputs) + len(set(inputs))
    if every_row:
        starts = list(_trials(starts, inputs, candidates))
    open_now: dict[str, tuple[int, set[str]]] = {}
    remarks: dict[str, list[int]] = defaultdict(list)
    numbers, tableaux, previous = [], 0, ""
    for start, end in pairwise([*starts, len(inputs)]):
        label, own = normalize("NFC", inputs[start]), candidates[start:end]
        number, seen = open_now.get(label, (-1, set()))
        continues = number >= 0 and seen.isdisjoint(own) and (every_row or previous == label)
        blocks = max(len(own), len(seen)) > 1 and len(starts) < len(inputs)
        if continues and not every_row and blocks:
            raise InputError(
                f'{name}, row {rows[start]}, column 1: "{label}" is repeated, so these candidates '
                "may start a tableau or continue one.\nRename the input, or leave the cell empty."
            )
        if not continues:
            if number >= 0:
                remarks["an input that comes again starts a new tableau"].append(start)
            number, seen, tableaux = tableaux, set(), tableaux + 1
            open_now[label] = number, seen
        elif previous != label:
            remarks["an input that comes again adds to its earlier tableau"].append(start)
        if len(set(own)) < len(own):
            first = {one: i for i, one in reversed(list(enumerate(own)))}
            again = [start + i for i, one in enumerate(own) if first[one] < i]
            remarks["a candidate stands twice in its tableau, and counts twice"] += again
        seen.update(own)
        numbers.append(number)
        previous = label
    for remark, where in remarks.items():
        reader.note(f"{name}: {remark}: row {some(str(rows[row]) for row in where)}.")
    return np.array(numbers).repeat(np.diff([*starts, len(inputs)]))


def _trials(labelled: list[int], inputs: list[str], candidates: list[str]) -> Iterator[int]:
    """Yield where each run of rows with one input starts, and where it lists them all again."""
    starts = labelled[:1] + [b for a, b in pairwise(labelled) if inputs[a] != inputs[b]]
    for start, end in pairwise([*starts, len(inputs)]):
        distinct = set(candidates[start:end])
        size = len(distinct)
        blocks = range(start, end, size)
        repeats = 1 < size < end - start and all(
            set(candidates[row : min(row + size, end)]) == distinct for row in blocks
        )
        yield from blocks if repeats else [start]


def _output_of(tableau: Ints, outputs: list[str]) -> Ints:
    labels: dict[str, int] = {}
    label = np.array([labels.setdefault(output, len(labels)) for output in outputs])
    return Numbering().of_matrix(np.column_stack((tableau, label)))[0]


def _once(
    name: str, rows: Sequence[int], counts: Floats, order: Ints, starts: Ints, what: str
) -> Floats:
    """Return each group's frequency, which stands once or is the same on each of its rows."""
    own = counts[order]
    most: Floats = np.maximum.reduceat(own, starts[:-1])
    differs = (own != most.repeat(np.diff(starts))) & (own != 0)
    if differs.any():
        raise InputError(
            f"{name}, row {rows[order[differs.argmax()]]}: {what} have different frequencies.\n"
            "Give each of them the same one."
        )
    return most


def _unguarded(labels: list[str]) -> list[str]:
    """Remove the apostrophe that keeps a spreadsheet from taking -ta for a formula."""
    return [_GUARDED.sub("", label) if label[:1] == "'" else label for label in labels]
