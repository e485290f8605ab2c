"""The user's word on a layout, as --roles gives it: `Rulings`, from `read_rulings`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from phonolearn.errors import InputError, suggest
from phonolearn.formats.layout.headings import Role

ROW_ROLES = ("header", "data", "skip")
_WORDS = ("transposed", "upright", "rewards")
_ROWS = re.compile(r"(?i)rows?\s*(\d{1,7})(?:\s*-\s*(\d{1,7}))?")
_HELP = (
    'Give items with commas between, such as "3=rating", "Notes=skip", "row 1=header", '
    '"Language is Tok" or "transposed".'
)


@dataclass
class Rulings:
    columns: dict[str, Role] = field(default_factory=dict)
    """By number or by heading."""
    rows: dict[int, str] = field(default_factory=dict)
    only: dict[str, str] = field(default_factory=dict)
    """The value that a row must have in a column, to be used."""
    words: set[str] = field(default_factory=set)


def read_rulings(given: str | Sequence[str] | Mapping[str | int, str]) -> Rulings:
    if isinstance(given, Mapping):
        items = [f"{key}={value}" for key, value in given.items()]
    else:
        items = (given if isinstance(given, str) else ",".join(given)).split(",")
    rulings = Rulings()
    for item in filter(None, map(str.strip, items)):
        subject, _, role = (part.strip() for part in item.rpartition("="))
        role = role.lower()
        if " is " in item and not subject:
            column, _, value = item.partition(" is ")
            rulings.only[column.strip()] = value.strip()
        elif not subject:
            _check(role, _WORDS)
            rulings.words.add(role)
        elif rows := _ROWS.fullmatch(subject):
            _check(role, ROW_ROLES)
            rulings.rows |= dict.fromkeys(range(int(rows[1]), int(rows[2] or rows[1]) + 1), role)
        else:
            _check(role, list(Role))
            rulings.columns[subject] = Role(role)
    return rulings


def _check(word: str, known: Sequence[str]) -> None:
    if word not in known:
        hint = suggest(word, known) or f" Here it may be {', '.join(known)}."
        raise InputError(f'--roles cannot have "{word}".{hint}\n{_HELP}')
