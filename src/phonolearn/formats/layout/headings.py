"""The roles that a column can have (`Role`), and what a heading says of them."""

import re
from enum import StrEnum

from phonolearn.phonology.features import plain_name

JOINS = re.compile(r"\s*[-‐‑–—=]\s*")
"""What stands between the labels of morphemes."""


class Role(StrEnum):
    """The values are the words that --roles takes."""

    FORM = "form"
    MORPHEMES = "morphemes"
    GLOSS = "gloss"
    CELL = "cell"
    UNDERLYING = "underlying"
    COUNT = "count"
    RATING = "rating"
    GROUP = "group"
    INPUT = "input"
    OUTPUT = "output"
    PARSE = "parse"
    INPUT_COUNT = "input-count"
    CONSTRAINT = "constraint"
    MEAN = "mean"
    SPREAD = "spread"
    SEGMENT = "segment"
    FEATURE = "feature"
    SKIP = "skip"


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Each list has the surest names first, as `plain_name` spells them.
TRANSCRIPTIONS = _names(
    "segments phonform ipa transcription transcriptions pronunciation pron phonemes phones "
    "phonetic phonemic phon arpabet"
)
FORMS = _names("form forms surface surfaceform sr inflected inflectedform wordform")
WORDS = _names("word words stimulus stimuli nonceword nonword onset onsets orthform value")
MORPHEMES = _names("morphemes morpheme")
GLOSSES = _names(
    "gloss glosses lexeme lemma meaning translation english concept parameterid label lexemeid"
)
SPELLINGS = _names("spelling orthography orth ortho orthographic written")
CELLS = _names("cell tags tag features msd feature slot inflection case person tense mood aspect")
UNDERLYING = _names("underlying underlyingform underlyingforms ur urs underlyingrepresentation")
COUNTS = _names("count counts frequency freq tokens n")
RATINGS = _names("rating ratings meanrating score response judgment judgement acceptability")
GROUPS = _names("group condition label annotation type class")
NUMBERINGS = _names("id no nr num number index idx item itemid row rowid formid serial unnamed0")
LANGUAGES = _names("languageid language doculect lang glottocode")
REMARKS = _names(
    "note notes comment comments remark remarks source sources page pages reference references"
)
CLASSES = _names("gender class declension conjugation pos type group category pattern dialect")

_KNOWN = frozenset(
    (
        *(*TRANSCRIPTIONS, *FORMS, *WORDS, *MORPHEMES, *GLOSSES, *SPELLINGS, *CELLS),
        *(*UNDERLYING, *COUNTS, *RATINGS, *GROUPS, *NUMBERINGS, *LANGUAGES, *REMARKS, *CLASSES),
        *("input", "output", "first", "second", "legal", "illegal"),
    )
)
# Grammatical terms, which name a paradigm's cells in full or cut short: loc, locative.
_CATEGORIES = _names(
    "singular plural dual nominative accusative genitive dative ablative locative instrumental "
    "vocative ergative absolutive partitive essive inessive illative elative adessive allative "
    "translative comitative oblique possessive possessed definite indefinite masculine feminine "
    "neuter diminutive augmentative comparative superlative present past future perfect "
    "perfective imperfect imperfective aorist preterite progressive infinitive imperative "
    "subjunctive indicative conditional participle gerund active passive causative reflexive "
    "reciprocal applicative negative interrogative transitive intransitive absolute construct "
    "citation isolation unsuffixed suffixed stem root base bare noun verb adjective adverb"
)
_ABBREVIATIONS = _names("sg pl du pst prs pfv ipfv ptcp sbjv my your his her our their")


def is_known(heading: str) -> bool:
    return plain_name(heading) in _KNOWN


def names_a_cell(heading: str) -> bool:
    """Whether this is how linguists head a paradigm's column: plural, NOM.SG, 3sg, -ta."""
    words = re.findall(r"[^\W\d_]+", heading.casefold())
    if not words or plain_name(heading) in _KNOWN:
        return False
    return bool(re.fullmatch(r"[-=].+|.+[-=]|\d?[A-Z]{2,5}([.\d]+[A-Z]{0,5})*", heading)) or any(
        word in _ABBREVIATIONS or (len(word) > 2 and any(c.startswith(word) for c in _CATEGORIES))
        for word in words
    )
