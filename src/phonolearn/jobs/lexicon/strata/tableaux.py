"""A word's tableaux, one for each stratum that has constraints: `by_stratum`."""

from collections.abc import Mapping, Sequence

from phonolearn.models.lexicon import Input, LexiconModel
from phonolearn.phonology.inventory import Form
from phonolearn.render.tableau import Tableau, derived


def by_stratum(
    model: LexiconModel, words: Sequence[tuple[str, Input, Mapping[Form, float]]]
) -> list[list[Tableau]]:
    """As `derived`. Each stratum takes the last one's winner, and only the last has shares."""
    found: list[list[Tableau]] = [[] for _ in words]
    count = len(model.strata)
    for number, inputs in enumerate(model.stages([given for _, given, _ in words])):
        if model.strata[number].applied:
            continue
        suffix = f", stratum {number + 1}" if count > 1 else ""
        own = [
            (name + suffix, given, shares if number == count - 1 else {})
            for (name, _, shares), given in zip(words, inputs, strict=True)
        ]
        for tableaux, tableau in zip(found, derived(model.stratum(number), own), strict=True):
            tableaux.append(tableau)
    return found
