"""No output is written over a file that was read or not named, and none fails after the work."""

import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS

import phonolearn

CODAS = EXAMPLES / "tableaux/codas.txt"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_saving_never_overwrites_an_input(run, write):
    table = write("verbs.tsv", VERBS.read_text(encoding="utf-8"))
    code, _, err = run("lexicon", table, "--grammar", GRAMMAR, "--save", "verbs.tsv")
    assert (code, table.read_bytes()) == (2, VERBS.read_bytes())
    assert "is an input" in err


def test_a_file_that_is_read_without_being_named_is_protected_too(run):
    grammar, data = phonolearn.convert(CODAS, "g.OTGrammar")
    before = data.read_bytes()
    assert "is an input" in run("fit", grammar, "--save", data)[2]
    with pytest.raises(phonolearn.InputError, match="is an input"):
        phonolearn.fit(phonolearn.read_tableaux(grammar)).save(data)
    assert data.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "beside"),
    [
        (["fit", CODAS, "--tables", "out.csv"], "out-outputs.csv"),
        (["convert", CODAS, "out.OTGrammar"], "out.PairDistribution"),
    ],
)
def test_a_file_beside_the_output_is_replaced_only_if_it_is_our_own(
    arguments, beside, run, tmp_path
):
    assert [run(*arguments)[0] for _ in range(2)] == [0, 0]
    (tmp_path / beside).write_text("my own work")
    (tmp_path / arguments[-1]).unlink()
    code, _, err = run(*arguments)
    assert (code, (tmp_path / beside).read_text()) == (2, "my own work")
    assert beside in err
    assert not (tmp_path / arguments[-1]).exists()


@pytest.mark.parametrize("name", ["no/such/model.json", "m" * 300 + ".json", "."])
def test_an_output_that_cannot_be_written_is_refused_before_the_input_is_read(name, run, tmp_path):
    code, _, err = run("fit", "missing.txt", "--save", name)
    assert code == 2
    assert "cannot be written" in err
    assert not list(tmp_path.iterdir())


def test_the_longest_names_work_and_longer_ones_are_refused(run, tmp_path):
    assert run("fit", CODAS, "--save", "m" * 250 + ".json")[0] == 0
    assert run("fit", "t" * 300 + ".txt")[0] == 2
