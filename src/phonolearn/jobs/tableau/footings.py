"""Showing the feet that a setting hides: `with_feet_shown`, and `named_footings` for parses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Ragged
from phonolearn.engine.contenders import in_batches
from phonolearn.engine.orders import ByRanking, Order
from phonolearn.errors import InputError
from phonolearn.jobs.tableau.setting import Setting
from phonolearn.phonology.feet import shows_feet, without_feet, write_feet
from phonolearn.phonology.inventory import Form

Marks = tuple[float, ...]


def check_has_feet(setting: Setting | None) -> None:
    if not (setting and setting.grammar.has_feet):
        raise InputError(
            "there are no feet to show.\n"
            "Leave out --feet, or use a grammar with a foot constraint, such as Parse."
        )


def with_feet_shown(setting: Setting, order: Order) -> Setting:
    """Return the setting with footed candidates, and each output with no feet in its best ones."""
    check_has_feet(setting)
    setting.derived(order)
    footed = replace(setting, footed=True)
    bare = [pair for pair in setting.pairs if not shows_feet(pair[1])]
    best: dict[tuple[int, Form], Form] = {}
    for index, form, _ in _footings(footed, bare, order) if bare else ():
        best.setdefault((index, without_feet(form)), form)
    given = [replace(one, counts={}) for one in setting.given]
    for index, form in setting.pairs:
        own, counts = form if shows_feet(form) else best[index, form], given[index].counts
        counts[own] = counts.get(own, 0) + setting.given[index].counts[form]
    return replace(footed, given=given)


def named_footings(
    setting: Setting, pairs: Sequence[tuple[int, Form]]
) -> dict[tuple[int, Form, Marks], str]:
    """Write a footing for each input, output and set of marks that no other footing bounds."""
    if setting.footed or not setting.grammar.has_feet:
        return {}
    order = ByRanking.unranked(len(setting.grammar.constraints))
    return {
        (index, without_feet(form), marks): write_feet(form, setting.inventory)
        for index, form, marks in _footings(replace(setting, footed=True), pairs, order)
    }


def _footings(
    footed: Setting, pairs: Sequence[tuple[int, Form]], order: Order
) -> Iterator[tuple[int, Form, Marks]]:
    """Yield each pair's unbeaten footings, best first, after the number of its input."""
    which = np.array([index for index, _ in pairs], np.int64)
    inputs, outputs = footed.inputs.take(which), Ragged.of([form for _, form in pairs])
    for rows, best in in_batches(
        lambda own: own.unbeaten(order), footed.transducer, inputs, outputs
    ):
        forms = best.forms(np.arange(len(best.input)), 1)
        for index, (form,), marks in zip(
            which[rows[best.input]].tolist(), forms, best.violations.tolist(), strict=True
        ):
            yield index, form, tuple(marks)
