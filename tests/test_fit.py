import csv
import json
import tarfile
from math import inf, log, sqrt

import numpy as np
import plain_fit
import pytest
from conftest import EXAMPLES
from scipy.optimize import brentq, minimize
from scipy.special import expit
from scipy.stats import chi2
from tableaux import write_random

import phonolearn
from phonolearn.jobs.result import plain
from phonolearn.weights.listed import listed_likelihood

CODAS = EXAMPLES / "tableaux/codas.txt"


def tableaux(names, *inputs):
    """Each input is a list of candidates, and each candidate is (count, violations…)."""
    rows = [[f"i{i}", f"o{j}", *row] for i, own in enumerate(inputs) for j, row in enumerate(own)]
    return [["input", "output", "frequency", *names], *rows]


def test_three_to_one_variation_gives_log_three_and_the_binomial_error():
    result = phonolearn.fit(tableaux("A", [(30, 0), (10, 1)]), sd=inf)
    log_likelihood = 30 * log(0.75) + 10 * log(0.25)
    assert result.weights["A"] == pytest.approx(log(3), abs=1e-5)
    assert result.standard_errors["A"] == pytest.approx(sqrt(1 / 30 + 1 / 10))
    own = result.comparisons[0]
    assert (own.aic, own.bic) == pytest.approx(
        (2 - 2 * log_likelihood, log(40) - 2 * log_likelihood)
    )


def test_weights_stop_at_zero_unless_they_may_be_negative():
    data = tableaux("A", [(10, 0), (30, 1)])
    assert phonolearn.fit(data).weights == {"A": 0}
    assert phonolearn.fit(data, negative=True, sd=inf).weights["A"] == pytest.approx(
        -log(3), abs=1e-5
    )


def test_an_interval_at_the_zero_bound_ends_where_the_likelihood_says():
    def cost(weight):
        return 12 * weight + 22 * log(1 + np.exp(-weight))

    data = tableaux("A", [(10, 0), (12, 1)])
    high = brentq(lambda weight: cost(weight) - cost(0) - chi2.ppf(0.95, 1) / 2, 0, 10)
    assert phonolearn.fit(data, sd=inf).intervals["A"] == pytest.approx([0, high], abs=1e-3)


def test_profile_intervals_equal_a_direct_search():
    result = phonolearn.fit(CODAS, sd=10)
    likelihood = listed_likelihood(result.tableaux)
    for index, limits in enumerate(result.intervals.values()):
        for limit in filter(None, limits):
            bounds = [(limit, limit) if k == index else (0, None) for k in range(4)]
            best = minimize(
                lambda w: w @ w / 200 - likelihood.at(w).log_likelihood, np.ones(4), bounds=bounds
            )
            assert best.fun - result.objective == pytest.approx(1.9207, abs=2e-3)


def test_with_no_prior_a_diverging_weight_has_a_floor_and_no_ceiling():
    result = phonolearn.fit(tableaux("A", [(10, 0), (0, 1)]), sd=inf)
    assert result.standard_errors == {"A": None}
    assert result.intervals["A"] == [pytest.approx(-log(np.expm1(1.9207 / 10)), abs=1e-3), None]


def test_diverging_and_indistinguishable_weights_are_named():
    data = tableaux(
        ["Never", "Varies", "Twin", "Idle"],
        [(3, 0, 0, 0, 1), (1, 0, 1, 2, 1), (0, 1, 0, 0, 1)],
    )
    result = phonolearn.fit(data)
    assert result.diverging == ["Never"]
    assert result.indistinguishable == [{"Varies": -2, "Twin": 1}, {"Idle": 1}]
    assert result.comparisons[0].free_weights == 2


@pytest.mark.parametrize("seed", range(25))
def test_the_weights_said_to_diverge_are_those_that_grow_as_the_prior_weakens(seed):
    rng = np.random.default_rng(seed)
    inputs = [
        np.column_stack(([1, rng.integers(2), 0], rng.integers(3, size=(3, 5)))).tolist()
        for _ in range(2)
    ]
    data, negative = tableaux("ABCDE", *inputs), seed % 3 == 0
    weak, weaker = (phonolearn.fit(data, sd=sd, negative=negative) for sd in (300, 10_000))
    growth = {name: abs(weaker.weights[name] - weak.weights[name]) for name in "ABCDE"}
    assert {name for name in growth if growth[name] > 0.1 * max(1, *growth.values())} <= set(
        weak.diverging
    )
    assert set(weak.diverging) <= {name for name in growth if growth[name] > 0.02}


