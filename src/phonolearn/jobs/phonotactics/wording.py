"""Saying what a constraint means for one inventory: `in_words`, `spelt_out` and `is_lone`."""

from dataclasses import replace

from phonolearn.notation.classes import listed_members, members
from phonolearn.notation.tree import Constraint, Feature, Item, Markedness, Segment, Syllable
from phonolearn.phonology.inventory import Inventory
from phonolearn.render.prose import meaning

_OBVIOUS = ("[]", "C", "V")


def in_words(tree: Constraint, inventory: Inventory) -> str:
    """Call a class a vowel or a consonant, if it has only those."""
    vowels = inventory.plus("syllabic")
    if not isinstance(tree, Markedness) or not vowels.any():
        return meaning(tree)
    seen = members(tree.tier or Segment(), inventory)

    def named(segment: Segment) -> Segment:
        kinds = set(vowels[members(segment, inventory) & seen].tolist())
        if len(kinds) != 1 or not all(isinstance(term, Feature) for term in segment.terms):
            return segment
        return replace(segment, terms=(*segment.terms, Feature("V" if kinds.pop() else "C")))

    def within(item: Item) -> Item:
        if isinstance(item, Syllable):
            return replace(item, segments=tuple(map(named, item.segments)))
        return named(item) if isinstance(item, Segment) else item

    tier = tree.tier and named(tree.tier)
    return meaning(replace(tree, items=tuple(map(within, tree.items)), tier=tier))


def spelt_out(tree: Constraint, inventory: Inventory) -> dict[str, list[str]]:
    """Return the members of the classes that need it. A variable gives a class for each value."""
    if not isinstance(tree, Markedness):
        return {}
    classes: list[Segment] = []
    for segment in tree.segments:
        plain = [term for term in segment.terms if term not in segment.variables]
        features = (term.name for term in segment.variables if not inventory.node(term.name))
        terms = [[*plain, Feature(name, value)] for name in features for value in "+-"] or [plain]
        classes += [replace(segment, terms=tuple(dict.fromkeys(own))) for own in terms]
    listed = listed_members(Markedness(tuple(classes), tree.tier), inventory)
    return {
        name: own
        for name, own in listed.items()
        if own and name not in _OBVIOUS and own != [name.strip("{}")]
    }


def is_lone(tree: Constraint) -> bool:
    """Whether it counts one class of segments, wherever they stand."""
    return isinstance(tree, Markedness) and [Segment] == list(map(type, tree.items))
