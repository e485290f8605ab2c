"""One input's candidates with their violations, under weights or a ranking: `Tableau`.

    rows = [Candidate("ta", {"NoCoda": 0, "Max": 1}), Candidate("tat", {"NoCoda": 1, "Max": 0})]
    ranked("/tat/", rows, Domination.of_strata([["NoCoda"], ["Max"]]), style="comparative")
    Tableau("/tat/", [], 1, weights, rows_with_harmonies, style="classic", columns=["Max"])

`ranked` works out the winners; `table` adds the fatal marks, the shading and the lines. A result
gives its tableaux from `all_tableaux` for files, and from `shown_tableaux` for the terminal.
`derived` and `listed` make those of lexicons and of files. For rows from several inputs, see
`comparative.erc_table`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from math import exp
from typing import Any, Literal

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.models.lexicon import Input, LexiconModel
from phonolearn.phonology.inventory import Form
from phonolearn.plain import aside, optional, plain
from phonolearn.render.blocks import DEFEATED, WINNER, Records
from phonolearn.render.comparative import preference, ranking_lines, ranking_note
from phonolearn.render.grid import DOUBLE, NO_LINE, SOLID, Grid, letter
from phonolearn.render.latex import tabular
from phonolearn.render.markup import fragment
from phonolearn.render.text import probability, run_together
from phonolearn.render.verdicts import Domination, Verdict

SIZE = 6
LIKELY = 0.001
"""A candidate that is less probable than this needs some other reason to be shown."""
MOST_ASTERISKS = 5
TableauStyle = Literal["classic", "comparative"]
"""The comparative style adds W and L to the losers' marks, in place of ! and shading."""


@dataclass(frozen=True)
class Candidate:
    form: str
    violations: dict[str, float]
    harmony: float | None = None
    """Ranked constraints give none."""
    probability: float | None = None
    """Under noise only an output has one, so it stands with its first parse."""
    observed: float | None = None
    """Its share of the word's tokens, if the word is in the data."""
    _: KW_ONLY
    other_forms: list[str] | None = optional(default=None)
    """Those with the same violations, which share its row."""
    intended: bool | None = optional(default=None)
    """Whether it ought to win. If so it gets ☹ for losing, and W and L compare the rest with it."""
    wins: bool | None = optional(default=None)
    """`ranked` fills this in. Under weights, the likeliest or most harmonic candidate wins."""
    label: str = aside(default="")
    """What a printed tableau has for its forms, if not all of them as they stand."""
    forms: Sequence[Form] = aside(default=())
    """The segments of its forms, if a grammar made them."""


