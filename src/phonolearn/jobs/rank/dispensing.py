"""Whether generated candidates would tie with the winners, if constraints went: `TieFinder`.

Contenders cannot show that, since such a candidate is bounded while the constraints are there.
"""

from collections.abc import Sequence

import numpy as np

from phonolearn.engine.contenders import in_batches
from phonolearn.engine.orders import ByRanking
from phonolearn.errors import TooLargeError
from phonolearn.jobs.tableau.generated import MAX_FORMS
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.phonology.inventory import Form


class TieFinder:
    def __init__(self, setting: Setting, observed: Sequence[int], order: Sequence[int]) -> None:
        """Take the inputs that have winners, and a total ranking that gives those."""
        inputs = setting.inputs.take(np.array(observed, np.int64))
        self._batches = list(in_batches(lambda own: own, setting.transducer, inputs))
        self._size = len(order)
        self._winners = self._best(order)

    def _best(self, order: Sequence[int]) -> set[tuple[int, Form]]:
        place = np.full(self._size, self._size)
        place[list(order)] = np.arange(len(order))
        ranking = ByRanking(place[:, None] < place, place < self._size)
        found = set()
        for inputs, derivations in self._batches:
            best = derivations.unbeaten(ranking)
            forms = best.forms(np.arange(len(best.input)), MAX_FORMS)
            for index, own in zip(inputs[best.input].tolist(), forms, strict=True):
                found |= {(index, form) for form in own}
        return found

    def adds_ties(self, order: Sequence[int]) -> bool:
        """Take a total ranking of only some constraints, which picks the winners of contenders."""
        try:
            return not self._best(order) <= self._winners
        except TooLargeError:
            return True
