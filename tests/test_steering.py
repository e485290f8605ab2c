"""Keeping, forbidding and excepting, in the learners that take word lists."""

import allophony
import pytest
from conftest import EXAMPLES
from stress_systems import SYSTEMS, words_of

import phonolearn
from phonolearn.jobs.stress.trellis import Trellis

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

WORDS, LATIN = EXAMPLES / "allophones/words.csv", EXAMPLES / "stress/latin.csv"
ROWS = [line.split(",") for line in WORDS.read_text("utf-8").splitlines()]
VOICING = {"k": ["ɡ"], "p": ["b"], "t": ["d"]}


def groups(result):
    return {basic: own[1:] for basic, own in result.phonemes.items() if own[1:]}


def rules(result):
    return [process.notation for process in result.processes]


def irregular(result):
    return {word.form.replace(" ", "") for word in result.words if not word.regular}


@pytest.mark.parametrize("forbid", ["palatalisation", "s > ʃ / _ i", "s -> ʃ / _ [+high]"])
def test_a_forbidden_process_leaves_its_sounds_apart(forbid):
    assert groups(phonolearn.phonemes(WORDS, forbid=forbid)) == VOICING


def test_a_process_that_is_like_no_learned_one_forbids_nothing():
    with pytest.warns(phonolearn.InputWarning, match="called lowering"):
        result = phonolearn.phonemes(WORDS, forbid=["lowering", "s > ʃ / _ u"])
    assert groups(result) == VOICING | {"s": ["ʃ"]}


def test_a_process_and_its_converse_are_forbidden_separately():
    forbid = ["[-cont] > [+voice] / V _"]
    assert groups(phonolearn.phonemes(WORDS, forbid=forbid))["d"] == ["t"]
    forbid.append("devoicing")
    assert groups(phonolearn.phonemes(WORDS, forbid=forbid)) == {"s": ["ʃ"]}


def test_a_forbidden_constraint_stays_out_of_the_allophones_grammar():
    assert "*s i" in phonolearn.phonemes(WORDS).weights
    result = phonolearn.phonemes(WORDS, forbid="*s i")
    assert "*s i" not in result.weights
    assert result.phonemes["s"] == ["s", "ʃ"]


def test_a_given_process_keeps_its_wording_and_the_rest_is_still_found():
    result = phonolearn.phonemes(WORDS, process="[-cont] > [+voice] / V _ V")
    assert groups(result) == VOICING | {"s": ["ʃ"]}
    assert set(rules(result)) == {"[-cont] -> [+voice] / V _ V", "s -> ʃ / _ i"}
    assert {one.sound for one in result.allophones if one.sureness == "given"} == set("bdɡ")


def test_a_wrong_hypothesis_is_answered_with_its_counterexamples():
    result = phonolearn.phonemes(WORDS, process="m > n / _ a")
    forms = [form for form, _ in ROWS[1:]]
    assert irregular(result) == {f for f in forms if "ma" in f or "n" in f.replace("na", "")}


def test_a_given_process_may_have_several_contexts():
    words = ["taki", "ɾiku", "tumi", "ɾemu", "kaɾi", "motu", "nuɾe", "tona", "kata"]
    result = phonolearn.phonemes(["form", *words], process=["t > ɾ / _ i", "t > ɾ / _ e"])
    assert (groups(result), irregular(result)) == ({"t": ["ɾ"]}, set())


@pytest.mark.parametrize("name", [n for n, one in allophony.TUNING.items() if one.rules])
def test_keeping_any_learned_process_changes_no_phoneme(name):
    words = ["form", *allophony.word_list(allophony.TUNING[name], 50, 1)[0]]
    free = phonolearn.phonemes(words)
    for kept in [rules(free), *([own.notation] for own in free.processes if own.words > 1)]:
        result = phonolearn.phonemes(words, process=kept)
        assert result.phonemes == free.phonemes
        assert irregular(result) == irregular(free) or len(kept) < len(free.processes)


