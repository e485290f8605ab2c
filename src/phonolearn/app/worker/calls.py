"""A recipe as a call of its job, and as the command and Python that would repeat it: `JobCall`.

An option that could name a file only ever gets a `File`, and `Listener` refuses any path besides.
"""

import inspect
import json
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args, get_origin

from phonolearn import jobs
from phonolearn.app.documents import FieldValue, Recipe, Upload
from phonolearn.errors import InputError
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import File
from phonolearn.jobs.examples.command import EXAMPLES
from phonolearn.jobs.options import Declaration, Declared, declaration
from phonolearn.monitor import Monitor

NAMED = "named"
"""Where a recipe has the files that a sweep's plan names."""
_WITHHELD = ("progress", "cluster")
_ENDINGS = {"otsoft": ".txt", "csv": ".csv", "praat": ".OTGrammar"}


class Listener(Monitor):
    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []
        self.now: tuple[str, float | None] = ("starting", None)
        self.reads_examples = False

    def note(self, message: str) -> None:
        self.notes.append(message)

    def guessed(self, message: str) -> None:
        """The result opens with these."""

    def opened(self, path: Path) -> None:
        if not (self.reads_examples and path.is_relative_to(EXAMPLES)):
            raise InputError(f"{path.name} is not among this analysis's files.\nAdd it to them.")

    def show(self, stage: str, fraction: float | None) -> None:
        self.now = stage, None if fraction is None else float(fraction)


def is_offered(own: Declared) -> bool:
    """A form has no place to write to, and no address to connect to."""
    is_path = not own.is_file and any(get_origin(kind) is os.PathLike for kind in own.types)
    return not is_path and own.name not in _WITHHELD


def is_table(own: Declared) -> bool:
    def has_rows(kind: Any) -> bool:
        return get_origin(kind) is Iterable or any(map(has_rows, get_args(kind)))

    return own.is_file and any(map(has_rows, own.types))


