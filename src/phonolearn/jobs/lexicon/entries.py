"""The plain data in a lexicon's result, and the text of its entries and alternations."""

from typing import NamedTuple

from phonolearn.render.blocks import WINNER, Block, Table
from phonolearn.render.text import plural, probability, run_together

_TIED = 0.005


class WeightedForm(NamedTuple):
    form: str
    probability: float


class Entry(NamedTuple):
    form: str
    probability: float
    kind: str


class BuiltWord(NamedTuple):
    morphemes: str
    stem: str
    underlying: list[str]
    """Its pieces, once every affix is in its place."""
    form: str

    def text(self) -> str:
        built = "-".join(map(run_together, self.underlying))
        return f"{run_together(self.stem)} → /{built}/ → [{run_together(self.form)}]"


class FoundAffix(NamedTuple):
    kind: str
    """An infix or a reduplicant."""
    site: str
    copy: str | None
    notation: str
    meaning: str
    words: int
    examples: list[BuiltWord]


class Rival(NamedTuple):
    underlying: str | None
    """The segment under the alternation; or None, where the morphemes do not share one."""
    kind: str
    objective: float
    wrong_words: int
    example: list[Entry]
    chosen: bool


class Alternation(NamedTuple):
    segments: list[str]
    in_stems: bool
    morphemes: list[str]
    rivals: list[Rival]


class WrongWord(NamedTuple):
    morphemes: str
    form: str
    observed: float
    probability: float
    predicted: WeightedForm


class Decision(NamedTuple):
    """A word's form, and the one that it would have under a rival analysis."""

    morphemes: str
    form: str
    rival: str

    def text(self, joint: str) -> str:
        return run_together(self.form) + joint + run_together(self.rival)


class InducedConstraint(NamedTuple):
    name: str
    notation: str
    weight: float
    decides: list[Decision]
    """The words that would come out otherwise, but for this constraint."""
    stratum: int
    """Counted from 1."""


class NearTie(NamedTuple):
    longer: float
    """How much longer its description is, in nats."""
    forms: dict[str, str]
    """Only those that differ."""
    decided_by: Decision | None
    processes: list[str]
    """Those that it has and the chosen analysis lacks."""


def forms_text(entries: list[Entry]) -> str:
    if len(entries) == 1:
        return f"/{run_together(entries[0].form)}/"
    return ", ".join(
        f"/{run_together(one.form)}/ {probability(one.probability)}" for one in entries
    )


def affixes_table(affixes: dict[str, FoundAffix]) -> Block:
    rows = [
        [label, one.meaning, f"{one.words:,}", ";  ".join(word.text() for word in one.examples[:2])]
        for label, one in affixes.items()
    ]
    kinds = dict.fromkeys(sorted(one.kind for one in affixes.values()))
    title = " and ".join("infixes" if kind == "infix" else "reduplicants" for kind in kinds)
    return (
        Table(title.capitalize(), ["affix", "is", "words", "as in"], rows, "<<><") if rows else ""
    )


def affix_rows(affixes: dict[str, FoundAffix], glosses: list[str]) -> list[list[str]]:
    """Return the rows that name the infixes and reduplicants of some words in a derivation."""
    rows = []
    for kind in ("reduplicant", "infix"):
        shapes = {
            label: one.notation.removesuffix(f" {one.site}")
            for label, one in affixes.items()
            if one.kind == kind
        }
        cells = [", ".join(filter(None, map(shapes.get, own.split("-")))) for own in glosses]
        rows += [[kind, *(cell or "—" for cell in cells)]] * any(cells)
    return rows


def alternation_table(alternation: Alternation) -> Table:
    segments, in_stems, morphemes, rivals = alternation
    pattern = " ~ ".join(segments)
    if len(segments) == 1:
        pattern += " with no alternation"
    rows = [
        [
            WINNER if rival.chosen else "",
            f"/{rival.underlying}/" if rival.underlying else "by morpheme",
            rival.kind,
            f"{rival.objective:.2f}",
            str(rival.wrong_words),
            forms_text(rival.example),
        ]
        for rival in rivals
    ]
    header = ["", "underlying", "kind", "objective", "words wrong", morphemes[0]]
    owners = plural(len(morphemes), "stem" if in_stems else "affix")
    tied = sum(rival.objective < rivals[0].objective + _TIED for rival in rivals)
    note = f"The data do not decide among the first {tied}." if tied > 1 else ""
    return Table(f"Rival analyses of {pattern}, in {owners}", header, rows, "<<<>><", note)
