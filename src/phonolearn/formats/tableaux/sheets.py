"""Tableaux in rows and columns, as OTSoft, maxent.ot, HGR and Prickett have them: `read_grid`."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from phonolearn.arrays import Floats, Ints, Numbering, runs
from phonolearn.errors import InputError, TooLargeError, some, warn
from phonolearn.formats.tableaux.grid import Grid
from phonolearn.learners.tableaux import MAX_CONSTRAINTS, Tableaux
from phonolearn.phonology.features import plain_name

_ROLES = {
    "input": ("input", "inputs", "ur", "underlying"),
    "output": ("output", "outputs", "candidate", "candidates", "sr", "surface", "overt"),
    "count": ("frequency", "freq", "count", "counts", "probability", "prob", "winner", "tokens"),
    "parse": ("hidden", "hr", "parse"),
}
_WEAK_COUNTS = ("p", "n", "observed", "obs")
_WORKED_OUT = ("h", "eh", "z", "p", "harmony", "maxent", "predicted", "observed", "error", "logp")
_GUARDED = re.compile(r"^'(?='*[-=+@])")


class _Header(NamedTuple):
    body: Grid
    """With the columns input, output, perhaps parse, count, and then the constraints."""
    hidden: bool
    constraints: list[str]
    abbreviations: list[str]


def has_header(grid: Grid) -> bool:
    return _header_line(grid) is not None


def read_grid(grid: Grid) -> Tableaux:
    body, hidden, names, abbreviations = _read_header(_without_notes(grid))
    if not body.lines:
        raise InputError(f"{grid.name} has a header but no candidates.\nAdd a row for each.")
    (inputs, outputs, *parses, frequencies), rests = body.split(3 + hidden)
    counts = body.numbers(frequencies, 2 + hidden, ["frequency"], marks=False)[:, 0]
    violations = body.numbers(rests, 3 + hidden, names, marks=True)
    if counts.min() < 0:
        line = int(counts.argmin())
        raise InputError(
            f"{body.place(line, 2 + hidden)}: the frequency is negative.\nUse 0 or more."
        )
    if grid.separator in (",", ";"):
        inputs, outputs, names, abbreviations = map(
            _unguarded, (inputs, outputs, names, abbreviations)
        )
    if hidden:
        kept = _fill_in(body, inputs, outputs, parses[0], counts, violations)
        inputs, outputs, parses[0] = (
            [column[i] for i in kept] for column in (inputs, outputs, parses[0])
        )
        body, counts, violations = body.keep(kept), counts[kept], violations[kept]
    for column, missing in enumerate(
        [None if inputs[0] else 0, outputs.index("") if "" in outputs else None]
    ):
        if missing is not None:
            raise InputError(
                f"{body.place(missing, column)}: the {['input', 'candidate'][column]} is missing.\n"
                "Give it a label, such as ∅, or remove the row."
            )

    tableau = _tableau_of(body, inputs, parses[0] if hidden else outputs)
    output = _output_of(tableau, outputs) if hidden else np.arange(len(outputs))
    order = np.lexsort((output, tableau))
    candidate_starts = runs(output[order])
    firsts = order[candidate_starts[:-1]]
    output_starts = runs(tableau[firsts])
    _check_repeated(body, counts, order, candidate_starts)
    data = Tableaux(
        grid.name,
        names,
        abbreviations,
        [inputs[row] for row in firsts[output_starts[:-1]].tolist()],
        output_starts,
        [outputs[row] for row in firsts.tolist()],
        np.maximum.reduceat(counts[order], candidate_starts[:-1]),
        candidate_starts,
        [parses[0][row] for row in order.tolist()] if hidden else None,
        violations[order] if (np.diff(order) < 0).any() else violations,
    )
    # A slip in an input's label would split its tableau, and the fit would go on without a sign.
    if lone := firsts[output_starts[:-1][np.diff(output_starts) == 1]].tolist():
        where = some(str(body.rows[row]) for row in lone)
        warn(f"{grid.name}: an input has only one output, so check its spelling: row {where}.")
    return _without_sums(data)


def _without_notes(grid: Grid) -> Grid:
    """Drop OT-Help's comments, and the options that follow its tableaux."""
    notes = [i for i, line in enumerate(grid.lines) if "/**" in line or line[0] == "["]
    ends = [i for i in notes if grid.cells(i)[0].lower() == "[end of tableaux]"]
    comments = {i for i in notes if "/**" in grid.lines[i]}
    if ends and ends[0] + 1 < len(grid.lines):
        warn(f"{grid.place(ends[0] + 1)}: OT-Help's options are not used.")
    if not ends and not comments:
        return grid
    return grid.keep([i for i in range(min(ends, default=len(grid.lines))) if i not in comments])


