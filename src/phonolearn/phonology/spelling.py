"""Splitting transcriptions into segments, the way that one file spells them.

`infer_spelling` settles, once for all of a file's forms, the marks that can be read in two ways.
`Spelling.read` then splits a form, and `Spelling.identify` says which segment a symbol is.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from phonolearn.errors import InputError, some, warn
from phonolearn.phonology import ipa
from phonolearn.phonology.features import standard_name

# Segment → feature → 1, -1 or 0. A feature left out keeps its built-in value, if it has one.
Chart = dict[str, dict[str, int]]

ZERO = "∅"
_ZEROS = (ZERO, "Ø", "0")
_BOUNDARIES = "-‐‑–—=+"
_APOSTROPHES = "'’"
_TONE_LETTERS = ipa.TONE_LETTERS + "¹²³⁴⁵"
_PROSODY = ipa.STRESS_MARKS + _TONE_LETTERS + "."
_TIES = ipa.TIE + "\u035c‿"
_COMBINING = "\u0300-\u035b\u035d-\u0360\u0362-\u036f\u1dc0-\u1dff"
_MARK = f"[{_COMBINING}˞ʲʸʷˠˤˁˡʰʱʻʼˀˑː:·∶꞉˳{_APOSTROPHES}]"
_UNIT = re.compile(f"[{_PROSODY}]|(?:[ⁿᵐᵑᶮ]|^[ʰˀ])?.{_MARK}*(?:[{_TIES}]{_MARK}*.{_MARK}*)*", re.S)
_HAS_PROSODY = re.compile(f"[{_PROSODY}]")
_CHART_REMEDY = "Correct it, or give its features in a chart passed with --features."


class Transcription(NamedTuple):
    """A form's symbols, morph by morph, and how many of them precede each `.` and stress mark."""

    morphs: tuple[tuple[str, ...], ...]
    dots: tuple[int, ...] = ()
    stresses: tuple[int, ...] = ()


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
    question_is_glottal: bool = True

    def identify(self, symbol: str) -> str | None:
        """Return the name that all spellings of this segment share, or None if it is unknown."""
        composed = unicodedata.normalize("NFC", symbol)
        if composed in self.chart:
            return composed
        name = self.as_ipa(symbol)
        return self._charted.get(name, name) if name else None

    def as_ipa(self, symbol: str) -> str | None:
        return ipa.canonical(symbol, macron_is_tone=self.macron_is_tone)

    def read(self, form: str) -> Transcription:
        """Split a form into morphs and segments. Stress and tone marks join their vowel."""
        text = _unwrapped(form, self.chart)
        if self.apostrophe_is_stress:
            text = re.sub(f"[{_APOSTROPHES}]", "ˈ", text)
        try:
            morphs = tuple([self._morph(part) for part in self._boundary.split(text)])
            return self._prosody(morphs) if _HAS_PROSODY.search(text) else Transcription(morphs)
        except _SymbolError as error:
            raise InputError(f'{error.args[0]} in "{form}".\n{error.args[1]}') from None

    def scan(self, text: str) -> list[str]:
        """Split text that has no spaces into symbols, longest first, known or not."""
        units: list[str] = _UNIT.findall(text)
        if not self._longest:
            return units
        symbols, start = [], 0
        while start < len(units):
            size = self._match(units, start)
            symbols.append("".join(units[start : start + size]))
            start += size
        return symbols

    def _match(self, units: list[str], start: int) -> int:
        for size in range(min(self._longest, len(units) - start), 1, -1):
            name = self.identify("".join(units[start : start + size]))
            if name and (name in self.chart or _bare(name) in self.digraphs):
                return size
        return 1

    def _morph(self, text: str) -> tuple[str, ...]:
        if text not in self._morphs:
            chunks = text.split()
            if len(chunks) == 1 and chunks[0] in _ZEROS and chunks[0] not in self.chart:
                chunks = []
            self._morphs[text] = tuple(
                symbol for chunk in chunks for symbol in self._chunk(chunk, len(chunks) > 1)
            )
        return self._morphs[text]

    def _chunk(self, chunk: str, set_off: bool) -> list[str]:
        """Read the text between two spaces or boundaries."""
        if chunk in self._known:
            return [chunk]
        core = chunk.strip(_PROSODY) if chunk not in self.chart else chunk
        if core and (set_off or self.spaced) and self.identify(core):
            before, _, after = chunk.partition(core)
            symbols = [*before, core, *after]
        else:
            symbols = self.scan(chunk)
            if set_off and self.spaced and len(self.scan(core)) > 1:
                raise _SymbolError(
                    f'"{core}" is not one segment',
                    "Put spaces between its segments, or give its features in a chart passed "
                    "with --features.",
                )
        for symbol in symbols:
            if symbol not in self._known and symbol not in _PROSODY:
                self._check(symbol)
                self._known.add(symbol)
        return symbols

    def _check(self, symbol: str) -> None:
        if self.identify(symbol) is None:
            code = f" (U+{ord(symbol):04X})" if len(symbol) == 1 and not symbol.isascii() else ""
            raise _SymbolError(f'unknown symbol "{symbol}"{code}', _CHART_REMEDY)
        if "?" in symbol and not self.question_is_glottal and symbol not in self.chart:
            raise _SymbolError(
                '"?" may be a glottal stop or a lost symbol',
                'Excel writes "?" for IPA unless you save as "CSV UTF-8" or .xlsx. If it is a '
                'glottal stop, type ʔ, or put segments = "?" in the grammar.',
            )

    def _prosody(self, morphs: Sequence[Sequence[str]]) -> Transcription:
        """Move each stress mark to the next vowel, and each tone letter to the last one."""
        result: list[list[str]] = [[] for _ in morphs]
        dots, stresses, stress, nucleus = [], [], "", None
        for done, morph in zip(result, morphs, strict=True):
            for symbol in morph:
                if symbol in self.chart or symbol not in _PROSODY:
                    if self._is_syllabic(symbol):
                        symbol, stress, nucleus = stress + symbol, "", (done, len(done))
                    done.append(symbol)
                elif symbol == ".":
                    dots.append(sum(map(len, result)))
                elif symbol in ipa.STRESS_MARKS and not stress:
                    stress = symbol
                    stresses.append(sum(map(len, result)))
                elif symbol in _TONE_LETTERS and nucleus:
                    nucleus[0][nucleus[1]] += symbol
                else:
                    raise _stray(symbol)
        if stress:
            raise _stray(stress)
        for symbol in (symbol for done in result for symbol in done):
            self._check(symbol)
        return Transcription(tuple(map(tuple, result)), tuple(dots), tuple(stresses))

    def _is_syllabic(self, symbol: str) -> bool:
        for feature, value in self.chart.get(self.identify(symbol) or "", {}).items():
            if standard_name(feature) == "syllabic":
                return value > 0
        return _is_vowel(symbol)

    @cached_property
    def _charted(self) -> dict[str, str]:
        return {name: symbol for symbol in self.chart if (name := self.as_ipa(symbol))}

    @cached_property
    def _longest(self) -> int:
        """The most letters in one symbol, or 0 if none has more than one."""
        sizes = [len(_UNIT.findall(s.replace(ipa.TIE, ""))) for s in (*self.chart, *self.digraphs)]
        return max((size for size in sizes if size > 1), default=0)

    @cached_property
    def _boundary(self) -> re.Pattern[str]:
        taken = "".join(self.chart)
        marks = "".join(mark for mark in _BOUNDARIES if mark == "-" or mark not in taken)
        return re.compile(f"[{re.escape(marks)}]")

    @cached_property
    def _morphs(self) -> dict[str, tuple[str, ...]]:
        return {}

    @cached_property
    def _known(self) -> set[str]:
        return set()


