"""What the user is told about their input: `InputError`, and `located` for its place."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the value and a remedy."""


class TooLargeError(InputError):
    """Input past one of the stated limits of size."""


class InputWarning(UserWarning):
    """Input that was read in a way that the user should check."""


class CancelledError(Exception):
    """The caller has cancelled the run."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggest(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or nothing."""
    names = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wrong.casefold(), names, n=1)
    return f' Did you mean "{names[close[0]]}"?' if close else ""


def some(names: Iterable[str], most: int = 6) -> str:
    """List names for a message, cut short if there are many."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
