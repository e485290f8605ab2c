"""Stress systems of the usual kinds, each written out by itself, apart from the learner's rules.

They are model-written from memory of the typology, and each is named for a language only as a
reminder of its kind. A system takes a word's weights, such as "LHL" (S is superheavy), and returns
its stressed syllables, the main one first.
"""

import re
from itertools import product

SYLLABLES = {"L": "ta", "H": "taː", "S": "taːn"}


def spelt(name, word):
    """Return the word with its stresses, and without."""
    main, *others = (at % len(word) for at in SYSTEMS[name][0](word))
    marks = dict.fromkeys(others, "ˌ") | {main: "ˈ"}
    stressed = "".join(marks.get(at, "") + SYLLABLES[own] for at, own in enumerate(word))
    return stressed, re.sub("[ˈˌ]", "", stressed)


def words_of(name):
    """Return the short words to learn from, and the longer ones to test on."""
    weights = SYSTEMS[name][1]
    short, long = {1: (7, 10), 2: (5, 8), 3: (4, 6)}[len(weights)]
    train, test = (
        [spelt(name, "".join(word)) for n in lengths for word in product(weights, repeat=n)]
        for lengths in (range(2, short + 1), range(short + 1, long + 1))
    )
    return train, test


def heavies(w, kinds="HS"):
    return [at for at, own in enumerate(w) if own in kinds]


def feet(w, pattern, *, from_right=False):
    """Return the places of group 1 in each match. From the right, the pattern is reversed."""
    found = [m.start(m.lastindex) for m in re.finditer(pattern, w[::-1] if from_right else w)]
    return [len(w) - 1 - at for at in found] if from_right else found


def back(w, n):
    return max(len(w) - n, 0)


