"""Times feet, metathesis, coalescence and serial derivations, against the same words without.

python benchmarks/metrical.py
"""

import random
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import tomli_w
from timing import PHONOLEARN, begin, command, header, row

import phonolearn

FEET = [
    *("FtBin", "FootNonFinal", "WSP", "Parse", "AllFeetLeft", "MainLeft", "Iambic"),
    *("WordFootLeft", "WordFootRight", "MainRight", "AllFeetRight", "NonFinal"),
]
GRID = [
    *("*Clash", "NonFinality", "*Lapse", "AlignX1L", "AlignX2L", "AlignX1R", "AlignEdges"),
    *("AlignX2R", "*ExtLapse", "*LapseLeft", "*LapseRight", "*ExtLapseRight"),
]
COUNTING = [
    *("Parse", "FootNonFinal", "FootNonInitial", "WordFootLeft", "WordFootRight", "NonFinal"),
    *("*FootFoot", "HaveFoot", "AllFeetLeft", "AllFeetRight"),
]
PLAIN = ["Onset", "NoCoda", "Max"]
PAIRS = [*PLAIN, "Ident[Place]", "Linearity", "Uniformity"]


def words(count, syllables):
    rng = random.Random(5)
    parts = ["".join(own) for own in product("ptkmn", "aiu", ["", "", "ː", "n"])]
    return ["".join(rng.choices(parts, k=syllables)) for _ in range(count)]


def timed(folder, job, inputs, grammar, **options):
    """Return the CPU seconds of the command and of the call."""
    paths = folder / "inputs.txt", folder / "grammar.toml"
    paths[0].write_text("\n".join(inputs), encoding="utf-8")
    paths[1].write_text(tomli_w.dumps(grammar), encoding="utf-8")
    start = time.process_time()
    getattr(phonolearn, job)(paths[0], grammar=paths[1], **options)
    call = time.process_time() - start
    flags = [f"--{name}={value}" for name, value in options.items()]
    return command([*PHONOLEARN, job, paths[0], "--grammar", paths[1], *flags], 1).cpu_seconds, call


def main(folder):
    header("Task", "Command", "API", "Baseline, API", "Ratio")
    ranked = {"feet": FEET, "grid": GRID, "swaps and fusions": PAIRS}
    sizes = [(1, 10), (1, 20), (1, 40), (20, 4), (200, 4)]
    timed(folder, "tableau", words(1, 2), {"ranking": " >> ".join(PLAIN)})
    for (name, order), (count, syllables) in product(ranked.items(), sizes):
        inputs = words(count, syllables)
        whole, call = timed(folder, "tableau", inputs, {"ranking": " >> ".join(order)})
        _, plain = timed(folder, "tableau", inputs, {"ranking": " >> ".join(PLAIN)})
        task = f"`tableau`, {name}: {count} × {syllables} syllables"
        row(task, f"{whole:.2f}", f"{call:.2f}", f"{plain:.2f}", f"{call / plain:.0f}")
    weights = ["".join(own) for n in range(2, 6) for own in product(["ta", "taː"], repeat=n)]
    for task, inputs, names in [
        ("Tesar and Smolensky's 4,013 languages", [*weights, "ta" * 6, "ta" * 7], FEET),
        ("Gordon's 302", ["ta" * size for size in range(2, 9)], GRID),
    ]:
        times = timed(folder, "typology", inputs, {"constraints": names})
        row(f"`typology`: {task}", *(f"{seconds:.2f}" for seconds in times), "", "")

    # A serial task's baseline is the same one in parallel.
    feet = {"ranking": " >> ".join(FEET)}
    light = ["ta" * size for size in range(2, 10)]
    heard = phonolearn.tableau(light, grammar=feet).winners
    pairs = ["input,output", *(f"{a},{own[0]}" for a, own in zip(light, heard, strict=True))]
    for job, task, inputs, grammar in [
        ("typology", "Lamont's 265", light, {"constraints": COUNTING}),
        ("tableau", "1 × 20 syllables", words(1, 20), feet),
        ("tableau", "200 × 4 syllables", words(200, 4), feet),
        ("rank", "2 to 9 syllables", pairs, {"constraints": FEET}),
    ]:
        whole, call = timed(folder, job, inputs, grammar, framework="serial")
        _, parallel = timed(folder, job, inputs, grammar)
        cells = f"{whole:.2f}", f"{call:.2f}", f"{parallel:.2f}", f"{call / parallel:.1f}"
        row(f"`{job}`, serial: {task}", *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    begin()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
