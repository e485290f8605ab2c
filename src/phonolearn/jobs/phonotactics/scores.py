"""A phonotactic model's scores, as `predict` and `sample` give them: `in_distribution`."""

from collections.abc import Sequence
from dataclasses import replace

from phonolearn.jobs.phonotactics.language import Language
from phonolearn.jobs.predict.result import ScoredWord, scored
from phonolearn.models.notated import PhonotacticModel
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import Form


def in_distribution(
    model: PhonotacticModel, language: Language, forms: Sequence[Form], seed: int, monitor: Monitor
) -> list[ScoredWord]:
    logs = language.log_probabilities(forms, seed, monitor)
    words = scored(model, forms, language.violations(forms), logs)
    if not model.tendencies:
        return words
    pairs = zip(words, language.leanings(forms).tolist(), strict=True)
    return [replace(word, harmony=word.harmony + own, tendencies=own) for word, own in pairs]
