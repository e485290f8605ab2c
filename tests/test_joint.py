import json
import random
from dataclasses import replace

import numpy as np
import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS, best_forms, paradigms
from oracles import derivations
from phonolearn.jobs.lexicon.joint.corpus import Alignment, edit_costs
from phonolearn.jobs.lexicon.joint.given import Given
from phonolearn.jobs.lexicon.joint.induction import WordTable
from phonolearn.jobs.lexicon.joint.kernels.rivals import EDITS, KINDS
from phonolearn.jobs.lexicon.joint.operations import Operations
from phonolearn.jobs.lexicon.joint.patterns import Pattern, Vocabulary
from samples import INVENTORY, random_form, random_grammar

import phonolearn
from phonolearn.arrays import Ragged
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.notation.faithfulness import Inputs
from phonolearn.notation.parser import parse_constraint

NOUNS = EXAMPLES / "problem-set/nouns.csv"
DEVOICING = "*[-sonorant,+voice]#"


@pytest.fixture(scope="module")
def nouns():
    return phonolearn.lexicon(NOUNS)


def notations(result):
    return {role.notation for role in result.constraints}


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
    assert {"Agree(front)", "Agree(back)"} & nouns.weights.keys()
    assert not nouns.wrong_words


def test_a_constraint_decides_just_the_words_that_it_changes(nouns):
    [role] = [role for role in nouns.constraints if role.notation == DEVOICING]
    decided = {one.morphemes for one in role.decides}
    assert decided == {"bath", "oak", "horn", "eye", "trace", "bread", "snow", "bottom"}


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
    assert "no constraints" in result.to_text()
    items = [["morphemes", "form"], ["wug", "nuk"], ["wug-PL", ""], ["wug-PTCP", ""]]
    assert best(phonolearn.predict(result, items)) == ["nuk", "kinuk", "ɡenukt"]


@pytest.mark.parametrize("stems", [30, 400])
def test_exceptions_are_listed_and_the_grammar_stays_general(stems):
    rows, lexicon = devoicing(stems)
    rows += ["klub club", "kluba club-PL", "klubom club-INS"]
    rows += ["mal man", "ludi man-PL", "malom man-INS"]
    result = phonolearn.lexicon(paradigms(*rows))
    assert best_forms(result).items() >= lexicon.items()
    assert (result.exceptions, len(result.weights)) == (["club", "man-PL"], 2)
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


def test_a_partial_grammar_is_kept_and_completed():
    mine = {"constraints": ["Mine = *([-son,+voice].)#", "Idle = *[+nasal]...[+lateral]ɡ"]}
    result = phonolearn.lexicon(paradigms(*devoicing(15)[0]), grammar=mine, complete=True)
    assert list(result.weights) == ["Mine", "Idle", "Ident[voice]"]
    assert result.weights["Mine"] > result.weights["Ident[voice]"] > 3
    assert not result.wrong_words


def test_reduplication_is_named_and_not_stored_in_the_stems():
    stems = ["pata", "kilo", "muna", "sera", "tulo"]
    rows = [row for s in stems for row in (f"{s} {s}", f"{s[:2]}{s} RED-{s}")]
    with pytest.warns(phonolearn.InputWarning, match="Reduplication.*RED"):
        result = phonolearn.lexicon(paradigms(*rows))
    assert [best_forms(result)[stem] for stem in stems] == stems
    assert len(result.exceptions) == 5


def test_klamath_without_hyphens_gives_the_same_lexicon(klamath):
    rows = [line.split("\t") for line in VERBS.read_text(encoding="utf-8").splitlines()]
    bare = phonolearn.lexicon(
        [[form.replace("-", ""), *rest] for form, *rest in rows], grammar=GRAMMAR
    )
    assert bare.lexicon == klamath.lexicon


def test_klamath_without_a_grammar_treats_the_four_stems_alike():
    result = phonolearn.lexicon(VERBS)
    forms, stems = (
        best_forms(result),
        {"break": "ntew", "deep": "ʔeːw", "silly": "qʼeːlˀ", "ring": "nˀepsisiːl"},
    )
    assert len({forms[label].removeprefix(stem) for label, stem in stems.items()}) == 1
    assert not result.wrong_words


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("Odden_68_69_Russian", {DEVOICING, "Ident[voice]"}),
        (
            "Odden_1.12_English",
            {"*[-sonorant,αvoice][-sonorant,-αvoice]", "*[+strident][+strident]"},
        ),
        ("Halle_85_Turkish", {"*[αfront][-αfront] on V", "*[αround][+high,-αround] on V"}),
        ("Odden_85_Samoan", {"*[V,+front][V,+front]"}),
    ],
)
def test_textbook_problems_get_the_textbooks_constraints(shared, problem, expected):
    result = phonolearn.lexicon(shared / f"data/paradigms/textbook/{problem}.tsv")
    assert expected <= notations(result)
    assert len(result.weights) <= 6
    assert not result.wrong_words


@pytest.mark.parametrize("seed", range(6))
def test_patterns_count_as_the_engine_counts_their_notation(seed):

    rng, plain = random.Random(seed), Vocabulary(INVENTORY, Grammar({}))
    patterns = {}
    while len(patterns) < 40:
        kind = rng.randrange(KINDS)
        tests = rng.sample(np.flatnonzero(plain.prices[kind] < np.inf).tolist(), rng.randint(1, 2))
        pattern = Pattern(kind, tuple(sorted(tests + [rng.choice(plain.bases)] * (kind == EDITS))))
        if plain.is_sound(pattern):
            patterns[str(plain.tree(pattern))] = pattern
    trees = {text: parse_constraint(text, INVENTORY) for text in patterns}
    vocabulary = Vocabulary(INVENTORY, replace(plain.grammar([], GenRules()), constraints=trees))

    words = [[random_form(rng, 2, 5), random_form(rng, 1, 2)] for _ in range(12)]
    outputs = [(*stem[:-1], *random_form(rng, 0, 2), *affix) for stem, affix in words]
    inputs = Inputs.of(words, np.array([True, False] * len(words)))
    alignment = Alignment.of(inputs, Ragged.of(outputs), edit_costs(INVENTORY))
    gen = Operations(INVENTORY, GenRules()).infer(alignment, alignment.fits, np.arange(12), 1)
    table = WordTable(vocabulary, alignment, gen, alignment.fits, np.ones(12))
    for kept, (text, pattern) in zip(vocabulary.kept, patterns.items(), strict=True):
        used = table._used([kept, pattern])
        assert np.array_equal(*table._columns.array[used]), text


@pytest.mark.parametrize("seed", range(20))
def test_a_listed_derivation_has_the_violations_that_enumeration_gives_it(seed):

    rng = random.Random(seed)
    grammar = replace(
        random_grammar(rng), gen=GenRules((parse_constraint("*[]", INVENTORY).items[0],), (), ())
    )
    word = [(random_form(rng, 3, 3), True), (random_form(rng, 1, 1), False)]
    form, size = word[0][0] + word[1][0], len(INVENTORY)
    inputs = Inputs.of([[morph for morph, _ in word]], np.array([True, False]))
    alignment = Alignment.of(inputs, Ragged.of([form]), edit_costs(INVENTORY))
    slots = np.full((16, 9), size)
    slots[:, 1::2] = np.where(np.arange(16)[:, None] >> np.arange(4) & 1, form, size)
    ours = Given(grammar, INVENTORY).columns(alignment, np.zeros(16, int), slots.ravel()).T
    listed = derivations(grammar, INVENTORY, word)
    assert sorted((ours + listed[form][0]).tolist()) == sorted(sum(listed.values(), []))  # noqa: RUF017
