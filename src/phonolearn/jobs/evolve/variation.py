"""How a child differs from its parents: `breed`, `mutate` and `tie`, each recursive over the tree.

They write to one genome from others in the same `Genomes`. A tree that would outgrow the rows
is cut short.
"""

from typing import NamedTuple

from numpy.random import Generator

from phonolearn.compiling import compiled, inlined
from phonolearn.jobs.evolve.genomes import (
    ANCHORS,
    BARE,
    HEAD,
    LEFT,
    LOOSE,
    MAX_SKIPS,
    OPENS,
    RIGHT,
    SIGN,
    SIZE,
    SKIP,
    Genomes,
)
from phonolearn.jobs.evolve.geometry import ABSENT, MINUS, PLUS, ROOT, VARIABLE, Nodes

# Mutation uses two labels. A user's constraints may have more.
_LABELS = 2


class Rates(NamedTuple):
    """Probabilities. The first three are for each child, and the rest for each node of it."""

    breeding: float = 1.0
    tying: float = 0.1
    sign_flip: float = 0.02
    deletion: float = 0.02
    mutation: float = 0.002
    """Of each of: gaining a dependent; flipping a value, anchor or head mark; a variable."""
    head_flip: float = 0.0
    loosening: float = 0.0
    """Of a syllable's dissolving into segments, and of a skip's coming or going."""
    segment_variable: float = 0.0


@compiled
def vary(
    genomes: Genomes,
    parent: int,
    mate: int,
    spare: int,
    child: int,
    nodes: Nodes,
    rates: Rates,
    rng: Generator,
) -> None:
    """Make a child. The genome `spare` is overwritten."""
    if rng.random() < rates.breeding:
        breed(genomes, parent, mate, spare, nodes, rng)
        parent = spare
    mutate(genomes, parent, child, nodes, rates, rng)
    if rng.random() < rates.tying:
        tie(genomes, child, nodes, rates.segment_variable > 0, rng)
    if rng.random() < rates.sign_flip:
        genomes.word[child, SIGN] *= -1


@compiled
def breed(genomes: Genomes, one: int, two: int, child: int, nodes: Nodes, rng: Generator) -> None:
    """Slide the shorter list of daughters inside the longer. Pairs breed; the rest may survive."""
    if _units(genomes, one) < _units(genomes, two):
        one, two = two, one
    word, flags = genomes.word, genomes.flags
    word[child, SIZE], word[child, SIGN] = 0, word[one, SIGN]
    word[child, ANCHORS] = _cross(word[one, ANCHORS], word[two, ANCHORS], rng)
    wait = below(_units(genomes, one) - _units(genomes, two) + 1, rng)
    a = b = 0
    while a < word[one, SIZE]:
        a_end, first = unit_end(genomes, one, a), word[child, SIZE]
        wait -= 1
        if wait >= 0 or b == word[two, SIZE]:
            if rng.random() < 0.5:
                copy_rows(genomes, one, a, a_end, child)
        else:
            b_end = unit_end(genomes, two, b)
            if (flags[one, a] ^ flags[two, b]) & LOOSE == 0:
                _breed_units(genomes, one, a, a_end, two, b, b_end, child, nodes, rng)
                _close(genomes, child, first, _cross(flags[one, a], flags[two, b], rng))
            elif rng.random() < 0.5:
                copy_rows(genomes, one, a, a_end, child)
            else:
                copy_rows(genomes, two, b, b_end, child)
            b = b_end
        a = a_end


@inlined
def _breed_units(
    genomes: Genomes,
    one: int,
    a: int,
    a_end: int,
    two: int,
    b: int,
    b_end: int,
    child: int,
    nodes: Nodes,
    rng: Generator,
) -> None:
    a_end = a if genomes.flags[one, a] & BARE else a_end
    b_end = b if genomes.flags[two, b] & BARE else b_end
    if a_end - a < b_end - b:
        one, a, a_end, two, b, b_end = two, b, b_end, one, a, a_end
    shift = b - a - below((a_end - a) - (b_end - b) + 1, rng)
    states = genomes.states
    for r in range(a, a_end):
        paired = b <= r + shift < b_end
        if not (paired or rng.random() < 0.5) or not _has_room(genomes, child):
            continue
        row = _add_row(genomes, child)
        node = 0
        while node < len(nodes.end):
            mine, theirs = states[one, r, node], states[two, r + shift, node] if paired else ABSENT
            if paired and mine == theirs and mine <= MINUS:
                states[child, row, node] = mine
                node += 1
                continue
            # The parents differ here, so the child takes this whole subtree from one of them.
            source, place = (two, r + shift) if paired and rng.random() < 0.5 else (one, r)
            for dependent in range(node, nodes.end[node]):
                states[child, row, dependent] = states[source, place, dependent]
            node = nodes.end[node]


