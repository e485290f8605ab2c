"""The best distribution over each morpheme's underlying forms, given the weights.

Morphemes that never meet in a word are independent, so a `Block` of them is solved at once, and
exactly: the problem is concave. `FreeMixtures` is the likelihood with the forms' probabilities
always at their best, so that the weights and the lexicon are fitted together.
"""

from collections.abc import Sequence

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, log_sum, runs
from phonolearn.engine.lattice import Sums
from phonolearn.jobs.lexicon.maxlex.inputs import NONE, log_probabilities
from phonolearn.weights.objective import Likelihood, LikelihoodAt

TIE = 1e-6
"""A form must gain more log likelihood than this to displace a more concrete one."""
_PRECISION = 1e-9
_MAX_STEPS = 200
_MAX_SWEEPS = 50


class Block:
    """Morphemes that share no word. Arrays have a row for each morpheme, or for each of their
    words, and a column for each form in `options`.

    `word`, `choices` and `counts` describe inputs, among which are all those of these words.
    """

    def __init__(self, options: Ragged, word: Ints, choices: Ints, counts: Floats) -> None:
        width = int(options.lengths.max())
        self.options = np.full((len(options), width), NONE)
        self.real: Bools = np.arange(width) < options.lengths[:, None]
        self.options[self.real] = options.values
        place = np.full(int(choices.max()) + 2, NONE)
        place[options.values] = np.flatnonzero(self.real)

        inputs, own = (place[choices] != NONE).nonzero()
        morpheme, column = np.divmod(place[choices[inputs, own]], width)
        order = np.lexsort((column, word[inputs], morpheme))
        self._inputs, own, morpheme, column = (a[order] for a in (inputs, own, morpheme, column))
        self._others = choices[self._inputs]
        self._others[np.arange(len(own)), own] = NONE

        by_word = runs(word[self._inputs])
        row = np.arange(len(by_word) - 1).repeat(np.diff(by_word))
        by_cell = runs(row * width + column)
        self._firsts = by_cell[:-1]
        self._cell = np.arange(len(self._firsts)).repeat(np.diff(by_cell))
        self._filled = (row[self._firsts], column[self._firsts])
        self._owner, self._counts = morpheme[by_word[:-1]], counts[self._inputs[by_word[:-1]]]
        self._starts = runs(self._owner)[:-1]

    def table(self, logs: Floats, probabilities: Floats) -> Floats:
        """Return log P(word | form), given the inputs' logs and the other forms' probabilities."""
        scores = logs[self._inputs] + log_probabilities(probabilities, self._others)
        table = np.full((len(self._owner), self.options.shape[1]), -np.inf)
        table[self._filled] = log_sum(scores, self._firsts, self._cell)[0]
        return table

    def best(
        self, table: Floats, allowed: Bools, may_mix: Bools, tie: float
    ) -> tuple[Floats, Ints]:
        """Return the best probabilities for the allowed forms, and each morpheme's best form."""
        table = np.where(allowed[self._owner], table, -np.inf)
        table -= _highest(table)[:, None]
        alone = np.add.reduceat(table * self._counts[:, None], self._starts)
        single = (alone >= _highest(alone)[:, None] - tie).argmax(axis=1)
        every = np.arange(len(single))
        probabilities = np.zeros(alone.shape)
        probabilities[every, single] = 1

        # One form is enough unless the likelihood rises toward another.
        relative = np.exp(
            np.minimum(table - table[np.arange(len(table)), single[self._owner], None], 50)
        )
        pull = np.add.reduceat((relative - 1) * self._counts[:, None], self._starts)
        mixing = may_mix & (_highest(pull) > tie)
        if mixing.any():
            rows = mixing[self._owner]
            mixed, gained = _mix(table[rows], self._owner[rows], self._counts[rows], tie)
            better = gained > alone[every, single][mixing] + tie
            probabilities[mixing.nonzero()[0][better]] = mixed[better]
        return probabilities, self.options[every, single]

    def slack(self, posterior: Floats, spread: Floats) -> Floats:
        """Return the weights' curvature that is lost when the probabilities can follow them."""
        shape = (len(self._owner), self.options.shape[1])
        probabilities, pulls = np.zeros(shape), np.zeros((*shape, spread.shape[1]))
        posterior = posterior[self._inputs]
        probabilities[self._filled] = np.add.reduceat(posterior, self._firsts)
        pulls[self._filled] = np.add.reduceat(
            posterior[:, None] * spread[self._inputs], self._firsts
        )
        cross = np.add.reduceat(pulls * self._counts[:, None, None], self._starts)
        return np.asarray(
            np.einsum(
                "mki,mkj->ij", cross, _solve(probabilities, self._counts, self._starts, cross)
            )
        )


