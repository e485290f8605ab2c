"""Times `tableau`, and `fit` with a grammar, against `predict` on the same inputs.

python benchmarks/generated.py
"""

import random
import tempfile
import time
import warnings
from pathlib import Path

from timing import PHONOLEARN, ROOT, begin, command, header, row

import phonolearn

GRAMMAR = ROOT / "examples/repairs/grammar.toml"


def inputs(size):
    rng, words = random.Random(41), set()
    while len(words) < size:
        shapes = rng.choices(["CV", "CV", "CVC", "V", "CCV"], k=rng.randint(1, 3))
        words.add("".join(rng.choice("pbdktɡlm" if c == "C" else "aiu") for c in "".join(shapes)))
    return sorted(words)


def seconds(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def main(folder):
    header("Job", "Inputs", "Command", "API", "MB", "`predict`, API", "Ratio")
    for size in (20, 200, 2_000):
        words, pairs = folder / "inputs.txt", folder / "pairs.tsv"
        words.write_text("\n".join(inputs(size)), encoding="utf-8")
        evaluating, found = seconds(phonolearn.tableau, words, grammar=GRAMMAR)
        heard = zip(found.tableaux, found.winners, strict=True)
        lines = [f"{one.word}\t{own[0].replace(' ', '')}" for one, own in heard]
        pairs.write_text("\n".join(["input\toutput", *lines]), encoding="utf-8")
        fitting, fitted = seconds(phonolearn.fit, pairs, grammar=GRAMMAR)
        baseline, _ = seconds(fitted.predict, words)
        for job, file, api in (("tableau", words, evaluating), ("fit", pairs, fitting)):
            run = command([*PHONOLEARN, job, file, "--grammar", GRAMMAR], repeats=1)
            times = (f"{value:.2f}" for value in (run.cpu_seconds, api))
            rest = f"{run.megabytes:.0f}", f"{baseline:.2f}", f"{api / baseline:.1f}"
            row(f"`{job}`", f"{size:,}", *times, *rest)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    begin()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
