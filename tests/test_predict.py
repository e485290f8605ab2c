import json
import math
from itertools import product

import pytest
from conftest import EXAMPLES, paradigms

import phonolearn
from phonolearn import InputError, InputWarning

NOUNS = EXAMPLES / "problem-set/nouns.csv"
DEVOICING = {"constraints": ["*[-son,+voice]#", "Ident[voice]"], "gen": {"change": ["t ~ d"]}}


@pytest.fixture(scope="module")
def nouns():
    return phonolearn.lexicon(NOUNS)


def chances(model, items):
    found = phonolearn.predict(model, items).items
    return {(item.morphemes, form): p for item in found for form, p in item.outputs if p > 0.005}


def test_a_new_stem_may_be_a_composite_of_all_its_words():
    # Each suffix protects one vowel of three, and the others reduce.
    suffixes = {"l": 0, "m": 1, "r": 2}
    unprotected = [
        f"*{{a,i,u}}{'CV' * i}C{s}" for s in suffixes for i in range(3) if i != suffixes[s]
    ]
    faithful = ["Ident[high]", "Ident[low]"]
    grammar = {"constraints": unprotected + faithful, "gen": {"change": ["V -> ə"]}}

    def words(stem, label):
        for suffix, kept in zip("lmr", (5, 3, 1), strict=True):
            form = "".join("ə" if c in "aiu" and i != kept else c for i, c in enumerate(stem))
            yield form, suffix, f"{label}-{suffix.upper()}"

    stems = ["patikus", "tukapit", "kisutap", "sapukik"]
    rows = [f"{a}-{b} {c}" for i, stem in enumerate(stems) for a, b, c in words(stem, f"s{i}")]
    model = phonolearn.lexicon(paradigms(*rows), grammar=grammar)
    assert not model.wrong_words
    for stem in ("patikus", "kupisat"):
        wug = [{"morphemes": c, "form": a + b} for a, b, c in words(stem, "wug")]
        items = phonolearn.predict(model, wug).items
        assert items[0].inferred["wug"][0].form.replace(" ", "") == stem
        assert all(item.observed.probability > 0.9 for item in items)


def test_rows_that_cannot_be_answered_are_marked_and_the_rest_answered(nouns):
    rows = [["go", "ɡo"], ["oak-plural", ""], ["go-plural", "venter"], ["oaks-plural", ""]]
    with pytest.warns(InputWarning, match='no one form of "go"|no morpheme "oaks"'):
        result = phonolearn.predict(nouns, [["morphemes", "form"], *rows])
    go, oak, went, slip = result.to_dict()["items"]
    assert go["outputs"] and went["outputs"] and slip["outputs"] == []
    assert 'no one form of "go"' in went["problem"] and 'no morpheme "oaks"' in slip["problem"]
    assert oak["outputs"][0]["form"] == "d u b a r" and "problem" not in oak
    assert "no one form" in result.to_text()
    marked = {row["morphemes"] for row in result.records()["items"] if "problem" in row}
    assert marked == {"go", "go-plural", "oaks-plural"}
    with pytest.raises(InputError, match='no morpheme "oaks"'):
        phonolearn.predict(nouns, [{"morphemes": "oaks-plural"}])


def test_a_saved_grammar_leaves_the_same_forms_open_and_predicts_the_same(nouns, tmp_path):
    nouns.save_grammar(tmp_path / "grammar.toml")
    again = phonolearn.lexicon(NOUNS, grammar=tmp_path / "grammar.toml")
    assert again.undetermined == nouns.undetermined != {}
    assert chances(again, NOUNS) == pytest.approx(chances(nouns, NOUNS), abs=0.002)
    assert "leave open" in again.to_text()


def test_listed_and_concrete_forms_are_not_opened():
    rows = paradigms("bat bath", "bad-a bath-PL", "sut soup", "sut-a soup-PL", "bat raft")
    assert phonolearn.lexicon(rows, grammar=DEVOICING).undetermined.keys() == {"raft"}
    listed = [["morpheme", "underlying"], ["raft", "bat"]]
    assert not phonolearn.lexicon(rows, grammar=DEVOICING, underlying=listed).undetermined
    assert not phonolearn.lexicon(rows, grammar=DEVOICING, concrete=True).undetermined


