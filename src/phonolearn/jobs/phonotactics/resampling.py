"""Which constraints would be found again from other words of the language: `recurrence`.

Learning afresh from each resample would take as many times as long. So each constraint is tested
alone, with the others in place: it is taken out, and the search must want it back.
"""

from collections.abc import Callable, Sequence

import numpy as np

from phonolearn.arrays import Floats, add_by
from phonolearn.induction.patterns import Space, TierPattern
from phonolearn.induction.proposals import Bar, Proposer
from phonolearn.jobs.phonotactics.fitting import SampleFitter
from phonolearn.jobs.phonotactics.samples import Attested

RESAMPLES = 10


def recurrence(
    space: Space,
    bar: Callable[[Attested], Bar],
    fitter: SampleFitter,
    times: Floats,
    weighted: Sequence[tuple[TierPattern, float]],
) -> list[float]:
    """Return the share of random halves of the words in which each pattern is found again.

    `times` is how often the grammar expects each string of the `fitter`'s sample.
    """
    data, sample, found = fitter.data, fitter.sample, np.zeros(len(weighted))
    fitter.stage = "resampling the words"
    for _ in range(RESAMPLES if weighted else 0):
        fitter.tick()
        half = _half(data, fitter.rng)
        if len(sample.counts) == 1:
            counts = half.counts.sum(keepdims=True)
        else:
            counts = add_by(half.words.lengths, half.counts, len(data.by_length))
            counts = counts[data.by_length > 0]
        proposer = Proposer(space, half.words, half.counts, bar(half))
        proposer.expect(sample.words, times * (counts / sample.counts)[sample.group])
        found += [proposer.finds_again(*one) for one in weighted]
    return list((found / RESAMPLES).tolist())


def _half(data: Attested, rng: np.random.Generator) -> Attested:
    """Toss a coin for each word. An item with a count stands for that many, as an onset does."""
    tosses, heads = np.maximum(data.counts.round(), 1).astype(np.int64), np.zeros(0, np.int64)
    while not heads.any():
        heads = rng.binomial(tosses, 0.5)
    return Attested(data.words, data.counts * heads / tosses).take(np.flatnonzero(heads))
