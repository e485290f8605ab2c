"""Exact sums over the paths of an acyclic lattice: `Lattice.sums` returns `Sums`.

A path is a derivation, and weighs exp(-weights @ violations). Every path starts at node 0, so a
node stands for the sum over the paths that reach it. Sums are kept as logs, which is right at
any weight.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints, log_sum, offsets, runs

_ARCS_AT_ONCE = 50_000


class _Level(NamedTuple):
    """Nodes that do not depend on one another, with the arcs into them."""

    nodes: slice
    arcs: slice
    source: Ints
    marks: Ints
    firsts: Ints
    owner: Ints


class Lattice:
    """Nodes 1, 2, … in order of `depth`, where node n has the next `degree[n - 1]` arcs.

    Arc i comes from the shallower node `source[i]` and incurs `violations[marks[i]]`.
    """

    def __init__(
        self, depth: Ints, degree: Ints, source: Ints, marks: Ints, violations: Floats
    ) -> None:
        self.violations = violations
        self.nodes, self.arcs = len(depth) + 1, len(source)
        starts = offsets(degree)
        # Wide levels are cut up, to bound the memory that moments take.
        bounds = runs(depth * (self.arcs + 1) + starts[:-1] // _ARCS_AT_ONCE).tolist()
        self.levels = []
        for first, last in pairwise(bounds):
            arcs = slice(int(starts[first]), int(starts[last]))
            self.levels.append(
                _Level(
                    slice(first + 1, last + 1),
                    arcs,
                    source[arcs],
                    marks[arcs],
                    starts[first:last] - arcs.start,
                    np.arange(last - first).repeat(degree[first:last]),
                )
            )

    def sums(self, weights: Floats) -> "Sums":
        costs = self.violations @ weights
        log_z, shares = np.zeros(self.nodes), np.empty(self.arcs)
        for nodes, arcs, source, marks, firsts, owner in self.levels:
            log_z[nodes], shares[arcs] = log_sum(log_z[source] - costs[marks], firsts, owner)
        return Sums(self, log_z, shares)


@dataclass(frozen=True, eq=False)
class Sums:
    lattice: Lattice
    log_z: Floats
    """The log of each node's sum."""
    shares: Floats
    """Each arc's share of the sum at the node that it enters."""

    @cached_property
    def expected(self) -> Floats:
        """Expected violations, shape (nodes, constraints). They are -∇ log_z."""
        violations = self.lattice.violations
        means = np.zeros((self.lattice.nodes, violations.shape[1]))
        for nodes, arcs, source, marks, firsts, _ in self.lattice.levels:
            along = violations[marks] + means[source]
            along *= self.shares[arcs, None]
            means[nodes] = np.add.reduceat(along, firsts)
        return means

    def covariance(self, coefficients: Floats) -> Floats:
        """Return ∇²(coefficients @ log_z): the nodes' covariances of violations, weighted.

        By the law of total variance, each arc adds the square of its surprise, times the chance
        that a path goes through it.
        """
        violations, means = self.lattice.violations, self.expected
        total = np.zeros((violations.shape[1],) * 2)
        flow = coefficients.copy()
        for nodes, arcs, source, marks, _, owner in reversed(self.lattice.levels):
            through = flow[nodes][owner] * self.shares[arcs]
            np.add.at(flow, source, through)
            surprise = violations[marks] + means[source] - means[nodes][owner]
            total += (surprise.T * through) @ surprise
        return total
