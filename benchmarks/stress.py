"""Learn each stress pattern from its short words, and stress its longer ones through `predict`.

    python benchmarks/stress.py [--survey stress_patterns.tsv] [--part tuned|aside] [NAME ...]

With no survey, the patterns are those of `stress_systems.py`. Every third pattern of the survey is
set aside. The baseline is a plain MaxEnt fit of the library's grid constraints, with an L1 prior.
"""

import argparse
import csv
import re
import statistics
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from stress_systems import SYSTEMS, words_of

import phonolearn
from phonolearn.jobs.stress.pool import Repertoire
from phonolearn.jobs.stress.trellis import Trellis
from phonolearn.phonology.feet import LEVELS


def survey(path, part):
    parts = defaultdict(lambda: ([], []))
    with Path(path).open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            plain = re.sub("[ˈˌ]", "", row["form"])
            parts[row["pattern"]][row["part"] != "train"].append((row["form"], plain))
    kept = (pair for n, pair in enumerate(parts.items()) if part != ("tuned", "aside")[n % 3 != 2])
    return dict(kept)


def baseline(train, test):
    """Return how many test words it gets wrong. It knows that long vowels are heavy."""

    def read(words):
        each = [re.findall("([ˈˌ]?)ta(ː?)", word) for word, _ in words]
        trellis = Trellis([tuple(len(long) for _, long in own) for own in each], feet=False)
        parses = [tuple(LEVELS[["", "ˈ", "ˌ"].index(mark)] for mark, _ in own) for own in each]
        return trellis, trellis.paths(parses), np.arange(len(words))

    library, (trellis, paths, words) = Repertoire(2, feet=False).tiers[-1], read(train)
    observed = np.array([trellis.marks(one, words, paths).sum() for one in library])
    every = np.ones((len(words), trellis.width, len(trellis.arcs.source)), bool)
    lattice, nodes = trellis.lattice(library, words, every)

    def objective(weights):
        sums = lattice.sums(weights)
        value = (observed + 0.01) @ weights + sums.log_z[nodes].sum()
        return value, observed + 0.01 - sums.expected[nodes].sum(axis=0)

    bounds = [(0, None)] * len(library)
    weights = minimize(objective, np.zeros(len(library)), jac=True, bounds=bounds).x
    trellis, paths, words = read(test)
    return int((trellis.best(library, weights, words)[0] != paths).any(axis=1).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--survey")
    parser.add_argument("--part", choices=["tuned", "aside"])
    parser.add_argument("--explain", action="store_true", help="Print each pattern in words.")
    given = parser.parse_args()
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    patterns = {name: words_of(name) for name in SYSTEMS}
    patterns = survey(given.survey, given.part) if given.survey else patterns
    rows = []
    print(f"{'pattern':30} wrong   of  constraints  CPU s  predict   baseline: wrong  CPU s")
    for name in given.names or patterns:
        (train, test), start = patterns[name], time.process_time()
        result = phonolearn.stress([word for word, _ in train])
        learned = time.process_time()
        items = result.predict([plain for _, plain in test]).items
        best = [item.outputs[0].form.replace(" ", "") for item in items]
        wrong = sum(own != word for own, (word, _) in zip(best, test, strict=True))
        predicted = time.process_time()
        plain, took = baseline(train, test), time.process_time() - predicted
        rows.append((wrong, learned - start, plain, took))
        print(
            f"{name[:30]:30} {wrong:5} {len(test):4} {len(result.weights):12} "
            f"{learned - start:6.2f} {predicted - learned:8.2f} {plain:17} {took:6.2f}",
            flush=True,
        )
        if given.explain:
            print("   ", result.verdict, *result.pattern, "\n   ", result.weights)
    wrong, seconds, plain, took = zip(*rows, strict=True)
    for who, errors, own in (("stress", wrong, seconds), ("baseline", plain, took)):
        print(
            f"{who}: {errors.count(0)} of {len(rows)} right on every longer word; "
            f"median {statistics.median(own):.2f} s, slowest {max(own):.2f} s"
        )


if __name__ == "__main__":
    main()
