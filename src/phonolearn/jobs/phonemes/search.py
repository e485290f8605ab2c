"""The mergers that shorten the description most, and their order: `group`.

Each set of sounds that one change could remove is priced on the words as they are heard. Mergers
are then made one by one, the best first, and each is priced again on what the last has left. That
is tried afresh from each rival first step, which settles the basic allophones and the order.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from phonolearn.jobs.lexicon.processes.drafts import TARGET
from phonolearn.jobs.phonemes.given import GivenMergers
from phonolearn.jobs.phonemes.mergers import MergedWords, Merger, Merging, Pairs
from phonolearn.jobs.phonemes.proposals import Suspects
from phonolearn.jobs.phonemes.sites import AFTER, BEFORE
from phonolearn.jobs.phonemes.words import SoundPair
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import Process
from phonolearn.phonology.inventory import Form

ENOUGH, NEARLY = 2.0, 3.0
"""The gain that a merger needs, and how far short of it one may fall and still be told of."""
# A user who asks about two sounds has reason to suspect them, and has named the change.
# That goes further if one neighbour is enough to tell them apart.
ASKED, _SIMPLE = 6.0, 5.0
_TRIFLE = 0.1
_SEEDS, _RESTARTS, _WORK = 2, 16, 6_000_000


@dataclass(frozen=True)
class GroupingWishes:
    asked: Collection[SoundPair] = ()
    """If there are any, no others are compared. Each has its lower number first."""
    barred: Collection[SoundPair] = ()
    """The second of each is not to be derived from the first."""
    given: Sequence[Process] = ()
    exceptions: Collection[Form] = ()


class Grouping(NamedTuple):
    stage: MergedWords
    doubtful: list[Merger]
    """Those that would still be possible, and nearly pay."""
    surface: list[Merger]
    """All that could be made first, the best first."""


def group(
    merging: Merging, wishes: GroupingWishes, monitor: Monitor, enough: float = ENOUGH
) -> Grouping:
    return _Search(merging, wishes, monitor, enough).run()


class _Search:
    def __init__(
        self, merging: Merging, wishes: GroupingWishes, monitor: Monitor, enough: float
    ) -> None:
        self._merging, self._monitor, self._enough = merging, monitor, enough
        self._suspects = Suspects(merging, wishes.asked, wishes.barred)
        self._asked, self._given = bool(wishes.asked), GivenMergers(merging, wishes.given)
        self._known: dict[tuple[bytes, Pairs], Merger | None] = {}
        self._surface: list[Merger] = []

    def run(self) -> Grouping:
        merging, held, made = self._merging, self._suspects.positional, self._suspects.changes
        changes = dict.fromkeys(
            own for one in made.values() for own in (one - held, one & held) if own
        )
        for number, pairs in enumerate(changes):
            self._monitor.progress("comparing environments", number / len(changes))
            self._try_sets(pairs)
        found = filter(None, self._known.values())
        self._surface = sorted(found, key=lambda one: (-self._worth(one), one.pairs))
        best, limit = self._grown(merging.surface), merging.fitter.work + _WORK
        tried = {one.pairs for one in best.mergers[:1]}
        for _ in range(_RESTARTS):
            self._monitor.progress("ordering the processes")
            rival = next((one for one in self._rivals(best) if one.pairs not in tried), None)
            if rival is None or merging.fitter.work > limit:
                break
            tried.add(rival.pairs)
            other = self._grown(merging.after(merging.surface, rival))
            best = other if self._total(other) > self._total(best) + 1e-6 else best
        doubtful = [self._best(best, pairs) for _, pairs in self._open(best)]
        return Grouping(
            best, sorted(filter(None, doubtful), key=lambda one: -one.gain), self._surface
        )

    def _worth(self, merger: Merger) -> float:
        if not self._asked:
            return merger.gain - self._enough
        slots = {slot for draft in merger.drafts for slot, _ in draft.tests if slot != TARGET}
        simple = len(merger.drafts) == 1 and slots in ({BEFORE}, {AFTER})
        doubted = merger.gain + ASKED * len(merger.pairs)
        return doubted + _SIMPLE * len(merger.pairs) if simple or doubted > 0 else doubted

    def _may_merge(self, stage: MergedWords, pairs: Pairs) -> bool:
        return self._suspects.positional.isdisjoint(pairs) and self._given.spares(stage, pairs)

    def _total(self, stage: MergedWords) -> float:
        return sum(map(self._worth, stage.mergers))

    def _best(self, stage: MergedWords, pairs: Pairs) -> Merger | None:
        if (stage.key, pairs) not in self._known:
            needed = -(ASKED + _SIMPLE) * len(pairs) if self._asked else self._enough
            best, least = None, needed - NEARLY
            for proposal in self._suspects.proposals(pairs):
                if found := self._merging.merger(stage, proposal, least):
                    best, least = found, found.gain + 1e-6
            self._known[stage.key, pairs] = best
        return self._known[stage.key, pairs]

    def _try_sets(self, pairs: Collection[SoundPair]) -> None:
        """Price each pair, all of them, all but one, and sets that are built up from the best."""
        surface, merging = self._merging.surface, self._merging

        def worth(some: Collection[SoundPair]) -> float:
            found = self._best(surface, tuple(sorted(some)))
            return self._worth(found) if found else -float("inf")

        ranked = sorted(pairs, key=lambda pair: (-worth([pair]), -merging.promise(pair), pair))
        if len(ranked) == 1 or worth(ranked) > max(worth([one]) for one in ranked) + NEARLY:
            if len(ranked) > 2:
                for pair in ranked:
                    worth(set(ranked) - {pair})
            return
        for seed in ranked[:_SEEDS]:
            chosen = [seed]
            for pair in ranked:
                if pair not in chosen and worth([*chosen, pair]) > worth(chosen):
                    chosen.append(pair)
        if len(ranked) > 2:
            for pair in ranked:
                worth(set(ranked) - {pair})

    def _open(self, stage: MergedWords) -> list[tuple[float, Pairs]]:
        """Return what may still be merged, with the most that each is likely to be worth."""
        merging, found = self._merging, dict[Pairs, float]()
        free = {pair for pair in self._suspects.pairs if self._suspects.may_join(stage, pair)}
        for merger in self._surface:
            if pairs := tuple(pair for pair in merger.pairs if pair in free):
                proposal = merger.proposal._replace(pairs=pairs)
                cost = merger.cost - merging.strangeness(merging.surface, merger.pairs)
                cost += merging.strangeness(stage, pairs)
                guess = replace(merger, proposal=proposal, saving=merging.saving(stage, proposal))
                worth = self._worth(replace(guess, cost=cost))
                found[pairs] = max(worth, found.get(pairs, worth))
        hopeful = ((worth, pairs) for pairs, worth in found.items() if worth > -NEARLY)
        return sorted(hopeful, key=lambda one: (-one[0], one[1]))

    def _grown(self, stage: MergedWords) -> MergedWords:
        """A given process waits while it has exceptions, which a later process may have made."""
        while True:
            given = self._given.next(stage)
            best = given if given and not given.exceptions else self._learned(stage) or given
            if best is None:
                return stage
            stage = self._merging.after(stage, best)

    def _learned(self, stage: MergedWords) -> Merger | None:
        best, most = None, 0.0
        for hope, pairs in self._open(stage):
            if best and hope < most:
                break
            found = self._best(stage, pairs) if self._may_merge(stage, pairs) else None
            if found and self._worth(found) > most:
                best, most = found, self._worth(found)
        return best

    def _rivals(self, stage: MergedWords) -> Iterator[Merger]:
        """Yield the mergers that would have done better if they had come first."""
        surface = self._merging.surface
        made = {pair: merger for merger in stage.mergers for pair in merger.pairs}
        for merger in self._surface:
            if self._worth(merger) <= 0:
                return
            own = {made.get(pair) for pair in merger.pairs}
            one = own.pop()
            dearer = one and one.pairs == merger.pairs and one.cost > merger.cost + _TRIFLE
            if (own or one is None or dearer) and self._may_merge(surface, merger.pairs):
                yield merger