@compiled
def mutate(
    genomes: Genomes, parent: int, child: int, nodes: Nodes, rates: Rates, rng: Generator
) -> None:
    word, size = genomes.word, genomes.word[parent, SIZE]
    word[child, SIZE], word[child, SIGN] = 0, word[parent, SIGN]
    word[child, ANCHORS] = word[parent, ANCHORS] ^ _flips(rates.mutation, rng)
    gain_at = below(_units(genomes, parent) + 1, rng) if rng.random() < rates.mutation else -1
    r = gap = 0
    while True:
        if gain_at == 0:
            _close(genomes, child, word[child, SIZE], OPENS)
        gain_at -= 1
        if r == size:
            break
        end, flags = unit_end(genomes, parent, r), genomes.flags[parent, r] | gap
        if rng.random() < rates.deletion:
            # Material that is deleted from between two units may be skipped instead.
            gap = SKIP if rates.loosening > 0 and (flags & SKIP or rng.random() < 0.5) else 0
        else:
            gap = 0
            flags ^= _flips(rates.mutation, rng)
            if rng.random() < rates.loosening:
                flags ^= SKIP
            _mutate_unit(genomes, parent, r, end, flags, child, nodes, rates, rng)
        r = end
    skips = 0
    for row in range(word[child, SIZE]):
        if row == 0 or skips == MAX_SKIPS:
            genomes.flags[child, row] &= ~SKIP
        skips += genomes.flags[child, row] & SKIP > 0


@inlined
def _mutate_unit(
    genomes: Genomes,
    parent: int,
    start: int,
    end: int,
    flags: int,
    child: int,
    nodes: Nodes,
    rates: Rates,
    rng: Generator,
) -> None:
    first, loose = genomes.word[child, SIZE], flags & LOOSE
    end = start if flags & BARE else end
    gain_at = -1
    if not loose and rng.random() < rates.mutation:
        gain_at = start + below(end - start + 1, rng)
    for r in range(start, end + 1):
        if r == gain_at and _has_room(genomes, child):
            _add_row(genomes, child)
        if r < end and (loose or rng.random() >= rates.deletion) and _has_room(genomes, child):
            row = _add_row(genomes, child)
            for node in range(len(nodes.end)):
                genomes.states[child, row, node] = genomes.states[parent, r, node]
            _mutate_segment(genomes, child, row, nodes, rates, rng)
    if not loose and rng.random() < rates.head_flip:
        flags ^= HEAD
    if not loose and genomes.word[child, SIZE] > first and rng.random() < rates.loosening:
        for row in range(first, genomes.word[child, SIZE]):
            genomes.flags[child, row] = OPENS | LOOSE
        genomes.flags[child, first] |= flags & SKIP
    else:
        _close(genomes, child, first, flags)


@inlined
def _mutate_segment(
    genomes: Genomes, g: int, row: int, nodes: Nodes, rates: Rates, rng: Generator
) -> None:
    states = genomes.states
    for node in range(len(nodes.end)):
        state = states[g, row, node]
        if state == ABSENT:
            continue
        # The rates are small, so one draw decides among the things that may befall a node.
        draw = rng.random() - (0 if node == ROOT else rates.deletion)
        to_variable = rates.segment_variable if node == ROOT else rates.mutation
        if draw < 0:
            _replace(genomes, g, row, node, ABSENT, nodes)
        elif draw < rates.mutation and state < VARIABLE:
            if nodes.terminal[node]:
                states[g, row, node] = PLUS + MINUS - state
            else:
                _gain(genomes, g, row, node, nodes, rng)
        elif rates.mutation <= draw < rates.mutation + to_variable:
            new = _bare(node, nodes, rng) if state >= VARIABLE else VARIABLE + below(_LABELS, rng)
            _replace(genomes, g, row, node, new, nodes)


