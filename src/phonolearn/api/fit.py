"""`fit`: batch MaxEnt weights for listed tableaux."""

import os
from collections.abc import Callable, Sequence
from itertools import count
from math import inf

import numpy as np

from phonolearn.api.settings import check_between, check_jobs, check_whole
from phonolearn.errors import InputError, warn
from phonolearn.formats.files import FilePath
from phonolearn.formats.priors import read_priors
from phonolearn.formats.tableaux.files import column_of, read_tableaux, read_training
from phonolearn.formats.tables import Source
from phonolearn.learners.maxent.diagnostics import dependencies
from phonolearn.learners.maxent.fitting import FLAT, Fitter, cross_validate
from phonolearn.learners.objective import Prior
from phonolearn.learners.tableaux import Tableaux
from phonolearn.report.fit import Comparison, FitResult, HeldOut, comparison

SD_CHOICES = (0.1, 0.3, 1, 3, 10, 30, 100, 1000)
USUAL_FOLDS = 10


def fit(
    tableaux: Source | Tableaux,
    *,
    mean: float = 0.0,
    sd: float = 1000.0,
    priors: Source | None = None,
    spread: str | None = None,
    pairs: FilePath | None = None,
    negative: bool = False,
    restarts: int = 30,
    profile: bool = False,
    drop: Sequence[str | Sequence[str]] = (),
    compare: Sequence[Source | Tableaux] = (),
    folds: int | None = None,
    choose_sd: bool = False,
    seed: int = 0,
    jobs: int = 1,
    progress: Callable[[str], None] | None = None,
) -> FitResult:
    """Minimise -Σ count · log P(output | input) + Σ (w - mean)² / (2 sd²).

    Parameters
    ----------
    tableaux
        A file in any of the usual formats, a DataFrame, or the result of `read_tableaux`.
    mean, sd
        The prior of every weight. An sd of infinity is no prior.
    priors, spread
        Rows of constraint, mean and spread, which overrule the general prior; and whether that
        spread is an "sd" or a "variance".
    pairs
        The distribution for a Praat grammar, if it is not beside it under the same name.
    negative
        Allow weights below 0.
    restarts
        Random starts to try as well, if there is hidden structure.
    profile
        Find intervals from the profile likelihood, even if that is slow.
    drop
        Constraints to test by likelihood ratio: each item is a name, or several to drop together.
        "each" tests every constraint in turn.
    compare
        The same data with other constraints.
    folds, choose_sd
        Cross-validate, holding out whole inputs; and use the sd that predicts them best.
    seed, jobs
        For restarts and folds. The number of threads (-1: all cores) changes nothing.
    progress
        Called often, with a line on what is being done.
    """
    check_between(-1e6, 1e6, mean=mean)
    check_between(1e-6, inf, sd=sd)
    check_whole(0, 100_000, restarts=restarts)
    check_whole(2, 1_000_000, folds=folds)
    done, report = count(1), progress or (lambda line: None)
    fitter = Fitter(
        negative, restarts, seed, check_jobs(seed, jobs), lambda: report(f"fit {next(done):,}")
    )
    data = read_training(tableaux, pairs)
    if (data.counts % 1).any():
        warn(
            "Some frequencies are fractions. Standard errors, BIC and tests take them as "
            "numbers of tokens."
        )

    def general(sd: float) -> Prior:
        return Prior(
            *(np.full(len(data.constraints), float(x)) for x in (mean, min(sd, FLAT) ** 2))
        )

    if priors is None and spread is not None:
        raise InputError(
            "--spread describes a file of priors, but none is given.\nAdd --priors, or use --sd."
        )
    if priors is not None and choose_sd:
        raise InputError(
            "the sd is both listed and to be chosen.\nLeave out --priors or --choose-sd."
        )
    choices = list(map(general, SD_CHOICES)) if choose_sd else [general(sd)]
    if priors is not None:
        choices = [read_priors(priors, spread, data, choices[0])]
    choices = [Prior(prior.mean, np.minimum(prior.variance, FLAT)) for prior in choices]
    prior, held_out = choices[0], []
    if folds or choose_sd:
        scores = cross_validate(data, choices, folds or USUAL_FOLDS, fitter)
        held_out = list(map(HeldOut, SD_CHOICES if choose_sd else [None], scores.tolist()))
        prior = choices[int(scores.round(6).argmax())]

    likelihood = data.likelihood()
    fits = fitter.fit(data, likelihood, prior)
    if not fits[0].converged:
        warn("The fit did not converge. A smaller --sd usually helps.")
    compare = [compare] if isinstance(compare, str | os.PathLike | Tableaux) else compare
    others = [
        _compared(name, other, data, fitter) for name, other in _alternatives(data, drop, compare)
    ]
    settings = {"learner": "fit", "seed": seed, "restarts": restarts, "profile": profile}
    settings |= {"prior_means": prior.mean.tolist(), "prior_variances": prior.variance.tolist()}
    sources = [tableaux, priors, pairs, *compare]
    return FitResult(settings, sources, data, prior, held_out, likelihood, fits, fitter, others)


def _alternatives(
    data: Tableaux, drop: Sequence[str | Sequence[str]], compare: Sequence[Source | Tableaux]
) -> list[tuple[str, Tableaux]]:
    groups = []
    for item in [drop] if isinstance(drop, str) else drop:
        if item == "each" and item not in data.constraints:
            groups += [[column] for column in range(len(data.constraints))]
        else:
            # A name may itself have a comma in it.
            whole = not isinstance(item, str) or item in (*data.constraints, *data.abbreviations)
            names = ([item] if isinstance(item, str) else item) if whole else str(item).split(",")
            groups.append([column_of(data, name.strip()) for name in names])
    models = [
        (
            "without " + ", ".join(data.constraints[column] for column in group),
            data.only([column for column in range(len(data.constraints)) if column not in group]),
        )
        for group in groups
    ]
    for other in map(read_tableaux, compare):
        if _observations(other) != _observations(data):
            raise InputError(
                f"{other.name} has other inputs, outputs or frequencies than {data.name}.\n"
                "Likelihoods can be compared only on the same data."
            )
        models.append((other.name, other))
    return models


def _observations(data: Tableaux) -> list[tuple[str, str, float]]:
    inputs = [data.inputs[tableau] for tableau in data.input_of]
    return sorted(zip(inputs, data.outputs, data.counts.tolist(), strict=True))


def _compared(
    name: str, other: Tableaux, data: Tableaux, fitter: Fitter
) -> tuple[Comparison, bool]:
    likelihood, size = other.likelihood(), len(other.constraints)
    best = (
        fitter.most_likely(other, likelihood, np.zeros(size))
        if size
        else likelihood.at(np.zeros(0)).log_likelihood
    )
    small, large = (
        {column.tobytes() for column in one.violations.T}
        for one in sorted((other, data), key=lambda one: len(one.constraints))
    )
    nested = other.outputs == data.outputs and small <= large
    return comparison(name, other, size - len(dependencies(other)), best), nested
