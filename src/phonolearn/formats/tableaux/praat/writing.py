"""Tableaux as a Praat grammar and its distribution: `praat_files`."""

from itertools import pairwise

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import PraatSettings, Tableaux
from phonolearn.errors import InputError
from phonolearn.formats.tableaux.praat.hidden import hidden_labels
from phonolearn.models.tableaux import TableauModel
from phonolearn.monitor import Monitor

STRATEGIES = {
    "maxent": "MaximumEntropy",
    "hg": "HarmonicGrammar",
    "noisy-hg": "LinearOT",
    "stochastic-ot": "OptimalityTheory",
}


def praat_files(
    data: Tableaux, model: TableauModel | None, weights: Floats | None, monitor: Monitor
) -> dict[str, str]:
    """Return the text of the grammar and of its distribution, by their files' extensions."""
    bad = (data.violations % 1 != 0) | (np.abs(data.violations) > 32_767)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f'{data.name}: "{data.outputs[data.output_of[row]]}" has '
            f"{data.violations[row, column]:g} "
            f"violations of {data.constraints[column]}, and Praat takes only whole numbers up to "
            "32,767.\nRescale that constraint."
        )
    inputs = _distinct(monitor, data.inputs, [0] * len(data.inputs))
    outputs = _distinct(monitor, data.outputs, data.input_of.tolist())
    if data.parses:
        outputs, candidates = hidden_labels(
            data, outputs, _distinct(monitor, data.parses, data.output_of.tolist())
        )
    else:
        candidates = outputs

    files = {".OTGrammar": _constraints(data, model, weights) + _tableaux(data, inputs, candidates)}
    seen, counts = np.flatnonzero(data.counts).tolist(), data.counts.tolist()
    if seen and data.parses:
        # Praat learns hidden structure from overt forms alone.
        rows = [f"{_quoted(outputs[i])} {counts[i]!r}" for i in seen]
        heading = [*_heading("Distributions"), '1 "frequency"']
        files[".Distributions"] = [*heading, str(len(seen)), *rows]
    elif seen:
        rows = [
            f"{_quoted(inputs[data.input_of[i]])} {_quoted(outputs[i])} {counts[i]!r}" for i in seen
        ]
        files[".PairDistribution"] = [*_heading("PairDistribution"), str(len(seen)), *rows]
    return {suffix: "\n".join(text) + "\n" for suffix, text in files.items()}


def _constraints(data: Tableaux, model: TableauModel | None, weights: Floats | None) -> list[str]:
    """A grammar that came from Praat keeps its settings, apart from what a model replaces."""
    size = len(data.constraints)
    settings = data.praat or PraatSettings(data.constraints, [1.0] * size)
    strategy = settings.strategy
    if model and model.framework == "noisy-hg" and model.negative:
        strategy = STRATEGIES["hg"]
    elif model:
        strategy = STRATEGIES[model.framework]
    if weights is None:
        weights = np.full(size, 100.0) if data.rankings is None else data.rankings

    lines = [*_heading("OTGrammar 2"), f"<{strategy}>", f"{_number(settings.leak)} ! leak"]
    lines.append(f"{size} constraints")
    constraints = zip(settings.names, weights.tolist(), settings.plasticities, strict=True)
    for i, (name, value, plasticity) in enumerate(constraints, 1):
        lines.append(f"constraint [{i}]: {_quoted(name)} {value!r} {value!r} {_number(plasticity)}")
    lines += ["", f"{len(settings.fixed_rankings)} fixed rankings"]
    return lines + [f"   {higher} {lower}" for higher, lower in settings.fixed_rankings]


def _tableaux(data: Tableaux, inputs: list[str], candidates: list[str]) -> list[str]:
    lines, rows = ["", f"{len(inputs)} tableaus"], data.violations.astype(np.int64).tolist()
    for i, (start, end) in enumerate(pairwise(data.starts.tolist())):
        lines.append(f"input [{i + 1}]: {_quoted(inputs[i])} {end - start}")
        for j in range(start, end):
            marks = " ".join(map(str, rows[j]))
            lines.append(f"   candidate [{j - start + 1}]: {_quoted(candidates[j])} {marks}")
    return lines


def _distinct(monitor: Monitor, labels: list[str], groups: list[int]) -> list[str]:
    """Praat joins its files by label, so a label that repeats within a group gets a number."""
    taken, numbered = set(), []
    for group, label in zip(groups, labels, strict=True):
        name, copy = label, 1
        while (group, name) in taken:
            copy += 1
            name = f"{label} ({copy})"
        taken.add((group, name))
        numbered.append(name)
    if numbered != labels:
        monitor.note(
            "Praat needs distinct labels, so repeated ones are numbered: (2), (3) and so on."
        )
    return numbered


def _heading(kind: str) -> list[str]:
    return ['File type = "ooTextFile"', f'Object class = "{kind}"', ""]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
