"""Invented paradigms with predictable stress: is any stored, and are new stems right?

    python benchmarks/stressed_paradigms.py [--seed N] [NAME ...]

A new stem is given in all its cells but one.
"""

import argparse
import random
import re
import time
import warnings

from stress_systems import SYSTEMS

import phonolearn

SUFFIXES = {"SG": "", "PL": "i", "DAT": "una", "LOC": "ta", "ABL": "omika"}
_NUCLEUS = "[aeiouə]ː?"


def stressed(system, *, secondary=True, monosyllables=True):
    """Marks go on the vowel. A long vowel or a coda makes a syllable heavy."""

    def stress(word):
        nuclei = list(re.finditer(_NUCLEUS, word))
        closed = re.compile("[^aeiouə]([^aeiouə]|$)")
        weights = "".join("LH"["ː" in v[0] or bool(closed.match(word, v.end()))] for v in nuclei)
        if len(weights) == 1 and not monosyllables:
            return word
        places = SYSTEMS[system][0](weights) if weights[1:] else [0]
        main, *others = (at % len(weights) for at in places)
        for at, mark in sorted((dict.fromkeys(others * secondary, "ˌ") | {main: "ˈ"}).items())[
            ::-1
        ]:
            word = word[: nuclei[at].start()] + mark + word[nuclei[at].start() :]
        return word

    return stress


def devoiced(word):
    return word[:-1] + word[-1].translate(str.maketrans("bd", "pt"))


def reduced(word):
    return re.sub("(?<![ˈˌ])[eo]", lambda vowel: "iu"[vowel[0] == "o"], word)


def centralised(word):
    return re.sub("(?<![ˈˌ])[aeiou]", "ə", word)


def syncopated(word):
    return re.sub("(?<=[aeiou][^aeiouˈˌ])i(?=[^aeiouˈˌ][ˈˌ]?[aeiou])", "", word)


def lengthened(word):
    return re.sub("([ˈˌ][aeiou])(?=[^aeiouˈˌ][ˈˌ]?[aeiou])", r"\1ː", word)


def flapped(word):
    return re.sub("(?<=[ˈˌ][aeiou])[td](?=[aeiou])", "ɾ", word)


LANGUAGES = {
    "devoicing": [stressed("piro"), devoiced],
    "weight": [stressed("latin", monosyllables=False)],
    "unbounded": [stressed("chuvash"), devoiced],
    "unheard feet": [stressed("creek_main")],
    "raising": [stressed("macedonian"), reduced],
    "weight and raising": [stressed("latin"), reduced],
    "schwa": [stressed("awadhi"), centralised],
    "syncope": [stressed("piro"), syncopated],
    "flapping": [stressed("fijian"), flapped],
    "lengthening": [stressed("araucanian"), lengthened],
}


def paradigms(name, count, seed):
    """Return rows of a form and its morphemes, stem by stem."""
    rng, stems, rows = random.Random(seed), {}, []
    while len(stems) < count:
        sizes = rng.choice([1, 2, 2, 3])
        codas = [rng.choice(["", "", "", "n"]) * ("weight" in name) for _ in range(sizes - 1)]
        syllables = (rng.choice("ptkbdms") + rng.choice("aeiiou") + c for c in [*codas, ""])
        stems["".join(syllables) + rng.choice("ptkbdms")] = None
    for number, stem in enumerate(stems):
        for label, suffix in SUFFIXES.items():
            word = stem + suffix
            for step in LANGUAGES[name]:
                word = step(word)
            rows.append([re.sub("([^aeiouəː])([ˈˌ])", r"\2\1", word), f"stem{number}-{label}"])
    return rows


def tried(name, seed=0, known=16, new=10):
    """Return the result, and how many of the new stems' hidden cells it gets right."""
    rows, size = paradigms(name, known + new, seed), len(SUFFIXES)
    result = phonolearn.lexicon([["form", "morphemes"], *rows[: known * size]])
    wugs, hidden = rows[known * size :], [n * size + n % size for n in range(new)]
    items = [["" if i in hidden else form, gloss] for i, (form, gloss) in enumerate(wugs)]
    found = result.predict([["form", "morphemes"], *items]).items
    return result, sum(found[i].outputs[0].form.replace(" ", "") == wugs[i][0] for i in hidden)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    for name in given.names or LANGUAGES:
        start = time.process_time()
        result, right = tried(name, given.seed)
        stored = sum(bool(re.search("[ˈˌ]", own[0].form)) for own in result.lexicon.values())
        print(
            f"{name}: {stored} stresses stored, {len(result.exceptions)} exceptions, {right} of 10 "
            f"new words right, {time.process_time() - start:.1f} s\n   ",
            "; ".join(one.notation for one in result.processes),
            flush=True,
        )


if __name__ == "__main__":
    main()
