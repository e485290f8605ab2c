"""From a cascade to strata, `constraints_for`; and the weights of written strata, `refitted`."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from phonolearn.arrays import Ragged
from phonolearn.data.paradigms import Paradigms
from phonolearn.engine.cascade import Cascade
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.mappings import IMPOSSIBLE, Mappings
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.lexicon.strata.examples import ExampleSet
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints, Stratification
from phonolearn.models.lexicon import LexiconModel
from phonolearn.models.strata import Stratum, joined
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import Process
from phonolearn.phonology.inventory import Form
from phonolearn.weights.newton import fit_weights
from phonolearn.weights.objective import Likelihood


def constraints_for(
    paradigms: Paradigms,
    forms: Sequence[Form],
    processes: Sequence[Process],
    exceptions: Collection[int] = (),
    *,
    given: GivenConstraints | None = None,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Stratification:
    """Return strata with the cascade's mappings.

    `forms` has each morpheme's underlying form, and `exceptions` the numbers of words to ignore.
    """
    grammar = Grammar({}, onsets=(given or GivenConstraints()).grammar.onsets)
    strata = [Stratum(grammar, None, np.zeros(0), tuple(processes))]
    return refitted(paradigms, forms, strata, exceptions, seed=seed, monitor=monitor)


def refitted(
    paradigms: Paradigms,
    forms: Sequence[Form],
    strata: Sequence[Stratum],
    exceptions: Collection[int] = (),
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Stratification:
    """Fit the weights of these strata, as `GrammarFile.strata` gives them, to the words."""
    inventory = paradigms.inventory
    processes = [process for stratum in strata for process in stratum.processes]
    cascade = Cascade(processes, inventory, strata[-1].grammar.syllabifier(inventory))
    examples, first = ExampleSet(paradigms, forms, cascade, exceptions, seed), 0
    fitted: list[Stratum] = []
    converged = True
    for stratum in strata:
        (monitor or Monitor()).progress("weighting the constraints", len(fitted) / len(strata))
        last = first + len(stratum.processes)
        if stratum.grammar.constraints and stratum.prior:
            mappings = Mappings(Transducer(stratum.grammar, inventory))
            inputs = joined([one.input(first) for one in examples.real])
            outputs = Ragged.of([sum(one.input(last).morphs, ()) for one in examples.real])
            ratios = mappings.ratios(mappings.add(inputs, outputs))
            rows = np.flatnonzero(ratios.offset > IMPOSSIBLE / 2)
            shares = np.array([one.share for one in examples.real])[rows]
            likelihood = Likelihood(ratios.take(rows), rows, shares)
            fit = fit_weights(likelihood, stratum.prior, stratum.weights)
            stratum, converged = replace(stratum, weights=fit.weights), converged and fit.converged
        fitted.append(stratum)
        first = last
    model = LexiconModel.of(inventory, fitted, {})
    fresh, words = examples.fresh, examples.words
    winners = model.winners([one.input(0) for one in fresh]) if fresh else []
    agreeing = sum(form == one.derivation.form for form, one in zip(winners, fresh, strict=True))
    chances = model.probabilities([[word[0]] for word in words], [word[1] for word in words])
    log = float(np.log(chances + 1e-300) @ [word[2] for word in words])
    penalty = sum(one.prior.penalty(one.weights) for one in fitted if one.prior)
    return Stratification(tuple(fitted), len(fresh), agreeing, log, penalty - log, converged)
