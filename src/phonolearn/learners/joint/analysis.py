"""From bare paradigms to a grammar and a lexicon: `analyse`.

The search works on near rivals, and on a sample of a large lexicon. What it finds is then checked
against the engine's best candidates, extended to every stem, and fitted exactly.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import add_by, runs
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.learners.compiling import reporting_compilation
from phonolearn.learners.joint.corpus import Corpus, Lexicon
from phonolearn.learners.joint.exceptions import excepting
from phonolearn.learners.joint.judging import Hypothesis, Judge, Listed, conceivable
from phonolearn.learners.joint.morphology import first_lexicon
from phonolearn.learners.joint.search import Search
from phonolearn.learners.joint.segmentation import Segmenter, replaced
from phonolearn.learners.joint.undecided import Gaps, Test
from phonolearn.learners.maxlex.pool import Pool
from phonolearn.learners.maxlex.search import WRONG, Learned
from phonolearn.learners.model import Model, Morpheme, Underlying
from phonolearn.learners.newton import fit_weights
from phonolearn.learners.objective import Likelihood, Prior
from phonolearn.learners.paradigms import Paradigms
from phonolearn.phonology.inventory import Form

MAX_SEARCHED = 600
VARIANCE = 1000.0
_DECODINGS, _CLOSE, _TIED, _MAX_TIED = 8, 4, 3.0, 5
_SIGNIFICANT = 7.0


class Start(NamedTuple):
    """What the user has settled."""

    listed: Listed
    concrete: bool
    grammar: Grammar
    priors: dict[str, tuple[float, float]]
    """The mean and variance of any constraints that have their own."""


class NearTie(NamedTuple):
    """Another lexicon, whose description is only `longer` nats."""

    longer: float
    forms: dict[str, Form]
    test: Test | None


@dataclass(frozen=True, eq=False)
class Analysis:
    paradigms: Paradigms
    """With the boundaries found."""
    model: Model
    learned: Learned
    length: float
    near_ties: list[NearTie]
    undetermined: dict[str, Test]


def analyse(data: Paradigms, start: Start, progress: Callable[[str], None]) -> Analysis:
    with reporting_compilation(progress):
        return _analyse(Corpus(data), start, progress)


def _analyse(whole: Corpus, start: Start, progress: Callable[[str], None]) -> Analysis:
    progress("finding the morphemes")
    data, listed, corpus = whole.paradigms, start.listed, whole
    lexicon, kept = first_lexicon(whole, listed), list(range(len(data.labels)))
    if len(data.words) > MAX_SEARCHED:
        # Stems that alternate say the most about the grammar, and may be rare.
        edits = add_by(whole.pivots + 1, whole.align(lexicon).costs, len(lexicon) + 1)[1:]
        kind = (edits > 0).astype(int)
        corpus, kept = whole.sample(np.bincount(kind)[kind] ** -0.75, MAX_SEARCHED)
    own = {i: listed[m] for i, m in enumerate(kept) if m in listed}
    judge = Judge(corpus, own, start.grammar)
    search = Search(judge, progress, concrete=start.concrete)
    found = search.run(tuple(lexicon[m] for m in kept))
    rivals = [one for one in search.ranked[1:] if one.length < found.length + _TIED][:_MAX_TIED]
    progress("looking for exceptions")
    best = _decoded(judge, excepting(judge, found))
    lexicon = replaced(lexicon, dict(zip(kept, best.lexicon, strict=True)))
    if corpus is not whole:
        progress("extending the analysis to every stem")
        lexicon = Segmenter(whole, {*kept, *listed}).restemmed(lexicon, None)
        extended = replace(best, lexicon=lexicon, alignment=whole.align(lexicon))
        lexicon = judge.on(whole, listed).best_forms(extended)

    progress("fitting the weights")
    segmented = whole.segmented(lexicon, whole.align(lexicon))
    excepted = {
        corpus.paradigms.gloss(corpus.paradigms.words[i]) for i in judge.excepted.nonzero()[0]
    }
    model, learned = _fitted(segmented, lexicon, _model(judge, best), start, excepted)
    progress("finding what the data leave open")
    gaps, ties = Gaps(whole), []
    for one in rivals:
        pairs = zip(corpus.paradigms.labels, one.lexicon, best.lexicon, strict=True)
        forms = {label: form for label, form, ours in pairs if form != ours}
        test = gaps.between(model, _model(judge, one))
        ties.append(NearTie(one.length - found.length, forms, test))
    opened = {} if start.concrete else gaps.open_stems(model, list(listed))
    entries = {
        label: model.lexicon[label]._replace(forms=own) for label, (own, _) in opened.items()
    }
    model = replace(model, lexicon=model.lexicon | entries)
    tests = {label: test for label, (_, test) in opened.items()}
    return Analysis(segmented, model, learned, best.length, ties, tests)


def _model(judge: Judge, hypothesis: Hypothesis) -> Model:
    """Return a hypothesis as a model, with the weights that the search gave it."""
    data, (patterns, weights, _) = judge.corpus.paradigms, hypothesis.grammar
    entries = {
        label: Morpheme([Underlying(form)], bool(stem))
        for label, form, stem in zip(data.labels, hypothesis.lexicon, data.is_stem, strict=True)
    }
    grammar = judge.vocabulary.grammar(patterns, hypothesis.gen.rules)
    return Model(data.inventory, grammar, None, weights, entries)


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


def _fitted(
    data: Paradigms, lexicon: Lexicon, rough: Model, start: Start, excepted: set[str]
) -> tuple[Model, Learned]:
    """Fit the weights exactly, to the words that GEN can derive and that are not `excepted`."""
    grammar, corpus = rough.grammar, Corpus(data)
    moments = [start.priors.get(name, (0, VARIANCE)) for name in grammar.constraints]
    prior = Prior(*np.array(moments, np.float64).reshape(-1, 2).T)
    mappings = Mappings(Transducer(grammar, data.inventory))
    ratios = mappings.ratios(mappings.add(corpus.inputs(lexicon), data.surface.segments))
    regular = np.array([data.gloss(word) not in excepted for word in data.words])
    rows = np.flatnonzero((ratios.offset > IMPOSSIBLE / 2) & regular)
    fit = fit_weights(
        Likelihood(ratios.take(rows), rows, corpus.weights[rows]), prior, rough.weights
    )
    logs = ratios.at(fit.weights)
    pool = Pool(data, conceivable(data.inventory), {m: [form] for m, form in enumerate(lexicon)})
    forms = [[Underlying(f, 1.0, kind)] for f, kind in zip(pool.forms, pool.kinds, strict=True)]
    unfinished = None if fit.converged else "the weights were still moving when the fit stopped"
    learned = Learned(None, fit, forms, logs, np.exp(logs) <= WRONG * data.observed, [], unfinished)
    entries = dict(zip(data.labels, map(Morpheme, forms, data.is_stem.tolist()), strict=True))
    listed = _exceptions(data, learned)
    return Model(data.inventory, grammar, prior, fit.weights, entries, exceptions=listed), learned


def _exceptions(data: Paradigms, learned: Learned) -> dict[str, list[tuple[Form, float]]]:
    """List the cells whose main form is wrong, or whose counts are far from the grammar's rates."""
    surprise = data.counts * (np.log(data.observed) - learned.word_logs)
    unlike = (surprise > _SIGNIFICANT) & (data.observed - np.exp(learned.word_logs) > 0.05)
    failing = unlike | learned.wrong & (data.observed >= 0.5)
    failed = {data.words[i].morphemes for i in np.flatnonzero(failing)}
    listed: dict[str, dict[Form, float]] = {}
    for word, share in zip(data.words, data.observed.tolist(), strict=True):
        if word.morphemes in failed:
            listed.setdefault(data.gloss(word), {})[word.form] = share
    return {gloss: sorted(own.items(), key=lambda pair: -pair[1]) for gloss, own in listed.items()}
