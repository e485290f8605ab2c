"""Where the nodes of a directed graph go: `depths` gives layers, and `arrange` places within them.

The steps are those of Sugiyama, Tagawa and Toda (1981): layers; a bend wherever an edge passes
through one; an order with few crossings; and positions that keep the edges short.
"""

from bisect import bisect_right, insort
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from random import Random
from statistics import fmean
from typing import NamedTuple

_SWEEPS, _STARTS, _WORK = 8, 24, 12_000
Neighbours = list[list[int]]


class Link(NamedTuple):
    above: tuple[int, ...]
    """At least one of these nodes is above all the others."""
    below: tuple[int, ...]


class Arrangement(NamedTuple):
    x: list[float]
    layer: list[int]
    """Both are for the nodes, and then the bends."""
    paths: list[list[int]]
    """For each edge, its start, its bends and its end."""


class Graph(NamedTuple):
    nodes: list[int | None]
    """Those that have lines, by their old numbers. None is the "or" of a disjunction."""
    edges: list[tuple[int, int]]
    layer: list[int]


def layered(links: Sequence[Link]) -> Graph:
    """Give each disjunction a node of its own, below its members."""
    linked = sorted({node for link in links for node in (*link.above, *link.below)})
    number, edges = {node: i for i, node in enumerate(linked)}, []
    nodes: list[int | None] = [*linked]
    for above, below in links:
        source = number[above[0]]
        if above[1:]:
            source = len(nodes)
            nodes.append(None)
            edges += [(number[node], source) for node in above]
        edges += [(source, number[node]) for node in below]
    edges = list(dict.fromkeys(edges))
    # Of a circle, only a line into an "or" may be turned upward.
    steps = [Link((a, a) if nodes[b] is None else (a,), (b,)) for a, b in edges]
    return Graph(nodes, edges, depths(len(nodes), steps))


def depths(size: int, links: Sequence[Link]) -> list[int]:
    """Put each node below all that are linked above it, as far as disjunctions allow."""
    higher: dict[int, set[int]] = {node: set() for node in range(size)}
    certain = {(link.above[0], low) for link in links if not link.above[1:] for low in link.below}
    for link in links:
        for node in link.below:
            higher[node].update(link.above)
    while True:
        try:
            order = list(TopologicalSorter(higher).static_order())
            break
        except CycleError as error:
            # Disjunctions may form a circle, in which one line has to run upward.
            high, low = min(pairwise(error.args[1]), key=lambda edge: edge in certain)
            higher[low].remove(high)
    depth = [0] * size
    for node in order:
        depth[node] = max((depth[one] + 1 for one in higher[node]), default=0)
    # A node with more lines below than above moves down, which shortens them.
    for node in reversed(order):
        lower = [depth[one] for one in order if node in higher[one]]
        if len(lower) > len(higher[node]):
            depth[node] = min(lower) - 1
    return depth


def arrange(
    layer: Sequence[int], widths: Sequence[float], edges: Sequence[tuple[int, int]], gap: float
) -> Arrangement:
    """No edge may lie within a layer. Neighbours in a layer are at least `gap` apart."""
    layer, paths = list(layer), []
    for start, end in edges:
        step = 1 if layer[end] > layer[start] else -1
        passed = range(layer[start] + step, layer[end], step)
        paths.append([start, *range(len(layer), len(layer) + len(passed)), end])
        layer += passed
    up: Neighbours = [[] for _ in layer]
    down: Neighbours = [[] for _ in layer]
    for path in paths:
        for pair in pairwise(path):
            high, low = sorted(pair, key=layer.__getitem__)
            down[high].append(low)
            up[low].append(high)
    rows: Neighbours = [[] for _ in range(max(layer, default=0) + 1)]
    for node, own in enumerate(layer):
        rows[own].append(node)
    room = [width + gap for width in widths] + [gap / 2] * (len(layer) - len(widths))
    return Arrangement(_positions(_untangled(rows, up, down), up, down, room), layer, paths)


def crossings(rows: Neighbours, down: Neighbours) -> int:
    total = 0
    for upper, lower in pairwise(rows):
        place = {node: i for i, node in enumerate(lower)}
        ends: list[int] = []
        for node in upper:
            for end in sorted(place[one] for one in down[node]):
                total += len(ends) - bisect_right(ends, end)
                insort(ends, end)
    return total


def _untangled(rows: Neighbours, up: Neighbours, down: Neighbours) -> Neighbours:
    """Sort each layer by its neighbours' mean place, from several starts if the graph is small."""
    best, fewest, random = [row[:] for row in rows], crossings(rows, down), Random(0)
    for _ in range(min(_STARTS, 1 + _WORK // (1 + sum(map(len, down))))):
        place = {node: i for row in rows for i, node in enumerate(row)}
        for sweep in range(_SWEEPS):
            if not fewest:
                return best
            order, near = (rows[::-1], down) if sweep % 2 else (rows, up)
            for row in order:
                row.sort(key=lambda node: fmean([place[one] for one in near[node] or [node]]))
                place.update((node, i) for i, node in enumerate(row))
            for row in order:
                _swap_neighbours(row, place, (up, down))
            if (count := crossings(rows, down)) < fewest:
                best, fewest = [row[:] for row in rows], count
        for row in rows:
            random.shuffle(row)
    return best


def _swap_neighbours(row: list[int], place: dict[int, int], sides: Sequence[Neighbours]) -> None:
    for i in range(len(row) - 1):
        left, right = row[i : i + 2]
        leads = [place[a] - place[b] for near in sides for a in near[left] for b in near[right]]
        if sum(lead > 0 for lead in leads) > sum(lead < 0 for lead in leads):
            row[i : i + 2] = right, left
            place[left], place[right] = i + 1, i


def _positions(
    rows: Neighbours, up: Neighbours, down: Neighbours, room: Sequence[float]
) -> list[float]:
    """Move each layer in turn as near to its neighbours as its order and widths allow."""
    x = [0.0] * len(room)
    for sweep in range(10 * _SWEEPS):
        for row in rows[::-1] if sweep % 2 else rows:
            packed = [0, *accumulate((room[a] + room[b]) / 2 for a, b in pairwise(row))]
            # Nodes that press on each other move as one run, to the mean of what they want.
            runs: list[tuple[float, float, int]] = []
            for node, offset in zip(row, packed, strict=False):
                near = up[node] + down[node] or [node]
                total, pull, size = sum(x[one] - offset for one in near), float(len(near)), 1
                while runs and runs[-1][0] / runs[-1][1] > total / pull:
                    last = runs.pop()
                    total, pull, size = total + last[0], pull + last[1], size + last[2]
                runs.append((total, pull, size))
            shifts = [total / pull for total, pull, size in runs for _ in range(size)]
            for node, offset, shift in zip(row, packed, shifts, strict=False):
                x[node] = offset + shift
    return x
