"""How many derivations have each set of violations: `tallies`."""

import numpy as np

from phonolearn.arrays import Floats, Growing, Ints, Ragged, add_by
from phonolearn.engine.contenders import VectorSets, in_batches
from phonolearn.engine.lattice import Lattice, Level
from phonolearn.engine.transducer import Transducer
from phonolearn.notation.faithfulness import Inputs

Tally = dict[tuple[float, ...], float]


class _Counted(VectorSets):
    """The semiring that drops no vector, and counts the paths to each."""

    def __init__(self, lattice: Lattice) -> None:
        super().__init__(lattice)
        self.paths = Growing(np.float64)
        self.paths.extend([1])

    def plus(self, level: Level, terms: tuple[Ints, Ints, Floats]) -> None:
        before, arc, vectors = terms
        rows = np.column_stack((level.owner[arc], vectors))
        distinct, same = np.unique(rows, axis=0, return_inverse=True)
        self.paths.extend(add_by(same.ravel(), self.paths.array[before], len(distinct)))
        self.keep(level, distinct[:, 0].astype(np.int64), distinct[:, 1:].astype(np.float64))


def tallies(transducer: Transducer, inputs: Inputs, outputs: Ragged | None = None) -> list[Tally]:
    found: list[Tally] = [{} for _ in range(len(inputs))]
    for numbers, derivations in in_batches(lambda own: own, transducer, inputs, outputs):
        semiring = _Counted(derivations.lattice)
        owners, entries = derivations.ends(semiring)
        vectors, paths = semiring.vectors.array[entries], semiring.paths.array[entries]
        for index, marks, count in zip(numbers[owners], vectors.tolist(), paths, strict=True):
            found[index][tuple(marks)] = float(count)
    return found
