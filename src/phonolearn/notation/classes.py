"""Which of an inventory's segments a class covers: `members`, and `bindings` for variables."""

from itertools import compress

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.notation.tree import (
    Conjunction,
    Constraint,
    Context,
    Feature,
    Mark,
    Markedness,
    Segment,
    Sum,
    Symbols,
    Term,
)
from phonolearn.phonology.features import node_name
from phonolearn.phonology.inventory import Inventory

SIGNS = {"+": 1, "-": -1, "0": 0}

Binding = tuple[tuple[int, ...], bytes]
"""What a variable stands for: a node, named by its features' columns, with their values."""


def members(segment: Segment, inventory: Inventory) -> Bools:
    """Return a mask over the inventory. A variable asks only that its node be there."""
    mask = _all_of(segment.terms, inventory)
    return mask & ~_all_of(segment.unless, inventory) if segment.unless else mask


def listed_members(constraint: Constraint, inventory: Inventory) -> dict[str, list[str]]:
    """Return the symbols in each class that a constraint names; on a tier, only the tier's."""
    if isinstance(constraint, Conjunction | Sum):
        listed = [listed_members(part, inventory) for part in constraint.parts]
        return {name: symbols for own in listed for name, symbols in own.items()}
    classes: list[Segment | Mark | None]
    if isinstance(constraint, Markedness):
        classes, tier = [*constraint.segments, constraint.tier], constraint.tier
    else:
        context, tier = constraint.context or Context(), None
        classes = [constraint.target, *context.before, *context.after]
    seen = members(tier or Segment(), inventory)
    return {
        str(one): list(compress(inventory.symbols, members(one, inventory) & seen))
        for one in classes
        if isinstance(one, Segment)
    }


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
        mask = np.array([segment in listed for segment in range(len(inventory))], bool)
        return mask if inventory.unstressed is None else mask | mask[inventory.unstressed]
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
