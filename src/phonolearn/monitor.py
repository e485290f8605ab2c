"""The one way that a run talks to its caller: `Monitor`, for notes, progress and cancellation."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from phonolearn.errors import CancelledError, InputWarning


class Monitor:
    """Pass one as a function's `progress`. To show a run in a window or a log, subclass it.

    A run may call its methods from several threads.
    """

    def __init__(self, on_line: Callable[[str], None] | None = None) -> None:
        """`on_line` is called often, with a line on what is being done."""
        self._on_line = on_line
        self._cancelled = False

    def cancel(self) -> None:
        """Make the run raise CancelledError at its next step. Any thread may call this."""
        self._cancelled = True

    def note(self, message: str) -> None:
        """Tell the user something that they should check. By default it is an InputWarning."""
        warnings.warn(message, InputWarning, stacklevel=2)

    def guessed(self, message: str) -> None:
        """Tell of a guess or an omission in reading, which the result will repeat."""
        self.note(message)

    def opened(self, path: Path) -> None:
        """Learn of a file that the run is about to read."""

    def split(self, sheets: Sequence[Any]) -> None:
        """Learn of a table's cells, as `Sheet`s, before any has a role."""

    def settled(self, layout: Any) -> None:
        """Learn of a table's `Layout`."""

    def faulted(self, name: str, faults: Sequence[tuple[int, str]]) -> None:
        """Learn of all the bad rows of a table: each one's number, and what is wrong."""

    def progress(self, stage: str, fraction: float | None = None) -> None:
        """Report a step. `fraction` is how much of the stage is done, if that is known."""
        if self._cancelled:
            raise CancelledError
        self.show(stage, fraction)

    def show(self, stage: str, fraction: float | None) -> None:
        if self._on_line:
            self._on_line(stage if fraction is None else f"{stage}: {fraction:.0%}")

    def part(self, name: str, index: int, parts: int) -> "Monitor":
        """Return a monitor for one of the equal parts of a run, counted from 0."""
        return _Part(self, name, index, parts)


class _Part(Monitor):
    def __init__(self, whole: Monitor, name: str, index: int, parts: int) -> None:
        super().__init__()
        self._whole, self._name, self._index, self._parts = whole, name, index, parts

    def note(self, message: str) -> None:
        self._whole.note(message)

    def opened(self, path: Path) -> None:
        self._whole.opened(path)

    def show(self, stage: str, fraction: float | None) -> None:
        done = (self._index + (fraction or 0)) / self._parts
        self._whole.progress(f"{self._name}, {stage}", done)
