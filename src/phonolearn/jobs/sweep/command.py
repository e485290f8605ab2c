"""`sweep`: run a learner over seeds, conditions and settings, into one tidy table."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from phonolearn.errors import InputError, located
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, FilePath, split_sheet
from phonolearn.formats.tableaux.praat.reading import companion
from phonolearn.formats.writing import write_file
from phonolearn.jobs import function, options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.sweep.plans import SweepRun, read_sweep
from phonolearn.jobs.sweep.result import SweepResult
from phonolearn.jobs.sweep.workers import finished
from phonolearn.monitor import Monitor
from phonolearn.version import __version__

_MEASURES = (
    *("objective", "log_likelihood", "converged", "description_length"),
    *("misplaced", "margin", "accuracy"),
)


@command(
    outputs.tables()._replace(
        names=("tables", "out"), help="Write every number of every run to this .csv or .xlsx file."
    ),
    outputs.REPORT,
    full="List every mean.",
)
def sweep(
    plan: Annotated[
        AnyFile | Mapping[str, Any],
        Option("A TOML file with command, seeds, [conditions.NAME] and [settings]."),
    ],
    *,
    keep: Annotated[
        FilePath | None,
        Option("The folder for finished runs, from which a sweep resumes. By default, PLAN.runs."),
    ] = None,
    cluster: Annotated[
        str | None,
        Option("Run on Dask: local, or the address of a scheduler whose workers see these files."),
    ] = None,
    jobs: options.Jobs = -1,
    progress: options.Progress = None,
) -> SweepResult:
    """Run every combination, each with one core. The table is the same wherever they run.

    The plan may also be a dict, whose runs are not kept by default. A kept run is redone if its
    files have changed.
    """
    monitor, jobs = options.monitor_of(progress), options.cores(jobs)
    reader = Reader(monitor)
    name, runs = read_sweep(reader, plan)
    digest: Callable[..., str] = cache(partial(_digest, reader))
    with located(name):
        keys = [_key(run, digest) for run in runs]
    if keep is None and isinstance(plan, str | os.PathLike):
        keep = Path(plan).with_suffix(".runs")
    store, total = _Store(keep), len(set(keys))
    done = {key: saved for key in keys if (saved := store.read(key))}
    tasks = {key: run for key, run in zip(keys, runs, strict=True) if key not in done}

    def report() -> None:
        monitor.progress(f"{len(done):,} of {total:,} runs", len(done) / total)

    with located(name), closing(finished(_run, tasks, jobs, cluster, monitor, report)) as results:
        for key, outcome in results:
            done[key] = outcome
            store.write(key, outcome)
            report()
    for note in dict.fromkeys(note for key in keys for note in done[key]["notes"]):
        monitor.note(note)
    rows = [
        run.labels | dict(zip(("measure", "name", "value"), row, strict=True))
        for run, key in zip(runs, keys, strict=True)
        for row in done[key]["rows"]
    ]
    reader.reading.layouts += dict.fromkeys(line for key in keys for line in done[key]["layouts"])
    settings = {"learner": runs[0].command, "runs": len(runs)}
    return SweepResult(settings=settings, reading=reader.reading, rows=rows)


def _key(run: SweepRun, digest: Callable[[AnyFile], str]) -> str:
    """Return a name that changes with anything that the run depends on."""
    given = [__version__, run.command, run.labels["seed"], run.options]
    text = json.dumps(given, sort_keys=True, default=digest)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _digest(reader: Reader, file: AnyFile) -> str:
    """Reading the file here also keeps the sweep's outputs from overwriting it."""
    contents = reader.bytes(file)
    if other := companion(file):
        contents += reader.bytes(other)
    return hashlib.sha256(contents).hexdigest() + (split_sheet(file)[1] or "")


class _Notebook(Monitor):
    """Keeps a run's notes, to send back from its worker."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []

    def note(self, message: str) -> None:
        self.notes.append(message)


def _run(run: SweepRun) -> dict[str, Any]:
    given, monitor = dict(run.options), _Notebook()
    items = given.pop("predict", None)
    with located(run.place):
        result = function(run.command)(**given, seed=run.labels["seed"], jobs=1, progress=monitor)
        rows, layouts = list(_measures(result)), list(result.reading.layouts)
        if items is not None:
            predictions = result.predict(items, progress=monitor)
            for measure, name, value in predictions.measures():
                # The fit to these items must not be averaged with the fit to the training data.
                rows.append((f"test_{measure}" if measure in _MEASURES else measure, name, value))
            layouts += predictions.reading.layouts
    return {"rows": rows, "notes": monitor.notes, "layouts": layouts}


def _measures(result: Any) -> Iterator[tuple[str, str, float]]:
    for measure in _MEASURES:
        if (value := getattr(result, measure, None)) is not None:
            yield measure, "", float(value)
    for model in getattr(result, "comparisons", ())[:1]:
        yield from (("aic", "", model.aic), ("bic", "", model.bic))
    if held_out := getattr(result, "held_out", None):
        yield "held_out", "", held_out.log_likelihood
    if hasattr(result, "wrong_words"):
        yield "wrong_words", "", float(len(result.wrong_words))
    for name, weight in getattr(result, "weights", {}).items():
        yield "weight", name, weight
    for label, entries in getattr(result, "lexicon", {}).items():
        yield from (("underlying", f"{label} /{one.form}/", one.probability) for one in entries)
    for test in getattr(result, "tests", ()):
        yield "choice", f"{test.first} over {test.second}", test.probability


class _Store:
    """A file for each finished run. With no folder, it keeps nothing."""

    def __init__(self, folder: FilePath | None) -> None:
        self._folder = None if folder is None else Path(folder)

    def read(self, key: str) -> dict[str, Any] | None:
        if self._folder is None:
            return None
        try:
            saved = json.loads((self._folder / f"{key}.json").read_bytes())
            return {part: saved[part] for part in ("rows", "notes", "layouts")}
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, key: str, outcome: dict[str, Any]) -> None:
        if self._folder is not None:
            try:
                self._folder.mkdir(exist_ok=True)
            except OSError as error:
                raise InputError(
                    f"{os.fspath(self._folder)} cannot be made: {error.strerror}.\n"
                    "Name another folder with --keep."
                ) from None
            write_file(self._folder / f"{key}.json", json.dumps(outcome))
