"""GEN inferred from a lexicon's edits, and generalised by feature: `Operations`."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from phonolearn.arrays import Bools, Ints
from phonolearn.engine.gen import Change, GenRules, Insertion, build_gen, declared_changes, fed
from phonolearn.jobs.lexicon.joint.corpus import Alignment
from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.notation.classes import members
from phonolearn.notation.tree import Feature, Segment, Symbols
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

    def infer(self, alignment: Alignment, regular: Bools, stems: Ints, least: int) -> Inferred:
        """Allow what is declared, and each kind of edit in `regular` words of so many `stems`."""
        edits, nothing = alignment.edits, alignment.nothing
        vowel, own = self._inventory.plus("syllabic").tolist(), regular[edits.words]
        new = own & ~self._given.edits[edits.sources, edits.results]
        users, changes = defaultdict[object, set[int]](set), {}
        columns = (edits.sources, edits.results, stems[edits.words])
        for source, result, stem in set(zip(*(c[new].tolist() for c in columns), strict=True)):
            if source == nothing:
                users[result].add(stem)
            elif result == nothing:
                # A large lexicon shows all that deletes, and a narrow GEN keeps its lattice small.
                major = _VOWEL if vowel[source] else _CONSONANT
                users[major if least == 1 else self._just(source)].add(stem)
            else:
                changes[source, result] = self._rule(source, result)
                users[changes[source, result]].add(stem)
        common = {kind for kind, found in users.items() if len(found) >= least}
        rules = self._fewest(frozenset(pair for pair, rule in changes.items() if rule in common))
        anywhere = len(set(columns[2][own & edits.inner].tolist())) >= least
        return self._inferred(frozenset([*common.difference(changes.values()), *rules]), anywhere)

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
        if symbols := [
            s for one in deleted if isinstance(term := one.terms[0], Symbols) for s in term.symbols
        ]:
            deleted = [Segment((Symbols(tuple(symbols)),))]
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
