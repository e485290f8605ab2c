"""A ranking's evidence, set out as tableaux: for each input, and for the pairs that prove it.

`ranked_tableaux` are for listed candidates and `generated` for a grammar's. Pairs are shown all
together by `comparative`, and one argument at a time by `mini_tableaux`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.formats.reader import Reader
from phonolearn.jobs.rank.conditions import label
from phonolearn.jobs.rank.findings import Argument, WinnerLoser
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.monitor import Monitor
from phonolearn.notation.rankings import Ranking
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


def mini_tableaux(
    problem: RankingProblem, argument: Argument, ranking: Domination
) -> Iterator[Table]:
    """Set each winner beside its losers, with only the constraints on which they differ."""
    data, by_winner = problem.data, dict[int, list[WinnerLoser]]()
    for pair in argument.pairs:
        by_winner.setdefault(pair.candidates[0], []).append(pair)
    for winner, pairs in by_winner.items():
        rows = [winner, *(pair.candidates[1] for pair in pairs)]
        differing = {name for pair in pairs for name in (*pair.W, *pair.L)}
        # On the others they tie, so nothing is lost by judging them on these alone.
        own = ranking.among(differing)
        candidates = [_candidate(problem, row) for row in rows]
        title = f"Why {argument.ranking}"
        morphs = data.morphs[data.input_of[data.output_of[winner]]] if data.morphs else ()
        yield ranked(pairs[0].input, candidates, own, morphs=morphs, title=title).table()


def generated(
    problem: RankingProblem,
    ranking: Ranking,
    weights: dict[str, float] | None,
    cited: Collection[int],
) -> Iterator[Tableau]:
    """Choose rows as `tableau` does, and add the `cited` candidates."""
    from phonolearn.jobs.tableau.building import by_ranking, by_weights

    data, setting, reader = problem.data, problem.setting, Reader(Monitor())
    assert setting and data.forms
    given = [replace(one, counts=dict(one.counts)) for one in setting.given]
    for output in data.output_of[sorted(cited)].tolist():
        given[data.input_of[output]].counts.setdefault(data.forms[output], 0)
    setting, feet = replace(setting, given=given), setting.grammar.has_feet
    if weights is None:
        yield from by_ranking(reader, setting, ranking, "telling", feet=feet)
        return
    for one in by_weights(reader, setting, weights, "telling", feet=feet):
        yield replace(one, candidates=[replace(row, probability=None) for row in one.candidates])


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
