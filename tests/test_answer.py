import json
import random
import re

import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS, best_forms, paradigms

import phonolearn
from phonolearn.jobs.lexicon.answer.sentences import sentence
from phonolearn.notation.classes import members
from phonolearn.notation.parser import parse_constraint
from phonolearn.notation.phrases import Phraser
from phonolearn.notation.processes import parse_process
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

NOUNS = EXAMPLES / "problem-set/nouns.csv"
DEVOICING = "*[-sonorant,+voice]#"


@pytest.fixture(scope="module")
def nouns():
    return phonolearn.lexicon(NOUNS)


def notations(result):
    return {role.notation for role in result.constraints}


def names(result):
    return [process.name for process in result.processes]


def devoicing(stems, seed=0):
    """Return a language's rows, and its stems."""
    rng, lexicon = random.Random(seed), {}
    while len(lexicon) < stems:
        stem = "".join(map(rng.choice, ["ptkbdmnl", "aiu", "pbtdkɡszmn"]))
        lexicon[f"stem{len(lexicon)}"] = stem
    final = str.maketrans("bdɡz", "ptks")
    rows = [f"{stem[:-1]}{stem[-1].translate(final)} {label}" for label, stem in lexicon.items()]
    for suffix, gloss in [("a", "PL"), ("om", "INS")]:
        rows += [f"{stem}{suffix} {label}-{gloss}" for label, stem in lexicon.items()]
    return rows, lexicon


def best(predictions):
    return [item.outputs[0].form.replace(" ", "") for item in predictions.items]


def test_a_wide_table_alone_gives_morphemes_forms_and_named_constraints(nouns):
    forms = best_forms(nouns)
    assert [forms[stem] for stem in ("bath", "bat", "bread", "bottom")] == [
        "bad",
        "bat",
        "xleb",
        "niz",
    ]
    assert forms["plural"] in ("ar", "er")
    assert DEVOICING in notations(nouns)
    assert sorted(names(nouns)) == ["backness harmony", "final devoicing"]
    assert not (nouns.wrong_words or nouns.doubts or nouns.orderings)
    assert (len(nouns.model.strata), nouns.agreement) == (1, 1)


def test_a_tableau_shows_the_repairs_that_lose(nouns):
    [tableau] = [one for one in nouns.illustrations if "devoicing" in one.title]
    stem = tableau.input[0].replace(" ", "")
    forms = [one.form.replace(" ", "") for one in tableau.candidates]
    assert {stem, stem[:-1]} < set(forms[1:])
    assert any(form[:-1] == stem for form in forms)


def test_a_constraint_decides_just_the_words_that_it_changes(nouns):
    [role] = [role for role in nouns.constraints if role.notation == DEVOICING]
    decided = {one.morphemes for one in role.decides}
    assert decided - {"raft", "moment"} == {
        "bath",
        "oak",
        "horn",
        "eye",
        "trace",
        "bread",
        "snow",
        "bottom",
    }


def test_a_stem_seen_only_bare_is_left_open_with_the_cell_that_would_decide(nouns):
    assert nouns.undetermined.keys() == {"raft", "moment"}
    assert {entry.form for entry in nouns.lexicon["raft"]} == {"p l o t", "p l o d"}
    assert nouns.undetermined["raft"].morphemes in ("raft-plural", "raft-locative")
    [item] = phonolearn.predict(nouns, [{"morphemes": "raft-plural"}]).items
    shares = dict(item.outputs)
    assert min(shares["p l o t a r"], shares["p l o d a r"]) > 0.1


def test_predict_fills_the_gaps_of_the_wide_table(nouns):
    predictions = phonolearn.predict(nouns, NOUNS)
    filled = dict(
        zip((item.morphemes for item in predictions.items), best(predictions), strict=True)
    )
    assert (len(filled), filled["bottom-locative"], filled["world-plural"]) == (
        57,
        "nizøn",
        "mirer",
    )


def test_a_new_stem_is_inflected_from_one_of_its_words(nouns, tmp_path):
    nouns.save(tmp_path / "model.json")
    rows = [["wug-plural", "vuɡar"], ["wug", ""], ["blick", "blik"], ["blick-plural", ""]]
    items = phonolearn.predict(tmp_path / "model.json", [["morphemes", "form"], *rows]).items
    assert items[1].outputs[0].form == "v u k"
    assert {output.form for output in items[3].outputs[:2]} == {"b l i k e r", "b l i ɡ e r"}


