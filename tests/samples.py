"""Seeded random constraints, grammars and words over a small inventory."""

from phonolearn.engine.gen import GenRules, parse_change, parse_insertion
from phonolearn.engine.grammar import Grammar
from phonolearn.notation.parser import Parser, parse_constraint
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

INVENTORY = build_inventory(Spelling(), ["p", "b", "t", "d", "n", "l", "a", "i", "u", "iː", "ˈa"])

CLASSES = [
    *("C", "V", "[]", "[-son]", "[+voice]", "[-son,+voice]", "[+high]", "[C,^n]", "[^+son]"),
    *("t", "a", "{p,i}", "[Labial]", "[Coronal,-nas]", "iː", "[0high]"),
]
VARIABLES = ["voice", "Place", "back", "Root", "Coronal"]


def random_markedness(rng):
    node, uses = rng.choice(VARIABLES), 0

    def segment():
        nonlocal uses
        if rng.random() < 0.25:
            uses += 1
            return f"[{rng.choice(['α', '-α']) if uses > 1 else 'α'}{node}]"
        return rng.choice(CLASSES)

    def syllable():
        inside = " ".join(segment() for _ in range(rng.randint(0, 2)))
        text = f"({rng.choice(['', '.'])} {inside} {rng.choice(['', '.'])})" if inside else "σ"
        return rng.choice(["", "", "ˈ"]) + text

    tier = rng.random() < 0.2
    parts = [rng.choice(["", "", "", "#", "+", "."])]
    for i in range(rng.randint(1, 3)):
        parts.append(rng.choice(["", "", "", "+", ".", "..."]) if i else "")
        parts.append(syllable() if not tier and rng.random() < 0.25 else segment())
    parts.append(rng.choice(["", "", "", "#", "+", "."]))
    return (
        rng.choice(["*", "*", "Reward "])
        + " ".join(parts)
        + (" on " + rng.choice(["V", "C", "[-son]"]) if tier else "")
    )


def random_faithfulness(rng):
    kind = rng.choice(["Ident", "Max", "Dep"])
    features = rng.choice(["", "", "[voice]", "[+high]", "[Labial]", "[-voice,back]"])
    target = rng.choice(["", "", "(V)", "(C)", "([+high])"])
    limits = ["σ1", "σfinal", "onset", "coda", "stem", "affix", "V_", "_#", "+C_", "_.C", "#_V"]
    limits += ["long"] * (kind != "Dep")
    return kind + features + target + rng.choice(["", "/" + rng.choice(limits)])


def random_grammar(rng):
    texts = [random_markedness(rng) for _ in range(3)] + [
        random_faithfulness(rng) for _ in range(4)
    ]
    insert = rng.choice([[], ["a"], ["i / C_+C"], ["t / V_V", "a / _#"], ["{a,n} / +_"]])
    change = rng.choice([[], ["[-son] -> [-voice]"], ["i ~ u", "t ~ d"], ["V -> a"]])
    gen = GenRules(
        delete=tuple(Parser(text).one_class() for text in rng.choice([[], ["V"], ["[-son]"]])),
        change=tuple(parse_change(Parser(text)) for text in change),
        insert=tuple(parse_insertion(Parser(text)) for text in insert),
        max_insertions=rng.choice([1, 2]) if insert in (["a"], ["i / C_+C"]) else 1,
    )
    return Grammar({text: parse_constraint(text, INVENTORY) for text in texts}, gen)


def random_form(rng, shortest=1, longest=6):
    return tuple(rng.choices(range(len(INVENTORY)), k=rng.randint(shortest, longest)))


def random_word(rng):
    return [(random_form(rng, 1, 3), True), (random_form(rng, 0, 1), False)][:: rng.choice([1, -1])]
