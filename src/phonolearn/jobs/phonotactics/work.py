"""What each part of a phonotactic model does for the likelihood: `work_done` and `notable_pairs`.

Turn all the weights up together, from t = 0, where every string is as good as any other, to t = 1.
The log likelihood gains

    Σ weight · ∫ (expected violations at t − observed violations) dt

and each constraint's term is its *work* (its Aumann–Shapley value). Constraints that overlap share
the credit, whatever the order in which they were found. The tendencies have one term between them.
"""

from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.jobs.phonotactics.distribution import Strings
from phonolearn.jobs.phonotactics.fitting import Training
from phonolearn.jobs.phonotactics.pairs import PairCounts
from phonolearn.jobs.phonotactics.samples import Sample, SampledLikelihood, SampledPoint
from phonolearn.models.tendencies import CONTEXTS, VOWEL, Tendencies

_NODES, _DRAWS, _PAIR_DRAWS, _NOTABLE = 5, 4_000, 20_000, 20
_WRITTEN = {"after": "{} {}", "vowels": "{} … {}", "across": "{} _ {}"}


class Pair(NamedTuple):
    pair: str
    observed: float
    expected_without: float
    """The count if the model had no tendencies."""


def work_done(
    training: Training, strings: Strings, weights: Floats, tendencies: Tendencies | None
) -> Floats:
    """Return the work of each constraint, and last that of the tendencies, in nats."""
    total, rng = np.zeros(len(weights) + 1), np.random.default_rng(training.seed)
    nodes, widths = np.polynomial.legendre.leggauss(_NODES)
    # With t = u², there are more nodes near 0, where a heavy constraint does its work.
    for u, width in zip((nodes + 1) / 2, widths, strict=True):
        training.monitor.progress("sharing out the work", u)
        scaled = tendencies and tendencies.scaled(u**2)
        likelihood, point = _at(training, strings, u**2 * weights, scaled, _DRAWS, rng)
        leaning = point.times @ likelihood.sample.leanings - likelihood.sample.attested_leaning
        slopes = np.append(weights * (point.expected - likelihood.observed), leaning / u**2)
        total += width * u * slopes
    return total


def notable_pairs(
    training: Training, strings: Strings, weights: Floats, tendencies: Tendencies
) -> list[Pair]:
    """Return the pairs whose counts the constraints alone would get most wrong."""
    data, alphabet, rng = training.data, training.alphabet, np.random.default_rng(training.seed)
    likelihood, point = _at(training, strings, weights, tendencies.scaled(0), _PAIR_DRAWS, rng)
    symbols, cells = [*alphabet.inventory.symbols, "#"], len(tendencies.penalties)
    sides = (data.words, data.counts), (likelihood.sample.words, point.times)
    counts = np.array([PairCounts(w, alphabet.finders).counts(times, cells) for w, times in sides])
    tables = counts.reshape(2, -1, len(symbols), len(symbols))
    found: list[tuple[float, Pair]] = []
    for name, own in zip(
        tendencies.tables, np.split(tables, np.cumsum([*CONTEXTS.values()]), 1), strict=False
    ):
        if name not in _WRITTEN:
            continue
        observed, expected = own[:, VOWEL] if name == "across" else own.sum(axis=1)
        # A pair that the sample lacks is not thereby impossible.
        floor = expected + data.counts.sum() / _PAIR_DRAWS
        gains = floor - observed + observed * np.log(np.maximum(observed, 1e-9) / floor)
        if name != "after":
            gains[-1] = gains[:, -1] = 0
        best = np.unravel_index(np.argsort(-gains, axis=None)[:_NOTABLE], gains.shape)
        for at in zip(*best, strict=True):
            text = _WRITTEN[name].format(*(symbols[segment] for segment in at))
            found.append((gains[at], Pair(text, float(observed[at]), float(expected[at]))))
    # Among so many pairs, chance alone would give one about this gain.
    return [pair for gain, pair in sorted(found, reverse=True)[:_NOTABLE] if gain > np.log(cells)]


def _at(
    training: Training,
    strings: Strings,
    weights: Floats,
    tendencies: Tendencies | None,
    size: int,
    rng: np.random.Generator,
) -> tuple[SampledLikelihood, SampledPoint]:
    data = training.data
    if training.stimuli is None:
        per_token = size / data.counts.sum()
        sample = Sample.drawn(strings, weights, weights, data, per_token, rng, tendencies)
    else:
        sample = Sample.listed(training.stimuli, data)
    likelihood = SampledLikelihood(sample, strings.counters, data)
    return likelihood, likelihood.at(weights)
