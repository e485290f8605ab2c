"""The constraints that the user has rejected, under any wording: `ForbiddenConstraints`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeGuard

import numpy as np

from phonolearn.arrays import Ints
from phonolearn.formats.grammar_specs import ForbiddenSpec, GrammarSpec
from phonolearn.formats.grammars import GrammarFile
from phonolearn.jobs.stress.pool import constraint_names
from phonolearn.jobs.stress.scales import Scale
from phonolearn.jobs.stress.trellis import Metrical, Trellis
from phonolearn.notation.tree import Constraint, Mark, Markedness, Syllable
from phonolearn.phonology.inventory import Inventory

_SYLLABLES = 6


@dataclass(frozen=True)
class ForbiddenConstraints:
    trees: tuple[Constraint, ...] = ()

    @classmethod
    def of(cls, texts: Sequence[str], inventory: Inventory) -> Self:
        """A result's names for the grades above heavy are not in the library, but will do."""
        known = {name: tree for tree, name in constraint_names().items()}
        rest = [text for text in texts if text not in known]
        written = GrammarFile(GrammarSpec(forbidden=ForbiddenSpec("", rest or "")), "--forbid")
        named = [known[text] for text in texts if text in known]
        return cls((*named, *written.forbidden_constraints(inventory)))

    def test(self, scale: Scale, *, feet: bool) -> Callable[[Metrical], bool]:
        """Return a test that is false of whatever has a forbidden constraint's violations."""
        if not self.trees:
            return lambda _: True
        trellis, paths = _parses(scale.grades, feet)

        def marks(constraint: Metrical) -> bytes:
            return trellis.marks(constraint, np.arange(len(paths)), paths).tobytes()

        spelt: dict[Constraint, Constraint] = {
            scale.in_notation(tree): tree for tree in constraint_names()
        }
        own = (spelt.get(tree, tree) for tree in self.trees)
        barred = set(map(marks, filter(_is_countable, own)))
        return cache(
            lambda one: scale.in_notation(one) not in self.trees and marks(one) not in barred
        )


@cache
def _parses(grades: int, feet: bool) -> tuple[Trellis, Ints]:
    return Trellis.of_every_parse(grades, _SYLLABLES, feet=feet)


def _is_countable(tree: Constraint) -> TypeGuard[Metrical]:
    """A trellis counts the named constraints, and those of the forms that are induced."""
    if tree in constraint_names():
        return True
    if not isinstance(tree, Markedness) or tree.segments or tree.required:
        return False
    parts = [one for one in tree.items if one is not (Mark.SKIP if tree.aligns else Mark.WORD)]
    return 0 < len(parts) <= 3 and all(isinstance(one, Syllable) for one in parts)
