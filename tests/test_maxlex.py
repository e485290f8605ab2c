import random
from itertools import product
from math import log

import numpy as np
import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS, best_forms, paradigms
from oracles import derivations
from scipy.optimize import minimize
from scipy.special import logsumexp

import phonolearn
from phonolearn import InputError
from phonolearn.jobs.lexicon.maxlex import descent

DEVOICING = {"constraints": ["*[-son,+voice]#", "Ident[voice]"]}


def example(name):
    [table] = (EXAMPLES / name).glob("*.tsv")
    result = phonolearn.lexicon(table, grammar=EXAMPLES / name / "grammar.toml")
    assert result.converged
    assert not result.wrong_words
    return result


def predicted(result, gloss):
    [item] = phonolearn.predict(result, {"morphemes": [gloss]}).items
    return {output.form.replace(" ", ""): output.probability for output in item.outputs}


def test_final_devoicing_leaves_the_contrast_underlying():
    forms = best_forms(example("devoicing"))
    assert [forms[label] for label in ("bath", "whip", "leg", "year")] == [
        "bad",
        "bat",
        "noɡ",
        "rok",
    ]


def test_stress_and_reduction_need_a_composite_form():
    [entry] = example("stress-reduction").lexicon["river"]
    assert (entry.form.replace("ˈ", ""), entry.kind) == ("p a t o l", "composite")


def test_harmony_on_a_tier_extends_to_an_unseen_string_of_suffixes():
    result = example("harmony")
    assert predicted(result, "girl-1SG-GEN-ABL")["kɯzɯmɯndan"] > 0.99
    assert predicted(result, "tooth-1SG-GEN-ABL")["diʃiminden"] > 0.99


def test_syllable_structure_drives_insertion():
    forms = best_forms(example("syllables"))
    assert (forms["sing"], forms["fetch"]) == ("ʔilk", "maxil")


def test_three_to_one_variation_gives_a_weight_difference_of_log_three():
    rows = paradigms("bat bath 3000", "bad bath 1000", "bad-a bath-PL 4000", "bat-a whip-PL 4000")
    priors = {"markedness": {"mean": 10, "sd": 10}, "faithfulness": {"mean": 10, "sd": 10}}
    listed = {"morpheme": ["bath"], "underlying": ["bad"]}
    result = phonolearn.lexicon(rows, grammar=DEVOICING | {"priors": priors}, underlying=listed)
    markedness, faithfulness = result.weights.values()
    assert markedness - faithfulness == pytest.approx(log(3), abs=1e-3)


@pytest.mark.filterwarnings("ignore:Nothing can violate")
def test_suppletive_forms_get_their_observed_shares():
    rows = paradigms("ka go 5", "ka-s go-A 1", "wen-s go-A 2", "mul-i go-B 2", "pa-i eat-B 9")
    result = phonolearn.lexicon(rows, grammar=DEVOICING)
    probabilities = {entry.form: entry.probability for entry in result.lexicon["go"]}
    assert probabilities == pytest.approx({"k a": 0.6, "w e n": 0.2, "m u l": 0.2})


def test_a_count_is_the_same_as_repeating_the_row():
    once = paradigms("bat bath 2", "bad-a bath-PL 3")
    repeated = paradigms(*["bat bath"] * 2, *["bad-a bath-PL"] * 3)
    one, other = (phonolearn.lexicon(rows, grammar=DEVOICING) for rows in (once, repeated))
    assert one.to_dict() == other.to_dict()


def test_a_vowel_that_never_alternates_is_found_abstract_in_a_chain_shift():
    """In open syllables /i/ deletes and /e/ raises, so an [i] that stays put is /e/."""
    rows = []
    for n, (a, b) in enumerate(["km", "sl", "pn", "tl"]):
        rows += [
            f"ta{a}i{b} s{n}",
            f"ta{a}{b}-u s{n}-PL",
            f"pa{a}i{b} h{n}",
            f"pa{a}i{b}-u h{n}-PL",
        ]
    grammar = {
        "segments": "e",
        "constraints": [
            "*iCV",
            "*e",
            "*CC#",
            "Max(V)",
            "Max(V)/affix",
            "Ident[high]",
        ],
        "gen": {"delete": ["i"], "change": ["e -> i"]},
        "priors": {"*iCV": {"mean": 20}},
    }
    result = phonolearn.lexicon(paradigms(*rows), grammar=grammar)
    assert not result.wrong_words
    assert (best_forms(result)["s0"], best_forms(result)["h0"]) == ("takim", "pakem")
    assert phonolearn.lexicon(paradigms(*rows), grammar=grammar, concrete=True).wrong_words


