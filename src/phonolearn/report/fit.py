"""What `fit` returns: `FitResult`. Each diagnostic is worked out when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isfinite, log
from typing import Any, NamedTuple

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.learners.maxent import diagnostics, inference
from phonolearn.learners.maxent.fitting import FLAT, Fitter
from phonolearn.learners.newton import Fit
from phonolearn.learners.objective import Likelihood, Prior
from phonolearn.learners.tableaux import Tableaux, WeightedConstraints
from phonolearn.report.distributions import Distribution, distribution_text, distributions
from phonolearn.report.result import Result, plain
from phonolearn.report.text import left_out, plural, table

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


def comparison(name: str, data: Tableaux, free: int, log_likelihood: float) -> Comparison:
    deviance = -2 * log_likelihood
    return Comparison(
        name, free, log_likelihood, deviance + 2 * free, deviance + free * log(data.counts.sum())
    )


@dataclass(frozen=True, eq=False, repr=False)
class FitResult(Result):
    tableaux: Tableaux
    prior: Prior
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
        real = Prior(self.prior.mean, np.where(self._flat, np.inf, self.prior.variance))
        return real.penalty(self._fits[0].weights) - self.log_likelihood

    @property
    def converged(self) -> bool:
        return self._fits[0].converged

    @property
    def model(self) -> WeightedConstraints:
        return WeightedConstraints(
            "maxent", self.weights, self.tableaux.abbreviations, 0.0, self._fitter.negative
        )

    @cached_property
    def standard_errors(self) -> dict[str, float | None]:
        """None where there is no prior, and the data leave the weight open."""
        errors = np.where(self._flat & (self._errors > 1e-3 * FLAT**0.5), np.inf, self._errors)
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
        for index, side in np.ndindex(limits.shape) if self.interval_method == "profile" else ():
            self._fitter.tick()
            guess = float(limits[index, side])
            limits[index, side] = inference.profile_limit(
                self._likelihood, self.prior, fit, index, guess, negative=negative
            )
        limits[self._flat[:, None] & (np.abs(limits) > 1e-3 * FLAT**0.5)] = np.inf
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
            self._derivatives[1],
            float(np.linalg.norm(self._pull)),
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
        variances = np.where(self._flat, np.inf, self.prior.variance)
        priors = zip(
            self.weights, self.prior.mean.tolist(), np.sqrt(variances).tolist(), strict=True
        )
        result = {
            "prior": {name: {"mean": mean, "sd": _finite(sd)} for name, mean, sd in priors},
            **{key: getattr(self.comparisons[0], key) for key in Comparison._fields[1:5]},
        }
        keys = [
            "weights",
            "standard_errors",
            "objective",
            "log_likelihood",
            "converged",
            "intervals",
        ]
        keys += [
            "interval_method",
            "diverging",
            "indistinguishable",
            "bounded_winners",
            "misplaced",
        ]
        keys += ["comparisons", "cross_validation"]
        keys += ["predictions"] * (full or len(self.tableaux.outputs) <= MAX_LISTED)
        return {key: plain(getattr(self, key)) for key in keys} | result

    def to_text(self, *, full: bool = False) -> str:
        parts = [self._summary(), self._weights_text(), *self._cautions(None if full else _FEW)]
        if self._others:
            rows = [
                [
                    row.model,
                    str(row.free_weights),
                    *(f"{x:.2f}" for x in row[2:5]),
                    "" if row.p is None else f"{row.p:.3g}",
                ]
                for row in self.comparisons
            ]
            header = ["model", "free weights", "max log likelihood", "AIC", "BIC", "p"]
            parts.append("Comparison\n" + table(header, rows, "<>"))
        if self.cross_validation:
            rows = [
                [f"{sd:g}" if sd else "as given", f"{value:.4f}"]
                for sd, value in self.cross_validation
            ]
            parts.append(
                "Cross-validation, by input\n" + table(["sd", "held-out log likelihood"], rows, ">")
            )
        return "\n\n".join(
            [*parts, distribution_text(self.tableaux, self._probabilities, full=full)]
        )

    @cached_property
    def _probabilities(self) -> Floats:
        return self.tableaux.probabilities(self._fits[0].weights)

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        return self._likelihood.at(self._fits[0].weights).derivatives()

    @cached_property
    def _errors(self) -> Floats:
        return inference.standard_errors(self._derivatives[1], self.prior)

    @cached_property
    def _bounded(self) -> tuple[list[diagnostics.Bounded], bool]:
        return (
            ([], True)
            if self._fitter.negative
            else diagnostics.bounded(self.tableaux, self._fits[0].weights)
        )

    @property
    def _pull(self) -> Floats:
        return (self._fits[0].weights - self.prior.mean) / self.prior.variance

    @property
    def _flat(self) -> Any:
        return self.prior.variance >= FLAT

    def _named(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.tableaux.constraints, values.tolist(), strict=True))

    def _summary(self) -> str:
        data, own = self.tableaux, self.comparisons[0]
        priors = set(
            zip(self.prior.mean.tolist(), np.sqrt(self.prior.variance).tolist(), strict=True)
        )
        prior = "as listed" if len(priors) > 1 else "mean {:g}, sd {:g}".format(*priors.pop())
        lines = [
            f"{len(data.inputs):,} tableau{'x' * (len(data.inputs) > 1)}, "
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

    def _weights_text(self) -> str:
        tangled = {name for change in self.indistinguishable for name in change}
        listed = len(set(zip(self.prior.mean, self.prior.variance, strict=True))) > 1
        rows = []
        for i, (name, weight) in enumerate(self.weights.items()):
            error, (low, high) = self.standard_errors[name], self.intervals[name]
            notes = ["diverges"] * (name in self.diverging) + ["not identified"] * (name in tangled)
            interval = f"{-inf if low is None else low:.2f} to {inf if high is None else high:.2f}"
            prior = [f"{self.prior.mean[i]:g} ± {self.prior.variance[i] ** 0.5:g}"] * listed
            rows.append(
                [
                    name,
                    f"{weight:.3f}",
                    "" if error is None else f"{error:.3f}",
                    interval,
                    *prior,
                    ", ".join(notes),
                ]
            )
        header = [
            "constraint",
            "weight",
            "SE",
            f"95% ({self.interval_method})",
            *["prior"] * listed,
            "",
        ]
        return "Weights\n" + table(header, rows, "<>>>" + ">" * listed + "<")

    def _cautions(self, most: int | None) -> list[str]:
        def listing(title: str, lines: list[str]) -> str:
            rest = len(lines) - len(lines[:most])
            return "\n  ".join([title, *lines[:most]]) + (left_out(rest, "other") if rest else "")

        cautions = []
        if self.diverging:
            cautions.append(
                "A weight that diverges has no best value: the higher, the fewer losers.\n"
                + (
                    "The size shown is arbitrary."
                    if self._flat.all()
                    else "The size shown depends on the prior."
                )
            )
        if self.indistinguishable:
            lines = list(map(_dependency_text, self.indistinguishable))
            cautions.append(
                listing("The data cannot tell these weights apart. Within every tableau:", lines)
            )
        if winners := self.bounded_winners:
            lines = [f"{given} → {output}, by {' with '.join(by)}" for given, output, by in winners]
            cautions.append(
                listing(
                    "Observed but harmonically bounded, so no weights can make it the best:", lines
                )
            )
        if not self._bounded[1]:
            cautions.append(
                "Winners were checked for bounding by one rival, but not by several together."
            )
        return cautions


def _dependency_text(change: dict[str, float]) -> str:
    if len(change) == 1:
        return f"{next(iter(change))} treats all the candidates alike"
    sign = np.sign(next(iter(change.values())))
    terms = [
        f"{'+-'[int(x * sign < 0)]} {'' if abs(x) == 1 else f'{abs(x):.3g} '}{name}"
        for name, x in change.items()
    ]
    return " ".join(terms)[2:] + " is the same for all the candidates"


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