_LISTED = [
    # One stress, and two.
    ("macedonian", "L", lambda w: [back(w, 3)]),
    ("winnebago_third", "L", lambda w: [min(2, len(w) - 1)]),
    ("hopi_second", "L", lambda w: [int(len(w) > 2)]),
    ("bhojpuri", "L", lambda w: [back(w, 3 if len(w) > 3 else 2)]),
    ("gugu_yalanji", "L", lambda w: [0, -2]),
    ("sorbian", "L", lambda w: [0, -2] if len(w) > 3 else [0]),
    ("mingrelian", "L", lambda w: [0, back(w, 3)]),
    ("udihe", "L", lambda w: [-1, 0] if len(w) > 2 else [-1]),
    ("georgian", "L", lambda w: [back(w, 3), 0] if len(w) > 4 else [back(w, 3)]),
    ("walmatjari", "L", lambda w: [0, -3] if len(w) > 4 else [0, -2] if len(w) > 3 else [0]),
    # Binary and ternary rhythm.
    ("araucanian", "L", lambda w: [*range(1, len(w), 2)]),
    ("warao_clash", "L", lambda w: [*range(len(w) - 2, -1, -2), 0]),
    ("malakmalak", "L", lambda w: [*range(len(w) % 2, len(w) - 1, 2)]),
    ("malakmalak_three", "L", lambda w: [0] if len(w) < 4 else [*range(len(w) % 2, len(w) - 1, 2)]),
    ("garawa", "L", lambda w: [0, *range(len(w) - 2, 1, -2)]),
    ("piro", "L", lambda w: [-2, *range(0, len(w) - 3, 2)]),
    ("indonesian", "L", lambda w: [-2, *range(len(w) - 4, 1, -2), *[0] * (len(w) > 3)]),
    ("tauya", "L", lambda w: [*range(len(w) - 1, -1, -2), 0]),
    ("biangai", "L", lambda w: [-2, *range(0, len(w) - 2, 2)]),
    ("yupik", "L", lambda w: [-1, *range(1, len(w), 2)]),
    ("cayuvava", "L", lambda w: [*range(len(w) - 3, -1, -3)] or [0]),
    ("tripura", "L", lambda w: [*range(0, len(w) - 1, 3)]),
    ("cairene_light", "L", lambda w: [(len(w) - 2) // 2 * 2]),
    ("winnebago", "L", lambda w: [*range(2, len(w), 2)] or [1]),
    (
        "sentani",
        "L",
        lambda w: [-2, *[1] * (len(w) > 4), *[0] * (len(w) == 4), *[-4] * (len(w) > 6)],
    ),
    # Unbounded.
    ("amele", "LH", lambda w: (heavies(w) or [0])[:1]),
    ("komi", "LH", lambda w: (heavies(w) or [-1])[:1]),
    ("chuvash", "LH", lambda w: (heavies(w) or [0])[-1:]),
    ("golin", "LH", lambda w: (heavies(w) or [-1])[-1:]),
    ("classical_arabic", "LH", lambda w: (heavies(w[:-1]) or [0])[-1:]),
    ("mountain_mari", "LH", lambda w: (heavies(w[:-1]) or [-2])[-1:]),
    ("kashmiri", "LH", lambda w: (heavies(w[:-1]) or [0])[:1]),
    ("kuuku_yau", "LH", lambda w: [(heavies(w) or [0])[-1], 0, *heavies(w)]),
    ("koya", "LH", lambda w: [0, *heavies(w)]),
    # Windows.
    ("latin", "LH", lambda w: [-2 if w[-2] == "H" else back(w, 3)]),
    ("maidu", "LH", lambda w: [int(w[0] == "L")]),
    ("hopi", "LH", lambda w: [int(w[0] == "L" and len(w) > 2)]),
    ("malayalam", "LH", lambda w: [int(w[:2] == "LH")]),
    ("awadhi", "LH", lambda w: [-1 if w[-2:] == "LH" else -2]),
    ("yapese", "LH", lambda w: [-2 if w[-2:] == "HL" else -1]),
    ("manam", "LH", lambda w: [-1 if w[-1] == "H" else -3 if w[-3:] == "HLL" else -2]),
    # Feet that count moras.
    ("fijian", "LH", lambda w: feet(w, "L(L)|(H)", from_right=True)),
    ("cahuilla", "LH", lambda w: feet(w, "(L)L|(.)")),
    ("wargamay", "LH", lambda w: feet(w, "L(L)|(H)", from_right=True)[::-1]),
    ("cairene", "LH", lambda w: feet(w[:-1] + "L", "(L)L|(H)")[-1:] or [0]),
    ("palestinian", "LH", lambda w: feet(w[:-1], "(L)L|(H)")[-1:] or [0]),
    ("creek_main", "LH", lambda w: feet(w, "L(.)|(H)")[-1:]),
    (
        "munsee",
        "LH",
        lambda w: (lambda f: [([a for a in f if a < len(w) - 1] or f)[-1], *f])(
            feet(w, "L(.)|(H)")
        ),
    ),
    ("hixkaryana", "LH", lambda w: feet(w[:-1], "L(.)|(H)")[::-1] or [0]),
    ("tubatulabal", "LH", lambda w: feet(w, "(.)L?", from_right=True)),
    ("latin_secondary", "LH", lambda w: feet(w[:-1], "L(L)|(H)", from_right=True) or [0]),
    ("finnish", "LH", lambda w: [0, *(2 + a for a in feet(w[2:], "L(?=H.)(H).|(.).|(H)"))]),
    ("estonian_ternary", "LH", lambda w: feet(w, "(.).(?:L(?=..))?|(H)")),
    ("chugach", "LH", lambda w: feet(w, "(H)|L(.)(?:L(?=L))?")),
    (
        "maithili",
        "LH",
        lambda w: [
            (heavies(w[-2:-1]) and -2)
            or (heavies(w[-1:]) and -1)
            or (heavies(w[-3:-2]) and -3)
            or -2,
            0,
        ],
    ),
    (
        "bergun",
        "LH",
        lambda w: (lambda m: [m, *feet(w[:m], "(L)L|(H)")])(len(w) - 1 - (w[-1] == "L")),
    ),
    ("cambodian", "LH", lambda w: [-1, *heavies(w)]),
    ("yidiny", "LH", lambda w: [*range(int(any(a % 2 for a in heavies(w))), len(w), 2)]),
    # Three grades of weight.
    (
        "kelkar_hindi",
        "LHS",
        lambda w: [max([*range(len(w) - 2, -1, -1), -1], key=lambda a: "LHS".index(w[a]))],
    ),
    ("damascene", "LHS", lambda w: [-1 if w[-1] == "S" else -2 if w[-2] != "L" else back(w, 3)]),
    ("klamath", "LHS", lambda w: heavies(w, "S")[-1:] or [-2 if w[-2] == "H" else back(w, 3)]),
    ("maori", "LHS", lambda w: (heavies(w, "S") or heavies(w) or [0])[:1]),
    ("mam", "LHS", lambda w: heavies(w, "S")[-1:] or [-1 if w[-1] == "H" else -2]),
    (
        "cairene_superheavy",
        "LHS",
        lambda w: feet(w[:-1] + "LH"[w[-1] == "S"], "(L)L|([HS])")[-1:] or [0],
    ),
]
SYSTEMS = {name: (function, weights) for name, weights, function in _LISTED}
