"""`phonotactics`: from legal words alone to a weighted grammar."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.arrays import Ragged
from phonolearn.compiling import reporting_compilation
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import MAX_CONSTRAINTS, Grammar
from phonolearn.errors import InputError, TooLargeError, located, some
from phonolearn.formats.charts import read_chart
from phonolearn.formats.entries import Entries
from phonolearn.formats.grammars import GrammarSource, read_grammar
from phonolearn.formats.items import read_word_list
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import Transcriptions, spelling_of, transcribe
from phonolearn.induction.patterns import Space
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.phonotactics.counts import TokenCounting, counted
from phonolearn.jobs.phonotactics.findings import findings
from phonolearn.jobs.phonotactics.fitting import Training
from phonolearn.jobs.phonotactics.language import Language, compiled
from phonolearn.jobs.phonotactics.learning import ConstraintSearch, learn
from phonolearn.jobs.phonotactics.projections import read_projections
from phonolearn.jobs.phonotactics.result import PhonotacticsResult
from phonolearn.jobs.phonotactics.samples import Attested
from phonolearn.jobs.phonotactics.word_lists import check_lengths, surface_forms
from phonolearn.models.notated import PhonotacticModel
from phonolearn.models.prior import Prior
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.syllables import Syllabifier

MAX_SEGMENTS = 200
# Beside tendencies, a tighter prior predicts held-out words better.
_SD, _SD_WITH_TENDENCIES = 5.0, 2.0


@command(
    outputs.SAVE,
    outputs.SAVE_GRAMMAR,
    outputs.REPORT,
    outputs.tables("tendencies", "tableaux"),
    outputs.PLOT,
    full="List every constraint, with its segments and examples.",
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
    no_tendencies: Annotated[
        bool, Option("Learn constraints alone, with no small weight for each pair of segments.")
    ] = False,
    projections: Annotated[
        Source | None, Option("A UCLA projections file, whose tiers are searched in place of all.")
    ] = None,
    stimuli: Annotated[
        Source | None, Option("All the possible words, to normalise over in place of all strings.")
    ] = None,
    sd: Annotated[
        float | None,
        Option(
            "The standard deviation of each weight's prior, whose mean is 0. By default it is 5, "
            "but 2 for constraints that are added beside tendencies.",
            0.001,
            1000,
        ),
    ] = None,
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

    Minimises -Σ count · log P(word) + Σ w² / (2 sd²) + the tendencies' prior, over weights of at
    least 0, where P(word) = P(its length) · exp(tendencies - weights · violations) / Z(length).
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

    given = _without_gen(reader, written.build(inventory)[0])
    inducing = complete or grammar is None
    if not inducing and not given.constraints:
        raise InputError(
            f"{written.name} has no constraints.\nList some, or leave out the grammar."
        )
    if given.sees_syllables:
        columns[0].check_syllables(inventory, given.syllabifier(inventory))
    tiers = () if projections is None else read_projections(reader, projections, inventory)
    # Projections and stimuli each say what the model may see.
    free = inducing and not tiers
    tendencies = free and not possible and not no_tendencies
    syllabifier = _syllabifier(reader, columns[0], given, inventory) if free else None
    own, added_sd = written.own_priors(given), sd or (_SD_WITH_TENDENCIES if tendencies else _SD)
    priors = [own.get(name, (0, (sd or _SD) ** 2)) for name in given.constraints]
    # Threads would round differently, and so lead the search elsewhere on another machine.
    with reporting_compilation(monitor), threadpool_limits(1):
        with located(written.name):
            alphabet, counters = compiled(given, inventory)
        monitor.progress("counting the words")
        totals, counting = _totals(lists[0], forms, counts)
        data = Attested(Ragged.of(list(totals)), np.array([*totals.values()]))
        strings = None if possible is None else Ragged.of(possible)
        prior = Prior(*np.array([*priors, (0, added_sd**2)], float).T)
        training = Training(alphabet, data, strings, counters, prior, seed, monitor)
        most = min(max_constraints, MAX_CONSTRAINTS - len(counters))
        space = Space(inventory, tiers, syllabifier, slopes=free)
        induced = learn(
            training, ConstraintSearch(space, detail, most, tendencies) if inducing else None
        )

    constraints, fitted = dict(given.constraints), induced.fitted
    for tree in map(space.tree, induced.added):
        name = str(tree)
        if name in constraints:
            name += "′"
        constraints[name] = tree
    built, weights = replace(given, constraints=constraints), fitted.fit.weights
    model = PhonotacticModel(
        inventory, built, fitted.prior, weights, totals, possible, fitted.tendencies
    )
    found = findings(model, Language(model, (alphabet, fitted.counters)), induced)
    settings = {"learner": "phonotactics", "counts": counts, "sd": added_sd, "detail": detail}
    settings |= {"no_tendencies": not tendencies, "seed": seed}
    return PhonotacticsResult(settings=settings, reading=reader.reading, counts=counting, **found)


def _syllabifier(
    reader: Reader, words: Transcriptions, grammar: Grammar, inventory: Inventory
) -> Syllabifier | None:
    """Return None if there are no syllables for the search to see."""
    if not inventory.plus("syllabic").any():
        return None
    syllabifier = grammar.syllabifier(inventory)
    try:
        words.check_syllables(inventory, syllabifier)
    except InputError as error:
        reader.note(f"No constraints on syllables are sought. {error}".replace("\n", " "))
        return None
    return syllabifier


def _without_gen(reader: Reader, grammar: Grammar) -> Grammar:
    if grammar.inviolable:
        reader.note(
            "Every string is possible in a phonotactic model, so what is inviolable is not used: "
            f"{some(grammar.inviolable)}. To weight those too, list them under constraints."
        )
    return replace(grammar, gen=GenRules(), inviolable={})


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
