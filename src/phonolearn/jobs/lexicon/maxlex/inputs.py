"""Each word's inputs, one for each choice of its morphemes' forms: `InputLattices`."""

from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, KeyNumbering, Ragged, log_sum, offsets, runs
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings, Ratios
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import TooLargeError
from phonolearn.jobs.lexicon.maxlex.hypotheses import Hypotheses
from phonolearn.notation.faithfulness import Inputs

MAX_CHOICES = 3_000_000
NONE = -1


@dataclass(frozen=True, eq=False)
class WordInputs:
    word: Ints
    """Sorted."""
    choices: Ints
    """Shape (inputs, morphemes), padded with NONE."""
    ratios: Ratios

    def word_logs(self, weights: Floats, probabilities: Floats) -> Floats:
        starts = runs(self.word)
        owner = np.arange(len(starts) - 1).repeat(np.diff(starts))
        scores = self.ratios.at(weights) + log_probabilities(probabilities, self.choices)
        return log_sum(scores, starts[:-1], owner)[0]


def log_probabilities(probabilities: Floats, choices: Ints) -> Floats:
    """Return the log probability of each row of hypotheses."""
    logs = np.full(len(probabilities) + 1, IMPOSSIBLE)
    np.log(probabilities, out=logs[:-1], where=probabilities > 0)
    logs[NONE] = 0
    return np.asarray(logs[choices] @ np.ones(choices.shape[1]))


def combinations(words: Ragged, options: Ragged) -> tuple[Ints, Ints, Ragged]:
    """List the inputs that come of giving each word's morphemes one of their options.

    Returns each input's word; its options as a padded matrix; and its options in order. A morpheme
    that stands twice in a word has one form there, which the matrix lists once.
    """
    morphemes = np.full((len(words), int(words.lengths.max())), NONE)
    place = np.arange(morphemes.shape[1])
    morphemes[place < words.lengths[:, None]] = words.values
    first = (morphemes[:, :, None] == morphemes[:, None, :]).argmax(axis=2)
    morphemes[first != place] = NONE
    padded = Ragged(np.append(options.values, NONE), offsets(np.append(options.lengths, 1)))
    if padded.lengths[morphemes].prod(axis=1, dtype=np.float64).sum() > MAX_CHOICES:
        raise TooLargeError(
            f"there are over {MAX_CHOICES:,} choices of underlying forms.\nLet GEN derive more of "
            "the alternations, or fix some morphemes' forms with --underlying."
        )
    word, chosen = np.arange(len(words)), np.zeros((len(words), 0), np.int64)
    for column in morphemes.T % len(padded):
        where, row = padded.locate(column[word])
        word, chosen = word[row], np.column_stack((chosen[row], padded.values[where]))
    lengths = words.lengths[word]
    in_order = np.take_along_axis(chosen, first[word], axis=1)[place < lengths[:, None]]
    return word, chosen, Ragged(in_order, offsets(lengths))


class InputLattices:
    """Builds each input's lattices once, however often the search comes back to it."""

    def __init__(
        self, paradigms: Paradigms, hypotheses: Hypotheses, transducer: Transducer
    ) -> None:
        self._paradigms, self._hypotheses = paradigms, hypotheses
        self._mappings = Mappings(transducer)
        self._numbers = [KeyNumbering() for _ in range(paradigms.morphemes.lengths.max())]

    def inputs(self, options: Ragged, containing: Bools | None = None) -> WordInputs:
        """Return the inputs of all the words, or of those containing any of some morphemes."""
        paradigms = self._paradigms
        morphemes, words = paradigms.morphemes, np.arange(len(paradigms.words))
        if containing is not None:
            words = words[
                np.logical_or.reduceat(containing[morphemes.values], morphemes.starts[:-1])
            ]
        which, choices, in_order = combinations(morphemes.take(words), options)
        mappings = word = words[which]
        # An input is numbered by its word and first form, then by that and its second, and so on.
        for numbers, column in zip(self._numbers, chain(choices.T, repeat(NONE)), strict=False):
            mappings, new = numbers.of(mappings << 32 | column + 1)
        if len(new):
            inputs = self._joined(in_order.take(new))
            self._mappings.add(inputs, paradigms.surface.segments.take(word[new]))
        return WordInputs(word, choices, self._mappings.ratios(mappings))

    def _joined(self, words: Ragged) -> Inputs:
        """Each word lists a hypothesis for each of its morphemes."""
        data, arrays, forms = self._paradigms, self._hypotheses.arrays, self._hypotheses.forms
        if not data.attached:
            return Inputs.joined(arrays.forms, data.is_stem[arrays.morpheme], words)
        owner = arrays.morpheme.tolist()
        built = [
            data.input([owner[h] for h in own], {owner[h]: forms[h] for h in own})
            for own in words.tuples()
        ]
        return Inputs.of([own for own, _ in built], np.concatenate([own for _, own in built]))
