"""Phonotactic learning against held-out words, ratings, a bigram model and the clock.

    python benchmarks/phonotactics.py [held_out] [speed] [recurrence] [ratings] [experiment]

Choose settings by `held_out`. The ratings are read only by `ratings`, and are for reporting.
"""

import json
import math
import random
import sys
import warnings
from collections import Counter
from itertools import pairwise
from statistics import mean

import numpy as np
from timing import PHONOLEARN, ROOT, SHARED, begin, command, header, row

import phonolearn
from phonolearn.jobs.predict.ratings import agreement

DATA = SHARED / "data/phonotactics"
SAVED = DATA / "as-saved"
# Each list's words and chart, and the CPU seconds recorded for the best peer on it.
LISTS = {
    "English onsets": (DATA / "scholes/train.tsv", DATA / "scholes/features.tsv", 11),
    "English": (DATA / "daland_words/train.tsv", DATA / "daland_words/features.tsv", ""),
    "Turkish": (DATA / "turkish_mayer/train.tsv", DATA / "turkish_mayer/features.tsv", 67),
    "Quechua": (DATA / "quechua_roots/train.tsv", DATA / "quechua_roots/features.tsv", 349),
    "Shona": (SAVED / "shona/LearningData.txt", SAVED / "shona/Features.txt", ""),
    "Wargamay": (SAVED / "wargamay/LearningData.txt", SAVED / "wargamay/Features.txt", ""),
}
RATED = {
    "English onsets": ("scholes", "daland_onsets"),
    "English": ("daland_words", "hayes_white"),
    "Turkish": ("turkish_mayer",),
    "Quechua": ("quechua_roots",),
}


def cells(path):
    lines = path.read_text("utf-8").splitlines()
    return [line.strip().split("\t") for line in lines if line.strip()]


def types(name, seed=0):
    """Return a list's different words with their counts, shuffled."""
    counts = Counter()
    for form, *count in cells(LISTS[name][0]):
        counts[form] += int(count[0]) if count else 1
    return random.Random(seed).sample(sorted(counts.items()), len(counts))


def learn(name, words, **options):
    return phonolearn.phonotactics(words, features=LISTS[name][1], **options)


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


def splits():
    """Yield a name, a list, and pairs of words to show and words to hide."""
    for name in LISTS:
        words = types(name)
        # A tenth of 55 onsets would say nothing, so each is hidden in turn.
        folds = [
            ([w for i, w in enumerate(words) if i % 10 != fold], [w for w, _ in words[fold::10]])
            for fold in range(10 if len(words) < 100 else 1)
        ]
        yield name, name, folds
        if len(words) < 100:
            tokens = list(Counter(dict(words)).elements())
            random.Random(0).shuffle(tokens)
            tenth = len(tokens) // 10
            yield "… by token", name, [([*Counter(tokens[tenth:]).items()], tokens[:tenth])]


def hidden_logs(name, folds, **options):
    found = (learn(name, shown, **options).predict(hidden) for shown, hidden in folds)
    return np.array([item.log_probability for own in found for item in own.items])


def held_out():
    header("List", "Hidden", "phonolearn", "--no-tendencies", "SE of the difference", "Bigram")
    for label, name, folds in splits():
        ours, alone = (hidden_logs(name, folds, no_tendencies=off) for off in (False, True))
        segments = len(cells(LISTS[name][1])) - 1
        other = [log for shown, hidden in folds for log in map(bigram(shown, segments), hidden)]
        error = np.std(ours - alone, ddof=1) / np.sqrt(len(ours))
        figures = ours.mean(), alone.mean(), error, mean(other)
        row(label, f"{len(ours):,}", *(f"{one:.3f}" for one in figures))


