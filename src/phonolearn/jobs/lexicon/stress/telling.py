"""Stress as a step of the written answer: `with_stress_told`."""

from collections.abc import Sequence
from typing import Any

from phonolearn.data.paradigms import Word
from phonolearn.jobs.lexicon.answer.confidence import HiddenWords
from phonolearn.jobs.lexicon.answer.evidence import CitedWord, FoundProcess, WorkedWord
from phonolearn.jobs.lexicon.findings import Solution
from phonolearn.jobs.lexicon.stress.accounts import StressAccount
from phonolearn.models.strata import Input

STRESS = "stress assignment"
_SHOWN = 6


def with_stress_told(
    account: StressAccount, solution: Solution, fields: dict[str, Any]
) -> dict[str, Any]:
    """Amend the `fields` of an `AnalysisResult`, which tell of the words as the search saw them."""
    assigner, (data, model, *_) = account.assigner, solution
    if assigner is None:
        return fields
    spell, regular = data.inventory.spell, dict[str, Word]()
    for word in sorted(data.words, key=lambda word: -word.tokens):
        if data.gloss(word) not in model.exceptions:
            regular.setdefault(data.gloss(word), word)

    def given(gloss: str) -> Input:
        return model.inputs([data.labels[m] for m in regular[gloss].morphemes])[0]

    def example(gloss: str) -> CitedWord:
        return CitedWord(gloss, list(map(spell, given(gloss).morphs)), spell(regular[gloss].form))

    def examples(old: Sequence[CitedWord]) -> list[CitedWord]:
        return [example(one.morphemes) for one in old if one.morphemes in regular]

    # One word of each length shows the pattern.
    vowel = data.inventory.plus("syllabic")
    by_length = {int(vowel[list(word.form)].sum()): gloss for gloss, word in regular.items()}
    telling = [by_length[n] for n in sorted(by_length, reverse=True)][:_SHOWN]
    stems = len({m for word in regular.values() for m in word.morphemes if data.is_stem[m]})
    notation, meaning = ", ".join(assigner.stratum.grammar.constraints), " ".join(assigner.pattern)
    own = [
        FoundProcess(STRESS, notation, meaning, len(regular), stems, [*map(example, telling)], [])
    ]
    for name, process in assigner.hiding.items():
        said = "The table does not write these stresses."
        own.append(FoundProcess(name, str(process), said, len(regular), stems, [], []))
    others = [
        one._replace(examples=examples(one.examples), contrasts=examples(one.contrasts))
        for one in fields["processes"]
    ]

    steps = {one.morphemes: one.steps for one in fields["derivations"] if one.morphemes in regular}
    steps = steps or {gloss: [None] * len(others) for gloss in telling}
    before = [sum(given(g).morphs, ()) if account.is_first else regular[g].form for g in steps]
    worked = []
    for gloss, stressed in zip(steps, assigner.stressed(before), strict=True):
        _, underlying, form = example(gloss)
        hidden = [form if form != spell(stressed) else None] * bool(assigner.hiding)
        ours = [spell(stressed), *[None] * (len(own) - len(hidden) - 1), *hidden]
        both = [*ours, *steps[gloss]] if account.is_first else [*steps[gloss], *ours]
        worked.append(WorkedWord(gloss, underlying, both, form))

    fields = fields | {
        "processes": own + others if account.is_first else others + own,
        "derivations": worked,
        "orderings": [
            one._replace(example=next(iter(examples([one.example])), one.example))
            for one in fields["orderings"]
        ],
        "description_length": account.length,
    }
    if account.is_first:
        # The search was given the underlying forms, so these would flatter it.
        fields |= {"hidden_words": HiddenWords(0, 0, 0), "near_ties": []}
    return fields
