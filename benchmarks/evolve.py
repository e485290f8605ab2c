"""Times `evolve` against plain trees, and as the lexicon grows.

python benchmarks/evolve.py
"""

import random
import tempfile
from pathlib import Path
from statistics import mean

import plain_evolution
from timing import PHONOLEARN, ROOT, begin, call, command, header, row

import phonolearn
from phonolearn.jobs.evolve.geometry import build_geometry
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

EXAMPLES = ROOT / "examples/simplicity"
TRIALS = 2000


def voicing_agreement(words, syllables, seed=2027):
    """The first two onsets agree in voicing. Words are lists of CV syllables."""
    rng, lists = random.Random(seed), (set(), set())
    while min(map(len, lists)) < words // 2:
        word = tuple(rng.choice("ptkfsbdɡvz") + rng.choice("ieaou") for _ in range(syllables))
        own = lists[(word[0][0] in "ptkfs") != (word[1][0] in "ptkfs")]
        if len(own) < words // 2:
            own.add(word)
    return [sorted(own) for own in lists]


def handout(name):
    read = (
        (EXAMPLES / name / f"{side}.txt").read_text("utf-8").split()
        for side in ("legal", "illegal")
    )
    return [[[word] if len(word) == 3 else [word[:2], word[2:]] for word in side] for side in read]


def against_plain_trees(name, lists, size):
    forms = [["".join(word) for word in side] for side in lists]
    inventory = build_inventory(Spelling(), sorted(set("".join(forms[0] + forms[1]))))
    features = build_geometry(inventory, len(inventory))
    (legal, geometry), (illegal, _) = (plain_evolution.word_trees(side, features) for side in lists)
    plain, margins = call(
        lambda: plain_evolution.evolve(legal, illegal, geometry, size, TRIALS, 0), 1
    )
    ours, result = call(
        lambda: phonolearn.evolve(*forms, population=size, trials=TRIALS, runs=20, jobs=1)
    )
    rates = (20 * TRIALS / ours, TRIALS / plain)
    finals = (result.margin, mean(margins[-TRIALS // 4 :]))
    row(
        name,
        *(f"{r:,.0f}" for r in rates),
        f"{rates[0] / rates[1]:.0f}",
        *(f"{m:.2f}" for m in finals),
    )


def main(folder):
    begin()
    phonolearn.evolve(["pa"], ["ba"], trials=1).to_dict()
    header("One core", "Trials a second", "Plain trees", "Ratio", "Margin", "Plain trees, one run")
    for name, size in [("ptk", 180), ("vv", 200), ("cvcv-vv", 256)]:
        against_plain_trees(name, handout(name), size)
    against_plain_trees("four syllables", voicing_agreement(20, 4), 200)

    header("Words", "µs a trial", "Default command", "Default API", "MB", "Margin")
    for words in (20, 100, 1_000, 10_000):
        lists = [["".join(word) for word in side] for side in voicing_agreement(words, 3)]
        paths = [folder / "legal.txt", folder / "illegal.txt"]
        for path, side in zip(paths, lists, strict=True):
            path.write_text("\n".join(side), encoding="utf-8")
        long, _ = call(lambda: phonolearn.evolve(*lists, trials=100_000, runs=1, population=200))  # noqa: B023
        run = command([*PHONOLEARN, "evolve", *paths], 3)
        seconds, result = call(lambda: phonolearn.evolve(*paths).to_dict())  # noqa: B023
        row(
            f"{words:,}",
            f"{10 * long:.1f}",
            f"{run.seconds:.2f}",
            f"{seconds:.2f}",
            f"{run.megabytes:.0f}",
            f"{result['margin']:.2f}",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
