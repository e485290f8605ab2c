"""`typology`: every possible language, in OT, Harmonic Grammar or Harmonic Serialism."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.arrays import Floats, Ints
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, TooLargeError, located
from phonolearn.formats.rankings import InputNames, read_languages
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.rank import problem as problems
from phonolearn.jobs.rank.conditions import Dominance
from phonolearn.jobs.typology.result import PossibleLanguage, Typology
from phonolearn.jobs.typology.survey import Survey
from phonolearn.monitor import Monitor
from phonolearn.ranking.factorial import RankedLanguage, ranked_languages
from phonolearn.ranking.outcomes import outcomes
from phonolearn.ranking.weighted import weighted_languages

_INPUTS_SHOWN = 6


@command(
    outputs.REPORT,
    outputs.PLOT._replace(help="Draw the T-order in this .pdf, .svg or .png file."),
    outputs.tables("winners", "t_order", "never_win", "attested", "derivations"),
    full="List every language, input and implication.",
)
def typology(
    tableaux: Annotated[
        Source | Tableaux, Option("Tableaux in any format; or, with a grammar, a list of inputs.")
    ],
    *,
    grammar: problems.Generating = None,
    framework: Annotated[
        Literal["ot", "hg", "serial"],
        Option("Strict rankings; weights of 0 or more; or rankings and one change at a step."),
    ] = "ot",
    attested: Annotated[
        Source | None, Option("Real languages: a row for each, and a column for each input.")
    ] = None,
    where: Annotated[
        str | Sequence[str],
        Option('List only the languages with an output, as in "pat -> pa".', many=True),
    ] = (),
    feet: options.Feet = False,
    fixed: problems.FixedRankings = (),
    a_priori: problems.APriori = None,
    pairs: options.Pairs = None,
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    progress: options.Progress = None,
) -> Typology:
    """List the languages, each with its conditions, and say what holds of them all.

    A language is a winner for each input. Candidates with equal violations are one outcome, with
    all their forms. Outputs that have frequencies count as an attested language. In Harmonic
    Serialism, a language is a derivation for each input.
    """
    monitor = options.monitor_of(progress)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    sources = (tableaux, grammar, features, pairs, fixed, a_priori)
    serial = None
    if framework == "serial":
        problem = problems.read_serial_problem(reader, *sources, with_outputs=False)
    else:
        weighted = framework == "hg"
        problem = problems.read_problem(reader, *sources, weighted=weighted, with_outputs=False)
    if feet:
        from phonolearn.jobs.tableau.footings import check_has_feet

        check_has_feet(problem.setting)
    if framework == "serial":
        from phonolearn.jobs.typology.serial import SerialTypology

        with located(problem.data.name):
            serial = SerialTypology(reader, problem)
        problem = serial.problem
    data, names = problem.data, problem.data.constraints
    real = {} if attested is None else read_languages(reader, attested, data)
    wanted = [_wanted(data, text) for text in where]

    if serial:
        pooled = serial.outcomes
        winners, languages, ranked = _numbered(serial.languages, names)
        languages = list(map(serial.with_derivations, languages, ranked))
    else:
        pooled = [outcomes(data.violations[a:b], a) for a, b in pairwise(data.starts.tolist())]
        violations = [own.violations for own in pooled]
        find = _ranked if framework == "ot" else _weighted
        # The products of matrices are small, and threads would only wait for each other.
        with located(data.name), threadpool_limits(1):
            winners, languages, ranked = find(violations, problem, monitor)

    monitor.progress("comparing the languages")
    levelled = bool(serial and serial.notes)
    survey = Survey(data, pooled, winners, listed=grammar is None, levelled=levelled)
    if marked := survey.marked():
        real = {"as marked": marked} | real
    chosen = survey.everywhere
    for text, own in zip(where, wanted, strict=True):
        with located(f'--where "{text}"'):
            chosen &= survey.languages_with(*own)
    verdicts = []
    for name, observed in real.items():
        with located(name):
            verdicts.append(survey.judge(name, observed))
    parses = survey.parses()
    return Typology(
        settings={"framework": framework, "where": list(where)},
        reading=reader.reading,
        framework=framework,
        constraints=names,
        inputs=data.inputs,
        fixed=problem.fixed_conditions(),
        count=len(languages),
        overtly_distinct=survey.differing_overtly(),
        distinct_parses=len(set(map(str, parses))) if serial and parses else None,
        rankings=sum(own.rankings for own in ranked) if ranked else None,
        ranked=len(ranked) if ranked else None,
        languages=[
            replace(own, outputs=survey.forms[i], parses=parses[i] if parses else None)
            for i, own in enumerate(languages)
            if chosen >> i & 1
        ],
        attested=verdicts,
        winners=survey.all_winners([o.r_volume for o in languages if o.r_volume is not None]),
        never_win=survey.losers()
        if problem.setting is None
        else survey.lost(problem.setting, bounds=not serial),
        telling=survey.telling_inputs(_INPUTS_SHOWN),
        generated=grammar is not None,
        feet=feet,
        spellings=problem.spellings | (serial.spellings if serial else {}),
        notes=serial.notes if serial else [],
    )


def _wanted(data: Tableaux, text: str) -> tuple[int, str]:
    with located(f'--where "{text}"'):
        sides = re.split("->|→", text, maxsplit=1)
        if len(sides) < 2:
            raise InputError('this is not an input with its output.\nWrite it as in "pat -> pa".')
        return InputNames(data).find(sides[0].strip()), sides[1].strip()


Found = tuple[Ints, list[PossibleLanguage], list[RankedLanguage]]
"""Each language's outcomes; the same languages, still without their forms; and those of OT."""


