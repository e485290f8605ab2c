"""The ways to derive each word, one for each choice of its morphemes' forms: `Derivations`."""

from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, KeyNumbering, Ragged, log_sum, offsets, runs
from phonolearn.constraints.faithfulness import Inputs
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings, Ratios
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import TooLargeError
from phonolearn.learners.maxlex.pool import Pool
from phonolearn.learners.paradigms import Paradigms

MAX_WAYS = 3_000_000
NONE = -1


@dataclass(frozen=True, eq=False)
class Ways:
    word: Ints
    """Sorted."""
    candidates: Ints
    """Shape (ways, morphemes), padded with NONE."""
    ratios: Ratios

    def word_logs(self, weights: Floats, shares: Floats) -> Floats:
        starts = runs(self.word)
        owner = np.arange(len(starts) - 1).repeat(np.diff(starts))
        scores = self.ratios.at(weights) + log_shares(shares, self.candidates)
        return log_sum(scores, starts[:-1], owner)[0]


def log_shares(shares: Floats, candidates: Ints) -> Floats:
    """Return the log probability of each row of candidates."""
    logs = np.full(len(shares) + 1, IMPOSSIBLE)
    np.log(shares, out=logs[:-1], where=shares > 0)
    logs[NONE] = 0
    return np.asarray(logs[candidates] @ np.ones(candidates.shape[1]))


def combinations(words: Ragged, options: Ragged) -> tuple[Ints, Ints, Ragged]:
    """List every way to give each word's morphemes one of their options.

    Returns each way's word; its options as a padded matrix; and its options in order. A morpheme
    that stands twice in a word has one form there, which the matrix lists once.
    """
    morphemes = np.full((len(words), int(words.lengths.max())), NONE)
    place = np.arange(morphemes.shape[1])
    morphemes[place < words.lengths[:, None]] = words.values
    first = (morphemes[:, :, None] == morphemes[:, None, :]).argmax(axis=2)
    morphemes[first != place] = NONE
    padded = Ragged(np.append(options.values, NONE), offsets(np.append(options.lengths, 1)))
    if padded.lengths[morphemes].prod(axis=1, dtype=np.float64).sum() > MAX_WAYS:
        raise TooLargeError(
            f"the underlying forms combine in over {MAX_WAYS:,} ways.\nLet GEN derive more of "
            "the alternations, or fix some morphemes' forms with --underlying."
        )
    word, chosen = np.arange(len(words)), np.zeros((len(words), 0), np.int64)
    for column in morphemes.T % len(padded):
        where, way = padded.locate(column[word])
        word, chosen = word[way], np.column_stack((chosen[way], padded.values[where]))
    lengths = words.lengths[word]
    in_order = np.take_along_axis(chosen, first[word], axis=1)[place < lengths[:, None]]
    return word, chosen, Ragged(in_order, offsets(lengths))


class Derivations:
    """Builds each way's lattices once, however often the search comes back to it."""

    def __init__(self, paradigms: Paradigms, pool: Pool, transducer: Transducer) -> None:
        self._paradigms, self._pool = paradigms, pool
        self._mappings = Mappings(transducer)
        self._numbers = [KeyNumbering() for _ in range(paradigms.morphemes.lengths.max())]

    def ways(self, options: Ragged, containing: Bools | None = None) -> Ways:
        """Return the ways of all the words, or of those containing any of some morphemes."""
        paradigms, pool = self._paradigms, self._pool.arrays
        morphemes, words = paradigms.morphemes, np.arange(len(paradigms.words))
        if containing is not None:
            words = words[
                np.logical_or.reduceat(containing[morphemes.values], morphemes.starts[:-1])
            ]
        which, candidates, in_order = combinations(morphemes.take(words), options)
        mappings = word = words[which]
        # A way is numbered by its word and its first form, then by that and its second, and so on.
        for numbers, column in zip(self._numbers, chain(candidates.T, repeat(NONE)), strict=False):
            mappings, new = numbers.of(mappings << 32 | column + 1)
        if len(new):
            is_stem = paradigms.is_stem[pool.morpheme]
            inputs = Inputs.joined(pool.forms, is_stem, in_order.take(new))
            self._mappings.add(inputs, paradigms.surface.segments.take(word[new]))
        return Ways(word, candidates, self._mappings.ratios(mappings))
