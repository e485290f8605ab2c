"""Underlying forms with no stress, for morphemes whose vowels depend on it: `Composer`."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.jobs.lexicon.maxlex.hypotheses import alignment_costs
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.stress import at_each_level, stress_levels


class Composite(NamedTuple):
    form: Form
    stressed: dict[Form, Form]
    """For each allomorph, the form with that allomorph's stresses."""


class Composer:
    def __init__(self, inventory: Inventory) -> None:
        vowel = np.append(inventory.plus("syllabic"), False)
        alike = vowel[:, None] == vowel
        alike[-1] = alike[:, -1] = False
        self._aligner = Aligner(alignment_costs(inventory, alike))
        self._twins, self._levels = at_each_level(inventory).tolist(), stress_levels(inventory)

    def plain(self, form: Form) -> Form:
        return tuple([self._twins[segment][0] for segment in form])

    def distance(self, one: Form, other: Form) -> int:
        return sum(a != b for a, b in zip(*self._aligner.align([one, other]), strict=True))

    def composite(self, base: Form, allomorphs: Sequence[Form], *, strong: bool) -> Composite:
        """Amend the `base` with each vowel as it is when stressed; or, unless `strong`, when not.

        The first undoes reduction, and the second lengthening. Both put back a vowel that is
        stressed in some allomorph and lost in the base.
        """
        gap = self._aligner.gap
        first, *rows = self._aligner.align([self.plain(one) for one in (base, *allomorphs)])
        levels = []
        for allomorph, row in zip(allomorphs, rows, strict=True):
            own = iter(self._levels[list(allomorph)].tolist())
            levels.append([0 if segment == gap else next(own) for segment in row])
        # A suppletive allomorph says nothing of the others' vowels.
        kin = [
            2 * sum(a == b != gap for a, b in zip(first, r, strict=True))
            >= min(len(base), len(one)) - 1
            for r, one in zip(rows, allomorphs, strict=True)
        ]
        chosen = list(first)
        for at in range(len(first)):
            heard = [(r[at], own[at]) for r, own, k in zip(rows, levels, kin, strict=True) if k]
            stressed = Counter(segment for segment, level in heard if level)
            weak = Counter(segment for segment, level in heard if not level and segment != gap)
            if stressed and (strong or first[at] == gap):
                chosen[at] = stressed.most_common(1)[0][0]
            elif stressed and weak:
                chosen[at] = weak.most_common(1)[0][0]
        columns = [(at, segment) for at, segment in enumerate(chosen) if segment != gap]
        return Composite(
            tuple([segment for _, segment in columns]),
            {
                allomorph: tuple([self._twins[segment][own[at]] for at, segment in columns])
                for allomorph, own in zip(allomorphs, levels, strict=True)
            },
        )
