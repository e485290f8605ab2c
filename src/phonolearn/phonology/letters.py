"""The features of each IPA letter, from its cell in the IPA chart: `LETTERS`.

The values follow Hayes (2009), Introductory Phonology, and extend to letters that he leaves out.
`changed` applies a description such as "+voice -spread" to a set of values.
"""

from collections.abc import Iterator

from phonolearn.phonology.features import FEATURES, GLIDE_QUALITY, dependents

Values = dict[str, int]
"""1, -1 or 0 (unspecified) for every built-in feature."""

_SIGNS = {"+": 1, "-": -1, "0": 0}
_GAP = "·"

# These have a value only where they apply. Every other feature is minus unless it is given.
_UNSPECIFIED = (
    *("delayedrelease", "strident", "anterior", "distributed"),
    *dependents("Dorsal")[1:],
    *GLIDE_QUALITY,
)

_PLACES = (
    "+labial",
    "+labial +labiodental",
    "+coronal +anterior +distributed -strident",
    "+coronal +anterior -distributed -strident",
    "+coronal -anterior +distributed -strident",
    "+coronal -anterior -distributed -strident",
    "+coronal +anterior +distributed -strident +dorsal +high -low +front -back",
    "+coronal -anterior +distributed -strident +dorsal +high -low +front -back",
    "+dorsal +high -low",
    "+dorsal -high -low -front +back",
    "+dorsal -high +low -front +back",
    "",
)
_FRICATIVE = "+continuant +delayedrelease"
_LIQUID = "+sonorant +approximant +continuant"

# A cell has the voiceless letter, then the voiced. The columns are the places above: bilabial,
# labiodental, dental, alveolar, postalveolar, retroflex, alveolopalatal, palatal, velar, uvular,
# pharyngeal and glottal.
_CONSONANTS = {
    "pb ·· ·· td ·· ʈɖ ȶȡ cɟ kɡ qɢ ·· ··": "-delayedrelease",
    "ƥɓ ·· ·· ƭɗ ·· ·ᶑ ·· ƈʄ ƙɠ ʠʛ ·· ··": "-delayedrelease +constricted +implosive",
    "ʘ· ·· ǀ· ǃ· ·· ·· ·· ǂ· ·· ·· ·· ··": "-delayedrelease +click",
    "·m ·ɱ ·· ·n ·· ·ɳ ·ȵ ·ɲ ·ŋ ·ɴ ·· ··": "+sonorant +nasal",
    "·ʙ ·· ·· ·r ·· ·· ·· ·· ·· ·ʀ ·· ··": f"{_LIQUID} +trill",
    "·· ·ⱱ ·· ·ɾ ·· ·ɽ ·· ·· ·· ·· ·· ··": f"{_LIQUID} +tap",
    "·· ·· ·· ·l ·· ·ɭ ·ȴ ·ʎ ·· ·· ·· ··": f"{_LIQUID} +lateral",
    "·· ·ʋ ·· ·· ·ɹ ·· ·· ·· ·· ·· ·· ··": f"{_LIQUID} -consonantal",
    "ɸβ fv θð ·· ·· ·· ·· çʝ xɣ χʁ ħ· ··": _FRICATIVE,
    "·· ·· ·· sz ʃʒ ʂʐ ɕʑ ·· ·· ·· ·· ··": f"{_FRICATIVE} +strident",
    "·· ·· ·· ɬɮ ·· ꞎ· ·· ·· ·· ·· ·· ··": f"{_FRICATIVE} +lateral",
    "·· ·· ·· ·· ·· ·· ·· ·· ·· ·· ·· hɦ": f"{_FRICATIVE} -consonantal +spread",
    "·· ·· ·· ·· ·· ·· ·· ·· ·· ·· ·· ʔ·": "-delayedrelease +constricted",
}

_VOWEL = f"{_LIQUID} +syllabic +voice +dorsal"
_BACKNESSES = ("+front -back", "-front -back", "-front +back")

# A cell has the unrounded letter, then the rounded.
_VOWELS = {
    "iy ɨʉ ɯu": "+high -low +tense",
    "ɪʏ ᵻᵿ ·ʊ": "+high -low -tense",
    "eø ɘɵ ɤo": "-high -low +tense",
    "ɛœ əɞ ʌɔ": "-high -low -tense",
    "æɶ a· ɑɒ": "-high +low",
}

# Letters with no cell of their own, as changes to an earlier one.
_OTHERS = {
    "ɐ": "a +raised",
    "ɜ": "ə +lowered",
    "ɿ": "ɨ +coronal +anterior -distributed",
    "ʅ": "ɿ -anterior",
    "ʮ": "ɿ +labial +round",
    "ʯ": "ʅ +labial +round",
    "j": "i -syllabic",
    "ɥ": "y -syllabic",
    "w": "u -syllabic",
    "ɰ": "ɯ -syllabic 0front 0back",
    "ʍ": "w -sonorant -approximant +delayedrelease -voice +spread",
    "ɫ": "l +dorsal -high -low -front +back",
    "ʟ": f"ɡ {_LIQUID} 0delayedrelease +lateral +front -back",
    "ɺ": "ɾ +lateral",
    "ɻ": "ɭ -lateral",
    "ɧ": "ʃ +dorsal +high -low",
    "ǁ": "ǃ +lateral",
    "ʕ": "ħ +voice -delayedrelease",
    "ʜ": "ħ +pharyngeal",
    "ʢ": "ʜ +voice",
    "ʡ": "ʜ -continuant -delayedrelease",
}


def changed(values: Values, changes: str) -> Values:
    return values | {change[1:]: _SIGNS[change[0]] for change in changes.split()}


def _cells(
    rows: dict[str, str], columns: tuple[str, ...], first: str, second: str
) -> Iterator[tuple[str, str]]:
    """Yield each letter of a chart, with the features of its column, row and side of the cell."""
    for cells, row in rows.items():
        for cell, column in zip(cells.split(), columns, strict=True):
            for letter, side in zip(cell, (first, second), strict=True):
                if letter != _GAP:
                    yield letter, f"{side} {column} {row}"


def _letters() -> dict[str, Values]:
    blank = dict.fromkeys(FEATURES, -1) | dict.fromkeys(_UNSPECIFIED, 0)
    cells = [
        *_cells(_CONSONANTS, _PLACES, "+consonantal", "+consonantal +voice"),
        *_cells(_VOWELS, _BACKNESSES, _VOWEL, f"{_VOWEL} +labial +round"),
    ]
    letters = {letter: changed(blank, changes) for letter, changes in cells}
    for letter, description in _OTHERS.items():
        letters[letter] = changed(letters[description[0]], description[1:])
    return letters


LETTERS = _letters()
