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
    assert "No constraint tells" in tied.to_text()
    assert sorted(evaluated(["pat"], "").winners[0]) == ["p a", "p a t", "p a t i"]


def test_an_observed_output_that_loses_is_told():
    found = evaluated([["input", "output"], ["pat", "pat"]], "Onset >> NoCoda >> Max >> Dep")
    assert "An observed output loses" in found.to_text()


def test_an_indexed_constraint_spares_other_morphemes():
    grammar = {"ranking": "Max/loan >> NoCoda >> Max", "classes": {"loan": ["kap"]}}
    assert phonolearn.tableau(["kap-tat"], grammar=grammar).winners == [["k a p a"]]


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


def test_fit_on_the_lattice_equals_fit_on_every_derivation_listed(tmp_path):
    rows = [["input", "output", "hidden", "probability", *CODAS["constraints"]]]
    setting = read_setting(Reader(), SPOKEN, CODAS)
    for one, listed in enumerated(setting):
        for form, parses in listed.items():
            for i, marks in enumerate(parses):
                count = one.counts.get(form, 0) if i == 0 else 0
                rows.append([one.name, f"f{form}", f"f{form}{i}", count, *marks])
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
