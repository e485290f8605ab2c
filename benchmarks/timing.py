"""Timing whole commands and calls, and printing the results as Markdown."""

import compileall
import json
import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import phonolearn

PHONOLEARN = [sys.executable, "-m", "phonolearn"]
ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float


def command(arguments, repeats=5):
    """Return the run with the median time. It needs Linux or macOS."""
    # A child inherits its parent's peak memory, so a fresh, small process starts each one.
    launch = [sys.executable, __file__, *map(str, arguments)]
    runs = [Run(*json.loads(subprocess.check_output(launch))) for _ in range(repeats)]
    return sorted(runs)[repeats // 2]


def _launch(arguments):
    start = time.perf_counter()
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stderr)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps(Run(seconds, megabytes, done.stdout, usage.ru_utime + usage.ru_stime)))


def call(function, repeats=3):
    """Return the median seconds of a call, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2], result


def begin():
    # An installed package is byte-compiled, but a checkout may not be.
    compileall.compile_dir(Path(phonolearn.__file__).parent, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    _launch(sys.argv[1:])
