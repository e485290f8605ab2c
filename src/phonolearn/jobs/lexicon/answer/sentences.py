"""What a process says, in words: `sentence`."""

from collections.abc import Sequence
from typing import NamedTuple

from phonolearn.notation.classes import members
from phonolearn.notation.phrases import ADJECTIVES, Phrase, Phraser
from phonolearn.notation.processes import ContextItem, OrEdge, Process, SkippedRun
from phonolearn.notation.tree import Feature, Mark, Segment
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory

PROPERTIES = {
    **dict.fromkeys(("back", "front"), "backness"),
    **dict.fromkeys(("high", "low"), "height"),
    **dict.fromkeys(("place", "anterior", "distributed", "coronal", "dorsal", "labial"), "place"),
    **dict.fromkeys(("tone", "accent", "hightone"), "tone"),
    "round": "rounding",
    "voice": "voicing",
    "nasal": "nasality",
    "long": "length",
    "tense": "tenseness",
    "continuant": "continuancy",
    "palatalized": "palatalisation",
    "laryngeal": "laryngeal features",
}
_OUTCOMES = {
    **dict.fromkeys(("-continuant", "-delayedrelease"), "a stop"),
    **dict.fromkeys(("-syllabic", "-consonantal"), "a glide"),
    **dict.fromkeys(("-rising", "-falling"), "level in tone"),
    "+continuant": "a continuant",
    "+delayedrelease": "a fricative or affricate",
    "+tap": "a tap",
    "+strident": "a sibilant",
    "+secondary": "weakly stressed",
}
_EDGES = {Mark.WORD: "word", Mark.MORPHEME: "morpheme", Mark.SYLLABLE: "syllable"}
Items = Sequence[ContextItem]


class _Side(NamedTuple):
    preposition: str
    end: str
    adjacent: str
    nearest: str
    participle: str
    idioms: dict[str, str]
    """Where a vowel stands, by the shape of its context from the vowel outwards."""


_LEFT = _Side(
    *("after", "start", "preceding", "previous", "preceded"),
    {
        "c#": "in the first syllable",
        "cV": "outside the first syllable",
        "cVc#": "in the second syllable",
        "cVcV": "after two or more syllables",
    },
)
_RIGHT = _Side(
    *("before", "end", "following", "next", "followed"),
    {
        "c#": "in the last syllable",
        "cV": "outside the last syllable",
        "cVc#": "in the second-last syllable",
        "cVcV": "before two or more syllables",
        ".": "in an open syllable",
        **dict.fromkeys(("C.", "CE"), "in a closed syllable"),
        **dict.fromkeys(("+C.", "+CE"), "in a syllable that a suffix closes"),
    },
)


def sentence(process: Process, inventory: Inventory) -> str:
    text = _Sentence(process, inventory).text()
    return f"{text[0].upper()}{text[1:]}."


