"""P(output | input) as a ratio of two lattice sums: `Mappings` keeps them, `Ratios` evaluates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phonolearn.arrays import Floats, Growing, GrowingRagged, Ints, Ragged, add_by, offsets
from phonolearn.engine.lattice import Lattice
from phonolearn.engine.store import ROOT, LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.notation.faithfulness import Inputs

IMPOSSIBLE = -1e6
"""Stands for the log of 0, so that a search can still count and compare such mappings."""


@dataclass(frozen=True, eq=False)
class Ratios:
    """log P = offset + Σ sign · log_z[node], over a row of nodes. No row is empty."""

    lattice: Lattice
    nodes: Ragged
    signs: Floats
    offset: Floats

    @cached_property
    def _owner(self) -> Ints:
        return self.nodes.owner

    def logs(self, log_z: Floats) -> Floats:
        terms = self.signs * log_z[self.nodes.values]
        return self.offset + add_by(self._owner, terms, len(self.nodes))

    def at(self, weights: Floats) -> Floats:
        return self.logs(self.lattice.sums(weights).log_z)

    def exponents(self, times: Floats) -> Floats:
        """Return each node's power in the product of the ratios, each taken so many times."""
        return add_by(self.nodes.values, self.signs * times[self._owner], self.lattice.nodes)

    def take(self, rows: Ints) -> "Ratios":
        signs = self.signs[self.nodes.locate(rows)[0]]
        return Ratios(self.lattice, self.nodes.take(rows), signs, self.offset[rows])


class Mappings:
    """Input:output pairs, numbered in the order that they are added."""

    def __init__(self, transducer: Transducer) -> None:
        self._store = LatticeStore(transducer)
        # A factor of the denominator is kept as minus its node.
        self._factors, self._possible = GrowingRagged(), Growing(bool)

    def add(self, inputs: Inputs, outputs: Ragged) -> Ints:
        first = len(self._possible)
        above = self._store.add(inputs, outputs)
        below = self._store.add(inputs).nodes
        both = above.nodes.beside(Ragged(-below.values, below.starts))
        kept = Ragged(
            both.values[above.possible[both.owner]], offsets(both.lengths * above.possible)
        )
        self._factors.extend(kept.ended(ROOT))
        self._possible.extend(above.possible)
        return np.arange(first, len(self._possible))

    def ratios(self, mappings: Ints) -> Ratios:
        factors = self._factors.rows.take(mappings)
        lattice, nodes = self._store.lattice(np.abs(factors.values))
        return Ratios(
            lattice,
            Ragged(nodes, factors.starts),
            np.sign(factors.values).astype(np.float64),
            np.where(self._possible.array[mappings], 0, IMPOSSIBLE),
        )
