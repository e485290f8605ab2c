"""Work on disk, in one SQLite file: `WorkStore`. Every change is saved whole, or not at all."""

import hashlib
import re
import secrets
import sqlite3
import time
from pathlib import Path
from typing import Any

import msgspec

from phonolearn.app.documents import Work, WorkRun
from phonolearn.errors import InputError

_FORMAT = 1
_TABLES = f"""
    PRAGMA auto_vacuum = FULL;
    PRAGMA foreign_keys = ON;
    CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, added REAL, data BLOB);
    CREATE TABLE IF NOT EXISTS works (id TEXT PRIMARY KEY, revision INT, changed REAL, body TEXT);
    CREATE TABLE IF NOT EXISTS runs (
        id TEXT PRIMARY KEY, work TEXT REFERENCES works ON DELETE CASCADE, body TEXT
    );
    CREATE TABLE IF NOT EXISTS compiled (stamp TEXT PRIMARY KEY);
    PRAGMA user_version = {_FORMAT};
"""
_DAY = 86_400
_DIGEST = re.compile("[0-9a-f]{64}")


class GoneError(InputError):
    def __init__(self, noun: str) -> None:
        super().__init__(f"This {noun} is no longer here. It may have been deleted in another tab.")


class StaleError(InputError):
    """A tab has changed a work without seeing another tab's changes."""


def new_id() -> str:
    return secrets.token_hex(8)


class WorkStore:
    def __init__(self, folder: Path) -> None:
        file = folder / "work.sqlite"
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                raise InputError(
                    f"{file} is from a later phonolearn.\nUpgrade, or name another --folder."
                )
            self._db.executescript(_TABLES)
            self._db.execute(
                "DELETE FROM works WHERE revision = 0 AND changed < ?", [time.time() - _DAY]
            )
            self._drop_unused(
                self._column("SELECT digest FROM files WHERE added < ?", time.time() - _DAY)
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{file} cannot be used: {error}.\nName another --folder.") from None

    def close(self) -> None:
        self._db.close()

    def put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self._db.execute(
            "INSERT INTO files VALUES (?, ?, ?) "
            "ON CONFLICT (digest) DO UPDATE SET added = excluded.added",
            [digest, time.time(), data],
        )
        return digest

    def kept(self, value: Any) -> Any:
        """Store all the bytes in a worker's answer, and put their digests in their place."""
        if isinstance(value, dict):
            return {key: self.kept(item) for key, item in value.items()}
        if isinstance(value, list) and value and not isinstance(value[0], str | int):
            return list(map(self.kept, value))
        return self.put(value) if isinstance(value, bytes) else value

    def data(self, digest: str | None) -> bytes:
        found: bytes = self._row("file", "SELECT data FROM files WHERE digest = ?", digest)[0]
        return found

    def add(self, work: Work, *, listed: bool = False) -> str:
        """Unless it is `listed`, it is forgotten if nothing is ever done to it."""
        row = [new_id(), int(listed), time.time(), _text(work)]
        self._db.execute("INSERT INTO works VALUES (?, ?, ?, ?)", row)
        return str(row[0])

    def work(self, key: str) -> tuple[Work, int]:
        """Also returns its revision."""
        body, revision = self._row("analysis", "SELECT body, revision FROM works WHERE id = ?", key)
        return msgspec.json.decode(body, type=Work), revision

    def replace(self, key: str, work: Work, revision: int) -> int:
        changed = self._db.execute(
            "UPDATE works SET body = ?, changed = ?, revision = revision + 1 "
            "WHERE id = ? AND revision = ?",
            [_text(work), time.time(), key, revision],
        )
        if not changed.rowcount:
            self.work(key)
            raise StaleError("This analysis has been changed in another tab.")
        return revision + 1

    def listing(self) -> list[dict[str, Any]]:
        rows = self._db.execute(
            "SELECT id, changed, body, (SELECT count(*) FROM runs WHERE work = works.id) "
            "FROM works WHERE revision > 0 ORDER BY changed DESC"
        )
        return [
            {"id": key, "changed": changed, "runs": runs, "work": msgspec.Raw(body)}
            for key, changed, body, runs in rows
        ]

    def remove(self, key: str) -> None:
        """Its files go too, unless another analysis has them."""
        bodies = self._column(
            "SELECT body FROM works WHERE id = ?1 UNION SELECT body FROM runs WHERE work = ?1", key
        )
        self._db.execute("DELETE FROM works WHERE id = ?", [key])
        self._drop_unused(_DIGEST.findall(" ".join(bodies)))

    def add_run(self, work: str, run: WorkRun) -> None:
        self._db.execute("INSERT INTO runs VALUES (?, ?, ?)", [run.id, work, _text(run)])

    def update_run(self, run: WorkRun) -> None:
        self._db.execute("UPDATE runs SET body = ? WHERE id = ?", [_text(run), run.id])

    def remove_run(self, key: str) -> None:
        self._db.execute("DELETE FROM runs WHERE id = ?", [key])

    def run(self, key: str) -> WorkRun:
        [body] = self._row("run", "SELECT body FROM runs WHERE id = ?", key)
        return msgspec.json.decode(body, type=WorkRun)

    def runs(self, work: str) -> list[WorkRun]:
        bodies = self._column("SELECT body FROM runs WHERE work = ? ORDER BY rowid", work)
        return [msgspec.json.decode(body, type=WorkRun) for body in bodies]

    def is_compiled(self, stamp: str) -> bool:
        return bool(self._column("SELECT 1 FROM compiled WHERE stamp = ?", stamp))

    def mark_compiled(self, stamp: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO compiled VALUES (?)", [stamp])

    def _row(self, noun: str, query: str, key: str | None) -> Any:
        if (row := self._db.execute(query, [key]).fetchone()) is None:
            raise GoneError(noun)
        return row

    def _column(self, query: str, *values: object) -> list[str]:
        return [row[0] for row in self._db.execute(query, values)]

    def _drop_unused(self, digests: list[str]) -> None:
        bodies = self._column("SELECT body FROM works UNION ALL SELECT body FROM runs")
        unused = set(digests).difference(_DIGEST.findall(" ".join(bodies)))
        self._db.execute(
            "DELETE FROM files WHERE digest IN (SELECT value FROM json_each(?))", [_text([*unused])]
        )


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()
