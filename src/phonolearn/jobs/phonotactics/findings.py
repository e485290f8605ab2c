"""What is reported of a fitted phonotactic grammar: `findings`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from phonolearn.jobs.phonotactics.language import Language, length_logs
from phonolearn.jobs.phonotactics.learning import Induced
from phonolearn.jobs.phonotactics.result import EXAMPLES, Generalisation, Leanings
from phonolearn.jobs.phonotactics.wording import in_words
from phonolearn.models.notated import PhonotacticModel
from phonolearn.notation.classes import listed_members
from phonolearn.phonology.inventory import Form
from phonolearn.render.tableau import Candidate, Tableau
from phonolearn.render.text import run_together


def findings(model: PhonotacticModel, language: Language, induced: Induced) -> dict[str, Any]:
    """Return the fields of a `PhonotacticsResult` that come of the fit."""
    fitted, log_likelihood = induced.fitted, induced.fitted.fit.log_likelihood
    total = induced.work.sum()
    # Rounding alone should not give shares to a grammar that gains nothing.
    *shares, rest = (induced.work / total if total > 1e-6 else 0 * induced.work).tolist()
    if not model.stimuli:
        logs = length_logs(language.by_length, list(map(len, model.counts)))
        log_likelihood += float(logs @ np.array([*model.counts.values()]))
    return {
        "model": model,
        "weights": model.named_weights,
        "objective": induced.penalty - log_likelihood,
        "log_likelihood": log_likelihood,
        "converged": fitted.fit.converged,
        "exact": fitted.exact,
        "held_out": induced.held_out,
        "constraints": list(_generalisations(model, language, induced, shares)),
        "tendencies": Leanings(rest, induced.pairs) if model.tendencies else None,
        "forced_choices": list(_forced_choices(model, language, fitted.penalised)),
    }


def _generalisations(
    model: PhonotacticModel, language: Language, induced: Induced, shares: list[float]
) -> Iterator[Generalisation]:
    fitted = induced.fitted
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
            shares[k],
            induced.recurrence[k],
            in_words(tree, model.inventory),
            listed_members(tree, model.inventory),
            list(map(spell, violators[k])),
            list(map(spell, fitted.penalised[k])),
        )


def _forced_choices(
    model: PhonotacticModel, language: Language, penalised: list[list[Form]]
) -> Iterator[Tableau]:
    weights, spell = model.named_weights, model.inventory.spell
    real = {n: np.array(list(own)) for n, own in groupby(sorted(model.counts, key=len), key=len)}
    if model.tendencies:
        weights["tendencies′" if "tendencies" in weights else "tendencies"] = 1.0
    for name, samples in zip(model.grammar.constraints, penalised, strict=True):
        if not samples:
            continue
        forms = [form for form in samples if len(form) == len(samples[0])]
        if (words := real.get(len(samples[0]))) is not None:
            nearest = words[(words == samples[0]).sum(axis=1).argmax()]
            forms.insert(0, tuple(nearest.tolist()))
        marks, harmonies = language.violations(forms), language.harmonies(forms)
        if model.tendencies:
            marks = np.column_stack([marks, -language.leanings(forms)])
        chances = np.exp(harmonies - np.logaddexp.reduce(harmonies))
        rows = zip(forms, marks.tolist(), harmonies.tolist(), chances.tolist(), strict=True)
        candidates = [
            Candidate(run_together(spell(form)), dict(zip(weights, own, strict=True)), h, p, None)
            for form, own, h, p in rows
        ]
        yield Tableau(f"a forced choice on {name}", [], 1, weights, candidates)
