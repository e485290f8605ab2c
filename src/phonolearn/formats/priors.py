"""Numbers given for constraints by name: `read_priors`, and `read_weights`."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.errors import InputError, located, some, warn
from phonolearn.formats.files import read_text
from phonolearn.formats.models import read_model
from phonolearn.formats.tableaux.files import column_of, read_tableaux, weights_for
from phonolearn.formats.tableaux.grid import Grid
from phonolearn.formats.tables import (
    Source,
    decimal_mark,
    is_spreadsheet,
    only,
    read_number,
    read_sheets,
)
from phonolearn.learners.objective import Prior
from phonolearn.learners.tableaux import Tableaux, WeightedConstraints
from phonolearn.phonology.features import plain_name

_SPREADS = {"sd": "sd", "standarddeviation": "sd", "variance": "variance", "var": "variance"}


def read_priors(source: Source, spread: str | None, data: Tableaux, default: Prior) -> Prior:
    """Rows of name, mean and spread, which is an sd in some programs and a variance in others."""
    grid = _grid(source, "the priors")
    # "Sigma" heads both kinds of file, so it settles nothing.
    headed = next(filter(None, (_SPREADS.get(plain_name(c)) for c in grid.cells(0)[2:3])), None)
    spread = spread or headed
    if spread not in ("sd", "variance") or spread != (headed or spread):
        raise InputError(
            f"{grid.name}: is its third column a standard deviation or a variance?\nSay --spread "
            "sd (as in maxent.ot and PhoMEnt) or --spread variance (the MaxEnt Grammar Tool), to "
            "match its heading if it has one."
        )
    mean, variance, given = default.mean.copy(), default.variance.copy(), set()
    for place, column, (middle, width) in _numbered(grid, data, 2):
        # A product overflows to infinity, which is no prior; a power would raise an error.
        own = width * width if spread == "sd" else width
        if not (own >= 1e-12 and width > 0 and abs(middle) <= 1e6):
            raise InputError(
                f"{place}: this prior cannot be used.\n"
                f"Give a {spread} above 0, and a mean within a million."
            )
        mean[column], variance[column] = middle, own
        given.add(column)
    if rest := [name for column, name in enumerate(data.constraints) if column not in given]:
        warn(f"{grid.name} leaves the general prior to: {some(rest)}.")
    return Prior(mean, variance)


def read_weights(
    source: Source | Mapping[str, float],
    data: Tableaux,
    default: float,
    learner: WeightedConstraints,
) -> Floats:
    """From rows of name and weight, a dict, a saved model, or a Praat grammar.

    Values that stand for other weights are turned into those that `learner` would need.
    """
    suffix = Path(source).suffix.lower() if isinstance(source, str | os.PathLike) else ""
    takes_any_value = learner.floors_in_evaluation or learner.framework == "stochastic-ot"
    if suffix == ".json":
        model = read_model(str(source))
        if not isinstance(model, WeightedConstraints):
            raise InputError(
                f"{source} is not a model of tableaux.\nUse one saved by fit or simulate."
            )
        if model.floors_in_evaluation and not takes_any_value:
            return np.maximum(weights_for(data, model), 0)
        return weights_for(data, model)
    if suffix == ".otgrammar":
        grammar = read_tableaux(source)
        if grammar.praat is None or grammar.rankings is None:
            raise InputError(f"{source} is not a Praat grammar.\nGive it another extension.")
        strategy, values = grammar.praat.strategy, grammar.rankings
        if strategy.startswith("Exponential") and learner.framework != "stochastic-ot":
            if values.max() > 20:
                raise InputError(
                    f"{source}: under {strategy}, the ranking value {values.max():g} is a weight "
                    f"of exp({values.max():g}), too large to learn from.\n"
                    "Lower all the ranking values by the same amount, to 20 or less."
                )
            values = np.exp(values)
        elif strategy == "PositiveHG" and learner.framework != "stochastic-ot":
            values = np.maximum(values, 1)
        elif strategy == "LinearOT" and not takes_any_value:
            values = np.maximum(values, 0)
        # Tableaux that did not come from Praat may have a name as written, or as decoded.
        names = [
            written if written in (*data.constraints, *data.abbreviations) else name
            for name, written in zip(grammar.constraints, grammar.praat.names, strict=True)
        ]
        source = dict(zip(names, values.tolist(), strict=True))
    grid = _grid(
        list(source.items()) if isinstance(source, Mapping) else source, "the initial weights"
    )
    weights = np.full(len(data.constraints), float(default))
    for _, column, (weight,) in _numbered(grid, data, 1):
        weights[column] = weight
    return weights


def _grid(source: Source, what: str) -> Grid:
    if isinstance(source, str | os.PathLike) and not is_spreadsheet(source):
        grid = Grid.of_text(os.fspath(source), read_text(source))
    else:
        sheets = read_sheets(source, what)
        filled = [sheet for sheet in sheets if sheet.rows] or sheets[:1]
        grid = Grid.of_sheet(only(filled, filled))
    # A title has one cell.
    lines = [line for line in range(len(grid.lines)) if len(grid.cells(line)) > 1]
    if not lines:
        raise InputError(
            f"{grid.name} has no rows of a name and its numbers.\nAdd one for each constraint."
        )
    return grid.keep(range(lines[0], len(grid.lines)))


def _numbered(grid: Grid, data: Tableaux, size: int) -> Iterator[tuple[str, int, list[float]]]:
    """Yield each row's place, its constraint's column and its numbers. A header is skipped."""
    rows = [grid.cells(line) for line in range(len(grid.lines))]
    point, seen = decimal_mark((cell for row in rows for cell in row[1:]), grid.separator), set()
    for line, (name, *cells) in enumerate(rows):
        if line == 0 and not any(re.match(r"[-+−.,]?\d", cell) for cell in cells):
            continue
        with located(grid.place(line)):
            column = column_of(data, name)
            if len(cells) != size or column in seen:
                raise InputError(
                    f'"{name}" needs one row, with {["one number", "two numbers"][size - 1]}.'
                )
            numbers = [read_number(cell, point) for cell in cells]
        seen.add(column)
        yield grid.place(line), column, numbers
