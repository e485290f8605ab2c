"""A stress grammar in plain words (`pattern_of`), and what the words leave open (`left_open`).

Nothing is said that has not been checked against the grammar's own winners, in all the probes.
"""

from collections.abc import Callable, Iterator

from phonolearn.errors import some
from phonolearn.jobs.stress.grid import GridRule
from phonolearn.jobs.stress.learning import StressAnalysis, probes
from phonolearn.jobs.stress.rules import Contour, Footing, Profile, contour_of
from phonolearn.jobs.stress.search import RuleSearch, Sightings
from phonolearn.models.stress import Marking
from phonolearn.phonology.inventory import Form

_MOST_RIVALS, _SHORT = 2, 12
_FACTS: list[tuple[str, Callable[[Profile, Contour], bool]]] = [
    ("The first syllable always has the main stress.", lambda p, c: c[0] == 1),
    ("The last syllable always has the main stress.", lambda p, c: c[-1] == 1),
    ("The main stress is on one of the first two syllables.", lambda p, c: 1 in c[:2]),
    ("The main stress is on one of the last two syllables.", lambda p, c: 1 in c[-2:]),
    ("The main stress is on one of the first three syllables.", lambda p, c: 1 in c[:3]),
    ("The main stress is on one of the last three syllables.", lambda p, c: 1 in c[-3:]),
    ("The main stress is on one of the last four syllables.", lambda p, c: 1 in c[-4:]),
    ("The main stress is the first stress in the word.", lambda p, c: 2 not in c[: c.index(1)]),
    ("The main stress is the last stress in the word.", lambda p, c: 2 not in c[c.index(1) :]),
]
_RHYTHMS: list[tuple[str, Callable[[Profile, Contour], bool]]] = [
    ("The first syllable is always stressed.", lambda p, c: c[0] > 0),
    ("The last syllable is always stressed.", lambda p, c: c[-1] > 0),
    ("The first syllable is never stressed.", lambda p, c: not c[0]),
    ("The last syllable is never stressed.", lambda p, c: not c[-1]),
    ("No two stresses are adjacent.", lambda p, c: "11" not in _beats(c)),
    ("No two unstressed syllables are adjacent.", lambda p, c: "00" not in _beats(c)),
    ("No three syllables in a row are unstressed.", lambda p, c: "000" not in _beats(c)),
]


def _beats(contour: Contour) -> str:
    return "".join("1" if level else "0" for level in contour)


def pattern_of(found: StressAnalysis) -> list[str]:
    """Return the rule; or, for a grammar that is none of the rules, what always holds of it."""
    scale = found.view.scale
    if found.rule:
        return [*found.rule.sentences(scale.grades), str(scale)]
    profiles = [own for own in probes(scale.grades) if own[1:] and len(own) <= _SHORT]
    contours = [found.marking.shown(contour_of(parse)) for parse in found.parses(profiles)]
    if not found.is_categorical and found.has_ties(profiles):
        return ["In some words several stressings are equally likely.", str(scale)]
    pairs, said = list(zip(profiles, contours, strict=True)), []
    if found.marking is not Marking.LEVEL:
        said = (
            _main_rule(found)
            or [t for t, holds in _FACTS[:-2] if all(holds(*p) for p in pairs)][:1]
        )
    if any(sum(map(bool, contour)) > 1 for contour in contours):
        facts = _RHYTHMS + _FACTS[-2:] * (found.marking is Marking.FULL)
        said += [text for text, holds in facts if all(holds(*pair) for pair in pairs)]
        heavy = [c[at] for p, c in pairs for at, weight in enumerate(p) if weight]
        said += ["Every heavy syllable is stressed."] * bool(heavy and all(heavy))
    if found.is_categorical:
        opening = "No usual rule gives the whole pattern: see the constraints and the examples."
        return [opening, *said, str(scale)]
    return [*(["In a word's likeliest form:", *said] if said else []), str(scale)]


