"""What the runs came to: `summarise` names their types, tests them, and builds their model."""

from collections import Counter
from math import log
from typing import Any

import numpy as np

from phonolearn.arrays import Floats, Ints
from phonolearn.compiling import reporting_compilation
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.evolve.genomes import decode, take
from phonolearn.jobs.evolve.matching import scores
from phonolearn.jobs.evolve.result import INDIFFERENT, ConstraintType, PairChoice, RunResult
from phonolearn.jobs.evolve.runs import Plan, Run, Task
from phonolearn.jobs.evolve.simplest import simplify
from phonolearn.models.notated import EvolvedModel
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import Markedness

LOG_ODDS_AT_TARGET = log(19)
"""A word that leads by the whole target margin is chosen 95% of the time."""
_EXAMPLES = 8


def summarise(
    task: Task, plan: Plan, runs: list[Run], pairs: Ints, monitor: Monitor
) -> dict[str, Any]:
    """Return the fields of an EvolveResult."""
    keys = list(dict.fromkeys(key for run in runs for key in run.examples))
    described, trees = {}, {}
    with reporting_compilation(monitor):
        for done, key in enumerate(keys):
            monitor.progress("simplifying the constraints", done / len(keys))
            tree, described[key] = _describe(task, runs, key)
            if key:
                trees[described[key].constraint] = tree

    def types(shares: dict[int, Floats]) -> list[ConstraintType]:
        found = [
            described[key]._replace(share=float(own[-1]), shares=own.tolist())
            for key, own in shares.items()
        ]
        return sorted(found, key=lambda one: -one.share)

    def harmonies(words: Ints) -> Floats:
        """Return each run's harmony for these words, as fractions of the target."""
        totals = []
        for done, run in enumerate(runs):
            monitor.progress("testing", done / len(runs))
            totals.append(
                scores(run.final, task.geometry.nodes, task.trees, words.copy()).sum(axis=1)
            )
        return np.divide(totals, plan.selection.target, dtype=np.float64)

    curves = np.array([run.curve for run in runs])
    margins = _quarter(curves, plan, 4)
    means = {
        key: np.sum([run.shares[key] for run in runs if key in run.shares], axis=0) / len(runs)
        for key in keys
    }
    legal, illegal = map(harmonies, task.probes)
    return {
        "model": _model(task, plan, runs, monitor),
        "margin": float(margins.mean()),
        "accuracy": float(_choosing(legal[:, :, None] - illegal[:, None, :]).mean()),
        "checkpoints": plan.checkpoints.tolist(),
        "constraints": types(means),
        "runs": [
            RunResult(margin, run.curve.tolist(), types(run.shares), int(run.sizes[-1]))
            for run, margin in zip(runs, margins.tolist(), strict=True)
        ],
        "tests": _tests(task, pairs, harmonies(pairs[:, 0]) - harmonies(pairs[:, 1])),
        "rise": float(margins.mean() - _quarter(curves, plan, 3).mean()),
        "trees": trees,
        "list_sizes": (len(task.legal), len(task.illegal)),
    }


def _describe(task: Task, runs: list[Run], key: int) -> tuple[Markedness, ConstraintType]:
    """Return a type's simplest form, and all about it but its shares."""
    probe, (legal, illegal) = task.probe, map(len, task.probes)
    having = sorted((r for r in runs if key in r.examples), key=lambda r: -r.shares[key][-1])
    examples = [take(run.examples[key], [0]) for run in having[:3]]
    trees = [simplify(example, task.geometry, task.trees, probe) for example in examples]
    best = min(range(len(trees)), key=lambda i: len(str(trees[i])))
    counts = scores(examples[best], task.geometry.nodes, task.trees, probe)[:, 0]
    lead = counts[:legal, None] - counts[legal : legal + illegal]
    matches = _spelt(task, probe[counts != 0][:_EXAMPLES]) if key else []
    name = str(trees[best]) if key else INDIFFERENT
    right, wrong = float(np.mean(lead > 0)), float(np.mean(lead < 0))
    return trees[best], ConstraintType(name, 0, right, wrong, matches, [])


def _model(task: Task, plan: Plan, runs: list[Run], monitor: Monitor) -> EvolvedModel:
    copies = Counter[Markedness]()
    for done, run in enumerate(runs):
        size = len(run.final.word)
        for member in range(size):
            if member % 1000 == 0:
                monitor.progress("making the model", (done + member / size) / len(runs))
            copies[decode(run.final, member, task.geometry)] += 1
    trees, counts = zip(*copies.most_common(), strict=True)
    grammar = Grammar({f"c{i}": tree for i, tree in enumerate(trees, 1)}, GenRules((), (), ()))
    scale = LOG_ODDS_AT_TARGET / plan.selection.target / len(runs)
    return EvolvedModel(task.geometry.inventory, grammar, None, scale * np.array(counts))


def _tests(task: Task, pairs: Ints, leads: Floats) -> list[PairChoice]:
    chances = _choosing(leads)
    columns = (leads.mean(axis=0), chances.mean(axis=0), chances.std(axis=0))
    words = [_spelt(task, side) for side in pairs.T]
    return list(map(PairChoice, *words, *(column.tolist() for column in columns)))


def _quarter(curves: Floats, plan: Plan, which: int) -> Floats:
    """Return each run's mean over one quarter of its trials."""
    quarters = 4 * plan.checkpoints / plan.trials
    inside = (which - 1 <= quarters) & (quarters <= which)
    return np.asarray(curves[:, inside if inside.any() else [-1]].mean(axis=1))


def _spelt(task: Task, words: Ints) -> list[str]:
    return list(map(task.geometry.inventory.spell, task.words.take(words).tuples()))


def _choosing(lead: Floats) -> Floats:
    return np.asarray((1 + np.tanh(LOG_ODDS_AT_TARGET * lead / 2)) / 2)
