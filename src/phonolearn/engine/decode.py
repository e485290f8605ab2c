"""The k best candidates for many inputs at once: `best_candidates`."""

from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Floats, Growing, Ints, Ragged, runs, spans
from phonolearn.engine.automata import SILENT
from phonolearn.engine.transducer import START, Transducer
from phonolearn.errors import InputError
from phonolearn.notation.faithfulness import Inputs

_ARCS_PER_STEP = 500_000


@dataclass(frozen=True)
class Candidates:
    """Distinct outputs, grouped by input, each with the violations of its best derivation."""

    input: Ints
    outputs: Ragged
    violations: Floats


def best_candidates(transducer: Transducer, inputs: Inputs, weights: Floats, k: int) -> Candidates:
    """Return each input's k outputs with the most harmonic derivations, best first. It is exact."""
    owner, segments, lengths = Growing(), Growing(), Growing()
    violations = Growing(np.float64, len(weights))
    done, batch = 0, 16
    while done < len(inputs):
        slots = transducer.slots(inputs.take(np.arange(done, min(done + batch, len(inputs)))))
        rows, arcs, widest = _best_paths(transducer, slots, weights, k)
        written = np.where(arcs < 0, SILENT, transducer.output.array[arcs])
        marks = np.where(arcs < 0, 0, transducer.marks.array[arcs])
        owner.extend(rows + done)
        segments.extend(written[written >= 0])
        lengths.extend((written >= 0).sum(axis=1))
        violations.extend(sum(transducer.violations.array[column] for column in marks.T))
        done += batch
        batch = min(max(1, batch * _ARCS_PER_STEP // widest), 32 * batch, 10_000)
    if len(lost := np.setdiff1d(np.arange(len(inputs)), owner.array)):
        form = transducer.inventory.spell(inputs.segments.take(lost[:1]).values.tolist(), "")
        raise InputError(
            f"every candidate for /{form}/ violates an inviolable constraint.\n"
            "Allow a repair under [gen], or add Max or Dep."
        )
    starts = np.concatenate(([0], lengths.array.cumsum()))
    return Candidates(owner.array, Ragged(segments.array, starts), violations.array)


def _best_paths(
    transducer: Transducer, slots: Ragged, weights: Floats, k: int
) -> tuple[Ints, Ints, int]:
    """Return each best path's input, and its arcs (-1 past its end). Viterbi, k paths a state."""
    lengths = slots.lengths
    row = np.arange(len(slots))
    state, cost = np.full(len(row), START), np.zeros(len(row))
    # What a path has written so far is a node in a trie, so that repeats can be dropped.
    prefix = np.zeros(len(row), np.int64)
    trie: dict[int, int] = {}
    history, widest = [], 1
    for step in range(int(lengths.max())):
        going, ended = (lengths[row] > step).nonzero()[0], (lengths[row] <= step).nonzero()[0]
        arc, path = transducer.arcs(state[going], slots.values[slots.starts[row[going]] + step])
        path = going[path]
        widest = max(widest, len(arc))
        costs = cost[path] + (transducer.violations.array @ weights)[transducer.marks.array[arc]]
        place = row[path] * transducer.states + transducer.target.array[arc]
        order = np.lexsort((costs, place))
        arc, path, costs, place = arc[order], path[order], costs[order], place[order]

        written, prefixes = transducer.output.array[arc], prefix[path]
        grown = written >= 0
        edges, which = np.unique(prefixes[grown] << 16 | written[grown], return_inverse=True)
        nodes = [trie.setdefault(edge, len(trie) + 1) for edge in edges.tolist()]
        prefixes[grown] = np.array(nodes, np.int64)[which]
        distinct = np.sort(np.unique(_ranks(place) << 32 | prefixes, return_index=True)[1])
        starts = runs(place[distinct])
        kept = distinct[spans(starts[:-1], np.minimum(np.diff(starts), k))[0]]

        back = np.concatenate((path[kept], ended))
        history.append((back, np.concatenate((arc[kept], np.full(len(ended), -1)))))
        row, state, cost, prefix = row[back], state[back], cost[back], prefix[back]
        state[: len(kept)] = transducer.target.array[arc[kept]]
        cost[: len(kept)], prefix[: len(kept)] = costs[kept], prefixes[kept]

    path = row.argsort(kind="stable")
    rows, columns = row[path], []
    for back, arc in reversed(history):
        columns.append(arc[path])
        path = back[path]
    return rows, np.column_stack(columns[::-1]), widest


def _ranks(sorted_keys: Ints) -> Ints:
    starts = runs(sorted_keys)
    return np.arange(len(starts) - 1).repeat(np.diff(starts))
