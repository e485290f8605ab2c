"""Constraints that can have no effect, which is usually a slip in a feature: `idle_constraints`."""

from phonolearn.engine.grammar import Grammar
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import some
from phonolearn.notation.classes import members
from phonolearn.notation.faithfulness import unfaithful
from phonolearn.notation.tree import Faithfulness, parts_of


def idle_constraints(grammar: Grammar, transducer: Transducer) -> dict[str, str]:
    """Return the reason why nothing can violate each."""
    inventory, reasons = transducer.inventory, {}
    for name, constraint in grammar.constraints.items():
        for part in parts_of(constraint):
            if isinstance(part, Faithfulness):
                if not (unfaithful(part, inventory) & transducer.gen.edits).any():
                    reasons[name] = "GEN makes no such change"
                continue
            classes = filter(None, [*part.segments, part.tier])
            if empty := [str(one) for one in classes if not members(one, inventory).any()]:
                reasons[name] = f"no segment is {some(empty)}"
            terms = [term for segment in part.segments for term in segment.variables]
            bound = {(term.variable, *inventory.columns(term.name)) for term in terms}
            if len(bound) > len({term.variable for term in terms}):
                reasons[name] = "a variable cannot stand for two different features"
    return reasons
