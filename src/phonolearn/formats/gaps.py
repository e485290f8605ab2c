"""What a cell of forms may hold besides one form: a gap, `variants`, or feet."""

import re
import unicodedata
from collections.abc import Container

_GAP_MARK = re.compile(r"[-‐‑–—−?*.…_×✗:]*|#DEF#|(?i:n/a|n\.a\.)|NA|NULL|NaN|None")
GAP_WORDS = frozenset(
    ("none", "null", "nil", "na", "nan", "x", "xx", "xxx", "0", "∅", "ø", "gap", "missing", "no")
) | {"unattested", "unknown", "defective", "no form", "no data", "not attested", "tbd"}
"""These are gaps only where they share no material with the stem's forms."""
DITTOS = frozenset(("same", "ditto", "idem", "id.", "do.", '"', "〃", "="))

_BETWEEN = {
    "~": r"\s*[~∼≈]\s*",
    ",": r"\s*,\s*",
    ";": r"\s*;\s*",
    "/": r"(?<=[^/\s])\s*/\s*(?=[^/\s])",
    " or ": r"\s+or\s+|\s*\n\s*|(?<=[/\]])\s+(?=[/\[])",
}
_SEVERAL = re.compile(r"[~∼≈,;/(\n\[]| or ")
_ASIDE = re.compile(r"(\S.*?)\s+\(\s*(?:or\s+|also\s+|~\s*)?([^()]+)\)")
_OPTIONAL = re.compile(r"([^()]*)\(([^()]+)\)([^()]*)")
_HEAD_FOOT = re.compile(r"\([^()]*ˈ[^()]*\)|\((?:[^()]*\.)?['’][^()]+\)|ˈ\([^()]+\)")


def has_feet(form: str, *, accents: bool = False) -> bool:
    """Brackets around the main stress are a foot, since that cannot be an optional part.

    An acute or a 1 may be a tone, and so counts only with `accents`.
    """
    form = re.split("->|→", form)[-1]
    if accents and "ˈ" not in form:
        form = re.sub("[\u03011]", "ˈ", unicodedata.normalize("NFD", form))
    rest, heads = _HEAD_FOOT.subn("", form)
    return heads == 1 and "ˈ" not in rest


def is_gap_mark(cell: str) -> bool:
    return _GAP_MARK.fullmatch(cell) is not None


def variants(cell: str, symbols: Container[str] = (), *, accents: bool = False) -> list[str]:
    """Split domar ~ domer, [domar, domer], domar or domer, and doma(r).

    A mark among the `symbols` of the user's chart splits nothing. For `accents`, see `has_feet`.
    """
    if not _SEVERAL.search(cell) or len(cell) > 2_000:
        return [cell]
    inside = cell[1:-1]
    brackets = {"[]", "//"} if has_feet(cell, accents=accents) else {"[]", "//", "()"}
    if cell[0] + cell[-1] in brackets and set("".join(brackets)).isdisjoint(inside):
        cell = inside.strip()
    marks = [mark for mark in _BETWEEN if mark not in symbols and mark != cell[:1]]
    between = "|".join(_BETWEEN[mark] for mark in marks)
    parts = filter(None, re.split(between, cell))
    return [form for part in parts for form in _bracketed(part, accents)] or [cell]


def _bracketed(form: str, accents: bool) -> list[str]:
    if has_feet(form, accents=accents):
        return [form]
    # In a form with spaces between its segments, (r) is a segment that may be absent.
    if (aside := _ASIDE.fullmatch(form)) and aside[1][:1] == aside[2][:1] and " " not in aside[1]:
        return [aside[1], aside[2].strip()]
    if not aside or " " in aside[1]:
        optional = _OPTIONAL.fullmatch(form)
        if optional and (optional[1] or optional[3]):
            before, inside, after = optional.groups()
            return [(before + after).strip(), before + inside + after]
    return [form]
