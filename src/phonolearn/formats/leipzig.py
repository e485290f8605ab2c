"""The Leipzig marks of infixes and reduplicants, s<um>u~sulat: `plain_gloss` and `plain_forms`."""

import re
from collections import defaultdict
from collections.abc import Sequence

_INFIX = re.compile(r"[<⟨‹]([^<>⟨⟩‹›]+)[>⟩›]")
_AFFIX = r"[A-Z0-9][A-Z0-9.]*"
_INFIX_LABEL = re.compile(rf"-?[<⟨‹]({_AFFIX})[>⟩›]-?")
_COPY_LABEL = re.compile(rf"(?<![^-~>⟩›])({_AFFIX})~|~(?={_AFFIX}(?![^-~<⟨‹]))")
_TILDE, _BOUNDARIES = re.compile(r"(?<=\S)~(?=\S)"), re.compile("[-‐‑–—=+]")
_FEWEST, _MOST, _SHORT = 3, 0.75, 0.6


def plain_gloss(gloss: str) -> str:
    """Turn <AV>IPFV~write into AV-IPFV-write."""
    if _INFIX_LABEL.search(gloss):
        gloss = _INFIX_LABEL.sub(r"-\1-", gloss).replace("--", "-").strip("-")
    return _COPY_LABEL.sub(r"\1-", gloss) if "~" in gloss else gloss


def plain_forms(forms: Sequence[str], glosses: Sequence[str], cells: Sequence[str]) -> list[str]:
    """Take the marks out, with any other boundaries of those words, which are then found again.

    A ~ also stands between variants. It marks a copy if the gloss has one too, or if every word of
    its cell has one, and mostly beside a part of the rest.
    """
    columns: dict[str, list[str]] = defaultdict(list)
    for form, cell in zip(forms, cells, strict=False):
        columns[cell] += [form] if form else []
    copying = {
        cell
        for cell, own in columns.items()
        if len(own) >= _FEWEST and all(map(_TILDE.search, own))
        if sum(map(_has_copy, own)) >= _MOST * len(own)
    }
    found = list(forms)
    for row, form in enumerate(forms):
        infixed = _INFIX.search(form) and not _INFIX.fullmatch(form)
        copied = "~" in form and (
            _COPY_LABEL.search(glosses[row]) or (cells and cells[row] in copying)
        )
        if infixed or copied:
            form = _BOUNDARIES.sub("", _INFIX.sub(r"\1", form))
            found[row] = _TILDE.sub("", form) if copied else form
    return found


def _has_copy(form: str) -> bool:
    parts = [_BOUNDARIES.split(_INFIX.sub("", part)) for part in _TILDE.split(form, 1)]
    short, long = sorted((parts[0][-1], parts[1][0]), key=len)
    return short == long or (len(short) <= _SHORT * len(long) and not set(short).isdisjoint(long))
