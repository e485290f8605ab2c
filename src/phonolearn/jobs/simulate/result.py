"""What `simulate` returns: `SimulationResult`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import some
from phonolearn.jobs.result import ModelResult, result
from phonolearn.models.tableaux import TableauModel
from phonolearn.plain import aside, key, long_key
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.distributions import (
    Distribution,
    distribution_table,
    distributions,
    fit_in_words,
    output_records,
)
from phonolearn.render.tableau import Tableau, listed
from phonolearn.render.text import bar, plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMES = {
    "maxent": "MaxEnt",
    "hg": "Harmonic Grammar",
    "noisy-hg": "Noisy HG",
    "stochastic-ot": "Stochastic OT",
}


class SimulatedRun(NamedTuple):
    weights: dict[str, float]
    errors: list[float]
    unattested: list[float]


@result
class SimulationResult(ModelResult):
    title = "Online learning"
    settings: dict[str, Any]
    model: TableauModel = aside()
    tableaux: Tableaux = aside()
    checkpoints: list[int]
    paths: Floats = aside()
    """The weights at each checkpoint: (runs, checkpoints, constraints)."""
    errors: Floats = aside()
    unattested: Floats = aside()
    """Between checkpoints, the fraction of trials on which the learner's output was not the one
    heard, or was one never heard: (runs, checkpoints - 1)."""
    probabilities: Floats = aside()

    @key
    def weights(self) -> dict[str, float]:
        """The mean over runs. For Stochastic OT these are ranking values."""
        return self.model.weights

    @long_key
    def predictions(self) -> list[Distribution]:
        """The mean of the runs' own output distributions."""
        return distributions(self.tableaux, self.probabilities)

    @key
    def misplaced(self) -> float:
        return self.tableaux.misplaced(self.probabilities)

    @property
    def size(self) -> int:
        return 2 * len(self.probabilities)  # The curves need room too.

    def figure(self) -> "Figure":
        """Plot the learning curve, and the weights over time."""
        from phonolearn.render.plots import simulation_figure

        paths = dict(zip(self.weights, self.paths.mean(axis=0).T, strict=True))
        curves = {"not the form heard": self.errors, "a form never heard": self.unattested}
        return simulation_figure(self.checkpoints, curves, paths, self._noun)

    @key
    def weight_curves(self) -> dict[str, list[float]]:
        """Each weight at each checkpoint, as the mean over runs."""
        return dict(zip(self.tableaux.constraints, self.paths.mean(axis=0).T.tolist(), strict=True))

    @key
    def runs(self) -> list[SimulatedRun]:
        each = zip(self.paths, self.errors.tolist(), self.unattested.tolist(), strict=True)
        return [
            SimulatedRun(self._named(path[-1]), errors, unattested)
            for path, errors, unattested in each
        ]

    def records(self) -> dict[str, Records]:
        curves = [
            {"run": run, "trial": trial, "constraint": name, "weight": weight}
            for run, path in enumerate(self.paths, 1)
            for trial, weights in zip(self.checkpoints, path, strict=True)
            for name, weight in self._named(weights).items()
        ]
        return {
            "weights": [{"constraint": name, "weight": w} for name, w in self.weights.items()],
            "outputs": output_records(self.tableaux, self.probabilities),
            "curves": curves,
        }

    def explanation(self) -> list[str]:
        ranked = sorted(self.weights, key=lambda name: -self.weights[name])
        return [
            f"The learner heard {plural(self.checkpoints[-1], 'form')}, and changed its "
            f"{self._noun}s after each error. From the highest down, the constraints end as "
            f"{some(ranked)}.",
            fit_in_words(self.tableaux, self.probabilities),
        ]

    def all_tableaux(self) -> Iterator[Tableau]:
        weights = self.paths[:, -1].mean(axis=0)
        if self.model.floors_in_evaluation:
            weights = np.maximum(weights, 0)
        return listed(self.tableaux, weights, self.probabilities, self.settings["framework"])

    def blocks(self, *, full: bool) -> list[Block]:
        settings, runs = self.settings, len(self.paths)
        extras = {"noise": settings["noise"], "margin": settings["margin"]}
        sampled = f" ({settings['samples']:,} samples of each input)" if settings["noise"] else ""
        summary = (
            f"{_NAMES[settings['framework']]}: {plural(runs, 'run')} of "
            f"{plural(self.checkpoints[-1], 'trial')}, "
            f"rate {settings['rate']:.3g} to {settings['final_rate']:.3g}"
            + "".join(f", {name} {value:g}" for name, value in extras.items() if value)
            + f".\nTokens misplaced: {self.misplaced:.1%}{sampled}."
        )
        outputs = distribution_table(self.tableaux, self.probabilities, full=full)
        return [summary, self._weights_table(), self._curve_table(), outputs]

    def _weights_table(self) -> Table:
        final, spread = self.paths[:, -1].mean(axis=0), self.paths[:, -1].std(axis=0)
        header, rows, note = ["constraint", "initial", "final"], [], ""
        if len(self.paths) > 1:
            header.append("SD")
        for i in np.argsort(-final, kind="stable"):
            numbers = [f"{self.paths[0, 0, i]:.2f}", f"{final[i]:.3f}", f"{spread[i]:.3f}"]
            rows.append([self.tableaux.constraints[i], *numbers][: len(header)])
        if self.model.floors_in_evaluation and final.min() < 0:
            note = "A weight below 0 is no reward: it counts only when noise lifts it above 0."
        return Table(f"{self._noun.capitalize()}s", header, rows, "<>", note)

    @property
    def _noun(self) -> str:
        return "ranking value" if self.settings["framework"] == "stochastic-ot" else "weight"

    def _named(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.tableaux.constraints, values.tolist(), strict=True))

    def _curve_table(self) -> Table:
        trials, rows = np.diff(self.checkpoints), []
        for part in np.array_split(np.arange(len(trials)), min(9, len(trials))):
            rates = [
                np.average(c.mean(axis=0)[part], weights=trials[part])
                for c in (self.errors, self.unattested)
            ]
            rows.append(
                [
                    f"{self.checkpoints[part[-1] + 1]:,}",
                    *(f"{x:.1%}" for x in rates),
                    bar(rates[0]),
                ]
            )
        header = ["up to trial", "not the form heard", "a form never heard", ""]
        return Table("The learner's errors", header, rows, ">>><")
