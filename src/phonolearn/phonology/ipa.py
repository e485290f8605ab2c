"""The built-in features of an IPA symbol: its letters' values, and rules for its diacritics.

`canonical` gives one spelling to each segment, and `features_of` gives its features.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from phonolearn.phonology.features import GLIDE_QUALITY, dependents
from phonolearn.phonology.letters import LETTERS, Values, changed

TIE = "\u0361"
GRAVE, ACUTE, MACRON, CARON = "\u0300", "\u0301", "\u0304", "\u030c"
STRESS_MARKS = "ˈˌ"
WORD_ACCENTS = "¹²"
STEPS = "ꜜꜛ"
TONE_LETTERS = "˩˨˧˦˥"
_NONSYLLABIC = "\u032f"

# Typed, Americanist and look-alike spellings, each followed by its IPA.
_RESPELLINGS = """
    g ɡ   : ː   · ː   ∶ ː   ꞉ ː   ' ʼ   ’ ʼ   \u0313 ʼ   \u0315 ʼ   ? ʔ   ɂ ʔ   ˁ ˤ   ʸ ʲ   ʻ ʰ
    š ʃ   ş ʃ   ž ʒ   č t͡ʃ   ǰ d͡ʒ   ǯ d͡ʒ   ǧ d͡ʒ   ñ ɲ   ň ɲ   ś ɕ   ź ʑ   ć t͡ɕ   ¢ t͡s
    ʦ t͡s   ʣ d͡z   ʧ t͡ʃ   ʤ d͡ʒ   ʨ t͡ɕ   ʥ d͡ʑ   ƛ t͡ɬ   λ d͡ɮ   ł ɬ   þ θ   ɉ ɟ
    ṭ ʈ   ḍ ɖ   ṇ ɳ   ṣ ʂ   ẓ ʐ   ḷ ɭ   ṛ ɽ   x̣ χ   ḥ ħ
    ü y   ö ø   ä æ   ï ɨ   ı ɯ   ɩ ɪ   ɷ ʊ   ǝ ə   ә ə   ε ɛ   γ ɣ   φ ɸ   δ ð   ꞵ β
    ɚ ə˞   ɝ ɜ˞   \u0328 \u0303   \u030a \u0325   \u030d \u0329   \u0311 \u032f   ˳ \u0325
    \u035c \u0361   ‿ \u0361   ¹ ˩   ² ˨   ³ ˧   ⁴ ˦   ⁵ ˥   ᵐ ⁿ   ᵑ ⁿ   ᶮ ⁿ
    ᶯ ⁿ   ᶰ ⁿ   ᶬ ⁿ   ʳ ˞   ʴ ˞   ʵ ˞   ᶣ ʲʷ   ᶭ ˠ   \u0321 ʲ   \u032b ʷ   ˬ \u032c
    ˔ \u031d   ˕ \u031e   ˖ \u031f   ˗ \u0320   ᴀ a\u0320   ᴇ e\u031e   ꭥ o\u031e   ⱺ o\u031e
    ɼ r\u031d   ʆ ɕ   ʓ ʑ   ʚ ɞ   ʇ ǀ   ʗ ǃ   ʖ ǁ   ꭧ ʈ͡ʂ   ꭦ ɖ͡ʐ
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
    "ⁿ": "+nasalrelease",
    "ᵊ": "+vowelrelease",
    "ᵝ": "+labial -round",
    "ᶹ": "+labial +labiodental",
    "ʶ": "+dorsal -high -low -front +back",
    "˭": "-spread",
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
    "ꜜ": "+downstep",
}
_PREFIXES = {
    "ⁿ": "+prenasal",
    "ʰ": "+spread +early",
    "ʱ": "+spread +early",
    "ˀ": "+constricted +early",
}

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

# Within a diphthong, these belong to the letter that they stand on.
_QUALITY = _NONSYLLABIC + "\u031f\u0320\u031d\u031e\u0323\u0318\u0319\u0339\u031c\u0308\u033d"

# Letters that count as one segment with no tie bar, where spaces set them off.
_UNTIED = re.compile(
    "t[sʃɕɬθʂ]|d[zʒʑɮðʐ]|ʈʂ|ɖʐ|ȶɕ|ȡʑ|p[fɸ]|b[vβ]|cç|ɟʝ|k[xp]|ɡ[ɣb]|qχ|ɢʁ|ŋm(kp|ɡb)?"
    "|m[pbvf]|ɱ[vf]|n([tdsz]|t[sʃɕ]|d[zʒʑ])|ɲ([cɟ]|tʃ|dʒ)|ɳ([ʈɖ]|ʈʂ|ɖʐ)|ŋ[kɡ]|ɴ[qɢ]|[kɡŋ][ʘǀǃǂǁ]"
)

