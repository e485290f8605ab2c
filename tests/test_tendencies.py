"""Tendencies, the held-out score, and what a phonotactic result says of its constraints."""

import itertools
import json
import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import minimize
from test_phonotactics import planted, strings

import phonolearn
from phonolearn import InputError, InputWarning
from phonolearn.arrays import Ragged
from phonolearn.jobs.phonotactics.held_out import divided
from phonolearn.jobs.phonotactics.likeness import Basis
from phonolearn.jobs.phonotactics.samples import Attested

pytestmark = pytest.mark.filterwarnings("ignore:Read as two vowels")
LENGTHS = 3, 4


def lumpy(seed, size):
    """Draw words of a language with one ban, and a mild taste for or against every pair."""
    tastes = random.Random(0)
    odds = {pair: math.exp(tastes.gauss(0, 0.6)) for pair in strings(2)}
    legal = [word for n in LENGTHS for word in strings(n) if word[-1] != "d"]
    chances = [math.prod(odds[a + b] for a, b in itertools.pairwise(word)) for word in legal]
    return random.Random(seed).choices(legal, chances, k=size)


@pytest.fixture(scope="module")
def learned():
    with pytest.warns(InputWarning, match="two vowels"):
        return phonolearn.phonotactics(lumpy(1, 600), counts="given")


def scores(model, words, key):
    return np.array([getattr(item, key) for item in phonolearn.predict(model, words).items])


def pairs_of(word, symbols):
    """List each table's cells, straight from their description."""
    place = {symbol: i for i, symbol in enumerate([*symbols, "#"])}

    def kind(segment):
        return 2 if segment == "#" else int(segment in "ai")

    padded = f"##{word}#"
    for a, b, c in zip(padded, padded[1:], padded[2:], strict=False):
        yield "after", (kind(a), place[b], place[c])
        if b != "#":
            yield "before", (kind(c), place[a], place[b])
            yield "across", (kind(b), place[a], place[c])
    for a, b in itertools.pairwise(filter(kind, f"#{word}#")):
        yield "vowels", (0, place[a], place[b])


def test_harmony_is_the_violations_and_the_pairs(learned):
    tables, symbols = learned.model.tendencies.tables, learned.model.inventory.symbols
    words = ["a", "t", *strings(3), "tandadint"]
    for word, item in zip(words, learned.predict(words).items, strict=True):
        leaning = -sum(tables[name][cell] for name, cell in pairs_of(word, symbols))
        cost = sum(learned.weights[name] * n for name, n in item.violations.items())
        assert (item.tendencies, item.harmony) == pytest.approx((leaning, leaning - cost))


def test_probabilities_follow_harmony_and_sum_to_those_of_the_lengths(learned):
    words = lumpy(1, 600)
    for length in LENGTHS:
        logs, harmonies = (
            scores(learned, strings(length), key) for key in ("log_probability", "harmony")
        )
        assert np.ptp(logs - harmonies) < 1e-9
        share = sum(len(word) == length for word in words) / 600
        assert np.exp(logs).sum() == pytest.approx(share, abs=0.002)
    assert learned.log_likelihood == pytest.approx(scores(learned, words, "log_probability").sum())


def test_the_joint_fit_is_near_that_of_a_fit_to_every_string(learned):
    model, counts = learned.model, Counter(lumpy(1, 600))
    basis, width = Basis(model.inventory, 4, np.ones(6)), len(model.weights)
    columns = [basis.tendencies(unit).tables for unit in np.eye(len(basis))]
    stacked = {name: np.stack([own[name] for own in columns], axis=-1) for name in columns[0]}
    tableaux = []
    for words in map(strings, LENGTHS):
        rows = [
            [
                *(item.violations.get(name, 0) for name in learned.weights),
                *sum(stacked[name][cell] for name, cell in pairs_of(word, model.inventory.symbols)),
            ]
            for word, item in zip(words, learned.predict(words).items, strict=True)
        ]
        tableaux.append((np.array(rows), np.array([counts[word] for word in words])))
    variances = np.append(np.full(width, 4), np.ones(len(basis)))

    def objective(x):
        value, slopes = x @ (x / variances) / 2, x / variances
        for marks, seen in tableaux:
            logs = -marks @ x - np.logaddexp.reduce(-marks @ x)
            value, slopes = value - seen @ logs, slopes + (seen - seen.sum() * np.exp(logs)) @ marks
        return value, slopes

    bounds = [(0, None)] * width + [(None, None)] * len(basis)
    best = minimize(objective, np.zeros(len(variances)), jac=True, bounds=bounds)
    of_lengths = sum(seen.sum() * math.log(seen.sum() / 600) for _, seen in tableaux)
    assert learned.objective + of_lengths == pytest.approx(best.fun, abs=3)
    assert model.weights == pytest.approx(best.x[:width], abs=0.4)


