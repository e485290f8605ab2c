"""One run's reading of its files: `Reader` has the user's choices, and keeps a `Reading`."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from phonolearn.data.reading import Reading
from phonolearn.errors import InputError, some
from phonolearn.formats.sources import (
    UNDECODED,
    AnyFile,
    File,
    decode,
    guess_encoding,
    name_of,
    read_bytes,
    split_sheet,
)
from phonolearn.monitor import Monitor

Meaning = Literal["stress", "tone"]
Fault = tuple[int, str]
"""A row's number, and what is wrong with it: the place and problem, then a line of remedy."""

NOT_TEXT = (
    "there is a byte that is not text in this file's encoding.\n"
    "Retype the row, or name the right encoding with --encoding."
)
_FAULTS_TOLD, _ROWS_LISTED = 20, 200


@dataclass(frozen=True)
class Reader:
    monitor: Monitor = field(default_factory=Monitor)
    roles: str | Sequence[str] | Mapping[str | int, str] = ()
    """The user's rulings on the layout of the main input."""
    encoding: str | None = None
    skip_bad_rows: bool = False
    acute: Meaning | None = None
    digits: Meaning | None = None
    reading: Reading = field(default_factory=Reading)

    def note(self, message: str) -> None:
        """Tell of a guess or an omission now, and again at the head of the result."""
        if message not in self.reading.notes:
            self.reading.notes.append(message)
            self.monitor.guessed(message)

    def bytes(self, file: AnyFile) -> bytes:
        path = Path(split_sheet(file)[0])
        self.monitor.progress(f"reading {path.name}")
        self.reading.names.append(path.name)
        if not isinstance(file, File):
            self.monitor.opened(path)
            self.reading.paths.append(path.absolute())
        return read_bytes(file)

    def decoded(self, file: AnyFile, *, main: bool = False) -> tuple[str, str]:
        """Return the text and its encoding.

        The user's encoding holds for the `main` input, and for any other that is not Unicode.
        """
        name, data = name_of(file), self.bytes(file)
        if data.startswith(b"ooBinaryFile"):
            raise InputError(f"{name} is a binary Praat file.\nIn Praat, use Save as text file.")
        encoding = guess_encoding(data)
        unicode = encoding.lower().startswith("utf")
        if self.encoding and (main or not unicode):
            return decode(name, data, self.encoding), self.encoding
        text = decode(name, data, encoding)
        if unicode:
            return text, "UTF-16" if "16" in encoding else "UTF-8"
        letters = some(dict.fromkeys(re.findall("[^\0-\x7f]", text)))
        self.note(
            f"{name} is not Unicode, and is taken to be {encoding}, which gives {letters}. "
            "If those are wrong, name its code page, as in --encoding cp1250."
        )
        return text, encoding

    def text(self, file: AnyFile) -> str:
        """Return the text of a file that is not a table, and so has no rows to skip."""
        return whole_text(name_of(file), self.decoded(file)[0])

    def toml(self, file: AnyFile) -> tuple[str, dict[str, Any]]:
        """Return the text, and what it says."""
        # Word processors curl quotation marks as they are typed.
        text = re.sub("\r\n?", "\n", re.sub("[“”„]", '"', self.text(file)))
        try:
            return text, tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name_of(file)} is not valid TOML: {error}.\nPut double quotes around text and "
                'around names such as "*Coda", a comma after each item in a list, and / between '
                "folders."
            ) from None

    def refuse_or_skip(self, name: str, faults: Sequence[Fault], *, total: int) -> None:
        """Tell of all the bad rows of a table at once. If this returns, leave them out."""
        if not faults:
            return
        faults = sorted(faults, key=lambda fault: fault[0])
        self.monitor.faulted(name, faults)
        rows = list(dict.fromkeys(str(row) for row, _ in faults))
        if self.skip_bad_rows and len(faults) < total:
            self.note(f"{name}: bad, and skipped: row {some(rows, _ROWS_LISTED)}.")
            return
        told = [message.partition("\n") for _, message in faults[:_FAULTS_TOLD]]
        lines = [problem for problem, _, _ in told]
        if len(faults) > _FAULTS_TOLD:
            lines.append(f"In all, {len(rows):,} rows are bad: {some(rows, _ROWS_LISTED)}.")
        lines += dict.fromkeys(remedy for _, _, remedy in told if remedy)
        if len(faults) < total:
            lines.append("To go on without what is bad, add --skip-bad-rows.")
        raise InputError("\n".join(lines))


def whole_text(name: str, text: str) -> str:
    if UNDECODED in text:
        line = len(re.split("\r\n?|\n", text.partition(UNDECODED)[0]))
        raise InputError(f"{name}, line {line}: {NOT_TEXT}")
    return text
