"""The rules that describe some words most briefly: `RuleSearch`.

A description's length is the rule's cost, plus that of the scale of weight, plus that of listing
the words that it gets wrong. A rule is dropped at the first word that puts it out of the running.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import permutations, product
from math import log
from typing import Literal, NamedTuple, get_args

import numpy as np

from phonolearn.jobs.stress.grid import (
    Beat,
    FootBeat,
    GridRule,
    MainRule,
    Position,
    Preference,
    StressRule,
    alone,
)
from phonolearn.jobs.stress.rules import (
    EDGES,
    FOOT_TYPES,
    SPACINGS,
    Contour,
    Footing,
    Head,
    Profile,
    contour_of,
)
from phonolearn.models.stress import Marking

NEAR = 3.0
"""A rival is kept if it is at most so many nats longer than the best."""
_COVERT, _MAINS, _BEAM, _BEATS = 1.5, 4, 4, 3
_BOTH = (False, True)
_PARTNERS: tuple[Literal["", "light", "any"], ...] = ("", "light", "any")
_POSITIONS = [Position(right, index) for index in range(4) for right in _BOTH]


class Sightings:
    """How many words of each profile have each contour. A word's variants share its one vote."""

    def __init__(self, words: Iterable[tuple[Profile, Contour, float]], marking: Marking) -> None:
        votes: defaultdict[Profile, Counter[Contour]] = defaultdict(Counter)
        for profile, contour, share in words:
            votes[profile][contour] += share  # type: ignore[assignment]
        self.marking, self.total = marking, sum(own.total() for own in votes.values())
        # Common profiles and long ones soonest show that a rule is wrong.
        order = sorted(votes, key=lambda own: (-round(votes[own].total(), 6), -len(own), own))
        self.votes = {profile: votes[profile] for profile in order}
        self.sizes = {profile: own.total() for profile, own in self.votes.items()}
        self.usual = {p: max(sorted(own), key=own.__getitem__) for p, own in self.votes.items()}
        self.outvoted = sum(self.sizes[p] - votes[p][own] for p, own in self.usual.items())
        """No rule that sees only these profiles can get fewer words wrong."""

    @property
    def table_cost(self) -> float:
        """Roughly the nats to list each profile's usual contour."""
        return 1.0 * len(self.votes)

    @property
    def noise(self) -> float:
        """The rate of exceptions, judged by the words that share a profile."""
        return self.outvoted / max(self.total - len(self.votes), 1)

    @property
    def reliable(self) -> list[Profile]:
        """Those whose usual contour is unlikely to be an exception."""
        lone = sum(size < 1.5 for size in self.sizes.values())
        lead = 0 if self.noise * lone < 0.3 else 1.5
        return [p for p, own in self.usual.items() if 2 * self.votes[p][own] - self.sizes[p] > lead]

    def leaves_a_pattern(self, wrong: float) -> bool:
        """Say whether a rule gets more words wrong than exceptions would account for."""
        return wrong > 1.3 * self.noise * self.total + (self.total > 15)

    def misfit(self, wrong: float) -> float:
        """The nats to say which words are wrong, and how. The first few cost more, so that a rule
        for a handful of words is not given up for a list."""
        rate = min(wrong / self.total, 0.7)
        if rate < 1e-9:
            return 0.0
        which = -self.total * (rate * log(rate) + (1 - rate) * log(1 - rate))
        return which + log(3) * wrong + 4 * min(wrong, 3)

    def affordable(self, nats: float) -> float:
        """Return the most words that may be wrong for that misfit."""
        low, high = 0.0, float(self.total)
        for _ in range(16):
            middle = (low + high) / 2
            low, high = (middle, high) if self.misfit(middle) <= nats else (low, middle)
        return high + 1e-9

    def wrong(self, rule: StressRule, most: float = np.inf) -> float:
        wrong, shown = 0.0, self.marking.shown
        for profile, votes in self.votes.items():
            wrong += self.sizes[profile] - votes[shown(contour_of(rule.parse(profile)))]
            if wrong > most:
                break
        return wrong


class Description(NamedTuple):
    length: float
    wrong: float
    rule: StressRule
    scale: int
    """The number that the caller gave to the scale of weight."""


