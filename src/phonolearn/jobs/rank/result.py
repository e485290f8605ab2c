"""What `rank` returns: `RankResult`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar

from phonolearn import jobs
from phonolearn.errors import InputError, some
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.models import write_model
from phonolearn.formats.sources import FilePath
from phonolearn.formats.writing import write_file
from phonolearn.jobs.rank.conditions import Dominance, joined, least_weights_note
from phonolearn.jobs.rank.display import comparative, generated, mini_tableaux, ranked_tableaux
from phonolearn.jobs.rank.findings import (
    CHOICES_TOLD,
    Argument,
    Conflict,
    Parsed,
    Remedy,
    Unobserved,
    Variant,
    WinnerLoser,
)
from phonolearn.jobs.rank.problem import RankingProblem
from phonolearn.jobs.result import Result, result
from phonolearn.models.tableaux import TableauModel
from phonolearn.notation.rankings import Ranking
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside, key
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.diagram import MAX_DRAWN, hasse
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import MAX_LINES, left_out, probability
from phonolearn.render.verdicts import Domination

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NO_GRAMMAR = (
    "listed tableaux do not define their constraints, so there is no grammar file to write.\n"
    "Use --save, or rank a table of inputs and outputs with --grammar."
)
_STRATUM_GAP, _NOISE = 100.0, 2.0
_METHODS = {
    "none": "Recursive Constraint Demotion",
    "bcd": "Biased Constraint Demotion",
    "lfcd": "Low Faithfulness Constraint Demotion",
}


@result
class RankResult(Result):
    title = "Ranking"
    figure_title = "Hasse diagram"
    hidden: ClassVar[str] = "hidden parses"
    """What the winners may have to choose among."""
    preamble: ClassVar[str] = ""
    """The start of a saved grammar."""
    consistent: bool
    """Whether some strict ranking gives every observed output."""
    strata: list[list[str]]
    arguments: list[Argument]
    fixed: list[Dominance]
    faithfulness: list[str]
    unnecessary: list[str]
    """Any one of these could be left out."""
    removable_together: list[str]
    weights: dict[str, float] | None
    """The least that give each winner a margin of 1, if any do."""
    weights_settled: bool
    """False if there may be weights that were too large or too hard to find."""
    parses: list[Parsed]
    ties: list[WinnerLoser]
    variation: list[Variant]
    unobserved: list[Unobserved]
    bounded: list[WinnerLoser]
    conflict: Conflict | None
    remedies: list[Remedy] | None
    """None if none were sought."""
    problem: RankingProblem = aside()

    @key
    def basis(self) -> list[Dominance]:
        return [argument.ranking for argument in self.arguments]

    @property
    def has_grammar(self) -> bool:
        return self.weights is not None if self.settings["framework"] == "hg" else self.consistent

    @property
    def _weights_in_use(self) -> dict[str, float] | None:
        return self.weights if self.settings["framework"] == "hg" else None

    def _check_grammar(self) -> None:
        if not self.has_grammar:
            raise InputError("no grammar gives these winners, so there is none to use or save.")

    @property
    def model(self) -> TableauModel:
        """Strata are far apart, so the noise only orders the constraints within each at random."""
        self._check_grammar()
        data, setting = self.problem.data, self.problem.setting
        if weights := self._weights_in_use:
            model = TableauModel("hg", weights, data.abbreviations)
        else:
            height = {name: i for i, own in enumerate(reversed(self.strata), 1) for name in own}
            values = {name: _STRATUM_GAP * height[name] for name in data.constraints}
            model = TableauModel("stochastic-ot", values, data.abbreviations, _NOISE)
        return setting.generating(model) if setting else model

    def _strict(self) -> Ranking:
        return Ranking((tuple(map(tuple, self.strata)),))

    def save(self, path: FilePath) -> None:
        """Write a model that `predict` can read."""
        write_model(path, self.model, self.settings, self.reading.paths)

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file with the strata or the weights, for `tableau`."""
        self._check_grammar()
        setting, weights = self.problem.setting, self._weights_in_use
        if setting is None:
            raise InputError(NO_GRAMMAR)
        ranking = Ranking() if weights else self._strict()
        grammar = replace(setting.grammar, ranking=ranking, weights=weights)
        # A grammar that assigns stress makes the stressed vowels for itself.
        made = setting.inventory.plus("stress") & grammar.assigns_stress
        text = grammar_text(grammar, None, list(compress(setting.inventory.symbols, ~made)))
        write_file(path, self.preamble + text, self.reading.paths)

    def predict(self, items: Any, **options: Any) -> Any:
        """Apply the grammar to new items, with the options of `phonolearn.predict`."""
        return jobs.function("predict")(self, items, **options)

    def blocks(self, *, full: bool) -> list[Block]:
        tables = [self._strata(), self._arguments(), *self._failures(), *self._cautions()]
        tables.append(self._constraints())
        blocks: list[Block] = ["\n".join(self._summary())]
        for table in tables:
            if len(table.rows) > MAX_LINES and not full:
                note = left_out(len(table.rows) - MAX_LINES, "row") + "\n" + table.note
                blocks.append(replace(table, rows=table.rows[:MAX_LINES], note=note.strip()))
            elif table.rows:
                blocks.append(table)
        if full and (pairs := self._cited()):
            blocks.append(comparative("Comparative tableau", self.problem, pairs, self._ranking()))
        if full:
            for argument in self.arguments[:MAX_LINES]:
                blocks += mini_tableaux(self.problem, argument, self._ranking())
        return blocks

    def sketch(self) -> str:
        return hasse(list(self._ranking().above), self.basis).sketch()

    def _cited(self) -> list[WinnerLoser]:
        if self.conflict:
            return self.conflict.pairs
        return [pair for argument in self.arguments for pair in argument.pairs]

    def _ranking(self) -> Domination:
        return Domination.of_strata(self.strata or [self.problem.data.constraints])

    def all_tableaux(self) -> Iterable[Tableau]:
        if not self.has_grammar:
            return ()
        cited = {one for pair in (*self._cited(), *self.ties) for one in pair.candidates}
        if self.problem.setting:
            return generated(self.problem, self._strict(), self._weights_in_use, cited)
        return ranked_tableaux(self.problem, self._ranking(), self._weights_in_use, cited)

    def shown_tableaux(self, *, full: bool) -> Iterable[Tableau]:
        return self.all_tableaux() if full else ()

    def named_constraints(self) -> dict[str, Constraint]:
        trees = self.problem.setting.grammar.constraints if self.problem.setting else {}
        return {name: trees[name] for name in self._ranking().above if trees}

    def figure(self) -> "Figure | None":
        """Return the Hasse diagram of the basis."""
        names = list(self._ranking().above)
        if not self.consistent or len(names) > MAX_DRAWN:
            return None
        return hasse(names, self.basis).figure()

    def _spelt(self, label: str) -> str:
        return self.problem.spelt(label)

    def _cells(self, pair: WinnerLoser) -> list[str]:
        return [pair.input, self._spelt(pair.winner), self._spelt(pair.loser)]

    def _summary(self) -> Iterator[str]:
        if not self.consistent:
            yield from self._why_not()
        elif self.ties:
            yield "A ranking works, but for ties that no ranking can break."
        elif not self.arguments:
            yield "Every ranking works, so the data rank nothing."
        else:
            yield "A ranking works."
        if not self.weights_settled and self.settings["framework"] != "serial":
            yield "Weights are not given, since they would be too large or too hard to find."
        if self.fixed:
            yield f"Fixed in advance: {joined(self.fixed)}."
        if self.consistent and self.settings["bias"] != "none":
            yield f"Kept low, as faithfulness: {some(self.faithfulness, 30)}."
        if not all(argument.certain for argument in self.arguments):
            yield f"Other {self.hidden} work too, with rankings that this basis leaves out."

    def _varying(self) -> Iterator[str]:
        inputs = list(dict.fromkeys(own.input for own in self.variation))
        yield f"No one ranking works, since outputs vary: {some(inputs)}."
        yield "Add --commonest to rank for the commonest outputs, or model the rates with fit."

    def _why_not(self) -> Iterator[str]:
        pairs, fixed, _ = self.conflict or Conflict([], [], False)
        spelt = self._spelt
        if self.variation:
            yield from self._varying()
        elif self.bounded:
            word, winner, loser = self._cells(self.bounded[0])
            yield (
                f"No ranking works. For {word}, {loser} harmonically bounds the winner {winner}: "
                f"it is better on {some(self.bounded[0].L)}, and worse on nothing."
            )
        elif len({own.candidates[0] for own in pairs}) == 1 and not fixed:
            yield (
                f"No ranking works. For {pairs[0].input}, the winner {spelt(pairs[0].winner)} is "
                f"collectively bounded by {some(spelt(own.loser) for own in pairs)}."
            )
        else:
            yield "No ranking works, since the winners ask for rankings that conflict."
        if self.weights is None and self.weights_settled:
            yield "Nor do any weights."
        elif self.weights is not None:
            yield "Weights do: Harmonic Grammar gives every winner."
        if self.remedies == []:
            yield "No constraint was found that mends it."
        elif self.remedies is None and not self.variation:
            yield "No constraints are proposed, since the labels are not all transcriptions."

    def _strata(self) -> Table:
        rows = [[str(number), ", ".join(own)] for number, own in enumerate(self.strata, 1)]
        note = "Any order within a stratum works. Only the rankings below are needed."
        title = f"Strata, by {_METHODS[self.settings['bias']]}"
        return Table(title, ["", "constraints"], rows, "><", note if self.arguments else "")

    def _arguments(self) -> Table:
        rows, notes = [], dict[str, None]()
        for argument in self.arguments:
            ranking, lines = str(argument.ranking), [self._cells(own) for own in argument.pairs]
            if argument.fixed:
                lines.append(["(fixed)", "", ""])
            if not argument.certain:
                ranking += " ?"
                notes[f"? marks a ranking that other {self.hidden} could do without."] = None
            for cells, own in zip(lines, argument.pairs, strict=False):
                if set(own.W) - set(argument.ranking.W):
                    cells[-1] += " †"
                    notes["† This pair has other Ws, but the other pairs rank them too low."] = None
            rows += [[ranking, *lines[0]], *(["", *cells] for cells in lines[1:])]
        header = ["ranking", "input", "winner", "loser"]
        return Table("Ranking arguments (the skeletal basis)", header, rows, "<", "\n".join(notes))

    def _failures(self) -> Iterator[Table]:
        if self.conflict and not self.bounded:
            rows = [[*self._cells(own), _needs(own)] for own in self.conflict.pairs]
            rows += [["(fixed)", "", "", str(own)] for own in self.conflict.fixed]
            title = "A smallest conflict" if self.conflict.smallest else "A conflict"
            note = ""
            if self.problem.data.is_hidden and not self.conflict.smallest:
                note = f"Each choice of parses has a conflict; at most {CHOICES_TOLD} are shown."
            yield Table(title, ["input", "winner", "loser", "needs"], rows, "<", note)
        rows = [[*self._cells(own), ", ".join(own.L)] for own in self.bounded]
        yield Table("Bounded winners", ["input", "winner", "bounded by", "on"], rows, "<")
        rows = [
            [word, self._spelt(form), probability(share), "yes" if possible else "no"]
            for word, form, share, possible in self.variation
        ]
        note = (
            "A variant is possible if some ranking gives it with all the outputs that do not vary."
        )
        yield Table("Variation", ["input", "output", "share", "possible"], rows, "<<><", note)
        rows = [
            [" + ".join(own.names), " + ".join(own.notation), own.source, joined(own.rankings)]
            for own in self.remedies or []
        ]
        note = "Each row was checked: with it, some ranking gives every winner."
        yield Table(
            "Constraints that would mend it", ["add", "notation", "from", "with"], rows, "<", note
        )

    def _cautions(self) -> Iterator[Table]:
        spelt = self._spelt
        note = "These have the same violations, so both win. Add a constraint that parts them."
        yield Table(
            "Ties", ["input", "winner", "loser"], list(map(self._cells, self.ties)), "<", note
        )
        rows = [[own.input, " or ".join(map(spelt, own.possible))] for own in self.unobserved]
        note = "They play no part in the ranking."
        yield Table("Inputs with no winner", ["input", "the data allow"], rows, "<", note)
        rows = [[word, spelt(form), parse] for word, form, parse in self.parses]
        if self.problem.setting and not self.problem.setting.grammar.has_feet:
            note = "Each of these outputs could win by more than one derivation."
            yield Table("Derivations", ["input", "output", "the winner violates"], rows, "<", note)
        else:
            yield Table("Hidden parses", ["input", "output", "winning parse"], rows, "<")

    def _constraints(self) -> Table:
        records, notes = self.records()["constraints"], []
        columns = {"constraint": [row["constraint"] for row in records]}
        if self.consistent:
            columns["necessary"] = ["yes" if row["necessary"] else "no" for row in records]
        if len(self.unnecessary) > len(self.removable_together):
            notes.append("The unnecessary ones cannot all be left out at once.")
            notes.append(f"These can: {some(self.removable_together, 30)}.")
        elif len(self.unnecessary) > 1:
            notes.append("The unnecessary ones can all be left out at once.")
        if self.unnecessary and self.problem.setting:
            notes.append("That is for these inputs, and with GEN as it is now.")
        if self.weights is not None:
            columns["weight"] = [f"{row['weight']:g}" for row in records]
            notes.append(least_weights_note(generated=self.problem.setting is not None))
        rows = list(zip(*columns.values(), strict=True)) if len(columns) > 1 else []
        return Table("Constraints", list(columns), rows, "<>", "\n".join(notes))

    def records(self) -> dict[str, Records]:
        stratum = {name: i for i, own in enumerate(self.strata, 1) for name in own}
        pairs = self.conflict.pairs if self.conflict else []
        return {
            "constraints": [
                {
                    "constraint": name,
                    "stratum": stratum.get(name),
                    "faithfulness": name in self.faithfulness,
                    "necessary": name not in self.unnecessary if self.consistent else None,
                    "weight": self.weights[name] if self.weights else None,
                }
                for name in stratum or self.problem.data.constraints
            ],
            "arguments": [
                {"ranking": str(argument.ranking), "certain": argument.certain} | _record(own)
                for argument in self.arguments
                for own in [*argument.pairs] or (None,)
            ],
            "conflict": list(map(_record, pairs)),
        }


def _needs(pair: WinnerLoser) -> str:
    return str(Dominance(pair.W, pair.L)) if pair.W else "the winner is bounded"


def _record(pair: WinnerLoser | None) -> dict[str, Any]:
    cells = (
        [pair.input, pair.winner, pair.loser, ", ".join(pair.W), ", ".join(pair.L)]
        if pair
        else [None] * 5
    )
    return dict(zip(["input", "winner", "loser", "W", "L"], cells, strict=True))
