"""What all results share: `Shown` renders itself, and a learner's `Result` also saves a model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from phonolearn.constraints.tree import Constraint
from phonolearn.errors import InputError, suggest
from phonolearn.formats.files import FilePath, check_output, write_text
from phonolearn.formats.models import write_model
from phonolearn.learners.model import Model
from phonolearn.learners.tableaux import WeightedConstraints
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.tableau import Tableau

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Shown:
    """A subclass gives its `blocks` and `records`, and whichever of the other parts it has."""

    title: ClassVar[str]
    settings: dict[str, Any]
    _sources: Sequence[object] = field(compare=False)
    """The inputs, which nothing may overwrite."""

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
        return ()

    def named_constraints(self) -> dict[str, Constraint]:
        """Return those that are in the notation, the most important first."""
        return {}

    def figure(self) -> "Figure | None":
        return None

    def to_text(self, *, full: bool = False) -> str:
        return "\n\n".join(filter(None, map(str, self.blocks(full=full))))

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
        from phonolearn.report.latex import tabular

        if title == "tableaux":
            return "\n".join(tableau.to_latex() for tableau in self.all_tableaux())
        tables = [block for block in self.blocks(full=True) if isinstance(block, Table)]
        for table in tables:
            if table.title.casefold().startswith((title or "").casefold()):
                return tabular(table)
        raise InputError(f'there is no table "{title}" among: {[one.title for one in tables]}.')

    def save_tables(self, path: FilePath, tableaux: Sequence[Tableau] = ()) -> None:
        """Write .tex, .xlsx, or a .csv for each table; with these tableaux, or else with all."""
        from phonolearn.formats.spreadsheets import table_format, write_records
        from phonolearn.report.latex import document

        check_output(path, self._sources)
        chosen = tableaux or self.all_tableaux()
        if table_format(path) == ".tex":
            tables = [block for block in self.blocks(full=True) if isinstance(block, Table)]
            write_text(path, document(tables, (one.table() for one in chosen)))
        else:
            write_records(path, self._tidy(chosen), self._sources)

    def plot(self, path: FilePath) -> None:
        """Write `figure` as .png, .pdf or .svg."""
        from phonolearn.report.plots import save_figure

        check_output(path, self._sources)
        if (figure := self.figure()) is None:
            raise InputError("this result has nothing to plot.")
        save_figure(figure, path)

    def report(self, path: FilePath, *, command: str = "") -> None:
        """Write one HTML page that needs no other file. It quotes the `command` that made it."""
        from phonolearn.report.page import page

        check_output(path, self._sources)
        write_text(path, page(self, self._sources, command))

    def _tidy(self, tableaux: Iterable[Tableau]) -> dict[str, Records]:
        rows = [row for tableau in tableaux for row in tableau.records()]
        return self.records() | ({"tableaux": rows} if rows else {})

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from phonolearn.report.markup import fragment

        return fragment(self.blocks(full=False))


class Result(Shown):
    if TYPE_CHECKING:

        @property
        def model(self) -> Model | WeightedConstraints: ...

    def save(self, path: FilePath) -> None:
        """Write a model that `predict` can read."""
        check_output(path, self._sources)
        write_model(path, self.model, self.settings)


def plain(value: Any) -> Any:
    """Turn named tuples into dicts, at any depth."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value
