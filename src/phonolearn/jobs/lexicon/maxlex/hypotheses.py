"""The underlying forms that each morpheme might have: `Hypotheses`, which grow as needed.

A morpheme's allomorphs are aligned in columns. What surfaces in a column is its *alternation*,
such as i ~ ∅, and a hypothesis picks one underlying *option* for each column.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, Ragged
from phonolearn.data.paradigms import Paradigms
from phonolearn.models.lexicon import Kind
from phonolearn.phonology.alignment import Aligner
from phonolearn.phonology.inventory import Form, Inventory

MAX_PRODUCT = 64
MAX_HYPOTHESES = 256
MAX_HIDDEN = 12
_MAX_CELLS = 8

Alternation = tuple[int, ...]
"""The segments in a column, sorted. The inventory's size stands for ∅."""


class Site(NamedTuple):
    alternation: Alternation
    in_stem: bool


class ColumnChoice(NamedTuple):
    alternation: Alternation
    option: int
    in_stem: bool

    @property
    def site(self) -> Site:
        return Site(self.alternation, self.in_stem)


class Cell(NamedTuple):
    """The affixes around a stem, whose place is marked by -1."""

    morphemes: tuple[int, ...]


Trait = ColumnChoice | Cell
"""What hypotheses of different morphemes may have in common, and so can be moved to together."""


