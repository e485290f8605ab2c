"""What a cell of forms may hold besides one form: a gap (`is_gap_mark`), or `variants`."""

import re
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


def is_gap_mark(cell: str) -> bool:
    return _GAP_MARK.fullmatch(cell) is not None


def variants(cell: str, symbols: Container[str] = ()) -> list[str]:
    """Split domar ~ domer, [domar, domer], domar or domer, and doma(r).

    A mark among the `symbols` of the user's chart splits nothing.
    """
    if not _SEVERAL.search(cell) or len(cell) > 2_000:
        return [cell]
    inside = cell[1:-1]
    if cell[0] + cell[-1] in ("[]", "//", "()") and not re.search(r"[\[\]/()]", inside):
        cell = inside.strip()
    marks = [mark for mark in _BETWEEN if mark not in symbols and mark != cell[:1]]
    between = "|".join(_BETWEEN[mark] for mark in marks)
    return [form for part in re.split(between, cell) if part for form in _bracketed(part)] or [cell]


def _bracketed(form: str) -> list[str]:
    # In a form with spaces between its segments, (r) is a segment that may be absent.
    if (aside := _ASIDE.fullmatch(form)) and aside[1][:1] == aside[2][:1] and " " not in aside[1]:
        return [aside[1], aside[2].strip()]
    if not aside or " " in aside[1]:
        optional = _OPTIONAL.fullmatch(form)
        if optional and (optional[1] or optional[3]):
            before, inside, after = optional.groups()
            return [(before + after).strip(), before + inside + after]
    return [form]
