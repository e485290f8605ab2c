"""Tableaux whose candidates are listed: `Tableaux`, which are the one-step case of a lattice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints, add_by, log_sum
from phonolearn.data.reading import Reading
from phonolearn.phonology.inventory import Form

MAX_CONSTRAINTS = 2_000


class PraatSettings(NamedTuple):
    """What a Praat grammar holds besides its tableaux and ranking values."""

    names: list[str]
    """The constraints' names as written, with Praat's codes for symbols."""
    plasticities: list[float]
    strategy: str = "OptimalityTheory"
    leak: float = 0.0
    fixed_rankings: Sequence[tuple[int, int]] = ()
    """The higher and the lower constraint, counted from 1."""


@dataclass(frozen=True, eq=False)
class Tableaux:
    """An input has outputs, and an output has candidates: one, unless it has hidden parses."""

    name: str
    constraints: list[str]
    abbreviations: list[str]
    inputs: list[str]
    output_starts: Ints
    """Where each input's outputs start, and where the last one's end."""
    outputs: list[str]
    counts: Floats
    candidate_starts: Ints
    """Likewise, for each output's candidates."""
    parses: list[str] | None
    violations: Floats
    """Shape (candidates, constraints)."""
    rankings: Floats | None = None
    """The values that a Praat grammar came with."""
    praat: PraatSettings | None = None
    reading: Reading = field(default_factory=Reading)
    morphs: list[list[str]] | None = None
    """Each input's, if a grammar made the candidates. Forms then have spaces between segments."""
    forms: list[Form] | None = None
    """Likewise, each output's segments."""
    multiplicities: Floats | None = None
    """How many derivations each candidate stands for in MaxEnt, if not one."""

    def __repr__(self) -> str:
        return f"<{len(self.inputs):,} tableaux, with {len(self.constraints)} constraints>"

    @cached_property
    def starts(self) -> Ints:
        """Where each input's candidates start."""
        return self.candidate_starts[self.output_starts]

    @cached_property
    def input_of(self) -> Ints:
        """The input of each output."""
        return np.arange(len(self.inputs)).repeat(np.diff(self.output_starts))

    @cached_property
    def output_of(self) -> Ints:
        """The output of each candidate."""
        return np.arange(len(self.outputs)).repeat(np.diff(self.candidate_starts))

    @cached_property
    def totals(self) -> Floats:
        return add_by(self.input_of, self.counts, len(self.inputs))

    @cached_property
    def log_multiplicities(self) -> Floats:
        if self.multiplicities is None:
            return np.zeros(len(self.violations))
        return np.log(self.multiplicities)

    @property
    def observed(self) -> Floats:
        """Each output's share of its input's tokens; 0 where there are none."""
        return self.counts / np.where(self.totals > 0, self.totals, 1)[self.input_of]

    @property
    def is_hidden(self) -> bool:
        return bool((np.diff(self.candidate_starts)[self.counts > 0] > 1).any())

    def only(self, constraints: Sequence[int]) -> "Tableaux":
        return replace(
            self,
            constraints=[self.constraints[i] for i in constraints],
            abbreviations=[self.abbreviations[i] for i in constraints],
            violations=self.violations.take(constraints, axis=1),
            rankings=None,
            praat=None,
        )

    def differences(self) -> Floats:
        """Return each candidate's violations less the first's, for the inputs that have tokens."""
        tableau = self.input_of[self.output_of]
        rows = np.flatnonzero(self.totals[tableau] > 0)
        return np.asarray(self.violations[rows] - self.violations[self.starts[tableau[rows]]])

    def candidate_probabilities(self, weights: Floats) -> Floats:
        """Return each candidate's MaxEnt probability."""
        owner = self.input_of[self.output_of]
        return log_sum(
            self.log_multiplicities - self.violations @ weights, self.starts[:-1], owner
        )[1]

    def probabilities(self, weights: Floats) -> Floats:
        return add_by(self.output_of, self.candidate_probabilities(weights), len(self.outputs))

    def misplaced(self, probabilities: Floats) -> float:
        """Return the share of the tokens that would have to move, for the data to match."""
        expected = probabilities * self.totals[self.input_of]
        return float(np.abs(expected - self.counts).sum() / 2 / self.counts.sum())
