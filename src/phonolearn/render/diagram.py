"""Hasse diagrams of rankings, of T-orders and of any directed graph: `Diagram`.

    hasse(["Onset", "Max", "Dep"], [(["Onset", "Max"], ["Dep"])])     from a skeletal basis
    partial_order(["/tat/ → ta", "/at/ → a"], [(0, 1)], title="T-order")

A result returns `diagram.figure()` as its `figure`, for --plot and the report; and
`diagram.sketch()` as its `sketch`, for the terminal.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from phonolearn.errors import TooLargeError, some
from phonolearn.render.layers import Link
from phonolearn.render.sketches import sketch
from phonolearn.render.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_DRAWN = 500
"""The most nodes, and the most lines, in a figure."""


@dataclass(frozen=True)
class Diagram:
    title: str
    labels: Sequence[Sequence[str]]
    """The lines of each node's label."""
    links: Sequence[Link]
    relation: str
    """What a line means, in a sign: ≫ for a ranking, whose labels are set in small capitals."""

    def sketch(self) -> str:
        """Return it in box-drawing characters; or nothing, if it has no lines."""
        names = [" ⇔ ".join(label) for label in self.labels]
        if not self.links:
            return ""
        if not (lines := sketch(names, self.links)):
            return f"{self.title}: too large or too tangled to draw here. --plot draws it."
        linked = {one for link in self.links for one in (*link.above, *link.below)}
        if free := [name for i, name in enumerate(names) if i not in linked]:
            lines.append(printable(f"Free to stand anywhere: {some(free, 30)}."))
        return "\n  ".join([self.title, *lines])

    def figure(self) -> "Figure":
        """Raises TooLargeError past `MAX_DRAWN`; a report then goes without it."""
        from phonolearn.render.diagram_plots import diagram_figure

        lines = sum(len(link.above) + len(link.below) - 1 for link in self.links)
        if max(len(self.labels), lines) > MAX_DRAWN:
            raise TooLargeError(
                f"the diagram has {len(self.labels):,} nodes and {lines:,} lines, and at most "
                f"{MAX_DRAWN} of each can be drawn.\nUse --tables, which lists the lines."
            )
        return diagram_figure(self.labels, self.links, ranking=self.relation == "≫")


def hasse(
    names: Sequence[str],
    basis: Iterable[tuple[Iterable[str], Iterable[str]]],
    *,
    title: str = "Hasse diagram",
) -> Diagram:
    """Take each row of a skeletal basis as its Ws and its Ls. Several Ws are a disjunction."""
    number = {name: i for i, name in enumerate(names)}
    links = [Link(*(tuple(sorted(number[name] for name in own)) for own in row)) for row in basis]
    return Diagram(title, [[name] for name in names], [k for k in links if all(k)], "≫")


def partial_order(
    labels: Sequence[str], edges: Iterable[tuple[int, int]], *, title: str, relation: str = "⇒"
) -> Diagram:
    """Take edges from higher to lower, as positions in `labels`.

    Edges that follow from others are dropped, and nodes that lead to each other become one.
    """
    reach = [1 << i for i in range(len(labels))]
    for higher, lower in edges:
        reach[int(higher)] |= 1 << int(lower)
    for middle in range(len(labels)):
        bit, further = 1 << middle, reach[middle]
        reach = [own | further if own & bit else own for own in reach]
    groups: dict[int, list[int]] = {}
    for i, own in enumerate(reach):
        groups.setdefault(own, []).append(i)
    firsts = [members[0] for members in groups.values()]
    # Whatever leads to a node reaches more than it does, and so is met before it.
    downward = sorted(enumerate(firsts), key=lambda pair: -reach[pair[1]].bit_count())
    links = []
    for node, first in enumerate(firsts):
        left, below = reach[first], []
        for other, own in downward:
            if other != node and left >> own & 1:
                below.append(other)
                left &= ~reach[own]
        if below:
            links.append(Link((node,), tuple(sorted(below))))
    return Diagram(title, [[labels[i] for i in own] for own in groups.values()], links, relation)
