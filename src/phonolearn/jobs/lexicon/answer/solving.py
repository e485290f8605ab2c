"""From paradigms to processes, underlying forms and strata of constraints: `solve`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from phonolearn.data.paradigms import Paradigms
from phonolearn.errors import InputError, some
from phonolearn.formats.grammar_specs import GrammarSpec
from phonolearn.formats.grammars import GrammarFile
from phonolearn.jobs.lexicon.answer import confidence
from phonolearn.jobs.lexicon.answer.evidence import Casebook, FoundProcess
from phonolearn.jobs.lexicon.entries import Decision, InducedConstraint
from phonolearn.jobs.lexicon.findings import Solution
from phonolearn.jobs.lexicon.irregular import NOTICEABLE, stored_whole
from phonolearn.jobs.lexicon.maxlex.hypotheses import alignment_costs
from phonolearn.jobs.lexicon.maxlex.search import WRONG, Learned
from phonolearn.jobs.lexicon.processes.analysis import OpenForm, ProcessAnalysis, Steering
from phonolearn.jobs.lexicon.processes.learning import analyse
from phonolearn.jobs.lexicon.strata.learning import constraints_for, refitted
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints, Stratification
from phonolearn.jobs.lexicon.stress.accounts import best_account
from phonolearn.jobs.lexicon.stress.telling import STRESS, with_stress_told
from phonolearn.jobs.lexicon.tableaux import glosses_of, process_tableaux
from phonolearn.jobs.lexicon.undecided import Gaps
from phonolearn.jobs.phonemes.stored import without_allophones
from phonolearn.models.lexicon import Kind, LexiconModel, Underlying, lexicon_of
from phonolearn.models.strata import ByConstraints
from phonolearn.monitor import Monitor
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form
from phonolearn.render.tableau import Tableau
from phonolearn.weights.newton import Fit

_RENAMINGS, _DECODED, _BATCH = 6, 150, 4_000
_FEW = 0.25


class Wishes(NamedTuple):
    grammar: GrammarFile
    searching: bool
    """If not, the grammar's processes and constraints are all that there are."""
    listed: dict[int, list[Form]]
    concrete: bool
    forbidden_names: Sequence[str]
    """Of processes."""
    exceptions: Sequence[str]


def solve(
    data: Paradigms, wishes: Wishes, *, seed: int, jobs: int, monitor: Monitor
) -> tuple[Solution, dict[str, Any]]:
    """Return the solution, and the fields that an `AnalysisResult` adds to it."""
    written, searching = wishes.grammar, wishes.searching
    syllabifier = GivenConstraints.of(written, data.inventory).grammar.syllabifier
    names = [name.casefold() for name in wishes.forbidden_names]
    search_in = partial(analyse, seed=seed, jobs=jobs, monitor=monitor)

    def analysed(
        words: Paradigms, grammar: GrammarFile | None, listed: dict[int, list[Form]]
    ) -> ProcessAnalysis:
        own = wishes._replace(grammar=grammar or GrammarFile(GrammarSpec()), listed=listed)
        own = own._replace(searching=searching or grammar is None)
        return _first_analysis(words, own, partial(search_in, words))

    learning = searching and not any(name in STRESS for name in names)
    stress = best_account(data, written, wishes.listed, analysed, monitor, learning=learning)
    analysis, written = stress.analysis, stress.written
    search = partial(search_in, analysis.paradigms if stress.assigner else data)
    for attempt in range(_RENAMINGS):
        analysis, stored = without_allophones(analysis, monitor) if searching else (analysis, [])
        derivations = Casebook(analysis, syllabifier(analysis.inventory))
        steering, named = analysis.steering, zip(analysis.processes, derivations.names, strict=True)
        banned = [p for p, name in named if any(own in name for own in names)]
        banned = [process for process in banned if process not in steering.given]
        if names and not banned and not attempt:
            monitor.note(f"No learned process is called {some(names)}, so that forbids nothing.")
        if not banned:
            break
        analysis = search(replace(steering, forbidden=[*steering.forbidden, *banned]))
    else:
        raise InputError(f"every analysis tried has {some(names)}.\nForbid it by its rule.")

    inventory, words = analysis.inventory, (analysis.paradigms, analysis.forms)
    strata = written.strata(inventory)
    if searching or not any(stratum.grammar.constraints for stratum in strata):
        kept = GivenConstraints.of(written, inventory)
        found = constraints_for(
            *words, analysis.processes, analysis.exceptions, given=kept, seed=seed, monitor=monitor
        )
    else:
        found = refitted(*words, strata, analysis.exceptions, seed=seed, monitor=monitor)
    heard, found = stress.restored(analysis, found)
    solution = _solution(heard, found, monitor, stress.allomorphs(heard))

    monitor.progress("testing the analysis on hidden words")
    processes, orderings = derivations.processes(), derivations.orderings()
    test = confidence.hidden_words(analysis, syllabifier(inventory), seed)
    fields = {
        "processes": processes,
        "orderings": orderings,
        "derivations": derivations.worked(orderings),
        "hidden_words": test,
        "doubts": confidence.doubts(analysis, processes, test),
        "near_ties": confidence.near_ties(analysis, syllabifier(inventory)),
        "description_length": float(sum(analysis.length)),
        "constraints": _constraints(solution, heard),
        "agreement": found.agreement,
        "settled": analysis.settled,
        "stored_allophones": stored,
        "illustrations": _illustrations(solution, processes),
    }
    return solution, with_stress_told(stress, solution, fields)


