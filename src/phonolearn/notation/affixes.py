"""Infixes and reduplicants as they are written: `parse_affix`, `affix_text` and `affix_meaning`.

-um- after the first onset        RED(first CV)-        -RED(first CV)ər
"""

import re

from phonolearn.errors import InputError, suggest
from phonolearn.phonology.attachment import COPIES, PREFIX, SITES, SUFFIX, Attachment
from phonolearn.phonology.spelling import ZERO

_HYPHENS = "-‐‑–—~"
_COPY = re.compile(r"(?i:RED)\s*\(([^()]*)\)|RED")
_SITE = re.compile(r"(?i)(?:^|(?<=[\s,(]))(?:after|before)\s.*")
_SHORT = {"c": "consonant", "v": "vowel", "initial": "first", "final": "last", "σ": "syllable"}


def parse_affix(text: str) -> tuple[Attachment | None, str]:
    """Return an affix's attachment, if it is an infix or reduplicant, and its own segments."""
    where = _SITE.search(text)
    shape = (text[: where.start()] if where else text).strip(" ,(/")
    copy = _COPY.search(shape)
    if not (where or copy):
        return None, text
    if where:
        site = _named(where[0].strip(" .)"), list(SITES)[2:], "a place for an infix")
    elif (shape[0] in _HYPHENS) == (shape[-1] in _HYPHENS):
        raise InputError(
            f'"{text}" does not say where the copy stands.\nWrite RED(first CV)- for a prefix, '
            '-RED(last CV) for a suffix, or add a place, such as "before the last syllable".'
        )
    else:
        site = SUFFIX if shape[0] in _HYPHENS else PREFIX
    if not copy:
        return Attachment(site), _bare(shape)
    before, after = _bare(shape[: copy.start()]), _bare(shape[copy.end() :])
    if (before and after) or _COPY.search(after):
        raise InputError(
            f'"{text}" has more than a copy and segments on one side of it.\n'
            "Make two affixes of it, each with its own label."
        )
    part = _named(copy[1] or "", list(COPIES), "a part that RED(…) can copy")
    return Attachment(site, part, not before), before or after


def affix_text(attachment: Attachment, segments: str) -> str:
    site, copy, copy_first = attachment
    segments = segments.replace(ZERO, "")
    parts = [f"RED({copy})" if copy else "", segments][:: 1 if copy_first else -1]
    shape = " ".join(filter(None, parts)) or ZERO
    return {PREFIX: f"{shape}-", SUFFIX: f"-{shape}"}.get(site, f"-{shape}- {site}")


def affix_meaning(attachment: Attachment, segments: str) -> str:
    site, copy, copy_first = attachment
    if not copy:
        return f"the infix -{segments}-, {site}"
    segments = segments.replace(ZERO, "")
    part = "the whole base" if copy == "whole" else copy if "but" in copy else f"the {copy}"
    parts = [f"a copy of {part}", segments and f"/{segments}/"][:: 1 if copy_first else -1]
    where = site if attachment.inside else f"as a {site}"
    return f"{' and then '.join(filter(None, parts))}, {where}"


def _bare(text: str) -> str:
    return text.strip(f" <>⟨⟩{_HYPHENS}")


def _named(text: str, names: list[str], wanted: str) -> str:
    def key(name: str) -> list[str]:
        return [_SHORT.get(word, word) for word in name.casefold().split() if word != "the"]

    for name in names:
        if key(name) == key(text):
            return name
    raise InputError(
        f'"{text}" is not {wanted}.{suggest(text, names)}\nUse one of: {"; ".join(names)}.'
    )
