"""What `stress` returns: `StressResult`, made by `findings`."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from textwrap import fill
from typing import Any, NamedTuple

from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.sources import FilePath
from phonolearn.formats.writing import write_file
from phonolearn.jobs.result import ModelResult, result
from phonolearn.jobs.stress.learning import StressAnalysis
from phonolearn.jobs.stress.pool import name_of
from phonolearn.jobs.stress.rules import Contour, Parse, contour_of, spans_of
from phonolearn.jobs.stress.statements import left_open, pattern_of
from phonolearn.models.stress import Marking, StressModel
from phonolearn.notation.library import entries
from phonolearn.notation.tree import Constraint, Symbols
from phonolearn.phonology.feet import with_feet, write_feet
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.stress import at_each_level
from phonolearn.plain import aside
from phonolearn.render.blocks import Block, Records, Table
from phonolearn.render.prose import meaning
from phonolearn.render.text import left_out, plural, plural_or_no, run_together

_SHOWN, _WIDTH, _NEARLY_ALL = 12, 100, 0.95
_UNMARKED = "no secondary stress is marked"


class StressConstraint(NamedTuple):
    name: str
    notation: str
    weight: float
    meaning: str
    induced: bool
    """It is not one of the library's."""


class ParsedWord(NamedTuple):
    form: str
    tokens: float
    weights: str
    """A letter for each syllable: L for light, H for heavy, and S and X above that."""
    predicted: str
    parse: str
    """The grammar's best, with its syllables and any feet."""
    fault: str
    """How the word departs from it, if it does."""


