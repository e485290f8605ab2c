"""A directed graph in box-drawing characters, for a terminal: `sketch`.

Between two layers, the nodes that have the same ones below them share a horizontal *bar*. Each bar
has a row to itself, and its own column into each node, so lines meet only where they are joined.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from rich.cells import cell_len

from phonolearn.render.layers import Link, arrange, layered
from phonolearn.render.text import printable

MOST_NODES, MOST_COLUMNS = 40, 110
_GAP = 4
_JOINTS = {
    # Whether a line goes up, down, left and right.
    (True, True, False, False): "│",
    (True, True, True, False): "┤",
    (True, True, False, True): "├",
    (True, True, True, True): "┼",
    (True, False, True, False): "┘",
    (True, False, False, True): "└",
    (True, False, True, True): "┴",
    (False, True, True, False): "┐",
    (False, True, False, True): "┌",
    (False, True, True, True): "┬",
    (False, False, True, True): "─",
}


class _Bar(NamedTuple):
    above: list[int]
    below: list[int]
    """Both are columns."""

    @property
    def is_straight(self) -> bool:
        return len({*self.above, *self.below}) == 1


def sketch(names: Sequence[str], links: Sequence[Link]) -> list[str]:
    """Return the lines; or none, if the graph is too large, or has a line that would run upward."""
    if not links or len({one for link in links for one in (*link.above, *link.below)}) > MOST_NODES:
        return []
    nodes, edges, layer = layered(links)
    if any(layer[start] > layer[end] for start, end in edges):
        return []
    labels = ["or" if node is None else printable(names[node]) for node in nodes]
    roomy = labels.copy()
    for node, entering in Counter(end for _, end in edges).items():
        if entering > 1 and cell_len(labels[node]) < 2 * entering:
            roomy[node] = f"({labels[node]:^{2 * entering}})"
    for own in (labels, roomy):
        x, rows, paths = arrange(layer, list(map(cell_len, own)), edges, _GAP)
        every = own + ["│"] * (len(x) - len(own))
        centre = _columns(every, x, rows)
        # With every other layer moved over by one, no two lines want the same column.
        staggered = [column + depth % 2 for column, depth in zip(centre, rows, strict=True)]
        if lines := _lines(every, centre, rows, paths) or _lines(every, staggered, rows, paths):
            return lines if max(map(cell_len, lines)) <= MOST_COLUMNS else []
    return []


def _columns(labels: Sequence[str], x: Sequence[float], layer: Sequence[int]) -> list[int]:
    """Round each node's place to an even column, with a space between neighbours."""
    margin = min(place - cell_len(label) / 2 for place, label in zip(x, labels, strict=True))
    centre, free = [0] * len(x), dict[int, int]()
    for node in sorted(range(len(x)), key=x.__getitem__):
        width = cell_len(labels[node])
        least = free.get(layer[node], 0) + width // 2
        centre[node] = 2 * max(round((x[node] - margin) / 2), ceil(least / 2))
        free[layer[node]] = centre[node] - width // 2 + width + 1
    return centre


def _lines(
    labels: Sequence[str], centre: Sequence[int], layer: Sequence[int], paths: Sequence[list[int]]
) -> list[str]:
    below: dict[int, set[int]] = defaultdict(set)
    for path in paths:
        for high, low in pairwise(path):
            below[high].add(low)

    lines: list[str] = []
    for depth in range(max(layer) + 1):
        row = sorted((n for n, own in enumerate(layer) if own == depth), key=centre.__getitem__)
        lines.append("")
        for node in row:
            start = centre[node] - cell_len(labels[node]) // 2
            lines[-1] += " " * (start - cell_len(lines[-1])) + labels[node]
        groups: dict[frozenset[int], list[int]] = defaultdict(list)
        for node in row:
            if below[node]:
                groups[frozenset(below[node])].append(node)
        if (bars := _bars(groups, centre, labels)) is None:
            return []
        lines += _drawn(bars)
    indent = min(len(line) - len(line.lstrip()) for line in lines)
    return [line[indent:] for line in lines]


def _bars(
    groups: dict[frozenset[int], list[int]], centre: Sequence[int], labels: Sequence[str]
) -> list[_Bar] | None:
    """Give each bar a free column into each of its nodes. None if a label has no room for that."""
    bars = [_Bar([centre[node] for node in own], []) for own in groups.values()]
    owner = {column: bar for bar in bars for column in bar.above}
    for node in sorted({node for lower in groups for node in lower}):
        start = centre[node] - cell_len(labels[node]) // 2
        columns = range(start, start + cell_len(labels[node]))
        entering = [bar for bar, lower in zip(bars, groups, strict=True) if node in lower]
        taken: list[int] = []
        for bar in entering:
            free = [c for c in columns if owner.get(c, bar) is bar and c not in taken]
            if not free:
                return None
            side = bar.above[0] - centre[node]
            # Bars that come from the left enter on the left, which saves a crossing.
            aim = centre[node] + max(-2, min(2, side)) if entering[1:] else centre[node]
            taken.append(min(free, key=lambda c: (abs(c - aim), abs(c - bar.above[0]))))
            bar.below.append(taken[-1])
            owner[taken[-1]] = bar
    return bars


def _drawn(bars: Sequence[_Bar]) -> list[str]:
    if not bars:
        return []
    bent = [bar for bar in bars if not bar.is_straight]
    width = max(max(*bar.above, *bar.below) for bar in bars) + 1
    rows = [[" "] * width for _ in range(max(len(bent), 1))]
    for bar, row in zip(bent, rows, strict=False):
        first, last = min(*bar.above, *bar.below), max(*bar.above, *bar.below)
        for c in range(first, last + 1):
            row[c] = _JOINTS[c in bar.above, c in bar.below, c > first, c < last]
    # An upright line passes unbroken over the bars that it does not join.
    for place, bar in enumerate(bent):
        for number, row in enumerate(rows):
            if number != place:
                for column in bar.above if number < place else bar.below:
                    row[column] = "│"
    for bar in bars:
        for row in rows if bar.is_straight else ():
            row[bar.above[0]] = "│"
    return ["".join(row).rstrip() for row in rows]
