"""Undoing one process, so that some sounds leave the inventory: `Merger`, priced by `Merging`.

The description length is that of `lexicon`'s search. A merger's gain, in nats, is

    saving = Σ phonemes  (what it took to say which of its sounds each token is)
           + PHONEME · sounds that leave, if they are well attested together
           + the words that no longer need to be stored twice, if the process is optional
    cost   = its processes + its exceptions
           + UNLIKE · the distance between the sounds + MARKED · a basic sound's diacritics

The last line stands in for alternations, which in a paradigm show that two sounds are one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS, EVERYTHING, VOWELS
from phonolearn.jobs.lexicon.processes.drafts import (
    LEFT,
    RIGHT,
    TARGET,
    DraftChange,
    Drafter,
    ProcessDraft,
)
from phonolearn.jobs.phonemes import phonetics
from phonolearn.jobs.phonemes.contexts import (
    EXCEPTION,
    ContextFitter,
    Fitted,
    Surroundings,
    distinct,
)
from phonolearn.jobs.phonemes.sites import JUST_AFTER, OWN, SLOTS, Sites
from phonolearn.jobs.phonemes.words import SoundPair, WordList
from phonolearn.notation.processes import Direction, Process

UNLIKE, MARKED, NARROWER, ODD = 2.0, 2.0, 6.0, 1.5
# Once chance is ruled out, more words cannot tell allophones from phonemes with gaps in their
# distributions. So what they save beyond that counts for less, the less alike the sounds are.
BEYOND_CHANCE, UNRELATED = 15.0, 1.75
# Words share their morphemes, so that a context is chosen as if there were only so many tokens.
_INDEPENDENT, _SAMPLED = 150, 4
_LONG, _MOST_MARKED, _MOST_DOUBTED = 50.0, 4.0, 0.9
_BROADER, _FRESH, _PATCH = 1.5, 2, 0.03
# This part of the rarer sound's tokens may be loans or slips; or more, for sounds under 1 apart.
TOLERANCE, _CLOSEST = 0.02, 0.25

Pairs = tuple[SoundPair, ...]
"""Each basic sound, with the one that it becomes."""
Manner = Literal["", "optional", "left to right", "right to left"]


class Proposal(NamedTuple):
    pairs: Pairs
    changes: tuple[DraftChange, ...]
    """Each would do it. They have one source, or none."""
    manner: Manner = ""


@dataclass(frozen=True, eq=False)
class Merger:
    proposal: Proposal
    drafts: tuple[ProcessDraft, ...]
    """They make one change, in different contexts."""
    saving: float
    cost: float
    exceptions: int
    given: tuple[Process, ...] = ()
    """The user's own processes, in place of drafts."""

    @property
    def pairs(self) -> Pairs:
        return self.proposal.pairs

    @property
    def gain(self) -> float:
        return self.saving - self.cost


@dataclass(frozen=True, eq=False)
class MergedWords:
    """The words, once some processes are undone. The last to apply is undone first."""

    sites: Sites
    uses: Ints
    basic: Ints
    """What each sound now is."""
    mergers: tuple[Merger, ...] = ()
    earlier: "MergedWords | None" = None

    @cached_property
    def gain(self) -> float:
        return sum(merger.gain for merger in self.mergers)

    @cached_property
    def key(self) -> bytes:
        return self.basic.tobytes()


class _Labelled(NamedTuple):
    """The sites of a proposal's sounds, as they are before its process."""

    places: Ints
    values: Ints
    changed: Bools
    """The allophone is heard there."""
    missing: Floats
    taking: Floats


