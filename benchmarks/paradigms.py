"""Scores and times `lexicon` with no grammar, through the command.

    python benchmarks/paradigms.py [PART …] [--seed N] [--show]

The parts are keys, held-out, textbook, large, cells and first-run.
`keys` are the answer keys in ../shared, and `held-out` those in benchmarks/problems. Keys and gold
files are read only here, for scoring. --show prints each cascade, and the stems that differ.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from timing import PHONOLEARN, ROOT, SHARED, begin, command, header, row

import phonolearn

DATA = SHARED / "data/paradigms"
HIDDEN, CONSONANTS = 0.15, "ptkbdɡszmnlr"


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def split(words, seed):
    """Hide cells at random, but leave each morpheme in some word."""
    cells = sorted({word["morphemes"] for word in words})
    random.Random(seed).shuffle(cells)
    uses, hidden = Counter(label for cell in cells for label in cell.split("-")), []
    for cell in cells:
        if len(hidden) < HIDDEN * len(cells) and all(uses[label] > 1 for label in cell.split("-")):
            hidden.append(cell)
            uses.subtract(cell.split("-"))
    answers = {cell: Counter() for cell in hidden}
    for word in words:
        if word["morphemes"] in answers:
            answers[word["morphemes"]][word["form"]] += float(word.get("count", 1))
    return [word for word in words if word["morphemes"] not in answers], answers


def predicted(model, cells):
    items = phonolearn.predict(model, [{"morphemes": cell} for cell in cells]).items
    return {item.morphemes: dict(item.outputs) for item in items}


def solved(table, *more):
    run = command([*PHONOLEARN, "lexicon", table, "--json", "--seed", OPTIONS.seed, *more], 1)
    return json.loads(run.output), run


def show(result, right):
    """`right` has the forms that are accepted for each stem."""
    if OPTIONS.show:
        for process in result["processes"]:
            print(f"    {process['name']}: {process['notation']}  ({process['stems']})")
        best = {label: own[0]["form"] for label, own in result["lexicon"].items()}
        affixes = (f"{label} /{form}/" for label, form in best.items() if label not in right)
        wrong = (f"{best[s]} for {min(right[s])}" for s in right if best[s] not in right[s])
        for line in (affixes, wrong, result["exceptions"], result["doubts"]):
            if line := [one.replace(" ", "") for one in line][:10]:
                print("   ", ", ".join(line))


def stems_right(result, right):
    best = {label: result["lexicon"][label][0]["form"] for label in right}
    return mean(best[label] in forms for label, forms in right.items())


def wugs_right(model, wugs):
    program = Path(sys.executable).with_name("phonolearn")
    scorer = [sys.executable, SHARED / "tools/score_wugs.py", program, model, wugs]
    output = subprocess.run(scorer, capture_output=True, encoding="utf-8").stdout
    return next((float(share) for share in re.findall(r"wholly right\t(.*)", output)), None)


def against_keys(folder, keys, tables):
    header("Problem", "Stems", "Wugs", "Processes", "The key's", "Exceptions", "Seconds", "CPU")
    rows, model = [], folder / "model.json"
    for key in sorted(keys.glob("*.key")):
        text = re.sub("%.*", "", key.read_text("utf-8"))
        right = {m: {form} for m, form in re.findall(r"(?m)^morpheme (stem\S+) = (.*\S)", text)}
        wanted = len(set(re.findall(r"(?m)^rule ([^:\[]*[^:\[ ])", text)))
        result, run = solved(tables / f"{key.stem}.tsv", "--save", model)
        shares = stems_right(result, right), wugs_right(model, key.with_suffix(".wugs.tsv"))
        sizes = len(result["processes"]), wanted, len(result["exceptions"])
        rows.append((*shares, *sizes, run.seconds))
        shares = ("" if share is None else f"{share:.2f}" for share in shares)
        row(key.stem, *shares, *sizes, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}")
        show(result, right)
    stems, wugs, found, wanted, _, times = zip(*rows, strict=True)
    print(
        f"\nStems {mean(stems):.3f}; wugs {mean(one for one in wugs if one is not None):.3f}; "
        f"{sum(found)} processes against {sum(wanted)}; "
        f"median {median(times):.1f} s, longest {max(times):.1f} s."
    )


def keys(folder):
    against_keys(folder, SHARED / "data/keys", DATA / "textbook")


def held_out(folder):
    against_keys(folder, ROOT / "benchmarks/problems", ROOT / "benchmarks/problems")


def textbook(_):
    header("Problem", "Gold stems", "Ellis et al.", "Processes", "Exceptions", "Seconds")
    rows = []
    for problem in read(DATA / "textbook/INDEX.tsv"):
        path, gold = DATA / f"textbook/{problem['problem']}.tsv", defaultdict(set)
        for entry in read(path.with_suffix(".gold.tsv")):
            if entry["morpheme"].startswith("stem"):
                gold[entry["morpheme"]].add(entry["underlying"])
        result, run = solved(path)
        rows.append((stems_right(result, gold), float(problem["ellis_stem_accuracy"])))
        sizes = len(result["processes"]), len(result["exceptions"])
        row(path.stem, *(f"{share:.2f}" for share in rows[-1]), *sizes, f"{run.seconds:.1f}")
        show(result, gold)
    for name, shares in zip(("Ours", "Ellis et al.'s"), zip(*rows, strict=True), strict=True):
        print(f"{name}: mean {mean(shares):.3f}, and every stem right in {shares.count(1)}.")


def cells(folder):
    """Time a table with final devoicing, as its columns grow."""
    header("Cells", "Words", "Processes", "Seconds")
    rng, final = random.Random(0), str.maketrans("bdɡz", "ptks")
    stems = ["".join(map(rng.choice, [CONSONANTS, "aeiou"] * 2 + [CONSONANTS])) for _ in range(20)]
    for size in (5, 50, 500):
        suffixes = ["".join(map(rng.choice, ["aeiou", CONSONANTS, "aeiou"])) for _ in range(size)]
        lines = [["gloss", "stem", *(f"C{number}" for number in range(1, size))]]
        for stem in stems:
            bare = stem[:-1] + stem[-1].translate(final)
            lines.append([f"to {stem}", bare, *(stem + suffix for suffix in suffixes[1:])])
        (folder / "cells.tsv").write_text("\n".join(map("\t".join, lines)), encoding="utf-8")
        result, run = solved(folder / "cells.tsv")
        row(size, f"{size * len(stems):,}", len(result["processes"]), f"{run.seconds:.1f}")


def first_run(folder):
    """Time the README's example with nothing compiled, and then again."""
    header("The README's example", "Seconds")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "cache")
    for name in ("First run", "Later runs"):
        run = solved(ROOT / "examples/problem-set/nouns.csv", "--report", folder / "report.html")[1]
        row(name, f"{run.seconds:.1f}")
    del os.environ["NUMBA_CACHE_DIR"]


