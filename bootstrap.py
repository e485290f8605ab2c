"""Run phonolearn from a clone, with nothing installed but Python 3.11 or later.

    python bootstrap.py reproduce klamath    runs any phonolearn command
    python bootstrap.py test                 runs the tests

The first run makes an environment in .venv (or $PHONOLEARN_VENV) and installs into it.
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = Path(os.environ.get("PHONOLEARN_VENV", ROOT / ".venv"))
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra):
    """Install unless it was done already, for these requirements and this clone."""
    stamp = HOME / f"installed-{extra or 'base'}"
    wanted = os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Setting up in {HOME}, which takes a minute the first time.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-e", f".[{extra}]" if extra else "."], cwd=ROOT, stdout=sys.stderr):
        sys.exit(
            "The installation failed. Check the network connection, and that README.md lists "
            f"this Python for your computer.\nTo change Pythons, first delete {HOME}."
        )
    stamp.write_bytes(wanted)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("phonolearn needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        install("test")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install(None)
    # The command answers Ctrl-C itself, and needs a moment to tidy up.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([PYTHON, "-m", "phonolearn", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