class _Sentence:
    def __init__(self, process: Process, inventory: Inventory) -> None:
        self._process, self._inventory, self._say = process, inventory, Phraser(inventory).of
        self._copied = process.result.variables if process.result else []
        self._left: Items = process.before[::-1]
        self._right: Items = process.after
        self._targets = [item for item in process.target if isinstance(item, Segment)]
        self._on_vowels = any(
            inventory.plus("syllabic")[members(one, inventory)].all() for one in self._targets[:1]
        )

    def text(self) -> str:
        process = self._process
        text = " ".join(filter(None, [self._change(), self._context()]))
        if process.tier:
            text += f", skipping all but {self._say(process.tier).plural}"
        if process.domain:
            text += ", in stems only" if process.domain == "stem" else ", in affixes only"
        if process.direction:
            text += f", from {process.direction}"
        return text + ", but only sometimes" if process.optional else text

    def _change(self) -> str:
        result, targets = self._process.result, [*map(self._say, self._targets)]
        if len(targets) == 2:
            return f"{targets[0]} changes places with a following {targets[1].words}"
        if result is None:
            return f"{targets[0]} is deleted"
        if self._copied:
            return self._copying(targets)
        if not targets:
            return f"{self._say(result)} is inserted"
        signed = [term for term in result.terms if isinstance(term, Feature) and term.value]
        if len(signed) < len(result.terms):
            return f"{targets[0]} becomes {self._say(result)}"
        return f"{targets[0]} becomes {' and '.join(dict.fromkeys(map(self._outcome, signed)))}"

    def _outcome(self, term: Feature) -> str:
        name, plus = standard_name(term.name), term.value == "+"
        if outcome := _OUTCOMES.get(term.value + name):
            return outcome
        return ADJECTIVES[name][plus] if name in ADJECTIVES else f"[{term}]"

    def _copying(self, targets: list[Phrase]) -> str:
        source, self._left = self._source(_LEFT, self._left)
        if not source:
            source, self._right = self._source(_RIGHT, self._right)
        names = [standard_name(term.name) for term in self._copied]
        what = " and ".join(dict.fromkeys(PROPERTIES.get(name, f"[{name}]") for name in names))
        if "root" in names:
            copy = f"a copy of {source}"
            return f"{targets[0]} becomes {copy}" if targets else f"{copy} is inserted"
        if not targets:
            glide = Feature("syllabic", "-") in (self._process.result or Segment()).terms
            return f"{'a glide' if glide else 'a segment'} with the {what} of {source} is inserted"
        if self._copied[0].value.startswith("-"):
            return f"{targets[0]} comes to differ in {what} from {source}"
        return f"{targets[0]} agrees in {what} with {source}"

    def _source(self, side: _Side, items: Items) -> tuple[str, Items]:
        """Return the segment that is copied from, if it is on this side, and the context left."""
        letters = {term.variable for term in self._copied}
        for at, item in enumerate(items):
            if isinstance(item, Segment) and letters & {term.variable for term in item.variables}:
                said, run = self._item(side, item), items[0]
                tail = self._tail(side, item, items[at + 1 :])
                if not at and self._process.tier:
                    return f"the {side.nearest} {said.words}{tail}", ()
                if not at:
                    return f"a {side.adjacent} {said.words}{tail}", ()
                if at == 1 and isinstance(run, SkippedRun):
                    kind = self._ending(run)
                    condition = (
                        "" if kind == said.words else f", if that is {_predicate(said, kind)}"
                    )
                    return f"the {side.nearest} {kind}{condition}{tail}", ()
                return f"the {side.adjacent} {said.words}", items
        return "", items

    def _context(self) -> str:
        match self._left, self._right:
            case [Segment() as left], [Segment() as right]:
                one, other = self._item(_LEFT, left), self._item(_RIGHT, right)
                if one == other and not left.variables:
                    return f"between {one.plural}" if one.is_noun else f"between {one} and {one}"
                return f"between {self._say(left)} and {other}"
            case [Segment() as left], [Segment() as right, Mark.WORD]:
                return f"between {self._say(left)} and a final {self._item(_RIGHT, right).words}"
        places = filter(None, [self._place(_LEFT, self._left), self._place(_RIGHT, self._right)])
        match sorted(places, key=lambda place: place.startswith("when")):
            case [first, last] if last.startswith(("at the end of a word", "in", "when")):
                return f"{first} and {last}" if first[:2] == last[:2] else f"{first} {last}"
            case both:
                return " and ".join(both)

    def _place(self, side: _Side, items: Items) -> str:
        shape = "".join(map(self._shape, items))
        if self._on_vowels and shape in side.idioms:
            return side.idioms[shape]
        match items:
            case []:
                return ""
            case [Mark() as edge, *rest] if edge in _EDGES:
                return " ".join(filter(None, [_at(side, edge), self._place(side, rest)]))
            case [SkippedRun() as run, Segment() as nearest, *rest]:
                kind, said = self._ending(run), self._item(side, nearest)
                if rest:
                    return (
                        f"when the {side.nearest} {kind} is {said}{self._tail(side, nearest, rest)}"
                    )
                return f"when the {side.nearest} {kind} is {_predicate(said, kind)}"
            case [SkippedRun() as run, OrEdge(nearest)]:
                kind = self._ending(run)
                quality = _predicate(self._say(nearest), kind)
                return f"when the {side.nearest} {kind}, if any, is {quality}"
            case [Segment() | OrEdge() as first, *rest]:
                tail = self._tail(side, first, rest)
                return f"{side.preposition} {self._item(side, first)}{tail}"
        return f"when {side.participle} by {self._series(side, items)}"

    def _tail(self, side: _Side, item: ContextItem, items: Items) -> str:
        """Go on to say what lies beyond a segment of the context."""
        after_vowel = self._shape(item) == "V"
        shape = "".join(map(self._shape, items))
        if shape in side.idioms and (shape[0] in "c+" or (after_vowel and "V" not in shape)):
            return f" {side.idioms[shape]}"
        match items:
            case []:
                return ""
            case [Mark() as edge] if edge in _EDGES:
                return f" {_at(side, edge)}"
        return f" that is {side.participle} by {self._series(side, items)}"

    def _series(self, side: _Side, items: Items) -> str:
        return ", then ".join(str(self._item(side, item)) for item in items)

    def _item(self, side: _Side, item: ContextItem) -> Phrase:
        match item:
            case Mark.MORPHEME | Mark.SYLLABLE:
                return Phrase(f"{_EDGES[item]} boundary")
            case Mark():
                edge = f"the {side.end} of the word"
                return Phrase(edge if item is Mark.WORD else "anything", is_noun=False)
            case OrEdge(segment):
                return Phrase(f"{self._say(segment)} or the {side.end} of the word", is_noun=False)
            case SkippedRun(segment):
                return Phrase(f"any {self._say(segment).plural}", is_noun=False)
        said, copied = self._say(item), {term.variable for term in self._copied}
        tied = [standard_name(t.name) for t in item.variables if t.variable not in copied]
        if "root" in tied:
            return Phrase(f"identical {said.words}")
        shared = " and ".join(PROPERTIES.get(name, f"[{name}]") for name in tied)
        return said._replace(words=f"{said.words} of the same {shared}") if tied else said

    def _ending(self, run: SkippedRun) -> str:
        """Return the noun for what ends a run: for C₀, "vowel"."""
        own = run.segment
        rest = Segment(own.unless) if own.unless and not own.terms else Segment((), own.terms)
        said = self._say(rest)
        plain = said.is_noun and not (own.terms and own.unless)
        return said.words if plain else f"segment that is not {own}"

    def _shape(self, item: ContextItem) -> str:
        """Return C, V, c for C₀, E for {C,#}, an edge's mark, or else a question mark."""
        if isinstance(item, Mark):
            return str(item.value)
        segment = item if isinstance(item, Segment) else item.segment
        if segment.variables:
            return "?"
        own, vowels = members(segment, self._inventory), self._inventory.plus("syllabic")
        letter = "V" if (own == vowels).all() else "C" if (own != vowels).all() else "?"
        if isinstance(item, OrEdge):
            return "E" if letter == "C" else "?"
        return letter.lower() if isinstance(item, SkippedRun) else letter


def _predicate(said: Phrase, noun: str) -> str:
    """After "the next vowel is", a high back vowel is "high and back"."""
    *adjectives, last = said.words.split()
    return " and ".join(adjectives) if adjectives and last == noun else str(said)


def _at(side: _Side, edge: Mark) -> str:
    return f"at the {side.end} of a {_EDGES[edge]}"
