"""Fail unless two JSON results agree, up to the rounding that differs between systems."""

import json
import math
import sys
from pathlib import Path

KEYS = ("weights", "objective", "log_likelihood", "converged", "lexicon")


def differences(one, other, place):
    if isinstance(one, dict) and isinstance(other, dict) and list(one) == list(other):
        for key in one:
            yield from differences(one[key], other[key], f"{place}, {key}")
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for items in zip(one, other, strict=True):
            yield from differences(*items, place)
    elif isinstance(one, float) and isinstance(other, float):
        if not math.isclose(one, other, abs_tol=1e-6):
            yield f"{place}: {one} and {other}"
    elif one != other:
        yield f"{place}: {one} and {other}"


first, second = (json.loads(Path(name).read_bytes()) for name in sys.argv[1:])
if found := [line for key in KEYS for line in differences(first[key], second[key], key)]:
    sys.exit("\n".join(["The results differ.", *found]))
