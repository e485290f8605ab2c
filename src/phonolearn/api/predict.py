"""`predict`: apply a learned model to new items."""

from dataclasses import replace
from functools import partial

import numpy as np

from phonolearn.api.inflect import inflect, read_forms
from phonolearn.api.settings import check_between, check_jobs, check_whole
from phonolearn.errors import InputError, some, warn
from phonolearn.formats.files import FilePath
from phonolearn.formats.items import read_items
from phonolearn.formats.models import read_model
from phonolearn.formats.tableaux.files import read_tableaux, weights_for
from phonolearn.formats.tables import Columns, Source
from phonolearn.formats.transcriptions import Transcriptions, inventory_of
from phonolearn.learners.model import Model
from phonolearn.learners.tableaux import Tableaux, WeightedConstraints
from phonolearn.report.distributions import distributions
from phonolearn.report.predictions import Evaluated, Predictions, ScoredWord, scored
from phonolearn.report.rates import GoodnessOfFit, Tokens, goodness_of_fit
from phonolearn.report.ratings import Agreement, Group, agreement, groups
from phonolearn.report.result import Result


def predict(
    model: FilePath | Result,
    items: Source | Tableaux,
    *,
    temperature: float = 1.0,
    samples: int | None = None,
    seed: int = 0,
) -> Predictions:
    """Score words, or predict the forms of morphemes in new combinations.

    Parameters
    ----------
    model
        A saved model, or a learner's result.
    items
        A list of words, each of which gets a harmony: minus its weighted markedness violations.
        A phonotactic model gives log probabilities too. A column of ratings is correlated with the
        harmonies, and a column of groups gets their means.
        Or a table with a morphemes column, each row of which gets its likeliest outputs. There,
        a column underlying may give a word's input, and a column form an output to score.
        A new stem's form is inferred from its rows that have one. A wide table has its gaps filled.
        A model from `fit` or `simulate` takes tableaux, and gives each its outputs.
        Observed forms and counts are set beside the predictions, and the fit to them is given.
    temperature
        The weights are divided by it, so above 1 choices are more even. Noise is multiplied.
    samples, seed
        Evaluations of each tableau, for a model with noise; and the seed for that noise.
    """
    check_between(1e-6, 1e6, temperature=temperature)
    check_whole(1, 10**9, samples=samples)
    check_jobs(seed, 1)
    learned = model.model if isinstance(model, Result) else read_model(model)
    made = partial(Predictions, {"temperature": temperature, "seed": seed}, [items, model])
    if isinstance(learned, WeightedConstraints):
        tableaux, fit = _choose(learned, read_tableaux(items), temperature, samples, seed)
        return made(tableaux, fit=fit)
    if isinstance(items, Tableaux):
        raise InputError("this model applies to words, and not to tableaux.")
    # This is a fresh copy, so what was asked of it before cannot reorder tied candidates.
    learned = replace(learned, weights=learned.weights / temperature)
    table = read_items(
        items, {*learned.templates, *(k for k, m in learned.lexicon.items() if not m.is_stem)}
    )
    if "morphemes" in table.cells and learned.lexicon:
        inflected, fit = inflect(learned, table)
        return made(inflected, fit=fit)
    if "form" not in table.cells:
        raise InputError(f"{table.name} has morphemes, but the model has no lexicon.\nList words.")
    score = _score_evolved if learned.evolved else _score
    words = _score_in_distribution(learned, table, seed) if learned.words else score(learned, table)
    return made(*_judged(words, table, seed))


def _judged(
    words: list[ScoredWord], table: Columns, seed: int
) -> tuple[list[ScoredWord], Agreement | None, list[Group]]:
    """Set the ratings and groups of the table beside the harmonies."""
    harmonies, ratings = np.array([word.harmony for word in words]), np.full(len(words), np.nan)
    if "rating" in table.cells:
        ratings = np.array(table.values("rating", gaps=True))
    labels = table.cells.get("group", [""] * len(words))
    items = [
        replace(word, rating=None if np.isnan(rating) else rating, group=label or None)
        for word, rating, label in zip(words, ratings.tolist(), labels, strict=True)
    ]
    return (items, agreement(harmonies, ratings, seed), groups(harmonies, ratings, labels))


def _choose(
    model: WeightedConstraints, data: Tableaux, temperature: float, samples: int | None, seed: int
) -> tuple[list[Evaluated], GoodnessOfFit | None]:
    weights = weights_for(data, model)
    if model.framework == "maxent":
        chances = data.probabilities(weights / temperature)
    else:
        from phonolearn.learners.online import Learner, output_distribution, usual_samples

        learner = Learner.of(replace(model, noise=model.noise * temperature))
        rng = np.random.default_rng(seed)
        chances = output_distribution(data, learner, weights, samples or usual_samples(data), rng)
    columns = data.input_of.tolist(), range(len(chances)), data.counts.tolist(), chances.tolist()
    fit = goodness_of_fit(list(map(Tokens, *columns)))
    return [Evaluated(*one) for one in distributions(data, chances)], fit


def _score_in_distribution(model: Model, table: Columns, seed: int) -> list[ScoredWord]:
    from phonolearn.api.word_lists import surface_forms
    from phonolearn.learners.phonotactics.language import Language

    wider, morphs = read_forms(model, table, "form")
    forms = surface_forms(table, morphs)
    if foreign := wider.inventory.symbols[len(model.inventory) :]:
        warn(
            f"{table.name}: the model has no {some(foreign)}. Words with them have probability 0, "
            "and their harmony shows only what their features violate."
        )
    language = Language(wider)
    violations = language.violations(forms)
    logs = language.log_probabilities(forms, violations, model.weights, seed)
    return scored(wider, forms, violations, logs)


def _score(model: Model, table: Columns) -> list[ScoredWord]:
    model, words = read_forms(model, table, "form")
    return scored(model, [sum(morphs, ()) for morphs in words], model.violations(words))


def _score_evolved(model: Model, table: Columns) -> list[ScoredWord]:
    from phonolearn.learners.evolution.runs import harmonies

    forms = Transcriptions(table, "form", model.inventory.spelling)
    inventory = inventory_of(model.inventory, [forms])
    words, begins = forms.syllabified(inventory, model.grammar.syllabifier(inventory))
    values = harmonies(model.borrowing(inventory), words, begins).tolist()
    return [
        ScoredWord(inventory.spell(w), h, {}) for w, h in zip(words.tuples(), values, strict=True)
    ]