def test_a_composite_with_too_many_combinations_to_list_is_still_found():
    voiced, voiceless = "bdɡzvbdɡ", "ptksfptk"
    stem = "a".join(voiced)
    odd, even = ("a".join([voiced, voiceless][(i + k) % 2][i] for i in range(8)) for k in (0, 1))
    # After a prefix of one syllable or of two, every other onset devoices.
    rows = [f"i-{odd} A-long", f"u-{even} B-long", "i-ba A-x", "u-pa B-x", "i-pa A-y", "u-pa B-y"]
    places = [
        f"*{v}{'[]' * (2 * i)}[+voice,-son]" for k, v in enumerate("ui") for i in range(k, 8, 2)
    ]
    result = phonolearn.lexicon(
        paradigms(*rows), grammar={"constraints": [*places, "Ident[voice]"]}
    )
    assert result.lexicon["long"] == [(" ".join(stem), 1, "composite")]


def test_words_of_many_morphemes_are_learned_without_listing_their_combinations():
    suffixes = [consonant + "{}" for consonant in "ptksmnlrvzbd"]
    rows = []
    for stem, vowel in [("el", "e"), ("dal", "a"), ("ev", "e"), ("kas", "a")]:
        form = "-".join([stem, *(suffix.format(vowel) for suffix in suffixes)])
        rows.append(f"{form} {stem}-" + "-".join(f"X{i}" for i in range(12)))
    grammar = {
        "constraints": ["*[αfront][-αfront] on V", "Ident[front]", "Ident[front]/stem"],
        "gen": {"change": ["e ~ a"]},
    }
    result = phonolearn.lexicon(paradigms(*rows), grammar=grammar)
    assert result.converged
    assert not result.wrong_words


def test_a_morpheme_that_stands_twice_has_one_form():
    rows = paradigms("bad-bat bath-bath", "bad-a bath-PL", "bat-bat whip-whip")
    result = phonolearn.lexicon(rows, grammar=DEVOICING)
    assert best_forms(result)["bath"] == "bad"
    assert predicted(result, "bath-bath")["badbat"] == pytest.approx(1, abs=0.01)


def test_a_word_that_gen_cannot_reach_is_named_with_the_reason():
    listed = {"morpheme": ["deep"], "underlying": ["ʔeːw"]}
    with pytest.raises(InputError, match=r"row 23: deep-PTCP has probability 0.*cannot insert i"):
        phonolearn.lexicon(VERBS, grammar=GRAMMAR, underlying=listed)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(descent, "MAX_ROUNDS", 1)
    with pytest.warns(phonolearn.InputWarning, match="did not converge"):
        result = phonolearn.lexicon(VERBS, grammar=GRAMMAR)
    assert not result.converged
    assert "NOT CONVERGED" in str(result)


def random_language(seed):
    """Three stems and a suffix whose forms obey no rule, so that every kind of optimum occurs."""
    rng, rows = random.Random(seed), ["da-ta x-B 1"]
    for n in range(3):
        for suffix, label in [("", ""), ("-a", "-A"), ("-" + rng.choice("td") + "a", "-B")]:
            rows.append(f"{'mnl'[n]}a{rng.choice('td')}{suffix} s{n}{label} {rng.randint(1, 4)}")
    constraints = ["*[-son,+voice]#", "*V[-voice]V", "*[-son,αvoice][-son,-αvoice]", "Ident[voice]"]
    priors = {"markedness": {"mean": 3, "sd": 3}, "faithfulness": {"mean": 0, "sd": 5}}
    return paradigms(*rows), {"constraints": [*constraints, "Ident[voice]/onset"], "priors": priors}


def listed_objective(model, rows, forms):
    """Return the objective as a function of the weights and of each morpheme's probabilities."""
    inventory, words = model.inventory, []
    for form, gloss, count in rows[1:]:
        labels, choices = gloss.split("-"), []
        for choice in product(*(range(len(forms[label])) for label in labels)):
            word = [(forms[m][i], m.islower()) for m, i in zip(labels, choice, strict=True)]
            listed = derivations(model.grammar, inventory, word)
            observed = listed[inventory.number(form.replace("-", ""))]
            everything = [row for violations in listed.values() for row in violations]
            choices.append(
                (list(zip(labels, choice, strict=True)), np.array(observed), np.array(everything))
            )
        words.append((int(count), choices))

    def objective(weights, probabilities):
        def chance(choice, above, below):
            ratio = np.exp(-above @ weights).sum() / np.exp(-below @ weights).sum()
            return ratio * np.prod([probabilities[label][i] for label, i in choice])

        fit = sum(
            count * log(sum(chance(*choice) for choice in choices)) for count, choices in words
        )
        return model.prior.penalty(weights) - fit

    return objective