def test_a_wug_test_works_with_a_written_grammar(klamath):
    rows = [["morphemes", "form"], ["wug-CA", "wuktʰa"], ["wug-PTCP", "wukitkʰ"]]
    [first, *_] = phonolearn.predict(klamath, rows).items[0].inferred["wug"]
    assert first.form == "w u k e"


def test_the_saved_grammar_reruns_to_the_same_stems(run, nouns, tmp_path):
    nouns.save_grammar(tmp_path / "grammar.toml")
    code, out, _ = run("lexicon", NOUNS, "--grammar", tmp_path / "grammar.toml", "--json")
    again = json.loads(out)
    assert (code, again["wrong_words"], again["weights"].keys()) == (0, [], nouns.weights.keys())
    assert again["lexicon"]["bread"][0]["form"] == "x l e b"


def test_shuffling_the_rows_changes_nothing():
    rows, _ = devoicing(12)
    shuffled = random.Random(1).sample(rows, len(rows))
    one, other = (phonolearn.lexicon(paradigms(*own)).to_dict() for own in (rows, shuffled))
    assert one == other


def test_the_side_of_an_affix_is_found():
    stems = ["tak", "milu", "sor", "bena", "kulim"]
    rows = [[f"s{i}", s, "ki" + s, s + "na", "ɡe" + s + "t"] for i, s in enumerate(stems)]
    result = phonolearn.lexicon([["gloss", "stem", "PL", "DAT", "PTCP"], *rows])
    assert best_forms(result).items() >= {"PL": "ki", "DAT": "na", "s1": "milu"}.items()
    assert "no processes" in result.to_text()
    items = [["morphemes", "form"], ["wug", "nuk"], ["wug-PL", ""], ["wug-PTCP", ""]]
    assert best(phonolearn.predict(result, items)) == ["nuk", "kinuk", "ɡenukt"]


@pytest.mark.parametrize("stems", [30, 400])
def test_exceptions_are_listed_and_the_grammar_stays_general(stems):
    rows, lexicon = devoicing(stems)
    rows += ["klub club", "kluba club-PL", "klubom club-INS"]
    rows += ["mal man", "ludi man-PL", "malom man-INS"]
    result = phonolearn.lexicon(paradigms(*rows))
    assert best_forms(result).items() >= lexicon.items()
    assert (result.exceptions, names(result)) == (["club", "man-PL"], ["final devoicing"])
    items = [{"morphemes": "club"}, {"morphemes": "man-PL"}]
    assert best(phonolearn.predict(result, items)) == ["klub", "ludi"]


def test_rates_of_variation_are_matched():
    _, lexicon = devoicing(20)
    rows = [f"{stem}a {label}-PL 4" for label, stem in lexicon.items()]
    for label, stem in lexicon.items():
        devoiced = stem[:-1] + stem[-1].translate(str.maketrans("bdɡz", "ptks"))
        rows += [f"{stem} {label} 1", f"{devoiced} {label} 3"]
    result = phonolearn.lexicon(paradigms(*rows))
    items = [["morphemes", "form"], ["wug-PL", "nuda"], ["wug", ""]]
    outputs = dict(phonolearn.predict(result, items).items[1].outputs)
    assert outputs["n u t"] == pytest.approx(0.75, abs=0.02)


def test_a_rate_that_depends_on_the_vowel_is_matched_by_a_further_constraint():
    rng, rows, rates = random.Random(0), [], {"a": 9, "i": 2, "u": 9}
    for number in range(150):
        stem = "".join(map(rng.choice, ["ptkmnl", "aiu", "ptkmnl", "aiu", "nsl"])) + "t"
        rows += [f"{stem}a s{number}-PL 10", f"{stem[:-1]} s{number} {rates[stem[3]]}"]
        rows.append(f"{stem} s{number} {10 - rates[stem[3]]}")
    result = phonolearn.lexicon(paradigms(*rows))
    items = [{"morphemes": "wug", "underlying": stem} for stem in ("pamist", "pimast")]
    shares = [dict(one.outputs) for one in phonolearn.predict(result, items).items]
    assert [shares[0]["p a m i s"], shares[1]["p i m a s"]] == pytest.approx([0.2, 0.9], abs=0.05)


