"""`predict`: apply a learned model to new items, in the way that suits its type."""

from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np

from phonolearn.arrays import Floats
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import InputError, some
from phonolearn.formats.entries import Entries
from phonolearn.formats.items import read_items
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.models import read_model
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import AnyFile, Source
from phonolearn.formats.tableaux.files import read_tableaux, weights_for
from phonolearn.formats.transcriptions import transcribe
from phonolearn.jobs import options, outputs
from phonolearn.jobs.options import Option, command
from phonolearn.jobs.phonotactics.word_lists import check_lengths, surface_forms
from phonolearn.jobs.predict.inflect import inflect, read_column
from phonolearn.jobs.predict.rates import Tokens, goodness_of_fit
from phonolearn.jobs.predict.ratings import agreement, groups
from phonolearn.jobs.predict.result import Evaluated, Predictions, ScoredWord, scored
from phonolearn.jobs.predict.stressing import stress_words
from phonolearn.jobs.tableau.predicted import serial_outputs
from phonolearn.jobs.tableau.weighted import to_predict
from phonolearn.models.any import HasModel
from phonolearn.models.lexicon import LexiconModel
from phonolearn.models.notated import EvolvedModel, NotatedModel, PhonotacticModel
from phonolearn.models.stress import StressModel
from phonolearn.models.tableaux import TableauModel
from phonolearn.monitor import Monitor
from phonolearn.render.distributions import distributions

Scored = tuple[Entries, list[ScoredWord]]
"""The entries that could be read, and their scores."""


@command(outputs.REPORT, outputs.tables("groups", "fit"), outputs.PLOT)
def predict(
    model: Annotated[AnyFile | HasModel, Option("A saved model.")],
    items: Annotated[
        Source | Tableaux,
        Option("Words to score, a table with a morphemes column to inflect, or tableaux."),
    ],
    *,
    temperature: Annotated[
        float,
        Option(
            "Divide the weights by this, or multiply the noise; above 1, choices are more even.",
            1e-6,
            1e6,
        ),
    ] = 1.0,
    samples: Annotated[
        int | None, Option("Evaluations of each tableau, for a model with noise.", 1, 10**9)
    ] = None,
    roles: options.Roles = (),
    encoding: options.Encoding = None,
    skip_bad_rows: options.SkipBadRows = False,
    seed: options.Seed = 0,
    progress: options.Progress = None,
) -> Predictions:
    """Score words, or predict the forms of morphemes in new combinations.

    The model may also be a learner's result.

    Each word in a list gets a harmony: minus its weighted markedness violations. A phonotactic
    model adds its tendencies, and gives log probabilities too. A column of ratings is correlated
    with the harmonies, and a column of groups gets their means.

    Each row with morphemes gets its likeliest outputs. A column underlying may give its input, and
    a column form an output to score. A new stem's form is inferred from its rows that have one. A
    wide table has its gaps filled.

    A model from `stress` gives each word its outputs. A word that has stress marks of its own gets
    their probability too.

    A model from `fit` or `simulate` takes tableaux, or inputs if it was learned with a grammar, and
    gives each its outputs. Observed forms and counts are set beside the predictions, with the fit.
    """
    reader = Reader(options.monitor_of(progress), roles, encoding, skip_bad_rows)
    learned = read_model(reader, model)
    settings = {"temperature": temperature, "seed": seed}
    made = partial(Predictions, settings=settings, reading=reader.reading)
    if isinstance(learned, TableauModel):
        chances = None
        if not learned.notated or isinstance(items, Tableaux):
            data = read_tableaux(reader, items)
        elif learned.serial:
            data, chances = serial_outputs(reader, items, learned.notated)
        else:
            data = to_predict(reader, items, learned, learned.notated, temperature)
        if chances is None:
            chances = _choose(learned, data, temperature, samples, seed, reader.monitor)
        columns = (
            data.input_of.tolist(),
            range(len(chances)),
            data.counts.tolist(),
            chances.tolist(),
        )
        tableaux = [Evaluated(*one) for one in distributions(data, chances)]
        return made(items=tableaux, fit=goodness_of_fit(list(map(Tokens, *columns))))
    if isinstance(items, Tableaux):
        raise InputError("this model applies to words, and not to tableaux.")

    # This is a fresh copy, so what was asked of it before cannot reorder tied candidates.
    learned = learned.tempered(temperature)
    entries = read_items(reader, items, learned.inventory.spelling.chart, _affixes(learned))
    match learned:
        case StressModel() if Role.FORM in entries.cells:
            stressed, fit = stress_words(reader, learned, entries)
            return made(items=stressed, fit=fit)
        case LexiconModel() if Role.MORPHEMES in entries.cells:
            inflected, fit = inflect(reader, learned, entries)
            return made(items=inflected, fit=fit)
        case _ if Role.FORM not in entries.cells:
            raise InputError(
                f"{entries.name} has morphemes, but the model has no lexicon.\nList words."
            )
        case LexiconModel():
            entries, words = _score_markedness(reader, learned.on_surface(), entries)
        case PhonotacticModel():
            entries, words = _score_in_distribution(reader, learned, entries, seed)
        case EvolvedModel():
            entries, words = _score_evolved(reader, learned, entries)

    harmonies, ratings = np.array([word.harmony for word in words]), np.full(len(words), np.nan)
    if Role.RATING in entries.cells:
        ratings = np.array(entries.numbers(Role.RATING))
    labels = entries.cells.get(Role.GROUP, [""] * len(words))
    return made(
        items=[
            replace(word, rating=None if np.isnan(rating) else rating, group=label or None)
            for word, rating, label in zip(words, ratings.tolist(), labels, strict=True)
        ],
        agreement=agreement(harmonies, ratings, seed, reader.monitor),
        groups=groups(harmonies, ratings, labels),
    )


