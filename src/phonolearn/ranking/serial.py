"""The serial derivations that rankings allow: `SerialSearch`.

One ranking must choose at every step. So a *branch* carries the ERCs of its steps so far, and
splits at a stage into one branch for each winner that is consistent with them. The finished
branches divide the rankings among them, and are the languages of a typology.
"""

from collections.abc import Callable, Sequence
from functools import cache
from math import factorial
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, bit_sets
from phonolearn.engine.serial import Stepper, Steps
from phonolearn.errors import TooLargeError
from phonolearn.ranking.ercs import ErcPool, members
from phonolearn.ranking.evidence import Fixed
from phonolearn.ranking.factorial import MAX_STATES, REMEDY, check_size
from phonolearn.ranking.outcomes import unbounded

MAX_BRANCHES = 20_000
_FEW = 48

Needs = Callable[[int, bool], int | None]
"""Takes a stage, and whether it is an output. Returns the rows that it entails; None bars it."""


class Branch(NamedTuple):
    rows: int
    steps: Steps
    waiting: list[tuple[int, int]]
    """The stages still to be evaluated, each after the start that it comes from."""


class StepOption(NamedTuple):
    """Tied winners, and the rows under which they win."""

    winners: tuple[int, ...]
    rows: int
    candidate: int = 0
    """One of theirs in the tableau."""


