"""From bare paradigms to a grammar and a lexicon: `analyse`.

The search works on near rivals, and on a sample of a large lexicon. What it finds is then checked
against the engine's best candidates, extended to every stem, and fitted exactly.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, add_by
from phonolearn.constraints.tree import Feature, Segment
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.learners.joint.corpus import Corpus, Lexicon
from phonolearn.learners.joint.costs import COSTS
from phonolearn.learners.joint.morphology import first_lexicon
from phonolearn.learners.joint.search import Hypothesis, Search, conceivable
from phonolearn.learners.joint.segmentation import Segmenter, replaced
from phonolearn.learners.maxlex.pool import Pool
from phonolearn.learners.maxlex.search import WRONG, Learned
from phonolearn.learners.model import Model, Morpheme, Underlying
from phonolearn.learners.newton import fit_weights
from phonolearn.learners.objective import Likelihood, Prior
from phonolearn.learners.paradigms import Paradigms
from phonolearn.phonology.inventory import Form

MAX_SEARCHED = 600
_DECODINGS, _TIED, _MAX_TIED = 8, 3.0, 5
_ONSETS = ((Segment((Feature("C"),)),),)


class NearTie(NamedTuple):
    """Another lexicon whose description is only `longer` nats."""

    longer: float
    forms: dict[int, Form]


@dataclass(frozen=True, eq=False)
class Analysis:
    paradigms: Paradigms
    """With the boundaries found."""
    model: Model
    learned: Learned
    length: float
    near_ties: list[NearTie]


def analyse(
    data: Paradigms, listed: Mapping[int, Sequence[Form]], progress: Callable[[str], None]
) -> Analysis:
    progress("finding the morphemes")
    whole = corpus = Corpus(data)
    lexicon, kept = first_lexicon(whole, listed), list(range(len(data.labels)))
    if large := len(data.words) > MAX_SEARCHED:
        # Stems that alternate say the most about the grammar, and may be rare.
        edited = add_by(whole.pivots + 1, whole.align(lexicon).costs, len(lexicon) + 1)[1:] > 0
        corpus, kept = whole.sample(
            1 / np.bincount(edited)[edited.astype(int)] ** 0.75, MAX_SEARCHED
        )
    search = Search(
        corpus, {i: listed[m] for i, m in enumerate(kept) if m in listed}, progress, sampled=large
    )
    best = _decoded(search, search.run(tuple(lexicon[m] for m in kept)))
    found = dict(zip(kept, best.lexicon, strict=True))

    lexicon = replaced(lexicon, found)
    if large:
        progress("extending the analysis to every stem")
        lexicon = Segmenter(whole, {*kept, *listed}).restemmed(lexicon, None)
        lexicon = search.on(whole, listed).best_forms(
            replace(best, lexicon=lexicon, alignment=whole.align(lexicon))
        )
    progress("fitting the weights")
    ties = [
        NearTie(
            one.length - search.best.length,
            {kept[i]: form for i, form in enumerate(one.lexicon) if form != best.lexicon[i]},
        )
        for one in sorted(search.tried.values(), key=lambda one: one.length)
        if one.lexicon != best.lexicon and one.length < search.best.length + _TIED
    ]
    segmented = whole.segmented(lexicon, whole.align(lexicon))
    model, learned = _fitted(segmented, lexicon, _grammar(search, best), best.grammar.weights)
    return Analysis(segmented, model, learned, best.length, ties[:_MAX_TIED])


def _grammar(search: Search, hypothesis: Hypothesis) -> Grammar:
    vocabulary, constraints = search.vocabulary, {}
    for pattern in hypothesis.grammar.patterns:
        tree = vocabulary.tree(pattern)
        name = vocabulary.familiar.get(pattern, ("", 0))[0] or str(tree)
        constraints[name + "′" * (name in constraints)] = tree
    return Grammar(constraints, hypothesis.gen.rules, _ONSETS)


def _decoded(search: Search, best: Hypothesis) -> Hypothesis:
    """Add the far rivals that the engine prefers, and regrow, until it prefers none."""
    for _ in range(_DECODINGS if best.grammar.patterns else 0):
        transducer = Transducer(_grammar(search, best), search.vocabulary.inventory)
        found = best_candidates(transducer, best.alignment.inputs, best.grammar.weights, 3)
        costs = found.violations @ best.grammar.weights
        close = (
            costs
            < np.minimum.reduceat(costs, np.unique(found.input, return_index=True)[1])[found.input]
            + 4
        )
        if not search.add_rivals(found.input[close], found.outputs.take(close.nonzero()[0])):
            break
        before, best = best, search.evaluate(best.lexicon, best.grammar)
        if best.length < before.length + 0.3 and best.grammar.patterns == before.grammar.patterns:
            break
    return best


def _fitted(
    data: Paradigms, lexicon: Lexicon, grammar: Grammar, start: Floats
) -> tuple[Model, Learned]:
    """Fit the weights exactly, to the words that GEN can derive."""
    prior = Prior(np.zeros(len(start)), np.full(len(start), COSTS.misfit / COSTS.precision))
    mappings = Mappings(Transducer(grammar, data.inventory))
    ratios = mappings.ratios(mappings.add(Corpus(data).inputs(lexicon), data.surface.segments))
    possible = np.flatnonzero(ratios.offset > IMPOSSIBLE / 2)
    fit = fit_weights(
        Likelihood(ratios.take(possible), possible, data.counts[possible]), prior, start
    )
    logs = ratios.at(fit.weights)
    pool = Pool(data, conceivable(data.inventory), {m: [form] for m, form in enumerate(lexicon)})
    forms = [
        [Underlying(form, 1.0, kind)] for form, kind in zip(pool.forms, pool.kinds, strict=True)
    ]
    unfinished = (
        None if fit.converged else "the weights were still moving when the optimiser stopped"
    )
    learned = Learned(None, fit, forms, logs, np.exp(logs) <= WRONG * data.observed, [], unfinished)
    entries = dict(zip(data.labels, map(Morpheme, forms, data.is_stem.tolist()), strict=True))
    return Model(
        data.inventory, grammar, prior, fit.weights, entries, exceptions=_exceptions(data, learned)
    ), learned


def _exceptions(data: Paradigms, learned: Learned) -> dict[str, list[tuple[Form, float]]]:
    """List the cells with a wrong word, unless the grammar gives them the commonest variant."""
    failed = {
        data.words[i].morphemes for i in np.flatnonzero(learned.wrong & (data.observed >= 0.5))
    }
    listed: dict[str, dict[Form, float]] = {}
    for word, share in zip(data.words, data.observed.tolist(), strict=True):
        if word.morphemes in failed:
            listed.setdefault(data.gloss(word), {})[word.form] = share
    return {gloss: sorted(own.items(), key=lambda pair: -pair[1]) for gloss, own in listed.items()}
