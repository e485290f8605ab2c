"""`lexicon` stores no stress that is predictable, and stores what is not."""

import random
import re

import pytest
from conftest import best_forms
from stressed_paradigms import paradigms, stressed, tried

import phonolearn

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
HEADER = ["form", "morphemes"]


def stored(result):
    return {label for label, form in best_forms(result).items() if re.search("[ˈˌ]", form)}


def names(result):
    return [one.name for one in result.processes]


def test_pintupi_has_trochees_from_the_left_and_stresses_new_stems(shared, tmp_path):
    result = phonolearn.lexicon(shared / "data/classroom/pintupi.csv")
    [stress] = result.processes
    assert stress.meaning.startswith("Trochees from the left; main stress on the first.")
    assert (stored(result), result.exceptions, result.wrong_words) == (set(), [], [])
    result.save(tmp_path / "model.json")
    items = [HEADER, ["ˈtakulu", "wug-nom"], ["", "wug-loc"], ["", "wug-our"]]
    found = phonolearn.predict(tmp_path / "model.json", items).items[1:]
    assert [one.outputs[0].form.replace(" ", "") for one in found] == [
        "ˈtakuˌluŋka",
        "ˈtakuˌlulampa",
    ]


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("devoicing", ["final devoicing", "stress assignment"]),
        ("weight", ["stress assignment", "monosyllables are not marked"]),
        ("unheard feet", ["stress assignment", "secondary stress is not shown"]),
        ("schwa", ["stress assignment", "vowel reduction"]),
    ],
)
def test_stress_takes_its_place_among_the_processes(name, order, tmp_path):
    result, right = tried(name, known=10, new=4)
    assert (names(result), stored(result), result.exceptions, right) == (order, set(), [], 4)
    assert [word.steps[-1] or word.form for word in result.derivations] == [
        word.form for word in result.derivations
    ]
    result.report(tmp_path / "report.html")
    result.save(tmp_path / "model.json")
    rows = [HEADER, *paradigms(name, 10, 0)]
    items = phonolearn.predict(tmp_path / "model.json", rows).items
    assert min(one.observed.probability for one in items) > 0.95
    if name != "schwa":
        result.save_grammar(tmp_path / "grammar.toml")
        again = phonolearn.lexicon(rows, grammar=tmp_path / "grammar.toml")
        assert (names(again), best_forms(again)) == (order, best_forms(result))


def test_a_misplaced_stress_is_one_exception():
    rows = paradigms("unheard feet", 10, 0)
    typo = next(row for row in rows if row[1].endswith("ABL"))
    typo[0] = "ˈ" + typo[0].replace("ˈ", "")
    result = phonolearn.lexicon([HEADER, *rows])
    assert (result.exceptions, stored(result)) == ([typo[1]], set())


def test_lexical_stress_is_stored():
    rng, rows, accents = random.Random(0), [HEADER], {}
    for number in range(10):
        syllables = [rng.choice("ptkms") + rng.choice("aiu") for _ in range(3)]
        syllables.insert(rng.randrange(3), "ˈ")
        accents[f"stem{number}"] = stem = "".join(syllables)
        rows += [[stem + end, f"stem{number}-{end.upper()}"] for end in ("n", "ta", "mika")]
    result = phonolearn.lexicon(rows)
    assert not result.processes
    assert accents.items() <= best_forms(result).items()


def test_an_infix_moves_the_stress():
    stress, rows = stressed("garawa"), [HEADER]
    for stem in ("sulat", "basa", "tawag", "kanita", "lipadu", "pasok", "bilin", "takibo"):
        cells = {"BARE": stem, "AV": stem[0] + "um" + stem[1:], "PV": stem + "pina"}
        rows += [[stress(form), f"{stem}-{label}"] for label, form in cells.items()]
    result = phonolearn.lexicon(rows)
    assert (list(result.affixes), stored(result), result.exceptions) == (["AV"], set(), [])
    assert not result.wrong_words
