"""The best distribution over each morpheme's underlying forms, given the weights.

Morphemes that never meet in a word are independent, so a `Block` of them is solved at once, and
exactly: the problem is concave. `FreeShares` is the likelihood with the shares always at their
best, so that the weights and the lexicon are fitted together.
"""

from collections.abc import Sequence

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged, log_sum, runs
from phonolearn.engine.lattice import Sums
from phonolearn.learners.maxlex.ways import NONE, log_shares
from phonolearn.learners.objective import Likelihood, LikelihoodAt

TIE = 1e-6
"""A form must gain more log likelihood than this to displace a more concrete one."""
_PRECISION = 1e-9
_MAX_STEPS = 200
_MAX_SWEEPS = 50


class Block:
    """Morphemes that share no word. Arrays have a row for each morpheme, or for each of their
    words, and a column for each form in `options`.

    `word`, `candidates` and `counts` describe ways, among which are all those of these words.
    """

    def __init__(self, options: Ragged, word: Ints, candidates: Ints, counts: Floats) -> None:
        width = int(options.lengths.max())
        self.options = np.full((len(options), width), NONE)
        self.real: Bools = np.arange(width) < options.lengths[:, None]
        self.options[self.real] = options.values
        place = np.full(int(candidates.max()) + 2, NONE)
        place[options.values] = np.flatnonzero(self.real)

        ways, own = (place[candidates] != NONE).nonzero()
        morpheme, column = np.divmod(place[candidates[ways, own]], width)
        order = np.lexsort((column, word[ways], morpheme))
        self._ways, own, morpheme, column = (a[order] for a in (ways, own, morpheme, column))
        self._others = candidates[self._ways]
        self._others[np.arange(len(own)), own] = NONE

        by_word = runs(word[self._ways])
        row = np.arange(len(by_word) - 1).repeat(np.diff(by_word))
        by_cell = runs(row * width + column)
        self._firsts = by_cell[:-1]
        self._cell = np.arange(len(self._firsts)).repeat(np.diff(by_cell))
        self._filled = (row[self._firsts], column[self._firsts])
        self._owner, self._counts = morpheme[by_word[:-1]], counts[self._ways[by_word[:-1]]]
        self._starts = runs(self._owner)[:-1]

    def table(self, logs: Floats, shares: Floats) -> Floats:
        """Return log P(word | form), given the ways' logs and the other morphemes' shares."""
        scores = logs[self._ways] + log_shares(shares, self._others)
        table = np.full((len(self._owner), self.options.shape[1]), -np.inf)
        table[self._filled] = log_sum(scores, self._firsts, self._cell)[0]
        return table

    def best(
        self, table: Floats, allowed: Bools, may_mix: Bools, tie: float
    ) -> tuple[Floats, Ints]:
        """Return the best shares among the allowed forms, and each morpheme's best single form."""
        table = np.where(allowed[self._owner], table, -np.inf)
        table -= _highest(table)[:, None]
        alone = np.add.reduceat(table * self._counts[:, None], self._starts)
        single = (alone >= _highest(alone)[:, None] - tie).argmax(axis=1)
        every = np.arange(len(single))
        shares = np.zeros(alone.shape)
        shares[every, single] = 1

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
            shares[mixing.nonzero()[0][better]] = mixed[better]
        return shares, self.options[every, single]

    def slack(self, posterior: Floats, spread: Floats) -> Floats:
        """Return the curvature in the weights that is lost when the shares can follow them."""
        shape = (len(self._owner), self.options.shape[1])
        shares, pulls = np.zeros(shape), np.zeros((*shape, spread.shape[1]))
        posterior = posterior[self._ways]
        shares[self._filled] = np.add.reduceat(posterior, self._firsts)
        pulls[self._filled] = np.add.reduceat(posterior[:, None] * spread[self._ways], self._firsts)
        cross = np.add.reduceat(pulls * self._counts[:, None, None], self._starts)
        return np.asarray(
            np.einsum("mki,mkj->ij", cross, _solve(shares, self._counts, self._starts, cross))
        )


