"""Ranking and weighting conditions by name, for `rank` and `typology`: `Dominance`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from phonolearn.data.tableaux import Tableaux
from phonolearn.ranking.ercs import Erc, members


class Dominance(NamedTuple):
    """Some constraint of W dominates every constraint of L."""

    W: list[str]
    L: list[str]

    @classmethod
    def of(cls, erc: Erc, names: Sequence[str]) -> "Dominance":
        return cls(named(erc.above, names), named(erc.below, names))

    def __str__(self) -> str:
        return f"{' or '.join(self.W)} ≫ {', '.join(self.L)}"


def joined(rankings: Iterable[Dominance]) -> str:
    """Write rankings on one line, and those that have the same Ls as one: A, B ≫ C."""
    above: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for higher, lower in rankings:
        either = " or ".join(higher)
        # A disjunction stands alone, since "A or B, C" could be read in two ways.
        above.setdefault((either if higher[1:] else "", tuple(lower)), []).append(either)
    parts = (f"{', '.join(higher)} ≫ {', '.join(lower)}" for (_, lower), higher in above.items())
    return "; ".join(parts) or "any ranking"


def named(constraints: int, names: Sequence[str]) -> list[str]:
    return [names[one] for one in members(constraints)]


def inequality(differences: Mapping[str, float]) -> str:
    """Write that the weighted differences add up to more than 0, with no minus signs."""

    def side(sign: int) -> str:
        terms = [(name, sign * times) for name, times in differences.items() if sign * times > 0]
        return " + ".join(name if times == 1 else f"{times:g} {name}" for name, times in terms)

    return f"{side(1)} > {side(-1)}"


def least_weights_note(*, generated: bool) -> str:
    if generated:
        return (
            "The weights are the least, from 1 up, that put each winner 1 ahead of any contender."
        )
    return "The weights are the least that give each winner a margin of 1."


def label(data: Tableaux, candidate: int) -> str:
    """Return a candidate's output, with its parse if it has one."""
    output = data.outputs[data.output_of[candidate]]
    if data.parses and data.parses[candidate] not in ("", output):
        return f"{output} ({data.parses[candidate]})"
    return str(output)
