"""The built-in features of an IPA symbol: Hayes's (2009) chart, plus rules for diacritics.

`canonical` gives one spelling to each segment, and `features_of` gives its features.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise

from phonolearn.phonology.features import dependents
from phonolearn.phonology.letters import LETTERS, changed

TIE = "\u0361"
ACUTE, MACRON = "\u0301", "\u0304"
STRESS_MARKS = "ˈˌ"
TONE_LETTERS = "˩˨˧˦˥"

# Typed, Americanist and look-alike spellings, each followed by its IPA.
_RESPELLINGS = """
    g ɡ   : ː   · ː   ∶ ː   ꞉ ː   ' ʼ   ’ ʼ   \u0313 ʼ   \u0315 ʼ   ? ʔ   ɂ ʔ   ˁ ˤ   ʸ ʲ   ʻ ʰ
    š ʃ   ş ʃ   ž ʒ   č t͡ʃ   ǰ d͡ʒ   ǯ d͡ʒ   ǧ d͡ʒ   ñ ɲ   ň ɲ   ś ɕ   ź ʑ   ć t͡ɕ   ¢ t͡s
    ʦ t͡s   ʣ d͡z   ʧ t͡ʃ   ʤ d͡ʒ   ʨ t͡ɕ   ʥ d͡ʑ   ƛ t͡ɬ   λ d͡ɮ   ł ɬ   þ θ   ɉ ɟ
    ṭ ʈ   ḍ ɖ   ṇ ɳ   ṣ ʂ   ẓ ʐ   ḷ ɭ   ṛ ɽ   x̣ χ   ḥ ħ
    ü y   ö ø   ä æ   ï ɨ   ı ɯ   ɩ ɪ   ɷ ʊ   ǝ ə   ә ə   ε ɛ   γ ɣ   φ ɸ   δ ð   ꞵ β
    ɚ ə˞   ɝ ɜ˞   \u0328 \u0303   \u030a \u0325   \u030d \u0329   \u0311 \u032f   ˳ \u0325
    \u035c \u0361   ‿ \u0361   ¹ ˩   ² ˨   ³ ˧   ⁴ ˦   ⁵ ˥   ᵐ ⁿ   ᵑ ⁿ   ᶮ ⁿ
