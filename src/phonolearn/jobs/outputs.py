"""The files that a command can write from its result: an `Output` for each, such as --save."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from phonolearn.formats.writing import check_output, check_suffix
from phonolearn.monitor import Monitor

PLOT_FORMATS = (".png", ".pdf", ".svg")
TABLE_FORMATS = (".docx", ".tex", ".xlsx", ".csv")


class Request(NamedTuple):
    path: Path
    monitor: Monitor
    command: str
    """As it was typed, for a report to quote."""


class Output(NamedTuple):
    names: tuple[str, ...]
    """The option, and any other names for it."""
    help: str
    write: Callable[[Any, Request], object]
    suffixes: Sequence[str] = ()
    """Those allowed, if not all are."""
    beside: Callable[[Path], list[Path]] = lambda path: []
    """The other files that writing this one may make."""

    def check(self, path: Path) -> list[Path]:
        """Refuse, before any work, what could not be written. Returns all the files."""
        check_output(path)
        if self.suffixes:
            check_suffix(path, self.suffixes)
        for other in self.beside(path):
            check_output(other, named=False)
        return [path, *self.beside(path)]


SAVE = Output(
    ("save",), "Write the model to this file, for predict.", lambda r, to: r.save(to.path)
)
SAVE_GRAMMAR = Output(
    ("save_grammar",),
    "Write the grammar to this TOML file, to edit and rerun.",
    lambda result, to: result.save_grammar(to.path),
)
REPORT = Output(
    ("report",),
    "Write a report to this .html file.",
    lambda result, to: result.report(to.path, command=to.command),
)
PLOT = Output(
    ("plot",),
    "Draw the plots in this .pdf, .svg or .png file.",
    lambda result, to: result.plot(to.path),
    PLOT_FORMATS,
)


def tables(*others: str) -> Output:
    """`others` are the tidy tables after the first, each of which takes a CSV file of its own."""
    return Output(
        ("tables",),
        "Write the tables to this .docx, .tex, .xlsx or .csv file.",
        lambda result, to: result.save_tables(to.path, progress=to.monitor),
        TABLE_FORMATS,
        lambda path: [csv_beside(path, name) for name in others if path.suffix.lower() == ".csv"],
    )


def csv_beside(path: Path, table: str) -> Path:
    return path.with_stem(f"{path.stem}-{table}")
