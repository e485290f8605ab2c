"""`convert`: translate tableaux between formats."""

from pathlib import Path

from phonolearn.errors import InputError
from phonolearn.formats.files import FilePath
from phonolearn.formats.models import read_model
from phonolearn.formats.tableaux.files import format_for, read_tableaux, write_tableaux
from phonolearn.formats.tables import Source
from phonolearn.learners.model import Model
from phonolearn.learners.tableaux import Tableaux
from phonolearn.report.result import Result


def convert(
    source: Source | Tableaux,
    target: FilePath,
    *,
    to: str | None = None,
    pairs: FilePath | None = None,
    model: FilePath | Result | None = None,
) -> list[Path]:
    """Write tableaux in another format, and return the files written.

    Parameters
    ----------
    source, pairs
        As for `fit`.
    target, to
        The format is otsoft, csv or praat; by default, as the name ends: .txt, .csv or .OTGrammar.
        Praat's frequencies go in a second file of the same name.
    model
        For Praat: a model from `fit` or `simulate`, whose weights and framework the grammar gets.
    """
    kind = format_for(target, to)
    weights = (
        model.model if isinstance(model, Result) else None if model is None else read_model(model)
    )
    if isinstance(weights, Model) or (weights and kind != "praat"):
        raise InputError("only a Praat grammar holds weights, and only those from fit or simulate.")
    data = read_tableaux(source, pairs=pairs)
    return write_tableaux(data, target, to=kind, model=weights, sources=[source, pairs, model])
