"""A worker's life: it takes errands from the server, one at a time, until that is gone."""

import gc
import os
import shutil
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import psutil

from phonolearn.app.wire import LENGTH, Errand, frame
from phonolearn.app.worker.calls import JobCall, Listener
from phonolearn.errors import InputError

_MODULES = {
    "forms": "form example prepare compile",
    "reading": "read cells",
    "results": "run export glance",
    "bench": "matches library board",
    "revising": "revise",
}
_TASKS = {task: module for module, tasks in _MODULES.items() for task in tasks.split()}
_FRAME_SECONDS = 0.1


def main(server: int, folder: Path) -> None:
    gc.set_threshold(100_000)
    # Nothing that a library prints, and no process that it starts, may have the server's pipes.
    errands, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    os.chdir(folder)
    threading.Thread(target=_outlive, args=[server, folder], daemon=True).start()
    with suppress(OSError):
        while len(size := errands.read(LENGTH.size)) == LENGTH.size:
            errand = msgspec.msgpack.decode(errands.read(*LENGTH.unpack(size)), type=Errand)
            answers.write(_answer(errand, answers))
            answers.flush()
            for file in folder.iterdir():
                file.unlink()
    _leave(folder)


def _answer(errand: Errand, answers: BinaryIO) -> bytes:
    listener, done = Listener(), threading.Event()
    follower = threading.Thread(target=_follow, args=[listener, done, answers])
    follower.start()
    try:
        task: Any = getattr(import_module(f"{__package__}.{_TASKS[errand.task]}"), errand.task)
        call = JobCall(errand.recipe, errand.files, listener)
        return frame(["done", task(call, **errand.arguments)])
    except InputError as error:
        return frame(["refused", str(error)])
    except MemoryError:
        return frame(["refused", "There is not enough memory.\nUse a smaller file or grammar."])
    except Exception:
        told = "This is a fault in phonolearn. Please report it, with the text below.\n\n"
        return frame(["failed", told + traceback.format_exc()])
    finally:
        done.set()
        follower.join()


def _follow(listener: Listener, done: threading.Event, answers: BinaryIO) -> None:
    sent = listener.now
    with suppress(OSError):
        while not done.wait(_FRAME_SECONDS):
            if (now := listener.now) != sent:
                answers.write(frame(["progress", sent := now]))
                answers.flush()


def _outlive(server: int, folder: Path) -> None:
    """A server that is killed cannot end its workers, so they watch for that."""
    with suppress(psutil.Error):
        process = psutil.Process(server)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    _leave(folder)


def _leave(folder: Path) -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os.chdir(folder.parent)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