def test_a_given_process_applies_before_one_that_hides_its_context():
    plain = [c + v + d + w for c in "stk" for v in "aiu" for d in "skm" for w in "aiu"]
    words = [word.replace("si", "ʃi").replace("ik", "ek") for word in plain]
    result = phonolearn.phonemes(["form", *words], process="s > ʃ / _ i")
    assert [word.phonemic.replace(" ", "") for word in result.words] == plain
    assert (rules(result)[0], irregular(result)) == ("s -> ʃ / _ i", set())


def test_loans_that_hide_the_allophones_are_set_aside():
    rows = [*ROWS, ["ʃoko", "chocolate"], ["sipa", "visa"]]
    assert "s" not in groups(phonolearn.phonemes(rows))
    result = phonolearn.phonemes(rows, exception=["Chocolate", "[sipa]"])
    assert groups(result) == VOICING | {"s": ["ʃ"]}
    assert irregular(result) == {"ʃoko", "sipa"}


def test_an_exception_may_have_a_sound_that_no_other_word_has():
    result = phonolearn.phonemes([*ROWS, ["fiʒa", "visa"]], exception="visa", pairs="s ʃ, f p")
    assert groups(result) == {"s": ["ʃ"]}
    assert result.phonemes["ʒ"] == ["ʒ"]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"process": "a > 0 / _ #"}, "cannot show deletion"),
        ({"process": "x > s / _ i"}, "turns no sound of these words"),
        ({"process": "s > ʃ / _ u"}, "makes no sound in any place"),
        ({"process": "s > [+ / _"}, "--process, column"),
        ({"exception": "paɡo"}, 'not one of the words. Did you mean "paɡa"'),
        ({"exception": [form for form, _ in ROWS[1:]]}, "names every word"),
    ],
)
def test_steering_that_cannot_apply_is_explained(options, told):
    with pytest.raises(phonolearn.InputError, match=told):
        phonolearn.phonemes(WORDS, **options)


def test_every_parse_is_listed():
    """One main stress, and each other syllable stressed or not."""
    trellis, paths = Trellis.of_every_parse(2, 5, feet=False)
    assert len(set(trellis.parses(paths))) == sum(n * 2 ** (n - 1) for n in range(2, 6))


@pytest.mark.parametrize("name", ["NonFinal", "Trochee", "AllFeetRight"])
def test_stress_does_without_a_forbidden_constraint_by_either_name(name):
    free = phonolearn.stress(LATIN)
    [notation] = [one.notation for one in free.constraints if one.name == name]
    result = phonolearn.stress(LATIN, forbid=name)
    assert notation not in [one.notation for one in result.constraints]
    assert result.accuracy == 1
    assert phonolearn.stress(LATIN, forbid=notation).weights == result.weights


def test_each_constraint_of_a_stress_grammar_can_be_forbidden():
    for system in list(SYSTEMS)[::16]:
        words = [word for word, _ in words_of(system)[0]]
        for one in phonolearn.stress(words).constraints[:2]:
            for text in {one.name, one.notation}:
                assert one.name not in phonolearn.stress(words, forbid=text).weights


def test_words_that_are_set_aside_do_not_hide_a_stress_rule():
    native = ["ˈpata", "ˈkamita", "ˈtupakima", "ˈmiku", "ˈkatumi"]
    loans = ["kaˈpi", "tamiˈku", "puˈma", "mikapaˈtu"]
    assert phonolearn.stress([*native, *loans]).pattern != phonolearn.stress(native).pattern
    result = phonolearn.stress([*native, *loans], exception=["kapi", *loans[1:]])
    assert result.pattern == phonolearn.stress(native).pattern
    assert {one.form.replace(" ", "") for one in result.exceptions} == set(loans)
    with pytest.raises(phonolearn.InputError, match="not one of the words"):
        phonolearn.stress(native, exception="paˈta")
    with pytest.raises(phonolearn.InputError, match="leaves no word"):
        phonolearn.stress(native, exception=native)
