"""A grammar that stresses plain words: `StressModel`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from phonolearn.models.notated import NotatedModel
from phonolearn.models.strata import Input, Stratum
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.stress import at_each_level, stress_levels


class Marking(StrEnum):
    """Which of the grammar's stresses a transcription shows."""

    FULL = "main and secondary"
    MAIN = "main only"
    LEVEL = "all alike"

    def shown(self, levels: tuple[int, ...]) -> tuple[int, ...]:
        """Levels are 0 for no stress, 1 for main and 2 for secondary."""
        if self is Marking.FULL or 2 not in levels:
            return levels
        return tuple([int(self is Marking.LEVEL) if own == 2 else own for own in levels])


@dataclass(frozen=True, eq=False)
class StressModel(NotatedModel):
    marking: Marking = Marking.FULL

    def restressed(self, forms: Sequence[Form], levels: Sequence[int]) -> list[Form]:
        """Return the forms with each level of stress turned into the one listed for it."""
        twins = at_each_level(self.inventory)
        table = twins[np.arange(len(twins)), np.take(levels, stress_levels(self.inventory))].tolist()
        return [tuple([table[segment] for segment in form]) for form in forms]

    def outputs(self, words: Sequence[Form]) -> list[list[tuple[Form, float]]]:
        """Return each word's likeliest stressings, best first, each summed over what is hidden."""
        mapper = Stratum(self.grammar, self.prior, self.weights).mapper(self.inventory)
        found = mapper.outputs([[Input((word,), (True,), 1.0)] for word in words])
        forms = [form for own in found for form, _ in own]
        shown = dict(zip(forms, self.restressed(forms, self.marking.shown((0, 1, 2))), strict=True))
        merged = []
        for own in found:
            chances: defaultdict[Form, float] = defaultdict(float)
            for form, chance in own:
                chances[shown[form]] = min(chances[shown[form]] + chance, 1.0)
            merged.append(sorted(chances.items(), key=lambda pair: -round(pair[1], 12)))
        return merged
