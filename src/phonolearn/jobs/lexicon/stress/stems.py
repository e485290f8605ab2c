"""New stems, for a model in which a stratum of its own assigns stress: `stems_without_stress`.

If stress comes last, it is taken off the words and the processes are undone as usual. If it comes
first, it moves as a stem's form is changed, so forms are put together from the stem's allomorphs
instead, and tried with a few edits.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from phonolearn.jobs.lexicon.posterior import Evidence
from phonolearn.jobs.lexicon.stress.composites import Composer
from phonolearn.jobs.lexicon.stress.hiding import is_for_stress, only_hides
from phonolearn.models.lexicon import Input, LexiconModel, Underlying
from phonolearn.phonology.inventory import Form

_ROUNDS, _BEAM, _EDIT, _MISS, _LEAST = 2, 2, 0.2, 1e-9, 0.01


Stems = tuple[dict[str, list[Underlying]], set[str]]
"""Their forms, and the labels of those that do not give all their words."""


def stress_stratum(model: LexiconModel) -> int | None:
    """Return the number of a stratum that only assigns stress, if processes do all the rest."""
    others = [n for n, stratum in enumerate(model.strata) if not stratum.processes]
    return others[0] if len(others) == 1 and is_for_stress(model.strata[others[0]]) else None


def stems_without_stress(
    model: LexiconModel,
    stress: int,
    evidence: dict[str, list[Evidence]],
    undone: Callable[[LexiconModel, dict[str, list[Evidence]]], Stems],
) -> Stems:
    later = [process for stratum in model.strata[stress:] for process in stratum.processes]
    if not all(map(only_hides, later)):
        each = {label: _tried(model, label, own) for label, own in evidence.items()}
        forms = {label: own for label, (own, _) in each.items()}
        return forms, {label for label, (_, fits) in each.items() if not fits}
    plain = Composer(model.inventory).plain
    bare = {s: [one._replace(form=plain(one.form)) for one in own] for s, own in evidence.items()}
    earlier = model.strata[:stress] or model.strata[:1]
    forms, underived = undone(model.of(model.inventory, earlier, model.lexicon), bare)
    # A word that is given with no stress marks cannot be wrongly stressed.
    marked = [(s, one) for s, own in evidence.items() for one in own if plain(one.form) != one.form]
    words = [[_input(model, one.labels, stem, forms[stem][0].form)] for stem, one in marked]
    if not marked:
        return forms, underived
    chances = model.probabilities(words, [one.form for _, one in marked])
    wrong = {stem for (stem, _), chance in zip(marked, chances, strict=True) if chance < _LEAST}
    return forms, underived | wrong


def _tried(
    model: LexiconModel, label: str, evidence: Sequence[Evidence]
) -> tuple[list[Underlying], bool]:
    """Return the stem's likely forms, and whether they give all its words."""
    composer, vowel = Composer(model.inventory), model.inventory.plus("syllabic").tolist()
    uses = Counter(s for own in model.lexicon.values() if own.is_stem for s in own.forms[0].form)
    allomorphs = [_allomorph(model, label, one, composer) for one in evidence]
    bases = dict.fromkeys(sorted(allomorphs, key=len, reverse=True))
    starts = (
        composer.composite(b, allomorphs, strong=s).form for b in bases for s in (True, False)
    )
    totals = [sum(n for s, n in uses.items() if vowel[s] == kind) for kind in (False, True)]

    def edited(form: Form) -> Iterator[Form]:
        for at, segment in product(range(len(form) + 1), sorted(uses)):
            if at < len(form) and vowel[segment] == vowel[form[at]]:
                yield (*form[:at], segment, *form[at + 1 :])
            if vowel[segment]:
                yield (*form[:at], segment, *form[at:])

    scores: dict[Form, float] = {}
    fits: dict[Form, bool] = {}
    new = list(dict.fromkeys([*starts, *map(composer.plain, allomorphs)]))
    for edits in range(_ROUNDS + 1):
        words = [[_input(model, one.labels, label, form)] for form in new for one in evidence]
        chances = model.probabilities(words, [one.form for one in evidence] * len(new))
        for form, own in zip(new, chances.reshape(len(new), -1), strict=True):
            usual = prod((uses[s] + _LEAST) / (totals[vowel[s]] + 1) for s in form)
            scores[form] = usual * _EDIT**edits * float(np.prod(own + _MISS))
            fits[form] = bool((own > _LEAST).all())
        ranked = sorted(scores, key=lambda form: -scores[form])
        new = list(
            dict.fromkeys(f for own in ranked[:_BEAM] for f in edited(own) if f not in scores)
        )
        if not new or (edits and fits[ranked[0]] and all(uses[s] for s in ranked[0] if vowel[s])):
            break
    kept = [form for form in ranked if scores[form] >= _LEAST * scores[ranked[0]]]
    total = sum(scores[form] for form in kept)
    return [Underlying(form, scores[form] / total) for form in kept], fits[kept[0]]


def _forms(model: LexiconModel, labels: Sequence[str], stem: str, form: Form) -> list[Form]:
    return [form if own == stem else model.lexicon[own].forms[0].form for own in labels]


def _input(model: LexiconModel, labels: Sequence[str], stem: str, form: Form) -> Input:
    stems = [own == stem or model.lexicon[own].is_stem for own in labels]
    return model.input(labels, _forms(model, labels, stem, form), stems)


def _allomorph(model: LexiconModel, label: str, word: Evidence, composer: Composer) -> Form:
    """Cut off each end of the word that is most like the affixes there."""
    forms, at = _forms(model, word.labels, label, ()), list(word.labels).index(label)
    plain = composer.plain(word.form)

    def size(affix: Form, form: Form) -> int:
        sizes = (len(affix), max(len(affix) - 1, 0), len(affix) + 1)
        return min(sizes, key=lambda n: composer.distance(affix, form[:n]))

    start, end = size(sum(forms[:at], ()), plain), size(sum(forms[at:], ())[::-1], plain[::-1])
    return word.form[start : len(plain) - end]
