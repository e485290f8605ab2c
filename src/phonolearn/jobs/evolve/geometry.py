"""One inventory's feature geometry, as arrays for compiled code: `build_geometry`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Ints
from phonolearn.notation.classes import bindings, members
from phonolearn.notation.tree import Feature, Segment
from phonolearn.phonology.features import FEATURES, GEOMETRY, plain_name
from phonolearn.phonology.inventory import Inventory

ROOT = 0
# The states of a node in a tree. A class node that is there is PLUS. The variables follow.
ABSENT, PLUS, MINUS, VARIABLE = range(4)
_ARTICULATORS = ("Labial", "Coronal", "Dorsal")


class Nodes(NamedTuple):
    """Nodes are in preorder, so a node's dependents are those from the next one up to its `end`."""

    parent: Ints
    end: Ints
    terminal: Bools
    masks: Ints
    """The segments that each node matches in each state, as bits: (nodes, VARIABLE + 1, words)."""
    binding: Ints
    """Equal for segments that are alike under a node: (nodes, segments)."""


@dataclass(frozen=True, eq=False)
class Geometry:
    inventory: Inventory
    stressed: bool
    """Whether the segments that it was built on have stress."""
    names: list[str]
    nodes: Nodes
    trees: NDArray[np.int8]
    """Each segment's own tree, as states: (segments, nodes)."""

    def number(self, term: Feature) -> int:
        """Return the node that a term of the notation is about."""
        return self.names.index(node_for(term, self.inventory))


def node_for(term: Feature, inventory: Inventory) -> str:
    """Return the geometry's name for a term's class node or feature."""
    column, node = inventory.column(term.name), inventory.node(term.name)
    if node and (column is None or term.value not in ("+", "-")):
        return node
    return _feature_name(inventory, inventory.columns(term.name.lower())[0])


def build_geometry(inventory: Inventory, native: int, named: Iterable[Feature] = ()) -> Geometry:
    """Keep the nodes that distinguish among the first `native` segments, and any that are named.

    A feature that all segments share could only be deleted, or be broken by mutation.
    """
    wanted = {node_for(term, inventory) for term in named}
    layout = _layout(inventory, native)
    everywhere = np.ones(len(inventory), bool)

    def grow(name: str, licensed: Bools) -> list[tuple[str, int, NDArray[np.int8]]]:
        """Return a subtree in preorder: each node's name, depth and state in every segment."""
        if name in layout:
            states = (inventory.bearers(name) | (name == "Root")).astype(np.int8)
            below = [node for child in layout[name] for node in grow(child, states > 0)]
        else:
            states, below = inventory.values[:, inventory.columns(name)[0]] % 3 * licensed, []
        # An articulator feature is redundant with the presence of its node.
        defining = name.title() in _ARTICULATORS and name not in layout
        contrasts = len(set(states[:native][licensed[:native]].tolist())) > 1 and not defining
        if not (below or contrasts or name in wanted or name == "Root"):
            return []
        return [(name, 0, states), *((child, depth + 1, own) for child, depth, own in below)]

    names, depths, states = zip(*grow("Root", everywhere), strict=True)
    size = len(names)
    parent = [max((j for j in range(i) if depths[j] < depths[i]), default=0) for i in range(size)]
    end = [
        next((j for j in range(i + 1, size) if depths[j] <= depths[i]), size) for i in range(size)
    ]
    nodes = Nodes(
        np.array(parent),
        np.array(end),
        np.array([name not in layout for name in names]),
        np.array([_masks(name, name in layout, inventory) for name in names]),
        np.array([_alike(name, inventory) for name in names]),
    )
    stressed = bool(inventory.plus("stress")[:native].any())
    return Geometry(
        inventory, stressed, list(names), nodes, np.ascontiguousarray(np.array(states, np.int8).T)
    )


def _layout(inventory: Inventory, native: int) -> dict[str, list[str]]:
    """Return each class node's daughters, under this inventory's names for its features."""
    placed: set[int] = set()
    layout: dict[str, list[str]] = {}

    def visit(node: str) -> bool:
        daughters = []
        for name in GEOMETRY[node]:
            column = inventory.column(name)
            if name in GEOMETRY:
                daughters += [name] * visit(name)
            elif column is not None and column not in placed:
                # A chart may make a segment +round but not Labial; round then hangs from the Root.
                stray = (inventory.values[:native, column] > 0) & ~inventory.bearers(node)[:native]
                if not stray.any():
                    placed.add(column)
                    daughters.append(_feature_name(inventory, column))
        if daughters or node == "Root":
            layout[node] = daughters
        return bool(daughters)

    visit("Root")
    rest = sorted(set(range(len(inventory.features))) - placed)
    layout["Root"] += [_feature_name(inventory, column) for column in rest]
    return layout


def _feature_name(inventory: Inventory, column: int) -> str:
    """In lower case, which tells a feature from a node; and with nothing the notation reserves."""
    name = inventory.features[column].lower()
    return (
        name if name in FEATURES or re.fullmatch(r"[^\W\d]\w*( \w+)*", name) else plain_name(name)
    )


def _masks(name: str, is_class: bool, inventory: Inventory) -> Ints:
    values = ["α", "α", "α"] if is_class else ["+", "-", "α"]
    terms = [(), *((Feature(name, value),) for value in values)]
    bits = np.array([members(Segment(() if name == "Root" else term), inventory) for term in terms])
    padded = np.pad(bits, [(0, 0), (0, -len(inventory) % 64)])
    return np.packbits(padded, axis=1, bitorder="little").view("<i8")


def _alike(name: str, inventory: Inventory) -> list[int]:
    numbers: dict[object, int] = {}
    return [numbers.setdefault(b, len(numbers)) for b in bindings(Feature(name), inventory)]
