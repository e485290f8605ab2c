"""Time the search for strata, and predicting through them, against applying the rules alone.

Run `python benchmarks/strata.py`. The language is invented, with four processes in two strata.
"""

import random
import time

import numpy as np

from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.engine.cascade import Cascade
from phonolearn.jobs.lexicon.strata.learning import constraints_for
from phonolearn.models.lexicon import Input, LexiconModel
from phonolearn.notation.processes import parse_process
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

CONSONANTS, VOWELS, SUFFIXES = "ptkbdɡszmnl", "aeiou", ("", "a", "pa", "ami")
SOUNDS = build_inventory(Spelling(), list(CONSONANTS + VOWELS))
RULES = (
    "V -> ∅ / V + _",
    "o -> u / _ [+voice,-nasal] #",
    "[-son] -> [-voice] / _ {C,#}",
    "n -> m / _ p",
)


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def row(size):
    rng, processes = random.Random(0), [parse_process(rule, SOUNDS) for rule in RULES]
    shape = [CONSONANTS, VOWELS] * 3
    stems = ["".join(map(rng.choice, shape[: rng.choice([4, 5, 5])])) for _ in range(size)]
    forms = [SOUNDS.number(form) for form in (*stems, *SUFFIXES)]
    cells = [(stem, size + suffix) for stem in range(size) for suffix in range(len(SUFFIXES))]
    inputs = [Input((forms[a], forms[b]), (True, False), 1) for a, b in cells]
    cascade = Cascade(processes, SOUNDS)
    derived, baseline = timed(lambda: [cascade.derive(one.morphs, one.stems) for one in inputs])
    words = tuple(Word(cell, one.morphs, 1, "") for cell, one in zip(cells, derived, strict=True))
    labels = tuple(map(str, range(len(forms))))
    data = Paradigms(SOUNDS, labels, np.arange(len(forms)) < size, words)
    found, search = timed(constraints_for, data, forms, processes)
    model = LexiconModel.of(SOUNDS, found.strata, {})
    chances, scoring = timed(
        model.probabilities, [[one] for one in inputs], [word.form for word in words]
    )
    times = (f"{own:.2f} s ({own / baseline:.0f}×)" for own in (search, scoring))
    cells = [f"{len(words):,}", len(found.strata), *times, f"{chances.min():.3f}"]
    return f"| {' | '.join(map(str, cells))} | {found.agreeing} of {found.invented} |"


if __name__ == "__main__":
    print("| Words | Strata | Finding them | Scoring every word | Lowest probability | Agreement |")
    print("|---|---|---|---|---|---|")
    for stems in (50, 500, 5_000):
        print(row(stems), flush=True)
