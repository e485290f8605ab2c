"""`stress`: its trellis against the engine, and its grammars against systems written out apart."""

import json
import random
import re
from itertools import product

import numpy as np
import pytest
from conftest import EXAMPLES
from stress import survey
from stress_systems import SYLLABLES, SYSTEMS, spelt, words_of

import phonolearn
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.tallies import tallies
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.stress.pool import Repertoire
from phonolearn.jobs.stress.scales import scales_for
from phonolearn.jobs.stress.trellis import Trellis
from phonolearn.notation.faithfulness import Inputs
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
LATIN = EXAMPLES / "stress/latin.csv"
PINTUPI = ["ˈpana", "ˈtutaja", "ˈmalaˌwana", "ˈpuliŋˌkalatu", "ˈtamuˌlimpaˌtuŋku"]
TROCHEES = "Trochees from the left; main stress on the first."


def best(result, words):
    return [item.outputs[0].form.replace(" ", "") for item in result.predict(words).items]


def invented(count, seed=0, vowels="aeiou", codas=("", "", "n")):
    """Return distinct words, as lists of syllables."""
    rng, syllables = random.Random(seed), list(map("".join, product("ptkm", vowels, codas)))
    words = (tuple(rng.choices(syllables, k=rng.choice([2, 3, 3, 4, 5]))) for _ in range(count))
    return list(dict.fromkeys(words))


def marked(word, main, others=()):
    marks = dict.fromkeys(others, "ˌ") | {main % len(word): "ˈ"}
    return "".join(marks.get(at, "") + syllable for at, syllable in enumerate(word))


