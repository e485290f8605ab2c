"""GEN inferred from a lexicon's edits, and generalised by feature: `Operations`."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from phonolearn.arrays import Bools
from phonolearn.constraints.classes import members
from phonolearn.constraints.tree import Feature, Segment, Symbols
from phonolearn.engine.gen import Change, GenRules, Insertion, build_gen, declared_changes, fed
from phonolearn.learners.joint.corpus import Alignment
from phonolearn.learners.joint.costs import COSTS
from phonolearn.phonology.features import FAMILIAR, standard_name
from phonolearn.phonology.inventory import Inventory

_VOWEL, _CONSONANT = Segment((Feature("V"),)), Segment((Feature("C"),))
_MOST_FEATURES = 2


@dataclass(frozen=True, eq=False)
class Inferred:
    rules: GenRules
    edits: Bools
    anywhere: bool
    """Whether insertion is allowed inside morphemes."""
    cost: float


class Operations:
    def __init__(self, inventory: Inventory, declared: GenRules) -> None:
        self._inventory, self._declared = inventory, declared
        self._everything = np.ones(len(inventory), bool)
        self._rule = cache(self._generalise)
        self._table = cache(lambda rule: declared_changes([rule], inventory, self._everything))
        self._inferred, self._fewest = cache(self._build), cache(self._cover)
        self._given = self._build(frozenset(), anywhere=False)

    def infer(self, alignment: Alignment, regular: Bools, least: int) -> Inferred:
        """Allow what is declared, and each kind of edit that so many `regular` words need."""
        edits = alignment.edits
        new = regular[edits.words] & ~self._given.edits[edits.sources, edits.results]
        sources, results = edits.sources[new], edits.results[new]
        inner = edits.inner[regular[edits.words]]
        nothing, vowel = alignment.nothing, self._inventory.plus("syllabic").tolist()
        counts: Counter[object] = Counter()
        needed = []
        for (source, result), count in Counter(
            zip(sources.tolist(), results.tolist(), strict=True)
        ).items():
            if source == nothing:
                counts[result] += count
            elif result == nothing:
                counts[_VOWEL if vowel[source] else _CONSONANT] += count
            else:
                counts[self._rule(source, result)] += count
                needed.append((source, result))
        anywhere = int(inner.sum()) >= least
        others = (r for r, count in counts.items() if count >= least and not isinstance(r, Change))
        pairs = (pair for pair in needed if counts[self._rule(*pair)] >= least)
        return self._inferred(frozenset([*others, *self._fewest(frozenset(pairs))]), anywhere)

    def _cover(self, pairs: frozenset[tuple[int, int]]) -> list[Change]:
        """Return rules for these changes, leaving out any that the others make between them."""
        reached, rules = np.eye(len(self._inventory), dtype=bool), []
        for pair in sorted(pairs, key=lambda pair: (self._inventory.distances[pair], pair)):
            if not reached[pair]:
                rules.append(self._rule(*pair))
                reached = fed(reached | self._table(rules[-1]), self._everything)
        return rules

    def _build(self, allowed: frozenset[object], anywhere: bool) -> Inferred:
        inventory, size = self._inventory, len(self._inventory)
        changes = sorted((rule for rule in allowed if isinstance(rule, Change)), key=str)
        deleted = sorted((rule for rule in allowed if isinstance(rule, Segment)), key=str)
        inserted = sorted(rule for rule in allowed if isinstance(rule, int))
        specific = sum(isinstance(rule.sources[0].terms[0], Symbols) for rule in changes)
        cost = COSTS.operation * len(allowed) + COSTS.specific * (specific + len(inserted))
        # The segments that languages insert are vowels, glides and glottals.
        cost += COSTS.unusual * int(inventory.plus("consonantal")[inserted].sum())
        insertions = [Insertion(self._just(s), at_morpheme_edge=not anywhere) for s in inserted]
        own = self._declared
        rules = GenRules(
            (*(own.delete or ()), *deleted),
            (*(own.change or ()), *changes),
            (*(own.insert or ()), *insertions),
            own.max_insertions,
        )
        edits = build_gen(replace(rules, change=()), (), inventory).edits
        for rule in rules.change or ():
            edits[:size, :size] |= self._table(rule)
        edits[:size, :size] = fed(edits[:size, :size], self._everything)
        inside = any(not rule.at_morpheme_edge for rule in rules.insert or ())
        return Inferred(rules, edits, inside, cost)

    def _just(self, segment: int) -> Segment:
        return Segment((Symbols((self._inventory.symbols[segment],)),))

    def _generalise(self, source: int, result: int) -> Change:
        """Return a rule that sets the fewest features, if one gives this result and no other."""
        inventory = self._inventory
        before, after = inventory.values[source], inventory.values[result]
        rank = {name.lower(): i for i, name in enumerate(FAMILIAR)}
        changed = [
            Feature(inventory.features[column].lower(), "+" if after[column] > 0 else "-")
            for column in np.flatnonzero((before != after) & (after != 0))
        ]
        changed.sort(key=lambda feature: rank.get(standard_name(feature.name), len(rank)))
        if inventory.plus("syllabic")[source]:
            changed.sort(key=lambda feature: standard_name(feature.name) == "labial")
        for size in range(1, _MOST_FEATURES + 1):
            for features in combinations(changed[:6], size):
                rule = Change((self._major_class(source),), Segment(features))
                if set(np.flatnonzero(self._table(rule)[source]).tolist()) == {source, result}:
                    return rule
        return Change((self._just(source),), self._just(result))

    def _major_class(self, segment: int) -> Segment:
        inventory = self._inventory
        if inventory.plus("syllabic")[segment]:
            return _VOWEL
        for name, value in [("nasal", "+"), ("sonorant", "-")]:
            own = Segment((Feature(name, value),))
            if inventory.column(name) is not None and members(own, inventory)[segment]:
                return own
        return _CONSONANT
