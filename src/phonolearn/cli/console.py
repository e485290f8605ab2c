"""Where output goes: results to stdout (`emit`), warnings and `Progress` to stderr."""

import io
import json
import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from phonolearn.errors import InputWarning

_QUIET_SECONDS = 3.0


@contextmanager
def console() -> Iterator[None]:
    """Write UTF-8, which IPA needs, whatever the code page; and warn with no source lines."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = lambda message, *_: print(f"Note: {message}", file=sys.stderr)
        yield


def emit(result: str | dict[str, Any]) -> None:
    if isinstance(result, dict):
        # Escapes survive a redirection that re-encodes, as PowerShell's does.
        result = json.dumps(result, ensure_ascii=not sys.stdout.isatty(), allow_nan=False)
    try:
        print(result, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Progress:
    """Prints a line every few seconds, and so nothing on a short run."""

    def __init__(self) -> None:
        self._start = self._last = time.monotonic()

    def __call__(self, line: str) -> None:
        now = time.monotonic()
        if now - self._last > _QUIET_SECONDS:
            self._last = now
            print(f"[{now - self._start:.0f} s] {line}", file=sys.stderr, flush=True)
