"""A lexicon's best candidates as listed tableaux, for other programs: `best_tableaux`."""

from collections import defaultdict

import numpy as np

from phonolearn.arrays import offsets
from phonolearn.errors import warn
from phonolearn.formats.paradigms import read_labels
from phonolearn.learners.model import Model
from phonolearn.learners.paradigms import Paradigms
from phonolearn.learners.tableaux import Tableaux
from phonolearn.phonology.inventory import Form
from phonolearn.report.text import run_together


def best_tableaux(data: Paradigms, model: Model, size: int) -> Tableaux:
    counts: dict[str, dict[Form, float]] = defaultdict(lambda: defaultdict(float))
    for word in data.words:
        counts[data.gloss(word)][word.form] += word.tokens
    inputs = [
        max(model.inputs(read_labels(gloss)), key=lambda one: one.probability) for gloss in counts
    ]
    listed = model.tableaux(inputs, list(counts.values()), size)
    tokens = [
        own.get(one.form, 0.0)
        for own, rows in zip(counts.values(), listed, strict=True)
        for one in rows
    ]
    if np.count_nonzero(tokens) < sum(map(len, counts.values())):
        warn("Words that GEN cannot derive from their likeliest input are not in the tableaux.")

    def written(form: Form) -> str:
        return run_together(data.inventory.spell(form))

    names = list(model.grammar.constraints)
    return Tableaux(
        "the lexicon's tableaux",
        names,
        names,
        [
            f"{gloss} /{'-'.join(map(written, one.morphs))}/"
            for gloss, one in zip(counts, inputs, strict=True)
        ],
        offsets(np.array(list(map(len, listed)))),
        [written(one.form) for rows in listed for one in rows],
        np.array(tokens),
        np.arange(len(tokens) + 1),
        None,
        np.array([one.violations for rows in listed for one in rows]),
    )
