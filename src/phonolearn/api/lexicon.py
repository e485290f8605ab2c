"""`lexicon`: from a paradigm table and a grammar to weights and underlying forms."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from phonolearn.api.checks import check_grammar, check_reachable
from phonolearn.api.settings import check_jobs
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError, warn
from phonolearn.formats.charts import read_chart
from phonolearn.formats.files import FilePath
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.paradigms import ListedForms, ParadigmTable
from phonolearn.formats.tables import Source
from phonolearn.formats.transcriptions import inventory_of
from phonolearn.learners.maxlex.search import Learned, learn
from phonolearn.learners.model import Model, Morpheme
from phonolearn.learners.paradigms import Paradigms
from phonolearn.learners.undecided import Gaps, Test
from phonolearn.phonology.inventory import Form, UnchartedError
from phonolearn.report.lexicon import LexiconResult

_FEW = 0.25


def lexicon(
    paradigms: Source,
    *,
    grammar: FilePath | Mapping[str, Any] | None = None,
    complete: bool = False,
    concrete: bool = False,
    underlying: Source | None = None,
    features: Source | None = None,
    stems: Collection[str] = (),
    affixes: Collection[str] = (),
    seed: int = 0,
    jobs: int = 1,
    progress: Callable[[str], None] | None = None,
) -> LexiconResult:
    """Learn underlying forms and MaxEnt weights together (MaxLex; O'Hara 2017).

    Minimises -Σ count · log P(word) + Σ (w - mean)² / (2 variance), over weights of at least 0
    and a distribution over each morpheme's underlying forms.

    Parameters
    ----------
    paradigms
        A table with columns form and morphemes, and perhaps count; or with a row for each stem.
    grammar
        A grammar file, or a dict with its keys. With none, the constraints are learned too.
    complete
        Keep the grammar's constraints and GEN, and add whatever else the words need.
    concrete
        Try only allomorphs and composites of them.
    underlying
        A table of the forms to choose among, with columns morpheme and underlying. Morphemes
        that it leaves out are searched as usual.
    features
        A feature chart, which overrides the built-in features.
    stems, affixes
        Labels to treat so, whatever their letter case.
    seed
        For the restarts, which are tried if some words still come out wrong.
    jobs
        Threads for fitting rival analyses; -1 for all cores. The result is the same.
    progress
        Called often, with a line on what is being done.
    """
    jobs = check_jobs(seed, jobs)
    report = progress or (lambda line: None)
    written = read_grammar([] if grammar is None else grammar)
    table = ParadigmTable(paradigms, read_chart(features), written.segments)
    listed = None if underlying is None else ListedForms(underlying, table.spelling)
    columns = [table.forms, *([listed.forms] if listed else [])]
    try:
        inventory = inventory_of(table.spelling, columns, written.symbols(table.spelling))
    except UnchartedError as error:
        raise InputError(f"{written.place(error.symbol)}: {error}") from None

    stems, affixes = (
        [names] if isinstance(names, str) else list(names) for names in (stems, affixes)
    )
    if inducing := complete or grammar is None:
        inventory = inventory.with_unaccented()
    data, sides = table.paradigms(inventory, stems, affixes, {}), {}
    if table.wide.unplaced:
        from phonolearn.learners.joint.morphology import templates

        sides = templates(data, table.wide.unplaced)
        data = table.paradigms(inventory, stems, affixes, sides)
    forms = listed.by_morpheme(data) if listed else {}
    settings = {"learner": "lexicon", "concrete": concrete, "listed": bool(listed), "seed": seed}
    settings["exceptions"] = inducing or written.spec.lexicon.exceptions
    sources = [paradigms, grammar, underlying, features]
    built, prior = written.build(inventory)
    if inducing:
        from phonolearn.learners.joint.analysis import Start, analyse
        from phonolearn.report.induced import InducedResult

        found = analyse(data, Start(forms, concrete, built, written.own_priors(built)), report)
        model = replace(found.model, templates=sides)
        return InducedResult(
            settings, sources, model, found.paradigms, found.learned, found.undetermined, found
        )

    if not built.constraints:
        raise InputError(
            f"{written.name} has no constraints.\nList some, or leave out the grammar."
        )
    transducer = Transducer(built, inventory)
    check_grammar(built, transducer, data)
    if built.sees_syllables:
        table.forms.check_syllables(inventory, transducer.syllabifier)

    fit = partial(
        learn,
        transducer=transducer,
        prior=prior,
        concrete=concrete,
        seed=seed,
        jobs=jobs,
        progress=report,
    )
    attempts = [forms]
    if usual := written.affixes(data.labels, inventory):
        attempts.insert(0, usual | forms)
    excepting, fits = written.spec.lexicon.exceptions, []
    for fixed in attempts:
        ways = _segmentations(data, fixed, transducer)
        fits += [(way, fit(_counted(way, excepting), listed=fixed)) for way in ways]
        # A few irregular words are no reason to doubt the affixes.
        if any(_irregular(marked, learned) < _FEW for marked, learned in fits):
            break
    data, learned = min(fits, key=lambda pair: round(pair[1].fit.objective, 3))
    entries = map(Morpheme, learned.lexicon, data.is_stem.tolist())
    model = Model(
        inventory, built, prior, learned.fit.weights, dict(zip(data.labels, entries, strict=True))
    )
    if excepting:
        from phonolearn.learners.joint.final import refitted

        model, learned = refitted(data, model, prior, learned)
    else:
        check_reachable(data, model, learned.word_logs)
    model = replace(model, templates=sides)
    if learned.unfinished:
        warn(f"The search did not converge: {learned.unfinished}. A better analysis may exist.")
    undetermined: dict[str, Test] = {}
    if not concrete:
        report("finding what the data leave open")
        model, undetermined = Gaps(data).left_open(model, forms)
    return LexiconResult(settings, sources, model, data, learned, undetermined)


def _segmentations(
    data: Paradigms, fixed: dict[int, list[Form]], transducer: Transducer
) -> list[Paradigms]:
    if all(word.marked for word in data.words):
        return [data]
    from phonolearn.learners.joint.morphology import segmentations

    return segmentations(data, fixed, transducer.gen.edits)


def _counted(data: Paradigms, excepting: bool) -> Paradigms:
    if not excepting:
        return data
    from phonolearn.learners.joint.final import by_cell

    return by_cell(data)


def _irregular(data: Paradigms, learned: Learned) -> float:
    """Return the share of the cells that come out wrong."""
    return float(data.observed @ learned.wrong / data.observed.sum())
