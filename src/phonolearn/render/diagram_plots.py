"""A Hasse diagram as a figure: `diagram_figure`. Lengths are in points, and y runs downward.

The figure grows with the graph, so that labels keep their size.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import dist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from phonolearn.arrays import Floats
from phonolearn.render.grid import small_capitals
from phonolearn.render.layers import Link, arrange, layered
from phonolearn.render.plots import Canvas
from phonolearn.render.text import printable

_FONT = ["DejaVu Serif", "DejaVu Sans"]
_SIZE, _SMALL, _LEADING, _GAP, _MARGIN = 10.0, 8.0, 14.0, 18.0, 10.0
_MOST_LINES, _MOST_LETTERS = 8, 70
Point = tuple[float, float]


class _Label:
    def __init__(self, lines: Sequence[str], *, capitals: bool, size: float = _SIZE) -> None:
        if len(lines) > _MOST_LINES:
            lines = [*lines[: _MOST_LINES - 1], f"and {len(lines) - _MOST_LINES + 1:,} more"]
        self.lines = [_runs(printable(line), capitals, size) for line in lines]
        self.width = max(sum(width for *_, width in runs) for runs in self.lines) + 6
        self.height = _LEADING * len(lines) + 2

    def draw(self, axes: Axes, x: float, y: float) -> None:
        top = y - self.height / 2
        if len(self.lines) > 1:
            corner = (x - self.width / 2, top)
            axes.add_patch(Rectangle(corner, self.width, self.height, fill=False, linewidth=0.5))
        for i, runs in enumerate(self.lines, 1):
            left = x - sum(width for *_, width in runs) / 2
            for text, size, width in runs:
                axes.text(
                    left, top + i * _LEADING - 3, text, family=_FONT, size=size, parse_math=False
                )
                left += width


def _runs(line: str, capitals: bool, size: float) -> list[tuple[str, float, float]]:
    """Return each run's text, size and width. The font has no small capitals of its own."""
    if len(line) > _MOST_LETTERS:
        line = line[: _MOST_LETTERS - 1] + "…"
    runs: list[tuple[str, float]] = []
    for text, small in small_capitals(line) if capitals else [(line, False)]:
        if small:
            runs += [
                ("".join(own).upper(), _SMALL if lower else size)
                for lower, own in groupby(text, str.islower)
            ]
        else:
            runs.append((text, size))
    return [(text, own, _width(text, own)) for text, own in runs]


def _width(text: str, size: float) -> float:
    font = FontProperties(family=_FONT, size=size)
    # Between bars, the measure includes the space at either end.
    whole, bars = (
        text_to_path.get_text_width_height_descent(own, font, False)[0]
        for own in (f"|{text}|", "||")
    )
    return whole - bars


def diagram_figure(
    lines: Sequence[Sequence[str]], links: Sequence[Link], *, ranking: bool
) -> Figure:
    """A disjunction is an "or" with dashed lines from its members. Unlinked nodes go underneath."""
    every = [_Label(own, capitals=ranking) for own in lines]
    nodes, edges, layer = layered(links)
    either = _Label(["or"], capitals=False, size=_SMALL)
    labels = [either if node is None else every[node] for node in nodes]
    free = [label for node, label in enumerate(every) if node not in nodes]
    doubtful = [nodes[end] is None for _, end in edges]
    x, layer, paths = arrange(layer, [one.width for one in labels], edges, _GAP)
    heights = [0.0] * (max(layer, default=0) + 1)
    for label, own in zip(labels, layer, strict=False):
        heights[own] = max(heights[own], label.height)
    y = _levels(
        heights,
        [(min(layer[a], layer[b]), abs(x[a] - x[b])) for path in paths for a, b in pairwise(path)],
    )
    placed = [(label, x[i], y[layer[i]]) for i, label in enumerate(labels)]
    left, right = _extent(placed, x)
    top = y[-1] + heights[-1] / 2 + _GAP if labels else 0
    placed += _shelved(free, (left + right) / 2, top, max(right - left, 360))

    left, right = _extent(placed, x)
    bottom = max((own + label.height / 2 for label, _, own in placed), default=0)
    figure = Canvas((right - left + 2 * _MARGIN) / 72, (bottom + 2 * _MARGIN) / 72)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(left - _MARGIN, right + _MARGIN), ylim=(bottom + _MARGIN, -_MARGIN))
    axes.set_axis_off()
    boxes = np.array([(*centre, one.width / 2, one.height / 2) for one, *centre in placed])
    for path, weak in zip(paths, doubtful, strict=True):
        way = 1 if layer[path[-1]] > layer[path[0]] else -1
        points = [(x[path[0]], y[layer[path[0]]] + way * labels[path[0]].height / 2)]
        for node in path:
            reach = way * heights[layer[node]] / 2
            points += [(x[node], y[layer[node]] - reach), (x[node], y[layer[node]] + reach)]
        del points[1], points[-1]
        points.append((x[path[-1]], y[layer[path[-1]]] - way * labels[path[-1]].height / 2))
        points = _taut(list(dict.fromkeys(points)), boxes, (path[0], path[-1]))
        _draw_line(axes, points, dashed=weak, arrow=way < 0 or not ranking)
    for label, *centre in placed:
        label.draw(axes, *centre)
    return figure


