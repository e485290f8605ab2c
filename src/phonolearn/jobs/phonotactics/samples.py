"""The strings that stand in for negative data: `Sample`, listed in full or drawn from the model.

Its strings make one tableau for each length. Their likelihood is what the weights are fitted to.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged, add_by, log_sum, offsets, runs
from phonolearn.jobs.phonotactics.automata import Alphabet, Counter
from phonolearn.jobs.phonotactics.distribution import Strings, Weighted
from phonolearn.jobs.phonotactics.kernels import moments
from phonolearn.jobs.phonotactics.kernels.moments import Small
from phonolearn.jobs.phonotactics.pairs import penalties_of
from phonolearn.models.tendencies import Tendencies

_FEWEST, _REAL, _ALWAYS_LISTED, _LENIENT_PART = 80, 20, 2_000, 0.25


@dataclass(frozen=True, eq=False)
class Attested:
    words: Ragged
    counts: Floats

    @cached_property
    def by_length(self) -> Floats:
        return add_by(self.words.lengths, self.counts, 0)

    def take(self, rows: Ints) -> "Attested":
        return Attested(self.words.take(rows), self.counts[rows])

    def observed(self, counter: Counter) -> float:
        if counter not in self._observed:
            self._observed[counter] = float(self.counts @ counter.violations(self.words))
        return self._observed[counter]

    @cached_property
    def _observed(self) -> dict[Counter, float]:
        return {}


class SparseViolations(NamedTuple):
    """The violations that are not 0, one constraint after another."""

    rows: Small
    marks: Small
    starts: Ints

    def penalised(self, base: Floats, weights: Floats) -> Floats:
        scores = base.copy()
        moments.penalise(*self, weights, scores)
        return scores


class Sample:
    def __init__(self, words: Ragged, group: Ints, counts: Floats) -> None:
        """`group` gives each word's tableau, in order; `counts` has the tokens of each."""
        self.words, self.group, self.counts = words, group, counts
        self.firsts = runs(group)[:-1]
        self.base = np.zeros(len(words))
        """The log of how many strings each word stands for."""
        self.tendencies: Tendencies | None = None
        self.leanings, self.attested_leaning = np.zeros(len(words)), 0.0
        """What the tendencies cost each of its strings, and all the attested words."""
        self._columns: dict[Counter, tuple[Small, Small]] = {}

    @classmethod
    def listed(cls, stimuli: Ragged, data: Attested) -> Self:
        return cls(stimuli, np.zeros(len(stimuli), np.int64), data.counts.sum(keepdims=True))

    @classmethod
    def drawn(
        cls,
        strings: Strings,
        weights: Floats,
        lenient: Floats,
        data: Attested,
        per_token: float,
        rng: np.random.Generator,
        tendencies: Tendencies | None = None,
    ) -> Self:
        """Short strings are all listed. Some of the others are drawn under the `lenient` weights,
        or nothing would show what a constraint that is never violated is holding down."""
        lengths, segments = np.flatnonzero(data.by_length), len(strings.alphabet.inventory)
        sizes = _FEWEST + per_token * data.by_length[lengths]
        whole = lengths * np.log(segments) <= np.log(np.maximum(sizes, _ALWAYS_LISTED))
        every = [np.indices([segments] * n).reshape(n, -1).T.ravel() for n in lengths[whole]]
        listed = lengths[whole].repeat(segments ** lengths[whole])
        values = np.concatenate([np.zeros(0, np.int64), *every])
        parts, sources = [Ragged(values, offsets(listed))], []
        mixture = [(weights, 1 - _LENIENT_PART), (lenient, _LENIENT_PART)]
        for own, part in [(weights, 1.0)] if lenient is weights else mixture:
            source, draws = Weighted(strings, own, lengths[-1], tendencies), np.ceil(part * sizes)
            parts.append(source.draw(lengths[~whole].repeat(draws[~whole].astype(np.int64)), rng))
            sources.append(
                (np.where(strings.inside, own, 0), np.log(draws) - source.log_z[lengths])
            )
        # A few real words count together as one draw. If every other string of some length broke
        # a constraint, there would be no limit to what its weight seemed to gain.
        real = [
            rng.permutation(np.flatnonzero(data.words.lengths == n))[:_REAL]
            for n in lengths[~whole]
        ]
        log_parts = [
            np.zeros(sum(map(len, parts))),
            *(np.full(len(own), -np.log(len(own))) for own in real),
        ]
        words = Ragged.joined([*parts, *map(data.words.take, real)])
        order = words.lengths.argsort(kind="stable")
        sample = cls(
            words.take(order), lengths.searchsorted(words.lengths[order]), data.by_length[lengths]
        )

        columns = sample.columns(strings.counters)
        densities = [columns.penalised(shift[sample.group], own) for own, shift in sources]
        drawn = reduce(np.logaddexp, densities)
        if tendencies:
            sample.lean(tendencies, strings.alphabet, data)
            outside = penalties_of(sample.words, strings.finders_outside, tendencies.penalties)
            drawn -= sample.leanings - outside
        sample.base = np.concatenate(log_parts)[order] - np.where(whole[sample.group], 0, drawn)
        return sample

    def lean(self, tendencies: Tendencies, alphabet: Alphabet, data: Attested) -> None:
        """Hold these tendencies fixed in any likelihood that is made from now on."""
        self.tendencies, penalties = tendencies, tendencies.penalties
        self.leanings = penalties_of(self.words, alphabet.finders, penalties)
        attested = penalties_of(data.words, alphabet.finders, penalties)
        self.attested_leaning = float(data.counts @ attested)

    def columns(self, counters: Sequence[Counter]) -> SparseViolations:
        for counter in counters:
            if counter not in self._columns:
                marks = counter.violations(self.words)
                rows = np.flatnonzero(marks).astype(np.int32)
                self._columns[counter] = rows, marks[rows]
        empty = np.zeros(0, np.int32)
        own = [(empty, empty), *(self._columns[counter] for counter in counters)]
        rows, marks = (np.concatenate(side) for side in zip(*own, strict=True))
        return SparseViolations(rows, marks, np.cumsum([len(one) for one, _ in own]))


