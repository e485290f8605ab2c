"""The app's addresses: `application`. It keeps files and runs, and leaves the rest to workers."""

import asyncio
import shlex
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from phonolearn import jobs
from phonolearn.app import handing
from phonolearn.app.changes import changes
from phonolearn.app.documents import Facts, Recipe, Work
from phonolearn.app.guard import Guard
from phonolearn.app.offers import STARTS, start_for
from phonolearn.app.pool import WorkerError
from phonolearn.app.runs import NO_ROOM, Runner
from phonolearn.app.store import GoneError, StaleError, WorkStore
from phonolearn.errors import InputError, TooLargeError
from phonolearn.formats import sources
from phonolearn.jobs.examples.command import examples
from phonolearn.render.markup import asset, html
from phonolearn.version import __version__

T = TypeVar("T")

MAX_MESSAGE = 5_000_000
_QUESTIONS = ("read", "cells", "matches", "library", "board", "glance")
_GRACE_SECONDS = 2
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES |= {".woff2": "font/woff2", ".svg": "image/svg+xml", ".txt": "text/plain"}
_STATUSES = {GoneError: 404, StaleError: 409, TooLargeError: 413}


class _New(msgspec.Struct):
    start: str = ""
    job: str = ""
    example: str = ""
    work: Work | None = None


class _Saving(msgspec.Struct):
    work: Work
    revision: int


class _Asking(msgspec.Struct):
    recipe: Recipe
    arguments: dict[str, Any] = {}
    steps: list[str] = []


def application(store: WorkStore, port: int, token: str, *, compiling: bool) -> Guard:
    runner = Runner(store)
    site = _Site(store, runner)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        runner.begin(compiling=compiling)
        yield
        await runner.close()
        store.close()

    routes = {
        "GET /": site.static,
        "GET /static/{name}": site.static,
        "GET /api/home": site.home,
        "GET /api/jobs/{job}": site.form,
        "POST /api/ask/{question}": site.ask,
        "POST /api/revise": site.revise,
        "POST /api/files": site.upload,
        "GET /api/files/{digest}": site.download,
        "POST /api/open": site.open,
        "POST /api/works": site.create,
        "GET /api/works/{id}": site.work,
        "PUT /api/works/{id}": site.save,
        "DELETE /api/works/{id}": site.delete,
        "GET /api/works/{id}/file": site.hand,
        "POST /api/works/{id}/runs": site.start,
        "DELETE /api/runs/{id}": site.delete_run,
        "POST /api/runs/{id}/cancel": site.cancel,
        "GET /api/runs/{id}/page": site.page,
        "GET /api/runs/{id}/changes/{other}": site.changes,
        "POST /api/runs/{id}/exports/{name}": site.export,
    }
    table = [
        Route(line.split()[1], _answering(handler), methods=line.split()[:1])
        for line, handler in routes.items()
    ]
    return Guard(Starlette(routes=table, lifespan=lifespan), port, token)


