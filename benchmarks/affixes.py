"""Scores `lexicon` on invented languages with infixes and reduplicants.

    python benchmarks/affixes.py [tuning] [held-out] [--seed N] [--stems N] [--show]

Each language follows a pattern of the one that it is named for, with stems drawn at random. Its
words are made here by string operations, which share nothing with the library. A new stem is given
in one cell, each in turn, and is right if all its other cells are.
"""

import argparse
import random
import re
import time
import warnings
from statistics import mean

from timing import header, row

import phonolearn

V, C = "[aeiou]ː?", "[^aeiouː]"
NEW_STEMS = 20


def after(pattern, infix):
    return lambda base: re.sub(f"^({pattern})", rf"\1{infix}", base)


def doubled(pattern):
    return lambda base: re.sub(f"({pattern})", r"\1\1", base, count=1)


def unchanged(word):
    return word


def rules(*pairs):
    def applied(word):
        for pattern, result in pairs:
            word = re.sub(pattern, result, word)
        return word

    return applied


def swapped(old, new):
    return lambda match: match[0].translate(str.maketrans(old, new))


def drawn(*shapes, **sounds):
    """A capital in a shape stands for any of its sounds."""
    sounds = {"C": "ptkbdɡmnslr", "V": "aeiou"} | sounds
    return lambda rng: "".join(rng.choice(sounds.get(one, [one])) for one in rng.choice(shapes))


ONSET, CV = f"{C}*", f"^{C}*{V}"
FOOT = f"{C}*[aeiou]ː|{C}*{V}{C}(?={C}|$)|{C}*{V}{C}{V}(?:{C}(?={C}|$))?"
um, copy_cv = after(ONSET, "um"), doubled(CV)

# Each has its table's shape, its stems, its cells and its phonology. In a gloss, * is the stem.
TUNING = {
    "Tagalog": (
        "long",
        drawn("CVCVC", "CVCV", "CVNTVC", V="aiu", C="ptkbdɡmnslh", N="n", T="td"),
        {
            "*": unchanged,
            "AV-*": um,
            "IPFV-*": copy_cv,
            "AV-IPFV-*": lambda s: um(copy_cv(s)),
            "PFV-IPFV-*-LV": lambda s: after(ONSET, "in")(copy_cv(s)) + "an",
            "MAG-IPFV-*": lambda s: "maɡ" + copy_cv(s),
            "*-LV": lambda s: s + "an",
        },
        rules(("(?<=[aiu])d(?=[aiu])", "r")),
    ),
    "Tagalog, wide": (
        "wide",
        drawn("CVCVC", "CVCV", "VCVC", V="aiu"),
        {
            "infinitive": um,
            "future": copy_cv,
            "present": lambda s: um(copy_cv(s)),
            "past": after(ONSET, "in"),
        },
        unchanged,
    ),
    "Somali": (
        "long",
        drawn("CVD", "CVːD", D="bdɡmnlr"),
        {"*": unchanged, "*-PL": lambda s: s + "a" + s[-1], "*-DEF": lambda s: s + "i"},
        rules(("[bdɡ]$", swapped("bdɡ", "ptk"))),
    ),
    "Turkish": (
        "wide",
        drawn("CVCVC", "VCVC", "CVCV", C="ptkbdsnlr"),
        {"noun": unchanged, "echo": lambda s: s + re.sub(f"^{ONSET}", "m", s)},
        unchanged,
    ),
}
HELD_OUT = {
    "Ilokano": (
        "wide",
        drawn("CVCVC", "CVCV", "CVLKVC", "KrVCV", V="aiu", L="ls", K="ptkbd"),
        {
            "singular": unchanged,
            "plural": doubled(f"{CV}{C}"),
            "progressive": lambda s: "aɡ" + doubled(f"{CV}{C}")(s),
            "my": lambda s: s + "ko",
        },
        unchanged,
    ),
    "Chamorro": (
        "long",
        drawn("CVCV", "CVCVC", "KrVCV", "VCVC", "CVLKVC", L="ls", K="ptk"),
        {
            "*": unchanged,
            "*-AGT": um,
            "*-NMLZ": after(ONSET, "in"),
            "*-INTS": doubled(f"{C}{V}(?={C}?$)"),
        },
        rules(("(?<=in)[uo]", swapped("uo", "ie"))),
    ),
    "Ulwa": (
        "wide",
        drawn("CVL", "CVː", "CVCV", "CVːCV", "CVLCVL", "CVCVCVL", "CVCVLCVL", V="aiu", L="ls"),
        {
            "noun": unchanged,
            "my": after(FOOT, "ki"),
            "your": after(FOOT, "ma"),
            "their": after(FOOT, "kana"),
        },
        unchanged,
    ),
    "Samoan": (
        "long",
        drawn("CVCV", "VCVCV", "CVCVCV", "CVCVCV", C="ptfsmnlv"),
        {
            "*": unchanged,
            "*-PL": doubled(f"{C}{V}(?={C}{V}$)"),
            "CAUS-*": lambda s: "faʔa" + s,
            "CAUS-*-PL": lambda s: "faʔa" + doubled(f"{C}{V}(?={C}{V}$)")(s),
        },
        unchanged,
    ),
    "Marshallese": (
        "wide",
        drawn("CVCVC", "VCVC", "CVC", "CVCVCVC", C="ptkbmnlr"),
        {"noun": unchanged, "wear": doubled(f"{C}{V}{C}$"), "causative": lambda s: "ka" + s},
        rules(("n(?=[pbm])", "m")),
    ),
    "Agta": (
        "long",
        drawn("CVCVC", "VCV", "CVLKV", "CVCV", L="ls", K="ptk"),
        {
            "*": unchanged,
            "PL-*": doubled(f"{CV}{C}"),
            "DIM-*": lambda s: re.match(ONSET, s)[0] + "ala" + s,
            "*-2SG": lambda s: s + "mu",
        },
        unchanged,
    ),
    "Indonesian": (
        "long",
        drawn("CVCVC", "CVCV", "VCVC", C="bdɡbdɡlrs"),
        {
            "*": unchanged,
            "*-RED": lambda s: s + s,
            "ACT-*": lambda s: "məŋ" + s,
            "ACT-*-RED": lambda s: "məŋ" + s + s,
            "*-RED-NMLZ": lambda s: s + s + "an",
        },
        rules(("ŋ(?=b)", "m"), ("ŋ(?=[dlrs])", "n")),
    ),
    "Greek": (
        "wide",
        drawn("CVCV", "CV", "KrV", "HVCV", "HV", K="ptkɡ", H=["pʰ", "tʰ", "kʰ"], V="aiu"),
        {
            "present": lambda s: s + "oː",
            "future": lambda s: s + "soː",
            "aorist": lambda s: "e" + s + "sa",
            "perfect": lambda s: s[0] + "e" + s + "ka",
        },
        unchanged,
    ),
}


