"""The phonolearn command. Each subcommand is a thin shell over the function of the same name."""

import gc
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

import phonolearn
from phonolearn.cli.console import console
from phonolearn.cli.interrupts import answer_interrupts
from phonolearn.cli.learners import evolve, lexicon, phonotactics
from phonolearn.cli.output import ARGUMENTS
from phonolearn.cli.results import predict, reproduce, sample
from phonolearn.cli.tableaux import convert, fit, simulate
from phonolearn.cli.tools import examples, inspect, sweep

app = App(
    name="phonolearn",
    help="Learn constraint-based phonological grammars.\n\nTo start: phonolearn examples",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    version=lambda: phonolearn.__version__,
    result_action="return_value",
)

COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__: command
    for command in (
        *(lexicon, phonotactics, evolve, fit, simulate, predict, sample),
        *(sweep, convert, reproduce, inspect, examples),
    )
}
for order, command in enumerate(COMMANDS.values()):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code: 2 for bad input, 130 if interrupted."""
    # Python's default collects garbage so often that it takes a tenth of a short run.
    gc.set_threshold(100_000)
    if arguments is None:
        arguments = sys.argv[1:]
        answer_interrupts()
    ARGUMENTS.set(arguments)
    with console():
        try:
            app(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            print(f"{error}\nSee phonolearn --help.", file=sys.stderr)
            return 2
        except phonolearn.InputError as error:
            print(error, file=sys.stderr)
            return 2
        except MemoryError:
            print("There is not enough memory.\nUse a smaller file or grammar.", file=sys.stderr)
            return 2
        except OSError as error:
            print(f"{error}\nCheck that the disk has room and can be written.", file=sys.stderr)
            return 2
    return 0
