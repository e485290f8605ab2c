"""Predicted beside observed outputs, for listed tableaux: `Distribution` and its text."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, add_by, first_best
from phonolearn.data.tableaux import Tableaux
from phonolearn.render.blocks import Records, Table
from phonolearn.render.text import MAX_LINES, left_out, plural, probability, run_together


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


def output_records(data: Tableaux, probabilities: Floats) -> Records:
    found = distributions(data, probabilities)
    return [{"input": given} | one._asdict() for given, outputs in found for one in outputs]


def fit_in_words(data: Tableaux, probabilities: Floats) -> str:
    seen = data.totals > 0
    best = first_best(probabilities, data.output_starts)
    right = data.counts[best] == np.maximum.reduceat(data.counts, data.output_starts[:-1])
    return (
        f"The grammar's likeliest output is the commonest one observed for {right[seen].sum():,} "
        f"of {plural(int(seen.sum()), 'input')}. For the data to match the grammar exactly, "
        f"{data.misplaced(probabilities):.1%} of the tokens would have to change."
    )


def distribution_table(data: Tableaux, probabilities: Floats, *, full: bool) -> Table:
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
                data.inputs[tableau] if full or tableau != last else "",
                run_together(data.outputs[i]) if data.morphs else data.outputs[i],
                seen,
                probability(probabilities[i]),
            ]
        )
        last = tableau
    note = left_out(len(data.outputs) - len(rows), "more output")
    return Table(title, ["input", "output", "observed", "predicted"], rows, "<<>", note)
