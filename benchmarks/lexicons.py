"""Invented lexicons of any size that follow the Klamath pattern, with their true stems."""

import random

CONSONANTS = ["p", "t", "k", "q", "s", "m", "l", "w", "qʼ", "kʼ", "lˀ"]
FIRST_VOWELS = ["a", "i", "u", "e", "aː", "iː", "eː"]
LATER_VOWELS = ["a", "i", "u", "aː", "iː"]
# What each kind of stem ends in: underlyingly, before -tʰa, and before -tkʰ.
ENDINGS = [(["n"],) * 3, ([], [], ["a"]), (["i"],) * 3, (["e"], [], ["i"])]


def klamath_like(stems, syllables=(1, 4), seed=0):
    """Return rows of (form, morphemes), and each stem's underlying form."""
    rng, rows, truth = random.Random(seed), [], {}
    for number in range(stems):
        underlying, before_ca, before_ptcp = ENDINGS[number % 4]
        final_vowel = underlying in (["i"], ["e"])
        base = [rng.choice(CONSONANTS), rng.choice(FIRST_VOWELS)]
        for _ in range(rng.randint(*syllables) - 1 - final_vowel):
            base += [rng.choice(CONSONANTS), rng.choice(LATER_VOWELS)]
        if underlying != ["n"]:
            base.append(rng.choice(CONSONANTS))
        label = f"stem{number}"
        rows.append(("".join(base + before_ca) + "-tʰa", f"{label}-CA"))
        rows.append(("".join(base + before_ptcp) + "-tkʰ", f"{label}-PTCP"))
        truth[label] = " ".join(base + underlying)
    return rows, truth


def write_paradigms(path, rows):
    lines = ["form\tmorphemes", *("\t".join(row) for row in rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
