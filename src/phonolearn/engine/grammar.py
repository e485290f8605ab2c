"""`Grammar`: named constraints, GEN and syllable structure, with any ranking or weights."""

from dataclasses import dataclass, field

from phonolearn.arrays import Bools
from phonolearn.engine.gen import GenRules
from phonolearn.notation.classes import members
from phonolearn.notation.rankings import Ranking
from phonolearn.notation.tree import (
    Constraint,
    Faithfulness,
    Feature,
    Markedness,
    Segment,
    Syllable,
    parts_of,
)
from phonolearn.phonology.feet import FOOT_BITS, STRESS_BITS
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.stress import stress_blind, with_onsets, with_stresses
from phonolearn.phonology.syllables import Syllabifier

MAX_CONSTRAINTS = 300

_CONSONANT = Segment((Feature("C"),))
_OBSTRUENT = Segment((Feature("sonorant", "-"),))
_APPROXIMANT = Segment((Feature("approximant", "+"),))
_WSP = Markedness((Syllable(properties=("heavy", "unstressed")),))


@dataclass(frozen=True)
class Grammar:
    constraints: dict[str, Constraint]
    gen: GenRules = field(default_factory=GenRules)
    onsets: tuple[tuple[Segment, ...], ...] | None = None
    """None means any one consonant, or an obstruent and then a liquid or glide."""
    heavy: tuple[tuple[Segment, ...], ...] | None = field(default=None, kw_only=True)
    """How the rhymes of heavy syllables begin. None means with a long vowel or a diphthong."""
    inviolable: dict[str, Constraint] = field(default_factory=dict, kw_only=True)
    """What violates one of these is not a candidate."""
    ranking: Ranking = field(default_factory=Ranking, kw_only=True)
    weights: dict[str, float] | None = field(default=None, kw_only=True)
    """Those that the grammar states. A model has its own."""

    @property
    def faithfulness(self) -> list[Faithfulness]:
        parts = (part for one in self.constraints.values() for part in parts_of(one))
        return [part for part in parts if isinstance(part, Faithfulness)]

    @property
    def parts(self) -> list[Markedness | Faithfulness]:
        """Those of all the constraints, inviolable or not."""
        every = [*self.constraints.values(), *self.inviolable.values()]
        return [part for one in every for part in parts_of(one)]

    @property
    def sees_syllables(self) -> bool:
        every = [*self.constraints.values(), *self.inviolable.values()]
        return any(constraint.sees_syllables for constraint in every)

    @property
    def shapes_seen(self) -> int:
        """The bits of a syllable's shape that some constraint asks about."""
        bits = 0
        for pattern in self._patterns:
            bits |= pattern.shapes_seen
        return bits

    @property
    def has_feet(self) -> bool:
        if self.shapes_seen & FOOT_BITS:
            return True
        if self.gen.feet is not None:
            return self.gen.feet
        # WSP is one of the foot constraints, unless it stands among those of the grid.
        return {one for one in self._patterns if one.shapes_seen & STRESS_BITS} == {_WSP}

    @property
    def assigns_stress(self) -> bool:
        if self.gen.stress is not None:
            return self.gen.stress
        return bool(self.shapes_seen & STRESS_BITS) or self.has_feet

    @property
    def _patterns(self) -> list[Markedness]:
        return [part for part in self.parts if isinstance(part, Markedness)]

    def covered(self, inventory: Inventory) -> Inventory:
        """Return the inventory with any stressed vowels that GEN needs added at its end."""
        if not self.assigns_stress:
            return inventory
        inventory = with_stresses(inventory)
        return with_onsets(inventory, self._onset_masks(inventory))

    def view_of(self, inventory: Inventory) -> Inventory:
        """Return the inventory in which this grammar's classes are to be matched."""
        return stress_blind(inventory) if self.assigns_stress else inventory

    def heavy_rhymes(self, inventory: Inventory) -> list[list[Bools]]:
        if self.heavy is None:
            return [[inventory.plus("long") | inventory.plus("diphthong")]]
        return [[members(segment, inventory) for segment in rhyme] for rhyme in self.heavy]

    def syllabifier(self, inventory: Inventory) -> Syllabifier:
        return Syllabifier(inventory.plus("syllabic"), self._onset_masks(inventory))

    @staticmethod
    def usual_onsets(inventory: Inventory) -> tuple[tuple[Segment, ...], ...]:
        if None in map(inventory.column, ("sonorant", "approximant")):
            return ((_CONSONANT,),)
        return (_CONSONANT,), (_OBSTRUENT, _APPROXIMANT)

    def _onset_masks(self, inventory: Inventory) -> list[list[Bools]]:
        onsets = self.usual_onsets(inventory) if self.onsets is None else self.onsets
        return [[members(segment, inventory) for segment in onset] for onset in onsets]
