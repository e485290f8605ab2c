import json
import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest
from conftest import EXAMPLES
from scipy.stats import norm
from test_fit import assert_keys_are_attributes, tableaux

import phonolearn
from phonolearn.models.tableaux import FRAMEWORKS

CODAS = EXAMPLES / "tableaux/codas.txt"
FINNISH = "data/tableaux/otsoft/AnttilaFinnishGenitivePlurals.txt"
CATEGORICAL = tableaux(
    "ABC", [(1, 0, 1, 0), (0, 1, 0, 0), (0, 0, 1, 2)], [(1, 0, 0, 1), (0, 0, 1, 0)]
)


def chances(result):
    return {(one.input, out.form): out.probability for one in result for out in one.outputs}


@pytest.mark.parametrize(
    ("framework", "expected"),
    [("maxent", [50.2, 49.9]), ("noisy-hg", [50.2, 49.9]), ("stochastic-ot", [50.1, 49.9])],
)
def test_one_error_moves_the_weights_by_the_delta_rule(framework, expected):
    data, start = tableaux("AB", [(1, 0, 1), (0, 2, 0)]), {"A": 50, "B": 200}
    result = phonolearn.simulate(data, framework=framework, trials=1, rate=0.1, initial=start)
    assert [result.weights["A"], result.weights["B"] - 150] == pytest.approx(expected)


def test_harmonic_grammar_moves_by_the_shortfall_and_stops_at_the_margin():
    data = tableaux("AB", [(1, 0, 1), (0, 2, 0)])
    options = {"framework": "hg", "rate": 0.1, "margin": 3, "initial": 1}
    assert phonolearn.simulate(data, trials=1, **options).weights == pytest.approx(
        {"A": 1.4, "B": 0.8}
    )
    weights = phonolearn.simulate(data, **options).weights
    assert 2 * weights["A"] - weights["B"] == pytest.approx(3)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_every_framework_learns_a_categorical_language_by_default(framework):
    assert phonolearn.simulate(CATEGORICAL, framework=framework).misplaced < 0.002


@pytest.mark.parametrize("scale", [1, 40])
def test_online_maxent_converges_on_the_batch_fit(scale):
    data = tableaux("AB", [(30, 0, 0), (10, scale, 0), (5, scale, 1)], [(7, 0, 0), (3, 0, 1)])
    online, batch = phonolearn.simulate(data, runs=4), phonolearn.fit(data)
    assert chances(online.predictions) == pytest.approx(chances(batch.predictions), abs=0.02)


@pytest.mark.parametrize("framework", ["noisy-hg", "stochastic-ot"])
def test_noisy_frameworks_match_variation_at_the_distance_that_theory_gives(framework):
    result = phonolearn.simulate(tableaux("AB", [(8, 0, 1), (2, 1, 0)]), framework=framework)
    assert result.weights["A"] - result.weights["B"] == pytest.approx(
        norm.ppf(0.8) * 8**0.5, abs=0.1
    )
    assert result.misplaced < 0.01


def test_hidden_structure_is_learned_by_parsing_with_the_current_grammar():
    rows = [["input", "output", "hidden", "probability", "Iamb", "Trochee", "Left", "Right"]]
    rows += [["σσσ", "σˈσσ", "(σˈσ)σ", 1, 0, 1, 0, 1], ["σσσ", "σˈσσ", "σ(ˈσσ)", 1, 1, 0, 1, 0]]
    rows += [["σσσ", "ˈσσσ", "(ˈσσ)σ", 0, 1, 0, 0, 1], ["σσσ", "σσˈσ", "σ(σˈσ)", 0, 0, 1, 1, 0]]
    rows += [["σσ", "ˈσσ", "(ˈσσ)", 1, 1, 0, 0, 0], ["σσ", "σˈσ", "(σˈσ)", 0, 0, 1, 0, 0]]
    for framework in ("maxent", "stochastic-ot"):
        result = phonolearn.simulate(rows, framework=framework)
        assert result.misplaced < 0.01
        assert result.weights["Right"] > result.weights["Left"]


def test_the_seed_decides_the_result_and_the_jobs_do_not(run, tmp_path):
    arguments = [
        "simulate",
        CODAS,
        "--framework",
        "noisy-hg",
        "--trials",
        5000,
        "--runs",
        3,
        "--json",
    ]
    one = json.loads(run(*arguments, "--jobs", 1, "--plot", tmp_path / "curves.png")[1])
    assert json.loads(run(*arguments, "--jobs", 3)[1]) == one
    assert json.loads(run(*arguments, "--seed", 1)[1])["weights"] != one["weights"]
    assert one["weights"]["Max"] == pytest.approx(
        np.mean([r["weights"]["Max"] for r in one["runs"]])
    )
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_stochastic_ot_misplaces_under_three_percent_of_finnish(shared):
    for seed in range(3):
        assert (
            phonolearn.simulate(shared / FINNISH, framework="stochastic-ot", seed=seed).misplaced
            < 0.03
        )


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
@pytest.mark.filterwarnings("ignore:Some inputs have several outputs")
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_praat_opens_our_files_and_gives_the_same_distributions(framework, tmp_path):
    learned = phonolearn.simulate(CODAS, framework=framework, initial=1, trials=20_000)
    grammar, pairs = phonolearn.convert(CODAS, tmp_path / "codas.OTGrammar", model=learned)
    script = tmp_path / "sample.praat"
    script.write_text(
        f'Read from file: "{pairs}"\nRead from file: "{grammar}"\n'
        f"To output Distributions: 100000, {learned.model.noise}\n"
        "rows = Get number of rows\nfor row to rows\nlabel$ = Get row label: row\n"
        "value = Get value: row, 1\nappendInfoLine: label$, tab$, value\nendfor\n"
    )
    praat = Counter()
    for line in subprocess.check_output(["praat", "--utf8", "--run", script]).decode().splitlines():
        label, value = line.split("\t")
        praat[tuple(label.split(" \\-> "))] += float(value) / 100_000
    assert dict(praat) == pytest.approx(chances(phonolearn.predict(learned, CODAS).items), abs=0.01)


def test_a_noisy_weight_is_floored_only_in_evaluation(tmp_path):
    data, model = tableaux("A", [(42, 1), (58, 0)]), tmp_path / "model.json"
    result = phonolearn.simulate(data, framework="noisy-hg", runs=8)
    # The violator wins half of the ties, which come when the noisy weight is below 0.
    assert result.weights["A"] == pytest.approx(-2 * norm.ppf(0.84), abs=0.15)
    assert [one.harmony for one in next(result.all_tableaux()).candidates] == [0, 0]
    result.save(model)
    assert chances(phonolearn.predict(model, data).items)["i0", "o0"] == pytest.approx(
        0.42, abs=0.01
    )
    with pytest.warns(phonolearn.InputWarning, match="count as 0"):
        resumed = phonolearn.simulate(data, framework="noisy-hg", initial=model, trials=1)
    assert resumed.weight_curves["A"][0] == result.weights["A"]
    assert phonolearn.simulate(data, initial=model, trials=1).weight_curves["A"][0] == 0


def test_every_json_key_of_a_simulation_is_an_attribute():
    assert_keys_are_attributes(phonolearn.simulate(CODAS, trials=100, runs=2))