class RuleSearch:
    """Offer it the words as each scale of weight sees them, the cheapest scales first."""

    def __init__(self, most_wrong: float = 1.0, *, feet: bool = True) -> None:
        """A rule may get the part `most_wrong` of the words wrong."""
        self._most_wrong, self._feet = most_wrong, feet
        self._found: list[Description] = []
        self._bound = np.inf

    @property
    def best(self) -> list[Description]:
        """The shortest description, and then its near rivals."""
        near = (one for one in self._found if one.length <= self._bound)
        return sorted(near, key=lambda one: round(one.length, 6))

    def offer(self, seen: Sightings, scale: int, grades: int, cost: float) -> None:
        self._seen, self._scale, self._cost = seen, scale, cost
        if seen.outvoted > self._affordable(2):
            return
        if seen.marking is not Marking.LEVEL:
            for main in self._mains(grades):
                self._with_beats(main, grades)
        most = self._affordable(2)
        for rule in _footings(grades) if self._feet else ():
            covert = _COVERT * (rule.has_several and seen.marking is Marking.MAIN)
            if cost + rule.cost + seen.misfit(seen.outvoted) > self._bound:
                break
            wrong = seen.wrong(rule, most)
            if wrong <= most and self._keep(rule, wrong, covert):
                most = self._affordable(rule.cost)
        if seen.marking is Marking.LEVEL:
            for main in self._mains(grades):
                self._with_beats(main, grades)

    def _affordable(self, cost: float) -> float:
        most = self._most_wrong * self._seen.total + 1e-9
        return min(most, self._seen.affordable(self._bound - self._cost - cost))

    def _keep(self, rule: StressRule, wrong: float, extra: float = 0.0) -> bool:
        length = self._cost + rule.cost + extra + self._seen.misfit(wrong)
        if length > self._bound or wrong > self._most_wrong * self._seen.total + 1e-9:
            return False
        self._found.append(Description(length, round(wrong, 6), rule, self._scale))
        self._bound = min(self._bound, length + NEAR)
        return True

    def _mains(self, grades: int) -> list[MainRule]:
        """Return the best few rules for the main stress by itself."""
        seen, profiles = self._seen, list(self._seen.votes)
        rows, lengths = np.arange(len(profiles)), np.array(list(map(len, profiles)))
        right = np.zeros((len(profiles), lengths.max()))
        for row, votes in enumerate(seen.votes.values()):
            for contour, share in votes.items():
                right[row, : len(contour)] += share * (np.array(contour) == 1)
        defaults = np.array([[one.within(n) for n in lengths.tolist()] for one in _POSITIONS])
        by_default = right[rows, defaults]

        orders = _preferences()
        clauses: list[tuple[tuple[int, Preference], ...]] = [()]
        picks = [np.full((1, len(rows)), -1)]
        graded = {
            grade: np.array(
                [[order.pick(profile, grade) for profile in profiles] for order in orders]
            )
            for grade in {1: (), 2: (1,), 3: (0, 1, 2)}.get(grades, (0,))
        }
        for grade in sorted(graded.keys() - {2}):
            clauses += [((grade, order),) for order in orders]
            picks.append(graded[grade])
        if grades == 3:
            clauses += [((2, one), (1, other)) for one in orders for other in orders]
            both = np.where(graded[2][:, None] < 0, graded[1], graded[2][:, None])
            picks.append(both.reshape(-1, len(rows)))
        picked = np.concatenate(picks)
        by_clause = np.where(picked < 0, 0, right[rows, picked])

        found, most = [], self._affordable(4)
        shorts = [None, *product((2, 3, 4), _POSITIONS[:6])]
        for short in shorts:
            is_short = lengths <= (short[0] if short else 0)
            fixed = by_default[_POSITIONS.index(short[1])] @ is_short if short else 0
            hits = (by_clause @ ~is_short)[:, None] + (picked < 0) @ (by_default * ~is_short).T
            wrong = np.maximum(seen.total - fixed - hits, 0).round(6).ravel()
            for cell in np.argsort(wrong, kind="stable")[: 8 if short else 200].tolist():
                if wrong[cell] > most:
                    break
                clause, default = divmod(cell, len(_POSITIONS))
                rule = MainRule(clauses[clause], _POSITIONS[default], short)
                found.append((rule.cost + seen.misfit(wrong[cell]), rule))
        found.sort(key=lambda pair: pair[0])
        least = self._bound - self._cost - 3
        return [rule for n, rule in found[:_MAINS] if n <= min(found[0][0] + NEAR, least)]

    def _with_beats(self, main: MainRule, grades: int) -> None:
        seen = self._seen
        self._keep(GridRule(main), seen.wrong(GridRule(main)))
        if seen.marking is Marking.MAIN:
            return
        beam = [(GridRule(main), [alone(len(own), main.place(own)) for own in seen.votes])]
        for _ in range(_BEATS):
            grown = [one for rule, contours in beam for one in self._grown(rule, contours, grades)]
            distinct: dict[tuple[Contour, ...], GridRule] = {}
            for _, rule, contours in sorted(grown, key=lambda one: one[0]):
                distinct.setdefault(tuple(contours), rule)
            beam = [(rule, list(contours)) for contours, rule in distinct.items()][:_BEAM]

    def _grown(
        self, rule: GridRule, contours: Sequence[Contour], grades: int
    ) -> Iterator[tuple[float, GridRule, list[Contour]]]:
        """Yield the rule with each beat more, and how unpromising it is."""
        seen, shown = self._seen, self._seen.marking.shown
        most = self._affordable(rule.cost + 2)
        for beat in _beats(grades):
            if self._cost + rule.cost + beat.cost + seen.misfit(seen.outvoted) > self._bound:
                continue
            longer, after = GridRule(rule.main, (*rule.beats, beat)), []
            lost = wrong = 0.0
            for (profile, votes), contour in zip(seen.votes.items(), contours, strict=True):
                after.append(contour := beat.added(contour, profile))
                own, size = shown(contour), seen.sizes[profile]
                wrong += size - votes[own]
                # Later beats can add stresses, but take none away.
                lost += size - max(n * _within(own, other) for other, n in votes.items())
                if lost > most:
                    break
            if lost <= most and after != contours:
                self._keep(longer, wrong)
                if wrong > lost + 1e-9:
                    yield longer.cost + seen.misfit(lost) + 6 * wrong / seen.total, longer, after


