"""An analysis that has none of the processes that the user has rejected: `phonemicise_without`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from phonolearn.engine.cascade import Cascade
from phonolearn.errors import some
from phonolearn.jobs.phonemes.analysis import Phonemicisation, phonemicise
from phonolearn.jobs.phonemes.processes import names_of
from phonolearn.jobs.phonemes.search import GroupingWishes
from phonolearn.jobs.phonemes.words import SoundPair, WordList
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import Process


def phonemicise_without(
    words: WordList,
    wishes: GroupingWishes,
    rules: Sequence[Process],
    names: Sequence[str],
    monitor: Monitor,
) -> Phonemicisation:
    """Whatever a rejected process would derive from a sound is then not derived from that sound."""
    while True:
        found = phonemicise(words, wishes, monitor)
        named = set(_named(found, names))
        if names and not (named or wishes.barred):
            monitor.note(f"No learned process is called {some(names)}, so that forbids nothing.")
        if not (barred := named.union(_doing_as(found, rules))):
            return found
        wishes = replace(wishes, barred=barred.union(wishes.barred))


def _named(found: Phonemicisation, names: Sequence[str]) -> Iterator[SoundPair]:
    if names:
        for (merger, _), name in zip(found.steps, names_of(found), strict=True):
            if not merger.given and any(own.casefold() in name for own in names):
                yield from merger.pairs


def _doing_as(found: Phonemicisation, rules: Sequence[Process]) -> Iterator[SoundPair]:
    """Yield each pair that one of these, in a learned process's place, would make in most cases."""
    if not rules:
        return
    inventory, sound = found.words.inventory, found.words.sounds.of.tolist()
    learned, others = Cascade(found.processes, inventory), Cascade(rules, inventory)
    for number, (merger, _) in enumerate(found.steps):
        sites, shared = Counter[SoundPair](), Counter[tuple[SoundPair, int]]()
        for word in found.verdicts[1][number] if not merger.given else ():
            derivation = learned.derive([found.forms[word]], [True])
            before = derivation.before(number)
            theirs = [next(others.steps(k, before, [True])).sites for k in range(len(rules))]
            for site in derivation.steps[number].sites:
                sites[pair := (sound[site.old[0]], sound[site.new[0]])] += 1
                shared.update((pair, k) for k, own in enumerate(theirs) if site in own)
        yield from (p for (p, _), n in shared.items() if 2 * n > sites[p] and p in merger.pairs)
