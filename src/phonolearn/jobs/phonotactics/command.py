"""`phonotactics`: from legal words alone to a weighted grammar."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.arrays import Ragged
from phonolearn.compiling import reporting_compilation
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import MAX_CONSTRAINTS
from phonolearn.errors import InputError, TooLargeError, located
from phonolearn.formats.charts import read_chart
from phonolearn.formats.entries import Entries
from phonolearn.formats.grammars import GrammarSource, read_grammar
from phonolearn.formats.items import read_word_list
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.induction.patterns import Space
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.phonotactics.counts import TokenCounting, counted
from phonolearn.jobs.phonotactics.findings import findings
from phonolearn.jobs.phonotactics.fitting import Training
from phonolearn.jobs.phonotactics.language import Language, compiled
from phonolearn.jobs.phonotactics.learning import learn
from phonolearn.jobs.phonotactics.projections import read_projections
from phonolearn.jobs.phonotactics.result import PhonotacticsResult
from phonolearn.jobs.phonotactics.samples import Attested
from phonolearn.jobs.phonotactics.word_lists import check_lengths, surface_forms
from phonolearn.models.notated import PhonotacticModel
from phonolearn.models.prior import Prior
from phonolearn.phonology.inventory import Form

MAX_SEGMENTS = 200


@command(
    outputs.SAVE,
    outputs.SAVE_GRAMMAR,
    outputs.REPORT,
    outputs.tables("tableaux"),
    outputs.PLOT,
    full="Give each constraint's segments and examples.",
)
def phonotactics(
    words: Annotated[
        Source, Option("A list of words, each perhaps with a count. Repeated words add up.")
    ],
    *,
    features: Annotated[
        options.Features,
        Option("A feature chart, which overrides the built-in one. All its segments are possible."),
    ] = None,
    counts: Annotated[
        Literal["auto", "given", "types", "log"],
        Option(
            "Damp counts as far as the data call for (auto); or take a count as that many words "
            "(given), as one (types), or as 1 + its logarithm (log)."
        ),
    ] = "auto",
    grammar: Annotated[
        GrammarSource | None,
        Option("A TOML file of your own constraints, to weight as the whole grammar."),
    ] = None,
    complete: Annotated[
        bool, Option("Keep those constraints, and add whatever else the words need.")
    ] = False,
    projections: Annotated[
        Source | None, Option("A UCLA projections file, whose tiers are searched in place of all.")
    ] = None,
    stimuli: Annotated[
        Source | None, Option("All the possible words, to normalise over in place of all strings.")
    ] = None,
    sd: Annotated[
        float,
        Option("The standard deviation of each weight's prior, whose mean is 0.", 0.001, 1000),
    ] = 5.0,
    detail: Annotated[
        float, Option("Above 1, a long list yields more constraints; below 1, fewer.", 0.01, 10)
    ] = 1.0,
    max_constraints: Annotated[int, Option("The most to add.", 1, MAX_CONSTRAINTS)] = 300,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    jobs: Annotated[options.Jobs, Option("Accepted as elsewhere; this learner uses one core.")] = 1,
    progress: options.Progress = None,
) -> PhonotacticsResult:
    """Induce and weight markedness constraints, with the model's own words as negative data.

    Minimises -Σ count · log P(word) + Σ w² / (2 sd²) over weights of at least 0, where
    P(word) = P(its length) · exp(-weights · violations) / Z(its length).
    The grammar may also be a list of constraints or a dict, and its own priors overrule `sd`.
    """
    options.cores(jobs)
    monitor = options.monitor_of(progress)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    chart, written = read_chart(reader, features), read_grammar(reader, grammar or [])
    lists = [read_word_list(reader, words, "the words", chart)]
    if stimuli is not None:
        lists.append(read_word_list(reader, stimuli, "the stimuli", chart, main=False))
    spelling, charted = spelling_of(reader, lists, chart, written.segments)
    more = [*charted, *written.symbols(spelling)]
    inventory, columns = transcribe(reader, spelling, lists, more, check=check_lengths)
    if len(inventory) > MAX_SEGMENTS:
        raise TooLargeError(
            f"there are {len(inventory)} different segments, and the limit is {MAX_SEGMENTS}.\n"
            "Leave unused ones out of the chart, or merge tones and allophones."
        )
    lists = [column.entries for column in columns]
    forms, *listed = (surface_forms(reader, column, inventory) for column in columns)
    possible = _stimuli(lists, forms, listed[0]) if listed else None

    given = replace(written.build(inventory)[0], gen=GenRules())
    inducing = complete or grammar is None
    if not inducing and not given.constraints:
        raise InputError(
            f"{written.name} has no constraints.\nList some, or leave out the grammar."
        )
    if given.sees_syllables:
        columns[0].check_syllables(inventory, given.syllabifier(inventory))
    own = written.own_priors(given)
    priors = [own.get(name, (0, sd**2)) for name in [*given.constraints, ""]]
    tiers = () if projections is None else read_projections(reader, projections, inventory)
    # Threads would round differently, and so lead the search elsewhere on another machine.
    with reporting_compilation(monitor), threadpool_limits(1):
        with located(written.name):
            alphabet, counters = compiled(given, inventory)
        monitor.progress("counting the words")
        totals, counting = _totals(lists[0], forms, counts)
        data = Attested(alphabet.encode(Ragged.of(list(totals))), np.array([*totals.values()]))
        strings = None if possible is None else alphabet.encode(Ragged.of(possible))
        prior = Prior(*np.array(priors, float).T)
        training = Training(alphabet, data, strings, counters, prior, seed, monitor)
        most = min(max_constraints, MAX_CONSTRAINTS - len(counters))
        added, fitted = learn(training, Space(inventory, tiers) if inducing else None, detail, most)

    constraints = dict(given.constraints)
    for tree in added:
        name = str(tree)
        if name in constraints:
            name += "′"
        constraints[name] = tree
    built = replace(given, constraints=constraints)
    model = PhonotacticModel(inventory, built, fitted.prior, fitted.fit.weights, totals, possible)
    found = findings(model, Language(model, (alphabet, fitted.counters)), fitted)
    settings = {"learner": "phonotactics", "counts": counts, "sd": sd, "detail": detail}
    return PhonotacticsResult(
        settings=settings | {"seed": seed}, reading=reader.reading, counts=counting, **found
    )


def _totals(
    entries: Entries, forms: Sequence[Form], method: str
) -> tuple[dict[Form, float], TokenCounting]:
    """Sorting makes the result independent of the order of the rows."""
    totals: dict[Form, float] = {}
    for form, count in sorted(zip(forms, entries.counts(), strict=True)):
        totals[form] = totals.get(form, 0) + count
    kept, counting = counted(list(totals), np.array([*totals.values()]), method)
    return dict(zip(totals, kept.tolist(), strict=True)), counting


def _stimuli(lists: Sequence[Entries], words: Sequence[Form], listed: Sequence[Form]) -> list[Form]:
    possible = set(listed)
    for row, form in enumerate(words):
        if form not in possible:
            raise InputError(
                f'{lists[0].place(row)}: "{lists[0].forms[row]}" is not in {lists[1].name}.'
                "\nList every possible stimulus there, the legal ones too."
            )
    return sorted(possible)
