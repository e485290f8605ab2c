"""`sweep`: run a learner over seeds, conditions and settings, into one tidy table."""

import hashlib
import inspect
import json
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import phonolearn
from phonolearn.api.settings import check_jobs
from phonolearn.api.workers import finished
from phonolearn.errors import InputError, InputWarning, located, suggest, warn
from phonolearn.formats.files import FilePath, reading, split_sheet, write_text
from phonolearn.formats.sweeps import Job, read_sweep
from phonolearn.report.sweeps import SweepResult

_NOT_OPTIONS = ("seed", "jobs", "progress")
_MEASURES = (
    *("objective", "log_likelihood", "converged", "description_length"),
    *("misplaced", "margin", "accuracy"),
)


def sweep(
    plan: FilePath | Mapping[str, Any],
    *,
    keep: FilePath | None = None,
    cluster: str | None = None,
    jobs: int = -1,
    progress: Callable[[str], None] | None = None,
) -> SweepResult:
    """Run every combination, each with one core. The table is the same wherever they run.

    Parameters
    ----------
    plan
        A TOML file with command, seeds, conditions and settings; or a dict with those keys.
    keep
        A folder for the finished runs, from which a sweep resumes. For a file NAME.toml it is
        NAME.runs, and for a dict there is none. A run is redone if its files have changed.
    cluster
        The address of a Dask scheduler whose workers see the same files, or "local".
    jobs
        Runs at a time on this machine; -1 for all cores.
    progress
        Called with a line as each run finishes.
    """
    jobs = check_jobs(0, jobs)
    name, runs = read_sweep(plan)
    digest = cache(_digest)
    with located(name):
        keys = [_key(run, digest) for run in runs]
    folder = keep or (None if isinstance(plan, Mapping) else Path(plan).with_suffix(".runs"))
    store = _Store(folder)
    done = {key: saved for key in keys if (saved := store.read(key))}
    tasks = {key: run for key, run in zip(keys, runs, strict=True) if key not in done}
    with located(name), closing(finished(_run, tasks, jobs, cluster)) as results:
        for key, outcome in results:
            done[key] = outcome
            store.write(key, outcome)
            if progress:
                progress(f"{len(done):,} of {len(set(keys)):,} runs")
    for note in dict.fromkeys(note for key in keys for note in done[key]["notes"]):
        warn(note)
    rows = [
        run.labels | dict(zip(("measure", "name", "value"), row, strict=True))
        for run, key in zip(runs, keys, strict=True)
        for row in done[key]["rows"]
    ]
    files = {value for run in runs for value in run.options.values() if isinstance(value, Path)}
    settings = {"learner": runs[0].command, "runs": len(runs)}
    return SweepResult(settings, [plan, *sorted(files)], rows)


def _key(job: Job, digest: Callable[[Path], str]) -> str:
    """Check a run's options, and return a name that changes with anything that it depends on."""
    parameters = inspect.signature(getattr(phonolearn, job.command)).parameters
    known = [name for name in (*parameters, "predict") if name not in _NOT_OPTIONS]
    for name in job.options.keys() - known:
        hint = suggest(name, known) or f" It has: {', '.join(known)}."
        raise InputError(f'"{name}" is not an option for a sweep of {job.command}.{hint}')
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in job.options:
            raise InputError(f'{job.command} needs "{name}".\nName the file in each condition.')
    options = {k: digest(v) if isinstance(v, Path) else v for k, v in sorted(job.options.items())}
    text = json.dumps([phonolearn.__version__, job.command, job.labels["seed"], options])
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _digest(path: Path) -> str:
    file, sheet = split_sheet(path)
    # Praat keeps a grammar's data beside it, under the same name.
    beside = (file.with_suffix(suffix) for suffix in (".PairDistribution", ".Distributions"))
    with reading(file):
        parts = [file.read_bytes(), *(other.read_bytes() for other in beside if other.is_file())]
    return hashlib.sha256(b"".join(parts)).hexdigest() + (sheet or "")


def _run(job: Job) -> dict[str, Any]:
    options = dict(job.options)
    items = options.pop("predict", None)
    place = ", ".join(f"{key} {value}" for key, value in job.labels.items())
    with located(place), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        result = getattr(phonolearn, job.command)(**options, seed=job.labels["seed"], jobs=1)
        rows = list(_measures(result, items))
    notes = [str(one.message) for one in caught if issubclass(one.category, InputWarning)]
    return {"rows": rows, "notes": notes}


def _measures(result: Any, items: Path | None) -> Iterator[tuple[str, str, float]]:
    for measure in _MEASURES:
        if (value := getattr(result, measure, None)) is not None:
            yield measure, "", float(value)
    for model in getattr(result, "comparisons", ())[:1]:
        yield from (("aic", "", model.aic), ("bic", "", model.bic))
    if hasattr(result, "wrong_words"):
        yield "wrong_words", "", float(len(result.wrong_words))
    for name, weight in getattr(result, "weights", {}).items():
        yield "weight", name, weight
    for label, entries in getattr(result, "lexicon", {}).items():
        yield from (("underlying", f"{label} /{one.form}/", one.probability) for one in entries)
    for test in getattr(result, "tests", ()):
        yield "choice", f"{test.first} over {test.second}", test.probability
    if items is not None:
        yield from phonolearn.predict(result, items).measures()


class _Store:
    """A file for each finished run. With no folder, it keeps nothing."""

    def __init__(self, folder: FilePath | None) -> None:
        self._folder = None if folder is None else Path(folder)

    def read(self, key: str) -> dict[str, Any] | None:
        if self._folder is None:
            return None
        try:
            saved = json.loads((self._folder / f"{key}.json").read_bytes())
            return {"rows": saved["rows"], "notes": saved["notes"]}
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
            write_text(self._folder / f"{key}.json", json.dumps(outcome))