class SampledLikelihood:
    """That of the attested words, given their lengths."""

    def __init__(self, sample: Sample, counters: Sequence[Counter], data: Attested) -> None:
        self.sample, self.columns = sample, sample.columns(counters)
        self.base, self.constant = sample.base - sample.leanings, sample.attested_leaning
        self._counters, self._data = counters, data
        self.observed = np.array([data.observed(counter) for counter in counters])

    @cached_property
    def rows(self) -> tuple[Ints, Small, Small]:
        return moments.by_row(*self.columns, len(self.sample.group))

    def at(self, weights: Floats) -> "SampledPoint":
        return SampledPoint(self, weights)

    def freeing(self, free: Ints, point: "SampledPoint") -> "SampledLikelihood":
        """Return the likelihood as a function of some weights, the others being held."""
        part = SampledLikelihood(self.sample, [self._counters[k] for k in free], self._data)
        part.base = part.columns.penalised(point.scores, -point.weights[free])
        part.constant += float(point.weights @ self.observed - point.weights[free] @ part.observed)
        return part


class SampledPoint:
    def __init__(self, likelihood: SampledLikelihood, weights: Floats) -> None:
        self._likelihood, sample = likelihood, likelihood.sample
        self.weights, self.scores = weights, likelihood.columns.penalised(likelihood.base, weights)
        self.log_z, chances = log_sum(self.scores, sample.firsts, sample.group)
        self.times = chances * sample.counts[sample.group]
        """How often each sampled string is expected."""
        self.log_likelihood = -float(
            likelihood.constant + weights @ likelihood.observed + sample.counts @ self.log_z
        )
        self.rounding = 1e-14 * abs(self.log_likelihood)

    @property
    def effective_size(self) -> float:
        """How many independent draws the sample is worth at these weights."""
        return float(self.times.sum() ** 2 / (self.times @ self.times))

    @property
    def expected(self) -> Floats:
        sums = np.empty(len(self._likelihood.observed))
        moments.totals(*self._likelihood.columns, self.times, sums)
        return sums

    def derivatives(self) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian of the negative log likelihood."""
        likelihood, sample = self._likelihood, self._likelihood.sample
        width = len(likelihood.observed)
        firsts, seconds = np.zeros((len(sample.counts), width)), np.zeros((width, width))
        moments.moments(*likelihood.rows, sample.group, self.times, firsts, seconds)
        hessian = seconds + np.tril(seconds, -1).T - (firsts.T / sample.counts) @ firsts
        return likelihood.observed - firsts.sum(axis=0), hessian


class ExactLikelihood:
    """The same by the automaton. The Hessian only guides the steps, and is the sample's."""

    def __init__(
        self, strings: Strings, sampled: SampledLikelihood, data: Attested, tick: Callable[[], None]
    ) -> None:
        self.strings, self.sampled, self.counts = strings, sampled, data.by_length
        self._tick = tick

    def at(self, weights: Floats) -> "ExactPoint":
        self._tick()
        return ExactPoint(self, weights)


class ExactPoint:
    def __init__(self, likelihood: ExactLikelihood, weights: Floats) -> None:
        self._likelihood, self._weights, counts = likelihood, weights, likelihood.counts
        sampled = likelihood.sampled
        self._sums = Weighted(
            likelihood.strings, weights, len(counts) - 1, sampled.sample.tendencies
        )
        log_z = counts[counts > 0] @ self._sums.log_z[counts > 0]
        self.log_likelihood = -float(sampled.constant + weights @ sampled.observed + log_z)
        self.rounding = 1e-14 * abs(self.log_likelihood)

    @cached_property
    def expected(self) -> Floats:
        return self._sums.expected(self._likelihood.counts)

    def derivatives(self) -> tuple[Floats, Floats]:
        sampled = self._likelihood.sampled
        gradient, hessian = sampled.at(self._weights).derivatives()
        # The sample misjudges most the constraints that are seldom violated.
        drawn = sampled.observed - gradient
        ratios = np.divide(self.expected, drawn, out=np.zeros(len(drawn)), where=abs(drawn) > 1e-12)
        hessian *= np.sqrt(np.outer(ratios, ratios))
        hessian += np.diag(np.where(ratios == 0, abs(self.expected), 0))
        return sampled.observed - self.expected, hessian
