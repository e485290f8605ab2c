"""The faithfulness constraints that a phonologist would set against some edits: `against`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from phonolearn.notation.tree import Context, Faithfulness, Feature, Mark, Segment
from phonolearn.phonology.features import FAMILIAR, dependents, standard_name
from phonolearn.phonology.inventory import Inventory

CONSONANT, VOWEL, ANYTHING = Segment((Feature("C"),)), Segment((Feature("V"),)), Segment()
_PLACE, _RANKS = dependents("Place"), {name.lower(): i for i, name in enumerate(FAMILIAR)}

# What it costs, in features, to confine a constraint to each position.
_POSITIONS = {"stem": 1.0, "σ1": 1.3, "onset": 1.2, "stressed": 1.5, "long": 1.6, "σfinal": 2.0}
_CONTEXTS = {
    Context((), (VOWEL,)): 1.4,
    Context((Mark.WORD,), ()): 1.5,
    Context((), (Mark.WORD,)): 1.5,
    Context((ANYTHING,), (ANYTHING,)): 1.6,
    Context((VOWEL,), ()): 1.8,
    Context((), (CONSONANT,)): 1.9,
    Context((CONSONANT,), ()): 1.9,
    Context((Mark.MORPHEME,), ()): 2.0,
    Context((), (Mark.MORPHEME,)): 2.0,
}


def against(edits: Iterable[tuple[int, int]], inventory: Inventory) -> list[Faithfulness]:
    """Return plain constraints that between them penalise each edit. The last segment is ∅."""
    found: list[Faithfulness] = []
    nothing, vowel = len(inventory), inventory.plus("syllabic")
    for old, new in edits:
        if new == nothing:
            found.append(Faithfulness("Max", target=VOWEL if vowel[old] else CONSONANT))
        elif old == nothing:
            found.append(Faithfulness("Dep", target=VOWEL if vowel[new] else CONSONANT))
        else:
            names = changed(old, new, inventory)
            found.append(Faithfulness("Ident", tuple(map(Feature, names[:1]))))
    return list(dict.fromkeys(found))


def by_familiarity(columns: Iterable[int], inventory: Inventory) -> list[str]:
    names = (inventory.features[column].lower() for column in columns)
    return sorted(names, key=lambda name: _RANKS.get(standard_name(name), len(_RANKS)))


def changed(old: int, new: int, inventory: Inventory) -> list[str]:
    """Name what differs, the most familiar first. A consonant's place is one thing."""
    values = inventory.values
    reversed_ = values[old] * values[new] < 0
    columns = np.flatnonzero(reversed_ if reversed_.any() else values[old] != values[new])
    names = by_familiarity(columns.tolist(), inventory)
    if not inventory.plus("syllabic")[[old, new]].any():
        names = ["Place" if standard_name(name) in _PLACE else name for name in names]
    return list(dict.fromkeys(names))


def positional(plain: Faithfulness, inventory: Inventory) -> Iterator[tuple[Faithfulness, float]]:
    """List the usual ways to confine a constraint, each with what it adds to the cost."""
    needs = {"stressed": "stress", "long": "long"}
    for name, cost in _POSITIONS.items():
        if name not in needs or inventory.plus(needs[name]).any():
            yield replace(plain, positions=(name,)), cost
    for context, cost in _CONTEXTS.items():
        # Contiguity is about deletion and insertion.
        if plain.kind != "Ident" or ANYTHING not in context.before:
            yield replace(plain, context=context), cost
