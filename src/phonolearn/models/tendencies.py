"""A phonotactic model's small preferences among all pairs of segments: `Tendencies`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.phonology.inventory import Inventory

CONTEXTS = {"after": 3, "vowels": 1, "across": 2, "before": 3}
"""The tables, the most telling first, and how many contexts each tells apart."""
CONSONANT, VOWEL, WORD_EDGE = range(3)
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Tendencies:
    """A penalty for each pair of segments in each context; a negative one is a reward.

    A table's shape is (context, first, second), and its last segment is the edge of the word.
    `after` has adjacent pairs that come after a consonant, a vowel or the edge, and `before` those
    that come before one. `across` has pairs with one consonant, or one vowel, between them.
    `vowels` has each vowel with the next, whatever consonants are between them.
    """

    tables: dict[str, Floats]
    """The first few of `CONTEXTS`, in that order. A large inventory has no room for all."""

    @cached_property
    def penalties(self) -> Floats:
        """All the tables, end to end."""
        return np.concatenate([table.ravel() for table in self.tables.values()])

    def scaled(self, factor: float) -> Self:
        return type(self)({name: table * factor for name, table in self.tables.items()})

    def borrowing(self, inventory: Inventory) -> Self:
        """Treat each new segment of an extended inventory as the old one most like it."""
        known = self.tables["after"].shape[1] - 1
        distances = (inventory.values[known:, None] != inventory.values[:known]).sum(axis=2)
        like = np.array([*range(known), *distances.argmin(axis=1), known])
        return type(self)({name: own[:, like[:, None], like] for name, own in self.tables.items()})
