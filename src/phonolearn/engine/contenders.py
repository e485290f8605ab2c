"""The candidates that nothing beats, out of all that GEN makes: `Derivations.unbeaten`.

The semiring's values are sets of violation vectors. Along an arc each vector gains the arc's
violations; at a node the sets are merged, and whatever is beaten is dropped. Under a total
ranking that leaves the best; under none, it leaves all that are not simply bounded.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

from phonolearn.arrays import (
    Bools,
    Floats,
    Growing,
    Ints,
    KeyNumbering,
    Ragged,
    bit_sets,
    offsets,
    runs,
    spans,
)
from phonolearn.engine.lattice import Lattice, Level
from phonolearn.engine.orders import ByRanking, Order
from phonolearn.engine.store import LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import TooLargeError
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form

MAX_UNBEATEN = 2_000
MAX_CELLS = 60_000_000
_FIRST, _ARCS_AT_ONCE = 64, 200_000
_ROUNDS_TOGETHER = 12
_TOO_MANY = (
    f"an input has too many contenders to list; the limit is {MAX_UNBEATEN:,}.\n"
    "Use shorter inputs or fewer constraints, or narrow GEN under [gen]."
)

T = TypeVar("T")


class _CrowdedError(TooLargeError):
    """A lattice's entries would not fit in memory. Those of fewer inputs might."""


class VectorSets(ABC):
    """A semiring whose values are sets of vectors. An *entry* is one vector of one node."""

    def __init__(self, lattice: Lattice) -> None:
        self._marks = lattice.violations
        self.vectors = Growing(np.float64, self._marks.shape[1])
        self.vectors.extend(np.zeros((1, self._marks.shape[1])))
        self.starts = np.ones(lattice.nodes + 1, np.int64)
        """Where each node's entries start."""
        self.starts[0] = 0

    def entries(self, nodes: Ints) -> tuple[Ints, Ints]:
        return spans(self.starts[nodes], self.starts[nodes + 1] - self.starts[nodes])

    def times(self, level: Level) -> tuple[Ints, Ints, Floats]:
        before, arc = self.entries(level.source)
        if (len(before) + len(self.vectors)) * self._marks.shape[1] > MAX_CELLS:
            raise _CrowdedError(_TOO_MANY)
        return before, arc, self.vectors.array[before] + self._marks[level.marks[arc]]

    @abstractmethod
    def plus(self, level: Level, terms: tuple[Ints, Ints, Floats]) -> None:
        """Take each term's entry before, arc and vector, and `keep` some of the vectors."""

    def keep(self, level: Level, nodes: Ints, vectors: Floats) -> None:
        ends = len(self.vectors) + np.bincount(nodes).cumsum()
        self.starts[level.nodes.start + 1 : level.nodes.stop + 1] = ends
        self.vectors.extend(vectors)


class Unbeaten(VectorSets):
    def __init__(self, lattice: Lattice, order: Order, apart: int | None) -> None:
        super().__init__(lattice)
        self._order, self._apart = order, apart
        self.steps = Growing(np.int64, 3)
        """Each way into an entry, in order of entry: it, the entry before it, and the arc."""

    def plus(self, level: Level, terms: tuple[Ints, Ints, Floats]) -> None:
        before, arc, vectors = terms
        node = level.owner[arc]
        also, keys, rank = self._order.also, self._order.keys(vectors), None
        foremost = [keys[0]] if self._order.is_total and self._apart is None else []
        if also and also.is_total:
            second = also.keys(vectors)
            foremost += [second[0]] * len(foremost)
            left = np.lexsort((*second[::-1], -node))
            rank = np.empty(len(arc), np.int64)
            rank[left] = np.arange(len(arc))
            left = left[np.lexsort((*keys[::-1, left], node[left]))]
        else:
            left = np.lexsort((*keys[::-1], node))
        kept_as, leaders = np.full(len(arc), -1), list[Ints]()
        # Nothing beats the first of a node's terms. It takes in its equals, and drops its losers.
        while len(left):
            starts = runs(node[left])
            if self._is_worth_parting(len(leaders), starts):
                leaders += self._node_by_node(vectors, left, starts, kept_as)
                break
            if rank is not None:
                # The best so far in the second order is unbeaten, and leads the terms after it.
                starts = runs(np.minimum.accumulate(rank[left]))
            leaders.append(left[starts[:-1]])
            leader = leaders[-1].repeat(np.diff(starts))
            if foremost:
                # In a total order, most terms lose on the first key.
                close = np.any([key[left] <= key[leader] for key in foremost], axis=0)
                left, leader = left[close], leader[close]
            excess = vectors[left] - vectors[leader]
            differs = excess.any(axis=1)
            kept_as[left[~differs]] = leader[~differs]
            beaten = self._order.beats(excess)
            if self._apart is not None:
                beaten &= excess[:, self._apart] == 0
            left = left[differs & ~beaten]
            if len(leaders) > MAX_UNBEATEN:
                raise TooLargeError(_TOO_MANY)
        kept = np.concatenate(leaders)
        kept = kept[node[kept].argsort(kind="stable")]
        number = np.empty(len(arc), np.int64)
        number[kept] = len(self.vectors) + np.arange(len(kept))
        self.keep(level, node[kept], vectors[kept])
        ways = np.flatnonzero(kept_as >= 0)
        steps = np.column_stack((number[kept_as[ways]], before[ways], level.arcs.start + arc[ways]))
        self.steps.extend(steps[steps[:, 0].argsort(kind="stable")])

    def _is_worth_parting(self, rounds: int, starts: Ints) -> bool:
        """Whether the nodes still in hand are few and large, which suits sets of bits."""
        if rounds < _ROUNDS_TOGETHER or self._apart is not None:
            return False
        return isinstance(self._order, ByRanking) and bool(np.diff(starts).mean() > 100)

    def _node_by_node(
        self, vectors: Floats, left: Ints, starts: Ints, kept_as: Ints
    ) -> Iterator[Ints]:
        """The largest comes first, since it is the likeliest to pass the limit."""
        assert isinstance(self._order, ByRanking)
        for start, end in sorted(pairwise(starts.tolist()), key=lambda span: span[0] - span[1]):
            terms = left[start:end]
            first = _first_equals(vectors[terms])
            distinct = np.unique(first)
            survives = np.zeros(len(terms), bool)
            survives[distinct[_unbeaten_rows(vectors[terms[distinct]], self._order)]] = True
            kept_as[terms[survives[first]]] = terms[first[survives[first]]]
            yield terms[survives]


