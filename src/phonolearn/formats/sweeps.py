"""Sweep files, which cross seeds, conditions and settings: `read_sweep` gives the `Job`s."""

import os
from collections.abc import Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from phonolearn.errors import InputError, TooLargeError, suggest
from phonolearn.formats.files import FilePath, read_toml

MAX_RUNS = 100_000
FILES = (
    *("paradigms", "grammar", "underlying", "features", "legal", "illegal", "start", "test"),
    *("words", "projections", "stimuli", "tableaux", "priors", "pairs", "compare", "initial"),
    "predict",
)
"""The options that may name files, which are looked for beside the sweep file."""

Scalar = str | bool | int | float
Seed = Annotated[int, msgspec.Meta(ge=0)]


class _Spec(msgspec.Struct, forbid_unknown_fields=True):
    command: Literal["lexicon", "phonotactics", "evolve", "fit", "simulate"]
    seeds: Annotated[int, msgspec.Meta(ge=1, le=MAX_RUNS)] | list[Seed] = 1
    conditions: dict[str, dict[str, Scalar | list[str]]] = {}
    settings: dict[str, Scalar | list[Scalar | list[str]]] = {}


class Job(NamedTuple):
    command: str
    labels: dict[str, Any]
    """Its condition, the settings that vary, and its seed."""
    options: dict[str, Any]


def read_sweep(source: FilePath | Mapping[str, Any]) -> tuple[str, list[Job]]:
    """Return the sweep's name for messages, and its runs. A dict has the same keys as a file."""
    name, folder, data = "the sweep", Path.cwd(), source
    if not isinstance(source, Mapping):
        name, folder, data = os.fspath(source), Path(source).resolve().parent, read_toml(source)[1]
    try:
        spec = msgspec.convert(msgspec.to_builtins(data, enc_hook=os.fspath), _Spec)
    except (msgspec.ValidationError, TypeError) as error:
        unknown = str(error).partition("unknown field `")[2].partition("`")[0]
        raise InputError(
            f"{name}: "
            f"{str(error).replace('`', chr(34))}.{suggest(unknown, _Spec.__struct_fields__)}"
            "\nGive a command and perhaps seeds, then [conditions.NAME] and [settings]."
        ) from None
    seeds = range(spec.seeds) if isinstance(spec.seeds, int) else list(dict.fromkeys(spec.seeds))
    settings = _named(spec.settings)
    varied = {key: own for key, own in settings.items() if isinstance(own, list)}
    conditions = spec.conditions or {"": {}}
    if not 0 < (size := len(seeds) * len(conditions) * prod(map(len, varied.values()))) <= MAX_RUNS:
        raise TooLargeError(f"{name} has {size:,} runs.\nGive it from 1 to {MAX_RUNS:,}.")
    jobs = []
    for (condition, own), values, seed in product(
        conditions.items(), product(*varied.values()), seeds
    ):
        chosen = dict(zip(varied, values, strict=True))
        if both := chosen.keys() & _named(own).keys():
            raise InputError(
                f'{name}: "{min(both)}" varies under [settings], but is fixed in the condition '
                f'"{condition}".\nRemove one of them.'
            )
        options = settings | chosen | _named(own)
        options = {
            key: _placed(value, folder) if key in FILES else value for key, value in options.items()
        }
        labels = {"condition": condition} if spec.conditions else {}
        labels |= {key: ",".join(v) if isinstance(v, list) else v for key, v in chosen.items()}
        jobs.append(Job(spec.command, labels | {"seed": seed}, options))
    return name, jobs


def _named(options: Mapping[str, Any]) -> dict[str, Any]:
    """An option may be spelt as on the command line."""
    return {key.lstrip("-").replace("-", "_"): value for key, value in options.items()}


def _placed(value: Any, folder: Path) -> Any:
    return folder / value if isinstance(value, str) else value
