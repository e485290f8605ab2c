"""`typology` as its users meet it, against others' counts and lists of languages."""

import csv
import json
from collections import Counter
from itertools import product

import pytest
from conftest import EXAMPLES
from test_rank import SYLLABLES, table

from phonolearn import CancelledError, InputError, Monitor, typology
from phonolearn.ranking import factorial

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")


@pytest.mark.parametrize(
    ("name", "ranked", "weighted"),
    [
        ("otsoft/TinyIllustrativeFile", 4, None),
        ("otsoft/IlokanoHiatusResolution", 12, None),
        ("cv", 12, 23),
        ("nGX", 12, 60),
        ("tesar_sl", 24, 40),
        ("gordon_2to8_mainL", 79, 18_547),
        ("gordon_2to8_mainR", 79, None),
        ("gordon_2to8", 302, 39_516),
        ("ts62", 4_013, None),
    ],
)
def test_the_languages_are_those_that_others_found(shared, name, ranked, weighted):
    path = shared / f"data/typology/{name}.txt"
    result = typology(path)
    assert len(result.languages) == ranked
    if name == "ts62":
        assert result.overtly_distinct == 2_830
    if (listed := path.with_suffix(".languages.tsv")).exists():
        with listed.open(encoding="utf-8") as file:
            _, *rows = csv.reader(file, delimiter="\t")
        theirs = Counter((int(n), *(frozenset(c.split("~")) for c in own)) for n, *own in rows)
        assert Counter((o.rankings, *map(frozenset, o.outputs)) for o in result.languages) == theirs
    if weighted:
        result = typology(path, framework="hg")
        assert (len(result.languages), result.ranked) == (weighted, ranked)


@pytest.mark.parametrize(("framework", "count"), [("ot", 152), ("hg", 36_846)])
def test_gordons_two_systems_have_so_many_languages_together(shared, framework, count):
    paths = (shared / f"data/typology/gordon_2to8_main{side}.txt" for side in "LR")
    found = (typology(path, framework=framework).languages for path in paths)
    assert len({str(own.outputs) for languages in found for own in languages}) == count


def test_the_command_prints_the_fixed_keys(run):
    languages = json.loads(run("typology", SYLLABLES, "--json")[1])["languages"]
    assert sum(own["rankings"] for own in languages) == 120
    assert [["pa.ti"], ["ʔa.ta"], ["ʔa.ki"]] in [own["outputs"] for own in languages]


def test_the_t_order_has_just_the_implications_that_hold():
    result = typology(SYLLABLES)
    languages = [
        {
            (word, form)
            for word, forms in zip(result.inputs, own.outputs, strict=True)
            for form in forms
        }
        for own in result.languages
    ]
    for one, other in product(result.winners, repeat=2):
        holds = one != other and all(other[:2] in own for own in languages if one[:2] in own)
        assert (other[:2] in one.implies) == holds


def test_equal_candidates_are_one_outcome_and_losers_are_explained():
    rows = ("i w 0 0 2", "i x 0 0 2", "i y 0 2 0", "i z 0 1 1", "i v 0 3 0")
    result = typology(table("A B", *rows))
    assert [own.outputs for own in result.languages] == [[["w", "x"]], [["y"]]]
    assert result.never_win == [("i", "z", None), ("i", "v", "y")]


@pytest.mark.parametrize("framework", ["ot", "hg"])
def test_constraints_that_decide_nothing_give_one_language(framework):
    result = typology(table("A B", "i x 0 1 1", "j y 0 0 0", "j z 0 0 0"), framework=framework)
    assert [(own.outputs, own.basis) for own in result.languages] == [([["x"], ["y", "z"]], [])]
    assert "any" in result.to_text()


def test_attested_languages_are_predicted_or_missed_in_any_layout():
    result = typology(SYLLABLES, attested=EXAMPLES / "ranking/languages.csv")
    verdicts = {own.name: own.predicted for own in result.attested}
    assert verdicts == {"as marked": True, "Coastal": True, "Highland": True, "Island": False}
    assert len(result.attested[-1].differences) == 1
    long = [["language", "input", "output"], ["Island", "ata", "ʔa.ta"], ["", "/ak/", "[ak]"]]
    turned = [["", "Island"], ["ata", "ʔa.ta"], ["ak", "ak"]]
    for layout in (long, turned):
        assert typology(SYLLABLES, attested=layout).attested[-1][:2] == ("Island", False)
    with pytest.raises(InputError, match='no output "akk"'):
        typology(SYLLABLES, attested=[["language", "ak"], ["Island", "akk"]])


def test_a_search_keeps_the_languages_numbers():
    every, found = typology(SYLLABLES), typology(SYLLABLES, where=["pat -> pa", "ata → ta"])
    expected = [own for own in every.languages if own.outputs[:2] == [["pa"], ["ta"]]]
    assert found.languages == expected != []
    assert found.count == len(every.languages)
    with pytest.raises(InputError, match='no input "pot"'):
        typology(SYLLABLES, where="pot -> pa")


def independent(choices):
    """Each input has two constraints of its own, so there are 2 ** choices languages."""
    names = [f"C{i}" for i in range(2 * choices)]
    rows = [
        [f"i{i // 2}", f"o{i}", 0, *(int(n == name) for n in names)] for i, name in enumerate(names)
    ]
    return [["input", "output", "frequency", *names], *rows]


@pytest.mark.parametrize("framework", ["ot", "hg"])
def test_a_typology_past_the_limit_is_refused(framework, monkeypatch):
    monkeypatch.setattr(factorial, "MAX_LANGUAGES", 32)
    assert typology(independent(5), framework=framework).count == 32
    with pytest.raises(InputError, match="over 32 languages"):
        typology(independent(6), framework=framework)


def test_a_long_typology_can_be_cancelled():
    monitor = Monitor(lambda line: "listing" in line and monitor.cancel())
    with pytest.raises(CancelledError):
        typology(independent(30), progress=monitor)


@pytest.mark.parametrize(("framework", "count"), [("ot", 12), ("hg", 23)])
def test_bare_inputs_and_five_named_constraints_give_the_syllable_typology(framework, count):
    inputs = ["".join(word) for size in range(1, 6) for word in product("CV", repeat=size)]
    constraints = ["Onset", "NoCoda", "Max", "Dep(V)", "Dep(C)"]
    grammar = {"constraints": constraints, "inviolable": ["*Complex", "*#C#"]}
    result = typology(inputs, grammar=grammar, framework=framework)
    assert (len(result.languages), result.ranked, result.rankings) == (count, 12, 120)
