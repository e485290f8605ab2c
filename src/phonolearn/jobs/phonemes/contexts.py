"""The shortest contexts that tell where one sound stands from where another does: `ContextFitter`.

A context is a class for each of a few slots. It is scored by its price, plus a price for each site
of the allophone that it misses and each site of the basic sound that it takes in.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, add_by
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.classes import ANY_SEGMENT, EDGE, NO_TEST
from phonolearn.jobs.lexicon.processes.drafts import Drafter, Slot, priced_as
from phonolearn.jobs.lexicon.processes.frames import conflict
from phonolearn.jobs.phonemes.sites import JUST_AFTER, JUST_BEFORE, OWN, SLOTS
from phonolearn.notation.tree import Feature, Segment
from phonolearn.phonology.features import dependents, standard_name

EXCEPTION = length.LISTING + length.SUBSTITUTION + length.PER_FEATURE
"""A word that is wrong in one feature."""
LEAST_CONTEXT = length.SLOT + length.MAJOR_CLASS

_MOST_TESTS, _MOST_CONTEXTS = 3, 3
# Of two contexts that are as short, the narrower is the less likely to fit by chance.
_TIE_BREAK = 0.03
# An unfinished context is judged at several prices for the sites that it has yet to shut out.
_URGENCIES = np.array([1, 0.2, 0.03], np.float32)
# A site that is left to a further context is not yet an exception.
_LEFT_OVER = 1.5
_ROUNDING, _OVERHEAD = 0.005, 500

Context = tuple[tuple[int, int], ...]
"""Slots by their places in SLOTS, each with its class."""


class Surroundings(NamedTuple):
    """The distinct environments, with what it costs to miss each and to take it in."""

    values: Ints
    missing: Floats
    taking: Floats

    @classmethod
    def of(cls, values: Ints, missing: Floats, taking: Floats) -> "Surroundings":
        kind, firsts = distinct(values)
        size = len(firsts)
        return cls(values[firsts], add_by(kind, missing, size), add_by(kind, taking, size))


class Fitted(NamedTuple):
    contexts: tuple[Context, ...]
    """The process applies in any of them."""
    cost: float
    mirrored: bool = False


class ContextFitter:
    def __init__(self, drafter: Drafter) -> None:
        self._drafter, classes = drafter, drafter.classes
        self.member: Bools = classes.member != 0
        self._member = self.member.astype(np.float32)
        self._conflicts = np.array([[conflict(a, b) for b in SLOTS] for a in SLOTS])
        self._ways = np.array([[b in a.way for b in SLOTS] for a in SLOTS], np.float32)
        self._allowed = np.ones((len(SLOTS), len(classes.listed)), bool)
        self._allowed[[bool(slot.asks) for slot in SLOTS], EDGE + 1 :] = False
        self.accents = np.array([_is_accent(c.segment) and not c.edge for c in classes.listed])
        self._allowed[OWN] = self.accents
        self._allowed[:, [NO_TEST, ANY_SEGMENT]] = False
        # Only the outermost slot of a side may be the edge.
        self._edged = self.member[-2]
        self._extras: dict[object, Floats] = {}
        self.work = 0

    def prices(self, results: list[Segment], vowel: bool, source: Slot | None) -> Floats:
        """Return each class's price in each slot, for the cheapest of these changes."""
        costs = np.min([self._drafter.class_costs("change", one) for one in results], axis=0) / 100
        costs += _TIE_BREAK * np.log(self.member.sum(axis=0))
        table = costs[[priced_as(slot, "change", vowel, source) for slot in SLOTS]]
        return np.where(self._allowed, table, np.inf).astype(np.float32)

    def matches(self, context: Context, values: Ints) -> Bools:
        found = np.ones(len(values), bool)
        for slot, number in context:
            found &= self.member[values[:, slot], number]
        return found

    def fit(
        self, sample: Surroundings, prices: Floats, source: Slot | None, again: float, limit: float
    ) -> Fitted | None:
        """Return the best that costs under `limit`. Each further context costs `again` more."""
        steps = self._steps(source)
        best = self._any_of(sample, prices, steps, again, limit, _MOST_CONTEXTS)
        if source is None:
            best = self._mirrored(sample, prices, best.cost if best else limit) or best
        return best

    def single(
        self, sample: Surroundings, prices: Floats, limit: float, tests: int
    ) -> Fitted | None:
        """Return the best one context with at most so many tests."""
        return self._one(sample, prices, self._steps(None), limit, tests=tests)

    def _steps(self, source: Slot | None) -> Floats:
        return np.array([self._drafter.slot_cost(slot, source) for slot in SLOTS], np.float32)

    def _any_of(
        self,
        sample: Surroundings,
        prices: Floats,
        steps: Floats,
        again: float,
        limit: float,
        most: int,
    ) -> Fitted | None:
        best = self._one(sample, prices, steps, limit)
        limit = (best.cost if best else limit) - again
        if most == 1 or limit <= 2 * LEAST_CONTEXT:
            return best
        lenient = sample._replace(missing=sample.missing * _LEFT_OVER / EXCEPTION)
        first = self._one(lenient, prices, steps, limit + lenient.missing.sum(), limit)
        if first is None:
            return best
        left = ~self.matches(first.contexts[0], sample.values)
        cost = first.cost - lenient.missing[left].sum()
        if not sample.missing[left].any() or not sample.missing[~left].any():
            return best
        rest = Surroundings(sample.values[left], sample.missing[left], sample.taking[left])
        more = self._any_of(rest, prices, steps, again, limit - cost, most - 1)
        return Fitted(first.contexts + more.contexts, cost + again + more.cost) if more else best

    def _mirrored(self, sample: Surroundings, prices: Floats, limit: float) -> Fitted | None:
        """Find a class that has its effect from either side."""
        size, member = len(self._member), self._member
        cells = sample.values[:, JUST_BEFORE] * size + sample.values[:, JUST_AFTER]
        net = np.bincount(cells, sample.missing - sample.taking, size * size).reshape(size, size)
        outside = 1 - member
        costs = sample.taking.sum() + ((net @ outside) * outside).sum(axis=0)
        costs += prices[JUST_BEFORE] + length.SLOT + length.CONDITION
        number = int(costs.argmin())
        sides = ((JUST_BEFORE, number),), ((JUST_AFTER, number),)
        return Fitted(sides, float(costs[number]), mirrored=True) if costs[number] < limit else None

    def _one(
        self,
        sample: Surroundings,
        prices: Floats,
        steps: Floats,
        limit: float,
        dearest: float = np.inf,
        tests: int = _MOST_TESTS,
    ) -> Fitted | None:
        """Add a test at a time to a few unfinished contexts; then revise each test of the best."""
        best = Fitted(((),), float(sample.taking.sum())) if sample.taking.sum() < limit else None
        beam: list[Context] = [()]
        for turn in range(tests + 1):
            if turn == tests or not beam:
                own = best.contexts[0] if best else ()
                beam = list(combinations(own, len(own) - 1)) if own[1:] else []
            if not beam:
                break
            sure, taken, before = self._extended(sample, prices, steps, beam, dearest)
            limit = best.cost if best else limit
            if (sure + taken).min() < limit - _ROUNDING:
                limit = float((sure + taken).min())
                best = Fitted((_at(beam, int((sure + taken).argmin()), sure.shape),), limit)
            # A further test costs something, and is idle if this one shut nothing out.
            places = np.flatnonzero((sure < limit - LEAST_CONTEXT) & (taken < before - _ROUNDING))
            chosen = _promising(sure.ravel()[places], taken.ravel()[places], places, sure.shape)
            longer = (_at(beam, place, sure.shape) for place in chosen)
            beam = [one for one in dict.fromkeys(longer) if len(one) > turn and len(one) < tests]
        return best

    def _extended(
        self,
        sample: Surroundings,
        prices: Floats,
        steps: Floats,
        beam: list[Context],
        dearest: float,
    ) -> tuple[Floats, Floats, Floats]:
        """Price each context with each further test, in the shape (contexts, slots, classes).

        Returns the cost with the sites that it misses, that of the sites that it takes in, and the
        last as it is with no further test.
        """
        size, slots = len(self._member), len(SLOTS)
        sums = np.zeros((len(beam), 2, slots * size), np.float32)
        spent = np.zeros((len(beam), *prices.shape), np.float32)
        for k, context in enumerate(beam):
            rows = np.flatnonzero(self.matches(context, sample.values))
            cells = (sample.values[rows] + size * np.arange(slots)).ravel()
            for j, weights in enumerate((sample.missing, sample.taking)):
                sums[k, j] = np.bincount(cells, weights[rows].repeat(slots), slots * size)
            written = self._ways[[slot for slot, _ in context]].any(axis=0)
            cost = sum(prices[test] for test in context) + steps @ written
            spent[k] = cost + prices + self._extra(context, steps)
            self.work += len(rows) + _OVERHEAD
        held = (sums.reshape(-1, size) @ self._member).reshape(len(beam), 2, slots, -1)
        spent[spent >= dearest] = np.inf
        before = sums[:, 1, :size].sum(axis=1)[:, None, None]
        return spent + (np.float32(sample.missing.sum()) - held[:, 0]), held[:, 1], before

    def _extra(self, context: Context, steps: Floats) -> Floats:
        """Return what each slot would add to a context besides its class, or else infinity."""
        key = (steps.tobytes(), *((slot, self._edged[number]) for slot, number in context))
        if key in self._extras:
            return self._extras[key]
        used = [slot for slot, _ in context]
        written = np.asarray(self._ways[used].any(axis=0))
        extra = self._ways @ np.where(written, 0, steps)
        extra[self._conflicts[used].any(axis=0)] = np.inf
        for slot, number in context:
            if self._edged[number]:
                extra[self._ways[:, slot] > 0] = np.inf
        self._extras[key] = np.where(written[:, None] & self._edged, np.inf, extra[:, None])
        return self._extras[key]


def distinct(rows: Ints) -> tuple[Ints, Ints]:
    """Return a number for each row, and one row with each. Rows are known by a 64-bit hash."""
    keys = rows @ np.random.default_rng(0).integers(2**63, size=rows.shape[1])
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return numbers, firsts


def _promising(sure: Floats, taken: Floats, places: Ints, shape: tuple[int, ...]) -> list[int]:
    """Return the best for each urgency, and the best that tests another slot."""
    found: list[int] = []
    slots = places // shape[2] % shape[1]
    for urgency in _URGENCIES if len(places) else ():
        scores = sure + urgency * taken
        best = scores.argmin()
        found += [places[best], places[np.where(slots == slots[best], np.inf, scores).argmin()]]
    return list(dict.fromkeys(found))


def _at(beam: list[Context], place: int, shape: tuple[int, ...]) -> Context:
    k, slot, number = map(int, np.unravel_index(place, shape))
    return tuple(sorted((*beam[k], (slot, number))))


def _is_accent(segment: Segment | None) -> bool:
    terms = [term for term in segment.terms if term != Feature("V")] if segment else []
    return bool(terms) and all(
        isinstance(term, Feature) and standard_name(term.name) in dependents("Accent")
        for term in terms
    )
