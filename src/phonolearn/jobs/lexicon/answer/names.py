"""What a process is usually called (`usual_name`)."""

from collections import Counter
from collections.abc import Sequence

from phonolearn.engine.cascade import ChangedSite
from phonolearn.jobs.lexicon.answer.sentences import PROPERTIES
from phonolearn.notation.classes import members
from phonolearn.notation.processes import ContextItem, OrEdge, Process, SkippedRun
from phonolearn.notation.tree import Feature, Mark, Segment
from phonolearn.phonology.features import standard_name
from phonolearn.phonology.inventory import Inventory

# The first feature here that a process changes gives it its name: for minus, and for plus.
_CONSONANT_CHANGES = {
    "syllabic": ("glide formation", "vocalisation"),
    "consonantal": ("gliding", "hardening"),
    "nasal": ("denasalisation", "nasalisation"),
    "tap": ("hardening", "flapping"),
    "lateral": ("delateralisation", "lateralisation"),
    "trill": ("hardening", "rhotacism"),
    "lowered": ("hardening", "spirantisation"),
    "sonorant": ("hardening", "sonorisation"),
    "unreleased": ("release", "loss of release"),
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
    **dict.fromkeys(("rising", "falling"), ("contour simplification", "contour formation")),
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
# Where the word in a process's name is not the one in a sentence.
_IN_NAMES = {
    "tenseness": "ATR",
    "nasality": "nasal",
    "laryngeal features": "laryngeal",
    "palatalisation": "palatal",
    "root": "total",
}


def usual_name(process: Process, sites: Sequence[ChangedSite], inventory: Inventory) -> str:
    """Go by what the process does at its `sites`, since a rule may be worded in many ways."""
    if process.kind == "metathesis":
        return "metathesis"
    vowel = inventory.plus("syllabic")
    segments = [(site.old or site.new)[0] for site in sites]
    # A syllabic nasal behaves as a consonant does.
    on_vowels = 2 * (vowel & ~inventory.plus("consonantal"))[segments].sum() > len(segments)
    left, right = (_neighbour(side, inventory) for side in (process.before[::-1], process.after))
    if process.kind == "insertion":
        if not on_vowels:
            glides = inventory.plus("approximant")[segments].all()
            return "glide insertion" if glides else "consonant epenthesis"
        return "prothesis" if left == "#" else "vowel epenthesis"
    if process.kind == "deletion":
        return _deletion(process, segments, inventory, on_vowels, (left, right))
    name = _change(process, sites, inventory, on_vowels)
    copied = process.result.variables if process.result else []
    spread = copied or _spread(process, sites, inventory)
    # These are assimilations too, but have names of their own.
    own = name in ("spirantisation", "hardening")
    if not copied:
        own |= name in ("palatalisation", "nasalisation", "vowel nasalisation")
        own |= (left, name) == ("N", "voicing") or left + right == "VV"
        own |= on_vowels and {left, right} <= {"C", "N", ""} and not _skips(process)
    if spread and not (own and [*map(_feature, copied)] in ([], ["continuant"])):
        return _assimilation(process, spread, segments, inventory, on_vowels)
    if name == "change of place" and right == "C" and inventory.plus("nasal")[segments].all():
        return "nasal place assimilation"
    if name == "shortening" and (Mark.SYLLABLE in process.after or process.after[1:2]):
        return "closed-syllable shortening"
    if name == "glide formation":
        return name
    if not on_vowels and right in ("#", ".") and name in ("deaspiration", "deaffrication"):
        name = "neutralisation" if len((process.result or Segment()).terms) > 1 else name
    if right == "#":
        return f"final {name}"
    if left == "#":
        return f"initial {name}"
    if not on_vowels and left == right == "V":
        return name if name == "flapping" else f"intervocalic {name}"
    if not on_vowels and right == ".":
        return f"coda {name}"
    return f"postnasal {name}" if left == "N" and not on_vowels else name


def _feature(term: Feature) -> str:
    return standard_name(term.name)


def _skips(process: Process) -> bool:
    items = (*process.before, *process.after)
    return bool(process.tier) or any(isinstance(item, SkippedRun) for item in items)


def _neighbour(side: Sequence[ContextItem], inventory: Inventory) -> str:
    """Return #, ., V, N (a nasal) or C for what stands nearest; or nothing, if that varies."""
    item = next((item for item in side if item is not Mark.MORPHEME), None)
    if isinstance(item, Mark):
        return str(item.value)
    if isinstance(item, OrEdge) and item.segment == Segment((Feature("C"),)):
        return "."
    if not isinstance(item, Segment) or not (own := members(item, inventory)).any():
        return ""
    if (inventory.plus("nasal") & inventory.plus("consonantal"))[own].all():
        return "N"
    vowels = inventory.plus("syllabic")[own]
    return "V" if vowels.all() else "" if vowels.any() else "C"


def _spread(process: Process, sites: Sequence[ChangedSite], inventory: Inventory) -> list[Feature]:
    """Return the values that every site gains, and that a class of the context has too."""
    old, new = [site.old[0] for site in sites], [site.new[0] for site in sites]
    named = (
        [term for term in process.result.terms if isinstance(term, Feature)]
        if process.result
        else []
    )
    for item in (*process.before, *process.after):
        own = item.segment if isinstance(item, OrEdge) else item
        if isinstance(own, Segment):
            terms = [term for term in (*named, *own.terms) if isinstance(term, Feature)]
            for term in terms:
                if term.value in ("+", "-") and standard_name(term.name) in PROPERTIES:
                    has, context = members(Segment((term,)), inventory), members(own, inventory)
                    specific = any(getattr(one, "name", "") not in ("C", "V") for one in own.terms)
                    if specific and has[context].all() and has[new].all() and not has[old].any():
                        return [term]
    return []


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
    if what == "consonant" and inventory.plus("nasal")[lost].all():
        what = "nasal"
    if sides == ("V", "V"):
        return f"intervocalic {what} deletion"
    if sides[0] == "N" and sides[1] != "#":
        return f"postnasal {what} deletion"
    if {"C", "N", "."} & set(sides) and what == "consonant":
        return "cluster simplification"
    where = "final " if sides[1] == "#" else "initial " if sides[0] == "#" else ""
    return f"{where}{what} deletion"


def _assimilation(
    process: Process, terms: list[Feature], targets: list[int], inventory: Inventory, vowels: bool
) -> str:
    features = map(_feature, terms)
    names = ("rounding" if vowels and n == "labial" else PROPERTIES.get(n, n) for n in features)
    quality = " and ".join(dict.fromkeys(_IN_NAMES.get(name, name) for name in names))
    if any(term.variable and term.value.startswith("-") for term in terms):
        return f"{quality} dissimilation"
    if "tone" in quality:
        return "tone spreading"
    if vowels and _skips(process):
        return "vowel harmony" if quality in ("place", "total") else f"{quality} harmony"
    far = (
        item.segment for item in (*process.before, *process.after) if isinstance(item, SkippedRun)
    )
    if (
        process.tier
        or Mark.SKIP in (*process.before, *process.after)
        or any(one.unless for one in far)
    ):
        return "sibilant harmony" if quality == "place" else f"{quality} harmony"
    if quality == "place" and inventory.plus("nasal")[targets].all():
        return "nasal place assimilation"
    return f"{quality} assimilation"


def _change(
    process: Process, sites: Sequence[ChangedSite], inventory: Inventory, on_vowels: bool
) -> str:
    pairs = Counter((site.old[0], site.new[0]) for site in sites)
    outputs = {inventory.symbols[new] for _, new in pairs}
    if on_vowels and outputs <= {"ə", "ɐ"}:
        return "vowel reduction"
    if not on_vowels and outputs <= {"h", "ʔ"}:
        return "debuccalisation"
    if not on_vowels and _becomes_palatal(pairs, inventory):
        return "palatalisation"
    table, terms = _VOWEL_CHANGES if on_vowels else _CONSONANT_CHANGES, process.result or Segment()
    written = {standard_name(term.name) for term in terms.terms if isinstance(term, Feature)}
    # Delayed release is also how a rule may tell stops from fricatives.
    written.discard("delayedrelease")
    for feature, names in sorted(table.items(), key=lambda pair: pair[0] not in written):
        plus = inventory.plus(feature)
        changed = sum(count for (old, new), count in pairs.items() if plus[old] != plus[new])
        if 2 * changed > len(sites):
            gained = sum(count for (old, new), count in pairs.items() if plus[new] > plus[old])
            return names[1] if 2 * gained > changed else names[0]
    return "vowel change" if on_vowels else "change of place"


def _becomes_palatal(pairs: Counter[tuple[int, int]], inventory: Inventory) -> bool:
    plus = inventory.plus
    palatal = plus("coronal") & plus("distributed") & ~plus("anterior") | plus("palatalized")
    return all(palatal[new] and not palatal[old] for old, new in pairs)