def _mix(table: Floats, owner: Ints, counts: Floats, tie: float) -> tuple[Floats, Floats]:
    """Maximise Σ count · log(shares @ exp(table)) for each owner, by Newton on an active set.

    Returns the shares and the maxima. A row of the table peaks at 0.
    """
    bounds = runs(owner)
    starts, every = bounds[:-1], np.arange(len(bounds) - 1)
    owner = every.repeat(np.diff(bounds))
    totals = np.add.reduceat(counts, starts)
    weight, chance = counts / totals[owner], np.exp(table)
    # Starting each word on its own best form keeps every ratio below within bounds.
    shares = np.zeros((len(starts), table.shape[1]))
    np.add.at(shares, (owner, (table >= -tie).argmax(axis=1)), weight)

    for _ in range(_MAX_STEPS):
        ratios = chance / np.vecdot(chance, shares[owner])[:, None]
        slope = np.add.reduceat(ratios * weight[:, None], starts) - 1
        free = shares > 0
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
            shares[picked], -step, out=np.full(step.shape, np.inf), where=step < -1e-200
        )
        size = np.minimum(1 / np.maximum(2 * fall, 1), room.min(axis=1))[:, None]
        shares[picked] = np.where(room <= size, 0, np.maximum(shares[picked] + size * step, 0))
        shares /= shares.sum(axis=1, keepdims=True)
    return shares, np.add.reduceat(counts * np.log(np.vecdot(chance, shares[owner])), starts)


def _highest(rows: Floats) -> Floats:
    """Many times faster than rows.max(axis=1), when the rows are short."""
    return np.asarray(np.ascontiguousarray(rows.T).max(axis=0))


def _solve(rows: Floats, weight: Floats, starts: Ints, target: Floats) -> Floats:
    """Solve (Σ weight · row rowᵀ) x = target for each group of rows, singular or not."""
    matrix = np.add.reduceat(rows[:, :, None] * (rows * weight[:, None])[:, None, :], starts)
    diagonal = np.einsum("mkk->mk", matrix)
    diagonal += 1e-10 * diagonal + (diagonal < 1e-100)
    return np.asarray(np.linalg.solve(matrix, target), np.float64)


class FreeShares:
    """The likelihood of the weights, when the blocks' morphemes take their best shares.

    `candidates` belong to the ways in `likelihood.shared`, which the blocks were built on.
    """

    def __init__(
        self, likelihood: Likelihood, candidates: Ints, blocks: Sequence[Block], shares: Floats
    ) -> None:
        self.likelihood, self.candidates, self.blocks = likelihood, candidates, blocks
        self.shares = shares
        """Where each search for the best shares starts: those at the last step taken."""
        free = np.concatenate([block.options[block.real] for block in blocks])
        self._coupled = bool(np.isin(candidates, free).sum(axis=1).max() > 1)

    def at(self, weights: Floats) -> "SharesPoint":
        sums = self.likelihood.lattice.sums(weights)
        logs, shares = self.likelihood.ratios.logs(sums.log_z), self.shares.copy()
        for _ in range(_MAX_SWEEPS if self._coupled else 1):
            before = shares.copy()
            for block in self.blocks:
                best, _ = block.best(block.table(logs, shares), block.real, block.real[:, 0], 0)
                shares[block.options[block.real]] = best[block.real]
            if np.abs(shares - before).max() < 100 * _PRECISION:
                break
        return SharesPoint(self, sums, logs, shares)


class SharesPoint(LikelihoodAt):
    def __init__(self, free: FreeShares, sums: Sums, logs: Floats, shares: Floats) -> None:
        super().__init__(free.likelihood, sums, logs + log_shares(shares, free.candidates))
        self._free, self.shares = free, shares

    def derivatives(self) -> tuple[Floats, Floats]:
        self._free.shares = self.shares
        gradient, hessian = super().derivatives()
        for block in self._free.blocks:
            hessian = hessian - block.slack(self.posterior, self.spread)
        return gradient, hessian
