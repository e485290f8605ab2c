"""The user's own constraints, scored on listed derivations: `Given`."""

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged, add_by, offsets
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.lexicon.joint.corpus import Alignment
from phonolearn.models.notated import Surface
from phonolearn.notation.faithfulness import Inputs, Positions, unfaithful
from phonolearn.notation.tree import Faithfulness
from phonolearn.phonology.inventory import Inventory


class Given:
    """They may be anything that the notation can say, so the engine counts their violations."""

    def __init__(self, grammar: Grammar, inventory: Inventory) -> None:
        self.grammar, self._inventory = grammar, inventory
        self._surface, self._syllabifier = (
            Surface(grammar, inventory),
            grammar.syllabifier(inventory),
        )
        self._faithfulness = [
            (k, constraint, unfaithful(constraint, inventory))
            for k, constraint in enumerate(grammar.constraints.values())
            if isinstance(constraint, Faithfulness)
        ]

    def columns(self, alignment: Alignment, words: Ints, rivals: Ints) -> Floats:
        """Return each rival's violations less its winner's, shape (constraints, rivals).

        `rivals` holds their slots end to end, and `words` says whose rival each is.
        """
        own = np.arange(len(alignment.fits))
        winners = self._violations(alignment, own, alignment.slots.values)
        return (self._violations(alignment, words, rivals) - winners[words]).T

    def _violations(self, alignment: Alignment, words: Ints, results: Ints) -> Floats:
        slot, owner = alignment.slots.locate(words)
        positions = Positions(alignment.inputs, self._inventory, self._syllabifier)

        def by_slot(at_segment: Ints, at_gap: Ints) -> Ints:
            places = np.column_stack((at_gap, at_segment))
            real = np.column_stack((np.ones(len(at_gap), bool), ~positions.is_end))
            return np.asarray(places[real][slot])

        written = np.flatnonzero(results != alignment.nothing)
        edge = positions.morpheme_edge.astype(np.int64)
        begins = np.diff(by_slot(edge, edge).cumsum()[written], prepend=0) > 0
        outputs = Ragged(
            results[written], offsets(np.bincount(owner[written], minlength=len(words)))
        )
        marks = self._surface.violations(Inputs(outputs, begins, begins))
        sources = alignment.sources[slot]
        for k, constraint, table in self._faithfulness:
            holds = by_slot(*(mask.astype(np.int64) for mask in positions.holds(constraint)))
            marks[:, k] = add_by(owner, 1.0 * holds * table[sources, results], len(words))
        return marks