# Superscripts that are a brief sound of their own, rather than a diacritic.
_BRIEF = {
    raised: unicodedata.normalize("NFKC", raised).replace("g", "ɡ")
    for raised in "ⁱᶦᶤᶧᵘᶶᶷᵚᵉᵋᵒᵓᵃᵄᵅᶛᶺᵊᵖᵇᵗᵈᶜᶡᵏᶢᵍᶲᵝᶠᵛᶿᶞˢᶻᶴᶾᶳᶼᶝᶽᶨˣᵡ"
}
NASAL_SUPERSCRIPTS = "ⁿᵐᵑᶮᶯᶰᶬ"
SUPERSCRIPTS = "".join(_BRIEF) + NASAL_SUPERSCRIPTS
_LEAD = re.compile(f"[{STRESS_MARKS}{WORD_ACCENTS}{STEPS}]*")
_AS_STRESS = str.maketrans(WORD_ACCENTS, "ˈˈ", STEPS)
_LEADS = {"²": "+secondaccent", "ꜜ": "+downstep", "ꜛ": "+upstep"}


def _parts(symbol: str) -> tuple[str, str, list[str]]:
    """Split a canonical or respelt symbol into its prefix, letters and marks."""
    prefix = symbol[0] if len(symbol) > 1 and symbol[0] in _PREFIXES else ""
    rest = symbol[len(prefix) :].replace(TIE, "")
    marks = [char for char in rest if char in _DIACRITICS or char in _TONES]
    return prefix, "".join(char for char in rest if char not in marks), marks


@cache
def canonical(
    symbol: str, *, macron_is_tone: bool = False, literal: str = "", legacy: bool = False
) -> str | None:
    """Return the one spelling that all ways of typing a segment share, or None if not IPA.

    `literal` are letters, such as ä, whose diacritic has its IPA value. `legacy` keeps the
    readings of models in format version 1.
    """
    rest = symbol if legacy else _LEAD.sub("", symbol, count=1)
    lead = symbol.removesuffix(rest)
    text = respelt(rest, literal) + lead.translate(_AS_STRESS)
    if not macron_is_tone:
        text = text.replace(MACRON, "ː")
    if legacy:
        return None if "ⁿ" in text[1:] else _ordered(text, legacy)
    name = _ordered(_lowered(text), legacy)
    return name and "".join(mark for mark in _LEADS if mark in lead) + name


def respelt(text: str, literal: str = "") -> str:
    """Decompose text, and put IPA for its typed, Americanist and look-alike letters."""
    kept = {unicodedata.normalize("NFD", letter) for letter in literal}
    return _TYPED.sub(
        lambda typed: typed[0] if typed[0] in kept else _RESPELL[typed[0]],
        unicodedata.normalize("NFD", text),
    )


def _lowered(text: str) -> str:
    """Tie each brief sound to its letter, where the two can make one segment: tˢ is t͡s."""
    letters = [LETTERS[char] for char in text if char in LETTERS]
    if not letters:
        return text
    if letters[0]["syllabic"] > 0:
        text = text[0] + text[1:].replace("ⁿ", "\u0303")
    for raised in filter(_BRIEF.__contains__, text):
        letter = _BRIEF[raised]
        first = text.startswith(raised)
        pair = (LETTERS[letter], letters[0]) if first else (letters[-1], LETTERS[letter])
        kinds = " ".join(map(_manner, pair))
        if kinds == "vowel vowel":
            letter += _NONSYLLABIC
        elif kinds not in ("stop fricative", "stop nasal", "stop approximant", "nasal stop"):
            continue
        text = text.replace(raised, letter + TIE if first else TIE + letter)
    return text


def _manner(values: Values) -> str:
    if values["syllabic"] > 0:
        return "vowel"
    if values["sonorant"] > 0:
        return "approximant" if values["continuant"] > 0 else "nasal"
    return "fricative" if values["continuant"] > 0 else "stop"


def _ordered(text: str, legacy: bool) -> str | None:
    """Check a respelt segment, and put its marks in their one order."""
    prefix, letters, marks = _parts(text)
    if not letters or any(letter not in LETTERS for letter in letters):
        return None
    vowels = all(LETTERS[letter]["syllabic"] > 0 for letter in letters)
    parts = list(letters)
    if vowels and len(letters) > 1 and not legacy:
        parts = _qualities(text)
        marks = [mark for mark in marks if mark not in _QUALITY]
    if len(parts) == 2 and parts[0] == parts[1]:
        parts, marks = [letters[0]], [*marks, *parts[0][1:], "ː"]
    elif len(parts) > 1 and not _UNTIED.fullmatch(letters):
        if len(parts) > 3 or not (TIE in text or vowels):
            return None
    elif not legacy and re.search("[td]\u0320.?[ʃʒ](?!\u0320)", text):
        # The bar only says that the stop is made where the fricative is.
        marks = [mark for mark in marks if mark != "\u0320"]
    if len(parts) == 2 and _NONSYLLABIC not in parts[0] and letters[0] != letters[1]:
        # An offglide is the same whether or not it is marked as one.
        parts[1] = parts[1].replace(_NONSYLLABIC, "")
    overlong = "ː" if marks.count("ː") > 1 else ""
    tones = "".join(mark for mark in marks if mark in _TONES)
    return prefix + TIE.join(parts) + _sorted(marks) + overlong + tones


