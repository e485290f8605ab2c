"""How large a population is, and how long it evolves: `population_size`, `usual_trials`."""

import numpy as np

from phonolearn.errors import InputError
from phonolearn.jobs.evolve.runs import Founders, Task

USUAL_POPULATION, MAX_POPULATION = 200, 100_000
GROWTH = 20
# A constraint that is one word of many is seldom tested, and so is slow to breed.
TRIALS_A_WORD, USUAL_TRIALS = 50, (2_000, 40_000)


def usual_trials(task: Task) -> int:
    return int(np.clip(TRIALS_A_WORD * (len(task.legal) + len(task.illegal)), *USUAL_TRIALS))


def population_size(
    task: Task, founders: Founders | None, copies: int | None, population: int | None
) -> int:
    sources, even = len(task.legal) + len(task.illegal), True
    if founders is not None:
        sources, even = len(founders.weights), not np.ptp(founders.weights)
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
