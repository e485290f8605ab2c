"""Constraints packed in arrays, for compiled code: `Genomes`, with `encode` and `decode`.

A genome is a constraint's tree with a row for each segment. The word's daughters are *units*:
syllables, or segments that are *loose* in the word. A unit's flags are on its first row.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Ints, Ragged
from phonolearn.errors import InputError
from phonolearn.jobs.evolve.geometry import ABSENT, MINUS, PLUS, ROOT, VARIABLE, Geometry
from phonolearn.notation.markedness import check_plain
from phonolearn.notation.tree import (
    VARIABLES,
    Feature,
    Item,
    Mark,
    Markedness,
    Segment,
    Syllable,
    Symbols,
)
from phonolearn.phonology.inventory import Inventory

LABELS = "".join(VARIABLES.values())
MAX_SKIPS = 2

# A row's flags. LEFT and RIGHT pin a unit to a syllable's edges; a BARE syllable has no segment.
LEFT, RIGHT, HEAD, OPENS, LOOSE, BARE, SKIP = (1 << bit for bit in range(7))
# The columns of `Genomes.word`. ANCHORS holds LEFT and RIGHT; SIGN is 1 to reward, -1 to punish.
SIZE, SIGN, ANCHORS = range(3)


class Genomes(NamedTuple):
    word: Ints
    """(genomes, 3)"""
    flags: Ints
    """(genomes, rows)"""
    states: NDArray[np.int8]
    """(genomes, rows, nodes)"""


def empty(genomes: int, rows: int, geometry: Geometry) -> Genomes:
    return Genomes(
        np.zeros((genomes, 3), np.int64),
        np.zeros((genomes, rows), np.int64),
        np.zeros((genomes, rows, len(geometry.names)), np.int8),
    )


def take(genomes: Genomes, which: Ints | list[int]) -> Genomes:
    return Genomes(genomes.word[which], genomes.flags[which], genomes.states[which])


def of_words(words: Ragged, begins: Bools, signs: Ints, geometry: Geometry, spare: int) -> Genomes:
    """Return each word as the constraint that matches just that word. `begins` marks syllables."""
    genomes = empty(len(words), int(words.lengths.max()) + spare, geometry)
    genomes.word[:] = np.column_stack((words.lengths, signs, np.full(len(words), LEFT | RIGHT)))
    place = (words.owner, np.arange(len(begins)) - words.starts[words.owner])
    syllable = begins.cumsum()
    head = np.bincount(syllable, geometry.inventory.plus("stress")[words.values])[syllable] > 0
    genomes.flags[place] = begins * (OPENS | LEFT | RIGHT | HEAD * head)
    genomes.states[place] = geometry.trees[words.values]
    return genomes


def named_terms(constraints: Sequence[Markedness], inventory: Inventory) -> set[Feature]:
    """Return the features and nodes that a geometry needs, to encode these constraints."""
    segments = {segment for constraint in constraints for segment in constraint.segments}
    terms = {term for segment in segments for term in segment.terms}
    plain = (_plain(term, inventory) for term in terms)
    return {term for term in plain if isinstance(term, Feature)}


def encode(constraints: Sequence[Markedness], geometry: Geometry, spare: int = 0) -> Genomes:
    """Raises InputError for a constraint that is not a subtree of some word."""
    rows = [list(_rows(constraint, geometry)) for constraint in constraints]
    genomes = empty(len(rows), max(map(len, rows), default=0) + spare, geometry)
    for i, (constraint, own) in enumerate(zip(constraints, rows, strict=True)):
        left, right = (constraint.items[end] is Mark.WORD for end in (0, -1))
        genomes.word[i] = len(own), 1 if constraint.rewards else -1, LEFT * left | RIGHT * right
        genomes.flags[i, : len(own)], genomes.states[i, : len(own)] = zip(*own, strict=True)
    return genomes


def decode(genomes: Genomes, index: int, geometry: Geometry) -> Markedness:
    size, sign, anchors = genomes.word[index].tolist()
    if not size:
        # A word with no daughters matches once, as its first syllable does.
        return Markedness((Mark.WORD, Syllable()), rewards=sign > 0)
    flags, states = genomes.flags[index, :size].tolist(), genomes.states[index, :size].tolist()
    segments = [_segment(row, geometry) for row in states]
    firsts = [row for row in range(size) if flags[row] & OPENS]
    items: list[Item] = [Mark.WORD] * bool(anchors & LEFT)
    for first, end in zip(firsts, [*firsts[1:], size], strict=True):
        left, right, head = (bool(flags[first] & flag) for flag in (LEFT, RIGHT, HEAD))
        items += [Mark.SKIP] * bool(flags[first] & SKIP)
        if flags[first] & LOOSE:
            items += [*[Mark.SYLLABLE] * left, segments[first], *[Mark.SYLLABLE] * right]
        elif flags[first] & BARE:
            items.append(Syllable(head=head))
        else:
            items.append(Syllable(tuple(segments[first:end]), left, right, head))
    return Markedness((*items, *[Mark.WORD] * bool(anchors & RIGHT)), rewards=sign > 0)


def _segment(states: list[int], geometry: Geometry) -> Segment:
    terms = []
    for name, state, terminal in zip(geometry.names, states, geometry.nodes.terminal, strict=True):
        if state >= VARIABLE:
            terms.append(Feature(name, LABELS[state - VARIABLE]))
        elif state != ABSENT and name != "Root":
            sign = "-" if state == MINUS else "+"
            terms.append(Feature(name, sign if terminal else ""))
    return Segment(tuple(terms))


def _rows(constraint: Markedness, geometry: Geometry) -> Iterator[tuple[int, NDArray[np.int8]]]:
    check_plain(constraint)
    items = constraint.items
    if constraint.tier or Mark.MORPHEME in items or items.count(Mark.SKIP) > MAX_SKIPS:
        raise _not_a_subtree(f"a tier, a morpheme edge or over {MAX_SKIPS} skips")
    if constraint.slope:
        raise _not_a_subtree("a rise or fall in sonority")
    for i, item in enumerate(items):
        if not isinstance(item, Segment | Syllable):
            continue
        before, after = _marks(items[:i][::-1]), _marks(items[i + 1 :])
        flags = OPENS | SKIP if Mark.SKIP in before else OPENS
        if isinstance(item, Segment):
            left, right = (Mark.SYLLABLE in marks[:1] for marks in (before, after))
            yield flags | LOOSE | LEFT * left | RIGHT * right, _states(item, geometry)
        else:
            flags |= LEFT * item.left | RIGHT * item.right | HEAD * item.head
            for segment in item.segments or [Segment()]:
                yield flags if item.segments else flags | BARE, _states(segment, geometry)
                flags = 0


def _marks(items: Sequence[Item]) -> Sequence[Item]:
    return items[: next((i for i, item in enumerate(items) if not isinstance(item, Mark)), None)]


def _states(segment: Segment, geometry: Geometry) -> NDArray[np.int8]:
    states = np.zeros(len(geometry.names), np.int8)
    if segment.unless:
        raise _not_a_subtree(f"the complement in {segment}")
    for term in segment.terms:
        term = _plain(term, geometry.inventory)
        if isinstance(term, Symbols):
            found = geometry.inventory.find(term.symbols[0])
            if len(term.symbols) > 1 or found is None or len(segment.terms) > 1:
                raise _not_a_subtree(
                    f"{segment}, which is neither features nor a segment of the words"
                )
            return np.array(geometry.trees[found])
        node = geometry.number(term)
        state = {"": PLUS, "+": PLUS, "-": MINUS}.get(term.value) or VARIABLE + LABELS.find(
            term.value
        )
        if term.value not in ("", "+", "-", *LABELS) or states[node] not in (ABSENT, state):
            raise _not_a_subtree(f"{term} in {segment}")
        states[node] = state
    states[ROOT] = max(states[ROOT], PLUS)
    return states


def _plain(term: Feature | Symbols, inventory: Inventory) -> Feature | Symbols:
    """Spell out the shorthand C and V, and tell [n] from [nasal]."""
    if isinstance(term, Symbols) or term.value:
        return term
    if term.name in ("C", "V"):
        return Feature("syllabic", "+" if term.name == "V" else "-")
    known = inventory.column(term.name) is not None or inventory.node(term.name)
    return term if known else Symbols((term.name,))


def _not_a_subtree(what: str) -> InputError:
    return InputError(
        f"an evolving constraint cannot have {what}.\nUse syllables, segments, their edges, "
        "+ and - values, class nodes, plain variables and skips."
    )
