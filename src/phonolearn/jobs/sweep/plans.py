"""Sweep files, which cross seeds, conditions and settings: `read_sweep` gives the `SweepRun`s."""

import os
from collections.abc import Mapping
from itertools import product
from math import prod
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from phonolearn import jobs
from phonolearn.errors import InputError, TooLargeError, located, suggest
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, File, is_file, name_of
from phonolearn.jobs.options import Declared, declaration

MAX_RUNS = 100_000
_SET_BY_THE_SWEEP = ("seed", "jobs", "progress")


class _Spec(msgspec.Struct, forbid_unknown_fields=True):
    command: Literal["lexicon", "phonotactics", "evolve", "fit", "simulate"]
    seeds: Annotated[int, msgspec.Meta(ge=1, le=MAX_RUNS)] | list[int] = 1
    conditions: dict[str, dict[str, Any]] = {}
    settings: dict[str, Any] = {}


class SweepRun(NamedTuple):
    command: str
    labels: dict[str, Any]
    """Its condition, the settings that vary, and its seed."""
    options: dict[str, Any]

    @property
    def place(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.labels.items())


def read_sweep(reader: Reader, source: AnyFile | Mapping[str, Any]) -> tuple[str, list[SweepRun]]:
    """Return the sweep's name for messages, and its runs, whose options have been checked.

    A dict has the same keys as a file. The files that a file names are looked for beside it.
    """
    name, folder, data = "the sweep", Path.cwd(), source
    if is_file(source):
        name, data = name_of(source), reader.toml(source)[1]
        if not isinstance(source, File):
            folder = Path(source).resolve().parent
    try:
        spec = msgspec.convert(data, _Spec)
    except msgspec.ValidationError as error:
        unknown = str(error).partition("unknown field `")[2].partition("`")[0]
        raise InputError(
            f"{name}: "
            f"{str(error).replace('`', chr(34))}.{suggest(unknown, _Spec.__struct_fields__)}"
            "\nGive a command and perhaps seeds, then [conditions.NAME] and [settings]."
        ) from None
    seeds = range(spec.seeds) if isinstance(spec.seeds, int) else list(dict.fromkeys(spec.seeds))
    settings = _named(spec.settings)
    varied = {key: own for key, own in settings.items() if isinstance(own, list | tuple)}
    conditions = spec.conditions or {"": {}}
    if not 0 < (size := len(seeds) * len(conditions) * prod(map(len, varied.values()))) <= MAX_RUNS:
        raise TooLargeError(f"{name} has {size:,} runs.\nGive it from 1 to {MAX_RUNS:,}.")
    declared, runs = declaration(jobs.function(spec.command)).options, []
    for (condition, own), values, seed in product(
        conditions.items(), product(*varied.values()), seeds
    ):
        chosen = dict(zip(varied, values, strict=True))
        if both := chosen.keys() & _named(own).keys():
            raise InputError(
                f'{name}: "{min(both)}" varies under [settings], but is fixed in the condition '
                f'"{condition}".\nRemove one of them.'
            )
        labels = {"condition": condition} if spec.conditions else {}
        labels |= {key: _label(value) for key, value in chosen.items()}
        run = SweepRun(spec.command, labels | {"seed": seed}, settings | chosen | _named(own))
        with located(name):
            runs.append(_checked(run, declared, folder))
    return name, runs


def _named(options: Mapping[str, Any]) -> dict[str, Any]:
    """An option may be spelt as on the command line."""
    return {key.lstrip("-").replace("-", "_"): value for key, value in options.items()}


def _label(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return ",".join(str(_label(item)) for item in value)
    return name_of(value) if is_file(value) else value


def _checked(run: SweepRun, declared: dict[str, Declared], folder: Path) -> SweepRun:
    known = {name: own for name, own in declared.items() if name not in _SET_BY_THE_SWEEP}
    for name in run.options:
        if name not in known and name != "predict":
            names = [*known, "predict"]
            hint = suggest(name, names) or f" It has: {', '.join(names)}."
            raise InputError(f'"{name}" is not an option for a sweep of {run.command}.{hint}')
    for name, own in known.items():
        if own.required and name not in run.options:
            raise InputError(f'{run.command} needs "{name}".\nName the file in each condition.')
    if "predict" in run.options:
        known["predict"] = declaration(jobs.function("predict")).options["items"]
    with located(run.place):
        declared["seed"].checked(run.labels["seed"])
        options = {
            name: _value(name, known[name], value, folder) for name, value in run.options.items()
        }
    return run._replace(options=options)


def _value(name: str, declared: Declared, value: Any, folder: Path) -> Any:
    """Check a value, which unlike a command line's may be of any type, and find its files."""
    is_list = isinstance(value, list | tuple)
    if declared.kind is bool:
        fits, remedy = isinstance(value, bool), "Use true or false, without quotes."
    elif isinstance(value, Real) and not isinstance(value, bool):
        fits, remedy = declared.option.least is not None, "Put text in quotes."
    else:
        fits = all(map(is_file, value)) if is_list else is_file(value)
        remedy = "Give a number, text in quotes, or a list of texts."
    if not fits:
        raise InputError(f"{name.replace('_', ' ')} cannot be {value!r}.\n{remedy}")
    value = declared.checked(value)
    if not declared.is_file:
        return value
    if declared.option.many:
        return [_placed(item, folder) for item in value]
    return _placed(value, folder)


def _placed(value: Any, folder: Path) -> Any:
    return folder / value if isinstance(value, str | os.PathLike) else value
