"""Places where only one of two contrasting phonemes is found: `neutralisations`.

A list cannot show that the other changes there, as paradigms can. It shows a gap, which counts if
knowing it would shorten the description by more than it takes to state.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import EVERYTHING, VOWELS
from phonolearn.jobs.lexicon.processes.drafts import DraftChange, ProcessDraft
from phonolearn.jobs.phonemes.analysis import Phonemicisation
from phonolearn.jobs.phonemes.contexts import EXCEPTION, Surroundings
from phonolearn.jobs.phonemes.mergers import Pairs, Proposal
from phonolearn.jobs.phonemes.search import ENOUGH
from phonolearn.jobs.phonemes.sites import OWN, SLOTS
from phonolearn.jobs.phonemes.verdicts import SUSPICIOUS
from phonolearn.jobs.phonemes.words import SoundPair
from phonolearn.notation.tree import Segment

_MOST, _MOST_TESTS = 6, 2
# Unless the user asks, a gap must make up for the many that were looked for.
_UNASKED = length.PROCESS + 2 * length.FEATURE + ENOUGH


class Neutralisation(NamedTuple):
    found: list[str]
    absent: list[str]
    """Each contrasts elsewhere with the phoneme that is found."""
    context: str
    tokens: int
    exceptions: int
    evidence: float
    """In nats."""


def neutralisations(
    found: Phonemicisation, contrasting: Collection[SoundPair], *, asked: bool
) -> list[Neutralisation]:
    merging, series = found.merging, defaultdict(list)
    values = merging.words.inventory.values[merging.sounds.first]
    nasal = (merging.words.inventory.plus("nasal")[merging.sounds.first]) & ~merging.sounds.vowel
    for pair in contrasting:
        alike = merging.unlikeness[pair] < SUSPICIOUS or nasal[list(pair)].all()
        if found.stage.uses[list(pair)].all() and (asked or alike):
            for absent, present in (pair, pair[::-1]):
                change = np.sign(values[present] - values[absent])
                series[merging.sounds.vowel[absent], change.tobytes()].append((absent, present))
    sets = {own for pairs in series.values() for own in (tuple(pairs), *zip(pairs))}
    gaps = [(one, pairs) for pairs in sorted(sets) for one in _gap(found, pairs, asked)]
    listed, told = [], set[SoundPair]()
    for gap, pairs in sorted(gaps, key=lambda one: -one[0].evidence):
        if told.isdisjoint(pairs):
            told.update(pairs)
            listed.append(gap)
    return listed if asked else listed[:_MOST]


def _gap(found: Phonemicisation, pairs: Pairs, asked: bool) -> Iterator[Neutralisation]:
    merging, stage, sounds = found.merging, found.stage, found.words.sounds
    absent, present = (list(side) for side in zip(*pairs, strict=True))
    if len({*absent, *present}) < 2 * len(pairs):
        return
    missing, taking = np.zeros((2, len(sounds)))
    missing[present], taking[absent] = np.log1p(stage.uses[absent] / stage.uses[present]), EXCEPTION
    own = sounds.of[stage.sites.words.values]
    involved = (missing + taking)[own] > 0
    values, own, weights = stage.sites.values[involved], own[involved], merging.weights[involved]
    saving, least = float(missing[own] @ weights), ENOUGH if asked else _UNASKED
    change = DraftChange("change", bool(sounds.vowel[absent[0]]), 0, Segment())
    prices = merging.fitter.prices([Segment()], change.vowel, None)
    odd = merging.oddness(Proposal(pairs, (change,)))
    prices += odd if asked else np.where(odd, np.inf, 0)
    near = [(), (EVERYTHING,), *[(VOWELS,)] * change.vowel]
    prices[[slot.path not in near for slot in SLOTS]] = np.inf
    sample = Surroundings.of(values, missing[own] * weights, taking[own] * weights)
    fitted = merging.fitter.single(sample, prices, saving - least, _MOST_TESTS)
    if fitted is None or not fitted.contexts[0]:
        return
    hit = np.bincount(
        own[merging.fitter.matches(fitted.contexts[0], values)], minlength=len(sounds)
    )
    exceptions = int(hit[absent].sum())
    if hit[present].all() and exceptions <= sum(merging.allowance(stage, pair) for pair in pairs):
        tests = tuple(sorted((SLOTS[slot], number) for slot, number in fitted.contexts[0]))
        process = merging.drafter.rule(
            ProcessDraft(replace(change, kind="deletion", result=None), tests)
        ).process
        context = str(process).partition(" / ")[2]
        if fitted.contexts[0][0][0] == OWN:
            context = f"in {process.target[0]} {context}".strip()
        yield Neutralisation(
            [sounds.names[one] for one in present],
            [sounds.names[one] for one in absent],
            context,
            int(hit[present].sum()),
            exceptions,
            saving - fitted.cost,
        )
