"""`Grammar`: named constraints, GEN and syllable structure, apart from weights and data."""

from dataclasses import dataclass, field

from phonolearn.engine.gen import GenRules
from phonolearn.notation.classes import members
from phonolearn.notation.tree import Constraint, Faithfulness, Feature, Segment
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.syllables import Syllabifier

MAX_CONSTRAINTS = 300

_CONSONANT = Segment((Feature("C"),))
_OBSTRUENT = Segment((Feature("sonorant", "-"),))
_APPROXIMANT = Segment((Feature("approximant", "+"),))


@dataclass(frozen=True)
class Grammar:
    constraints: dict[str, Constraint]
    gen: GenRules = field(default_factory=GenRules)
    onsets: tuple[tuple[Segment, ...], ...] | None = None
    """None means any one consonant, or an obstruent and then a liquid or glide."""

    @property
    def faithfulness(self) -> list[Faithfulness]:
        return [c for c in self.constraints.values() if isinstance(c, Faithfulness)]

    @property
    def sees_syllables(self) -> bool:
        return any(constraint.sees_syllables for constraint in self.constraints.values())

    def syllabifier(self, inventory: Inventory) -> Syllabifier:
        onsets = self.onsets
        if onsets is None:
            onsets = ((_CONSONANT,),)
            if None not in map(inventory.column, ("sonorant", "approximant")):
                onsets += ((_OBSTRUENT, _APPROXIMANT),)
        masks = [[members(segment, inventory) for segment in onset] for onset in onsets]
        return Syllabifier(inventory.plus("syllabic"), masks)