def test_a_partial_grammar_is_kept_and_completed():
    mine = {"constraints": ["Mine = *([-son,+voice].)#", "Idle = *[+nasal]...[+lateral]ɡ"]}
    result = phonolearn.lexicon(paradigms(*devoicing(15)[0]), grammar=mine, complete=True)
    assert {"Mine", "Idle", "Ident[voice]"} <= result.weights.keys()
    assert DEVOICING not in notations(result)
    assert result.weights["Mine"] > result.weights["Ident[voice]"] > 3
    assert not result.wrong_words


def test_klamath_without_hyphens_gives_the_same_lexicon(klamath):
    rows = [line.split("\t") for line in VERBS.read_text(encoding="utf-8").splitlines()]
    bare = phonolearn.lexicon(
        [[form.replace("-", ""), *rest] for form, *rest in rows], grammar=GRAMMAR
    )
    assert bare.lexicon == klamath.lexicon


def interacting(first, second, seed=0):
    """Return a table for two rules, which are applied here by regular expressions."""
    rng, rows, stems = random.Random(seed), [], {}
    while len(stems) < 40:
        stem = "".join(map(rng.choice, ["ptkmnl", "aiue", "pmnls", "aiuo", "ptkbdɡmnltd"]))
        stems[stem] = f"stem{len(stems)}" if stem not in stems else stems[stem]
    for stem, label in stems.items():
        for suffix, gloss in [("", ""), ("i", "-PL"), ("om", "-INS"), ("ia", "-DAT")]:
            rows.append(f"{re.sub(*second, re.sub(*first, stem + suffix))} {label}{gloss}")
    return paradigms(*rows), {label: stem for stem, label in stems.items()}


RAISING, DEVOICE = ("o(?=[bdɡl]$)", "u"), ("[bdɡ]$", lambda m: "ptk"["bdɡ".index(m[0])])
APOCOPE, PALATAL = ("i$", ""), ("k(?=i)", "t͡ʃ")


@pytest.mark.parametrize(
    ("first", "second", "kind", "strata"),
    [
        (RAISING, DEVOICE, "counterbleeding", 2),
        (DEVOICE, APOCOPE, "counterfeeding", None),
        (PALATAL, APOCOPE, "counterbleeding", 2),
    ],
)
def test_an_opaque_order_is_named_and_proved_by_a_word(first, second, kind, strata):
    table, stems = interacting(first, second)
    result = phonolearn.lexicon(table, underlying=[["morpheme", "underlying"], ["PL", "i"]])
    [ordering] = result.orderings
    word = "".join(ordering.example.underlying).replace(" ", "")
    assert ordering.kind == kind
    assert ordering.otherwise.replace(" ", "") == re.sub(*first, re.sub(*second, word))
    assert ordering.example.form.replace(" ", "") == re.sub(*second, re.sub(*first, word))
    assert best_forms(result).items() >= stems.items()
    assert strata in (None, len(result.model.strata))


def test_random_words_get_no_good_analysis():
    rng = random.Random(0)
    words = ("".join(map(rng.choice, ["ptkmnls", "aiueo"] * 2)) for _ in range(24))
    rows = [f"{word} stem{i // 3}-C{i % 3}" for i, word in enumerate(words)]
    result = phonolearn.lexicon(paradigms(*rows))
    assert "No good analysis was found" in result.to_text()
    assert result.hidden_words.right == 0


def test_the_result_does_not_depend_on_the_cores():
    table, _ = interacting(RAISING, DEVOICE)
    one, other = (phonolearn.lexicon(table, jobs=jobs, seed=3).to_dict() for jobs in (1, 2))
    assert one == other


def test_a_given_process_is_kept_and_the_rest_is_found():
    table, stems = interacting(RAISING, DEVOICE)
    result = phonolearn.lexicon(table, process=["[-son,-cont] > [-voice] / _ #"])
    assert names(result) == ["raising", "final devoicing"]
    assert result.processes[1].notation == "[-son,-cont] -> [-voice] / _ #"
    assert best_forms(result).items() >= stems.items()


@pytest.mark.parametrize("forbidden", ["final devoicing", "[-son] > [-voice] / _ #"])
def test_a_forbidden_process_does_not_come_back(forbidden):
    result = phonolearn.lexicon(paradigms(*devoicing(15)[0]), forbid=[forbidden])
    assert not any("devoicing" in name for name in names(result))


