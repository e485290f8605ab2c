"""Before a run: a job's `form`, an `example` as a recipe, and getting ready to run."""

import shlex
from importlib import import_module
from typing import Any

import psutil

from phonolearn import jobs
from phonolearn.app.offers import COMPILING, FRONT, READING
from phonolearn.app.worker.calls import NAMED, JobCall, flag_of, is_list, is_table
from phonolearn.jobs.examples.command import EXAMPLES, examples
from phonolearn.jobs.options import Declared


def form(call: JobCall) -> dict[str, Any]:
    job = call.recipe.job
    front = FRONT.get(job, "").split()
    fields = [_field(own, own.name in front) for own in call.offered.values()]
    if job == "sweep":
        told = "Each file that the plan names, under the name that it has there."
        fields.insert(1, fields[0] | {"name": NAMED, "label": "Its files", "help": told})
        fields[1] |= {"many": True, "required": False, "kind": "table"}
    return {"job": job, "main": call.main, "fields": fields}


def _field(own: Declared, front: bool) -> dict[str, Any]:
    if own.is_file:
        kind = "table" if is_table(own) else "file"
    elif own.choices:
        kind = "choice"
    else:
        kind = "switch" if own.kind is bool else "lines" if is_list(own) else "text"
    default = own.parameter.default
    shown = f"{default:.12g}" if isinstance(default, float) else str(default)
    return {
        "name": own.name,
        "label": own.name.replace("_", " ").capitalize(),
        "flag": flag_of(own.name),
        "help": own.option.help,
        "kind": kind,
        "choices": own.choices,
        "default": shown if isinstance(default, str | int | float) else "",
        "required": own.required,
        "many": own.option.many,
        "numeric": int in own.types or float in own.types,
        "group": "front" if front or own.required else "reading" if own.name in READING else "more",
    }


def example(call: JobCall, name: str) -> dict[str, Any]:
    """Return the recipe for an example's own command."""
    [command] = [one["command"] for one in examples().examples if one["name"] == name]
    folder, words, unplaced = EXAMPLES / name, iter(shlex.split(command)[2:]), iter(call.offered)
    files: dict[str, list[Any]] = {}
    options: dict[str, Any] = {}

    def attach(option: str, file: str) -> None:
        files.setdefault(option, []).append({"name": file, "digest": (folder / file).read_bytes()})

    for word in words:
        key = word[2:].replace("-", "_") if word.startswith("--") else next(unplaced)
        own = call.offered.get(key)
        if own and own.kind is bool:
            options[key] = True
            continue
        value = next(words) if word.startswith("--") else word
        if own and own.is_file:
            attach(key, value)
        elif own:
            options[key] = [*options.get(key, []), value] if is_list(own) else value
    if call.recipe.job == "sweep":
        plan = files["plan"][0]["digest"].decode()
        for file in sorted(folder.rglob("*.*")):
            if f'"{(inside := file.relative_to(folder).as_posix())}"' in plan:
                attach(NAMED, inside)
    return {"job": call.recipe.job, "files": files, "options": options}


def prepare(call: JobCall, plots: bool = False) -> None:
    """Import what the user is about to need."""
    jobs.function(call.recipe.job)
    for module in ["results"] if plots else ["reading", "bench"]:
        import_module(f"{__package__}.{module}")
    if plots:
        import_module("phonolearn.render.page")


def compile(call: JobCall) -> None:
    """Fill Numba's cache, at a priority that leaves the machine to the user."""
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(10, process.nice())))
    folder, files, options = COMPILING[call.recipe.job]
    call.listener.reads_examples = True
    call.result(**{name: EXAMPLES / folder / file for name, file in files.items()}, **options)
