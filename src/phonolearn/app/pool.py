"""The processes that do all the work: `WorkerPool`. To cancel an errand is to end its process."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
import psutil

from phonolearn.app.wire import LENGTH, Errand, frame
from phonolearn.errors import InputError

OnProgress = Callable[[str, float | None], None]

_WORTH_KEEPING = 20
"""A worker whose results took so many seconds is not risked on another run."""
HELD = 4
"""How many results a worker keeps, for exports."""
# Ctrl-C is for the server, which then ends its workers.
_APART: dict[str, Any] = (
    {"creationflags": 0x200} if sys.platform == "win32" else {"start_new_session": True}
)


class WorkerError(Exception):
    """A fault of the program or the machine, and not of the input."""


class _Worker:
    def __init__(self) -> None:
        self.busy = ""
        self.held: dict[str, float] = {}
        """The runs whose results it has, and how long each took."""
        self._folder = tempfile.mkdtemp(prefix="phonolearn-")
        self._process: asyncio.subprocess.Process | None = None

    @property
    def is_dead(self) -> bool:
        return self._process is not None and self._process.returncode is not None

    async def ask(self, errand: Errand, on_progress: OnProgress) -> tuple[str, Any]:
        self._process = process = self._process or await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "phonolearn.app.worker", str(os.getpid()), self._folder),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            **_APART,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(frame(errand))
            await process.stdin.drain()
            while True:
                [size] = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                kind, value = msgspec.msgpack.decode(await process.stdout.readexactly(size))
                if kind != "progress":
                    return kind, value
                on_progress(*value)
        except (EOFError, ConnectionError):
            raise WorkerError(
                "The process stopped unexpectedly, perhaps for lack of memory.\n"
                "Nothing else is affected. Run it again, or use a smaller file or grammar."
            ) from None

    async def end(self) -> None:
        if self._process and not self.is_dead:
            with suppress(psutil.Error):
                own = psutil.Process(self._process.pid)
                for process in [own, *own.children(recursive=True)]:
                    with suppress(psutil.Error):
                        process.kill()
            # A process of its own making may outlive a crash, and keep the pipes open.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), 1)
        shutil.rmtree(self._folder, ignore_errors=True)


class WorkerPool:
    def __init__(self, most: int, patience: float = 0) -> None:
        """Starting a worker takes a second, so an errand waits `patience` for a busy one."""
        self._most, self._patience = most, patience
        self._workers: list[_Worker] = []

    @property
    def is_busy(self) -> bool:
        return any(worker.busy for worker in self._workers)

    async def do(
        self, errand: Errand, on_progress: OnProgress = lambda *_: None, *, run: str = ""
    ) -> Any:
        """The errand makes or uses the result of `run`, which its worker then holds."""
        worker, start = await self._take(run, on_progress), time.monotonic()
        worker.busy = errand.task
        try:
            on_progress("starting", None)
            kind, value = await worker.ask(errand, on_progress)
        except BaseException:
            self._workers.remove(worker)
            await worker.end()
            raise
        worker.busy = ""
        if kind != "done":
            raise (InputError if kind == "refused" else WorkerError)(value)
        if run:
            worker.held.setdefault(run, time.monotonic() - start)
            worker.held = dict([*worker.held.items()][-HELD:])
        return value

    async def close(self) -> None:
        """End the idle workers. A busy one ends when its errand is cancelled."""
        for worker in [one for one in self._workers if not one.busy]:
            self._workers.remove(worker)
            await worker.end()

    async def _take(self, run: str, on_progress: OnProgress) -> _Worker:
        deadline = time.monotonic() + self._patience
        while True:
            if dead := next((w for w in self._workers if w.is_dead and not w.busy), None):
                self._workers.remove(dead)
                await dead.end()
                continue
            idle = [one for one in self._workers if not one.busy]
            best = min(idle, key=lambda w: (run not in w.held, sum(w.held.values())), default=None)
            has_room = len(self._workers) < self._most
            if best and (
                run in best.held or sum(best.held.values()) < _WORTH_KEEPING or not has_room
            ):
                return best
            soon = any(one.busy == "prepare" for one in self._workers) or (
                self.is_busy and time.monotonic() < deadline
            )
            if has_room and not soon:
                self._workers.append(_Worker())
                return self._workers[-1]
            on_progress("starting" if soon else "waiting for another run to finish", None)
            await asyncio.sleep(0.01)
