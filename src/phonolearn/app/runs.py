"""Runs, from their start to their exports, and compiling in advance of them: `Runner`."""

import asyncio
import sqlite3
import sys
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from phonolearn import jobs
from phonolearn.app.documents import Recipe, Upload, WorkRun
from phonolearn.app.offers import COMPILING
from phonolearn.app.pool import WorkerError, WorkerPool
from phonolearn.app.store import WorkStore, new_id
from phonolearn.app.wire import Errand
from phonolearn.errors import InputError
from phonolearn.version import __version__

MAX_RUNNING = 3
NO_ROOM = "Your work cannot be saved: {}.\nCheck that the disk has room and can be written."


@dataclass
class _Live:
    stage: str = "starting"
    fraction: float | None = None

    def follow(self, stage: str, fraction: float | None) -> None:
        self.stage, self.fraction = stage, fraction


class Runner:
    """Brief errands have their own workers, so that the page never waits for a run."""

    def __init__(self, store: WorkStore) -> None:
        self._store = store
        self._brief, self._long = WorkerPool(3, patience=2), WorkerPool(MAX_RUNNING)
        self._compiler = WorkerPool(1)
        self._live: dict[str, _Live] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._uncompiled = [job for job in COMPILING if not store.is_compiled(stamp_of(job))]

    def begin(self, *, compiling: bool) -> None:
        self._spawn(_quietly(self._brief.do(Errand("prepare", Recipe("tableau")))))
        if compiling:
            self._spawn(self._compile())

    async def close(self) -> None:
        self._live.clear()
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.gather(*(pool.close() for pool in (self._brief, self._long, self._compiler)))

    def expect(self, job: str) -> None:
        """Get ready for a job that the user has chosen."""
        if job in self._uncompiled[1:]:
            self._uncompiled.sort(key=lambda other: other != job)
            # Numba keeps each function as it is compiled, so little is lost by starting again.
            if compiling := self._tasks.get("compile"):
                compiling.cancel()
        if not self._long.is_busy:
            self._spawn(
                _quietly(self._long.do(Errand("prepare", Recipe(job), {}, {"plots": True})))
            )

    async def ask(self, task: str, recipe: Recipe, arguments: dict[str, Any]) -> Any:
        return await self._brief.do(self._errand(task, recipe, arguments))

    def start(self, work: str, recipe: Recipe, steps: list[str]) -> WorkRun:
        """It is stored as interrupted, which it will have been if nothing else is ever stored."""
        self._store.work(work)
        number = 1 + max((run.number for run in self._store.runs(work)), default=0)
        run = WorkRun(new_id(), number, recipe, steps, time.time(), "interrupted", __version__)
        errand = self._errand("run", recipe, {"run": run.id})
        self._store.add_run(work, run)
        self._live[run.id] = _Live()
        self._spawn(self._run(run, errand), run.id)
        return run

    def cancel(self, key: str) -> None:
        if self._live.pop(key, None):
            self._tasks[key].cancel()
            self._store.update_run(structs.replace(self._store.run(key), state="cancelled"))

    def described(self, run: WorkRun) -> dict[str, Any]:
        found = structs.asdict(run)
        if live := self._live.get(run.id):
            found |= vars(live) | {"state": "running", "seconds": time.time() - run.when}
        return found

    async def export(self, key: str, name: str) -> tuple[Upload, list[str]]:
        """Return the file, and any notes on it."""
        run, notes = self._store.run(key), []
        if name not in run.exports:
            if run.state != "done":
                raise InputError("This run has no result here.\nRun it again.")
            arguments = {"run": key, "name": name, "expected": run.exports["json.json"].digest}
            made = await self._long.do(self._errand("export", run.recipe, arguments), run=key)
            run, notes = self._store.run(key), made["notes"]
            run.exports[name] = msgspec.convert(self._store.kept(made["file"]), Upload)
            self._store.update_run(run)
        return run.exports[name], notes

    def _errand(self, task: str, recipe: Recipe, arguments: dict[str, Any]) -> Errand:
        if recipe.job not in jobs.NAMES or recipe.job == "examples":
            raise InputError(f'There is no job "{recipe.job}".')
        digests = {file.digest for own in recipe.files.values() for file in own}
        return Errand(task, recipe, {one: self._store.data(one) for one in digests}, arguments)

    async def _run(self, run: WorkRun, errand: Errand) -> None:
        try:
            made = await self._long.do(errand, self._live[run.id].follow, run=run.id)
            fields = msgspec.to_builtins(run) | self._store.kept(made) | {"state": "done"}
            run = msgspec.convert(fields, WorkRun)
        except InputError as error:
            run.state, run.message = "refused", str(error)
        except WorkerError as error:
            run.state, run.message = "failed", str(error)
        except (OSError, sqlite3.Error) as error:
            run.state, run.message = "failed", NO_ROOM.format(error)
        finally:
            self._live.pop(run.id, None)
        run.seconds = time.time() - run.when
        self._store.update_run(run)

    async def _compile(self) -> None:
        await asyncio.sleep(1)  # The first page comes first.
        while self._uncompiled:
            await asyncio.wait([self._spawn(self._compile_one(self._uncompiled[0]), "compile")])
        await self._compiler.close()

    async def _compile_one(self, job: str) -> None:
        with suppress(InputError, WorkerError, OSError, sqlite3.Error):
            await self._compiler.do(Errand("compile", Recipe(job)))
            self._store.mark_compiled(stamp_of(job))
        self._uncompiled.remove(job)

    def _spawn(self, work: Coroutine[Any, Any, None], key: str = "") -> asyncio.Task[None]:
        key = key or new_id()
        self._tasks[key] = task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._tasks.pop(key))
        return task


async def _quietly(errand: Coroutine[Any, Any, Any]) -> None:
    """Whatever stops a worker from getting ready will be told when the user needs it."""
    with suppress(InputError, WorkerError, OSError):
        await errand


def stamp_of(job: str) -> str:
    """It changes with each installation, which is when Numba's cache does."""
    return f"{job} {__version__} {sys.executable} {Path(__file__).stat().st_mtime_ns}"
