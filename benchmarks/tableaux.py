"""Times `fit` against a plain script, and `simulate` against Praat.

    python benchmarks/tableaux.py

It needs Praat on the path, and ../shared for the real files.
"""

import json
import sys
import tarfile
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from timing import PHONOLEARN, SHARED, begin, call, command, header, row

import phonolearn

DATA = SHARED / "data/tableaux"
FINNISH = DATA / "otsoft/AnttilaFinnishGenitivePlurals.txt"
PRAAT_SCRIPT = """
grammar = Read from file: "{grammar}"
pairs = Read from file: "{pairs}"
selectObject: grammar, pairs
Learn: 2, "Symmetric all", 1, {quarter}, 0.1, 4, 0.1, "yes", 1
"""


def write_random(path, inputs, *, blanks=False, seed=2027):
    """10 candidates and 30 constraints, with 5 tokens an input drawn from a true grammar."""
    rng = np.random.default_rng(seed)
    violations, weights = rng.poisson(0.4, (inputs, 10, 30)), rng.uniform(0, 1.5, 30)
    odds = np.exp(violations @ -weights)
    counts = rng.multinomial(5, odds / odds.sum(axis=1, keepdims=True))
    lines = ["\t\t\t" + "\t".join(f"C{k}" for k in range(30))] * 2
    for i, j in np.ndindex(inputs, 10):
        marks = ("" if blanks and not mark else str(mark) for mark in violations[i, j].tolist())
        lines.append("\t".join([f"in{i}" * (j == 0), f"out{i}.{j}", str(counts[i, j]), *marks]))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def fitting(folder):
    header("fit", "Command", "API", "MB", "Plain script", "Ratio", "Gap in objective")
    files = {"Hungarian": DATA / "maxent.ot/sample_hu_wug.txt", "Finnish": FINNISH}
    files["Shona"] = DATA / "maxent.ot/Shona_tableaux.csv"
    for inputs, blanks in [(2_000, False), (20_000, False), (20_000, True)]:
        name = f"{inputs:,} inputs" + ", zeros left blank" * blanks
        files[name] = write_random(folder / f"{inputs}{blanks}.txt", inputs, blanks=blanks)
    for name, path in files.items():
        ours = command([*PHONOLEARN, "fit", path, "--sd", 10, "--json"])
        seconds, _ = call(lambda: phonolearn.fit(path, sd=10).to_dict())  # noqa: B023
        cells = [name, f"{ours.seconds:.2f}", f"{seconds:.2f}", f"{ours.megabytes:.0f}", "", "", ""]
        if "inputs" in name:
            plain = command([sys.executable, Path(__file__).with_name("plain_fit.py"), path, 10])
            gap = json.loads(ours.output)["objective"] - json.loads(plain.output)["objective"]
            cells[-3:] = f"{plain.seconds:.2f}", f"{plain.seconds / ours.seconds:.1f}", f"{gap:.0e}"
        row(*cells)


def hidden_structure(folder):
    with tarfile.open(DATA / "stress-124-languages.tar.xz") as archive:
        texts = [archive.extractfile(one).read() for one in archive if one.name.endswith(".csv")]

    def learned(text):
        (folder / "language.csv").write_bytes(text)
        outputs = (
            o for one in phonolearn.fit(folder / "language.csv").predictions for o in one.outputs
        )
        return all(output.probability > 0.9 for output in outputs if output.observed)

    seconds, results = call(lambda: list(map(learned, texts)), 1)
    print(f"\nStress languages learned: {sum(results)} of {len(texts)}, in {seconds:.0f} s.")


def online(folder):
    header("Stochastic OT", "Trials", "Command", "API", "Praat", "Ratio")
    large = write_random(folder / "large.txt", 2_000)
    for name, path, trials in [
        ("Finnish", FINNISH, 20_000_000),
        ("2,000 inputs", large, 20_000_000),
    ]:
        grammar, pairs = phonolearn.convert(path, folder / "grammar.OTGrammar")
        script = folder / "learn.praat"
        script.write_text(PRAAT_SCRIPT.format(grammar=grammar, pairs=pairs, quarter=trials // 4))
        seconds, _ = call(
            partial(phonolearn.simulate, path, framework="stochastic-ot", trials=trials)
        )
        ours = command(
            [*PHONOLEARN, "simulate", path, "--framework", "stochastic-ot", "--trials", trials], 3
        )
        praat = command(["praat", "--run", script], 1).seconds
        row(
            name,
            f"{trials:,}",
            f"{ours.seconds:.2f}",
            f"{seconds:.2f}",
            f"{praat:.1f}",
            f"{praat / ours.seconds:.1f}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    begin()
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or ["fitting", "hidden_structure", "online"]:
            globals()[part](Path(name))
