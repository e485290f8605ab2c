"""What may count as heavy: `scales_for` lists the scales of weight that some rhymes can show."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.errors import InputError
from phonolearn.jobs.stress.rules import WEIGHT_NAMES
from phonolearn.jobs.stress.trellis import Metrical
from phonolearn.notation.classes import members
from phonolearn.notation.tree import Feature, Item, Markedness, Segment, Sum, Syllable, Symbols
from phonolearn.phonology.inventory import Form, Inventory

Rhyme = tuple[Segment, ...]
_REDUCED = "əɨɘɐᵻɵʉ"


class Criterion(NamedTuple):
    text: str
    """It follows "a syllable is heavy if it has"."""
    rhymes: tuple[Rhyme, ...]
    """How such a rhyme begins. No rhyme fits two of them."""
    cost: float


class Scale(NamedTuple):
    """Each criterion marks out the next grade of weight, within the one before."""

    criteria: tuple[Criterion, ...] = ()

    @property
    def grades(self) -> int:
        return 1 + len(self.criteria)

    @property
    def cost(self) -> float:
        return sum(one.cost for one in self.criteria) + 0.5 * len(self.criteria[1:])

    def of(self, rhymes: Sequence[Form], inventory: Inventory) -> Ints:
        """Return each rhyme's grade."""
        found = np.zeros(len(rhymes), np.int64)
        for rhyme in (rhyme for one in self.criteria for rhyme in one.rhymes):
            masks = [members(segment, inventory).tolist() for segment in rhyme]
            found += [
                len(own) >= len(masks) and all(m[s] for m, s in zip(masks, own, strict=False))
                for own in rhymes
            ]
        return found

    def in_notation(self, constraint: Metrical) -> Metrical:
        """Write the grades above heavy, which the notation has no word for, by their segments."""

        def spelt(item: Item) -> list[Item]:
            names = item.properties if isinstance(item, Syllable) else ()
            rest = tuple(name for name in names if name not in WEIGHT_NAMES)
            for name, criterion in zip(WEIGHT_NAMES[2:], self.criteria[1:], strict=False):
                if name in names:
                    return [Syllable(rhyme, properties=rest) for rhyme in criterion.rhymes]
            return [item]

        if isinstance(constraint, Sum):
            return constraint
        each = product(*map(spelt, constraint.items))
        parts = tuple(Markedness(items, aligns=constraint.aligns) for items in each)
        return Sum(parts) if parts[1:] else parts[0]

    def __str__(self) -> str:
        if not self.criteria:
            return "Weight plays no part."
        named = zip(WEIGHT_NAMES[1:], self.criteria, strict=False)
        return "A syllable is " + "; ".join(f"{name} if it has {c.text}" for name, c in named) + "."


def _vowel(*features: str, unless: Sequence[str] = ()) -> Segment:
    terms = (Feature("V"), *(Feature(one[1:], one[0]) for one in features))
    return Segment(terms, (Symbols(tuple(unless)),) if unless else ())


def scales_for(rhymes: Sequence[Form], inventory: Inventory) -> Iterator[tuple[Scale, Ints]]:
    """Yield the scales of which every grade is among the rhymes, with their grades, cheapest first.

    In `inventory` a plain vowel stands for all its levels of stress.
    """
    vowels = sorted({rhyme[0] for rhyme in rhymes})
    for scale in sorted(_scales(vowels, inventory), key=lambda one: one.cost):
        try:
            grades = scale.of(rhymes, inventory)
        except InputError:
            continue  # The user's chart lacks one of its features.
        if len(set(grades.tolist())) == scale.grades:
            yield scale, grades


def _scales(vowels: Sequence[int], inventory: Inventory) -> list[Scale]:
    consonant, sonorant = Segment((Feature("C"),)), Segment((Feature("sonorant", "+"),))
    has = {name for name in ("long", "diphthong") if inventory.column(name) is not None}
    longs = [(_vowel("+long"),)] * ("long" in has)
    if "diphthong" in has:
        longs.append((_vowel(*["-long"] * ("long" in has), "+diphthong"),))
    short = _vowel(*(f"-{name}" for name in sorted(has, reverse=True)))
    name = "a long vowel" + " or a diphthong" * bool(inventory.plus("diphthong").any())
    either = name.replace(" or", ",")
    closed = [(*own, consonant) for own in longs]

    long = Criterion(name, tuple(longs), 1.0)
    pure = Criterion("a long vowel, and not just a diphthong", ((_vowel("+long"),),), 2.5)
    coda = Criterion(f"{either} or a coda", (*longs, (short, consonant)), 1.2)
    voiced = Criterion(f"{either} or a sonorant coda", (*longs, (short, sonorant)), 2.5)
    cluster = (short, consonant, consonant)
    double = Criterion(f"{either} or two consonants in its coda", (*longs, cluster), 3.0)
    triple = Criterion(f"a coda after {name}, or two consonants in its coda", (*closed, cluster), 2)
    shut = Criterion(f"a coda after {name}", tuple(closed), 3.0)
    only_coda = Criterion("a coda", ((_vowel(), consonant),), 2.0)
    low = Criterion("a low vowel", ((_vowel("+low"),),), 3.0)
    nonhigh = Criterion("a vowel that is not high", ((_vowel("-high"),),), 3.0)
    chains: list[tuple[Criterion, ...]] = [(pure,)] * bool(inventory.plus("diphthong").any())
    chains += [(one,) for one in (long, coda, voiced, double, triple, shut, only_coda)]
    chains += [(coda, one) for one in (long, triple, shut, double, voiced)]
    chains += [(long, shut), (long, pure), (coda, long, shut), (low,), (nonhigh,), (nonhigh, low)]

    plain = [inventory.symbols[vowel] for vowel in vowels]
    reduced = [one for one in plain if one.rstrip("0") in _REDUCED or one in ("AH", "AH0")]
    reduced += [inventory.symbols[v] for v in vowels if inventory.plus("extrashort")[v]]
    for own in dict.fromkeys([tuple(reduced), *((one,) for one in plain)]):
        if not own:
            continue
        weak, cost = " or ".join(own), 2.0 if set(own) <= set(reduced) else 5.0
        full = Criterion(f"any vowel but {weak}", ((_vowel(unless=own),),), cost)
        chains.append((full,))
        if cost < 5:
            covered = (*full.rhymes, (Segment((Symbols(own),)), consonant))
            lower = Criterion("one that is not high either", ((_vowel("-high", unless=own),),), 2)
            lowest = Criterion(low.text, ((_vowel("+low", unless=own),),), 2.0)
            chains += [(Criterion(f"a coda, or {full.text}", covered, 3.5),), (full, long)]
            chains += [(full, lower), (full, lowest), (full, lower, lowest)]
    return [Scale(), *map(Scale, chains)]
