"""Which of all the candidates a tableau shows: `tableau_rows`.

The winner's nearest rivals are often variations on one theme. What argues for an analysis is, for
each constraint, the candidate that would win without it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Floats, Ints, Ragged, runs
from phonolearn.engine.contenders import Derivations, derivations_of, in_batches
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.orders import ByWeights, Order
from phonolearn.engine.transducer import Transducer
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import Form


class Row(NamedTuple):
    form: Form
    violations: Floats
    """Those of its best derivation. Under a partial ranking, a form may win by several."""
    telling: bool
    """False if it is listed only for its harmony, or to give a constraint a mark."""


def tableau_rows(
    transducer: Transducer,
    inputs: Inputs,
    order: Order,
    given: Sequence[Iterable[Form]],
    *,
    likely: int = 0,
    forms: int = 1,
    rivals: bool = True,
) -> list[list[Row]]:
    """Return each input's rows, best first.

    They are the winners, those `given` that GEN derives and, with `rivals`, the fully faithful
    candidate and for each constraint the best that it alone rules out. Under weights the `likely`
    most harmonic are added, and the best violators of a constraint that no other row of any input
    violates. Up to `forms` forms are listed for one set of violations.
    """
    known: list[dict[Form, list[Floats]]] = [{} for _ in given]
    wanted = [dict.fromkeys(own) for own in given]
    for numbers, derivations in in_batches(transducer, inputs):
        best = derivations.unbeaten(order)
        spelt = best.forms(np.arange(len(best.input)), forms)
        for index, marks, own in zip(
            numbers[best.input].tolist(), best.violations, spelt, strict=True
        ):
            for form in own:
                known[index].setdefault(form, []).append(marks)
                wanted[index][form] = None
        if rivals:
            for index, form in _ruled_out(derivations, order, best.input, best.violations, forms):
                wanted[numbers[index]][form] = None
    if rivals:
        for own_wanted, form in zip(wanted, inputs.segments.tuples(), strict=True):
            own_wanted[form] = None
    if likely and isinstance(order, ByWeights):
        top = best_candidates(transducer, inputs, order.weights, likely)
        for index, form, marks in zip(
            top.input.tolist(), top.outputs.tuples(), top.violations, strict=True
        ):
            known[index].setdefault(form, [marks])

    def add(pairs: Iterable[tuple[int, Form]]) -> None:
        missing = [(i, form) for i, form in dict.fromkeys(pairs) if form not in known[i]]
        which = inputs.take(np.array([index for index, _ in missing], np.int64))
        found = derivations_of(transducer, which, Ragged.of([form for _, form in missing]), order)
        for (index, form), derived in zip(missing, found, strict=True):
            known[index][form] = list(derived[:1])

    add((index, form) for index, own in enumerate(wanted) for form in own)
    if likely and isinstance(order, ByWeights):
        every = [marks for own in known for parses in own.values() for marks in parses]
        unmarked = ~np.any(every, axis=0) & transducer.violations.array.any(axis=0)
        if unmarked.any():
            add(_violators(transducer, inputs, order, np.flatnonzero(unmarked).tolist()))

    tableaux = []
    for listed, telling in zip(known, wanted, strict=True):
        rows = [Row(form, marks, form in telling) for form, own in listed.items() for marks in own]
        keys = order.keys(np.reshape([row.violations for row in rows], (-1, len(order.heeded))))
        tableaux.append([rows[i] for i in np.lexsort(keys[::-1]).tolist()])
    return tableaux


def _ruled_out(
    derivations: Derivations, order: Order, winning: Ints, violations: Floats, forms: int
) -> Iterable[tuple[int, Form]]:
    """Yield inputs with the best loser that would win, or tie, but for one constraint."""
    winners = {(i, *marks) for i, marks in zip(winning.tolist(), violations.tolist(), strict=True)}
    for constraint in np.flatnonzero(derivations.lattice.violations.any(axis=0)).tolist():
        free = derivations.unbeaten(order.without(constraint))
        pairs = zip(free.input.tolist(), free.violations.tolist(), strict=True)
        losers = np.flatnonzero([(i, *marks) not in winners for i, marks in pairs])
        keys = order.keys(free.violations[losers])
        losers = losers[np.lexsort((*keys[::-1], free.input[losers]))]
        losers = losers[runs(free.input[losers])[:-1]]
        for index, own in zip(free.input[losers].tolist(), free.forms(losers, forms), strict=True):
            yield from ((index, form) for form in own)


def _violators(
    transducer: Transducer, inputs: Inputs, order: Order, constraints: Sequence[int]
) -> Iterable[tuple[int, Form]]:
    for numbers, derivations in in_batches(transducer, inputs):
        for constraint in constraints:
            best = derivations.unbeaten(order, apart=constraint)
            rows = np.flatnonzero(best.violations[:, constraint])
            rows = rows[runs(best.input[rows])[:-1]]
            for index, (form,) in zip(numbers[best.input[rows]], best.forms(rows, 1), strict=True):
                yield int(index), form
