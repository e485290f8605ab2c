"""Processes in the notation of rules, A -> B / L _ R: `Process`, and `parse_process` to read one.

`str` prints a process so that it parses back. Like a constraint, it names only features and
symbols, and so applies to any inventory. `docs/processes.md` is the reference.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from phonolearn.notation.parser import Parser
from phonolearn.notation.tree import Feature, Mark, Segment, Symbols
from phonolearn.phonology.inventory import Inventory
from phonolearn.phonology.spelling import Spelling

MAX_CONTEXT = 12

Domain = Literal["", "stem", "affix"]
Direction = Literal["", "left to right", "right to left"]
ProcessKind = Literal["change", "deletion", "insertion", "metathesis"]

_ARROW = r"->|→|=>|>"
_NOTHING = r"[∅Ø0](?=[\s/,]|->|→|$)"
_MARKS = "[\u0300-\u035b\u035d-\u0360ːʰʲʷʼˀˤˠ]*"
_ONE_LETTER = re.compile(rf"\{{[^\W\dA-Z_Øσˈˌ](\u0361\w)?{_MARKS}\}}")
_CLASS = r"((?:[^{}#]|\{[^{}#]+\})+)"
_OR_EDGE = re.compile(rf"\{{\s*#\s*,{_CLASS}\}}|\{{{_CLASS},\s*#\s*\}}")


@dataclass(frozen=True)
class SkippedRun:
    """Any number of segments of a class, or none: C₀."""

    segment: Segment

    def __str__(self) -> str:
        return f"{self.segment}₀"


@dataclass(frozen=True)
class OrEdge:
    """A segment of a class, or else the edge of the word: {C,#}."""

    segment: Segment

    def __str__(self) -> str:
        return "{" + str(self.segment).strip("{}") + ",#}"


ContextItem = Segment | SkippedRun | OrEdge | Mark


@dataclass(frozen=True)
class Process:
    """`target` becomes `result` between `before` and `after`."""

    target: tuple[Segment | Mark, ...]
    """Nothing for insertion; for metathesis two classes, perhaps with an edge between them."""
    result: Segment | None
    """None for deletion and metathesis."""
    before: tuple[ContextItem, ...] = ()
    after: tuple[ContextItem, ...] = ()
    tier: Segment | None = None
    """The context sees only these segments."""
    domain: Domain = ""
    direction: Direction = ""
    """With one it sweeps the word and sees its own output; with none, it applies at once."""
    optional: bool = False

    @property
    def kind(self) -> ProcessKind:
        if not self.target:
            return "insertion"
        if len(self.target) > 1:
            return "metathesis"
        return "change" if self.result else "deletion"

    @property
    def segments(self) -> Iterator[Segment]:
        """Every class that it names."""
        for item in (*self.target, self.result, *self.before, *self.after, self.tier):
            if isinstance(item, SkippedRun | OrEdge):
                yield item.segment
            elif isinstance(item, Segment):
                yield item

    def __str__(self) -> str:
        result = "2 1" if self.kind == "metathesis" else _written(self.result or "∅")
        text = f"{' '.join(map(_written, self.target)) or '∅'} -> {result}"
        if self.before or self.after:
            text += " / " + " ".join(map(_written, (*self.before, "_", *self.after)))
        if self.tier:
            text += f" on {self.tier}"
        if self.domain:
            text += ", in stems" if self.domain == "stem" else ", in affixes"
        if self.direction:
            text += f", {self.direction}"
        return text + ", optional" if self.optional else text


def _written(item: ContextItem | str) -> str:
    """Spaces set a rule's parts off, so a letter with its diacritics needs no braces."""
    text = str(item)
    return text[1:-1] if _ONE_LETTER.fullmatch(text) else text


def parse_process(text: str, known: Spelling | Inventory | None = None) -> Process:
    """Read one process. Given an inventory, also check its features and symbols."""
    parser = ProcessParser(text, known)
    process = parser.process()
    parser.finish()
    return process


class ProcessParser(Parser):
    """After `process`, `symbols` has the segments that it names."""

    def process(self) -> Process:
        target = self._target()
        self.expect(_ARROW, '"->", as in [-son] -> [-voice] / _ #')
        process = Process(target, self._result(target))
        if self.take("/"):
            before = self._side(outermost=0)
            self.expect("_+", '"_", which marks the site in a context')
            process = replace(process, before=before, after=self._side(outermost=-1))
        if on := self.take(r"(?<=\s)on\s+(?=\S)"):
            if process.kind in ("insertion", "metathesis"):
                self.fail(f"{process.kind} cannot be on a tier. Skip with C₀ or V₀.", on.start())
            process = replace(process, tier=self.one_class())
        while self.take(","):
            process = self._with_option(process)
        self._check_variables(process)
        return process

    def _target(self) -> tuple[Segment | Mark, ...]:
        if self.take(_NOTHING):
            return ()
        first = self.segment(variables=True) or self.fail(
            "expected what changes: a class such as V or [-son], a segment, or ∅."
        )
        edge = self.take(r"[+.]")
        second = self.segment(variables=True)
        if edge and second:
            return first, Mark(edge[0]), second
        if edge:
            self.fail("an edge belongs in the context, after /.", edge.start())
        return (first, second) if second else (first,)

    def _result(self, target: tuple[Segment | Mark, ...]) -> Segment | None:
        if len(target) > 1:
            self.expect(
                r"2\s*1", '"2 1", which swaps two segments. To change both, write two processes'
            )
            return None
        if nothing := self.take(_NOTHING):
            if not target:
                self.fail("∅ -> ∅ does nothing. Name a segment on one side.", nothing.start())
            return None
        start = self.at
        result = self.segment(variables=True)
        if not result or not result.terms or result.unless:
            self.fail("expected the result: a segment, features such as [-voice], or ∅.", start)
        start = self.at
        if self.segment(variables=True):
            self.fail("the result is one segment. For two, write two processes.", start)
        return result

    def _side(self, outermost: int) -> tuple[ContextItem, ...]:
        start = self.at
        items: list[ContextItem] = []
        while item := self._mark() or self._or_edge() or self._class_or_run():
            items.append(item)
        if self.take(r"(?=\()"):
            self.fail("a context has no brackets. Write C₀ for any number, or two processes.")
        if len(items) > MAX_CONTEXT:
            self.fail(f"a context has at most {MAX_CONTEXT} parts a side. Shorten it.", start)
        inner = items[1:] if outermost == 0 else items[:-1]
        if any(item is Mark.WORD or isinstance(item, OrEdge) for item in inner):
            self.fail("# can only come first or last.", start)
        return tuple(items)

    def _or_edge(self) -> OrEdge | None:
        match = self.take(_OR_EDGE)
        if not match:
            return None
        inside = (match[1] or match[2]).strip()
        if inside.startswith("[") or inside in ("C", "V"):
            self.at = match.start(1 if match[1] else 2)
            segment = self.one_class()
            self.expect(r"(,\s*#\s*)?\}", '"}". With #, braces hold one class, or some segments')
            return OrEdge(segment)
        symbols = [self._symbol(one, match.start()) for one in re.findall(r"[^\s,]+", inside)]
        return OrEdge(Segment((Symbols(tuple(symbols)),)))

    def _class_or_run(self) -> Segment | SkippedRun | None:
        start = self.at
        if bare := self.take(r"([CV])[₀0*]"):
            return SkippedRun(Segment((Feature(bare[1]),)))
        segment = self.segment(variables=True)
        if segment and self.take(r"[₀0*]"):
            if segment.variables:
                self.fail("a variable needs just one segment to stand for.", start)
            return SkippedRun(segment)
        return segment

    def _with_option(self, process: Process) -> Process:
        if domain := self.take(r"(?i)in\s+(?:an?\s+|the\s+)?(?:(stem|root)s?|affix(?:es)?)\b"):
            return replace(process, domain="stem" if domain[1] else "affix")
        if self.take(r"(?i)left[ -]to[ -]right\b"):
            return replace(process, direction="left to right")
        if self.take(r"(?i)right[ -]to[ -]left\b"):
            return replace(process, direction="right to left")
        self.expect(
            r"(?i)optional(ly)?\b",
            '"in stems", "in affixes", "left to right", "right to left" or "optional"',
        )
        return replace(process, optional=True)

    def _check_variables(self, process: Process) -> None:
        """Each class takes its variables from one other, which keeps matching a table look-up."""
        matched = (*process.target[:1], *process.before[::-1], *process.target[1:], *process.after)
        classes = [item for item in matched if isinstance(item, Segment)]
        owners: dict[str, int] = {}
        for index, segment in enumerate([*classes, process.result or Segment()]):
            for term in segment.variables:
                at = next(at for at, seen in self._variables if seen is term)
                if index == len(classes) and term.variable not in owners:
                    self.fail(f"{term.variable} must also be in the target or the context.", at)
                owners.setdefault(term.variable, index)
            if len({owners[term.variable] for term in segment.variables} - {index}) > 1:
                self.fail("a class can share variables with only one earlier class.", at)
