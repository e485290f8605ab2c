"""What `typology` returns: `Typology`, with its `PossibleLanguage`s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from phonolearn.errors import InputError, some
from phonolearn.formats.sources import FilePath
from phonolearn.jobs.rank.conditions import Dominance, inequality, joined, least_weights_note
from phonolearn.jobs.result import Result, result
from phonolearn.plain import aside, optional
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.diagram import partial_order
from phonolearn.render.text import left_out, plural

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")
SHOWN, MOST_DRAWN = 30, 100
_THEORIES = {"ot": "Optimality Theory", "hg": "Harmonic Grammar", "serial": "Harmonic Serialism"}
_CHAIN = 60
"""The characters of a derivation on one line."""


@dataclass(frozen=True, kw_only=True)
class PossibleLanguage:
    number: int
    outputs: list[list[str]]
    """For each input; several, if they tie."""
    parses: list[list[str]] | None = optional(default=None)
    derivations: list[list[list[str]]] | None = optional(default=None)
    """In Harmonic Serialism, each input's paths from it to an output; several, if steps tie."""
    rankings: int | None = optional(default=None)
    """How many total orders give it."""
    r_volume: float | None = optional(default=None)
    """Their share of all the rankings."""
    basis: list[Dominance] | None = None
    """Its ranking conditions. A language that needs weights has none."""
    weights: dict[str, float] | None = optional(default=None)
    inequalities: list[dict[str, float]] | None = optional(default=None)
    """Under each, the weights times these numbers add up to more than 0."""


class Pairing(NamedTuple):
    input: str
    output: str


class Winner(NamedTuple):
    input: str
    output: str
    languages: int
    r_volume: float | None
    implies: list[Pairing] | None
    """The T-order: what else every language with this output has, unless all languages do."""


class Loser(NamedTuple):
    input: str
    candidate: str
    bounded_by: str | None
    """A winner that is nowhere worse, if there is one."""


class Difference(NamedTuple):
    input: str
    attested: list[str]
    nearest: list[str]


class AttestedLanguage(NamedTuple):
    name: str
    predicted: bool
    languages: list[int]
    """The numbers of those that have all its outputs."""
    nearest: int | None
    differences: list[Difference]