@result
class StressResult(ModelResult):
    title = "Stress"
    model: StressModel = aside()
    segments: list[str] = aside()
    """Those that a grammar file must declare."""
    stressings: list[tuple[str, str]] = aside()
    """Regular words of different weights: each with no stress, and with all of the grammar's."""
    verdict: str
    predictable: bool
    accuracy: float
    """The share of the words of two or more syllables that the grammar gets right."""
    pattern: list[str]
    heavy: list[list[str]]
    """For each grade of weight above light, how its rhymes begin."""
    feet: bool
    marking: Marking
    weights: dict[str, float]
    constraints: list[StressConstraint]
    """The heaviest first."""
    exceptions: list[ParsedWord]
    left_open: list[str]
    words: list[ParsedWord]

    def save_grammar(self, path: FilePath) -> None:
        """Write a grammar file with its weights, which `tableau` can run."""
        grammar = replace(self.model.grammar, weights=self.weights)
        comments = "".join(f"# {line}\n" for line in self.pattern)
        write_file(path, comments + grammar_text(grammar, None, self.segments), self.reading.paths)

    def records(self) -> dict[str, Records]:
        weights = [{"constraint": one.name} | one._asdict() for one in self.constraints]
        for row in weights:
            del row["name"]
        return {"weights": weights, "words": [one._asdict() for one in self.words]}

    def named_constraints(self) -> dict[str, Constraint]:
        return self.model.heaviest_first

    def mappings(self) -> list[tuple[str, str]]:
        return self.stressings

    def blocks(self, *, full: bool) -> list[Block]:
        rows = [[one.name, f"{one.weight:.1f}", one.meaning] for one in self.constraints]
        induced = [one.name for one in self.constraints if one.induced]
        note = "Those in the notation are not from the library." if induced else ""
        wrapped = str if full else partial(fill, width=_WIDTH, subsequent_indent="  ")
        return [
            wrapped(self.verdict),
            "\n".join(map(wrapped, self.pattern)),
            Table("Constraints", ["constraint", "weight", "meaning"], rows, "<><", note)
            if rows
            else "",
            self._examples_table(full) if self.predictable else "",
            self._exceptions_table(full) if self.predictable or full else "",
            "\n".join(["The words leave open:", *(wrapped(f"- {one}") for one in self.left_open)]),
        ]

    def _examples_table(self, full: bool) -> Block:
        kinds: dict[str, list[ParsedWord]] = {}
        for word in self.words:
            if not word.fault and word.weights[1:]:
                kinds.setdefault(word.weights, []).append(word)
        order = sorted(kinds, key=lambda own: (len(own), own.translate({ord("L"): "A"})))
        # An even spread has words of every length.
        shown = order if full else order[:: 1 + max(len(order) - 1, 0) // _SHOWN]
        rows = [
            [run_together(kinds[own][0].form), kinds[own][0].parse, own, f"{len(kinds[own]):,}"]
            for own in shown
        ]
        header = ["word", "feet" if self.feet else "syllables", "weights", "words like it"]
        if not self.heavy:
            header, *rows = [[*row[:2], row[3]] for row in (header, *rows)]
        note = left_out(len(order) - len(shown), "more kind")
        if not self.feet:
            note = f"The grammar needs no feet.\n{note}"
        align = "<" * (len(header) - 1) + ">"
        return Table("Examples", header, rows, align, note) if rows else ""

    def _exceptions_table(self, full: bool) -> Block:
        shown = self.exceptions[: None if full else 2 * _SHOWN]
        rows = [[run_together(w.form), run_together(w.predicted), w.fault] for w in shown]
        title = "Exceptions" if self.predictable else "Words that are not as is likeliest"
        note = left_out(len(self.exceptions) - len(shown), "more word")
        return (
            Table(title, ["word", "by the grammar", "differs in"], rows, "<", note) if rows else ""
        )


def _heaviest_first(found: StressAnalysis) -> list[int]:
    return sorted(range(len(found.weights)), key=lambda k: -found.weights[k])


def model_of(found: StressAnalysis) -> StressModel:
    scale, words = found.view.scale, found.view.words
    order = _heaviest_first(found)
    trees = {one: scale.in_notation(one) for one in (found.constraints[k] for k in order)}
    grammar = Grammar(
        {name_of(one) or str(tree): tree for one, tree in trees.items()},
        GenRules(stress=True, feet=found.feet),
        words.onsets,
        heavy=scale.criteria[0].rhymes if scale.criteria else None,
    )
    inventory = grammar.covered(words.inventory)
    return StressModel(inventory, grammar, None, found.weights[order], found.marking)


def findings(found: StressAnalysis) -> dict[str, Any]:
    """Return the fields of a `StressResult`."""
    model, scale = model_of(found), found.view.scale
    parses = found.parses(found.view.profiles)
    words = _parsed(found, model, parses)
    meanings = {entry.name: entry.meaning for entry in entries()}
    constraints = []
    for (name, tree), k in zip(
        model.grammar.constraints.items(), _heaviest_first(found), strict=True
    ):
        # The library's advice on what else to use would be out of place here.
        said = meanings.get(name, "").partition(" For ")[0] or meaning(found.constraints[k])
        induced = not name_of(found.constraints[k])
        constraints.append(
            StressConstraint(name, str(tree), float(found.weights[k]), said, induced)
        )
    classes = (segment for one in scale.criteria for rhyme in one.rhymes for segment in rhyme)
    named = (
        term for one in classes for term in one.terms + one.unless if isinstance(term, Symbols)
    )
    return {
        "model": model,
        "segments": sorted({*found.view.words.joined, *(s for one in named for s in one.symbols)}),
        "stressings": _stressings(found, words, parses),
        "verdict": _verdict(found, words),
        "predictable": found.is_categorical,
        "accuracy": _accuracy(found, words),
        "pattern": pattern_of(found),
        "heavy": [[" ".join(map(str, rhyme)) for rhyme in one.rhymes] for one in scale.criteria],
        "feet": found.feet,
        "marking": found.marking,
        "weights": model.named_weights,
        "constraints": constraints,
        "exceptions": [word for word in words if word.fault and word.fault != _UNMARKED],
        "left_open": left_open(found),
        "words": words,
    }


def _stresser(inventory: Inventory) -> Callable[[Form, Contour], Form]:
    twins, vowel = at_each_level(inventory).tolist(), inventory.plus("syllabic").tolist()

    def stressed(form: Form, contour: Contour) -> Form:
        levels = iter(contour)
        return tuple([twins[s][next(levels)] if vowel[s] else s for s in form])

    return stressed


def _parsed(found: StressAnalysis, model: StressModel, parses: list[Parse]) -> list[ParsedWord]:
    words, inventory, shown = found.view.words, model.inventory, found.marking.shown
    stressed = _stresser(inventory)
    parsed = []
    for row, (form, parse) in enumerate(zip(words.forms, parses, strict=True)):
        heard, contour = shown(words.contours[row]), contour_of(parse)
        fault = ""
        if heard != shown(contour):
            same = Marking.MAIN.shown(heard) == Marking.MAIN.shown(shown(contour))
            fault = "secondary stress" if same else "main stress"
        footed = with_feet(stressed(form, contour), words.starts[row], spans_of(parse))
        parsed.append(
            ParsedWord(
                inventory.spell(form),
                words.counts[row],
                "".join("LHSX"[grade] for grade in found.view.profiles[row]),
                inventory.spell(stressed(form, shown(contour))),
                write_feet(footed, inventory),
                _UNMARKED if fault and same and found.is_lenient and 2 not in heard else fault,
            )
        )
    return parsed


def _stressings(
    found: StressAnalysis, words: list[ParsedWord], parses: list[Parse]
) -> list[tuple[str, str]]:
    given = found.view.words
    spell, stressed = given.inventory.spell, _stresser(given.inventory)
    rows = sorted({word.weights: row for row, word in enumerate(words) if not word.fault}.values())
    return [
        (spell(given.plain[row]), spell(stressed(given.plain[row], contour_of(parses[row]))))
        for row in rows[:: 1 + len(rows) // (2 * _SHOWN)]
    ]


def _accuracy(found: StressAnalysis, words: list[ParsedWord]) -> float:
    pairs = zip(words, found.view.words.shares, strict=True)
    votes = [(word.fault in ("", _UNMARKED), share) for word, share in pairs if word.weights[1:]]
    return sum(share for right, share in votes if right) / sum(share for _, share in votes)


def _verdict(found: StressAnalysis, words: list[ParsedWord]) -> str:
    faults, given = Counter(word.fault for word in words), found.view.words
    wrong, variants = len(words) - faults[""] - faults[_UNMARKED], Counter(given.plain)
    opening, accuracy = plural(len(variants), "word"), _accuracy(found, words)
    dropped = found.marking is Marking.MAIN and any(2 in own for own in given.contours)
    if not found.is_categorical:
        varying = sum(n > 1 for n in variants.values())
        state = "is not predictable from the syllables alone"
        if 2 * varying >= wrong:
            state = f"varies in {varying:,} of them"
        elif found.beyond:
            state = f"follows a rule that no constraints were found to give ({found.beyond[:-1]})"
        return (
            f"{opening}. Stress {state}: the grammar gives probabilities, and its likeliest form "
            f"is right in {accuracy:.0%} of cases."
        )
    text = f"{opening}. {'Main stress' if dropped else 'Stress'} is "
    text += "mostly " * (accuracy < _NEARLY_ALL and wrong > 2) + "predictable, with "
    text += f"{plural_or_no(wrong, 'exception')}."
    if dropped:
        text += " No rule was found for secondary stress, which the grammar leaves out."
    if faults[_UNMARKED]:
        text += f" Secondary stress is taken to be unmarked in {plural(faults[_UNMARKED], 'word')}."
    return text
