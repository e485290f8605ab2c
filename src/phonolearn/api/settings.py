"""Checks on numeric settings. None stands for a setting that was not given."""

import os
from collections.abc import Collection
from numbers import Integral, Real

from phonolearn.errors import InputError


def check_between(least: float, most: float, **settings: object) -> None:
    _check(Real, "a number", least, most, settings)


def check_whole(least: int, most: int, **settings: object) -> None:
    _check(Integral, "a whole number", least, most, settings)


def check_choice(choices: Collection[str], **settings: object) -> None:
    for name, value in settings.items():
        if value not in choices:
            raise InputError(f"{name} cannot be {value}.\nChoose one of {', '.join(choices)}.")


def check_jobs(seed: int, jobs: int) -> int:
    """Return the number of jobs to run at once."""
    check_whole(0, 2**63, seed=seed)
    if not isinstance(jobs, Integral) or not (jobs >= 1 or jobs == -1):
        raise InputError(f"the number of jobs is {jobs}.\nUse 1 or more, or -1 for all cores.")
    cores = os.cpu_count() or 1
    return cores if jobs == -1 else min(jobs, 4 * cores)


def _check(kind: type, noun: str, least: float, most: float, settings: dict[str, object]) -> None:
    for name, value in settings.items():
        if value is not None and not (isinstance(value, kind) and least <= value <= most):  # type: ignore[operator]
            raise InputError(
                f"{name.replace('_', ' ')} cannot be {value}.\n"
                f"Use {noun} from {least:,} to {most:,}."
            )
