"""How well a grammar predicts words that it did not learn from: `divided` and `scored`.

    P(new word) = P(its length) · exp(harmony) / Σ exp(harmony) of the new strings of that length

A word that is set aside cannot be one of those that are left, so they are not in the sum. That
matters little in a dictionary. But a list of counted onsets holds nearly all the probability, and
the question is then how the model divides the rest.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, runs
from phonolearn.jobs.phonotactics.automata import Counter
from phonolearn.jobs.phonotactics.fitting import SampleFitter, Training
from phonolearn.jobs.phonotactics.language import length_logs
from phonolearn.jobs.phonotactics.pairs import penalties_of
from phonolearn.jobs.phonotactics.samples import Attested

_ONE_IN, _FEWEST = 10, 3


class HeldOutScore(NamedTuple):
    words: int
    log_likelihood: float
    """The mean for those word types, their lengths included."""
    standard_error: float
    chance: float
    """The same mean if all new strings of a length, or all new stimuli, were equally likely."""

    def __str__(self) -> str:
        return (
            f"Held-out log likelihood {self.log_likelihood:.2f} ± {self.standard_error:.2f} a word "
            f"(chance {self.chance:.2f}), on {self.words:,} words set aside until the last fit."
        )


def divided(data: Attested) -> tuple[Attested, Attested] | None:
    """Set aside every tenth word of each length, in an order that no option or seed changes."""
    order = np.lexsort((np.random.default_rng(0).random(len(data.words)), data.words.lengths))
    starts = runs(data.words.lengths[order])
    places = np.arange(len(order)) - starts[:-1].repeat(np.diff(starts))
    hidden = np.zeros(len(order), bool)
    hidden[order] = places % _ONE_IN == _ONE_IN - 1
    if hidden.sum() < _FEWEST:
        return None
    return data.take(np.flatnonzero(~hidden)), data.take(np.flatnonzero(hidden))


def scored(
    training: Training,
    fitter: SampleFitter,
    counters: Sequence[Counter],
    weights: Floats,
    parts: tuple[Attested, Attested],
) -> HeldOutScore:
    """The `fitter` must have a sample that nothing was fitted to."""
    alphabet, sample = training.alphabet, fitter.sample
    shown, hidden = (part.words for part in parts)
    logs = np.zeros(len(hidden))
    for counter, weight in zip(counters, weights, strict=True):
        logs -= weight * counter.violations(hidden)
    if fitter.tendencies:
        logs -= penalties_of(hidden, alphabet.finders, fitter.tendencies.penalties)

    if training.stimuli is None:
        types = np.bincount(shown.lengths)
        group = np.flatnonzero(types).searchsorted(hidden.lengths)
        of_length = length_logs(types.astype(np.float64), hidden.lengths)
        strings = hidden.lengths * np.log(len(alphabet.inventory))
        choices = strings + np.log1p(-types[hidden.lengths] * np.exp(-strings))
    else:
        group, of_length = np.zeros(len(hidden), np.int64), np.zeros(len(hidden))
        choices = np.log(len(training.stimuli) - len(shown))
    # The hidden words' part of each sum is exact, and the sample gives the rest.
    real = {*shown.tuples(), *hidden.tuples()}
    new = np.array([word not in real for word in sample.words.tuples()])
    scores = fitter.likelihood(counters).at(weights).scores
    log_z = np.logaddexp.reduceat(np.where(new, scores, -np.inf), sample.firsts)
    np.logaddexp.at(log_z, group, logs)
    logs += of_length - log_z[group]
    error = logs.std(ddof=1) / np.sqrt(len(logs))
    return HeldOutScore(
        len(logs), float(logs.mean()), float(error), float((of_length - choices).mean())
    )
