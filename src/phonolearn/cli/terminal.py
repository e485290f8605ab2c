"""A run as a terminal follows it: `Terminal` prints notes and progress to stderr."""

import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from phonolearn.formats.writing import check_not_input
from phonolearn.monitor import Monitor

_QUIET_SECONDS, _FRAME_SECONDS = 1.5, 0.2


class Terminal(Monitor):
    """A short run shows nothing. A long one gets a bar, or in a log a line every so often.

    A thread of its own does the showing, since one step of a run may take many seconds.
    """

    def __init__(self, outputs: Sequence[Path], *, shows_text: bool) -> None:
        """`shows_text` says that the result will open with its guesses, on this same screen."""
        super().__init__()
        self._outputs, self._shows_text = outputs, shows_text
        self._now: tuple[str, float | None] = ("starting", None)
        self._start, self._done = time.monotonic(), threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def note(self, message: str) -> None:
        print(f"Note: {message}", file=sys.stderr)

    def guessed(self, message: str) -> None:
        if not self._shows_text:
            self.note(message)

    def opened(self, path: Path) -> None:
        for output in self._outputs:
            check_not_input(output, [path])

    def show(self, stage: str, fraction: float | None) -> None:
        self._now = stage, fraction

    def _follow(self) -> None:
        if sys.stderr.isatty():
            if not self._done.wait(_QUIET_SECONDS):
                self._draw_bar()
            return
        while not self._done.wait(_QUIET_SECONDS):
            stage, fraction = self._now
            line = stage if fraction is None else f"{stage}: {fraction:.0%}"
            print(f"[{time.monotonic() - self._start:.0f} s] {line}", file=sys.stderr)

    def _draw_bar(self) -> None:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.BarColumn(24),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(file=sys.stderr),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        )
        with bar:
            while not self._done.wait(_FRAME_SECONDS):
                stage, fraction = self._now
                for old in bar.task_ids:
                    bar.remove_task(old)
                # With no total, the bar pulses.
                text = f"{time.monotonic() - self._start:.0f} s, {stage}"
                task = bar.add_task(text, total=None if fraction is None else 1)
                bar.update(task, completed=fraction or 0, refresh=True)
