"""Scores and times `lexicon` with no grammar, on the paradigms in ../shared.

    python benchmarks/joint.py [textbook] [hidden] [large]

The gold files are read only here, for scoring.
"""

import csv
import json
import random
import re
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from joblib import Parallel, delayed
from timing import PHONOLEARN, ROOT, SHARED, begin, command, header, row

import phonolearn

DATA = SHARED / "data/paradigms"
HIDDEN, SPLITS = 0.15, 5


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


def textbook(_):
    header("Problem", "Gold stems", "Ellis et al.", "Wrong words", "Constraints", "Command")
    rows = []
    phonolearn.lexicon(ROOT / "examples/problem-set/nouns.csv")  # It compiles on its first run.
    for problem in read(DATA / "textbook/INDEX.tsv"):
        path, gold = DATA / f"textbook/{problem['problem']}.tsv", defaultdict(set)
        for entry in read(path.with_suffix(".gold.tsv")):
            if entry["morpheme"].startswith("stem"):
                gold[entry["morpheme"]].add(entry["underlying"])
        run = command([*PHONOLEARN, "lexicon", path, "--json"], 1)
        result = json.loads(run.output)
        share = mean(result["lexicon"][stem][0]["form"] in gold[stem] for stem in gold)
        rows.append((share, len(result["wrong_words"]), run.seconds, problem["doubtful"]))
        name, peer = problem["problem"].replace("_", " "), problem["ellis_stem_accuracy"]
        sizes = len(result["wrong_words"]), len(result["weights"])
        row(name, f"{share:.2f}", peer, *sizes, f"{run.seconds:.1f}")
    shares, wrong, times, _ = zip(*rows, strict=True)
    sound = mean(share for share, *_, doubtful in rows if doubtful == "no")
    print(
        f"\nMean {mean(shares):.3f} ({sound:.3f} without the doubtful problems). Every "
        "stem right in "
        f"{shares.count(1)}, and every word in {wrong.count(0)}. Median {median(times):.1f} s, "
        f"longest {max(times):.1f} s."
    )


def _hidden_share(words, seed):
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    shown, answers = split(words, seed)
    outputs = predicted(phonolearn.lexicon(shown), answers)
    return mean(next(iter(outputs[cell])) in answers[cell] for cell in answers)


def hidden(_):
    header("Problem", "Hidden forms predicted")
    shares = []
    with Parallel(-1, return_as="generator") as parallel:
        problems = {
            problem["problem"]: read(DATA / f"textbook/{problem['problem']}.tsv")
            for problem in read(DATA / "textbook/INDEX.tsv")
            if int(problem["forms"]) > 1.2 * int(problem["stems"])
        }
        jobs = [(words, seed) for words in problems.values() for seed in range(SPLITS)]
        results = parallel(delayed(_hidden_share)(*job) for job in jobs)
        for name in problems:
            shares.append(mean(next(results) for _ in range(SPLITS)))
            row(name.replace("_", " "), f"{shares[-1]:.2f}")
        list(results)
    print(f"\nMean {mean(shares):.3f}, over {len(shares)} problems.")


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
    header(
        "File", "Words", "Hidden forms predicted", "Concatenation", "Constraints", "Command", "MB"
    )
    for path in sorted(set(DATA.glob("large/*.tsv")) - {DATA / "large/SOURCES.tsv"}):
        shown, answers = split(read(path), 0)
        lines = [shown[0].keys(), *(word.values() for word in shown)]
        table, model = folder / "shown.tsv", folder / "model.json"
        table.write_text("\n".join(map("\t".join, lines)), encoding="utf-8")
        run = command([*PHONOLEARN, "lexicon", table, "--json", "--save", model], 1)
        outputs = predicted(model, answers)
        guesses = [next(iter(outputs[cell])) for cell in answers], concatenated(shown, answers)
        shares = [f"{mean(map(is_right, answers, own, answers.values())):.3f}" for own in guesses]
        size = len(json.loads(run.output)["weights"])
        row(
            path.stem,
            f"{len(shown):,}",
            *shares,
            size,
            f"{run.seconds:.0f}",
            f"{run.megabytes:.0f}",
        )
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
    begin()
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or ["textbook", "hidden", "large"]:
            globals()[part](Path(name))
