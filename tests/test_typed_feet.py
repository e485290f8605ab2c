"""Feet that the user types in outputs: they name a candidate, and are never an optional part."""

import math

import pytest

import phonolearn

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

FREE = ["FtBin", "Parse", "Trochee", "Iambic", "AllFeetLeft", "AllFeetRight"]
RANKED = {"ranking": "FtBin >> Parse >> Trochee >> AllFeetLeft >> Iambic"}


def table(*outputs):
    return [["input", "output"], *(["pataka", output] for output in outputs)]


def basis(rows, **options):
    return set(map(str, phonolearn.rank(rows, grammar=FREE, **options).basis))


@pytest.mark.parametrize("stressed", ["ˈta", "'ta", "tá", "ta1"])
def test_one_stressing_needs_another_ranking_for_each_footing(stressed):
    options = {"digits": "stress"} if "1" in stressed else {}
    trochee, iamb = (
        basis(table(f), **options) for f in (f"pa({stressed}.ka)", f"(pa.{stressed})ka")
    )
    assert {"Trochee ≫ Iambic", "AllFeetRight ≫ AllFeetLeft"} <= trochee
    assert {"Iambic ≫ Trochee", "AllFeetLeft ≫ AllFeetRight"} <= iamb


def test_a_list_with_arrows_has_feet_too():
    assert basis(["pataka -> pa(ˈta.ka)"]) == basis(table("pa(ˈta.ka)"))
    assert phonolearn.rank(["pata -> (ˈpa.ta)"], grammar=FREE).consistent


def test_footings_of_one_form_are_counted_apart_in_a_fit():
    rows = [["input", "output", "frequency"], ["pata", "(ˈpa.ta)", 3], ["pata", "(ˈpa)ta", 1]]
    grammar = {"constraints": ["Parse"], "inviolable": ["Trochee", "AllFeetLeft"]}
    assert phonolearn.fit(rows, grammar=grammar).weights["Parse"] == pytest.approx(
        math.log(3), 1e-4
    )


def test_a_candidate_with_feet_has_its_own_row_beside_one_without():
    own = ["pataka -> (pa.ˈta)ka", "pataka -> paˈtaka"]
    result = phonolearn.tableau(["pataka"], grammar=RANKED, candidate=own, rows="mine")
    marks = {row.form: row.violations for row in result.tableaux[0].candidates}
    assert list(marks) == ["(ˈpa.ta)ka", "pa(ˈta.ka)", "(pa.ˈta)ka"]
    assert [own["Trochee"] for own in marks.values()] == [0, 0, 1]


@pytest.mark.parametrize(
    ("outputs", "told"),
    [
        (["pa(ˈta.ka)", "ˈpataka"], "row 3.*has no feet"),
        (["(ˈpa.ta.ka)"], "row 2.*is not a foot"),
        (["(ˈpa.ta)ˌka"], "row 2.*outside its feet"),
        (["(ˈpa.ta)ki"], "row 2.*GEN lacks a → i"),
    ],
)
def test_feet_that_cannot_be_used_are_explained(outputs, told):
    with pytest.raises(phonolearn.InputError, match=told):
        phonolearn.rank(table(*outputs), grammar=FREE)


def test_where_feet_have_no_place_they_are_left_out_with_a_note():
    with pytest.warns(phonolearn.InputWarning, match="since the grammar has none"):
        result = phonolearn.tableau(
            table("(ˈpa.ta)ka"), grammar={"ranking": "MainInitial, *Secondary"}
        )
    assert "Every observed output wins." in result.to_text()
    with pytest.warns(phonolearn.InputWarning, match="read as feet, and left out, in row 2, 3"):
        result = phonolearn.phonemes(["form", "(ˈpa.ta)ka", "(ˈki.mi)(ˌna.pu)", "ˈtaki(n)"])
    forms = [word.form.replace(" ", "") for word in result.words]
    assert forms == ["ˈpataka", "ˈkimiˌnapu", "ˈtaki", "ˈtakin"]


@pytest.mark.parametrize("syllable", ["σ", "L", "CV"])
def test_schematic_words_are_ranked_as_real_ones_and_their_grammar_is_saved(syllable, tmp_path):
    word, output = 3 * syllable, f"[{syllable}(ˈ{syllable}{syllable})]"
    result = phonolearn.rank([["input", "output"], [word, output]], grammar=FREE)
    assert set(map(str, result.basis)) == basis(table("pa(ˈta.ka)"))
    result.save_grammar(tmp_path / "grammar.toml")
    [[winner]] = phonolearn.tableau([word], grammar=tmp_path / "grammar.toml", feet=True).winners
    assert winner.replace(".", "") == output[1:-1]


def test_a_schematic_heavy_syllable_draws_the_stress():
    result = phonolearn.tableau(["LHL"], grammar={"ranking": "WSP, *Secondary >> MainInitial"})
    assert result.winners == [["L ˈH L"]]


def test_a_fit_to_feet_is_not_compared_with_one_to_stresses_alone():
    with pytest.raises(phonolearn.InputError, match="only one of the grammars"):
        phonolearn.fit(
            table("(ˈpa.ta)ka"), grammar=FREE, compare=[{"constraints": ["MainInitial"]}]
        )