def scored(name, language, options):
    shape, draw, cells, phonology = language
    rng, stems = random.Random(f"{name} {options.seed}"), {}
    for _ in range(20 * (options.stems + NEW_STEMS)):
        if len(stems) < options.stems + NEW_STEMS:
            stems.setdefault(draw(rng), f"stem{len(stems)}")
    words = {
        label: {cell: phonology(make(stem)) for cell, make in cells.items()}
        for stem, label in stems.items()
    }
    known, new = list(words)[:-NEW_STEMS], list(words)[-NEW_STEMS:]

    def gloss(label, cell):
        return cell.replace("*", label) if shape == "long" else f"{label}-{cell}"

    table = [{"gloss": label} | words[label] for label in known]
    if shape == "long":
        table = [{"morphemes": gloss(s, c), "form": words[s][c]} for s in known for c in cells]
    start = time.process_time()
    result = phonolearn.lexicon(table, roles=["upright"] * (shape == "wide"), jobs=1)
    seconds = time.process_time() - start
    asked = [(s, c, c == [*cells][i % len(cells)]) for i, s in enumerate(new) for c in cells]
    items = [{"morphemes": gloss(s, c), "form": words[s][c] * given} for s, c, given in asked]
    wrong = {
        label: f"{item.outputs[0].form.replace(' ', '')} for {words[label][cell]}"
        for (label, cell, _), item in zip(
            asked, phonolearn.predict(result, items).items, strict=True
        )
        if item.outputs[0].form.replace(" ", "") != words[label][cell]
    }
    right = 1 - len(wrong) / len(new)
    row(
        name, shape, len(result.processes), len(result.exceptions), f"{right:.2f}", f"{seconds:.1f}"
    )
    if options.show:
        print("   ", {label: own.notation for label, own in result.affixes.items()})
        print("   ", [one.notation for one in result.processes], list(wrong.values())[:5])
    return right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["tuning", "held-out"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stems", type=int, default=16)
    parser.add_argument("--show", action="store_true")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", phonolearn.InputWarning)
    for key in chosen.sets:
        header("Type", "Table", "Processes", "Exceptions", "New stems", "CPU")
        languages = {"tuning": TUNING, "held-out": HELD_OUT}[key]
        print(f"\nMean {mean(scored(*pair, chosen) for pair in languages.items()):.3f}\n")
