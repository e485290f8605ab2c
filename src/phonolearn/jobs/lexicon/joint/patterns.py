"""The constraints that the search can reach, as sets of tests on events: `Vocabulary`.

A `Pattern` is a kind of event and the tests that it must pass. It converts to the one constraint
tree, and means the same there.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Floats, Growing, Ints, KeyNumbering
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.jobs.lexicon.joint.given import Given
from phonolearn.jobs.lexicon.joint.kernels import rivals as event
from phonolearn.jobs.lexicon.joint.kernels.rivals import (
    CONSONANTS,
    EDITS,
    FIELD,
    FLAGS,
    KIND,
    SURFACE,
    VOWELS,
)
from phonolearn.jobs.lexicon.joint.operations import Inferred
from phonolearn.notation.classes import members
from phonolearn.notation.natural import contrastive, simple_terms
from phonolearn.notation.tree import (
    VARIABLES,
    Constraint,
    Context,
    Faithfulness,
    Feature,
    Mark,
    Markedness,
    Segment,
    Symbols,
    Term,
)
from phonolearn.phonology.features import FAMILIAR, GEOMETRY, standard_name
from phonolearn.phonology.inventory import Inventory

MAX_TESTS = 6
GIVEN = event.KINDS
"""The kind of a constraint of the user's. Its one test is its number."""
_ONSETS = ((Segment((Feature("C"),)),),)
_MAX_LISTED_SEGMENTS = 80
_TIERS = {SURFACE: None, VOWELS: Segment((Feature("V"),)), CONSONANTS: Segment((Feature("C"),))}
_POSITIONS = {
    event.IN_STEM: "stem",
    event.IN_AFFIX: "affix",
    event.IN_FIRST: "σ1",
    event.IN_ONSET: "onset",
}
_SYLLABIC = [(SURFACE, event.ENDS_SYLLABLE), (EDITS, event.IN_FIRST), (EDITS, event.IN_ONSET)]
_MAJOR = ("c", "v", "consonantal", "sonorant")
_ARTICULATORS = ("labial", "coronal", "dorsal")


class Pattern(NamedTuple):
    kind: int
    tests: tuple[int, ...]


class PatternTest(NamedTuple):
    """`what` is class, except, edge, flag, agree, differ, Ident, Max or Dep; or always."""

    what: str
    field: int = 0
    term: Term | None = None


