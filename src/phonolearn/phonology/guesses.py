"""The evidence for each mark that can be read in two ways, and the note that tells of the guess.

Each function takes a file's forms, or their text with a form on each line.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal

from phonolearn.errors import InputError, some
from phonolearn.phonology import ipa, units
from phonolearn.phonology.letters import LETTERS
from phonolearn.phonology.reading import Spelling
from phonolearn.phonology.units import DIGITS, RAISED_DIGITS

Note = Callable[[str], None]

_VOWELS = "".join(letter for letter in LETTERS if ipa.manner(letter) == "vowel") + "ɚɝıǝε"
_ACCENTS = "[\u0300-\u036f]*"
_VOWEL = f"[{_VOWELS}]{_ACCENTS}"
_WORD_START = "^[ˈˌ'/[]?"
# Spellings from orthographies, and the IPA that a file would use in their place.
_DIGRAPHS = {
    "sh": "ʃ", "zh": "ʒ", "ch": "ʃxʰ", "th": "θʰ", "dh": "ðʱʰ", "ph": "ɸʰ", "bh": "βʱʰ",
    "kh": "xʰ", "gh": "ɣʱʰ", "ng": "ŋ", "ny": "ɲ",
}  # fmt: skip
_IPA_ONLY = re.compile("[\u0250-\u02b8ˈˌːŋθðβχ\u0361]")
_NARROW = re.compile("[\u0318-\u0320\u0324\u0329\u032a\u032c\u032f\u0339-\u033d\u0361ⁿˡ]")
_UMLAUTS = {"ä": "æ", "ö": "ø", "ü": "y", "ï": "ɨ"}
_AMERICANIST = re.compile(f"[cszjgʒ]{ipa.CARON}")


def footnotes(forms: Sequence[str], free: set[str], note: Note) -> str:
    """Return the marks that end a few forms, and stand nowhere else."""
    found = ""
    toned = free & set(ipa.TONE_LETTERS)
    for kind in ("*†‡",) if toned else ("*†‡", RAISED_DIGITS):
        marks = "".join(mark for mark in kind if mark in free)
        if not marks:
            continue
        anywhere = re.compile(f"[{marks}]")
        marked = [form for form in forms if anywhere.search(form)]
        ends = "[{}]" if kind == RAISED_DIGITS else "[{}]+"
        noted = [f for f in marked if re.fullmatch(f"[^{marks}]+{ends.format(marks)}", f.strip())]
        # A tone would be on most words, or inside some.
        few = 4 * len(noted) <= len(forms)
        if noted and few and (kind != RAISED_DIGITS or noted == marked):
            found += marks
            note(f"Footnote marks are left out: {some(dict.fromkeys(noted), 3)}.")
    return found


def dots_part_segments(forms: Sequence[str], spelling: Spelling) -> bool:
    """Between syllables, dots would leave a vowel in each piece."""
    dotted = [form.split(".") for form in forms if "." in form and " " not in form]
    if 2 * len(dotted) <= sum(len(form) > 2 for form in forms):
        return False
    pieces = {piece: piece.strip(units.PROSODY + DIGITS + "/[]") for d in dotted for piece in d}
    split = re.compile(f"[{re.escape(units.BOUNDARIES)}]")
    single = {
        piece
        for piece, core in pieces.items()
        if piece in spelling.chart or all(map(spelling.identify, filter(None, split.split(core))))
    }
    consonants = {p for p in single if not spelling.sound(pieces[p] or p).is_vowel}
    parted = sum(single.issuperset(own) and not consonants.isdisjoint(own) for own in dotted)
    return 2 * parted > len(dotted)


def digits(forms: Sequence[str]) -> Literal["stress", "tone"] | None:
    """Say what digits mark, if most forms have them. A stray one is left to be a bad symbol."""
    after_vowel = re.compile(f"[{_VOWELS}\u0329].*[0-9](?![ː:])")
    marked = [form for form in forms if after_vowel.search(form)]
    if 2 * len(marked) <= len(forms):
        return None

    def usual(pattern: str) -> bool:
        """Allow for a slip in one form of ten."""
        search = re.compile(pattern).search
        return 10 * sum(search(form) is not None for form in marked) >= 9 * len(marked)

    one_primary = usual("^[^1]*1[^1]*$")
    levels = usual("^(?!.*(?:[0-9][0-9]|[3-9]))")
    if not levels and not (one_primary and usual("^(?!.*(?:[0-9][0-9]|[4-9]))")):
        return "tone"
    on_vowels = usual(f"^(?!.*[^{_VOWELS}\u0300-\u036fː:][0-9])")
    unstressed = re.search(
        f"0|{_VOWEL}[ː:]? ?[^{_VOWELS}\u0300-\u036fː:0-9 ]|{_VOWEL}$", "\n".join(marked), re.M
    )
    if levels and one_primary and on_vowels and unstressed:
        return "stress"
    raise InputError(
        f'the digits in forms such as "{marked[0]}" may mark stress or tone.\n'
        "Say which, with --digits stress or --digits tone."
    )


def word_accents(text: str, free: set[str]) -> bool:
    """Say whether ¹ and ² come before their syllables, as in Swedish and Norwegian."""
    return (
        free & set(RAISED_DIGITS) <= set(ipa.WORD_ACCENTS)
        and re.search("^[¹²]", text, re.M) is not None
        and re.search("[¹²]$", text, re.M) is None
    )


def undertie_is_tie(text: str) -> bool:
    """Say whether every undertie joins what could be an affricate or a diphthong."""
    pairs = set(re.findall(f"(.?){_ACCENTS}‿(?=(.?))", text))
    return all(
        first != second
        and ipa.canonical(first + second) is not None
        and (ipa.manner(first) == "stop" or second in "iɪuʊyʏ")
        for first, second in pairs
    )


def has_tone_accents(text: str) -> bool:
    """Say whether decomposed text has accents, other than acutes and macrons, that mark tone."""
    return (
        re.search(f"[\u0300\u0302\u030b\u030f\u1dc4-\u1dc9]|{_VOWEL}{ipa.CARON}", text) is not None
    )


def is_americanist(text: str) -> bool:
    return _AMERICANIST.search(text) is not None


def literal_letters(text: str, free: set[str], note: Note) -> str:
    """Return the letters of decomposed text whose diaeresis or caron has its IPA value."""
    literal = ""
    if re.search(f"{_VOWEL}{ipa.CARON}", text) and not is_americanist(text):
        literal += "ň"
    used = [letter for letter in _UMLAUTS if unicodedata.normalize("NFD", letter) in text]
    if not used or "\u0308" not in free:
        return literal
    # y is too often the glide to show that ü is something else.
    contrasts = any(_UMLAUTS[letter] in text for letter in used if letter != "ü")
    if contrasts or (_NARROW.search(text) and not is_americanist(text)):
        note(f"As in narrow IPA, a diaeresis makes a vowel central: {some(used)}.")
        return literal + "".join(_UMLAUTS)
    note(f"{some(f'{letter} is read as {_UMLAUTS[letter]}' for letter in used)}.")
    return literal


def affricates(text: str, skip: set[str], spelling: Spelling, note: Note) -> set[str]:
    """Guess the affricates of a file that has neither spaces nor tie bars."""
    joined: list[str] = []
    apart: list[str] = []
    text = re.sub("[\u0320\u032a\u033a\u033b\u0325]", "", text)
    for pair in ("tʃ", "dʒ", "tɕ", "dʑ", "ʈʂ", "ɖʐ", "ȶɕ", "ȡʑ", "ts", "dz", "tʂ", "dʐ"):
        if pair in text and pair not in spelling.chart and ipa.TIE.join(pair) not in skip:
            # These are as often clusters, but seldom at the start of a word.
            single = pair[1] not in "szʂʐ" or pair[0] in "ʈɖ"
            if single or re.search(_WORD_START + pair, text, re.M):
                joined.append(pair)
            else:
                apart.append(pair)
    if joined:
        note(f"Read as one segment each: {some(joined)}. Space the segments to say otherwise.")
    if apart:
        note(f"Read as two segments each: {some(apart)}. Write a tie bar (t͡s) for an affricate.")
    return {ipa.TIE.join(pair) for pair in joined}


def apostrophes_mark_stress(forms: Sequence[str], note: Note) -> bool:
    """Tell stress from glottalisation by where the apostrophes stand."""
    mark, edge = f"[{units.APOSTROPHES}]", re.escape(units.BOUNDARIES)
    stress = re.compile(f"(?:^|[ .{edge}]|{_VOWEL}[ː:]?){mark}")
    glottal = re.compile(f"{mark}(?:$|[ {edge}])")
    as_stress = [form for form in forms if stress.search(form)]
    as_glottal = [form for form in forms if glottal.search(stress.sub("", form))]
    fewer, more = sorted([len(as_stress), len(as_glottal)])
    if fewer > 1 or fewer == more == 1:
        raise InputError(
            f'the apostrophe looks like stress in "{as_stress[0]}" but like an ejective in '
            f'"{as_glottal[0]}".\nWrite ˈ for stress, ʼ for an ejective and ʔ for a glottal stop.'
        )
    if len(as_stress) > len(as_glottal):
        note("An apostrophe is read as stress (ˈ). For anything else, use its IPA symbol.")
        return True
    even = f', even in "{as_stress[0]}"' if as_stress else ""
    note(
        f"An apostrophe is read as an ejective or glottalised consonant (ʼ){even}. "
        "For anything else, use its IPA symbol."
    )
    return False


def note_orthography(
    text: str, free: set[str], spelling: Spelling, declared: Sequence[str], note: Note
) -> None:
    """Tell of letters in decomposed text that are valid IPA, but may have been meant otherwise."""
    is_ipa = _IPA_ONLY.search(text) is not None
    pairs = [
        pair
        for pair, letters in _DIGRAPHS.items()
        if pair in text and not spelling.spaced and free.issuperset(pair)
        if not is_ipa or (free.isdisjoint(letters) and re.search(_WORD_START + pair, text, re.M))
    ]
    if pairs:
        note(f"Read as two segments each: {some(pairs, 11)}. For one sound, use its IPA letter.")
    if "y" in free:
        beside_vowels = len(re.findall(f"{_VOWEL} ?y|y(?= ?[{_VOWELS}])", text))
        like_glide = 2 * beside_vowels > text.count("y") or is_americanist(text)
        if like_glide and ("j" not in free or not is_ipa):
            note('"y" is read as the IPA front rounded vowel. If it is the glide, write "j".')
    doubled = sorted({v + v for v in re.findall(f"([{_VOWELS}]){_ACCENTS}\\1", text) if v in free})
    doubled = [pair for pair in doubled if pair not in declared]
    if doubled and spelling.spaced:
        note(f"Read as one long vowel each: {some(doubled)}.")
    elif doubled and free.isdisjoint("ː:"):
        note(f"Read as two vowels each: {some(doubled)}. Write ː for a long vowel.")
