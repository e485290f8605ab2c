"""What `fit` returns: `FitResult`."""

from collections.abc import Iterator
from math import inf, sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import some
from phonolearn.jobs.fit.fitting import FLAT
from phonolearn.jobs.result import ModelResult, result
from phonolearn.models.prior import Prior
from phonolearn.models.tableaux import TableauModel
from phonolearn.plain import aside, key, long_key, plain
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.distributions import (
    Distribution,
    distribution_table,
    distributions,
    fit_in_words,
    output_records,
)
from phonolearn.render.tableau import Tableau, listed
from phonolearn.render.text import left_out, plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW = 10


class Comparison(NamedTuple):
    """Another model of the same data. If one is nested in the other, `p` tests the larger."""

    model: str
    free_weights: int
    max_log_likelihood: float
    aic: float
    bic: float
    p: float | None = None


class HeldOut(NamedTuple):
    sd: float | None
    log_likelihood: float


class BoundedWinner(NamedTuple):
    input: str
    output: str
    by: list[str]


class NamedPrior(dict[str, dict[str, float | None]]):
    """Each constraint's mean and sd, which is None for no prior; and the same as two arrays."""

    def __init__(self, names: list[str], prior: Prior) -> None:
        self.mean, self.variance = prior.mean, prior.variance
        self.is_flat = bool((prior.variance >= FLAT).all())
        for name, mean, variance in zip(names, prior.mean, prior.variance, strict=True):
            self[name] = {"mean": float(mean), "sd": sqrt(variance) if variance < FLAT else None}


