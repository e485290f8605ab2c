"""Generated candidates' marks on the library's constraints of stress and feet: `metrical_marks`."""

from dataclasses import replace

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.models.notated import Surface
from phonolearn.notation import library
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.tree import Constraint
from phonolearn.phonology.feet import read_feet


def metrical_constraints(grammar: Grammar) -> dict[str, Constraint]:
    """Return those that could join the grammar with no change to what its GEN builds."""
    if not grammar.assigns_stress:
        return {}
    named = {
        one.name: parse_constraint(one.name) for one in library.entries() if "(" not in one.name
    }
    return {
        name: tree
        for name, tree in named.items()
        if Grammar({name: tree}).shapes_seen
        and replace(grammar, constraints=grammar.constraints | {name: tree}).has_feet
        == grammar.has_feet
    }


def metrical_marks(data: Tableaux, setting: Setting) -> dict[Constraint, Floats]:
    """Of footings with equal marks so far, a candidate stands for the one that it is named by."""
    if not (named := metrical_constraints(setting.grammar)):
        return {}
    assert data.forms
    grammar, inventory = setting.grammar, setting.inventory
    gen = replace(grammar.gen, feet=grammar.has_feet)
    surface = Surface(replace(grammar, constraints=named, gen=gen), inventory)
    forms = [data.forms[output] for output in data.output_of.tolist()]
    if grammar.has_feet and data.parses and not setting.footed:
        syllabifier = setting.transducer.syllabifier
        pairs = zip(forms, data.parses, strict=True)
        forms = [
            form and read_feet(parse.split()[0], inventory, syllabifier) for form, parse in pairs
        ]
    return dict(zip(named.values(), np.transpose(surface.of_footed(forms)), strict=True))
