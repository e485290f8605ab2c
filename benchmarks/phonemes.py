"""Scores and times `phonemes`.

    python benchmarks/phonemes.py [textbook] [tuning] [held-out] [speed] [--show]

`textbook` and `speed` read ../shared. The others draw invented lists from allophony.py. --show
prints each list's mistakes.
"""

import argparse
import csv
import json
import random
import tempfile
import warnings
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

import allophony
from timing import PHONOLEARN, SHARED, begin, call, command, header, row

import phonolearn
from phonolearn.engine.cascade import Cascade

DATA = SHARED / "data/allophones"
SEEDS = {25: 5, 50: 3, 600: 1}
DECOYS = ("p b", "t d", "k ɡ", "s z", "m n", "l r", "i e", "u o", "t s", "k kʰ", "a aː", "e ɛ")


def basics(result):
    return {one.sound: one.phoneme for one in result.allophones}


def false_groupings(result, key):
    """Return the sounds that are put with a phoneme that the key keeps them from."""
    return [
        one.sound
        for one in result.allophones
        if key.get(one.sound, one.sound) != key.get(one.phoneme, one.phoneme)
    ]


def textbook():
    header(
        "Problem", "Basic allophones, with pairs", "Grouped, with none", "Others grouped", "Rules"
    )
    with (DATA / "INDEX.tsv").open(encoding="utf-8", newline="") as file:
        problems = list(csv.DictReader(file, delimiter="\t"))
    for problem in problems:
        path = DATA / f"{problem['problem']}.txt"
        key = dict(pair.split()[::-1] for pair in problem["pairs"].split(","))
        asked = phonolearn.phonemes(path, pairs=[sorted(pair) for pair in key.items()])
        free = phonolearn.phonemes(path)
        given, found = basics(asked), basics(free)
        others = [[one.phoneme, one.sound] for one in free.allophones if one.processes]
        row(
            problem["problem"],
            f"{sum(given[new] == old for new, old in key.items())} of {len(key)}",
            f"{sum(found[new] == found[old] for new, old in key.items())} of {len(key)}",
            ", ".join(" ".join(pair) for pair in others if pair[1] not in key),
            "; ".join(f"`{one.notation}`" for one in asked.processes),
        )


def new_words_right(result, language):
    """Return how many fresh words, of those with an allophone's phoneme, come out right."""
    inventory = result.model.inventory
    cascade, right, total = Cascade(result.model.processes, inventory), 0, 0
    words, key = allophony.word_list(language, 100, seed=-1_000)
    for word in map(str.split, words):
        plain = [one.lstrip("ˈ") for one in word]
        given = [one.replace(own, key.get(own, own)) for one, own in zip(word, plain, strict=True)]
        if None not in map(inventory.find, word + given):
            right += cascade.derive([inventory.number(given)], [True]).form == inventory.number(
                word
            )
            total += 1
    return right, total


def score(language, size, seed, tally, sureness):
    """Return the mistakes on one list."""
    words, key = allophony.word_list(language, size, seed)
    table = [["form"], *([word] for word in words)]
    free = phonolearn.phonemes(table)
    found, false = basics(free), false_groupings(free, key)
    missed = [new for new, old in key.items() if found[new] != found[old]]
    tally.update(lists=1, pairs=len(key), grouped=len(key) - len(missed), false=len(false))
    tally.update(basic=sum(found[new] == old for new, old in key.items()), bad=len(false) > 1)
    for one in free.allophones:
        if one.sureness:
            sureness[one.sureness][one.sound not in false] += 1
    mistakes = [f"missed {new}" for new in missed] + [f"{one} in /{found[one]}/" for one in false]
    if key:
        asked = phonolearn.phonemes(table, pairs=[sorted(pair) for pair in key.items()])
        wrong = [new for new, old in key.items() if basics(asked)[new] != old]
        right, total = new_words_right(asked, language)
        tally.update(asked=len(key) - len(wrong), right=right, fresh=total)
        mistakes += [f"asked, {new} in /{basics(asked)[new]}/" for new in wrong]
    uses = {one.sound: one.tokens for one in free.allophones if one.sound not in key}
    decoys = [pair.split() for pair in DECOYS if min(uses.get(one, 0) for one in pair.split()) > 2]
    for pair in decoys[seed % 2 :: 2][:2]:
        own = phonolearn.phonemes(table, pairs=[pair])
        for one in own.allophones:
            if one.sureness:
                tally.update(decoyed=1, trusted=one.sureness != "unsure")
                mistakes.append(f"decoy {' '.join(pair)}: {one.evidence:.1f}")
        tally.update(decoys=1)
    return mistakes


