"""A ranking's evidence, set out as tableaux: `ranked_tableaux`, and `comparative` for pairs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.jobs.rank.conditions import label
from phonolearn.jobs.rank.findings import WinnerLoser
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.render.blocks import Table
from phonolearn.render.comparative import ErcRow, erc_table
from phonolearn.render.tableau import Candidate, Tableau, ranked
from phonolearn.render.verdicts import Domination

MOST_ROWS = 16


def comparative(
    title: str, problem: RankingProblem, pairs: Sequence[WinnerLoser], ranking: Domination
) -> Table:
    rows = [
        ErcRow(
            own.input,
            problem.spelt(own.winner),
            problem.spelt(own.loser),
            dict.fromkeys(own.W, 1) | dict.fromkeys(own.L, -1),
        )
        for own in {own.candidates: own for own in pairs}.values()
    ]
    return erc_table(title, rows, ranking)


def ranked_tableaux(
    problem: RankingProblem,
    ranking: Domination,
    weights: Mapping[str, float] | None,
    cited: Collection[int],
) -> Iterator[Tableau]:
    """Use the weights, if they are given. A long tableau keeps the `cited` candidates."""
    data = problem.data
    order = [data.constraints.index(name) for name in ranking.above]
    scale = np.array([weights[name] for name in data.constraints] if weights else [])
    for word, (start, end) in zip(data.inputs, pairwise(data.starts.tolist()), strict=True):
        rows = list(range(start, end))
        if len(rows) > MOST_ROWS:
            marks = data.violations[start:end]
            keys = marks[:, order] if weights is None else (marks @ scale)[:, None]
            best = {start + row for row in _nearest(keys)}
            rows = [r for r in rows if r in best or r in cited or data.counts[data.output_of[r]]]
        candidates = [_candidate(problem, row) for row in rows]
        note = ""
        if len(rows) < end - start:
            note = f"These are {len(rows):,} of {end - start:,} candidates."
        if weights is None:
            yield ranked(word, candidates, ranking, note=note)
        else:
            harmonies = (0.0 - data.violations[rows] @ scale).tolist()
            weighed = [replace(c, harmony=h) for c, h in zip(candidates, harmonies, strict=True)]
            yield Tableau(word, [], 1, dict(weights), weighed, note=note)


def _nearest(keys: Floats) -> list[int]:
    """Return the best rows, and for each column the best that it is the first to rule out."""
    order = np.lexsort(keys.T[::-1])
    differs = keys[order] != keys[order[0]]
    first = np.unique(differs.argmax(axis=1)[differs.any(axis=1)], return_index=True)[1]
    return [*order[: MOST_ROWS // 2].tolist(), *order[differs.any(axis=1)][first].tolist()]


def _candidate(problem: RankingProblem, row: int) -> Candidate:
    data = problem.data
    output = data.output_of[row]
    alone = np.ptp(data.candidate_starts[output : output + 2]) == 1
    return Candidate(
        problem.spelt(label(data, row)),
        dict(zip(data.constraints, data.violations[row].tolist(), strict=True)),
        intended=bool(alone and data.counts[output]) or None,
    )
