"""`evolve`: induce and weight constraints that tell two word lists apart."""

from typing import Annotated

from phonolearn.formats.grammars import GrammarSource
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.jobs import options, outputs
from phonolearn.jobs.evolve.budget import GROWTH, MAX_POPULATION, population_size, usual_trials
from phonolearn.jobs.evolve.outcomes import summarise
from phonolearn.jobs.evolve.population import Selection
from phonolearn.jobs.evolve.result import EvolveResult
from phonolearn.jobs.evolve.runs import Plan, run_all
from phonolearn.jobs.evolve.tasks import read_task
from phonolearn.jobs.evolve.variation import Rates
from phonolearn.jobs.options import Option, command

_LOOSENING = 0.02


@command(
    outputs.SAVE,
    outputs.REPORT,
    outputs.tables("runs", "curves", "tests"),
    outputs.PLOT,
    full="List and draw every common type of constraint.",
)
def evolve(
    legal: Annotated[Source, Option("A list of the words that follow the pattern.")],
    illegal: Annotated[Source, Option("A list of those that do not.")],
    *,
    copies: Annotated[
        int | None,
        Option(
            "Copies of each word at the start. By default, about 200 in all.", 1, MAX_POPULATION
        ),
    ] = None,
    population: Annotated[
        int | None, Option("The number N of constraints, in place of copies.", 1, MAX_POPULATION)
    ] = None,
    trials: Annotated[
        int | None,
        Option("Trials in each run. By default 50 a word, but from 2,000 to 40,000.", 1, 10**8),
    ] = None,
    runs: Annotated[int, Option("Independent runs.", 1, 1_000)] = 10,
    start: Annotated[
        GrammarSource | EvolveResult | None,
        Option("A grammar or model whose constraints to start from, in place of the words."),
    ] = None,
    test: Annotated[
        Source | None, Option("Pairs of words, for which to predict the choice.")
    ] = None,
    features: options.Features = None,
    long_distance: Annotated[
        bool, Option("Let constraints ignore syllables and skip material.")
    ] = False,
    grow: Annotated[bool, Option(f"Let the population grow to {GROWTH} N.")] = False,
    target: Annotated[
        float, Option("The margin that stops learning, as a multiple of N.", 0.001, 1000)
    ] = 1.0,
    learning_rate: Annotated[float, Option("The delta rule's rate, times N.", 0, 100)] = 0.25,
    breeding: Annotated[float, Option("The chance that a child has two parents.", 0, 1)] = 1.0,
    deletion: Annotated[
        float, Option("The chance that each node of a child is deleted.", 0, 0.3)
    ] = 0.02,
    mutation: Annotated[
        float, Option("The chance of each other change to each node.", 0, 0.3)
    ] = 0.002,
    tying: Annotated[
        float, Option("The chance that a child gains a pair of variables.", 0, 1)
    ] = 0.1,
    sign_flip: Annotated[
        float,
        Option("The chance that a child rewards what its parents punished, or the reverse.", 0, 1),
    ] = 0.02,
    segment_variables: Annotated[
        bool, Option("Let mutation put a variable on a whole segment.")
    ] = False,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    acute: options.Acute = None,
    digits: options.Digits = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    progress: options.Progress = None,
) -> EvolveResult:
    """Evolve weight-1 constraints whose fitness is the delta rule (Moreton 2010).

    A count after a word makes it that much likelier to be drawn. The start may also be a list of
    constraints, or an earlier result.
    """
    monitor, jobs = options.monitor_of(progress), options.cores(jobs)
    reader = Reader(monitor, roles, encoding, skip_bad_rows, acute, digits)
    task, pairs, founders = read_task(reader, legal, illegal, test, features, start)
    size = population_size(task, founders, copies, population)
    rates = Rates(
        breeding=float(breeding),
        tying=float(tying),
        sign_flip=float(sign_flip),
        deletion=float(deletion),
        mutation=float(mutation),
        # With no stress in the data the head is the first syllable, which an anchor can name.
        head_flip=float(mutation) if task.geometry.stressed else 0.0,
        loosening=_LOOSENING if long_distance else 0.0,
        segment_variable=float(mutation) if segment_variables else 0.0,
    )
    most = size * GROWTH if grow else size
    selection = Selection(float(target * size), learning_rate / size, size, most)
    plan = Plan(task.checkpoints(trials or usual_trials(task)), size, selection, rates, founders)

    finished = run_all(task, plan, runs, seed, jobs, monitor)
    settings = {"learner": "evolve", "seed": seed, "trials": plan.trials, "runs": runs}
    settings |= {"population": size, "target": target, "learning_rate": learning_rate, "grow": grow}
    return EvolveResult(
        settings=settings | rates._asdict(),
        reading=reader.reading,
        **summarise(task, plan, finished, pairs, monitor),
    )
