"""Moreton's simulations: `rerun` learns each condition, for a `SimplicityReproduction`."""

from itertools import count
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from phonolearn.errors import InputError
from phonolearn.formats.items import read_word_list
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs.evolve.command import evolve
from phonolearn.jobs.evolve.result import EvolveResult
from phonolearn.jobs.reproduce.simplicity import LARGE, Condition, Fixed, SimplicityReproduction
from phonolearn.jobs.simulate.command import simulate
from phonolearn.jobs.simulate.result import SimulationResult
from phonolearn.monitor import Monitor

# The legal corners of the cube of three features, in each of Shepard et al.'s (1961) types.
SHEPARD_TYPES = {
    "I": "000 001 010 011",
    "II": "000 001 110 111",
    "III": "000 001 010 101",
    "IV": "000 001 010 100",
    "V": "000 001 010 111",
    "VI": "000 011 101 110",
}
FIXED_SETTINGS: dict[str, Any] = {"trials": 1000, "rate": 0.1, "final_rate": 0.1}


def rerun(
    folder: Path, published: dict[str, Any], reader: Reader, shepard: Source | None, **options: Any
) -> SimplicityReproduction:
    """`options` are the runs, seed and jobs of each condition."""
    cube = _cube(Reader(), folder / "shepard.txt") if shepard is None else _cube(reader, shepard)
    listed = [*published["experiments"], published["fixed"]]
    # Blocking takes three: the control, the first cue alone, and then both.
    steps, step = (
        sum(len(paper["conditions"]) for paper in listed) + len(SHEPARD_TYPES) + 3,
        count(),
    )

    def following(name: str) -> Monitor:
        return reader.monitor.part(name, next(step), steps)

    def learn(name: str, **more: Any) -> EvolveResult:
        legal, illegal, test = (
            folder / name / f"{part}.txt" for part in ("legal", "illegal", "test")
        )
        if test.exists():
            more["test"] = test
        return evolve(legal, illegal, progress=following(name), **options, **more)

    learned = []
    for paper in published["experiments"]:
        sizes = {"copies": paper.get("copies"), "trials": paper.get("trials")}
        learned.append((paper, {name: learn(name, **sizes) for name in paper["conditions"]}))
    types = {}
    for name, corners in SHEPARD_TYPES.items():
        legal = [cube[int(corner, 2)] for corner in corners.split()]
        illegal = [word for word in cube if word not in legal]
        types[name] = evolve(
            legal,
            illegal,
            progress=following(name),
            acute=reader.acute,
            digits=reader.digits,
            **options,
        )
    blocking = {
        "control": learn("blocking-both"),
        "blocked": learn("blocking-both", start=learn("blocking-first")),
    }
    learned += [(published["shepard"], types), (published["blocking"], blocking)]
    fixed = {}
    for name, note in published["fixed"]["conditions"].items():
        tableau = folder / name / "tableau.txt"
        run = simulate(tableau, progress=following(name), **FIXED_SETTINGS, **options)
        fixed[name] = _fixed(run, note)
    return SimplicityReproduction(
        settings={key: options[key] for key in ("runs", "seed")},
        reading=reader.reading,
        source=published["source"],
        experiments={
            paper["title"]: {
                name: _condition(result, paper["conditions"].get(name, ""))
                for name, result in results.items()
            }
            for paper, results in learned
        },
        fixed_constraints=fixed,
        fixed_title=published["fixed"]["title"],
    )


def _cube(reader: Reader, source: Source) -> list[str]:
    words = read_word_list(reader, source, "the Shepard words", {}).checked(reader)
    if len(set(words.forms)) != 8 or len(words) != 8:
        raise InputError(
            f"{words.name} does not have eight different words.\nList every combination of three "
            "two-valued features, with the last changing fastest."
        )
    return words.forms


def _condition(result: EvolveResult, published: str) -> Condition:
    useful = [[one for one in run.constraints if one.right > one.wrong] for run in result.runs]
    return Condition(
        result=result,
        margin=result.margin,
        sd=float(result.margins.std()),
        accuracy=result.accuracy,
        test_margin=mean(test.margin for test in result.tests) if result.tests else None,
        runs=len(useful),
        runs_with_a_perfect_majority=sum(
            sum(one.share for one in types if one.right == 1) > 0.5 for types in useful
        ),
        runs_with_two_large_types=sum(
            sum(one.share >= LARGE for one in types) > 1 for types in useful
        ),
        commonest=[one.constraint for one in result.constraints if one.right > one.wrong][:2],
        checkpoints=result.checkpoints,
        curve=result.curves.mean(axis=0).tolist(),
        published=published,
    )


def _fixed(result: SimulationResult, published: str) -> Fixed:
    data = result.tableaux
    curves = np.array(
        [[data.probabilities(w) @ (data.counts > 0) for w in path] for path in result.paths]
    )
    return Fixed(
        curves=curves,
        checkpoints=result.checkpoints,
        curve=curves.mean(axis=0).tolist(),
        published=published,
    )
