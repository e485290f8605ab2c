"""Tableaux, weights and typologies from inputs and a grammar, with no listed candidates."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from conftest import EXAMPLES
from oracles import derivations

import phonolearn
from phonolearn import InputError
from phonolearn.formats.reader import Reader
from phonolearn.jobs.fit import fitting
from phonolearn.jobs.tableau.setting import read_setting
from phonolearn.jobs.tableau.weighted import to_sample

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

CODAS = {"constraints": ["NoCoda", "Onset", "Max", "Dep"], "gen": {"insert": ["i"]}}
SPOKEN = [
    ["input", "output", "frequency"],
    *(["pat", "pa", 7], ["pat", "pat", 4], ["pat", "pati", 2], ["ap", "ap", 3], ["ap", "a", 5]),
    *(["api", "api", 6], ["api", "pi", 1], ["api", "ap", 1]),
]


def evaluated(inputs, ranking, **options):
    return phonolearn.tableau(inputs, grammar=CODAS | {"ranking": ranking}, **options)


def forms_of(tableau):
    return [candidate.form.replace(" ", "") for candidate in tableau.candidates]


def enumerated(setting):
    """Return every derivation of every input, as listed tableaux with hidden parses."""
    for one in setting.given:
        word = list(zip(one.morphs, one.stems, strict=True))
        yield one, derivations(setting.grammar, setting.inventory, word)


@pytest.mark.parametrize("letters", ["CV", "ta"])
def test_five_named_constraints_give_12_and_23_syllable_languages(letters):
    inputs = ["".join(word) for size in range(1, 6) for word in product(letters, repeat=size)]
    grammar = EXAMPLES / "cv/grammar.toml"
    counts = [phonolearn.typology(inputs, grammar=grammar, framework=f).count for f in ("ot", "hg")]
    assert counts == [12, 23]


def test_a_tableau_has_the_faithful_candidate_and_what_each_constraint_rules_out():
    found = evaluated(["apat"], "Onset >> NoCoda >> Max >> Dep", candidate="apat -> ∅")
    assert found.winners == [["p a t i"]]
    assert set(forms_of(found.tableaux[0])) >= {"pati", "apat", "apati", "pat", "pa", ""}
    mine = evaluated(["apat"], "Onset >> NoCoda >> Max >> Dep", candidate="apat->at", rows="mine")
    assert forms_of(mine.tableaux[0]) == ["pati", "at"]


def test_a_partial_ranking_and_a_tie_name_every_winner():
    partial = evaluated(["pat"], "Onset, NoCoda >> Max, Dep")
    assert sorted(partial.winners[0]) == ["p a", "p a t i"]
    assert "some ranking" in partial.to_text()
    tied = evaluated(["pai"], "Onset, NoCoda, Dep >> Max")
    assert tied.winners == [["p a", "p i"]]
    assert "so they win together" in tied.to_text()
    assert sorted(evaluated(["pat"], "").winners[0]) == ["p a", "p a t", "p a t i"]


def test_pairs_may_be_typed_with_arrows_and_listed_tableaux_are_refused(tmp_path):
    (tmp_path / "pairs.txt").write_text("pat -> pati\n/ap/ → [api]\n", encoding="utf-8")
    found = phonolearn.rank(tmp_path / "pairs.txt", grammar=CODAS)
    assert found.basis == phonolearn.rank([["pat", "pati"], ["ap", "api"]], grammar=CODAS).basis
    with pytest.raises(InputError, match="its own candidates"):
        phonolearn.tableau(EXAMPLES / "ranking/syllables.txt", grammar=CODAS)


def test_an_observed_output_that_loses_is_told():
    found = evaluated([["input", "output"], ["pat", "pat"]], "Onset >> NoCoda >> Max >> Dep")
    assert "An observed output loses" in found.to_text()


def test_an_indexed_constraint_spares_other_morphemes():
    grammar = {"ranking": "Max/loan >> NoCoda >> Max", "classes": {"loan": ["kap"]}}
    assert phonolearn.tableau(["kap-tat"], grammar=grammar).winners == [["k a p a"]]


def test_a_class_of_glosses_parts_homophones_and_is_saved(tmp_path):
    grammar = {"constraints": ["Max/loan", "NoCoda", "Max"], "classes": {"loan": ["cup", "PL"]}}
    header = ["input", "morphemes", "output"]
    pairs = [header, ["kap", "cup", "kap"], ["kap", "dog", "ka"], ["ta-p", "dog-PL", "tap"]]
    found = phonolearn.rank(pairs, grammar=grammar)
    assert found.strata == [["Max/loan"], ["NoCoda"], ["Max"]]
    found.save(tmp_path / "model.json")
    new = [header[:2], ["pak", "cup"], ["pak", "cat"], ["pa-t", "cat-PL"]]
    items = phonolearn.predict(tmp_path / "model.json", new).items
    assert [item.outputs[0].form for item in items] == ["p a k", "p a", "p a t"]


def test_a_printed_row_has_syllables_and_a_few_of_its_forms():
    grammar = {"ranking": "NoCoda >> Dep >> Max"}
    (found,) = phonolearn.tableau(["patikan"], grammar=grammar).tableaux
    labels = [row[1] for row in found.table().rows]
    assert labels[0] == "pa.ti.ka"
    assert max(label.count(",") for label in labels) <= 3
    (stressed,) = phonolearn.tableau(["paˈtak"], grammar=grammar).tableaux
    assert stressed.table().rows[0][1] == "pa.ˈta"


def test_a_typology_shows_the_empty_output_and_the_users_losers():
    rows = [["input", "candidate"], ["at", "ti"], ["at", "it"], ["at", "a"]]
    attested = [["language", "at"], ["Quiet", "∅"], ["Open", "a.ti"]]
    found = phonolearn.typology(rows, grammar=CODAS, attested=attested)
    assert [own.predicted for own in found.attested] == [True, True]
    assert ["at", "∅"] in [row[:2] for row in found.blocks(full=True)[4].rows]
    assert [own.candidate for own in found.never_win] == ["i t"]


def test_probabilities_under_weights_are_those_of_enumeration():
    weights = {"NoCoda": 2.0, "Onset": 1.0, "Max": 1.5, "Dep": 2.5}
    setting = read_setting(Reader(), ["apt"], CODAS)
    ((_, listed),) = enumerated(setting)
    mass = {
        setting.inventory.spell(form): np.exp(-np.array(rows) @ [*weights.values()]).sum()
        for form, rows in listed.items()
    }
    (found,) = phonolearn.tableau(["apt"], grammar=CODAS | {"weights": weights}).tableaux
    for row in found.candidates:
        own = sum(mass[form] for form in (row.form, *(row.other_forms or ())))
        assert row.probability == pytest.approx(own / sum(mass.values()))


def listed_in_full(pairs):
    rows = [["input", "output", "hidden", "probability", *CODAS["constraints"]]]
    for one, listed in enumerated(read_setting(Reader(), pairs, CODAS)):
        for form, parses in listed.items():
            for i, marks in enumerate(parses):
                count = one.counts.get(form, 0) if i == 0 else 0
                rows.append([one.name, f"f{form}", f"f{form}{i}", count, *marks])
    return rows


@pytest.mark.parametrize("others", [0, 1])
def test_negative_weights_on_the_lattice_are_those_of_every_derivation_listed(others, tmp_path):
    pairs = [SPOKEN[0], ["pap", "pap", 9], ["papa", "pap", 9]]
    if others:
        pairs += [["papa", "papa", 2], ["pap", "papi", 1], ["pap", "ap", 1], ["pap", "pa", 1]]
    options = {"sd": 10, "negative": True, "restarts": 3}
    ours = phonolearn.fit(pairs, grammar=CODAS, **options)
    theirs = phonolearn.fit(listed_in_full(pairs), **options)
    assert ours.weights == pytest.approx(theirs.weights, abs=1e-4)
    assert ours.weights["NoCoda"] < 0
    assert ours.diverging == theirs.diverging
    ours.save(tmp_path / "model.json")
    assert phonolearn.predict(tmp_path / "model.json", ["papa"]).items[0].outputs[0].form == "p a p"


def test_a_bounded_output_is_learned_with_negative_weights(tmp_path):
    pairs = [["tata", "tat"], ["tat", "tat"]]
    learned = phonolearn.simulate(pairs, grammar=CODAS, framework="hg", negative=True, trials=2_000)
    learned.save(tmp_path / "model.json")
    (item,) = phonolearn.predict(tmp_path / "model.json", ["tata"]).items
    assert item.outputs[0].form == "t a t"


def test_another_grammar_is_compared_and_tested_only_on_the_same_candidates():
    fewer = CODAS | {"constraints": ["NoCoda", "Max", "Dep"]}
    narrow = fewer | {"gen": {"insert": ["i / C _"]}}
    found = phonolearn.fit(SPOKEN, grammar=CODAS, drop="Onset", compare=[fewer, narrow], restarts=1)
    _, dropped, same, other = found.comparisons
    assert same[1:] == pytest.approx(dropped[1:])
    assert other.p is None
    alone = phonolearn.fit(SPOKEN, grammar=narrow, restarts=1)
    assert other.max_log_likelihood == pytest.approx(alone.max_log_likelihood, abs=1e-4)


def test_restarts_on_a_sample_reach_the_optimum_of_restarts_on_the_whole(monkeypatch):
    words = ["".join(word) for word in product("ptk", "ai", "ptk")]
    pairs = [[word, form] for word in words for form in (word, word[:2], word + "i", word[1:])]
    whole = phonolearn.fit(pairs, grammar=CODAS, sd=10, restarts=3)
    monkeypatch.setattr(fitting, "_SAMPLED", 5)
    sampled = phonolearn.fit(pairs, grammar=CODAS, sd=10, restarts=3)
    assert sampled.optima == pytest.approx(whole.optima)


def test_fit_on_the_lattice_equals_fit_on_every_derivation_listed(tmp_path):
    rows = listed_in_full(SPOKEN)
    options = {"sd": 10, "drop": ["Dep"], "restarts": 2, "folds": 3}
    ours, theirs = phonolearn.fit(SPOKEN, grammar=CODAS, **options), phonolearn.fit(rows, **options)
    for name in ("weights", "standard_errors", "log_likelihood", "misplaced", "aic"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-4), name
    assert ours.comparisons[1].p == pytest.approx(theirs.comparisons[1].p, rel=1e-3)
    assert ours.cross_validation[0][1] == pytest.approx(theirs.cross_validation[0][1], abs=1e-3)

    ours.save(tmp_path / "model.json")
    again, new = phonolearn.predict(tmp_path / "model.json", ["pat", "kat"]).items
    assert again.outputs[0].probability == pytest.approx(ours.predictions[0].outputs[0].probability)
    assert new.outputs[0].form == again.outputs[0].form.replace("p", "k")


def test_online_maxent_draws_from_every_derivation_and_nears_the_batch_fit():
    setting = read_setting(Reader(), SPOKEN, CODAS)
    data = to_sample(Reader(), setting)
    for index, (_, listed) in enumerate(enumerated(setting)):
        ours = Counter()
        for row in range(*data.starts[index : index + 2]):
            ours[tuple(data.violations[row])] += data.multiplicities[row]
        assert ours == Counter(tuple(marks) for rows in listed.values() for marks in rows)
    online = phonolearn.simulate(SPOKEN, grammar=CODAS, trials=60_000)
    batch = phonolearn.fit(SPOKEN, grammar=CODAS, restarts=0)
    assert online.weights == pytest.approx(batch.weights, abs=0.15)


@pytest.mark.parametrize("framework", ["hg", "noisy-hg", "stochastic-ot"])
def test_a_simulated_model_predicts_new_inputs(framework, tmp_path):
    pairs = [["pat", "pati"], ["ap", "api"]]
    learned = phonolearn.simulate(pairs, grammar=CODAS, framework=framework, trials=5_000)
    learned.save(tmp_path / "model.json")
    (item,) = phonolearn.predict(tmp_path / "model.json", ["tap"], samples=500).items
    assert item.outputs[0].form == "t a p i"


@pytest.mark.parametrize(
    ("output", "more", "problem"),
    [
        ("pad", {}, r'row 2, column "output".*\[pad\] from pat: GEN lacks t → d'),
        ("patii", {}, "does not insert so many"),
        ("pt", {"inviolable": ["*Complex"]}, r"violates \*Complex, which is inviolable"),
        ("", {"inviolable": ["*p"], "gen": {"delete": []}}, 'every candidate for "pat"'),
    ],
)
def test_what_gen_cannot_derive_is_explained(output, more, problem):
    with pytest.raises(InputError, match=problem):
        phonolearn.tableau([["input", "output"], ["pat", output]], grammar=CODAS | more)


def test_a_lexicons_tableaux_show_what_each_constraint_is_for():
    rows = [["form", "morphemes"], ["pa", "a"], ["pat-i", "a-PL"], ["ta", "b"], ["tap-i", "b-PL"]]
    found = phonolearn.lexicon(rows, grammar=CODAS)
    assert found.to_tableaux(1).violations.any(axis=0).all()

    klamath = EXAMPLES / "klamath"
    verbs = phonolearn.lexicon(klamath / "verbs.tsv", grammar=klamath / "grammar.toml")
    (deep,) = (one for one in verbs.all_tableaux() if one.word == "deep-PTCP")
    assert "ʔeːwtkʰ" in forms_of(deep)
    assert "Phonotac" in deep.table().header
