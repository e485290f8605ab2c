"""The commands around the learners: sweep, inspect and examples."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import phonolearn
from phonolearn.cli.console import Progress
from phonolearn.cli.output import Json, Labels, Output, Report


def sweep(
    plan: Path,
    /,
    *,
    tables: Annotated[Path | None, Parameter(name=["--tables", "--out"])] = None,
    keep: Path | None = None,
    cluster: str | None = None,
    full: bool = False,
    json: Json = False,
    report: Report = None,
    jobs: int = -1,
) -> None:
    """Run a learner over seeds, conditions and settings, into one tidy table.

    Example: phonolearn sweep sweep.toml --out results.csv

    Parameters
    ----------
    plan
        A TOML file with command, seeds, [conditions.NAME] and [settings].
    tables
        Write every number of every run to this .csv or .xlsx file.
    keep
        The folder for finished runs, from which the sweep resumes. By default, PLAN.runs.
    cluster
        Run on Dask: a scheduler's address, or local.
    full
        List every mean.
    jobs
        Runs at a time; -1 for all cores.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.sweep(**options, progress=Progress()))


def inspect(
    *words: str,
    constraint: Labels = (),
    grammar: Path | None = None,
    data: Path | None = None,
    features: Path | None = None,
    full: bool = False,
    json: Json = False,
) -> None:
    """Show how words are segmented, and which segments a constraint matches.

    Example: phonolearn inspect bad tʃaːnt --constraint "*[-son,+voice]#"

    Parameters
    ----------
    words
        Transcriptions.
    constraint
        A constraint in the notation, in quotes. Repeat it for more.
    grammar
        A grammar file, whose constraints and onsets to use too.
    data
        A word list or paradigm table, whose segments and spelling to use.
    features
        A feature chart, which overrides the built-in features.
    full
        List every word and feature.
    """
    result = phonolearn.inspect(
        *words, constraint=constraint, grammar=grammar, data=data, features=features
    )
    Output(full, json).show(result)


def examples(name: str | None = None, folder: Path | None = None, /, *, json: Json = False) -> None:
    """List the examples, or copy one out to edit.

    Example: phonolearn examples problem-set

    Parameters
    ----------
    name
        The example to copy.
    folder
        Where to put it. By default, a new folder of that name.
    """
    Output(json=json).show(phonolearn.examples(name, folder))
