"""The case for a cascade, in its `Casebook`: the evidence, the orderings and some derivations."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phonolearn.engine.cascade import Cascade, Derivation
from phonolearn.jobs.lexicon.answer.names import usual_name
from phonolearn.jobs.lexicon.answer.sentences import sentence
from phonolearn.jobs.lexicon.processes.analysis import ProcessAnalysis
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.syllables import Syllabifier

MAX_DERIVED = 2_000
_EXAMPLES, _TRIED, _TABULATED = 3, 40, 6


class CitedWord(NamedTuple):
    morphemes: str
    underlying: list[str]
    form: str


class FoundProcess(NamedTuple):
    name: str
    notation: str
    meaning: str
    words: int
    stems: int
    """How many it changes, among at most `MAX_DERIVED` of the words that any process changes."""
    examples: list[CitedWord]
    contrasts: list[CitedWord]
    """Other words with the morphemes that it changes, in which it leaves them alone."""


class Ordering(NamedTuple):
    first: str
    second: str
    kind: str
    example: CitedWord
    otherwise: str
    """What the other order gives."""


class WorkedWord(NamedTuple):
    morphemes: str
    underlying: list[str]
    steps: list[str | None]
    """The word after each process; None where that leaves it alone."""
    form: str


class Casebook:
    """The derivations of the regular words that some process changes."""

    def __init__(self, analysis: ProcessAnalysis, syllabifier: Syllabifier) -> None:
        self._analysis, self._data, self._syllabifier = analysis, analysis.paradigms, syllabifier
        self._spell, self._size = analysis.inventory.spell, len(analysis.processes)
        irregular = set(analysis.exceptions)
        self._regular = [i for i in range(len(self._data.words)) if i not in irregular]
        changed = [i for i in self._regular if sum(self._input(i)[0], ()) != self._form(i)]
        cascade = self._cascade(range(self._size))
        self._derived: dict[int, Derivation] = {}
        for i in changed[:: 1 + len(changed) // MAX_DERIVED]:
            for derivation in cascade.variants(*self._input(i)):
                if derivation.form == self._form(i):
                    self._derived.setdefault(i, derivation)
        self._changed_by = [
            [i for i, own in self._derived.items() if own.steps[k].sites] for k in range(self._size)
        ]
        self.names = self._names()

    def processes(self) -> list[FoundProcess]:
        found, data = [], self._data
        for k, process in enumerate(self._analysis.processes):
            by_stem = defaultdict(list)
            for i in self._changed_by[k]:
                own = data.words[i].morphemes
                by_stem[tuple(data.labels[m] for m in own if data.is_stem[m])].append(i)
            # A word that no other process changes shows this one best.
            plainest = sorted(
                (min(own, key=self._steps) for own in by_stem.values()), key=self._steps
            )
            shown = plainest[:_EXAMPLES]
            found.append(
                FoundProcess(
                    *(self.names[k], str(process), sentence(process, data.inventory)),
                    *(len(self._changed_by[k]), len(by_stem)),
                    list(map(self._example, shown)),
                    list(map(self._example, dict.fromkeys(self._contrasts(k, shown)))),
                )
            )
        return found

    def orderings(self) -> list[Ordering]:
        pairs = ((i, j) for j in range(self._size) for i in range(j))
        return [ordering for pair in pairs if (ordering := self._ordering(*pair))]

    def worked(self, orderings: Sequence[Ordering]) -> list[WorkedWord]:
        """Return all the derivations, first those that together show every ordering and process."""
        proofs = {ordering.example.morphemes for ordering in orderings}
        ranked = sorted(self._derived, key=lambda i: -self._steps(i))
        first = [i for i in ranked if self._data.gloss(self._data.words[i]) in proofs]
        first = first[: _TABULATED // 2]
        for words in self._changed_by:
            if words and set(words).isdisjoint(first):
                first.append(max(words, key=self._steps))
        worked = []
        for i in dict.fromkeys([*first, *ranked]):
            word, steps = self._example(i), self._derived[i].steps
            forms = [self._spell(step.form) if step.sites else None for step in steps]
            worked.append(WorkedWord(word.morphemes, word.underlying, forms, word.form))
        return worked

    def _names(self) -> list[str]:
        names, seen = [], Counter[str]()
        for k, process in enumerate(self._analysis.processes):
            sites = [site for i in self._changed_by[k] for site in self._derived[i].steps[k].sites]
            name = usual_name(process, sites, self._analysis.inventory) if sites else process.kind
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
        return names

    def _contrasts(self, k: int, examples: Sequence[int]) -> Iterator[int]:
        changed = set(self._changed_by[k])
        for i in examples:
            owners = self._data.owners(self._data.words[i].morphemes, self._analysis.forms)
            morpheme = owners[self._derived[i].steps[k].sites[0].morph]
            for other in self._regular:
                if other not in changed and morpheme in self._data.words[other].morphemes:
                    faithful = sum(self._input(other)[0], ()) == self._form(other)
                    if faithful or other in self._derived:
                        yield other
                        break

    def _ordering(self, i: int, j: int) -> Ordering | None:
        """An order is crucial if a word goes wrong whichever of the two is moved past the other."""
        order = list(range(self._size))
        before, between, after = order[:i], order[i + 1 : j], order[j + 1 :]
        raised, lowered = [*before, j, i, *between, *after], [*before, *between, j, i, *after]
        both = set(self._changed_by[i]) & set(self._changed_by[j])
        words = [
            *sorted(both)[:_TRIED],
            *self._changed_by[i][:_TRIED],
            *self._changed_by[j][:_TRIED],
        ]
        cascade, proofs = self._cascade(raised), defaultdict(list)
        for word in sorted(set(words), key=self._steps):
            others = cascade.variants(*self._input(word))
            if all(other.form != self._form(word) for other in others):
                other, steps = cascade.derive(*self._input(word)), self._derived[word].steps
                first = len(steps[i].sites) - len(other.steps[i + 1].sites)
                second = len(steps[j].sites) - len(other.steps[i].sites)
                proofs[_interaction(first, second)].append((word, other.form))
        if not proofs:
            return None
        cascade = self._cascade(lowered)
        for kind in sorted(proofs, key=lambda kind: -len(proofs[kind])):
            for word, wrong in proofs[kind]:
                if all(
                    one.form != self._form(word) for one in cascade.variants(*self._input(word))
                ):
                    example = self._example(word)
                    return Ordering(self.names[i], self.names[j], kind, example, self._spell(wrong))
        return None

    def _cascade(self, order: Sequence[int]) -> Cascade:
        processes = [self._analysis.processes[k] for k in order]
        return Cascade(processes, self._analysis.inventory, self._syllabifier)

    def _input(self, word: int) -> tuple[tuple[Form, ...], tuple[bool, ...]]:
        return self._data.input(self._data.words[word].morphemes, self._analysis.forms)

    def _form(self, word: int) -> Form:
        return self._data.words[word].form

    def _steps(self, word: int) -> int:
        return sum(bool(step.sites) for step in self._derived[word].steps)

    def _example(self, word: int) -> CitedWord:
        morphs = [self._spell(morph) for morph in self._input(word)[0]]
        return CitedWord(
            self._data.gloss(self._data.words[word]), morphs, self._spell(self._form(word))
        )


def _interaction(first: int, second: int) -> str:
    """Each number is how many more times that process applies than it would in the other order."""
    if second > 0:
        return "feeding"
    if second < 0:
        return "mutual bleeding" if first > 0 else "bleeding"
    if first:
        return "counterbleeding" if first > 0 else "counterfeeding"
    return "shifting"
