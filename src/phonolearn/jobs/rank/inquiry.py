"""The questions that `rank` asks of its evidence: `Inquiry`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np

from phonolearn.jobs.rank.conditions import Dominance, label, named
from phonolearn.jobs.rank.findings import (
    CHOICES_TOLD,
    Argument,
    Conflict,
    Parsed,
    Unobserved,
    Variant,
    WinnerLoser,
)
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.monitor import Monitor
from phonolearn.ranking.basis import proofs, skeletal_basis
from phonolearn.ranking.biases import biased, low_faithfulness
from phonolearn.ranking.conflicts import irreducible, smallest_conflict
from phonolearn.ranking.ercs import Erc, bit_set, members
from phonolearn.ranking.evidence import Demand, RankingEvidence


class Inquiry:
    def __init__(self, problem: RankingProblem, monitor: Monitor) -> None:
        monitor.progress("comparing winners with losers")
        self.problem, self.data, self.monitor = problem, problem.data, monitor
        self.evidence = RankingEvidence(problem.data, problem.fixed, monitor)
        self.ercs, self.names = self.evidence.ercs, problem.data.constraints
        self.rows = self._meeting(self.evidence.demands)
        """Those of the winning parses, if some ranking works."""

    def _meeting(self, demands: Sequence[Demand]) -> int | None:
        return self.evidence.satisfy(self.evidence.by_ranking(), demands, self.evidence.fixed_rows)

    def _pair(self, winner: int, loser: int) -> WinnerLoser:
        data = self.data
        differences = data.violations[loser] - data.violations[winner]
        return WinnerLoser(
            data.inputs[data.input_of[data.output_of[winner]]],
            label(data, winner),
            label(data, loser),
            [self.names[one] for one in np.flatnonzero(differences > 0)],
            [self.names[one] for one in np.flatnonzero(differences < 0)],
            (winner, loser),
        )

    def _pairs(self, rows: Sequence[int]) -> list[WinnerLoser]:
        winners, losers = self.evidence.winners, self.evidence.losers
        return [self._pair(int(winners[row]), int(losers[row])) for row in rows if losers[row] >= 0]

    def strata(self, rows: int, bias: str) -> list[list[str]]:
        ercs, faithfulness = self.ercs, self.problem.faithfulness
        if bias == "bcd":
            found = biased(ercs, rows, faithfulness)
        elif bias == "lfcd":
            found = low_faithfulness(ercs, rows, faithfulness, self.data.violations)
        else:
            found, _ = ercs.demote(rows, ercs.constraints)
        return [named(stratum, self.names) for stratum in found]

    def arguments(self, rows: int) -> list[Argument]:
        basis, found = skeletal_basis(self.ercs, rows, self.monitor), list[Argument]()
        for ranking, certain in zip(basis, self.evidence.always_hold(basis), strict=True):
            self.monitor.progress("finding the arguments", len(found) / len(basis))
            own = proofs(self.ercs, rows, ranking)
            pairs = self._pairs(own)
            condition = Dominance.of(ranking, self.names)
            found.append(Argument(condition, pairs, len(pairs) < len(own), certain))
        return found

    def unnecessary(self) -> tuple[list[str], list[str]]:
        """Return those that could each be left out, and some that can all be left out at once."""
        every, spare, ties = self.ercs.constraints, [], None
        if self.problem.setting:
            from phonolearn.jobs.rank.dispensing import TieFinder

            observed = np.flatnonzero(self.data.totals).tolist()
            ties = TieFinder(self.problem.setting, observed, self.evidence.ranking_of(every) or [])

        def enough(constraints: int) -> bool:
            order = self.evidence.ranking_of(constraints)
            return order is not None and not (ties and ties.adds_ties(order))

        # Among generated candidates, one that is bounded may yet tie.
        plainly = 0 if ties or self.rows is None else self.ercs.shadowed(self.rows)
        for one in members(every):
            self.monitor.progress("testing each constraint", one / len(self.names))
            if plainly >> one & 1 or enough(every & ~(1 << one)):
                spare.append(one)
        needed = every & ~bit_set(spare)
        kept = needed | bit_set(irreducible(spare, lambda own: enough(needed | bit_set(own))))
        return [self.names[one] for one in spare], named(every & ~kept, self.names)

    def weights(self) -> dict[str, float] | None:
        self.monitor.progress("finding weights")
        evidence = self.evidence
        if evidence.hidden:
            rows = evidence.satisfy(evidence.by_weighting, evidence.demands, evidence.fixed_rows)
        else:
            rows = self.ercs.rows
        positive = self.problem.setting is not None
        if rows is None or (weights := evidence.weights(rows, positive=positive)) is None:
            return None
        return dict(zip(self.names, weights.round(6).tolist(), strict=True))

    def winners(self) -> list[int]:
        """Return each observed output's winning parse; or, if no ranking works, its first."""
        rows = self.ercs.rows if self.rows is None else self.rows
        return [
            next(parse for parse, own in demand.parses.items() if own & rows == own)
            for demand in self.evidence.demands
        ]

    def parses(self) -> list[Parsed]:
        """Return the winning parse of each observed output that has several."""
        data, found = self.data, []
        for winner in self.winners():
            output = data.output_of[winner]
            several = np.ptp(data.candidate_starts[output : output + 2]) > 1
            # A generated output keeps only the parses that can win, which may be one footing.
            if data.parses and (several or (self.problem.setting and data.parses[winner])):
                word = data.inputs[data.input_of[output]]
                found.append(Parsed(word, data.outputs[output], data.parses[winner]))
        return found

    def ties(self) -> list[WinnerLoser]:
        """Return the winners that cannot win without an output that is not observed."""
        data, winners = self.data, set(self.winners() if self.evidence.ties else ())
        return [
            self._pair(winner, loser)
            for winner, loser in self.evidence.ties
            if winner in winners and not data.counts[data.output_of[loser]]
        ]

    def variation(self) -> list[Variant]:
        """Return the outputs of each input that has several which no one ranking gives."""
        data, by_input = self.data, dict[int, list[Demand]]()
        for demand in self.evidence.demands:
            by_input.setdefault(int(data.input_of[demand.output]), []).append(demand)
        varying = {i for i, own in by_input.items() if len(own) > 1 and not self._can_tie(own)}
        steady = [demand for i, own in by_input.items() if i not in varying for demand in own]
        shares, found = data.observed, []
        for done, i in enumerate(sorted(varying)):
            self.monitor.progress("testing the variants", done / len(varying))
            for demand in by_input[i]:
                output, possible = demand.output, self._meeting([*steady, demand]) is not None
                share = float(shares[output])
                found.append(Variant(data.inputs[i], data.outputs[output], share, possible))
        return found

    def _can_tie(self, demands: Sequence[Demand]) -> bool:
        marks = Counter(
            row for own in demands for row in {tuple(self.data.violations[p]) for p in own.parses}
        )
        return len(demands) in marks.values()

    def unobserved(self) -> list[Unobserved]:
        """Say what the rankings that work would do with each input that has no winner."""
        data = self.data
        asked = (data.totals == 0)[data.input_of]
        if not asked.any():
            return []
        supposed = replace(data, counts=data.counts + asked)
        evidence = RankingEvidence(supposed, self.problem.fixed, self.monitor)
        rows, known = evidence.fixed_rows, []
        for demand in evidence.demands:
            if data.counts[demand.output] and len(demand.parses) == 1:
                rows |= sum(demand.parses.values())
            elif data.counts[demand.output]:
                known.append(demand)
        found = {i: Unobserved(data.inputs[i], []) for i in np.flatnonzero(data.totals == 0)}
        for done, demand in enumerate(evidence.demands):
            if not asked[demand.output]:
                continue
            self.monitor.progress("trying the inputs with no winner", done / len(evidence.demands))
            if evidence.satisfy(evidence.by_ranking(), [*known, demand], rows) is not None:
                found[data.input_of[demand.output]].possible.append(data.outputs[demand.output])
        return list(found.values())

    def bounded(self) -> list[WinnerLoser]:
        """Return what bounds each observed output whose parses are all simply bounded."""
        hopeless = self.ercs.left(self.ercs.constraints, self.ercs.rows)
        demands = [own.parses.values() for own in self.evidence.demands] if hopeless else []
        return self._pairs(
            [
                next(members(rows & hopeless))
                for parses in demands
                if all(rows & hopeless for rows in parses)
                for rows in parses
            ]
        )

    def conflict(self) -> Conflict:
        """With hidden parses, it has a conflict for each choice among the outputs at fault."""
        self.monitor.progress("finding a smallest conflict")
        evidence, chosen = self.evidence, 0
        for rows in self._hopeless_choices():
            if self.ercs.consistent(rows & chosen):
                found, smallest = smallest_conflict(self.ercs, rows)
                smallest, chosen = smallest and not chosen, chosen | bit_set(found)
        fixed = [evidence.fixed[row] for row in members(chosen & evidence.fixed_rows)]
        conditions = [Dominance.of(Erc(1 << a, 1 << b), self.names) for a, b in fixed]
        return Conflict(self._pairs(list(members(chosen))), conditions, smallest)

    def _hopeless_choices(self) -> Iterator[int]:
        demands, rows = self.evidence.demands, self.evidence.fixed_rows
        for demand in demands:
            if len(demand.parses) == 1:
                rows |= sum(demand.parses.values())
        if not self.ercs.consistent(rows):
            yield rows
            return
        demands = sorted(demands, key=lambda own: len(own.parses))
        at_fault = irreducible(demands, lambda own: self._meeting(own) is None)
        for choice in islice(product(*(own.parses.values() for own in at_fault)), CHOICES_TOLD):
            yield self.evidence.fixed_rows | sum(choice)