@dataclass(frozen=True, repr=False)
class Tableau:
    word: str
    input: list[str]
    """The underlying form of each morpheme. A listed tableau has only its `word`."""
    input_probability: float
    weights: dict[str, float]
    """Empty under a ranking."""
    candidates: list[Candidate]
    _: KW_ONLY
    ranking: Domination | None = aside(default=None)
    style: TableauStyle = aside(default="classic")
    columns: Sequence[str] | None = aside(default=None)
    """The constraints to show; by default, those that some candidate violates."""
    title: str = aside(default="")
    """By default, "Tableau for" the word."""
    note: str = aside(default="")
    step: int | None = optional(default=None)
    """Its place in a serial derivation, from 1."""
    stratum: int | None = optional(default=None)
    heading: str = aside(default="")
    """What stands above the candidates, if not the input between slashes."""

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = plain(self)
        return found

    def to_latex(self) -> str:
        return tabular(self.table())

    def records(self) -> Records:
        given = {"word": self.word, "input": self._input} if self.input else {"input": self.word}
        level = {"step": self.step, "stratum": self.stratum}
        rows, place = [], {name: number for name, number in level.items() if number}
        for one in self.candidates:
            row: dict[str, Any] = {**given, **place} | {"candidate": self._spelt(one)}
            if self.ranking:
                row["wins"] = one.wins
            else:
                row |= {"harmony": one.harmony, "probability": one.probability}
            row["observed"] = one.observed
            marks = {f"{name}′" if name in row else name: n for name, n in one.violations.items()}
            rows.append(row | marks)
        return rows

    def table(self) -> Grid:
        rows, names, wins = self.candidates, self._names(), self._wins()
        verdicts = []
        if self.style == "comparative" and rows:
            # The row that the others are compared with comes first.
            first = max(range(len(rows)), key=lambda i: (bool(rows[i].intended), wins[i]))
            order = [first, *(i for i in range(len(rows)) if i != first)]
            rows, wins = [rows[i] for i in order], [wins[i] for i in order]
        if self.ranking:
            verdicts = self.ranking.verdicts([row.violations for row in rows])
        marks, numbers = self._marks(rows, names, verdicts), _numbers(rows)
        cells = [
            [
                _label(i, wins[i], row),
                row.label or self._spelt(row),
                *marks[i],
                *[n[i] for n in numbers.values()],
            ]
            for i, row in enumerate(rows)
        ]
        shaded: list[Sequence[int]] = [()] * len(rows)
        if self.ranking:
            weights, lines = [], ranking_lines(self.ranking, names)
            if self.style == "classic":
                shaded = [[i for i, n in enumerate(names, 2) if n in own.idle] for own in verdicts]
        else:
            weights = ["", "", *[f"{self.weights[n]:.2f}" for n in names], *[""] * len(numbers)]
            lines = _section(len(names))
        title = self.title or f"Tableau for {self.word}"
        if self.input_probability < 1:
            title += f", from its input with probability {probability(self.input_probability)}"
        return Grid(
            title,
            ["", self.heading or self._input, *names, *numbers],
            cells,
            "><" + "^" * len(names) + ">",
            "\n".join(filter(None, [*self._notes(rows, names, verdicts), self.note])),
            lines=NO_LINE * 2 + lines + _section(len(numbers)),
            constraints=range(2, 2 + len(names)),
            weights=weights,
            shaded=shaded,
        )

    def _violated(self) -> list[str]:
        violated = {name for row in self.candidates for name, n in row.violations.items() if n}
        every = self.ranking.above if self.ranking else self.weights
        return [name for name in every if name in violated]

    def _names(self) -> list[str]:
        names = self._violated() if self.columns is None else list(self.columns)
        if self.ranking:
            return self.ranking.ordered(names)
        if self.columns is None and names and (self.input or self.candidates[0].harmony is None):
            names.sort(key=lambda name: -self.weights[name])
        return names

    def _wins(self) -> list[bool]:
        rows = self.candidates
        if any(row.wins is not None for row in rows):
            return [bool(row.wins) for row in rows]
        if any(row.probability is not None for row in rows):
            scores = [row.probability or 0 for row in rows]
        else:
            scores = [row.harmony or 0 for row in rows]
        best = max(scores, default=0)
        return [score >= best - 1e-9 * abs(best) for score in scores]

    def _marks(
        self, rows: Sequence[Candidate], names: Sequence[str], verdicts: Sequence[Verdict]
    ) -> list[list[str]]:
        counts = [[row.violations.get(name, 0) for name in names] for row in rows]
        if not self.ranking:
            marks = [[f"{n:g}" if n else "" for n in own] for own in counts]
        else:
            # A column has asterisks or numbers throughout, so that its cells can be compared.
            few = [
                all(n in range(MOST_ASTERISKS + 1) for n in own)
                for own in zip(*counts, strict=True)
            ]
            marks = []
            for own, verdict in zip(counts, verdicts, strict=True):
                fatal = verdict.fatal if self.style == "classic" else {}
                sign = "(!)" if len(fatal) > 1 else "!"
                cells = zip(own, few, map(fatal.get, names), strict=True)
                marks.append([_mark(*cell, sign) for cell in cells])
        if self.style == "comparative":
            for own, shown in zip(counts, marks, strict=True):
                for i, (count, best) in enumerate(zip(own, counts[0], strict=True)):
                    # A negative weight makes a reward of each violation.
                    side = -1 if self.weights.get(names[i], 0) < 0 else 1
                    shown[i] = f"{shown[i]} {preference(side * (count - best))}".strip()
        return marks

    def _notes(
        self, rows: Sequence[Candidate], names: Sequence[str], verdicts: Sequence[Verdict]
    ) -> Iterator[str]:
        if self.ranking:
            yield ranking_note(self.ranking, names)
            for i, (fatal, _) in enumerate(verdicts):
                if fatal and fatal.keys().isdisjoint(names):
                    yield f"({letter(i)[:-1]}) loses on {' or '.join(fatal)}, which is not shown."
            if self.style == "classic" and any(len(own.fatal) > 1 for own in verdicts):
                yield "Of a row's marks with (!), whichever is ranked highest is fatal."
            return
        if self.columns is not None and (rest := [n for n in self._violated() if n not in names]):
            yield f"Violated, but not shown: {', '.join(rest)}."
        if self.input and _has_other_derivations(rows):
            yield "Violations are those of a form's best derivation; its probability sums them all."

    @property
    def _input(self) -> str:
        return "/" + "-".join(map(run_together, self.input)) + "/" if self.input else self.word

    def _spelt(self, candidate: Candidate) -> str:
        forms = [candidate.form, *(candidate.other_forms or ())]
        return ", ".join(map(run_together, forms) if self.input else forms)

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return fragment([self.table()])


