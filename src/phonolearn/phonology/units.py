"""Cutting unspaced text into letters with their marks: `split`. `explain` faults a bad one."""

import re
import unicodedata
from functools import cache

from phonolearn.phonology import ipa

BOUNDARIES = "-‐‑–—=+"
APOSTROPHES = "'’"
DIGITS = "0123456789"
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
TIES = ipa.TIE + "\u035c‿"
LINK = "⁀"
"""Stands for an undertie that links two words, and does not tie two letters."""
BARS = "|‖"
INTONATION = "↗↘"
PROSODY = ipa.STRESS_MARKS + ipa.STEPS + ipa.TONE_LETTERS + RAISED_DIGITS + LINK + INTONATION + "‖."
"""Marks that belong to a syllable or a phrase, rather than to the letter beside them."""
CHART_REMEDY = "Correct it, or give its features in a chart passed with --features."

_COMBINING = "\u0300-\u035b\u035d-\u0360\u0362-\u036f\u1dc0-\u1dff"
_DIACRITICS = f"{_COMBINING}˞ʲʸʷˠˤˁˡʰʱʻʼˀˑː:·∶꞉˳{APOSTROPHES}"
_MARK = f"[{_DIACRITICS}ʳʴʵʶᶣᶹᶭ˭˔˕˖˗ˬ{ipa.SUPERSCRIPTS}]"
_TONE = f"[{ipa.TONE_LETTERS}{RAISED_DIGITS}{DIGITS}]"
_UNIT = re.compile(f"{_TONE}ˀ?|[{PROSODY}]|.{_MARK}*(?:[{TIES}]{_MARK}*.{_MARK}*)*", re.S)
_LEGACY_UNIT = re.compile(
    f"[{PROSODY}]|(?:[ⁿᵐᵑᶮ]|^[ʰˀ])?.[{_DIACRITICS}]*(?:[{TIES}][{_DIACRITICS}]*.[{_DIACRITICS}]*)*",
    re.S,
)
_EITHER_SIDE = re.compile(f"[ʰʱˀ{ipa.SUPERSCRIPTS}]")

_REMEDIES = {
    DIGITS: "If digits mark stress or tone, say so with --digits stress or --digits tone.",
    "⁰⁶⁷⁸⁹": "If it numbers a tone, say so with --digits tone. If it is a footnote, remove it.",
    "*†‡": "If it marks a footnote, remove it. If it marks an unattested form, remove the form.",
    "()⁽⁾": "Give a form with an optional sound twice: once with the sound, and once without.",
    "|": "Type ǀ for a click. A bar between groups needs a space on each side.",
    "!": "Type ǃ for a click, or ꜜ for a downstep.",
    "⁻": "Give each syllable one tone: either its own, or the one that it has in this word.",
    TIES: "A tie bar goes between two letters.",
}


def split(text: str, *, legacy: bool = False) -> list[str]:
    """Return each letter with its marks, and each mark of prosody alone."""
    if legacy:
        return _LEGACY_UNIT.findall(text)
    units: list[str] = _UNIT.findall(text)
    if not _EITHER_SIDE.search(text):
        return units
    for at in range(len(units) - 1):
        before, mark = units[at][:-1], units[at][-1]
        if _EITHER_SIDE.match(mark) and _leans_right(before, mark, units[at + 1]):
            units[at : at + 2] = before, mark + units[at + 1]
    return [unit for unit in units if unit]


@cache
def _leans_right(before: str, mark: str, after: str) -> bool:
    """Say whether a superscript between two letters belongs to the second."""
    left, right = ipa.manner(before), ipa.manner(after) or ipa.manner(after[0])
    if not before or right is None:
        return right is not None
    if mark == "ʰ":
        name = ipa.canonical(after[0])
        return left == "vowel" and name is not None and ipa.features_of(name)["voice"] < 0
    if mark in ipa.NASAL_SUPERSCRIPTS:
        return right not in ("vowel", "nasal")
    return mark in ipa.SUPERSCRIPTS and ipa.canonical(before + mark) is None


def bare(name: str) -> str:
    """Return a canonical name without its diacritics."""
    return re.sub(f"[{_DIACRITICS}{PROSODY}]", "", name)


def explain(symbol: str) -> tuple[str, str]:
    """Return what is wrong with a symbol that is not IPA, and the remedy."""
    chars = unicodedata.normalize("NFD", symbol)
    unknown = [
        char
        for char in chars
        if char not in TIES and not any(ipa.canonical(host + char) for host in ("", "a", "t", "m"))
    ]
    culprit = unknown[0] if unknown else symbol
    problem = f'unknown symbol "{symbol}"'
    if unknown and not culprit.isascii():
        problem += f" (U+{ord(culprit):04X} {unicodedata.name(culprit, 'unnamed').lower()})"
    if symbol[-1] in TIES:
        culprit = symbol[-1]
    for marks, remedy in _REMEDIES.items():
        if culprit in marks:
            return problem, remedy
    if culprit.isupper():
        return problem, f"IPA has no capitals. {CHART_REMEDY}"
    if not unknown and re.match(_MARK, symbol):
        return problem, "This mark needs a letter: put it right after one."
    if not unknown:
        return problem, f"These do not make one segment. {CHART_REMEDY}"
    return problem, CHART_REMEDY
