"""What the result of a process makes of each segment: `Changes`.

A process preserves structure. Its output is the nearest segment of the inventory that has the new
values and otherwise differs only in features that go along with them. If none has, nothing changes.
"""

from functools import cache, partial

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints
from phonolearn.errors import InputError, some
from phonolearn.notation.classes import SIGNS, members
from phonolearn.notation.tree import Feature, Segment
from phonolearn.phonology.features import FAMILIAR, FEATURES, GEOMETRY, dependents, standard_name
from phonolearn.phonology.inventory import Inventory

NO_SEGMENT = -1

_STRICTURE = ("continuant", "delayedrelease", "strident")
_MANNER = tuple(name for name in GEOMETRY["Root"] if name not in GEOMETRY and name != "syllabic")
_ARTICULATORS = ("coronal", "labial", "dorsal")
# A value against none hardly counts, so that [ɲ] is nearer than [n] to the place of [t͡ʃ].
_UNSPECIFIED = 0.1
# Any difference in what was asked for outweighs all those in what goes along.
_ASKED = 1000.0


def _going_along(feature: str, *, vowel: bool) -> set[str]:
    """Return the built-in features that may change when this one does."""
    if feature == "syllabic":
        return {"tense", *dependents("Length"), *dependents("Accent")}
    if feature in _MANNER:
        if vowel:
            return set()
        free = {*dependents("Laryngeal"), *dependents("Place")}
        return {*_STRICTURE, *free} - {"voice"} if feature in _STRICTURE else {*_MANNER, *free}
    if feature in dependents("Place"):
        return {*dependents("Place"), *(() if vowel else ("delayedrelease", "strident"))}
    if feature in dependents("Length"):
        return {*dependents("Length"), *(("tense",) if vowel else ())}
    nodes = (dependents(node) for node in GEOMETRY["Root"])
    return set(next((node for node in nodes if feature in node), ()))


