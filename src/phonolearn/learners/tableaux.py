"""Tableaux whose candidates are listed: `Tableaux`, which are the one-step case of a lattice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged, add_by, first_best, log_sum, offsets, spans
from phonolearn.engine.lattice import Lattice
from phonolearn.engine.mappings import Ratios
from phonolearn.learners.objective import Likelihood

MAX_CONSTRAINTS = 2_000
FRAMEWORKS = ("maxent", "hg", "noisy-hg", "stochastic-ot")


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

    def shares(self, weights: Floats) -> Floats:
        """Return each candidate's MaxEnt probability."""
        owner = self.input_of[self.output_of]
        return log_sum(self.violations @ -weights, self.starts[:-1], owner)[1]

    def probabilities(self, weights: Floats) -> Floats:
        return add_by(self.output_of, self.shares(weights), len(self.outputs))

    def misplaced(self, probabilities: Floats) -> float:
        """Return the share of the tokens that would have to move, for the data to match."""
        expected = probabilities * self.totals[self.input_of]
        return float(np.abs(expected - self.counts).sum() / 2 / self.counts.sum())

    def likelihood(self, counts: Floats | None = None) -> Likelihood:
        """Each input is a node, and so is each observed output that has several parses."""
        counts = self.counts if counts is None else counts
        totals, sizes = (
            add_by(self.input_of, counts, len(self.inputs)),
            np.diff(self.candidate_starts),
        )
        inputs, hidden = np.flatnonzero(totals), np.flatnonzero(counts * (sizes > 1))
        # Measuring from each input's commonest output keeps large sums from cancelling.
        commonest = self.candidate_starts[first_best(counts, self.output_starts)]
        relative = self.violations - self.violations[commonest].repeat(np.diff(self.starts), axis=0)
        # The other observed outputs are linear in the weights, and add up to a single arc.
        observed = (counts * (sizes == 1))[self.output_of] @ relative
        seen = np.flatnonzero(counts[self.output_of])
        magnitudes = counts[self.output_of[seen]] @ np.abs(relative[seen])
        firsts = np.concatenate(
            (self.starts[inputs], self.candidate_starts[hidden], self.starts[-1:])
        )
        degrees = np.concatenate((np.diff(self.starts)[inputs], sizes[hidden], [1]))
        marks, _ = spans(firsts, degrees)
        violations = np.vstack((relative, observed))
        lattice = Lattice(np.ones_like(degrees), degrees, np.zeros_like(marks), marks, violations)
        powers = np.concatenate((-totals[inputs], counts[hidden], [1]))
        nodes = Ragged(np.arange(len(powers)) + 1, offsets(np.array([len(powers)])))
        whole = Ratios(lattice, nodes, powers, np.zeros(1))
        return Likelihood(whole, np.zeros(1, np.int64), np.ones(1), magnitudes)


@dataclass(frozen=True)
class WeightedConstraints:
    """A model of listed tableaux. For Stochastic OT the weights are ranking values."""

    framework: str
    weights: dict[str, float]
    abbreviations: list[str]
    noise: float = 0.0
    negative: bool = False

    @property
    def floors_in_evaluation(self) -> bool:
        """Whether weights may sink below 0, and then count as 0, as in Praat's LinearOT."""
        return self.framework == "noisy-hg" and not self.negative
