"""Reading and writing whole files: `read_text`, `check_output` and `write_text`."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet

from phonolearn.errors import InputError, TooLargeError, suggest

FilePath = str | os.PathLike[str]

MAX_BYTES = 200_000_000
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac-roman"]


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Refuse a file that is too large, and explain any failure to read it."""
    file = Path(path)
    try:
        if file.stat().st_size > MAX_BYTES:
            raise TooLargeError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.\nSplit it.")
        yield
    except FileNotFoundError:
        hint = suggest(file.name, (other.name for other in file.parent.glob("*")))
        raise InputError(f"{path}: no such file.{hint or ' Check its name and folder.'}") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror or error}.\n"
            "Name a file that you may open, and close it in other programs."
        ) from None


def read_text(path: FilePath) -> str:
    with reading(path):
        data = Path(path).read_bytes()
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    try:
        return data.decode(guess["encoding"] or "utf-8")
    except UnicodeError:
        raise InputError(f"{path} is not a text file.\nSave it as UTF-8 text.") from None


def read_toml(path: FilePath) -> tuple[str, dict[str, Any]]:
    """Return the text, and what it says."""
    # Word processors curl quotation marks as they are typed.
    text = re.sub("\r\n?", "\n", re.sub("[“”„]", '"', read_text(path)))
    try:
        return text, tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.\nPut double quotes around text and around names "
            'such as "*Coda", a comma after each item in a list, and / between folders.'
        ) from None


def check_output(path: FilePath, inputs: Iterable[object] = ()) -> None:
    """Refuse a path that cannot be written, or that would overwrite one of the inputs."""
    file = Path(path)
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"{path} cannot be written.\nName a file in a folder that exists.")
    for source in inputs:
        if isinstance(source, str | os.PathLike):
            given = split_sheet(source)[0]
            if file.exists() and given.exists() and file.samefile(given):
                raise InputError(f"{path} is an input, and would be lost.\nChoose another name.")


def write_text(path: FilePath, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: FilePath, data: bytes) -> None:
    """Write all of the file or none of it."""
    file = Path(path).resolve()
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(file)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.\n"
            "Close it in other programs, or choose another name or folder."
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def split_sheet(path: FilePath) -> tuple[Path, str | None]:
    """Read book.xlsx#Verbs or book.xlsx#Verbs!A1:F20 as a file and a part of it."""
    book, mark, sheet = os.fspath(path).rpartition("#")
    return (Path(book), sheet) if mark and not os.path.lexists(path) else (Path(path), None)
