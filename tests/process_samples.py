"""Seeded random processes and inputs over a small inventory."""

from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

SMALL = build_inventory(Spelling(), ["p", "b", "t", "d", "m", "n", "l", "a", "i", "u", "iː"])

_CLASSES = ["C", "V", "[]", "C", "V", "[-son]", "[+voice]", "[+high]", "[C,^n]", "a", "{p,i,t}"]


def random_process(rng, plain=False):
    """A `plain` one deletes, or changes to a named segment, and has no variables."""
    tier = rng.choice(["", "", "", " on V", " on C"])

    def side():
        kinds = [*_CLASSES, "C₀", "[+voice]₀", "...", "+", "."]
        items = [rng.choice(kinds) for _ in range(rng.choice([0, 1, 1, 2, 3]))]
        if tier:
            # Two edges in a row would have to come in that order between the tier's segments.
            items = [
                item for i, item in enumerate(items) if item not in "+." or {*items[:i]} <= {"V"}
            ]
        return items + rng.choice([[], [], [], ["#"], ["{C,#}"], ["{a,t,#}"]])

    sides = [side(), side()]
    target, result = rng.choice(_CLASSES), rng.choice(["∅", "a", "t"])
    kind = "plain" if plain else rng.choice(["plain", "set", "copy", "agree", "insert", "swap"])
    node = rng.choice(["voice", "Place", "Root", "high"])
    if kind == "set":
        result = rng.choice(["[-voice]", "[+nasal]", "[+long]", "[-high,-round]"])
    elif kind in ("copy", "agree"):
        rng.choice(sides)[:0] = [*rng.choice([[], ["C₀"], ["..."]]), f"[α{node}]"]
        if kind == "copy":
            result = f"[α{node}]"
        else:
            target = rng.choice([f"[α{node}]", f"[-α{node}]"])
    elif kind == "insert":
        target, result, tier = "∅", rng.choice(["i", "t", "[αRoot]"]), ""
        if "α" in result:
            rng.choice(sides)[:0] = ["C₀", "[V,αRoot]"]
    elif kind == "swap":
        target += rng.choice([" ", " + "]) + rng.choice(_CLASSES)
        result, tier = "2 1", ""
    return (
        f"{target} -> {result} / {' '.join([*sides[0][::-1], '_', *sides[1]])}{tier}"
        + rng.choice(["", "", "", ", in stems", ", in affixes"])
        + rng.choice(["", "", ", left to right", ", right to left"])
    )


def random_input(rng):
    sizes = [rng.randint(0, 2), rng.randint(1, 4), rng.randint(0, 2)]
    morphs = tuple(tuple(rng.choices(range(len(SMALL)), k=size)) for size in sizes)
    return morphs, (False, True, False)
