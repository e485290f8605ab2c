"""A job's function as a subcommand, with options for what to do with its result: `subcommand`."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from phonolearn import jobs
from phonolearn.cli.console import emit
from phonolearn.cli.terminal import Terminal
from phonolearn.errors import InputError
from phonolearn.jobs.options import Declaration, Declared, declaration
from phonolearn.jobs.outputs import Request


def subcommand(name: str, typed: str) -> Callable[..., None]:
    """`typed` is the whole command, for a report to quote."""
    function = jobs.function(name)
    declared = declaration(function)

    def run(*arguments: Any, json: bool = False, full: bool = False, **options: Any) -> None:
        paths = [(output, options.pop(output.names[0], None)) for output in declared.outputs]
        wanted = [(output, path) for output, path in paths if path is not None]
        files = [file for output, path in wanted for file in output.check(path)]
        if len({file.resolve() for file in files}) < len(files):
            raise InputError("two outputs have the same name.\nGive each its own.")
        for key, value in options.items():
            if declared.options[key].option.commas:
                options[key] = list(filter(None, map(str.strip, ",".join(value).split(","))))

        with Terminal(files, shows_text=sys.stdout.isatty() and not json) as monitor:
            if "progress" in declared.options:
                options["progress"] = monitor
            result = function(*arguments, **options)
            for output, path in wanted:
                monitor.progress(f"writing {path.name}")
                output.write(result, Request(path, monitor, typed))
            monitor.progress("setting out the result")
            shown = result.to_dict(full=full) if json else result.to_text(full=full)
        if json:
            for line in result.reading.layouts:
                print(line, file=sys.stderr)
        emit(shown)

    parameters = [_parameter(own) for own in declared.options.values() if own.name != "progress"]
    return _taking(run, [*parameters, *_for_the_result(declared)])


def plain_command(function: Callable[..., None]) -> Callable[..., None]:
    """For a function that has no result."""
    parameters = list(map(_parameter, declaration(function).options.values()))
    return _taking(lambda **options: function(**options), parameters)


def _taking(run: Callable[..., None], parameters: list[inspect.Parameter]) -> Callable[..., None]:
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run


def _parameter(declared: Declared) -> inspect.Parameter:
    own, option = declared.parameter, declared.option
    hint: Any = Literal[declared.choices] if declared.choices else declared.kind
    if declared.is_file and float not in declared.types:
        hint = Path
    if option.many:
        hint = tuple[hint, ...]
    elif own.default is None:
        hint = hint | None
    kind = own.POSITIONAL_ONLY if own.kind == own.POSITIONAL_OR_KEYWORD else own.kind
    shown = Parameter(help=option.help, show_default=False if option.many else None)
    return own.replace(kind=kind, annotation=Annotated[hint, shown])


def _for_the_result(declared: Declaration) -> list[inspect.Parameter]:
    def keyword(names: tuple[str, ...], hint: Any, default: Any, text: str) -> inspect.Parameter:
        flags = ["--" + name.replace("_", "-") for name in names]
        annotation = Annotated[hint, Parameter(name=flags, help=text, group="Output")]
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(names[0], kind, default=default, annotation=annotation)

    found = [keyword(("json",), bool, False, "Print the result as JSON.")]
    if declared.full:
        found.append(keyword(("full",), bool, False, declared.full))
    return found + [keyword(one.names, Path | None, None, one.help) for one in declared.outputs]
