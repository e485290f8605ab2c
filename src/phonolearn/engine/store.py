"""One lattice for all inputs, with every common part stored once: `LatticeStore`.

Wherever all of a word's derivations pass through one state, its sum splits into a product, so a
sum is kept as a list of *factors*. Equal factors are one node, whichever words they are from: a
lexicon of any size has few of them, unless its constraints look far.
"""

from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Bools, Growing, GrowingRagged, Ints, Numbering, Ragged, offsets, runs
from phonolearn.engine.automata import END, SILENT
from phonolearn.engine.lattice import Lattice
from phonolearn.engine.transducer import START, Transducer
from phonolearn.errors import TooLargeError
from phonolearn.notation.faithfulness import Inputs

MAX_ARCS = 30_000_000
MAX_NODES = 4_000_000
ROOT = 0
_ARCS_PER_STEP = 500_000
_LOW_HALF = 2**32 - 1


@dataclass(frozen=True)
class Factors:
    """For each input, the nodes whose product is its sum; and whether it has any derivation."""

    nodes: Ragged
    possible: Bools


class LatticeStore:
    def __init__(self, transducer: Transducer, *, spelt: bool = False) -> None:
        """In a `spelt` store the arcs keep their outputs, and each word is one factor."""
        self.transducer, self._spelt = transducer, spelt
        self._numbers = Numbering()
        # A node is the list of its incoming arcs, each packed as source << 32 | marks.
        # If it is spelt, 1 + the number of the transducer's arc stands for the marks.
        self._incoming, self._depth = GrowingRagged(), Growing()
        self._numbers.of_ragged(Ragged.of([[]]))
        self._incoming.extend(Ragged.of([[]]))
        self._depth.extend([0])

    def add(self, inputs: Inputs, outputs: Ragged | None = None) -> Factors:
        """Add each input's derivations: all of them, or only those that spell its output."""
        factors, possible = GrowingRagged(), Growing(bool)
        done, batch = 0, 64
        while done < len(inputs):
            # Batches are sized as we go, since GEN and the constraints decide how wide a word is.
            rows = np.arange(done, min(done + batch, len(inputs)))
            slots = self.transducer.slots(inputs.take(rows))
            found, widest = self._walk(slots, outputs and outputs.take(rows).ended(END))
            factors.extend(found.nodes)
            possible.extend(found.possible)
            done += batch
            batch = min(max(1, batch * _ARCS_PER_STEP // widest), 32 * batch, 20_000)
        return Factors(factors.rows, possible.array)

    def lattice(self, nodes: Ints) -> tuple[Lattice, Ints]:
        """Return the part of the store that these nodes need, and their numbers in it."""
        incoming, depth = self._incoming.rows, self._depth.array
        needed = np.zeros(len(depth), bool)
        needed[ROOT] = needed[nodes] = True
        fresh = needed.nonzero()[0]
        while len(fresh):
            sources = incoming.take(fresh).values >> 32
            fresh = np.unique(sources[~needed[sources]])
            needed[fresh] = True
        kept = needed.nonzero()[0]
        kept = kept[depth[kept].argsort(kind="stable")]
        number = np.zeros(len(depth), np.int64)
        number[kept] = np.arange(len(kept))
        arcs = incoming.take(kept[1:])
        transducer, marks, written = self.transducer, arcs.values & _LOW_HALF, None
        if self._spelt:
            written = transducer.output.array[marks - 1].astype(np.int64)
            marks = transducer.marks.array[marks - 1]
        lattice = Lattice(
            depth[kept[1:]],
            arcs.lengths,
            number[arcs.values >> 32],
            marks,
            transducer.violations.array,
            written,
        )
        return lattice, number[nodes]

    def _walk(self, slots: Ragged, outputs: Ragged | None) -> tuple[Factors, int]:
        """Take all the inputs through their slots in step.

        A *frontier* is the set of states that an input may be in, each with the node that sums
        the paths there since the last factor. Free inputs that agree so far share a frontier. One
        that must spell an output has its own, and each entry has a cursor into that output.
        """
        transducer, lengths = self.transducer, slots.lengths
        rows = np.arange(len(slots))
        frontier = rows.copy() if outputs else np.zeros_like(rows)
        cursor = outputs.starts[:-1] if outputs else np.zeros(1, np.int64)
        states = Ragged(np.full(len(cursor), START), np.arange(len(cursor) + 1))
        node = np.full(len(cursor), ROOT)
        possible = np.ones(len(slots), bool)
        factor_rows, factors, widest = [], [], 1

        for step in range(int(lengths.max())):
            going = (lengths[rows] > step) & possible[rows]
            rows, frontier = rows[going], frontier[going]
            slot = slots.values[slots.starts[rows] + step]
            if outputs:
                before, frontier = frontier, np.arange(len(rows))
            else:
                pairs, frontier = np.unique(frontier << 32 | slot, return_inverse=True)
                before, slot = pairs >> 32, pairs & _LOW_HALF

            entry, group = states.locate(before)
            arc, which = transducer.arcs(states.values[entry], slot[group])
            entry, group = entry[which], group[which]
            widest = max(widest, len(arc))
            at = group
            if outputs:
                written, at = transducer.output.array[arc], cursor[entry]
                fits = transducer.spells(written, outputs.values[at])
                at = at + (written != SILENT)
                # Too few slots may be left to spell the rest.
                fits &= (outputs.starts[rows + 1] - lengths[rows] + step)[group] < at
                arc, entry, group, at = arc[fits], entry[fits], group[fits], at[fits]

            # Arcs merge where they share a state and a cursor (or frontier). A finished word's
            # cursor is its neighbour's first, so the group is added to keep the two apart.
            target = transducer.target.array[arc]
            key = (at + group) * transducer.states + target
            order = key.argsort(kind="stable")
            starts = runs(key[order])
            firsts = order[starts[:-1]]
            labels = arc[order] + 1 if self._spelt else transducer.marks.array[arc[order]]
            arcs = node[entry[order]] << 32 | labels
            node, cursor = self._nodes(Ragged(arcs, starts)), at[firsts]
            sizes = np.bincount(group[firsts], minlength=len(before))
            states = Ragged(target[firsts].astype(np.int64), offsets(sizes))
            possible[rows[sizes[frontier] == 0]] = False

            # A frontier of one state closes a factor, and starts afresh.
            narrow = (sizes == 1).nonzero()[0]
            if self._spelt:
                narrow = narrow[transducer.output.array[arc[firsts[states.starts[narrow]]]] == END]
            only = states.starts[narrow]
            closed = np.full(len(before), ROOT)
            closed[narrow], node[only] = node[only], ROOT
            closing = closed[frontier] != ROOT
            factor_rows.append(rows[closing])
            factors.append(closed[frontier[closing]])
            if not outputs:
                shared, by_state = np.arange(len(before)), np.empty(transducer.states, np.int64)
                by_state[states.values[only]] = narrow
                shared[narrow] = by_state[states.values[only]]
                frontier = shared[frontier]

        nodes = Ragged.grouped(np.concatenate(factors), np.concatenate(factor_rows), len(slots))
        return Factors(nodes, possible), widest

    def _nodes(self, incoming: Ragged) -> Ints:
        """Return the node for each list of arcs, making those that are new."""
        first = incoming.values[incoming.starts[:-1]]
        # A lone arc with no violations changes nothing: its source will do.
        nodes = first >> 32
        real = ((incoming.lengths > 1) | (first & _LOW_HALF != 0)).nonzero()[0]
        nodes[real], new = self._numbers.of_ragged(incoming.take(real))
        if len(new):
            added = incoming.take(real[new])
            below = self._depth.array[added.values >> 32]
            self._depth.extend(np.maximum.reduceat(below, added.starts[:-1]) + 1)
            self._incoming.extend(added)
            if len(self._depth) > MAX_NODES or len(self._incoming.rows.values) > MAX_ARCS:
                raise TooLargeError(
                    f"the candidates need a lattice of over {MAX_NODES:,} nodes or {MAX_ARCS:,} "
                    "arcs.\nNarrow GEN under [gen], above all its insertions, or use fewer words."
                )
        return nodes
