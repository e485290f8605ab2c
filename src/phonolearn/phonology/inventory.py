"""A language's segments and their features: `Inventory`, made by `build_inventory`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from phonolearn.arrays import Bools, Ints
from phonolearn.errors import InputError, TooLargeError, some, suggest
from phonolearn.phonology import ipa
from phonolearn.phonology.features import (
    FEATURES,
    GEOMETRY,
    dependents,
    node_name,
    plain_name,
    standard_name,
)
from phonolearn.phonology.spelling import Spelling

MAX_SEGMENTS = 500

Form = tuple[int, ...]
"""Segments, by their numbers in an inventory."""


class UnchartedError(InputError):
    """A symbol is missing from a chart that is meant to list them all."""

    def __init__(self, symbol: str) -> None:
        super().__init__(
            f'"{symbol}" is not in the feature chart.\nCorrect it, or add a row for it there.'
        )
        self.symbol = symbol


@dataclass(frozen=True, eq=False)
class Inventory:
    spelling: Spelling
    symbols: tuple[str, ...]
    """Each segment as the user spelt it."""
    features: tuple[str, ...]
    values: NDArray[np.int8]
    """1, -1 or 0 (unspecified), shape (segments, features)."""
    chart_only: bool = False
    """The user's chart replaces the built-in features, rather than amending them."""
    unstressed: Ints | None = None
    """Each segment without its stress, if a plain vowel's symbol is to stand for all its levels."""

    def __len__(self) -> int:
        return len(self.symbols)

    def find(self, symbol: str) -> int | None:
        """Return the number of a segment, however it is spelt, or None if it is not here."""
        return self._numbers.get(self.spelling.identify(symbol))

    def number(self, symbols: Iterable[str]) -> Form:
        """Return the numbers of segments that are all here."""
        return tuple([self._numbers[self.spelling.identify(symbol)] for symbol in symbols])

    def form_of(self, text: str) -> Form | None:
        """Return a word as the user has typed it, or None if it has a segment that is not here."""
        try:
            return self.number(sum(self.spelling.read(text).morphs, ()))
        except (InputError, KeyError):
            return None

    def spell(self, form: Iterable[int], separator: str = " ") -> str:
        """Write a form, with its marks of stress and tone where the user types them."""
        symbols = [self.symbols[segment] for segment in form]
        return separator.join(self.spelling.write(symbols) if self._has_marks else symbols)

    def listed(self, segments: Iterable[int], separator: str = " ") -> str:
        """Write segments by their own symbols, with each mark on its vowel."""
        return separator.join([self.symbols[segment] for segment in segments])

    def column(self, name: str) -> int | None:
        """Return the column of a feature, by the chart's name for it or any usual one."""
        return _column(self._columns, name)

    def node(self, name: str) -> str | None:
        """Return the class node that `name` means, if any: Labial, but not labial or LABIAL."""
        return node_name(name) if name.istitle() or self.column(name) is None else None

    def columns(self, name: str) -> list[int]:
        """Return the column of a feature, or those of all the features under a class node."""
        node = self.node(name)
        if node == "Root":
            return list(range(len(self.features)))
        found = [self.column(feature) for feature in (dependents(node) if node else [name])]
        if all(column is None for column in found):
            source = "The chart has" if self.chart_only else "The features are"
            hint = suggest(name, [*self.features, *GEOMETRY])
            raise InputError(
                f'unknown feature "{name}".{hint or f" {source}: {some(self.features, 30)}."}'
            )
        return [column for column in found if column is not None]

    def bearers(self, name: str) -> Bools:
        """Return which segments have a class node, or a value for a feature."""
        node, values = self.node(name), self.values[:, self.columns(name)]
        if node in ("Labial", "Coronal", "Dorsal") and self.column(node) is not None:
            return self.plus(node)
        if node in ("Place", "Tone", "Offglide"):
            return np.asarray((values > 0).any(axis=1))
        return np.asarray((values != 0).any(axis=1))

    def plus(self, feature: str) -> Bools:
        """Return which segments are plus for a feature: none, if the chart lacks it."""
        column = self.column(feature)
        return np.zeros(len(self), bool) if column is None else self.values[:, column] > 0

    @property
    def accent(self) -> str:
        """The feature that marks stress or high tone here, if any does."""
        return next((name for name in ("stress", "hightone") if self.plus(name).any()), "")

    def with_unaccented(self) -> "Inventory":
        """Add each accented vowel's plain twin, which may be underlying."""
        marked = compress(self.symbols, self.plus(self.accent))
        return self if self.chart_only else self.extended(map(self.spelling.unaccented, marked))

    def unaccented(self) -> dict[int, int]:
        """Map each accented segment to any that differs from it only in accent."""
        if not self.accent:
            return {}
        rest, marked = (
            np.delete(self.values, self.columns("Accent"), axis=1),
            self.plus(self.accent),
        )
        plain = {rest[s].tobytes(): s for s in np.flatnonzero(~marked).tolist()[::-1]}
        keys = {s: rest[s].tobytes() for s in np.flatnonzero(marked).tolist()}
        return {s: plain[key] for s, key in keys.items() if key in plain}

    @cached_property
    def same(self) -> Bools:
        """Which pairs count as one segment: each with itself, or with its `unstressed` twins."""
        plain = np.arange(len(self)) if self.unstressed is None else self.unstressed
        return np.asarray(plain[:, None] == plain)

    @cached_property
    def distances(self) -> NDArray[np.float64]:
        """Features that differ, for each pair; unspecified against specified counts a half."""
        return np.array([np.abs(self.values - row).sum(axis=1) / 2 for row in self.values])

    def extended(self, symbols: Iterable[str]) -> "Inventory":
        """Return the inventory with any new segments among `symbols` added at its end."""
        new: dict[str, str] = {}
        for symbol in symbols:
            name = self.spelling.identify(symbol)
            if name is None:
                raise InputError(
                    f'unknown symbol "{symbol}".\n'
                    "Correct it, or give its features in a chart passed with --features."
                )
            if self.chart_only and name not in self.spelling.chart:
                raise UnchartedError(symbol)
            if name not in self._numbers:
                new.setdefault(name, symbol)
        if len(self) + len(new) > MAX_SEGMENTS:
            raise TooLargeError(
                f"there are {len(self) + len(new):,} different segments, and the limit is "
                f"{MAX_SEGMENTS}.\nCheck that the forms are transcriptions."
            )
        # Sorting makes the numbers, and so every tie-break, independent of the order of rows.
        names = sorted(new)
        rows = np.array([self._row(name) for name in names], np.int8)
        return replace(
            self,
            symbols=(*self.symbols, *(new[name] for name in names)),
            values=np.vstack([self.values, rows.reshape(-1, len(self.features))]),
        )

    def _row(self, name: str) -> list[int]:
        row = [0] * len(self.features)
        built_in = None if self.chart_only else self.spelling.features_of(name)
        given = self.spelling.chart.get(name, {})
        if built_in:
            built_in = dict.fromkeys(_named_tones(self.spelling, self.features), -1) | built_in
            row = [built_in.get(feature, 0) for feature in self.features]
        elif not self.chart_only:
            # What an ordinary letter does not show (stress, length, tone), this one lacks too.
            plain = [ipa.features_of(letter) for letter in "aiumtslkh"]
            row = [-all(values.get(feature) == -1 for values in plain) for feature in self.features]
        for feature, value in given.items():
            row[self.columns(feature.lower())[0]] = value
        return row

    def remarks(self, first_new: int = 0) -> Iterator[str]:
        """Yield what the user should know of the features, for the segments from `first_new` on."""
        chart = self.spelling.chart
        unlisted = sorted(one for one in self.symbols if self.spelling.identify(one) not in chart)
        if chart and unlisted and not first_new:
            yield f"Not in the chart, so given built-in features: {some(unlisted, 40)}."
        if self.chart_only and not first_new and not self.plus("syllabic").any():
            yield "Nothing in the chart is +syllabic, so nothing is V, and a word is one syllable."
        alike = defaultdict(list)
        for segment, row in enumerate(self.values):
            alike[row.tobytes()].append(segment)
        for twins in alike.values():
            if len(twins) > 1 and twins[-1] >= first_new:
                yield (
                    f"{self.listed(twins, ' and ')} have the same features, so no feature tells "
                    "them apart. Spell them alike, or distinguish them in a chart (--features)."
                )

    @cached_property
    def _has_marks(self) -> bool:
        return any(sound.lead or sound.tail for sound in map(self.spelling.sound, self.symbols))

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {self.spelling.identify(symbol): i for i, symbol in enumerate(self.symbols)}

    @cached_property
    def _columns(self) -> dict[str, int]:
        return _index(self.features)


