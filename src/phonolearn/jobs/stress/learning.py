"""From stressed words to a grammar: `learn`.

The shortest rule says what is heavy, which words are exceptions, and how longer words go. Then
constraints are weighted to do just what it does, in words of every profile. If the words that it
gets wrong have a pattern of their own, constraints are weighted on the words alone instead.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged
from phonolearn.jobs.stress.chances import likeliest
from phonolearn.jobs.stress.forbidding import ForbiddenConstraints
from phonolearn.jobs.stress.grid import StressRule
from phonolearn.jobs.stress.pool import Repertoire, sees
from phonolearn.jobs.stress.rules import Footing, Parse, Profile, contour_of
from phonolearn.jobs.stress.scales import Scale, scales_for
from phonolearn.jobs.stress.search import Description, RuleSearch, Sightings
from phonolearn.jobs.stress.trellis import Metrical, Trellis
from phonolearn.jobs.stress.weighting import Weighted, Weighting
from phonolearn.jobs.stress.words import DividedWords
from phonolearn.models.stress import Marking
from phonolearn.monitor import Monitor
from phonolearn.phonology.feet import HEAVY, LEVELS
from phonolearn.phonology.stress import stress_blind

LONGEST = 20
"""A grammar does as its rule does in words of up to so many syllables."""
MOST_EXCEPTIONS, MOST_STUDIED = 0.2, 3_000
_FEW, _EXHAUSTED, _REACH, _RIVALS, _SHORT_LIST = 0.1, 520, 3.0, 4, 150


@dataclass(frozen=True, eq=False)
class View:
    """The words as one scale of weight sees them."""

    words: DividedWords
    scale: Scale
    profiles: list[Profile]
    alike: list[Scale]
    """Other scales that give every syllable the same weight."""
    forbidden: ForbiddenConstraints

    @property
    def cost(self) -> float:
        return self.words.cost + self.scale.cost

    def sightings(self, marking: Marking, besides: int = 0) -> Sightings:
        """Leave out the words of at least `besides` syllables that have no secondary stress."""
        rows = zip(self.profiles, self.words.contours, self.words.shares, strict=True)
        votes = (
            (profile, marking.shown(contour), share)
            for profile, contour, share in rows
            if profile[1:] and not (0 < besides <= len(contour) and 2 not in contour)
        )
        return Sightings(votes, marking)

    def repertoire(self, *, feet: bool, later: Collection[str] = ()) -> Repertoire:
        allows = self.forbidden.test(self.scale, feet=feet)
        return Repertoire(self.scale.grades, feet=feet, later=later, allows=allows)

    def of(self, words: DividedWords) -> "View":
        """Return the same scale's view of other words."""
        rhymes, rows = words.rhymes
        grades = self.scale.of(rhymes, stress_blind(words.inventory))
        return replace(
            self, words=words, profiles=Ragged(grades[rows.values], rows.starts).tuples()
        )


@dataclass(frozen=True, eq=False)
class StressAnalysis:
    view: View
    marking: Marking
    constraints: tuple[Metrical, ...]
    weights: Floats
    feet: bool
    wrong: float
    """The part of the words studied that it gets wrong."""
    rule: StressRule | None = None
    """The grammar does just this, in all of `probes`."""
    rivals: Sequence[tuple[StressRule, View]] = ()
    """Rules that fit as many words, and are nearly as short."""
    is_categorical: bool = True
    """If not, the weights are those of greatest likelihood."""
    beyond: str = ""
    """A rule that fits the main stresses, though the grammar is not categorical."""
    is_lenient: bool = False
    """A word with no secondary stress is taken to leave it unmarked."""

    @property
    def cost(self) -> float:
        """The nats to state it: as a rule, if it is one."""
        pool = Repertoire(self.view.scale.grades, feet=self.feet)
        return self.view.cost + (
            self.rule.cost if self.rule else sum(map(pool.cost, self.constraints))
        )

    def parses(self, profiles: Sequence[Profile]) -> list[Parse]:
        """Return the best parse of each."""
        distinct = list(dict.fromkeys(profiles))
        found: dict[Profile, Parse] = {}
        for start in range(0, len(distinct), _EXHAUSTED):
            trellis = Trellis(batch := distinct[start : start + _EXHAUSTED], feet=self.feet)
            paths, _ = trellis.best(self.constraints, self.weights, np.arange(len(batch)))
            found.update(zip(batch, trellis.parses(paths), strict=True))
        return [found[profile] for profile in profiles]

    def has_ties(self, profiles: Sequence[Profile]) -> bool:
        """Say whether some profile's best parse is hardly better than its next."""
        trellis, words = Trellis(profiles, feet=self.feet), np.arange(len(profiles))
        paths, costs = trellis.best(self.constraints, self.weights, words)
        _, others = trellis.best(self.constraints, self.weights, words, besides=paths)
        return bool((others - costs).min() < 0.05)


@cache
def exhausted(grades: int) -> int:
    """Return the length up to which `probes` has every profile."""
    sizes = np.cumsum([float(grades) ** n for n in range(1, LONGEST + 1)])
    return int((sizes <= _EXHAUSTED).sum())


