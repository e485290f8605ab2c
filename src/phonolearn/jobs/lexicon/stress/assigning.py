"""The stratum that stresses a lexicon's words: an `Assigner`, which is `learned` or `given`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.lexicon.stress.hiding import HIDING
from phonolearn.jobs.stress.learning import marking_of, predictable
from phonolearn.jobs.stress.result import model_of
from phonolearn.jobs.stress.statements import pattern_of
from phonolearn.jobs.stress.words import MAX_SYLLABLES, DividedWords, divisions
from phonolearn.models.strata import Input, Stratum
from phonolearn.models.stress import Marking
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import Process, parse_process
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.stress import stress_levels

MOST_WRONG = 0.1
_DEARER = 2.0
"""A rule's cost is multiplied by this, to put it on the scale of the prices of processes."""


@dataclass(frozen=True, eq=False)
class Assigner:
    stratum: Stratum
    inventory: Inventory
    pattern: list[str]
    """What it does, in words."""
    cost: float
    hiding: dict[str, Process]
    """Processes, by name, that take away the stresses which the table does not write."""

    def stressed(self, forms: Sequence[Form]) -> list[Form]:
        distinct = list(dict.fromkeys(filter(None, forms)))
        inputs = [Input((form,), (True,), 1) for form in distinct]
        found = dict(
            zip(distinct, self.stratum.mapper(self.inventory).winners(inputs), strict=True)
        )
        return [found.get(form, form) for form in forms]

    def written(self, forms: Sequence[Form]) -> list[Form]:
        """Return plain forms as the table would write them."""
        forms = self.stressed(forms)
        if self.after:
            inputs = [Input((form,), (True,), 1) for form in forms]
            return self.after[0].mapper(self.inventory).winners(inputs)
        return forms

    @cached_property
    def after(self) -> tuple[Stratum, ...]:
        last = Stratum(Grammar({}), None, np.zeros(0), tuple(self.hiding.values()))
        return (last,) if self.hiding else ()


def learned(forms: Sequence[Form], inventory: Inventory, monitor: Monitor) -> Assigner | None:
    """Return a stratum that gives nearly all these words their stress, if there is one.

    The inventory has each vowel at every level of stress.
    """
    distinct = sorted(set(forms), key=lambda form: (len(form), form))
    every = DividedWords(inventory, distinct, [1.0] * len(distinct))
    longer = [pair for pair in zip(distinct, every.contours, strict=True) if pair[1][1:]]
    marked = [form for form, contour in longer if contour.count(1) == 1]
    if not marked or len(marked) < (1 - MOST_WRONG) * len(longer):
        return None
    words = DividedWords(inventory, marked, [1.0] * len(marked))
    if max(map(len, words.contours)) > MAX_SYLLABLES:
        return None
    found = predictable(divisions(words)[0], monitor)
    if found is None or found.wrong > MOST_WRONG:
        return None
    model = model_of(found)
    grammar = replace(model.grammar, weights=model.named_weights)
    stratum, cost = Stratum(grammar, None, model.weights), _DEARER * found.cost
    assigner = Assigner(stratum, model.inventory, pattern_of(found), cost, {})
    return replace(assigner, hiding=_hiding(assigner, every))


def given(stratum: Stratum, forms: Sequence[Form], inventory: Inventory) -> Assigner:
    """The stratum's grammar has weights."""
    grammar, weights = stratum.grammar, stratum.grammar.weights or {}
    stratum = replace(stratum, weights=np.array([weights[name] for name in grammar.constraints]))
    assigner = Assigner(stratum, inventory, ["Stress is as the grammar's constraints say."], 0, {})
    words = DividedWords(inventory, list(forms), [1.0] * len(forms))
    return replace(assigner, hiding=_hiding(assigner, words))


def _hiding(assigner: Assigner, words: DividedWords) -> dict[str, Process]:
    levels = stress_levels(assigner.inventory)
    longest = sorted(words.plain, key=len)[-50:]
    has_secondary = any(2 in levels[list(form)] for form in assigner.stressed(longest))
    short = [contour[0] for contour in words.contours if len(contour) == 1]
    needed = (
        has_secondary and marking_of(words.contours) is Marking.MAIN,
        2 * sum(short) < len(short),
    )
    return {
        name: parse_process(text, assigner.inventory)
        for (name, text), need in zip(HIDING.items(), needed, strict=True)
        if need
    }
