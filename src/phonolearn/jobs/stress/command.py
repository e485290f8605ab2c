"""`stress`: from words with stress marks to a weighted grammar."""

from typing import Annotated

from threadpoolctl import threadpool_limits

from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.stress.forbidding import ForbiddenConstraints
from phonolearn.jobs.stress.learning import learn
from phonolearn.jobs.stress.result import StressResult, findings
from phonolearn.jobs.stress.words import read_stressed


@command(
    outputs.SAVE,
    outputs.SAVE_GRAMMAR,
    outputs.REPORT,
    outputs.tables("words"),
    full="List every kind of word, and every exception.",
)
def stress(
    words: Annotated[
        Source, Option("A list of words with stress marks, each perhaps with a count.")
    ],
    *,
    forbid: Annotated[
        options.Forbid, Option("A constraint not to use, by its name or in the notation.")
    ] = (),
    exception: Annotated[
        options.Exceptions, Option("A word not to learn from, with or without its stress.")
    ] = (),
    features: options.Features = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: Annotated[options.Seed, Option("Accepted as elsewhere; nothing here is random.")] = 0,
    jobs: Annotated[options.Jobs, Option("Accepted as elsewhere; this learner uses one core.")] = 1,
    progress: options.Progress = None,
) -> StressResult:
    """Find what is heavy, the pattern of stress, and a few weighted constraints that give it.

    Stress may be marked as in ˈpataˌka, 'pataka, pátakà or pa1taka2. Each word has one vote, which
    its variants share by their counts. A few words that depart from the pattern are listed as
    exceptions. If many do, or words vary, the weights are those of greatest likelihood.
    """
    options.cores(jobs)
    monitor = options.monitor_of(progress)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    notes = dict(read_stressed(reader, words, features))
    forbidden = ForbiddenConstraints.of(forbid, next(iter(notes)).inventory)
    # Threads would round differently, and so lead the search elsewhere on another machine.
    with threadpool_limits(1):
        found = learn(list(notes), forbidden, exception, monitor)
        for note in notes[found.view.words]:
            reader.note(note)
        settings = {"learner": "stress", "seed": seed}
        return StressResult(settings=settings, reading=reader.reading, **findings(found))
