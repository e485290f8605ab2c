"""What a process is usually called (`usual_name`), and what it says in words (`sentence`)."""

from collections import Counter
from collections.abc import Sequence

from phonolearn.engine.cascade import ChangedSite
from phonolearn.notation.classes import members
from phonolearn.notation.processes import ContextItem, OrEdge, Process, SkippedRun
from phonolearn.notation.tree import Feature, Mark, Segment
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory

# The first feature here that a process changes gives it its name: for minus, and for plus.
_CONSONANT_CHANGES = {
    "syllabic": ("glide formation", "vocalisation"),
    "nasal": ("denasalisation", "nasalisation"),
    "tap": ("hardening", "flapping"),
    "lateral": ("delateralisation", "lateralisation"),
    "sonorant": ("hardening", "sonorisation"),
    "continuant": ("hardening", "spirantisation"),
    "palatalized": ("depalatalisation", "palatalisation"),
    "delayedrelease": ("deaffrication", "affrication"),
    "voice": ("devoicing", "voicing"),
    "spread": ("deaspiration", "aspiration"),
    "constricted": ("deglottalisation", "glottalisation"),
    "long": ("degemination", "gemination"),
    "round": ("unrounding", "labialisation"),
}
_VOWEL_CHANGES = {
    "syllabic": ("glide formation", "vocalisation"),
    "stress": ("destressing", "stress assignment"),
    "hightone": ("high tone deletion", "high tone insertion"),
    "long": ("shortening", "lengthening"),
    "nasal": ("denasalisation", "vowel nasalisation"),
    "high": ("lowering", "raising"),
    "low": ("raising", "lowering"),
    "back": ("fronting", "backing"),
    "front": ("backing", "fronting"),
    "round": ("unrounding", "rounding"),
    "tense": ("laxing", "tensing"),
    "voice": ("vowel devoicing", "vowel voicing"),
}
_QUALITIES = {
    **dict.fromkeys(("back", "front"), "backness"),
    **dict.fromkeys(("round", "labial"), "rounding"),
    **dict.fromkeys(("high", "low"), "height"),
    **dict.fromkeys(("anterior", "distributed", "coronal", "dorsal"), "place"),
    "tense": "ATR",
    "voice": "voicing",
    "laryngeal": "laryngeal",
    "continuant": "continuancy",
    "palatalized": "palatal",
    "root": "total",
}
_NOUNS = {"C": "consonant", "V": "vowel", "-sonorant": "obstruent", "+nasal": "nasal"}
_ADJECTIVES = {
    "voice": ("voiceless", "voiced"),
    "nasal": ("oral", "nasal"),
    "long": ("short", "long"),
    "stress": ("unstressed", "stressed"),
    "round": ("unrounded", "rounded"),
    "tense": ("lax", "tense"),
    "spread": ("unaspirated", "aspirated"),
    "hightone": ("toneless", "high-toned"),
}
_EDGES = {Mark.WORD: "word", Mark.MORPHEME: "morpheme", Mark.SYLLABLE: "syllable"}


def usual_name(process: Process, sites: Sequence[ChangedSite], inventory: Inventory) -> str:
    """Go by what the process does at its `sites`, since a rule may be worded in many ways."""
    if process.kind == "metathesis":
        return "metathesis"
    vowel = inventory.plus("syllabic")
    segments = [(site.old or site.new)[0] for site in sites]
    on_vowels = 2 * sum(vowel[segments].tolist()) > len(segments)
    left, right = (_neighbour(side, inventory) for side in (process.before[::-1], process.after))
    if process.kind == "insertion":
        if not on_vowels:
            glides = inventory.plus("approximant")[segments].all()
            return "glide insertion" if glides else "consonant epenthesis"
        return "prothesis" if left == "#" else "vowel epenthesis"
    if process.kind == "deletion":
        return _deletion(process, segments, inventory, on_vowels, (left, right))
    if process.result and process.result.variables:
        return _assimilation(process, segments, inventory, on_vowels)
    name = _change(sites, inventory, on_vowels, right)
    if on_vowels and name == "shortening" and Mark.SYLLABLE in process.after:
        return "closed-syllable shortening"
    if right == "#":
        return f"final {name}"
    if left == "#":
        return f"initial {name}"
    if not on_vowels and left == right == "V":
        return name if name == "flapping" else f"intervocalic {name}"
    if not on_vowels and right == ".":
        return f"coda {name}"
    return f"postnasal {name}" if left == "N" and not on_vowels else name


