"""`convert` translates tableaux between formats, and `read_tableaux` reads them for later use."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError
from phonolearn.formats.models import read_model
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, FilePath, Source
from phonolearn.formats.tableaux import files
from phonolearn.formats.writing import check_output
from phonolearn.jobs import options
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.result import Result, result
from phonolearn.models.any import HasModel
from phonolearn.models.tableaux import TableauModel
from phonolearn.render.blocks import Block, Records

TableauSource = Annotated[Source | Tableaux, Option("A file in any format that fit reads.")]


@result
class Converted(Result):
    """It is also a sequence of the files written."""

    title = "Converted tableaux"
    files: list[Path]

    def blocks(self, *, full: bool) -> list[Block]:
        return ["Wrote " + " and ".join(map(str, self.files))]

    def records(self) -> dict[str, Records]:
        return {"files": [{"file": str(file)} for file in self.files]}

    def __iter__(self) -> Iterator[Path]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Path:
        return self.files[index]

    def __eq__(self, other: object) -> bool:
        return other == self.files


@command()
def convert(
    source: TableauSource,
    target: Annotated[
        FilePath, Option("The file to write: .txt for OTSoft, .csv, or .OTGrammar for Praat.")
    ],
    *,
    to: Annotated[
        Literal["otsoft", "csv", "praat"] | None, Option("The format, whatever the name.")
    ] = None,
    pairs: options.Pairs = None,
    model: Annotated[
        AnyFile | HasModel | None,
        Option("For Praat: a saved model, whose weights and framework the grammar gets."),
    ] = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    progress: options.Progress = None,
) -> Converted:
    """Write tableaux in another format. Praat's frequencies go in a second file beside it."""
    reader = Reader(options.monitor_of(progress), roles, encoding, skip_bad_rows)
    kind, weights = files.format_for(target, to), None
    check_output(target)
    if model is not None:
        saved = read_model(reader, model)
        if not isinstance(saved, TableauModel) or kind != "praat":
            raise InputError("only a Praat grammar holds weights, and only from fit or simulate.")
        weights = saved
    data = files.read_tableaux(reader, source, pairs)
    written = files.write_tableaux(
        data, target, reader.monitor, reader.reading.paths, to=kind, model=weights
    )
    return Converted(reading=reader.reading, files=written)


@command()
def read_tableaux(
    source: TableauSource,
    *,
    pairs: options.Pairs = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    progress: options.Progress = None,
) -> Tableaux:
    """Read tableaux once, to fit or simulate many times. A DataFrame will do for a file."""
    reader = Reader(options.monitor_of(progress), roles, encoding, skip_bad_rows)
    return replace(files.read_tableaux(reader, source, pairs), reading=reader.reading)