""".split()  # noqa: SIM905
_RESPELL = {
    unicodedata.normalize("NFD", typed): ipa
    for typed, ipa in zip(_RESPELLINGS[::2], _RESPELLINGS[1::2], strict=True)
} | {"c\u0327": "ç"}
_TYPED = re.compile("|".join(map(re.escape, sorted(_RESPELL, key=len, reverse=True))))

# In the order that a canonical spelling puts them.
_DIACRITICS = {
    "\u0325": "-voice",
    "\u032c": "+voice",
    "\u0324": "+voice +spread",
    "\u0330": "+constricted",
    "\u0348": "+constricted +fortis",
    "\u0329": "+syllabic",
    "\u032f": "-syllabic",
    "\u032a": "+anterior +distributed",
    "\u033a": "-distributed",
    "\u033b": "+distributed",
    "\u033c": "+labial +advanced",
    "\u031f": "+advanced",
    "\u0320": "+retracted",
    "\u031d": "+raised",
    "\u031e": "+lowered",
    "\u0323": "+raised +tense",
    "\u0318": "+tense",
    "\u0319": "-tense",
    "\u0339": "+labial +round",
    "\u031c": "-round",
    "\u0308": "-front -back",
    "\u033d": "-front -back -tense",
    "\u0334": "+dorsal -front +back",
    "\u0303": "+nasal",
    "\u0306": "+extrashort",
    "\u031a": "+unreleased",
    "˞": "+rhotic",
    "ʲ": "+palatalized +dorsal +high -low +front -back",
    "ʷ": "+labial +round",
    "ˠ": "+dorsal +high -low -front +back",
    "ˤ": "+pharyngeal",
    "ˡ": "+lateral",
    "ʰ": "+spread",
    "ʱ": "+voice +spread",
    "ʼ": "+constricted",
    "ˀ": "+constricted",
    "ˈ": "+stress",
    "ˌ": "+stress +secondary",
    "ˑ": "+halflong",
    "ː": "+long",
}
_PREFIXES = {"ⁿ": "+prenasal", "ʰ": "+spread +early", "ˀ": "+constricted +early"}

# Pitch levels, from 1 (lowest) to 5.
_TONES = {letter: (level,) for level, letter in enumerate(TONE_LETTERS, 1)} | {
    "\u030f": (1,),
    "\u0300": (2,),
    MACRON: (3,),
    ACUTE: (4,),
    "\u030b": (5,),
    "\u030c": (2, 4),
    "\u0302": (4, 2),
    "\u1dc4": (3, 4),
    "\u1dc5": (2, 3),
    "\u1dc6": (3, 2),
    "\u1dc7": (4, 3),
    "\u1dc8": (2, 4, 2),
    "\u1dc9": (4, 2, 4),
}
_RANK = {mark: rank for rank, mark in enumerate(_DIACRITICS)}

# Pairs that count as one segment with no tie bar, where spaces set them off.
_UNTIED = re.compile(
    "t[sʃɕɬθʂ]|d[zʒʑɮðʐ]|ʈʂ|ɖʐ|p[fɸ]|b[vβ]|cç|ɟʝ|k[xp]|ɡ[ɣb]|qχ|ɢʁ|ŋm"
    "|m[pbvf]|n([tdsz]|t[sʃ]|d[zʒ])|ɲ([cɟ]|tʃ|dʒ)|ɳ[ʈɖ]|ŋ[kɡ]|[kɡŋ][ʘǀǃǂǁ]"
)


def _parts(symbol: str) -> tuple[str, str, list[str]]:
    """Split a canonical or respelt symbol into its prefix, letters and marks."""
    prefix = symbol[0] if len(symbol) > 1 and symbol[0] in _PREFIXES else ""
    rest = symbol[len(prefix) :].replace(TIE, "")
    marks = [char for char in rest if char in _DIACRITICS or char in _TONES]
    return prefix, "".join(char for char in rest if char not in marks), marks


@cache
def canonical(symbol: str, *, macron_is_tone: bool = False) -> str | None:
    """Return the one spelling that all ways of typing a segment share, or None if not IPA."""
    text = _TYPED.sub(lambda typed: _RESPELL[typed[0]], unicodedata.normalize("NFD", symbol))
    if not macron_is_tone:
        text = text.replace(MACRON, "ː")
    prefix, letters, marks = _parts(text)
    if len(letters) == 2 and letters[0] == letters[1]:
        letters, marks = letters[0], [*marks, "ː"]
    if not 0 < len(letters) <= 3 or any(letter not in LETTERS for letter in letters):
        return None
    vowels = all(LETTERS[letter]["syllabic"] > 0 for letter in letters)
    if len(letters) > 1 and not (TIE in text or vowels or _UNTIED.fullmatch(letters)):
        return None
    diacritics = sorted({mark for mark in marks if mark in _RANK}, key=_RANK.__getitem__)
    overlong = "ː" if marks.count("ː") > 1 else ""
    tones = [mark for mark in marks if mark in _TONES]
    return prefix + TIE.join(letters) + "".join([*diacritics, overlong, *tones])


def features_of(symbol: str, *, acute_is_stress: bool = True) -> dict[str, int]:
    """Return the value (1, -1 or 0) of every built-in feature for a canonical symbol."""
    prefix, letters, marks = _parts(symbol)
    values = dict(LETTERS[letters[-1]])
    for letter in reversed(letters[:-1]):
        values = _joined(LETTERS[letter], values)
    if prefix:
        values = changed(values, _PREFIXES[prefix])
    for mark in marks:
        labiodental = mark == "\u032a" and values["coronal"] < 0
        uvular = mark == "ʲ" and values["high"] < 0 < values["consonantal"]
        values = changed(values, "+labiodental" if labiodental else _DIACRITICS.get(mark, ""))
        values = changed(values, "-high" * uvular)
    if marks.count("ː") > 1:
        values["overlong"] = 1
    if acute_is_stress and ACUTE in marks:
        values["stress"] = 1
    levels = [level for mark in marks for level in _TONES.get(mark, ())]
    return values | _tone(levels) if levels else values


def _joined(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    """Return the features of two sounds tied into one."""
    if first["syllabic"] > 0:
        glide = {name: second[name[3:]] for name in dependents("Offglide")[1:]}
        return first | glide | {"diphthong": 1}
    if second["syllabic"] > 0:
        return _joined(second, first) | {"early": 1}
    if second["click"] > 0:
        return second | {name: first[name] for name in ("voice", "nasal")}
    if first["nasal"] > 0 > second["nasal"]:
        return second | {"prenasal": 1}
    if first["continuant"] < 0 < second["continuant"]:
        return second | {"continuant": -1}
    doubled = [node for node in ("Labial", "Coronal", "Dorsal") if first[node.lower()] > 0]
    return second | {name: first[name] for node in doubled for name in dependents(node)}


def _tone(levels: list[int]) -> dict[str, int]:
    start = levels[0]
    steps = [after - before for before, after in pairwise(levels)]
    holds = {
        "hightone": start > 3,
        "midtone": start == 3,
        "lowtone": start < 3,
        "extremetone": start in (1, 5),
        "rising": any(step > 0 for step in steps),
        "falling": any(step < 0 for step in steps),
        "steep": max(levels) - min(levels) > 2,
    }
    return {name: 1 if value else -1 for name, value in holds.items()}