def _main_rule(found: StressAnalysis) -> list[str]:
    grades = found.view.scale.grades
    profiles = [own for own in probes(grades) if own[1:]]
    mains = [Marking.MAIN.shown(contour_of(parse)) for parse in found.parses(profiles)]
    votes = zip(profiles, mains, [1.0] * len(mains), strict=True)
    search = RuleSearch(0, feet=False)
    search.offer(Sightings(votes, Marking.MAIN), 0, grades, 0)
    exact = [one.rule for one in search.best if not one.wrong]
    return exact[0].sentences(grades) if exact else []


def schematic(profile: Profile, contour: Contour, *, weighs: bool) -> str:
    letters = "LHSX" if weighs else "σ"
    return "".join(("", "ˈ", "ˌ")[c] + letters[p] for p, c in zip(profile, contour, strict=True))


def left_open(found: StressAnalysis) -> list[str]:
    view, said = found.view, list(_rivals(found))
    scale, words = view.scale, view.words
    lacking = "" if words.inventory.chart_only else _lacking(words.rhymes[0], found)
    if lacking:
        said.append(f"No word has {lacking}, so the weight of such syllables is a guess.")
    others = [*view.alike, *(other.scale for _, other in found.rivals if other.scale != scale)]
    same = [one for one in dict.fromkeys(others) if 1 < one.grades == scale.grades]
    same = [one for one in same if one.cost <= scale.cost + 1.5][:_MOST_RIVALS]
    if same and "coda" not in lacking and not words.inventory.chart_only:
        texts = "; or ".join(" and then ".join(c.text for c in one.criteria) for one in same)
        said.append(f"What is heavy. The words fit as well if it is to have {texts}.")
    if runs := {
        run for _, other in found.rivals for run in {*other.words.joined} ^ {*words.joined}
    }:
        said.append(f"Whether each of {some(sorted(runs))} is one syllable or two. Dots would say.")
    if found.marking is Marking.LEVEL:
        said.append("All stresses are marked alike, so which is the main one is a guess.")
    elif (
        found.marking is Marking.MAIN and isinstance(found.rule, Footing) and found.rule.has_several
    ):
        said.append(
            "Whether the other feet are heard. No secondary stress is marked, so none is predicted."
        )
    longest = max(map(len, view.profiles))
    said.append(f"No word has over {longest} syllables, so what longer ones do is inferred.")
    return said


def _lacking(rhymes: list[Form], found: StressAnalysis) -> str:
    inventory = found.view.words.inventory
    long = (inventory.plus("long") | inventory.plus("diphthong"))[[own[0] for own in rhymes]]
    kinds = {"a long vowel": long.any(), "a coda": any(own[1:] for own in rhymes)}
    return some(name for name, present in kinds.items() if not present).replace(",", " or")


def _rivals(found: StressAnalysis) -> Iterator[str]:
    """Name other rules that fit the words: with a word that would decide, if any could."""
    if found.rule is None:
        return
    grades, shown = found.view.scale.grades, found.marking.shown
    profiles = sorted((own for own in probes(grades) if len(own) <= _SHORT), key=len)
    ours = [shown(contour_of(found.rule.parse(profile))) for profile in profiles]
    told: set[Profile | None] = set()
    for rule, view in found.rivals:
        if view is not found.view or len(told) == _MOST_RIVALS:
            continue
        theirs = (
            (p, own, shown(contour_of(rule.parse(p))))
            for p, own in zip(profiles, ours, strict=True)
        )
        differing = next((one for one in theirs if one[1] != one[2]), None)
        text = " ".join(rule.sentences(grades))
        if differing and differing[0] not in told:
            profile, *both = differing
            told.add(profile)
            one, other = (schematic(profile, contour, weighs=grades > 1) for contour in both)
            yield f"Whether a word is {one}, as here, or {other}, as by this rule: {text}"
        elif not differing and None not in told and _foots_otherwise(rule, found, profiles):
            told.add(None)
            yield f"The feet, since this gives the same stresses: {text}"


def _foots_otherwise(
    rule: Footing | GridRule, found: StressAnalysis, profiles: list[Profile]
) -> bool:
    ours = found.rule
    if not (isinstance(rule, Footing) and isinstance(ours, Footing)):
        return False
    return rule.foot.iambic != ours.foot.iambic or rule.from_right != ours.from_right