@pytest.mark.filterwarnings("ignore:Nothing in the chart")
def test_the_prior_is_the_likeness_and_the_feature_values_that_pairs_share():
    chart = [["", "voice", "labial"], ["p", "-", "+"], ["b", "+", "+"], ["t", "-", "-"]]
    inventory = phonolearn.phonotactics(["pbt", "tp"], features=chart).model.inventory
    basis = Basis(inventory, 4, np.ones(4))
    tables = np.array([basis.tendencies(unit).tables["across"][0] for unit in np.eye(len(basis))])
    values = {symbol: {(0, voice), (1, labial)} for symbol, voice, labial in chart[1:]}
    distances = {(a, b): len(values[a] ^ values[b]) for a in values for b in values}

    def likeness(a, b):
        mean = np.mean([*distances.values()])
        return 1 if a == b else 0.7 * math.exp(-1.4 * distances[a, b] / mean)

    for a, b, c, d in itertools.product(values, repeat=4):
        i, j, k, m = map(inventory.symbols.index, (a, b, c, d))
        shared = len(values[a] & values[b] & values[c] & values[d])
        expected = 0.7**2 * (likeness(a, c) * likeness(b, d) + shared)
        assert tables[:, i, j] @ tables[:, k, m] == pytest.approx(expected)


def test_tendencies_predict_new_words_better_than_constraints_alone(learned):
    alone = phonolearn.phonotactics(lumpy(1, 600), counts="given", no_tendencies=True)
    assert alone.tendencies is None and alone.predict(["tan"]).items[0].tendencies is None
    ours, other = (scores(one, lumpy(2, 3000), "log_probability") for one in (learned, alone))
    assert ours.mean() > other.mean() + 0.02


@pytest.mark.parametrize("temperature", [1, 2])
def test_samples_follow_the_tendencies(learned, temperature):
    options = {"count": 20_000, "length": 3, "real": True, "temperature": temperature}
    drawn = Counter(item.form for item in phonolearn.sample(learned, **options).items)
    odds = np.exp(scores(learned, strings(3), "harmony") / temperature)
    shares = [drawn[" ".join(word)] / 20_000 for word in strings(3)]
    assert shares == pytest.approx(odds / odds.sum(), abs=0.004)


def test_a_saved_model_keeps_its_tendencies(learned, tmp_path):
    learned.save(path := tmp_path / "m.json")
    assert phonolearn.predict(path, strings(3)).items == learned.predict(strings(3)).items
    saved = json.loads(path.read_bytes())
    for damaged in (["0 1"] * 6, ["nan 0 0 0 0 0"] * 6, ["x"]):
        saved["tendencies"]["vowels"] = [damaged]
        path.write_text(json.dumps(saved))
        with pytest.raises(InputError, match="damaged"):
            phonolearn.predict(path, ["ta"])


def test_a_foreign_segment_has_the_tendencies_of_the_one_most_like_it(learned):
    with pytest.warns(InputWarning, match="no e"):
        ten, tin = learned.predict(["ten", "tin"]).items
    assert ten.tendencies == tin.tendencies != 0
    assert tin.log_probability == pytest.approx(learned.predict(["tin"]).items[0].log_probability)


def test_tables_give_way_where_the_automaton_has_no_room(monkeypatch):
    monkeypatch.setattr("phonolearn.jobs.phonotactics.joint.EXACT_MOVES", 3_600)
    monkeypatch.setattr("phonolearn.jobs.phonotactics.joint._MOVES", 3_600)
    result = phonolearn.phonotactics(planted("[bdɡ]$", 0, 200))
    assert list(result.model.tendencies.tables) in (["after"], ["after", "vowels"])
    bad, good = scores(result, ["pitukib", "pitukip"], "harmony")
    assert bad < good - 2