def _named_tones(spelling: Spelling, features: Iterable[str]) -> list[str]:
    """Return those features that stand for a tone which the file names by a number."""
    if spelling.digits != "name":
        return []
    return sorted({name for name in features if re.match(r"tone\d", name)})


def _index(features: Sequence[str]) -> dict[str, int]:
    usual = {standard_name(name): i for i, name in enumerate(features)}
    return usual | {plain_name(name): i for i, name in enumerate(features)}


def _column(index: dict[str, int], name: str) -> int | None:
    return index.get(plain_name(name), index.get(standard_name(name)))


def build_inventory(spelling: Spelling, symbols: Sequence[str]) -> Inventory:
    """Give features to the symbols, each of which keeps the first of its spellings.

    A chart that lists every segment replaces the built-in features; a shorter one amends them.
    """
    chart = spelling.chart
    names = {spelling.identify(symbol): symbol for symbol in symbols}
    unlisted = [symbol for name, symbol in names.items() if name not in chart]
    foreign = [name for name in names if name in chart and not ipa.canonical(name)]
    # Among ARPAbet symbols, a stray "k" is a slip and not IPA.
    chart_only = bool(chart) and (not unlisted or len(foreign) > len(unlisted))

    features = list(dict.fromkeys(feature for row in chart.values() for feature in row))
    if not chart_only:
        given = _index(features)
        built_in = _index(FEATURES)
        # A chart may have both ATR and tense, which are otherwise one feature.
        features = [*FEATURES] + [
            name
            for name in features
            if plain_name(name) not in built_in
            and (
                standard_name(name) not in built_in or features[given[standard_name(name)]] != name
            )
        ]
        own = (spelling.features_of(name) or {} for name in names if name)
        tones = _named_tones(spelling, chain.from_iterable(own))
        features += [tone for tone in tones if tone not in features]
    empty = np.zeros((0, len(features)), np.int8)
    return Inventory(spelling, (), tuple(features), empty, chart_only).extended(symbols)
