"""What `inspect` returns: `Inspection`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from phonolearn.constraints.classes import listed_members
from phonolearn.constraints.faithfulness import Inputs
from phonolearn.constraints.tree import Constraint, Markedness
from phonolearn.engine.grammar import Grammar
from phonolearn.formats.transcriptions import Transcriptions
from phonolearn.learners.model import Surface
from phonolearn.phonology.inventory import Inventory
from phonolearn.report.blocks import Block, Records, Table
from phonolearn.report.prose import meaning
from phonolearn.report.result import Shown, plain
from phonolearn.report.text import MAX_LINES, left_out
from phonolearn.report.trees import draw, tree_of


class Reading(NamedTuple):
    word: str
    form: str
    syllables: list[str]
    violations: dict[str, float]


class Matches(NamedTuple):
    name: str
    notation: str
    meaning: str
    segments: dict[str, list[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Shown):
    title = "Words and constraints"
    words: list[Reading]
    features: dict[str, dict[str, str]]
    """Each segment of the words, with its +, - and 0."""
    constraints: list[Matches]
    _trees: dict[str, Constraint]

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        return {key: plain(getattr(self, key)) for key in ("words", "features", "constraints")}

    def records(self) -> dict[str, Records]:
        return {"features": [{"segment": symbol} | own for symbol, own in self.features.items()]}

    def to_text(self, *, full: bool = False) -> str:
        trees = (tree for tree in self._trees.values() if isinstance(tree, Markedness))
        drawn = [f"{tree}\n{draw(tree_of(tree))}" for tree in trees if full or len(self._trees) < 4]
        return "\n\n".join([super().to_text(full=full), *drawn])

    def blocks(self, *, full: bool) -> list[Block]:
        blocks: list[Block] = []
        if self.words:
            shown, names = self.words[: None if full else MAX_LINES], list(self.words[0].violations)
            rows = [
                [word, form, " . ".join(syllables), *(f"{marks[name]:g}" for name in names)]
                for word, form, syllables, marks in shown
            ]
            note = left_out(len(self.words) - len(shown), "more word")
            blocks.append(
                Table("Words", ["word", "segments", "syllables", *names], rows, "<<<>", note)
            )
            columns = list(self.features.values())
            rows = [[name, *(own[name] for own in columns)] for name in columns[0]]
            rows = [row for row in rows if full or "+" in row]
            note = "Features that no segment has are left out (--full lists them)." * (not full)
            blocks.append(Table("Features", ["", *self.features], rows, "<", note))
        for name, notation, said, segments in self.constraints:
            rows = [[one, " ".join(own) or "(no segment)"] for one, own in segments.items()]
            title = name + f" = {notation}" * (name != notation) + f"\n  {said}"
            blocks.append(Table(title, ["class", "matches"], rows, "<") if rows else title)
        return blocks


def inspection(
    sources: Sequence[object],
    inventory: Inventory,
    grammar: Grammar,
    typed: Sequence[str],
    columns: Sequence[Transcriptions],
) -> Inspection:
    """`columns` has the words that were `typed`, or is empty."""
    readings, used = [], []
    names = [name for name, tree in grammar.constraints.items() if isinstance(tree, Markedness)]
    for column in columns:
        syllabifier = grammar.syllabifier(inventory)
        if grammar.sees_syllables:
            column.check_syllables(inventory, syllabifier)
        words, begins = column.syllabified(inventory, syllabifier)
        morphs = column.morphs(inventory)
        inputs = Inputs.of(morphs, np.ones(sum(map(len, morphs)), bool))
        marks = Surface(grammar, inventory).violations(inputs).tolist()
        for word, form, start, own in zip(typed, words.tuples(), words.starts, marks, strict=False):
            cuts = [*np.flatnonzero(begins[start : start + len(form)]), len(form)]
            syllables = [inventory.spell(form[a:b]) for a, b in pairwise(cuts)]
            counts = dict(zip(grammar.constraints, own, strict=True))
            readings.append(
                Reading(word, inventory.spell(form), syllables, {n: counts[n] for n in names})
            )
        used = list(dict.fromkeys(words.values.tolist()))
    features = {
        inventory.symbols[s]: dict(
            zip(inventory.features, ("0+-"[v] for v in inventory.values[s]), strict=True)
        )
        for s in used
    }
    matches = [
        Matches(name, str(tree), meaning(tree), listed_members(tree, inventory))
        for name, tree in grammar.constraints.items()
    ]
    return Inspection({}, sources, readings, features, matches, grammar.constraints)
