import inspect
import json
import os
import subprocess
import sys

import pytest
from conftest import GRAMMAR, VERBS

import phonolearn
from phonolearn.cli import console, main

KLAMATH = ["lexicon", VERBS, "--grammar", GRAMMAR]


@pytest.fixture
def model(klamath, tmp_path):
    klamath.save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("name", main.COMMANDS)
def test_each_command_has_its_functions_defaults(name):
    command = inspect.signature(main.COMMANDS[name]).parameters
    function = inspect.signature(getattr(phonolearn, name)).parameters
    for parameter in function.keys() - {"progress"}:
        assert command[parameter].default == function[parameter].default


def test_json_has_the_fixed_keys_and_the_grammars_order(run, klamath):
    code, out, err = run(*KLAMATH, "--json")
    result = json.loads(out)
    assert (code, err) == (0, "")
    assert result == klamath.to_dict()
    assert list(result["weights"])[3:6] == ["Max(V)/σ1", "*Mid", "Ident[ATR]"]
    assert {"phonotactic_weights", "objective", "log_likelihood", "converged"} < result.keys()
    assert result["lexicon"]["deep"] == [{"form": "ʔ eː w e", "probability": 1, "kind": "abstract"}]


def test_text_shows_the_lexicon_and_its_rivals_under_a_windows_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    arguments = [sys.executable, "-m", "phonolearn", *KLAMATH]
    out = subprocess.check_output(arguments, env=environment).decode()
    for expected in ("/ʔeːwe/", "48.50", "4.03", "4.70", "9.52", "Converged"):
        assert expected in out


@pytest.mark.parametrize("word", ["deep-PTCP", "ʔeːwitkʰ", "/ʔeːwe-tkʰ/"])
def test_a_tableau_is_found_by_morphemes_form_or_input(word, run, klamath):
    [tableau] = json.loads(run(*KLAMATH, "--tableau", word, "--json")[1])["tableaux"]
    winner = tableau["candidates"][0]
    assert winner["form"] == "ʔ eː w i t kʰ"
    assert {name for name, count in winner["violations"].items() if count} == {
        "Ident[high]",
        "*Mid",
    }
    assert -winner["harmony"] == pytest.approx(
        klamath.weights["Ident[high]"] + klamath.weights["*Mid"]
    )


def test_predict_inflects_morphemes_and_new_stems(run, model, write):
    items = write("items.csv", "morphemes,underlying\ndeep-CA,\nwug-PTCP,wuɡe-tkʰ\ndeep,\n")
    items = json.loads(run("predict", model, items, "--json")[1])["items"]
    assert [item["morphemes"] for item in items] == ["deep-CA", "wug-PTCP", "deep"]
    assert [item["outputs"][0]["form"] for item in items] == [
        "ʔ eː w tʰ a",
        "w u ɡ i t kʰ",
        "ʔ eː w",
    ]


def test_predict_scores_words_by_their_markedness(run, model, write, klamath):
    items = write("words.txt", "taka 3\nt e k t kʰ\n\ntaka\n")
    items = json.loads(run("predict", model, items, "--json")[1])["items"]
    cost = klamath.weights["*Mid"] + klamath.weights["Phonotac"]
    assert [item["form"] for item in items] == ["t a k a", "t e k t kʰ", "t a k a"]
    assert [item["harmony"] for item in items] == pytest.approx([0, -cost, 0])


def test_bad_input_exits_2_with_one_message(run, model, write):
    for arguments, message in [
        (["lexicon", "missing.tsv", "--grammar", GRAMMAR], "missing.tsv: no such file"),
        ([*KLAMATH, "--jobs", "0"], "number of jobs"),
        ([*KLAMATH, "--tableau", "deep-PTPC"], 'Did you mean "deep-PTCP"'),
        ([*KLAMATH, "--colour"], "--colour"),
        (["predict", model, write("t.csv", "morphemes\ndep-CA")], 'Did you mean "deep"'),
        (["predict", VERBS, VERBS], "not a saved model"),
        (["reproduce", "klingon"], "klamath"),
    ]:
        code, out, err = run(*arguments)
        assert (code, out) == (2, "")
        assert message in err


def test_saving_never_overwrites_an_input(run, write):
    table = write("verbs.tsv", VERBS.read_text(encoding="utf-8"))
    code, _, err = run("lexicon", table, "--grammar", GRAMMAR, "--save", table)
    assert (code, table.read_bytes()) == (2, VERBS.read_bytes())
    assert "is an input" in err


def test_a_long_run_shows_progress_on_stderr(run, monkeypatch):
    monkeypatch.setattr(console, "_QUIET_SECONDS", -1)
    _, out, err = run(*KLAMATH, "--json")
    assert "trying abstract forms" in err
    assert json.loads(out)["converged"]
