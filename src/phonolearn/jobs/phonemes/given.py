"""The user's own processes, as mergers that a search must make: `GivenMergers`."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.engine.cascade import Cascade
from phonolearn.engine.rules import Rule
from phonolearn.errors import InputError
from phonolearn.jobs.phonemes.contexts import EXCEPTION
from phonolearn.jobs.phonemes.mergers import Manner, MergedWords, Merger, Merging, Pairs, Proposal
from phonolearn.jobs.phonemes.words import SoundPair
from phonolearn.notation.changes import NO_SEGMENT
from phonolearn.notation.processes import Process

_WORDS = 120


class GivenMergers:
    """Processes in a row that can make the same sound are one merger, with several contexts."""

    def __init__(self, merging: Merging, processes: Sequence[Process]) -> None:
        self._merging = merging
        self._runs: list[tuple[tuple[Process, ...], set[SoundPair]]] = []
        for rule in self._cascade(processes).rules if processes else ():
            own: tuple[Process, ...] = (rule.process,)
            pairs = self._possible(rule)
            if self._runs and pairs & self._runs[-1][1]:
                earlier = self._runs.pop()
                own, pairs = earlier[0] + own, earlier[1] | pairs
            self._runs.append((own, pairs))

    def spares(self, stage: MergedWords, pairs: Pairs) -> bool:
        """Whether a merger leaves all the sounds of the processes that are still to be undone."""
        needed = {sound for _, own in self._pending(stage) for pair in own for sound in pair}
        return needed.isdisjoint(new for _, new in pairs)

    def _pending(self, stage: MergedWords) -> list[tuple[tuple[Process, ...], set[SoundPair]]]:
        return self._runs[: len(self._runs) - sum(bool(one.given) for one in stage.mergers)]

    def next(self, stage: MergedWords) -> Merger | None:
        """Return the last of them to apply, as it would be if it were undone now."""
        if not (pending := self._pending(stage)):
            return None
        (processes, possible), merging = pending[-1], self._merging
        cascade = self._cascade(processes)
        pairs = self._chosen(stage, cascade, possible)
        if not pairs:
            raise InputError(
                f'"{processes[0]}" makes no sound in any place where these words have it.\n'
                "Check its context, and the order of the processes."
            )
        watched = {sound for pair in possible for sound in pair}
        heard, made = self._replayed(stage, cascade, pairs, watched)
        exceptions = int((heard != made).sum())
        manner: Manner = "optional" if any(one.optional for one in processes) else ""
        proposal = Proposal(pairs, (), manner)
        # Their statement is the same in any order, and so is not priced.
        cost = EXCEPTION * exceptions
        return Merger(proposal, (), merging.saving(stage, proposal), cost, exceptions, processes)

    def _chosen(self, stage: MergedWords, cascade: Cascade, possible: set[SoundPair]) -> Pairs:
        """A sound is an allophone if the processes give most of its tokens.

        If they give most of none, the user's hypothesis is still tried, and has many exceptions.
        """
        merging, shares = self._merging, {}
        for pair in sorted(pair for pair in possible if stage.uses[list(pair)].all()):
            heard, made = self._replayed(stage, cascade, (pair,), pair[1:])
            shares[pair] = (heard == made)[merging.sounds.of[heard] == pair[1]].mean()
        least = 0.5 if max(shares.values(), default=0) > 0.5 else 0
        ranked = sorted(
            (pair for pair, share in shares.items() if share > least),
            key=lambda p: (-shares[p], merging.strangeness(stage, (p,)), -stage.uses[p[0]]),
        )
        chosen: list[SoundPair] = []
        for old, new in ranked:
            if not any(new in pair or old == pair[1] for pair in chosen):
                chosen.append((old, new))
        return tuple(sorted(chosen))

    def _replayed(
        self, stage: MergedWords, cascade: Cascade, pairs: Pairs, watched: Collection[int]
    ) -> tuple[Ints, Ints]:
        """Return some words that have a `watched` sound, and the same undone and derived again."""
        words, table = stage.sites.words, self._merging.undoing(pairs)
        having = np.isin(self._merging.sounds.of, list(watched))[words.values]
        chosen, heard, made = np.unique(self._merging.words.owner[having]), list[int](), list[int]()
        for word in chosen[:: 1 + len(chosen) // _WORDS].tolist():
            own = words.values[words.starts[word] : words.starts[word + 1]]
            form, given = tuple(own.tolist()), tuple(table[own].tolist())
            outputs = [one.form for one in cascade.variants([given], [True])]
            heard += form
            made += form if form in outputs else outputs[0]
        return np.array(heard), np.array(made)

    def _cascade(self, processes: Sequence[Process]) -> Cascade:
        merging = self._merging
        return Cascade(processes, merging.words.inventory, merging.surface.sites.syllabifier)

    def _possible(self, rule: Rule) -> set[SoundPair]:
        if rule.process.kind != "change":
            raise InputError(
                f'"{rule.process}" does not change one segment into one, as allophony does.\n'
                f"A word list cannot show {rule.process.kind}: give paradigms to lexicon."
            )
        heard = self._merging.surface.uses > 0
        pairs = {pair for pair in self._changes(rule) if heard[list(pair)].all()}
        if not pairs:
            raise InputError(
                f'"{rule.process}" turns no sound of these words into another of them.\n'
                "Check its symbols and features with inspect."
            )
        return pairs

    def _changes(self, rule: Rule) -> Iterator[SoundPair]:
        sound = self._merging.sounds.of.tolist()
        for segment in np.flatnonzero(rule.tests[0].members[:-1]).tolist():
            for result in set(rule.results[:, segment].tolist()) - {NO_SEGMENT}:
                if sound[result] != sound[segment]:
                    yield sound[segment], sound[result]