@result
class FitResult(ModelResult):
    title = "MaxEnt weights"
    model: TableauModel = aside()
    tableaux: Tableaux = aside()
    probabilities: Floats = aside()
    """Each output's, in the order of the tableaux."""
    optima: list[float] = aside()
    """The objective that each start reached, best first."""
    bounding_is_thorough: bool = aside()
    prior: NamedPrior
    objective: float
    log_likelihood: float
    converged: bool
    standard_errors: dict[str, float | None]
    """None where there is no prior, and the data leave the weight open."""
    intervals: dict[str, list[float | None]]
    """95% intervals, [low, high]; None is no limit."""
    interval_method: str
    diverging: list[str]
    """The constraints whose weights only the prior keeps finite."""
    indistinguishable: list[dict[str, float]]
    """Changes of the weights that would alter no probability."""
    bounded_winners: list[BoundedWinner]
    comparisons: list[Comparison]
    """This model first. Likelihoods are the highest there are, with no prior."""
    cross_validation: list[HeldOut]

    @key
    def weights(self) -> dict[str, float]:
        return self.model.weights

    @key
    def free_weights(self) -> int:
        return self.comparisons[0].free_weights

    @key
    def max_log_likelihood(self) -> float:
        return self.comparisons[0].max_log_likelihood

    @key
    def aic(self) -> float:
        return self.comparisons[0].aic

    @key
    def bic(self) -> float:
        return self.comparisons[0].bic

    @key
    def misplaced(self) -> float:
        return self.tableaux.misplaced(self.probabilities)

    @long_key
    def predictions(self) -> list[Distribution]:
        return distributions(self.tableaux, self.probabilities)

    @property
    def size(self) -> int:
        return len(self.probabilities)

    def records(self) -> dict[str, Records]:
        weights = [
            {"constraint": name, "weight": weight, "standard_error": self.standard_errors[name]}
            | dict(zip(("low", "high"), self.intervals[name], strict=True))
            | {"diverges": name in self.diverging}
            for name, weight in self.weights.items()
        ]
        return {
            "weights": weights,
            "outputs": output_records(self.tableaux, self.probabilities),
            "comparisons": plain(self.comparisons),
            "cross_validation": plain(self.cross_validation),
        }

    def explanation(self) -> list[str]:
        ranked = sorted(self.weights, key=lambda name: -self.weights[name])
        idle = [
            n for n in ranked if (self.intervals[n][0] or -1) <= 0 <= (self.intervals[n][1] or 0)
        ]
        order = f"From the heaviest down, the constraints are {some(ranked)}."
        if idle:
            order += f" The data allow a weight of 0 for {some(idle)}."
        return [order, fit_in_words(self.tableaux, self.probabilities)]

    def all_tableaux(self) -> Iterator[Tableau]:
        weights = np.array(list(self.weights.values()))
        return listed(self.tableaux, weights, self.probabilities, "maxent")

    def figure(self) -> "Figure":
        from phonolearn.render.plots import Scatter, weights_figure

        seen = self.tableaux.totals[self.tableaux.input_of] > 0
        rates = self.tableaux.observed[seen], self.probabilities[seen]
        scatter = Scatter("Outputs", "observed share", "predicted probability", *rates)
        return weights_figure(self.weights, scatter, self.intervals)

    def blocks(self, *, full: bool) -> list[Block]:
        parts: list[Block] = [self._summary(), self._weights_table()]
        parts += self._cautions(None if full else _FEW)
        if len(self.comparisons) > 1:
            rows = [
                [name, str(free), *(f"{x:.2f}" for x in scores), "" if p is None else f"{p:.3g}"]
                for name, free, *scores, p in self.comparisons
            ]
            header = ["model", "free weights", "max log likelihood", "AIC", "BIC", "p"]
            parts.append(Table("Comparison", header, rows, "<>"))
        if self.cross_validation:
            rows = [
                [f"{sd:g}" if sd else "as given", f"{value:.4f}"]
                for sd, value in self.cross_validation
            ]
            header = ["sd", "held-out log likelihood"]
            parts.append(Table("Cross-validation, by input", header, rows, ">"))
        return [*parts, distribution_table(self.tableaux, self.probabilities, full=full)]

    def _cautions(self, most: int | None) -> Iterator[str]:
        """Yield what a reader must be told that the data leave open."""

        def listing(title: str, lines: list[str]) -> str:
            rest = left_out(len(lines) - len(lines[:most]), "other")
            return "\n  ".join(filter(None, [title, *lines[:most], rest]))

        if self.diverging:
            size = "is arbitrary" if self.prior.is_flat else "depends on the prior"
            yield (
                "A weight that diverges has no best value: the higher, the fewer losers.\n"
                f"The size shown {size}."
            )
        if self.indistinguishable:
            lines = list(map(_dependency_text, self.indistinguishable))
            yield listing("The data cannot tell these weights apart. Within every tableau:", lines)
        if self.bounded_winners:
            yield listing(
                "Observed but harmonically bounded, so no weights can make it the best:",
                [f"{i} → {o}, by {' with '.join(by)}" for i, o, by in self.bounded_winners],
            )
        if not self.bounding_is_thorough:
            yield "Winners were checked for bounding by one loser, but not by several together."

    def _summary(self) -> str:
        data, own = self.tableaux, self.comparisons[0]
        priors = set(
            zip(self.prior.mean.tolist(), np.sqrt(self.prior.variance).tolist(), strict=True)
        )
        prior = "as listed" if len(priors) > 1 else "mean {:g}, sd {:g}".format(*priors.pop())
        noun = "tableaux" if len(data.inputs) > 1 else "tableau"
        candidates = plural(len(data.violations), "candidate")
        if data.morphs:
            candidates = "all of GEN's candidates"
        lines = [
            f"{len(data.inputs):,} {noun}, "
            f"{candidates}, {data.counts.sum():,.10g} tokens. "
            f"Prior: {'none' if self.prior.is_flat else prior}.",
            f"Objective {self.objective:.4f}, log likelihood {self.log_likelihood:.4f}. "
            + ("Converged." if self.converged else "NOT CONVERGED: the weights were still moving."),
            f"AIC {own.aic:.2f}, BIC {own.bic:.2f}, with "
            f"{plural(own.free_weights, 'free weight')}. "
            f"Tokens misplaced: {self.misplaced:.1%}.",
        ]
        if len(self.optima) > 1:
            same = sum(objective < self.optima[0] + 1e-4 for objective in self.optima)
            lines.append(
                f"With hidden structure there may be better optima. {same} of {len(self.optima)} "
                "starts reached this one."
            )
        return "\n".join(lines)

    def _weights_table(self) -> Table:
        tangled = {name for change in self.indistinguishable for name in change}
        varied = len(set(zip(self.prior.mean, self.prior.variance, strict=True))) > 1
        rows = []
        for i, (name, weight) in enumerate(self.weights.items()):
            error, (low, high) = self.standard_errors[name], self.intervals[name]
            row = [name, f"{weight:.3f}", "" if error is None else f"{error:.3f}"]
            row.append(f"{-inf if low is None else low:.2f} to {inf if high is None else high:.2f}")
            if varied:
                row.append(f"{self.prior.mean[i]:g} ± {self.prior.variance[i] ** 0.5:g}")
            notes = {"diverges": self.diverging, "not identified": tangled}
            rows.append([*row, ", ".join(note for note, names in notes.items() if name in names)])
        header = ["constraint", "weight", "SE", f"95% ({self.interval_method})"]
        if varied:
            return Table("Weights", [*header, "prior", ""], rows, "<>>>><")
        return Table("Weights", [*header, ""], rows, "<>>><")


def _dependency_text(change: dict[str, float]) -> str:
    if len(change) == 1:
        return f"{next(iter(change))} treats all the candidates alike"
    sign, terms = np.sign(next(iter(change.values()))), []
    for name, x in change.items():
        terms.append("-" if x * sign < 0 else "+")
        terms.append(name if abs(x) == 1 else f"{abs(x):.3g} {name}")
    return " ".join(terms[1:]) + " is the same for all the candidates"