class _SymbolError(Exception):
    """A fault and its remedy, raised where the whole form is not at hand."""


def _stray(mark: str) -> _SymbolError:
    return _SymbolError(
        f'no vowel to carry "{mark}"',
        "Put a stress mark before its syllable, and tone letters after it.",
    )


def _unwrapped(form: str, chart: Chart) -> str:
    """Remove the slashes or brackets that linguists put around a form."""
    text = form.strip()
    wrapped = len(text) > 1 and text[0] + text[-1] in ("//", "[]") and text[0] not in chart
    return text[1:-1] if wrapped else text


def _bare(name: str) -> str:
    """Return a canonical name without its diacritics."""
    return re.sub(f"{_MARK}|[{_PROSODY}]", "", name)


def _is_vowel(symbol: str) -> bool:
    name = ipa.canonical(symbol)
    return name is not None and ipa.features_of(name)["syllabic"] > 0


def infer_spelling(forms: Sequence[str], chart: Chart, declared: Iterable[str] = ()) -> Spelling:
    """Work out a file's conventions from its forms, and warn of each guess.

    `declared` are segments that the user has named one by one, in the grammar.
    """
    declared = list(declared)
    text = "\n".join(forms)
    marks = set(unicodedata.normalize("NFD", "".join(set(text))))
    free = marks - set(unicodedata.normalize("NFD", "".join(chart)))
    inner_space = re.compile(f"[^\\s{re.escape(_BOUNDARIES)}]\\s+[^\\s{re.escape(_BOUNDARIES)}]")
    spaced = 2 * sum(inner_space.search(form) is not None for form in forms) > len(forms)

    apostrophe_is_stress = bool(free & set(_APOSTROPHES)) and _apostrophes_mark_stress(forms)
    macron_is_tone = bool(marks & set("\u0300\u0302\u030b\u030f"))
    if ipa.MACRON in free and not macron_is_tone:
        warn("A macron is read as length: ā is aː. If it marks mid tone, write ˧ after the vowel.")
    if "y" in free and "j" not in marks and "\u030c" in free:
        warn('"y" is read as the IPA front rounded vowel. If it is the glide, write "j".')

    whole = [chunk for chunk in {*text.split()} if spaced] + declared
    digraphs = {_bare(name) for chunk in whole if (name := _untied(chunk))}
    if not spaced and not marks & set(_TIES + "\u030cʦʣʧʤʨʥ"):
        digraphs |= _affricates(text, skip=digraphs, chart=chart)
    return Spelling(
        chart=chart,
        digraphs=tuple(sorted(digraphs)),
        spaced=spaced,
        apostrophe_is_stress=apostrophe_is_stress,
        macron_is_tone=macron_is_tone,
        acute_is_stress=not (apostrophe_is_stress or marks & set(ipa.STRESS_MARKS)),
        question_is_glottal="?" in declared or text != _as_windows_text(text),
    )


