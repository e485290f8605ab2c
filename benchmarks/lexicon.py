"""Times `lexicon` against the paper's method, and as the lexicon and its words grow.

python benchmarks/lexicon.py
"""

import json
import sys
import tempfile
from pathlib import Path

from lexicons import klamath_like, write_paradigms
from timing import PHONOLEARN, ROOT, begin, call, command, header, row

import phonolearn

GRAMMAR = ROOT / "examples/klamath/grammar.toml"
SEED = 2027


def ours(path, *options, repeats=5):
    return command(
        [*PHONOLEARN, "lexicon", path, "--grammar", GRAMMAR, "--json", *options], repeats
    )


def against_listing(folder):
    header("500 stems, whole command", "Seconds", "Ratio to ours", "Objective")
    path = write_paradigms(folder / "words.tsv", klamath_like(500, seed=SEED)[0])
    runs = {"phonolearn": ours(path, repeats=9)}
    for method in ("SLSQP", "L-BFGS-B"):
        script = Path(__file__).with_name("listing_maxlex.py")
        runs[f"Listed candidates, {method}"] = command(
            [sys.executable, script, path, method], 1 if method == "SLSQP" else 3
        )
    for name, run in runs.items():
        ratio, objective = (
            run.seconds / runs["phonolearn"].seconds,
            json.loads(run.output)["objective"],
        )
        row(name, f"{run.seconds:.2f}", f"{ratio:.1f}", f"{objective:.4f}")


def measure(folder, label, rows, truth):
    path, model = write_paradigms(folder / "words.tsv", rows), folder / "model.json"
    run = ours(path, "--save", model, repeats=3)
    seconds, result = call(lambda: phonolearn.lexicon(path, grammar=GRAMMAR))
    right = sum(result.lexicon[stem][0].form == form for stem, form in truth.items())
    predict = command([*PHONOLEARN, "predict", model, path, "--json"], 3).seconds
    predict_call, _ = call(lambda: phonolearn.predict(model, path))
    times = [f"{time:.2f}" for time in (run.seconds, seconds, predict, predict_call)]
    row(label, *times, f"{run.megabytes:.0f}", f"{right:,} of {len(truth):,}")


def main(folder):
    begin()
    header("Klamath", "Seconds")
    row("lexicon", f"{ours(GRAMMAR.with_name('verbs.tsv')).seconds:.2f}")
    row("reproduce", f"{command([*PHONOLEARN, 'reproduce', 'klamath']).seconds:.2f}")
    against_listing(folder)
    columns = ["Command", "API", "predict, command", "predict, API", "MB", "Stems right"]
    header("Stems", *columns)
    for stems in (200, 2_000, 20_000):
        measure(folder, f"{stems:,}", *klamath_like(stems, seed=SEED))
    header("Syllables (500 stems)", *columns)
    for syllables in (4, 16, 64, 256):
        measure(folder, syllables, *klamath_like(500, (syllables, syllables), SEED))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
