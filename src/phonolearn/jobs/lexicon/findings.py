"""What is reported of a learned lexicon: `findings`, from either learner's `Solution`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import exp
from typing import Any, NamedTuple

from phonolearn.data.paradigms import Paradigms, Templates
from phonolearn.jobs.lexicon.affixes import described
from phonolearn.jobs.lexicon.entries import (
    Alternation,
    Decision,
    Entry,
    Rival,
    WeightedForm,
    WrongWord,
)
from phonolearn.jobs.lexicon.maxlex.search import Contest, Learned
from phonolearn.jobs.lexicon.tableaux import tableaux_of
from phonolearn.models.lexicon import LexiconModel, Underlying
from phonolearn.monitor import Monitor
from phonolearn.phonology.spelling import ZERO

_BATCH = 500


class Solution(NamedTuple):
    paradigms: Paradigms
    """With the boundaries found."""
    model: LexiconModel
    learned: Learned
    undetermined: dict[str, Decision]


def findings(
    solution: Solution, templates: Templates, shown: Sequence[str], monitor: Monitor
) -> dict[str, Any]:
    """Return the fields of a `LexiconResult`, with tableaux for the words to be `shown`."""
    data, model, learned, undetermined = solution
    model = replace(model, templates=templates)
    found: dict[str, Any] = {
        "model": model,
        "paradigms": data,
        "learned": learned,
        "weights": model.named_weights,
        "objective": learned.fit.objective,
        "log_likelihood": learned.fit.log_likelihood,
        "converged": learned.unfinished is None,
        "lexicon": {label: _entries(data, own.forms) for label, own in model.lexicon.items()},
        "affixes": described(data, model),
        "alternations": [_alternation(data, contest) for contest in learned.contests],
        "wrong_words": list(_wrong_words(data, model, learned, monitor)),
        "exceptions": list(model.exceptions),
        "undetermined": undetermined,
        "tableaux_": [one for word in shown for one in tableaux_of(data, model, word)],
    }
    if first := learned.phonotactic:
        found["phonotactic_weights"] = replace(model, weights=first.weights).named_weights
        found["phonotactic_objective"] = first.objective
    return found


def _entries(data: Paradigms, forms: list[Underlying]) -> list[Entry]:
    return [Entry(data.inventory.spell(one.form), one.probability, str(one.kind)) for one in forms]


def _alternation(data: Paradigms, contest: Contest) -> Alternation:
    symbols = (*data.inventory.symbols, ZERO)
    return Alternation(
        [symbols[segment] for segment in contest.site.alternation],
        contest.site.in_stem,
        [data.labels[morpheme] for morpheme in contest.morphemes],
        [
            Rival(
                None if rival.option is None else symbols[rival.option],
                str(rival.kind),
                rival.objective,
                rival.wrong_words,
                _entries(data, rival.example),
                rival.chosen,
            )
            for rival in contest.rivals
        ],
    )


def _wrong_words(
    data: Paradigms, model: LexiconModel, learned: Learned, monitor: Monitor
) -> Iterator[WrongWord]:
    logs, spell = learned.word_logs.tolist(), data.inventory.spell
    wrong = sorted(learned.wrong.nonzero()[0].tolist(), key=lambda i: round(logs[i], 6))
    for start in range(0, len(wrong), _BATCH):
        monitor.progress("deriving the words that come out wrong", start / len(wrong))
        batch = wrong[start : start + _BATCH]
        inputs = [model.inputs([data.labels[m] for m in data.words[i].morphemes]) for i in batch]
        for i, ranked in zip(batch, model.outputs(inputs), strict=True):
            word, observed = data.words[i], float(data.observed[i])
            other, chance = next((pair for pair in ranked if pair[0] != word.form), ranked[0])
            predicted = WeightedForm(spell(other), chance)
            yield WrongWord(data.gloss(word), spell(word.form), observed, exp(logs[i]), predicted)
