"""Which sounds might be allophones, and by which changes: `Suspects`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import VOWELS
from phonolearn.jobs.lexicon.processes.drafts import DraftChange, copying
from phonolearn.jobs.lexicon.processes.morphology import edit_costs
from phonolearn.jobs.lexicon.processes.repairs import Repairs
from phonolearn.jobs.phonemes.contexts import distinct
from phonolearn.jobs.phonemes.mergers import Manner, MergedWords, Merging, Pairs, Proposal
from phonolearn.jobs.phonemes.sites import AFTER, BEFORE, JUST_AFTER, JUST_BEFORE, OWN, SLOTS
from phonolearn.jobs.phonemes.words import SoundPair, ordered
from phonolearn.notation.tree import Segment
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.features import dependents

ALIKE, ALIKE_IF_ASKED = 1.5, 3.25
"""Sounds that are further apart are never grouped."""
# In a long list even a minimal pair may be a slip.
_STRAY_PAIRS = 0.01
_VERY_ALIKE, _NEARER = 1.0, 0.25
_LONG_LIST, _MERGED = 300, 60


class Suspects:
    """`asked` has the only pairs to consider, if the user has named any."""

    def __init__(
        self, merging: Merging, asked: Collection[SoundPair], barred: Collection[SoundPair]
    ) -> None:
        self._merging, self._words, self._sounds = merging, merging.words, merging.sounds
        inventory, surface = self._words.inventory, merging.surface
        self._repairs = Repairs(merging.drafter, Aligner(edit_costs(inventory)))
        self._reach = ALIKE_IF_ASKED if asked else ALIKE
        overlap, heard = self._overlap(), np.flatnonzero(surface.uses).tolist()
        self.pairs = [
            pair
            for pair in permutations(heard, 2)
            if (not asked or ordered(pair) in asked)
            and pair not in barred
            and self.may_join(surface, pair)
            and (self.varies(pair) or overlap[pair] <= merging.allowance(surface, pair))
        ]
        if not asked and len(self._words) > _LONG_LIST:
            self.pairs = [pair for pair in self.pairs if not self._is_outdone(pair)]
        self.positional = {pair for pair in self.pairs if not asked and self._is_positional(pair)}
        """Those that are told of, but not grouped."""
        self.changes = self._changes()
        """For each change, the pairs that it makes."""

    def varies(self, pair: SoundPair) -> bool:
        return ordered(pair) in self._words.variations

    def may_join(self, stage: MergedWords, pair: SoundPair) -> bool:
        """Whether both are left, and all that they stand for are alike and do not contrast."""
        if not stage.uses[list(pair)].all():
            return False
        olds, news = (np.flatnonzero(stage.basic == one).tolist() for one in pair)
        minimal = self._words.minimal_pairs
        contrasts = sum(len(minimal.get(ordered((a, b)), ())) for a in olds for b in news)
        return bool(
            self._merging.unlikeness[pair[0], news].max() <= self._reach
            and contrasts <= _STRAY_PAIRS * stage.uses[list(pair)].min()
        )

    def proposals(self, pairs: Pairs) -> Iterator[Proposal]:
        """Yield each way to make just these pairs, if they can stand together."""
        olds, news = ({pair[side] for pair in pairs} for side in (0, 1))
        if len(news) < len(pairs) or olds & news:
            return
        fitting = [change for change, own in self.changes.items() if own.issuperset(pairs)]
        fitting = [change for change in fitting if self._unites(change, pairs)]
        fitting.sort(key=lambda change: change.cost)
        if plain := tuple(change for change in fitting if not change.source):
            yield from (Proposal(pairs, plain, manner) for manner in self._manners(pairs))
        yield from (Proposal(pairs, (change,)) for change in fitting if change.source)

    def _is_outdone(self, pair: SoundPair) -> bool:
        """In a long list, a commoner sound that is plainer or more alike is the likelier source."""
        (old, new), merging = pair, self._merging
        uses, distances = merging.surface.uses, merging.unlikeness[new]
        if (
            uses[old] < uses[new]
            and merging.markedness(old, new) > merging.markedness(new, old) + 0.5
        ):
            return True
        rivals = (other for other, own in self.pairs if own == new and uses[other] > 2 * uses[old])
        return any(distances[other] <= distances[old] - _NEARER for other in rivals)

    def _is_positional(self, pair: SoundPair) -> bool:
        """Whether one is kept to onsets and the other to codas, and they are not very alike.

        Most languages bar some phonemes from each, so that this shows little.
        """
        merging, sites = self._merging, self._merging.surface.sites
        if merging.unlikeness[pair] < _VERY_ALIKE or self._sounds.vowel[list(pair)].any():
            return False
        own = self._sounds.of[sites.words.values]
        vowel = np.append(sites.syllabifier.syllabic, False)[sites.values[:, JUST_AFTER]]
        for early in (sites.in_onset, vowel):
            one, other = (early[own == sound] for sound in pair)
            strays = min(one.sum() + (~other).sum(), (~one).sum() + other.sum())
            if strays <= merging.allowance(merging.surface, pair):
                return True
        return False

    def _unites(self, change: DraftChange, pairs: Pairs) -> bool:
        """Whether all the pairs differ in one of its features, and some in each of them."""
        assert change.result
        if change.source or len(change.result.terms) == 1:
            return True
        olds, members = (
            self._sounds.first[[old for old, _ in pairs]],
            self._merging.drafter.changes.members,
        )
        lacking = ~np.array([members(Segment((term,)))[olds] for term in change.result.terms])
        return bool(lacking.all(axis=1).any() and lacking.any(axis=1).all())

    def _manners(self, pairs: Pairs) -> Iterator[Manner]:
        yield ""
        if any(map(self.varies, pairs)):
            yield "optional"
        # Only vowels that often follow one another can show that a process spreads.
        if self._sounds.vowel[pairs[0][0]]:
            new = np.append(np.isin(self._sounds.of, [new for _, new in pairs]), [False] * 2)
            values = self._merging.surface.sites.values
            following = values[new[values[:, OWN]], SLOTS.index(AFTER._replace(path=(VOWELS,)))]
            if new[following].sum() >= max(2, len(following) / 10):
                yield from ("left to right", "right to left")

    def _overlap(self) -> Floats:
        """Return the fewest exceptions that each pair could have, by the likeliest contexts.

        Those read either the neighbours or the nearest vowels, and little more of the rest.
        """
        values, sounds = self._merging.surface.sites.values, self._sounds
        kinds = sounds.accent * 2 + self._words.inventory.plus("syllabic")
        coarse, own = np.append(kinds, [-1, -2])[values], sounds.of[values[:, OWN]]
        coarse[:, OWN] //= 2
        vowels = [SLOTS.index(slot._replace(path=(VOWELS,))) for slot in (BEFORE, AFTER)]
        second = [SLOTS.index(slot._replace(path=slot.path * 2)) for slot in (BEFORE, AFTER)]
        views = [
            [JUST_BEFORE, JUST_AFTER],
            vowels,
            [JUST_BEFORE, second[0]],
            [JUST_AFTER, second[1]],
        ]
        found = np.full((len(sounds), len(sounds)), np.inf)
        for view in views:
            kind, firsts = distinct(np.column_stack((values[:, view], coarse)))
            counts = np.zeros((len(sounds), len(firsts)), np.float32)
            np.add.at(counts, (own, kind), self._merging.weights)
            for sound, row in enumerate(counts):
                shared = np.minimum(counts[:, row > 0], row[row > 0]).sum(axis=1)
                found[sound] = np.minimum(found[sound], shared)
        return found

    def _changes(self) -> dict[DraftChange, frozenset[SoundPair]]:
        merging, sounds, values = self._merging, self._sounds, self._merging.surface.sites.values
        edits, changes = {}, dict[DraftChange, None]()
        heard = np.unique(values[:, OWN])
        for old, new in self.pairs:
            news = heard[sounds.of[heard] == new]
            if (olds := sounds.twins(news, old)).min() >= 0:
                edits[old, new] = olds, news
                changes |= dict.fromkeys(self._repairs.settings(int(olds[0]), int(news[0])))
        # The changes of two features that make two pairs are sought among the most promising.
        likeliest = sorted(edits, key=lambda pair: -merging.promise(pair))[:_MERGED]
        for pairs in combinations(likeliest, 2):
            first, second = ((int(edits[one][0][0]), int(edits[one][1][0])) for one in pairs)
            if len({*first, *second}) == 4 and len(set(sounds.vowel[[p[0] for p in pairs]])) == 1:
                changes |= dict.fromkeys(self._repairs.merged(first, second))
        found = defaultdict(set)
        for change in changes:
            table = merging.table(change)[0]
            for pair, (olds, news) in edits.items():
                if sounds.vowel[pair[0]] == change.vowel and (table[olds] == news).all():
                    found[change].add(pair)
        for change in self._assimilations():
            for pair, (_, news) in edits.items():
                if not sounds.vowel[list(pair)].any():
                    own = values[values[:, OWN] == news[0]]
                    own[:, OWN] = sounds.first[pair[0]]
                    misses = np.count_nonzero(merging.made(change, own) != news[0])
                    if misses <= merging.allowance(merging.surface, pair):
                        found[change].add(pair)
        return {change: frozenset(pairs) for change, pairs in found.items()}

    def _assimilations(self) -> Sequence[DraftChange]:
        if all(self._words.inventory.column(name) is None for name in dependents("Place")):
            return []
        cost, result = length.COPYING + length.SLOT + length.NODE, Segment(copying(["Place"]))
        return [DraftChange("change", False, cost, result, slot) for slot in (AFTER, BEFORE)]
