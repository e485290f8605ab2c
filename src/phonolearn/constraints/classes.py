"""Which of an inventory's segments a class covers: `members`, and `bindings` for variables."""

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.constraints.tree import Feature, Segment, Symbols, Term
from phonolearn.phonology.features import node_name
from phonolearn.phonology.inventory import Inventory

SIGNS = {"+": 1, "-": -1, "0": 0}

Binding = tuple[tuple[int, ...], bytes]
"""What a variable stands for: a node, named by its features' columns, with their values."""


def members(segment: Segment, inventory: Inventory) -> Bools:
    """Return a mask over the inventory. A variable asks only that its node be there."""
    mask = _all_of(segment.terms, inventory)
    return mask & ~_all_of(segment.unless, inventory) if segment.unless else mask


def bindings(feature: Feature, inventory: Inventory) -> list[Binding]:
    """Return the value that a variable on this feature or node takes in each segment."""
    columns = inventory.columns(feature.name)
    return [(tuple(columns), row.tobytes()) for row in inventory.values[:, columns]]


def _all_of(terms: tuple[Term, ...], inventory: Inventory) -> Bools:
    mask = np.ones(len(inventory), bool)
    for term in terms:
        mask &= _meets(term, inventory)
    return mask


def _meets(term: Term, inventory: Inventory) -> Bools:
    if isinstance(term, Symbols):
        listed = [inventory.find(symbol) for symbol in term.symbols]
        return np.array([segment in listed for segment in range(len(inventory))], bool)
    column = inventory.column(term.name)
    if term.variable:
        return inventory.bearers(term.name)
    if term.value and column is not None:
        return np.asarray(inventory.values[:, column] == SIGNS[term.value])
    if term.value:
        return ~inventory.bearers(term.name)
    if term.name in ("C", "V"):
        return np.asarray(inventory.plus("syllabic") == (term.name == "V"))
    if column is not None and not inventory.node(term.name):
        return inventory.plus(term.name)
    if node_name(term.name) or not inventory.spelling.identify(term.name):
        return inventory.bearers(term.name)
    return _meets(Symbols((term.name,)), inventory)