def invented(languages):
    header(
        *("Words", "Lists", "Allophones grouped", "With the right basic one", "False groupings"),
        *("Lists with two or more", "Asked: right basic one", "Asked: new words right"),
        "Asked: separate phonemes grouped",
    )
    sureness, lines = defaultdict(Counter), []
    for size, seeds in SEEDS.items():
        n = Counter()
        for name, language in languages.items():
            scored = ((seed, score(language, size, seed, n, sureness)) for seed in range(seeds))
            lines += [
                f"{name}, {size} words, seed {s}: {'; '.join(own)}" for s, own in scored if own
            ]
        row(
            *(size, n["lists"], f"{n['grouped']} of {n['pairs']}", n["basic"], n["false"]),
            *(n["bad"], n["asked"], f"{n['right'] / n['fresh']:.3f}"),
            f"{n['decoyed']} of {n['decoys']}, {n['trusted']} as likely",
        )
    print()
    for name, own in sorted(sureness.items()):
        print(f'Unasked and "{name}": {own[True]} of {own.total()} are right.')
    print(*lines if OPTIONS.show else (), sep="\n")


def tuning():
    invented(allophony.TUNING)


def held_out():
    invented(allophony.HELD_OUT)


def complementary(path):
    """The baseline: list the pairs of sounds that never have the same two neighbours."""
    frames = defaultdict(set)
    for line in path.read_text("utf-8").splitlines():
        word = ["#", *line.split("\t")[-1].split(), "#"]
        for before, sound, after in zip(word, word[1:], word[2:], strict=False):
            frames[sound].add((before, after))
    return [pair for pair in combinations(frames, 2) if frames[pair[0]].isdisjoint(frames[pair[1]])]


def speed():
    header(
        "List",
        "Words",
        "Seconds",
        "CPU",
        "MB",
        "In Python",
        "Pairs never alike in neighbours",
        "Grouped",
    )
    spanish = DATA / "wikipron_spanish_narrow.tsv"
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.tsv"), Path(folder, "long.tsv")
        lines = spanish.read_text("utf-8").splitlines()
        short.write_text("\n".join(random.Random(0).sample(lines, 50)), "utf-8")
        invented_words = allophony.word_list(allophony.TUNING["rounded velars"], 50_000, 0)[0]
        long.write_text("\n".join(invented_words), "utf-8")
        for name, path in (("Spanish", short), ("Spanish", spanish), ("Invented", long)):
            run = command([*PHONOLEARN, "phonemes", path, "--json"], 1)
            seconds, _ = call(lambda path=path: phonolearn.phonemes(path), 1)
            result = json.loads(run.output)
            times = (f"{one:.1f}" for one in (run.seconds, run.cpu_seconds))
            grouped = len(result["allophones"]) - len(result["phonemes"])
            row(
                *(name, f"{len(result['words']):,}", *times, f"{run.megabytes:.0f}"),
                *(f"{seconds:.1f}", len(complementary(path)), grouped),
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--show", action="store_true")
    OPTIONS = parser.parse_args()
    begin()
    for part in OPTIONS.parts or ["textbook", "tuning", "held-out", "speed"]:
        globals()[part.replace("-", "_")]()