class Changes:
    """It remembers its answers, which must not be written to."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self._values = inventory.values
        self._names = [standard_name(name) for name in inventory.features]
        self._vowel = inventory.plus("syllabic")
        self._varied = np.flatnonzero(np.ptp(self._values, axis=0)).tolist()
        # Of two segments that are about as near, that wins which keeps the more familiar feature.
        familiar = [name.lower() for name in FAMILIAR[::-1]]
        self._weights = [
            1 + 0.02 * (familiar.index(name) + 1 if name in familiar else 0) for name in self._names
        ]
        # Colouring a vowel is a bigger step than moving it.
        for column, name in enumerate(self._names):
            if name in ("rhotic", "pharyngeal"):
                self._weights[column] = 2
        self._distances = self._distance(self._varied)
        places = np.array([inventory.plus(name) for name in _ARTICULATORS]).T
        vocoid = self._vowel | (inventory.plus("approximant") & ~inventory.plus("consonantal"))
        main = np.where(places.any(axis=1), places.argmax(axis=1), -1)
        main[vocoid & inventory.plus("front")] = _ARTICULATORS.index("coronal")
        self._same_articulator = (main[:, None] == main) | (vocoid[:, None] & vocoid)
        self._share_place = places @ places.T | ((main < 0)[:, None] & (main < 0))
        self._reachable, self._rows = cache(self._find_reachable), cache(self._find_rows)
        self.members = cache(partial(members, inventory=inventory))
        self.agreement = cache(partial(agreement, inventory=inventory))

    def table(self, result: Segment, source: Segment | None = None) -> Ints:
        """Return what each segment becomes, by the segment that `result`'s variables are bound in.

        `source` is the class that binds them. The shape is (sources, segments), with one row if
        there are no variables. A segment that cannot change stays itself.
        """
        own = np.arange(len(self.inventory))
        rows = self._rows(result, _variables(source))
        return np.where(rows == NO_SEGMENT, own, rows)

    def inserted(self, result: Segment, source: Segment | None = None) -> Ints:
        """Return the segment that is inserted, for each source, or else NO_SEGMENT."""
        if result.variables:
            return self._rows(result, _variables(source)).diagonal().copy()
        found = np.flatnonzero(self.members(result))
        if len(found) != 1:
            which = some(self.inventory.symbols[s] for s in found) or "no segment here"
            raise InputError(f"{result} is inserted, but stands for {which}.\nName one segment.")
        return found

    def _find_rows(self, result: Segment, binders: tuple[Feature, ...]) -> Ints:
        inventory, size = self.inventory, len(self.inventory)
        fixed = Segment(tuple(term for term in result.terms if term not in result.variables))
        wanted, asked = self.members(fixed), self._asked(fixed)
        if asked is None:
            if np.count_nonzero(wanted) != 1:
                raise InputError(
                    f"the result {result} is not one segment of this language.\n"
                    "Name one, or give the features that change."
                )
            return np.full((1, size), wanted.argmax())
        if not result.variables:
            return self._nearest(np.where(wanted, 0, np.inf), asked)[None]

        misses = np.tile(np.where(wanted, 0, np.inf), (size, 1))
        copied: list[int] = []
        for term in result.variables:
            bound = next(one for one in binders if one.variable == term.variable)
            columns = [c for c in inventory.columns(term.name) if c not in asked]
            misses += self._misses(term, bound, columns)
            copied += columns
        if any(inventory.node(term.name) == "Root" for term in result.variables):
            # A whole segment is replaced, so the source's nearest twin does for every target.
            best = np.where(np.isfinite(misses.min(axis=1)), misses.argmin(axis=1), NO_SEGMENT)
            return np.tile(best[:, None], size)
        distinct, which = np.unique(misses, axis=0, return_inverse=True)
        return np.array([self._nearest(row, (*asked, *copied)) for row in distinct])[which.ravel()]

    def _asked(self, fixed: Segment) -> tuple[int, ...] | None:
        """Return the columns that a result sets, or None if it names a segment."""
        inventory = self.inventory
        columns: list[int] = []
        for term in fixed.terms:
            if not isinstance(term, Feature):
                return None
            if term.name in ("C", "V") and not term.value:
                columns += inventory.columns("syllabic")
            elif (column := inventory.column(term.name)) is not None:
                columns.append(column)
            elif term.value in SIGNS or inventory.node(term.name):
                columns += inventory.columns(term.name)
            else:
                return None
        return tuple(columns)

    def _misses(self, term: Feature, bound: Feature, columns: list[int]) -> Floats:
        """Return how far each segment is from taking a variable's value in each source."""
        inventory, node = self.inventory, self.inventory.node(term.name)
        if node is None:
            return np.where(self.agreement(bound, term), 0, np.inf)
        if term.value != bound.value or inventory.columns(bound.name) != inventory.columns(node):
            raise InputError(
                f"[{term}] does not say which {node} to take.\n"
                f"Write [α{node}] in both the result and the context."
            )
        if node in ("Tone", "Accent"):
            return self._tone_misses(columns)
        misses = self._distance(columns)
        if node == "Place":
            return np.where(self._same_articulator, misses, np.inf)
        return np.where(misses < 1, misses, np.inf)

    def _tone_misses(self, columns: list[int]) -> Floats:
        """A contour passes on only the level that it ends at."""
        inventory, values = self.inventory, self._values[:, columns]
        ends = values.copy()
        rising, falling = inventory.plus("rising"), inventory.plus("falling")
        for at, column in enumerate(columns):
            level = {"hightone": rising & ~falling, "lowtone": falling}.get(self._names[column])
            ends[rising | falling, at] = -1
            if level is not None:
                ends[level, at] = 1
        return np.where((ends[:, None] == values).all(axis=2), 0, np.inf)

    def _nearest(self, misses: Floats, asked: tuple[int, ...]) -> Ints:
        costs = self._reachable(asked) + _ASKED * misses
        own = np.arange(len(costs))
        # A segment stays itself even if it has a twin with the same features.
        best = np.where(costs[own, own] <= costs.min(axis=1), own, costs.argmin(axis=1))
        return np.where(np.isfinite(costs[own, best]), best, NO_SEGMENT)

    def _find_reachable(self, asked: tuple[int, ...]) -> Floats:
        """Return the distance to each segment that a change of these columns may lead to."""
        names = {self._names[column] for column in asked}
        unknown = [c for c in self._varied if self._names[c] not in FEATURES and c not in asked]
        # A chart's own feature has no known place in the geometry, so one may always go along.
        allowed = self._distance(unknown) < 2
        for vowel in (True, False):
            free = names.union(*(_going_along(name, vowel=vowel) for name in names))
            kept = [c for c in self._varied if self._names[c] not in free and c not in unknown]
            rows = self._vowel == vowel
            allowed[rows] &= (self._values[rows][:, None, kept] == self._values[:, kept]).all(
                axis=2
            )
        if names.isdisjoint(dependents("Place")):
            allowed &= self._share_place
        return np.where(allowed, self._distances, np.inf)

    def _distance(self, columns: list[int]) -> Floats:
        values, weights = self._values[:, columns], np.array(self._weights)[columns]
        plus, minus, none = values > 0, values < 0, values == 0
        one_way = (plus * weights) @ minus.T + (none * _UNSPECIFIED) @ ~none.T
        return np.asarray(one_way + one_way.T).round(6)


def _variables(source: Segment | None) -> tuple[Feature, ...]:
    return tuple(source.variables) if source else ()


def agreement(first: Feature, second: Feature, inventory: Inventory) -> Bools:
    """Return which pairs of segments meet two uses of one variable, shape (firsts, seconds)."""
    left, right = (inventory.values[:, inventory.columns(term.name)] for term in (first, second))
    bearers = inventory.bearers(first.name)[:, None] & inventory.bearers(second.name)
    if left.shape != right.shape:
        return np.zeros_like(bearers)
    same = (left[:, None] == right).all(axis=2)
    return np.asarray(bearers & (same == (first.value == second.value)))
