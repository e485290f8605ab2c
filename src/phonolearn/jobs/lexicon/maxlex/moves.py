"""Joint moves: changes that many morphemes make at once. `propose` lists them.

One stem cannot leave a local optimum alone, since the weights that suit its better form only
pay when all the stems like it change too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from phonolearn.arrays import Bools, Floats
from phonolearn.jobs.lexicon.maxlex.hypotheses import Cell, ColumnChoice, Hypotheses, Site
from phonolearn.phonology.inventory import Inventory

MAX_ALTERNATIONS = 40
MAX_OPTIONS = 8


@dataclass(frozen=True, eq=False)
class Move:
    """Confines each morpheme to those of its forms whose traits score highest."""

    scores: Floats
    site: Site | None = None
    """The one alternation that it is a rival analysis of, if it is."""
    option: int | None = None
    """What it puts there; or None, for any concrete forms, several to a morpheme if need be."""

    @property
    def mixes(self) -> bool:
        return self.site is not None and self.option is None

    def allowed(self, hypotheses: Hypotheses, eligible: Bools) -> Bools:
        """Of the forms not `eligible`, it takes only those with its own hidden segment."""
        ranked, totals = hypotheses.arrays.ranked, hypotheses.total(self.scores)
        hidden = self.site is not None and len(self.site.alternation) == 1
        totals[~eligible & ~(hidden & (totals > 0))] = -np.inf
        best = np.maximum.reduceat(totals[ranked.values], ranked.starts[:-1])
        return np.asarray(totals == best[hypotheses.arrays.morpheme])


def sharing(hypotheses: Hypotheses) -> list[list[int]]:
    """Return the morphemes that have a hypothesis with each trait."""
    traits, size = hypotheses.arrays.traits, len(hypotheses.arrays.ranked)
    pairs = np.unique(traits.values * size + hypotheses.arrays.morpheme[traits.owner])
    bounds = np.searchsorted(pairs, np.arange(1, len(hypotheses.traits)) * size)
    return [morphemes.tolist() for morphemes in np.split(pairs % size, bounds)]


def propose(hypotheses: Hypotheses, inventory: Inventory, in_use: set[int]) -> Iterator[Move]:
    """List the moves for each alternation, and then those that span alternations.

    `in_use` are the numbers of the traits that the lexicon has now.
    """
    sizes = list(map(len, sharing(hypotheses)))
    # Only what GEN can derive is worth a move; the commonest comes first.
    choices = {
        trait: number
        for trait, number in sorted(hypotheses.traits.items(), key=lambda item: -sizes[item[1]])
        if isinstance(trait, ColumnChoice) and trait.option in hypotheses.options(trait.alternation)
    }
    groups: dict[Site, list[ColumnChoice]] = defaultdict(list)
    for choice in choices:
        groups[choice.site].append(choice)

    def scores(traits: list[ColumnChoice]) -> Floats:
        return np.isin(np.arange(len(hypotheses.traits)), [choices[t] for t in traits]).astype(
            np.float64
        )

    for site in _commonest(groups):
        group = groups[site]
        nearest = hypotheses.options(site.alternation)
        for rank, choice in enumerate(sorted(group, key=lambda c: nearest.index(c.option))):
            if rank < MAX_OPTIONS or choices[choice] in in_use:
                yield Move(scores([choice]), site, choice.option)
        abstract = [c for c in choices if c.site == site and hypotheses.is_abstract(*c[:2])]
        if abstract:
            yield Move(-scores(abstract), site)

    overt = [choice for choice in choices if len(choice.alternation) > 1]
    for segment in sorted({choice.option for choice in overt}):
        yield Move(scores([choice for choice in overt if choice.option == segment]))
    segments = [choice for choice in overt if choice.option != hypotheses.nothing]
    yield Move(scores(segments))
    for values in np.unique(inventory.values[[c.option for c in segments]].T, axis=0):
        for value in (1, -1):
            # A feature says nothing for or against ∅.
            yield Move(-scores([c for c, v in zip(segments, values, strict=True) if v == value]))
    for trait, number in hypotheses.traits.items():
        if isinstance(trait, Cell):
            yield Move((np.arange(len(hypotheses.traits)) == number).astype(np.float64))


def _commonest(sites: Collection[Site]) -> list[Site]:
    overt = [site for site in sites if len(site.alternation) > 1]
    hidden = [site for site in sites if len(site.alternation) == 1]
    return overt[:MAX_ALTERNATIONS] + hidden[:MAX_ALTERNATIONS]