def test_tableaux_get_observed_rates_and_the_fit(run, tmp_path):
    for name, counts in [("old", (3, 1)), ("new", (5, 5))]:
        lines = ["\t\t\tC", "\t\t\tC", f"pa\tpa\t{counts[0]}\t", f"\tba\t{counts[1]}\t1"]
        (tmp_path / f"{name}.txt").write_text("\n".join(lines) + "\n")
    phonolearn.fit(tmp_path / "old.txt", sd=1e4).save(tmp_path / "m.json")
    command = "predict", tmp_path / "m.json", tmp_path / "new.txt"
    fit = json.loads(run(*command, "--json")[1])["fit"]
    assert fit["log_likelihood"] == pytest.approx(5 * math.log(0.75 * 0.25), abs=1e-3)
    assert (fit["tokens"], fit["misplaced"]) == pytest.approx((10, 0.25), abs=1e-3)
    text = run(*command, "--plot", tmp_path / "p.png")[1]
    assert "pa ba 0.500 0.250" in " ".join(text.split()) and "misplaced: 25.0%" in text
    assert (tmp_path / "p.png").exists()


def test_inflected_words_get_observed_rates_and_the_fit(nouns):
    rows = [["raft-plural", "plotar", 1], ["raft-plural", "plodar", 7]]
    rows += [["raft-plural", "plodar", 2], ["oak", "", ""]]
    result = phonolearn.predict(nouns, [["morphemes", "form", "count"], *rows])
    t, d = (dict(result.items[0].outputs)[f"p l o {c} a r"] for c in "td")
    assert [item.observed.share for item in result.items[:3]] == [0.1, 0.9, 0.9]
    assert result.fit.log_likelihood == pytest.approx(math.log(t) + 9 * math.log(d))
    assert result.fit.misplaced == pytest.approx(0.9 - d)
    [points] = result.figure().axes[0].collections
    assert points.get_offsets().tolist() == [[0.1, round(t, 3)], [0.9, round(d, 3)]]
    assert result.records()["items"][0]["observed"] == 0.1


def test_an_impossible_form_has_no_likelihood_and_is_misplaced(nouns):
    result = phonolearn.predict(nouns, [["morphemes", "form"], ["oak", "mir"], ["soup", "sup"]])
    fit = json.loads(json.dumps(result.to_dict(), allow_nan=False))["fit"]
    assert (fit["log_likelihood"], fit["impossible"]) == (None, 1)
    assert fit["misplaced"] == pytest.approx(0.5, abs=0.01)


def test_a_saved_grammar_keeps_exceptions_and_counts_cells_once(tmp_path):
    rows = [["form", "morphemes", "count"], ["ɡo", "go", 90], ["mentilua", "go-PL", 40]]
    rows += [["mentiluom", "go-INS", 2]]
    for i, stem in enumerate(map("".join, product("dlmk", "au", "bdɡptk"))):
        bare = stem[:-1] + stem[-1].translate(str.maketrans("bdɡ", "ptk"))
        rows += [[bare, f"s{i}", 50 * i + 1], [stem + "a", f"s{i}-PL", 3]]
        rows += [[stem + "om", f"s{i}-INS", 1]]
    rows += [["plot", "raft", 5]]
    first = phonolearn.lexicon(rows)
    first.save_grammar(tmp_path / "first.toml")
    second = phonolearn.lexicon(rows, grammar=tmp_path / "first.toml")
    assert first.exceptions and second.exceptions
    assert second.weights == pytest.approx(first.weights, abs=0.2)
    items = [{"morphemes": m} for m in ("go", "go-PL", "raft-PL", "s0", "s5-INS")]
    assert chances(second, items) == pytest.approx(chances(first, items), abs=0.01)
    second.save_grammar(tmp_path / "second.toml")
    assert (tmp_path / "second.toml").read_bytes() == (tmp_path / "first.toml").read_bytes()


def test_a_grammars_affixes_give_way_where_they_do_not_fit():
    rows = paradigms("bat bath", "badi bath-PL", "sut soup", "suti soup-PL", "sat a", "sati a-PL")
    grammar = DEVOICING | {"lexicon": {"exceptions": True, "affixes": {"PL": "u s", "X": "q"}}}
    result = phonolearn.lexicon(rows, grammar=grammar)
    assert (result.lexicon["PL"][0].form, result.exceptions) == ("i", [])


def test_bad_rows_of_every_column_are_told_together_or_skipped(nouns):
    rows = [
        ["morphemes", "form", "underlying", "count"],
        ["new", "ba$", "", "1"],
        ["new-PL", "", "a-b-i", ""],
        ["other", "bat", "", "-2"],
        ["last-PL", "", "bid-i", ""],
    ]
    with pytest.raises(InputError, match=r"(?s)row 2.*row 3.*row 4"):
        nouns.predict(rows)
    with pytest.warns(InputWarning, match="skipped: row 2, 3, 4"):
        [item] = nouns.predict(rows, skip_bad_rows=True).items
    assert (item.morphemes, item.outputs[0].form) == ("last-PL", "b i d i")
