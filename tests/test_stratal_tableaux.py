import random

import pytest
from conftest import EXAMPLES

import phonolearn
from phonolearn.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

POLISH = EXAMPLES / "strata/grammar.toml"
NAMES = ["Onset", "NoCoda", "*VoicedCoda", "*CC", "Max(C)", "Dep(i)", "Ident(voice)"]


def labels(result):
    return [[[step.label for step in path] for path in one.paths] for one in result.derivations]


@pytest.mark.parametrize("seed", range(6))
def test_strata_give_what_running_each_on_the_last_ones_winners_does(seed):
    rng, shared = random.Random(seed), {"constraints": NAMES, "segments": "t d i a"}
    strata = [
        {"ranking": " >> ".join(rng.sample(NAMES, 7))}
        if rng.random() < 0.5
        else {"weights": {name: rng.randint(1, 5) for name in NAMES}}
        for _ in range(3)
    ]
    words = ["tad", "adta", "idd"]
    found = phonolearn.tableau(words, grammar=shared | {"strata": strata})
    for word, ours in zip(words, found.winners, strict=True):
        forms = [word]
        for stratum in strata:
            every = phonolearn.tableau(forms, grammar=shared | stratum).winners
            forms = sorted({form for own in every for form in own})
        assert sorted(ours) == forms


def test_each_stratum_has_its_own_tableau_and_the_last_has_the_observed_output():
    found = phonolearn.tableau(["rob -> rup", "rob-a -> ruba", "bad"], grammar=POLISH)
    assert labels(found)[:2] == [[["rob", "rub", "rup"]], [["rob-a"] * 3]]
    first, second, _, last = found.to_dict()["tableaux"][:4]
    assert [(one["stratum"], one["input"]) for one in (first, second)] == [
        (1, ["r o b"]),
        (2, ["r u b"]),
    ]
    assert [row["form"] for row in last["candidates"] if row.get("intended")] == ["r u b a"]
    assert "An observed output loses for 1 input: rob-a." in found.summary


def test_boundaries_and_classes_outlast_a_stratum_and_processes_apply_as_rules():
    strata = [
        {"ranking": "Max(C), *CC >> Dep(i)"},
        {"processes": ["a -> e / _ C +"]},
        {"ranking": "*t/native >> Max(C) >> *t"},
    ]
    grammar = {"strata": strata, "classes": {"native": ["tak"]}, "segments": "i e"}
    assert labels(phonolearn.tableau(["tak-ta"], grammar=grammar)) == [
        [["tak-ta", "tak-ita", "tek-ita", "ek-ita"]]
    ]


@pytest.mark.parametrize("job", ["rank", "typology", "fit", "simulate"])
def test_commands_for_one_stratum_refuse_several(job):
    with pytest.raises(InputError, match="use the grammar with tableau or lexicon"):
        getattr(phonolearn, job)(["rob -> rup"], grammar=POLISH)
