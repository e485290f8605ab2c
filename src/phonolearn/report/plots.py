"""Figures, drawn without a screen, and `save_figure`."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phonolearn.arrays import Floats
from phonolearn.errors import InputError
from phonolearn.formats.files import FilePath, write_bytes

FORMATS = (".png", ".pdf", ".svg")
# Okabe and Ito's colours, which stay distinct for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000")
_MOST_NAMED = 2 * len(COLOURS)
_GREY = "#BBBBBB"


class Shared(Protocol):
    @property
    def constraint(self) -> str: ...
    @property
    def shares(self) -> list[float]: ...


def check_format(path: FilePath) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise InputError(f"{path} is not a kind of plot.\nEnd the name in .png, .pdf or .svg.")


def save_figure(figure: Figure, path: FilePath) -> None:
    check_format(path)
    data = io.BytesIO()
    # Journals ask for TrueType, and not matplotlib's default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(data, format=Path(path).suffix[1:].lower(), dpi=150)
    write_bytes(path, data.getvalue())


def evolution_figure(trials: Sequence[int], curves: Floats, types: Sequence[Shared]) -> Figure:
    figure = Figure(figsize=(10, 4.4 + 0.2 * len(types)), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(trials, curves[:50].T, color=_GREY, linewidth=0.6)
    draw_curves(left, trials, {"mean ± SD over runs": curves}, "Learning curves")

    shares = [one.shares for one in types]
    colours = [
        _GREY if one.constraint.startswith("(") else COLOURS[i] for i, one in enumerate(types)
    ]
    if types:
        right.stackplot(
            trials, shares, labels=[_literal(t.constraint) for t in types], colors=colours
        )
        right.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, -0.17))
    right.set(title="Constraint types", xlabel="trial", ylabel="share of the population")
    right.set(xlim=(0, trials[-1]), ylim=(0, 1))
    right.spines[["top", "right"]].set_visible(False)
    return figure


def simulation_figure(
    trials: Sequence[int], errors: Mapping[str, Floats], paths: Mapping[str, Floats], noun: str
) -> Figure:
    named = sorted(paths, key=lambda name: -paths[name][-1])[:_MOST_NAMED]
    figure = Figure(figsize=(10, 4.4 + 0.1 * len(named)), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_curves(left, trials[1:], errors, "The learner's errors")
    trials, paths = trials[1:], {name: path[1:] for name, path in paths.items()}
    highest = max(curves.max() for curves in errors.values())
    left.set(ylabel="share of trials", ylim=(0, 1.05 * highest or 1))
    for name in paths.keys() - named:
        right.plot(trials, paths[name], color=_GREY, linewidth=0.6)
    for i, name in enumerate(named):
        dashed, colour = divmod(i, len(COLOURS))
        right.plot(
            trials,
            paths[name],
            "--" if dashed else "-",
            color=COLOURS[colour],
            label=_literal(name),
        )
    right.set(title=f"{noun.capitalize()}s", xlabel="trial", ylabel=noun)
    for axes in (left, right):
        axes.set(xlim=(0.9 * trials[0], trials[-1]), xscale="log")
    right.spines[["top", "right"]].set_visible(False)
    right.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, -0.17), ncols=2)
    return figure


def comparison_figure(panels: Mapping[str, tuple[Sequence[int], Mapping[str, Floats]]]) -> Figure:
    """Draw a panel for each experiment, with a curve for each of its conditions."""
    rows = (len(panels) + 2) // 3
    figure = Figure(figsize=(12, 4.2 * rows), layout="constrained")
    for i, (title, (trials, conditions)) in enumerate(panels.items(), 1):
        draw_curves(figure.add_subplot(rows, 3, i), trials, conditions, title)
    return figure


def draw_curves(
    axes: Axes, trials: Sequence[int], conditions: Mapping[str, Floats], title: str
) -> None:
    for colour, (name, curves) in zip(COLOURS, conditions.items(), strict=False):
        mean, sd = curves.mean(axis=0), curves.std(axis=0)
        axes.fill_between(trials, mean - sd, mean + sd, color=colour, alpha=0.2, linewidth=0)
        axes.plot(trials, mean, color=colour, label=name, linewidth=2)
    values = np.concatenate(list(conditions.values()))
    axes.set(title=title, xlabel="trial", ylabel="margin, as a share of the target")
    axes.set(xlim=(0, trials[-1]), ylim=(min(0, values.min()), max(1, 1.03 * values.max())))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3)


def _literal(label: str) -> str:
    """Keep matplotlib from reading a user's text as mathematics, or as a hidden label."""
    short = label if len(label) <= 60 else label[:59] + "…"
    return "\u200b" + short.replace("$", r"\$")
