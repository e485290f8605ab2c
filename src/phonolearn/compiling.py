"""Decorators for compiled code, which runs without Python's lock."""

import tempfile
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import njit
from numba.core import event

from phonolearn.monitor import Monitor

F = TypeVar("F", bound=Callable[..., Any])

# Counting references to the arrays in a tuple would take nearly half of the time.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
# Numba only checks that it can make an empty file with a short name. Its real files then fail on a
# full disk, or where their paths pass Windows' limit of 260 characters.
_LONGEST_NAME, _LARGEST_FILE = 90, 1_000_000
_SHORT_FOLDER = "~/.cache/phonolearn"
# The one function that kernels take from outside their own folders is in this file.
_BORROWED = Path(__file__).parent / "phonology" / "attachment.py"
_uncached: list[str] = []


def compiled(function: F) -> F:
    return _cached(function, _OPTIONS)


def allocating(function: F) -> F:
    """For a function that makes arrays, and so must count references."""
    return _cached(function, _OPTIONS | {"_nrt": True})


def helper(function: F) -> F:
    """For a function that only compiled code calls. It compiles faster with no way in."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, njit(**options)(function))


def inlined(function: F) -> F:
    return cast(F, njit(forceinline=True, **_OPTIONS)(function))


def reporting_compilation(monitor: Monitor) -> AbstractContextManager[object]:
    """Say why a first run pauses."""

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            if _uncached:
                monitor.show("compiling, since no cache folder can be written", None)
            else:
                monitor.show("compiling, which only the first run needs", None)

        def on_end(self, _: object) -> None:
            pass

    return cast(AbstractContextManager[object], event.install_listener("numba:compile", Listener()))


def _cached(function: F, options: dict[str, Any]) -> F:
    # Numba's cache notices a change to the function's own file, but not to those that it calls.
    function.__qualname__ += f"_{_checksum(Path(function.__code__.co_filename).parent):x}"
    config: Any = numba.config
    if config.DISABLE_JIT:
        return function
    usual = config.CACHE_DIR
    for folder in (usual, _SHORT_FOLDER):
        # A RuntimeError means that there is no home, or no folder that Numba can write in.
        with suppress(RuntimeError):
            try:
                config.CACHE_DIR = folder and str(Path(folder).expanduser())
                dispatcher = njit(cache=True, **options)(function)
            finally:
                config.CACHE_DIR = usual
            if _has_room(dispatcher.stats.cache_path):
                return cast(F, dispatcher)
    _uncached.append(function.__name__)
    return cast(F, njit(**options)(function))


@cache
def _has_room(folder: str) -> bool:
    try:
        with tempfile.NamedTemporaryFile(dir=folder, prefix="x" * _LONGEST_NAME) as file:
            file.write(bytes(_LARGEST_FILE))
    except OSError:
        return False
    return True


@cache
def _checksum(folder: Path) -> int:
    return sum(zlib.crc32(file.read_bytes()) for file in (*folder.glob("*.py"), _BORROWED))
