"""`Grammar`: named constraints, GEN and syllable structure, with any ranking or weights."""

from dataclasses import dataclass, field

from phonolearn.engine.gen import GenRules
from phonolearn.notation.classes import members
from phonolearn.notation.rankings import Ranking
from phonolearn.notation.tree import Constraint, Faithfulness, Feature, Segment, parts_of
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
    def sees_syllables(self) -> bool:
        every = [*self.constraints.values(), *self.inviolable.values()]
        return any(constraint.sees_syllables for constraint in every)

    def syllabifier(self, inventory: Inventory) -> Syllabifier:
        onsets = self.onsets
        if onsets is None:
            onsets = ((_CONSONANT,),)
            if None not in map(inventory.column, ("sonorant", "approximant")):
                onsets += ((_OBSTRUENT, _APPROXIMANT),)
        masks = [[members(segment, inventory) for segment in onset] for onset in onsets]
        return Syllabifier(inventory.plus("syllabic"), masks)