def _first_equals(vectors: Floats) -> Ints:
    whole = np.ascontiguousarray(vectors + 0.0).view(f"V{vectors[0].nbytes}").ravel()
    _, first, same = np.unique(whole, return_index=True, return_inverse=True)
    return np.asarray(first[same])


def _unbeaten_rows(vectors: Floats, order: ByRanking) -> list[int]:
    """No two rows are equal, and none comes after one that it beats."""
    levels = (vectors - vectors.min(axis=0)).astype(np.int64)
    steps = [np.arange(column.max() + 1)[:, None] for column in levels.T]
    above = [bit_sets(column > own) for column, own in zip(levels.T, steps, strict=True)]
    below = [bit_sets(column < own) for column, own in zip(levels.T, steps, strict=True)]
    left, kept = (1 << len(vectors)) - 1, []
    while left:
        lowest = left & -left
        kept.append(lowest.bit_length() - 1)
        if len(kept) > MAX_UNBEATEN:
            raise TooLargeError(_TOO_MANY)
        own = levels[kept[-1]].tolist()
        more, fewer = ([*map(list.__getitem__, sets, own)] for sets in (above, below))
        left &= ~(lowest | order.beaten(more, fewer))
    return kept


@dataclass(slots=True)
class _LeastCosts:
    """The semiring of the best path's cost, under several sets of weights at once."""

    costs: Floats
    least: Floats

    def times(self, level: Level) -> Floats:
        return np.asarray(self.least[level.source] + self.costs[level.marks])

    def plus(self, level: Level, terms: Floats) -> None:
        self.least[level.nodes] = np.minimum.reduceat(terms, level.firsts)


@dataclass(frozen=True, eq=False)
class Survivors:
    """The unbeaten violation vectors, grouped by input and best first."""

    input: Ints
    violations: Floats
    _entries: Ints
    _semiring: Unbeaten
    _written: Ints

    def forms(self, rows: Ints, most: int) -> list[list[Form]]:
        """Return the outputs that have each of these vectors: all of them, or else `most`."""
        into, before, arcs = self._semiring.steps.array.T
        ways = Ragged(before, offsets(np.bincount(into, minlength=len(self._semiring.vectors))))
        row, entry = np.arange(len(rows)), self._entries[rows]
        # Paths are followed from their ends, and equal endings are one node of a trie.
        ending, trie, links = np.zeros(len(rows), np.int64), KeyNumbering(), Growing()
        links.extend([0])
        done = Growing(np.int64, 2)
        while len(row):
            way, path = ways.locate(entry)
            row, entry, ending = row[path], before[way], ending[path]
            written = self._written[arcs[way]]
            grown = np.flatnonzero(written >= 0)
            keys = ending[grown] << 16 | written[grown]
            numbers, new = trie.of(keys)
            links.extend(keys[new])
            ending[grown] = numbers + 1
            kept = _first_few(row << 32 | entry, ending, most)
            row, entry, ending = row[kept], entry[kept], ending[kept]
            done.extend(np.column_stack((row, ending))[entry == 0])
            row, ending, entry = row[entry > 0], ending[entry > 0], entry[entry > 0]

        row, ending = done.array[_first_few(done.array[:, 0], done.array[:, 1], most)].T
        segments, owners, owner = Growing(), Growing(), np.arange(len(row))
        while len(owner := owner[ending > 0]):
            link = links.array[ending[ending > 0]]
            segments.extend(link & 0xFFFF)
            owners.extend(owner)
            ending = link >> 16
        found: list[list[Form]] = [[] for _ in rows]
        spelt = Ragged.grouped(segments.array, owners.array, len(row)).tuples()
        for index, form in sorted(zip(row.tolist(), spelt, strict=True)):
            found[index].append(form)
        return found