@pytest.mark.parametrize("feet", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_trellis_has_the_engines_sums_best_and_second_best(feet, seed):
    rng, pool = np.random.default_rng(seed), Repertoire(3, feet=feet)
    profiles = [tuple(rng.integers(0, 3, n).tolist()) for n in (1, 2, 3, 4, 4, 5)]
    trellis, words = Trellis(profiles, feet=feet), np.arange(len(profiles))
    library = pool.tiers[-1][seed::3]
    paths, _ = trellis.best(library, rng.random(len(library)), words)
    induced = pool.induced(trellis, words, paths, np.ones(len(words)))
    constraints = [*library, *induced[seed::9]]
    weights = rng.random(len(constraints))

    inventory = build_inventory(Spelling(), ["t", "a", "aː", "n"])
    forms = [inventory.number(re.findall(".ː?", SYLLABLES[own])) for own in "LHS"]
    scales = scales_for([form[1:] for form in forms], inventory)
    scale = next(one for one, grades in scales if grades.tolist() == [0, 1, 2])
    trees = {str(k): scale.in_notation(one) for k, one in enumerate(constraints)}
    grammar = Grammar(trees, GenRules(stress=True, feet=feet), heavy=scale.criteria[0].rhymes)
    inputs = Inputs.of([[sum((forms[g] for g in own), ())] for own in profiles], words >= 0)
    exact = tallies(Transducer(grammar, grammar.covered(inventory)), inputs)

    every = np.ones((len(words), trellis.width, len(trellis.arcs.source)), bool)
    lattice, nodes = trellis.lattice(constraints, words, every)
    paths, first = trellis.best(constraints, weights, words)
    others, second = trellis.best(constraints, weights, words, besides=paths)
    for word, tally in enumerate(exact):
        costs = sorted(c for marks, n in tally.items() for c in [weights @ marks] * round(n))
        assert [first[word], second[word]] == pytest.approx([*costs, np.inf][:2])
        total = np.logaddexp.reduce(-np.array(costs))
        assert lattice.sums(weights).log_z[nodes[word]] == pytest.approx(total)
    recounted = weights @ [trellis.marks(one, words, others) for one in constraints]
    assert recounted[1:] == pytest.approx(second[1:])


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("cayuvava", "Trochees from the right, with a syllable skipped after each"),
        ("garawa", "One trochee at the left, and then trochees from the right"),
        ("mingrelian", "Secondary stress on the third-last syllable"),
        ("bhojpuri", "In a word of up to three syllables, it is on the second-last"),
        ("chuvash", "rightmost heavy syllable; otherwise on the first"),
        ("fijian", "Moraic trochees from the right; main stress on the last"),
        ("creek_main", "Iambs from the left; main stress on the last"),
        ("damascene", "the last syllable if it is superheavy"),
        ("yidiny", "No usual rule gives the whole pattern"),
    ],
)
def test_short_words_give_the_stress_of_longer_ones(name, said):
    train, test = words_of(name)
    result, test = phonolearn.stress([word for word, _ in train]), test[:: 1 + len(test) // 40]
    assert said in " ".join(result.pattern)
    assert not result.exceptions
    assert len(result.weights) <= 8
    assert best(result, [plain for _, plain in test]) == [word for word, _ in test]


def test_the_surveys_patterns_extend_to_longer_words(shared):
    patterns = survey(shared / "data/stress/stress_patterns.tsv", "tuned")
    for train, test in list(patterns.values())[::4]:
        result, test = phonolearn.stress([word for word, _ in train]), test[::15]
        assert best(result, [plain for _, plain in test]) == [word for word, _ in test]


@pytest.mark.parametrize("name", ["piro", "wargamay", "komi"])
def test_the_rule_holds_of_the_grammar_in_words_of_twenty_syllables(name):
    rng, result = random.Random(1), phonolearn.stress([word for word, _ in words_of(name)[0]])
    words = [spelt(name, "".join(rng.choices(SYSTEMS[name][1], k=n))) for n in (13, 19, 20)]
    assert best(result, [plain for _, plain in words]) == [word for word, _ in words]


@pytest.mark.parametrize(
    ("typed", "output"),
    [
        ("'pana 'tutaja 'mala,wana 'puliŋ,kalatu 'tamu,limpa,tuŋku", "ˈkuraˌnulu"),
        ("pána tútaja málawàna púliŋkàlatu támulìmpatùŋku", "kúranùlu"),
        ("pa1na tu1taja ma1lawa2na pu1liŋka2latu ta1muli2mpatu2ŋku", "ku1ranu2lu"),
        ("1pana 1tutaja 1mala2wana 1puliŋ2kalatu 1tamu2limpa2tuŋku", "ˈkuraˌnulu"),
        ('"pana "tutaja "mala%wana "puliŋ%kalatu "tamu%limpa%tuŋku', "ˈkuraˌnulu"),
        ("ˈpa.na ˈtu.ta.ja ˈma.la.ˌwa.na ˈpu.liŋ.ˌka.la.tu pa", "ˈkuraˌnulu"),
        ("(ˈpana) (ˈtuta)ja (ˈmala)(ˌwana) (ˈpuliŋ)(ˌkala)tu", "ˈkuraˌnulu"),
        ("ˈpana ˈtutaja ˈmalaˈwana ˈpuliŋˈkalatu ˈtamuˈlimpaˈtuŋku", "ˈkuraˈnulu"),
        ("10 100 1020 10200 102020", "ˈσσˌσσ"),
        ("L1L H1LL L1LH2L L1HL2LL L1LL2LL2H L1HH2HH", "ˈLHˌLH"),
    ],
)
def test_each_way_of_typing_stress_gives_the_same_rule(typed, output):
    result = phonolearn.stress(typed.split())
    assert result.pattern[0] == TROCHEES
    plain = re.sub("[ˈˌ12]", "", output).replace("ú", "u").replace("ù", "u")
    assert best(result, [plain]) == [output]


def test_latin_has_moraic_trochees_with_codas_and_diphthongs_heavy():
    result = phonolearn.stress(LATIN)
    assert "a long vowel, a diphthong or a coda" in result.pattern[-1]
    parses = {word.parse for word in result.words}
    assert {"(ˈdo.mi)nus", "a(ˈmoe)nus", "(ˈte.ne)brae", "ma(ˈɡis)ter"} <= parses


@pytest.mark.parametrize(
    ("is_heavy", "said"),
    [
        (lambda own: own[-1] == "n", "sonorant coda"),
        (lambda own: own[-1] in "ns", "or a coda"),
        (lambda own: "ə" not in own, "any vowel but ə"),
        (lambda own: "a" in own, "a low vowel"),
    ],
)
def test_it_finds_what_is_heavy(is_heavy, said):
    words = invented(180, vowels="aeiuə", codas=("", "", "n", "s"))
    typed = [marked(word, -1 if is_heavy(word[-1]) else -2) for word in words]
    result = phonolearn.stress(typed[:150])
    assert said in result.pattern[-1]
    assert best(result, list(map("".join, words[150:]))) == typed[150:]


def test_doubled_vowels_are_one_heavy_syllable_if_the_stresses_say_so():
    result = phonolearn.stress(
        ["ˈpata", "paˈtaa", "ˈpaata", "pitaˈkuu", "piˈtaku", "taˈmaani", "taaˈmuu"]
    )
    assert best(result, ["patakii", "pataki"]) == ["pataˈkii", "paˈtaki"]


def test_typos_are_listed_and_leave_the_grammar_as_it_was():
    words = [word for word, _ in words_of("latin")[0]]
    typos = ["ˈtataːtaːta", "taːtatataˈtaː"]
    result = phonolearn.stress([*words, *typos])
    alone = phonolearn.stress([typos[1] if w == "taːtaˈtatataː" else w for w in words])
    assert {word.form.replace(" ", "") for word in result.exceptions} == set(typos)
    assert [word.predicted.replace(" ", "") for word in alone.exceptions] == ["taːtaˈtatataː"]
    assert result.weights == alone.weights == phonolearn.stress(words).weights


def test_random_stress_is_called_unpredictable():
    rng = random.Random(2)
    result = phonolearn.stress([marked(word, rng.randrange(len(word))) for word in invented(150)])
    assert not result.predictable
    assert "not predictable" in result.verdict
    assert result.predict(["patakama"]).items[0].outputs[0].probability < 0.45


def test_variants_get_their_frequencies():
    words = [word for word in invented(80) if len(word) > 2]
    rows = [[marked(word, at), count] for word in words for at, count in ((0, 30), (1, 10))]
    outputs = phonolearn.stress(rows).predict(["patakama"]).items[0].outputs
    assert [own.probability for own in outputs[:2]] == pytest.approx([0.75, 0.25], abs=0.02)


def test_secondary_stress_may_be_marked_only_sometimes_or_follow_no_rule():
    rng, words = random.Random(3), invented(90, codas=[""])
    sometimes = [
        marked(w, 0, range(2, len(w) - 1, 2) if i % 2 else ()) for i, w in enumerate(words)
    ]
    result = phonolearn.stress(sometimes)
    assert (result.pattern[0], result.exceptions) == (TROCHEES, [])
    result = phonolearn.stress([marked(w, 0, [rng.randrange(len(w))]) for w in words])
    assert "No rule was found for secondary stress" in result.verdict
    assert best(result, ["patakama"]) == ["ˈpatakama"]


def test_it_names_a_word_that_would_decide_between_rules():
    doubts = phonolearn.stress(["ˈpata", "ˈkima"]).left_open
    assert "Whether a word is ˈσσσ, as here, or σˈσσ" in doubts[0]


@pytest.mark.parametrize("name", ["latin", "damascene"])
def test_the_saved_model_and_the_saved_grammar_agree(name, run, write, tmp_path):
    train, test = words_of(name)
    words = write("words.txt", "\n".join(word for word, _ in train))
    new = write("new.txt", "\n".join(plain for _, plain in test[::60]))
    model, grammar, page = (tmp_path / own for own in ("m.json", "g.toml", "r.html"))
    files = "--save", model, "--save-grammar", grammar, "--report", page
    status, out, _ = run("stress", words, "--json", *files)
    assert status == 0
    assert json.loads(out)["pattern"][0] in page.read_text("utf-8")
    items = json.loads(run("predict", model, new, "--json")[1])["items"]
    winners = json.loads(run("tableau", new, "--grammar", grammar, "--json")[1])["winners"]
    right = [word for word, _ in test[::60]]
    assert [item["outputs"][0]["form"].replace(" ", "") for item in items] == right
    assert [re.sub("[ .]", "", own) for [own] in winners] == right


def test_predict_scores_words_that_have_marks():
    found = phonolearn.stress(PINTUPI).predict(["ˈkuraˌnulu", "kuˈranulu", "kuranulu"])
    right, wrong, plain = (item.observed for item in found.items)
    assert (right.probability > 0.99, wrong.probability < 0.01, plain) == (True, True, None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["pata", "kima"], "mark of main stress"),
        (["ˌpata", "ˈpa"], "mark of main stress"),
        (["ˈpata", "ˈpa" + "ta" * 40], "row 2: the word has over 40 syllables"),
    ],
)
def test_words_that_cannot_be_used_are_refused(words, message):
    with pytest.raises(phonolearn.InputError, match=message):
        phonolearn.stress(words)
