"""A word list with its allophony undone: `phonemicise` gives a `Phonemicisation`."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from phonolearn.arrays import Ints, Ragged
from phonolearn.engine.cascade import Cascade
from phonolearn.jobs.phonemes.mergers import MergedWords, Merger, Merging
from phonolearn.jobs.phonemes.search import Grouping, GroupingWishes, group
from phonolearn.jobs.phonemes.wording import stated
from phonolearn.jobs.phonemes.words import WordList
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import Process
from phonolearn.phonology.inventory import Form

SAMPLE, _OF_EACH_SOUND = 6_000, 20


@dataclass(frozen=True, eq=False)
class Phonemicisation:
    words: WordList
    merging: Merging
    """Its words leave out the user's exceptions, and are a sample if the list is very long."""
    grouping: Grouping
    steps: list[tuple[Merger, Process]]
    """In the order that they apply. A merger has a process for each of its contexts."""
    table: Ints
    """What each segment is underlyingly."""
    forms: list[Form]
    """Each word in phonemes."""

    @property
    def stage(self) -> MergedWords:
        return self.grouping.stage

    @property
    def processes(self) -> tuple[Process, ...]:
        return tuple(process for _, process in self.steps)

    @cached_property
    def verdicts(self) -> tuple[list[int], list[list[int]]]:
        """The words that the exact cascade does not derive, and those that each process changes."""
        cascade, wrong = Cascade(self.processes, self.words.inventory), []
        changed: list[list[int]] = [[] for _ in self.steps]
        for word, (form, heard) in enumerate(zip(self.forms, self.words.forms, strict=True)):
            right = next(
                (one for one in cascade.variants([form], [True]) if one.form == heard), None
            )
            if right is None:
                wrong.append(word)
            for own, step in zip(changed, right.steps if right else (), strict=False):
                if step.sites:
                    own.append(word)
        return wrong, changed


def phonemicise(words: WordList, wishes: GroupingWishes, monitor: Monitor) -> Phonemicisation:
    aside = wishes.exceptions
    studied = words.keeping(lambda word: word.form not in aside) if aside else words
    merging = Merging(_sample(studied))
    grouping = group(merging, wishes, monitor)
    monitor.progress("wording the processes")
    return undone(words, merging, grouping)


def undone(words: WordList, merging: Merging, grouping: Grouping) -> Phonemicisation:
    """State the processes, and write these words in phonemes."""
    stage, steps, table = grouping.stage, [], np.arange(len(words.inventory))
    while stage.earlier:
        merger, stage = stage.mergers[-1], stage.earlier
        steps += [(merger, process) for process in stated(merging, stage, merger)]
        table = table[merging.undoing(merger.pairs)]
    forms = Ragged(table[words.segments.values], words.segments.starts).tuples()
    return Phonemicisation(words, merging, grouping, steps, table, forms)


def _sample(words: WordList) -> WordList:
    """Draw meanings with all their variants, and some words for each sound."""
    if len(words) <= SAMPLE:
        return words
    order = Random(0).sample(range(len(words)), len(words))
    chosen, uses = set(order[:SAMPLE]), np.zeros(len(words.sounds), int)
    for word in order:
        own = words.sounds.of[list(words.forms[word])]
        if word in chosen or uses[own].min() < _OF_EACH_SOUND:
            chosen.add(word)
            uses[own] += 1
    meanings = {meaning for word in chosen for meaning in words.meanings[word]}
    return words.keeping(lambda word: word.meaning in meanings)
