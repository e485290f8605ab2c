"""The MaxEnt distribution over the strings of each length: `Strings`, and `Weighted` for its sums.

    P(string | its length) = exp(-weights · violations - its tendencies) / Z(length)

The automaton holds as many constraints and tables as fit. If it holds all, sums are exact.
Otherwise strings are drawn from it, and weighted by what is left out (importance sampling).
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged, offsets
from phonolearn.errors import InputError
from phonolearn.jobs.phonotactics.automata import Alphabet, Counter, combined
from phonolearn.jobs.phonotactics.kernels import strings
from phonolearn.jobs.phonotactics.pairs import penalties_of
from phonolearn.models.tendencies import Tendencies

EXACT_MOVES = 3_000_000
MAX_WEIGHT = 200
_DRAWS = 40_000


class Strings:
    def __init__(
        self,
        alphabet: Alphabet,
        counters: Sequence[Counter],
        most_moves: int = EXACT_MOVES,
        *,
        tendencies: bool = False,
    ) -> None:
        self.alphabet, self.counters = alphabet, counters
        finders = alphabet.finders if tendencies else []
        self.automaton = combined(alphabet.frame, counters, finders, most_moves)
        leaves = list(self.automaton.leaves)
        numbers = [one.number for one in leaves if isinstance(one, Counter)]
        self.inside = np.isin(np.arange(len(counters)), numbers)
        self.finders_outside = [one for one in finders if one not in leaves]

    @property
    def exact(self) -> bool:
        return bool(self.inside.all()) and not self.finders_outside


class Weighted:
    """The automaton under some weights, for strings up to the `longest`."""

    def __init__(
        self, over: Strings, weights: Floats, longest: int, tendencies: Tendencies | None = None
    ) -> None:
        self._penalties = tendencies.penalties if tendencies else np.zeros(0)
        # One move may complete a pair in each table.
        pairs = sum(abs(own).max() for own in tendencies.tables.values()) if tendencies else 0
        if (largest := max(weights.max(initial=0), pairs)) > MAX_WEIGHT:
            raise InputError(
                f"a weight of {largest:.0f} is too large for probabilities to be summed.\n"
                f"Keep them below {MAX_WEIGHT}, with a lower mean or a higher temperature."
            )
        self._strings, self._weights, self._moves = over, weights, over.automaton.moves
        self._odds = np.exp(-over.automaton.costs(weights, self._penalties))
        self._odds[self._moves < 0] = 0
        self._ahead, self._scales = np.empty((longest + 1, len(self._moves))), np.empty(longest + 1)
        strings.backward(self._moves, self._odds, self._ahead, self._scales)

    @cached_property
    def log_z(self) -> Floats:
        """For each length, counting only the constraints in the automaton."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._ahead[:, 0]) + np.log(self._scales).cumsum())

    def expected(self, counts: Floats) -> Floats:
        """Return the violations expected of words with these counts of each length."""
        totals = np.zeros(len(self._weights))
        flow = strings.flows(self._moves, self._odds, self._ahead, self._scales, counts)
        self._strings.automaton.collect(flow, totals)
        return totals

    def draw(self, lengths: Ints, rng: np.random.Generator) -> Ragged:
        starts = offsets(lengths)
        symbols, states = np.empty(starts[-1], np.int64), np.zeros(len(lengths), np.int32)
        # Words end together, so that those at one step have the same length still to go.
        order = np.argsort(-lengths, kind="stable")
        ends = starts[1:][order]
        for left in range(lengths.max(initial=0), 0, -1):
            totals, dice = self._ahead[left] * self._scales[left], rng.random(len(self._moves))
            places = ends[: np.count_nonzero(lengths >= left)] - left
            strings.draw(
                self._moves,
                self._odds,
                self._ahead[left - 1],
                totals,
                dice,
                states,
                places,
                symbols,
            )
        return Ragged(symbols, starts)

    def outside(self, words: Ragged) -> Floats:
        """Return the harmony that each word gets from what is outside the automaton."""
        harmony = -penalties_of(words, self._strings.finders_outside, self._penalties)
        for k in np.flatnonzero(~self._strings.inside).tolist():
            harmony -= self._weights[k] * self._strings.counters[k].violations(words)
        return harmony

    def whole_log_z(self, length: int, seed: int) -> float:
        """Return log Z with every constraint."""
        if self._strings.exact:
            return float(self.log_z[length])
        words = self.draw(np.full(_DRAWS, length), np.random.default_rng([seed, length]))
        return float(self.log_z[length] + np.logaddexp.reduce(self.outside(words)) - np.log(_DRAWS))
