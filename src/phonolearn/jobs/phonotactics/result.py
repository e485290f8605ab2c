"""What `phonotactics` returns: `PhonotacticsResult`."""

from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.sources import FilePath
from phonolearn.formats.writing import write_file
from phonolearn.jobs.phonotactics.counts import TokenCounting
from phonolearn.jobs.phonotactics.held_out import HeldOutScore
from phonolearn.jobs.phonotactics.resampling import RESAMPLES
from phonolearn.jobs.phonotactics.wording import is_lone, spelt_out
from phonolearn.jobs.phonotactics.work import Pair
from phonolearn.jobs.result import ModelResult, result
from phonolearn.models.notated import PhonotacticModel
from phonolearn.notation.tree import Constraint
from phonolearn.plain import aside
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.tableau import Tableau
from phonolearn.render.text import left_out, plural, printable, run_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXAMPLES = 3
_MAIN, _LEAST_WORK, _MINOR, _PAIRS, _RECURS = 8, 0.01, 12, 6, 0.8


class Generalisation(NamedTuple):
    name: str
    notation: str
    weight: float
    observed: float
    expected: float
    """Its violations in as many words of the model's."""
    expected_without: float
    """The same with its weight at 0: the E of O/E."""
    work: float
    """Its share of all that the model gains over chance, in log likelihood."""
    recurrence: float | None
    """The share of resamples of the words in which it is found again; None if it was given."""
    meaning: str
    segments: dict[str, list[str]]
    """The members of each of its classes."""
    exceptions: list[str]
    """Some real words that violate it."""
    penalises: list[str]
    """Some strings that would be likely but for it."""


class Leanings(NamedTuple):
    work: float
    pairs: list[Pair]
    """Those that the constraints alone would get most wrong."""


