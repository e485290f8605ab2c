"""Numbers given for constraints by name: `read_priors`, and `read_weights`."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, located, some
from phonolearn.formats.layout.draft import Layout, open_sheets, settle
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.layout.priors import named_numbers
from phonolearn.formats.models import read_model
from phonolearn.formats.numbers import decimal_mark, read_number
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source, is_file, suffix_of
from phonolearn.formats.tableaux.files import column_of, read_tableaux, weights_for
from phonolearn.models.prior import Prior
from phonolearn.models.tableaux import TableauModel

_SPREADS = {"sd": "sd", "standarddeviation": "sd", "variance": "variance", "var": "variance"}


def read_priors(
    reader: Reader, source: Source, spread: str | None, data: Tableaux, default: Prior
) -> Prior:
    """Rows of name, mean and spread, which is an sd in some programs and a variance in others."""
    layout = _layout(reader, source, "the priors", Role.MEAN, Role.SPREAD)
    sheet = layout.sheet
    # "Sigma" heads both kinds of file, so it settles nothing.
    headed = _SPREADS.get(layout.having(Role.SPREAD)[0].name)
    spread = spread or headed
    if spread not in ("sd", "variance") or spread != (headed or spread):
        raise InputError(
            f"{sheet.name}: is its spread a standard deviation or a variance?\nSay --spread "
            "sd (as in maxent.ot and PhoMEnt) or --spread variance (the MaxEnt Grammar Tool), to "
            "match its heading if it has one."
        )
    mean, variance, given = default.mean.copy(), default.variance.copy(), set()
    for place, column, (middle, width) in _numbered(layout, data):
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
        reader.note(f"{sheet.name} leaves the general prior to: {some(rest)}.")
    return Prior(mean, variance)


def read_weights(
    reader: Reader,
    source: Source | Mapping[str, float],
    data: Tableaux,
    default: float,
    learner: TableauModel,
) -> Floats:
    """From rows of name and weight, a dict, a saved model, or a Praat grammar.

    Values that stand for other weights are turned into those that `learner` would need.
    """
    suffix = suffix_of(source)
    takes_any_value = learner.floors_in_evaluation or learner.framework == "stochastic-ot"
    if is_file(source) and suffix == ".json":
        model = read_model(reader, source)
        if not isinstance(model, TableauModel):
            raise InputError(
                f"{source} is not a model of tableaux.\nUse one saved by fit or simulate."
            )
        if model.floors_in_evaluation and not takes_any_value:
            return np.maximum(weights_for(data, model), 0)
        return weights_for(data, model)
    if suffix == ".otgrammar":
        grammar = read_tableaux(reader, source, main=False)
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
    rows = list(source.items()) if isinstance(source, Mapping) else source
    layout = _layout(reader, rows, "the initial weights", Role.MEAN)
    weights = np.full(len(data.constraints), float(default))
    for _, column, (weight,) in _numbered(layout, data):
        weights[column] = weight
    return weights


def _layout(reader: Reader, source: Source, what: str, *roles: Role) -> Layout:
    sheets = open_sheets(reader, source, what, labels=True)
    return settle(reader, sheets, partial(named_numbers, roles=roles))


def _numbered(layout: Layout, data: Tableaux) -> Iterator[tuple[str, int, list[float]]]:
    """Yield each row's place, its constraint's column in the tableaux, and its numbers."""
    sheet, seen = layout.sheet, set()
    used = [c for role in (Role.CONSTRAINT, Role.MEAN, Role.SPREAD) for c in layout.having(role)]
    padded = (sheet.cells(line) + [""] * len(layout.columns) for line in layout.body)
    rows = [[cells[column.index] for column in used] for cells in padded]
    point = decimal_mark((cell for row in rows for cell in row[1:]), sheet.separator)
    for line, (name, *cells) in zip(layout.body, rows, strict=True):
        with located(sheet.place(line)):
            column = column_of(data, name)
            if column in seen:
                raise InputError(f'"{name}" has two rows.\nRemove one.')
            numbers = [read_number(cell, point) for cell in cells]
        seen.add(column)
        yield sheet.place(line), column, numbers
