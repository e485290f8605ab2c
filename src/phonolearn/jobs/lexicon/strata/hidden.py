"""Weights for strata whose intermediate forms no processes give: `fit_hidden`.

Expectation-maximisation: each word's paths through the strata are weighed by their posterior, and
each stratum is then fitted exactly to its steps on them. The optimum that it finds may be local.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Floats, Ragged, add_by
from phonolearn.engine.mappings import Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.lexicon.strata.weighting import fitted
from phonolearn.models.strata import Input, Mapper, Stratum, joined
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import is_faithfulness
from phonolearn.phonology.inventory import Form, Inventory

_ROUNDS, _PATHS, _GAIN = 40, 48, 1e-3
# To begin with every path must be open, and a repair a little likelier than none.
_MARKEDNESS, _FAITHFULNESS = 4.0, 3.0

_Path = tuple[int, tuple[Input, ...], float]


def fit_hidden(
    strata: Sequence[Stratum],
    words: Sequence[tuple[Input, Form, float]],
    inventory: Inventory,
    monitor: Monitor,
) -> tuple[list[Stratum], float, bool]:
    """Return the strata, the log likelihood of the words that they derive, and if it settled."""
    found = [replace(one, weights=_start(one)) for one in strata]
    transducers = [Transducer(one.grammar, inventory) for one in strata]
    counts, before, log = np.array([count for _, _, count in words]), np.inf, 0.0
    for turn in range(_ROUNDS):
        monitor.progress("weighting the constraints", turn / _ROUNDS)
        mappers = [one.mapper(inventory) for one in found]
        paths = _paths(mappers[:-1], [given for given, _, _ in words])
        word = np.array([number for number, _, _ in paths], np.int64)
        outputs = [words[number][1] for number in word.tolist()]
        chances = mappers[-1].probabilities([[own[-1]] for _, own, _ in paths], outputs)
        chances *= [chance for _, _, chance in paths]
        totals = add_by(word, chances, len(words))
        log = float(counts[totals > 0] @ np.log(totals[totals > 0]))
        objective = sum(one.prior.penalty(one.weights) for one in found if one.prior) - log
        if turn and abs(before - objective) < _GAIN:
            return found, log, True
        before = objective
        times = chances * (counts / np.where(totals > 0, totals, 1))[word]
        for number, stratum in enumerate(found):
            steps: dict[tuple[Input, Form], float] = defaultdict(float)
            for (_, own, _), output, share in zip(paths, outputs, times.tolist(), strict=True):
                if share > 0:
                    last = number == len(own) - 1
                    steps[own[number], output if last else sum(own[number + 1].morphs, ())] += share
            if steps and stratum.prior and stratum.grammar.constraints:
                mappings, (inputs, forms) = Mappings(transducers[number]), zip(*steps, strict=True)
                ratios = mappings.ratios(mappings.add(joined(inputs), Ragged.of(forms)))
                fit = fitted(ratios, np.array([*steps.values()]), stratum.prior, stratum.weights)
                found[number] = replace(stratum, weights=fit.weights)
    return found, log, False


def _start(stratum: Stratum) -> Floats:
    trees = stratum.grammar.constraints.values()
    return np.array([_FAITHFULNESS if is_faithfulness(one) else _MARKEDNESS for one in trees])


def _paths(mappers: Sequence[Mapper], inputs: Sequence[Input]) -> list[_Path]:
    """Return each word's likeliest series of inputs to the strata, with their probabilities."""
    paths: list[_Path] = [(number, (given,), 1.0) for number, given in enumerate(inputs)]
    for mapper in mappers:
        longer: list[list[_Path]] = [[] for _ in inputs]
        onward = mapper.passed([[own[-1]] for _, own, _ in paths])
        for (number, own, chance), options in zip(paths, onward, strict=True):
            longer[number] += [
                (number, (*own, one._replace(probability=1)), chance * one.probability)
                for one in options
            ]
        paths = [path for own in longer for path in sorted(own, key=lambda p: -p[2])[:_PATHS]]
    return paths
