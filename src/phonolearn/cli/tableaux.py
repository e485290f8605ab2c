"""The commands on listed tableaux: fit, simulate and convert."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import phonolearn
from phonolearn.cli.console import Progress, emit
from phonolearn.cli.output import Json, Labels, Output, Plot, Report, Tables


def fit(
    tableaux: Path,
    /,
    *,
    mean: float = 0.0,
    sd: float = 1000.0,
    priors: Path | None = None,
    spread: Literal["sd", "variance"] | None = None,
    pairs: Path | None = None,
    negative: bool = False,
    restarts: int = 30,
    profile: bool = False,
    drop: Labels = (),
    compare: Annotated[tuple[Path, ...], Parameter(show_default=False)] = (),
    folds: int | None = None,
    choose_sd: bool = False,
    full: bool = False,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
    save: Path | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> None:
    """Fit MaxEnt weights to tableaux.

    Example: phonolearn fit tableaux.txt --sd 10 --drop each

    Parameters
    ----------
    tableaux
        An OTSoft, OT-Help, maxent.ot, HGR, Prickett & Pater, Praat or Excel file.
    mean
        The mean of every weight's prior.
    sd
        Its standard deviation; inf for no prior.
    priors
        Rows of constraint, mean and spread, which overrule --mean and --sd.
    spread
        What the third column of --priors holds.
    pairs
        The distribution for a Praat grammar, if it is not beside it under the same name.
    negative
        Allow weights below 0.
    restarts
        Random starts to try as well, if there is hidden structure.
    profile
        Find intervals from the profile likelihood, even if that is slow.
    drop
        Test a constraint by likelihood ratio; several together, with commas between; or each.
    compare
        A file with the same data and other constraints.
    folds
        Cross-validate in this many folds, holding out whole inputs.
    choose_sd
        Use the sd that predicts held-out inputs best.
    full
        List every output and caution.
    save
        Write the model to this file, for predict.
    seed
        Seed for restarts and folds.
    jobs
        Threads to use; -1 for all cores.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.fit(**options, progress=Progress()))


def simulate(
    tableaux: Path,
    /,
    *,
    framework: Literal["maxent", "hg", "noisy-hg", "stochastic-ot"] = "maxent",
    trials: int = 1_000_000,
    runs: int = 1,
    initial: str | None = None,
    rate: float | None = None,
    final_rate: float | None = None,
    noise: float | None = None,
    margin: float | None = None,
    negative: bool = False,
    samples: int | None = None,
    pairs: Path | None = None,
    full: bool = False,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
    save: Path | None = None,
    seed: int = 0,
    jobs: int = -1,
) -> None:
    """Learn from tableaux one error at a time, by the delta rule.

    Example: phonolearn simulate tableaux.txt --framework stochastic-ot --plot curves.png

    Parameters
    ----------
    tableaux
        A file in any format that fit reads.
    framework
        How the grammar chooses an output.
    trials
        Trials in each run.
    runs
        Independent runs.
    initial
        A number, a table of constraints and weights, a saved model or a Praat grammar. By default
        0; 10 for noisy HG; 100 for Stochastic OT.
    rate
        The learning rate at the start. By default 1, or less if violations are large.
    final_rate
        The rate at the end. By default a thousandth of --rate; for HG, the same.
    noise
        The sd of evaluation noise, for noisy HG and Stochastic OT. By default 2.
    margin
        The lead in harmony that HG asks of a winner. By default 1.
    negative
        Allow weights below 0.
    samples
        Evaluations of each input for the output distribution, where there is noise.
    pairs
        The distribution for a Praat grammar, if it is not beside it under the same name.
    full
        List every output.
    save
        Write the model to this file, for predict.
    seed
        Seed for the random numbers.
    jobs
        Runs at a time; -1 for all cores.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.simulate(**options, progress=Progress()))


def convert(
    source: Path,
    target: Path,
    /,
    *,
    to: Literal["otsoft", "csv", "praat"] | None = None,
    pairs: Path | None = None,
    model: Path | None = None,
    json: bool = False,
) -> None:
    """Translate tableaux between formats.

    Example: phonolearn convert tableaux.txt tableaux.OTGrammar

    Parameters
    ----------
    source
        A file in any format that fit reads.
    target
        The file to write: .txt for OTSoft, .csv, or .OTGrammar for Praat.
    to
        The format, whatever the name.
    pairs
        The distribution for a Praat grammar, if it is not beside it under the same name.
    model
        For Praat: a saved model, whose weights and framework the grammar gets.
    json
        Print the names of the files as JSON.
    """
    files = list(map(str, phonolearn.convert(source, target, to=to, pairs=pairs, model=model)))
    emit({"files": files} if json else "Wrote " + " and ".join(files))
