import json
import unicodedata

import openpyxl
import pandas as pd
import pytest
from conftest import GRAMMAR, ROOT, VERBS, best_forms, paradigms

import phonolearn
from phonolearn import InputError, InputWarning
from phonolearn.formats.items import read_word_list
from phonolearn.formats.reader import Reader

TEXT = VERBS.read_text(encoding="utf-8")
DEVOICING = {"constraints": ["*[-son,+voice]#", "Ident[voice]"]}

SAVED = {
    "commas": (TEXT.replace("\t", ","), "utf-8-sig"),
    "semicolons and CRLF": (TEXT.replace("\t", ";").replace("\n", "\r\n"), "utf-8"),
    "Excel's Unicode text": (TEXT.replace("\n", "\r\n"), "utf-16"),
    "old Mac lines": (TEXT.replace("\n", "\r"), "utf-8"),
    "spaces": (TEXT.replace("\t", "    "), "utf-8"),
    "title and blank rows": ("Klamath, verbs; Barker\n\n" + TEXT.replace("\n", "\n\t\n"), "utf-8"),
    "capitals in the header": (TEXT.replace("form\tmorphemes", " Form \tMORPHEMES"), "utf-8"),
    "quoted": ('"' + TEXT.strip().replace("\t", '","').replace("\n", '"\n"') + '"', "utf-8"),
    "decomposed": (unicodedata.normalize("NFD", TEXT), "utf-8"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(way, write, klamath):
    result = phonolearn.lexicon(write("verbs.csv", *SAVED[way]), grammar=GRAMMAR)
    assert result.to_dict() == klamath.to_dict()


def test_typed_symbols_give_the_same_analysis_spelt_as_they_were_typed(write, klamath):
    typed = TEXT.replace("ː", ":").replace("ʼ", "'")
    with pytest.warns(InputWarning, match="apostrophe is read as an ejective"):
        result = phonolearn.lexicon(write("verbs.tsv", typed), grammar=GRAMMAR)
    assert result.weights == klamath.weights
    assert result.lexicon["silly"][0].form == "q' e: lˀ e"


def test_a_workbook_and_a_data_frame_read_the_same(tmp_path, klamath):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Verbs")
    for line in ["Klamath verbs", "", *TEXT.splitlines()]:
        sheet.append([None, *line.split("\t")])
    book.save(tmp_path / "verbs.xlsx")
    for source in (tmp_path / "verbs.xlsx", pd.read_csv(VERBS, sep="\t")):
        assert phonolearn.lexicon(source, grammar=GRAMMAR).to_dict() == klamath.to_dict()

    book.copy_worksheet(sheet)
    book.save(tmp_path / "verbs.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        phonolearn.lexicon(tmp_path / "verbs.xlsx", grammar=GRAMMAR)
    assert (
        phonolearn.lexicon(f"{tmp_path}/verbs.xlsx#Verbs", grammar=GRAMMAR).weights
        == klamath.weights
    )


@pytest.mark.parametrize(
    ("cells", "separator", "counts"),
    [
        ("1,5 2", ";", [1.5, 2]),
        ("1.234,5 2.000", ";", [1234.5, 2000]),
        ("1,234,567 2,000", "\t", [1234567, 2000]),
        ("0.125 1.250 1e3", "\t", [0.125, 1.25, 1000]),
    ],
)
def test_counts_read_with_either_decimal_mark(cells, separator, counts, write):
    text = "\n".join(f"form{separator}{cell}" for cell in ["count", *cells.split()])
    assert read_word_list(Reader(), write("t.csv", text), "", {}).counts() == counts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("form,morphemes\n", "a header but no data"),
        ("form,morphemes\nbat,x\nb3t,y", r'row 3, column "form": unknown symbol "3" in "b3t"'),
        ("form,morphemes\nba-t-a,x-PL", r"row 2.*has 3 parts"),
        ("form,morphemes\nbat,", r'row 2, column "morphemes": the cell is empty'),
        ("form,morphemes,count\nbat,x,-1", r'row 2, column "count": "-1" is not a count'),
        ("form,morphemes,count\nbat,x,nan", '"nan" is not a number'),
        ("form,morphemes,count\nbat,x,1,5", r"row 2.*past the last named column"),
        ("form;morphemes;count\nbat;x;1,234", "decimals or thousands"),
        ('form,morphemes\n"bat,x\nbad,y\n', "row 2: a quotation mark is not closed"),
        ('form,morphemes\nbat,"x\ny"', "row 2.*line break"),
        ("form,morphemes\nb?t,x", "lost symbol"),
        ("form,morphemes\n" + "ba" * 600 + ",x", "over 1,000 segments"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*columns not used")
def test_a_bad_table_is_refused_with_its_place(text, message, write):
    with pytest.raises(InputError, match=r"(?s)t\.csv.*" + message):
        phonolearn.lexicon(write("t.csv", text), grammar=DEVOICING)


def test_a_row_or_column_that_is_left_out_is_reported(write):
    table = write(
        "t.csv", "form,morphemes,count,note\nbat,x,1,rare\n,x-A,1\nbad-a,x-B,2\nbat-a,x-B,0"
    )
    with pytest.warns(InputWarning) as warnings:
        phonolearn.lexicon(table, grammar=DEVOICING)
    notes = [str(warning.message).split(": ", 1)[1] for warning in warnings]
    assert notes == [
        "columns not used: note.",
        "no form, so left out: row 3.",
        "a count of 0, so left out: row 5.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('constraints = [\n  "A = *[+vioce]",\n]', r"line 2, column 11: unknown feature"),
        ('constraints = ["*V", "*V"]', "two constraints are named"),
        ("constraints = [*V]", "not valid TOML"),
        ('[gen]\nconstraints = ["*V"]', r"line 2.*wrong \[heading\]"),
        ('constraints = ["*V"]\n[gen]\ninserts = ["a"]', 'line 3.*Did you mean "insert"'),
        ('constraints = ["*V"]\n[gen]\nmax_insertions = 9', "line 3.*<= 3"),
        ('constraints = ["*V"]\n[priors]\n"*W" = { mean = 1 }', "line 3.*no such constraint"),
        ('constraints = ["*V"]\n[priors]\n"*V" = { sd = 0 }', '"sd" has a value'),
        ('segments = "a 3"\nconstraints = ["*V"]', 'line 1: "3" is not a segment'),
        ("", "no constraints"),
    ],
)
def test_a_bad_grammar_is_refused_with_its_line(text, message, write):
    with pytest.raises(InputError, match=r"g\.toml.*" + message):
        phonolearn.lexicon(VERBS, grammar=write("g.toml", text))


def test_a_grammar_survives_a_word_processor(write, klamath):
    text = GRAMMAR.read_text(encoding="utf-8").replace('"', "”").replace("\n", "\r\n")
    assert (
        phonolearn.lexicon(VERBS, grammar=write("g.toml", text, "utf-16")).weights
        == klamath.weights
    )


def test_priors_go_by_family_and_then_by_name():
    priors = {"markedness": {"mean": 5, "sd": 2}, "B": {"variance": 9}}
    grammar = {"constraints": ["A = *d#", "B = *t#", "Ident[voice]"], "priors": priors}
    prior = phonolearn.lexicon(paradigms("bat x", "bad-a x-A"), grammar=grammar).model.prior
    assert (prior.mean.tolist(), prior.variance.tolist()) == ([5, 5, 0], [4, 9, 1250])


def test_a_constraint_that_nothing_can_violate_is_reported():
    grammar = {"constraints": [*DEVOICING["constraints"], "*[+nasal]#"]}
    with pytest.warns(InputWarning, match=r"Nothing can violate \*\[\+nasal\]#"):
        phonolearn.lexicon(paradigms("bat x", "bad-a x-A"), grammar=grammar)


def test_dots_that_contradict_the_grammars_syllables_are_refused():
    rows, grammar = paradigms("pab.ra x", "pap y"), {"constraints": ["*C.", "Max(C)"]}
    with pytest.raises(InputError, match=r"divides \"pab.ra\" as pa.bra"):
        phonolearn.lexicon(rows, grammar=grammar)
    assert best_forms(phonolearn.lexicon(rows, grammar=grammar | {"onsets": ["C"]}))["x"] == "pabra"


def test_a_saved_model_with_its_own_chart_predicts_as_the_result_did(tmp_path):
    chart = [["", "son", "voice"], ["AA", "+", "+"], ["T", "-", "-"], ["D", "-", "+"]]
    rows = {"form": ["T AA T", "T AA D - AA"], "morphemes": ["x", "x-PL"]}
    with pytest.warns(InputWarning, match="syllabic"):
        result = phonolearn.lexicon(rows, grammar=DEVOICING, features=chart)
    result.save(tmp_path / "model.json")
    assert best_forms(result)["x"] == "TAAD"
    for items in (rows, ["D AA D", "DAAT"]):
        saved = phonolearn.predict(tmp_path / "model.json", items)
        assert saved.to_dict() == result.predict(items).to_dict()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "not a saved model"),
        ({"version": 99}, "Upgrade phonolearn"),
        ({"weights": {}}, "damaged"),
        ({"segments": {"a": "+"}}, "damaged"),
        ({"lexicon": {"x": {"stem": True, "forms": []}}}, "damaged"),
    ],
)
def test_a_damaged_model_is_refused(change, message, klamath, tmp_path):
    path = tmp_path / "model.json"
    klamath.save(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(InputError, match=message):
        phonolearn.predict(path, ["wen"])


def test_a_column_of_remarks_is_not_a_cell_of_the_paradigm():
    rows = [["gloss", "SG", "PL", "Notes"], ["a", "tap", "tapi", "rare"], ["b", "kat", "kati", ""]]
    with pytest.warns(phonolearn.InputWarning, match="Notes .remarks"):
        words = phonolearn.inspect(data=rows).words
    assert [word.word for word in words] == ["tap", "tapi", "kat", "kati"]


def test_a_title_above_counted_words_is_not_a_word(write):
    with pytest.warns(phonolearn.InputWarning, match="title: onsets"):
        words = phonolearn.inspect(data=write("w.txt", "onsets\nta\t3\npa\t1\nka\t2\n")).words
    assert len(words) == 3


def test_a_count_that_may_have_thousands_is_refused(write):
    with pytest.raises(phonolearn.InputError, match=r"row 1.*decimals or thousands"):
        phonolearn.phonotactics(write("w.txt", "ta\t1.204\npa\t2\n"))


def test_models_in_format_version_1_still_open():
    folder = ROOT / "tests/models"
    [word] = phonolearn.predict(folder / "lexicon-1.json", {"morphemes": ["bath-PL"]}).items
    assert word.outputs[0].form == "b a d i"
    ata = phonolearn.predict(folder / "fit-1.json", ROOT / "examples/tableaux/codas.txt").items[-1]
    assert [one.probability for one in ata.outputs] == pytest.approx([0.6, 0.25, 0.15], abs=1e-3)
