"""`rank`: a strict ranking for observed outputs, with its arguments; or why there is none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from threadpoolctl import threadpool_limits

from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, TooLargeError, some
from phonolearn.formats.charts import read_chart
from phonolearn.formats.rankings import columns_of
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.rank import problem as problems
from phonolearn.jobs.rank.conditions import named
from phonolearn.jobs.rank.inquiry import Inquiry
from phonolearn.jobs.rank.result import RankResult
from phonolearn.ranking.ercs import bit_set


def _if_found(output: outputs.Output) -> outputs.Output:
    """The reason that there is no grammar is still worth printing."""

    def write(result: RankResult, request: outputs.Request) -> None:
        if result.has_grammar:
            output.write(result, request)
        else:
            request.monitor.note(f"{request.path} is not written, since no grammar works.")

    return output._replace(write=write)


@command(
    _if_found(outputs.SAVE),
    _if_found(outputs.SAVE_GRAMMAR),
    outputs.REPORT,
    _if_found(
        outputs.PLOT._replace(help="Draw the Hasse diagram in this .pdf, .svg or .png file.")
    ),
    outputs.tables("arguments", "conflict", "derivations", "tableaux"),
    full="List every row, and the tableaux.",
)
def rank(
    tableaux: Annotated[
        Source | Tableaux,
        Option("Tableaux in any format; or, with a grammar, a table of input and output."),
    ],
    *,
    grammar: problems.Generating = None,
    bias: Annotated[
        Literal["none", "bcd", "lfcd"],
        Option("Keep faithfulness low, by Biased or by Low Faithfulness Constraint Demotion."),
    ] = "none",
    faithfulness: Annotated[
        str | Sequence[str],
        Option("The faithfulness constraints, if their names do not show them.", many=True),
    ] = (),
    fixed: problems.FixedRankings = (),
    a_priori: problems.APriori = None,
    commonest: Annotated[
        bool, Option("Where outputs vary, take only the commonest as the winner.")
    ] = False,
    induce: Annotated[
        bool, Option("If no ranking works, induce constraints even where a named one would do.")
    ] = False,
    framework: Annotated[
        Literal["ot", "hg", "serial"],
        Option("What to save and show: the ranking, or weights; or rank in Harmonic Serialism."),
    ] = "ot",
    pairs: options.Pairs = None,
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    progress: options.Progress = None,
) -> RankResult:
    """Rank the constraints so that every output with a frequency wins.

    If no ranking does, the result is not `consistent`, and says why and what would mend it. In
    Harmonic Serialism it finds the steps from each input to its output too.
    """
    monitor = options.monitor_of(progress)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    sources = (tableaux, grammar, features, pairs, fixed, a_priori)
    if framework == "serial":
        problem = problems.read_serial_problem(reader, *sources, with_outputs=True)
    else:
        problem = problems.read_problem(reader, *sources, weighted=True, with_outputs=True)
    data, names = problem.data, problem.data.constraints
    given = problem.setting.given if problem.setting else []
    if not (data.counts.any() or any(any(one.counts.values()) for one in given)):
        raise InputError(
            f"{data.name}: no output is marked as a winner, so there is nothing to rank.\n"
            "Give each winner a frequency above 0, or run typology to see what could win."
        )
    if commonest:
        problem = problem.with_commonest()
    if faithfulness:
        columns = (column for text in faithfulness for column in columns_of(data, text))
        problem = replace(problem, faithfulness=bit_set(columns))
    if bias != "none" and not problem.faithfulness:
        raise InputError(
            f"--bias keeps faithfulness low, but no name shows it: {some(names)}.\n"
            'Name those constraints, as in --faithfulness "Parse, Fill".'
        )

    settings = {"learner": "rank", "bias": bias, "framework": framework, "commonest": commonest}
    if framework == "serial":
        if induce:
            raise InputError(
                "no constraints are induced in Harmonic Serialism.\nLeave out --induce."
            )
        from phonolearn.jobs.rank.serial_result import rank_serially

        with threadpool_limits(1):
            return rank_serially(reader, problem, settings)

    inquiry = Inquiry(problem, monitor)
    rows = inquiry.rows
    unnecessary, together = ([], []) if rows is None else inquiry.unnecessary()
    variation, remedies = inquiry.variation(), None
    chart = read_chart(reader, features) if grammar is None else {}
    # The products of matrices are small, and threads would only wait for each other.
    with threadpool_limits(1):
        try:
            weights = inquiry.weights()
            settled = weights is not None or rows is None
        except TooLargeError:
            weights, settled = None, False
        if rows is None and not variation:
            from phonolearn.jobs.rank.remedies import Mender

            remedies = Mender(inquiry, chart).remedies(induce=induce)
    return RankResult(
        settings=settings,
        reading=reader.reading,
        problem=problem,
        consistent=rows is not None,
        strata=[] if rows is None else inquiry.strata(rows, bias),
        arguments=[] if rows is None else inquiry.arguments(rows),
        fixed=problem.fixed_conditions(),
        faithfulness=named(problem.faithfulness, names),
        unnecessary=unnecessary,
        removable_together=together,
        weights=weights,
        weights_settled=settled,
        parses=[] if rows is None else inquiry.parses(),
        ties=inquiry.ties(),
        variation=variation,
        unobserved=[] if rows is None else inquiry.unobserved(),
        bounded=inquiry.bounded(),
        conflict=inquiry.conflict() if rows is None else None,
        remedies=remedies,
    )
