"""Weights for constraints that are only names over columns of marks: `TableauModel`."""

from dataclasses import dataclass
from typing import Literal, get_args

from phonolearn.models.notated import NotatedModel

Framework = Literal["maxent", "hg", "noisy-hg", "stochastic-ot"]
FRAMEWORKS: tuple[str, ...] = get_args(Framework)


@dataclass(frozen=True)
class TableauModel:
    """A model of listed tableaux. For Stochastic OT the weights are ranking values."""

    framework: str
    weights: dict[str, float]
    abbreviations: list[str]
    noise: float = 0.0
    negative: bool = False
    notated: NotatedModel | None = None
    """The grammar that makes the candidates, if they were not listed."""
    serial: bool = False
    """It makes one change at each step, under the strata that its ranking values give."""

    @property
    def floors_in_evaluation(self) -> bool:
        """Whether weights may sink below 0, and then count as 0, as in Praat's LinearOT."""
        return self.framework == "noisy-hg" and not self.negative