def test_harmonically_bounded_winners_are_named():
    simple, together = [(1, 1, 1), (0, 0, 1), (0, 0, 3)], [(1, 2, 2), (0, 3, 0), (0, 0, 3)]
    result = phonolearn.fit(tableaux("AB", simple, together, [(1, 1, 1), (0, 3, 0), (0, 0, 3)]))
    assert result.bounded_winners == [("i0", "o0", ["o1"]), ("i1", "o0", ["o1", "o2"])]


def test_a_likelihood_ratio_test_uses_no_prior_and_allows_for_the_bound():
    data = tableaux("AB", [(30, 0, 0), (10, 1, 0)], [(5, 0, 0), (5, 0, 1)])
    statistic = 2 * (30 * log(0.75) + 10 * log(0.25) - 40 * log(0.5))
    _, a, b, both = phonolearn.fit(data, sd=0.1, drop=["each", "A,B"]).comparisons
    assert (a.p, b.p) == pytest.approx((chi2.sf(statistic, 1) / 2, 1), rel=1e-4)
    assert both.p == pytest.approx((chi2.sf(statistic, 1) + chi2.sf(statistic, 2)) / 2, rel=1e-4)
    smaller = [row[:3] + row[4:] for row in data]
    _, other = phonolearn.fit(data, negative=True, compare=[smaller]).comparisons
    assert other.p == pytest.approx(chi2.sf(statistic, 1), rel=1e-4)


def test_cross_validation_holds_out_whole_inputs():
    data = tableaux("A", [(30, 0), (10, 1)], [(20, 0), (10, 1)])
    [held_out] = phonolearn.fit(data, sd=inf, folds=2).cross_validation
    expected = 30 * log(2 / 3) + 10 * log(1 / 3) + 20 * log(3 / 4) + 10 * log(1 / 4)
    assert held_out.log_likelihood == pytest.approx(expected, abs=1e-4)


def test_cross_validation_chooses_a_tight_prior_for_noise_and_a_loose_one_for_a_pattern():
    rng = np.random.default_rng(0)
    noise = [np.column_stack(([1, 0], rng.integers(2, size=(2, 10)))).tolist() for _ in range(30)]
    for inputs, low, high in [
        (noise, 0.1, 0.3),
        ([[(1, *[0] * 10), (0, 1, *[0] * 9)]] * 30, 100, 1000),
    ]:
        result = phonolearn.fit(tableaux("ABCDEFGHIJ", *inputs), choose_sd=True)
        assert low**2 <= result.prior.variance[0] <= high**2


def test_a_large_fit_equals_the_plain_scripts(tmp_path):
    path = write_random(tmp_path / "t.txt", 500, blanks=True)
    ours, script = phonolearn.fit(path, sd=10), plain_fit.fit(path, 10)
    assert ours.weights == pytest.approx(script["weights"], abs=1e-4)
    assert ours.objective == pytest.approx(script["objective"])
    assert (ours.diverging, ours.indistinguishable) == ([], [])


