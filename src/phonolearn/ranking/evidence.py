"""What observed outputs ask of a grammar: `RankingEvidence`, which searches among parses.

An output wins if some parse of it beats every candidate with another output. So each observed
output is a `Demand`, with a set of rows for each parse, and one of those sets must hold.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, bit_sets, offsets, spans
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import TooLargeError
from phonolearn.monitor import Monitor
from phonolearn.ranking.ercs import Erc, Ercs, as_marks, members
from phonolearn.ranking.outcomes import unbounded
from phonolearn.ranking.programs import least_weights

MAX_MARKS = 40_000_000
MAX_TRIALS = 100_000
_LOOK_AHEAD = 8

Fixed = Sequence[tuple[int, int]]
"""Rankings fixed in advance: the higher constraint and the lower."""
Attempt = Callable[[int], int | None]
"""Finds a grammar for some rows, and returns all the rows that it fails; None if there is none."""


class Demand(NamedTuple):
    output: int
    parses: dict[int, int]
    """The rows of each candidate that might be the winner."""


class RankingEvidence:
    """The rows are the fixed rankings, which are closed under transitivity, and then the pairs."""

    def __init__(self, data: Tableaux, fixed: Fixed, monitor: Monitor) -> None:
        self.data, self.fixed, self.monitor = data, fixed, monitor
        parses = np.array([*_parses(data)], np.int64)
        tableau = data.input_of[data.output_of[parses]]
        sizes = np.diff(data.starts)[tableau]
        if sizes.sum() * len(data.constraints) > MAX_MARKS:
            raise TooLargeError(
                f"{data.name} has {sizes.sum():,} winner–loser pairs for {len(data.constraints):,} "
                f"constraints, past the limit of {MAX_MARKS:,} marks.\nUse fewer inputs."
            )
        losers, parse = spans(data.starts[tableau], sizes)
        other = data.output_of[losers] != data.output_of[parses[parse]]
        losers, parse = losers[other], parse[other]
        differences = data.violations[losers]
        differences -= data.violations[parses[parse]]
        differ = differences.any(axis=1)
        self.ties = list(
            zip(parses[parse[~differ]].tolist(), losers[~differ].tolist(), strict=True)
        )
        """Winners and losers with the same violations. They are not among the rows."""
        if self.ties:
            losers, parse, differences = losers[differ], parse[differ], differences[differ]

        self.winners = np.concatenate((np.full(len(fixed), -1), parses[parse]))
        self.losers = np.concatenate((np.full(len(fixed), -1), losers))
        if fixed:
            differences = np.concatenate((self.written(fixed), differences))
        self.ercs = Ercs(differences)
        self.fixed_rows = (1 << len(fixed)) - 1
        bounds = (len(fixed) + offsets(np.bincount(parse, minlength=len(parses)))).tolist()
        demands: dict[int, dict[int, int]] = {}
        tied = {winner for winner, _ in self.ties}
        # A parse that would win alone is to be tried before one that could only tie.
        for i, own in sorted(enumerate(parses.tolist()), key=lambda item: item[1] in tied):
            rows = (1 << bounds[i + 1]) - (1 << bounds[i])
            demands.setdefault(int(data.output_of[own]), {})[own] = rows
        self.demands = [Demand(*item) for item in sorted(demands.items())]
        self.hidden = len(parses) > len(demands)

    def written(self, rankings: Fixed) -> Floats:
        rows = np.zeros((len(rankings), len(self.data.constraints)))
        for row, (higher, lower) in zip(rows, rankings, strict=True):
            row[higher], row[lower] = 1, -1
        return rows

    def by_ranking(self, constraints: int | None = None, ercs: Ercs | None = None) -> Attempt:
        """Try strict rankings, of these constraints or of all."""
        ercs = ercs or self.ercs
        usable = ercs.constraints if constraints is None else constraints

        def attempt(rows: int) -> int | None:
            strata, left = ercs.demote(rows, usable)
            if left:
                return None
            failed, undecided = 0, ercs.rows
            for one in (one for stratum in strata for one in members(stratum)):
                failed |= undecided & ercs.l_rows[one]
                undecided &= ~ercs.w_rows[one]
            return failed | undecided

        return attempt

    def weights(self, rows: int, *, positive: bool = False) -> Floats | None:
        """`positive` makes each at least 1, so that bounded candidates lose even if not listed."""
        differences = self.ercs.differences
        if rows != self.ercs.rows:
            differences = differences[as_marks(rows, len(differences))]
        if positive:
            differences = np.concatenate((differences, np.eye(differences.shape[1])))
        return least_weights(differences)

    def by_weighting(self, rows: int) -> int | None:
        if (weights := self.weights(rows)) is None:
            return None
        return bit_sets((self.ercs.differences @ weights < 0.5)[None])[0]

    def satisfy(self, attempt: Attempt, demands: Sequence[Demand], rows: int) -> int | None:
        """Return `rows` with those of a parse for each demand, such that one grammar meets all.

        The search is driven by errors, as in Tesar's Multi-Recursive Constraint Demotion: it
        chooses among an output's parses only when the grammar so far gets that output wrong.
        """
        doubtful = []
        for demand in demands:
            if len(demand.parses) == 1:
                rows |= next(iter(demand.parses.values()))
            else:
                doubtful.append(list(demand.parses.values()))
        waiting, trials = [(rows, attempt(rows))], 0
        while waiting:
            rows, failed = waiting.pop()
            if failed is None:
                continue
            unmet = [own for own in doubtful if all(parse & failed for parse in own)]
            if not unmet:
                for own in doubtful:
                    rows |= next(parse for parse in own if not parse & failed)
                return rows
            self.monitor.progress("choosing hidden parses")
            branches = []
            for own in sorted(unmet, key=len)[:_LOOK_AHEAD]:
                tried = [(rows | parse, attempt(rows | parse)) for parse in own]
                branches.append([branch for branch in tried if branch[1] is not None])
                trials += len(own)
                if len(branches[-1]) < 2:
                    break
            if trials > MAX_TRIALS:
                raise TooLargeError(
                    f"{self.data.name}: {MAX_TRIALS:,} choices of hidden parses have settled "
                    "nothing.\nGive the parses of some outputs, or use fewer inputs."
                )
            waiting += reversed(min(branches, key=len))
        return None

    def ranking_of(self, constraints: int) -> list[int] | None:
        """Rank just these, highest first, with no more ties than all the constraints leave."""
        rows = sum(
            1 << row
            for row, pair in enumerate(self.fixed)
            if all(constraints >> one & 1 for one in pair)
        )
        chosen: int | None = rows | self.ercs.rows & ~self.fixed_rows
        if self.hidden:
            chosen = self.satisfy(self.by_ranking(constraints), self.demands, rows)
        if chosen is None:
            return None
        strata, left = self.ercs.demote(chosen, constraints)
        return None if left else [one for stratum in strata for one in members(stratum)]

    def always_hold(self, basis: Sequence[Erc]) -> list[bool]:
        """Say of each ranking whether it is needed whichever parses are the winners."""
        if not self.hidden:
            return [True] * len(basis)
        denials = [
            (place, [(lower, higher) for higher in members(ranking.above)])
            for place, ranking in enumerate(basis)
            for lower in members(ranking.below)
        ]
        added = self.written([pair for _, pairs in denials for pair in pairs])
        attempt = self.by_ranking(ercs=Ercs(np.concatenate((self.ercs.differences, added))))
        found, start = [True] * len(basis), len(self.ercs.differences)
        for place, pairs in denials:
            rows = self.fixed_rows | (1 << start + len(pairs)) - (1 << start)
            start += len(pairs)
            if found[place] and self.satisfy(attempt, self.demands, rows) is not None:
                found[place] = False
        return found


def _parses(data: Tableaux) -> Iterator[int]:
    """Yield the observed outputs' candidates, but for those that another parse always beats."""
    starts = data.candidate_starts.tolist()
    for output in np.flatnonzero(data.counts).tolist():
        start, end = starts[output : output + 2]
        if end - start == 1:
            yield start
        else:
            yield from start + unbounded(data.violations[start:end])
