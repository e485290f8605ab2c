"""What every batch learner minimises: `Likelihood` of the data, plus a Gaussian `Prior`.

    objective(w) = -Σ count · log P(observation) + Σ (w - mean)² / (2 variance)

An observation may have several inputs (one for each choice of underlying forms), and from each its
probability is a ratio of lattice sums. The gradient is observed minus expected violations.
"""

from functools import cached_property

import numpy as np

from phonolearn.arrays import Floats, Ints, log_sum, runs
from phonolearn.engine.lattice import Sums
from phonolearn.engine.mappings import Ratios


class Likelihood:
    """P(observation) is the sum of the ratios of the inputs that `observation` gives to it.

    Inputs are sorted by observation, and each has its observation's `count`. `magnitudes` are each
    constraint's observed violations without their signs, where these may be large enough to round.
    """

    def __init__(
        self, ratios: Ratios, observation: Ints, count: Floats, magnitudes: Floats | float = 0.0
    ) -> None:
        self.lattice, self._magnitudes = ratios.lattice, magnitudes
        self._last: tuple[Floats, LikelihoodAt] | None = None
        inputs = np.diff(runs(observation))
        sole = (inputs == 1).repeat(inputs)
        # Observations with one input fold into one product, whose cost is not that of the lexicon.
        self.exponents = ratios.exponents(count * sole)
        self.constant = float((count * sole) @ ratios.offset)

        self.shared = (~sole).nonzero()[0]
        """The inputs whose observation has others too. The rest is about these only."""
        self.ratios, self.count = ratios.take(self.shared), count[self.shared]
        starts = runs(observation[self.shared])
        self.firsts = starts[:-1]
        self.observation = np.arange(len(self.firsts)).repeat(np.diff(starts))

    def at(self, weights: Floats) -> "LikelihoodAt":
        # Whatever follows a fit starts where it ended.
        last = self._last
        if last is None or not np.array_equal(last[0], weights):
            sums = self.lattice.sums(weights)
            point = LikelihoodAt(self, sums, self.ratios.logs(sums.log_z))
            point.rounding += 1e-16 * float((self._magnitudes * np.abs(weights)).sum())
            last = self._last = weights.copy(), point
        return last[1]


class LikelihoodAt:
    """The log likelihood at some weights, with its derivatives on request.

    `scores` are the log probabilities of the inputs in `data.shared`.
    """

    def __init__(self, data: Likelihood, sums: Sums, scores: Floats) -> None:
        self._data, self._sums = data, sums
        logs, self.posterior = log_sum(scores, data.firsts, data.observation)
        self.log_likelihood = data.constant + float(
            data.exponents @ sums.log_z + data.count[data.firsts] @ logs
        )
        self.rounding = 1e-15 * (
            float(np.abs(data.exponents) @ np.abs(sums.log_z)) + abs(self.log_likelihood)
        )
        """Roughly the error in `log_likelihood`, which is a difference of large sums."""

    @cached_property
    def spread(self) -> Floats:
        """How far each input's gradient is from its observation's, shape (inputs, constraints)."""
        data = self._data
        terms = self._sums.expected[data.ratios.nodes.values] * data.ratios.signs[:, None]
        slopes = np.add.reduceat(terms, data.ratios.nodes.starts[:-1])
        means = np.add.reduceat(slopes * self.posterior[:, None], data.firsts)
        return np.asarray(slopes - means[data.observation])

    def derivatives(self) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian of the negative log likelihood."""
        return self._derivatives

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        times = self._data.count * self.posterior
        exponents = self._data.exponents + self._data.ratios.exponents(times)
        between_inputs = (self.spread.T * times) @ self.spread
        return exponents @ self._sums.expected, -self._sums.covariance(exponents) - between_inputs
