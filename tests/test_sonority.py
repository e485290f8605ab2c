import itertools

import pytest

import phonolearn
from phonolearn import InputError
from phonolearn.notation.parser import parse_constraint
from phonolearn.render.prose import meaning

LEVELS = {"t": 0, "n": 1, "l": 2, "j": 3, "a": 4}
WORDS = ["".join(word) for word in itertools.product(LEVELS, repeat=3)]


def violations(constraint, words, **options):
    result = phonolearn.phonotactics(words, grammar=[f"It = {constraint}"], **options)
    return [item.violations.get("It", 0) for item in phonolearn.predict(result, words).items]


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
@pytest.mark.parametrize(("direction", "sign"), [("rise", 1), ("fall", -1)])
@pytest.mark.parametrize("steps", [-1, 0, 1, 3])
def test_a_slope_counts_the_pairs_that_have_it(direction, sign, steps):
    expected = [
        sum(sign * (LEVELS[b] - LEVELS[a]) < steps for a, b in itertools.pairwise(word))
        for word in WORDS
    ]
    assert violations(f"*[][] if {direction}<{steps}", WORDS) == expected


def test_a_slope_is_that_of_the_last_two_segments_in_their_syllable():
    assert violations("*(.CC) if rise<2", ["tla", "tna", "lta", "alta"]) == [0, 1, 1, 0]
    assert violations("*(CC.) if fall<1", ["alt", "atl", "atla", "atnta"]) == [0, 1, 0, 1]
    assert violations("*VCC if rise<1", ["alt", "atl", "lta"]) == [1, 0, 0]


@pytest.mark.parametrize("text", ["*(.CC) if rise<2", "*t l if fall<-1", "*[][] on C if rise<0"])
def test_a_slope_prints_as_it_is_written(text):
    assert str(parse_constraint(text)) == text


def test_a_slope_is_put_in_words():
    assert meaning(parse_constraint("*C.C if fall<0")).endswith(", if sonority rises.")


@pytest.mark.parametrize(
    ("text", "message"), [("*C if rise<1", "two segments"), ("*CC if rise>1", "as in rise<2")]
)
def test_a_bad_slope_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse_constraint(text)


def test_a_chart_without_sonorant_has_no_scale():
    chart = [["", "syllabic", "voice"], ["t", "-", "-"], ["d", "-", "+"], ["a", "+", "+"]]
    with pytest.raises(InputError, match=r"needs the feature \[sonorant\]"):
        violations("*CC if rise<1", ["t a", "d a"], features=chart)