@result
class PhonotacticsResult(ModelResult):
    title = "Phonotactic grammar"
    model: PhonotacticModel = aside()
    forced_choices: list[Tableau] = aside()
    """For each constraint: a real word, and samples that the constraint penalises."""
    weights: dict[str, float]
    objective: float
    log_likelihood: float
    """That of the words, their lengths included."""
    converged: bool
    exact: bool
    """Whether the sums over strings are exact, and not sampled."""
    held_out: HeldOutScore | None
    counts: TokenCounting
    constraints: list[Generalisation]
    """The user's first, and then in the order that they were found."""
    tendencies: Leanings | None

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file, to edit and pass back as `grammar`."""
        write_file(path, grammar_text(self.model.grammar, self.model.prior, []), self.reading.paths)

    def records(self) -> dict[str, Records]:
        weights = [
            {"constraint": one.name} | dict(zip(one._fields[1:8], one[1:], strict=False))
            for one in self.constraints
        ]
        pairs = [pair._asdict() for pair in self.tendencies.pairs] if self.tendencies else []
        return {"weights": weights, "tendencies": pairs}

    def named_constraints(self) -> dict[str, Constraint]:
        return {one.name: self.model.grammar.constraints[one.name] for one in self._by_work}

    def all_tableaux(self) -> list[Tableau]:
        return self.forced_choices

    def figure(self) -> "Figure":
        from phonolearn.render.plots import Scatter, weights_figure

        x = [abs(one.expected_without) for one in self.constraints]
        y = [abs(one.observed) for one in self.constraints]
        scatter = Scatter("Violations", "expected without the constraint", "observed", x, y, "log")
        return weights_figure(self.weights, scatter)

    def blocks(self, *, full: bool) -> list[Block]:
        ranked, trees = self._by_work, self.model.grammar.constraints
        # That some sounds are rare does much for the likelihood, but says nothing of their order.
        telling = (one for one in ranked if not (is_lone(trees[one.name]) and one.exceptions))
        main = [one for one in telling if one.work >= _LEAST_WORK][:_MAIN]
        minor = [one for one in ranked if one not in main]
        parts = [self._summary(), self._division(main, minor), *map(self._in_words, main, count(1))]
        # Someone who has written a grammar wants to see all of it.
        if full or any(one.recurrence is None for one in ranked):
            order = "The main generalisations come first." if main and minor else ""
            table = _weights("Weights", [*main, *minor], full, order)
        else:
            rest = left_out(len(minor) - _MINOR, "minor constraint")
            table = _weights("Minor constraints", minor[:_MINOR], full, rest)
        return ["\n\n".join(parts), table, self._tendencies(full), self._classes() if full else ""]

    @cached_property
    def _by_work(self) -> list[Generalisation]:
        return sorted(self.constraints, key=lambda one: -one.work)

    def _division(self, main: list[Generalisation], minor: list[Generalisation]) -> str:
        if not self.constraints:
            return "No constraint is worth its cost on these words."
        parts = [
            f"{_percent(sum(one.work for one in own))} from {plural(len(own), noun)}"
            for own, noun in [(main, "main generalisation"), (minor, "minor constraint")]
            if own
        ]
        if self.tendencies:
            parts.append(f"{_percent(self.tendencies.work)} from tendencies")
        text = f"The work, which is the model's gain over chance: {', '.join(parts)}."
        if any(one.recurrence is not None for one in self.constraints):
            text += (
                f"\nA constraint recurs if it is found again in {_RECURS * RESAMPLES:.0f} or more "
                f"of {RESAMPLES} random halves of the words."
            )
        return text

    def _in_words(self, one: Generalisation, number: int) -> str:
        facts = [f"{_percent(one.work)} of the work", f"weight {one.weight:.2f}"]
        if one.recurrence is not None:
            facts.append("recurs" if one.recurrence >= _RECURS else "does not recur")
        seen, expected = "never violate it", f"{_about(one.expected_without)} would be expected"
        if one.exceptions:
            seen = f"violate it {plural(round(one.observed), 'time')} ({_forms(one.exceptions, 2)})"
        if one.penalises:
            expected += f" ({_forms(one.penalises, 2)})"
        classes = spelt_out(self.model.grammar.constraints[one.name], self.model.inventory)
        lines = [
            f"{number}. {_label(one)}   ({', '.join(facts)})",
            one.meaning,
            *(f"{name} = {' '.join(own)}" for name, own in classes.items()),
            f"The words {seen}, where {expected}.",
        ]
        return "\n   ".join(map(printable, lines))

    def _tendencies(self, full: bool) -> Block:
        if not self.tendencies or not self.tendencies.pairs:
            return ""
        rows = [
            [pair, "favoured" if seen > due else "avoided", f"{seen:,.0f}", _about(due)]
            for pair, seen, due in self.tendencies.pairs[: None if full else _PAIRS]
        ]
        note = (
            "Every pair of segments has a small weight, and these gain most by it.\n"
            "Expected is the count with no tendencies. # is an edge, _ one vowel, … any consonants."
        )
        return Table("Tendencies", ["pair", "is", "observed", "expected"], rows, "<<>", note)

    def _classes(self) -> Block:
        trees = self.model.grammar.constraints.values()
        listed = (spelt_out(tree, self.model.inventory) for tree in trees)
        rows = {(name, " ".join(own)) for classes in listed for name, own in classes.items()}
        return Table("Classes", ["class", "segments"], sorted(rows), "<") if rows else ""

    def _summary(self) -> str:
        counts, stimuli = self.model.counts, self.model.stimuli
        total = sum(counts.values())
        over = f"{len(stimuli):,} stimuli" if stimuli else "all strings"
        text = (
            f"{plural(len(counts), 'word')}, "
            f"{plural(len(self.model.inventory), 'segment')}, "
            f"{plural(len(self.weights), 'constraint')}. Log likelihood "
            f"{self.log_likelihood:,.1f}, "
            f"{self.log_likelihood / total:.3f} a word.\nSums over {over} are "
            f"{'exact' if self.exact else 'sampled'}."
        )
        if not self.converged:
            text += " Not converged."
        if not self.counts.tokens == total == len(counts):
            text += f"\n{self.counts}"
        if self.held_out:
            text += f"\n{self.held_out}"
        return text


def _weights(title: str, shown: list[Generalisation], full: bool, remark: str) -> Block:
    most = EXAMPLES if full else 1
    rows = [
        [
            *(_label(one), f"{one.weight:.2f}", f"{one.observed:,.0f}"),
            *(_about(one.expected_without), f"{one.work:z.1%}"),
            "" if one.recurrence is None else "yes" if one.recurrence >= _RECURS else "no",
            *(_forms(own, most) for own in (one.penalises, one.exceptions)),
        ]
        for one in shown
    ]
    header = "constraint", "weight", "observed", "expected", "work", "recurs", "penalises"
    note = f"{remark}\nExpected is the count if this one constraint had no weight.".lstrip()
    return Table(title, [*header, "real words"], rows, "<>>>><", note) if rows else ""


def _label(one: Generalisation) -> str:
    return one.name if one.name == one.notation else f"{one.name} = {one.notation}"


def _forms(forms: list[str], most: int) -> str:
    return ", ".join(map(run_together, forms[:most]))


def _percent(share: float) -> str:
    return f"{share:z.0%}"


def _about(number: float) -> str:
    """Where sums are sampled, a third figure would be noise."""
    return f"{float(f'{number:.2g}'):,.0f}"
