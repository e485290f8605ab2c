"""The prior of the tendencies, under which like segments behave alike: `Basis`.

Each table is a linear function of independent coefficients, each with a standard normal prior.
The covariance of two penalties in a table is then

    sd² · likeness(first segments) · likeness(second segments) · likeness(contexts)

Likeness falls off exponentially with the features that differ. That is the same as giving a small
weight to every pair of natural classes, the less the more features they take to define.

Two kinds of coefficient reach pairs that are like none in the words: one for each feature value
that two consonants or two vowels share, and one for the rise in sonority of adjacent consonants.
"""

from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.models.tendencies import CONTEXTS, Tendencies
from phonolearn.notation.classes import members
from phonolearn.notation.natural import simple_terms
from phonolearn.notation.tree import Segment
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.sonority import has_sonority, sonority

_SD, _DECAY = 0.7, 1.4
# The part of a penalty's variance that is one segment's alone, and the part that contexts share.
_OWN, _SHARED = 0.3, 0.5


class _Factors(NamedTuple):
    """One table is contexts · (segments · coefficients · segmentsᵀ + slopes · shapes)."""

    contexts: Floats
    segments: Floats
    shapes: Floats

    @property
    def size(self) -> int:
        return len(self.contexts) * (len(self.segments.T) ** 2 + len(self.shapes))

    def table(self, coefficients: Floats) -> Floats:
        mixed = self.contexts @ coefficients.reshape(len(self.contexts), -1)
        rank = self.segments.shape[1]
        pairs, slopes = mixed[:, : rank**2].reshape(-1, rank, rank), mixed[:, rank**2 :]
        return self.segments @ pairs @ self.segments.T + np.tensordot(slopes, self.shapes, 1)

    def gathered(self, table: Floats) -> Floats:
        """The transpose of `table`."""
        pairs = (self.segments.T @ table @ self.segments).reshape(len(table), -1)
        slopes = np.tensordot(table, self.shapes, ([1, 2], [1, 2]))
        return np.asarray(self.contexts.T @ np.hstack([pairs, slopes])).ravel()


class Basis:
    def __init__(self, inventory: Inventory, tables: int, frequencies: Floats) -> None:
        """The `frequencies` of the segments and the edge change nothing in the prior. They turn
        the coefficients so that the data bear on each nearly alone, which speeds the fit."""
        terms = simple_terms(inventory)
        classes = np.array([members(Segment((term,)), inventory) for term in terms], bool)
        classes = classes.reshape(-1, len(inventory))
        likeness, vowels = _likeness(classes), inventory.plus("syllabic")
        self._size, self._factors = len(likeness), []
        for name, contexts in list(CONTEXTS.items())[:tables]:
            seen = np.append(vowels | (name != "vowels"), True)
            segments = np.zeros((self._size, seen.sum()))
            segments[seen] = _root(likeness[seen][:, seen], frequencies[seen])
            shapes = _agreements(classes & seen[:-1], vowels)
            if name in ("after", "before") and has_sonority(inventory):
                shapes = np.concatenate([shapes, _rises(inventory)])
            between = _root(_SHARED + (1 - _SHARED) * np.eye(contexts), np.ones(contexts))
            self._factors.append(_Factors(_SD * between, segments, shapes))
        self.cells = sum(len(one.contexts) for one in self._factors) * len(likeness) ** 2
        self._starts = np.cumsum([one.size for one in self._factors])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def tendencies(self, coefficients: Floats) -> Tendencies:
        parts = zip(CONTEXTS, self._factors, np.split(coefficients, self._starts), strict=False)
        return Tendencies({name: factors.table(own) for name, factors, own in parts})

    def gradient(self, by_penalty: Floats) -> Floats:
        """Turn a gradient in `Tendencies.penalties` into one in the coefficients."""
        return self._gathered(self._factors, by_penalty)

    def curvatures(self, counts: Floats) -> Floats:
        """Return about how sharply these counts of the pairs determine each coefficient."""
        squared = [_Factors(*(part**2 for part in one)) for one in self._factors]
        return self._gathered(squared, counts)

    def _gathered(self, factors: list[_Factors], cells: Floats) -> Floats:
        ends = np.cumsum([len(one.contexts) for one in factors])
        tables = np.split(cells.reshape(-1, self._size, self._size), ends[:-1])
        return np.concatenate(list(map(_Factors.gathered, factors, tables)))


def _likeness(classes: Bools) -> Floats:
    """Distances are in units of their mean, so that the number of features does not matter."""
    size, distances = classes.shape[1], (classes[:, :, None] != classes[:, None]).sum(axis=0)
    distances = np.pad(distances / max(distances.mean(), 1), (0, 1), constant_values=1)
    distances[size, size] = 0
    return np.asarray((1 - _OWN) * np.exp(-_DECAY * distances) + _OWN * np.eye(size + 1))


def _root(covariance: Floats, frequencies: Floats) -> Floats:
    """Return R with R·Rᵀ = covariance, and with columns orthogonal under the frequencies."""
    root = np.linalg.cholesky(covariance)
    return np.asarray(root @ np.linalg.eigh((root.T * frequencies) @ root)[1])


def _agreements(classes: Bools, vowels: Bools) -> Floats:
    """Return, for each class, 1 for each pair of its consonants and each pair of its vowels."""
    own = classes[classes.any(axis=1)]
    both = own[:, :, None] & own[:, None] & (vowels[:, None] == vowels)
    return np.pad(both, ((0, 0), (0, 1), (0, 1))).astype(np.float64)


def _rises(inventory: Inventory) -> Floats:
    """Return, for each pair of consonants, the steps by which sonority rises."""
    levels, consonants = sonority(inventory), ~inventory.plus("syllabic")
    rises = np.outer(consonants, consonants) * (levels - levels[:, None])
    return np.pad(rises, (0, 1)).astype(np.float64)[None]
