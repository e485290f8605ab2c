"""What `inspect` returns: `Inspection`."""

from typing import NamedTuple

from phonolearn.jobs.result import Result, result
from phonolearn.notation.library import Named
from phonolearn.notation.tree import Markedness
from phonolearn.plain import aside, optional
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.text import MAX_LINES, left_out, run_together
from phonolearn.render.trees import draw, tree_of


class InspectedWord(NamedTuple):
    word: str
    form: str
    syllables: list[str]
    violations: dict[str, float]


class InspectedPair(NamedTuple):
    input: str
    output: str
    violations: dict[str, float]


class Matches(NamedTuple):
    name: str
    notation: str
    meaning: str
    segments: dict[str, list[str]]


@result
class Inspection(Result):
    title = "Words and constraints"
    words: list[InspectedWord]
    features: dict[str, dict[str, str]]
    """Each segment of the words, with its +, - and 0."""
    constraints: list[Matches]
    pairs: list[InspectedPair] | None = optional()
    library: list[Named] | None = optional()
    trees: list[Markedness] = aside()

    def records(self) -> dict[str, Records]:
        return {"features": [{"segment": symbol} | own for symbol, own in self.features.items()]}

    def to_text(self, *, full: bool = False) -> str:
        drawn = []
        if full or len(self.constraints) < 4:
            drawn = [f"{tree}\n{draw(tree_of(tree))}" for tree in self.trees]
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
            note = ""
            if not full:
                rows = [row for row in rows if "+" in row]
                note = "Features that no segment has are left out (--full lists them)."
            blocks.append(Table("Features", ["", *self.features], rows, "<", note))
        if self.pairs:
            rows = [
                [given, run_together(output), *(f"{count:g}" for count in marks.values())]
                for given, output, marks in self.pairs
            ]
            header = ["input", "output", *self.pairs[0].violations]
            note = "A pair has a row for each set of marks that its shortest derivations have."
            several = len({pair[:2] for pair in self.pairs}) < len(rows)
            blocks.append(Table("Pairs", header, rows, "<<>", note if several else ""))
        if self.library:
            blocks.append("\n".join(map(_entry, self.library)))
        for name, notation, said, segments in self.constraints:
            rows = [[one, " ".join(own) or "(no segment)"] for one, own in segments.items()]
            heading = name if name == notation else f"{name} = {notation}"
            title = f"{heading}\n  {said}"
            blocks.append(Table(title, ["class", "matches"], rows, "<") if rows else title)
        return blocks


def _entry(one: Named) -> str:
    also = f"   (also {', '.join(one.also)})" if one.also else ""
    limit = f" F is {', '.join(one.features)}." if one.features else ""
    return f"{one.name} = {one.notation}{also}\n    {one.meaning}{limit} ({one.source})"
