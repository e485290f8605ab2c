"""One pass over the paths of an acyclic lattice, in any semiring: `Lattice.evaluate`.

A path is a derivation. Every path starts at node 0, so a node stands for all the paths that reach
it. In `Lattice.sums` a path weighs exp(-weights @ violations), and sums are kept as logs, which is
right at any weight. `contenders.py` has the semiring for rankings.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from phonolearn.arrays import Floats, Ints, log_sum, offsets, runs

_CELLS_AT_ONCE = 100_000

Terms = TypeVar("Terms")


class Level(NamedTuple):
    """Nodes that do not depend on one another, with the arcs into them."""

    nodes: slice
    arcs: slice
    source: Ints
    marks: Ints
    firsts: Ints
    owner: Ints


class Semiring(Protocol[Terms]):
    """Keeps a value for each node, starting with node 0's."""

    def times(self, level: Level) -> Terms:
        """Extend the value at each arc's source along that arc."""

    def plus(self, level: Level, terms: Terms) -> None:
        """Give each node the sum of its arcs' terms."""


class Lattice:
    """Nodes 1, 2, … in order of `depth`, where node n has the next `degree[n - 1]` arcs.

    Arc i comes from the shallower node `source[i]` and incurs `violations[marks[i]]`. If the
    lattice spells its outputs, the arc writes the segment `written[i]`, unless that is negative.
    """

    def __init__(
        self,
        depth: Ints,
        degree: Ints,
        source: Ints,
        marks: Ints,
        violations: Floats,
        written: Ints | None = None,
    ) -> None:
        self.violations = violations
        self.written = source[:0] if written is None else written
        self.nodes, self.arcs = len(depth) + 1, len(source)
        starts = offsets(degree)
        # Wide levels are cut up, so that their moments fit in the processor's cache.
        piece = starts[:-1] * violations.shape[1] // _CELLS_AT_ONCE
        bounds = runs(depth * (piece.max(initial=0) + 1) + piece).tolist()
        self.levels = []
        for first, last in pairwise(bounds):
            arcs = slice(int(starts[first]), int(starts[last]))
            self.levels.append(
                Level(
                    slice(first + 1, last + 1),
                    arcs,
                    source[arcs],
                    marks[arcs],
                    starts[first:last] - arcs.start,
                    np.arange(last - first).repeat(degree[first:last]),
                )
            )

    def evaluate(self, semiring: Semiring[Terms]) -> None:
        for level in self.levels:
            semiring.plus(level, semiring.times(level))

    def sums(self, weights: Floats) -> "Sums":
        logs = _Logs(self.violations @ weights, np.zeros(self.nodes), np.empty(self.arcs))
        self.evaluate(logs)
        return Sums(self, logs.log_z, logs.probabilities)

    def detours(self) -> Floats:
        """Return the distinct changes in violations from entering a node by another arc."""
        first = np.zeros((self.nodes, self.violations.shape[1]))
        found = [first[:1]]
        for level in self.levels:
            along = first[level.source] + self.violations[level.marks]
            first[level.nodes] = along[level.firsts]
            found.append(np.unique(along - along[level.firsts][level.owner], axis=0))
        return np.unique(np.concatenate(found), axis=0)


@dataclass(slots=True)
class _Logs:
    costs: Floats
    log_z: Floats
    probabilities: Floats

    def times(self, level: Level) -> Floats:
        return self.log_z[level.source] - self.costs[level.marks]

    def plus(self, level: Level, terms: Floats) -> None:
        nodes, arcs, _, _, firsts, owner = level
        self.log_z[nodes], self.probabilities[arcs] = log_sum(terms, firsts, owner)


@dataclass(frozen=True, eq=False)
class Sums:
    lattice: Lattice
    log_z: Floats
    """The log of each node's sum."""
    probabilities: Floats
    """Each arc's probability, among those that enter its node."""

    @cached_property
    def expected(self) -> Floats:
        """Expected violations, shape (nodes, constraints). They are -∇ log_z."""
        means = np.zeros((self.lattice.nodes, self.lattice.violations.shape[1]))
        for level in self.lattice.levels:
            along = self._along(level, means)
            along *= self.probabilities[level.arcs, None]
            means[level.nodes] = np.add.reduceat(along, level.firsts)
        return means

    def covariance(self, coefficients: Floats) -> Floats:
        """Return ∇²(coefficients @ log_z): the nodes' covariances of violations, weighted.

        By the law of total variance, each arc adds the square of its surprise, times the chance
        that a path goes through it.
        """
        means, flow = self.expected, coefficients.copy()
        total = np.zeros((means.shape[1],) * 2)
        for level in reversed(self.lattice.levels):
            through = flow[level.nodes][level.owner] * self.probabilities[level.arcs]
            np.add.at(flow, level.source, through)
            surprise = self._along(level, means)
            surprise -= means[level.nodes].take(level.owner, axis=0)
            total += (surprise.T * through) @ surprise
        return total

    def _along(self, level: Level, means: Floats) -> Floats:
        """Return the expected violations of the paths that end with each arc."""
        along = self.lattice.violations.take(level.marks, axis=0)
        if level.source.any():
            along += means.take(level.source, axis=0)
        return along
