"""`sample`: draw nonce words from a phonotactic model."""

from itertools import islice

import numpy as np

from phonolearn.api.settings import check_between, check_jobs, check_whole
from phonolearn.api.word_lists import MAX_LENGTH
from phonolearn.errors import InputError, warn
from phonolearn.formats.files import FilePath
from phonolearn.formats.models import read_model
from phonolearn.learners.model import Model
from phonolearn.learners.phonotactics.language import Language
from phonolearn.phonology.inventory import Form
from phonolearn.report.predictions import Predictions, scored
from phonolearn.report.result import Result

MAX_COUNT = 200_000
_BATCHES = 50


def sample(
    model: FilePath | Result,
    *,
    count: int = 20,
    length: int | None = None,
    real: bool = False,
    temperature: float = 1.0,
    seed: int = 0,
) -> Predictions:
    """Draw different words that are not in the list that the model was learned from.

    Parameters
    ----------
    model
        A saved model or a result, from `phonotactics`.
    count, length
        How many words, and of how many segments. By default lengths are as common as in the data.
    real
        Allow repeats and real words, so that the draws follow the model exactly.
    temperature
        The weights are divided by it for drawing, so above 1 more of the words are ill formed.
    seed
        For the draws.
    """
    check_whole(1, MAX_COUNT, count=count)
    check_whole(1, MAX_LENGTH, length=length)
    check_between(1e-6, 1e6, temperature=temperature)
    check_jobs(seed, 1)
    learned = model.model if isinstance(model, Result) else read_model(model)
    if not isinstance(learned, Model) or not learned.words:
        raise InputError("this model has no distribution over words.\nSave one from phonotactics.")
    language = Language(learned)
    batches = language.draws(learned.weights / temperature, length, np.random.default_rng(seed))
    forms: list[Form] = []
    for batch in islice(batches, _BATCHES):
        forms += batch
        if not real:
            forms = [form for form in dict.fromkeys(forms) if form not in learned.words.counts]
        if len(forms) >= count:
            break
    if not forms:
        raise InputError(
            "every word drawn was a real one.\nRaise the temperature, or allow --real."
        )
    if len(forms) < count:
        warn(f"Only {len(forms):,} new words came up. A higher temperature would give more.")
    forms = forms[:count]
    violations = language.violations(forms)
    logs = language.log_probabilities(forms, violations, learned.weights, seed)
    settings = {"length": length, "real": real, "temperature": temperature, "seed": seed}
    return Predictions(settings, [model], scored(learned, forms, violations, logs))