def _sorted(marks: Iterable[str]) -> str:
    return "".join(sorted({mark for mark in marks if mark in _RANK}, key=_RANK.__getitem__))


def _qualities(text: str) -> list[str]:
    """Return each letter of a complex vowel, with the marks that shade its own quality."""
    kept = "".join(char for char in text if char in LETTERS or char in _QUALITY)
    return [part[0] + _sorted(part[1:]) for part in re.findall(f"[^{_QUALITY}][{_QUALITY}]*", kept)]


def letters_of(name: str) -> str:
    """Return the bare letters of a canonical symbol."""
    return "".join(char for char in name if char in LETTERS)


@cache
def manner(symbol: str) -> str | None:
    """Return vowel, approximant, nasal, fricative or stop, or None for what is not IPA."""
    name = canonical(symbol)
    return name and _manner(features_of(name))


def features_of(symbol: str, *, acute_is_stress: bool = True, legacy: bool = False) -> Values:
    """Return the value (1, -1 or 0) of every built-in feature for a canonical symbol."""
    rest = symbol.lstrip("".join(_LEADS))
    prefix, letters, marks = _parts(rest)
    if len(letters) > 1 and not legacy and all(LETTERS[one]["syllabic"] > 0 for one in letters):
        parts = _qualities(rest)
        values = _complex_vowel([_marked(LETTERS[part[0]], part[1:], legacy) for part in parts])
        marks = [mark for mark in marks if mark not in _QUALITY]
    else:
        values = LETTERS[letters[-1]]
        for letter in reversed(letters[:-1]):
            values = _joined(LETTERS[letter], values, legacy)
    values = _marked(changed(values, _PREFIXES.get(prefix, "")), marks, legacy)
    if marks.count("ː") > 1:
        values["overlong"] = 1
    if acute_is_stress and ACUTE in marks:
        values["stress"] = 1
    if levels := [level for mark in marks for level in _TONES.get(mark, ())]:
        values |= _tone(levels)
    if "ꜜ" in marks:
        # With no vowel after it to lower, a downstep is a fall from this one.
        values["falling"] = 1
    return changed(values, " ".join(_LEADS[mark] for mark in symbol.removesuffix(rest)))


def _marked(values: Values, marks: Iterable[str], legacy: bool) -> Values:
    for mark in marks:
        if mark == "\u032a" and values["coronal"] < 0:
            changes = "+labiodental"
        elif mark == "ʲ" and values["high"] < 0 < values["consonantal"]:
            changes = f"{_DIACRITICS[mark]} -high"
        elif legacy:
            changes = _DIACRITICS.get(mark, "")
        else:
            changes = f"{_DIACRITICS.get(mark, '')} {_side_effects(values, mark)}"
        values = changed(values, changes)
    return values


def _side_effects(values: Values, mark: str) -> str:
    """Return what a diacritic does to this sound besides what it does to all."""
    if mark == "\u031e" and _manner(values) == "fricative" and values["voice"] > 0:
        return "+sonorant +approximant -consonantal 0delayedrelease"
    if mark == "\u031d" and _manner(values) == "approximant":
        return "-sonorant -approximant +consonantal +delayedrelease"
    if mark == "\u0308" and values["front"] == values["back"] == -1:
        # Here plain a is central already, and ä has to differ from it.
        return "+retracted"
    return ""


def _complex_vowel(parts: list[Values]) -> Values:
    """Return the features of the nucleus, with those of the glides around it."""
    peaks = [at for at, part in enumerate(parts) if part["syllabic"] > 0] or [0]
    peak = peaks[0]
    if len(peaks) == 3 and parts[0]["high"] > 0 > parts[1]["high"]:
        peak = 1
    *others, glide = parts[:peak] + parts[peak + 1 :]
    values = _glided(parts[peak], glide)
    if peak:
        values["early"] = 1
    if others:
        values |= {"triphthong": 1, "frontglide": others[0]["front"]}
    return values


def _glided(nucleus: Values, glide: Values) -> Values:
    quality = {name: glide[name.removeprefix("off")] for name in GLIDE_QUALITY}
    return nucleus | quality | {"diphthong": 1}


def _joined(first: Values, second: Values, legacy: bool) -> Values:
    """Return the features of two sounds tied into one."""
    if first["syllabic"] > 0:
        return _glided(first, second)
    if second["syllabic"] > 0:
        return _glided(second, first) | {"early": 1}
    if second["click"] > 0:
        return second | {name: first[name] for name in ("voice", "nasal")}
    if first["nasal"] > 0 > second["nasal"]:
        return second | {"prenasal": 1}
    if first["continuant"] < 0 < second["continuant"]:
        return second | {"continuant": -1}
    if first["nasal"] < 0 < second["nasal"] and not legacy:
        return second | {"early": 1}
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
