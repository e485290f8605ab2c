"""Feature names and the geometry that arranges them.

`GEOMETRY` lists each class node's dependents; `standard_name` and `node_name` read the
spellings that phonologists use; `dependents` and `companions` walk the tree.
"""

import re
from functools import cache

GLIDE_QUALITY = ("offhigh", "offlow", "offfront", "offback", "offround", "offtense")

# A capitalised name is a class node. An articulator node is present when the feature of
# the same name is plus. Features that a user's chart adds hang from the Root.
GEOMETRY: dict[str, tuple[str, ...]] = {
    "Root": (
        *("syllabic", "consonantal", "sonorant", "approximant", "continuant", "delayedrelease"),
        *("strident", "nasal", "prenasal", "lateral", "tap", "trill", "click", "unreleased"),
        *("nasalrelease", "vowelrelease", "Laryngeal", "Place", "Length", "Accent", "Offglide"),
    ),
    "Laryngeal": ("voice", "spread", "constricted", "implosive", "fortis", "early"),
    "Place": (
        *("Labial", "Coronal", "Dorsal", "palatalized", "pharyngeal", "rhotic"),
        *("advanced", "retracted", "raised", "lowered"),
    ),
    "Labial": ("labial", "round", "labiodental"),
    "Coronal": ("coronal", "anterior", "distributed"),
    "Dorsal": ("dorsal", "high", "low", "front", "back", "tense"),
    "Length": ("long", "halflong", "overlong", "extrashort"),
    "Accent": ("stress", "secondary", "secondaccent", "Tone"),
    "Tone": (
        *("hightone", "midtone", "lowtone", "extremetone", "rising", "falling", "steep"),
        *("downstep", "upstep"),
    ),
    "Offglide": ("diphthong", *GLIDE_QUALITY, "triphthong", "frontglide"),
}

_SHORT_NAMES = {
    "syllabic": "syl syll vocalic",
    "consonantal": "cons cns",
    "sonorant": "son",
    "approximant": "approx appr",
    "continuant": "cont cnt",
    "delayedrelease": "delrel dr",
    "strident": "strid str",
    "nasal": "nas",
    "lateral": "lat",
    "voice": "voi voiced vce",
    "spread": "sg spreadgl spreadglottis sprgl asp aspirated",
    "constricted": "cg constr constrgl constrictedglottis",
    "labial": "lab",
    "round": "rnd rd rounded",
    "coronal": "cor",
    "anterior": "ant",
    "distributed": "dist distr",
    "dorsal": "dor dors",
    "high": "hi",
    "low": "lo",
    "front": "fr",
    "back": "bk",
    "tense": "atr tns",
    "palatalized": "pal palatalised",
    "pharyngeal": "phar",
    "stress": "stressed",
    "hightone": "htone",
    "lowtone": "ltone",
}
_STANDARD = {short: name for name, shorts in _SHORT_NAMES.items() for short in shorts.split()}
_NODES = {node.lower(): node for node in GEOMETRY} | {
    "lar": "Laryngeal",
    "lab": "Labial",
    "cor": "Coronal",
    "dor": "Dorsal",
    "seg": "Root",
    "segment": "Root",
}


@cache
def plain_name(name: str) -> str:
    """Return a name without the case, spaces and punctuation that users vary."""
    return re.sub(r"[\W_]", "", name).casefold()


def standard_name(name: str) -> str:
    """Return the built-in name of a feature, or its plain name if it is not built in."""
    plain = plain_name(name)
    return _STANDARD.get(plain, plain)


def node_name(name: str) -> str | None:
    return _NODES.get(plain_name(name))


@cache
def dependents(name: str) -> tuple[str, ...]:
    """Return the features under a class node, at any depth."""
    if name not in GEOMETRY:
        return (name,)
    return tuple(feature for child in GEOMETRY[name] for feature in dependents(child))


@cache
def companions(feature: str) -> frozenset[str]:
    """Return the features that may change along with this one, when a change needs them to.

    They are those under the same daughter of the Root. A change of manner may also take
    along voicing and fine detail of place, as in p → m and b → v.
    """
    for node in GEOMETRY["Root"]:
        if node in GEOMETRY and feature in dependents(node):
            return frozenset(dependents(node))
    manner = {name for name in GEOMETRY["Root"] if name not in GEOMETRY} - {"syllabic"}
    return frozenset(manner | {"voice", "labiodental", "distributed"})


FEATURES = dependents("Root")

# Of features that do the same work, those that phonologists reach for first are kept.
FAMILIAR = (
    *("syllabic", "voice", "high", "back", "Labial", "Coronal", "Dorsal", "nasal", "sonorant"),
    *("continuant", "strident", "round", "low", "front", "long", "stress", "anterior", "lateral"),
)
