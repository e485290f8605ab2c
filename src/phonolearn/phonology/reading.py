"""Splitting transcriptions into segments, the way that one file spells them: `Spelling`.

`Spelling.read` splits a form, `Spelling.identify` says which segment a symbol is, and
`Spelling.write` puts marks of stress and tone back where the file has them.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from phonolearn.errors import InputError
from phonolearn.phonology import arpabet, ipa, units
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.letters import Values
from phonolearn.phonology.placement import Placement, Sound, peel
from phonolearn.phonology.units import DIGITS, RAISED_DIGITS

# Segment → feature → 1, -1 or 0. A feature left out keeps its built-in value, if it has one.
Chart = dict[str, dict[str, int]]

ZERO = "∅"
_ZEROS = (ZERO, "Ø", "0")
_TONES = ipa.TONE_LETTERS + RAISED_DIGITS + DIGITS
_LEAD_KINDS = (ipa.STRESS_MARKS, ipa.STEPS, ipa.WORD_ACCENTS)
_LOWER = str.maketrans(RAISED_DIGITS, DIGITS)
_ARROWS = str.maketrans("↓↑ꜝꜞ", "ꜜꜛꜛꜜ")
_NUMBERED = re.compile(f"(.+?)([{DIGITS}{RAISED_DIGITS}][{DIGITS}{RAISED_DIGITS}ˀ]*)")
_DIGIT_VALUES = {
    "stress": str.maketrans("123", "ˈˌˌ", "0"),
    "pitch": str.maketrans("12345", ipa.TONE_LETTERS, "0"),
}
_ARPABET_UNIT = re.compile(f"{arpabet.SYMBOL}|.", re.S)
_BAR = re.compile(r"(?<=\s)\|\|?(?=\s|$)")


class Transcription(NamedTuple):
    """A form's symbols, morph by morph, and how many of them precede each `.` and stress mark."""

    morphs: tuple[tuple[str, ...], ...]
    dots: tuple[int, ...] = ()
    stresses: tuple[int, ...] = ()
    moved: tuple[tuple[tuple[int, bool], int], ...] = ()
    """For each mark, its vowel's position and whether it leads, and how far off it was typed."""