class _Site:
    def __init__(self, store: WorkStore, runner: Runner) -> None:
        self._store, self._runner = store, runner
        self._forms: dict[str, Any] = {}
        folder = Path(__file__).parent / "static"
        self._assets = {file.name: file.read_bytes() for file in folder.iterdir()}
        for name in ("tables.css", "cards.css", "search.js"):
            self._assets[name] = asset(name).encode()
        self._examples = {
            one["name"]: one | {"job": shlex.split(one["command"])[1]}
            for one in examples().examples
            if one["command"].startswith("phonolearn ")
        }

    async def static(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._assets:
            raise GoneError("page")
        suffix = name[name.rindex(".") :]
        headers = {"cache-control": "private, max-age=86400"} if suffix == ".woff2" else {}
        return Response(self._assets[name], headers=headers, media_type=_TYPES[suffix])

    async def home(self, _: Request) -> object:
        return {
            "version": __version__,
            "limit": sources.MAX_BYTES,
            "starts": {key: start._asdict() for key, start in STARTS.items()},
            "jobs": {name: jobs.summary(name).partition("\n")[0] for name in jobs.NAMES},
            "examples": list(self._examples.values()),
            "works": self._store.listing(),
        }

    async def form(self, request: Request) -> object:
        job = request.path_params["job"]
        if job not in self._forms:
            self._forms[job] = await self._runner.ask("form", Recipe(job), {})
        self._runner.expect(job)
        return self._forms[job]

    async def ask(self, request: Request) -> object:
        asked, question = await _given(request, _Asking), request.path_params["question"]
        if question not in _QUESTIONS:
            raise GoneError("page")
        return await _while_wanted(
            request, self._runner.ask(question, asked.recipe, asked.arguments)
        )

    async def revise(self, request: Request) -> object:
        asked = await _given(request, _Asking)
        learned = asked.arguments.get("learned")
        arguments = asked.arguments | {"learned": learned and self._store.data(str(learned))}
        return self._store.kept(await self._runner.ask("revise", asked.recipe, arguments))

    async def upload(self, request: Request) -> object:
        return self._store.put(await _body(request, sources.MAX_BYTES))

    async def download(self, request: Request) -> Response:
        data = self._store.data(request.path_params["digest"])
        return _attachment(data, request.query_params.get("name", "file"))

    async def open(self, request: Request) -> object:
        return handing.unpacked(self._store, await _body(request, sources.MAX_BYTES))

    async def create(self, request: Request) -> object:
        new = await _given(request, _New)
        if new.work:
            return self._store.add(new.work, listed=True)
        if new.example in self._examples:
            one = self._examples[new.example]
            made = await self._runner.ask("example", Recipe(one["job"]), {"name": one["name"]})
            recipe = msgspec.convert(self._store.kept(made), Recipe)
            start = start_for(recipe.job, grammar="grammar" in recipe.files)
            return self._store.add(Work(f"Example: {one['name']}", start, recipe))
        if new.start not in STARTS or new.job not in ("", *STARTS[new.start].jobs):
            raise GoneError("kind of analysis")
        return self._store.add(Work("", new.start, Recipe(new.job or STARTS[new.start].jobs[0])))

    async def work(self, request: Request) -> object:
        key = request.path_params["id"]
        work, revision = self._store.work(key)
        runs = list(map(self._runner.described, self._store.runs(key)))
        return {"work": work, "revision": revision, "runs": runs}

    async def save(self, request: Request) -> object:
        saving = await _given(request, _Saving)
        return self._store.replace(request.path_params["id"], saving.work, saving.revision)

    async def delete(self, request: Request) -> None:
        for run in self._store.runs(request.path_params["id"]):
            self._runner.cancel(run.id)
        self._store.remove(request.path_params["id"])

    async def hand(self, request: Request) -> Response:
        key = request.path_params["id"]
        title = self._store.work(key)[0].title or "analysis"
        return _attachment(handing.packed(self._store, key), title + handing.SUFFIX)

    async def start(self, request: Request) -> object:
        asked = await _given(request, _Asking)
        return self._runner.start(request.path_params["id"], asked.recipe, asked.steps).id

    async def cancel(self, request: Request) -> None:
        self._runner.cancel(request.path_params["id"])

    async def delete_run(self, request: Request) -> None:
        self._runner.cancel(request.path_params["id"])
        self._store.remove_run(request.path_params["id"])

    async def page(self, request: Request) -> object:
        run = self._store.run(request.path_params["id"])
        if run.page:
            return msgspec.Raw(self._store.data(run.page))
        return {"text": self._store.data(run.text).decode(errors="replace")}

    async def changes(self, request: Request) -> object:
        runs = (self._store.run(request.path_params[key]) for key in ("other", "id"))
        before, now = (msgspec.json.decode(self._store.data(r.facts), type=Facts) for r in runs)
        tables = [[table.title, len(table.rows), html(table)] for table in changes(before, now)]
        return {"tables": tables, "same": [name for name in now if now[name] == before.get(name)]}

    async def export(self, request: Request) -> object:
        await _body(request, MAX_MESSAGE)
        making = self._runner.export(request.path_params["id"], request.path_params["name"])
        file, notes = await _while_wanted(request, making)
        return {"file": file, "notes": notes}


def _answering(
    handler: Callable[[Request], Awaitable[object]],
) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        status = 200
        try:
            found = await handler(request)
        except InputError as error:
            status, found = _STATUSES.get(type(error), 422), {"error": str(error)}
        except WorkerError as error:
            status, found = 500, {"error": str(error)}
        except (OSError, sqlite3.Error) as error:
            status, found = 507, {"error": NO_ROOM.format(error)}
        except ClientDisconnect:
            status, found = 400, None
        if isinstance(found, Response):
            return found
        return Response(msgspec.json.encode(found), status, media_type="application/json")

    return answer


async def _body(request: Request, limit: int) -> bytes:
    claimed, data = int(request.headers.get("content-length", 0)), bytearray()
    if claimed <= limit:
        async for piece in request.stream():
            data += piece
            if len(data) > limit:
                break
    if max(claimed, len(data)) > limit:
        raise TooLargeError(f"This is over the limit of {limit // 10**6} MB.\nSplit it.")
    return bytes(data)


async def _given(request: Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await _body(request, MAX_MESSAGE), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"The request cannot be used: {error}.") from None


async def _while_wanted(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """If the page stops waiting, so does the worker, unless it finishes sooner than it restarts."""
    task, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, leaving], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([task], timeout=_GRACE_SECONDS)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        leaving.cancel()


def _attachment(data: bytes, name: str) -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(data, headers=headers, media_type="application/octet-stream")
