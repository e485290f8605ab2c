"""The options that say what to do with a result, which the commands share: `Output`."""

import shlex
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self

from cyclopts import Parameter

from phonolearn.cli.console import emit
from phonolearn.errors import InputError

Labels = Annotated[tuple[str, ...], Parameter(show_default=False)]
Report = Annotated[Path | None, Parameter(help="Write a report to this .html file.")]
Tables = Annotated[
    Path | None, Parameter(help="Write the tables to this .tex, .xlsx or .csv file.")
]
Plot = Annotated[Path | None, Parameter(help="Draw the plots in this .pdf, .svg or .png file.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]

ARGUMENTS: ContextVar[Sequence[str]] = ContextVar("arguments", default=())
"""The command as it was typed, for a report to quote."""


@dataclass(frozen=True)
class Output:
    full: bool = False
    json: bool = False
    save: Path | None = None
    report: Path | None = None
    tables: Path | None = None
    plot: Path | None = None
    export: Path | None = None
    save_grammar: Path | None = None

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Remove these options from a command's, and check them before any work is done."""
        output = cls(**{f.name: options.pop(f.name) for f in fields(cls) if f.name in options})
        paths = [value for value in vars(output).values() if isinstance(value, Path)]
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("two outputs have the same name.\nGive each its own.")
        for path in paths:
            from phonolearn.formats.files import check_output

            given = [
                item
                for value in options.values()
                for item in (value if isinstance(value, tuple) else [value])
            ]
            check_output(path, given)
        if output.plot:
            from phonolearn.report.plots import check_format

            check_format(output.plot)
        if output.tables:
            from phonolearn.formats.spreadsheets import table_format

            table_format(output.tables)
        if output.export:
            from phonolearn.formats.tableaux.files import format_for

            format_for(output.export)
        return output

    def deliver(self, result: Any) -> None:
        self.write_files(result)
        self.show(result)

    def write_files(self, result: Any, tableaux: Sequence[Any] = ()) -> None:
        if self.save:
            result.save(self.save)
        if self.save_grammar:
            result.save_grammar(self.save_grammar)
        if self.export:
            result.export(self.export)
        if self.tables:
            result.save_tables(self.tables, tableaux)
        if self.report:
            result.report(self.report, command=shlex.join(["phonolearn", *ARGUMENTS.get()]))
        if self.plot:
            result.plot(self.plot)

    def show(self, result: Any, **extras: Sequence[Any]) -> None:
        if self.json:
            more = {
                key: [item.to_dict() for item in items] for key, items in extras.items() if items
            }
            emit(result.to_dict(full=self.full) | more)
        else:
            rest = [str(item) for items in extras.values() for item in items]
            emit("\n\n".join([result.to_text(full=self.full), *rest]))
