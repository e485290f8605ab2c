"""Time `rank` and `typology`, whole commands and calls, beside a peer or a plain baseline.

Run: python benchmarks/ranking.py
"""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import timing
from scipy.optimize import linprog

import phonolearn

FILES = timing.SHARED / "data/typology"
CLASSROOM = timing.ROOT / "examples/ranking/syllables.txt"
# CPU seconds of native code, measured on another occasion: Peter Hayes's port of OTSoft for OT,
# and a depth-first search in C++ for HG.
TYPOLOGIES = [
    ("gordon_2to8.txt", "ot", 2.3),
    ("ts62.txt", "ot", None),
    ("gordon_2to8_mainL.txt", "hg", 2.4),
    ("gordon_2to8.txt", "hg", None),
]
PEER_BASIS = 3.3


def random_language(path, constraints, inputs, candidates=20):
    """Write tableaux of random marks, whose winners are those of a random ranking."""
    random = np.random.default_rng(0)
    order = random.permutation(constraints)
    names = "\t".join(f"Max{i}" if i % 3 == 0 else f"M{i}" for i in range(constraints))
    lines = [f"\t\t\t{names}"] * 2
    for i in range(inputs):
        marks = random.poisson(0.4, (candidates, constraints))
        winner = np.lexsort(marks[:, order[::-1]].T)[0]
        for j, row in enumerate(marks.tolist()):
            cells = [f"in{i}" if j == 0 else "", f"c{j}", int(j == winner), *row]
            lines.append("\t".join(map(str, cells)))
    path.write_text("\n".join(lines), "utf-8")
    return path


def scipy_weights(data):
    winners = np.flatnonzero(data.counts)[data.input_of]
    rows = (data.violations - data.violations[winners])[data.counts == 0]
    return linprog(np.ones(rows.shape[1]), -rows, -np.ones(len(rows))).fun


def measure(label, job, path, peer=None, **options):
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    run = timing.command([*timing.PHONOLEARN, job, path, *flags, "--json"], 3)
    seconds, _ = timing.call(lambda: getattr(phonolearn, job)(path, **options), 1)
    found = json.loads(run.output)
    size = len(found["languages" if job == "typology" else "basis"])
    ratio = f"{run.cpu_seconds / peer:.2f}" if peer else ""
    cells = f"{run.cpu_seconds:.2f}", f"{seconds:.2f}", f"{run.megabytes:.0f}", peer or "", ratio
    timing.row(label, f"{size:,}", *cells)


def main():
    warnings.simplefilter("ignore")
    timing.begin()
    timing.header(
        "Task", "Rankings or languages", "Command, CPU s", "Call, s", "MB", "Peer", "Ratio"
    )
    measure("`rank`, classroom", "rank", CLASSROOM)
    with tempfile.TemporaryDirectory() as folder:
        usual = random_language(Path(folder) / "usual.txt", 100, 2_000)
        measure("`rank`, 100 × 2,000 × 20", "rank", usual, PEER_BASIS)
        large = random_language(Path(folder) / "large.txt", 100, 20_000)
        measure("`rank`, 100 × 20,000 × 20", "rank", large)
        wide = random_language(Path(folder) / "wide.txt", 1_500, 100, 10)
        measure("`rank`, 1,500 × 100 × 10", "rank", wide)
        data = phonolearn.read_tableaux(usual)
    measure("`typology`, classroom", "typology", CLASSROOM)
    if FILES.is_dir():
        for name, framework, peer in TYPOLOGIES:
            measure(f"{framework}: {name}", "typology", FILES / name, peer, framework=framework)

    timing.header("Call", "Ours, s", "Baseline", "Its s", "Ratio")
    ours, result = timing.call(lambda: phonolearn.rank(data), 1)
    theirs, least = timing.call(lambda: scipy_weights(data), 1)
    assert np.isclose(sum(result.weights.values()), least, rtol=1e-3)
    timing.row(
        "all of `rank`",
        f"{ours:.2f}",
        "SciPy, for the weights",
        f"{theirs:.2f}",
        f"{ours / theirs:.2f}",
    )


if __name__ == "__main__":
    main()
