"""The sections of a grammar file that are not notation: its priors, weights and classes."""

import math
import re
from collections.abc import Callable

import numpy as np

from phonolearn.errors import InputError, located, some, suggest
from phonolearn.formats.grammar_specs import GrammarSpec, Lines
from phonolearn.models.prior import Prior
from phonolearn.notation.rankings import known_name
from phonolearn.notation.tree import POSITIONS, Constraint, MorphemeClass, is_faithfulness
from phonolearn.phonology.spelling import Spelling

# O'Hara's bias toward markedness over faithfulness, as (mean, variance).
DEFAULT_PRIORS = {"markedness": (100.0, 200.0), "faithfulness": (0.0, 1250.0)}

Place = Callable[[str], str]
"""Gives the file and line of a key."""


def prior_of(spec: GrammarSpec, constraints: dict[str, Constraint], place: Place) -> Prior:
    for key, given in spec.priors.items():
        with located(place(key)):
            if key not in constraints and key not in DEFAULT_PRIORS:
                raise InputError(
                    f'there is a prior for "{key}", but no such constraint.'
                    + (suggest(key, [*constraints, *DEFAULT_PRIORS]) or " Use its name.")
                )
            if given.sd and given.variance and not math.isclose(given.sd**2, given.variance):
                raise InputError(f'"{key}" has both an sd and a variance.\nGive only one.')
    rows = []
    for name, constraint in constraints.items():
        family = family_of(constraint)
        mean, variance = DEFAULT_PRIORS[family]
        for given in filter(None, map(spec.priors.get, (family, name))):
            mean = mean if given.mean is None else given.mean
            variance = given.variance or (given.sd or 0) ** 2 or variance
        rows.append((mean, variance))
    return Prior(*np.array(rows).reshape(-1, 2).T)


def weights_of(spec: GrammarSpec, names: list[str], place: Place) -> dict[str, float] | None:
    if spec.weights is None:
        return None
    weights = {}
    for key, weight in spec.weights.items():
        with located(place(key)):
            weights[known_name(key, names)] = weight
    if missing := [name for name in names if name not in weights]:
        raise InputError(
            f"{place('weights')}: there is no weight for {some(missing)}.\n"
            "Give one to every constraint, if only 0."
        )
    return {name: weights[name] for name in names}


def classes_of(spec: GrammarSpec, spelling: Spelling, place: Place) -> dict[str, MorphemeClass]:
    classes = {}
    for name, given in spec.classes.items():
        with located(place(name)):
            if name.lower() in (*POSITIONS, "root") or not re.fullmatch(r"[^\W_]+", name):
                raise InputError(
                    f'a class of morphemes cannot be called "{name}".\n'
                    "Use letters and digits, and not the name of a position."
                )
            cells = members_of(given)
            labels = [one[1:-1] for one in cells if _is_gloss(one)]
            forms = [sum(spelling.read(one).morphs, ()) for one in cells if not _is_gloss(one)]
        classes[name] = MorphemeClass(name, tuple(forms), tuple(labels))
    return classes


def members_of(given: Lines) -> list[str]:
    cells = (one.strip(" -") for line in lines_of(given) for one in line.split(","))
    return list(filter(None, cells))


def _is_gloss(member: str) -> bool:
    return bool(re.fullmatch("['‘].+['’]", member))


def family_of(constraint: Constraint) -> str:
    return "faithfulness" if is_faithfulness(constraint) else "markedness"


def lines_of(given: Lines) -> list[str]:
    lines = given.splitlines() if isinstance(given, str) else given
    return [line.strip() for line in lines if line.strip()]


def named_lines(given: Lines | dict[str, str]) -> list[tuple[str, str]]:
    """Return each constraint's name and notation."""
    if isinstance(given, dict):
        return [*given.items()]
    parts = (line.rpartition("=") for line in lines_of(given))
    return [(name.strip() or notation.strip(), notation.strip()) for name, _, notation in parts]
