"""Constraints in plain words: `meaning`."""

from phonolearn.notation.tree import (
    Conjunction,
    Constraint,
    Faithfulness,
    Feature,
    Foot,
    Item,
    Mark,
    Markedness,
    Segment,
    Slope,
    Sum,
    Syllable,
    Symbols,
)

_NOUNS = {"C": "consonant", "V": "vowel"}
_MARKS = {Mark.MORPHEME: "a morpheme edge", Mark.SYLLABLE: "a syllable edge", Mark.SKIP: "anything"}
_STRESSES = {
    "main": "main-stressed",
    "nonmain": "non-main-stressed",
    "secondary": "secondary-stressed",
}
_WITHIN = {
    (False, False): "contains",
    (True, False): "begins with",
    (False, True): "ends in",
    (True, True): "is just",
}
_POSITIONS = {
    "σ1": "in the first syllable",
    "σfinal": "in the last syllable",
    "onset": "in an onset",
    "coda": "in a coda",
    "stem": "in a stem",
    "affix": "in an affix",
    "morpheme": "inside one morpheme",
    "long": "if it is long",
    "stressed": "if it is stressed",
}


def meaning(constraint: Constraint) -> str:
    if isinstance(constraint, Sum):
        return " ".join(map(meaning, constraint.parts))
    if isinstance(constraint, Conjunction):
        parts = " and ".join(map(str, constraint.parts))
        if len(set(constraint.parts)) == 1:
            parts = f"{constraint.parts[0]} {len(constraint.parts)} times or more"
        return f"Penalises each {constraint.domain} that violates {parts}."
    if isinstance(constraint, Markedness):
        text = _markedness(constraint)
    else:
        text = _faithfulness(constraint)
    if constraint.index:
        text += f" It holds only of morphemes of the class {constraint.index.name}."
    return text


def _markedness(constraint: Markedness) -> str:
    if constraint.aligns:
        aligned, counted = (_item(one, "segment") for one in constraint.alignment)
        side = "start" if constraint.aligns == "Left" else "end"
        return f"Penalises each case of {counted} between {aligned} and the {side} of the word."
    items = constraint.items
    noun = _NOUNS.get(str(constraint.tier), "segment")
    text = ", then ".join(_item(item, noun) for item in items if item is not Mark.WORD)
    edges = {(1, 0): "at the start of", (0, 1): "at the end of", (1, 1): "as the whole of"}
    if edge := edges.get((items[0] is Mark.WORD, items[-1] is Mark.WORD)):
        text += f", {edge} the word" if len(items) > 2 else f" {edge} the word"
    terms = [term for segment in constraint.segments for term in segment.variables]
    for letter in dict.fromkeys(term.variable for term in terms):
        own = [term for term in terms if term.variable == letter]
        verb = "agree" if all(term.value == letter for term in own) else "differ"
        places = [
            str(place)
            for place, segment in enumerate(constraint.segments, 1)
            if any(term.variable == letter for term in segment.variables)
        ]
        which = (
            "they"
            if len(places) == len(constraint.segments)
            else f"segments {' and '.join(places)}"
        )
        text += f", if {which} {verb} in [{own[0].name}]" if own[1:] else f", with [{own[0].name}]"
    if constraint.slope:
        text += f", if sonority {slope_in_words(constraint.slope)}"
        if len(constraint.segments) > 2:
            text += " between the last two"
    if constraint.tier:
        text += f". It skips whatever is not {_segment(constraint.tier)}"
    if constraint.required:
        return f"Penalises a word that lacks {text}."
    return f"{'Rewards' if constraint.rewards else 'Penalises'} {text}."


def slope_in_words(slope: Slope) -> str:
    if slope.steps == 1:
        return f"does not {slope.direction}"
    if slope.steps > 1:
        return f"does not {slope.direction} by {slope.steps} steps or more"
    opposite = "falls" if slope.direction == "rise" else "rises"
    return f"{opposite} by {1 - slope.steps} steps or more" if slope.steps else opposite


def _faithfulness(constraint: Faithfulness) -> str:
    target = _segment(constraint.target or Segment())
    within = " ".join(_POSITIONS[position] for position in constraint.positions) or "of the input"
    features = f"[{','.join(map(str, constraint.features))}]" if constraint.features else ""
    if constraint.kind.startswith("Anchor"):
        end = "first" if constraint.kind == "AnchorLeft" else "last"
        return f"Penalises a word whose {end} segment is not the {end} one {within}."
    if constraint.kind.endswith("Contiguity"):
        verb = "deleting" if constraint.kind == "I-Contiguity" else "inserting"
        return f"Penalises {verb} a segment between two surviving segments {within}."
    action = {
        "Ident": f"changing {features} in" if features else "changing",
        "Max": f"losing {features} from" if features else "deleting",
        "Dep": f"adding {features} to" if features else "inserting",
        "Linearity": f"swapping {target} with",
        "Uniformity": f"fusing {target} with",
    }[constraint.kind]
    limits = [_POSITIONS[position] for position in constraint.positions]
    if constraint.context:
        limits.append(f"where the input is {constraint.context}")
    return " ".join(["Penalises", action, target, *limits]) + "."


def _item(item: Item, noun: str) -> str:
    if isinstance(item, Foot):
        text = {None: "a foot", True: "the head foot", False: "a secondary foot"}[item.main]
        inside = " and ".join(_item(one, noun) for one in item.syllables)
        return f"{text} of just {inside}" if inside else text
    if isinstance(item, Syllable):
        names = dict.fromkeys(("stressed", *item.properties) if item.head else item.properties)
        kinds = [_STRESSES.get(name, name) for name in names]
        text = f"{', '.join(kinds)} syllable".strip()
        text = f"an {text}" if text.startswith("un") else f"a {text}"
        if item.segments:
            inside = " followed by ".join(map(_segment, item.segments))
            text += f" that {_WITHIN[item.left, item.right]} {inside}"
        return text
    return _MARKS[item] if isinstance(item, Mark) else _segment(item, noun)


def _segment(segment: Segment, noun: str = "segment") -> str:
    features, symbols = [], list[str]()
    for term in segment.terms:
        if isinstance(term, Symbols):
            symbols += term.symbols
        elif str(term) in _NOUNS:
            noun = _NOUNS[term.name]
        elif not term.variable:
            features.append(str(term))
    text = f"a [{','.join(features)}] {noun}" if features else f"a {noun}"
    if symbols:
        text = " or ".join(symbols) + (f" that is {text}" if features else "")
    if segment.unless:
        simple = all(isinstance(term, Feature) for term in segment.unless)
        other = Segment(segment.unless)
        text += f" that is not {other if simple else _segment(other)}"
    return text
