"""Reading the linear notation: `parse_constraint`, and `Parser` for its parts.

Errors quote the text and point at the column. `docs/notation.md` is the reference.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NoReturn, cast

from rich.cells import cell_len

from phonolearn.errors import InputError, suggest
from phonolearn.notation import library
from phonolearn.notation.tree import (
    DOMAINS,
    POSITIONS,
    RESERVED,
    VARIABLES,
    Conjunction,
    Constraint,
    Context,
    Faithfulness,
    Feature,
    Item,
    Kind,
    Mark,
    Markedness,
    MorphemeClass,
    Segment,
    Slope,
    Syllable,
    Symbols,
    Term,
)
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.spelling import Spelling

MAX_LENGTH = 100_000
MAX_ITEMS = 2_000

_VALUE = rf"(?:[+-]?(?:[αβγδ]|(?:{'|'.join(VARIABLES)})\s)|[+0-])(?=\s*[^\W\d])"
_NAME = r"[^\[\]{},^()]{0,60}?[^\s\[\]{},^()]"
# A name may have spaces in it (spread glottis), so only a comma or a new value ends it.
_TERM = re.compile(rf"({_VALUE})?\s*({_NAME})(?=\s*[,\]^]|\s+{_VALUE}|\s*$|\s*[\[{{()])")
_SYMBOLS = re.compile(f"(?:(?!ˈ[σ(])[^{RESERVED}]){{1,40}}")
_TIER = re.compile(r"(?<=\s)on\s+(?=\S)")
_SLOPE = re.compile(r"(?<=\s)if\s+(rise|fall)")
_DOMAIN = re.compile(r"(?<=\s)in\s+(\S{4,}|σ)\s*$")
_POSITIONS = {name: name for name in POSITIONS} | {
    "s1": "σ1",
    "σ₁": "σ1",
    "syll1": "σ1",
    "sigma1": "σ1",
    "syllfinal": "σfinal",
    "sigmafinal": "σfinal",
    "root": "stem",
}
# Word processors turn a typed minus or three dots into these.
_LOOK_ALIKES = str.maketrans("−–‐‑\u00a0", "---- ")


class NotationError(InputError):
    def __init__(self, text: str, index: int, problem: str) -> None:
        self.index, self.problem = index, problem
        pointer = " " * cell_len(text[:index]) + "^"
        super().__init__(f"column {index + 1}: {problem}\n    {text}\n    {pointer}")


def parse_constraint(text: str, known: Spelling | Inventory | None = None) -> Constraint:
    """Read one constraint. Given an inventory, also check its features and symbols."""
    parser = Parser(text, known)
    constraint = parser.constraint()
    parser.finish()
    return constraint


class Parser:
    """A cursor over one line of notation, with a method for each kind of phrase."""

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
        self._classes: Mapping[str, MorphemeClass] = {}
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

    def constraint(
        self,
        defined: Mapping[str, Constraint] | None = None,
        classes: Mapping[str, MorphemeClass] | None = None,
    ) -> Constraint:
        """It may name constraints that the grammar has `defined`, and its classes of morphemes."""
        self._classes = classes or {}
        parts = [self._part(defined or {})]
        while self._conjoins and self.take("&"):
            parts.append(self._part(defined or {}))
        return parts[0] if len(parts) == 1 else self._conjunction(parts)

    def _part(self, defined: Mapping[str, Constraint]) -> Constraint:
        self.take("")
        tree = self._by_name(defined) or self._written_out()
        while not isinstance(tree, Conjunction) and self.take("/"):
            if isinstance(tree, Faithfulness):
                tree = self._limited(tree)
                continue
            name = self.expect(r"[^\s/&]+", "a class of morphemes")
            if name[0] not in self._classes or tree.index:
                self.fail(
                    "a pattern may end in / and one class of morphemes, which is listed under "
                    f"[classes] in the grammar.{suggest(name[0], self._classes)}",
                    name.start(),
                )
            tree = replace(tree, index=self._classes[name[0]])
        return tree

    def _by_name(self, defined: Mapping[str, Constraint]) -> Constraint | None:
        match = library.NAME.match(self.text, self.at)
        if not match:
            return None
        # What reads as notation is notation, so that a saved constraint keeps its meaning.
        is_notation = re.match(
            r"(?i)(ident|max|dep|reward)(?![a-z])|\*(?-i:(?![A-Z][a-z]{2}))", match[0]
        )
        if match[0] in defined and not is_notation:
            self.at = match.end()
            return defined[match[0]]
        # Max(V) and Ident[voice] need no looking up.
        if re.fullmatch("(?i)ident|max|dep", match[1]):
            return None
        notation = library.expand(match[1], [one for one in match.groups()[1:] if one])
        if notation is None:
            return None
        try:
            tree = parse_constraint(notation, self._known)
        except NotationError as error:
            self.fail(f"{match[0]} is {notation}: {error.problem}")
        self.at = match.end()
        return tree

    def _written_out(self) -> Constraint:
        if sign := self.take(r"\*|(?i:reward)\b"):
            return self._markedness(rewards=sign[0] != "*")
        kind = self.take(r"(?i)(ident|max|dep)(-io)?(?![a-z])")
        if not kind:
            hint = suggest(self.text[self.at :][:40], library.names())
            self.fail(
                "expected * or Reward and a pattern, or Ident, Max or Dep, or a name that inspect "
                f"--library lists.{hint} To name it, write Name = constraint."
            )
        return self._faithfulness(cast(Kind, kind[1].title()))

    def _conjunction(self, parts: list[Constraint]) -> Conjunction:
        choices = f"in and a domain: {', '.join(DOMAINS)}"
        named = self.expect(_DOMAIN.pattern, choices)
        domain = named[1].lower().replace("σ", "syllable")
        if domain not in DOMAINS:
            self.fail(f"expected {choices}.", named.start())
        simple = []
        for part in parts:
            if isinstance(part, Conjunction) or (isinstance(part, Markedness) and part.rewards):
                self.fail("a conjunction joins plain constraints that penalise.", 0)
            if isinstance(part, Markedness) and domain != "word":
                last = part.items[-1]
                is_head = isinstance(last, Syllable) and last.head and domain != "syllable"
                if is_head or (part.tier and isinstance(last, Mark)):
                    self.fail(f"{part} cannot be located in a {domain}. Use a larger domain.", 0)
            simple.append(part)
        return Conjunction(tuple(simple), domain)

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
        ends = self._conjoins and (self.text[start:][:1] == "&" or _DOMAIN.match(self.text, start))
        ends = ends or _TIER.match(self.text, start) or _SLOPE.match(self.text, start)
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

    def _markedness(self, *, rewards: bool) -> Markedness:
        items: list[Item] = []
        self._variables = []
        starts = []
        while True:
            self.take("")
            starts.append(self.at)
            item = self._mark() or self._syllable() or self.segment(variables=True)
            if not item:
                break
            items.append(item)
        units = [i for i, item in enumerate(items) if not isinstance(item, Mark)]
        if not units:
            self.fail("expected a segment or syllable, such as V, [-voice] or σ.")
        for i, item in enumerate(items):
            if item is Mark.WORD and 0 < i < len(items) - 1:
                self.fail("# can only come first or last.", starts[i])
            if item is Mark.SKIP and not units[0] < i < units[-1]:
                self.fail("... needs a segment or syllable on each side.", starts[i])
        tier = self.one_class() if self.take(_TIER) else None
        if tier and any(isinstance(item, Syllable) for item in items):
            self.fail("a tier has no syllables. Leave out one or the other.", starts[-1])
        bound = {term.value for _, term in self._variables}
        for at, term in self._variables:
            if term.variable not in bound:
                self.fail(f"{term.value} needs a plain {term.variable} to differ from.", at)
        markedness = Markedness(tuple(items), tier, rewards)
        if slope := self.take(_SLOPE):
            steps = int(self.expect(r"<\s*(-?\d)", "< and a number of steps, as in rise<2")[1])
            if len(markedness.segments) < 2 or Syllable() in items or Syllable(head=True) in items:
                self.fail(f"a {slope[1]} needs two segments, and no bare σ.", slope.start())
            markedness = replace(markedness, slope=Slope(slope[1], steps))
        if max(len(items), len(markedness.segments)) > MAX_ITEMS:
            self.fail(f"a pattern has at most {MAX_ITEMS} parts. Shorten it.", 0)
        return markedness

    def _syllable(self) -> Syllable | None:
        head = bool(self.take(r"[ˈ'](?=[σ(])"))
        if self.take(r"σ|\(\s*\)"):
            return Syllable(head=head)
        if not self.take(r"\("):
            return None
        left = bool(self.take(r"\."))
        segments = []
        while segment := self.segment(variables=True):
            segments.append(segment)
        if not segments:
            self.fail("expected a segment. Brackets hold the contents of a syllable.")
        right = bool(self.take(r"\."))
        self.expect(r"\)", '")" to close the syllable')
        return Syllable(tuple(segments), left, right, head)

    def _faithfulness(self, kind: Kind) -> Faithfulness:
        features: tuple[Feature, ...] = ()
        if self.take(r"\[") or (kind == "Ident" and self.take(r"\((?=[+-]?\w{2})")):
            features = self._features(kind)
        target = None
        if self.take(r"\("):
            target = self.one_class()
            self.expect(r"\)", '")". For several segments, write {p,t,k}')
        elif self.take("-"):
            target = self.one_class()
        return Faithfulness(kind, features, target)

    def _limited(self, tree: Faithfulness) -> Faithfulness:
        """Read what follows a slash: a context, a class of segments or morphemes, or a position."""
        self.take("")
        start = self.at
        word = re.split(r"[\s/&]", self.text[start:])[0]
        if word in self._classes and not tree.index:
            self.at += len(word)
            return replace(tree, index=self._classes[word])
        if "_" in re.split("/|&" if self._conjoins else "/", self.text[start:])[0]:
            if tree.context:
                self.fail("a constraint has one context. Write two constraints.")
            return replace(tree, context=self.context())
        if not tree.target and self.take(r"(?=[CV][ː:]?(\s*(/|&|$)|\s+in\s)|[\[{])"):
            return replace(tree, target=self.one_class())
        name = self.expect(r"[^\s/&]+", "a position")[0]
        if name.lower() not in _POSITIONS:
            self.fail(
                f'unknown position "{name}".{suggest(name, [*_POSITIONS, *self._classes])} Use one '
                f"of {', '.join(POSITIONS)}, a context such as _V, or one class from [classes].",
                start,
            )
        return replace(tree, positions=(*tree.positions, _POSITIONS[name.lower()]))

    def _features(self, kind: Kind) -> tuple[Feature, ...]:
        features: list[Feature] = []
        while not features or self.take(",") or not self.take(r"[\])]"):
            term = self.take(_TERM) or self.fail('expected a feature, or "]".')
            if term[2] in ("C", "V") or (term[1] or "+") not in "+-":
                self.fail(
                    f"{kind}[…] takes features, such as voice or +nasal. A class of segments "
                    f"goes in round brackets: {kind}(V).",
                    term.start(),
                )
            features.append(self._feature(term))
        return tuple(features)

    def _terms(self, *, variables: bool) -> tuple[Term, ...]:
        terms: list[Term] = []
        while True:
            if self.take(r"\{"):
                terms.append(self._listed())
            elif match := self.take(_TERM):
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
