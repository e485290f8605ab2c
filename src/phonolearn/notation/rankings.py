"""Rankings as phonologists write them, "Onset, NoCoda >> Max >> Dep": `Ranking`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.errors import InputError, some, suggest

Chain = tuple[tuple[str, ...], ...]
"""Sets of names, each of which dominates those after it."""

# The > and commas of σ<heavy,unstressed> belong to a constraint.
_PROPERTIES = r"(?<=[σ)t])<[\w\s,-]+>"
_DOMINATES = re.compile(f"{_PROPERTIES}|(>>|≫|»|⪢|>)")


@dataclass(frozen=True)
class Ranking:
    """A partial order. A constraint that no chain names may stand anywhere."""

    chains: tuple[Chain, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.chains)

    @property
    def lines(self) -> list[str]:
        return [" >> ".join(map(", ".join, chain)) for chain in self.chains]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for chain in self.chains for at in chain for name in at))

    def dominates(self, names: Sequence[str]) -> Bools:
        """Return whether each constraint (row) is above each other, directly or not."""
        every = {name: i for i, name in enumerate(dict.fromkeys([*names, *self.names]))}
        above = np.zeros((len(every), len(every)), bool)
        for chain in self.chains:
            for higher, lower in pairwise(chain):
                above[np.ix_([every[n] for n in higher], [every[n] for n in lower])] = True
        for via in range(len(every)):
            above |= above[:, via, None] & above[via]
        return above[: len(names), : len(names)]

    def among(self, names: Sequence[str]) -> "Ranking":
        """Return what it says of these constraints."""
        if set(self.names) <= set(names):
            return self
        pairs = np.argwhere(self.dominates(names)).tolist()
        return Ranking(tuple(((names[high],), (names[low],)) for high, low in pairs))


def parse_ranking(lines: Sequence[str], names: Sequence[str] | None = None) -> Ranking:
    """Read chains, one to a line or with ; between. Given `names`, allow only those."""
    chains = []
    for line in lines:
        for text in filter(str.strip, line.split(";")):
            cuts = [found.span() for found in _DOMINATES.finditer(text) if found[1]]
            bounds = pairwise([(0, 0), *cuts, (len(text), 0)])
            parts = [text[start:end] for (_, start), (end, _) in bounds]
            chains.append(tuple(_stratum(part.strip(), text.strip(), names) for part in parts))
    ranking = Ranking(tuple(chains))
    named = ranking.names
    if circle := [named[i] for i in np.flatnonzero(ranking.dominates(named).diagonal())]:
        raise InputError(
            f"the ranking goes in a circle, through {some(circle)}.\nTake out one of its steps."
        )
    return ranking


def _stratum(text: str, chain: str, names: Sequence[str] | None) -> tuple[str, ...]:
    if names is not None and text in names:
        return (text,)
    if text.startswith("{") and text.endswith("}"):
        text = text[1:-1]
    parts, depth = [""], 0
    for piece in re.findall(f"(?s){_PROPERTIES}|.", text):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    if not all(map(str.strip, parts)):
        raise InputError(
            f'a name is missing in the ranking "{chain}".\nWrite it as in "A, B >> C >> D".'
        )
    return tuple(known_name(part.strip(), names) for part in parts)


def known_name(name: str, names: Sequence[str] | None) -> str:
    """Return the constraint that a name means, whatever its case and spaces."""
    if names is None or name in names:
        return name
    alike = [one for one in names if one.casefold().split() == name.casefold().split()]
    if len(alike) != 1:
        raise InputError(
            f'there is no constraint named "{name}".{suggest(name, names)}\n'
            f"The constraints are {some(names, 12)}."
        )
    return alike[0]
