"""The cursor under every parser of the notation, which reads classes and contexts: `Scanner`."""

import re
from typing import NoReturn

from rich.cells import cell_len

from phonolearn.errors import InputError
from phonolearn.notation.tree import (
    RESERVED,
    VARIABLES,
    Context,
    Feature,
    Mark,
    Segment,
    Symbols,
    Term,
)
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.spelling import Spelling

MAX_LENGTH = 100_000

_VALUE = rf"(?:[+-]?(?:[αβγδ]|(?:{'|'.join(VARIABLES)})\s)|[+0-])(?=\s*[^\W\d])"
_NAME = r"[^\[\]{},^()]{0,60}?[^\s\[\]{},^()]"
# A name may have spaces in it (spread glottis), so only a comma or a new value ends it.
TERM = re.compile(rf"({_VALUE})?\s*({_NAME})(?=\s*[,\]^]|\s+{_VALUE}|\s*$|\s*[\[{{()])")
_SYMBOLS = re.compile(f"(?:(?!ˈ[σ(])[^{RESERVED}]){{1,40}}")
TIER = re.compile(r"(?<=\s)on\s+(?=\S)")
SLOPE = re.compile(r"(?<=\s)if\s+(rise|fall)")
DOMAIN = re.compile(r"(?<=\s)in\s+(\S{4,}|σ)\s*$")
# Word processors turn a typed minus or three dots into these.
_LOOK_ALIKES = str.maketrans("−–‐‑\u00a0", "---- ")


class NotationError(InputError):
    def __init__(self, text: str, index: int, problem: str) -> None:
        self.index, self.problem = index, problem
        pointer = " " * cell_len(text[:index]) + "^"
        super().__init__(f"column {index + 1}: {problem}\n    {text}\n    {pointer}")


class Scanner:
    """A cursor over one line of notation."""

    def __init__(self, text: str, known: Spelling | Inventory | None = None) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"a line of notation is over {MAX_LENGTH:,} characters. Shorten it.")
        self.text = text.translate(_LOOK_ALIKES)
        self.at = 0
        self.symbols: list[str] = []
        """The segments that the text has named so far."""
        self._inventory = known if isinstance(known, Inventory) else None
        self._spelling = known.spelling if isinstance(known, Inventory) else known or Spelling()
        self._variables: list[tuple[int, Feature]] = []
        self._known = known
        # A chart may use & for a segment.
        self._conjoins = "&" in text and "&" not in self._spelling.chart

    def fail(self, problem: str, at: int | None = None) -> NoReturn:
        raise NotationError(self.text, self.at if at is None else at, problem)

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """Skip spaces, and step over the pattern if it is next."""
        while self.text[self.at : self.at + 1].isspace():
            self.at += 1
        match = re.compile(pattern).match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        return self.take(pattern) or self.fail(f"expected {what}.")

    def finish(self) -> None:
        if not self.take(r"\Z"):
            self.fail(f'"{self.text[self.at]}" does not belong here.')

    def segment(self, *, variables: bool = False) -> Segment | None:
        """Read a class of segments, if one is next."""
        if self.take(r"\["):
            terms = self._terms(variables=variables)
            unless = self._terms(variables=False) if self.take(r"\^") else ()
            self.expect(r"\]", '"]", or a feature such as +voice')
            return Segment(terms, unless)
        if self.take(r"\{"):
            return Segment((self._listed(),))
        start = self.at
        ends = self._conjoins and (self.text[start:][:1] == "&" or DOMAIN.match(self.text, start))
        ends = ends or TIER.match(self.text, start) or SLOPE.match(self.text, start)
        run = None if ends else self.take(_SYMBOLS)
        if not run:
            return None
        symbol, *rest = self._spelling.scan(run[0])
        if symbol in ("ˈ", "ˌ") and rest:
            symbol += rest[0]
        self.at = start + len(symbol)
        if symbol in ("C", "V"):
            return Segment((Feature(symbol),))
        if symbol in ("Cː", "Vː", "C:", "V:"):
            return Segment((Feature(symbol[0]), Feature("long", "+")))
        return Segment((Symbols((self._symbol(symbol, start),)),))

    def one_class(self) -> Segment:
        return self.segment() or self.fail("expected a class such as V, [+high], {p,t} or a.")

    def context(self) -> Context:
        start = self.at
        before = self._flat_items()
        self.expect("_+", '"_", which marks the site in a context')
        after = self._flat_items()
        if Mark.WORD in (*before[1:], *after[:-1]):
            self.fail("# can only come first or last.", start)
        return Context(before, after)

    def _flat_items(self) -> tuple[Segment | Mark, ...]:
        items: list[Segment | Mark] = []
        while item := self._mark() or self.segment():
            if item is Mark.SKIP:
                self.fail("a context cannot skip material.", self.at - 1)
            items.append(item)
        return tuple(items)

    def _mark(self) -> Mark | None:
        mark = self.take(r"\.\.\.|…|[#+.]")
        return mark and Mark(mark[0].replace("…", "..."))

    def _terms(self, *, variables: bool) -> tuple[Term, ...]:
        terms: list[Term] = []
        while True:
            if self.take(r"\{"):
                terms.append(self._listed())
            elif match := self.take(TERM):
                feature = self._feature(match, or_segment=True)
                if feature.variable and not variables:
                    self.fail("a variable cannot stand here.", match.start())
                if feature.variable:
                    self._variables.append((match.start(), feature))
                terms.append(feature)
            else:
                return tuple(terms)
            self.take(",")

    def _feature(self, term: re.Match[str], *, or_segment: bool = False) -> Feature:
        value = (term[1] or "").strip()
        for word, letter in VARIABLES.items():
            value = value.replace(word, letter)
        feature = Feature(term[2], value.removeprefix("+") or value)
        bare = or_segment and not value
        if self._inventory is None or (bare and feature.name in ("C", "V")):
            return feature
        try:
            columns = self._inventory.columns(feature.name)
        except InputError as error:
            if not (bare and self._spelling.identify(feature.name)):
                self.fail(str(error), term.start(2))
        else:
            if value in ("+", "-") and self._inventory.column(feature.name) not in columns:
                self.fail(f"{feature.name} is a class node, and takes no + or -.", term.start())
        return feature

    def _listed(self) -> Symbols:
        symbols: list[str] = []
        while not symbols or not self.take(r"\}"):
            symbol = self.expect(r"[^\s,{}]+", 'a segment, or "}"')
            symbols.append(self._symbol(symbol[0], symbol.start()))
            self.take(",")
        return Symbols(tuple(symbols))

    def _symbol(self, symbol: str, at: int) -> str:
        if self._spelling.identify(symbol) is None:
            self.fail(
                f'unknown symbol "{symbol}". Features go in square brackets, as in [+voice]; '
                "a new symbol needs a row in a chart (--features).",
                at,
            )
        self.symbols.append(symbol)
        return symbol
