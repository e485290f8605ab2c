"""`phonotactics`: from legal words alone to a weighted grammar."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from phonolearn.api.settings import check_between, check_choice, check_jobs, check_whole
from phonolearn.api.word_lists import surface_forms
from phonolearn.arrays import Ragged
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import MAX_CONSTRAINTS
from phonolearn.errors import InputError, TooLargeError, located
from phonolearn.formats.charts import read_chart
from phonolearn.formats.files import FilePath
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.items import read_word_list
from phonolearn.formats.projections import read_projections
from phonolearn.formats.tables import Columns, Source
from phonolearn.formats.transcriptions import Transcriptions, inventory_of
from phonolearn.learners.compiling import reporting_compilation
from phonolearn.learners.model import Model, WordList
from phonolearn.learners.objective import Prior
from phonolearn.learners.phonotactics.counts import METHODS, Counting, counted
from phonolearn.learners.phonotactics.fitting import Training
from phonolearn.learners.phonotactics.language import compiled
from phonolearn.learners.phonotactics.learning import learn
from phonolearn.learners.phonotactics.patterns import Space
from phonolearn.learners.phonotactics.samples import Attested
from phonolearn.phonology.inventory import Form
from phonolearn.phonology.spelling import infer_spelling
from phonolearn.report.phonotactics import PhonotacticsResult

MAX_SEGMENTS = 200


def phonotactics(
    words: Source,
    *,
    features: Source | None = None,
    counts: Literal["auto", "given", "types", "log"] = "auto",
    grammar: FilePath | Sequence[str] | Mapping[str, Any] | None = None,
    complete: bool = False,
    projections: Source | None = None,
    stimuli: Source | None = None,
    sd: float = 5.0,
    detail: float = 1.0,
    max_constraints: int = 300,
    seed: int = 0,
    jobs: int = 1,
    progress: Callable[[str], None] | None = None,
) -> PhonotacticsResult:
    """Induce and weight markedness constraints, with the model's own words as negative data.

    Minimises -Σ count · log P(word) + Σ w² / (2 sd²) over weights of at least 0, where
    P(word) = P(its length) · exp(-weights · violations) / Z(its length).

    Parameters
    ----------
    words
        A list of words, each perhaps with a count. Repeated words add up.
    features
        A feature chart, which overrides the built-in features. All its segments are possible.
    counts
        By default, counts are damped as far as the words' shapes fail to explain them (auto).
        Or take a count as that many words (given), as one (types), or as 1 + its logarithm (log).
    grammar
        Your own constraints, to weight as the whole grammar: a list, a file or a dict.
    complete
        Keep those constraints, and add whatever else the words need.
    projections
        A UCLA projections file, whose tiers are searched in place of all.
    stimuli
        All the possible words, to normalise over in place of all strings.
    sd
        The standard deviation of each weight's prior, unless the grammar gives priors.
    detail
        A list counts as at most 2,000 × detail words, in deciding what is worth a constraint.
    max_constraints
        The most to add.
    seed, jobs
        The seed of the search, which uses one core whatever `jobs` is.
    progress
        Called often, with a line on what is being done.
    """
    check_jobs(seed, jobs)
    check_choice(METHODS, counts=counts)
    check_between(0.001, 1000, sd=sd)
    check_between(0.01, 10, detail=detail)
    check_whole(1, MAX_CONSTRAINTS, max_constraints=max_constraints)
    report, chart = progress or (lambda line: None), read_chart(features)
    written = read_grammar([] if grammar is None else grammar)
    lists = [read_word_list(words, "the words")]
    lists += [] if stimuli is None else [read_word_list(stimuli, "the stimuli")]
    with located(lists[0].name):
        typed = [form for one in lists for form in one.cells["form"]]
        spelling = infer_spelling(typed, chart, written.segments)
    columns = [Transcriptions(one, "form", spelling) for one in lists]
    inventory = inventory_of(spelling, columns, [*chart, *written.symbols(spelling)])
    if len(inventory) > MAX_SEGMENTS:
        raise TooLargeError(
            f"there are {len(inventory)} different segments, and the limit is {MAX_SEGMENTS}.\n"
            "Leave unused ones out of the chart, or merge tones and allophones."
        )
    forms, *listed = (
        surface_forms(one, column.morphs(inventory))
        for one, column in zip(lists, columns, strict=True)
    )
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
    tiers = () if projections is None else read_projections(projections, inventory)
    # Threads would round differently, and so lead the search elsewhere on another machine.
    with reporting_compilation(report), threadpool_limits(1):
        with located(written.name):
            alphabet, counters = compiled(given, inventory)
        totals, counting = _totals(lists[0], forms, counts)
        data = Attested(alphabet.encode(Ragged.of(list(totals))), np.array([*totals.values()]))
        strings = None if possible is None else alphabet.encode(Ragged.of(possible))
        training = Training(
            alphabet, data, strings, counters, Prior(*np.array(priors, float).T), seed
        )
        most = min(max_constraints, MAX_CONSTRAINTS - len(counters))
        space = Space(inventory, tiers) if inducing else None
        added, learned = learn(training, space, detail, most, report)

    constraints = dict(given.constraints)
    for tree in added:
        name = str(tree)
        if name in constraints:
            name += "′"
        constraints[name] = tree
    built, weights = replace(given, constraints=constraints), learned.fit.weights
    model = Model(inventory, built, learned.prior, weights, {}, words=WordList(totals, possible))
    settings = {
        "learner": "phonotactics",
        "counts": counts,
        "sd": sd,
        "detail": detail,
        "seed": seed,
    }
    sources = [words, features, grammar, projections, stimuli]
    return PhonotacticsResult(settings, sources, model, counting, learned)


def _totals(
    table: Columns, forms: Sequence[Form], method: str
) -> tuple[dict[Form, float], Counting]:
    """Sorting makes the result independent of the order of the rows."""
    totals: dict[Form, float] = {}
    for form, count in sorted(zip(forms, table.counts(), strict=True)):
        totals[form] = totals.get(form, 0) + count
    kept, counting = counted(list(totals), np.array([*totals.values()]), method)
    return dict(zip(totals, kept.tolist(), strict=True)), counting


def _stimuli(lists: Sequence[Columns], words: Sequence[Form], listed: Sequence[Form]) -> list[Form]:
    possible = set(listed)
    for row, form in enumerate(words):
        if form not in possible:
            raise InputError(
                f'{lists[0].place(row)}: "{lists[0].cells["form"][row]}" is not in {lists[1].name}.'
                "\nList every possible stimulus there, the legal ones too."
            )
    return sorted(possible)
