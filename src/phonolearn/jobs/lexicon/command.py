"""`lexicon`: from a paradigm table, and perhaps a grammar, to weights and underlying forms."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any

from threadpoolctl import threadpool_limits

from phonolearn.errors import InputError
from phonolearn.formats.charts import read_chart
from phonolearn.formats.grammars import GrammarFile, GrammarSource, read_grammar
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.paradigms import (
    check_labels,
    listed_forms,
    read_listed,
    read_paradigms,
    without_attachments,
)
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.tableaux.files import files_beside
from phonolearn.formats.transcriptions import Transcriptions, spelling_of, transcribe
from phonolearn.jobs import options, outputs
from phonolearn.jobs.lexicon.affixes import with_affixes
from phonolearn.jobs.lexicon.changes import lexicon_in_words
from phonolearn.jobs.lexicon.checks import check_recurrence
from phonolearn.jobs.lexicon.findings import findings
from phonolearn.jobs.lexicon.fitting import fit_lexicon
from phonolearn.jobs.lexicon.result import LexiconResult
from phonolearn.jobs.lexicon.tableaux import check_word, spelt_out
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.steering import steered
from phonolearn.phonology.attachment import Attachment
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
    outputs.tables("lexicon", "words", "processes", "derivations", "tableaux"),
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
        Option("A TOML file of constraints or processes. With none, they are learned."),
    ] = None,
    complete: Annotated[
        bool, Option("Keep the grammar, and add whatever else the words need.")
    ] = False,
    process: options.Processes = (),
    forbid: options.Forbid = (),
    exception: options.Exceptions = (),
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
    jobs: options.Jobs = -1,
    progress: options.Progress = None,
) -> LexiconResult:
    """Learn underlying forms, with the processes and constraints or with given ones.

    With no grammar, finds the ordered processes and forms that are shortest to write down, and
    then strata of weighted constraints that do the same. With a grammar of constraints alone, this
    is MaxLex (O'Hara 2017): it minimises -Σ count · log P(word) + Σ (w - mean)² / (2 variance),
    over weights of at least 0 and a distribution over each morpheme's underlying forms. The grammar
    may also be a dict with a file's keys. Morphemes that `underlying` leaves out are searched as
    usual.
    """
    monitor, jobs = options.monitor_of(progress), options.cores(jobs)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    written = read_grammar(reader, grammar or [])
    spec = written.spec
    # A file that only forbids things leaves everything else to be found.
    searching = complete or grammar is None or written.only_forbids
    if not searching and (process or forbid):
        raise InputError(
            "with a grammar, nothing is learned to which --process or --forbid could apply.\n"
            "Add --complete, or edit the grammar."
        )
    solving = searching or written.stratified or (spec.lexicon.exceptions and not spec.constraints)
    if exception and not solving:
        raise InputError(
            "--exception needs processes, and the grammar has only constraints.\n"
            "Add --complete, or take the word out of the table."
        )
    written, names = steered(written, process, forbid)
    inventory, (column, *given), attachments = _read(
        reader, paradigms, underlying, features, written
    )
    if solving:
        inventory = inventory.with_unaccented()
    data, sides = with_affixes(
        *(reader, column, inventory, (list(stems), list(affixes)), written, attachments),
        seeking=solving or spec.lexicon.exceptions,
        searching=searching,
    )
    listed = listed_forms(given[0], data) if given else {}
    if searching and not (complete or process or listed):
        check_recurrence(data, column.entries.name)
    for word in tableau:
        check_word(data, spelt_out(word, sides))
    exception = [spelt_out(word, sides) for word in exception]

    settings = {"learner": "lexicon", "concrete": concrete, "listed": bool(given), "seed": seed}
    settings["exceptions"] = solving or spec.lexicon.exceptions
    common: dict[str, Any] = {"settings": settings, "reading": reader.reading}
    common["forbidden"] = written.spec.forbidden
    if solving:
        from phonolearn.jobs.lexicon.answer.result import AnalysisResult
        from phonolearn.jobs.lexicon.answer.solving import Wishes, solve

        wishes = Wishes(written, searching, listed, concrete, names, exception)
        # The matrices are small, and threads would spend longer waiting than multiplying.
        with threadpool_limits(1):
            solution, more = solve(data, wishes, seed=seed, jobs=jobs, monitor=monitor)
        return AnalysisResult(**common, **findings(solution, sides, tableau, monitor), **more)
    solution = fit_lexicon(
        data, column, written, listed, concrete=concrete, seed=seed, jobs=jobs, monitor=monitor
    )
    changes = lexicon_in_words(solution.paradigms, solution.model, solution.learned.wrong)
    return LexiconResult(**common, **findings(solution, sides, tableau, monitor), changes=changes)


def _read(
    reader: Reader,
    paradigms: Source,
    underlying: Source | None,
    features: Source | None,
    written: GrammarFile,
) -> tuple[Inventory, list[Transcriptions], dict[str, Attachment | None]]:
    """Return the inventory, the words and any listed underlying forms, and how those attach."""
    chart = read_chart(reader, features)
    tables = [read_paradigms(reader, paradigms, chart)]
    spelling, _ = spelling_of(reader, tables, chart, written.segments)
    attachments: dict[str, Attachment | None] = {}
    if underlying is not None:
        entries, attachments = without_attachments(read_listed(reader, underlying))
        tables.append(entries.as_forms(Role.UNDERLYING))
    try:
        more, stressing = written.symbols(spelling), written.stressing(spelling)
        read = transcribe(reader, spelling, tables, more, check=check_labels, stressing=stressing)
        return *read, attachments
    except UnchartedError as error:
        raise InputError(f"{written.place(error.symbol)}: {error}") from None
