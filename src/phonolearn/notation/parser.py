"""Reading the linear notation: `parse_constraint`, and `Parser` for its parts.

Errors quote the text and point at the column. `docs/notation.md` is the reference.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import get_args

from phonolearn.errors import suggest
from phonolearn.notation import library
from phonolearn.notation.scanner import DOMAIN, SLOPE, TERM, TIER, Scanner
from phonolearn.notation.scanner import NotationError as NotationError
from phonolearn.notation.tree import (
    DOMAINS,
    EDIT_KINDS,
    PAIR_KINDS,
    POSITIONS,
    PROPERTIES,
    Conjunction,
    Constraint,
    Faithfulness,
    Feature,
    Foot,
    Item,
    Kind,
    Mark,
    Markedness,
    MorphemeClass,
    Slope,
    Sum,
    Syllable,
    parts_of,
)
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.spelling import Spelling

MAX_ITEMS = 2_000

_KINDS: dict[str, Kind] = {kind.lower(): kind for kind in get_args(Kind)}
_KIND = f"(?i:{'|'.join(_KINDS)})"
_OR = re.compile(r"\s+or\s+(?=\*|[A-Z][\w-]{2})")
_POSITIONS = {name: name for name in POSITIONS} | {
    "s1": "σ1",
    "σ₁": "σ1",
    "syll1": "σ1",
    "sigma1": "σ1",
    "syllfinal": "σfinal",
    "sigmafinal": "σfinal",
    "root": "stem",
}


def parse_constraint(text: str, known: Spelling | Inventory | None = None) -> Constraint:
    """Read one constraint. Given an inventory, also check its features and symbols."""
    parser = Parser(text, known)
    constraint = parser.constraint()
    parser.finish()
    return constraint


class Parser(Scanner):
    """Has a method for each kind of phrase."""

    _classes: Mapping[str, MorphemeClass]

    def constraint(
        self,
        defined: Mapping[str, Constraint] | None = None,
        classes: Mapping[str, MorphemeClass] | None = None,
    ) -> Constraint:
        """It may name constraints that the grammar has `defined`, and its classes of morphemes."""
        self._classes = classes or {}
        text, terms = self.text, []
        for joint in _OR.finditer(text, self.at):
            self.text = text[: joint.start()]
            terms.append(self._term(defined or {}))
            self.finish()
            self.text, self.at = text, joint.end()
        terms.append(self._term(defined or {}))
        if len(terms) == 1:
            return terms[0]
        parts = tuple(part for term in terms for part in parts_of(term))
        rewards = any(isinstance(part, Markedness) and part.rewards for part in parts)
        if rewards or any(isinstance(term, Conjunction) for term in terms):
            self.fail('"or" joins plain constraints that penalise.', 0)
        return Sum(parts)

    def _term(self, defined: Mapping[str, Constraint]) -> Constraint:
        parts = [self._part(defined)]
        while self._conjoins and self.take("&"):
            parts.append(self._part(defined))
        return parts[0] if len(parts) == 1 else self._conjunction(parts)

    def _part(self, defined: Mapping[str, Constraint]) -> Constraint:
        self.take("")
        tree = self._by_name(defined) or self._written_out()
        if not isinstance(tree, Sum):
            return self._with_limits(tree)
        # What follows a sum's name holds of each of its parts.
        start, parts = self.at, list[Markedness | Faithfulness]()
        for part in tree.parts:
            self.at = start
            parts += parts_of(self._with_limits(part))
        return Sum(tuple(parts))

    def _with_limits(self, tree: Markedness | Faithfulness | Conjunction) -> Constraint:
        while not isinstance(tree, Conjunction) and self.take("/"):
            if isinstance(tree, Faithfulness):
                start, tree = self.at, self._limited(tree)
                narrowed = tree.context or tree.target or {"long", "stressed"} & {*tree.positions}
                if narrowed and tree.kind not in (*EDIT_KINDS, *PAIR_KINDS):
                    self.fail(
                        f"{tree.kind} takes only a domain, such as /stem or /morpheme.", start
                    )
                continue
            if tree.required or tree.aligns:
                self.fail("Align and Require hold of whole words, and take no class of morphemes.")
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
            rf"(?i)({_KIND}|reward)(?![a-z])|\*(?-i:(?![A-Z][a-z]{{2}}))", match[0]
        )
        if match[0] in defined and not is_notation:
            self.at = match.end()
            return defined[match[0]]
        # Max(V) and Ident[voice] need no looking up.
        if re.fullmatch(_KIND, match[1]):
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
        if self.take(r"(?i)require\b"):
            return replace(self._markedness(rewards=False), required=True)
        if self.take(r"(?i)align\s*\("):
            return self._alignment()
        kind = self.take(rf"(?i)({_KIND})(-io)?(?![a-z])")
        if not kind:
            hint = suggest(self.text[self.at :][:40], library.names())
            self.fail(
                "expected * or Reward and a pattern, or Ident, Max or Dep, or a name that inspect "
                f"--library lists.{hint} To name it, write Name = constraint."
            )
        return self._faithfulness(_KINDS[kind[1].lower()])

    def _conjunction(self, parts: list[Constraint]) -> Conjunction:
        choices = f"in and a domain: {', '.join(DOMAINS)}"
        named = self.expect(DOMAIN.pattern, choices)
        domain = named[1].lower().replace("σ", "syllable")
        if domain not in DOMAINS:
            self.fail(f"expected {choices}.", named.start())
        simple = []
        for part in parts:
            if isinstance(part, Conjunction | Sum) or (
                isinstance(part, Markedness) and (part.rewards or part.required or part.aligns)
            ):
                self.fail("a conjunction joins plain constraints that penalise.", 0)
            if isinstance(part, Faithfulness) and part.kind not in EDIT_KINDS:
                self.fail(f"{part.kind} cannot be conjoined. Only Ident, Max and Dep can.", 0)
            if isinstance(part, Markedness) and domain != "word":
                last = part.items[-1]
                is_head = isinstance(last, Syllable) and last.head and domain != "syllable"
                if is_head or isinstance(last, Foot) or (part.tier and isinstance(last, Mark)):
                    self.fail(f"{part} cannot be located in a {domain}. Use a larger domain.", 0)
            simple.append(part)
        return Conjunction(tuple(simple), domain)

    def _markedness(self, *, rewards: bool) -> Markedness:
        items: list[Item] = []
        self._variables = []
        starts = []
        while True:
            self.take("")
            starts.append(self.at)
            item = self._mark() or self._foot() or self._syllable() or self.segment(variables=True)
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
        tier = self.one_class() if self.take(TIER) else None
        if tier and any(isinstance(item, Syllable | Foot) for item in items):
            self.fail("a tier has no syllables. Leave out one or the other.", starts[-1])
        bound = {term.value for _, term in self._variables}
        for at, term in self._variables:
            if term.variable not in bound:
                self.fail(f"{term.value} needs a plain {term.variable} to differ from.", at)
        markedness = Markedness(tuple(items), tier, rewards)
        if slope := self.take(SLOPE):
            steps = int(self.expect(r"<\s*(-?\d)", "< and a number of steps, as in rise<2")[1])
            bare = (
                isinstance(one, Foot) or (isinstance(one, Syllable) and not one.segments)
                for one in items
            )
            if len(markedness.segments) < 2 or any(bare):
                self.fail(f"a {slope[1]} needs two segments, and no bare σ or foot.", slope.start())
            markedness = replace(markedness, slope=Slope(slope[1], steps))
        if max(len(items), len(markedness.segments)) > MAX_ITEMS:
            self.fail(f"a pattern has at most {MAX_ITEMS} parts. Shorten it.", 0)
        return markedness

    def _alignment(self) -> Markedness:
        def unit() -> Item:
            self._variables = []
            found = self._foot() or self._syllable() or self.segment()
            if self._variables:
                self.fail("a variable cannot stand here.", self._variables[0][0])
            return found or self.fail("expected a foot, syllable or segment, such as Ft.")

        aligned = unit()
        edge = self.expect(r"(?i),\s*(l(eft)?|r(ight)?)\b", "a comma, and then Left or Right")
        counted = unit() if self.take(",") else Syllable()
        self.expect(r"\)", '")" to close the alignment')
        if edge[2] or edge[1] in "lL":
            return Markedness((counted, Mark.SKIP, aligned), aligns="Left")
        return Markedness((aligned, Mark.SKIP, counted), aligns="Right")

    def _foot(self) -> Foot | None:
        if not self.take("Ft"):
            return None
        start, kinds = self.at, self._properties(("main", "secondary"))
        if len(kinds) > 1:
            self.fail("a foot is main or secondary, and not both.", start)
        syllables: list[Syllable] = []
        # After a space, brackets are the next syllable.
        if self.text.startswith("(", self.at):
            self.at += 1
            while len(syllables) < 2 and (syllable := self._syllable()):
                syllables.append(syllable)
            if not (syllables and self.take(r"\)")):
                self.fail('a foot holds one or two syllables and then ")", as in Ft(ˈσ σ).')
        return Foot(tuple(syllables), "main" in kinds if kinds else None)

    def _properties(self, allowed: Collection[str]) -> tuple[str, ...]:
        """Read any list in angle brackets that stands right here."""
        found: list[str] = []
        if self.text.startswith("<", self.at):
            self.at += 1
            while not found or self.take(","):
                name = self.expect(r"[\w-]+", f"one of {', '.join(allowed)}")
                if name[0].lower() not in allowed:
                    self.fail(
                        f'unknown property "{name[0]}".{suggest(name[0], allowed)} Use one of '
                        f"{', '.join(allowed)}.",
                        name.start(),
                    )
                found.append(name[0].lower())
            self.expect(">", 'a comma, or ">"')
        return tuple(name for name in allowed if name in found)

    def _syllable(self) -> Syllable | None:
        head = bool(self.take(r"[ˈ'](?=[σ(])"))
        if self.take(r"σ|\(\s*\)"):
            return Syllable(head=head, properties=self._properties(PROPERTIES))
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
        return Syllable(tuple(segments), left, right, head, self._properties(PROPERTIES))

    def _faithfulness(self, kind: Kind) -> Faithfulness:
        features: tuple[Feature, ...] = ()
        if kind not in EDIT_KINDS and self.take(r"\[" if kind in PAIR_KINDS else r"[\[(]"):
            usual = f"{kind}(C)" if kind in PAIR_KINDS else f"{kind}/stem"
            self.fail(f"{kind} takes no features. To narrow it, write {usual}.", self.at - 1)
        if self.take(r"\[") or (kind == "Ident" and self.take(r"\((?=[+-]?\w{2})")):
            features = self._features(kind)
        target = None
        if self.take(r"\("):
            target = self.one_class()
            self.expect(r"\)", '")". For several segments, write {p,t,k}')
        elif kind in (*EDIT_KINDS, *PAIR_KINDS) and self.take("-"):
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
            term = self.take(TERM) or self.fail('expected a feature, or "]".')
            if term[2] in ("C", "V") or (term[1] or "+") not in "+-":
                self.fail(
                    f"{kind}[…] takes features, such as voice or +nasal. A class of segments "
                    f"goes in round brackets: {kind}(V).",
                    term.start(),
                )
            features.append(self._feature(term))
        return tuple(features)
