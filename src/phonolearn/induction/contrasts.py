"""Constraints that tell winners from losers: `separating`.

Markedness comes from the one proposal search, with the winners as what is observed and the losers
as what is expected. Faithfulness comes from the edits. The one growth loop chooses among them.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints, Numbering, add_by
from phonolearn.engine.grammar import Grammar
from phonolearn.induction.candidates import CandidateTable, Counting, aligned
from phonolearn.induction.faithful import against, positional
from phonolearn.induction.growth import Grown, Growth
from phonolearn.induction.patterns import Space
from phonolearn.induction.proposals import Bar, Proposer
from phonolearn.models.prior import Prior
from phonolearn.monitor import Monitor
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.tree import Constraint, Markedness
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.syllables import Syllabifier
from phonolearn.weights.newton import fit_weights

# Each pair counts as this many tokens, so that one pair can pay for a constraint of any cost.
_TOKENS, _VARIANCE, _PROPOSALS, _THRIFT = 25.0, 400.0, 4, 0.3


class Contrast(NamedTuple):
    morphs: Sequence[Form]
    """The input."""
    stems: Sequence[bool]
    winner: Form
    loser: Form


def separating(
    contrasts: Sequence[Contrast],
    inventory: Inventory,
    known: Floats | None = None,
    *,
    syllabifier: Syllabifier | None = None,
    most: int = 10,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> dict[Constraint, Floats]:
    """Return a few simple constraints under which, with the known ones, the winners can win.

    Each comes with the loser's violations less the winner's, for each contrast. `known` has the
    same for the constraints that there are already, shape (contrasts, constraints). Candidates are
    aligned with their inputs by the fewest and smallest edits. Some losers may be left unbeaten.
    """
    if not contrasts:
        return {}
    stems = np.array([stem for one in contrasts for stem in one.stems], bool)
    table = aligned(
        Counting(inventory, syllabifier or Grammar({}).syllabifier(inventory)),
        Inputs.of([one.morphs for one in contrasts], stems),
        [(i, form) for i, one in enumerate(contrasts) for form in (one.winner, one.loser)],
    )
    winners = 2 * np.arange(len(contrasts))
    known = np.zeros((len(contrasts), 0)) if known is None else known
    growth = PairGrowth(table, Space(inventory), winners, winners + 1, known, most, seed, monitor)
    return {one: growth.difference(one) for one in growth.added()}


class _Pairs(NamedTuple):
    """The likelihood that each winner beats its loser."""

    differences: Floats
    counts: Floats

    def at(self, weights: Floats) -> "_PairsAt":
        return _PairsAt(self, weights)


class _PairsAt:
    def __init__(self, pairs: _Pairs, weights: Floats) -> None:
        self._pairs, margins = pairs, pairs.differences @ weights
        self.log_likelihood = -float(pairs.counts @ np.logaddexp(0, -margins))
        self.rounding = 1e-14 * abs(self.log_likelihood)
        self.errors = np.exp(-np.logaddexp(0, margins))

    def derivatives(self) -> tuple[Floats, Floats]:
        rows, times = self._pairs.differences, self._pairs.counts * self.errors
        return -times @ rows, (rows.T * (times * (1 - self.errors))) @ rows


class PairGrowth(Growth[Constraint | int]):
    """A number stands for a column of `known`."""

    def __init__(
        self,
        table: CandidateTable,
        space: Space,
        winners: Ints,
        losers: Ints,
        known: Floats,
        most: int,
        seed: int,
        monitor: Monitor | None,
        *,
        tokens: Floats | float = _TOKENS,
        scale: float = 1.0,
    ) -> None:
        """Each pair counts as so many `tokens`, and a feature costs `scale` nats."""
        super().__init__(known.shape[1], most, scale, 0.2 * scale)
        self._tokens = np.full(len(winners), tokens)
        self._table, self._space, self._known = table, space, known
        self._winners, self._losers = winners, losers
        self._rng, self._monitor = np.random.default_rng(seed), monitor or Monitor()
        self._costs: dict[Constraint | int, float] = {}
        for plain in against(table.edits, space.inventory):
            self._costs[plain] = 1.0
            self._costs.update((one, 1 + cost) for one, cost in positional(plain, space.inventory))
        self._faithfulness = list(self._costs)

    def added(self) -> list[Constraint]:
        grown = self.run(self.fit(range(self._kept), np.zeros(self._kept)))
        return [one for one in grown.patterns if not isinstance(one, int)]

    def difference(self, constraint: Constraint | int) -> Floats:
        if isinstance(constraint, int):
            return self._known[:, constraint]
        column = self._table.column(constraint)
        return np.asarray(column[self._losers] - column[self._winners])

    def fit(
        self, patterns: Sequence[Constraint | int], start: Floats, aim: float = np.inf
    ) -> Grown[Constraint | int]:
        rows = self._rows(patterns)
        numbers, distinct = Numbering().of_matrix(np.round(1000 * rows))
        pairs = _Pairs(rows[distinct], add_by(numbers, self._tokens, len(distinct)))
        prior = Prior(np.zeros(len(patterns)), np.full(len(patterns), _VARIANCE))
        fit = fit_weights(pairs, prior, start, tolerance=0.02)
        cost = self._scale * sum(self._costs.get(one, 0) for one in patterns)
        return Grown(tuple(patterns), fit.weights, fit.objective + cost)

    def propose(self, grammar: Grown[Constraint | int]) -> Iterable[tuple[Constraint | int, float]]:
        self._monitor.progress("proposing constraints")
        rows = self._rows(grammar.patterns)
        times = self._tokens * _Pairs(rows, np.ones(len(rows))).at(grammar.weights).errors
        outputs = self._table.outputs
        observed, expected = (
            add_by(side, times, len(outputs)) for side in (self._winners, self._losers)
        )
        bar = Bar(self._scale, 1.0, _THRIFT)
        proposer = Proposer(self._space, outputs, observed, bar, paired=True)
        proposer.expect(outputs, expected)
        found: list[Constraint | int] = []
        for pattern, _ in proposer.propose([], _PROPOSALS, self._rng):
            found.append(self._space.tree(pattern))
            self._costs[found[-1]] = self._space.cost(pattern)
        # The gradient, for its cost, says which faithfulness is worth a trial.
        merits = {
            one: times @ self.difference(one) * np.exp(-_THRIFT * self._costs[one])
            for one in self._faithfulness
        }
        best = sorted(merits, key=lambda one: -merits[one])[:_PROPOSALS]
        found += [one for one in best if merits[one] > 0]
        return [(one, 3.0) for one in found if one not in grammar.patterns]

    def simpler(
        self, pattern: Constraint | int, grammar: Grown[Constraint | int]
    ) -> Iterable[Constraint | int]:
        marked = isinstance(pattern, Markedness)
        return [
            one
            for one, cost in self._costs.items()
            if cost < self._costs[pattern] and isinstance(one, Markedness) == marked
        ]

    def _rows(self, patterns: Sequence[Constraint | int]) -> Floats:
        columns = np.array(list(map(self.difference, patterns)))
        return columns.reshape(len(patterns), len(self._winners)).T
