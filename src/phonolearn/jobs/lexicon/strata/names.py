"""Which constraints are the same (`extension`), and their usual names (`Namer`)."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cache

from phonolearn.errors import InputError
from phonolearn.notation import library
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import unfaithful
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.tree import (
    Constraint,
    Faithfulness,
    Item,
    Mark,
    Markedness,
    Segment,
    Syllable,
)
from phonolearn.phonology.inventory import Inventory


def extension(constraint: Constraint, inventory: Inventory) -> Hashable:
    """Return what two wordings of one constraint have in common."""
    if isinstance(constraint, Faithfulness):
        where = constraint.positions, constraint.context, constraint.index
        return unfaithful(constraint, inventory).tobytes(), where
    if not isinstance(constraint, Markedness):
        return constraint
    tier = members(constraint.tier or Segment(), inventory)
    parts: list[Hashable] = []
    seen: dict[str, str] = {}
    for item in _flat(constraint):
        if not isinstance(item, Segment):
            parts.append(item)
            continue
        ties = []
        for term in item.variables:
            first = seen.setdefault(term.variable, term.value)
            columns = tuple(inventory.columns(term.name))
            ties.append((list(seen).index(term.variable), columns, first == term.value))
        parts.append(((members(item, inventory) & tier).tobytes(), *ties))
    return tuple(parts), tier.tobytes(), constraint.rewards, constraint.index


def _flat(constraint: Markedness) -> Iterator[Item]:
    """One segment at a syllable's edge can be written with brackets or without."""
    for item in constraint.items:
        match item:
            case Syllable((one,), False, True, False) if len(constraint.items) == 1:
                yield from (one, Mark.SYLLABLE)
            case Syllable((one,), True, False, False) if len(constraint.items) == 1:
                yield from (Mark.SYLLABLE, one)
            case _:
                yield item


class Namer:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._extension = cache(self._of_name)

    def name(self, constraint: Constraint) -> str:
        """Return its name in the library. Most faithfulness is known by its notation."""
        if not (isinstance(constraint, Markedness) and constraint.is_plain):
            text = str(constraint)
            same = (one.name for one in library.entries() if one.notation == text)
            return next(same, text) if "_" in text else text
        own = extension(constraint, self._inventory)
        features = {term.name for one in constraint.segments for term in one.variables}
        names = [f"{family}({name})" for name in sorted(features) for family in ("Agree", "OCP")]
        names += [
            entry.name
            for entry in library.entries()
            if entry.notation.startswith("*")
            and "(" not in entry.name
            and "σ<" not in entry.notation
        ]
        return next((name for name in names if self._extension(name) == own), str(constraint))

    def _of_name(self, name: str) -> Hashable:
        # A user's chart may lack the features that a name needs.
        with suppress(InputError):
            return extension(parse_constraint(name, self._inventory), self._inventory)
        return None
