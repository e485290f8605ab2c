"""Weight-1 constraints that breed and die by the delta rule: `Population`.

On a trial, a is the harmony of a legal word less that of an illegal one, and d is one
constraint's part of a. If a is short of the target t, the constraint has a child (d > 0) or dies
(d < 0) with probability η · |d| · (t - a).
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from phonolearn.arrays import Ints
from phonolearn.compiling import compiled
from phonolearn.jobs.evolve.genomes import SIGN, SIZE, Genomes, take
from phonolearn.jobs.evolve.geometry import Nodes
from phonolearn.jobs.evolve.matching import (
    Tests,
    Words,
    blank_tests,
    prepare_all,
    score_word,
    score_words,
    scratch,
)
from phonolearn.jobs.evolve.variation import Rates, below, copy_rows, vary


class Selection(NamedTuple):
    target: float
    eta: float
    least: int
    most: int
    """Random deletion and cloning keep the population's size between these."""


class Population:
    def __init__(
        self, founders: Genomes, nodes: Nodes, selection: Selection, rates: Rates, rng: Generator
    ) -> None:
        self._nodes, self._selection, self._rates, self._rng = nodes, selection, rates, rng
        self.size = len(founders.word)
        # There is room for everyone to have a child, and one genome to spare.
        room = 2 * selection.most + 1
        self._genomes = take(founders, np.arange(room) % self.size)
        self._tests = blank_tests(self._genomes, nodes)
        self._order = np.arange(room)
        """The living genomes, and then the free ones."""
        d, against = np.empty((2, room), np.int32)
        mates, dying = np.empty((2, room), np.int64), np.empty(room, np.int64)
        self._work = (scratch(self._genomes), d, against, mates, dying)
        prepare_all(self._genomes, self._order[: self.size], nodes, self._tests)

    @property
    def living(self) -> Genomes:
        return take(self._genomes, self._order[: self.size])

    def scores(self, words: Words, which: Ints) -> NDArray[np.int32]:
        """Return each constraint's signed count in these words: (words, constraints)."""
        members = self._order[: self.size]
        return score_words(self._genomes, members, self._tests, self._nodes.binding, words, which)

    def train(self, words: Words, legal: Ints, illegal: Ints) -> Ints:
        """Run a trial on each pair of words, and return the margin that each began with."""
        margins = np.empty(len(legal), np.int64)
        state = (self._genomes, self._tests, self._order, self.size)
        settings = (self._nodes, self._selection, self._rates, self._rng)
        self.size = _train(*state, words, legal, illegal, margins, self._work, *settings)
        return margins


@compiled
def _train(
    genomes: Genomes,
    tests: Tests,
    order: Ints,
    size: int,
    words: Words,
    legal: Ints,
    illegal: Ints,
    margins: Ints,
    work: tuple[Ints, NDArray[np.int32], NDArray[np.int32], Ints, Ints],
    nodes: Nodes,
    selection: Selection,
    rates: Rates,
    rng: Generator,
) -> int:
    at, d, against, mates, dying = work
    for trial in range(len(legal)):
        score_word(genomes, order[:size], tests, nodes.binding, words, legal[trial], at, d)
        score_word(genomes, order[:size], tests, nodes.binding, words, illegal[trial], at, against)
        margin = rewarding = punishing = 0
        for i in range(size):
            d[i] -= against[i]
            margin += d[i]
            if d[i] > 0 and genomes.word[order[i], SIGN] > 0:
                mates[0, rewarding] = order[i]
                rewarding += 1
            elif d[i] > 0:
                mates[1, punishing] = order[i]
                punishing += 1
        margins[trial] = margin
        if margin >= selection.target:
            continue

        step, born, deaths = selection.eta * (selection.target - margin), size, 0
        for i in range(size):
            if d[i] == 0 or rng.random() >= step * abs(d[i]):
                continue
            if d[i] < 0:
                dying[deaths] = i
                deaths += 1
                continue
            # Mates have the same sign, and were right on this trial too.
            if genomes.word[order[i], SIGN] > 0:
                mate = mates[0, below(rewarding, rng)]
            else:
                mate = mates[1, below(punishing, rng)]
            vary(genomes, order[i], mate, order[-1], order[born], nodes, rates, rng)
            born += 1
        prepare_all(genomes, order[size:born], nodes, tests)
        size = _regulate(genomes, tests, order, born, dying[:deaths], nodes, selection, rng)
    return size


@compiled
def _regulate(
    genomes: Genomes,
    tests: Tests,
    order: Ints,
    size: int,
    dying: Ints,
    nodes: Nodes,
    selection: Selection,
    rng: Generator,
) -> int:
    """Remove the dying, then delete or clone at random. Returns the new size."""
    # If all would die, there would be nobody to clone.
    for i in dying[::-1] if len(dying) < size else dying[:0:-1]:
        size -= 1
        order[i], order[size] = order[size], order[i]
    while size > selection.most:
        i = below(size, rng)
        size -= 1
        order[i], order[size] = order[size], order[i]
    for clone in order[size : selection.least]:
        source = order[below(size, rng)]
        for column in range(genomes.word.shape[1]):
            genomes.word[clone, column] = 0 if column == SIZE else genomes.word[source, column]
        copy_rows(genomes, source, 0, genomes.word[source, SIZE], clone)
    prepare_all(genomes, order[size : selection.least], nodes, tests)
    return max(size, selection.least)