@compiled
def _gain(genomes: Genomes, g: int, row: int, node: int, nodes: Nodes, rng: Generator) -> None:
    chosen = missing = 0
    for dependent in range(node + 1, nodes.end[node]):
        if nodes.parent[dependent] == node and genomes.states[g, row, dependent] == ABSENT:
            missing += 1
            chosen = dependent if below(missing, rng) == 0 else chosen
    if missing:
        genomes.states[g, row, chosen] = _bare(chosen, nodes, rng)


@compiled
def tie(genomes: Genomes, g: int, nodes: Nodes, whole_segments: bool, rng: Generator) -> None:
    """Put one variable on a node that two segments both have."""
    states, one, two, segments = genomes.states, -1, -1, 0
    for row in range(genomes.word[g, SIZE]):
        if not genomes.flags[g, row] & BARE:
            segments += 1
            place = segments - 1 if segments <= 2 else below(segments, rng)
            one, two = row if place == 0 else one, row if place == 1 else two
    if segments < 2:
        return
    chosen = shared = 0
    for node in range(0 if whole_segments else 1, len(nodes.end)):
        if states[g, one, node] != ABSENT and states[g, two, node] != ABSENT:
            shared += 1
            chosen = node if below(shared, rng) == 0 else chosen
    if not shared:
        return
    # To punish [+F][-F] is, more generally, to reward agreement.
    if states[g, one, chosen] + states[g, two, chosen] == PLUS + MINUS:
        genomes.word[g, SIGN] *= -1
    # A feature that goes with the tied one, as tense does with high, would undo the gain.
    stripped, label = rng.random() < 0.5, VARIABLE + below(_LABELS, rng)
    for row in (one, two):
        if stripped:
            _replace(genomes, g, row, ROOT, PLUS, nodes)
        _replace(genomes, g, row, chosen, label, nodes)


@inlined
def below(bound: int, rng: Generator) -> int:
    return int(rng.random() * bound)


@inlined
def unit_end(genomes: Genomes, g: int, row: int) -> int:
    row += 1
    while row < genomes.word[g, SIZE] and not genomes.flags[g, row] & OPENS:
        row += 1
    return row


@compiled
def copy_rows(genomes: Genomes, source: int, start: int, end: int, g: int) -> None:
    """Add rows to the end of a genome."""
    for r in range(start, end):
        if _has_room(genomes, g):
            row = _add_row(genomes, g)
            genomes.flags[g, row] = genomes.flags[source, r]
            for node in range(genomes.states.shape[2]):
                genomes.states[g, row, node] = genomes.states[source, r, node]


@inlined
def _units(genomes: Genomes, g: int) -> int:
    units = 0
    for row in range(genomes.word[g, SIZE]):
        units += genomes.flags[g, row] & OPENS > 0
    return units


@inlined
def _has_room(genomes: Genomes, g: int) -> bool:
    return bool(genomes.word[g, SIZE] < genomes.flags.shape[1])


@inlined
def _add_row(genomes: Genomes, g: int) -> int:
    """Add a segment that has only its Root."""
    row = genomes.word[g, SIZE]
    genomes.word[g, SIZE] += 1
    genomes.flags[g, row] = 0
    for node in range(genomes.states.shape[2]):
        genomes.states[g, row, node] = ABSENT
    genomes.states[g, row, ROOT] = PLUS
    return int(row)


@inlined
def _close(genomes: Genomes, g: int, first: int, flags: int) -> None:
    """Make the rows from `first` on a unit. With none, it is a bare syllable."""
    flags &= ~BARE
    if genomes.word[g, SIZE] == first:
        if not _has_room(genomes, g):
            return
        _add_row(genomes, g)
        flags |= BARE
    genomes.flags[g, first] = flags


@inlined
def _replace(genomes: Genomes, g: int, row: int, node: int, state: int, nodes: Nodes) -> None:
    for dependent in range(node + 1, nodes.end[node]):
        genomes.states[g, row, dependent] = ABSENT
    genomes.states[g, row, node] = state


@inlined
def _bare(node: int, nodes: Nodes, rng: Generator) -> int:
    return MINUS if nodes.terminal[node] and rng.random() < 0.5 else PLUS


@inlined
def _flips(rate: float, rng: Generator) -> int:
    return (LEFT if rng.random() < rate else 0) | (RIGHT if rng.random() < rate else 0)


@inlined
def _cross(one: int, two: int, rng: Generator) -> int:
    """Take each flag from either."""
    mask = below(1 << 16, rng)
    return one & mask | two & ~mask
