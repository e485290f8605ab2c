"""`simulate`: error-driven online learning on listed tableaux."""

import os
import re
from collections.abc import Callable, Mapping
from numbers import Real

import numpy as np
from joblib import Parallel, delayed

from phonolearn.api.settings import check_between, check_jobs, check_whole
from phonolearn.arrays import Floats
from phonolearn.errors import InputError, some, warn
from phonolearn.formats.files import FilePath
from phonolearn.formats.priors import read_weights
from phonolearn.formats.tableaux.files import read_training
from phonolearn.formats.tables import Source
from phonolearn.learners.compiling import reporting_compilation
from phonolearn.learners.online import (
    History,
    Learner,
    learn_online,
    output_distribution,
    usual_samples,
)
from phonolearn.learners.tableaux import FRAMEWORKS, Tableaux, WeightedConstraints
from phonolearn.report.simulation import SimulationResult

MAX_TRIALS = 10_000_000_000
MAX_RUNS = 10_000
USUAL_NOISE, USUAL_MARGIN = 2.0, 1.0
_INITIAL = {"maxent": 0, "hg": 0, "noisy-hg": 10, "stochastic-ot": 100}
_FALL = 1000
# Most of the learning comes early, so checkpoints are evenly spaced in the log of the trials.
_MILESTONES = [step * 10**power for power in range(10) for step in (10, 15, 20, 30, 40, 50, 70)]


def simulate(
    tableaux: Source | Tableaux,
    *,
    framework: str = "maxent",
    trials: int = 1_000_000,
    runs: int = 1,
    initial: float | Source | Mapping[str, float] | None = None,
    rate: float | None = None,
    final_rate: float | None = None,
    noise: float | None = None,
    margin: float | None = None,
    negative: bool = False,
    samples: int | None = None,
    pairs: FilePath | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[str], None] | None = None,
) -> SimulationResult:
    """Learn by the delta rule, from outputs drawn in proportion to their frequencies.

    Parameters
    ----------
    tableaux, pairs, negative
        As for `fit`.
    framework
        maxent, hg, noisy-hg or stochastic-ot.
    trials, runs
        The length of a run, and the number of runs.
    initial
        The weights to start from: a number, a dict, a table of names and weights, a saved model or
        a Praat grammar. By default 0; 10 for noisy HG; 100 for Stochastic OT.
    rate, final_rate
        The learning rate falls geometrically from one to the other. By default it starts at 1, or
        less if violations are large, and ends at a thousandth of that; for HG it stays level.
    noise
        The standard deviation of evaluation noise, for noisy HG and Stochastic OT; by default 2.
    margin
        The lead in harmony that HG asks of a winner; by default 1.
    samples
        Evaluations of each input for the output distribution, where there is noise.
    seed, jobs
        Runs have their own random numbers, so the number of jobs (-1: all cores) changes nothing.
    progress
        Called often, with a line on what is being done.
    """
    jobs, framework = check_jobs(seed, jobs), framework.lower()
    if framework not in FRAMEWORKS:
        raise InputError(f'there is no framework "{framework}".\nChoose from {some(FRAMEWORKS)}.')
    noisy = framework in ("noisy-hg", "stochastic-ot")
    for name, value, applies in [("noise", noise, noisy), ("margin", margin, framework == "hg")]:
        if value and not applies:
            raise InputError(
                f"{framework} has no {name}.\nLeave it out, or choose another framework."
            )
    check_whole(1, MAX_TRIALS, trials=trials, samples=samples)
    check_whole(1, MAX_RUNS, runs=runs)
    check_between(1e-9, 1e6, rate=rate, final_rate=final_rate, noise=noise or None, margin=margin)
    if noisy and noise == 0:
        raise InputError("the noise cannot be 0, which leaves ties unbroken.\nUse a small number.")
    noise = (noise or USUAL_NOISE) if noisy else 0.0
    margin = (margin or USUAL_MARGIN) if framework == "hg" else 0.0

    data = read_training(tableaux, pairs)
    model = WeightedConstraints(framework, {}, [], noise, negative)
    start, learner = _initial(initial, data, model), Learner.of(model, margin)
    if start.min() < 0 and model.floors_in_evaluation:
        warn(
            "An initial weight is negative, and will count as 0. To let it reward, pass --negative."
        )
    if start.min() < learner.lowest:
        raise InputError(
            "an initial weight is negative.\n"
            "Write penalties as positive numbers, or pass --negative."
        )
    if framework == "hg" and (np.bincount(data.input_of, data.counts > 0) > 1).any():
        warn("Some inputs have several outputs, which HG cannot match. Noisy HG and MaxEnt can.")
    rate = rate or _usual_rate(data, framework)
    final_rate = final_rate or rate / (1 if framework == "hg" else _FALL)
    each = -(-(samples or usual_samples(data)) // runs)
    checkpoints = np.array([0, *(trial for trial in _MILESTONES if trial < trials), trials])
    done, report = [0], progress or (lambda line: None)

    def tick(more: int) -> None:
        done[0] += more
        report(f"learning: {done[0] / runs / trials:.0%}")

    def run(rng: np.random.Generator) -> tuple[History, Floats]:
        history = learn_online(data, learner, start, checkpoints, (rate, final_rate), rng, tick)
        return history, output_distribution(data, learner, history.weights[-1], each, rng)

    with reporting_compilation(report):
        generators = np.random.default_rng(seed).spawn(runs)
        histories, outputs = zip(
            *Parallel(min(jobs, runs), prefer="threads")(map(delayed(run), generators)), strict=True
        )
    settings = {
        "learner": "simulate",
        "framework": framework,
        "trials": trials,
        "runs": runs,
        "seed": seed,
    }
    settings |= {"rate": rate, "final_rate": final_rate, "noise": noise, "margin": margin}
    settings |= {"negative": negative, "samples": each * runs}
    paths, errors, unattested = map(np.array, zip(*histories, strict=True))
    curves = (checkpoints.tolist(), paths, errors, unattested)
    return SimulationResult(
        settings, [tableaux, initial, pairs], data, *curves, np.mean(outputs, axis=0)
    )


def _initial(
    given: float | Source | Mapping[str, float] | None, data: Tableaux, model: WeightedConstraints
) -> Floats:
    usual = _INITIAL[model.framework]
    if (
        isinstance(given, str)
        and re.fullmatch(r"-?\d+\.?\d*", given)
        and not os.path.lexists(given)
    ):
        given = float(given)
    if given is None and data.rankings is not None and np.ptp(data.rankings):
        warn(
            f"The ranking values in {data.name} are not used. To start from them, name it "
            "with --initial."
        )
    if given is None or isinstance(given, Real | float):
        check_between(-1e9, 1e9, initial=given)
        return np.full(len(data.constraints), usual if given is None else given, np.float64)
    return read_weights(given, data, usual, model)


def _usual_rate(data: Tableaux, framework: str) -> float:
    """A step moves the harmony by the square of a difference in violations."""
    differences = data.differences()
    if framework == "stochastic-ot" or not differences.any():
        return 1.0
    squares = (differences**2).sum(axis=0) / np.maximum(np.count_nonzero(differences, axis=0), 1)
    return float(min(1, 4 / squares.max()))
