"""`reproduce`: rerun a paper from the packaged data."""

import tomllib
from typing import Annotated, Literal

from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.examples.command import EXAMPLES
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.result import Result


@command(outputs.REPORT, outputs.tables("lexicon", "tableaux"), outputs.PLOT)
def reproduce(
    paper: Annotated[
        Literal["klamath", "simplicity"],
        Option("klamath, for Tables I–III of O'Hara (2017); or simplicity, for Moreton (2010)."),
    ],
    *,
    runs: Annotated[int, Option("For simplicity: the runs in each condition.", 1, 1_000)] = 20,
    shepard: Annotated[
        Source | None,
        Option("For simplicity: eight words that cross three features, in order: 000, 001, …."),
    ] = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    progress: options.Progress = None,
) -> Result:
    """Rerun a paper, and set the published figures beside ours."""
    monitor, folder = options.monitor_of(progress), EXAMPLES / paper
    published = tomllib.loads((folder / "published.toml").read_text(encoding="utf-8"))
    # Each paper loads only its own learner.
    if paper == "klamath":
        from phonolearn.jobs.reproduce import klamath

        return klamath.rerun(folder, published, monitor, seed, jobs)
    from phonolearn.jobs.reproduce import experiments

    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    return experiments.rerun(folder, published, reader, shepard, runs=runs, seed=seed, jobs=jobs)
