"""The marks of words as they stand, under each way of footing them: `marks_by_footing`."""

from collections.abc import Sequence

import numpy as np

from phonolearn.engine.decode import best_candidates
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError
from phonolearn.models.notated import Surface
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.feet import read_feet, unbracketed, write_feet
from phonolearn.phonology.inventory import Inventory

MAX_FOOTINGS = 32


def marks_by_footing(
    typed: Sequence[str], words: Inputs, grammar: Grammar, inventory: Inventory
) -> list[dict[str, list[float]]]:
    """A word has the feet that were typed; or else all that fit its stresses, up to `MAX_FOOTINGS`
    with the fewest marks. If the grammar has no feet, the one footing is called ""."""
    surface = Surface(grammar, inventory)
    bracketed = [index for index, text in enumerate(typed) if text != unbracketed(text)]
    if not grammar.has_feet:
        if bracketed:
            raise InputError(
                f'"{typed[bracketed[0]]}" has feet, but no constraint is about them.\n'
                "Remove the brackets, or add a constraint such as Parse."
            )
        return [{"": marks} for marks in surface.violations(words).tolist()]
    found: list[dict[str, list[float]]] = [{} for _ in typed]
    best = best_candidates(
        surface.transducer, words, np.ones(len(grammar.constraints)), MAX_FOOTINGS
    )
    for index, form, marks in zip(
        best.input.tolist(), best.outputs.tuples(), best.violations.tolist(), strict=True
    ):
        found[index][write_feet(form, inventory)] = marks
    forms = [read_feet(typed[i], inventory, surface.transducer.syllabifier) for i in bracketed]
    counted = surface.of_footed(forms, words.take(np.array(bracketed, np.int64)))
    for index, form, marks in zip(bracketed, forms, counted.tolist(), strict=True):
        found[index] = {write_feet(form, inventory): marks}
    return found