def _mix(table: Floats, owner: Ints, counts: Floats, tie: float) -> tuple[Floats, Floats]:
    """Maximise Σ count · log(probabilities @ exp(table)) for each owner, by projected Newton.

    Returns the probabilities and the maxima. A row of the table peaks at 0.
    """
    bounds = runs(owner)
    starts, every = bounds[:-1], np.arange(len(bounds) - 1)
    owner = every.repeat(np.diff(bounds))
    totals = np.add.reduceat(counts, starts)
    weight, chance = counts / totals[owner], np.exp(table)
    # Starting each word on its own best form keeps every ratio below within bounds.
    probabilities = np.zeros((len(starts), table.shape[1]))
    np.add.at(probabilities, (owner, (table >= -tie).argmax(axis=1)), weight)

    for _ in range(_MAX_STEPS):
        ratios = chance / np.vecdot(chance, probabilities[owner])[:, None]
        slope = np.add.reduceat(ratios * weight[:, None], starts) - 1
        free = probabilities > 0
        settled = _highest(np.abs(slope * free)) < _PRECISION
        entering = settled & (_highest(slope) > 1000 * _PRECISION)
        if settled.all() and not entering.any():
            break
        steepest = (slope >= _highest(slope)[:, None] - _PRECISION).argmax(axis=1)
        free[every[entering], steepest[entering]] = True

        columns = np.argsort(~free, axis=1, kind="stable")[:, : free.sum(axis=1).max()]
        picked = (every[:, None], columns)
        ratios = np.take_along_axis(ratios * free[owner], columns[owner], axis=1)
        step = _solve(ratios, weight, starts, (slope * free)[picked][..., None])[..., 0]
        # A step that at most halves each word's probability is sure to be an improvement.
        fall = -np.minimum.reduceat(np.vecdot(ratios, step[owner]), starts)
        room = np.divide(
            probabilities[picked], -step, out=np.full(step.shape, np.inf), where=step < -1e-200
        )
        size = np.minimum(1 / np.maximum(2 * fall, 1), room.min(axis=1))[:, None]
        probabilities[picked] = np.where(
            room <= size, 0, np.maximum(probabilities[picked] + size * step, 0)
        )
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities, np.add.reduceat(
        counts * np.log(np.vecdot(chance, probabilities[owner])), starts
    )


def _highest(rows: Floats) -> Floats:
    """Many times faster than rows.max(axis=1), when the rows are short."""
    return np.asarray(np.ascontiguousarray(rows.T).max(axis=0))


def _solve(rows: Floats, weight: Floats, starts: Ints, target: Floats) -> Floats:
    """Solve (Σ weight · row rowᵀ) x = target for each group of rows, singular or not."""
    matrix = np.add.reduceat(rows[:, :, None] * (rows * weight[:, None])[:, None, :], starts)
    diagonal = np.einsum("mkk->mk", matrix)
    diagonal += 1e-10 * diagonal + (diagonal < 1e-100)
    return np.asarray(np.linalg.solve(matrix, target), np.float64)


class FreeMixtures:
    """The likelihood of the weights, when the blocks' morphemes take their best probabilities.

    `choices` belong to the inputs in `likelihood.shared`, which the blocks were built on.
    """

    def __init__(
        self, likelihood: Likelihood, choices: Ints, blocks: Sequence[Block], probabilities: Floats
    ) -> None:
        self.likelihood, self.choices, self.blocks = likelihood, choices, blocks
        self.probabilities = probabilities
        """Where each search for the best probabilities starts: those at the last step taken."""
        free = np.concatenate([block.options[block.real] for block in blocks])
        self._coupled = bool(np.isin(choices, free).sum(axis=1).max() > 1)

    def at(self, weights: Floats) -> "MixturesAt":
        sums = self.likelihood.lattice.sums(weights)
        logs, probabilities = self.likelihood.ratios.logs(sums.log_z), self.probabilities.copy()
        for _ in range(_MAX_SWEEPS if self._coupled else 1):
            before = probabilities.copy()
            for block in self.blocks:
                best, _ = block.best(
                    block.table(logs, probabilities), block.real, block.real[:, 0], 0
                )
                probabilities[block.options[block.real]] = best[block.real]
            if np.abs(probabilities - before).max() < 100 * _PRECISION:
                break
        return MixturesAt(self, sums, logs, probabilities)


class MixturesAt(LikelihoodAt):
    def __init__(self, free: FreeMixtures, sums: Sums, logs: Floats, probabilities: Floats) -> None:
        super().__init__(
            free.likelihood, sums, logs + log_probabilities(probabilities, free.choices)
        )
        self._free, self.probabilities = free, probabilities

    def derivatives(self) -> tuple[Floats, Floats]:
        self._free.probabilities = self.probabilities
        gradient, hessian = super().derivatives()
        for block in self._free.blocks:
            hessian = hessian - block.slack(self.posterior, self.spread)
        return gradient, hessian