@cache
def _within(contour: Contour, other: Contour) -> bool:
    return all(own in (0, theirs) for own, theirs in zip(contour, other, strict=True))


@cache
def _footings(grades: int) -> list[Footing]:
    feet = [foot for foot in FOOT_TYPES if foot.weighs == (grades > 1) and grades < 4]
    edges = [edge for edge in EDGES if (edge == "lighter") == (grades == 3) or grades == 2]
    every = product(feet, _BOTH, SPACINGS, range(3), _BOTH, edges, get_args(Head))
    rules = (Footing(*options) for options in every)
    kept = (rule for rule in rules if rule.has_several or rule.head == "first")
    kept = (rule for rule in kept if rule.anchors < 2 or rule.spacing == "binary")
    return sorted(kept, key=lambda rule: rule.cost)


@cache
def _preferences() -> list[Preference]:
    windows = [own for size in (1, 2, 3) for own in permutations(range(3), size)]
    windows += [(0, 1, 2, 3), (1, 2, 3), (3, 2, 1, 0)]
    orders = [Preference(right, window) for right in _BOTH for window in windows]
    for right in _BOTH:
        orders += [Preference(right, (), skipped) for skipped in range(3)]
        orders += [Preference(right, (), skipped, returns=True) for skipped in (1, 2)]
        orders += [Preference(right, (), skipped, stops_short=True) for skipped in (0, 1)]
    return sorted(orders, key=lambda order: order.cost)


@cache
def _beats(grades: int) -> list[Beat | FootBeat]:
    plain = [Beat(place, period) for place in _POSITIONS[:6] for period in (0, 2, 3)]
    plain += [Beat(way, period) for way in ("around", "before", "after") for period in (2, 3)]
    plain += [Beat("heavy")] * (grades > 1)
    beats = [
        Beat(beat.start, beat.period, clashes, spares)
        for beat in plain
        for clashes in (True, False)
        for spares in ("", "last", "first", "light last")
        if not spares or beat.period or beat.start == "heavy" or spares == "last"
        if spares != "light last" or (grades > 1 and beat.period)
    ]
    feet = [foot for foot in FOOT_TYPES if foot.weighs and grades > 1]
    every = product(feet, _BOTH, _BOTH, _PARTNERS, _BOTH, _BOTH)
    by_feet = (FootBeat(*options) for options in every)
    return [*beats, *(beat for beat in by_feet if beat.after or not beat.spares_last)]
