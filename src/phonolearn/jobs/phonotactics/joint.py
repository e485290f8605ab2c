"""Fitting the tendencies together with the constraints' weights: `JointFitter`.

There are thousands of coefficients, too many for Newton's method, so L-BFGS fits them to a sample.
Like any fit to a sample, it stops at the edge of the trust region and draws again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.arrays import Floats, add_by, log_sum
from phonolearn.jobs.phonotactics.automata import Alphabet, Counter
from phonolearn.jobs.phonotactics.distribution import EXACT_MOVES, Strings
from phonolearn.jobs.phonotactics.fitting import SampleFitter, Training
from phonolearn.jobs.phonotactics.kernels import moments
from phonolearn.jobs.phonotactics.likeness import Basis
from phonolearn.jobs.phonotactics.pairs import PairCounts, penalties_of, room_for
from phonolearn.jobs.phonotactics.samples import Attested
from phonolearn.models.tendencies import DECIMALS, WORD_EDGE, Tendencies

_DRAWS_A_WORD, _DRAWS = 4, (20_000, 80_000)
_MOVES = 1_000_000
_STEPS, _SPAN, _GAIN, _ROUNDS, _SETTLED = 200, 5, 1e-3, 8, 0.7
_HALVINGS = 8


class JointFitter:
    """Its coefficients carry over from one fit to the next, whatever the words and constraints."""

    def __init__(self, training: Training) -> None:
        self._alphabet, data = training.alphabet, training.data
        size = len(self._alphabet.inventory)
        ended = data.words.ended(size)
        self._frequencies = add_by(ended.values, data.counts[ended.owner], size + 1)
        self.draws = int(np.clip(_DRAWS_A_WORD * data.counts.sum(), *_DRAWS))
        self._begin(room_for(self._alphabet.inventory, EXACT_MOVES))

    def _begin(self, tables: int) -> None:
        self._alphabet.find_pairs(tables)
        self._basis = Basis(self._alphabet.inventory, tables, self._frequencies)
        self._coefficients = np.zeros(len(self._basis))

    @property
    def penalty(self) -> float:
        """What the prior of the tendencies adds to the objective."""
        return float(self._coefficients @ self._coefficients / 2)

    def fit(
        self, fitter: SampleFitter, counters: Sequence[Counter], weights: Floats
    ) -> tuple[Strings, Floats]:
        """Return the automaton and the weights, and leave the tendencies with the `fitter`."""
        strings = self._first_draw(fitter, counters, weights)
        for _ in range(_ROUNDS):
            weights, kept = self.descend(fitter, counters, weights)
            if kept > _SETTLED:
                break
            fitter.draw(strings, weights, self.draws)
        return strings, weights

    def _first_draw(
        self, fitter: SampleFitter, counters: Sequence[Counter], weights: Floats
    ) -> Strings:
        """If the tables crowd out of the automaton a constraint that matters, nearly every draw is
        wasted. Then try a larger automaton, and then fewer tables."""
        while True:
            fitter.tendencies = self._basis.tendencies(self._coefficients)
            for moves in (_MOVES, EXACT_MOVES):
                strings = fitter.strings(counters, moves)
                fitter.draw(strings, weights, self.draws)
                if not strings.finders_outside and fitter.draws_well(strings, self.draws):
                    return strings
            if len(self._alphabet.finders) == 1:
                return strings
            self._begin(len(self._alphabet.finders) // 2)

    def descend(
        self, fitter: SampleFitter, counters: Sequence[Counter], start: Floats
    ) -> tuple[Floats, float]:
        """Fit to the present sample. Return the weights, and the share left of its worth."""
        from scipy.optimize import Bounds, minimize

        data, sample, basis = fitter.data, fitter.sample, self._basis
        likelihood, prior = fitter.likelihood(counters), fitter.prior(len(counters))
        finders, cells, width = self._alphabet.finders, basis.cells, len(counters)
        pairs = PairCounts(sample.words, finders)
        observed = PairCounts(data.words, finders).counts(data.counts, cells)

        point = likelihood.at(start)
        typical = (observed + pairs.counts(point.times, cells)) / 2
        violated = (abs(likelihood.observed) + abs(point.expected)) / 2
        units = np.append(violated + 1 / prior.variance, basis.curvatures(typical) + 1) ** -0.5
        values, sizes = list[float](), list[float]()
        trusted = np.append(start, self._coefficients) / units

        def objective(scaled: Floats) -> tuple[float, Floats]:
            fitter.tick()
            weights, coefficients = np.split(scaled * units, [width])
            penalties = basis.tendencies(coefficients).penalties
            scores = likelihood.columns.penalised(sample.base - pairs.sums(penalties), weights)
            log_z, chances = log_sum(scores, sample.firsts, sample.group)
            times, expected = chances * sample.counts[sample.group], np.empty(width)
            moments.totals(*likelihood.columns, times, expected)
            sizes.append(times.sum() ** 2 / (times @ times))
            value = weights @ likelihood.observed + penalties @ observed + sample.counts @ log_z
            slopes = (
                likelihood.observed - expected + (weights - prior.mean) / prior.variance,
                basis.gradient(observed - pairs.counts(times, cells)) + coefficients,
            )
            value += prior.penalty(weights) + coefficients @ coefficients / 2
            return float(value), np.concatenate(slopes) * units

        def check(intermediate_result: Any) -> None:
            values.append(intermediate_result.fun)
            gain = values[-_SPAN - 1] - values[-1] if len(values) > _SPAN else np.inf
            if gain < _GAIN * data.counts.sum() or not fitter.trusts(sizes[-1]):
                raise StopIteration
            trusted[:] = intermediate_result.x

        lowest = np.append(np.zeros(width), np.full(len(basis), -np.inf))
        # SciPy brings its own BLAS, which the command's limit may have come too early for.
        with threadpool_limits(1):
            found = minimize(
                objective,
                trusted.copy(),
                jac=True,
                method="L-BFGS-B",
                bounds=Bounds(lowest, np.inf),
                callback=check,
                options={"maxiter": _STEPS},
            )
        end = found.x
        for _ in range(_HALVINGS):
            if fitter.trusts(sizes[-1]):
                break
            end = (trusted + end) / 2
            objective(end)
        weights, self._coefficients = np.split(end * units, [width])
        fitter.tendencies = _centred(basis.tendencies(self._coefficients), self._alphabet, data)
        return weights, sizes[-1] / sizes[0] if end is found.x else 0


def _centred(tendencies: Tendencies, alphabet: Alphabet, data: Attested) -> Tendencies:
    """Make the real words' tendencies average 0, with no trend in their length.

    A cost for every word, or for every segment, changes no probability, since each length is
    normalised apart. But it would pass for a finding when harmonies are compared.
    """
    costs = penalties_of(data.words, alphabet.finders, tendencies.penalties)
    design, roots = np.column_stack([data.words.lengths, np.ones(len(costs))]), data.counts**0.5
    a_segment, a_word = np.linalg.lstsq(design * roots[:, None], costs * roots)[0]
    after = tendencies.tables["after"] - a_segment
    after[WORD_EDGE, -1] += a_segment - a_word
    tables = tendencies.tables | {"after": after}
    # A saved model then scores just as this one does.
    return Tendencies({name: table.round(DECIMALS) + 0.0 for name, table in tables.items()})
