"""The shortest contexts that tell where one sound stands from where another does: `ContextFitter`.

A context is a class for each of a few slots. It is scored by its price, plus a price for each site
of the allophone that it misses and each site of the basic sound that it takes in.
"""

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

Context = tuple[tuple[int, int], ...]
"""Slots by their places in SLOTS, each with its class."""


class Sample(NamedTuple):
    """The distinct environments, with what it costs to miss each and to take it in."""

    values: Ints
    missing: Floats
    taking: Floats

    @classmethod
    def of(cls, values: Ints, missing: Floats, taking: Floats) -> "Sample":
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
        self, sample: Sample, prices: Floats, source: Slot | None, again: float, limit: float
    ) -> Fitted | None:
        """Return the best that costs under `limit`. Each further context costs `again` more."""
        steps = self._steps(source)
        best = self._any_of(sample, prices, steps, again, limit, _MOST_CONTEXTS)
        if source is None:
            best = self._mirrored(sample, prices, best.cost if best else limit) or best
        return best

    def single(self, sample: Sample, prices: Floats, limit: float, tests: int) -> Fitted | None:
        """Return the best one context with at most so many tests."""
        return self._one(sample, prices, self._steps(None), limit, tests=tests)

    def _steps(self, source: Slot | None) -> Floats:
        return np.array([self._drafter.slot_cost(slot, source) for slot in SLOTS], np.float32)

    def _any_of(
        self, sample: Sample, prices: Floats, steps: Floats, again: float, limit: float, most: int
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
        rest = Sample(sample.values[left], sample.missing[left], sample.taking[left])
        more = self._any_of(rest, prices, steps, again, limit - cost, most - 1)
        return Fitted(first.contexts + more.contexts, cost + again + more.cost) if more else best

    def _mirrored(self, sample: Sample, prices: Floats, limit: float) -> Fitted | None:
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
        sample: Sample,
        prices: Floats,
        steps: Floats,
        limit: float,
        dearest: float = np.inf,
        tests: int = _MOST_TESTS,
    ) -> Fitted | None:
        """Add a test at a time, to each of a few unfinished contexts."""
        values, size, slots = sample.values, len(self._member), len(SLOTS)
        cells, whole = values + size * np.arange(slots), sample.missing.sum()
        best = Fitted(((),), float(sample.taking.sum())) if sample.taking.sum() < limit else None
        limit = best.cost if best else limit
        beam: list[tuple[Context, float, Ints]] = [((), 0.0, np.arange(len(values)))]
        seen: set[Context] = set()
        for _ in range(tests):
            sums = np.zeros((len(beam), 2, slots * size), np.float32)
            spent = np.zeros((len(beam), *prices.shape), np.float32)
            for k, (context, cost, rows) in enumerate(beam):
                own = cells[rows].ravel()
                for j, weights in enumerate((sample.missing, sample.taking)):
                    sums[k, j] = np.bincount(own, weights[rows].repeat(slots), slots * size)
                spent[k] = cost + prices + self._extra(context, steps)
                self.work += len(rows) + 500
            held = (sums.reshape(-1, size) @ self._member).reshape(len(beam), 2, slots, -1)
            spent[spent >= dearest] = np.inf
            sure, taken = spent + (whole - held[:, 0]), held[:, 1]
            k, slot, number = map(int, np.unravel_index((sure + taken).argmin(), sure.shape))
            if (total := float(sure[k, slot, number] + taken[k, slot, number])) < limit - 1e-3:
                best, limit = Fitted((_with(beam[k][0], slot, number),), total), total
            # A further test costs something, and is idle if this one shut nothing out.
            before = sums[:, 1, :size].sum(axis=1)[:, None, None]
            places = np.flatnonzero((sure < limit - LEAST_CONTEXT) & (taken < before - 1e-2))
            earlier, beam = beam, []
            for place in _promising(
                sure.ravel()[places], taken.ravel()[places], places, sure.shape
            ):
                k, slot, number = map(int, np.unravel_index(place, sure.shape))
                context, _, rows = earlier[k]
                if (new := _with(context, slot, number)) not in seen:
                    seen.add(new)
                    rows = rows[self.member[values[rows, slot], number]]
                    beam.append((new, float(spent[k, slot, number]), rows))
            if not beam:
                break
        return best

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


def _with(context: Context, slot: int, number: int) -> Context:
    return tuple(sorted((*context, (slot, number))))


def _is_accent(segment: Segment | None) -> bool:
    terms = [term for term in segment.terms if term != Feature("V")] if segment else []
    return bool(terms) and all(
        isinstance(term, Feature) and standard_name(term.name) in dependents("Accent")
        for term in terms
    )