def _neighbour(side: Sequence[ContextItem], inventory: Inventory) -> str:
    """Return #, ., V, N (a nasal) or C for what stands nearest; or nothing, if that varies."""
    item = next((item for item in side if item is not Mark.MORPHEME), None)
    if isinstance(item, Mark):
        return str(item.value)
    if not isinstance(item, Segment) or not (own := members(item, inventory)).any():
        return ""
    vowels = inventory.plus("syllabic")[own]
    if vowels.any():
        return "V" if vowels.all() else ""
    return "N" if inventory.plus("nasal")[own].all() else "C"


def _deletion(
    process: Process, lost: list[int], inventory: Inventory, on_vowels: bool, sides: tuple[str, str]
) -> str:
    if on_vowels:
        if "V" in sides:
            return "elision in hiatus"
        return {"#": "apocope"}.get(sides[1]) or ("aphaeresis" if sides[0] == "#" else "syncope")
    copies = (term.name for segment in process.segments for term in segment.variables)
    if "Root" in copies:
        return "degemination"
    what = inventory.symbols[lost[0]] if len(set(lost)) == 1 else "consonant"
    if sides == ("V", "V"):
        return f"intervocalic {what} deletion"
    if sides[0] == "N" and sides[1] != "#":
        return f"postnasal {what} deletion"
    if {"C", "N"} & set(sides) and what == "consonant":
        return "cluster simplification"
    return f"final {what} deletion" if sides[1] == "#" else f"{what} deletion"


def _assimilation(process: Process, targets: list[int], inventory: Inventory, vowels: bool) -> str:
    terms = process.result.variables if process.result else []
    names = [standard_name(term.name) for term in terms]
    quality = " and ".join(dict.fromkeys(_QUALITIES.get(name, name) for name in names))
    if any(term.value.startswith("-") for term in terms):
        return f"{quality} dissimilation"
    if "tone" in quality or "accent" in quality:
        return "tone spreading"
    skips = any(isinstance(item, SkippedRun) for item in (*process.before, *process.after))
    if vowels and (process.tier or skips):
        return "vowel harmony" if quality in ("place", "total") else f"{quality} harmony"
    if process.tier or Mark.SKIP in (*process.before, *process.after):
        return "sibilant harmony" if quality == "place" else f"{quality} harmony"
    if quality == "place" and inventory.plus("nasal")[targets].all():
        return "nasal place assimilation"
    return f"{quality} assimilation"


def _change(sites: Sequence[ChangedSite], inventory: Inventory, on_vowels: bool, right: str) -> str:
    pairs = Counter((site.old[0], site.new[0]) for site in sites)
    outputs = {inventory.symbols[new] for _, new in pairs}
    if on_vowels and outputs <= {"ə", "ɐ"}:
        return "vowel reduction"
    if not on_vowels and outputs <= {"h", "ʔ"}:
        return "debuccalisation"
    if not on_vowels and right == "V" and _becomes_palatal(pairs, inventory):
        return "palatalisation"
    for feature, names in (_VOWEL_CHANGES if on_vowels else _CONSONANT_CHANGES).items():
        plus = inventory.plus(feature)
        changed = sum(count for (old, new), count in pairs.items() if plus[old] != plus[new])
        if 2 * changed > len(sites):
            gained = sum(count for (old, new), count in pairs.items() if plus[new] > plus[old])
            return names[1] if 2 * gained > changed else names[0]
    return "vowel change" if on_vowels else "change of place"


