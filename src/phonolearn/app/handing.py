"""An analysis as one file, to hand to someone else: `packed` and `unpacked`.

It is JSON, and holds data, options, and each result's text. It has no markup and no code.
"""

import hashlib
from typing import Literal

import msgspec
from msgspec import Struct, structs

from phonolearn import jobs
from phonolearn.app.documents import Digest, Facts, Recipe, Work, WorkRun
from phonolearn.app.offers import STARTS
from phonolearn.app.store import WorkStore, new_id
from phonolearn.errors import InputError
from phonolearn.version import __version__

SUFFIX, VERSION = ".phonolearn", 1


class _Heading(Struct):
    format: Literal["phonolearn analysis"]
    version: int


class _Content(Struct, omit_defaults=True):
    text: str | None = None
    base64: bytes | None = None


class _Handed(_Heading):
    program: str
    work: Work
    runs: list[WorkRun]
    files: dict[Digest, _Content]


def packed(store: WorkStore, key: str) -> bytes:
    work = store.work(key)[0]
    runs = [_received(run) for run in store.runs(key) if run.text]
    files = {digest: _content(store.data(digest)) for digest in _digests(work, runs)}
    handed = _Handed("phonolearn analysis", VERSION, __version__, work, runs, files)
    return msgspec.json.format(msgspec.json.encode(handed), indent=1)


def unpacked(store: WorkStore, data: bytes) -> str:
    """Return the id of a new analysis. Nothing is stored unless all of the file is sound."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        version = msgspec.json.decode(data, type=_Heading).version
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise InputError(
            f"This is not a whole saved analysis.\nOpen a {SUFFIX} file from “Save as one file”."
        ) from None
    if version > VERSION:
        raise InputError(
            f"This analysis is in format {version}, and this phonolearn reads up to {VERSION}.\n"
            "Upgrade phonolearn."
        )
    try:
        handed = msgspec.json.decode(data, type=_Handed)
        runs = [structs.replace(_received(run), id=new_id()) for run in handed.runs if run.text]
        files = {digest: _bytes(handed, digest) for digest in _digests(handed.work, runs)}
        for run in runs:
            msgspec.json.decode(files.get(run.facts or "", b"{}"), type=Facts)
    except (ValueError, msgspec.DecodeError) as error:
        raise InputError(f"This analysis is damaged: {error}.\nAsk for it again.") from None
    for recipe in _recipes(handed.work, runs):
        if recipe.job not in jobs.NAMES:
            raise InputError(f'This analysis needs "{recipe.job}".\nUpgrade phonolearn.')
    if handed.work.start not in STARTS:
        handed.work.start = "other"
    for content in files.values():
        store.put(content)
    key = store.add(handed.work, listed=True)
    for run in runs:
        store.add_run(key, run)
    return key


def _received(run: WorkRun) -> WorkRun:
    """A page is HTML, and so must never come from anyone else."""
    return structs.replace(run, state="received", page=None, exports={})


def _recipes(work: Work, runs: list[WorkRun]) -> list[Recipe]:
    return [work.recipe, *(run.recipe for run in runs)]


def _digests(work: Work, runs: list[WorkRun]) -> list[str]:
    lists = (own for recipe in _recipes(work, runs) for own in recipe.files.values())
    results = (digest for run in runs for digest in (run.text, run.facts) if digest)
    return list(dict.fromkeys([*(file.digest for own in lists for file in own), *results]))


def _content(data: bytes) -> _Content:
    try:
        return _Content(text=data.decode())
    except UnicodeDecodeError:
        return _Content(base64=data)


def _bytes(handed: _Handed, digest: str) -> bytes:
    content = handed.files.get(digest, _Content())
    data = content.base64 if content.text is None else content.text.encode()
    if data is None or hashlib.sha256(data).hexdigest() != digest:
        raise ValueError("one of its files is missing or altered")
    return data
