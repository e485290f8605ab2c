"""Each option is declared once, in its function's signature: `Option`, under `@command`.

    sd: Annotated[float, Option("The prior's standard deviation.", 1e-6, inf)] = 1000.0

From that come the checks on its value, the function's docstring, the command line and sweep files.
The options that several jobs have are at the foot of this module.
"""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from phonolearn.errors import InputError
from phonolearn.formats.reader import Meaning
from phonolearn.formats.sources import AnyFile, File, Source
from phonolearn.jobs.outputs import Output
from phonolearn.monitor import Monitor

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Option:
    help: str
    least: float | None = None
    most: float | None = None
    many: bool = False
    """It takes a list, to which the command line adds each time that it is given."""
    commas: bool = False
    """On the command line, commas part its items too."""


@dataclass(frozen=True)
class Declared:
    """An option, with what its place in the signature says of it."""

    parameter: inspect.Parameter
    option: Option
    types: tuple[Any, ...]

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def required(self) -> bool:
        by_name = self.parameter.kind != inspect.Parameter.VAR_POSITIONAL
        return by_name and self.parameter.default is inspect.Parameter.empty

    @property
    def is_file(self) -> bool:
        """Whether it may name a file to read."""
        inner = (part for own in self.types for item in get_args(own) for part in _union(item))
        return File in (*self.types, *inner)

    @property
    def choices(self) -> tuple[str, ...]:
        return next((get_args(own) for own in self.types if get_origin(own) is Literal), ())

    @property
    def kind(self) -> type:
        """What text from a command line or a form is to be read as."""
        if self.is_file:
            return str
        return next((own for own in (bool, int, float) if own in self.types), str)

    def checked(self, value: Any) -> Any:
        words, least, most = self.name.replace("_", " "), self.option.least, self.option.most
        if value is None and type(None) in self.types:
            return value
        if self.choices:
            if str(value).lower() not in self.choices:
                choices = ", ".join(self.choices)
                raise InputError(f'{words} cannot be "{value}".\nChoose one of {choices}.')
            return value.lower()
        if self.option.many and isinstance(value, str | os.PathLike | File):
            return [value]
        if least is not None and most is not None and (not self.is_file or isinstance(value, Real)):
            whole = self.kind is int
            is_number: bool = isinstance(value, Integral if whole else Real)
            if not (is_number and least <= value <= most):
                noun = "a whole number" if whole else "a number"
                raise InputError(
                    f"{words} cannot be {value}.\nUse {noun} from {least:,} to {most:,}."
                )
        return value


@dataclass(frozen=True)
class Declaration:
    options: dict[str, Declared]
    outputs: Sequence[Output]
    """The files that the command can write from its result."""
    full: str
    """What --full adds to the text, if anything."""


def command(*outputs: Output, full: str = "") -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a function check its options, list them in its help, and carry its `declaration`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        options = {name: _declared(own) for name, own in signature.parameters.items()}

        @wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> R:
            bound = signature.bind(*args, **kwargs)
            for name, value in bound.arguments.items():
                bound.arguments[name] = options[name].checked(value)
            return function(*bound.args, **bound.kwargs)

        bare = [own.replace(annotation=own.empty) for own in signature.parameters.values()]
        vars(checked).update(
            __signature__=inspect.Signature(bare),
            declaration=Declaration(options, outputs, full),
        )
        checked.__doc__ = _docstring(inspect.getdoc(function) or "", options)
        return checked

    return decorate


def declaration(function: Callable[..., Any]) -> Declaration:
    found: Declaration = vars(function)["declaration"]
    return found


def _declared(parameter: inspect.Parameter) -> Declared:
    """A job may give a shared option new help, by annotating it again."""
    hint, shared, *own = get_args(parameter.annotation)
    option = replace(shared, help=own[-1].help) if own else shared
    return Declared(parameter, option, _union(hint))


def _union(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _docstring(opening: str, options: Mapping[str, Declared]) -> str:
    lines = [opening, "", "Parameters", "----------"]
    for name, own in options.items():
        lines.append(f"{name} : {' | '.join(own.choices)}" if own.choices else name)
        lines += textwrap.wrap(own.option.help, 88, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines)


def monitor_of(progress: Monitor | Callable[[str], None] | None) -> Monitor:
    return progress if isinstance(progress, Monitor) else Monitor(progress)


def cores(jobs: int) -> int:
    """Return how many jobs to run at once."""
    if jobs == 0:
        raise InputError("jobs cannot be 0.\nUse 1 or more, or -1 for all cores.")
    available = os.cpu_count() or 1
    return available if jobs == -1 else min(jobs, 4 * available)


Seed = Annotated[int, Option("Seed for the random numbers.", 0, 2**63)]
Jobs = Annotated[int, Option("Cores to use; -1 for all. The result is the same.", -1, 10**6)]
Progress = Annotated[
    Monitor | Callable[[str], None] | None,
    Option("A Monitor; or a function, to be called often with a line on what is being done."),
]
Processes = Annotated[
    Sequence[str],
    Option('A process to keep, as in "[-son] > [-voice] / _ #". Give them in order.', many=True),
]
Forbid = Annotated[
    Sequence[str],
    Option("A process or constraint not to learn, by its name or in the notation.", many=True),
]
Exceptions = Annotated[
    Sequence[str], Option("A word to store whole: give its morphemes, or its form.", many=True)
]
Feet = Annotated[bool, Option("Show the feet, as in (ˈta.ta)ta.")]
Features = Annotated[Source | None, Option("A feature chart, which overrides the built-in one.")]
Pairs = Annotated[
    AnyFile | None,
    Option("The distribution for a Praat grammar, if it is not beside it under the same name."),
]
Negative = Annotated[bool, Option("Allow weights below 0.")]
Roles = Annotated[
    str | Sequence[str] | Mapping[str | int, str],
    Option(
        'Overrule how the data is laid out, as in "2=form, Notes=skip, row 1=header".', many=True
    ),
]
Encoding = Annotated[str | None, Option("The data's encoding, such as utf-8 or cp1250.")]
SkipBadRows = Annotated[bool, Option("Leave out the rows that cannot be read, and list them.")]
Acute = Annotated[Meaning | None, Option("What an acute accent marks.")]
Digits = Annotated[Meaning | None, Option("What digits in transcriptions mark.")]