@result
class Typology(Result):
    title = "Typology"
    figure_title = "Diagram of the T-order"
    framework: str
    constraints: list[str]
    inputs: list[str]
    fixed: list[Dominance]
    count: int
    """Of all the languages, even if only some were asked for."""
    overtly_distinct: int
    distinct_parses: int | None = optional(default=None)
    """How many serial languages differ in their outputs, feet included."""
    rankings: int | None
    """How many total orders there are that obey the fixed rankings."""
    ranked: int | None
    """How many of the languages a strict ranking gives, unless there are too many to tell."""
    languages: list[PossibleLanguage]
    attested: list[AttestedLanguage]
    winners: list[Winner]
    never_win: list[Loser]
    telling: list[int] = aside()
    """The inputs to show if there is no room for all."""
    generated: bool = aside()
    feet: bool = aside(default=False)
    spellings: dict[str, str] = aside()
    """Each generated output, as it is best read."""
    notes: list[str] = aside(default_factory=list)

    def blocks(self, *, full: bool) -> list[Block]:
        def cut(items: Sequence[T], noun: str) -> tuple[Sequence[T], str]:
            return (items, "") if full else (items[:SHOWN], left_out(len(items) - SHOWN, noun))

        languages, more = cut(self.languages, "language")
        tables = [
            self._attested(*cut(self.attested, "language")),
            self._languages(languages, more, full),
            self._conditions(languages),
            self._derivations(full),
            self._winners(*cut(self.winners, "output")),
            self._t_order(*cut([own for own in self.winners if own.implies], "output"), full),
            self._losers(*cut(self.never_win, "candidate")),
        ]
        return ["\n".join(self._summary()), *(table for table in tables if table.rows)]

    def _summary(self) -> Iterator[str]:
        theory = _THEORIES[self.framework]
        sizes = plural(len(self.constraints), "constraint"), plural(len(self.inputs), "input")
        yield f"{plural(self.count, 'language')} in {theory}, from {' and '.join(sizes)}."
        if self.fixed:
            yield f"Fixed in advance: {joined(self.fixed)}."
        if self.framework != "hg" and self.rankings:
            yield f"The constraints can be ranked in {_count(self.rankings)} ways."
        elif self.ranked is not None:
            yield f"Strict rankings give {self.ranked:,} of them."
        if self.distinct_parses and self.overtly_distinct < self.count:
            yield (
                f"Without their derivations, {self.distinct_parses:,} differ; "
                f"and without feet too, {self.overtly_distinct:,}."
            )
        elif self.overtly_distinct < self.count:
            serial = self.framework == "serial"
            hidden = "their derivations" if serial else "feet and other hidden structure"
            yield f"Without {hidden}, {self.overtly_distinct:,} differ."
        if any(len(forms) > 1 for own in self.languages for forms in own.outputs):
            why = (
                "come of steps that tie"
                if self.framework == "serial"
                else "have the same violations"
            )
            yield f"Forms joined by ~ {why}, so they win or lose together."
        yield from self.notes
        if self.attested:
            predicted = sum(own.predicted for own in self.attested)
            yield f"Attested: {predicted:,} predicted, {len(self.attested) - predicted:,} missed."
        if where := self.settings.get("where"):
            yield f"With {' and '.join(where)}: {plural(len(self.languages), 'language')}."
        if not self.never_win and not self.generated:
            yield "Every candidate wins in some language."
        if any(own.implies is None for own in self.winners):
            yield "There are too many outputs for a T-order."
        elif not any(own.implies for own in self.winners):
            yield "The T-order is empty: no output implies another."

    def _spelt(self, *forms: str) -> str:
        return " ~ ".join(dict.fromkeys(self.spellings.get(form, form) for form in forms))

    def _attested(self, attested: Sequence[AttestedLanguage], note: str) -> Table:
        rows = []
        for own in attested:
            if own.predicted:
                rows.append([own.name, "predicted", "as " + some(map(str, own.languages))])
                continue
            differences = (
                f"{self._spelt(*one.nearest)} for {one.input}, not {self._spelt(*one.attested)}"
                for one in own.differences
            )
            rows.append([own.name, "missed", f"{own.nearest} is nearest: {some(differences, 3)}"])
        return Table("Attested languages", ["language", "verdict", "number"], rows, "<", note)

    def _names(self) -> dict[int, str]:
        """Return the attested languages that each number matches."""
        found: dict[int, list[str]] = {}
        for own in self.attested:
            for number in own.languages:
                found.setdefault(number, []).append(own.name)
        return {number: ", ".join(names) for number, names in found.items()}

    def _languages(self, languages: Sequence[PossibleLanguage], note: str, full: bool) -> Table:
        shown, names = range(len(self.inputs)) if full else self.telling, self._names()
        counts = ["rankings", "share"] if self.framework != "hg" else []
        header = ["", *counts, *(self.inputs[i] for i in shown)]
        rows = []
        for own in languages:
            cells = [str(own.number)]
            if own.rankings and own.r_volume is not None:
                cells += [_count(own.rankings), _percent(own.r_volume)]
            forms = own.parses if own.parses and (self.feet or not self.generated) else own.outputs
            cells += [self._spelt(*forms[i]) for i in shown]
            if names:
                cells.append(names.get(own.number, ""))
            rows.append(cells)
        if names:
            header.append("attested")
        if len(shown) < len(self.inputs):
            note += f"\nShown: {len(shown)} of the {len(self.inputs):,} inputs; --full has all."
        if len(languages) < len(self.languages):
            note += '\nTo search them, use --where "input -> output", or --report.'
        if counts:
            note = (
                f"A language's share is the part of all the rankings that give it.\n{note.strip()}"
            )
        return Table("Languages", header, rows, ">" * (1 + len(counts)) + "<", note.strip())

    def _conditions(self, languages: Sequence[PossibleLanguage]) -> Table:
        if self.framework != "hg":
            rows = [[str(own.number), _ranking(own)] for own in languages]
            return Table("Ranking conditions", ["", "conditions"], rows, "><")
        header, rows = ["", *self.constraints, "in OT"], []
        known = any(own.inequalities is not None for own in languages)
        for own in languages:
            cells = [str(own.number), *(f"{w:g}" for w in (own.weights or {}).values())]
            cells.append("?" if self.ranked is None else "no" if own.basis is None else "yes")
            if known:
                cells.append(_weighting(own))
            rows.append(cells)
        note = least_weights_note(generated=self.generated)
        if known:
            header.append("conditions")
            note += "\nAny weights above 0 that meet the conditions give the same language."
        return Table("Weights", header, rows, ">" * (1 + len(self.constraints)) + "<", note)

    def _derivations(self, full: bool) -> Table:
        """List each path once, with the languages that have it."""
        having: dict[tuple[int, tuple[str, ...]], list[int]] = {}
        for own in self.languages if full else self.languages[:SHOWN]:
            for i, paths in enumerate(own.derivations or ()):
                for path in paths:
                    having.setdefault((i, tuple(path)), []).append(own.number)
        listed, rows = sorted(having.items(), key=lambda item: item[0][0]), []
        for (i, forms), numbers in listed if full else listed[:SHOWN]:
            lines = [self.spellings[forms[0]]]
            for form in map(self.spellings.__getitem__, forms[1:]):
                if len(lines[-1] + form) > _CHAIN:
                    lines.append("")
                lines[-1] = f"{lines[-1]} → {form}".lstrip()
            rows.append([self.inputs[i], lines[0], some(map(str, numbers), 8)])
            rows += [["", line, ""] for line in lines[1:]]
        note = "" if full else left_out(len(listed) - SHOWN, "derivation")
        return Table("Derivations", ["input", "steps", "languages"], rows, "<", note)

    def _winners(self, winners: Sequence[Winner], note: str) -> Table:
        header, rows = ["input", "output", "languages"], []
        for own in winners:
            rows.append([own.input, self._spelt(own.output), f"{own.languages:,}"])
            if own.r_volume is not None:
                rows[-1].append(_percent(own.r_volume))
        if self.framework != "hg":
            header.append("share of rankings")
        return Table("Outputs that win", header, rows, "<<>", note)

    def _arrow(self, own: Winner | Pairing) -> str:
        return f"{own.input} → {self._spelt(own.output)}"

    def _t_order(self, winners: Sequence[Winner], note: str, full: bool) -> Table:
        most = len(self.winners) if full else 3
        rows = [[self._arrow(o), some(map(self._arrow, o.implies or []), most)] for o in winners]
        return Table("T-order", ["every language with", "also has"], rows, "<", note)

    def figure(self) -> "Figure | None":
        """Return the T-order, if it has something to show and is small enough to read."""
        pairs = [(own[:2], other) for own in self.winners for other in own.implies or []]
        nodes = dict.fromkeys(Pairing(*own) for pair in pairs for own in pair)
        if not 0 < len(nodes) <= MOST_DRAWN:
            return None
        number: dict[tuple[str, str], int] = {own: i for i, own in enumerate(nodes)}
        edges = [(number[higher], number[lower]) for higher, lower in pairs]
        return partial_order(list(map(self._arrow, nodes)), edges, title="T-order").figure()

    def plot(self, path: FilePath) -> None:
        if self.figure() is None:
            raise InputError(
                f"the T-order is empty, or has over {MOST_DRAWN} outputs, so it is not drawn.\n"
                "Use --tables, which lists it."
            )
        super().plot(path)

    def _losers(self, losers: Sequence[Loser], note: str) -> Table:
        other = (
            "bounded collectively, or by what is fixed" if self.fixed else "collectively bounded"
        )
        if self.framework == "serial":
            other = "no derivation ends in it"
        rows = [
            [
                own.input,
                self._spelt(own.candidate),
                f"bounded by {self._spelt(own.bounded_by)}" if own.bounded_by else other,
            ]
            for own in losers
        ]
        title = "Your candidates that never win" if self.generated else "Candidates that never win"
        return Table(title, ["input", "candidate", "why"], rows, "<", note)

    def records(self) -> dict[str, Records]:
        names, languages = self._names(), []
        for own in self.languages:
            row: dict[str, object] = {"language": own.number}
            if self.framework != "hg":
                row |= {"rankings": own.rankings, "r_volume": own.r_volume}
                row["conditions"] = _ranking(own)
            else:
                row["in_ot"] = None if self.ranked is None else own.basis is not None
                row["conditions"] = None if own.inequalities is None else _weighting(own)
                row |= {f"weight of {name}": w for name, w in (own.weights or {}).items()}
            row["attested"] = names.get(own.number)
            forms = own.parses if own.parses and (self.feet or not self.generated) else own.outputs
            for word, cell in zip(self.inputs, forms, strict=True):
                while word in row:
                    word += "′"
                row[word] = " ~ ".join(cell)
            languages.append(row)
        steps = [
            {"language": own.number, "input": word, "path": number, "step": step, "form": form}
            for own in self.languages
            for word, paths in zip(self.inputs, own.derivations or (), strict=False)
            for number, path in enumerate(paths, 1)
            for step, form in enumerate(path)
        ]
        return {
            "languages": languages,
            "winners": [
                {key: value for key, value in own._asdict().items() if key != "implies"}
                for own in self.winners
            ],
            "t_order": [
                {"input": own.input, "output": own.output, "then_input": word, "then_output": form}
                for own in self.winners
                for word, form in own.implies or []
            ],
            "never_win": [own._asdict() for own in self.never_win],
            "attested": [
                {"language": own.name, "predicted": own.predicted, "nearest": own.nearest}
                | {"numbers": " ".join(map(str, own.languages))}
                for own in self.attested
            ],
        } | ({"derivations": steps} if steps else {})


def _ranking(language: PossibleLanguage) -> str:
    return joined(language.basis or [])


def _weighting(language: PossibleLanguage) -> str:
    return "; ".join(map(inequality, language.inequalities or [])) or "any weights"


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.3e}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%"
