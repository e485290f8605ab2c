"""How likely a form is as a stem, by the known ones: `Shapes`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from phonolearn.phonology.inventory import Form, Inventory

_EDGE = -1
# How many observations a shorter context is worth, for each kind of segment seen in the longer.
_SMOOTHING = 2.0
# Sizes run from no vowel to three or more. Each ending starts with so many stems of usual size.
_SIZES, _USUAL = 4, 10


class _Chain:
    """Each segment given the two after it, smoothed as by Witten and Bell.

    It reads backwards because most doubt is about a stem's end. `kinds` gives a coarser context.
    """

    def __init__(self, forms: Iterable[Form], kinds: Sequence[int], outcomes: int) -> None:
        self._kinds, self._floor = [*kinds, _EDGE], 1 / outcomes
        self._counts: dict[object, Counter[int]] = defaultdict(Counter)
        self._logs: dict[Form, float] = {}
        for gram, count in Counter(gram for form in forms for gram in _grams(form)).items():
            for context in self._contexts(gram):
                self._counts[context][gram[0]] += count

    def log(self, form: Form) -> float:
        return sum(self._logs.get(gram) or self._log(gram) for gram in _grams(form))

    def _log(self, gram: Form) -> float:
        chance = self._floor
        for context in self._contexts(gram):
            if seen := self._counts.get(context):
                weight = _SMOOTHING * len(seen) if context else 1 / self._floor
                chance = (seen[gram[0]] + weight * chance) / (seen.total() + weight)
        self._logs[gram] = math.log(chance)
        return self._logs[gram]

    def _contexts(self, gram: Form) -> tuple[object, ...]:
        return (), ("kind", self._kinds[gram[1]]), gram[1:2], gram[1:]


def _grams(form: Form) -> Iterable[Form]:
    padded = (_EDGE, *form, _EDGE, _EDGE)
    return zip(padded, padded[1:], padded[2:], strict=False)


class Shapes:
    def __init__(self, inventory: Inventory, stems: Sequence[Form]) -> None:
        self._vowel = inventory.plus("syllabic").tolist()
        self._segments = _Chain(stems, self._vowel, len(inventory) + 1)
        self._vowels = _Chain(map(self._tier, stems), self._vowel, sum(self._vowel) + 1)
        uses = Counter(one for stem in stems for one in self._tier(stem))
        self._shares = [
            math.log((uses[s] + 0.5) / (uses.total() + 1)) for s in range(len(inventory))
        ]
        self._sizes = Counter(map(self._size, stems))
        self._endings = Counter(stem[-1:] for stem in stems)
        self._both = Counter((self._size(stem), stem[-1:]) for stem in stems)

    def log(self, form: Form) -> float:
        """Two more terms count for what they add: the vowels' order, and the size by the ending."""
        vowels = self._tier(form)
        sequence = self._vowels.log(vowels) - sum(self._shares[one] for one in vowels)
        size, ending = self._size(form), form[-1:]
        share = (self._sizes[size] + 1) / (self._sizes.total() + _SIZES)
        given = (self._both[size, ending] + _USUAL * share) / (self._endings[ending] + _USUAL)
        return self._segments.log(form) + sequence + math.log(given / share)

    def _size(self, form: Form) -> int:
        return min(len(self._tier(form)), _SIZES - 1)

    def _tier(self, form: Form) -> Form:
        return tuple([one for one in form if self._vowel[one]])
