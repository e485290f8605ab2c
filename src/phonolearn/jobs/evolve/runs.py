"""Whole runs of evolution, with their learning curves: `run_all`, given a `Task`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Floats, Ints, Ragged
from phonolearn.compiling import reporting_compilation
from phonolearn.errors import TooLargeError
from phonolearn.jobs.evolve.genomes import SIGN, Genomes, encode, named_terms, of_words, take
from phonolearn.jobs.evolve.geometry import Geometry, build_geometry
from phonolearn.jobs.evolve.matching import Words, scores, word_trees
from phonolearn.jobs.evolve.population import Population, Selection
from phonolearn.jobs.evolve.variation import Rates
from phonolearn.models.notated import EvolvedModel
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import Markedness

SPARE_ROWS = 6
MAX_BYTES = 1_000_000_000
PROBE = 128
"""Constraints are compared on at most this many words of each list."""
COMMON, ONCE_COMMON = 0.02, 0.1
"""A type is described if it ends with the first share, or ever has the second."""
_MATCHES_AT_ONCE = 2_000_000
"""Python regains control between batches of trials, so that a run can be stopped."""
_MIXER = np.random.default_rng(0).integers(1 << 62, size=3 * PROBE)


@dataclass(frozen=True, eq=False)
class Task:
    geometry: Geometry
    words: Ragged
    begins: Bools
    """Which segments begin a syllable."""
    counts: Floats
    legal: Ints
    illegal: Ints
    """Which words are of each kind. Any others are only for testing."""

    @cached_property
    def trees(self) -> Words:
        return word_trees(self.words, self.begins, self.geometry.inventory.plus("stress"))

    @cached_property
    def probes(self) -> tuple[Ints, Ints]:
        """Legal and illegal words, evenly spaced in their lists."""
        return _spaced(self.legal), _spaced(self.illegal)

    @cached_property
    def probe(self) -> Ints:
        """The words that tell types apart: those of `probes`, and then some test words."""
        others = np.setdiff1d(np.arange(len(self.words)), (*self.legal, *self.illegal))
        return np.concatenate((*self.probes, _spaced(others)))

    def checkpoints(self, trials: int) -> Ints:
        """Fewer where measuring is dear, so that it never takes most of the time."""
        intervals = 100 if trials >= 30 * len(self.probe) else 20
        return np.unique(np.linspace(0, trials, intervals + 1).round().astype(np.int64))

    def as_constraints(self, which: Ints) -> Genomes:
        """Legal words reward their matches, and illegal ones punish them."""
        signs = np.where(np.isin(which, self.legal), 1, -1)
        begins = self.begins[self.words.locate(which)[0]]
        return of_words(self.words.take(which), begins, signs, self.geometry, SPARE_ROWS)


class Founders(NamedTuple):
    """Constraints to start from, in these proportions, in place of the words."""

    genomes: Genomes
    weights: Floats


@dataclass(frozen=True, eq=False)
class Plan:
    checkpoints: Ints
    """The trials after which the population is measured, from 0 to the last."""
    size: int
    selection: Selection
    rates: Rates
    founders: Founders | None = None

    @property
    def trials(self) -> int:
        return int(self.checkpoints[-1])


@dataclass(frozen=True, eq=False)
class Run:
    curve: Floats
    """The margin at each checkpoint, as a fraction of the target."""
    sizes: Ints
    final: Genomes
    shares: dict[int, Floats]
    """For each common type, its share of the population at each checkpoint."""
    examples: dict[int, Genomes]


def run_all(task: Task, plan: Plan, runs: int, seed: int, jobs: int, monitor: Monitor) -> list[Run]:
    """Each run has its own stream of random numbers, so `jobs` changes nothing."""
    rows = SPARE_ROWS + int(task.words.lengths.max())
    if (
        2 * plan.selection.most * rows * (len(task.geometry.names) + 40) * min(jobs, runs)
        > MAX_BYTES
    ):
        raise TooLargeError(
            f"{plan.selection.most:,} constraints the size of the longest word need over "
            f"{MAX_BYTES // 10**9} GB.\nUse a smaller population, or fewer jobs."
        )
    generators = np.random.default_rng(seed).spawn(runs)
    done = np.zeros(runs)

    def run(index: int) -> Run:
        def report(trials: int) -> None:
            done[index] = trials / plan.trials
            monitor.progress("evolving", float(done.mean()))

        return _run(task, plan, generators[index], report)

    with reporting_compilation(monitor):
        return list(Parallel(jobs, prefer="threads")(map(delayed(run), range(runs))))


def harmonies(model: EvolvedModel, words: Ragged, begins: Bools) -> Floats:
    """Return the harmony that an evolved model gives to each word."""
    inventory = model.inventory
    constraints = [c for c in model.grammar.constraints.values() if isinstance(c, Markedness)]
    geometry = build_geometry(inventory, 0, named_terms(constraints, inventory))
    genomes, trees = (
        encode(constraints, geometry),
        word_trees(words, begins, inventory.plus("stress")),
    )
    batches = np.array_split(np.arange(len(words)), 1 + len(words) * len(constraints) // 10**7)
    return np.concatenate(
        [scores(genomes, geometry.nodes, trees, b) @ model.weights for b in batches]
    )


def behaviours(scores: NDArray[np.int32]) -> Ints:
    """Return a number for each column of scores, equal if they make the same choices.

    So rewarding the legal words is the same type as punishing the illegal ones. 0 is indifference.
    """
    return np.asarray(_MIXER[: len(scores)] @ (scores - scores[0]))


def _run(task: Task, plan: Plan, rng: np.random.Generator, report: Callable[[int], None]) -> Run:
    population = _found(task, plan, rng)
    exact = max(len(task.legal), len(task.illegal)) <= PROBE
    chances = [task.counts[words] / task.counts[words].sum() for words in task.probes]
    contrast = np.concatenate((chances[0], -chances[1]))
    totals = [task.counts[words].cumsum() for words in (task.legal, task.illegal)]
    curve, censuses, examples = [], [], {}
    batch = max(1, _MATCHES_AT_ONCE // plan.selection.most)

    for start, end in pairwise([0, *plan.checkpoints.tolist()]):
        legal, illegal = (
            words[total.searchsorted(rng.random(end - start) * total[-1], "right")]
            for words, total in zip((task.legal, task.illegal), totals, strict=True)
        )
        margins = np.zeros(end - start, np.int64)
        for first in range(0, end - start, batch):
            report(start + first)
            some = slice(first, first + batch)
            margins[some] = population.train(task.trees, legal[some], illegal[some])
        counts = population.scores(task.trees, task.probe)
        # On long lists the trials themselves give the estimate, at no more cost.
        curve.append(
            contrast @ counts[: len(contrast)].sum(axis=1) if exact or not end else margins.mean()
        )
        censuses.append(behaviours(counts))
        types, sizes = np.unique(censuses[-1], return_counts=True)
        common = types[sizes >= (COMMON if end == plan.trials else ONCE_COMMON) * population.size]
        for key in common.tolist():
            if key not in examples or end == plan.trials:
                examples[key] = _plainest(
                    take(population.living, (censuses[-1] == key).nonzero()[0])
                )
        report(end)
    shares = {key: np.array([np.mean(census == key) for census in censuses]) for key in examples}
    sizes = np.array([len(census) for census in censuses])
    return Run(np.array(curve) / plan.selection.target, sizes, population.living, shares, examples)


def _found(task: Task, plan: Plan, rng: np.random.Generator) -> Population:
    words = np.concatenate((task.legal, task.illegal))
    weights = np.ones(len(words)) if plan.founders is None else plan.founders.weights
    # Evenly spaced draws give each its due number of copies, to within one.
    draws = (np.arange(plan.size) + rng.uniform(0.01, 0.99)) / plan.size * weights.sum()
    chosen = weights.cumsum().searchsorted(draws)
    founders = (
        task.as_constraints(words[chosen])
        if plan.founders is None
        else take(plan.founders.genomes, chosen)
    )
    return Population(founders, task.geometry.nodes, plan.selection, plan.rates, rng)


def _plainest(members: Genomes) -> Genomes:
    """Return the smallest of those that have the commoner sign."""
    rows = np.arange(members.flags.shape[1]) < members.word[:, :1]
    sizes = ((members.states != 0).sum(axis=2) * rows).sum(axis=1)
    minority = members.word[:, SIGN] != (1 if members.word[:, SIGN].sum() >= 0 else -1)
    return take(members, np.lexsort((sizes, minority))[:1])


def _spaced(words: Ints) -> Ints:
    return words[np.linspace(0, len(words) - 1, min(PROBE, len(words))).round().astype(np.int64)]
