"""The options that say what to do with a result, which the commands share: `Output`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Self

from cyclopts import Parameter

from phonolearn.cli.console import emit
from phonolearn.errors import InputError

Labels = Annotated[tuple[str, ...], Parameter(show_default=False)]


@dataclass(frozen=True)
class Output:
    full: bool = False
    json: bool = False
    save: Path | None = None
    plot: Path | None = None
    export: Path | None = None
    save_grammar: Path | None = None

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Remove these options from a command's, and check them before any work is done."""
        output = cls(**{f.name: options.pop(f.name) for f in fields(cls) if f.name in options})
        paths = list(filter(None, [output.save, output.plot, output.export, output.save_grammar]))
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
        if output.export:
            from phonolearn.formats.tableaux.files import format_for

            format_for(output.export)
        return output

    def deliver(self, result: Any) -> None:
        self.write_files(result)
        self.show(result)

    def write_files(self, result: Any) -> None:
        if self.save:
            result.save(self.save)
        if self.plot:
            from phonolearn.report.plots import save_figure

            save_figure(result.figure(), self.plot)

        if self.save_grammar:
            result.save_grammar(self.save_grammar)
        if self.export:
            result.export(self.export)

    def show(self, result: Any, **extras: Sequence[Any]) -> None:
        if self.json:
            more = {
                key: [item.to_dict() for item in items] for key, items in extras.items() if items
            }
            emit(result.to_dict(full=self.full) | more)
        else:
            rest = [str(item) for items in extras.values() for item in items]
            emit("\n\n".join([result.to_text(full=self.full), *rest]))
