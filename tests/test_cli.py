import inspect
import json
import os
import re
import subprocess
import sys

import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS

import phonolearn
from phonolearn import jobs
from phonolearn.cli import terminal

CODAS = EXAMPLES / "tableaux/codas.txt"
KLAMATH = ["lexicon", VERBS, "--grammar", GRAMMAR]


@pytest.fixture
def model(klamath, tmp_path):
    klamath.save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("name", jobs.NAMES)
def test_every_option_shows_in_both_kinds_of_help(name, run):
    function, text = getattr(phonolearn, name), run(name, "--help")[1]
    for parameter in inspect.signature(function).parameters.values():
        assert f"\n{parameter.name}" in function.__doc__
        if parameter.kind == parameter.KEYWORD_ONLY and parameter.name != "progress":
            assert "--" + parameter.name.replace("_", "-") in text


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("sd", 0, "Use a number from"), ("folds", 1, "a whole number from 2"), ("jobs", 0, "-1")],
)
def test_a_bound_holds_in_python_and_on_the_command_line(option, value, message, run):
    with pytest.raises(phonolearn.InputError, match=message):
        phonolearn.fit(CODAS, **{option: value})
    code, _, err = run("fit", CODAS, f"--{option}", value)
    assert code == 2
    assert message in err


def test_json_has_the_fixed_keys_and_the_grammars_order(run, klamath):
    code, out, err = run(*KLAMATH, "--json")
    result = json.loads(out)
    assert code == 0
    assert "as a long table" in err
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
        ([*KLAMATH, "--jobs", "0"], "jobs cannot be 0"),
        ([*KLAMATH, "--tableau", "deep-PTPC"], 'Did you mean "deep-PTCP"'),
        ([*KLAMATH, "--colour"], "--colour"),
        (["predict", model, write("t.csv", "morphemes\ndep-CA")], 'Did you mean "deep"'),
        (["predict", VERBS, VERBS], "not a saved model"),
        (["reproduce", "klingon"], "klamath"),
    ]:
        code, out, err = run(*arguments)
        assert (code, out) == (2, "")
        assert message in err


def test_a_long_run_shows_progress_on_stderr(run, monkeypatch):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0.001)
    _, out, err = run("simulate", CODAS, "--trials", 3_000_000, "--json")
    assert re.search(r"\[\d+ s\] .*: \d+%", err)
    assert json.loads(out)["weights"]


class Recorder(phonolearn.Monitor):
    def __init__(self, steps_allowed=None):
        super().__init__()
        self.notes, self.fractions, self._steps_allowed = [], [], steps_allowed

    def note(self, message):
        self.notes.append(message)

    def show(self, stage, fraction):
        self.fractions.append(fraction)
        if len(self.fractions) == self._steps_allowed:
            self.cancel()


def test_a_monitor_takes_the_notes_and_the_progress():
    monitor, rows = Recorder(), [["input", "output", "n", "A"], ["a", "b", 0.7, -1], ["", "c", 0.3]]
    phonolearn.fit(rows, folds=None, progress=monitor)
    assert [note.count("fractions") for note in monitor.notes] == [0, 1]
    assert all(fraction is None or 0 <= fraction <= 1 for fraction in monitor.fractions)


@pytest.mark.parametrize(
    "job",
    [
        lambda **more: phonolearn.fit(CODAS, **more),
        lambda **more: phonolearn.simulate(CODAS, trials=10**9, **more),
        lambda **more: phonolearn.lexicon(VERBS, grammar=GRAMMAR, **more),
        lambda **more: phonolearn.lexicon(EXAMPLES / "problem-set/nouns.csv", **more),
        lambda **more: phonolearn.phonemes(EXAMPLES / "allophones/words.csv", **more),
        lambda **more: phonolearn.phonotactics(EXAMPLES / "word-list/words.txt", **more),
        lambda **more: phonolearn.evolve(["ta"], ["da"], trials=10**8, **more),
    ],
)
def test_a_run_stops_when_it_is_cancelled(job):
    with pytest.raises(phonolearn.CancelledError):
        job(progress=Recorder(steps_allowed=3))


def test_bytes_serve_wherever_a_file_does(klamath, model):
    verbs, grammar, saved = (
        phonolearn.File(f.name, f.read_bytes()) for f in (VERBS, GRAMMAR, model)
    )
    assert phonolearn.lexicon(verbs, grammar=grammar).to_dict() == klamath.to_dict()
    assert phonolearn.predict(saved, verbs).to_dict() == klamath.predict(VERBS).to_dict()
