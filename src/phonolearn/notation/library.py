"""The named constraints of `library.toml`: `entries` lists them, and `expand` finds one by name."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from phonolearn.phonology.features import node_name, standard_name

NAME = re.compile(
    r"([*-]?[^\s()\[\]{}/&,]+)(?:[(\[]([^(),]+?)(?:,\s*([^()]+?))?[)\]])?(?=\s*(?:$|[/&])|\s+in\s)"
)
"""A name, and up to two parameters in brackets."""


class Named(NamedTuple):
    name: str
    notation: str
    meaning: str
    source: str
    also: Sequence[str] = ()
    """Its other spellings."""
    features: Sequence[str] = ()
    """The only features that this entry is for, if it is not for all."""


@cache
def entries() -> list[Named]:
    text = files(__package__).joinpath("library.toml").read_text("utf-8")
    return [Named(**entry) for entry in tomllib.loads(text)["constraint"]]


def names() -> list[str]:
    return list(dict.fromkeys(name for one in entries() for name in (one.name, *one.also)))


def expand(name: str, parameters: Sequence[str]) -> str | None:
    """Return the notation for a name, with its parameters filled in."""
    # With no capital, *mid is three segments.
    if name.startswith("*") and name.islower():
        return None
    for entry, letters in _by_name().get(_key(name), []):
        if len(letters) != len(parameters):
            continue
        values = dict(zip(letters, map(str.strip, parameters), strict=True))
        if feature := values.get("F"):
            bare = feature.lstrip("+-")
            node = node_name(bare) if bare.lower() in ("place", "laryngeal", "root") else None
            if entry.features and (node or standard_name(bare)) not in entry.features:
                continue
            values["F"] = node or (bare if "αF" in entry.notation else feature)
        return _filled(entry.notation, values)
    return None


def _filled(notation: str, values: dict[str, str]) -> str:
    return re.sub(r"[FX](?![a-z])", lambda letter: values[letter[0]], notation)


@cache
def _by_name() -> dict[str, list[tuple[Named, list[str]]]]:
    found: dict[str, list[tuple[Named, list[str]]]] = {}
    for entry in entries():
        for spelling in (entry.name, *entry.also):
            name, _, parameters = spelling.partition("(")
            found.setdefault(_key(name), []).append((entry, re.findall("[FX]", parameters)))
    return found


def _key(name: str) -> str:
    return re.sub("(?<=.)[-_]", "", name.casefold())