class Vocabulary:
    """The tests for one inventory, and which events pass them."""

    def __init__(self, inventory: Inventory, grammar: Grammar) -> None:
        self.inventory, self.given = inventory, Given(grammar, inventory)
        self.kept = tuple(Pattern(GIVEN, (i,)) for i in range(len(grammar.constraints)))
        own_syllables = grammar.onsets is not None or grammar.sees_syllables
        self._onsets = grammar.onsets if own_syllables else _ONSETS
        classes = list(self._classes())
        self._values = dict(contrastive(inventory, ("Place", "Dorsal", "Root")))
        features = list(map(Feature, self._values))
        self.accents = np.zeros(len(inventory), np.int64)
        if accent := inventory.accent:
            self.accents += inventory.values[:, inventory.column(accent)]
        window = [(PatternTest("always"), 0.0)]
        window += [
            (PatternTest(w, f, t), cost + COSTS.far * (f == 0))
            for f in (2, 1, 0)
            for w, t, cost in classes
        ]
        window += [
            (PatternTest("edge", 1), COSTS.edge),
            (PatternTest("edge", 0), COSTS.edge + COSTS.far),
        ]
        window += [
            (PatternTest("flag", event.FINAL), COSTS.edge),
            (PatternTest("flag", event.ENDS_SYLLABLE), COSTS.test),
        ]
        flags = (event.EDGE_BEFORE, event.EDGE_AFTER, event.EDGE_BEFORE_MIDDLE)
        window += [(PatternTest("flag", flag), COSTS.morpheme_edge) for flag in flags]
        window += [
            (PatternTest(what, field, term), COSTS.agreement + extra + COSTS.far * (field == 0))
            for field in (1, 0)
            for what, extra in [("differ", 0), ("agree", COSTS.far)]
            for term in features
        ]
        edit = [(PatternTest("always"), 0.0), (PatternTest("Max"), 0.0), (PatternTest("Dep"), 0.0)]
        edit += [
            (PatternTest("Ident", term=term), COSTS.test * (term.name == "Root"))
            for term in features
        ]
        self.bases = range(1, len(edit))
        edit += [(PatternTest(what, event.TARGET, term), cost) for what, term, cost in classes]
        edit += [
            (PatternTest("flag", flag), COSTS.position + COSTS.far * (flag == event.IN_AFFIX))
            for flag in _POSITIONS
        ]
        edit += [(PatternTest("flag", flag), COSTS.input_edge) for flag in flags[:2]]
        for i, sign in enumerate("+-+-" if accent else ""):
            edit += [
                (PatternTest("flag", event.ACCENT_BEFORE + i, Feature(accent, sign)), COSTS.test)
            ]
        for field in (event.NEXT, event.PREVIOUS):
            edit += [(PatternTest("edge", field), COSTS.input_edge)]
            edit += [
                (PatternTest(what, field, term), cost + COSTS.context)
                for what, term, cost in classes
            ]

        self.tests = [
            [test for test, _ in (edit if kind == EDITS else window)] for kind in range(event.KINDS)
        ]
        self.width = -(-max(len(window), len(edit)) // 32) * 32
        self.prices = np.full((event.KINDS, self.width), np.inf)
        """What adding each test costs; infinite if it cannot be added."""
        self.prices[:EDITS, : len(window)] = [cost for _, cost in window]
        self.prices[EDITS, : len(edit)] = [cost for _, cost in edit]
        self._own_prices = self.prices.copy()
        self.prices[:, 0] = self.prices[EDITS, self.bases] = np.inf
        for i, test in enumerate(self.tests[SURFACE]):
            if test.what == "flag" and test.field != event.FINAL:
                self.prices[[VOWELS, CONSONANTS], i] = np.inf
            # Such long memories are nearly always accidents, and multiply the engine's states.
            elif test.what != "flag" and test.field == 0:
                self.prices[CONSONANTS, i] = np.inf
                if test.what in ("agree", "differ") and str(test.term) in GEOMETRY:
                    self.prices[:EDITS, i] = np.inf
        if self._onsets != _ONSETS:
            # Events know only syllables whose onsets are single consonants.
            for kind, flag in _SYLLABIC:
                self.prices[kind, self.tests[kind].index(PatternTest("flag", flag))] = np.inf
        self.familiar: dict[Pattern, tuple[str, float]] = {}
        self.cost, self.prices_under = cache(self._cost), cache(self._prices_under)
        self._numbers, self._truth = KeyNumbering(), Growing(np.int8, self.width)
        self._passes = cache(self._lookup)

    def _prices_under(self, gen: Inferred) -> Floats:
        """A variable may stand only for what GEN can change, which rules out most accidents."""
        prices, pairs = self.prices.copy(), np.argwhere(gen.edits[:-1, :-1])
        for i, (what, _, term) in enumerate(self.tests[SURFACE]):
            if what in ("agree", "differ") and str(term) not in ("Root", "Place"):
                values = self.inventory.values[:, self.inventory.columns(str(term))][pairs]
                if not (values[:, 0] * values[:, 1] < 0).any():
                    prices[:EDITS, i] = np.inf
        return prices

    def truth(self, events: Ints) -> NDArray[np.int8]:
        """Return which tests each event passes: (events, tests)."""
        numbers, new = self._numbers.of(events)
        keys = events[new]
        rows = np.zeros((len(keys), self.width), np.int8)
        for kind, chosen in [(SURFACE, keys >> KIND != EDITS), (EDITS, keys >> KIND == EDITS)]:
            if chosen.any():
                rows[chosen, : len(self.tests[kind])] = self._passes(kind)(keys[chosen])
        self._truth.extend(rows)
        return self._truth.array.take(numbers, axis=0)

    def is_sound(self, pattern: Pattern) -> bool:
        """Whether the notation can say it: one complement to a segment, and no onset for a gap."""
        tests = [self.tests[pattern.kind][i] for i in pattern.tests]
        excepted = [test.field for test in tests if test.what == "except"]
        gap_in_onset = PatternTest("Dep") in tests and PatternTest("flag", event.IN_ONSET) in tests
        variables = sum(test.what in ("agree", "differ") for test in tests)
        edge = max((test.field for test in tests if test.what == "edge"), default=-1)
        if pattern.kind != EDITS and sum(t.what != "flag" and t.field <= edge for t in tests) > 1:
            return False
        return len(set(excepted)) == len(excepted) and not gap_in_onset and variables <= 2

    def find(self, kind: int, *tests: PatternTest) -> Pattern | None:
        """Return the pattern with these tests, or with others that pass the same segments."""
        numbers = []
        for test in tests:
            same = (
                i
                for i, own in enumerate(self.tests[kind])
                if own[:2] == test[:2] and self._alike(own, test)
            )
            numbers.append(next(same, -1))
        barred = any(self.prices[kind, i] == np.inf for i in numbers[kind == EDITS :])
        return None if barred or -1 in numbers else Pattern(kind, tuple(sorted(set(numbers))))

    def grammar(self, patterns: Sequence[Pattern], gen: GenRules) -> Grammar:
        """The user's constraints come first, as they do among the patterns."""
        constraints = dict(self.given.grammar.constraints)
        for pattern in patterns[len(self.kept) :]:
            tree = self.tree(pattern)
            name = self.familiar.get(pattern, ("", 0))[0] or str(tree)
            while name in constraints:
                name += "′"
            constraints[name] = tree
        return Grammar(constraints, gen, self._onsets)

    def tree(self, pattern: Pattern) -> Constraint:
        tests = [self.tests[pattern.kind][i] for i in pattern.tests]
        flags = {test.field for test in tests if test.what == "flag"}
        edges = {test.field for test in tests if test.what == "edge"}
        terms: list[list[Term]] = [
            [t.term for t in tests if t[:2] == ("class", f) and t.term] for f in range(4)
        ]
        for own in terms:
            own.sort(key=lambda term: standard_name(getattr(term, "name", "")) not in _MAJOR)
        variables = (test for test in tests if test.what in ("agree", "differ"))
        for letter, (what, field, term) in zip(VARIABLES.values(), variables, strict=False):
            terms[field].append(Feature(str(term), letter))
            terms[2].append(Feature(str(term), "-" * (what == "differ") + letter))
        segments = [
            Segment(
                tuple(terms[f]), tuple(t.term for t in tests if t[:2] == ("except", f) and t.term)
            )
            for f in range(4)
        ]
        if pattern.kind == EDITS:
            return _faithfulness(tests, segments, flags, edges)
        used = [f for f in range(3) if segments[f] != Segment()] + [f + 1 for f in edges]
        first = min([*used, 1 if event.EDGE_BEFORE_MIDDLE in flags else 2])
        items: list[Segment | Mark] = [Mark.WORD] * bool(edges)
        for field, flag in [(0, None), (1, event.EDGE_BEFORE_MIDDLE), (2, event.EDGE_BEFORE)]:
            if field >= first:
                items += [*[Mark.MORPHEME] * (flag in flags), segments[field]]
        ends = {
            event.EDGE_AFTER: Mark.MORPHEME,
            event.ENDS_SYLLABLE: Mark.SYLLABLE,
            event.FINAL: Mark.WORD,
        }
        items += [mark for flag, mark in ends.items() if flag in flags]
        return Markedness(tuple(items), _TIERS[pattern.kind])

    def _cost(self, pattern: Pattern) -> float:
        if pattern.kind == GIVEN:
            return 0
        base = (
            COSTS.faithfulness
            if pattern.kind == EDITS
            else COSTS.constraint + COSTS.tier * (pattern.kind != SURFACE)
        )
        plain = base + float(self._own_prices[pattern.kind, list(pattern.tests)].sum())
        if pattern.kind != EDITS:
            # A segment that is only counted, as in *V[]V, is the usual sign of an accident.
            tests = [self.tests[pattern.kind][i] for i in pattern.tests]
            used = {test.field for test in tests if test.what != "flag"}
            used |= {2 for test in tests if test.what in ("agree", "differ")}
            plain += COSTS.blank * len(set(range(min(used, default=2), 3)) - used)
        return min(plain, self.familiar[pattern][1]) if pattern in self.familiar else plain

    def _alike(self, one: PatternTest, other: PatternTest) -> bool:
        if one.what not in ("class", "except") or one.term is None or other.term is None:
            return _same_name(one.term, other.term)
        if isinstance(other.term, Symbols):
            return other.term == one.term
        known = other.term.name in ("C", "V") or self._has(other.term.name)
        return known and np.array_equal(self._mask(one.term), self._mask(other.term))

    def _has(self, name: str) -> bool:
        return self.inventory.column(name) is not None

    def _mask(self, term: Term) -> Bools:
        return members(Segment((term,)), self.inventory)

    def _classes(self) -> Iterator[tuple[str, Term, float]]:
        familiar, single = {name.lower() for name in FAMILIAR}, set()
        for term in simple_terms(self.inventory):
            obscure = (standard_name(term.name) not in familiar) + (
                term.value == "-" and term.name in _ARTICULATORS
            )
            cost = COSTS.test + COSTS.obscure * obscure if term.value else COSTS.major_class
            yield "class", term, cost
            single.add(self._mask(term).tobytes())
        symbols = [Symbols((symbol,)) for symbol in self.inventory.symbols[:_MAX_LISTED_SEGMENTS]]
        for one in symbols:
            if self._mask(one).tobytes() not in single:
                yield "class", one, COSTS.segment
        vowel = self.inventory.plus("syllabic")
        yield from (("except", one, COSTS.exception) for i, one in enumerate(symbols) if vowel[i])

    def _lookup(self, kind: int) -> Callable[[Ints], Bools]:
        """Every test is a comparison of two table lookups, so all of them run at once."""
        size, tests = len(self.inventory), self.tests[kind]
        # A test passes if both of its fields have a value above 0, and these are equal or not.
        tables, shifts = (
            np.zeros((len(tests), size + 2), np.int16),
            np.zeros((2, len(tests)), np.int64),
        )
        masks, equal = np.full(len(tests), (1 << FIELD) - 1), np.ones(len(tests), bool)
        for i, (what, field, term) in enumerate(tests):
            shifts[:, i] = FIELD * (event.RESULT if what in ("Max", "Dep") else field)
            if what == "flag":
                shifts[:, i], masks[i], tables[i, 1] = FLAGS + field, 1, 1
            elif term is None:
                tables[i, slice(None) if what == "always" else size + (what == "Dep")] = 1
            elif what in ("class", "except"):
                tables[i, :size] = self._mask(term) == (what == "class")
            else:
                there = what == "Ident" or self.inventory.bearers(str(term))
                tables[i, :size], equal[i] = (1 + self._values[str(term)]) * there, what == "agree"
                shifts[1, i] = FIELD * (event.RESULT if what == "Ident" else 2)

        def passes(keys: Ints) -> Bools:
            one, two = (
                tables[np.arange(len(tests)), keys[:, None] >> shift & masks] for shift in shifts
            )
            return np.asarray((one > 0) & (two > 0) & ((one == two) == equal))

        return passes


def _same_name(one: Term | None, other: Term | None) -> bool:
    return standard_name(str(one)) == standard_name(str(other))


def _faithfulness(
    tests: list[PatternTest], segments: list[Segment], flags: set[int], edges: set[int]
) -> Faithfulness:
    def side(field: int, flag: int) -> list[Segment | Mark]:
        first = event.ACCENT_BEFORE if field == event.PREVIOUS else event.ACCENT_AFTER
        far = tuple(
            t.term for t in tests if t.what == "flag" and 0 <= t.field - first < 2 and t.term
        )
        outer: list[Segment | Mark] = [segments[field], Segment(far)]
        outer = outer if far else outer[: segments[field] != Segment()]
        return [*[Mark.MORPHEME] * (flag in flags), *([Mark.WORD] if field in edges else outer)]

    base = tests[0]
    before, after = (
        side(event.PREVIOUS, event.EDGE_BEFORE)[::-1],
        side(event.NEXT, event.EDGE_AFTER),
    )
    return Faithfulness(
        "Max" if base.what == "Max" else "Dep" if base.what == "Dep" else "Ident",
        (Feature(str(base.term)),) if base.term and str(base.term) != "Root" else (),
        segments[event.TARGET] if segments[event.TARGET] != Segment() else None,
        tuple(name for flag, name in _POSITIONS.items() if flag in flags),
        Context(tuple(before), tuple(after)) if before or after else None,
    )
