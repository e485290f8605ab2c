"""`simulate`: error-driven online learning on listed tableaux, or on mappings and a grammar."""

import os
import re
from collections.abc import Mapping
from numbers import Real
from typing import Annotated

import numpy as np
from joblib import Parallel, delayed

from phonolearn.arrays import Floats
from phonolearn.compiling import reporting_compilation
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.priors import read_weights
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.tableaux.files import read_training
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.simulate.result import SimulationResult
from phonolearn.jobs.tableau import weighted
from phonolearn.models.tableaux import Framework, TableauModel
from phonolearn.weights.delta_rule import (
    History,
    Learner,
    learn_online,
    output_distribution,
    usual_samples,
)

USUAL_NOISE, USUAL_MARGIN = 2.0, 1.0
_INITIAL = {"maxent": 0, "hg": 0, "noisy-hg": 10, "stochastic-ot": 100}
_FALL = 1000
# Most of the learning comes early, so checkpoints are evenly spaced in the log of the trials.
_MILESTONES = [step * 10**power for power in range(10) for step in (10, 15, 20, 30, 40, 50, 70)]


@command(
    outputs.SAVE,
    outputs.REPORT,
    outputs.tables("outputs", "curves", "tableaux"),
    outputs.PLOT,
    full="List every output.",
)
def simulate(
    tableaux: Annotated[Source | Tableaux, Option("A file in any format that fit reads.")],
    *,
    grammar: Annotated[
        GrammarSource | None, Option("A grammar file, for a table of inputs and outputs.")
    ] = None,
    framework: Annotated[Framework, Option("How the grammar chooses an output.")] = "maxent",
    trials: Annotated[int, Option("Trials in each run.", 1, 10**10)] = 1_000_000,
    runs: Annotated[int, Option("Independent runs.", 1, 10_000)] = 1,
    initial: Annotated[
        float | Source | Mapping[str, float] | None,
        Option(
            "The weights to start from: a number, a table of constraints and weights, a saved "
            "model or a Praat grammar. By default 0; 10 for noisy HG; 100 for Stochastic OT.",
            -(10**9),
            10**9,
        ),
    ] = None,
    rate: Annotated[
        float | None,
        Option(
            "The first learning rate. By default 1, or less if violations are large.", 1e-9, 1e6
        ),
    ] = None,
    final_rate: Annotated[
        float | None,
        Option("The last. By default a thousandth of the first; for HG, the same.", 1e-9, 1e6),
    ] = None,
    noise: Annotated[
        float | None,
        Option("The sd of evaluation noise, for noisy HG and Stochastic OT. By default 2.", 0, 1e6),
    ] = None,
    margin: Annotated[
        float | None,
        Option("The lead in harmony that HG asks of a winner. By default 1.", 1e-9, 1e6),
    ] = None,
    negative: options.Negative = False,
    samples: Annotated[
        int | None,
        Option("Evaluations of each input for the distribution, where there is noise.", 1, 10**10),
    ] = None,
    pairs: options.Pairs = None,
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    progress: options.Progress = None,
) -> SimulationResult:
    """Learn by the delta rule, from outputs drawn in proportion to their frequencies.

    The learning rate falls geometrically. The initial weights may also be a dict.
    """
    monitor, jobs = options.monitor_of(progress), options.cores(jobs)
    noisy = framework in ("noisy-hg", "stochastic-ot")
    for name, value, applies in [("noise", noise, noisy), ("margin", margin, framework == "hg")]:
        if value and not applies:
            raise InputError(
                f"{framework} has no {name}.\nLeave it out, or choose another framework."
            )
    if noisy and noise is not None and noise < 1e-9:
        raise InputError("the noise cannot be 0, which leaves ties unbroken.\nUse a small number.")
    noise = (noise or USUAL_NOISE) if noisy else 0.0
    margin = (margin or USUAL_MARGIN) if framework == "hg" else 0.0

    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    setting, model = None, TableauModel(framework, {}, [], noise, negative)
    if grammar is None:
        data = read_training(reader, tableaux, pairs)
    else:
        setting = weighted.read_pairs_to_learn(reader, tableaux, grammar, features)
        if framework == "maxent":
            data = weighted.to_sample(reader, setting)
        else:
            data = weighted.to_choose_among(reader, setting, model)
    start, learner = _initial(reader, initial, data, model), Learner.of(model, margin)
    if start.min() < 0 and model.floors_in_evaluation:
        monitor.note(
            "An initial weight is negative, and will count as 0. To let it reward, pass --negative."
        )
    if start.min() < learner.lowest:
        raise InputError(
            "an initial weight is negative.\n"
            "Write penalties as positive numbers, or pass --negative."
        )
    if framework == "hg" and (np.bincount(data.input_of, data.counts > 0) > 1).any():
        monitor.note(
            "Some inputs have several outputs, which HG cannot match. Noisy HG and MaxEnt can."
        )
    rate = rate or _usual_rate(data, framework)
    final_rate = final_rate or rate / (1 if framework == "hg" else _FALL)
    each = -(-(samples or usual_samples(data)) // runs)
    checkpoints = np.array([0, *(trial for trial in _MILESTONES if trial < trials), trials])
    done = np.zeros(runs)

    def run(index: int, rng: np.random.Generator) -> tuple[History, Floats]:
        def learning(fraction: float) -> None:
            done[index] = fraction
            monitor.progress("learning", float(done.mean()))

        def sampling(fraction: float) -> None:
            monitor.progress(f"evaluating run {index + 1:,}", fraction)

        history = learn_online(data, learner, start, checkpoints, (rate, final_rate), rng, learning)
        return history, output_distribution(data, learner, history.weights[-1], each, rng, sampling)

    with reporting_compilation(monitor):
        generators = enumerate(np.random.default_rng(seed).spawn(runs))
        parallel = Parallel(min(jobs, runs), prefer="threads")
        histories, chances = zip(*parallel(delayed(run)(*one) for one in generators), strict=True)
    settings: dict[str, object] = {
        "learner": "simulate",
        "framework": framework,
        "trials": trials,
        "runs": runs,
        "seed": seed,
    }
    settings |= {"rate": rate, "final_rate": final_rate, "noise": noise, "margin": margin}
    settings |= {"negative": negative, "samples": each * runs}
    paths, errors, unattested = map(np.array, zip(*histories, strict=True))
    final = dict(zip(data.constraints, paths[:, -1].mean(axis=0).tolist(), strict=True))
    model = TableauModel(framework, final, data.abbreviations, noise, negative)
    if setting:
        model = setting.generating(model)
        if framework == "maxent":
            data = weighted.to_show(reader, setting, paths[:, -1].mean(axis=0))
            chances = tuple(map(data.probabilities, paths[:, -1]))
    return SimulationResult(
        settings=settings,
        reading=reader.reading,
        model=model,
        tableaux=data,
        checkpoints=checkpoints.tolist(),
        paths=paths,
        errors=errors,
        unattested=unattested,
        probabilities=np.mean(chances, axis=0),
    )


def _initial(
    reader: Reader,
    given: float | Source | Mapping[str, float] | None,
    data: Tableaux,
    model: TableauModel,
) -> Floats:
    usual = _INITIAL[model.framework]
    if (
        isinstance(given, str)
        and re.fullmatch(r"-?\d+\.?\d*", given)
        and not os.path.lexists(given)
    ):
        given = options.declaration(simulate).options["initial"].checked(float(given))
    if given is None and data.rankings is not None and np.ptp(data.rankings):
        reader.note(
            f"The ranking values in {data.name} are not used. To start from them, name it "
            "with --initial."
        )
    if given is None or isinstance(given, Real | float):
        return np.full(len(data.constraints), usual if given is None else given, np.float64)
    return read_weights(reader, given, data, usual, model)


def _usual_rate(data: Tableaux, framework: str) -> float:
    """A step moves the harmony by the square of a difference in violations."""
    differences = data.differences()
    if framework == "stochastic-ot" or not differences.any():
        return 1.0
    squares = (differences**2).sum(axis=0) / np.maximum(np.count_nonzero(differences, axis=0), 1)
    return float(min(1, 4 / squares.max()))
