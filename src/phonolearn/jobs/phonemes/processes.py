"""The processes with their names and evidence, and constraints that do the same: `grammar_of`.

A word list is put to `lexicon`'s machinery as paradigms with one morpheme to a word.
"""

from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.jobs.lexicon.answer.evidence import Casebook, CitedWord
from phonolearn.jobs.lexicon.processes.analysis import ProcessAnalysis, Steering
from phonolearn.jobs.lexicon.processes.length import Length
from phonolearn.jobs.lexicon.strata.learning import constraints_for
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints
from phonolearn.jobs.lexicon.tableaux import process_tableaux
from phonolearn.jobs.phonemes.analysis import Phonemicisation
from phonolearn.models.lexicon import LexiconModel, Underlying, lexicon_of
from phonolearn.monitor import Monitor
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import run_together

_WORDS, _OF_EACH_PROCESS = 120, 8


class Realisation(NamedTuple):
    phonemic: str
    form: str

    def __str__(self) -> str:
        return f"/{run_together(self.phonemic)}/ → [{run_together(self.form)}]"


class AllophonicProcess(NamedTuple):
    name: str
    notation: str
    meaning: str
    words: int
    examples: list[Realisation]


class CrucialOrder(NamedTuple):
    first: str
    second: str
    kind: str
    example: Realisation
    otherwise: str
    """What the other order gives."""


class Phonology(NamedTuple):
    processes: list[AllophonicProcess]
    orderings: list[CrucialOrder]
    model: LexiconModel
    """Its lexicon has only a sample of the words."""
    tableaux: list[Tableau]


def names_of(found: Phonemicisation) -> list[str]:
    return Casebook(_as_paradigms(found), found.merging.surface.sites.syllabifier).names


def grammar_of(
    found: Phonemicisation, given: GivenConstraints, seed: int, monitor: Monitor
) -> Phonology:
    monitor.progress("deriving every word")
    analysis = _as_paradigms(found)
    data, forms = analysis.paradigms, analysis.forms
    derivations = Casebook(analysis, found.merging.surface.sites.syllabifier)
    named = derivations.processes()
    processes = [
        AllophonicProcess(*one[:3], len(words), list(map(_realisation, one.examples)))
        for one, words in zip(named, found.verdicts[1], strict=True)
    ]
    orderings = [
        CrucialOrder(one.first, one.second, one.kind, _realisation(one.example), one.otherwise)
        for one in derivations.orderings()
    ]
    strata = constraints_for(
        data, forms, found.processes, given=given, seed=seed, monitor=monitor
    ).strata
    lexicon = lexicon_of(data, [[Underlying(form)] for form in forms])
    model = LexiconModel.of(data.inventory, strata, lexicon)
    examples = [[one.morphemes for one in process.examples] for process in named]
    tableaux = [
        replace(one, title=f"Tableau for {named[number].name}")
        for number, one in process_tableaux(data, model, examples)
    ]
    return Phonology(processes, orderings, model, tableaux)


def _realisation(example: CitedWord) -> Realisation:
    return Realisation(example.underlying[0], example.form)


def _as_paradigms(found: Phonemicisation) -> ProcessAnalysis:
    """Keep the shortest words of each process, and some of all the regular ones."""
    words, (wrong, changed) = found.words, found.verdicts
    regular = sorted(set(range(len(words))) - set(wrong)) or range(len(words))
    chosen = set(regular[:: 1 + len(regular) // _WORDS])
    for own in changed:
        chosen.update(sorted(own, key=lambda word: len(words.forms[word]))[:_OF_EACH_PROCESS])
        chosen.update(own[:: 1 + len(own) // _OF_EACH_PROCESS])
    forms = sorted({found.forms[word] for word in chosen}, key=lambda form: (len(form), form))
    number = {form: m for m, form in enumerate(forms)}
    listed = sorted(
        Word((number[found.forms[word]],), (words.forms[word],), 1.0, "")
        for word in regular
        if found.forms[word] in number
    )
    labels = tuple(normalize("NFC", words.inventory.spell(form)) for form in forms)
    data = Paradigms(words.inventory, labels, np.ones(len(forms), bool), tuple(listed))
    return ProcessAnalysis(
        paradigms=data,
        forms=tuple(forms),
        open_forms={},
        processes=found.processes,
        costs=(),
        exceptions=(),
        length=Length(0, 0, 0, 0),
        rivals=(),
        settled=True,
        steering=Steering(),
    )