def _first_analysis(
    data: Paradigms, wishes: Wishes, search: Callable[[Steering], ProcessAnalysis]
) -> ProcessAnalysis:
    written = wishes.grammar
    given = written.processes(data.inventory)
    steering = Steering(
        wishes.listed,
        wishes.concrete,
        given,
        only_given=not wishes.searching and bool(given or not written.stratified),
        forbidden=written.forbidden_processes(data.inventory),
        exceptions=[number for word in wishes.exceptions for number in _numbers(data, word)],
    )
    affixes = written.affixes(data.labels, data.inventory)
    analysis = search(replace(steering, listed=affixes | wishes.listed))
    # A few irregular words are no reason to doubt the grammar's affixes.
    if affixes and len(analysis.exceptions) > _FEW * len(data.words):
        return min(analysis, search(steering), key=lambda one: len(one.exceptions))
    return analysis


def _illustrations(solution: Solution, processes: Sequence[FoundProcess]) -> list[Tableau]:
    """Return, for each process, its stratum's tableau for its plainest example."""
    examples = [[one.morphemes for one in process.examples] for process in processes]
    return [
        replace(one, title=f"Tableau for {processes[number].name}: {one.word}")
        for number, one in process_tableaux(solution.paradigms, solution.model, examples)
    ]


def _numbers(data: Paradigms, word: str) -> list[int]:
    """A form is only itself, and its morphemes stand for all their variants."""
    glosses = glosses_of(data, word.strip(), "exception")
    found = [i for i, own in enumerate(data.words) if data.gloss(own) in glosses]
    if not found:
        raise InputError(f'no exception "{word}", which is not a word of the data.')
    return found


def _solution(
    analysis: ProcessAnalysis, found: Stratification, monitor: Monitor, allomorphs: list[list[Form]]
) -> Solution:
    data, size = analysis.paradigms, len(analysis.inventory) + 1
    aligner = Aligner(alignment_costs(data.inventory, np.ones((size, size), bool)))
    forms = [
        [
            Underlying(one.form, one.probability, _kind(one.form, own, aligner))
            for one in analysis.open_forms.get(m, [OpenForm(analysis.forms[m], 1.0)])
        ]
        for m, own in enumerate(allomorphs)
    ]
    lexicon = lexicon_of(data, forms)
    stored = stored_whole(data, list(analysis.exceptions))
    model = LexiconModel.of(data.inventory, found.strata, lexicon, stored)

    chances = []
    for start in range(0, len(data.words), _BATCH):
        monitor.progress("deriving every word", start / len(data.words))
        words = data.words[start : start + _BATCH]
        inputs = [model.inputs([data.labels[m] for m in word.morphemes]) for word in words]
        chances.append(model.probabilities(inputs, [word.form for word in words]))
    chance = np.concatenate(chances)
    wrong = (chance <= WRONG * data.observed) & (data.observed > NOTICEABLE)
    fit = Fit(model.weights, found.objective, found.log_likelihood, found.converged)
    unfinished = None if found.converged else "the weights were still moving when the fit stopped"
    logs = np.log(np.maximum(chance, np.finfo(float).tiny))
    learned = Learned(None, fit, forms, logs, wrong, [], unfinished)
    return Solution(data, model, learned, Gaps(data, monitor).deciding(model))


def _kind(form: Form, allomorphs: list[Form], aligner: Aligner) -> Kind:
    if form in allomorphs:
        return Kind.CONCRETE
    surfacing = set()
    for allomorph in allomorphs:
        columns = zip(*aligner.align([form, allomorph]), strict=True)
        own = [(before, after) for before, after in columns if before != aligner.gap]
        surfacing |= {place for place, (before, after) in enumerate(own) if before == after}
    return Kind.COMPOSITE if len(surfacing) == len(form) else Kind.ABSTRACT


def _constraints(solution: Solution, analysis: ProcessAnalysis) -> list[InducedConstraint]:
    """Give each constraint the words whose step in its stratum would go otherwise without it."""
    data, model, irregular = solution.paradigms, solution.model, set(analysis.exceptions)
    regular = [w for i, w in enumerate(data.words) if i not in irregular and data.observed[i] > 0.5]
    regular.sort(key=lambda word: sum((analysis.forms[m] for m in word.morphemes), ()) == word.form)
    words, spell, found = regular[:_DECODED], data.inventory.spell, []
    stages = model.stages([model.inputs([data.labels[m] for m in w.morphemes])[0] for w in words])
    decided = [
        list(mapper.decided(stage)) if isinstance(mapper, ByConstraints) and words else []
        for mapper, stage in zip(model.mappers, stages, strict=True)
    ]
    for name, (tree, weight, number, k) in model.constraints.items():
        own = sorted(decided[number][k].items()) if words else []
        decides = [Decision(data.gloss(words[i]), *map(spell, pair)) for i, pair in own]
        found.append(InducedConstraint(name, str(tree), weight, decides, number + 1))
    return sorted(found, key=lambda one: (one.stratum, -one.weight))
