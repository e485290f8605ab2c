"""`evolve`: induce and weight constraints that tell two word lists apart."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phonolearn.api.settings import check_between, check_jobs, check_whole
from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.constraints.tree import Markedness
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError, located
from phonolearn.formats.charts import read_chart
from phonolearn.formats.files import FilePath
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_pairs, read_word_list
from phonolearn.formats.models import read_model
from phonolearn.formats.tables import Columns, Source
from phonolearn.formats.transcriptions import Transcriptions, inventory_of
from phonolearn.learners.evolution.genomes import Genomes, encode, named_terms
from phonolearn.learners.evolution.geometry import Geometry, build_geometry
from phonolearn.learners.evolution.population import Selection
from phonolearn.learners.evolution.runs import SPARE_ROWS, Plan, Task, run_all
from phonolearn.learners.evolution.variation import Rates
from phonolearn.learners.model import Model
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.spelling import infer_spelling
from phonolearn.report.evolution import EvolveResult

USUAL_POPULATION = 200
# A constraint that is one word of many is seldom tested, and so is slow to breed.
TRIALS_A_WORD, USUAL_TRIALS = 50, (2_000, 40_000)
MAX_POPULATION = 100_000
MAX_TRIALS = 100_000_000
MAX_RUNS = 1_000
GROWTH = 20
_LOOSENING = 0.02

Start = FilePath | Sequence[str] | Mapping[str, Any] | EvolveResult


def evolve(
    legal: Source,
    illegal: Source,
    *,
    copies: int | None = None,
    population: int | None = None,
    trials: int | None = None,
    runs: int = 10,
    start: Start | None = None,
    test: Source | None = None,
    features: Source | None = None,
    long_distance: bool = False,
    grow: bool = False,
    target: float = 1.0,
    learning_rate: float = 0.25,
    breeding: float = 1.0,
    deletion: float = 0.02,
    mutation: float = 0.002,
    tying: float = 0.1,
    sign_flip: float = 0.02,
    segment_variables: bool = False,
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[str], None] | None = None,
) -> EvolveResult:
    """Evolve weight-1 constraints whose fitness is the delta rule (Moreton 2010).

    Parameters
    ----------
    legal, illegal
        Word lists. A count after a word makes it that much likelier to be drawn.
    copies, population
        The copies of each word at the start, or else the number N of constraints. By default N
        is about 200.
    trials, runs
        The length of a run, by default 50 a word but from 2,000 to 40,000; and the number of runs.
    start
        Constraints to start from in place of the words: a list, a grammar or model file, or an
        earlier result.
    test
        Pairs of words, for which to predict the choice.
    features
        A feature chart, which overrides the built-in features.
    long_distance
        Let constraints ignore syllables and skip material.
    grow
        Let the population grow to 20 N.
    target, learning_rate
        The margin that stops learning is target × N, and η is learning_rate / N.
    breeding, tying, sign_flip
        The chances that a child has two parents, gains a pair of variables, or changes sign.
    deletion, mutation
        The chances that each node of a child is deleted, or changed in each other way.
    segment_variables
        Let mutation put a variable on a whole segment.
    seed, jobs
        Runs have their own random numbers, so the number of jobs (-1: all cores) changes nothing.
    progress
        Called often, with a line on what is being done.
    """
    jobs = check_jobs(seed, jobs)
    chances = {"breeding": breeding, "tying": tying, "sign_flip": sign_flip}
    check_between(0, 1, **chances)
    check_between(0, 0.3, deletion=deletion, mutation=mutation)
    check_between(0, 100, learning_rate=learning_rate)
    check_between(0.001, 1000, target=target)
    check_whole(1, MAX_TRIALS, trials=trials)
    check_whole(1, MAX_RUNS, runs=runs)
    check_whole(1, MAX_POPULATION, copies=copies, population=population)

    lists = [read_word_list(legal, "the legal words"), read_word_list(illegal, "the illegal words")]
    task, pairs, founders, weights = _read(lists, test, features, start)
    sources = len(task.legal) + len(task.illegal) if weights is None else len(weights)
    size = _size(copies, population, sources, even=weights is None or not np.ptp(weights))
    rates = Rates(
        **{name: float(chance) for name, chance in chances.items()},
        deletion=float(deletion),
        mutation=float(mutation),
        # With no stress in the data the head is the first syllable, which an anchor can name.
        head_flip=float(mutation * task.geometry.stressed),
        loosening=_LOOSENING * long_distance,
        segment_variable=float(mutation * segment_variables),
    )
    selection = Selection(float(target * size), learning_rate / size, size, size * GROWTH**grow)
    words = len(task.legal) + len(task.illegal)
    trials = int(trials or np.clip(TRIALS_A_WORD * words, *USUAL_TRIALS))
    plan = Plan(task.checkpoints(trials), size, selection, rates, founders, weights)

    finished = run_all(task, plan, runs, seed, jobs, progress or (lambda line: None))
    settings = {"learner": "evolve", "seed": seed, "trials": trials, "runs": runs}
    settings |= {"population": size, "target": target, "learning_rate": learning_rate, "grow": grow}
    inputs = [legal, illegal, start, test, features]
    return EvolveResult(settings | rates._asdict(), inputs, task, plan, finished, pairs)


def _size(copies: int | None, population: int | None, sources: int, *, even: bool) -> int:
    if copies and population:
        raise InputError("both the copies and the population are given.\nGive only one.")
    if not (copies or population) and even and sources <= USUAL_POPULATION:
        copies = round(USUAL_POPULATION / sources)
    size = int(copies * sources if copies else population or USUAL_POPULATION)
    if size > MAX_POPULATION:
        raise InputError(
            f"{copies} copies make {size:,} constraints, and the limit is {MAX_POPULATION:,}.\n"
            "Give the population instead."
        )
    return size


def _read(
    lists: list[Columns], test: Source | None, features: Source | None, start: Start | None
) -> tuple[Task, Ints, Genomes | None, Floats | None]:
    """Return the task, the test pairs as numbers of its words, and any founders with weights."""
    with located(lists[0].name):
        spelling = infer_spelling(
            [f for one in lists for f in one.cells["form"]], read_chart(features)
        )
    columns = [Transcriptions(one, "form", spelling) for one in lists]
    trained = inventory_of(spelling, columns)
    if test is not None:
        pairs = read_pairs(test)
        columns += [Transcriptions(pairs, side, spelling) for side in pairs.cells]
    inventory = inventory_of(trained, columns)
    grammar, weights = _starting(start, inventory)

    syllabifier = grammar.syllabifier(inventory)
    read = [column.syllabified(inventory, syllabifier) for column in columns]
    words = Ragged.of([word for some, _ in read for word in some.tuples()])
    marked = Ragged(2 * words.values + np.concatenate([begins for _, begins in read]), words.starts)
    # Sorting makes the result independent of the order of the rows.
    keys = marked.tuples()
    number = {word: i for i, word in enumerate(sorted(set(keys)))}
    which = np.split(
        np.array([number[key] for key in keys]), np.cumsum([len(some) for some, _ in read])
    )
    distinct = Ragged.of(list(number))
    _check_disjoint(lists, which[0], which[1])

    tokens = np.concatenate([one.counts() for one in lists])
    counts = np.bincount(np.concatenate(which[:2]), tokens, len(number)).astype(np.float64)
    constraints = [c for c in grammar.constraints.values() if isinstance(c, Markedness)]
    geometry = build_geometry(inventory, len(trained), named_terms(constraints, inventory))
    task = Task(
        geometry,
        Ragged(distinct.values // 2, distinct.starts),
        distinct.values % 2 == 1,
        counts,
        np.unique(which[0]),
        np.unique(which[1]),
    )
    tested = np.column_stack(which[2:4]) if test is not None else np.zeros((0, 2), np.int64)
    return task, tested, None if start is None else _founders(grammar, geometry), weights


def _check_disjoint(lists: list[Columns], legal: Ints, illegal: Ints) -> None:
    both, here, there = np.intersect1d(legal, illegal, return_indices=True)
    if len(both):
        others = f" So are {len(both) - 1:,} more." if len(both) > 1 else ""
        raise InputError(
            f'"{lists[0].cells["form"][here[0]]}" is both legal ({lists[0].place(here[0])}) and '
            f"illegal ({lists[1].place(there[0])}).{others}\nRemove it from one list."
        )


def _starting(start: Start | None, inventory: Inventory) -> tuple[Grammar, Floats | None]:
    if start is None:
        return Grammar({}), None
    is_path = isinstance(start, str | os.PathLike)
    if isinstance(start, EvolveResult) or (is_path and Path(str(start)).suffix.lower() == ".json"):
        model = start.model if isinstance(start, EvolveResult) else read_model(str(start))
        if not isinstance(model, Model):
            raise InputError(f"{start} has only the names of its constraints.\nUse a grammar file.")
        return model.grammar, model.weights
    grammar, _ = read_grammar(start).build(inventory)
    return grammar, np.ones(len(grammar.constraints))


def _founders(grammar: Grammar, geometry: Geometry) -> Genomes:
    constraints = []
    for name, constraint in grammar.constraints.items():
        with located(f'the starting constraint "{name}"'):
            if not isinstance(constraint, Markedness):
                raise InputError("faithfulness does not evolve here.\nLeave it out.")
            encode([constraint], geometry)
        constraints.append(constraint)
    return encode(constraints, geometry, spare=2 * SPARE_ROWS)
