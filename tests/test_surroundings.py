"""The command, in a process of its own, among full disks, closed pipes, bad caches and Ctrl-C."""

import errno
import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import EXAMPLES, ROOT
from numba.core.errors import NumbaError

from phonolearn.cli.main import main
from phonolearn.compiling import allocating, compiled
from phonolearn.jobs import NAMES

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="it uses Linux's devices and limits"
)

COMMAND = [sys.executable, "-m", "phonolearn"]
CODAS = EXAMPLES / "tableaux/codas.txt"
KERNEL = """
from phonolearn.compiling import compiled, reporting_compilation
from phonolearn.monitor import Monitor

@compiled
def square(number):
    return number * number

with reporting_compilation(Monitor(print)):
    print(square(12))
"""
# A command that stays in compiled code, or in a callback that cannot raise, until it is stopped.
STUCK = """
import ctypes, os, time
from cyclopts import App
from phonolearn.cli import main as cli
from phonolearn.compiling import compiled

@compiled
def spin(number):
    while number:
        number = number * 3 % 7

def wait():
    print("ready")
    time.sleep(600)

app = App()
cli._app = lambda arguments: app

@app.command
def stuck(place: str):
    os.chdir(os.path.dirname(__file__))
    try:
        if place == "kernel":
            spin(0)
            print("ready")
            spin(1)
        elif place == "callback":
            ctypes.CFUNCTYPE(None)(wait)()
            open("carried-on", "w")
        else:
            wait()
    except KeyboardInterrupt:
        open("tidied", "w")
        raise SystemError("returned a result with an exception set")

raise SystemExit(cli.main())
"""


@pytest.mark.parametrize("arguments", [["examples"], ["--help"], ["--version"]])
def test_a_full_disk_is_reported_and_a_closed_pipe_is_not(arguments):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, *arguments], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr.startswith(b"the output cannot be written: No space")
    assert len(done.stderr.splitlines()) == 2
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_message_that_cannot_be_written_leaves_the_status_alone():
    with Path("/dev/full").open("wb") as full:
        assert subprocess.call([*COMMAND, "fit", "missing.txt"], stderr=full) == 2


def test_an_invalid_argument_is_a_closed_pipe_only_on_a_pipe(monkeypatch, tmp_path):
    class Refusing(io.TextIOWrapper):
        def write(self, text):
            if not os.path.samestat(os.fstat(self.fileno()), Path(os.devnull).stat()):
                raise OSError(errno.EINVAL, "Invalid argument")

    reader, writer = os.pipe()
    os.close(reader)
    for target, status in [(writer, 0), (tmp_path / "out.txt", 2)]:
        with Refusing(io.FileIO(target, "w"), encoding="utf-8") as stream:
            monkeypatch.setattr(sys, "stdout", stream)
            assert main(["examples"]) == status


@pytest.fixture
def kernel(write, tmp_path):
    """Run a compiled function, with a home of its own, and return what is printed."""
    script = write("kernel.py", KERNEL)

    def kernel(before=None, **variables):
        home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home/.cache")}
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | home | variables
        arguments = [sys.executable, "-B", script]
        return subprocess.check_output(arguments, env=environment, text=True, preexec_fn=before)

    return kernel


UNCACHED = "compiling, since no cache folder can be written\n144\n"


def test_code_runs_uncached_where_no_folder_can_be_made(kernel, write):
    # Files in the place of the folders stop even the superuser.
    write("home", "")
    write("__pycache__", "")
    assert kernel() == UNCACHED


def test_code_runs_uncached_where_files_cannot_grow(kernel):
    import resource

    assert kernel(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))) == UNCACHED


def test_a_cache_whose_paths_would_be_too_long_moves_to_the_home_folder(kernel, tmp_path):
    # This leaves room for Numba's folder and its own check, but not for its files.
    length = os.pathconf(tmp_path, "PC_PATH_MAX") - len(tmp_path.name) - 65
    deep = (str(tmp_path) + ("/" + "d" * 99) * 50)[:length]
    assert kernel(NUMBA_CACHE_DIR=deep) == "compiling, which only the first run needs\n144\n"
    assert kernel(NUMBA_CACHE_DIR=deep) == "144\n"
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_numba_still_honours_the_private_option_that_turns_off_reference_counts():
    def listing(number):
        return len([number, number])

    assert allocating(listing)(3) == 2
    with pytest.raises((NumbaError, RuntimeError), match="NRT"):
        compiled(listing)(3.0)


def test_a_plot_needs_no_home_folder(write, tmp_path):
    home = str(write("home", ""))
    names = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR")
    arguments = [*COMMAND, "fit", CODAS, "--json", "--plot", tmp_path / "plot.png"]
    out = subprocess.check_output(arguments, env=os.environ | dict.fromkeys(names, home))
    assert json.loads(out)["converged"]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("place", ["kernel", "callback", "python"])
def test_ctrl_c_ends_any_work_quietly_with_status_130(place, write, tmp_path):
    def in_the_foreground():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    arguments = [sys.executable, write("stuck.py", STUCK), "stuck", place]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, preexec_fn=in_the_foreground, **pipes) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == (b"", b"")
        finally:
            process.kill()
    assert process.returncode == 130
    assert (tmp_path / "tidied").exists() == (place == "python")
    assert not (tmp_path / "carried-on").exists()


def test_every_command_is_tried_on_the_installed_package():
    listed = re.findall(r"(?m)^run (\w+)", (ROOT / ".ci/commands").read_text("utf-8"))
    assert set(listed) == set(NAMES)
