"""Constraints that say where an optional process is likelier, and where less so: `for_rates`.

A process has one rate. Constraints can have more, as when the lower a neutral vowel is, the less
harmony passes it. Each is added only if it shortens the description of which variants are heard.
"""

from collections import defaultdict

import numpy as np

from phonolearn.induction.candidates import Counting, aligned, is_countable
from phonolearn.induction.contrasts import PairGrowth
from phonolearn.induction.patterns import Space
from phonolearn.jobs.lexicon.processes.length import RARE_FEATURE
from phonolearn.jobs.lexicon.strata.contests import Span
from phonolearn.jobs.lexicon.strata.examples import ExampleSet
from phonolearn.models.strata import Input, Stratum, joined
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import Constraint
from phonolearn.phonology.inventory import Form

_MOST_ADDED, _MOST_INPUTS, _MOST_RIVALS = 8, 4_000, 4
# With fewer, no constraint could pay for itself, and the search need not be compiled.
_LEAST_INPUTS = 30


def for_rates(
    stratum: Stratum, span: Span, examples: ExampleSet, monitor: Monitor
) -> list[Constraint]:
    """Each input counts once, shared among its variants by their counts."""
    heard: dict[Input, dict[Form, float]] = defaultdict(lambda: defaultdict(float))
    for one in examples.real:
        if one.varies(examples.optional[span.first : span.last], span.first):
            heard[one.input(span.first)][one.output(span.last)] += one.share
    known = list(stratum.grammar.constraints.values())
    if len(heard) < _LEAST_INPUTS or not all(map(is_countable, known)):
        return []
    inventory = examples.cascade.inventory
    rules = stratum.cascade(inventory)
    inputs, pairs, shares = list(heard)[:: 1 + len(heard) // _MOST_INPUTS], [], []
    for number, given in enumerate(inputs):
        forms = dict.fromkeys(one.form for one in rules.variants(given.morphs, given.stems))
        total = sum(heard[given].values())
        for form, tokens in heard[given].items():
            for rival in [other for other in forms if other != form][:_MOST_RIVALS]:
                pairs += [(number, form), (number, rival)]
                shares.append(tokens / total)
    if not shares:
        return []
    counting = Counting(inventory, stratum.grammar.syllabifier(inventory))
    table, winners = aligned(counting, joined(inputs), pairs), 2 * np.arange(len(shares))
    marks = np.array([table.column(one) for one in known]).T
    given_pairs = winners, winners + 1, marks[winners + 1] - marks[winners]
    growth = PairGrowth(
        *(table, Space(inventory), *given_pairs, _MOST_ADDED, 0, monitor),
        tokens=np.array(shares),
        scale=RARE_FEATURE,
    )
    return growth.added()