@cache
def probes(grades: int) -> list[Profile]:
    """Return every short profile, and a sample of longer ones."""
    short, rng = exhausted(grades), np.random.default_rng(0)
    found = [own for n in range(1, short + 1) for own in product(range(grades), repeat=n)]
    for n in range(short + 1, LONGEST + 1):
        found.append((0,) * n)
        for grade, place in product(range(1, grades), (0, 1, 2, n - 3, n - 2, n - 1)):
            found.append(tuple([grade * (at == place) for at in range(n)]))
        for density in (0.15, 0.3, 0.5, 0.7, 1.0) * (3 if n > 8 else 8):
            weights = rng.integers(1, grades, n) * (rng.random(n) < density)
            found.append(tuple(weights.tolist()))
    return list(dict.fromkeys(found))


def learn(
    divisions: Sequence[DividedWords],
    forbidden: ForbiddenConstraints,
    exceptions: Sequence[str],
    monitor: Monitor,
) -> StressAnalysis:
    """Of a long list it studies a sample. The analysis has all the words of one division."""
    whole = {words.without(exceptions).sample(MOST_STUDIED): words for words in divisions}
    found = _studied(list(whole), forbidden, monitor)
    view = found.view.of(whole[found.view.words])
    rivals = [(rule, view if own is found.view else own) for rule, own in found.rivals]
    return replace(found, view=view, rivals=rivals)


def predictable(divisions: Sequence[DividedWords], monitor: Monitor) -> StressAnalysis | None:
    """Return a grammar for all the stresses that are marked, if it has few exceptions."""
    views = _all_views([words.sample(MOST_STUDIED) for words in divisions], ForbiddenConstraints())
    return _learned(views, marking_of(divisions[0].contours), 0, monitor)


def _all_views(divisions: Sequence[DividedWords], forbidden: ForbiddenConstraints) -> list[View]:
    views = (one for words in divisions for one in _views(words, forbidden))
    return sorted(views, key=lambda view: view.cost)


def _studied(
    divisions: Sequence[DividedWords], forbidden: ForbiddenConstraints, monitor: Monitor
) -> StressAnalysis:
    views = _all_views(divisions, forbidden)
    contours = divisions[0].contours
    marking = marking_of(contours)
    found = _learned(views, marking, 0, monitor)
    if marking is Marking.FULL and (found is None or found.wrong > _FEW):
        # Secondary stress may be marked only now and then, or follow no rule.
        main = _learned(views, Marking.MAIN, 0, monitor)
        if main and (found is None or found.wrong - main.wrong > _FEW):
            shortest = min(len(contour) for contour in contours if 2 in contour)
            marked = _learned(views, marking, shortest, monitor)
            enough = sum(2 in contour for contour in contours) > 1 / _FEW
            if marked and enough and marked.wrong <= main.wrong + _FEW:
                return replace(marked, is_lenient=True)
            return main
    return found or _by_likelihood(views, marking, monitor)


def marking_of(contours: Sequence[tuple[int, ...]]) -> Marking:
    if any(2 in contour for contour in contours):
        return Marking.FULL
    several = sum(contour.count(1) > 1 for contour in contours)
    longer = sum(len(contour) > 3 for contour in contours)
    return Marking.LEVEL if several > max(1, MOST_EXCEPTIONS * longer) else Marking.MAIN


def _views(words: DividedWords, forbidden: ForbiddenConstraints) -> Iterator[View]:
    (rhymes, rows), found = words.rhymes, dict[bytes, View]()
    for scale, grades in scales_for(rhymes, stress_blind(words.inventory)):
        if grades.tobytes() in found:
            found[grades.tobytes()].alike.append(scale)
        else:
            profiles = Ragged(grades[rows.values], rows.starts).tuples()
            found[grades.tobytes()] = View(words, scale, profiles, [], forbidden)
    yield from found.values()


def _described(
    search: RuleSearch, views: Sequence[View], seen: Sequence[Sightings], monitor: Monitor
) -> list[Description]:
    for number, (view, own) in enumerate(zip(views, seen, strict=True)):
        monitor.progress("trying rules", number / len(views))
        search.offer(own, number, view.scale.grades, view.cost)
    return search.best