def _as_windows_text(text: str) -> str:
    return text.encode("cp1252", "replace").decode("cp1252")


def _untied(chunk: str) -> str | None:
    """Return the canonical name of a chunk that is one segment of several untied letters."""
    name = ipa.canonical(chunk)
    return name if name and ipa.TIE in name and len(_UNIT.findall(chunk)) > 1 else None


def _affricates(text: str, skip: set[str], chart: Chart) -> set[str]:
    """Guess the affricates of a file that has neither spaces nor tie bars."""
    joined: list[str] = []
    apart: list[str] = []
    for pair in ("tʃ", "dʒ", "tɕ", "dʑ", "ʈʂ", "ɖʐ", "ts", "dz"):
        if pair in text and pair not in chart and ipa.TIE.join(pair) not in skip:
            # ts and dz are as often clusters, but seldom at the start of a word.
            single = pair not in ("ts", "dz") or re.search(f"^[ˈˌ'/[]?{pair}", text, re.M)
            (joined if single else apart).append(pair)
    if joined:
        warn(f"Read as one segment each: {some(joined)}. Space the segments to say otherwise.")
    if apart:
        warn(f"Read as two segments each: {some(apart)}. Write a tie bar (t͡s) for an affricate.")
    return {ipa.TIE.join(pair) for pair in joined}


def _apostrophes_mark_stress(forms: Sequence[str]) -> bool:
    """Tell stress from glottalisation by where the apostrophes stand."""
    as_stress = as_glottal = None
    for form in forms:
        text = unicodedata.normalize("NFC", form).strip("/[] ")
        for match in re.finditer(f"[{_APOSTROPHES}]", text):
            before = _UNIT.findall(text[: match.start()])
            if not before or before[-1] in f" .{_BOUNDARIES}" or _is_vowel(before[-1]):
                as_stress = form
            elif text[match.end() : match.end() + 1] in f" {_BOUNDARIES}":
                as_glottal = form
    if as_stress and as_glottal:
        raise InputError(
            f'the apostrophe looks like stress in "{as_stress}" but like an ejective in '
            f'"{as_glottal}".\nWrite ˈ for stress, ʼ for an ejective and ʔ for a glottal stop.'
        )
    reading = "stress (ˈ)" if as_stress else "an ejective or glottalised consonant (ʼ)"
    warn(f"An apostrophe is read as {reading}. For anything else, use its IPA symbol.")
    return as_stress is not None
