"""A merger's processes as a phonologist would state them: `stated`."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from phonolearn.arrays import Ints, Ragged
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS, EVERYTHING, VOWELS, C, V
from phonolearn.jobs.lexicon.processes.drafts import DraftChange, DraftRule, ProcessDraft, Slot
from phonolearn.jobs.lexicon.processes.repairs import setting
from phonolearn.jobs.lexicon.processes.wording import Wording
from phonolearn.jobs.phonemes.mergers import MergedWords, Merger, Merging
from phonolearn.jobs.phonemes.sites import OWN, SLOTS, Sites
from phonolearn.notation.processes import Process

_TRIES = 4


def stated(merging: Merging, stage: MergedWords, merger: Merger) -> list[Process]:
    """`stage` is the one that the merger was priced on."""
    if merger.given:
        return list(merger.given)
    for change in _plainest(merging, merger):
        proposal = merger.proposal._replace(changes=(change,))
        other = merging.merger(stage, proposal, merger.gain - 2 * length.RARE_FEATURE)
        if (
            other
            and other.exceptions <= merger.exceptions
            and len(other.drafts) == len(merger.drafts)
        ):
            merger = other
            break
    start = stage.sites.undone(merging.undoing(merger.pairs))

    def steps(drafts: Sequence[ProcessDraft]) -> list[_InList]:
        found = [_InList(merging, stage, start, drafts[0])]
        for draft in drafts[1:]:
            words = Ragged(found[-1].outputs, start.words.starts)
            found.append(_InList(merging, stage, Sites(words, start.syllabifier), draft))
        return found

    # The contexts were found together, but one process may feed or bleed the next.
    orders = map(steps, permutations(merger.drafts))
    best = min(orders, key=lambda own: int((own[-1].outputs != stage.sites.words.values).sum()))
    return [step.best(step.draft).process for step in best]


def _plainest(merging: Merging, merger: Merger) -> Iterator[DraftChange]:
    """Yield changes that make several pairs, those with the most familiar features first."""
    change, classes = merger.drafts[0].change, merging.drafter.classes
    if change.source or len(merger.pairs) == 1:
        return
    olds, news = (merging.sounds.first[list(side)] for side in zip(*merger.pairs, strict=True))
    prices = {}
    for term, (bits, price) in classes.terms.items():
        has = classes.mask(bits)
        if has[news].all() and not has[olds].all() and term not in (C, V):
            # A change is named by what is gained, and not by what goes along with it.
            prices[term] = price + length.FEATURE * (term.name == "delayedrelease")
    sets = sorted(
        [*zip(prices), *combinations(prices, 2)], key=lambda own: sum(map(prices.__getitem__, own))
    )
    table = merging.undoing(merger.pairs)
    heard = np.flatnonzero(table != np.arange(len(table)))
    changes = (setting(terms, change.vowel) for terms in sets)
    fitting = (one for one in changes if (merging.table(one)[0, table[heard]] == heard).all())
    yield from (one for one, _ in zip(fitting, range(_TRIES), strict=False))


class _InList(Wording):
    def __init__(
        self, merging: Merging, stage: MergedWords, before: Sites, draft: ProcessDraft
    ) -> None:
        super().__init__(merging.drafter)
        self._merging, self._stage, self._before = merging, stage, before
        self.draft = draft
        self.outputs, self._accented = self._applied(draft), self._asks_accent(draft)

    def best(self, draft: ProcessDraft) -> DraftRule:
        """Begin by saying of each neighbour whether it is a vowel, if it always is or never."""
        classes = self._drafter.classes
        numbers = {(one.bits, one.edge): number for number, one in enumerate(classes.listed)}
        for slot, number in draft.tests:
            own = classes.listed[number]
            for tier in (VOWELS, CONSONANTS) if slot.path == (EVERYTHING,) else ():
                if narrower := numbers.get((own.bits & classes.tiers[tier].bits, own.edge)):
                    tests = tuple(sorted((dict(draft.tests) | {slot: narrower}).items()))
                    draft = self._first([draft._replace(tests=tests)], draft)
        return super().best(draft)

    def _assimilates(self, draft: ProcessDraft) -> bool:
        """A process that makes only one sound is stated for that sound, and not as if general."""
        made = {self._merging.sounds.of[new] for new, _ in self._drafter.rule(draft).compiled.undo}
        return len(made) > 1 and super()._assimilates(draft)

    def _asks_accent(self, draft: ProcessDraft) -> set[Slot]:
        sounds, masks = self._merging.sounds, self._drafter.classes.masks
        own = sounds.first[sounds.of]
        return {slot for slot, number in draft.tests if (masks[number] != masks[number, own]).any()}

    def _applied(self, draft: ProcessDraft) -> Ints:
        merging = self._merging
        values = merging.seen(self._stage, self._before, draft.direction)
        context = tuple((SLOTS.index(slot), number) for slot, number in draft.tests)
        hit = merging.fitter.matches(context, values)
        hit &= merging.drafter.classes.tier_masks[draft.change.tier][values[:, OWN]]
        return np.where(hit, merging.made(draft.change, values), values[:, OWN])

    def _does_the_same(self, rule: DraftRule) -> bool:
        """Stress and tone are not brought in unless they are needed."""
        if rule.draft is None or self._asks_accent(rule.draft) - self._accented:
            return False
        return bool((self._applied(rule.draft) == self.outputs).all())

    def _evidence(self, draft: ProcessDraft, tiers: list[int]) -> dict[Slot, list[int]]:
        values = self._merging.seen(self._stage, self._before, draft.direction)
        columns = values[self.outputs != values[:, OWN]].T
        return {slot: np.unique(own).tolist() for slot, own in zip(SLOTS, columns, strict=True)}

    def _is_heard(self, segment: int) -> bool:
        return segment in self._stage.sites.words.values
