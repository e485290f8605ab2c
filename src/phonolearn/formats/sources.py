"""Where input comes from: a path, a `File` in memory, or Python data; and `decode` for its text."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phonolearn.errors import InputError, TooLargeError, suggest

if TYPE_CHECKING:
    from typing_extensions import TypeIs

MAX_BYTES = 200_000_000
UNDECODED = "\ufffd"
"""Stands in the text for a byte that its encoding does not allow."""

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# An IPA or accented letter in UTF-8. A code page would garble all of them for one stray byte.
_UTF8_LETTER = re.compile(b"[\xc3-\xce][\x80-\xbf]")


@dataclass(frozen=True)
class File:
    """A file's bytes under its name, in place of a path: File("verbs.xlsx", data)."""

    name: str
    data: bytes

    def __str__(self) -> str:
        return self.name


FilePath = str | os.PathLike[str]
AnyFile = FilePath | File
Source = AnyFile | Iterable[Any]
"""A file, a DataFrame, a dict of columns, or rows (dicts, or sequences under a header row)."""


def is_file(source: object) -> "TypeIs[AnyFile]":
    return isinstance(source, str | os.PathLike | File)


def name_of(file: AnyFile) -> str:
    return file.name if isinstance(file, File) else os.fspath(file)


def suffix_of(source: object) -> str:
    return Path(split_sheet(source)[0]).suffix.lower() if is_file(source) else ""


def split_sheet(file: AnyFile) -> tuple[str, str | None]:
    """Read book.xlsx#Verbs or book.xlsx#Verbs!A1:F20 as a file's name and a part of it."""
    name = name_of(file)
    book, mark, sheet = name.rpartition("#")
    if mark and Path(book).suffix and (isinstance(file, File) or not os.path.lexists(name)):
        return book, sheet
    return name, None


def read_bytes(file: AnyFile) -> bytes:
    """Refuse a file that is too large, and explain any failure to read it."""
    path = Path(split_sheet(file)[0])
    try:
        if (len(file.data) if isinstance(file, File) else path.stat().st_size) > MAX_BYTES:
            raise TooLargeError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.\nSplit it.")
        return file.data if isinstance(file, File) else path.read_bytes()
    except FileNotFoundError:
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"{path}: no such file.{hint or ' Check its name and folder.'}") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}.\n"
            "Name a file that you may open, and close it in other programs."
        ) from None


def guess_encoding(data: bytes) -> str:
    if b"\0" not in data and (data.isascii() or _UTF8_LETTER.search(data)):
        return "utf-8"
    import chardet

    # Praat writes Latin-1 on every system.
    code_pages = ["cp1252"] if b"ooTextFile" in data[:100] else ["cp1252", "mac-roman"]
    guess = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_UNICODE + code_pages,
        no_match_encoding="utf-8",
    )
    return guess["encoding"] or "utf-8"


def decode(name: str, data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding, errors="replace")
    except (LookupError, UnicodeError):
        raise InputError(
            f'there is no encoding "{encoding}".\nName one such as utf-8, cp1250 or latin-1.'
        ) from None
    if "\0" in text:
        raise InputError(f"{name} is not a text file in {encoding}.\nSave it as UTF-8 text.")
    return text.removeprefix("\ufeff")