def _becomes_palatal(pairs: Counter[tuple[int, int]], inventory: Inventory) -> bool:
    plus = inventory.plus
    palatal = plus("coronal") & plus("distributed") & ~plus("anterior")
    return all(palatal[new] and not palatal[old] for old, new in pairs)


def sentence(process: Process) -> str:
    targets = [_class(item) for item in process.target if isinstance(item, Segment)]
    if process.kind == "metathesis":
        text = f"{targets[0]} and {targets[1]} after it change places"
    elif process.result is None:
        text = f"{targets[0]} is deleted"
    elif process.kind == "insertion":
        text = f"{'a copy' if process.result.variables else process.result} is inserted"
    elif terms := process.result.variables:
        verb = "differs from" if terms[0].value.startswith("-") else "agrees with"
        names = " and ".join(f"[{term.name}]" for term in terms).replace("[Root]", "every feature")
        text = f"{targets[0]} {verb} its neighbour in {names}"
    else:
        adjectives = [_adjective(term) for term in process.result.terms]
        outcome = " and ".join(map(str, adjectives)) if all(adjectives) else process.result
        text = f"{targets[0]} becomes {outcome}"
    places = [_side(process.before[::-1], "after", "start"), _side(process.after, "before", "end")]
    text = " ".join(filter(None, [text, " and ".join(filter(None, places))]))
    if process.tier:
        text += f", skipping all but {_class(process.tier)}"
    if process.domain:
        text += ", in a stem" if process.domain == "stem" else ", in an affix"
    if process.direction:
        text += f", from {process.direction}"
    if process.optional:
        text += ", but only sometimes"
    # A symbol keeps its case.
    return (text[0].upper() + text[1:] if text.startswith(("a ", "an ")) else text) + "."


def _side(items: Sequence[ContextItem], preposition: str, end: str) -> str:
    """`items` run outward from the site."""
    words: list[str] = []
    for item in items:
        if isinstance(item, Mark) and item in _EDGES:
            words.append(f"at the {end} of a {_EDGES[item]}")
            continue
        if isinstance(item, SkippedRun):
            said = f"any number of {item.segment}"
        elif isinstance(item, OrEdge):
            said = f"{_class(item.segment)} or the {end} of the word"
        else:
            said = _class(item) if isinstance(item, Segment) else "anything"
        words.append(f"{preposition} {said}")
    return " ".join(words)


def _class(segment: Segment) -> str:
    terms = [term for term in segment.terms if isinstance(term, Feature) and not term.variable]
    if segment.unless or any(not isinstance(term, Feature) for term in segment.terms):
        return str(segment)
    spelt = {
        term: term.value + standard_name(term.name) if term.value else term.name for term in terms
    }
    head = next(
        (term for name in list(_NOUNS)[::-1] for term in terms if spelt[term] == name), None
    )
    if head and spelt[head] == "+nasal" and "V" in spelt.values():
        head = next(term for term in terms if spelt[term] == "V")
    others = [term for term in terms if term != head and spelt[term] not in ("C", "V")]
    words = [_adjective(term) or f"[{term}]" for term in others]
    text = " ".join([*words, _NOUNS[spelt[head]] if head else "segment"])
    return f"an {text}" if text[0] in "aeiou" else f"a {text}"


def _adjective(term: object) -> str | None:
    if not isinstance(term, Feature) or term.value not in ("+", "-"):
        return None
    name = standard_name(term.name)
    if name in _ADJECTIVES:
        return _ADJECTIVES[name][1] if term.value == "+" else _ADJECTIVES[name][0]
    if name in ("high", "low", "back", "front", "labial", "coronal", "dorsal", "strident"):
        return name if term.value == "+" else f"non-{name}"
    return None