def _learned(
    views: Sequence[View], marking: Marking, besides: int, monitor: Monitor
) -> StressAnalysis | None:
    """Return a grammar with few exceptions, if there is one and the words do not vary."""
    seen, words = [view.sightings(marking, besides) for view in views], views[0].words
    varying = Counter(
        plain for plain, _ in set(zip(words.plain, map(marking.shown, words.contours), strict=True))
    )
    if sum(n > 1 for n in varying.values()) > max(1, _FEW * len(varying)):
        return None
    if min(own.outvoted / own.total for own in seen) > MOST_EXCEPTIONS:
        return None
    # In a short list a rule that is well off may still show the way to the feet.
    most_wrong = MOST_EXCEPTIONS * (2 if seen[0].total < _SHORT_LIST else 1)
    described = _described(RuleSearch(most_wrong), views, seen, monitor)
    best, nearest, length = None, None, np.inf
    for one in described[:_RIVALS]:
        view, own = views[one.scale], seen[one.scale]
        if grammar := _doing(one.rule, view, monitor):
            others = [other for other in described if other != one and other.wrong <= one.wrong]
            rivals = [(other.rule, views[other.scale]) for other in others]
            feet, wrong = isinstance(one.rule, Footing), one.wrong / own.total
            nearest = StressAnalysis(view, marking, *grammar[:2], feet, wrong, one.rule, rivals)
            if wrong <= MOST_EXCEPTIONS:
                best, length = nearest, view.cost + grammar.length + own.misfit(one.wrong)
            break

    # The view in which a plain table of profiles and contours would be shortest.
    view, own = min(
        zip(views, seen, strict=True),
        key=lambda pair: pair[0].cost + pair[1].misfit(pair[1].outvoted) + pair[1].table_cost,
    )
    if best is None or own.leaves_a_pattern(best.wrong * own.total):
        for feet in (False, True):
            start = nearest if feet and nearest and nearest.feet else None
            if start or not feet:
                grammar, wrong = _fitting(own, view, start, monitor)
                total = view.cost + grammar.length + own.misfit(wrong)
                if total < length and wrong <= MOST_EXCEPTIONS * own.total:
                    best = StressAnalysis(view, marking, *grammar[:2], feet, wrong / own.total)
                    length = total
    return best


def _doing(rule: StressRule, view: View, monitor: Monitor) -> Weighted | None:
    """Return a grammar that gives every probe, and every word, the rule's own parse."""
    grades, feet = view.scale.grades, isinstance(rule, Footing)
    profiles = list(dict.fromkeys([*probes(grades), *sorted(set(view.profiles))]))
    # The longest words set the ratios of the weights, so a few come early.
    profiles.sort(key=lambda own: len(own) if any(own) else 0)
    trellis = Trellis(profiles, feet=feet)
    winners = trellis.paths([rule.parse(profile) for profile in profiles])
    # Either would do the work of alignment in some patterns, and mislead the reader.
    later = ["NonFinal"] * (not isinstance(rule, Footing) or rule.edge not in ("last", "lighter"))
    later += ["*FootFoot"] * (isinstance(rule, Footing) and not rule.is_ternary)
    return Weighting(trellis, winners, view.repertoire(feet=feet, later=later), monitor).solve()


def _fitting(
    seen: Sightings, view: View, nearest: StressAnalysis | None, monitor: Monitor
) -> tuple[Weighted, float]:
    """Return a grammar for each profile's usual contour, and how many words it gets wrong.

    Any feet are those that the `nearest` grammar likes best, of the ones that fit the stresses.
    """
    failure: tuple[Weighted, float] = Weighted(), seen.total
    feet = nearest is not None
    profiles = [own for own in seen.reliable if seen.marking.can_show(seen.usual[own])]
    if not profiles or (nearest and nearest.view.scale.grades > view.scale.grades):
        return failure
    profiles.sort(key=len)
    trellis, contours = Trellis(profiles, feet=feet), [seen.usual[own] for own in profiles]
    winners: Ints
    if nearest:
        words, allowed = np.arange(len(profiles)), trellis.showing(contours, seen.marking)
        winners, costs = trellis.best(nearest.constraints, nearest.weights, words, allowed=allowed)
        if np.isinf(costs).any():
            return failure
    else:
        if seen.marking is Marking.LEVEL:
            contours = [_first_as_main(contour) for contour in contours]
        winners = trellis.paths([tuple([LEVELS[level] for level in own]) for own in contours])
    grammar = Weighting(trellis, winners, view.repertoire(feet=feet), monitor, reach=_REACH).solve()
    if grammar is None:
        return failure
    trellis = Trellis(list(seen.votes), feet=feet)
    paths, _ = trellis.best(grammar.patterns, grammar.weights, np.arange(len(seen.votes)))
    pairs = zip(seen.votes.values(), trellis.parses(paths), strict=True)
    right = sum(votes[seen.marking.shown(contour_of(parse))] for votes, parse in pairs)
    return grammar, max(seen.total - right, 0)


def _first_as_main(contour: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([level * (1 + (at > contour.index(1))) for at, level in enumerate(contour)])


def _by_likelihood(views: Sequence[View], marking: Marking, monitor: Monitor) -> StressAnalysis:
    """The scale of weight is the one under which a rule for main stress does best."""
    views = [view for view in views if view.scale.grades < 3]
    main = Marking.MAIN if marking is Marking.FULL else marking
    seen = [view.sightings(main) for view in views]
    best = _described(RuleSearch(feet=False), views, seen, monitor)[0]
    view, fits = views[best.scale], best.wrong <= _FEW * seen[best.scale].total
    constraints, weights, _ = likeliest(
        view.sightings(marking), view.repertoire(feet=False), monitor
    )
    if not any(sees(one, HEAVY) for one in constraints):
        view = next(one for one in views if not one.scale.criteria)
    found = StressAnalysis(view, marking, constraints, weights, False, 1, is_categorical=False)
    said = [*best.rule.sentences(2), str(views[best.scale].scale)]
    return replace(found, beyond=" ".join(said)) if fits else found
