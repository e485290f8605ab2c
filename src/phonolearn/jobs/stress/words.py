"""Stressed words as users type them, divided into syllables: `read_stressed`.

Where the marks do not show how a word divides, there is a division for each way, and the one that
explains the stresses best is kept.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from phonolearn.arrays import Ragged
from phonolearn.data.reading import Reading
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError, TooLargeError, suggest
from phonolearn.formats.charts import read_chart
from phonolearn.formats.entries import Entries
from phonolearn.formats.items import read_word_list
from phonolearn.formats.layout.headings import Role
from phonolearn.formats.mappings import schematic_chart
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.formats.transcriptions import spelling_of, transcribe
from phonolearn.jobs.stress.marks import retyped
from phonolearn.jobs.stress.rules import Contour
from phonolearn.monitor import Monitor
from phonolearn.notation.tree import Feature, Segment, Symbols
from phonolearn.phonology import ipa
from phonolearn.phonology.inventory import Form, Inventory
from phonolearn.phonology.spelling import Chart
from phonolearn.phonology.stress import at_each_level, stress_blind, stress_levels, unstressed

MAX_SYLLABLES = 40
STRESSING = Grammar({}, GenRules(stress=True))
Onsets = tuple[tuple[Segment, ...], ...] | None
_SINGLE: Onsets = ((Segment((Feature("C"),)),),)


@dataclass(frozen=True, eq=False)
class DividedWords:
    """Distinct words, and one way of dividing them into syllables."""

    inventory: Inventory
    """It has each vowel at every level of stress."""
    forms: list[Form]
    counts: list[float]
    onsets: Onsets = None
    joined: tuple[str, ...] = ()
    """Runs of vowels that are read as one."""
    cost: float = 0.0

    @cached_property
    def plain(self) -> list[Form]:
        return unstressed(self.forms, self.inventory)

    @cached_property
    def shares(self) -> list[float]:
        """Each form's part of its word's tokens."""
        totals: defaultdict[Form, float] = defaultdict(float)
        for plain, count in zip(self.plain, self.counts, strict=True):
            totals[plain] += count
        return [count / totals[plain] for plain, count in zip(self.plain, self.counts, strict=True)]

    def sample(self, most: int) -> "DividedWords":
        """Return about so many of the words, with all their variants."""
        step = -(-len(distinct := list(dict.fromkeys(self.plain))) // most)
        kept = set(distinct[::step])
        return self._only([row for row, plain in enumerate(self.plain) if plain in kept])

    def without(self, exceptions: Sequence[str]) -> "DividedWords":
        """A word that is typed with no stress stands for all its variants."""
        if not exceptions:
            return self
        spell, aside = self.inventory.spell, set()
        for text in exceptions:
            form = self.inventory.form_of(text.strip("[] "))
            own = {
                i for i, pair in enumerate(zip(self.forms, self.plain, strict=True)) if form in pair
            }
            if not own:
                raise InputError(
                    f'--exception has "{text}", which is not one of the words.'
                    f"{suggest(text, (spell(one, '') for one in self.forms))}\n"
                    f"Give its form, as in {spell(self.forms[-1], '')}."
                )
            aside |= own
        rest = self._only([row for row in range(len(self.forms)) if row not in aside])
        if not any(contour[1:] and 1 in contour for contour in rest.contours):
            raise InputError("--exception leaves no word of two syllables to learn from.")
        return rest

    def _only(self, rows: Sequence[int]) -> "DividedWords":
        forms, counts = [self.forms[row] for row in rows], [self.counts[row] for row in rows]
        return replace(self, forms=forms, counts=counts) if len(rows) < len(self.forms) else self

    @cached_property
    def contours(self) -> list[Contour]:
        levels, vowel = stress_levels(self.inventory).tolist(), self._is_vowel
        return [tuple([levels[s] for s in form if vowel[s]]) for form in self.forms]

    @cached_property
    def starts(self) -> list[list[int]]:
        """Where each syllable of each word begins."""
        words = Ragged.of(self.forms)
        syllabifier = Grammar({}, onsets=self.onsets).syllabifier(stress_blind(self.inventory))
        breaks = Ragged(syllabifier.breaks(words.values, words.owner) * 1, words.starts)
        return [[0, *(at for at, mark in enumerate(own) if mark)] for own in breaks.tuples()]

    @cached_property
    def rhymes(self) -> tuple[list[Form], Ragged]:
        """The distinct rhymes, and which each word has."""
        numbers: dict[Form, int] = {}
        rows, vowel = [], self._is_vowel
        for form, starts in zip(self.plain, self.starts, strict=True):
            nuclei = [at for at, segment in enumerate(form) if vowel[segment]]
            spans = zip(nuclei, [*starts[1:], len(form)], strict=False)
            rows.append([numbers.setdefault(form[a:b], len(numbers)) for a, b in spans])
        return list(numbers), Ragged.of(rows)

    @cached_property
    def _is_vowel(self) -> list[bool]:
        return list(self.inventory.plus("syllabic"))


def divisions(
    words: DividedWords, marked: Sequence[Sequence[int]] = ()
) -> tuple[list[DividedWords], int]:
    """Return the words under each list of onsets that fits the `marked` breaks as well as any.

    Also returns how many words have a mark that those put elsewhere.
    """
    symbols, vowel = words.inventory.symbols, words.inventory.plus("syllabic")

    def onset(form: Form, at: int) -> Form:
        return form[at : next((i for i in range(at, len(form)) if vowel[form[i]]), at)]

    pairs = zip(words.forms, marked, strict=False)
    clusters = sorted(
        {own for form, marks in pairs for at in marks if (own := onset(form, at))[1:]}
    )
    listed = tuple(tuple(Segment((Symbols((symbols[s],)),)) for s in own) for own in clusters)
    usual = Grammar({}).usual_onsets(words.inventory)
    options = [(None, 0.0), (_SINGLE, 0.5)]
    options += [(usual + listed, 1.0), (usual[:1] + listed, 1.0)] * bool(listed)
    found: dict[str, tuple[int, DividedWords]] = {}
    for onsets, cost in options:
        one = replace(words, onsets=onsets, cost=words.cost + cost)
        breaks = zip(marked, one.starts, strict=False)
        found.setdefault(str(one.starts), (sum(not set(a) <= set(b) for a, b in breaks), one))
    fewest = min(wrong for wrong, _ in found.values())
    return [one for wrong, one in found.values() if wrong == fewest], fewest


class _Unheard(Monitor):
    """For a reading that may not be the one kept."""

    def note(self, message: str) -> None:
        pass


def read_stressed(
    reader: Reader, source: Source, features: Source | None
) -> list[tuple[DividedWords, list[str]]]:
    """Return each division, with the notes that are due if it is kept."""
    chart = read_chart(reader, features)
    entries = read_word_list(reader, source, "the words", chart, retyped=partial(retyped, reader))
    chart = chart or schematic_chart(entries.forms, length=True)
    text = unicodedata.normalize("NFD", "".join(entries.forms))
    # Here accents and digits can only be meant as stress, unless something else marks it.
    if not re.search("[ˈˌ'’]", text):
        has_digits = reader.acute is None and reader.digits != "tone" and re.search("[1-3]", text)
        if has_digits:
            reader = replace(reader, digits="stress")
        elif ipa.ACUTE in text or ipa.GRAVE in text:
            reader = replace(reader, acute=reader.acute or "stress")

    first = _Typed(reader, entries, chart)
    certain, possible = first.runs_of_vowels()
    readings = [_Typed(reader, entries, chart, certain)] if certain else [first]
    doubled = tuple(run for run in possible if run[0] == run[-1])
    more = filter(None, dict.fromkeys([doubled, possible]))
    readings += [_Typed(reader, entries, chart, certain + joined) for joined in more]
    return [pair for number, one in enumerate(readings) for pair in one.divided(0.5 * number)]


def check_syllable_counts(entries: Entries, forms: Sequence[Form], inventory: Inventory) -> None:
    vowel = inventory.plus("syllabic").tolist()
    for row, form in enumerate(forms):
        if len(form) > MAX_SYLLABLES and sum(vowel[segment] for segment in form) > MAX_SYLLABLES:
            raise TooLargeError(
                f"{entries.place(row, Role.FORM)}: the word has over {MAX_SYLLABLES} syllables, "
                "which is the limit.\nGive each word its own row."
            )


class _Typed:
    """The words, with some runs of vowels read as one segment each."""

    def __init__(
        self, reader: Reader, entries: Entries, chart: Chart, joined: tuple[str, ...] = ()
    ) -> None:
        self._reader = reader = replace(reader, monitor=_Unheard(), reading=Reading())
        self._joined = joined
        spelling, _ = spelling_of(reader, [entries], chart, joined)
        inventory, [self._column] = transcribe(reader, spelling, [entries], stressing=STRESSING)
        self._inventory = inventory
        self._forms = [sum(own, ()) for own in self._column.morphs(inventory)]
        check_syllable_counts(self._column.entries, self._forms, inventory)

    def runs_of_vowels(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return those that the dots show to be one syllable, and those that might be."""
        inventory, levels = self._inventory, stress_levels(self._inventory)
        vowel, high = inventory.plus("syllabic").tolist(), inventory.plus("high")
        plain = at_each_level(inventory)[:, 0].tolist()
        breaks, by_digit = self._column.marked_breaks, inventory.spelling.digits == "stress"
        certain, possible, apart = set(), set(), set()
        for form, (dots, _) in zip(self._forms, breaks, strict=True):
            for at, (one, other) in enumerate(pairwise(form), 1):
                if vowel[one] and vowel[other]:
                    run = inventory.listed((plain[one], plain[other]), "").replace("0", "")
                    if dots and at not in dots:
                        certain.add(run)
                    elif dots or levels[one if by_digit else other]:
                        apart.add(run)
                    elif plain[one] == plain[other] or (high[other] and not high[one]):
                        possible.add(run)
        # New words may double a vowel that these do not.
        if any(run[0] == run[-1] for run in possible):
            short = {inventory.symbols[plain[s]] for s in np.flatnonzero(vowel).tolist()}
            possible |= {2 * one for one in short if len(one) == 1}
        readable = inventory.spelling.identify
        return (
            tuple(sorted(filter(readable, certain))),
            tuple(sorted(filter(readable, possible - apart - certain))),
        )

    def divided(self, cost: float) -> Iterator[tuple[DividedWords, list[str]]]:
        entries, levels = self._column.entries, stress_levels(self._inventory)
        vowel, notes = self._inventory.plus("syllabic"), self._reader.reading.notes
        counts: defaultdict[Form, float] = defaultdict(float)
        marks: dict[Form, set[int]] = {}
        unmarked = []
        rows = zip(self._forms, entries.counts(), self._column.marked_breaks, strict=True)
        for row, (form, count, (dots, stresses)) in enumerate(rows):
            nuclei = np.flatnonzero(vowel[list(form)]).tolist()
            if levels[list(form)].any():
                counts[form] += count
                # A stress mark that stands on its vowel says nothing of the onset.
                own = {*dots, *(at for at in stresses if at not in nuclei)}
                marks.setdefault(form, set()).update(a for a in own if nuclei[0] < a <= nuclei[-1])
            elif nuclei[1:]:
                unmarked.append(row)
        if not any(vowel[list(form)].sum() > 1 and 1 in levels[list(form)] for form in counts):
            raise InputError(
                f"{entries.name} has no word of two or more syllables with a mark of main stress.\n"
                "Mark stress as in ˈpataˌka, 'pataka, pátakà or pa1taka2."
            )
        if unmarked:
            notes.append(f"With no stress mark, and so left out: row {entries.rows(unmarked)}.")
        if self._joined:
            notes.append(f"Read as one syllable each: {', '.join(self._joined)}.")
        forms = sorted(counts, key=lambda form: (len(form), form))
        words = DividedWords(
            self._inventory, forms, [counts[f] for f in forms], None, self._joined, cost
        )
        found, misplaced = divisions(words, [sorted(marks[form]) for form in forms])
        if misplaced:
            notes.append(
                f"No one list of onsets gives all the syllable breaks: {misplaced:,} of the words "
                "are divided otherwise than as typed."
            )
        yield from ((one, notes) for one in found)
