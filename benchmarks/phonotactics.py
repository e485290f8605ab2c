"""Phonotactic learning against ratings, a bigram model and the clock.

    python benchmarks/phonotactics.py [ratings] [seeds] [experiment]

The ratings are read only here, for scoring.
"""

import json
import math
import random
import sys
import tempfile
import warnings
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np
from timing import PHONOLEARN, ROOT, SHARED, begin, command, header, row

import phonolearn
from phonolearn.jobs.predict.ratings import agreement

DATA = SHARED / "data/phonotactics"
# Test sets that share a training list, with the CPU seconds recorded for the UCLA learner on it.
SETS = {
    ("scholes", "daland_onsets"): 11,
    ("daland_words", "hayes_white"): None,
    ("turkish_mayer",): 67,
    ("quechua_roots",): 349,
}


def read(name, part):
    lines = (DATA / name / f"{part}.tsv").read_text("utf-8").splitlines()
    return [(form, float(number)) for form, number, *_ in (line.split("\t") for line in lines)]


def bigram(words, segments):
    """Return the log probability function of an add-one bigram model."""
    pairs, firsts = Counter(), Counter()
    for form, count in words:
        for pair in pairwise(["#", *form.split(), "#"]):
            pairs[pair] += count
            firsts[pair[0]] += count
    return lambda form: sum(
        math.log((pairs[pair] + 1) / (firsts[pair[0]] + segments + 1))
        for pair in pairwise(["#", *form.split(), "#"])
    )


def figure(found):
    key = "spearman" if found["auc"] is None else "auc"
    return found[key], *found[f"{key}_interval"]


def held_out(name, segments):
    """Return the mean log probability of a hidden tenth of the tokens: ours, then the bigram's."""
    tokens = [form for form, count in read(name, "train") for _ in range(int(count))]
    random.Random(0).shuffle(tokens)
    hidden, shown = tokens[::10], Counter(t for i, t in enumerate(tokens) if i % 10).items()
    model = phonolearn.phonotactics(list(shown), features=DATA / name / "features.tsv")
    ours = mean(item.log_probability for item in phonolearn.predict(model, hidden).items)
    return ours, mean(map(bigram(shown, segments), hidden))


def compare(name, model, baseline, words):
    forms, rated = zip(*words, strict=True)
    ours = figure(phonolearn.predict(model, words).agreement._asdict())
    other = figure(
        agreement(
            np.array([*map(baseline, forms)]), np.array(rated), 0, phonolearn.Monitor()
        )._asdict()
    )
    row(name, f"{ours[0]:.3f}", f"{ours[1]:.3f}–{ours[2]:.3f}", f"{other[0]:.3f}")


def ratings(folder):
    costs = []
    header("Test set", "phonolearn", "95% interval", "Bigram")
    for names, peer in SETS.items():
        source, saved = DATA / names[0], folder / "model.json"
        options = ["--features", source / "features.tsv", "--save", saved, "--json"]
        run = command([*PHONOLEARN, "phonotactics", source / "train.tsv", *options], 1)
        result, segments = json.loads(run.output), len(json.loads(saved.read_bytes())["segments"])
        baseline = bigram(read(names[0], "train"), segments)
        for name in names:
            compare(name, saved, baseline, read(name, "test"))
        if "turkish" in names[0]:
            # Its test words have these before front vowels, where its training words have k, ɡ, l.
            plain = [word for word in read(names[0], "test") if not set(word[0]) & set("cɟʎ")]
            compare("… without c, ɟ and ʎ", saved, baseline, plain)
        logs = (f"{one:.2f}" for one in held_out(names[0], segments))
        sums = "exact" if result["exact"] else "sampled"
        times = f"{run.cpu_seconds:.1f}", peer or "", f"{run.megabytes:.0f}"
        costs.append((names[0], len(result["weights"]), sums, *logs, *times))
    header("Training list", "Constraints", "Sums", "Held out", "Bigram", "CPU s", "UCLA", "MB")
    for cells in costs:
        row(*cells)


def seeds(_):
    header("Test set", "Mean of seeds 0–4", "Range")
    for names in SETS:
        source = DATA / names[0]
        models = [
            phonolearn.phonotactics(source / "train.tsv", features=source / "features.tsv", seed=s)
            for s in range(5)
        ]
        for name in names:
            judged = (phonolearn.predict(model, DATA / name / "test.tsv") for model in models)
            own = [figure(one.agreement._asdict())[0] for one in judged]
            row(name, f"{mean(own):.3f}", f"{min(own):.3f}–{max(own):.3f}")


def from_legal_stimuli(condition, size, seed):
    """Train on some legal words; return how often a new one is chosen over an illegal one."""
    folder = ROOT / "examples/simplicity" / condition
    legal, illegal = (
        (folder / f"{n}.txt").read_text("utf-8").split() for n in ("legal", "illegal")
    )
    random.Random(seed).shuffle(legal)
    model = phonolearn.phonotactics(legal[:size], stimuli=legal + illegal)
    good, bad = (
        np.array([item.harmony for item in phonolearn.predict(model, words).items])
        for words in (legal[size:], illegal)
    )
    return np.mean(1 / (1 + np.exp(bad[:, None] - good)))


def experiment(_):
    sizes = 16, 24, 32, 64
    header("Legal words heard", *sizes)
    for name in ("hh", "hv"):
        shares = (mean(from_legal_stimuli(f"cvcv-{name}", n, s) for s in range(20)) for n in sizes)
        row(name.upper(), *(f"{share:.2f}" for share in shares))


if __name__ == "__main__":
    begin()
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    phonolearn.phonotactics(ROOT / "examples/word-list/words.txt")  # It compiles on its first run.
    with tempfile.TemporaryDirectory() as scratch:
        for part in (ratings, seeds, experiment):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