def _ranked(tableaux: list[Floats], problem: problems.RankingProblem, monitor: Monitor) -> Found:
    return _numbered(ranked_languages(tableaux, problem.fixed, monitor), problem.data.constraints)


def _numbered(found: list[RankedLanguage], names: list[str]) -> Found:
    """The languages with most rankings come first."""
    found.sort(key=lambda own: (-own.rankings, own.winners))
    total = sum(own.rankings for own in found)
    condition = cache(lambda erc: Dominance.of(erc, names))
    languages = [
        PossibleLanguage(
            number=number,
            outputs=[],
            rankings=own.rankings,
            r_volume=own.rankings / total,
            basis=list(map(condition, own.basis)),
        )
        for number, own in enumerate(found, 1)
    ]
    return np.array([own.winners for own in found]), languages, found


def _weighted(tableaux: list[Floats], problem: problems.RankingProblem, monitor: Monitor) -> Found:
    """The languages of OT come first, with the numbers that they have there."""
    names, positive = problem.data.constraints, problem.setting is not None
    found = weighted_languages(tableaux, problem.fixed, monitor, positive=positive)
    strict: list[PossibleLanguage] = []
    ranked: list[RankedLanguage] = []
    with suppress(TooLargeError):
        _, strict, ranked = _ranked(tableaux, problem, monitor)
    place = {own.winners: i for i, own in enumerate(ranked)}
    keys = [(place.get(own, len(place)), own) for own in map(tuple, found.winners.tolist())]
    order, languages = sorted(range(len(keys)), key=keys.__getitem__), []
    for number, i in enumerate(order, 1):
        inequalities = None
        if found.conditions is not None:
            inequalities = [
                {name: times for name, times in zip(names, row, strict=True) if times}
                for row in found.conditions[i].tolist()
            ]
        language = PossibleLanguage(
            number=number,
            outputs=[],
            basis=strict[keys[i][0]].basis if keys[i][1] in place else None,
            weights=dict(zip(names, found.weights[i].tolist(), strict=True)),
            inequalities=inequalities,
        )
        languages.append(language)
    return found.winners[order], languages, ranked