def test_the_held_out_score_is_that_of_a_fit_to_the_other_words():
    words, grammar = sorted(set(lumpy(1, 400))), ["*d#", "*CC", "*[+high]"]
    result = phonolearn.phonotactics(words, grammar=grammar)
    forms, spell = list(result.model.counts), result.model.inventory.spell
    shown, hidden = (
        [spell(form).replace(" ", "") for form in part.words.tuples()]
        for part in divided(Attested(Ragged.of(forms), np.ones(len(forms))))
    )
    assert sorted(shown + hidden) == words and len(hidden) == result.held_out.words > 15
    other, logs, chances = phonolearn.phonotactics(shown, grammar=grammar), [], []
    for length in LENGTHS:
        new = [word for word in strings(length) if word not in shown]
        own = scores(other, new, "harmony")
        of_length = math.log(sum(len(word) == length for word in shown) / len(shown))
        logs += list((of_length + own - np.logaddexp.reduce(own))[np.isin(new, hidden)])
        chances += [of_length - math.log(len(new))] * np.isin(new, hidden).sum()
    assert result.held_out.log_likelihood == pytest.approx(np.mean(logs), abs=0.01)
    assert result.held_out.chance == pytest.approx(np.mean(chances), abs=0.01)
    assert f"Held-out log likelihood {result.held_out.log_likelihood:.2f}" in result.to_text()


def test_the_held_out_score_is_no_better_than_chance_on_random_words():
    words = random.Random(0).sample(strings(6), 500)
    result = phonolearn.phonotactics(words)
    assert result.held_out.log_likelihood < result.held_out.chance + 0.02
    assert result.log_likelihood / 500 > result.held_out.chance + 0.05
    assert not result.weights and not result.tendencies.pairs


def test_independent_constraints_are_each_credited_with_their_own_gain():
    first, last = {"t": 90, "a": 10}, {"t": 30, "a": 70}
    words = [[a + b, first[a] * last[b]] for a in first for b in last]
    result = phonolearn.phonotactics(words, grammar=["*#V", "*C#"], counts="given")
    gains = np.array([p * math.log(2 * p) + (1 - p) * math.log(2 - 2 * p) for p in (0.9, 0.7)])
    assert [one.work for one in result.constraints] == pytest.approx(gains / gains.sum(), abs=1e-3)
    assert [one.recurrence for one in result.constraints] == [None, None]


def test_the_tendencies_have_their_share_of_the_work(learned):
    counts, slopes = Counter(lumpy(1, 600)), np.zeros(2)
    for words in map(strings, LENGTHS):
        whole, leaning = (scores(learned, words, key) for key in ("harmony", "tendencies"))
        seen = np.array([counts[word] for word in words])
        for t in np.arange(0.005, 1, 0.01):
            expected = seen.sum() * np.exp(t * whole - np.logaddexp.reduce(t * whole))
            slopes += (seen - expected) @ np.column_stack([leaning, whole])
    assert learned.tendencies.work == pytest.approx(slopes[0] / slopes[1], abs=0.005)


def test_a_favoured_pair_is_listed_with_its_count():
    words = planted("x", 0, 500)
    words = sorted(
        {word[:2] + "mu" + word[4:] if i % 5 == 0 else word for i, word in enumerate(words)}
    )
    pair, observed, expected = phonolearn.phonotactics(words).tendencies.pairs[0]
    assert (pair, observed) == ("m u", sum(word.count("mu") for word in words))
    assert expected < observed / 1.5


def test_a_well_attested_constraint_recurs_and_a_barely_attested_one_does_not():
    def devoicing(size):
        found = phonolearn.phonotactics(planted("[bdɡ]$", 0, size))
        [own] = (
            one
            for one in found.constraints
            if ["b", "d", "ɡ"] in map(sorted, one.segments.values())
        )
        return own, found.to_text()

    (many, text), (few, thin) = devoicing(700), devoicing(130)
    assert few.recurrence < 0.7 < 0.9 < many.recurrence
    assert f"weight {many.weight:.2f}, recurs)\n   {many.meaning}\n" in text
    assert "consonant at the end of the word" in many.meaning and "= b d ɡ\n" in text
    assert f"weight {few.weight:.2f}, does not recur)" in thin


def test_tableaux_give_the_harmonies_that_predict_does(learned):
    for tableau in learned.forced_choices:
        forms = [one.form for one in tableau.candidates]
        for one, harmony in zip(tableau.candidates, scores(learned, forms, "harmony"), strict=True):
            weighed = sum(tableau.weights[name] * n for name, n in one.violations.items())
            assert (one.harmony, -weighed) == pytest.approx((harmony, harmony))
    assert learned.forced_choices
