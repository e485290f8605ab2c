"""Predicted beside observed outputs, for listed tableaux: `Distribution` and its text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, add_by
from phonolearn.learners.tableaux import Tableaux
from phonolearn.report.text import MAX_LINES, left_out, probability, table


class Outcome(NamedTuple):
    form: str
    probability: float
    observed: float | None
    """Its share of the input's tokens, if the input has any."""


class Distribution(NamedTuple):
    input: str
    outputs: list[Outcome]
    """Best first."""


def distributions(data: Tableaux, probabilities: Floats) -> list[Distribution]:
    order = np.lexsort((-probabilities.round(12), data.input_of))
    observed = np.where(data.totals[data.input_of] > 0, data.observed, None)  # type: ignore[call-overload]
    forms = [data.outputs[i] for i in order.tolist()]
    outcomes = list(map(Outcome, forms, probabilities[order].tolist(), observed[order].tolist()))
    groups = (outcomes[start:end] for start, end in pairwise(data.output_starts.tolist()))
    return list(map(Distribution, data.inputs, groups))


def distribution_text(data: Tableaux, probabilities: Floats, *, full: bool) -> str:
    """Unless `full`, omit negligible outputs; and of many tableaux, all but the worst fitted."""
    observed, title = data.observed, "Outputs"
    shown = full | (probabilities >= 0.001) | (data.counts > 0)
    if not full and shown.sum() > MAX_LINES:
        misfit = (
            add_by(data.input_of, np.abs(probabilities - observed), len(data.inputs)) * data.totals
        )
        worst = np.argsort(-misfit.round(9), kind="stable")
        room = np.bincount(data.input_of, shown)[worst].cumsum() <= MAX_LINES // 2
        shown &= np.isin(data.input_of, worst[: max(1, room.sum())])
        title = "Outputs of the worst fitted inputs"
    rows, last = [], -1
    for i in np.flatnonzero(shown)[: None if full else 2 * MAX_LINES].tolist():
        tableau = int(data.input_of[i])
        seen = probability(observed[i]) if data.totals[tableau] else ""
        rows.append(
            [
                data.inputs[tableau] * (tableau != last),
                data.outputs[i],
                seen,
                probability(probabilities[i]),
            ]
        )
        last = tableau
    hidden = len(data.outputs) - len(rows)
    text = f"{title}\n{table(['input', 'output', 'observed', 'predicted'], rows, '<<>')}"
    return text + (left_out(hidden, "more output") if hidden else "")
