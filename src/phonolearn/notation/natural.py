"""What induced constraints are made of: `simple_terms` for classes, `contrastive` for variables."""

from collections.abc import Iterator, Sequence

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.notation.classes import bindings, members
from phonolearn.notation.tree import Feature, Segment
from phonolearn.phonology.features import FAMILIAR, GEOMETRY, standard_name
from phonolearn.phonology.inventory import Inventory


def simple_terms(inventory: Inventory) -> Iterator[Feature]:
    """List each class that one feature picks out, once, under its most familiar description."""
    seen = {np.full(len(inventory), value).tobytes() for value in (True, False)}
    signed = (Feature(name, sign) for name in _names(inventory) for sign in "+-")
    for term in [Feature("V"), Feature("C"), *signed]:
        if (key := members(Segment((term,)), inventory).tobytes()) not in seen:
            seen.add(key)
            yield term


def contrastive(inventory: Inventory, nodes: Sequence[str]) -> Iterator[tuple[str, Ints]]:
    """List the features, and those of `nodes`, that divide the segments each in its own way.

    Each comes with a number for every segment's value.
    """
    seen = set()
    present = [n for n in nodes if any(inventory.column(f) is not None for f in GEOMETRY[n])]
    for name in [*_names(inventory), *present]:
        numbers: dict[object, int] = {}
        own = bindings(Feature(name), inventory)
        values = np.array([numbers.setdefault(value, len(numbers)) for value in own])
        if len(set(values[inventory.bearers(name)].tolist())) > 1 and values.tobytes() not in seen:
            seen.add(values.tobytes())
            yield name, values


def _names(inventory: Inventory) -> list[str]:
    """The inventory's features, the familiar ones first."""
    rank = {name.lower(): i for i, name in enumerate(FAMILIAR)}
    names = sorted(inventory.features, key=lambda name: rank.get(standard_name(name), len(rank)))
    return [name.lower() for name in names]
