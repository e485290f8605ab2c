"""Where an input's morpheme boundaries fall in an output: `parted`, by way of `owners`.

A segment stays in the morpheme of the input segment that it comes from, in the output's most
harmonic derivation. One that is inserted between two morphemes joins the second, unless that is a
stem and the first is an affix. Swapped segments trade morphemes, and a fused one is in the first.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.engine.automata import END, SILENT
from phonolearn.engine.slots import EXTRA_GAP, FIRST_JOINT, GAP
from phonolearn.engine.transducer import START, Transducer
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form


def parted(
    transducer: Transducer,
    inputs: Inputs,
    words: Sequence[Sequence[Form]],
    outputs: Sequence[Form],
    weights: Floats,
) -> list[tuple[Form, ...]]:
    """Divide each output into the morphemes of its input. `words` are the inputs' morphs."""
    found = [(*word[:-1], output) for word, output in zip(words, outputs, strict=True)]
    if rest := [i for i, word in enumerate(words) if any(word)]:
        spelt = Ragged.of([outputs[i] for i in rest])
        morph = [m for i in rest for m, own in enumerate(words[i]) for _ in own]
        sources = owners(transducer, inputs.take(np.array(rest)), spelt, weights)
        rows = Ragged(np.array(morph)[sources], spelt.starts).tuples()
        for i, row in zip(rest, rows, strict=True):
            found[i] = tuple(
                tuple(compress(outputs[i], [own == m for own in row])) for m in range(len(words[i]))
            )
    return found


def owners(transducer: Transducer, inputs: Inputs, outputs: Ragged, weights: Floats) -> Ints:
    """Return, for each output segment, the index of an input segment in the same morpheme.

    GEN must derive each output from its input, and no input may be empty.
    """
    slots, spelt = transducer.slots(inputs), outputs.ended(END)
    row = np.arange(len(slots))
    state, cost, cursor = np.full(len(row), START), np.zeros(len(row)), spelt.starts[:-1]
    history = []
    for step in range(int(slots.lengths.max())):
        going = np.flatnonzero(slots.lengths[row] > step)
        slot = slots.starts[row[going]] + step
        arc, which = transducer.arcs(state[going], slots.values[slot])
        path, written = going[which], transducer.output.array[arc]
        fits = transducer.spells(written, spelt.values[cursor[path]])
        arc, path, written, slot = arc[fits], path[fits], written[fits], slot[which[fits]]
        costs = cost[path] + (transducer.violations.array @ weights)[transducer.marks.array[arc]]
        after, target = cursor[path] + (written != SILENT), transducer.target.array[arc]
        # A finished word's cursor is its neighbour's first, so the row is added to part them.
        key = (after + row[path]) * transducer.states + target
        order = np.lexsort((costs, key))
        best = order[np.unique(key[order], return_index=True)[1]]
        history.append((path[best], written[best], after[best] - 1 - row[path[best]], slot[best]))
        row, state, cost, cursor = row[path[best]], target[best], costs[best], after[best]

    sources, found = _sources(transducer, inputs), np.zeros(len(outputs.values), np.int64)
    alive = np.zeros(0, np.int64)
    for back, written, position, slot in reversed(history):
        alive = np.concatenate((alive, np.flatnonzero(written == END)))
        wrote = alive[written[alive] >= 0]
        found[position[wrote]] = sources[slot[wrote]]
        alive = back[alive]
    return found


def _sources(transducer: Transducer, inputs: Inputs) -> Ints:
    """Return, for each slot, the input segment whose morpheme takes what the slot writes."""
    words = inputs.segments
    index = Ragged(np.arange(len(words.values)), words.starts).ended(-1)
    right, left = index.values, np.roll(index.values, 1)
    leftward = (right < 0) | ((left >= 0) & inputs.in_stem[right] & ~inputs.in_stem[left])
    place, kind, _ = transducer.row(inputs)
    goes_left = (kind == FIRST_JOINT) | (np.isin(kind, (GAP, EXTRA_GAP)) & leftward[place])
    return np.where(goes_left, left[place], right[place])
