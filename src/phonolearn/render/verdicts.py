"""What a ranking does to the candidates of one tableau: `Domination`, and its `verdicts`.

Constraints that are not ranked with respect to each other may come in either order, and their
marks are never pooled. A candidate wins if it wins under some total order that the ranking allows.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple, Self

Marks = Mapping[str, float]


class Verdict(NamedTuple):
    fatal: dict[str, float]
    """The constraints that rule the candidate out, each with the violations that it could have
    survived. A winner has none. Of several, whichever is ranked highest does it."""
    idle: frozenset[str]
    """The constraints that come too late to matter to it."""


@dataclass(frozen=True)
class Domination:
    """A partial order of constraints. Make it with `of_strata` or `of_pairs`."""

    above: dict[str, frozenset[str]]
    """All that dominate each constraint. The keys are in an order that the ranking allows."""

    @classmethod
    def of_strata(cls, strata: Iterable[Iterable[str]]) -> Self:
        """Take the highest stratum first."""
        above: dict[str, frozenset[str]] = {}
        for stratum in strata:
            above |= dict.fromkeys(stratum, frozenset(above))
        return cls(above)

    @classmethod
    def of_pairs(cls, names: Sequence[str], pairs: Iterable[tuple[str, str]]) -> Self:
        """Take pairs of a higher and a lower constraint, which must form no circle."""
        direct: dict[str, set[str]] = {name: set() for name in names}
        for higher, lower in pairs:
            direct[lower].add(higher)
        above: dict[str, frozenset[str]] = {}
        for name in TopologicalSorter(direct).static_order():
            above[name] = frozenset(direct[name].union(*(above[one] for one in direct[name])))
        return cls({name: above[name] for name in sorted(names, key=lambda n: len(above[n]))})

    def ordered(self, names: Iterable[str]) -> list[str]:
        """Put each constraint after all that dominate it, and otherwise keep their order."""
        return sorted(names, key=lambda name: len(self.above[name]))

    def among(self, names: Collection[str]) -> Self:
        kept = frozenset(names)
        return type(self)({name: own & kept for name, own in self.above.items() if name in kept})

    def dominates(self, higher: str, lower: str) -> bool:
        return higher in self.above[lower]

    def is_stratified(self, names: Sequence[str]) -> bool:
        """Whether lines between neighbouring columns can say all that is true of these."""
        shown, higher = frozenset(names), frozenset[str]()
        for i, (left, right) in enumerate(pairwise(names), 1):
            if self.dominates(left, right):
                higher = frozenset(names[:i])
            if self.above[right] & shown != higher:
                return False
        return True

    def next_above(self, name: str, among: Sequence[str]) -> list[str]:
        higher = [one for one in among if self.dominates(one, name)]
        return [one for one in higher if not any(self.dominates(one, other) for other in higher)]

    def verdicts(self, candidates: Sequence[Marks]) -> list[Verdict]:
        found = [self._verdict(own, candidates) for own in candidates]
        for i, own in enumerate(candidates):
            if not found[i].fatal:
                # A winner's cells matter for as long as any other candidate is left.
                others = [
                    verdict.idle if verdict.fatal else self._after_parting(own, marks)
                    for j, (verdict, marks) in enumerate(zip(found, candidates, strict=True))
                    if j != i
                ]
                found[i] = Verdict({}, frozenset.intersection(*others or [frozenset()]))
        return found

    def _verdict(self, own: Marks, left: Sequence[Marks]) -> Verdict:
        """Apply the constraints in the order that is kindest to this candidate."""
        waiting, applied = list(self.above), set[str]()
        while True:
            fatal, before = {}, len(applied)
            for name in waiting:
                if self.above[name] <= applied:
                    least = min(marks.get(name, 0) for marks in left)
                    if own.get(name, 0) > least:
                        fatal[name] = least
                    else:
                        left = [marks for marks in left if marks.get(name, 0) == least]
                        applied.add(name)
            waiting = [name for name in waiting if name not in applied]
            if len(applied) == before:
                return Verdict(fatal, frozenset(waiting).difference(fatal))

    def _after_parting(self, one: Marks, other: Marks) -> frozenset[str]:
        differing = {name for name in self.above if one.get(name, 0) != other.get(name, 0)}
        return frozenset(name for name, higher in self.above.items() if higher & differing)
