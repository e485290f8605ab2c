"""The simplest constraint that behaves as a given one does on some words: `simplify`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.jobs.evolve.genomes import SIZE, Genomes, decode, encode, take
from phonolearn.jobs.evolve.geometry import ABSENT, MINUS, PLUS, VARIABLE, Geometry
from phonolearn.jobs.evolve.matching import Words, scores
from phonolearn.notation.tree import Feature, Item, Mark, Markedness, Segment, Syllable, Term
from phonolearn.phonology.features import FAMILIAR

_SHORTHAND = {Feature("syllabic", "+"): Feature("V"), Feature("syllabic", "-"): Feature("C")}


def simplify(genome: Genomes, geometry: Geometry, words: Words, which: Ints) -> Markedness:
    """Greedy: no one further deletion keeps the counts on these words the same."""
    wanted = scores(genome, geometry.nodes, words, which)

    def same(genomes: Genomes) -> list[bool]:
        return list((scores(genomes, geometry.nodes, words, which) == wanted).all(axis=0))

    genome = take(genome, [0])
    while True:
        _prune(genome, geometry, lambda: same(genome)[0])  # noqa: B023
        tree = decode(genome, 0, geometry)
        simpler = list(_restructured(tree))
        fits = same(encode(simpler, geometry)) if simpler else []
        if not any(fits):
            break
        genome = encode([simpler[fits.index(True)]], geometry)
    _label(genome, geometry, lambda: same(genome)[0])
    return _abbreviated(decode(genome, 0, geometry))


def _prune(genome: Genomes, geometry: Geometry, unchanged: Callable[[], bool]) -> None:
    """Delete the nodes that make no difference, and trade the rest for more familiar ones."""
    names = geometry.names
    known = [names.index(name) for name in FAMILIAR if name in names]
    ranked = [*known, *(node for node in range(1, len(names)) if node not in known)]
    states = genome.states[0, : genome.word[0, SIZE]]
    for rank, node in reversed(list(enumerate(ranked))):
        for row in np.flatnonzero(states[:, node]):
            before = states[row].copy()
            trades = [
                (other, state)
                for other in known[:rank] * int(before[node] <= MINUS)
                for state in (PLUS, MINUS)[: 1 + geometry.nodes.terminal[other]]
                if before[other] == ABSENT
            ]
            for other, state in [(node, ABSENT), *trades]:
                states[row, node], states[row, other] = ABSENT, state
                if unchanged():
                    break
                states[row] = before


def _label(genome: Genomes, geometry: Geometry, unchanged: Callable[[], bool]) -> None:
    """Letter the variables from α, and call an empty segment C or V if that is all it matches."""
    states = genome.states[0, : genome.word[0, SIZE]]
    variables = states >= VARIABLE
    labels = list(dict.fromkeys(states[variables].tolist()))
    states[variables] = [VARIABLE + labels.index(label) for label in states[variables].tolist()]
    if "syllabic" in geometry.names:
        node = geometry.names.index("syllabic")
        for row in np.flatnonzero(states.sum(axis=1) == PLUS):
            for states[row, node] in (PLUS, MINUS, ABSENT):
                if unchanged():
                    break


def _restructured(tree: Markedness) -> Iterator[Markedness]:
    """List the trees with one piece of structure fewer."""
    for i, item in enumerate(tree.items):
        for instead in _reductions(item):
            items = (*tree.items[:i], *instead, *tree.items[i + 1 :])
            units = [j for j, part in enumerate(items) if not isinstance(part, Mark)]
            skips = [j for j, part in enumerate(items) if part is Mark.SKIP]
            if units and all(units[0] < j < units[-1] for j in skips):
                yield replace(tree, items=items)
    # Empty segments at one end may only be a roundabout way to reach the other.
    inner = [i for i, item in enumerate(tree.items) if item not in (Segment(), Mark.WORD)]
    core = tree.items[inner[0] : inner[-1] + 1] if inner else ()
    shorter = core.count(Segment()) < tree.items.count(Segment())
    if shorter and Mark.SKIP not in core and replace(tree, items=core).segments:
        yield from (replace(tree, items=i) for i in [(Mark.WORD, *core), (*core, Mark.WORD)])
    # A skip goes with the unit that it joins to the rest.
    if Mark.SKIP in tree.items:
        first = tree.items.index(Mark.SKIP)
        last = len(tree.items) - tree.items[::-1].index(Mark.SKIP)
        yield from (
            replace(tree, items=part) for part in (tree.items[first + 1 :], tree.items[: last - 1])
        )


def _reductions(item: Item) -> Iterator[tuple[Item, ...]]:
    yield ()
    if isinstance(item, Syllable):
        segments = item.segments
        if segments:
            yield segments
        for i in range(len(segments)):
            yield (replace(item, segments=(*segments[:i], *segments[i + 1 :])),)
        if item.left:
            yield (replace(item, left=False),)
        if item.right:
            yield (replace(item, right=False),)
        if item.head:
            yield (replace(item, head=False),)


def _abbreviated(tree: Markedness) -> Markedness:
    def term(one: Term) -> Term:
        return _SHORTHAND.get(one, one) if isinstance(one, Feature) else one

    def segment(one: Segment) -> Segment:
        return Segment(tuple(map(term, one.terms)))

    items = [
        replace(item, segments=tuple(map(segment, item.segments)))
        if isinstance(item, Syllable)
        else segment(item)
        if isinstance(item, Segment)
        else item
        for item in tree.items
    ]
    return replace(tree, items=tuple(items))