def _levels(heights: Sequence[float], spans: Sequence[tuple[int, float]]) -> list[float]:
    """Return the middle of each layer. Lines that run far sideways need more room."""
    y = [heights[0] / 2]
    for layer, (upper, lower) in enumerate(pairwise(heights)):
        widest = max((span for own, span in spans if own == layer), default=0)
        y.append(y[-1] + (upper + lower) / 2 + min(max(22, widest / 5), 120))
    return y


def _extent(placed: Sequence[tuple[_Label, float, float]], bends: Sequence[float]) -> Point:
    ends = [x + side * label.width / 2 for label, x, _ in placed for side in (-1, 1)]
    return min([*ends, *bends], default=0), max([*ends, *bends], default=0)


def _shelved(
    labels: Sequence[_Label], middle: float, top: float, width: float
) -> list[tuple[_Label, float, float]]:
    """Set labels in centred rows, like the words of a paragraph."""
    rows: list[list[_Label]] = []
    for label in labels:
        if not rows or sum(one.width + _GAP for one in rows[-1]) + label.width > width:
            rows.append([])
        rows[-1].append(label)
    placed = []
    for row in rows:
        left = middle - (sum(one.width + _GAP for one in row) - _GAP) / 2
        height = max(one.height for one in row)
        for label in row:
            placed.append((label, left + label.width / 2, top + height / 2))
            left += label.width + _GAP
        top += height + _GAP / 3
    return placed


def _taut(points: Sequence[Point], boxes: Floats, ends: tuple[int, int]) -> list[Point]:
    """Drop the corners that no label needs. A box is its centre, half width and half height."""
    x, y, wide, high = boxes.T
    # A line touches the labels at its ends, and keeps clear of the others.
    clear = np.where(np.isin(np.arange(len(boxes)), ends), -1, _GAP / 4)
    kept = [points[0]]
    for corner, (x1, y1) in pairwise(points[1:]):
        x0, y0 = kept[-1]
        low, top = (
            np.maximum(y - high - clear, min(y0, y1)),
            np.minimum(y + high + clear, max(y0, y1)),
        )
        passing = x0 + (np.array([low, top]) - y0) * (x1 - x0) / (y1 - y0) - x
        beside = (passing.min(axis=0) > wide + clear) | (passing.max(axis=0) < -wide - clear)
        if ((low < top) & ~beside).any():
            kept.append(corner)
    return [*kept, points[-1]]


def _draw_line(axes: Axes, points: Sequence[Point], *, dashed: bool, arrow: bool) -> None:
    """Round each corner, so that a bend is not taken for a node."""
    vertices, codes = [points[0]], [Path.MOVETO]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        vertices += [_toward(corner, before), corner, _toward(corner, after)]
        codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
    # An arrowhead follows the last piece of a path, which has to be a curve.
    vertices += [_toward(points[-1], points[-2]), points[-1]]
    path = Path(vertices, [*codes, Path.CURVE3, Path.CURVE3])
    line = FancyArrowPatch(path=path, arrowstyle="-|>" if arrow else "-", mutation_scale=7)
    line.set(color="black", linewidth=0.7, linestyle=(0, (4, 3)) if dashed else "-")
    axes.add_artist(line)


def _toward(start: Point, end: Point) -> Point:
    share = min(0.5, 12 / dist(start, end))
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
