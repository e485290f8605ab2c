"""Tableaux in any format: `read_tableaux` goes by the content, `write_tableaux` by the name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, some, suggest
from phonolearn.formats.layout.draft import WORKBOOKS, open_sheets, settle
from phonolearn.formats.layout.tableaux import tableau_sheet
from phonolearn.formats.reader import Reader, whole_text
from phonolearn.formats.sheets import of_text
from phonolearn.formats.sources import AnyFile, FilePath, Source, is_file, name_of, suffix_of
from phonolearn.formats.tableaux.praat import is_praat, praat_files, read_praat
from phonolearn.formats.tableaux.rows import read_rows
from phonolearn.formats.writing import as_csv, write_files
from phonolearn.models.tableaux import TableauModel
from phonolearn.monitor import Monitor

FORMATS = {".txt": "otsoft", ".tsv": "otsoft", ".csv": "csv", ".otgrammar": "praat"}


def read_tableaux(
    reader: Reader, source: Source | Tableaux, pairs: AnyFile | None = None, *, main: bool = True
) -> Tableaux:
    """`pairs` is the distribution for a Praat grammar, if it has another name."""
    if isinstance(source, Tableaux):
        reader.reading.extend(source.reading)
        return source
    if is_file(source) and suffix_of(source) not in WORKBOOKS:
        name, (text, encoding) = name_of(source), reader.decoded(source, main=main)
        if is_praat(text):
            reader.reading.layouts.append(f"Read {name} ({encoding}) as a Praat file.")
            return read_praat(reader, source, whole_text(name, text), pairs)
        sheets = [replace(of_text(name, text, labels=True), encoding=encoding)]
    else:
        sheets = open_sheets(reader, source, "the tableaux")
    if pairs is not None:
        raise InputError(
            f"{sheets[0].name} is not a Praat grammar, so it has its own frequencies.\n"
            "Leave out --pairs."
        )
    return read_rows(reader, settle(reader, sheets, tableau_sheet, main=main))


def read_training(reader: Reader, source: Source | Tableaux, pairs: AnyFile | None) -> Tableaux:
    data = read_tableaux(reader, source, pairs)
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


def weights_for(data: Tableaux, model: TableauModel) -> Floats:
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
    monitor: Monitor,
    inputs: Iterable[Path],
    *,
    to: str | None = None,
    model: TableauModel | None = None,
) -> list[Path]:
    """Write the file, and for Praat its distribution beside it. Returns what was written."""
    file, kind = Path(path), format_for(path, to)
    if kind == "praat":
        weights = None if model is None else weights_for(data, model)
        texts = praat_files(data, model, weights, monitor)
        files = {file: texts.pop(".OTGrammar")}
        files |= {file.with_suffix(suffix): text for suffix, text in texts.items()}
        if len(files) == len(texts):
            raise InputError(f"{path} is the name of the grammar's data.\nEnd it in .OTGrammar.")
    elif kind == "csv":
        files = {file: as_csv(_rows(data, two_headers=False))}
    else:
        rows = _rows(data, two_headers=not data.parses)
        lines = ("\t".join(" ".join(str(cell).split()) for cell in row) for row in rows)
        files = {file: "\n".join(lines) + "\n"}
    stale = file.with_suffix(".PairDistribution")
    if kind == "praat" and stale not in files and stale.is_file():
        monitor.note(f"{stale} is from before, and would be read with {file}. Move or delete it.")
    write_files(files, inputs)
    return list(files)


def files_beside(path: Path) -> list[Path]:
    """Return the other file that writing tableaux with no hidden structure makes."""
    return [path.with_suffix(".PairDistribution")] if format_for(path) == "praat" else []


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
