"""What the data cannot settle: `dependencies`, `diverging` weights and `bounded` winners."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ints, first_best, spans
from phonolearn.data.excerpts import Excerpts
from phonolearn.data.tableaux import Tableaux
from phonolearn.errors import TooLargeError
from phonolearn.ranking.programs import can_win_weighted

MAX_COLLECTIVE = 200
_ZERO = 1e-7
_NEAREST = 12
_ROWS_AT_ONCE = 500
_PAIRS_AT_ONCE = 2_000_000


class Bounded(NamedTuple):
    output: int
    by: list[int]
    """One candidate that bounds it, or several that do so together."""


def dependencies(data: Tableaux, hessian: Floats | None = None) -> Floats:
    """Return changes of the weights that alter no probability, in reduced form: (changes, weights).

    A Hessian that is well away from singular shows at once that there are none.
    """
    if hessian is not None and not data.is_hidden and not len(_null_space(hessian, 1e-6)):
        return np.zeros((0, len(hessian)))
    differences = data.differences()
    basis = _null_space(differences.T @ differences, 1e-11)
    # Each change gets a constraint of its own, from the right, which makes the changes short.
    for row in range(len(basis)):
        rest = np.abs(basis[row:])
        column = np.flatnonzero(rest.max(axis=0) > 1e-6 * rest.max())[-1]
        pivot = row + int(rest[:, column].argmax())
        basis[[row, pivot]] = basis[[pivot, row]]
        basis[row] /= basis[row, column]
        others = np.arange(len(basis)) != row
        basis[others] -= np.outer(basis[others, column], basis[row])
    return np.where(np.abs(basis) > 1e-6, basis, 0)[::-1]


def _null_space(gram: Floats, tolerance: float) -> Floats:
    diagonal = np.diag(gram)
    scale = np.sqrt(np.where(diagonal > 1e-12, diagonal, 1))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    return np.asarray(vectors.T[values < tolerance] / scale)


def diverging(
    data: Tableaux, weights: Floats, gradient: Floats, hessian: Floats, *, negative: bool
) -> Bools:
    """Return which weights grow without limit as the prior is weakened.

    They do if some change of weights makes losers ever less likely and no winner so; and they then
    follow the shortest such change. The derivatives are the negative log likelihood's.
    """
    none = np.zeros(len(weights), bool)
    # Along such a change, the curvature is at most the slope times the largest difference.
    pull = np.linalg.norm(gradient if negative else np.minimum(gradient, 0))
    span = np.ptp(data.violations) * np.sqrt(len(weights))
    generated = isinstance(data, Excerpts)
    if not (generated or data.is_hidden) and np.linalg.eigvalsh(hessian)[0] > span * (
        pull + 1e-4 * (1 + np.trace(hessian)) ** 0.5
    ):
        return none
    parse = first_best(data.violations @ -weights, data.candidate_starts)
    margins = _margins(data, parse)
    if isinstance(data, Excerpts):
        winners = data.violations[parse[first_best(data.counts, data.output_starts)]]
        # The listed rows hold no bounded candidate, so a gross violator of each is added.
        worst = np.ones((len(weights),) * 2) - 100 * np.eye(len(weights))
        margins = _distinct([margins, *(data.margins(winners, own, 1) for own in worst)])
        # Under negative weights any candidate can win, so those that come near are added.
        while negative and (change := _runaway(margins, negative)).any():
            more = data.margins(winners, change, _NEAREST)
            wider = _distinct([margins, more[more @ change < 0.99]])
            if len(wider) == len(margins):
                break
            margins = wider
    # A weight with large violations needs to move only a little, so changes count by their effect.
    effect = np.abs(_runaway(margins, negative)) * np.abs(margins).max(axis=0, initial=0)
    return np.asarray(effect > 1e-4 * effect.max())


def _distinct(margins: list[Floats]) -> Floats:
    rows = np.unique(np.concatenate(margins), axis=0)
    return np.asarray(rows[rows.any(axis=1)])


def _runaway(margins: Floats, negative: bool) -> Floats:
    """Return the shortest change that widens all the margins that can be, and narrows none."""
    scale = np.abs(margins).max(axis=0, initial=0)
    scaled, beaten = margins / np.where(scale > 0, scale, 1), np.zeros(len(margins), bool)
    scaled /= np.abs(scaled).max(axis=1, keepdims=True)
    while not beaten.all() and (more := _beatable(scaled, ~beaten, negative)).any():
        beaten |= more
    if not beaten.any():
        return np.zeros(margins.shape[1])
    return _shortest(margins, beaten.astype(np.float64), negative)


def _margins(data: Tableaux, parse: Ints) -> Floats:
    """Return competitors' violations less winners', where no difference may turn negative.

    A hidden winner is taken to have its likeliest `parse`.
    """
    top = first_best(data.counts, data.output_starts)[data.input_of]
    competitors = np.flatnonzero(
        ((top != np.arange(len(top))) & (data.counts[top] > 0))[data.output_of]
    )
    # Winners must stay level with one another, so they are compared both ways.
    level = np.flatnonzero((data.counts > 0) & (top != np.arange(len(top))))
    above = np.concatenate((competitors, parse[top[level]]))
    below = np.concatenate((parse[top[data.output_of[competitors]]], parse[level]))
    margins = data.violations[above] - data.violations[below]
    return np.asarray(margins[margins.any(axis=1)])


def _beatable(margins: Floats, wanted: Bools, negative: bool) -> Bools:
    """Return some of the wanted rows that one change makes positive, while none turns negative."""
    from scipy.optimize import linprog

    goal, rows = -margins[wanted].mean(axis=0), np.zeros(len(margins), bool)
    rows[:: 1 + len(margins) // _ROWS_AT_ONCE] = True
    bounds = (-1 if negative else 0, 1)
    while True:
        change = linprog(goal, -margins[rows], np.zeros(rows.sum()), bounds=bounds).x
        gains = margins @ change
        if not _add_worst(rows, gains):
            return np.asarray(wanted & (gains > 100 * _ZERO))


def _shortest(margins: Floats, least: Floats, negative: bool) -> Floats:
    """Minimise |change| subject to margins @ change ≥ least, through its non-negative dual."""
    from scipy.optimize import nnls

    size, rows = margins.shape[1], np.zeros(len(margins), bool)
    rows[least.argmax()] = True
    signs = np.zeros((0, size + 1)) if negative else np.eye(size, size + 1)
    # The allowance for rounding shrinks with the row, or small rows could be traded for large ones.
    lengths = np.abs(margins).max(axis=1)
    allowed = least - _ZERO * lengths / lengths.max()
    while True:
        system = np.vstack((np.column_stack((margins[rows], allowed[rows])), signs)).T
        target = np.eye(size + 1)[-1]
        residual = system @ nnls(system, target, maxiter=100 * system.shape[1])[0] - target
        change = residual[:-1] / max(-residual[-1], 1e-300)
        if not _add_worst(rows, margins @ change - least):
            return np.asarray(change)


def _add_worst(rows: Bools, slack: Floats) -> bool:
    """Few rows of a large problem matter, so they are added only as they are broken."""
    broken = np.flatnonzero((slack < -10 * _ZERO) & ~rows)
    rows[broken[slack[broken].argsort()[:_ROWS_AT_ONCE]]] = True
    return len(broken) > 0


def bounded(data: Tableaux, weights: Floats) -> tuple[list[Bounded], bool]:
    """Return the observed outputs that no positive weights can make the best.

    The flag says whether bounding by several candidates together could be checked too.
    """
    bounder = np.full(len(data.violations), -1)
    observed = np.flatnonzero(data.counts[data.output_of] > 0)
    tableau, costs = data.input_of[data.output_of], data.violations @ (weights + 1e-3)
    pairs = np.diff(data.starts)[tableau[observed]].sum()
    for batch in np.array_split(observed, 1 + pairs // _PAIRS_AT_ONCE):
        competitor, which = spans(data.starts[tableau[batch]], np.diff(data.starts)[tableau[batch]])
        winner = batch[which]
        kept = (costs[competitor] < costs[winner] - 1e-9) & (
            data.output_of[competitor] != data.output_of[winner]
        )
        for column in data.violations.T:
            competitor, winner = competitor[kept], winner[kept]
            kept = column[competitor] <= column[winner]
        bounder[winner[kept][::-1]] = competitor[kept][::-1]

    lost = np.minimum.reduceat(bounder, data.candidate_starts[:-1]) >= 0
    found = [
        Bounded(o, [int(bounder[data.candidate_starts[o]])]) for o in np.flatnonzero(lost).tolist()
    ]
    best = np.minimum.reduceat(costs, data.starts[:-1])[data.input_of]
    doubtful = (data.counts > 0) & ~lost & (np.diff(data.starts)[data.input_of] > 2)
    doubtful &= np.minimum.reduceat(costs, data.candidate_starts[:-1]) > best + 1e-9
    if data.is_hidden or doubtful.sum() > MAX_COLLECTIVE:
        return found, not doubtful.any()
    hopeless = _never_best(data, np.flatnonzero(doubtful))
    together = (Bounded(o, _bounding_together(data, o)) for o in hopeless)
    return sorted([*found, *(one for one in together if one.by)]), True


def _never_best(data: Tableaux, outputs: Ints) -> Iterator[int]:
    """Leave out those that some weights make win, since nothing can bound them."""
    for tableau in np.unique(data.input_of[outputs]).tolist():
        own, (start, end) = outputs[data.input_of[outputs] == tableau], data.starts[tableau:][:2]
        with suppress(TooLargeError):
            rows = data.candidate_starts[own] - start
            own = own[~can_win_weighted(data.violations[start:end], rows)]
        yield from own.tolist()


def _bounding_together(data: Tableaux, output: int) -> list[int]:
    """Look for a mixture of competitors that is no worse on any constraint, and better on some."""
    from scipy.optimize import linprog

    tableau = data.input_of[output]
    rows: Ints = np.arange(data.starts[tableau], data.starts[tableau + 1])
    leads = data.violations[rows] - data.violations[data.candidate_starts[output]]
    result = linprog(
        leads.sum(axis=1), leads.T, np.zeros(leads.shape[1]), np.ones((1, len(rows))), [1]
    )
    return list(rows[result.x > _ZERO].tolist()) if result.fun < -1e-6 else []