def is_list(own: Declared) -> bool:
    return own.option.many or own.parameter.kind == inspect.Parameter.VAR_POSITIONAL


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass
class JobCall:
    recipe: Recipe
    contents: Mapping[str, bytes]
    listener: Listener

    @cached_property
    def declared(self) -> Declaration:
        return declaration(jobs.function(self.recipe.job))

    @cached_property
    def offered(self) -> dict[str, Declared]:
        return {name: own for name, own in self.declared.options.items() if is_offered(own)}

    @cached_property
    def main(self) -> str | None:
        """The table that --roles is about."""
        tables = [own for own in self.offered.values() if is_table(own) and own.name != "features"]
        return min(tables, key=lambda own: not own.required).name if tables else None

    def file(self, upload: Upload) -> File:
        name = f"{upload.name}#{upload.part}" if upload.part else upload.name
        return File(name, self.contents[upload.digest])

    def files(self, option: str | None) -> list[File]:
        return list(map(self.file, self.recipe.files.get(option or "", [])))

    @cached_property
    def values(self) -> dict[str, Any]:
        """What has been given for each option, in the order that they are declared."""
        given = self.recipe.options.keys() | self.recipe.files.keys() - {NAMED}
        if unknown := sorted(given - self.offered.keys()):
            raise InputError(f'{self.recipe.job} has no option "{unknown[0]}" here.')
        found: dict[str, Any] = {}
        for name, own in self.declared.options.items():
            value, files = self.recipe.options.get(name), self.files(name)
            if files and own.is_file:
                found[name] = files if own.option.many else files[0]
            elif value and (read := _value(own, value)) not in ([], None):
                found[name] = read
            elif own.required and own.choices:
                found[name] = own.choices[0]
            elif own.required and name not in self.offered:
                ending = _ENDINGS.get(str(self.recipe.options.get("to")), ".txt")
                found[name] = f"converted{ending}"
        return found

    @property
    def missing(self) -> list[str]:
        return [n for n, own in self.offered.items() if own.required and n not in self.values]

    def reader(self, monitor: Monitor | None = None) -> Reader:
        given: dict[str, Any] = self.among(Reader.__dataclass_fields__)
        return Reader(monitor or self.listener, **given)

    def among(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.values[name] for name in names if name in self.values}

    def result(self, monitor: Listener | None = None, /, **others: Any) -> Any:
        """Run the job, with `others` in place of the recipe's own values."""
        values = self.values | others
        if missing := [name for name in self.missing if name not in others]:
            own = self.offered[missing[0]]
            raise InputError(f"{self.recipe.job} needs its {own.name}.\n{own.option.help}")
        if self.recipe.job == "reproduce":
            (monitor or self.listener).reads_examples = True
        if self.recipe.job == "sweep":
            values["plan"] = self._plan(values["plan"])
        placed, named = self._parted(values)
        if "progress" in self.declared.options:
            named["progress"] = monitor or self.listener
        return jobs.function(self.recipe.job)(*placed, **named)

    @property
    def command(self) -> str:
        placed, named = self._parted(self.values)
        words, options = [_quoted(str(value)) for value in placed], []
        for name, value in named.items():
            for item in value if isinstance(value, list) else [value]:
                joint = "=" if str(item).startswith("-") else " "
                options.append(flag_of(name) + ("" if item is True else joint + _quoted(str(item))))
        dashed = any(str(value).startswith("-") for value in placed)
        rest = [*options, "--", *words] if dashed else [*words, *options]
        return " ".join(["phonolearn", self.recipe.job, *rest])

    @property
    def python(self) -> str:
        placed, named = self._parted(self.values)
        given = [*map(_literal, placed), *(f"{key}={_literal(one)}" for key, one in named.items())]
        inside = ", ".join(given)
        if len(inside) > 50:
            inside = "".join(f"\n    {one}," for one in given) + "\n"
        return (
            f"import phonolearn\n\nresult = phonolearn.{self.recipe.job}({inside})\nprint(result)"
        )

    def _parted(self, values: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        placed: list[Any] = []
        named = {}
        for name, own in self.declared.options.items():
            if name not in values:
                continue
            if own.parameter.kind == inspect.Parameter.KEYWORD_ONLY:
                named[name] = values[name]
            else:
                placed += values[name] if is_list(own) else [values[name]]
        return placed, named

    def _plan(self, file: File) -> dict[str, Any]:
        """Return a sweep's plan with the analysis's own files in place of their names."""
        plan, known = self.reader().toml(file)[1], self.files(NAMED)

        def placed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: placed(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(placed, value))
            name, mark, part = str(value).partition("#")
            one = next((one for one in known if one.name == name), None)
            return File(one.name + mark + part, one.data) if one else value

        return plan | {key: placed(plan[key]) for key in ("conditions", "settings") if key in plan}


def _value(own: Declared, given: FieldValue) -> Any:
    words = own.name.replace("_", " ")
    if isinstance(given, bool) != (own.kind is bool) or (own.is_file and float not in own.types):
        raise InputError(f"{words} cannot be {json.dumps(given)}.\n{own.option.help}")
    if isinstance(given, bool):
        return given
    lines = [given] if isinstance(given, str) else given
    if is_list(own):
        items = ",".join(lines).split(",") if own.option.commas else lines
        return list(filter(None, map(str.strip, items)))
    text, kind = " ".join(lines).strip(), float if own.is_file else own.kind
    try:
        return kind(text.replace("−", "-") if kind is not str else text) if text else None
    except ValueError:
        noun = "a whole number, as in 1000" if kind is int else "a number, as in 2.5"
        raise InputError(f'{words} cannot be "{text}".\nUse {noun}.') from None


def _quoted(text: str) -> str:
    """Double quotes serve in every shell, unless the text has what some shell would expand."""
    if re.fullmatch(r"[\w./+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _literal(value: Any) -> str:
    if isinstance(value, str | File):
        return json.dumps(str(value), ensure_ascii=False)
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_literal, value))}]"
    return f'float("{value}")' if str(value) in ("inf", "-inf") else repr(value)
