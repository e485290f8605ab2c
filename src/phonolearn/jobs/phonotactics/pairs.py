"""Finding a word's pairs of segments in the tables of `Tendencies`: `pair_finders`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Floats, Ragged, offsets
from phonolearn.jobs.phonotactics.kernels import moments, strings
from phonolearn.jobs.phonotactics.kernels.strings import Moves
from phonolearn.models.tendencies import CONTEXTS, WORD_EDGE
from phonolearn.phonology.inventory import Inventory

NO_PAIR = -1


@dataclass(frozen=True, eq=False)
class PairFinder:
    """The automaton of one table."""

    moves: Moves
    cells: Moves
    """For each move, the place in `Tendencies.penalties` of the pair that it completes, if any."""

    def costs(self, _: Floats, penalties: Floats) -> Floats:
        return np.where(self.cells == NO_PAIR, 0, penalties[self.cells])

    def trace(self, words: Ragged) -> Moves:
        """Return the cell at each segment of the words, and at each word's end."""
        found = np.empty(len(words.values) + len(words), np.int32)
        strings.trace(self.moves, self.cells, words.values, words.starts, found)
        return found


class PairCounts:
    """The cells of the pairs in each of some words, for a fit that sums them many times."""

    def __init__(self, words: Ragged, finders: Sequence[PairFinder]) -> None:
        cells = np.column_stack([finder.trace(words) for finder in finders])
        found = cells != NO_PAIR
        ends = words.starts + np.arange(len(words.starts))
        self._cells = cells[found].astype(np.uint32)
        self._starts = offsets(found.sum(axis=1))[ends]

    def sums(self, penalties: Floats) -> Floats:
        sums = np.empty(len(self._starts) - 1)
        moments.gather(self._cells, self._starts, penalties, sums)
        return sums

    def counts(self, times: Floats, size: int) -> Floats:
        counts = np.zeros(size)
        moments.scatter(self._cells, self._starts, times, counts)
        return counts


def penalties_of(words: Ragged, finders: Sequence[PairFinder], penalties: Floats) -> Floats:
    """Return the sum for each word of the penalties of the pairs that these find."""
    found, padded = np.zeros(len(words.values) + len(words)), np.append(penalties, 0)
    for finder in finders:
        found += padded[finder.trace(words)]
    return np.add.reduceat(found, words.starts[:-1] + np.arange(len(words)))


def pair_finders(inventory: Inventory, tables: int) -> list[PairFinder]:
    """Return one for each of the first few of `CONTEXTS`."""
    vowels, size = inventory.plus("syllabic"), len(inventory) + 1
    edge, kinds, new = size - 1, np.append(vowels.astype(np.int64), WORD_EDGE), np.arange(size)
    found, first_cell = [], 0
    for name, contexts in list(CONTEXTS.items())[:tables]:
        # A state is the last segment that counts, and what is remembered of the one before it.
        memory = {"after": contexts, "vowels": 1}.get(name, size)
        earlier, last = np.divmod(np.arange(memory * size)[:, None], size)
        if name == "after":
            moves, pair, counted = kinds[last] * size + new, (earlier, last, new), new >= 0
        elif name == "vowels":
            counted = np.append(vowels, True)
            moves, pair = np.where(counted, new, last), (earlier, last, new)
        else:
            moves, counted = last * size + new, last != edge
            pair = (kinds[last], earlier, new) if name == "across" else (kinds, earlier, last)
        context, one, other = pair
        cells = np.where(counted, first_cell + (context * size + one) * size + other, NO_PAIR)
        # The start is the last state, so they are numbered backward.
        moves = len(moves) - 1 - moves
        moves[:, edge] = 0
        found.append(PairFinder(moves[::-1].astype(np.int32), cells[::-1].astype(np.int32)))
        first_cell += contexts * size**2
    return found


def room_for(inventory: Inventory, most_moves: int) -> int:
    """Return how many of the tables one automaton can hold. The first is always allowed."""
    vowels = int(inventory.plus("syllabic").sum())
    consonants, size = len(inventory) - vowels, len(inventory) + 1
    # After two consonants, a state must still remember the last vowel.
    if (consonants**2 * vowels + size**2) * size <= most_moves:
        return len(CONTEXTS)
    return 2 if (2 * consonants * vowels + 3 * size) * size <= most_moves else 1
