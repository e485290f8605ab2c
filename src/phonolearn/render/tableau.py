"""One input's best candidates, with their violations: `Tableau`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp
from typing import Any

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.models.lexicon import Input, LexiconModel
from phonolearn.phonology.inventory import Form
from phonolearn.plain import plain
from phonolearn.render.blocks import WINNER, Records, Table
from phonolearn.render.latex import tabular
from phonolearn.render.markup import fragment
from phonolearn.render.text import probability, run_together

SIZE = 6


@dataclass(frozen=True)
class Candidate:
    form: str
    violations: dict[str, float]
    harmony: float | None
    """Ranked constraints give none."""
    probability: float | None
    """Under noise only an output has one, so it stands with its first parse."""
    observed: float | None
    """Its share of the word's tokens, if the word is in the data."""


@dataclass(frozen=True, repr=False)
class Tableau:
    word: str
    input: list[str]
    """The underlying form of each morpheme. A listed tableau has only its `word`."""
    input_probability: float
    weights: dict[str, float]
    candidates: list[Candidate]

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = plain(self)
        return found

    def to_latex(self) -> str:
        return tabular(self.table())

    def records(self) -> Records:
        given = {"word": self.word, "input": self._input} if self.input else {"input": self.word}
        rows = []
        for one in self.candidates:
            row = given | {"candidate": self._spelt(one), "harmony": one.harmony}
            row |= {"probability": one.probability, "observed": one.observed}
            marks = {f"{name}′" if name in row else name: n for name, n in one.violations.items()}
            rows.append(row | marks)
        return rows

    def table(self) -> Table:
        rows = self.candidates
        # A constraint that no candidate violates would only widen the table.
        names = [name for name in self.weights if any(row.violations[name] for row in rows)]
        if self.input or rows[0].harmony is None:
            names.sort(key=lambda name: -self.weights[name])
        numbers = {}
        if rows[0].harmony is not None:
            numbers["harmony"] = [f"{row.harmony:.2f}" for row in rows]
        numbers["predicted"] = [
            "" if row.probability is None else probability(row.probability) for row in rows
        ]
        if any(row.observed is not None for row in rows):
            numbers["observed"] = [
                probability(row.observed) if row.observed else "" for row in rows
            ]
        best = max(row.probability or 0 for row in rows) * (1 - 1e-9)
        lines = [
            [
                WINNER if (row.probability or 0) >= best else "",
                self._spelt(row),
                *[f"{count:g}" if (count := row.violations[name]) else "" for name in names],
                *cells,
            ]
            for row, cells in zip(rows, zip(*numbers.values(), strict=True), strict=True)
        ]
        title = f"Tableau for {self.word}"
        if self.input_probability < 1:
            title += f", from its input with probability {probability(self.input_probability)}"
        note = "Violations are those of a form's best derivation; its probability sums them all."
        return Table(
            title,
            ["", self._input, *names, *numbers],
            lines,
            "<<>",
            note if self.input and _has_other_derivations(rows) else "",
            ["", "", *(f"{self.weights[name]:.2f}" for name in names), *[""] * len(numbers)],
        )

    @property
    def _input(self) -> str:
        return "/" + "-".join(map(run_together, self.input)) + "/" if self.input else self.word

    def _spelt(self, candidate: Candidate) -> str:
        return run_together(candidate.form) if self.input else candidate.form

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return fragment([self.table()])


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
            for form, violations, chance in best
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
            output if parse in ("", output) else f"{output} ({parse})"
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
    for word, (start, end) in zip(data.inputs, pairwise(data.starts.tolist()), strict=True):
        candidates = [
            Candidate(form, dict(zip(named, marks.tolist(), strict=True)), *numbers)
            for form, marks, *numbers in zip(*(own[start:end] for own in columns), strict=True)
        ]
        yield Tableau(word, [], 1, named, candidates)


def _where(present: Any, values: Floats) -> list[float | None]:
    return list(np.where(present, values.astype(object), np.array(None)))


def _has_other_derivations(rows: Sequence[Candidate]) -> bool:
    """Whether a reader who works out the probabilities from the harmonies would get others."""
    (top, best), *others = ((row.probability or 0, row.harmony or 0) for row in rows)
    return any(
        abs(chance - (expected := top * exp(harmony - best))) > 0.01 * expected
        for chance, harmony in others
    )
