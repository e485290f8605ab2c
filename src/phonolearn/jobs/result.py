"""What all results share: a `Result` renders itself, and a `ModelResult` also saves and predicts.

A result is plain data, complete when its job returns it. Its methods only arrange that data.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

from phonolearn import jobs
from phonolearn.data.reading import Reading
from phonolearn.errors import InputError, TooLargeError, suggest
from phonolearn.formats.sources import FilePath
from phonolearn.formats.writing import check_suffix, write_file, write_files
from phonolearn.jobs.outputs import PLOT_FORMATS, TABLE_FORMATS, csv_beside
from phonolearn.monitor import Monitor
from phonolearn.plain import aside, optional, plain
from phonolearn.render import latex, markup, spreadsheets
from phonolearn.render.blocks import Block, Records, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from phonolearn.models.any import Model
    from phonolearn.notation.tree import Constraint
    from phonolearn.render.page import Page
    from phonolearn.render.tableau import Tableau

T = TypeVar("T")
MAX_TYPESET = 1_000
"""The most tableaux in a Word or LaTeX file."""


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(aside, optional))
def result(kind: type[T]) -> type[T]:
    """Declare a kind of result. It prints as its text, and not as its fields."""
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False)(kind)


@result
class Result:
    """A subclass gives its `blocks` and `records`, and whichever of the other parts it has."""

    title: ClassVar[str]
    figure_title: ClassVar[str] = "Plots"
    settings: dict[str, Any] = aside(default_factory=dict)
    reading: Reading = aside(default_factory=Reading)
    """How the input was read."""

    def blocks(self, *, full: bool) -> Sequence[Block]:
        """Return what to display. Unless `full`, long lists are cut short."""
        raise NotImplementedError

    def records(self) -> dict[str, Records]:
        """Return the tidy tables by name, the main one first, apart from the tableaux."""
        raise NotImplementedError

    def explanation(self) -> list[str]:
        """Return the analysis in plain words."""
        return []

    def all_tableaux(self) -> Iterable[Tableau]:
        """Return those for reports and files of tables. They are not among the `blocks`."""
        return ()

    def shown_tableaux(self, *, full: bool) -> Iterable[Tableau]:
        """Return those that follow the `blocks` in a terminal or a notebook."""
        return ()

    def named_constraints(self) -> dict[str, Constraint]:
        """Return those that are in the notation, the most important first."""
        return {}

    def mappings(self) -> list[tuple[str, str]]:
        """Return a few inputs and outputs, if the saved grammar has weights for `tableau`."""
        return []

    def figure(self) -> Figure | None:
        return None

    def sketch(self) -> str:
        """Return the `figure` in characters, for a terminal."""
        return ""

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        found: dict[str, Any] = plain(self, full=full)
        return found

    def to_text(self, *, full: bool = False) -> str:
        shown = [self.reading, *self._shown(full=full), self.sketch()]
        return "\n\n".join(filter(None, map(str, shown)))

    def to_frame(self, name: str | None = None) -> Any:
        """Return one of `records`, or "tableaux", as a pandas DataFrame; by default the first."""
        try:
            import pandas
        except ImportError:
            raise InputError("DataFrames need pandas.\nRun: pip install pandas") from None
        tables = self._tidy(self.all_tableaux() if name == "tableaux" else ())
        name = name or next(iter(tables))
        if name not in tables:
            hint = suggest(name, tables) or f" Choose from {', '.join(tables)}."
            raise InputError(f'there is no table "{name}".{hint}')
        return pandas.DataFrame(tables[name])

    def to_latex(self, title: str | None = None) -> str:
        """Return the table whose title begins so, or "tableaux"; by default the first."""
        if title == "tableaux":
            return "\n".join(tableau.to_latex() for tableau in self.all_tableaux())
        tables = self._tables()
        for table in tables:
            if table.title.casefold().startswith((title or "").casefold()):
                return latex.tabular(table)
        raise InputError(f'there is no table "{title}" among: {[one.title for one in tables]}.')

    def save_tables(
        self, path: FilePath, tableaux: Sequence[Tableau] = (), *, progress: Monitor | None = None
    ) -> None:
        """Write .docx, .tex, .xlsx, or a .csv for each table; with these tableaux, or else all."""
        suffix, chosen = check_suffix(path, TABLE_FORMATS), tableaux or self.all_tableaux()
        contents: dict[Path, str | bytes] = {}
        if suffix == ".docx":
            from phonolearn.render import word

            blocks = [str(self.reading), *self.explanation(), *self.blocks(full=True)]
            contents[Path(path)] = word.document(self.title, blocks + _typeset(chosen, progress))
        elif suffix == ".tex":
            contents[Path(path)] = latex.document(self._tables() + _typeset(chosen, progress))
        elif suffix == ".xlsx":
            contents[Path(path)] = spreadsheets.workbook(self._filled(chosen))
        else:
            for name, rows in self._filled(chosen).items():
                file = csv_beside(Path(path), name) if contents else Path(path)
                contents[file] = spreadsheets.csv_file(rows)
        write_files(contents, self.reading.paths)

    def plot(self, path: FilePath) -> None:
        """Write `figure` as .png, .pdf or .svg."""
        from phonolearn.render.plots import picture

        suffix = check_suffix(path, PLOT_FORMATS)
        if (figure := self.figure()) is None:
            raise InputError("this result has nothing to plot.")
        write_file(path, picture(figure, suffix[1:]), self.reading.paths)

    def report(self, path: FilePath, *, command: str = "") -> None:
        """Write one HTML page that needs no other file. It quotes the `command` that made it."""
        write_file(path, self.page(command).html(), self.reading.paths)

    def page(self, command: str = "") -> Page:
        """Return what a report shows."""
        from phonolearn.render.page import Page

        blocks = list(self.blocks(full=True))
        try:
            figure = self.figure()
        except TooLargeError:
            figure = None
            blocks.append("The diagram is too large to draw.")
        return Page(
            title=self.title,
            files=sorted(self.reading.names, key=self.reading.aids.__contains__),
            reading=str(self.reading),
            explanation=self.explanation(),
            blocks=blocks,
            figure=figure,
            figure_title=self.figure_title,
            tableaux=self.all_tableaux(),
            constraints=self.named_constraints(),
            command=command,
            settings=self.settings,
        )

    def _shown(self, *, full: bool) -> list[Block]:
        return [*self.blocks(full=full), *(one.table() for one in self.shown_tableaux(full=full))]

    def _tables(self) -> list[Table]:
        return [block for block in self.blocks(full=True) if isinstance(block, Table)]

    def _tidy(self, tableaux: Iterable[Tableau]) -> dict[str, Records]:
        rows = [row for tableau in tableaux for row in tableau.records()]
        return self.records() | ({"tableaux": rows} if rows else {})

    def _filled(self, tableaux: Iterable[Tableau]) -> dict[str, Records]:
        """Return the tidy tables that have rows, or the first if none has."""
        tables = self._tidy(tableaux)
        return {name: rows for name, rows in tables.items() if rows} or {next(iter(tables)): []}

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return markup.fragment([str(self.reading), *self._shown(full=False)])


def _typeset(tableaux: Iterable[Tableau], monitor: Monitor | None) -> list[Table]:
    chosen = list(islice(tableaux, MAX_TYPESET + 1))
    if monitor and len(chosen) > MAX_TYPESET:
        monitor.note(f"The file has only the first {MAX_TYPESET:,} tableaux. An .xlsx has all.")
    return [tableau.table() for tableau in chosen[:MAX_TYPESET]]


@result
class ModelResult(Result):
    model: Model = aside()

    def save(self, path: FilePath) -> None:
        """Write a model that `predict` can read."""
        from phonolearn.formats.models import write_model

        write_model(path, self.model, self.settings, self.reading.paths)

    def predict(self, items: Any, **options: Any) -> Any:
        """Apply the model to new items, with the options of `phonolearn.predict`."""
        return jobs.function("predict")(self, items, **options)
