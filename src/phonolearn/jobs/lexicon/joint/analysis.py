"""From bare paradigms to a grammar and a lexicon: `analyse`.

The search works on near rivals, and on a sample of a large lexicon. What it finds is then checked
against the engine's best candidates, extended to every stem, and fitted exactly.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from phonolearn.arrays import add_by, runs
from phonolearn.compiling import reporting_compilation
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import some
from phonolearn.jobs.lexicon.entries import Decision, InducedConstraint, NearTie
from phonolearn.jobs.lexicon.findings import Solution
from phonolearn.jobs.lexicon.joint.copying import reduplicants
from phonolearn.jobs.lexicon.joint.corpus import AlignedCorpus, Lexicon
from phonolearn.jobs.lexicon.joint.exceptions import excepting
from phonolearn.jobs.lexicon.joint.final import MAX_SEARCHED, fitted
from phonolearn.jobs.lexicon.joint.induction import Induced
from phonolearn.jobs.lexicon.joint.judging import Hypothesis, Judge, Listed
from phonolearn.jobs.lexicon.joint.morphology import first_lexicon
from phonolearn.jobs.lexicon.joint.search import JointSearch
from phonolearn.jobs.lexicon.joint.segmentation import BoundaryFinder, replaced
from phonolearn.jobs.lexicon.undecided import Gaps
from phonolearn.models.lexicon import LexiconModel, Morpheme, Underlying
from phonolearn.models.prior import Prior
from phonolearn.monitor import Monitor

VARIANCE = 1000.0
_DECODINGS, _CLOSE, _TIED, _MAX_TIED = 8, 4, 3.0, 5
_MAX_RIVALS, _ABLATED = 400_000, 10_000


class Start(NamedTuple):
    """What the user has settled."""

    listed: Listed
    concrete: bool
    grammar: Grammar
    priors: dict[str, tuple[float, float]]
    """The mean and variance of any constraints that have their own."""


def analyse(data: Paradigms, start: Start, monitor: Monitor) -> tuple[Solution, dict[str, Any]]:
    """Also returns the fields that an `InducedResult` adds."""
    with reporting_compilation(monitor):
        return _analyse(AlignedCorpus(data), start, monitor)


def _analyse(
    whole: AlignedCorpus, start: Start, monitor: Monitor
) -> tuple[Solution, dict[str, Any]]:
    monitor.progress("finding the morphemes")
    data, corpus, copying = whole.paradigms, whole, reduplicants(whole.paradigms)
    listed = {affix: [form] for affix, form in copying.items()} | dict(start.listed)
    if copying:
        monitor.note(
            f"Reduplication, which cannot be learned: {some(data.labels[m] for m in copying)}. "
            "These words are listed as exceptions, and new ones will be predicted with no copy."
        )
    lexicon, kept = first_lexicon(whole, listed), list(range(len(data.labels)))
    if len(data.words) > MAX_SEARCHED:
        # Stems that alternate say the most about the grammar, and may be rare.
        edits = add_by(whole.pivots + 1, whole.align(lexicon).costs, len(lexicon) + 1)[1:]
        kind = (edits > 0).astype(int)
        corpus, kept = whole.sample(np.bincount(kind)[kind] ** -0.75, MAX_SEARCHED)
    judge = Judge(corpus, _renumbered(listed, kept), start.grammar)
    search = JointSearch(judge, monitor.progress, concrete=start.concrete)
    found = search.run(tuple(lexicon[m] for m in kept))
    rivals = [one for one in search.ranked[1:] if one.length < found.length + _TIED][:_MAX_TIED]
    others = [_model(judge, one) for one in rivals]
    lexicon = replaced(lexicon, dict(zip(kept, found.lexicon, strict=True)))
    if corpus is whole:
        monitor.progress("looking for exceptions")
        best = _decoded(judge, excepting(judge, found))
        lexicon = best.lexicon
    else:
        monitor.progress("extending the analysis to every stem")
        lexicon = BoundaryFinder(whole, {*kept, *listed}).restemmed(lexicon, None)
        judge, best, lexicon = _extended(judge, found, judge.on(whole, listed), lexicon)

    monitor.progress("fitting the weights")
    segmented = whole.segmented(lexicon, whole.align(lexicon))
    excepted = judge.excepted if corpus is whole else whole.copies
    rough = _model(judge, best)
    moments = [start.priors.get(name, (0, VARIANCE)) for name in rough.grammar.constraints]
    prior = Prior(*np.array(moments, np.float64).reshape(-1, 2).T)
    model, learned = fitted(segmented, lexicon, rough, prior, excepted)
    gaps, ties, spell = Gaps(data, monitor), [], data.inventory.spell
    for one, other in zip(rivals, others, strict=True):
        pairs = zip(other.lexicon, one.lexicon, found.lexicon, strict=True)
        forms = {label: spell(form) for label, form, ours in pairs if form != ours}
        ties.append(NearTie(one.length - found.length, forms, gaps.between(model, other)))
    undetermined: dict[str, Decision] = {}
    if not start.concrete:
        model, undetermined = gaps.left_open(model, listed)
    solution = Solution(segmented, model, learned, undetermined)
    more = {"description_length": best.length, "near_ties": ties}
    return solution, more | {"constraints": _ablations(solution, monitor)}


def _ablations(solution: Solution, monitor: Monitor) -> list[InducedConstraint]:
    """Find the words that each constraint decides, by deriving them without it."""
    data, model, learned, _ = solution
    right = np.flatnonzero(~learned.wrong & (data.observed > 0.5))
    words = [data.words[i] for i in right[:: 1 + len(right) * len(model.weights) // _ABLATED]]
    inputs = [model.inputs([data.labels[m] for m in word.morphemes])[0] for word in words]
    spell, found = data.inventory.spell, []
    for k, (name, tree) in enumerate(model.grammar.constraints.items()):
        monitor.progress("finding what each constraint decides", k / len(model.weights))
        others = model.weights.copy()
        others[k] = 0
        decides = [
            Decision(data.gloss(word), spell(word.form), spell(winner))
            for word, winner in zip(words, model.winners(inputs, others), strict=True)
            if winner != word.form
        ]
        found.append(InducedConstraint(name, str(tree), float(model.weights[k]), decides))
    return sorted(found, key=lambda one: -one.weight)


def _renumbered(listed: Listed, kept: list[int]) -> Listed:
    return {i: listed[m] for i, m in enumerate(kept) if m in listed}


def _extended(
    judge: Judge, found: Hypothesis, everything: Judge, lexicon: Lexicon
) -> tuple[Judge, Hypothesis, Lexicon]:
    """Regrow the grammar on as large a fair sample as memory allows, and refit all the stems."""
    whole = everything.corpus

    def refitted(lexicon: Lexicon, one: Hypothesis) -> Lexicon:
        return everything.best_forms(replace(one, lexicon=lexicon, alignment=whole.align(lexicon)))

    lexicon = refitted(lexicon, found)
    size = len(judge.corpus.pivots) * _MAX_RIVALS // (judge.table(found).rivals + 1)
    corpus, kept = whole.sample(np.ones(len(lexicon)), max(size, MAX_SEARCHED))
    judge = judge.on(corpus, _renumbered(everything.listed, kept))
    trials = [
        judge.evaluate(tuple(lexicon[m] for m in kept), s) for s in (found.grammar, Induced())
    ]
    best = _decoded(judge, min(trials, key=lambda one: one.length))
    return judge, best, refitted(lexicon, best)


def _model(judge: Judge, hypothesis: Hypothesis) -> LexiconModel:
    """Return a hypothesis as a model, with the weights that the search gave it."""
    data, (patterns, weights, _) = judge.corpus.paradigms, hypothesis.grammar
    entries = {
        label: Morpheme([Underlying(form)], bool(stem))
        for label, form, stem in zip(data.labels, hypothesis.lexicon, data.is_stem, strict=True)
    }
    grammar = judge.vocabulary.grammar(patterns, hypothesis.gen.rules)
    return LexiconModel(data.inventory, grammar, None, weights, entries)


def _decoded(judge: Judge, best: Hypothesis) -> Hypothesis:
    """Add the far rivals that the engine prefers, and regrow, until it prefers none."""
    for _ in range(_DECODINGS if best.grammar.patterns else 0):
        model = _model(judge, best)
        found = best_candidates(model.transducer, best.alignment.inputs, model.weights, 3)
        costs = found.violations @ model.weights
        close = costs < costs[runs(found.input)[:-1]][found.input] + _CLOSE
        if not judge.add_rivals(found.input[close], found.outputs.take(close.nonzero()[0])):
            break
        before, best = best, judge.evaluate(best.lexicon, best.grammar)
        if best.length < before.length + 0.3 and best.grammar.patterns == before.grammar.patterns:
            break
    return best
