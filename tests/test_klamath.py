"""O'Hara's results. The expected values are from an independent enumeration on the same data."""

import random

import listing_maxlex
import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS, best_forms, paradigms
from lexicons import klamath_like

import phonolearn

STAGE_1 = [45.67, 45.67, 45.67, 45.67, 85.39, 0, 0, 7.59, 100, 100]
ALL_FORMS = [48.50, 42.89, 42.83, 48.44, 85.39, 0, 0, 11.73, 100, 100]
E_WITHHELD = [44.56, 44.56, 28.02, 60.78, 83.15, 32.76, 0, 10.89, 100, 100]
ALTERNATING = {"deep": "ʔeːw", "silly": "qʼeːlˀ", "break": "ntew", "ring": "nˀepsisiːl"}


def assert_fit(weights, objective, expected_weights, expected_objective):
    assert list(weights.values()) == pytest.approx(expected_weights, abs=0.01)
    assert objective == pytest.approx(expected_objective, abs=1e-4)


def listing(stems, vowels):
    return [("morpheme", "underlying")] + [(m, stems[m] + v) for m in stems for v in vowels]


def test_stage_one_gives_table_one(klamath):
    assert_fit(klamath.phonotactic_weights, klamath.phonotactic_objective, STAGE_1, 3.9727)


def test_concrete_forms_split_evenly():
    result = phonolearn.lexicon(VERBS, grammar=GRAMMAR, concrete=True)
    assert_fit(result.weights, result.objective, STAGE_1, 9.5179)
    shares = {entry.form: entry.probability for entry in result.lexicon["deep"]}
    assert shares == pytest.approx({"ʔ eː w": 0.5, "ʔ eː w i": 0.5}, abs=1e-3)
    assert {word.morphemes.split("-")[0] for word in result.wrong_words} == set(ALTERNATING)


def test_the_abstract_vowel_is_e(klamath):
    assert_fit(klamath.weights, klamath.objective, ALL_FORMS, 4.0346)
    assert klamath.converged
    assert not klamath.wrong_words
    for label, stem in ALTERNATING.items():
        assert best_forms(klamath)[label] == stem + "e"
        assert klamath.lexicon[label][0].kind == "abstract"


def test_with_e_withheld_the_search_leaves_the_concrete_optimum_for_lax_i():
    listed = listing(ALTERNATING, ["", "i", "ɪ"])
    result = phonolearn.lexicon(VERBS, grammar=GRAMMAR, underlying=listed)
    assert_fit(result.weights, result.objective, E_WITHHELD, 4.6950)
    assert best_forms(result)["deep"] == "ʔeːwɪ"


def test_a_tie_goes_to_the_more_concrete_form():
    listed = listing({"menstruate": "stupw", **ALTERNATING}, ["ɪ", "e", "i", ""])
    result = phonolearn.lexicon(VERBS, grammar=GRAMMAR, underlying=listed)
    assert result.lexicon["menstruate"] == [("s t u p w i", 1, "concrete")]
    assert result.objective == pytest.approx(4.0346, abs=1e-4)


def test_rivals_are_ranked_by_objective(klamath):
    [contest] = [one for one in klamath.alternations if one.segments == ["i", "∅"]]
    assert set(contest.morphemes) == set(ALTERNATING)
    assert [
        (rival.underlying, rival.kind, round(rival.objective, 2)) for rival in contest.rivals[:3]
    ] == [
        ("e", "abstract", 4.03),
        ("ɪ", "abstract", 4.70),
        (None, "concrete", 9.52),
    ]


def test_a_larger_lexicon_gives_the_optimum_of_the_listing_method():
    rows, truth = klamath_like(40, seed=5)
    ours = phonolearn.lexicon([("form", "morphemes"), *rows], grammar=GRAMMAR)
    listed = listing_maxlex.learn(rows)
    assert_fit(ours.weights, ours.objective, listed["weights"], listed["objective"])
    assert {label: ours.lexicon[label][0].form for label in truth} == truth


def test_reproduction_sets_our_figures_beside_the_published_ones():
    tables = phonolearn.reproduce("klamath").to_dict()["tables"]
    assert [round(table["objective"], 4) for table in tables] == [3.9727, 9.5179, 4.0346]
    for table in tables:
        assert table["weights"] == pytest.approx(table["published_weights"], abs=0.8)
    assert tables[2]["forms"] == {"ʔeːwe": 1}


def test_hiatus_with_the_indicative_keeps_the_abstract_vowel():
    folder = EXAMPLES / "klamath-hiatus"
    result = phonolearn.lexicon(folder / "verbs.tsv", grammar=folder / "grammar.toml")
    forms = best_forms(result)
    assert (forms["deep"], forms["menstruate"], forms["IND"]) == ("ʔeːwe", "stupwi", "a")
    assert not result.wrong_words


def generated(seed, first_vowels, later_vowels, vowel):
    """Stems that end in a consonant and [a], in `vowel`, or in `vowel` alternating with ∅."""
    rng, rows = random.Random(seed), []
    for number in range(24):
        stem = rng.choice("pksm") + first_vowels[number % len(first_vowels)] + rng.choice("pksm")
        stem += rng.choice(["", later_vowels[number % len(later_vowels)] + "l"])
        plain, before_cluster = [("a", "a"), (vowel, vowel), ("", vowel)][number % 3]
        rows += [f"{stem}{plain}-ta s{number}-A", f"{stem}{before_cluster}-tk s{number}-B"]
    return rows


def vowel_chosen(rows, grammar):
    result = phonolearn.lexicon(paradigms(*rows), grammar=grammar)
    assert not result.wrong_words
    [vowel] = {best_forms(result)[f"s{number}"][-1] for number in range(2, 24, 3)}
    return vowel


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("wider", "eɪ")
def test_of_two_abstract_vowels_the_one_licensed_in_more_positions_wins(wider, seed):
    """Both occur in first syllables, and one of them in affixes too (O'Hara §5.2)."""
    rows = generated(seed, "aieɪu", "aiu", "i")
    rows += [f"{rows[2 * n].split('-')[0]}-m{wider} s{n}-C" for n in range(0, 24, 3)]
    faithfulness = ["Ident[high]", "Ident[tense]", "Max(V)"]
    positional = [name + place for name in faithfulness for place in ("", "/σ1", "/affix")]
    grammar = {"constraints": [*positional, "*e", "*ɪ", "*Ctk#"], "gen": {"change": ["i ~ e ~ ɪ"]}}
    assert vowel_chosen(rows, grammar) == wider


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("contrastive", "expected"), [("e", "o"), ("ɪ", "ʊ")])
def test_a_vowel_that_never_surfaces_uses_the_feature_contrastive_elsewhere(
    contrastive, expected, seed
):
    """Neither o nor ʊ surfaces, but one of their front counterparts does (O'Hara §5.2)."""
    vowels = "aiu" + contrastive
    grammar = {
        "segments": "e ɪ o ʊ",
        "constraints": [
            "Ident[high]",
            "Ident[tense]",
            "Max(V)",
            "*e",
            "*ɪ",
            "*o",
            "*ʊ",
            "*Ctk#",
            "*#CC",
        ],
        "gen": {"change": ["i ~ e ~ ɪ", "u ~ o ~ ʊ"]},
    }
    assert vowel_chosen(generated(seed, vowels, "aiu", "u"), grammar) == expected
