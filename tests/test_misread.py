"""The shared files that are easily misread, each with the result that its index gives."""

import json

import pytest

import phonolearn

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
DEVOICING = {"constraints": ["*[-son,+voice]#", "Ident[voice]"]}


@pytest.fixture
def folder(shared, monkeypatch):
    monkeypatch.chdir(shared / "data/misread")


@pytest.mark.parametrize(
    "name",
    [
        "second_header",
        "ur_column",
        "gender_column",
        "repeated_header",
        "footnote",
        "word_heading",
        "numbered",
        "transposed",
    ],
)
def test_a_table_gives_the_clean_ones_analysis(name, folder):
    own, clean = (phonolearn.lexicon(f"{one}.tsv", grammar=DEVOICING) for one in (name, "clean"))
    assert own.to_dict() == clean.to_dict()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *[("no_header.tsv", 27), ("gap_none.tsv", 26), ("gap_star.tsv", 26), ("unimorph.tsv", 9)],
        *[("variants_or.tsv", 28), ("variants_bracketed.tsv", 28), ("tone_digits.tsv", 27)],
        *[("paralex.csv", 4), ("defective.csv", 5), ("wikipron.tsv", 4), ("cmudict.dict", 3)],
        *[("spelling_and_ipa.tsv", 5), ("cldf.csv", 3), ("numeric_count.xlsx", 2)],
    ],
)
def test_a_table_has_so_many_words(name, words, folder):
    assert len(phonolearn.inspect(data=name).words) == words


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("tableau_frequency.tsv", {"Max": 2.19}),
        ("id_column.csv", {"A": 3.30}),
        ("negative_marks.txt", {"*Coda": 0.83, "Max": 0, "Dep": 1.84}),
        ("lexeme_column.tsv", {"Max": 2.20}),
        ("working_columns.tsv", {"NoCoda": 1.10}),
    ],
)
def test_tableaux_give_their_weights(name, weights, folder):
    found = phonolearn.fit(name).weights
    if name == "working_columns.tsv":
        found["NoCoda"] -= found.pop("Max")
    assert {name: found[name] for name in weights} == pytest.approx(weights, abs=0.01)


def test_a_repeated_candidate_does_not_split_its_tableau(folder):
    [(_, outputs)] = phonolearn.fit("repeated_candidate.tsv").predictions
    assert [one.probability for one in outputs[:2]] == pytest.approx([0.75, 0.25], abs=0.01)


def test_charts_give_their_values(folder, run):
    arguments = ["p a d", "--constraint", "*[-voice]", "--features", "chart_one_zero.csv"]
    [word] = json.loads(run("inspect", *arguments, "--json")[1])["words"]
    assert word["violations"] == {"*[-voice]": 1}
    for name, segments in [("chart_transposed", 6), ("chart_universal", 4)]:
        result = phonolearn.phonotactics(f"{name}_words.txt", features=f"{name}.csv")
        assert len(result.model.inventory) == segments