def speed():
    header("List", "Words", "Constraints", "Sums", "CPU s", "Peer's CPU s", "MB")
    for name, (words, chart, peer) in LISTS.items():
        run = command([*PHONOLEARN, "phonotactics", words, "--features", chart, "--json"], 1)
        result = json.loads(run.output)
        grammar = len(result["weights"]), "exact" if result["exact"] else "sampled"
        costs = f"{run.cpu_seconds:.1f}", peer, f"{run.megabytes:.0f}"
        row(name, f"{len(types(name)):,}", *grammar, *costs)


def violators(result, words):
    items = result.predict(words).items
    return [{i for i, one in enumerate(items) if name in one.violations} for name in result.weights]


def half_of(name, seed):
    words = types(name)
    kept = np.random.default_rng(seed).binomial([count for _, count in words], 0.5).tolist()
    return [(form, count) for (form, _), count in zip(words, kept, strict=True) if count]


def recurrence():
    """Set the quick test of recurrence beside learning afresh from five halves of the words."""
    header("List", "Marked", "Found again", "Unmarked", "Found again")
    for name in ("English onsets", "Turkish", "Quechua"):
        result = learn(name, types(name))
        drawn = phonolearn.sample(result, count=10_000, temperature=3, real=True).items
        words = [item.form for item in drawn]
        halves = [violators(learn(name, half_of(name, s), seed=s), words) for s in range(5)]
        again = np.array(
            [
                mean(any(len(own & one) > 0.75 * len(own | one) for one in half) for half in halves)
                for own in violators(result, words)
            ]
        )
        marked = np.array([one.recurrence >= 0.8 for one in result.constraints])
        sides = (
            (len(own), f"{mean(own):.0%}" if len(own) else "")
            for own in (again[marked], again[~marked])
        )
        row(name, *(cell for side in sides for cell in side))


def figure(scores, rated):
    """Return Spearman's ρ, or the AUC of two ratings, and its interval."""
    found = agreement(np.array(scores), np.array(rated), 0, phonolearn.Monitor())._asdict()
    key = "spearman" if found["auc"] is None else "auc"
    return found[key], *found[f"{key}_interval"]


def rating_sets(name):
    for test in RATED[name]:
        rows = cells(DATA / test / "test.tsv")
        yield test, rows
        if test == "daland_onsets":
            yield "… unattested", [own for own in rows if own[2] == "unattested"]
        if test == "turkish_mayer":
            # Its test words have these before front vowels, where its training words have k, ɡ, l.
            yield "… without c, ɟ and ʎ", [own for own in rows if not set(own[0]) & set("cɟʎ")]


def ratings():
    header("Test set", "Words", "Mean of seeds 0–4", "Range", "95% interval, seed 0", "Bigram")
    for name in RATED:
        models = [learn(name, LISTS[name][0], seed=seed) for seed in range(5)]
        baseline = bigram(types(name), len(models[0].model.inventory))
        for test, rows in rating_sets(name):
            forms, rated = [own[0] for own in rows], [float(own[1]) for own in rows]
            scores = ([item.harmony for item in model.predict(forms).items] for model in models)
            ours, low, high = zip(*(figure(own, rated) for own in scores), strict=True)
            ranges = f"{min(ours):.3f}–{max(ours):.3f}", f"{low[0]:.3f}–{high[0]:.3f}"
            other = figure([*map(baseline, forms)], rated)[0]
            row(test, f"{len(rows):,}", f"{mean(ours):.3f}", *ranges, f"{other:.3f}")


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


def experiment():
    sizes = 16, 24, 32, 64
    header("Legal words heard", *sizes)
    for name in ("hh", "hv"):
        shares = (mean(from_legal_stimuli(f"cvcv-{name}", n, s) for s in range(20)) for n in sizes)
        row(name.upper(), *(f"{share:.2f}" for share in shares))


if __name__ == "__main__":
    begin()
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    phonolearn.phonotactics(ROOT / "examples/word-list/words.txt")  # It compiles on its first run.
    for part in (held_out, speed, recurrence, ratings, experiment):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
