"""The phonolearn command: `main`. Each subcommand is made from its function's declaration."""

import gc
import shlex
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from phonolearn import app as browser
from phonolearn import jobs
from phonolearn.cli.console import console
from phonolearn.cli.interrupts import answer_interrupts
from phonolearn.errors import InputError
from phonolearn.version import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code: 2 for bad input, 130 if interrupted."""
    # Python's default collects garbage so often that it takes a tenth of a short run.
    gc.set_threshold(100_000)
    if arguments is None:
        arguments = sys.argv[1:]
        answer_interrupts()
    with console():
        try:
            _app(arguments)(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            print(f"{error}\nSee phonolearn --help.", file=sys.stderr)
            return 2
        except InputError as error:
            print(error, file=sys.stderr)
            return 2
        except MemoryError:
            print("There is not enough memory.\nUse a smaller file or grammar.", file=sys.stderr)
            return 2
        except OSError as error:
            print(f"{error}\nCheck that the disk has room and can be written.", file=sys.stderr)
            return 2
    return 0


def _app(arguments: Sequence[str]) -> App:
    """Only the job that is named is imported. The others need just their line of help."""
    app = App(
        name="phonolearn",
        help="Learn constraint-based phonological grammars.\n\n"
        "To start: phonolearn app, or phonolearn examples",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        version=__version__,
        result_action="return_value",
    )
    named = next((word for word in arguments if word in ("app", *jobs.NAMES)), None)
    if named == "app":
        from phonolearn.app.command import serve
        from phonolearn.cli.commands import plain_command

        app.command(plain_command(serve), name=named, help=browser.__doc__)
    elif named is None:
        app.command(App(name="app", help=browser.__doc__))
        for name in jobs.NAMES:
            app.command(App(name=name, help=jobs.summary(name)))
    else:
        from phonolearn.cli.commands import subcommand

        typed = shlex.join(["phonolearn", *arguments])
        app.command(subcommand(named, typed), name=named, help=jobs.summary(named))
    return app