class Merging:
    """`shares` say what part of a token each place is, if a morpheme is in several words."""

    def __init__(self, words: WordList, shares: Floats | None = None) -> None:
        self.words, self.sounds = words, words.sounds
        self.drafter = Drafter(words.inventory)
        self.fitter = ContextFitter(self.drafter)
        self.unlikeness = phonetics.unlikeness(self.sounds)
        self.markedness = cache(partial(phonetics.markedness, self.sounds))
        self._gestures = gestures = phonetics.gestures(words.inventory)
        masks = self.drafter.classes.masks
        totals, sizes = masks @ gestures, np.maximum(masks.sum(axis=1, keepdims=True), 1)
        self._shared = np.sign(totals) * (np.abs(totals) == sizes)
        """The values that all of a class have, and that set it apart among vowels or consonants."""
        for major in self.drafter.classes.tier_masks[[VOWELS, CONSONANTS]]:
            within, idle = ~(masks & ~major).any(axis=1), (gestures[major] == gestures[major][:1])
            self._shared[np.ix_(within, idle.all(axis=0))] = 0
        sites = Sites(words.segments, Grammar({}).syllabifier(words.inventory))
        kind = distinct(sites.values[:, : JUST_AFTER + 1])[0]
        repeats = np.bincount(kind, shares)[kind]
        self.weights = np.minimum((_FRESH + np.sqrt(np.maximum(repeats - _FRESH, 1))) / repeats, 1)
        self.weights *= 1 if shares is None else shares
        """Tokens with the same neighbours are often one morpheme, and so count for less."""
        uses = np.bincount(self.sounds.of[words.segments.values], self.weights, len(self.sounds))
        self.surface = MergedWords(sites, uses, np.arange(len(self.sounds)))
        self._lots = np.random.default_rng(0).random(len(words.owner))
        self.table = cache(self._table)

    def after(self, stage: MergedWords, merger: Merger) -> MergedWords:
        uses, basic = stage.uses.copy(), stage.basic.copy()
        for old, new in merger.pairs:
            uses[old], uses[new] = uses[old] + uses[new], 0
            basic[basic == new] = old
        sites = stage.sites.undone(self.undoing(merger.pairs))
        return MergedWords(sites, uses, basic, (*stage.mergers, merger), stage)

    def undoing(self, pairs: Pairs) -> Ints:
        table = np.arange(len(self.words.inventory))
        for old, new in pairs:
            own = self.sounds.segments(new)
            twins = self.sounds.twins(own, old)
            table[own] = np.where(twins < 0, own, twins)
        return table

    def saving(self, stage: MergedWords, proposal: Proposal) -> float:
        uses, pairs, found = stage.uses, proposal.pairs, 0.0
        for basic in {old for old, _ in pairs}:
            counts = uses[[basic, *(new for old, new in pairs if old == basic)]]
            found += float(counts @ np.log(counts.sum() / counts))
        attested = uses[list(pairs),].min(axis=1) / length.ATTESTED
        attested = np.minimum(attested, 1) + min(attested.sum(), 1)
        found += length.PHONEME * float(attested.sum()) / 2
        if proposal.manner == "optional":
            found += sum(map(self._second_form, pairs))
        return found

    def strangeness(self, stage: MergedWords, pairs: Pairs) -> float:
        """Return the price of taking these sounds for one another, whatever the process."""
        # The pairs of one process should be as far apart as each other.
        distances = [self.unlikeness[pair] for pair in pairs]
        found = UNLIKE * (sum(distances) - len(pairs) * min(distances))
        for old, new in pairs:
            counts, distance = stage.uses[[old, new]], self.unlikeness[old, new]
            surplus = max(counts @ np.log(counts.sum() / counts) - BEYOND_CHANCE, 0)
            found += UNLIKE * distance + surplus * min(distance / UNRELATED, _MOST_DOUBTED)
            found += MARKED * self.markedness(old, new) * min(1 + surplus / _LONG, _MOST_MARKED)
        return float(found)

    def promise(self, pair: SoundPair) -> float:
        """Return what two sounds would gain if their process cost nothing."""
        saving = self.saving(self.surface, Proposal((pair,), ()))
        return saving - self.strangeness(self.surface, (pair,))

    def allowance(self, stage: MergedWords, pair: SoundPair) -> int:
        """Return how many exceptions two sounds may have."""
        share = TOLERANCE / max(self.unlikeness[pair], _CLOSEST)
        return int(share * stage.uses[list(pair)].min() + 0.25)

    def merger(self, stage: MergedWords, proposal: Proposal, least: float) -> Merger | None:
        """Return the shortest statement of a proposal, unless it would gain less than `least`."""
        changes, drafter = proposal.changes, self.drafter
        saving, strange = self.saving(stage, proposal), self.strangeness(stage, proposal.pairs)
        again = length.PROCESS + min(change.cost for change in changes) + length.FEATURE
        limit = saving - strange - again - least
        if limit <= 0:
            return None
        before = stage.sites.undone(self.undoing(proposal.pairs))
        sites = self.labelled(stage, before, proposal)
        results = [change.result for change in changes if change.result]
        oddness = self.oddness(proposal)
        prices = self.fitter.prices(results, changes[0].vowel, changes[0].source)
        prices += oddness
        sample = self._sample(stage, proposal.pairs, sites)
        fitted = self.fitter.fit(sample, prices, changes[0].source, again, limit)
        if fitted is None:
            return None
        fitted, hit = self._unpatched(stage, proposal, sites, fitted)
        if (exceptions := self._exceptions(stage, proposal, sites, hit)) is None:
            return None
        price = strange + float(sites.missing[~hit].sum() + sites.taking[hit].sum())
        if proposal.manner == "optional":
            price += self._choices(sites, hit, proposal.pairs)
        priced = fitted.contexts[:1] if fitted.mirrored else fitted.contexts
        price += sum(oddness[test] for context in priced for test in context)
        price += NARROWER * self._breadth(sites, fitted)
        found = []
        for drafts, spoilt in self._worded(stage, before, proposal, fitted):
            costs = [drafter.rule(draft).cost / 100 for draft in drafts]
            cost = costs[0] + length.CONDITION if fitted.mirrored else sum(costs)
            # A copy is priced as sweeping the word, which here makes no difference.
            cost -= length.CONDITION * len(drafts) * bool(changes[0].direction)
            cost += price + EXCEPTION * spoilt
            found.append(Merger(proposal, drafts, saving, float(cost), exceptions + spoilt))
        best = min(found, key=lambda one: round(one.cost, 6), default=None)
        return best if best and best.gain >= least else None

    def _unpatched(
        self, stage: MergedWords, proposal: Proposal, sites: _Labelled, fitted: Fitted
    ) -> tuple[Fitted, Bools]:
        """Drop any context that only mends a few words. Returns the sites that the rest match."""
        hits = {own: self.fitter.matches(own, sites.values) for own in fitted.contexts}
        for context in fitted.contexts[:0:-1] if not fitted.mirrored else ():
            rest = np.any([hit for own, hit in hits.items() if own != context], axis=0)
            few = sites.changed[hits[context] & ~rest].sum() < _PATCH * sites.changed.sum()
            if few and self._exceptions(stage, proposal, sites, rest) is not None:
                del hits[context]
        return fitted._replace(contexts=tuple(hits)), np.any(list(hits.values()), axis=0)

    def _exceptions(
        self, stage: MergedWords, proposal: Proposal, sites: _Labelled, hit: Bools
    ) -> int | None:
        """Count the sites that go wrong, unless some phoneme has too many."""
        wrong = np.where(hit, (sites.taking > 0) & (proposal.manner != "optional"), sites.changed)
        basics, weights = (
            self.sounds.of[sites.values[wrong, OWN]],
            self.weights[sites.places[wrong]],
        )
        for basic in {old for old, _ in proposal.pairs}:
            allowed = sum(self.allowance(stage, one) for one in proposal.pairs if one[0] == basic)
            if weights[basics == basic].sum() > allowed:
                return None
        return int(wrong.sum())

    def oddness(self, proposal: Proposal) -> Floats:
        """Price the classes that have nothing which the allophones gain, apart from C, V and #."""
        olds, news = self._gestures[self.sounds.first[np.array(proposal.pairs).T]]
        gained = (olds != news) & (news != 0)
        natural = ((self._shared[:, None] == news) & gained).any(axis=2).all(axis=1)
        odd = ~natural & (self.drafter.classes.costs >= length.FEATURE) & ~self.fitter.accents
        table = np.tile(odd & (proposal.changes[0].source is None), (len(SLOTS), 1))
        # A syllable's place in the word is more often the mark of an affix.
        skipping = [slot.path[:1] > (EVERYTHING,) for slot in SLOTS]
        table[skipping] |= self.drafter.classes.costs < length.FEATURE
        table[OWN] = False
        return np.asarray(ODD * table)

    def _sample(self, stage: MergedWords, pairs: Pairs, sites: _Labelled) -> Surroundings:
        trust = np.zeros(len(self.sounds))
        for pair in pairs:
            own = min(_INDEPENDENT / stage.uses[list(pair)].min(), 1)
            trust[list(pair)] = np.maximum(trust[list(pair)], own)
        weights = trust[self.sounds.of[stage.sites.words.values[sites.places]]]
        chances = np.minimum(_SAMPLED * weights, 1)
        kept = (self._lots[sites.places] < chances) & (sites.missing + sites.taking > 0)
        weights = (weights / chances)[kept]
        return Surroundings.of(
            sites.values[kept], sites.missing[kept] * weights, sites.taking[kept] * weights
        )

    def _breadth(self, sites: _Labelled, fitted: Fitted) -> float:
        """The basic sound is found elsewhere, and so should have the more varied neighbours."""
        slots = {slot for context in fitted.contexts for slot, _ in context}
        majors = np.pad(self.drafter.classes.tier_masks[[VOWELS, CONSONANTS]], ((0, 0), (0, 2)))
        kinds = [
            [majors[:, np.unique(sites.values[own, slot])].sum(axis=1) for slot in slots]
            for own in (sites.changed, ~sites.changed)
        ]
        # Vowels are fewer than consonants, so each is compared only with its like.
        counts = np.reshape(kinds, (2, -1))
        new, old = np.maximum(counts[:, counts.all(axis=0)].sum(axis=1), 1)
        return max(float(np.log(new / old / _BROADER)), 0)

    def labelled(self, stage: MergedWords, before: Sites, proposal: Proposal) -> _Labelled:
        involved = np.isin(self.sounds.of, proposal.pairs)
        places = np.flatnonzero(involved[stage.sites.words.values])
        values, heard = self.seen(stage, before, proposal.manner)[places], stage.sites.words.values
        changed, weights = values[:, OWN] != heard[places], self.weights[places]
        missing, taking = EXCEPTION * weights * changed, EXCEPTION * weights * ~changed
        if proposal.changes[0].source:
            made = self.made(proposal.changes[0], values)
            taking = EXCEPTION * weights * ((made != heard[places]) & (made != values[:, OWN]))
            missing *= made == heard[places]
        if proposal.manner == "optional":
            taking *= ~self._varying(proposal.pairs)[places] * length.IDLE_CHOICE / EXCEPTION
        return _Labelled(places, values, changed, missing, taking)

    def seen(self, stage: MergedWords, before: Sites, manner: Manner) -> Ints:
        """A process that sweeps the word sees its own output behind it."""
        behind = {"left to right": LEFT, "right to left": RIGHT}.get(manner)
        if behind is None:
            return before.values
        return np.where([slot.side == behind for slot in SLOTS], stage.sites.values, before.values)

    def made(self, change: DraftChange, values: Ints) -> Ints:
        """Return what a change would make of the segment at each site."""
        sources = values[:, SLOTS.index(change.source)] if change.source else 0
        return np.asarray(self.table(change)[sources, values[:, OWN]])

    def _table(self, change: DraftChange) -> Ints:
        """By source and segment. Nothing is copied from the edge of the word."""
        assert change.result
        table = self.drafter.changes.table(change.result, change.result)
        own = np.arange(table.shape[1])
        return np.vstack((table, own, own))

    def _worded(
        self, stage: MergedWords, before: Sites, proposal: Proposal, fitted: Fitted
    ) -> Iterator[tuple[tuple[ProcessDraft, ...], int]]:
        """Yield the processes for each change, and how many other sounds they would change."""
        values, heard = self.seen(stage, before, proposal.manner), stage.sites.words.values
        direction: Direction = "" if proposal.manner == "optional" else proposal.manner
        basic = np.isin(self.sounds.of, [old for old, _ in proposal.pairs])
        allowed = sum(self.allowance(stage, pair) for pair in proposal.pairs)
        found = []
        for context in fitted.contexts:
            outer = tuple(test for test in context if test[0] != OWN)
            places = np.flatnonzero(self.fitter.matches(outer, values))
            own = values[places]
            meant = basic[own[:, OWN]] & self.fitter.matches(context, own)
            found.append((outer, own, meant, heard[places]))
        for change in proposal.changes:
            drafts, blocked = [], 0
            for outer, own, meant, outputs in found:
                made, segments = self.made(change, own), own[:, OWN]
                needed = np.unique(segments[meant & (outputs != segments)])
                spoilt = np.bincount(segments[~meant & (made != segments)], minlength=len(basic))
                target = self._target(change, needed, spoilt)
                if target is None:
                    break
                blocked += int(spoilt[self.drafter.classes.masks[target]].sum())
                tests = [(TARGET, target), *((SLOTS[slot], number) for slot, number in outer)]
                optional = proposal.manner == "optional"
                drafts.append(ProcessDraft(change, tuple(sorted(tests)), direction, optional))
            else:
                if blocked <= allowed:
                    yield tuple(drafts), blocked

    def _target(self, change: DraftChange, needed: Ints, spoilt: Ints) -> int | None:
        """Return the cheapest class that has the basic sounds, and spares those that stay."""
        classes = self.drafter.classes
        masks = classes.masks & classes.tier_masks[change.tier]
        fitting = masks[:, needed].all(axis=1) & ~self.fitter.member[-2]
        costs = self.drafter.class_costs("change", change.result)[0] / 100
        costs = np.where(fitting, costs + EXCEPTION * (masks @ spoilt), np.inf)
        return int(costs.argmin()) if len(needed) and np.isfinite(costs.min()) else None

    def _varying(self, pairs: Pairs) -> Bools:
        return np.asarray(np.any([self.words.varying(pair) for pair in pairs], axis=0))

    def _choices(self, sites: _Labelled, hit: Bools, pairs: Pairs) -> float:
        varies = self._varying(pairs)[sites.places]
        prices = np.where(varies, length.CHOICE, length.IDLE_CHOICE * sites.changed)
        return float(prices[hit].sum())

    def _second_form(self, pair: SoundPair) -> float:
        """Return what it takes to store the variants that differ in these sounds."""
        words = self.words
        nats = np.log(words.uses.sum() / np.maximum(words.uses, 1))[self.sounds.of]
        variants = {one.second for one in words.variations.get((min(pair), max(pair)), ())}
        return sum(float(nats[list(words.forms[word])].sum()) for word in variants)