def test_predictions_on_new_tableaux_match_names_and_take_a_temperature(run, write, tmp_path):
    model = tmp_path / "model.json"
    weights = json.loads(run("fit", CODAS, "--save", model, "--json")[1])["weights"]
    new = write(
        "new.csv", "input,output,frequency,Ons,Dep,Max,*Coda\nak,ak,,1,,,1\nak,ʔak,,,1,,1\n"
    )
    [item] = json.loads(run("predict", model, new, "--temperature", 2, "--json")[1])["items"]
    chances = {output["form"]: output["probability"] for output in item["outputs"]}
    assert log(chances["ak"] / chances["ʔak"]) == pytest.approx(
        (weights["Dep"] - weights["Onset"]) / 2
    )
    code, _, err = run(
        "predict", model, write("new.csv", "input,output,frequency,Max\nak,ak,,1\nak,a,,\n")
    )
    assert code == 2
    assert 'no constraint "NoCoda"' in err


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
def test_every_reference_optimum_is_reached(shared):
    with (shared / "data/tableaux/reference.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) > 60
    for row in rows:
        flat, diverges = row["prior"] == "none", row["diverges_without_prior"] == "1"
        result = phonolearn.fit(shared / "data/tableaux" / row["file"], sd=inf if flat else 10)
        assert result.converged
        assert result.objective == pytest.approx(float(row["objective"]), abs=1e-4)
        assert result.comparisons[0].free_weights == int(row["rank"])
        assert bool(result.diverging) == diverges
        if not flat or (row["rank"] == row["constraints"] and not diverges):
            expected = list(map(float, row["weights"].split()))
            assert list(result.weights.values()) == pytest.approx(expected, abs=0.01)


def test_hidden_stress_is_learned(shared, write):
    """A sample; benchmarks/tableaux.py runs all 124 languages."""
    with tarfile.open(shared / "data/tableaux/stress-124-languages.tar.xz") as archive:
        members = [one for one in archive if one.name.endswith(".csv")][::25]
        texts = [archive.extractfile(member).read().decode() for member in members]
    for text in texts:
        result = phonolearn.fit(write("language.csv", text))
        assert (
            min(o.probability for one in result.predictions for o in one.outputs if o.observed)
            > 0.9
        )
    assert phonolearn.fit(result.tableaux, jobs=2).weights == result.weights


def test_a_weight_that_others_could_replace_only_below_zero_is_still_needed():
    rows = [["input", "output", "frequency", "A", "B"], ["x", "a", 10, 1, 0], ["x", "b", 90, 0, 1]]
    _, without_a, without_b = phonolearn.fit(rows, drop="each").comparisons
    assert without_a.p < 1e-15
    assert without_b.p == 1


def assert_keys_are_attributes(result):
    for key, value in json.loads(json.dumps(result.to_dict(full=True))).items():
        assert plain(getattr(result, key)) == value, key


def test_every_json_key_of_a_fit_is_an_attribute():
    assert_keys_are_attributes(phonolearn.fit(CODAS, drop="each", folds=2))


@pytest.mark.parametrize("seed", range(12))
def test_intervals_on_large_values_equal_a_direct_search(seed):
    rng = np.random.default_rng(seed)
    sizes = 10.0 ** rng.integers(2, 5, 3)
    marks = np.column_stack((sizes, -sizes - rng.integers(-9, 10, 3)))
    counts = rng.integers(1, 10, (3, 2)) * 10.0 ** np.array([[8], [1], [0]])
    inputs = [[(n, a, 0), (m, 0, -b)] for (n, m), (a, b) in zip(counts, marks, strict=True)]
    result = phonolearn.fit(tableaux("AB", *inputs))

    def cost(weights):
        lead = marks @ weights
        return (counts.T * np.logaddexp(0, [lead, -lead])).sum() + weights @ weights / 2e6

    def profile(index, value):
        def slope(other):
            weights = np.roll([value, other], index)
            surplus = counts.sum(axis=1) * expit(marks @ weights) - counts[:, 1]
            return surplus @ marks[:, 1 - index] + other / 1e6

        other = brentq(slope, 0, 1e4, xtol=1e-15) if slope(0) < 0 else 0
        return cost(np.roll([value, other], index)) - result.objective

    assert result.converged
    assert result.diverging == []
    for index, (low, high) in enumerate(result.intervals.values()):
        assert profile(index, high) == pytest.approx(1.9207, abs=0.01)
        assert profile(index, low) == pytest.approx(1.9207, abs=0.01) or low == 0


@pytest.mark.parametrize("scale", [1e-3, 1e5])
def test_the_scale_of_one_constraint_changes_only_the_scale_of_its_results(scale):
    inputs = [(30, 0, 0, 0), (10, scale, 0, 0)], [(9e8, 0, 0, 0), (1e8, 0, 1, 0), (0, 0, 0, 1)]
    result = phonolearn.fit(tableaux("ABC", *inputs), sd=inf)
    alone = phonolearn.fit(tableaux("A", [(30, 0), (10, 1)]), sd=inf)
    assert result.standard_errors["A"] * scale == pytest.approx(sqrt(1 / 30 + 1 / 10), rel=1e-2)
    assert np.multiply(result.intervals["A"], scale) == pytest.approx(
        alone.intervals["A"], abs=0.01
    )
    assert (result.diverging, result.standard_errors["C"]) == (["C"], None)


def test_a_weight_with_large_violations_diverges_beside_one_with_small():
    data = tableaux("AB", [(5, 0, 0), (0, 1, 0)], [(5, 0, 0), (0, 0, 1e6)])
    assert phonolearn.fit(data).diverging == ["A", "B"]


def test_a_diverging_weight_is_named_though_huge_counts_end_the_fit_early():
    data = tableaux("AB", [(2, 30, 0), (0, 0, 20_000), (3, 10, 0)], [(1e8, 0, 0), (1e8, 0, 0)])
    assert phonolearn.fit(data, negative=True).diverging == ["B"]
