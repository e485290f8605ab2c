import csv
import unicodedata
from itertools import product

import pytest

import phonolearn
from phonolearn import InputError, InputWarning
from phonolearn.formats.charts import read_chart
from phonolearn.formats.reader import Reader
from phonolearn.phonology import ipa
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling, infer_spelling

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")


def segments(form, others=()):
    spelling = infer_spelling([form, *others], {})
    return [spelling.identify(symbol) for morph in spelling.read(form).morphs for symbol in morph]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("ga:t", "ɡ aː t"),
        ("/kʰã/", "kʰ ã"),
        (unicodedata.normalize("NFD", "çõé"), "ç õ é"),
        ("tʃadʒ", "t͡ʃ a d͡ʒ"),
        ("tʃ a dʒ", "t͡ʃ a d͡ʒ"),
        ("čašā", "t͡ʃ a ʃ aː"),
        ("ʦaʧ", "t͡s a t͡ʃ"),
        ("taq'", "t a qʼ"),
        ("'pata", "p ˈa t a"),
        ("pa.ˈtra", "p a t r ˈa"),
        ("ma⁵¹n", "m a˥˩ n"),
        ("kʷʰa", "kʰʷ a"),
    ],
)
def test_ways_of_typing_give_the_same_segments(typed, clean):
    assert segments(typed) == [ipa.canonical(symbol) for symbol in clean.split()]


def test_a_cluster_stays_two_segments_in_a_file_that_ties_its_affricates():
    assert segments("atʃa", others=["t͡sa"]) == ["a", "t", "ʃ", "a"]


@pytest.mark.parametrize("form", ["ʔ3ːwa", "kAt", "ːa", "pˈ", "a*"])
def test_a_symbol_is_never_dropped(form):
    with pytest.raises(InputError, match=r"unknown symbol|no vowel to carry"):
        segments(form)


@pytest.mark.parametrize(
    ("symbol", "features"),
    [
        ("kʼ", "+constricted -voice +dorsal"),
        ("l̥", "-voice +lateral"),
        ("ɪː", "+high -ATR +long"),
        ("n̩", "+syllabic +nasal"),
        ("ɓ", "+voice +implosive +labial"),
        ("ɟ", "+voice +dorsal -continuant"),
        ("ɡ͡b", "+labial +dorsal +voice"),
        ("ⁿd", "+prenasal -sonorant"),
        ("à", "+lowtone -hightone"),
    ],
)
def test_built_in_features(symbol, features):
    inventory = build_inventory(Spelling(), [symbol])
    for feature in features.split():
        assert inventory.values[0, inventory.column(feature[1:])] == int(feature[0] + "1")


def test_segments_with_the_same_features_are_reported():
    with pytest.warns(InputWarning, match="same features"):
        phonolearn.inspect("u", "uʷ")


def test_common_letters_and_diacritics_all_differ():
    marks = ["", "ː", "ʰ", "ʼ", "ʲ"]
    symbols = [*map("".join, product("pbtdkɡqmnŋlrfvszʃʒxɣ", marks)), *"iyɨʉɯuɪʏʊeøɘɵɤoəɛœɜʌɔæɐaɑɒ"]
    inventory = build_inventory(Spelling(), symbols)
    assert len({row.tobytes() for row in inventory.values}) == len(symbols)


def test_a_chart_replaces_the_built_in_features_and_may_use_any_symbols():
    chart = read_chart(
        Reader(), [["", "syl", "voice"], ["AA", "+", "+"], ["S", "-", "-"], ["SH", "-", "0"]]
    )
    spelling = infer_spelling(["SHAAS"], chart)
    assert spelling.read("SHAAS").morphs == (("SH", "AA", "S"),)
    inventory = build_inventory(spelling, ["SH", "AA", "S"])
    assert inventory.values[inventory.find("SH")].tolist() == [-1, 0]


def test_a_short_chart_amends_the_built_in_features():
    chart = read_chart(Reader(), [["segment", "sonorant"], ["v", "+"]])
    inventory = build_inventory(Spelling(chart), ["v", "f", "a"])
    assert inventory.spell(inventory.plus("sonorant").nonzero()[0]) == "a v"
    assert inventory.plus("labial")[inventory.find("v")]


def test_a_chart_may_be_laid_out_in_any_way():
    down = [["", "voice", "nasal"], ["p", "-", "-"], ["m", "+", "+"], ["b", "+", "-"]]
    assert read_chart(Reader(), zip(*down, strict=True)) == read_chart(Reader(), down)
    framed = [["", "name", "nasal", "Segment", "voice"]]
    framed += [[i, "a stop", nasal, s, voice] for i, (s, voice, nasal) in enumerate(down[1:])]
    assert read_chart(Reader(), framed) == read_chart(Reader(), down)


@pytest.mark.filterwarnings("error:.*same features")
def test_every_shared_paradigm_reads_whole_into_distinct_segments(shared):
    tables = 0
    for path in (shared / "data/paradigms").glob("*/*.tsv"):
        with path.open(encoding="utf-8") as file:
            forms = [row["form"] for row in csv.DictReader(file, delimiter="\t") if "form" in row]
        if forms:
            tables += 1
            spelling = infer_spelling(forms, {})
            read = [sum(spelling.read(form).morphs, ()) for form in forms]
            assert read == [tuple(form.split()) for form in forms]
            build_inventory(spelling, sorted({symbol for form in read for symbol in form}))
    assert tables == 39
