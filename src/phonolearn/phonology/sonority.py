"""The sonority scale of Clements (1990), read off the features: `sonority`."""

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.errors import InputError
from phonolearn.phonology.inventory import Inventory

LEVELS = ("obstruent", "nasal", "liquid", "glide", "vowel")


def has_sonority(inventory: Inventory) -> bool:
    return inventory.column("sonorant") is not None


def sonority(inventory: Inventory) -> Ints:
    """Return each segment's place in `LEVELS`. A chart needs only [sonorant] of the features."""
    if not has_sonority(inventory):
        raise InputError("sonority needs the feature [sonorant].\nAdd it to the chart.")

    def minus(feature: str) -> np.ndarray:
        column = inventory.column(feature)
        return np.zeros(len(inventory), bool) if column is None else inventory.values[:, column] < 0

    plus = inventory.plus
    tests = {
        "vowel": plus("syllabic") & ~plus("consonantal"),
        "obstruent": ~plus("sonorant"),
        "nasal": minus("approximant") | (plus("nasal") & ~plus("approximant")),
        "glide": minus("consonantal"),
    }
    return np.select(list(tests.values()), list(map(LEVELS.index, tests)), LEVELS.index("liquid"))
