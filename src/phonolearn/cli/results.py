"""The commands that apply or rerun what has been learned: predict, sample and reproduce."""

from pathlib import Path

import phonolearn
from phonolearn.cli.console import Progress
from phonolearn.cli.output import Json, Output, Plot, Report, Tables


def predict(
    model: Path,
    items: Path,
    /,
    *,
    temperature: float = 1.0,
    samples: int | None = None,
    seed: int = 0,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
) -> None:
    """Apply a saved model to new items.

    Example: phonolearn predict model.json new_words.tsv

    Parameters
    ----------
    model
        A file written by --save.
    items
        A list of words to score, a table with a morphemes column to inflect, or tableaux.
    temperature
        Divide the weights by this; above 1, choices are more even. With noise, multiply the noise.
    samples
        Evaluations of each tableau, for a model with noise.
    seed
        Seed for that noise.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.predict(**options))


def sample(
    model: Path,
    /,
    *,
    count: int = 20,
    length: int | None = None,
    real: bool = False,
    temperature: float = 1.0,
    json: Json = False,
    tables: Tables = None,
    seed: int = 0,
) -> None:
    """Draw nonce words from a phonotactic model.

    Example: phonolearn sample model.json --count 40 --length 5

    Parameters
    ----------
    model
        A file written by phonotactics --save.
    count
        How many words.
    length
        Their number of segments. By default, lengths are as common as in the data.
    real
        Allow repeats and real words, so that the draws follow the model exactly.
    temperature
        Divide the weights by this; above 1, more of the words are ill formed.
    seed
        Seed for the draws.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.sample(**options))


def reproduce(
    paper: str,
    /,
    *,
    runs: int = 20,
    shepard: Path | None = None,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
    seed: int = 0,
    jobs: int = -1,
) -> None:
    """Rerun a paper, with the published figures beside ours.

    Example: phonolearn reproduce klamath

    Parameters
    ----------
    paper
        klamath, for O'Hara (2017); or simplicity, for Moreton (2010).
    runs
        For simplicity: runs in each condition.
    shepard
        For simplicity: eight words that cross three features, in the order 000, 001, 010 and so on.
    seed
        Seed for the random numbers.
    jobs
        Threads to use; -1 for all cores.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.reproduce(**options, progress=Progress()))
