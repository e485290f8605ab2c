"""Allophones that a lexicon still stores, since they never alternate: `without_allophones`.

The underlying forms are searched as a word list is, and any process for them comes before the rest.
A problem set has few stems and was chosen for something else, so this needs strong evidence.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phonolearn.jobs.lexicon.processes.analysis import OpenForm, ProcessAnalysis
from phonolearn.jobs.phonemes.analysis import Phonemicisation, undone
from phonolearn.jobs.phonemes.mergers import Merging
from phonolearn.jobs.phonemes.search import Grouping, GroupingWishes, group
from phonolearn.jobs.phonemes.sounds import Sounds
from phonolearn.jobs.phonemes.words import ListedWord, WordList
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form

TOLD, UNDONE = 6.0, 12.0
"""The nats that a process must save to be told of, and to be made part of the analysis."""
_SAMPLE = 1_500


class StoredAllophones(NamedTuple):
    """Sounds that are complementary in the underlying forms, and are left there."""

    pairs: list[list[str]]
    notation: list[str]
    evidence: float

    def __str__(self) -> str:
        pairs = ", ".join(f"/{old}/ and /{new}/" for old, new in self.pairs)
        return f"Complementary, and so perhaps allophones: {pairs}, by {';  '.join(self.notation)}."


def without_allophones(
    analysis: ProcessAnalysis, monitor: Monitor
) -> tuple[ProcessAnalysis, list[StoredAllophones]]:
    monitor.progress("looking for allophones")
    sounds, shares = Sounds(analysis.inventory), _inputs(analysis)
    if not shares:
        return analysis, []
    words, sample = (
        WordList(sounds, [ListedWord(form, form) for form in own])
        for own in (shares, list(shares)[:: 1 + len(shares) // _SAMPLE])
    )
    weights = np.concatenate([shares[form] for form in sample.forms])
    merging = Merging(sample, np.minimum(weights * len(words) / len(sample), 1))
    grouping = group(merging, GroupingWishes(), Monitor(), TOLD)
    found = undone(words, merging, grouping)
    strong = grouping.stage
    while strong.earlier and min(one.gain for one in strong.mergers) < UNDONE:
        strong = strong.earlier
    if strong.mergers:
        own = undone(words, merging, Grouping(strong, [], []))
        if _may_undo(analysis, own):
            return _with(analysis, own), _told(found, len(strong.mergers))
    return analysis, _told(found, 0)


def _inputs(analysis: ProcessAnalysis) -> dict[Form, list[float]]:
    """Return each regular word's underlying form. A morpheme's words share out its tokens."""
    data, aside = analysis.paradigms, set(analysis.exceptions)
    glosses = {word.morphemes: None for i, word in enumerate(data.words) if i not in aside}
    uses, found = Counter(m for gloss in glosses for m in gloss), {}
    for gloss in glosses:
        morphs, owners = data.input(gloss, analysis.forms)[0], data.owners(gloss, analysis.forms)
        if form := sum(morphs, ()):
            found[form] = [
                1 / uses[m] for m, morph in zip(owners, morphs, strict=True) for _ in morph
            ]
    return found


def _may_undo(analysis: ProcessAnalysis, found: Phonemicisation) -> bool:
    """The user's wishes stand, and every word must come out as it did."""
    steering = analysis.steering
    steered = steering.concrete or steering.listed or steering.forbidden or steering.only_given
    return not (steered or analysis.paradigms.attached or found.verdicts[0])


def _with(analysis: ProcessAnalysis, found: Phonemicisation) -> ProcessAnalysis:
    table, mergers = found.table.tolist(), found.stage.mergers

    def plain(form: Form) -> Form:
        return tuple(table[segment] for segment in form)

    costs = tuple(merger.cost / len(merger.drafts) for merger, _ in found.steps)
    length = analysis.length._replace(
        processes=analysis.length.processes + sum(costs),
        lexicon=analysis.length.lexicon - sum(merger.saving for merger in mergers),
    )
    open_forms = {}
    for morpheme, own in analysis.open_forms.items():
        chances = defaultdict[Form, float](float)
        for one in own:
            chances[plain(one.form)] += one.probability
        if len(chances) > 1:
            open_forms[morpheme] = tuple(OpenForm(*one) for one in chances.items())
    return replace(
        analysis,
        paradigms=replace(analysis.paradigms, inventory=found.words.inventory),
        forms=tuple(map(plain, analysis.forms)),
        open_forms=open_forms,
        processes=found.processes + analysis.processes,
        costs=costs + analysis.costs,
        length=length,
        rivals=tuple(
            rival._replace(
                processes=found.processes + rival.processes,
                forms={m: plain(form) for m, form in rival.forms.items()},
            )
            for rival in analysis.rivals
        ),
    )


def _told(found: Phonemicisation, start: int) -> list[StoredAllophones]:
    names = found.words.sounds.names
    return [
        StoredAllophones(
            [[names[old], names[new]] for old, new in merger.pairs],
            [str(process) for own, process in found.steps if own is merger],
            merger.gain,
        )
        for merger in found.stage.mergers[start:]
    ]
