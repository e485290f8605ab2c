"""Writing files whole, and never over what the user would lose: `check_output`, `write_files`."""

import csv
import io
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from phonolearn.errors import InputError
from phonolearn.formats.sources import FilePath

# A file that is written beside the named one gets this fraction of a second in its date. Any
# other program that saves it changes that, so a rerun can tell its own file from the user's.
_STAMP, _SECOND = 314_159_000, 10**9


def check_output(path: FilePath, inputs: Iterable[Path] = (), *, named: bool = True) -> None:
    """Refuse a file that cannot be written, that was read, or that exists and was not `named`."""
    file = Path(path)
    with _writing(file):
        if file.is_dir() or not file.parent.is_dir():
            raise InputError(f"{path} cannot be written.\nName a file in a folder that exists.")
        if file.is_file():
            check_not_input(file, inputs)
            if not named and file.stat().st_mtime_ns % _SECOND != _STAMP:
                raise InputError(
                    f"{path} would be written too, and the file of that name would be lost.\n"
                    "Move or delete it, or choose another name."
                )
            file.open("ab").close()
        elif file.exists():
            return  # A device or a pipe is written as it is.
        draft = _draft(file)
        draft.touch()
        draft.unlink()


def check_suffix(path: FilePath, suffixes: Sequence[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise InputError(
            f"{path} is not a kind of file that this can be.\n"
            f"End the name in {' or '.join(suffixes)}."
        )
    return suffix


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """An apostrophe keeps a spreadsheet from taking text such as -ta or =ka for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        ["'" + c if isinstance(c, str) and c.lstrip("'")[:1] in tuple("=+-@") else c for c in row]
        for row in rows
    )
    return text.getvalue()


def check_not_input(output: Path, inputs: Iterable[Path]) -> None:
    # Unlike Path.exists, this does not fail on a name that is too long.
    exists = os.path.exists
    if exists(output) and any(exists(path) and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input, and would be lost.\nChoose another name.")


def write_file(path: FilePath, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    write_files({Path(path): content}, inputs)


def write_files(contents: Mapping[Path, str | bytes], inputs: Iterable[Path] = ()) -> None:
    """Write all of the files or none. The user has named the first, and the rest go beside it."""
    inputs, named = list(inputs), next(iter(contents))
    for file in contents:
        check_output(file, inputs, named=file == named)
    drafts: dict[Path, Path] = {}
    try:
        for file, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            with _writing(file):
                if file.exists() and not file.is_file():
                    file.write_bytes(data)
                    continue
                drafts[file] = _draft(file)
                drafts[file].write_bytes(data)
                if file != named:
                    now = time.time_ns()
                    os.utime(drafts[file], ns=(now, now - now % _SECOND + _STAMP))
        for file, draft in drafts.items():
            with _writing(file):
                draft.replace(file.resolve())
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _draft(file: Path) -> Path:
    return file.resolve().with_name(f".{uuid.uuid4().hex[:8]}.part")


@contextmanager
def _writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{file} cannot be written: {error.strerror}.\n"
            "Close it in other programs, or choose another name or folder."
        ) from None
