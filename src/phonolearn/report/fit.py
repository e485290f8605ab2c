"""What `fit` returns: `FitResult`. Each diagnostic is worked out when it is first asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite, log, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.errors import some
from phonolearn.learners.maxent import diagnostics, inference
from phonolearn.learners.maxent.fitting import FLAT, Fitter
from phonolearn.learners.newton import Fit
from phonolearn.learners.objective import Likelihood, Prior
from phonolearn.learners.tableaux import Tableaux, WeightedConstraints
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.cautions import cautions
from phonolearn.report.distributions import (
    Distribution,
    distribution_table,
    distributions,
    fit_in_words,
    output_records,
)
from phonolearn.report.result import Result, plain
from phonolearn.report.tableau import Tableau, listed
from phonolearn.report.text import plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LISTED = 20_000
"""JSON has the predictions if there are no more outputs than this, or on request."""
_PROFILE_BUDGET = 700_000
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
        for name, mean, variance in zip(names, prior.mean, prior.variance, strict=True):
            self[name] = {"mean": float(mean), "sd": sqrt(variance) if variance < FLAT else None}


def comparison(name: str, data: Tableaux, free: int, log_likelihood: float) -> Comparison:
    deviance = -2 * log_likelihood
    return Comparison(
        name, free, log_likelihood, deviance + 2 * free, deviance + free * log(data.counts.sum())
    )


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(Result):
    title = "MaxEnt weights"
    tableaux: Tableaux
    _prior: Prior
    cross_validation: list[HeldOut]
    _likelihood: Likelihood
    _fits: list[Fit]
    _fitter: Fitter
    _others: list[tuple[Comparison, bool]]
    """The other models, each with whether it and this one are nested."""

    @property
    def weights(self) -> dict[str, float]:
        return self._named(self._fits[0].weights)

    @property
    def log_likelihood(self) -> float:
        return self._fits[0].log_likelihood

    @property
    def objective(self) -> float:
        real = Prior(self._prior.mean, np.where(self._flat, np.inf, self._prior.variance))
        return real.penalty(self._fits[0].weights) - self.log_likelihood

    @property
    def converged(self) -> bool:
        return self._fits[0].converged

    @property
    def prior(self) -> NamedPrior:
        return NamedPrior(self.tableaux.constraints, self._prior)

    @property
    def free_weights(self) -> int:
        return self.comparisons[0].free_weights

    @property
    def max_log_likelihood(self) -> float:
        """With no prior."""
        return self.comparisons[0].max_log_likelihood

    @property
    def aic(self) -> float:
        return self.comparisons[0].aic

    @property
    def bic(self) -> float:
        return self.comparisons[0].bic

    @property
    def model(self) -> WeightedConstraints:
        return WeightedConstraints(
            "maxent", self.weights, self.tableaux.abbreviations, 0.0, self._fitter.negative
        )

    @cached_property
    def standard_errors(self) -> dict[str, float | None]:
        """None where there is no prior, and the data leave the weight open."""
        errors = np.where(self._unlimited, np.inf, self._errors)
        return {name: _finite(error) for name, error in self._named(errors).items()}

    @property
    def interval_method(self) -> str:
        data = self.tableaux
        cheap = len(data.constraints) ** 2 * (len(data.violations) + 2500) <= _PROFILE_BUDGET
        return (
            "profile" if self.settings["profile"] or (cheap and not data.is_hidden) else "quadratic"
        )

    @cached_property
    def intervals(self) -> dict[str, list[float | None]]:
        """95% intervals, [low, high]; None is no limit."""
        fit, negative = self._fits[0], self._fitter.negative
        slopes = self._derivatives[0] + self._pull
        limits = inference.quadratic_intervals(fit.weights, self._errors, slopes, negative=negative)
        if self.interval_method == "profile":
            for (index, side), guess in np.ndenumerate(limits):
                self._fitter.tick()
                limits[index, side] = inference.profile_limit(
                    self._likelihood, self._prior, fit, index, float(guess), negative=negative
                )
        else:
            limits[self._unlimited] = (-inf if negative else 0, inf)
        return {
            name: list(map(_finite, pair))
            for name, pair in zip(self.weights, limits.tolist(), strict=True)
        }

    @cached_property
    def diverging(self) -> list[str]:
        """The constraints whose weights only the prior keeps finite."""
        found = diagnostics.diverging(
            self.tableaux,
            self._fits[0].weights,
            *self._derivatives,
            negative=self._fitter.negative,
        )
        return [name for name, diverges in zip(self.weights, found, strict=True) if diverges]

    @cached_property
    def indistinguishable(self) -> list[dict[str, float]]:
        """Changes of the weights that would alter no probability."""
        changes = diagnostics.dependencies(self.tableaux, self._derivatives[1])
        return [{n: round(x, 6) for n, x in self._named(change).items() if x} for change in changes]

    @property
    def bounded_winners(self) -> list[BoundedWinner]:
        data = self.tableaux
        labels = data.parses or data.outputs
        return [
            BoundedWinner(
                data.inputs[data.input_of[output]], data.outputs[output], [labels[i] for i in by]
            )
            for output, by in self._bounded[0]
        ]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """This model first. Likelihoods are the highest there are, with no prior."""
        data = self.tableaux
        free = len(data.constraints) - len(self.indistinguishable)
        # Other models have had restarts, so this one must have them too.
        fitter = self._fitter if self._others else replace(self._fitter, restarts=0)
        best = fitter.most_likely(data, self._likelihood, self._fits[0].weights)
        own = comparison("this model", data, free, best)
        rows = [own]
        for other, nested in self._others:
            gain, freedom = (
                abs(best - other.max_log_likelihood),
                abs(own.free_weights - other.free_weights),
            )
            # A weight that others could replace, but only by going below 0, still matters.
            freedom = freedom or own.free_weights
            p = (
                inference.ratio_test(gain, freedom, at_bound=not self._fitter.negative)
                if nested
                else None
            )
            rows.append(other._replace(p=p))
        return rows

    @property
    def predictions(self) -> list[Distribution]:
        return distributions(self.tableaux, self._probabilities)

    @property
    def misplaced(self) -> float:
        return self.tableaux.misplaced(self._probabilities)

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        keys = ["weights", "standard_errors", "objective", "log_likelihood", "converged"]
        keys += ["intervals", "interval_method", "diverging", "indistinguishable"]
        keys += ["bounded_winners", "misplaced", "comparisons", "cross_validation"]
        if full or len(self.tableaux.outputs) <= MAX_LISTED:
            keys.append("predictions")
        keys += ["prior", "free_weights", "max_log_likelihood", "aic", "bic"]
        return {key: plain(getattr(self, key)) for key in keys}

    def records(self) -> dict[str, Records]:
        weights = [
            {"constraint": name, "weight": weight, "standard_error": self.standard_errors[name]}
            | dict(zip(("low", "high"), self.intervals[name], strict=True))
            | {"diverges": name in self.diverging}
            for name, weight in self.weights.items()
        ]
        return {
            "weights": weights,
            "outputs": output_records(self.tableaux, self._probabilities),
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
        return [order, fit_in_words(self.tableaux, self._probabilities)]

    def all_tableaux(self) -> Iterator[Tableau]:
        return listed(self.tableaux, self._fits[0].weights, self._probabilities, "maxent")

    def figure(self) -> "Figure":
        from phonolearn.report.plots import Scatter, weights_figure

        seen = self.tableaux.totals[self.tableaux.input_of] > 0
        shares = self.tableaux.observed[seen], self._probabilities[seen]
        scatter = Scatter("Outputs", "observed share", "predicted probability", *shares)
        return weights_figure(self.weights, scatter, self.intervals)

    def blocks(self, *, full: bool) -> list[Block]:
        parts: list[Block] = [self._summary(), self._weights_table()]
        parts += cautions(
            self, None if full else _FEW, flat=bool(self._flat.all()), thorough=self._bounded[1]
        )
        if self._others:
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
        return [*parts, distribution_table(self.tableaux, self._probabilities, full=full)]

    @cached_property
    def _probabilities(self) -> Floats:
        return self.tableaux.probabilities(self._fits[0].weights)

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        return self._likelihood.at(self._fits[0].weights).derivatives()

    @cached_property
    def _errors(self) -> Floats:
        return inference.standard_errors(self._derivatives[1], self._prior)

    @cached_property
    def _unlimited(self) -> Bools:
        if not self._flat.any():
            return self._flat
        found = inference.unlimited(self._derivatives[1], self._prior, self.tableaux.differences())
        return found | (self._flat & np.isin(self.tableaux.constraints, self.diverging))

    @cached_property
    def _bounded(self) -> tuple[list[diagnostics.Bounded], bool]:
        return (
            ([], True)
            if self._fitter.negative
            else diagnostics.bounded(self.tableaux, self._fits[0].weights)
        )

    @property
    def _pull(self) -> Floats:
        return (self._fits[0].weights - self._prior.mean) / self._prior.variance

    @property
    def _flat(self) -> Bools:
        return self._prior.variance >= FLAT

    def _named(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.tableaux.constraints, values.tolist(), strict=True))

    def _summary(self) -> str:
        data, own = self.tableaux, self.comparisons[0]
        priors = set(
            zip(self._prior.mean.tolist(), np.sqrt(self._prior.variance).tolist(), strict=True)
        )
        prior = "as listed" if len(priors) > 1 else "mean {:g}, sd {:g}".format(*priors.pop())
        noun = "tableaux" if len(data.inputs) > 1 else "tableau"
        lines = [
            f"{len(data.inputs):,} {noun}, "
            f"{plural(len(data.violations), 'candidate')}, {data.counts.sum():,.10g} tokens. "
            f"Prior: {'none' if self._flat.all() else prior}.",
            f"Objective {self.objective:.4f}, log likelihood {self.log_likelihood:.4f}. "
            + ("Converged." if self.converged else "NOT CONVERGED: the weights were still moving."),
            f"AIC {own.aic:.2f}, BIC {own.bic:.2f}, with "
            f"{plural(own.free_weights, 'free weight')}. "
            f"Tokens misplaced: {self.misplaced:.1%}.",
        ]
        if len(self._fits) > 1:
            same = sum(fit.objective < self._fits[0].objective + 1e-4 for fit in self._fits)
            lines.append(
                f"With hidden structure there may be better optima. {same} of {len(self._fits)} "
                "starts reached this one."
            )
        return "\n".join(lines)

    def _weights_table(self) -> Table:
        tangled = {name for change in self.indistinguishable for name in change}
        varied = len(set(zip(self._prior.mean, self._prior.variance, strict=True))) > 1
        rows = []
        for i, (name, weight) in enumerate(self.weights.items()):
            error, (low, high) = self.standard_errors[name], self.intervals[name]
            row = [name, f"{weight:.3f}", "" if error is None else f"{error:.3f}"]
            row.append(f"{-inf if low is None else low:.2f} to {inf if high is None else high:.2f}")
            if varied:
                row.append(f"{self._prior.mean[i]:g} ± {self._prior.variance[i] ** 0.5:g}")
            notes = {"diverges": self.diverging, "not identified": tangled}
            rows.append([*row, ", ".join(note for note, names in notes.items() if name in names)])
        header = ["constraint", "weight", "SE", f"95% ({self.interval_method})"]
        if varied:
            return Table("Weights", [*header, "prior", ""], rows, "<>>>><")
        return Table("Weights", [*header, ""], rows, "<>>><")


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
