"""Where output goes: results to stdout (`emit`), and all else to stderr."""

import errno
import io
import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

from phonolearn.errors import InputError


@contextmanager
def console() -> Iterator[None]:
    """Write UTF-8, which IPA needs, whatever the code page."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with (
        redirect_stdout(_Stream(sys.stdout, essential=True)),
        redirect_stderr(_Stream(sys.stderr, essential=False)),
    ):
        yield


def emit(result: str | dict[str, Any]) -> None:
    if isinstance(result, dict):
        # Escapes survive a redirection that re-encodes, as PowerShell's does.
        result = json.dumps(result, ensure_ascii=not sys.stdout.isatty(), allow_nan=False)
    print(result)


def discard(stream: TextIO) -> None:
    """Send all further output nowhere, with what Python would try to flush as it exits."""
    with suppress(io.UnsupportedOperation), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class _Stream:
    """A standard stream whose failure stops the run only if it loses a result that is wanted."""

    def __init__(self, stream: TextIO | None, essential: bool) -> None:
        self._stream, self._essential = stream or io.StringIO(), essential

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            lost = self._essential and not self._reader_left(error)
            discard(self._stream)
            if lost:
                raise InputError(
                    f"the output cannot be written: {error.strerror}.\n"
                    "Make room on the disk, or send the output elsewhere."
                ) from None
        return len(text)

    def _reader_left(self, error: OSError) -> bool:
        """A reader such as `head` closes its pipe, which Windows calls an invalid argument."""
        if error.errno == errno.EINVAL:
            return stat.S_ISFIFO(os.fstat(self._stream.fileno()).st_mode)
        return isinstance(error, BrokenPipeError)
