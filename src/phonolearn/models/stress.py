"""A grammar that stresses plain words: `StressModel`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from phonolearn.models.notated import NotatedModel
from phonolearn.models.strata import Input, Mapper, Stratum
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.stress import restressed, unstressed


class Marking(StrEnum):
    """Which of the grammar's stresses a transcription shows."""

    FULL = "main and secondary"
    MAIN = "main only"
    LEVEL = "all alike"

    @property
    def of_the_grid(self) -> "Marking":
        """With no feet to count by, a stress that is never shown is not there."""
        return Marking.FULL if self is Marking.MAIN else self

    def can_show(self, levels: tuple[int, ...]) -> bool:
        return levels.count(1) == 1 or (self is Marking.LEVEL and 1 in levels)

    def shown(self, levels: tuple[int, ...]) -> tuple[int, ...]:
        """Levels are 0 for no stress, 1 for main and 2 for secondary."""
        if self is Marking.FULL or 2 not in levels:
            return levels
        return tuple([int(self is Marking.LEVEL) if own == 2 else own for own in levels])


@dataclass(frozen=True, eq=False)
class StressModel(NotatedModel):
    marking: Marking = Marking.FULL

    @cached_property
    def _mapper(self) -> Mapper:
        return Stratum(self.grammar, self.prior, self.weights).mapper(self.inventory)

    def probabilities(self, forms: Sequence[Form]) -> list[float]:
        """Return the probability that each word is stressed as it stands."""
        if not forms:
            return []
        plain = unstressed(forms, self.inventory)
        exact = self._mapper.probabilities(_as_inputs(plain), forms).tolist()
        if self.marking is Marking.FULL:
            return list(exact)
        rows = zip(forms, self.outputs(plain), exact, strict=True)
        return [dict(outputs).get(form, least) for form, outputs, least in rows]

    def outputs(self, words: Sequence[Form]) -> list[list[tuple[Form, float]]]:
        """Return each word's likeliest stressings, best first, each summed over what is hidden."""
        found = self._mapper.outputs(_as_inputs(words))
        forms = [form for own in found for form, _ in own]
        shown = dict(
            zip(
                forms, restressed(forms, self.inventory, self.marking.shown((0, 1, 2))), strict=True
            )
        )
        merged = []
        for own in found:
            chances: defaultdict[Form, float] = defaultdict(float)
            for form, chance in own:
                chances[shown[form]] = min(chances[shown[form]] + chance, 1.0)
            merged.append(sorted(chances.items(), key=lambda pair: -round(pair[1], 12)))
        return merged


def _as_inputs(words: Sequence[Form]) -> list[list[Input]]:
    return [[Input((word,), (True,), 1.0)] for word in words]
