"""Constraints that phonologists know by name. They cost less, and every search starts from them."""

from collections.abc import Iterator

from phonolearn.jobs.lexicon.joint.costs import COSTS
from phonolearn.jobs.lexicon.joint.kernels.rivals import (
    CONSONANTS,
    EDITS,
    ENDS_SYLLABLE,
    FINAL,
    IN_FIRST,
    IN_ONSET,
    IN_STEM,
    NEXT,
    SURFACE,
    TARGET,
    VOWELS,
)
from phonolearn.jobs.lexicon.joint.patterns import PatternTest, Vocabulary
from phonolearn.notation.tree import Feature, Symbols

# Each has its segments and edges, and perhaps a feature in which the last two differ or agree.
_MARKEDNESS = [
    ("*FinalVoicedObstruent", "-sonorant,+voice #"),
    ("*VoicedCoda", "-sonorant,+voice ."),
    ("*FinalC", "C #"),
    ("*FinalV", "V #"),
    ("NoCoda", "C ."),
    ("*FinalCluster", "C C #"),
    ("*InitialCluster", "# C C"),
    ("*ComplexCoda", "C C ."),
    ("*Cluster", "C C"),
    ("*CCC", "C C C"),
    ("*Hiatus", "V V"),
    *((f"*Hiatus({name})", f"V,+{name} V,+{name}") for name in ("front", "back", "high")),
    ("*Superheavy", "V,+long C ."),
    ("*VTV", "V -sonorant,-voice V"),
    ("*VDV", "V +voice,-continuant,-sonorant V"),
    ("*IntervocalicStop", "V -sonorant,-continuant V"),
    ("Spirantise", "+continuant +voice,-continuant,-sonorant"),
    ("*VsV", "V +strident V"),
    ("*NasalSonorant", "+nasal C,+sonorant"),
    ("*FinalNonCoronal", "C,-coronal #"),
    ("*FinalNasal", "+nasal #"),
    ("*VoicedObstruent", "-sonorant,+voice"),
    ("*UnstressedMid", "V,-high,-low,-stress"),
    ("*UnstressedFull", "V,-stress,^ə"),
    ("*TI", "+coronal,-delayedrelease V,+high,+front"),
    ("Palatalise", "C,-palatalized V,+front"),
    ("*SonorityRise", "-sonorant C,+sonorant ."),
    ("*NT", "+nasal -sonorant,-voice"),
    ("*NasalContinuant", "+nasal C,+continuant"),
    ("*StopNasal", "-sonorant +nasal"),
    ("*AspiratedCoda", "+spread ."),
    ("*FricativeCoda", "-sonorant,+continuant ."),
    ("*Mid", "V,-high,-low"),
    ("*FinalMid", "V,-high,-low #"),
    ("*FinalHigh", "V,+high #"),
    ("*FinalLong", "V,+long #"),
    ("*SibilantSibilant", "+strident +strident"),
    ("Agree(voice)", "-sonorant -sonorant ≠voice"),
    ("Agree(Place)", "+nasal C ≠Place"),
    ("Agree(nasal)", "C C ≠nasal"),
    ("*Geminate", "C C =Root"),
    ("Agree(palatalized)", "C C ≠palatalized"),
    ("Agree(Laryngeal)", "-sonorant -sonorant ≠spread"),
    ("OCP(Place)", "-sonorant -sonorant =Place"),
]
_ON_VOWELS = [
    ("*Clash", "+stress +stress"),
    ("Dissimilate(low)", "+low +low"),
    ("*Lapse", "-stress -stress"),
    ("NonFinality", "+stress #"),
    ("StressFinal", "-stress #"),
    ("StressInitial", "# -stress"),
    ("Agree(round)/high", "V +high ≠round"),
    *(
        (f"Agree({name})", f"V V ≠{name}")
        for name in ("back", "front", "round", "high", "low", "tense", "nasal")
    ),
]
_ON_CONSONANTS = [("Dissimilate(voice)", "-voice -voice")]


def register(vocabulary: Vocabulary) -> None:
    """Name and discount those that this inventory can express."""
    for name, kind, tests in _schemas(vocabulary):
        if pattern := vocabulary.find(kind, *tests):
            cost = COSTS.familiar
            if kind == EDITS:
                cost = COSTS.universal + COSTS.positional * (len(tests) - 1)
            vocabulary.familiar.setdefault(pattern, (name, cost))


def _schemas(vocabulary: Vocabulary) -> Iterator[tuple[str, int, list[PatternTest]]]:
    for kind, listed in [
        (SURFACE, _MARKEDNESS),
        (VOWELS, _ON_VOWELS),
        (CONSONANTS, _ON_CONSONANTS),
    ]:
        yield from ((name, kind, list(_tests(text, kind))) for name, text in listed)
    for base in (PatternTest("Max"), PatternTest("Ident", term=Feature("Place"))):
        yield "", EDITS, [base, PatternTest("class", NEXT, Feature("V"))]
    for base in (vocabulary.tests[EDITS][i] for i in vocabulary.bases):
        classes = [
            PatternTest("class", TARGET, Feature(name)) for name in "CV" if base.what != "Ident"
        ]
        for tests in ([base], *([base, one] for one in classes)):
            yield "", EDITS, tests
            yield from (
                ("", EDITS, [*tests, PatternTest("flag", flag)])
                for flag in (IN_STEM, IN_FIRST, IN_ONSET)
                if base.what != "Dep"
            )


def _tests(text: str, kind: int) -> Iterator[PatternTest]:
    field, parts = 2, text.split()
    for i, part in reversed(list(enumerate(parts))):
        if part[0] in "=≠":
            yield PatternTest("agree" if part[0] == "=" else "differ", 1, Feature(part[1:]))
        elif part in "#.":
            yield (
                PatternTest("flag", FINAL if part == "#" else ENDS_SYLLABLE)
                if i
                else PatternTest("edge", field)
            )
        else:
            for term in part.split(","):
                if term[0] == "^":
                    yield PatternTest("except", field, Symbols((term[1:],)))
                elif kind != VOWELS or term != "V":
                    yield PatternTest(
                        "class", field, Feature(term.lstrip("+-"), term[0] * (term[0] in "+-"))
                    )
            field -= 1
