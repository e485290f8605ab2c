"""Figures, drawn without a screen, and `picture`, which gives one as a file's bytes."""

import io
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from phonolearn.arrays import Floats

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442", "#000000")
_MOST_NAMED, _MOST_BARS = 2 * len(COLOURS), 30
_GREY = "#BBBBBB"


class Shared(Protocol):
    @property
    def constraint(self) -> str: ...
    @property
    def shares(self) -> list[float]: ...


def picture(figure: Figure, kind: str) -> bytes:
    data, undated = io.BytesIO(), {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    # Journals ask for TrueType, and not matplotlib's default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.hashsalt": "phonolearn"}):
        figure.savefig(data, format=kind, dpi=200, metadata=undated.get(kind))
    return data.getvalue()


class Canvas(Figure):
    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        """A notebook would otherwise draw only figures that pyplot made."""
        return picture(self, "png")


class Scatter(NamedTuple):
    title: str
    x_label: str
    y_label: str
    x: ArrayLike
    y: ArrayLike
    scale: Literal["equal", "log", "own"] = "equal"
    """Unless each axis has its own, a diagonal shows where they would agree."""


def weights_figure(
    weights: Mapping[str, float],
    scatter: Scatter,
    intervals: Mapping[str, Sequence[float | None]] | None = None,
) -> Figure:
    names = sorted(weights, key=lambda name: -abs(weights[name]))[:_MOST_BARS]
    figure = Canvas(10, max(4, 1.2 + 0.21 * len(names)))
    left, right = figure.subplots(1, 2)
    left.barh(range(len(names)), [weights[name] for name in names], color=COLOURS[0])
    left.set_yticks(range(len(names)), map(_literal, names), fontsize=9)
    # An interval that only the prior ends would shrink every bar to nothing.
    reach = 1.6 * max((abs(weights[name]) for name in names), default=0) or 1
    if intervals:
        for place, name in enumerate(names):
            low, high = np.array(intervals[name], float)
            ends = [np.fmax(low, -2 * reach), np.fmin(high, 2 * reach)]
            left.plot(ends, [place, place], color="black", lw=1)
    low, high = left.get_xlim()
    title = "Weights" if len(names) == len(weights) else f"The {len(names)} highest weights"
    left.set(title=title, xlabel="weight, with its 95% interval" if intervals else "weight")
    left.set(xlim=(max(low, -reach), min(high, reach)), ylim=(max(len(names), 1) - 0.4, -0.6))
    left.spines[["top", "right"]].set_visible(False)
    _draw_scatter(right, scatter)
    return figure


def scatter_figure(scatter: Scatter) -> Figure:
    figure = Canvas(5, 4.6)
    _draw_scatter(figure.subplots(), scatter)
    return figure


def _draw_scatter(axes: Axes, scatter: Scatter) -> None:
    x, y = np.unique(np.array([scatter.x, scatter.y], float).round(3), axis=1)
    many = len(x) > 1_000
    axes.scatter(
        x, y, 8 if many else 26, COLOURS[0], alpha=0.6, lw=0, rasterized=many, clip_on=False
    )
    if scatter.scale != "own":
        ends = (
            0,
            max(x.max(initial=1), y.max(initial=1)) * (1.5 if scatter.scale == "log" else 1.03),
        )
        if scatter.scale == "log":
            axes.set(xscale="symlog", yscale="symlog")
        axes.plot(ends, ends, color=_GREY, linewidth=1, zorder=0)
        axes.set(xlim=ends, ylim=ends)
    axes.set(title=scatter.title, xlabel=scatter.x_label, ylabel=scatter.y_label)
    axes.set(box_aspect=1, anchor="N")
    axes.spines[["top", "right"]].set_visible(False)


def evolution_figure(trials: Sequence[int], curves: Floats, types: Sequence[Shared]) -> Figure:
    figure = Canvas(10, 4.4 + 0.2 * len(types))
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
    figure = Canvas(10, 4.4 + 0.1 * len(named))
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
    figure = Canvas(12, 4.2 * rows)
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