def _affixes(model: NotatedModel) -> set[str]:
    if not isinstance(model, LexiconModel):
        return set()
    return {*model.templates, *(label for label, own in model.lexicon.items() if not own.is_stem)}


def _choose(
    model: TableauModel,
    data: Tableaux,
    temperature: float,
    samples: int | None,
    seed: int,
    monitor: Monitor,
) -> Floats:
    weights = weights_for(data, model)
    if model.framework == "maxent":
        chances = data.probabilities(weights / temperature)
    else:
        from phonolearn.weights.delta_rule import Learner, output_distribution, usual_samples

        learner = Learner.of(replace(model, noise=model.noise * temperature))
        rng = np.random.default_rng(seed)
        samples, report = samples or usual_samples(data), partial(monitor.progress, "evaluating")
        chances = output_distribution(data, learner, weights, samples, rng, report)
    return chances


def _score_markedness(reader: Reader, model: NotatedModel, entries: Entries) -> Scored:
    model, column = read_column(reader, model, entries)
    words = column.morphs(model.inventory)
    return column.entries, scored(model, [sum(own, ()) for own in words], model.violations(words))


def _score_in_distribution(
    reader: Reader, model: PhonotacticModel, entries: Entries, seed: int
) -> Scored:
    from phonolearn.compiling import reporting_compilation
    from phonolearn.jobs.phonotactics.language import Language
    from phonolearn.jobs.phonotactics.scores import in_distribution

    wider, column = read_column(reader, model, entries, check=check_lengths)
    forms = surface_forms(reader, column, wider.inventory)
    if foreign := wider.inventory.symbols[len(model.inventory) :]:
        reader.monitor.note(
            f"{entries.name}: the model has no {some(foreign)}. Words with them have probability "
            "0, and their harmony rests on those segments' features."
        )
    with reporting_compilation(reader.monitor):
        return column.entries, in_distribution(wider, Language(wider), forms, seed, reader.monitor)


def _score_evolved(reader: Reader, model: EvolvedModel, entries: Entries) -> Scored:
    from phonolearn.jobs.evolve.runs import harmonies

    inventory, [column] = transcribe(reader, model.inventory, [entries])
    words, begins = column.syllabified(inventory, model.grammar.syllabifier(inventory))
    values = harmonies(model.borrowing(inventory), words, begins).tolist()
    pairs = zip(words.tuples(), values, strict=True)
    return column.entries, [ScoredWord(inventory.spell(word), h, {}) for word, h in pairs]
