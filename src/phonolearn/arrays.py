"""Array tools for rows of unequal length: `Ragged`, `Growing`, `Numbering` and group sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def offsets(lengths: Ints) -> Ints:
    """Return where each row starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Return the ranges [start, start + length) joined, and the range that each index is from."""
    owner = np.arange(len(lengths)).repeat(lengths)
    shift = starts - (lengths.cumsum() - lengths)
    return np.arange(len(owner)) + shift[owner], owner


def runs(keys: Ints) -> Ints:
    """Return the offsets of the runs of equal keys."""
    change = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=change[1:-1])
    return change.nonzero()[0]


def bit_sets(marks: Bools) -> list[int]:
    """Return, for each row of a matrix, the set of its true columns."""
    packed = np.packbits(np.ascontiguousarray(marks), axis=1, bitorder="little")
    blob, width = packed.tobytes(), packed.shape[1]
    return [int.from_bytes(blob[i * width : (i + 1) * width], "little") for i in range(len(marks))]


def add_by(group: Ints, values: Floats, groups: int) -> Floats:
    """Return the sum of the values in each group."""
    return np.asarray(np.bincount(group, values, groups), np.float64)


def first_best(scores: Floats, starts: Ints, tolerance: float = 0.0) -> Ints:
    """Return the index of each row's first score within `tolerance` of the row's highest."""
    top = np.maximum.reduceat(scores, starts[:-1]).repeat(np.diff(starts))
    near = (scores >= top - tolerance).nonzero()[0]
    return near[near.searchsorted(starts[:-1])]


def log_sum(scores: Floats, firsts: Ints, owner: Ints) -> tuple[Floats, Floats]:
    """Return log Σ exp(score) for each row, and each score's probability within its row.

    Rows begin at `firsts` and are not empty; `owner` is the row of each score, which is finite.
    """
    top = np.maximum.reduceat(scores, firsts)
    terms = np.exp(scores - top[owner])
    totals = np.add.reduceat(terms, firsts)
    terms /= totals[owner]
    return top + np.log(totals), terms


@dataclass(frozen=True)
class Ragged:
    """Rows of integers: row i is values[starts[i]:starts[i + 1]]."""

    values: Ints
    starts: Ints

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> Self:
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(np.fromiter(chain.from_iterable(rows), np.int64), offsets(lengths))

    @classmethod
    def grouped(cls, values: Ints, row: Ints, rows: int) -> Self:
        """Sort each value into its row, keeping their order within the row."""
        return cls(values[row.argsort(kind="stable")], offsets(np.bincount(row, minlength=rows)))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> Self:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets(lengths))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owner(self) -> Ints:
        """The row of each value."""
        return np.arange(len(self)).repeat(self.lengths)

    def locate(self, rows: Ints) -> tuple[Ints, Ints]:
        """Return the indices of these rows' values, and the place in `rows` that each is from."""
        starts = self.starts[rows]
        return spans(starts, self.starts[rows + 1] - starts)

    def take(self, rows: Ints) -> "Ragged":
        lengths = self.starts[rows + 1] - self.starts[rows]
        return Ragged(self.values[self.locate(rows)[0]], offsets(lengths))

    def ended(self, mark: int) -> "Ragged":
        """Return the rows with `mark` added to the end of each."""
        values = np.insert(self.values, self.starts[1:], mark)
        return Ragged(values, self.starts + np.arange(len(self.starts)))

    def beside(self, other: "Ragged") -> "Ragged":
        """Return each row followed by the same row of `other`."""
        values, rows = np.concatenate((self.values, other.values)), (self.owner, other.owner)
        return Ragged.grouped(values, np.concatenate(rows), len(self))

    def tuples(self) -> list[tuple[int, ...]]:
        values = self.values.tolist()
        return [tuple(values[start:end]) for start, end in pairwise(self.starts.tolist())]


class Growing:
    """An array that is added to at its end, in amortised constant time."""

    def __init__(self, dtype: DTypeLike = np.int64, width: int | None = None) -> None:
        self._store = np.zeros((16,) if width is None else (16, width), dtype)
        self.array: NDArray[Any] = self._store[:0]

    def __len__(self) -> int:
        return len(self.array)

    def extend(self, values: Any) -> None:
        start, end = len(self), len(self) + len(values)
        if end > len(self._store):
            self._store = np.empty((end + end // 2, *self._store.shape[1:]), self._store.dtype)
            self._store[:start] = self.array
        self._store[start:end] = values
        self.array = self._store[:end]


class GrowingRagged:
    """Ragged rows that are added to at their end."""

    def __init__(self) -> None:
        self._values, self._starts = Growing(), Growing()
        self._starts.extend([0])

    def extend(self, rows: Ragged) -> None:
        self._starts.extend(rows.starts[1:] + len(self._values))
        self._values.extend(rows.values)

    @property
    def rows(self) -> Ragged:
        return Ragged(self._values.array, self._starts.array)


class Numbering:
    """Numbers distinct rows of integers 0, 1, 2, … in the order that they are first seen."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def of_matrix(self, rows: NDArray[Any]) -> tuple[Ints, Ints]:
        """Return each row's number, and the indices of the rows that are new, in number order."""
        packed = np.ascontiguousarray(rows if rows.shape[1] else np.zeros((len(rows), 1)), np.int32)
        return self._number(packed.view(f"V{4 * packed.shape[1]}").ravel().tolist())

    def of_ragged(self, rows: Ragged) -> tuple[Ints, Ints]:
        """As `of_matrix`."""
        blob = rows.values.tobytes()
        bounds = (rows.starts * rows.values.itemsize).tolist()
        return self._number([blob[start:end] for start, end in pairwise(bounds)])

    def _number(self, keys: list[bytes]) -> tuple[Ints, Ints]:
        table = self._numbers
        known = len(table)
        numbers = np.array([table.setdefault(key, len(table)) for key in keys], np.int64)
        highest = np.maximum.accumulate(np.concatenate(([known - 1], numbers)))
        return numbers, (highest[1:] > highest[:-1]).nonzero()[0]


class KeyNumbering:
    """Numbers distinct integers. It is the faster way when most have been seen before."""

    def __init__(self) -> None:
        self._keys, self._numbers = np.array([np.iinfo(np.int64).max]), np.array([-1])

    def of(self, keys: Ints) -> tuple[Ints, Ints]:
        """Return each key's number, and the indices of the keys that are new, in number order."""
        where = self._keys.searchsorted(keys)
        missing = (self._keys[where] != keys).nonzero()[0]
        if not len(missing):
            return self._numbers[where], missing
        new = missing[np.unique(keys[missing], return_index=True)[1]]
        self._numbers = np.insert(
            self._numbers, where[new], np.arange(len(new)) + len(self._keys) - 1
        )
        self._keys = np.insert(self._keys, where[new], keys[new])
        return self._numbers[self._keys.searchsorted(keys)], new