def concatenated(shown, cells):
    """The baseline: a stem as it is in one of its words, and the cell's commonest ending."""
    paradigms = defaultdict(dict)
    for word in shown:
        stem, _, cell = word["morphemes"].partition("-")
        paradigms[stem].setdefault(cell, word["form"].split())
    endings = defaultdict(Counter)
    for own in paradigms.values():
        columns = zip(*own.values(), strict=False)
        common = next((i for i, c in enumerate(columns) if len(set(c)) > 1), None)
        for cell, form in own.items() if len(own) > 1 else ():
            endings[cell][tuple(form[common or min(map(len, own.values())) :])] += 1
    ending = {cell: counts.most_common(1)[0][0] for cell, counts in endings.items()}
    for gloss in cells:
        stem, _, cell = gloss.partition("-")
        known, form = min(paradigms[stem].items(), key=lambda item: len(ending[item[0]]))
        yield " ".join([*form[: len(form) - len(ending[known])], *ending[cell]])


def is_right(cell, form, answers):
    """In the English suffixes, [ɪ] and [ə] count as one."""

    def levelled(word):
        suffixed = cell.endswith(("-PST", "-3SG")) and word.endswith((" ɪ d", " ɪ z"))
        return word[:-3] + "ə" + word[-2:] if suffixed else word

    return levelled(form) in map(levelled, answers)


def large(folder):
    header("File", "Words", "Hidden forms predicted", "Concatenation", "Processes", "Seconds", "MB")
    for path in sorted(set(DATA.glob("large/*.tsv")) - {DATA / "large/SOURCES.tsv"}):
        shown, answers = split(read(path), 0)
        lines = [shown[0].keys(), *(word.values() for word in shown)]
        table, model = folder / "shown.tsv", folder / "model.json"
        table.write_text("\n".join(map("\t".join, lines)), encoding="utf-8")
        result, run = solved(table, "--save", model)
        outputs = predicted(model, answers)
        guesses = [next(iter(outputs[cell])) for cell in answers], concatenated(shown, answers)
        shares = [f"{mean(map(is_right, answers, own, answers.values())):.3f}" for own in guesses]
        size = len(result["processes"])
        row(
            path.stem,
            f"{len(shown):,}",
            *shares,
            size,
            f"{run.seconds:.1f}",
            f"{run.megabytes:.0f}",
        )
        show(result | {"lexicon": {}}, {})
        if "hungarian" in path.stem:
            hungarian = answers, outputs
    harmony_rates(*hungarian)


def harmony_rates(answers, outputs):
    """Hungarian stems vary where a back vowel is followed only by neutral ones."""
    rates = defaultdict(list)
    for cell in answers:
        stem = next(iter(answers[cell])).replace(" ", "")[:-3]
        neutral = re.search("[ɔaou]([ieɛ]+)$", re.sub("[^ɔaouyøieɛ]", "", stem))
        if neutral and cell.endswith("DAT"):
            counts = [(own, sum(own.values())) for own in (answers[cell], outputs[cell])]
            shares = [
                sum(n for f, n in own.items() if f.endswith("ɔ k")) / total for own, total in counts
            ]
            rates[neutral[1] if len(neutral[1]) == 1 else "two or more"].append(shares)
    header("After the back vowel", "Hidden datives", "Counted share of -nɔk", "Predicted")
    for name, own in sorted(rates.items()):
        row(name, len(own), *(f"{mean(shares):.2f}" for shares in zip(*own, strict=True)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--show", action="store_true")
    OPTIONS = parser.parse_args()
    begin()
    solved(ROOT / "examples/problem-set/nouns.csv")  # It compiles on its first run.
    with tempfile.TemporaryDirectory() as name:
        for part in OPTIONS.parts or [
            "keys",
            "held-out",
            "textbook",
            "large",
            "cells",
            "first-run",
        ]:
            globals()[part.replace("-", "_")](Path(name))
