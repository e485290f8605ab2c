"""Models with constraints in the notation: `PhonotacticModel`, `EvolvedModel` and their base."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from phonolearn.arrays import Floats, Ragged, add_by
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.gen import NO_EDITS
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.store import ROOT, LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.models.prior import Prior
from phonolearn.models.tendencies import Tendencies
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.tree import Constraint
from phonolearn.phonology.feet import without_feet
from phonolearn.phonology.inventory import Form, Inventory


@dataclass(frozen=True, eq=False)
class NotatedModel:
    inventory: Inventory
    grammar: Grammar
    prior: Prior | None
    weights: Floats
    native: int | None = field(default=None, kw_only=True)
    """Segments from this number on are borrowed for new words, and GEN never makes them."""

    @property
    def named_weights(self) -> dict[str, float]:
        return dict(zip(self.grammar.constraints, self.weights.tolist(), strict=True))

    @property
    def heaviest_first(self) -> dict[str, Constraint]:
        named = list(self.grammar.constraints.items())
        return dict(named[k] for k in np.argsort(-self.weights, kind="stable").tolist())

    def borrowing(self, inventory: Inventory) -> Self:
        """Return the model on an extended inventory. Words with no new segment are not affected."""
        if len(inventory) == len(self.inventory):
            return self
        inventory = self.grammar.covered(inventory)
        return replace(self, inventory=inventory, native=self.native or len(self.inventory))

    def tempered(self, temperature: float) -> Self:
        """Return a fresh copy, with every weight divided by the temperature."""
        return replace(self, weights=self.weights / temperature)

    def violations(self, words: Sequence[Sequence[Form]]) -> Floats:
        """Return the markedness violations of surface words, each a list of morphs.

        Any feet are those of the most harmonic footing.
        """
        inputs = Inputs.of(words, np.ones(sum(map(len, words)), bool))
        return Surface(self.grammar, self.inventory).violations(inputs, self.weights)


@dataclass(frozen=True, eq=False)
class PhonotacticModel(NotatedModel):
    """A distribution over words."""

    counts: dict[Form, float]
    """The words that it was learned from."""
    stimuli: list[Form] | None = None
    """All the possible words, if they are not all strings."""
    tendencies: Tendencies | None = None

    def borrowing(self, inventory: Inventory) -> Self:
        wider = super().borrowing(inventory)
        if wider is self or not self.tendencies:
            return wider
        return replace(wider, tendencies=self.tendencies.borrowing(inventory))

    def tempered(self, temperature: float) -> Self:
        scaled = self.tendencies and self.tendencies.scaled(1 / temperature)
        return replace(super().tempered(temperature), tendencies=scaled)


@dataclass(frozen=True, eq=False)
class EvolvedModel(NotatedModel):
    """Its constraints are a population, too large for a lattice, and it only scores words."""


class Surface:
    """Counts the markedness violations of words as they stand, with any stresses or none."""

    def __init__(self, grammar: Grammar, inventory: Inventory) -> None:
        gen = replace(NO_EDITS, stress=False, feet=grammar.has_feet)
        as_is = replace(grammar, gen=gen, inviolable={})
        self.transducer = Transducer(as_is, grammar.view_of(inventory), footed=True)
        self._width = len(grammar.constraints)

    def violations(self, words: Inputs, weights: Floats | None = None) -> Floats:
        """With feet, they are those of the best footing under the weights, or under equal ones."""
        if not (self.transducer.footed and len(words)):
            return self._counted(words, None)
        weights = np.ones(self._width) if weights is None else weights
        return best_candidates(self.transducer, words, weights, 1).violations

    def of_footed(self, forms: Sequence[Form], words: Inputs | None = None) -> Floats:
        """Count in footed forms, which may have any number of feet and of main stresses.

        `words` are the same without their feet, if their morphemes matter.
        """
        if words is None:
            words = Inputs.of([[without_feet(form)] for form in forms], np.ones(len(forms), bool))
        return self._counted(words, Ragged.of(forms) if self.transducer.footed else None)

    def _counted(self, words: Inputs, footed: Ragged | None) -> Floats:
        store = LatticeStore(self.transducer)
        found = store.add(words, footed)
        if not found.possible.all():
            raise ValueError("each foot must have one stress, and each stress be in a foot")
        factors = found.nodes.ended(ROOT)
        lattice, nodes = store.lattice(factors.values)
        # Each word has one derivation, so what is expected of it is what it has.
        expected = lattice.sums(np.zeros(self._width)).expected
        marks = [add_by(factors.owner, column[nodes], len(words)) for column in expected.T]
        return np.reshape(marks, (self._width, len(words))).T.round()
