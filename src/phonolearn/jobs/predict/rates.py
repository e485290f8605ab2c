"""Observed rates of variants (`shares`), and how well a model predicts them (`goodness_of_fit`)."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import inf, log
from typing import NamedTuple


class Tokens(NamedTuple):
    """How often an input was seen with an output, and the model's probability for that."""

    input: Hashable
    output: Hashable
    tokens: float
    probability: float


class GoodnessOfFit(NamedTuple):
    tokens: float
    log_likelihood: float
    """It is -inf, and null in JSON, if any tokens are impossible."""
    misplaced: float
    """The share of the tokens that would have to change, for the data to match the model."""
    impossible: float
    """The tokens to which the model gives probability 0."""

    def __str__(self) -> str:
        likelihood = f"{self.log_likelihood:,.4f}"
        if self.impossible:
            likelihood = f"-∞, from the {self.impossible:,.10g} with probability 0"
        return (
            f"Observed tokens: {self.tokens:,.10g}. Log likelihood {likelihood}. "
            f"Tokens misplaced: {self.misplaced:.1%}."
        )


def shares(rows: Sequence[Tokens]) -> list[float | None]:
    """Return each output's share of its input's tokens, if it has any. Repeated rows add up."""
    inputs, outputs = defaultdict[Hashable, float](float), defaultdict[Hashable, float](float)
    for row in rows:
        inputs[row.input] += row.tokens
        outputs[row.input, row.output] += row.tokens
    return [
        outputs[row.input, row.output] / inputs[row.input] if inputs[row.input] else None
        for row in rows
    ]


def goodness_of_fit(rows: Sequence[Tokens]) -> GoodnessOfFit | None:
    """Outputs that were never seen need not be listed. With no tokens there is no fit."""
    total = log_likelihood = misplaced = impossible = 0.0
    for row, share in zip(rows, shares(rows), strict=True):
        if not row.tokens or not share:
            continue
        total += row.tokens
        misplaced += row.tokens * max(0.0, 1 - row.probability / share)
        if row.probability:
            log_likelihood += row.tokens * log(row.probability)
        else:
            log_likelihood, impossible = -inf, impossible + row.tokens
    return GoodnessOfFit(total, log_likelihood, misplaced / total, impossible) if total else None
