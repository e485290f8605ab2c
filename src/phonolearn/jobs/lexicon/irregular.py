"""One form for each morpheme, with the irregular words stored whole: `with_exceptions`.

A grammar file with constraints and no processes asks for this with `exceptions = true`.
"""

from dataclasses import replace

import numpy as np

from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings
from phonolearn.jobs.lexicon.maxlex.search import WRONG, Learned
from phonolearn.jobs.lexicon.strata.weighting import fitted
from phonolearn.models.lexicon import LexiconModel, joined
from phonolearn.models.prior import Prior
from phonolearn.phonology.inventory import Form

MAX_SEARCHED = 600
"""In a table with more words, irregular ones are noise that the weights must allow for."""
NOTICEABLE = 0.05
_SIGNIFICANT = 7.0


def with_exceptions(
    data: Paradigms, rough: LexiconModel, prior: Prior, found: Learned
) -> tuple[LexiconModel, Learned]:
    """Keep the likeliest of the forms that MaxLex `found`, and fit the weights to those."""
    forms = [[own[0]._replace(probability=1.0)] for own in found.lexicon]
    entries = zip(rough.lexicon.items(), forms, strict=True)
    model = replace(rough, lexicon={label: m._replace(forms=own) for (label, m), own in entries})
    inputs = [model.inputs([data.labels[m] for m in word.morphemes])[0] for word in data.words]
    mappings = Mappings(rough.transducer)
    ratios = mappings.ratios(mappings.add(joined(inputs), data.surface.segments))

    regular = ratios.offset > IMPOSSIBLE / 2
    if len(data.words) <= MAX_SEARCHED:
        regular &= (np.exp(ratios.at(rough.weights)) > WRONG) | (data.observed < 1)
    fit = fitted(ratios, data.by_cell().counts * regular, prior, rough.weights)
    logs = ratios.at(fit.weights)
    wrong = (np.exp(logs) <= WRONG * data.observed) & (data.observed > NOTICEABLE)
    unfinished = None if fit.converged else "the weights were still moving when the fit stopped"
    learned = Learned(
        found.phonotactic, fit, forms, logs, wrong, [], unfinished or found.unfinished
    )
    stored = _exceptions(data, learned)
    # The rival analyses were scored with no word set aside.
    learned = replace(learned, contests=[] if stored else found.contests)
    return replace(model, weights=fit.weights, exceptions=stored), learned


def stored_whole(data: Paradigms, words: list[int]) -> dict[str, list[tuple[Form, float]]]:
    """Return all the variants of these words' cells, the commonest first."""
    cells = {data.words[i].morphemes for i in words}
    listed: dict[str, dict[Form, float]] = {}
    for word, share in zip(data.words, data.observed.tolist(), strict=True):
        if word.morphemes in cells:
            listed.setdefault(data.gloss(word), {})[word.form] = share
    return {gloss: sorted(own.items(), key=lambda pair: -pair[1]) for gloss, own in listed.items()}


def _exceptions(data: Paradigms, learned: Learned) -> dict[str, list[tuple[Form, float]]]:
    """List the cells whose main form is wrong, or whose counts are far from the grammar's rates."""
    surprise = data.counts * (np.log(data.observed) - learned.word_logs)
    unlike = (surprise > _SIGNIFICANT) & (data.observed - np.exp(learned.word_logs) > NOTICEABLE)
    failing = unlike | learned.wrong & (data.observed >= 0.5)
    return stored_whole(data, np.flatnonzero(failing).tolist())
