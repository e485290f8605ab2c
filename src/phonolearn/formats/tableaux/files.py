"""Tableaux in any format: `read_tableaux` goes by the content, `write_tableaux` by the name."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.errors import InputError, some, suggest
from phonolearn.formats.files import FilePath, check_output, read_text, reading, write_text
from phonolearn.formats.tableaux.grid import Grid
from phonolearn.formats.tableaux.praat import is_praat, praat_files, read_praat
from phonolearn.formats.tableaux.sheets import has_header, read_grid
from phonolearn.formats.tables import Source, as_csv, is_spreadsheet, only, read_sheets
from phonolearn.learners.tableaux import Tableaux, WeightedConstraints

FORMATS = {".txt": "otsoft", ".tsv": "otsoft", ".csv": "csv", ".otgrammar": "praat"}


def read_tableaux(source: Source | Tableaux, *, pairs: FilePath | None = None) -> Tableaux:
    """Read OTSoft, OT-Help, maxent.ot, HGR, Prickett & Pater or Praat tableaux, or a DataFrame.

    `pairs` is the PairDistribution or Distributions for a Praat grammar, if it has another name.
    """
    if isinstance(source, Tableaux):
        return source
    if isinstance(source, str | os.PathLike) and not is_spreadsheet(source):
        with reading(source), Path(source).open("rb") as file:
            if file.read(12) == b"ooBinaryFile":
                raise InputError(
                    f"{source} is a binary Praat file.\nIn Praat, use Save as text file."
                )
        text = read_text(source)
        if is_praat(text):
            return read_praat(source, text, pairs)
        grid = Grid.of_text(os.fspath(source), text)
    else:
        sheets = read_sheets(source, "the tableaux")
        grids = [(grid, sheet) for sheet in sheets if has_header(grid := Grid.of_sheet(sheet))]
        grid = only(*zip(*grids, strict=True)) if grids else Grid.of_sheet(sheets[0])
    if pairs is not None:
        raise InputError(
            f"{grid.name} is not a Praat grammar, so it has its own frequencies.\n"
            "Leave out --pairs."
        )
    return read_grid(grid)


def read_training(source: Source | Tableaux, pairs: FilePath | None) -> Tableaux:
    data = read_tableaux(source, pairs=pairs)
    if not data.counts.any():
        praat = data.rankings is not None
        remedy = (
            "Name its distribution with --pairs"
            if praat
            else "Give each winner a frequency above 0"
        )
        raise InputError(
            f"{data.name}: no output has a frequency, so there is nothing to learn.\n{remedy}."
        )
    return data


def column_of(data: Tableaux, name: str) -> int:
    """Return the column of a constraint, by its full or its short name, in any letter case."""
    for names in (data.constraints, data.abbreviations):
        if names.count(name) == 1:
            return names.index(name)
    loose = {
        i
        for i, own in enumerate(zip(data.constraints, data.abbreviations, strict=True))
        if " ".join(name.split()).casefold() in (" ".join(one.split()).casefold() for one in own)
    }
    if len(loose) != 1:
        hint = suggest(name, data.constraints) or f" It has: {some(data.constraints, 12)}."
        raise InputError(
            f'{data.name} has {"more than one" if loose else "no"} constraint "{name}".{hint}'
        )
    return loose.pop()


def weights_for(data: Tableaux, model: WeightedConstraints) -> Floats:
    """Return a model's weights in the order of these tableaux, which have the same constraints."""
    weights = np.full(len(data.constraints), np.nan)
    for (name, weight), short in zip(model.weights.items(), model.abbreviations, strict=True):
        known = name in data.constraints or short not in (*data.constraints, *data.abbreviations)
        weights[column_of(data, name if known else short)] = weight
    if unknown := [name for name, w in zip(data.constraints, weights, strict=True) if np.isnan(w)]:
        raise InputError(
            f"{data.name}: the model has no weight for {some(unknown)}.\n"
            "Remove the column, or refit."
        )
    return weights


def write_tableaux(
    data: Tableaux,
    path: FilePath,
    *,
    to: str | None = None,
    model: WeightedConstraints | None = None,
    sources: Sequence[object] = (),
) -> list[Path]:
    """Write the file, and for Praat its distribution beside it. Returns what was written."""
    file = Path(path)
    kind = format_for(file, to)
    if kind == "praat":
        texts = praat_files(data, model, None if model is None else weights_for(data, model))
        files = {
            file if s == ".OTGrammar" else file.with_suffix(s): text for s, text in texts.items()
        }
    elif kind == "csv":
        files = {file: as_csv(_rows(data, two_headers=False))}
    else:
        rows = _rows(data, two_headers=not data.parses)
        files = {
            file: "".join("\t".join(" ".join(str(c).split()) for c in row) + "\n" for row in rows)
        }
    for target in files:
        check_output(target, sources)
    for target, text in files.items():
        write_text(target, text)
    return list(files)


def format_for(path: FilePath, to: str | None = None) -> str:
    kind = to.lower() if to else FORMATS.get(Path(path).suffix.lower())
    if kind is None or kind not in FORMATS.values():
        raise InputError(
            f"{path}: the format is not one that can be written.\nEnd the name in .txt (OTSoft), "
            ".csv or .OTGrammar (Praat), or pass --to otsoft, csv or praat."
        )
    return kind


def _rows(data: Tableaux, *, two_headers: bool) -> Iterator[Sequence[str | float]]:
    """Hidden parses take HGR's layout. OTSoft would start a tableau at a repeated input."""
    if two_headers:
        yield from (["", "", "", *names] for names in (data.constraints, data.abbreviations))
    elif data.parses:
        yield ["input", "output", "hidden", "probability", *data.constraints]
    else:
        yield ["Input", "Output", "Frequency", *data.constraints]
    firsts, counts, inputs = set(data.starts.tolist()), data.counts.tolist(), data.input_of.tolist()
    whole = not (data.violations % 1).any()
    rows = (data.violations.astype(np.int64) if whole else data.violations).tolist()
    for i, (output, violations) in enumerate(zip(data.output_of.tolist(), rows, strict=True)):
        label = data.inputs[inputs[output]] if i in firsts or not two_headers else ""
        count = int(counts[output]) if counts[output].is_integer() else counts[output]
        yield [
            label,
            data.outputs[output],
            *([data.parses[i]] if data.parses else []),
            count,
            *violations,
        ]
