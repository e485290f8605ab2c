"""`sample`: draw nonce words from a phonotactic model."""

from itertools import islice
from typing import Annotated

import numpy as np

from phonolearn.compiling import reporting_compilation
from phonolearn.errors import InputError
from phonolearn.formats.models import read_model
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.phonotactics.language import Language
from phonolearn.jobs.phonotactics.scores import in_distribution
from phonolearn.jobs.phonotactics.word_lists import MAX_LENGTH
from phonolearn.jobs.predict.result import Predictions
from phonolearn.models.any import HasModel
from phonolearn.models.notated import PhonotacticModel
from phonolearn.phonology.inventory import Form

MAX_COUNT = 200_000
_BATCHES = 50


@command(outputs.tables())
def sample(
    model: Annotated[AnyFile | HasModel, Option("A model that phonotactics has saved.")],
    *,
    count: Annotated[int, Option("How many words.", 1, MAX_COUNT)] = 20,
    length: Annotated[
        int | None,
        Option("Their number of segments. By default, lengths follow the data.", 1, MAX_LENGTH),
    ] = None,
    real: Annotated[
        bool, Option("Allow repeats and real words, so that the draws follow the model exactly.")
    ] = False,
    temperature: Annotated[
        float, Option("Divide the weights by this; above 1, more words are ill formed.", 1e-6, 1e6)
    ] = 1.0,
    seed: options.Seed = 0,
    progress: options.Progress = None,
) -> Predictions:
    """Draw different words that are not in the list that the model was learned from.

    The model may also be the result of `phonotactics`.
    """
    monitor = options.monitor_of(progress)
    reader = Reader(monitor)
    learned = read_model(reader, model)
    if not isinstance(learned, PhonotacticModel):
        raise InputError("this model has no distribution over words.\nSave one from phonotactics.")
    forms: list[Form] = []
    with reporting_compilation(monitor):
        language, rng = Language(learned), np.random.default_rng(seed)
        for batch in islice(language.draws(temperature, length, rng), _BATCHES):
            forms += batch
            if not real:
                forms = [form for form in dict.fromkeys(forms) if form not in learned.counts]
            if len(forms) >= count:
                break
            monitor.progress("drawing words", len(forms) / count)
        if not forms:
            raise InputError(
                "every word drawn was a real one.\nRaise the temperature, or allow --real."
            )
        if len(forms) < count:
            monitor.note(
                f"Only {len(forms):,} new words came up. A higher temperature would give more."
            )
        forms = forms[:count]
        items = in_distribution(learned, language, forms, seed, monitor)
    return Predictions(
        settings={"length": length, "real": real, "temperature": temperature, "seed": seed},
        reading=reader.reading,
        items=items,
    )
