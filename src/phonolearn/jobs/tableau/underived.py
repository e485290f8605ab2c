"""Why GEN cannot turn an input into an output: `why_not_derived`."""

from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest

from phonolearn.arrays import Ragged
from phonolearn.data.mappings import GivenInput, as_inputs
from phonolearn.engine.contenders import derivations_of
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.orders import ByRanking
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import some
from phonolearn.phonology.feet import without_feet
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.stress import stress_levels


def why_not_derived(
    grammar: Grammar, transducer: Transducer, given: GivenInput, output: Form
) -> tuple[str, str]:
    """Return the problem, and its remedy."""
    inventory = transducer.inventory
    place, output = given.places[output], without_feet(output)
    spelt = inventory.spell(output, "") or "∅"
    start = f"{place}: the grammar cannot derive [{spelt}] from {given.name}"
    if grammar.inviolable:
        every = grammar.constraints | grammar.inviolable
        free = Transducer(replace(grammar, constraints=every, inviolable={}), inventory)
        order = ByRanking.unranked(len(every))
        (found,) = derivations_of(free, as_inputs([given]), Ragged.of([output]), order)
        if len(found):
            marks = dict(zip(every, found[0], strict=True))
            violated = [name for name in grammar.inviolable if marks[name]]
            return (
                f"{start}: it violates {some(violated)}, which is inviolable.",
                "Correct the form, or list that constraint with the others.",
            )

    symbols, nothing = [*inventory.symbols, "∅"], len(inventory)
    source, lacking = sum(given.morphs, ()), []
    mains = int((stress_levels(inventory)[list(output)] == 1).sum())
    if grammar.assigns_stress and mains != 1 and inventory.plus("syllabic")[list(output)].any():
        return (
            f"{start}: it has {mains or 'no'} main stresses, and every candidate has one.",
            "Mark one main stress in each output, as in ˌtataˈtata.",
        )
    if source != output and sorted(source) == sorted(output):
        return (
            f"{start}: GEN does not reorder those segments.",
            "Add Linearity, or a rule under metathesize in [gen]. Only neighbours can swap.",
        )
    for _, a, b, c, d in SequenceMatcher(None, source, output, autojunk=False).get_opcodes():
        for old, new in zip_longest(source[a:b], output[c:d], fillvalue=nothing):
            if not transducer.gen.edits[old, new]:
                lacking.append(f"{symbols[old]} → {symbols[new]}")
    if lacking:
        return (
            f"{start}: GEN lacks {some(dict.fromkeys(lacking))}.",
            "Add a Max, Dep or Ident constraint against that change, or allow it under [gen].",
        )
    return (
        f"{start}: GEN does not insert so many segments, or not in that place.",
        "Under [gen], raise max_insertions or widen the contexts of insert.",
    )