def _header_line(grid: Grid) -> int | None:
    """A title is too short to be the header, which has a constraint after three other cells."""
    for line in range(min(50, len(grid.lines))):
        cells = grid.cells(line)
        if len(cells) > 3 and not all(map(_is_number, cells[3:])):
            return line
    return None


def _read_header(grid: Grid) -> _Header:
    line = _header_line(grid)
    if line is None:
        raise InputError(
            f"{grid.name}: no row names the constraints.\nHead the columns input, output and "
            "frequency, and then a column for each constraint."
        )
    if any(len(grid.cells(above)) > 3 for above in range(line)):
        warn(f"{grid.place(line)} is read as the header, and the rows above it are not used.")
    grid = grid.keep(range(line, len(grid.lines))) if line else grid
    roles, width = _roles(grid), len(grid.cells(0))
    columns = list(roles.values())
    if columns != list(range(len(columns))):
        others = [
            i for i in range(width) if i not in columns and (i > max(columns) or grid.cells(0)[i])
        ]
        if (early := [i for i in others if i < max(columns)]) and early != others:
            raise InputError(
                f"{grid.place(0, early[0], grid.cells(0)[early[0]])} stands among the labels.\n"
                "Remove it, or move it to their right if it is a constraint."
            )
        grid = grid.rearranged([*columns, *others])

    first = len(columns)
    names = short = [name or "" for name in grid.cells(0)[first:]]
    start = 1
    if len(grid.lines) > 1 and _is_second_header(grid.cells(1), grid.cells(0), first):
        second, start = grid.cells(1)[first:], 2
        if all(map(_is_number, second)):
            warn(f"{grid.place(1)} looks like weights, and is not used.")
        else:
            short = [own or name for name, own in zip(names, second + names, strict=False)][
                : len(names)
            ]
            short[len(second) :] = names[len(second) :]
    check_names(names, [grid.place(0, first + i) for i in range(len(names))])
    body = replace(grid, lines=grid.lines[start:], rows=grid.rows[start:])
    if grid.lines[0] in body.lines:
        body = body.keep([i for i, text in enumerate(body.lines) if text not in grid.lines[:start]])
    return _Header(body, "parse" in roles, names, short)


def _is_second_header(cells: list[str], header: list[str], first: int) -> bool:
    # Prickett and Pater give an input a row to itself, and that has nothing further right.
    return len(cells) > first and (not cells[1] or cells[:2] == header[:2])


def _roles(grid: Grid) -> dict[str, int]:
    """Find the label columns by their headings if they have some, or else by their places."""
    header = grid.cells(0)
    names = [cell.casefold() if cell[:1] == "*" else plain_name(cell) for cell in header]
    found = {
        role: next((i for i, n in enumerate(names) if n in own), None)
        for role, own in _ROLES.items()
    }
    if found["input"] is None or found["output"] is None:
        sample = [grid.cells(line) for line in range(min(200, len(grid.lines)))]
        margin = min(next((i for i, cell in enumerate(cells) if cell), 0) for cells in sample)
        found = {"input": margin, "output": margin + 1, "count": None, "parse": None}
    where = {role: column for role, column in found.items() if column is not None}
    after = where["output"] + 1
    # Parse is also a constraint, so it is a label only in the places where the formats put it.
    if "parse" in where and (
        where["parse"] > after + 1 or (names[where["parse"]] == "parse" and where["parse"] != after)
    ):
        del where["parse"]
    if "count" not in where:
        where["count"] = column = after + (where.get("parse") == after)
        heading = header[column] if column < len(header) else ""
        if re.match(r"(?i)\*|max|dep|id|no|agree|align", heading):
            raise InputError(
                f"{grid.place(0, column, heading)} looks like a constraint, but this column is for "
                "frequencies.\nAdd a column for them, which may be left blank for predictions."
            )
        if heading and names[column] not in (*_WEAK_COUNTS, *_ROLES["count"]):
            warn(f"{grid.place(0, column, heading)} is read as the frequency.")
    return {role: where[role] for role in ("input", "output", "parse", "count") if role in where}


def check_names(names: list[str], places: list[str]) -> None:
    if len(names) > MAX_CONSTRAINTS:
        raise TooLargeError(
            f"{places[MAX_CONSTRAINTS]}: past the limit of {MAX_CONSTRAINTS:,} constraints."
        )
    for i, (name, place) in enumerate(zip(names, places, strict=True)):
        if not name or name in names[:i]:
            problem = f'two constraints are named "{name}"' if name else "a constraint has no name"
            raise InputError(f"{place}: {problem}.\nGive each its own.")


