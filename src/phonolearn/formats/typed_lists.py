"""Word lists as they are typed in handouts, with no columns: `typed_rows` finds theirs.

    1. [pʰɪn] ‘pin’        pʰɪn - pin        pʰɪn (pin)        to pin [pʰɪn]

A pattern is used only if most of the lines follow it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from statistics import mean

from phonolearn.formats.layout.evidence import Values, material
from phonolearn.formats.numbers import is_number
from phonolearn.formats.sheets import QUOTED

Rows = list[tuple[int, list[str]]]
"""Each row's cells, with its line's number."""

_LINE_END = re.compile(r"\r\n?|\n")
_LABEL = re.compile(r"\(?(?:\d{1,5}|[a-z]{1,2})[.)] +")
_GLOSSED = re.compile(rf"\s*(\S[^\t]*?)\s+({QUOTED.pattern})")
_BRACKETED = r"\[[^\]]+\](?:\s*(?:[~,/]|or)\s*\[[^\]]+\])*"
_PATTERNS = (
    rf"(.*?[^,;|\s]) +({QUOTED.pattern})",
    r"(.+?) +[-–—=] +(.+)",
    r"(.+?): +(.+)",
    r"(.+?) +\((.+)\)",
    rf"({_BRACKETED}) +([^\[]+)",
    rf"([^\[]+?) +({_BRACKETED})",
)
_FORMS = r"\S+(?: ~ \S+)*"
_MOST, _SAMPLE, _SEGMENT = 0.8, 200, 1.5


def unnumbered(text: str) -> str:
    """Remove labels such as (1) and a. from the starts of the lines."""
    lines = _LINE_END.split(text)
    if not _most_of(lines, lambda line: bool(_LABEL.match(line.strip()))):
        return text
    return "\n".join(
        _LABEL.sub("", line.strip(), count=1) if _LABEL.match(line.strip()) else line
        for line in lines
    )


def typed_rows(text: str) -> Rows | None:
    """Return a form and its gloss, in either order, for each entry; or None for any other list."""
    lines = [line.strip() for line in _LINE_END.split(text)]
    filled = list(filter(None, lines))
    if len(filled) == 1 and filled[0].count(",") > 2:
        return [(lines.index(filled[0]) + 1, [cell]) for cell in filled[0].split(",")]
    if _most_of(lines, lambda line: len(_GLOSSED.findall(line)) > 1 and not _GLOSSED.sub("", line)):
        return list(_side_by_side(lines))
    if any("\t" in line for line in filled[:_SAMPLE]):
        return None
    for pattern in _PATTERNS:
        # Among spaced segments, a dash is a boundary and a colon is length.
        if (rows := _split(lines, pattern)) and _has_words(rows):
            return rows
    # With only a space between them, it is the letters that show which part is the form.
    for form, pattern in enumerate((rf"({_FORMS}) ([^ ].*)", rf"(.*?[^ ]) ({_FORMS})")):
        if rows := _split(lines, pattern):
            forms, glosses = _sides(rows)[:: -1 if form else 1]
            plain = not any(re.search(r"[,;|]|  ", cell) for cell in forms.cells)
            numbered = _most_of(glosses.cells, lambda cell: any(map(is_number, cell.split())))
            if plain and forms.phonetic and not glosses.phonetic and not numbered:
                return rows
    return None


def _most_of(lines: Sequence[str], test: Callable[[str], object]) -> bool:
    sample = [line for line in lines[:_SAMPLE] if line.strip()]
    return len(sample) > 1 and sum(bool(test(line)) for line in sample) >= _MOST * len(sample)


def _split(lines: Sequence[str], pattern: str) -> Rows:
    match = re.compile(pattern).fullmatch
    if not _most_of(lines, lambda line: len(line) < 1_000 and match(line)):
        return []
    found = ((n, len(line) < 1_000 and match(line), line) for n, line in enumerate(lines, 1))
    return [(n, list(own.groups()) if own else [line]) for n, own, line in found]


def _sides(rows: Rows) -> list[Values]:
    pairs = [cells for _, cells in rows[:_SAMPLE] if len(cells) == 2]
    return [Values(side) for side in zip(*pairs, strict=True)]


def _has_words(rows: Rows) -> bool:
    pieces = [piece for _, cells in rows[:_SAMPLE] for cell in cells for piece in cell.split()]
    return mean(len(material(piece)) for piece in pieces) > _SEGMENT


def _side_by_side(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if _GLOSSED.sub("", line):
            yield number, [line]
            continue
        for form, gloss in _GLOSSED.findall(line):
            yield number, [form[label.end() :] if (label := _LABEL.match(form)) else form, gloss]
