"""`tableau`: evaluate inputs against every candidate, under a ranking or weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from phonolearn.errors import located, some
from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.mappings import split_pair
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.tableau.building import Rows, by_ranking, by_weights
from phonolearn.jobs.tableau.result import Evaluation
from phonolearn.jobs.tableau.setting import read_setting
from phonolearn.notation.rankings import Ranking, parse_ranking
from phonolearn.render.tableau import Tableau, TableauStyle
from phonolearn.render.text import plural


@command(outputs.REPORT, outputs.tables("tableaux"), full="Show every tableau.")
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
    candidate: Annotated[
        str | Sequence[str], Option('A candidate to show too, as in "pat -> pata".', many=True)
    ] = (),
    rows: Annotated[
        Rows,
        Option(
            "Beside the winners and your own candidates: the faithful one and those that one "
            "constraint rules out; all that could ever win; or no others."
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
    Under weights, the most harmonic wins, and each has its MaxEnt probability.
    """
    reader = Reader(options.monitor_of(progress), roles, encoding, skip_bad_rows, acute, digits)
    own = [split_pair(text, "--candidate") for text in candidate]
    setting = read_setting(reader, inputs, grammar, features, candidates=own)
    built, names = setting.grammar, list(setting.grammar.constraints)
    with located("--ranking"):
        order = parse_ranking(ranking, names) or built.ranking
    shown = _columns(columns, names)
    weights = None if order else built.weights
    if built.ranking and built.weights and not ranking:
        reader.note("The grammar has both a ranking and weights. The ranking is used.")
    if weights is None:
        found = list(by_ranking(reader, setting, order, rows, feet=feet))
    else:
        found = list(by_weights(reader, setting, weights, rows, feet=feet))
    found = [replace(one, style=style, columns=shown) for one in found]
    return Evaluation(
        settings={"rows": rows, "style": style},
        reading=reader.reading,
        ranking=order.lines if weights is None else None,
        weights=weights,
        winners=list(map(_winning_forms, found)),
        tableaux=found,
        summary="\n".join([*_how(order, weights, names), *_outcome(found)]),
        constraints=built.constraints,
    )


def _columns(given: Sequence[str], names: list[str]) -> list[str] | None:
    if list(given) == ["all"] and "all" not in names:
        return names
    with located("--columns"):
        return parse_ranking(given, names).names or None


def _winning_forms(one: Tableau) -> list[str]:
    winners = (row for row in one.candidates if row.wins)
    return list(dict.fromkeys(f for row in winners for f in (row.form, *(row.other_forms or ()))))


def _how(order: Ranking, weights: dict[str, float] | None, names: list[str]) -> list[str]:
    if weights is not None:
        lines = ["The most harmonic candidate wins. Probabilities are MaxEnt's, over all of GEN."]
        if idle := [name for name, weight in weights.items() if not weight]:
            lines.append(f"With no weight on {some(idle)}, others may tie with a winner.")
        return lines
    if not order:
        return [
            "The grammar has no ranking and no weights, so ☞ marks all that win under some "
            'ranking. To choose, add a line such as ranking = "A, B >> C".'
        ]
    lines = [f"Ranking: {'; '.join(order.lines).replace(' >> ', ' ≫ ')}."]
    if free := [name for name in names if name not in order.names]:
        lines.append(f"Not in the ranking, and so free to stand anywhere: {some(free)}.")
    return lines


def _outcome(found: Sequence[Tableau]) -> list[str]:
    lines = []
    if tied := [one.word for one in found if len(_winning_forms(one)) > 1]:
        lines.append(f"More than one form wins for {plural(len(tied), 'input')}: {some(tied)}.")
    if wrong := [t.word for t in found if any(c.intended and not c.wins for c in t.candidates)]:
        lines.append(f"An observed output loses for {plural(len(wrong), 'input')}: {some(wrong)}.")
    elif any(row.intended for one in found for row in one.candidates):
        lines.append("Every observed output wins.")
    return lines