def _fill_in(
    body: Grid,
    inputs: list[str],
    outputs: list[str],
    parses: list[str],
    counts: Floats,
    violations: Floats,
) -> list[int]:
    """Give each parse the labels of the rows above it, in place. Returns the rows with a parse."""
    kept: list[int] = []
    waiting_input, output, count = "", "", 0.0
    for row, parse in enumerate(parses):
        waiting_input = inputs[row] or waiting_input
        if outputs[row] or inputs[row]:
            if output and (not kept or outputs[kept[-1]] != output):
                raise InputError(
                    f'{body.place(row - 1, 1)}: "{output}" has no parse.\nAdd a row for one.'
                )
            output, count = outputs[row], counts[row]
        if parse or violations[row].any():
            inputs[row], outputs[row], counts[row] = waiting_input, output, counts[row] or count
            parses[row], waiting_input = parse or output, ""
            kept.append(row)
    if not kept or outputs[kept[-1]] != output:
        raise InputError(
            f"{body.place(len(parses) - 1, 2)}: the parse is missing.\nAdd a row for one."
        )
    return kept


def _tableau_of(body: Grid, inputs: list[str], candidates: list[str]) -> Ints:
    """Number the tableaux. A label starts one, unless it carries on with the same input."""
    labelled = [row for row, label in enumerate(inputs) if label]
    every_row = 2 * len(labelled) > len(inputs) + len(set(inputs))
    open_now: dict[str, tuple[int, set[str]]] = {}
    again: dict[str, list[int]] = defaultdict(list)
    numbers, tableaux = [], 0
    for previous, row, end in zip(
        [None, *labelled], labelled, [*labelled[1:], len(inputs)], strict=False
    ):
        label, own = normalize("NFC", inputs[row]), candidates[row:end]
        number, seen = open_now.get(label, (-1, set()))
        adjacent = previous is not None and normalize("NFC", inputs[previous]) == label
        continues = number >= 0 and seen.isdisjoint(own) and (every_row or adjacent)
        if (
            continues
            and not every_row
            and max(len(own), len(seen)) > 1
            and len(labelled) < len(inputs)
        ):
            raise InputError(
                f'{body.place(row, 0)}: "{label}" is repeated, so these candidates may start a '
                "tableau or continue one.\nRename the input, or leave the cell empty."
            )
        if not continues:
            again["starts a new tableau"] += [row] * (number >= 0)
            number, seen, tableaux = tableaux, set(), tableaux + 1
            open_now[label] = number, seen
        elif not adjacent:
            again["adds to its earlier tableau"].append(row)
        seen.update(own)
        numbers.append(number)
    for effect, rows in again.items():
        if rows:
            where = some(str(body.rows[row]) for row in rows)
            warn(f"{body.name}: an input that comes again {effect}: row {where}.")
    return np.array(numbers).repeat(np.diff([*labelled, len(inputs)]))


def _output_of(tableau: Ints, outputs: list[str]) -> Ints:
    labels: dict[str, int] = {}
    label = np.array([labels.setdefault(output, len(labels)) for output in outputs])
    return Numbering().of_matrix(np.column_stack((tableau, label)))[0]


def _check_repeated(body: Grid, counts: Floats, order: Ints, starts: Ints) -> None:
    """An overt form's frequency stands once, or is the same on each of its parses."""
    own = counts[order]
    differs = (own != np.maximum.reduceat(own, starts[:-1]).repeat(np.diff(starts))) & (own != 0)
    if differs.any():
        raise InputError(
            f"{body.place(int(order[differs.argmax()]), 3)}: the parses of one output have "
            "different frequencies.\nGive each of them the output's."
        )


def _without_sums(data: Tableaux) -> Tableaux:
    """Leave out the columns in which a workbook or maxent.ot has worked out its own results."""
    suspects = [
        i
        for i, name in enumerate(data.constraints)
        if name[0] != "*" and plain_name(name) in _WORKED_OUT
    ]
    if not suspects or not (data.violations[:, suspects] % 1).any():
        return data
    warn(f"{data.name}: not read as constraints: {some(data.constraints[i] for i in suspects)}.")
    if len(suspects) == len(data.constraints):
        raise InputError(f"{data.name} has no constraints.\nAdd a column for each.")
    return data.only([i for i in range(len(data.constraints)) if i not in suspects])


def _unguarded(labels: list[str]) -> list[str]:
    """Remove the apostrophe that keeps a spreadsheet from taking -ta for a formula."""
    return [_GUARDED.sub("", label) if label[:1] == "'" else label for label in labels]


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+−\d.,*! ]*(e[-+]?\d+)?", cell) is not None
