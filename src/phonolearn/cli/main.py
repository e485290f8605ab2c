"""The phonolearn command. Each subcommand is a thin shell over the function of the same name."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

import phonolearn
from phonolearn.cli.console import Progress, console, emit

app = App(
    name="phonolearn",
    help="Learn constraint-based phonological grammars.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    version=lambda: phonolearn.__version__,
    result_action="return_value",
)

Labels = Annotated[tuple[str, ...], Parameter(show_default=False)]


@app.command
def lexicon(
    paradigms: Path,
    /,
    *,
    grammar: Path | None = None,
    concrete: bool = False,
    underlying: Path | None = None,
    features: Path | None = None,
    stems: Labels = (),
    affixes: Labels = (),
    tableau: Labels = (),
    full: bool = False,
    json: bool = False,
    save: Path | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> None:
    """Learn underlying forms and weights from paradigms.

    Example: phonolearn lexicon verbs.tsv --grammar grammar.toml --tableau deep-PTCP

    Parameters
    ----------
    paradigms
        A table (text or Excel) with columns form and morphemes, and perhaps count.
    grammar
        A TOML file with the constraints, and perhaps GEN and priors.
    concrete
        Try only allomorphs and composites of them.
    underlying
        A table of forms to choose among, with columns morpheme and underlying.
    features
        A feature chart, which overrides the built-in features.
    stems
        Labels of stems that have no lower-case letter, with commas between.
    affixes
        Labels of affixes that have a lower-case letter, with commas between.
    tableau
        Show a tableau for a word: its morphemes, its form, or an input between slashes.
    full
        List every morpheme, alternation and wrong word.
    json
        Print the result as JSON.
    save
        Write the model to this file, for predict.
    seed
        Seed for the restarts.
    jobs
        Threads to use; -1 for all cores.
    """
    from phonolearn.formats.files import check_output

    if save:
        check_output(save, [paradigms, grammar, underlying, features])
    result = phonolearn.lexicon(
        paradigms,
        grammar=grammar,
        concrete=concrete,
        underlying=underlying,
        features=features,
        stems=_split(stems),
        affixes=_split(affixes),
        seed=seed,
        jobs=jobs,
        progress=Progress(),
    )
    # A long run is not lost to a slip in --tableau.
    if save:
        result.save(save)
    tableaux = [one for word in tableau for one in result.tableaux(word)]
    if json:
        emit(result.to_dict() | ({"tableaux": [t.to_dict() for t in tableaux]} if tableaux else {}))
    else:
        emit("\n\n".join([result.to_text(full=full), *map(str, tableaux)]))


@app.command
def predict(model: Path, items: Path, /, *, json: bool = False) -> None:
    """Apply a saved model to new items.

    Example: phonolearn predict model.json new_words.tsv

    Parameters
    ----------
    model
        A file written by --save.
    items
        A list of words to score, or a table with a morphemes column to inflect.
    json
        Print the result as JSON.
    """
    result = phonolearn.predict(model, items)
    emit(result.to_dict() if json else str(result))


@app.command
def reproduce(paper: str, /, *, json: bool = False, seed: int = 0, jobs: int = 1) -> None:
    """Rerun a paper, with the published figures beside ours.

    Example: phonolearn reproduce klamath

    Parameters
    ----------
    paper
        klamath, for Tables I to III of O'Hara (2017).
    json
        Print the result as JSON.
    seed
        Seed for the restarts.
    jobs
        Threads to use; -1 for all cores.
    """
    result = phonolearn.reproduce(paper, seed=seed, jobs=jobs)
    emit(result.to_dict() if json else str(result))


def _split(values: Sequence[str]) -> list[str]:
    return [label.strip() for value in values for label in value.split(",") if label.strip()]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code: 2 for bad input, 130 if interrupted."""
    # Python's default collects garbage so often that it takes a tenth of a short run.
    gc.set_threshold(100_000)
    with console():
        try:
            app(arguments, exit_on_error=False, print_error=False)
        except CycloptsError as error:
            print(f"{error}\nSee phonolearn --help.", file=sys.stderr)
            return 2
        except phonolearn.InputError as error:
            print(error, file=sys.stderr)
            return 2
    return 0
