"""`tableau`: evaluate inputs against every candidate, under a ranking or weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from phonolearn.errors import InputError, located, some
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.mappings import split_pair
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.tableau.building import Rows, by_ranking, by_weights, in_words, winning_forms
from phonolearn.jobs.tableau.footings import check_has_feet
from phonolearn.jobs.tableau.result import Evaluation
from phonolearn.jobs.tableau.serial import serially
from phonolearn.jobs.tableau.setting import Setting, read_strata
from phonolearn.jobs.tableau.steps import Worked
from phonolearn.jobs.tableau.strata import by_strata
from phonolearn.notation.rankings import Ranking, parse_ranking
from phonolearn.render.tableau import Tableau, TableauStyle
from phonolearn.render.text import plural


@command(outputs.REPORT, outputs.tables("derivations", "tableaux"), full="Show every tableau.")
def tableau(
    inputs: Annotated[
        Source, Option("A list of underlying forms; or a table with columns input and output.")
    ],
    *,
    grammar: Annotated[GrammarSource, Option("A grammar file, with a ranking or weights.")],
    ranking: Annotated[
        str | Sequence[str],
        Option('A ranking in place of the grammar\'s, as in "Onset, Max >> Dep".', many=True),
    ] = (),
    framework: Annotated[
        Literal["parallel", "serial"],
        Option("Make all changes at once; or one at each step, as in Harmonic Serialism."),
    ] = "parallel",
    candidate: Annotated[
        str | Sequence[str], Option('A candidate to show too, as in "pat -> pata".', many=True)
    ] = (),
    rows: Annotated[
        Rows,
        Option(
            "Beside the winners and your own candidates: the faithful one and those that one "
            "constraint rules out; all that could ever win; no others; or, if serial, all."
        ),
    ] = "telling",
    columns: Annotated[
        str | Sequence[str],
        Option("The constraints to show, with commas; by default, the violated ones.", many=True),
    ] = (),
    style: Annotated[TableauStyle, Option("Marks with ! and shading, or W and L.")] = "classic",
    feet: options.Feet = False,
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    progress: options.Progress = None,
) -> Evaluation:
    """Find each input's winners among all that GEN makes, and set them out with their rivals.

    Under a partial ranking, a candidate wins if some total ranking that fits makes it the best.
    Under weights, the most harmonic wins, and each has its MaxEnt probability. A serial
    derivation has a tableau for each step, and a grammar with strata one for each stratum.
    """
    reader = Reader(options.monitor_of(progress), roles, encoding, skip_bad_rows, acute, digits)
    own = [split_pair(text, "--candidate") for text in candidate]
    strata = read_strata(reader, inputs, grammar, features, own, serial=framework == "serial")
    constraints = {n: tree for one in strata for n, tree in one.grammar.constraints.items()}
    shown, setting = _columns(columns, list(constraints)), strata[0]
    is_stratal = bool(strata[1:] or setting.processes)
    if rows == "all" and framework != "serial":
        raise InputError(
            "there are too many candidates to show them all.\n"
            "Use --rows contenders; --rows all is for --framework serial."
        )
    if is_stratal and (ranking or framework == "serial"):
        raise InputError(
            f"{setting.grammar_name} has strata or processes, and "
            f"{'--ranking' if ranking else '--framework serial'} is for one set of constraints.\n"
            "Leave it out, or list only constraints."
        )
    if feet:
        check_has_feet(max(strata, key=lambda one: one.grammar.has_feet))
    order, weights = Ranking(), None
    if is_stratal:
        found, how = by_strata(reader, strata, rows, feet=feet)
    else:
        with located("--ranking"):
            order = parse_ranking(ranking, list(constraints)) or setting.grammar.ranking
        weights = None if order else setting.grammar.weights
        if setting.grammar.ranking and setting.grammar.weights and not ranking:
            reader.note("The grammar has both a ranking and weights. The ranking is used.")
        how = in_words(order, weights, list(constraints), serial=framework == "serial")
        evaluate = serially if framework == "serial" else _at_once
        found = evaluate(reader, setting, weights or order, rows, feet=feet)
    words = [one.name for one in setting.given]
    return Evaluation(
        settings={"framework": framework, "rows": rows, "style": style},
        reading=reader.reading,
        ranking=None if is_stratal or weights else order.lines,
        weights=weights,
        winners=found.winners,
        tableaux=[replace(one, style=style, columns=_among(shown, one)) for one in found.tableaux],
        derivations=found.derivations,
        words=words,
        summary="\n".join([*how, *found.notes, *_outcome(setting, found)]),
        constraints=constraints,
    )


def _at_once(
    reader: Reader,
    setting: Setting,
    grammar: Ranking | dict[str, float],
    rows: Rows,
    *,
    feet: bool,
) -> Worked:
    if isinstance(grammar, Ranking):
        found = list(by_ranking(reader, setting, grammar, rows, feet=feet))
    else:
        found = list(by_weights(reader, setting, grammar, rows, feet=feet))
    missed = [t.word for t in found if any(c.intended and not c.wins for c in t.candidates)]
    return Worked(found, list(map(winning_forms, found)), missed)


def _among(shown: list[str] | None, one: Tableau) -> list[str] | None:
    """Each stratum has its own constraints."""
    return shown and [name for name in shown if name in one.candidates[0].violations]


def _columns(given: Sequence[str], names: list[str]) -> list[str] | None:
    if list(given) == ["all"] and "all" not in names:
        return names
    with located("--columns"):
        return parse_ranking(given, names).names or None


def _outcome(setting: Setting, found: Worked) -> list[str]:
    lines, pairs = [], zip(setting.given, found.winners, strict=True)
    if tied := [one.name for one, own in pairs if len(own) > 1]:
        lines.append(f"More than one form wins for {plural(len(tied), 'input')}: {some(tied)}.")
    if wrong := found.missed:
        lines.append(f"An observed output loses for {plural(len(wrong), 'input')}: {some(wrong)}.")
    elif any(any(one.counts.values()) for one in setting.given):
        lines.append("Every observed output wins.")
    return lines
