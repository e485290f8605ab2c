"""Working out how a file spells its transcriptions: `infer_spelling`.

It settles, once for all of a file's forms, the marks that can be read in two ways, and returns
the `Spelling` that then reads each form.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal

from phonolearn.errors import InputError, some
from phonolearn.phonology import arpabet, guesses, ipa, units
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.guesses import Note
from phonolearn.phonology.placement import Placement, TypedWord, learn_placement, peel
from phonolearn.phonology.reading import ZERO, Chart, Spelling, Transcription
from phonolearn.phonology.units import DIGITS, RAISED_DIGITS

__all__ = ["ZERO", "Chart", "Spelling", "Transcription", "infer_spelling"]

Meaning = Literal["stress", "tone"]

_APART = f"\\s‖{re.escape(units.BOUNDARIES)}"
_INNER_SPACE = re.compile(f"[^{_APART}]\\s+[^{_APART}]")
_CHUNK = re.compile(f"[^{_APART}]+")
_LIGATURES = "ʦʣʧʤʨʥ"
# No word is this long, and some patterns take quadratic time.
_MOST_CHARACTERS = 500


def infer_spelling(
    forms: Sequence[str],
    chart: Chart,
    declared: Iterable[str] = (),
    *,
    acute: Meaning | None = None,
    digits: Meaning | None = None,
    note: Callable[[str], None] = lambda guess: None,
) -> Spelling:
    """Work out a file's conventions from its forms, and pass a sentence on each guess to `note`.

    `declared` are segments that the user has named one by one, in the grammar. `acute` and
    `digits` say what those mark, in place of a guess. A bad form is left for `Spelling.read`.
    """
    for option, value in (("acute", acute), ("digits", digits)):
        if value not in (None, "stress", "tone"):
            raise InputError(f'--{option} cannot be "{value}".\nUse stress or tone.')
    declared = list(declared)
    typed = "\n".join(forms)
    forms = [form[:_MOST_CHARACTERS] for form in forms]
    spelling = _layout(forms, chart, digits, note)
    spelling = _prosody(_decomposed(forms, spelling), spelling, acute, digits, note)
    spelling = _segments([spelling.tidied(form) for form in forms], spelling, declared, note)
    return replace(
        spelling,
        question_is_glottal="?" in declared or typed != _as_windows_text(typed),
        placement=_placement(forms, spelling),
    )


def _decomposed(forms: Sequence[str], spelling: Spelling) -> list[str]:
    return [unicodedata.normalize("NFD", spelling.tidied(form)) for form in forms]


def _free(forms: Iterable[str], chart: Chart) -> set[str]:
    """Return the characters of some forms that a chart has no say in."""
    used = unicodedata.normalize("NFD", "".join(set("".join(forms))))
    return set(used) - set(unicodedata.normalize("NFD", "".join(chart)))


def _as_windows_text(text: str) -> str:
    return text.encode("cp1252", "replace").decode("cp1252")


def _layout(forms: Sequence[str], chart: Chart, digits: Meaning | None, note: Note) -> Spelling:
    """Settle the alphabet, and the marks that are no part of any segment."""
    free, text = _free(forms, chart), "\n".join(forms)
    spelling = Spelling(chart)
    if digits != "tone":
        spelling = replace(spelling, footnotes=guesses.footnotes(forms, free, note))
    if arpabet.is_arpabet(forms):
        codes = set(re.findall(rf"\b{arpabet.SYMBOL}[012]?\b", text))
        if not codes.issubset(chart):
            spelling = replace(spelling, arpabet=True, digits="stress")
            stress = ", and their digits as stress" if free & set(DIGITS) else ""
            note(f"The forms are read as ARPAbet{stress}.")
    if "." in free and guesses.dots_part_segments(forms, spelling):
        spelling = replace(spelling, dots_part_segments=True)
        note("Dots are read as parting segments, not syllables.")
    if "‿" in text and ("‿" not in free or guesses.undertie_is_tie(text)):
        spelling = replace(spelling, undertie_is_tie=True)
        note("‿ is read as a tie bar, which makes two letters one segment.")
    elif "‿" in text:
        note("‿ is read as linking two words, and is no segment.")
    tidied = [spelling.tidied(form) for form in forms]
    if any("‖" in form for form in tidied):
        note("A bar between groups is read as a syllable break.")
    if arrows := sorted(free & set(units.INTONATION)):
        note(f"Marks of intonation are left out: {some(arrows)}.")
    spaced = 2 * sum(_INNER_SPACE.search(form) is not None for form in tidied) > len(forms)
    return replace(spelling, spaced=spaced)


def _prosody(
    forms: Sequence[str],
    spelling: Spelling,
    acute: Meaning | None,
    digits: Meaning | None,
    note: Note,
) -> Spelling:
    """Settle which marks of decomposed forms are stress, and which are tone."""
    free, text = _free(forms, spelling.chart), "\n".join(forms)
    spelling = _digits(forms, spelling, free, digits, note)
    if spelling.digits is None and guesses.word_accents(text, free):
        spelling = replace(spelling, word_accents=True)
    if free & set(ipa.WORD_ACCENTS) and re.search("^[¹²]", text, re.M):
        note("¹ and ² before a syllable are read as its stress and word accent.")

    stressed = bool(set(text) & set(ipa.STRESS_MARKS)) or spelling.digits == "stress"
    if free & set(units.APOSTROPHES):
        apostrophe = guesses.apostrophes_mark_stress(forms, note)
        stressed |= apostrophe
    else:
        # New items may then be typed with apostrophes.
        taken = set(text + "".join(spelling.chart))
        apostrophe = "ˈ" in text and taken.isdisjoint(units.APOSTROPHES + "ʼ\u0313\u0315")

    accents = text.replace(ipa.GRAVE, "") if acute == "stress" else text
    macron_is_tone = guesses.has_tone_accents(accents)
    toned = macron_is_tone or spelling.digits in ("pitch", "name")
    toned |= bool(free & set(ipa.TONE_LETTERS + ipa.STEPS + RAISED_DIGITS))
    if ipa.MACRON in free and macron_is_tone:
        note("A macron is read as mid tone, since other accents mark tone.")
    elif ipa.MACRON in free:
        note("A macron is read as length: ā is aː. If it marks mid tone, write ˧ after the vowel.")
    if acute is None and ipa.ACUTE in free and re.search(f"[^scz]{ipa.ACUTE}", text):
        if toned or stressed:
            note("An acute is read as high tone only. If it marks stress, say --acute stress.")
        else:
            note("An acute is read as stress and high tone. Choose with --acute stress|tone.")
    return replace(
        spelling,
        apostrophe_is_stress=apostrophe,
        macron_is_tone=macron_is_tone,
        acute_is_stress=acute is None and not (toned or stressed),
        accents_are_stress=acute == "stress",
        literal=guesses.literal_letters(text, free, note),
    )


def _digits(
    forms: Sequence[str], spelling: Spelling, free: set[str], meaning: Meaning | None, note: Note
) -> Spelling:
    if spelling.arpabet:
        return _with_stressed_rows(forms, spelling)
    if meaning is None and free & set(DIGITS):
        meaning = guesses.digits(forms)
        if meaning == "stress":
            note("Digits are read as stress: 1 is primary. If they are tones, say --digits tone.")
    if meaning == "stress":
        return _with_stressed_rows(forms, replace(spelling, digits="stress"))
    numbers = RAISED_DIGITS if meaning is None else RAISED_DIGITS + DIGITS
    text = "\n".join(forms)
    if free.isdisjoint(numbers) or not re.search(f".[{numbers}]", text):
        return spelling
    if meaning is None and guesses.word_accents(text, free):
        return spelling
    # One high number among many pitches is a slip.
    high_numbers = set(numbers) & set("6789⁶⁷⁸⁹")
    high = sum(not high_numbers.isdisjoint(form) for form in forms)
    if 50 * high > len(forms):
        note("Digits are read as the names of tones, with a feature for each, such as tone6.")
        return replace(spelling, digits="name")
    note("Digits are read as tones, from 1 (low) to 5 (high).")
    # Raised digits are pitches as they stand, and a plain one among them is a slip.
    return replace(spelling, digits="pitch") if meaning or "⁰" in free else spelling


def _with_stressed_rows(forms: Sequence[str], spelling: Spelling) -> Spelling:
    """Where a chart lists a vowel with no digit, give that row to each of its levels of stress."""
    chart = dict(spelling.chart)
    if not chart:
        return spelling
    names = {standard_name(feature): feature for row in chart.values() for feature in row}
    stress, secondary = names.get("stress", "stress"), names.get("secondary", "secondary")
    for chunk in sorted(set(_CHUNK.findall(unicodedata.normalize("NFC", "\n".join(forms))))):
        if chunk not in chart and chunk[:-1] in spelling.chart and chunk[-1] in "0123":
            chart[chunk] = chart[chunk[:-1]] | {
                stress: -1 if chunk[-1] == "0" else 1,
                secondary: 1 if chunk[-1] in "23" else -1,
            }
    return replace(spelling, chart=chart)


def _segments(
    forms: Sequence[str], spelling: Spelling, declared: Sequence[str], note: Note
) -> Spelling:
    """Settle which runs of letters are one segment."""
    if spelling.arpabet:
        return spelling
    text = "\n".join(forms)
    decomposed, free = unicodedata.normalize("NFD", text), _free(forms, spelling.chart)
    chunks = set(_CHUNK.findall(text)) if spelling.spaced else set()
    cores = {peel(chunk.strip(units.PROSODY))[1] for chunk in chunks}.union(declared)
    whole = {
        core: name
        for core in cores
        if (name := spelling.as_ipa(core)) and len(units.split(core)) > 1
    }
    digraphs = {units.bare(name) for name in whole.values() if ipa.TIE in name}
    ties = set(text) & set(units.TIES + _LIGATURES)
    if not (spelling.spaced or ties or guesses.is_americanist(decomposed)):
        digraphs |= guesses.affricates(text, digraphs, spelling, note)
    guesses.note_orthography(decomposed, free, spelling, declared, note)
    if not spelling.spaced:
        phrases = (form for form in forms if _INNER_SPACE.search(form))
        phrase = next((p for p in phrases if not all(map(_is_single, p.split()))), None)
        if phrase:
            note(f'A form with a space, such as "{phrase}", is read as one word.')

    joined = set(map(spelling.letters, [*digraphs, *whole]))
    # What the file always ties is one segment in new items too, tied or not.
    if ties or ipa.CARON in decomposed:
        skeleton = units.bare(ipa.respelt(text.replace(" ", ""), spelling.literal))
        tied = set(map(ipa.letters_of, set(re.findall(f".(?:{ipa.TIE}.)+", skeleton))))
        joined |= {letters for letters in tied if letters not in skeleton}
    return replace(
        spelling,
        digraphs=tuple(sorted(digraphs)),
        joined=tuple(sorted(letters for letters in joined if len(letters) > 1)),
    )


def _is_single(chunk: str) -> bool:
    return all(ipa.canonical(part) or len(part) < 3 for part in _CHUNK.findall(chunk))


def _placement(forms: Sequence[str], spelling: Spelling) -> Placement:
    marks = ipa.STRESS_MARKS + ipa.STEPS + ipa.TONE_LETTERS + RAISED_DIGITS
    if spelling.digits and not spelling.arpabet:
        marks += DIGITS
    marked = re.compile(f"[{marks}]")
    words = []
    for form in dict.fromkeys(forms):
        if marked.search(spelling.tidied(form)):
            try:
                read = spelling.read(form)
            except InputError:
                continue
            sounds = [spelling.sound(symbol) for morph in read.morphs for symbol in morph]
            joins = list(accumulate(map(len, read.morphs)))
            words.append(TypedWord(sounds, dict(read.moved), joins))
    return learn_placement(words)
