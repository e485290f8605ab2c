"""`lexicon`: from a paradigm table, and perhaps a grammar, to weights and underlying forms."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from phonolearn.errors import InputError
from phonolearn.formats.charts import read_chart
from phonolearn.formats.grammars import GrammarFile, GrammarSource, read_grammar
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.paradigms import (
    check_labels,
    listed_forms,
    paradigms_of,
    read_listed,
    read_paradigms,
)
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.tableaux.files import files_beside
from phonolearn.formats.transcriptions import Transcriptions, spelling_of, transcribe
from phonolearn.jobs import options, outputs
from phonolearn.jobs.lexicon.findings import findings
from phonolearn.jobs.lexicon.fitting import fit_lexicon
from phonolearn.jobs.lexicon.result import LexiconResult
from phonolearn.jobs.lexicon.tableaux import check_word
from phonolearn.jobs.options import Option, command
from phonolearn.phonology.inventory import Inventory, UnchartedError

EXPORT = outputs.Output(
    ("export",),
    "Write each word's best candidates as tableaux: .txt for OTSoft, .csv or .OTGrammar.",
    lambda result, to: result.export(to.path, progress=to.monitor),
    beside=files_beside,
)


@command(
    outputs.SAVE,
    outputs.SAVE_GRAMMAR,
    outputs.REPORT,
    outputs.tables("lexicon", "words", "tableaux"),
    outputs.PLOT,
    EXPORT,
    full="List every morpheme, alternation and wrong word.",
)
def lexicon(
    paradigms: Annotated[
        Source,
        Option(
            "A table with columns form and morphemes, and perhaps count; or a row for each stem."
        ),
    ],
    *,
    grammar: Annotated[
        GrammarSource | None,
        Option(
            "A TOML file of constraints, and perhaps GEN and priors. With none, they are learned."
        ),
    ] = None,
    complete: Annotated[
        bool, Option("Keep the grammar, and add whatever else the words need.")
    ] = False,
    concrete: Annotated[bool, Option("Try only allomorphs and composites of them.")] = False,
    underlying: Annotated[
        Source | None,
        Option("A table of forms to choose among, with columns morpheme and underlying."),
    ] = None,
    features: options.Features = None,
    stems: Annotated[
        Collection[str],
        Option("Labels of stems that have no lower-case letter.", many=True, commas=True),
    ] = (),
    affixes: Annotated[
        Collection[str],
        Option("Labels of affixes that have a lower-case letter.", many=True, commas=True),
    ] = (),
    tableau: Annotated[
        Sequence[str],
        Option("Show a word's tableau: give its morphemes, its form, or /an input/.", many=True),
    ] = (),
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = 1,
    progress: options.Progress = None,
) -> LexiconResult:
    """Learn underlying forms and MaxEnt weights together (MaxLex; O'Hara 2017).

    Minimises -Σ count · log P(word) + Σ (w - mean)² / (2 variance), over weights of at least 0
    and a distribution over each morpheme's underlying forms. The grammar may also be a dict with
    a file's keys. Morphemes that `underlying` leaves out are searched as usual.
    """
    monitor, jobs = options.monitor_of(progress), options.cores(jobs)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    written = read_grammar(reader, grammar or [])
    inventory, (column, *given) = _read(reader, paradigms, underlying, features, written)
    if inducing := complete or grammar is None:
        inventory = inventory.with_unaccented()
    stems, affixes = list(stems), list(affixes)
    data, sides = paradigms_of(reader, column, inventory, stems, affixes, {}), {}
    if column.entries.unplaced:
        from phonolearn.jobs.lexicon.joint.morphology import templates

        monitor.progress("telling prefixes from suffixes")
        sides = templates(data, column.entries.unplaced)
        data = paradigms_of(reader, column, inventory, stems, affixes, sides)
    listed = listed_forms(given[0], data) if given else {}
    for word in tableau:
        check_word(data, word)

    settings = {"learner": "lexicon", "concrete": concrete, "listed": bool(given), "seed": seed}
    settings["exceptions"] = inducing or written.spec.lexicon.exceptions
    common: dict[str, Any] = {"settings": settings, "reading": reader.reading}
    if inducing:
        from phonolearn.jobs.lexicon.induced import InducedResult
        from phonolearn.jobs.lexicon.joint.analysis import Start, analyse

        built, _ = written.build(inventory)
        start = Start(listed, concrete, built, written.own_priors(built))
        solution, more = analyse(data, start, monitor)
        return InducedResult(**common, **findings(solution, sides, tableau, monitor), **more)
    solution = fit_lexicon(
        data, column, written, listed, concrete=concrete, seed=seed, jobs=jobs, monitor=monitor
    )
    return LexiconResult(**common, **findings(solution, sides, tableau, monitor))


def _read(
    reader: Reader,
    paradigms: Source,
    underlying: Source | None,
    features: Source | None,
    written: GrammarFile,
) -> tuple[Inventory, list[Transcriptions]]:
    """Return the inventory, the words, and any listed underlying forms."""
    chart = read_chart(reader, features)
    tables = [read_paradigms(reader, paradigms, chart)]
    spelling, _ = spelling_of(reader, tables, chart, written.segments)
    if underlying is not None:
        tables.append(read_listed(reader, underlying).as_forms(Role.UNDERLYING))
    try:
        more, stressing = written.symbols(spelling), written.stressing(spelling)
        return transcribe(reader, spelling, tables, more, check=check_labels, stressing=stressing)
    except UnchartedError as error:
        raise InputError(f"{written.place(error.symbol)}: {error}") from None
