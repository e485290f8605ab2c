"""MaxLex under the user's grammar, from finding the morphs to what is left open: `fit_lexicon`."""

from functools import partial

from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError
from phonolearn.formats.grammars import GrammarFile
from phonolearn.formats.transcriptions import Transcriptions
from phonolearn.jobs.lexicon.checks import check_grammar, check_reachable
from phonolearn.jobs.lexicon.findings import Solution
from phonolearn.jobs.lexicon.maxlex.search import Learned, learn
from phonolearn.jobs.lexicon.undecided import Gaps
from phonolearn.models.lexicon import LexiconModel, lexicon_of
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form

_FEW = 0.25


def fit_lexicon(
    data: Paradigms,
    column: Transcriptions,
    written: GrammarFile,
    listed: dict[int, list[Form]],
    *,
    concrete: bool,
    seed: int,
    jobs: int,
    monitor: Monitor,
) -> Solution:
    """`column` has the words as they were typed, with any syllable breaks."""
    inventory, excepting = data.inventory, written.spec.lexicon.exceptions
    grammar, prior = written.build(inventory)
    if not grammar.constraints:
        raise InputError(
            f"{written.name} has no constraints.\nList some, or leave out the grammar."
        )
    transducer = Transducer(grammar, inventory)
    check_grammar(grammar, transducer, data, monitor)
    if grammar.sees_syllables:
        column.check_syllables(inventory, transducer.syllabifier)

    fit = partial(learn, concrete=concrete, seed=seed, jobs=jobs, monitor=monitor)
    attempts, fits = [listed], []
    if usual := written.affixes(data.labels, inventory):
        attempts.insert(0, usual | listed)
    for fixed in attempts:
        monitor.progress("finding the morphemes")
        for marked in _segmentations(data, fixed, transducer):
            counted = marked.by_cell() if excepting else marked
            fits.append((marked, fit(counted, transducer, prior, fixed)))
        # A few irregular words are no reason to doubt the affixes.
        if any(_irregular(marked, learned) < _FEW for marked, learned in fits):
            break
    data, learned = min(fits, key=lambda pair: round(pair[1].fit.objective, 3))
    entries = lexicon_of(data, learned.lexicon)
    model = LexiconModel(inventory, grammar, prior, learned.fit.weights, entries)
    if excepting:
        from phonolearn.jobs.lexicon.irregular import with_exceptions

        model, learned = with_exceptions(data, model, prior, learned)
    else:
        check_reachable(data, model, learned.word_logs)
    if learned.unfinished:
        monitor.note(
            f"The search did not converge: {learned.unfinished}. A better analysis may exist."
        )
    if concrete:
        return Solution(data, model, learned, {})
    model, undetermined = Gaps(data, monitor).left_open(model, listed)
    return Solution(data, model, learned, undetermined)


def _segmentations(
    data: Paradigms, fixed: dict[int, list[Form]], transducer: Transducer
) -> list[Paradigms]:
    if all(word.marked for word in data.words):
        return [data]
    from phonolearn.jobs.lexicon.processes.morphology import segmentations

    return segmentations(data, fixed, transducer.gen.edits)


def _irregular(data: Paradigms, learned: Learned) -> float:
    """Return the proportion of the cells that come out wrong."""
    return float(data.observed @ learned.wrong / data.observed.sum())