def ranked(
    word: str,
    candidates: Sequence[Candidate],
    ranking: Domination,
    *,
    morphs: Sequence[str] = (),
    style: TableauStyle = "classic",
    columns: Sequence[str] | None = None,
    title: str = "",
    note: str = "",
) -> Tableau:
    """Return a tableau whose winners are those of any total order that the ranking allows.

    With `morphs`, the input and the forms have spaces between their segments. Without, `word` is
    the input, and all are shown as they are. The ranking must name every constraint.
    """
    verdicts = ranking.verdicts([one.violations for one in candidates])
    rows = [replace(one, wins=not own.fatal) for one, own in zip(candidates, verdicts, strict=True)]
    found = Tableau(word, list(morphs), 1, {}, rows, ranking=ranking)
    return replace(found, style=style, columns=columns, title=title, note=note)


def derived(
    model: LexiconModel, words: Sequence[tuple[str, Input, Mapping[Form, float]]]
) -> list[Tableau]:
    """Return the tableau of each word, given its name, its input and its observed shares."""
    names, spell = list(model.grammar.constraints), model.inventory.spell
    weights = dict(zip(names, model.weights.tolist(), strict=True))
    found = model.tableaux([word[1] for word in words], [word[2] for word in words], SIZE)
    tableaux = []
    for (word, given, observed), best in zip(words, found, strict=True):
        candidates = [
            Candidate(
                spell(form),
                dict(zip(names, violations.tolist(), strict=True)),
                0.0 - float(violations @ model.weights),
                chance,
                observed.get(form, 0.0) if observed else None,
            )
            for form, violations, chance, telling in best
            if telling or chance >= LIKELY
        ]
        morphs = list(map(spell, given.morphs))
        tableaux.append(Tableau(word, morphs, given.probability, weights, candidates))
    return tableaux


def listed(data: Tableaux, weights: Floats, chances: Floats, framework: str) -> Iterator[Tableau]:
    """Yield a file's tableaux. `chances` are the outputs', which may have several parses."""
    named = dict(zip(data.constraints, weights.tolist(), strict=True))
    first = np.isin(np.arange(len(data.violations)), data.candidate_starts)
    seen = first & (data.totals[data.input_of] > 0)[data.output_of]
    each: Any = chances[data.output_of]
    each = (
        data.candidate_probabilities(weights)
        if data.parses and framework == "maxent"
        else _where(first, each)
    )
    columns = (
        [
            output if data.morphs or parse in ("", output) else f"{output} ({parse})"
            for output, parse in zip(
                (data.outputs[i] for i in data.output_of.tolist()),
                data.parses or [""] * len(first),
                strict=True,
            )
        ],
        data.violations,
        _where(np.array(framework != "stochastic-ot"), 0.0 - data.violations @ weights),
        list(each),
        _where(seen, data.observed[data.output_of]),
    )
    spans = pairwise(data.starts.tolist())
    every = data.morphs or [[] for _ in data.inputs]
    for word, morphs, (start, end) in zip(data.inputs, every, spans, strict=True):
        candidates = [
            Candidate(form, dict(zip(named, marks.tolist(), strict=True)), *numbers)
            for form, marks, *numbers in zip(*(own[start:end] for own in columns), strict=True)
        ]
        yield Tableau(word, morphs, 1, named, candidates)


def _label(row: int, wins: bool, candidate: Candidate) -> str:
    if wins:
        return f"{WINNER} {letter(row)}"
    return f"{DEFEATED} {letter(row)}" if candidate.intended else letter(row)


def _mark(count: float, asterisks: bool, survivable: float | None, sign: str) -> str:
    """The sign follows the first mark too many."""
    if survivable is None:
        if asterisks:
            return "*" * int(count)
        return f"{count:g}" if count else ""
    if asterisks:
        return "*" * int(survivable + 1) + sign + "*" * int(count - survivable - 1)
    return f"{count:g}{sign}"


def _section(columns: int) -> str:
    return DOUBLE + SOLID * (columns - 1) if columns else ""


def _numbers(rows: Sequence[Candidate]) -> dict[str, list[str]]:
    numbers = {}
    if rows and rows[0].harmony is not None:
        numbers["harmony"] = [f"{row.harmony:.2f}" for row in rows]
    if any(row.probability is not None for row in rows):
        numbers["predicted"] = [
            "" if row.probability is None else probability(row.probability) for row in rows
        ]
    if any(row.observed is not None for row in rows):
        numbers["observed"] = [probability(row.observed) if row.observed else "" for row in rows]
    return numbers


def _where(present: Any, values: Floats) -> list[float | None]:
    return list(np.where(present, values.astype(object), np.array(None)))


def _has_other_derivations(rows: Sequence[Candidate]) -> bool:
    """Whether a reader who works out the probabilities from the harmonies would get others."""
    pairs = [(row.probability, row.harmony or 0) for row in rows if row.probability is not None]
    top, best = max(pairs, default=(0, 0))
    return any(
        abs(chance - (expected := top * exp(harmony - best))) > 0.01 * expected
        for chance, harmony in pairs
    )