class SerialSearch:
    def __init__(
        self, stepper: Stepper, fixed: Fixed, columns: Sequence[int] | None = None
    ) -> None:
        """Rank only these `columns`, if they are given. ERCs number them from 0."""
        self.stepper = stepper
        self.columns = list(range(len(stepper.names)) if columns is None else columns)
        self.ercs, place = ErcPool(len(self.columns)), {c: i for i, c in enumerate(self.columns)}
        self.fixed_rows = 0
        for higher, lower in fixed:
            if higher in place and lower in place:
                self.fixed_rows |= self.ercs.row(1 << place[higher], 1 << place[lower])
        self.consistent = cache(self.ercs.consistent)
        self.options = cache(self._options)
        """A stage's sets of tied candidates that nothing bounds, each with its rows."""
        self._counts: dict[int, int] = {0: factorial(len(self.columns))}

    def _options(self, stage: int) -> list[StepOption]:
        tableau, tied = self.stepper.tableau(stage), dict[bytes, list[int]]()
        violations = tableau.violations[:, self.columns] + 0.0
        for row, marks in enumerate(violations):
            tied.setdefault(marks.tobytes(), []).append(row)
        groups = list(tied.values())
        if len(groups) > _FEW:
            groups = [groups[i] for i in unbounded(violations[[own[0] for own in groups]])]
        distinct = violations[[own[0] for own in groups]]
        excess = distinct - distinct[:, None]
        better, worse = excess > 0, excess < 0
        kept = np.flatnonzero(np.all(better.any(axis=2) | ~worse.any(axis=2), axis=1))
        above, below = (
            iter(bit_sets(own[kept[:, None], kept].reshape(len(kept) ** 2, -1)))
            for own in (better, worse)
        )
        found = []
        for group in kept.tolist():
            rows = 0
            for _ in kept:
                rows |= self.ercs.row(next(above), next(below))
            winners = dict.fromkeys(tableau.stages[row] for row in groups[group])
            found.append(StepOption(tuple(winners), rows, groups[group][0]))
        return found

    def row(self, excess: Floats) -> int:
        """Take a loser's violations less the winner's."""
        own = excess[self.columns]
        return self.ercs.row(*bit_sets(np.stack((own > 0, own < 0))))

    def _possible(self, stage: int, rows: int) -> list[StepOption]:
        """Return each winner that the rows allow, with all the rows that then hold."""
        options = self.options(stage)
        for own in options:
            if not own.rows & ~rows:
                return [StepOption(own.winners, rows)]
        found = [StepOption(own.winners, rows | own.rows) for own in options]
        found = [own for own in found if self.consistent(own.rows)]
        # A sole winner's rows are entailed, and would only slow what follows.
        return found if len(found) > 1 else [StepOption(found[0].winners, rows)]

    def branches(
        self, starts: Sequence[int], rows: int, needs: Needs | None = None
    ) -> list[Branch]:
        """Return each set of derivations that some ranking gives these inputs, among those that
        meet the `rows`. Tied winners each go on."""
        waiting = [(one, one) for one in dict.fromkeys(starts)]
        return self._finished([Branch(rows, {}, waiting)], len(waiting), needs)

    def each_alone(self, starts: Sequence[int], rows: int = 0) -> list[list[Branch]]:
        """Return each input's own branches, under the fixed rankings and any more `rows`."""
        found: dict[int, list[Branch]] = {start: [] for start in starts}
        going = [Branch(self.fixed_rows | rows, {}, [(one, one)]) for one in found]
        for branch in self._finished(going, 1, None):
            found[next(iter(branch.steps))].append(branch)
        return [found[start] for start in starts]

    def _finished(self, going: list[Branch], inputs: int, needs: Needs | None) -> list[Branch]:
        stepper, done, most = self.stepper, list[Branch](), MAX_BRANCHES + len(going)
        while going:
            stepper.monitor.progress(f"following derivations, with {len(done):,} finished")
            stepper.expand(stage for own in going for _, stage in own.waiting)
            stack, going = [(own, list[tuple[int, int]]()) for own in reversed(going)], []
            while stack:
                branch, later = stack.pop()
                if branch.waiting:
                    stack += self._stepped(branch, later, inputs, needs)
                elif later:
                    going.append(branch._replace(waiting=later[::-1]))
                else:
                    done.append(branch)
                if len(going) + len(done) > most:
                    raise TooLargeError(
                        f"rankings give over {MAX_BRANCHES:,} different sets of derivations, "
                        f"which is the limit.\n{REMEDY}"
                    )
            check_size(len(going) + len(done), inputs)
        return done

    def _stepped(
        self, branch: Branch, later: list[tuple[int, int]], inputs: int, needs: Needs | None
    ) -> list[tuple[Branch, list[tuple[int, int]]]]:
        """Evaluate one waiting stage. Its winners wait for the next round, to be expanded."""
        start, stage = branch.waiting.pop()
        if stage in branch.steps:
            return [(branch, later)]
        options = self._possible(stage, branch.rows)
        if needs:
            options = [own for one in options if (own := self._pruned(stage, one, needs))]
        found = []
        for number, (winners, rows, _) in enumerate(reversed(options), 1):
            steps, waiting, after = branch.steps, branch.waiting, later
            if number < len(options):
                steps, waiting, after = steps.copy(), waiting.copy(), after.copy()
            steps[stage] = winners
            after += [(start, one) for one in winners if one not in steps]
            self.stepper.check_size(start, winners[-1], len(steps) // inputs)
            found.append((Branch(rows, steps, waiting), after))
        return found

    def _pruned(self, stage: int, option: StepOption, needs: Needs) -> StepOption | None:
        rows = option.rows
        for winner in option.winners:
            if (more := needs(winner, winner == stage)) is None:
                return None
            rows |= more
        return StepOption(option.winners, rows) if self.consistent(rows) else None

    def paths(self, start: int, rows: int, needs: Needs) -> list[int]:
        """Return the rows of each way to an output, whatever becomes of winners that tie."""
        seen, going, done = {(start, rows)}, [(start, rows)], dict[int, None]()
        while going:
            self.stepper.expand(stage for stage, _ in going)
            going, now = [], going
            for stage, before in now:
                for winners, after, _ in self._possible(stage, before):
                    for winner in winners:
                        if not (kept := self._pruned(stage, StepOption((winner,), after), needs)):
                            continue
                        if winner == stage:
                            done[kept.rows] = None
                        elif (winner, kept.rows) not in seen:
                            self.stepper.check_size(start, winner, 0)
                            seen.add((winner, kept.rows))
                            going.append((winner, kept.rows))
                if len(seen) > 10 * MAX_BRANCHES:
                    raise TooLargeError(f"an input has too many derivations to search.\n{REMEDY}")
        return list(done)

    def order(self, rows: int) -> list[int]:
        """Return a total ranking that meets the rows, as columns of the violations."""
        strata, _ = self.ercs.demote(rows, self.ercs.constraints)
        return [self.columns[one] for stratum in strata for one in members(stratum)]

    def rankings(self, rows: int) -> int:
        """Count the total orders that meet the rows.

        Of the constraints that have a W or an L in them, each is equally likely to be the highest.
        """
        if rows not in self._counts:
            if len(self._counts) > MAX_STATES * 4:
                raise TooLargeError(f"there are too many constraints to count rankings.\n{REMEDY}")
            active = total = 0
            for wins, loses in zip(self.ercs.w_rows, self.ercs.l_rows, strict=True):
                active += bool((wins | loses) & rows)
                if wins & rows and not loses & rows:
                    total += self.rankings(rows & ~wins)
            self._counts[rows] = total // active
        return self._counts[rows]
