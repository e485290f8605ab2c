"""A stratum's weights, on the exact lattice, when its inputs and outputs are known: `weighted`.

The objective is MaxLex's. The invented inputs count as words too, so that the weights keep the
cascade's mappings where no real word shows them. Any that it cannot get are left out.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phonolearn.arrays import Bools, Floats, Ragged
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings, Ratios
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError
from phonolearn.jobs.lexicon.strata.contests import Span
from phonolearn.jobs.lexicon.strata.examples import Example, ExampleSet
from phonolearn.models.prior import Prior
from phonolearn.models.strata import Input, Stratum, joined
from phonolearn.phonology.inventory import Form
from phonolearn.weights.newton import Fit, fit_weights
from phonolearn.weights.objective import Likelihood

_RIGHT, _LIGHT = np.log(0.6), 0.02


class WeightedStratum(NamedTuple):
    stratum: Stratum
    log_likelihood: float
    converged: bool
    real: bool
    """It gets every real word that does not vary, and can derive those that do."""
    invented: float
    """The part of the invented inputs that it gets wrong."""
    fresh: Bools
    """Which of the fresh inputs it gets right."""


def weighted(stratum: Stratum, span: Span, examples: ExampleSet) -> WeightedStratum:
    if stratum.prior is None or not stratum.grammar.constraints:
        return _with_rates(stratum, span, examples)
    if not examples.real:
        raise InputError(
            "the processes derive none of the words from these underlying forms.\n"
            "Check that the grammar is meant for this table."
        )
    numbers: dict[tuple[Input, Form], int] = {}

    def numbered(own: Sequence[Example]) -> list[int]:
        keys = ((one.input(span.first), one.output(span.last)) for one in own)
        return [numbers.setdefault(key, len(numbers)) for key in keys]

    def varies(one: Example) -> bool:
        return one.varies(examples.optional[span.first : span.last], span.first)

    real = numbered(examples.real)
    invented = numbered([one for one in examples.invented if not varies(one)])
    fresh = numbered(examples.fresh)
    mappings = Mappings(Transducer(stratum.grammar, examples.cascade.inventory))
    inputs, outputs = zip(*numbers, strict=True)
    ratios = mappings.ratios(mappings.add(joined(inputs), Ragged.of(outputs)))

    counts = np.bincount(real, [one.share for one in examples.real], len(numbers))
    extra = (np.bincount(invented, minlength=len(numbers)) > 0) & (counts == 0)
    start = np.zeros(len(stratum.weights))
    fit = fitted(ratios, counts + extra, stratum.prior, start)
    logs = ratios.at(fit.weights)
    steady = [row for row, one in zip(real, examples.real, strict=True) if not varies(one)]
    if (logs[extra] < _RIGHT).any() or (extra.any() and (logs[steady] < _RIGHT).any()):
        fit = fitted(ratios, counts + _LIGHT * extra, stratum.prior, fit.weights)
        kept = extra & (ratios.at(fit.weights) > _RIGHT)
        fit = fitted(ratios, counts + kept, stratum.prior, fit.weights)
        logs = ratios.at(fit.weights)
    possible = logs > IMPOSSIBLE / 2
    return WeightedStratum(
        replace(stratum, weights=fit.weights),
        float(counts[possible] @ logs[possible]),
        fit.converged,
        bool(possible[real].all() and (logs[steady] > _RIGHT).all()),
        float((logs[invented] < _RIGHT).sum() / max(len(invented), 1)),
        (logs[fresh] > np.log(0.5))
        | possible[fresh] & np.array([*map(varies, examples.fresh)], bool),
    )


def fitted(ratios: Ratios, counts: Floats, prior: Prior, start: Floats) -> Fit:
    """Fit to the mappings that GEN can derive, each observed so many times."""
    rows = np.flatnonzero((counts > 0) & (ratios.offset > IMPOSSIBLE / 2))
    return fit_weights(Likelihood(ratios.take(rows), rows, counts[rows]), prior, start)


def _with_rates(stratum: Stratum, span: Span, examples: ExampleSet) -> WeightedStratum:
    """An optional process applies at the share of its sites at which the words show it."""
    tokens: dict[tuple[int, bool], float] = defaultdict(float)
    for one in examples.real:
        for number, step in enumerate(one.derivation.steps[span.first : span.last]):
            tokens[number, True] += one.share * len(step.sites)
            tokens[number, False] += one.share * len(step.declined)
    rates, log = [], 0.0
    for number, process in enumerate(stratum.processes):
        both = tokens[number, True], tokens[number, False]
        rates.append(both[0] / sum(both) if sum(both) else 1 - process.optional / 2)
        log += sum(own * np.log(own / sum(both)) for own in both if own)
    fresh = np.ones(len(examples.fresh), bool)
    return WeightedStratum(replace(stratum, rates=tuple(rates)), float(log), True, True, 0, fresh)
