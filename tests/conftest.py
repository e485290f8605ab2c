from pathlib import Path

import pytest

import phonolearn
from phonolearn.cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
VERBS, GRAMMAR = EXAMPLES / "klamath/verbs.tsv", EXAMPLES / "klamath/grammar.toml"


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("other people's data is not shipped, and ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def klamath():
    return phonolearn.lexicon(VERBS, grammar=GRAMMAR)


@pytest.fixture
def run(capsys):
    """Run the command, and return its exit code, stdout and stderr."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def paradigms(*rows):
    """Make a table from strings such as "bat-a bath-PL", or "bat-a bath-PL 3"."""
    cells = [row.split() for row in rows]
    return [["form", "morphemes", "count"][: len(cells[0])], *cells]


def best_forms(result):
    return {label: forms[0].form.replace(" ", "") for label, forms in result.lexicon.items()}
