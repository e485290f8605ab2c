"""The exact fit to one form for each morpheme, with the irregular words stored whole: `fitted`.

A learned grammar ends here, and so does a rerun of it once it has been saved (`refitted`).
"""

from dataclasses import replace

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.lexicon.joint.corpus import AlignedCorpus, Lexicon
from phonolearn.jobs.lexicon.joint.judging import conceivable
from phonolearn.jobs.lexicon.maxlex.hypotheses import Hypotheses
from phonolearn.jobs.lexicon.maxlex.search import WRONG, Learned
from phonolearn.models.lexicon import LexiconModel, Morpheme, Underlying
from phonolearn.models.prior import Prior
from phonolearn.phonology.inventory import Form
from phonolearn.weights.newton import fit_weights
from phonolearn.weights.objective import Likelihood

MAX_SEARCHED = 600
"""In a table with more words, irregular ones are noise that the weights must allow for."""
_SIGNIFICANT, _NOTICEABLE = 7.0, 0.05


def refitted(
    data: Paradigms, rough: LexiconModel, prior: Prior, found: Learned
) -> tuple[LexiconModel, Learned]:
    """Keep the likeliest of the forms that MaxLex `found` for each morpheme."""
    lexicon, corpus = tuple(forms[0].form for forms in found.lexicon), AlignedCorpus(data)
    excepted = corpus.copies
    if len(data.words) <= MAX_SEARCHED:
        mappings = Mappings(rough.transducer)
        ratios = mappings.ratios(mappings.add(corpus.inputs(lexicon), data.surface.segments))
        wrong = np.exp(ratios.at(rough.weights)) <= WRONG * data.observed
        excepted = excepted | (wrong & (data.observed == 1))
    model, learned = fitted(data, lexicon, rough, prior, excepted)
    # The rival analyses were scored with no word set aside.
    contests = [] if model.exceptions else found.contests
    unfinished = learned.unfinished or found.unfinished
    return model, replace(
        learned, phonotactic=found.phonotactic, contests=contests, unfinished=unfinished
    )


def fitted(
    data: Paradigms, lexicon: Lexicon, rough: LexiconModel, prior: Prior, excepted: Bools
) -> tuple[LexiconModel, Learned]:
    """Fit the weights exactly, to the words that GEN can derive and that are not `excepted`."""
    grammar, corpus = rough.grammar, AlignedCorpus(data)
    mappings = Mappings(Transducer(grammar, data.inventory))
    ratios = mappings.ratios(mappings.add(corpus.inputs(lexicon), data.surface.segments))
    rows = np.flatnonzero((ratios.offset > IMPOSSIBLE / 2) & ~excepted)
    fit = fit_weights(
        Likelihood(ratios.take(rows), rows, corpus.weights[rows]), prior, rough.weights
    )
    logs = ratios.at(fit.weights)
    pool = Hypotheses(
        data, conceivable(data.inventory), {m: [form] for m, form in enumerate(lexicon)}
    )
    forms = [[Underlying(f, 1.0, kind)] for f, kind in zip(pool.forms, pool.kinds, strict=True)]
    unfinished = None if fit.converged else "the weights were still moving when the fit stopped"
    wrong = (np.exp(logs) <= WRONG * data.observed) & (data.observed > _NOTICEABLE)
    learned = Learned(None, fit, forms, logs, wrong, [], unfinished)
    entries = dict(zip(data.labels, map(Morpheme, forms, data.is_stem.tolist()), strict=True))
    listed = _exceptions(data, learned)
    return LexiconModel(
        data.inventory, grammar, prior, fit.weights, entries, exceptions=listed
    ), learned


def _exceptions(data: Paradigms, learned: Learned) -> dict[str, list[tuple[Form, float]]]:
    """List the cells whose main form is wrong, or whose counts are far from the grammar's rates."""
    surprise = data.counts * (np.log(data.observed) - learned.word_logs)
    unlike = (surprise > _SIGNIFICANT) & (data.observed - np.exp(learned.word_logs) > _NOTICEABLE)
    failing = unlike | learned.wrong & (data.observed >= 0.5)
    failed = {data.words[i].morphemes for i in np.flatnonzero(failing)}
    listed: dict[str, dict[Form, float]] = {}
    for word, share in zip(data.words, data.observed.tolist(), strict=True):
        if word.morphemes in failed:
            listed.setdefault(data.gloss(word), {})[word.form] = share
    return {gloss: sorted(own.items(), key=lambda pair: -pair[1]) for gloss, own in listed.items()}
