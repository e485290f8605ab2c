"""The commands that learn from words: lexicon, phonotactics and evolve."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import phonolearn
from phonolearn.cli.console import Progress
from phonolearn.cli.output import Json, Labels, Output, Plot, Report, Tables


def lexicon(
    paradigms: Path,
    /,
    *,
    grammar: Path | None = None,
    complete: bool = False,
    concrete: bool = False,
    underlying: Path | None = None,
    features: Path | None = None,
    stems: Labels = (),
    affixes: Labels = (),
    tableau: Labels = (),
    full: bool = False,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
    save: Path | None = None,
    save_grammar: Path | None = None,
    export: Path | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> None:
    """Learn morphemes, underlying forms and a weighted grammar from paradigms.

    Example: phonolearn lexicon words.xlsx --save-grammar grammar.toml

    Parameters
    ----------
    paradigms
        A table (text or Excel): columns form and morphemes, or a row for each stem.
    grammar
        A TOML file with the constraints, and perhaps GEN and priors. With none, they are learned.
    complete
        Keep the grammar, and add whatever else the words need.
    concrete
        Try only allomorphs and composites of them.
    underlying
        A table of forms to choose among, with columns morpheme and underlying.
    features
        A feature chart, which overrides the built-in features.
    stems
        Labels of stems that have no lower-case letter, with commas between.
    affixes
        Labels of affixes that have a lower-case letter, with commas between.
    tableau
        Show a tableau for a word: its morphemes, its form, or an input between slashes.
    full
        List every morpheme, alternation and wrong word.
    save
        Write the model to this file, for predict.
    save_grammar
        Write the grammar to this TOML file, to edit and rerun.
    export
        Write each word's best candidates as tableaux: .txt for OTSoft, .csv or .OTGrammar.
    seed
        Seed for the restarts.
    jobs
        Threads to use; -1 for all cores.
    """
    stems, affixes = _split(stems), _split(affixes)
    options = dict(locals())
    output = Output.take(options)
    del options["tableau"]
    result = phonolearn.lexicon(**options, progress=Progress())
    tableaux = []
    try:
        tableaux = [one for word in tableau for one in result.tableaux(word)]
    finally:
        # A long run is not lost to a slip in --tableau.
        output.write_files(result, tableaux)
    output.show(result, tableaux=tableaux)


def phonotactics(
    words: Path,
    /,
    *,
    features: Path | None = None,
    counts: Literal["auto", "given", "types", "log"] = "auto",
    grammar: Path | None = None,
    complete: bool = False,
    projections: Path | None = None,
    stimuli: Path | None = None,
    sd: float = 5.0,
    detail: float = 1.0,
    max_constraints: int = 300,
    full: bool = False,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
    save: Path | None = None,
    save_grammar: Path | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> None:
    """Learn a weighted grammar from legal words alone.

    Example: phonolearn phonotactics words.txt --save model.json

    Parameters
    ----------
    words
        A list of words, each perhaps with a count.
    features
        A feature chart, which overrides the built-in features. All its segments are possible.
    counts
        Damp counts as far as the data call for (auto); or take a count as that many words (given),
        as one (types), or as 1 + its logarithm (log).
    grammar
        A TOML file of your own constraints, to weight as the whole grammar.
    complete
        Keep those constraints, and add whatever else the words need.
    projections
        A UCLA projections file, whose tiers are searched in place of all.
    stimuli
        A list of all the possible words, to normalise over in place of all strings.
    sd
        The standard deviation of each weight's prior, whose mean is 0.
    detail
        Above 1, a long list yields more constraints; below 1, fewer.
    max_constraints
        The most to add.
    full
        Give each constraint's segments and examples.
    save
        Write the model to this file, for predict and sample.
    save_grammar
        Write the constraints to this TOML file, to edit and rerun.
    seed
        Seed for the search.
    jobs
        Accepted as elsewhere; this learner uses one core.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.phonotactics(**options, progress=Progress()))


def evolve(
    legal: Path,
    illegal: Path,
    /,
    *,
    copies: int | None = None,
    population: int | None = None,
    trials: int | None = None,
    runs: int = 10,
    start: Path | None = None,
    test: Path | None = None,
    features: Path | None = None,
    long_distance: bool = False,
    grow: bool = False,
    target: float = 1.0,
    learning_rate: float = 0.25,
    breeding: float = 1.0,
    deletion: float = 0.02,
    mutation: float = 0.002,
    tying: float = 0.1,
    sign_flip: float = 0.02,
    segment_variables: bool = False,
    full: bool = False,
    json: Json = False,
    report: Report = None,
    tables: Tables = None,
    plot: Plot = None,
    save: Path | None = None,
    seed: int = 0,
    jobs: int = -1,
) -> None:
    """Evolve constraints that tell two word lists apart.

    Example: phonolearn evolve legal.txt illegal.txt --runs 20 --plot curves.png

    Parameters
    ----------
    legal
        A list of the words that follow the pattern.
    illegal
        A list of those that do not.
    copies
        Copies of each word in the starting population. By default, enough for about 200.
    population
        The number N of constraints, in place of --copies.
    trials
        Trials in each run. By default 50 a word, but from 2,000 to 40,000.
    runs
        Independent runs.
    start
        A grammar or model whose constraints are the starting population, in place of the words.
    test
        Pairs of words, for which to predict the choice.
    features
        A feature chart, which overrides the built-in features.
    long_distance
        Let constraints ignore syllables and skip material.
    grow
        Let the population grow to 20 N.
    target
        The margin that stops learning, as a multiple of N.
    learning_rate
        The delta rule's rate, times N.
    breeding
        The chance that a child has two parents.
    deletion
        The chance that each node of a child is deleted.
    mutation
        The chance of each other change to each node.
    tying
        The chance that a child gains a pair of variables.
    sign_flip
        The chance that a child rewards what its parents punished, or the reverse.
    segment_variables
        Let mutation put a variable on a whole segment.
    full
        List and draw every common type of constraint.
    save
        Write the model to this file, for predict.
    seed
        Seed for the random numbers.
    jobs
        Runs at a time; -1 for all cores.
    """
    options = dict(locals())
    output = Output.take(options)
    output.deliver(phonolearn.evolve(**options, progress=Progress()))


def _split(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, ",".join(values).split(","))))
