"""What can have no effect: `idle_constraints`, which are usually slips, and `idle_stress`."""

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import some
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import protected, unfaithful
from phonolearn.notation.tree import (
    EDIT_KINDS,
    PAIR_KINDS,
    Context,
    Faithfulness,
    Markedness,
    Segment,
    Sum,
    parts_of,
)


def idle_constraints(grammar: Grammar, transducer: Transducer) -> dict[str, str]:
    """Return the reason why nothing can violate each."""
    reasons = {}
    for name, constraint in grammar.constraints.items():
        idle = [_why_idle(part, transducer) for part in parts_of(constraint)]
        if all(idle) if isinstance(constraint, Sum) else any(idle):
            reasons[name] = [reason for reason in idle if reason][-1]
    return reasons


def idle_stress(transducer: Transducer) -> Ints | None:
    """Return each segment without its stress, if an input's stresses make no difference."""
    inventory, grammar = transducer.inventory, transducer.grammar
    if inventory.unstressed is None:
        return None
    pairs = transducer.gen.pairs
    tables = [transducer.gen.edits, pairs.swaps, pairs.swaps.T, pairs.fuses, pairs.fuses.T]
    for constraint in (*grammar.constraints.values(), *grammar.inviolable.values()):
        for part in parts_of(constraint):
            # A class of morphemes lists them with their stresses.
            if part.index:
                return None
            if isinstance(part, Faithfulness):
                context = part.context or Context()
                around = [c for c in (*context.before, *context.after) if isinstance(c, Segment)]
                tables += [unfaithful(part, inventory), protected(part, inventory)]
                tables += [members(one, inventory) for one in around]
    plain, size = inventory.unstressed, len(inventory)
    return plain if all(np.array_equal(one[plain], one[:size]) for one in tables) else None


def _can_violate(constraint: Faithfulness, transducer: Transducer) -> bool:
    edits, pairs = transducer.gen.edits, transducer.gen.pairs
    if constraint.kind in EDIT_KINDS:
        violates = unfaithful(constraint, transducer.inventory)
        changes = violates[:-1, :-1]
        fused = (changes[pair] & pairs.fusions(*pair) for pair in np.argwhere(pairs.fuses))
        return bool((violates & edits).any() or (changes.any() and any(map(np.any, fused))))
    if constraint.kind in PAIR_KINDS:
        inside = protected(constraint, transducer.inventory)
        edited = pairs.swaps if constraint.kind == "Linearity" else pairs.fuses
        return bool(edited[inside][:, inside].any())
    deletes, inserts = bool(edits[:, -1].any()), bool(edits[-1].any())
    if constraint.kind.endswith("Contiguity"):
        return deletes if constraint.kind == "I-Contiguity" else inserts
    # An affix may part a stem from the edge.
    return deletes or inserts or bool(pairs.swaps.any() or constraint.positions or constraint.index)


def _why_idle(part: Markedness | Faithfulness, transducer: Transducer) -> str:
    inventory = transducer.inventory
    if isinstance(part, Faithfulness):
        return "" if _can_violate(part, transducer) else "GEN makes no such change"
    if part.required:
        return ""
    terms = [term for segment in part.segments for term in segment.variables]
    bound = {(term.variable, *inventory.columns(term.name)) for term in terms}
    if len(bound) > len({term.variable for term in terms}):
        return "a variable cannot stand for two different features"
    classes = filter(None, [*part.segments, part.tier])
    empty = [str(one) for one in classes if not members(one, inventory).any()]
    return f"no segment is {some(empty)}" if empty else ""
