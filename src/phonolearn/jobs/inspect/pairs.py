"""The marks of an input's mapping to an output, whatever GEN allows: `inspected_pairs`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Ragged
from phonolearn.data.mappings import GivenInput, as_inputs
from phonolearn.engine.contenders import derivations_of
from phonolearn.engine.gen import MAX_INSERTIONS, Change, GenRules, Insertion
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.orders import ByWeights
from phonolearn.engine.pairs import PairRule
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError
from phonolearn.jobs.inspect.result import InspectedPair
from phonolearn.notation.tree import Faithfulness, Feature, Segment, Symbols
from phonolearn.phonology.inventory import Form, Inventory

# The shortest derivation has the fewest edits, and keeps consonants apart from vowels if it can.
# No user's constraint has a name with = in it.
_EDITS = {
    "=deletions": (Faithfulness("Max"), 1.0),
    "=insertions": (Faithfulness("Dep"), 1.0),
    "=changes": (Faithfulness("Ident"), 1.0),
    "=glidings": (Faithfulness("Ident", (Feature("syllabic"),)), 0.9),
    "=swaps": (Faithfulness("Linearity"), 1.0),
}


def inspected_pairs(
    given: Sequence[GivenInput], grammar: Grammar, inventory: Inventory
) -> list[InspectedPair]:
    own = grammar.constraints | grammar.inviolable
    edits = dict(_EDITS)
    if inventory.column("syllabic") is None:
        del edits["=glidings"]
    weights = np.array([0] * len(own) + [weight for _, weight in edits.values()])
    heeded = np.arange(len(weights)) >= len(own)
    constraints = own | {name: tree for name, (tree, _) in edits.items()}
    found = []
    for one in given:
        for output in one.counts:
            rows = []
            for gen in _free_gens(grammar, output, inventory):
                free = replace(grammar, constraints=constraints, inviolable={}, gen=gen)
                (own_rows,) = derivations_of(
                    Transducer(free, grammar.view_of(inventory)),
                    as_inputs([one]),
                    Ragged.of([output]),
                    ByWeights(weights, heeded),
                )
                rows += own_rows[:, : len(own)].tolist()
            if not rows:
                raise InputError(
                    f"{one.name} would need over {MAX_INSERTIONS} insertions in one place.\n"
                    "Give a shorter output."
                )
            for marks in dict.fromkeys(map(tuple, rows)):
                named = dict(zip(own, marks, strict=True))
                found.append(InspectedPair(one.name, inventory.spell(output), named))
    return found


def _free_gens(grammar: Grammar, output: Form, inventory: Inventory) -> Iterator[GenRules]:
    """Metathesis and coalescence are tried only if the grammar has a word for them.

    A fusion costs only its changes, and might hide a deletion, so it is tried apart.
    """
    anything, kinds = Segment(), {one.kind for one in grammar.faithfulness}
    used = Segment((Symbols(tuple(inventory.symbols[i] for i in dict.fromkeys(output))),))
    swaps = "Linearity" in kinds or grammar.gen.metathesize
    gen = GenRules(
        (anything,),
        (Change((anything,), used),),
        (Insertion(used),),
        MAX_INSERTIONS,
        stress=False,
        metathesize=(PairRule(anything, anything),) if swaps else (),
        coalesce=(),
    )
    yield gen
    if "Uniformity" in kinds or grammar.gen.coalesce:
        yield replace(gen, coalesce=(PairRule(anything, anything, used),))