def _first_few(group: Ints, value: Ints, most: int) -> Ints:
    """Return the places of up to `most` distinct values in each group."""
    order = np.lexsort((value, group))
    order = order[np.union1d(runs(group[order]), runs(value[order]))[:-1]]
    starts = runs(group[order])
    return order[spans(starts[:-1], np.minimum(np.diff(starts), most))[0]]


class Derivations:
    """All the derivations of some inputs; or only those that spell a given output for each."""

    def __init__(self, transducer: Transducer, inputs: Inputs, outputs: Ragged | None) -> None:
        self._store, self.size = LatticeStore(transducer, spelt=True), len(inputs)
        ends = self._store.add(inputs, outputs).nodes
        self._inputs, self._stored = ends.owner, ends.values
        self.lattice, self._nodes = self._store.lattice(self._stored)

    def only(self, wanted: Bools) -> Self:
        """Return those of some of the inputs, which keep their numbers."""
        kept, fewer = wanted[self._inputs], copy(self)
        if not kept.all():
            fewer._inputs, fewer._stored = self._inputs[kept], self._stored[kept]
            fewer.lattice, fewer._nodes = self._store.lattice(fewer._stored)
        return fewer

    def least_costs(self, weights: Floats) -> Floats:
        """Take a set of weights in each row. Returns the shape (inputs, sets)."""
        costs = self.lattice.violations @ weights.T
        semiring = _LeastCosts(costs, np.zeros((self.lattice.nodes, len(weights))))
        self.lattice.evaluate(semiring)
        found = np.full((self.size, len(weights)), np.inf)
        found[self._inputs] = semiring.least[self._nodes]
        return found

    def ends(self, semiring: VectorSets) -> tuple[Ints, Ints]:
        """Evaluate the lattice. Returns the input of each whole word's entry, and the entries."""
        self.lattice.evaluate(semiring)
        entries, which = semiring.entries(self._nodes)
        return self._inputs[which], entries

    def unbeaten(self, order: Order, apart: int | None = None) -> Survivors:
        """Candidates that differ on the constraint `apart` do not compete."""
        semiring = Unbeaten(self.lattice, order, apart)
        inputs, entries = self.ends(semiring)
        vectors = semiring.vectors.array[entries]
        return Survivors(inputs, vectors, entries, semiring, self.lattice.written)


def in_batches(
    work: Callable[[Derivations], T],
    transducer: Transducer,
    inputs: Inputs,
    outputs: Ragged | None = None,
) -> Iterator[tuple[Ints, T]]:
    """Yield some inputs' numbers and the work on their derivations, in lattices of one size."""
    done, size, most = 0, _FIRST, len(inputs)
    while len(rows := np.arange(done, min(done + size, len(inputs)))):
        found = Derivations(transducer, inputs.take(rows), outputs and outputs.take(rows))
        roomy = min(most, 32 * size, size * _ARCS_AT_ONCE // (found.lattice.arcs + 1))
        # The first lattice only shows how many inputs will fit, if that is many more.
        if not done and size == _FIRST and roomy > 4 * size:
            size = roomy
            continue
        try:
            made = work(found)
        except _CrowdedError:
            if len(rows) == 1:
                raise
            size = most = max(1, len(rows) // 8)
            continue
        yield rows, made
        done += size
        size = max(1, roomy)


def derivations_of(
    transducer: Transducer, inputs: Inputs, outputs: Ragged, order: Order
) -> list[Floats]:
    """Return the violations of each pair's unbeaten derivations: none, if GEN has none."""
    found: list[Floats] = []
    for rows, best in in_batches(lambda own: own.unbeaten(order), transducer, inputs, outputs):
        found += np.split(best.violations, best.input.searchsorted(np.arange(1, len(rows))))
    return found