@dataclass(frozen=True)
class Spelling:
    """The conventions of one file. The defaults read standard unspaced IPA."""

    chart: Chart = field(default_factory=dict)
    digraphs: tuple[str, ...] = ()
    """Canonical segments, such as t͡ʃ or a͡ɪ, that this file writes with no tie bar."""
    spaced: bool = False
    apostrophe_is_stress: bool = False
    macron_is_tone: bool = False
    acute_is_stress: bool = True
    """An acute is stress as well as high tone."""
    question_is_glottal: bool = True
    accents_are_stress: bool = False
    """An acute is primary stress and a grave secondary, and neither is a tone."""
    digits: Literal["stress", "pitch", "name"] | None = None
    """What a digit after a vowel gives: its stress, its pitch from 1 to 5, or its tone's name."""
    word_accents: bool = False
    """¹ and ² stand before a stressed syllable, even inside a word."""
    arpabet: bool = False
    dots_part_segments: bool = False
    undertie_is_tie: bool = False
    literal: str = ""
    """Letters, such as ä, whose diacritic has its IPA value and not its Americanist one."""
    footnotes: str = ""
    """Marks that are left out at the end of a form."""
    joined: tuple[str, ...] = ()
    """The letters of this file's complex segments, which are one in a form with no spaces."""
    placement: Placement = field(default_factory=Placement)
    legacy: bool = False
    """Read as models in format version 1 do."""

    def identify(self, symbol: str) -> str | None:
        """Return the name that all spellings of this segment share, or None if it is unknown."""
        if symbol not in self._names:
            name: str | None = unicodedata.normalize("NFC", symbol)
            if name not in self.chart:
                name = self.as_ipa(symbol)
            self._names[symbol] = name if name in self.chart else self._charted.get(name, name)
        return self._names[symbol]

    def as_ipa(self, symbol: str) -> str | None:
        text, tone = arpabet.as_ipa(symbol) if self.arpabet else symbol, ""
        if self.digits and (numbered := _NUMBERED.fullmatch(text)):
            number = numbered[2].translate(_LOWER)
            if self.digits == "name":
                text, tone = numbered[1], number
            elif self.digits == "pitch" or (len(number) == 1 and numbered[2] in DIGITS):
                text = numbered[1] + number.translate(_DIGIT_VALUES[self.digits])
        if self.accents_are_stress:
            text = re.sub(f"(?<![scz]){ipa.ACUTE}", "ˈ", unicodedata.normalize("NFD", text))
            text = text.replace(ipa.GRAVE, "ˌ")
        name = ipa.canonical(
            text, macron_is_tone=self.macron_is_tone, literal=self.literal, legacy=self.legacy
        )
        return name and name + tone

    def features_of(self, symbol: str) -> Values | None:
        """Return a symbol's built-in features, if it has any. A named tone is one of its own."""
        name = self.as_ipa(symbol)
        if name is None:
            return None
        plain, tone = re.split(r"(?=\d)|$", name, maxsplit=1)
        values = ipa.features_of(plain, acute_is_stress=self.acute_is_stress, legacy=self.legacy)
        return values | {f"tone{tone}": 1} if tone else values

    def unaccented(self, symbol: str) -> str:
        """Return the symbol of a vowel without its stress, or its acute."""
        marks = ipa.STRESS_MARKS + ipa.ACUTE
        if self.accents_are_stress:
            marks += ipa.GRAVE
        text = re.sub(f"^[¹²]|[{marks}]", "", unicodedata.normalize("NFD", symbol))
        if self.digits == "stress":
            text = re.sub("[123]$", "0" if self.arpabet else "", text)
        return unicodedata.normalize("NFC", text)

    def read(self, form: str) -> Transcription:
        """Split a form into morphs and segments. Stress and tone marks join their vowel."""
        text = self.tidied(form)
        try:
            morphs = tuple([self._morph(part) for part in self._boundary.split(text)])
            return self._prosody(morphs) if self._marks.search(text) else Transcription(morphs)
        except _SymbolError as error:
            raise InputError(f'{error.args[0]} in "{form}".\n{error.args[1]}') from None

    def tidied(self, form: str) -> str:
        """Return a form with no brackets or footnote, and one spelling for each mark of prosody."""
        text = form.strip()
        text = text.rstrip(self.footnotes).rstrip() or text
        if len(text) > 1 and text[0] + text[-1] in ("//", "[]") and text[0] not in self.chart:
            text = text[1:-1]
        if self.dots_part_segments:
            text = text.replace(".", " ")
        if "|" in text and "|" not in self.chart:
            text = _BAR.sub("‖", text)
        for typed, usual in self._synonyms.items():
            text = text.replace(typed, usual)
        return text

    def write(self, symbols: Sequence[str]) -> list[str]:
        """Move marks of stress and tone from their vowels to where this file types them."""
        return self.placement.written([self.sound(symbol) for symbol in symbols])

    def sound(self, symbol: str) -> Sound:
        if symbol not in self._sounds:
            is_vowel = self._is_syllabic(symbol)
            lead, body, tail = peel(symbol) if is_vowel else ("", symbol, "")
            self._sounds[symbol] = Sound(lead, body, tail, self.identify(symbol) or "", is_vowel)
        return self._sounds[symbol]

    def scan(self, text: str) -> list[str]:
        """Split notation that has no spaces into symbols, longest first, known or not."""
        symbols: list[str] = []
        for symbol in self._scan(text, frozenset()):
            marked = symbols and (symbols[-1] in units.PROSODY or symbol[0] in _TONES)
            if marked and self.identify(symbols[-1] + symbol):
                symbols[-1] += symbol
            else:
                symbols.append(symbol)
        return symbols

    def _units(self, text: str) -> list[str]:
        if self.arpabet and text.isascii():
            return _ARPABET_UNIT.findall(text)
        return units.split(text, legacy=self.legacy)

    def _scan(self, text: str, joined: frozenset[str]) -> list[str]:
        parts = self._units(text)
        if not self._longest:
            return parts
        symbols, start = [], 0
        while start < len(parts):
            size = min(self._longest, len(parts) - start)
            while size > 1 and not self._is_one("".join(parts[start : start + size]), joined):
                size -= 1
            symbols.append("".join(parts[start : start + size]))
            start += size
        return symbols

    def _is_one(self, text: str, joined: frozenset[str]) -> bool:
        name = self.identify(text)
        if name is None or name in self.chart:
            return name is not None
        if self._marks.search(text) and not self.legacy:
            return False
        return units.bare(name) in self.digraphs or self.letters(text) in joined

    def letters(self, symbol: str) -> str:
        return ipa.letters_of(ipa.respelt(symbol, self.literal))

    def _morph(self, text: str) -> tuple[str, ...]:
        if text not in self._morphs:
            chunks = text.split()
            if len(chunks) == 1 and chunks[0] in _ZEROS and chunks[0] not in self.chart:
                chunks = []
            set_off = len(chunks) > 1 and (self.spaced or "‖" not in chunks)
            self._morphs[text] = tuple(
                [symbol for chunk in chunks for symbol in self._chunk(chunk, set_off)]
            )
        return self._morphs[text]

    def _chunk(self, chunk: str, set_off: bool) -> list[str]:
        """Read the text between two spaces or boundaries."""
        if set_off and chunk in self._spaced_chunks:
            return self._spaced_chunks[chunk]
        core = chunk if chunk in self.chart else self._edges.sub("", chunk)
        if core and (set_off or (self.spaced and self.legacy)) and self.identify(core):
            before, _, after = chunk.partition(core)
            symbols = [*self._units(before), core, *self._units(after)]
        else:
            symbols = self._scan(chunk, self._joined)
        for symbol in symbols:
            if not self._is_mark(symbol):
                self._check(symbol)
        if set_off and self.spaced and sum(not self._is_mark(symbol) for symbol in symbols) > 1:
            raise _SymbolError(
                f'"{core}" is not one segment',
                "Put spaces between its segments, or give its features in a chart passed "
                "with --features.",
            )
        if set_off:
            self._spaced_chunks[chunk] = symbols
        return symbols

    def _is_mark(self, symbol: str) -> bool:
        return symbol in self._mark_units

    def _check(self, symbol: str) -> None:
        if self.identify(symbol) is None:
            raise _SymbolError(*units.explain(symbol))
        if "?" in symbol and not self.question_is_glottal and symbol not in self.chart:
            raise _SymbolError(
                '"?" may be a glottal stop or a lost symbol',
                'Excel writes "?" for IPA unless you save as "CSV UTF-8" or .xlsx. If it is a '
                'glottal stop, type ʔ, or put segments = "?" in the grammar.',
            )

    def _prosody(self, morphs: Sequence[Sequence[str]]) -> Transcription:
        """Move each stress mark and step to the next vowel, and each tone to the last one."""
        word: list[str] = []
        ends, dots, stresses = [0], [], []
        moved: dict[tuple[int, bool], int] = {}
        lead, typed_at, vowel = "", 0, -1
        for morph in morphs:
            for symbol in morph:
                at = len(word)
                if symbol not in self._mark_units:
                    word.append(symbol)
                    if self.sound(symbol).is_vowel:
                        vowel = at
                        if lead:
                            word[at], moved[at, True], lead = lead + symbol, at - typed_at, ""
                elif symbol in ".‖":
                    dots.append(at)
                elif symbol in ipa.STRESS_MARKS + ipa.STEPS or (
                    symbol in ipa.WORD_ACCENTS and (self.word_accents or not word)
                ):
                    if any(symbol in kind and set(lead) & set(kind) for kind in _LEAD_KINDS):
                        raise _stray(symbol)
                    if symbol not in ipa.STEPS:
                        stresses.append(at)
                    lead, typed_at = lead + symbol, at
                elif symbol[0] in _TONES:
                    distance = at - vowel - 1
                    again = moved.setdefault((vowel, False), distance) != distance
                    if vowel < 0 or (again and not self.legacy):
                        raise _stray(symbol)
                    word[vowel] += symbol
            ends.append(len(word))
        if lead == "ꜜ" and vowel >= 0:
            word[vowel] += lead
        elif lead:
            raise _stray(lead)
        for at, _ in moved:
            self._check_marks(word[at])
        parts = tuple([tuple(word[start:end]) for start, end in pairwise(ends)])
        return Transcription(parts, tuple(dots), tuple(stresses), tuple(moved.items()))

    def _check_marks(self, symbol: str) -> None:
        if self.identify(symbol) is None and self.digits == "stress" and symbol[-1] in DIGITS:
            raise _SymbolError(
                f'"{symbol}" is no level of stress',
                "Use 1 for primary stress, 2 for secondary and 0 for none, or say --digits tone.",
            )
        self._check(symbol)

    def _is_syllabic(self, symbol: str) -> bool:
        for feature, value in self.chart.get(self.identify(symbol) or "", {}).items():
            if standard_name(feature) == "syllabic":
                return value > 0
        values = self.features_of(symbol)
        return values is not None and values["syllabic"] > 0

    @cached_property
    def _charted(self) -> dict[str | None, str]:
        return {name: symbol for symbol in self.chart if (name := self.as_ipa(symbol))}

    @cached_property
    def _joined(self) -> frozenset[str]:
        return frozenset(self.joined)

    @cached_property
    def _longest(self) -> int:
        """The most letters in one symbol, or 0 if none has more than one."""
        symbols = (*self.chart, *self.digraphs, *self.joined)
        sizes = [len(units.split(symbol.replace(ipa.TIE, ""))) for symbol in symbols]
        return max((size for size in sizes if size > 1), default=0)

    @cached_property
    def _boundary(self) -> re.Pattern[str]:
        taken = "".join(self.chart)
        marks = "".join(mark for mark in units.BOUNDARIES if mark == "-" or mark not in taken)
        return re.compile(f"[{re.escape(marks)}]")

    @cached_property
    def _synonyms(self) -> dict[str, str]:
        taken = "".join(self.chart)
        table = {arrow: step for arrow, step in _ARROWS.items() if chr(arrow) not in taken}
        if self.apostrophe_is_stress:
            table |= str.maketrans(units.APOSTROPHES, "ˈˈ")
        if not (self.undertie_is_tie or self.legacy):
            table |= str.maketrans("‿", units.LINK)
        return {chr(typed): chr(usual) for typed, usual in table.items()}

    @cached_property
    def _mark_units(self) -> frozenset[str]:
        marks = units.PROSODY + DIGITS if self.digits else units.PROSODY
        glottalised = [f"{mark}ˀ" for mark in marks if mark in _TONES]
        return frozenset([*marks, *glottalised]).difference(self.chart)

    @cached_property
    def _marks(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self._mark_units, reverse=True))))

    @cached_property
    def _edges(self) -> re.Pattern[str]:
        return re.compile(f"^(?:{self._marks.pattern})+|(?:{self._marks.pattern})+$")

    @cached_property
    def _names(self) -> dict[str, str | None]:
        return {}

    @cached_property
    def _sounds(self) -> dict[str, Sound]:
        return {}

    @cached_property
    def _morphs(self) -> dict[str, tuple[str, ...]]:
        return {}

    @cached_property
    def _spaced_chunks(self) -> dict[str, list[str]]:
        return {}


class _SymbolError(Exception):
    """A fault and its remedy, raised where the whole form is not at hand."""


def _stray(mark: str) -> _SymbolError:
    return _SymbolError(
        f'no vowel to carry "{mark}"',
        "Put stress before its syllable, and tone after it. Mark a syllabic consonant, as in m̩.",
    )