@dataclass(slots=True)
class _Entry:
    columns: list[Alternation]
    sites: list[int]
    """The columns that alternate."""
    allomorphs: dict[Form, float]
    is_stem: bool
    listed: bool
    numbers: dict[Form, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The hypotheses as arrays."""

    forms: Ragged
    morpheme: Ints
    kinds: Ints
    hidden: Bools
    """Forms that differ where nothing alternates. They are many, so only a move tries them."""
    traits: Ragged
    ranked: Ragged
    """Each morpheme's hypotheses, the most concrete first."""


class Hypotheses:
    """Starts with allomorphs and composites, or with just the forms that the user listed.

    `edits` is GEN's table. An option is tried only if GEN can turn it into all of its column.
    With `open_gen` the table is only what GEN might be, so ∅ is tried only where it surfaces.
    If stress is predictable, `plain` has each segment without it, and none is stored.
    """

    def __init__(
        self,
        paradigms: Paradigms,
        edits: Bools,
        listed: Mapping[int, Sequence[Form]],
        *,
        open_gen: bool = False,
        plain: Ints | None = None,
    ) -> None:
        self._plain = plain
        if plain is not None:
            edits = edits & np.append(plain == np.arange(len(plain)), True)[:, None]
        self._inventory, self._edits = paradigms.inventory, edits
        self.nothing, self._open_gen = len(paradigms.inventory), open_gen
        self.forms: list[Form] = []
        self.kinds: list[Kind] = []
        self.traits: dict[Trait, int] = {}
        self._rows: list[Form] = []
        self._morpheme: list[int] = []
        self._order: list[tuple[float, ...]] = []
        self._traits: list[list[int]] = []
        self._hidden: list[int] = []
        self._opened: set[Alternation] = set()
        # Morphemes with too many combinations to list, and their forms whose neighbours are in.
        self._explored: dict[int, set[int]] = {}
        self._snapshot: Snapshot | None = None
        self.options = cache(self._options)
        self.is_abstract = cache(self._is_abstract)
        self._distances = np.pad(self._inventory.distances, (0, 1), constant_values=4)
        self._distances[-1, -1] = 0

        aligner = Aligner(alignment_costs(self._inventory, edits))
        column_of = cache(lambda segments: tuple(sorted(set(segments))))
        self._entries: list[_Entry] = []
        for morpheme, heard in enumerate(paradigms.allomorphs):
            allomorphs: dict[Form, float] = defaultdict(float)
            for form, tokens in heard.items():
                allomorphs[self._stored(form)] += tokens
            surface = sorted(allomorphs, key=lambda form: (-len(form), form))
            given = sorted(listed.get(morpheme, ()))
            rows = aligner.align(surface + given)
            columns = list(map(column_of, zip(*rows[: len(surface)], strict=True)))
            sites = [i for i, column in enumerate(columns) if len(column) > 1]
            is_stem = bool(paradigms.is_stem[morpheme])
            self._entries.append(_Entry(columns, sites, allomorphs, is_stem, bool(given)))
            for row in rows[len(surface) :] or rows:
                self._add(morpheme, row)
            self._combine(morpheme)
        self._mark_cells(paradigms)

    def __len__(self) -> int:
        return len(self.forms)

    @property
    def arrays(self) -> Snapshot:
        if self._snapshot is None or len(self._snapshot.morpheme) < len(self):
            morpheme = np.array(self._morpheme)
            order = np.lexsort(np.array(self._order).T[::-1])
            ranked = Ragged.grouped(order, morpheme[order], len(self._entries))
            hidden = np.isin(np.arange(len(self)), self._hidden)
            self._snapshot = Snapshot(
                Ragged.of(self.forms),
                morpheme,
                np.array(self.kinds),
                hidden,
                Ragged.of(self._traits),
                ranked,
            )
        return self._snapshot

    def eligible(self, active: Ints) -> Bools:
        """Return the forms that a descent may choose: all but the hidden ones not in use."""
        eligible = ~self.arrays.hidden
        eligible[active] = True
        return eligible

    def alternations(self, morpheme: int) -> set[Alternation]:
        entry = self._entries[morpheme]
        return {entry.columns[site] for site in entry.sites}

    def likeliest(self) -> Ints:
        """Return for each morpheme the most concrete form that GEN can turn into the others."""
        ranked = self.arrays.ranked
        stuck = [
            isinstance(t, ColumnChoice) and t.option not in self.options(t[0]) for t in self.traits
        ]
        faults = self.total(np.array(stuck, np.float64))[ranked.values]
        return ranked.values[np.lexsort((faults, ranked.owner))[ranked.starts[:-1]]]

    def nearest(self, morpheme: int, morph: Form) -> list[int]:
        """Return the hypotheses that are the best hope of deriving a morph."""
        numbers, morph = self._entries[morpheme].numbers, self._stored(morph)
        return [numbers[morph]] if morph in numbers else list(numbers.values())

    def total(self, scores: Floats) -> Floats:
        """Return each hypothesis's sum of its traits' scores. Later traits score 0."""
        traits, padded = self.arrays.traits, np.zeros(len(self.traits))
        padded[: len(scores)] = scores
        return np.asarray(np.bincount(traits.owner, padded[traits.values], len(self)), np.float64)

    def open_alternations(self, morphemes: Iterable[int]) -> None:
        """Allow abstract options at these morphemes' alternations, wherever those occur."""
        new = {a for morpheme in morphemes for a in self.alternations(morpheme)}
        self._opened |= new
        for morpheme in range(len(self._entries)):
            if new & self.alternations(morpheme):
                self._combine(morpheme)

    def open_hidden(self, hypotheses: Iterable[int], *, abstract: bool) -> None:
        """Add forms that differ from these in one column that does not alternate.

        Only the changes that the most of them have in common are made.
        """
        sites: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for hypothesis in hypotheses:
            entry = self._entries[self._morpheme[hypothesis]]
            for i, column in enumerate(entry.columns):
                if len(column) > 1 or entry.listed:
                    continue
                for option in self.options(column):
                    if option not in column and (abstract or not self.is_abstract(column, option)):
                        sites[column[0], option].append((hypothesis, i))

        def promise(change: tuple[int, int]) -> tuple[int, float]:
            return -len(dict(sites[change])), self._distances[change]

        first = len(self)
        for surface, option in sorted(sites, key=promise)[:MAX_HIDDEN]:
            for hypothesis, i in sites[surface, option]:
                self._vary(hypothesis, [(i, option)])
        self._hidden += range(first, len(self))

    def explore(self, best: Ints) -> None:
        """Where combinations are too many to list, add the neighbours of the best form, if any."""
        for morpheme, explored in self._explored.items():
            entry, hypothesis = self._entries[morpheme], int(best[morpheme])
            if hypothesis >= 0 and hypothesis not in explored:
                explored.add(hypothesis)
                changes = [(i, o) for i in entry.sites for o in self._open(entry.columns[i])]
                self._vary(hypothesis, changes)

    def _stored(self, morph: Form) -> Form:
        return morph if self._plain is None else tuple(self._plain[list(morph)].tolist())

    def _vary(self, hypothesis: int, changes: Iterable[tuple[int, int]]) -> None:
        row, morpheme = self._rows[hypothesis], self._morpheme[hypothesis]
        entry = self._entries[morpheme]
        for i, option in changes:
            if not entry.listed and len(entry.numbers) < MAX_HYPOTHESES:
                self._add(morpheme, (*row[:i], option, *row[i + 1 :]))

    def _combine(self, morpheme: int) -> None:
        entry = self._entries[morpheme]
        if entry.listed or not entry.sites:
            return
        options = [self._open(entry.columns[site]) for site in entry.sites]
        if prod(map(len, options)) > MAX_PRODUCT:
            self._explored[morpheme] = set()
            options = [column[:1] for column in options]
        row = [column[0] for column in entry.columns]
        for combination in product(*options):
            for site, option in zip(entry.sites, combination, strict=True):
                row[site] = option
            self._add(morpheme, tuple(row))

    def _add(self, morpheme: int, row: Form) -> None:
        entry, nothing = self._entries[morpheme], self.nothing
        form = tuple([segment for segment in row if segment != nothing])
        if form in entry.numbers:
            return
        choices = [
            ColumnChoice(column, option, entry.is_stem)
            for column, option in zip(entry.columns, row, strict=True)
            if len(column) > 1 or column[0] != option
        ]
        kind = Kind.CONCRETE
        if form not in entry.allomorphs:
            abstract = any(self.is_abstract(*choice[:2]) for choice in choices)
            kind = Kind.ABSTRACT if abstract else Kind.COMPOSITE
        distance = sum(self._distance(*c[:2]) for c in choices if c.option not in c.alternation)
        entry.numbers[form] = len(self)
        self.forms.append(form)
        self.kinds.append(kind)
        self._rows.append(row)
        self._morpheme.append(morpheme)
        self._order.append((kind, distance, -entry.allomorphs.get(form, 0)))
        self._traits.append([self.traits.setdefault(c, len(self.traits)) for c in choices])

    def _mark_cells(self, paradigms: Paradigms) -> None:
        found = [
            (Cell((*word.morphemes[:i], -1, *word.morphemes[i + 1 :])), entry.numbers[morph])
            for word in paradigms.words
            for i, morph in enumerate(map(self._stored, word.morphs))
            if (entry := self._entries[word.morphemes[i]]).sites
            and morph in entry.numbers
            and entry.is_stem
        ]
        commonest = dict(Counter(cell for cell, _ in found).most_common(_MAX_CELLS))
        for cell, hypothesis in found:
            if cell in commonest:
                self._traits[hypothesis].append(self.traits.setdefault(cell, len(self.traits)))

    def _open(self, alternation: Alternation) -> list[int]:
        options = self.options(alternation)
        if alternation in self._opened:
            return options
        return [option for option in options if not self.is_abstract(alternation, option)]

    def _options(self, alternation: Alternation) -> list[int]:
        """Return what GEN can turn into every member of the alternation, nearest first."""
        reaches = self._edits[:, alternation]
        reaches[self.nothing] |= np.equal(alternation, self.nothing)
        reaches[self.nothing] &= self.nothing in alternation or not self._open_gen
        options: list[int] = np.flatnonzero(reaches.all(axis=1)).tolist()
        return sorted(options, key=lambda option: self._distance(alternation, option))

    def _is_abstract(self, alternation: Alternation, option: int) -> bool:
        """An option is concrete if each of its feature values surfaces in the column."""
        if option == self.nothing or option in alternation:
            return False
        values = self._inventory.values
        surface = values[[segment for segment in alternation if segment != self.nothing]]
        twin = (surface == values[option]).all(axis=1).any()
        return bool(twin or not (surface == values[option]).any(axis=0).all())

    def _distance(self, alternation: Alternation, option: int) -> float:
        return float(self._distances[option, alternation].min())


def alignment_costs(inventory: Inventory, edits: Bools) -> Floats:
    """Segments share a column readily if GEN can derive them from one source."""
    sources = edits[:-1].astype(np.float64)
    distances = np.pad(inventory.distances, (0, 1))
    costs: Floats = np.where(sources.T @ sources, 0.5, 2.1) + 0.8 * distances / (
        distances.max() + 1
    )
    costs[-1] = costs[:, -1] = np.where(edits[-1] | edits[:, -1], 1, 1.5)
    np.fill_diagonal(costs, 0)
    return costs
