"""What can have no effect: `idle_constraints`, which are usually slips, and `idle_stress`."""

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import some
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import unfaithful
from phonolearn.notation.tree import Context, Faithfulness, Markedness, Segment, Sum, parts_of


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
    tables = [transducer.gen.edits]
    for constraint in (*grammar.constraints.values(), *grammar.inviolable.values()):
        for part in parts_of(constraint):
            # A class of morphemes lists them with their stresses.
            if part.index:
                return None
            if isinstance(part, Faithfulness):
                context = part.context or Context()
                around = [c for c in (*context.before, *context.after) if isinstance(c, Segment)]
                tables += [unfaithful(part, inventory), *(members(c, inventory) for c in around)]
    plain, size = inventory.unstressed, len(inventory)
    return plain if all(np.array_equal(one[plain], one[:size]) for one in tables) else None


def _why_idle(part: Markedness | Faithfulness, transducer: Transducer) -> str:
    inventory = transducer.inventory
    if isinstance(part, Faithfulness):
        can_fail = (unfaithful(part, inventory) & transducer.gen.edits).any()
        return "" if can_fail else "GEN makes no such change"
    if part.required:
        return ""
    terms = [term for segment in part.segments for term in segment.variables]
    bound = {(term.variable, *inventory.columns(term.name)) for term in terms}
    if len(bound) > len({term.variable for term in terms}):
        return "a variable cannot stand for two different features"
    classes = filter(None, [*part.segments, part.tier])
    empty = [str(one) for one in classes if not members(one, inventory).any()]
    return f"no segment is {some(empty)}" if empty else ""
