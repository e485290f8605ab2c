"""What is reported of a fitted phonotactic grammar: `findings`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from phonolearn.jobs.phonotactics.fitting import FittedGrammar
from phonolearn.jobs.phonotactics.language import Language
from phonolearn.jobs.phonotactics.result import EXAMPLES, Generalisation
from phonolearn.models.notated import PhonotacticModel
from phonolearn.notation.classes import listed_members
from phonolearn.phonology.inventory import Form
from phonolearn.render.tableau import Candidate, Tableau
from phonolearn.render.text import run_together


def findings(model: PhonotacticModel, language: Language, fitted: FittedGrammar) -> dict[str, Any]:
    """Return the fields of a `PhonotacticsResult` that come of the fit."""
    log_likelihood = fitted.fit.log_likelihood
    if not model.stimuli:
        logs = language.length_logs(list(map(len, model.counts)))
        log_likelihood += float(logs @ np.array([*model.counts.values()]))
    return {
        "model": model,
        "weights": model.named_weights,
        "objective": fitted.prior.penalty(model.weights) - log_likelihood,
        "log_likelihood": log_likelihood,
        "converged": fitted.fit.converged,
        "exact": fitted.exact,
        "constraints": list(_generalisations(model, language, fitted)),
        "forced_choices": list(_forced_choices(model, language, fitted.penalised)),
    }


def _generalisations(
    model: PhonotacticModel, language: Language, fitted: FittedGrammar
) -> Iterator[Generalisation]:
    words = sorted(model.counts, key=lambda form: (-model.counts[form], abs(len(form) - 5)))
    violators, spell = language.violators(words, EXAMPLES), model.inventory.spell
    for k, (name, tree) in enumerate(model.grammar.constraints.items()):
        yield Generalisation(
            name,
            str(tree),
            float(model.weights[k]),
            float(fitted.observed[k]),
            float(fitted.expected[k]),
            float(fitted.expected_without[k]),
            listed_members(tree, model.inventory),
            list(map(spell, violators[k])),
            list(map(spell, fitted.penalised[k])),
        )


def _forced_choices(
    model: PhonotacticModel, language: Language, penalised: list[list[Form]]
) -> Iterator[Tableau]:
    weights, spell = model.named_weights, model.inventory.spell
    real = {n: np.array(list(own)) for n, own in groupby(sorted(model.counts, key=len), key=len)}
    for name, samples in zip(weights, penalised, strict=True):
        if not samples:
            continue
        forms = [form for form in samples if len(form) == len(samples[0])]
        if (words := real.get(len(samples[0]))) is not None:
            nearest = words[(words == samples[0]).sum(axis=1).argmax()]
            forms.insert(0, tuple(nearest.tolist()))
        marks = language.violations(forms)
        harmonies = 0.0 - marks @ model.weights
        chances = np.exp(harmonies - np.logaddexp.reduce(harmonies))
        rows = zip(forms, marks.tolist(), harmonies.tolist(), chances.tolist(), strict=True)
        candidates = [
            Candidate(run_together(spell(form)), dict(zip(weights, own, strict=True)), h, p, None)
            for form, own, h, p in rows
        ]
        yield Tableau(f"a forced choice on {name}", [], 1, weights, candidates)
