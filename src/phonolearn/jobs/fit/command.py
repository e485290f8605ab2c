"""`fit`: batch MaxEnt weights for listed tableaux, or for mappings and a grammar."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Annotated, Any, Literal

import numpy as np

from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, some
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.priors import read_priors
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.tableaux.files import column_of, read_tableaux, read_training
from phonolearn.jobs import options, outputs
from phonolearn.jobs.fit.estimates import Alternative, estimate
from phonolearn.jobs.fit.fitting import FLAT, Fitter, cross_validate
from phonolearn.jobs.fit.result import FitResult, HeldOut
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.tableau import weighted
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.models.prior import Prior

SD_CHOICES = (0.1, 0.3, 1, 3, 10, 30, 100, 1000)
USUAL_FOLDS = 10


@command(
    outputs.SAVE,
    outputs.REPORT,
    outputs.tables("outputs", "comparisons", "cross_validation", "tableaux"),
    outputs.PLOT,
    full="List every output and caution.",
)
def fit(
    tableaux: Annotated[
        Source | Tableaux,
        Option(
            "An OTSoft, OT-Help, maxent.ot, HGR, GLaPL, Prickett & Pater, Praat or Excel file; or, "
            "with a grammar, a table of inputs and outputs."
        ),
    ],
    *,
    grammar: Annotated[
        GrammarSource | None, Option("A grammar file, which makes the candidates and their marks.")
    ] = None,
    mean: Annotated[float, Option("The mean of every weight's prior.", -1e6, 1e6)] = 0.0,
    sd: Annotated[float, Option("Its standard deviation; inf for no prior.", 1e-6, inf)] = 1000.0,
    priors: Annotated[
        Source | None, Option("Rows of constraint, mean and spread, which overrule mean and sd.")
    ] = None,
    spread: Annotated[
        Literal["sd", "variance"] | None, Option("What the third column of the priors holds.")
    ] = None,
    pairs: options.Pairs = None,
    negative: options.Negative = False,
    restarts: Annotated[
        int, Option("Random starts to try as well, if there is hidden structure.", 0, 100_000)
    ] = 30,
    profile: Annotated[
        bool, Option("Find intervals from the profile likelihood, even if that is slow.")
    ] = False,
    drop: Annotated[
        Sequence[str | Sequence[str]],
        Option(
            'Test a constraint by likelihood ratio; several together, with commas; or "each".',
            many=True,
        ),
    ] = (),
    compare: Annotated[
        Sequence[Source | Tableaux | GrammarSource],
        Option("The same data with other constraints; or, with a grammar, another.", many=True),
    ] = (),
    folds: Annotated[
        int | None, Option("Cross-validate in so many folds, holding out whole inputs.", 2, 10**6)
    ] = None,
    choose_sd: Annotated[bool, Option("Use the sd that predicts held-out inputs best.")] = False,
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    progress: options.Progress = None,
) -> FitResult:
    """Minimise -Σ count · log P(output | input) + Σ (w - mean)² / (2 sd²).

    The tableaux may also be a DataFrame, or the result of `read_tableaux`.
    """
    if priors is None and spread is not None:
        raise InputError(
            "--spread describes a file of priors, but none is given.\nAdd --priors, or use --sd."
        )
    if priors is not None and choose_sd:
        raise InputError(
            "the sd is both listed and to be chosen.\nLeave out --priors or --choose-sd."
        )
    monitor = options.monitor_of(progress)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    fitter = Fitter(negative, restarts, seed, options.cores(jobs), monitor)
    setting = None
    if grammar is None:
        data = read_training(reader, tableaux, pairs)
    else:
        setting = weighted.read_pairs_to_learn(reader, tableaux, grammar, features)
        data = weighted.to_fit(reader, setting)
    if (data.counts % 1).any():
        monitor.note(
            "Some frequencies are fractions. Standard errors, BIC and tests take them as "
            "numbers of tokens."
        )
    others = _without(data, drop)
    for one in [compare] if isinstance(compare, Tableaux | Mapping) else compare:
        if setting:
            others.append(_by_grammar(reader, tableaux, one, features, setting))
        else:
            others.append(_on_same_data(reader, one, data))

    ones, sds = np.ones(len(data.constraints)), SD_CHOICES if choose_sd else [sd]
    choices = [Prior(mean * ones, min(own, FLAT) ** 2 * ones) for own in sds]
    if setting and setting.priors and not choose_sd:
        reader.note(f"The grammar's priors are used for {some(setting.priors)}.")
        usual = mean, min(sd, FLAT) ** 2
        choices = [Prior(*np.array([setting.priors.get(n, usual) for n in data.constraints]).T)]
    if priors is not None:
        choices = [read_priors(reader, priors, spread, data, choices[0])]
    choices = [Prior(prior.mean, np.minimum(prior.variance, FLAT)) for prior in choices]
    prior, held_out = choices[0], []
    if folds or choose_sd:
        scores = cross_validate(data, choices, folds or USUAL_FOLDS, fitter)
        held_out = list(map(HeldOut, SD_CHOICES if choose_sd else [None], scores.tolist()))
        prior = choices[int(scores.round(6).argmax())]

    found = estimate(data, prior, fitter, others, profile=profile)
    weights = np.array(list(found["model"].weights.values()))
    if setting:
        found["model"] = setting.generating(found["model"])
        data = weighted.to_show(reader, setting, weights)
    found |= {"tableaux": data, "probabilities": data.probabilities(weights)}
    if not found["converged"]:
        monitor.note("The fit did not converge. A smaller --sd usually helps.")
    settings = {"learner": "fit", "seed": seed, "restarts": restarts, "profile": profile}
    settings |= {"prior_means": prior.mean.tolist(), "prior_variances": prior.variance.tolist()}
    return FitResult(settings=settings, reading=reader.reading, cross_validation=held_out, **found)


def _without(data: Tableaux, drop: Sequence[str | Sequence[str]]) -> list[Alternative]:
    groups = []
    for item in drop:
        if item == "each" and item not in data.constraints:
            groups += [[column] for column in range(len(data.constraints))]
        elif isinstance(item, str) and item in (*data.constraints, *data.abbreviations):
            groups.append([column_of(data, item)])  # A name may itself have a comma in it.
        else:
            names = item.split(",") if isinstance(item, str) else item
            groups.append([column_of(data, name.strip()) for name in names])
    return [
        Alternative(
            "without " + ", ".join(data.constraints[column] for column in group),
            data.only([column for column in range(len(data.constraints)) if column not in group]),
            nested=True,
        )
        for group in groups
    ]


def _on_same_data(reader: Reader, source: Any, data: Tableaux) -> Alternative:
    other = read_tableaux(reader, source, main=False)
    if _observations(other) != _observations(data):
        raise InputError(
            f"{other.name} has other inputs, outputs or frequencies than {data.name}.\n"
            "Likelihoods can be compared only on the same data."
        )
    ours, theirs = ({column.tobytes() for column in one.violations.T} for one in (data, other))
    nested = other.outputs == data.outputs and (ours <= theirs or theirs <= ours)
    return Alternative(other.name, other, nested)


def _by_grammar(
    reader: Reader, pairs: Any, grammar: Any, features: Source | None, ours: Setting
) -> Alternative:
    if isinstance(grammar, Tableaux):
        raise InputError("with a grammar, only another can be compared.\nGive a grammar file.")
    layouts = len(reader.reading.layouts)
    other = weighted.read_pairs_to_learn(reader, pairs, grammar, features)
    del reader.reading.layouts[layouts:]  # These were told when they were first read.
    if other.footed != ours.footed:
        raise InputError(
            "the outputs have feet, and only one of the grammars does, so their fits cannot be "
            "compared.\nRemove the brackets."
        )
    own, theirs = ({*one.grammar.constraints.values()} for one in (ours, other))
    nested = own <= theirs or theirs <= own
    if nested and not ours.has_gen_of(other):
        nested = False
        reader.note(
            f"{other.grammar_name} has other candidates than {ours.grammar_name}, so there is no "
            "test. Give both the same [gen] and segments, or use --drop."
        )
    return Alternative(other.grammar_name, weighted.to_fit(reader, other), nested)


def _observations(data: Tableaux) -> list[tuple[str, str, float]]:
    inputs = [data.inputs[tableau] for tableau in data.input_of]
    return sorted(zip(inputs, data.outputs, data.counts.tolist(), strict=True))
