"""Decorators for compiled code, which runs without Python's lock."""

import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Counting references to the arrays in a tuple would take nearly half of the time.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def compiled(function: F) -> F:
    return _cached(function, _OPTIONS)


def allocating(function: F) -> F:
    """For a function that makes arrays, and so must count references."""
    return _cached(function, _OPTIONS | {"_nrt": True})


def inlined(function: F) -> F:
    return cast(F, njit(forceinline=True, **_OPTIONS)(function))


def reporting_compilation(progress: Callable[[str], None]) -> AbstractContextManager[object]:
    """Say why a first run pauses."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            progress("compiling, which only the first run needs")

        def on_end(self, _: object) -> None:
            pass

    return cast(AbstractContextManager[object], event.install_listener("numba:compile", Listener()))


def _cached(function: F, options: dict[str, Any]) -> F:
    # Numba's cache notices a change to the function's own file, but not to those that it calls.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):x}"
    return cast(F, njit(cache=True, **options)(function))


@cache
def _checksum(folder: Path) -> int:
    return sum(zlib.crc32(file.read_bytes()) for file in folder.glob("*.py"))
