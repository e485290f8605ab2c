"""Which of all the candidates a tableau shows: `tableau_rows`.

The winner's nearest rivals are often variations on one theme. What argues for an analysis is, for
each constraint, the best of the candidates that would beat the winner without it, or tie.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ragged, runs, spans
from phonolearn.engine.contenders import Derivations, Survivors, derivations_of, in_batches
from phonolearn.engine.decode import Candidates, best_candidates
from phonolearn.engine.orders import ByWeights, Order, but_for, without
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
    top, settled = None, np.zeros((len(inputs), len(order.heeded)), bool)
    if likely and isinstance(order, ByWeights):
        top = best_candidates(transducer, inputs, order.weights, likely)
    nearest: list[tuple[int, Form]] = []
    # A rival that is among the most harmonic needs no search, unless all its forms are wanted.
    if top and rivals and forms == 1:
        settled, nearest = _ruled_out_among(top, order, len(inputs))

    def contest(derivations: Derivations) -> tuple[Survivors, list[tuple[int, Form]]]:
        best, open_ = derivations.unbeaten(order), ~settled[done : done + derivations.size]
        return best, list(_ruled_out(derivations, order, best, open_, forms)) if rivals else []

    done = 0
    for numbers, (best, losers) in in_batches(contest, transducer, inputs):
        done += len(numbers)
        spelt = best.forms(np.arange(len(best.input)), forms)
        for index, marks, own in zip(
            numbers[best.input].tolist(), best.violations, spelt, strict=True
        ):
            for form in own:
                known[index].setdefault(form, []).append(marks)
                wanted[index][form] = None
        for index, form in losers:
            wanted[numbers[index]][form] = None
    for index, form in nearest:
        wanted[index][form] = None
    if rivals:
        for own_wanted, form in zip(wanted, inputs.segments.tuples(), strict=True):
            own_wanted[form] = None
    if top:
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
    if top:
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


def _ruled_out_among(
    top: Candidates, order: Order, inputs: int
) -> tuple[Bools, list[tuple[int, Form]]]:
    """Say which inputs and constraints have their rival here, and list those rivals."""
    excess = top.violations - top.violations[top.input.searchsorted(top.input)]
    # Those that tie with the first are left to the search.
    loses = order.keys(excess)[0] > 0
    tied = np.unique(top.input[~loses & excess.any(axis=1)])
    loses &= ~np.isin(top.input, tied)
    settled, rows = np.zeros((inputs, excess.shape[1]), bool), []
    for constraint in np.flatnonzero(excess.any(axis=0)).tolist():
        own = np.flatnonzero(loses & ~without(order, constraint).beats(excess))
        rows += own[runs(top.input[own])[:-1]].tolist()
        settled[top.input[own], constraint] = True
    forms = top.outputs.take(np.array(rows, np.int64)).tuples()
    return settled, list(zip(top.input[rows].tolist(), forms, strict=True))


def _ruled_out(
    derivations: Derivations, order: Order, winners: Survivors, wanted: Bools, forms: int
) -> Iterable[tuple[int, Form]]:
    """Yield inputs with the best loser that would win, or tie, but for one constraint."""
    decides = wanted & _may_decide(derivations, order, winners)
    starts = winners.input.searchsorted(np.arange(derivations.size + 1))
    for constraint in np.flatnonzero(decides.any(axis=0)).tolist():
        free = derivations.only(decides[:, constraint]).unbeaten(but_for(order, constraint))
        winner, row = spans(starts[free.input], np.diff(starts)[free.input])
        excess = free.violations[row] - winners.violations[winner]
        loses_anyway = without(order, constraint).beats(excess) | ~excess.any(axis=1)
        losers = np.setdiff1d(np.arange(len(free.input)), row[loses_anyway])
        keys = order.keys(free.violations[losers])
        losers = losers[np.lexsort((*keys[::-1], free.input[losers]))]
        losers = losers[runs(free.input[losers])[:-1]]
        for index, own in zip(free.input[losers].tolist(), free.forms(losers, forms), strict=True):
            yield from ((index, form) for form in own)


def _may_decide(derivations: Derivations, order: Order, winners: Survivors) -> Bools:
    """Say for each input and constraint whether that alone might rule a candidate out.

    Under weights one pass settles it for all: some candidate must overtake a winner when the
    constraint's weight is turned into a very slight reward.
    """
    if not isinstance(order, ByWeights):
        return np.tile(derivations.lattice.violations.any(axis=0), (derivations.size, 1))
    slight = 1e-6 * np.abs(order.weights).max(initial=1e-9)
    turned = np.tile(order.weights, (len(order.weights), 1))
    np.fill_diagonal(turned, -slight * order.signs)
    dearest = np.full((derivations.size, len(turned)), -np.inf)
    np.maximum.at(dearest, winners.input, winners.violations @ turned.T)
    return np.asarray(derivations.least_costs(turned) < dearest - slight / 2)


def _violators(
    transducer: Transducer, inputs: Inputs, order: Order, constraints: Sequence[int]
) -> Iterable[tuple[int, Form]]:
    def best_of(derivations: Derivations) -> list[tuple[int, Form]]:
        found = []
        for constraint in constraints:
            best = derivations.unbeaten(order, apart=constraint)
            rows = np.flatnonzero(best.violations[:, constraint])
            rows = rows[runs(best.input[rows])[:-1]]
            for index, (form,) in zip(best.input[rows].tolist(), best.forms(rows, 1), strict=True):
                found.append((index, form))
        return found

    for numbers, found in in_batches(best_of, transducer, inputs):
        yield from ((int(numbers[index]), form) for index, form in found)