@pytest.mark.parametrize("forbidden", ["*FinalVoice", "*[-son,+voice]#"])
def test_a_forbidden_constraint_does_not_come_back_from_the_saved_grammar(forbidden, tmp_path):
    table = paradigms(*devoicing(15)[0])
    result = phonolearn.lexicon(table, forbid=[forbidden])
    result.save_grammar(tmp_path / "grammar.toml")
    again = phonolearn.lexicon(table, grammar=tmp_path / "grammar.toml", complete=True)
    for own in (result, again):
        assert names(own) == ["final devoicing"]
        assert DEVOICING not in notations(own)


def test_a_forbidden_constraint_does_not_come_back_as_a_list_of_segments():
    result = phonolearn.lexicon(NOUNS, forbid=[DEVOICING])
    assert not [notation for notation in notations(result) if notation.endswith("#")]


def test_a_marked_exception_is_stored_and_does_not_count_against_the_analysis():
    rows, lexicon = devoicing(15)
    result = phonolearn.lexicon(paradigms(*rows), exception=["stem3-PL"])
    assert (result.exceptions, result.doubts) == (["stem3-PL"], [])
    assert best_forms(result).items() >= lexicon.items()
    with pytest.raises(phonolearn.InputError, match='no exception "stem99"'):
        phonolearn.lexicon(paradigms(*rows), exception=["stem99"])


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
def test_fixing_a_prefix_leaves_the_stems_to_be_found(shared):
    fixed = [["morpheme", "underlying"], ["active", "məŋ"]]
    result = phonolearn.lexicon(shared / "data/classroom/indonesian.csv", underlying=fixed)
    assert [best_forms(result)[stem] for stem in ("choose", "write")] == ["pilih", "tulis"]


def test_a_released_grammar_that_stores_exceptions_still_does():
    rows = [*devoicing(15)[0], "mal man", "ludi man-PL", "malom man-INS"]
    grammar = {"constraints": [DEVOICING, "Ident[voice]"], "lexicon": {"exceptions": True}}
    result = phonolearn.lexicon(paradigms(*rows), grammar=grammar)
    assert (result.exceptions, list(result.weights)) == (["man-PL"], grammar["constraints"])


@pytest.mark.parametrize(
    ("problem", "expected", "exceptions"),
    [
        ("polish.csv", ["raising", "final devoicing"], 0),
        ("canadian_raising.csv", ["raising", "flapping"], 0),
        ("hebrew.csv", ["vowel epenthesis", "final ʔ deletion"], 0),
        ("mende.csv", ["tone spreading", "contour simplification"], 0),
        ("suppletion.tsv", ["final devoicing"], 1),
    ],
)
@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
def test_classroom_problems_get_the_teachers_answer(shared, problem, expected, exceptions):
    result = phonolearn.lexicon(shared / "data/classroom" / problem)
    assert (names(result), len(result.exceptions)) == (expected, exceptions)


SOUNDS = build_inventory(Spelling(), [*"ptkbdɡszfmnŋlrjwieaou", "iː", "aː"])


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("[-son] > [-voice] / _ #", "An obstruent becomes voiceless at the end of a word."),
        ("a > e / _ C₀ i", "[a] becomes [e] when the next vowel is [i]."),
        ("V > [-long] / _ C .", "A vowel becomes short in a closed syllable."),
        ("0 > i / C _ C #", "[i] is inserted between a consonant and a final consonant."),
        (
            "{s,z} > 0 / V _ V, optional",
            "[s] or [z] is deleted between vowels, but only sometimes.",
        ),
        ("V > 0 / # C₀ _", "A vowel is deleted in the first syllable."),
        (
            "[+nasal] > [αPlace] / _ [C,αPlace]",
            "A nasal agrees in place with a following consonant.",
        ),
        ("V > [αback] / [V,αback] C₀ _", "A vowel agrees in backness with the previous vowel."),
        ("t + [+strident] > 2 1", "[t] changes places with a following sibilant."),
    ],
)
def test_a_rule_is_said_in_words(rule, said):
    assert sentence(parse_process(rule, SOUNDS), SOUNDS) == said


def test_two_classes_are_never_given_the_same_words():
    rng, phraser, named = random.Random(0), Phraser(SOUNDS), {}
    features = ["voice", "son", "cont", "nasal", "high", "back", "labial", "long", "syllabic"]
    for _ in range(200):
        terms = ",".join(rng.choice("+-") + name for name in rng.sample(features, 2))
        [segment] = parse_constraint(f"*[{terms}]", SOUNDS).items
        own = members(segment, SOUNDS).tolist()
        assert named.setdefault(phraser.of(segment), own) == own
    assert len(named) > 40