@pytest.mark.parametrize("seed", range(6))
def test_the_optimum_is_as_reported_and_no_worse_than_scipy_finds_by_enumeration(seed):
    rows, grammar = random_language(seed)
    result = phonolearn.lexicon(rows, grammar=grammar)
    model = result.model
    ours = {label: [f.form for f in entry.forms] for label, entry in model.lexicon.items()}
    probabilities = {
        label: [f.probability for f in entry.forms] for label, entry in model.lexicon.items()
    }
    assert listed_objective(model, rows, ours)(model.weights, probabilities) == pytest.approx(
        result.objective
    )

    forms = {label: set() for label in ours}
    for form, gloss, _ in rows[1:]:
        for morph, label in zip(form.split("-"), gloss.split("-"), strict=True):
            forms[label].add(model.inventory.number(morph))
    objective = listed_objective(model, rows, {label: sorted(forms[label]) for label in forms})
    varying = [label for label in forms if len(forms[label]) > 1]

    def joint(x):
        free = {label: [p, 1 - p] for label, p in zip(varying, x[5:], strict=True)}
        return objective(x[:5], {label: [1] for label in forms} | free)

    rng, bounds = np.random.default_rng(seed), [(0, 30)] * 5 + [(0, 1)] * len(varying)
    starts = [[*rng.uniform(0, 6, 5), *rng.random(len(varying))] for _ in range(3)]
    assert result.objective <= min(minimize(joint, x, bounds=bounds).fun for x in starts) + 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_rows_nor_the_number_of_jobs_changes_anything(seed):
    (header, *rows), grammar = random_language(seed)
    first = phonolearn.lexicon([header, *rows], grammar=grammar)
    random.Random(seed).shuffle(rows)
    assert phonolearn.lexicon([header, *rows], grammar=grammar, jobs=3).to_dict() == first.to_dict()


@pytest.mark.parametrize("seed", range(4))
def test_predictions_equal_enumeration_over_every_underlying_form(seed):
    rows, grammar = random_language(seed)
    result = phonolearn.lexicon(rows, grammar=grammar)
    model, expected = result.model, {}
    for stem, suffix in product(model.lexicon["s0"].forms, model.lexicon["B"].forms):
        listed = derivations(
            model.grammar, model.inventory, [(stem.form, True), (suffix.form, False)]
        )
        logs = {form: logsumexp(-np.array(marks) @ model.weights) for form, marks in listed.items()}
        for form, value in logs.items():
            chance = np.exp(value - logsumexp(list(logs.values())))
            spelt = model.inventory.spell(form, "")
            expected[spelt] = (
                expected.get(spelt, 0) + chance * stem.probability * suffix.probability
            )
    ours = predicted(result, "s0-B")
    assert ours == pytest.approx({form: expected[form] for form in ours})
    assert sum(ours.values()) > 0.9999
    assert list(ours.values()) == sorted(ours.values(), reverse=True)


def test_tableaux_asked_for_follow_the_text_and_are_the_ones_written(tmp_path):
    result = phonolearn.lexicon(VERBS, grammar=GRAMMAR, tableau="deep-PTCP")
    [tableau] = result.tableaux("deep-PTCP")
    assert result.to_text().endswith(str(tableau))
    assert result.to_dict()["tableaux"] == [tableau.to_dict()]
    result.save_tables(tmp_path / "out.csv")
    rows = (tmp_path / "out-tableaux.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == {"deep-PTCP"}


@pytest.mark.parametrize("word", ["deep-PTPC", "/a$a/"])
def test_a_slip_in_a_tableau_is_refused_before_the_learning(word):
    stages = []
    with pytest.raises(InputError, match="no tableau for"):
        phonolearn.lexicon(VERBS, grammar=GRAMMAR, tableau=[word], progress=stages.append)
    assert stages and all(stage.startswith("reading") for stage in stages)


def test_cancelling_stops_the_search():
    monitor = phonolearn.Monitor(lambda line: "lexicons tried" in line and monitor.cancel())
    with pytest.raises(phonolearn.CancelledError):
        phonolearn.lexicon(VERBS, grammar=GRAMMAR, progress=monitor)
