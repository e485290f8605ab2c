"""The constraints that a stress grammar may have, and what each costs: `Repertoire`."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import product

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.jobs.stress.rules import WEIGHT_NAMES
from phonolearn.jobs.stress.trellis import Metrical, Trellis, has_shape, has_weight
from phonolearn.notation.library import entries
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.tree import Item, Mark, Markedness, Sum, Syllable, parts_of
from phonolearn.phonology.feet import FOOT_BITS, HEAVY, syllable_shapes

_CLASSIC, _NAMED, _INDUCED, _PART = 2.5, 3.5, 3.5, 0.7
_TO_WEIGHT = ("WSP", "WeightToMain", "*HeavyBeforeMain", "*HeavyAfterMain", "*UnstressedHeavyFinal")
_STRESSES = ("", "stressed", "unstressed", "main", "nonmain", "secondary")
_FOOTINGS = ("unfooted", "footed", "foot-initial", "foot-final")
_EACH_KIND = 3


@cache
def library() -> dict[Metrical, str]:
    """Return the named constraints that speak only of whole syllables and feet."""
    found: dict[Metrical, str] = {}
    for entry in entries():
        if ("σ<" in entry.notation or "Ft" in entry.notation) and "(" not in entry.name:
            tree = parse_constraint(entry.notation)
            if isinstance(tree, Markedness | Sum) and all(
                isinstance(part, Markedness) and not (part.segments or part.required)
                for part in parts_of(tree)
            ):
                found.setdefault(tree, entry.name)
    return found


def sees(constraint: Metrical, bits: int) -> bool:
    return any(isinstance(p, Markedness) and p.shapes_seen & bits for p in parts_of(constraint))


def is_gradient(constraint: Metrical) -> bool:
    return isinstance(constraint, Markedness) and constraint.aligns is not None


class Repertoire:
    def __init__(
        self,
        grades: int,
        *,
        feet: bool,
        later: Collection[str] = (),
        allows: Callable[[Metrical], bool] = lambda _: True,
    ) -> None:
        """Those named as `later` are not among the first to be tried."""
        named = [
            one
            for one in library()
            if (feet or not sees(one, FOOT_BITS)) and (grades > 1 or not sees(one, HEAVY))
        ]
        classic = [one for one in named if sees(one, FOOT_BITS) or library()[one] == "WSP"]
        classic = [one for one in classic if library()[one] not in later]
        self._costs = dict.fromkeys(named, _NAMED) | dict.fromkeys(classic, _CLASSIC)
        for one in (one for one in named if library()[one] in _TO_WEIGHT):
            for grade in WEIGHT_NAMES[2:grades]:
                self._costs[_regraded(one, grade)] = _NAMED
        self._allows = allows
        self.tiers = [list(filter(allows, tier)) for tier in [classic] * feet + [[*self._costs]]]
        """A search takes in the next only if it must, and after the last it induces constraints."""
        self._shapes = np.array(syllable_shapes(weight=False, stress=True, feet=feet))
        weights = ("", *WEIGHT_NAMES[:grades]) if grades > 1 else ("",)
        self._grades, self._weights = grades, weights
        self._syllables = [
            Syllable(properties=tuple(filter(None, own)))
            for own in product(weights, _STRESSES + _FOOTINGS * feet)
        ]

    def cost(self, constraint: Metrical) -> float:
        if constraint not in self._costs:
            assert isinstance(constraint, Markedness)
            parts = sum(1 + len(getattr(item, "properties", ())) for item in constraint.items)
            self._costs[constraint] = _INDUCED + _PART * (parts - is_gradient(constraint))
        return self._costs[constraint]

    def induced(self, trellis: Trellis, words: Ints, paths: Ints, times: Floats) -> list[Metrical]:
        """Return alignments, and the runs of up to three syllables that these paths have most.

        Each path counts so many `times`: above 0 for a loser, and below for a winner.
        """
        shapes, grades = np.meshgrid(self._shapes, np.arange(self._grades), indexing="ij")
        fits = [has_shape(one, shapes) & has_weight(one, grades) for one in self._syllables]
        members = np.reshape(fits, (len(fits), -1)).astype(np.float64)
        prices = np.array([1 + len(one.properties) for one in self._syllables])
        kinds = (trellis.shapes(paths)[:, :, None] == self._shapes).argmax(axis=2) * self._grades
        kinds += trellis.grades[words]
        places, lengths = np.arange(trellis.width), trellis.lengths[words, None]

        found = list(self._alignments())
        for size, first, last in product((1, 2, 3), (False, True), (False, True)):
            ends = (places >= size - 1) & (places < lengths)
            ends &= (places == size - 1 if first else True) & (
                places == lengths - 1 if last else True
            )
            row, at = ends.nonzero()
            gains, price = np.zeros((shapes.size,) * size), np.zeros(())
            np.add.at(gains, tuple(kinds[row, at - back] for back in range(size)[::-1]), times[row])
            for _ in range(size):
                gains, price = np.tensordot(gains, members, (0, 1)), np.add.outer(price, prices)
            merits = (gains / (_INDUCED + _PART * price) ** 2).ravel()
            for cell in np.argsort(-merits, kind="stable")[:_EACH_KIND].tolist():
                run = [self._syllables[i] for i in np.unravel_index(cell, gains.shape)]
                items: list[Item] = [*[Mark.WORD] * first, *run, *[Mark.WORD] * last]
                found += [Markedness(tuple(items))] * bool(merits[cell] > 0)
        return list(filter(self._allows, found))

    def _alignments(self) -> Iterator[Metrical]:
        for stress, own, other in product(("main", "secondary"), self._weights, self._weights):
            aligned = Syllable(properties=tuple(filter(None, (own, stress))))
            counted = Syllable(properties=tuple(filter(None, (other,))))
            yield Markedness((counted, Mark.SKIP, aligned), aligns="Left")
            yield Markedness((aligned, Mark.SKIP, counted), aligns="Right")


def name_of(constraint: Metrical) -> str:
    """Return its name in the library, or one like it for a grade above heavy; or else ""."""
    return constraint_names().get(constraint, "")


@cache
def constraint_names() -> dict[Metrical, str]:
    names = dict(library())
    for grade, (tree, name) in product(WEIGHT_NAMES[2:], library().items()):
        if name in _TO_WEIGHT:
            word = grade.title().replace("-", "")
            renamed = re.sub("Heavy|Weight", word, name.replace("WSP", "WeightToStress"))
            names[_regraded(tree, grade)] = renamed
    return names


def _regraded(constraint: Metrical, grade: str) -> Markedness:
    def regraded(item: Item) -> Item:
        if not isinstance(item, Syllable):
            return item
        return Syllable(properties=tuple(grade if p == "heavy" else p for p in item.properties))

    assert isinstance(constraint, Markedness)
    return Markedness(tuple(map(regraded, constraint.items)), aligns=constraint.aligns)
