"""Ways of typing stress that only a list of stressed words has: `retyped`."""

import re
import unicodedata

from phonolearn.formats.reader import Reader
from phonolearn.phonology.feet import unbracketed

_MARKS = {"0": "", "1": "ˈ", "2": "ˌ", "3": "ˌ", '"': "ˈ", "%": "ˌ"}
_FOOT = re.compile(r"\([^()]*[ˈˌ'’1\u0301][^()]*\)|[ˈˌ'’]\(")
_FOOT_EDGE = re.compile(r"(?<=[^.ˈˌ'’(])\.?[()]+\.?(?=[^.)])")
_CAPITALS = re.compile("[A-Z]*[AEIOU][A-Z]*")


def retyped(reader: Reader, forms: list[str]) -> list[str]:
    """Return the forms with ˈ and ˌ in place of any other habit that they share."""

    def usual(pattern: str | re.Pattern[str]) -> bool:
        found = (re.search(pattern, unicodedata.normalize("NFD", form)) for form in forms)
        return 2 * sum(map(bool, found)) > len(forms)

    def each(pattern: str, syllable: str = "") -> list[str]:
        """Group "mark" is the old mark, and any other group is its syllable."""
        return [
            re.sub(
                pattern, lambda m: _MARKS[m["mark"]] + (syllable or m[0].replace(m["mark"], "")), f
            )
            for f in forms
        ]

    text = "\n".join(forms)
    if re.fullmatch(r"[0-3\s.]*", text):
        reader.note("Each digit is read as a syllable: 1 has main stress, and 0 has none.")
        return each("(?P<mark>[0-3])", "σ")
    if re.fullmatch(r"[σLH0-3\s.]*", text):
        return each("[σLH](?P<mark>[0-3])")
    if not re.search("[ˈˌ'’]", text):
        if usual("1") and re.search("(?m)^1", text) and not re.search(r"(?m)\d$", text):
            reader.note("A digit is read as the stress of the syllable after it.")
            forms = each("(?P<mark>[0-3])")
        elif usual('"'):
            reader.note('As in SAMPA, " is read as main stress and % as secondary.')
            forms = each('(?P<mark>["%])')
        elif usual(_CAPITALS) and usual("[a-z]") and not usual("^[A-Z][^A-Z]*$(?<![A-Z])|[0-9]"):
            reader.note("A syllable in capitals is read as having the main stress.")
            forms = [_CAPITALS.sub(lambda run: "ˈ" + run[0].lower(), form) for form in forms]
    # Variants would each have a main stress of their own.
    if any(re.search(r"(?:^|\S),[^\s'’ˈ,]+(?:,|$)|^,", form) for form in forms) and usual("['’ˈ]"):
        reader.note("A comma inside a word is read as secondary stress.")
        forms = [re.sub(r",(?=\S)", "ˌ", form) for form in forms]
    if usual(_FOOT):
        reader.note("Brackets are read as feet, and left out: the feet are learned afresh.")
        dot = "." * ("." in text)
        forms = [unbracketed(_FOOT_EDGE.sub(dot, form)) for form in forms]
    return forms
