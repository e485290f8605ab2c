"""The UCLA Phonotactic Learner's list of tiers: `read_projections`."""

import re

from phonolearn.errors import InputError, located
from phonolearn.formats.layout.draft import open_sheets
from phonolearn.formats.reader import Reader
from phonolearn.formats.sources import Source
from phonolearn.induction.patterns import Projection
from phonolearn.notation.classes import members
from phonolearn.notation.tree import Feature, Segment
from phonolearn.phonology.features import plain_name
from phonolearn.phonology.inventory import Inventory

MAX_PROJECTIONS = 50
_EDGES = ("wb", "wordboundary")
_LINE = re.compile(
    r"(?:[^\t]+\t+|\S+ +)(?P<criterion>any|[+-][^\s,:]+(?:, ?[+-][^\s,:]+)*)(?::\s*|\s+)"
    r"(?P<features>[^\s,]+(?:, ?[^\s,]+)*)\s+(?:(?P<shortest>\d)\s+)?(?P<longest>\d)",
    re.IGNORECASE,
)


def read_projections(reader: Reader, source: Source, inventory: Inventory) -> list[Projection]:
    """A line has a name, a criterion, features, perhaps the least size, and the greatest."""
    sheet = open_sheets(reader, source, "the projections")[0]
    if not 0 < len(sheet) <= MAX_PROJECTIONS:
        raise InputError(f"{sheet.name} has {len(sheet)} tiers.\nList 1 to {MAX_PROJECTIONS}.")
    projections = []
    for number in range(len(sheet)):
        if sheet.is_comment(number):
            continue
        place, line = sheet.place(number), "\t".join(sheet.cells(number)).replace("−", "-")
        with located(place):
            projections.append(_projection(line, inventory))
        if projections[-1].longest > 3:
            reader.note(f"{place}: constraints of up to three parts are searched, not of more.")
    # The program with a window has the default tier without being told.
    if all(one.tier for one in projections):
        projections.append(Projection(None))
    return projections


def _projection(line: str, inventory: Inventory) -> Projection:
    parts = _LINE.fullmatch(line[:2_000])
    if not parts:
        raise InputError(
            f'"{line[:80]}" is not a projection.\nGive a name, a criterion, features and a size, '
            'with tabs between: "vowels  +syllabic  high,back  3".'
        )
    criterion, named = (re.split(", ?", parts[key]) for key in ("criterion", "features"))
    features = [name for name in named if plain_name(name) not in _EDGES]
    terms = tuple(Feature(term[1:], term[0]) for term in criterion if term.lower() != "any")
    free = parts["features"].lower() == "all"
    for name in [*(term.name for term in terms), *([] if free else features)]:
        inventory.columns(name)
    if not members(Segment(terms), inventory).any():
        raise InputError(f"no segment is {Segment(terms)}.\nCorrect the criterion.")
    return Projection(
        Segment(terms) if terms else None,
        None if free else features,
        free or features != named or ":" in line,
        int(parts["shortest"] or 1),
        int(parts["longest"]),
    )
