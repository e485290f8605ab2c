"""Metathesis and coalescence, with the constraints on correspondence."""

import random
import tomllib

import numpy as np
import pytest
from conftest import EXAMPLES
from oracles import correspondences, make_inputs
from samples import INVENTORY, random_form, random_markedness
from test_engine import assert_same, listed_sums, sums
from test_feet import TROCHEES, winners

import phonolearn
from phonolearn.arrays import Ragged
from phonolearn.engine.boundaries import owners
from phonolearn.engine.store import LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.reader import Reader
from phonolearn.monitor import Monitor
from phonolearn.notation.parser import parse_constraint

FAITHFULNESS = [
    *("Linearity", "Linearity(C)", "Linearity/stem", "Uniformity", "Uniformity/morpheme"),
    *("AnchorLeft", "AnchorRight", "Anchor/stem", "I-Contiguity", "O-Contiguity"),
    *("Contiguity/stem", "Contiguity/morpheme", "Max", "Dep", "Dep[+voice]", "Ident[voice]/stem"),
    "Ident[Place]",
]
INDONESIAN = EXAMPLES / "coalescence/grammar.toml"


def built(data):
    return read_grammar(Reader(Monitor()), data).build(INVENTORY)[0]


@pytest.mark.parametrize("seed", range(36))
def test_lattice_sums_with_metathesis_and_coalescence_equal_enumeration(seed):
    rng = random.Random(seed)
    gen = {
        "delete": rng.choice([[], ["V"], ["[]"]]),
        "change": rng.choice([[], ["[-son] -> [-voice]"]]),
        "insert": rng.choice([[], ["a"]]),
        "metathesize": [["[] []"], ["V C", "C C"], []][seed % 3],
        "coalesce": [["[] []"], [], ["C C", "V V -> {i,u}"], []][seed % 4],
    }
    patterns = {f"m{i}": random_markedness(rng) for i in range(3)} | {"edge": "*[]+C"}
    grammar = built({"constraints": patterns | {one: one for one in FAITHFULNESS}, "gen": gen})
    weights = np.array([rng.random() * [0, 1, 3, 50, 1000][seed % 5] for _ in grammar.constraints])
    longest = 2 if gen["insert"] else 3
    words = [
        [(random_form(rng, 2, longest), True), (random_form(rng, 1, longest - 1), False)][::side]
        for side in (1, -1)
    ]
    listed = [correspondences(grammar, INVENTORY, word) for word in words]
    store = LatticeStore(Transducer(grammar, INVENTORY))
    totals = sums(store, store.add(make_inputs(words)), weights)
    for ours, outputs in zip(totals, listed, strict=True):
        assert_same(ours, listed_sums([row for rows in outputs.values() for row in rows], weights))
    pairs = [(i, rng.choice(sorted(listed[i]))) for i in range(2) for _ in range(4)]
    factors = store.add(make_inputs([words[i] for i, _ in pairs]), Ragged.of([f for _, f in pairs]))
    for ours, (i, output) in zip(sums(store, factors, weights), pairs, strict=True):
        assert_same(ours, listed_sums(listed[i][output], weights))


@pytest.mark.filterwarnings("ignore:.*the stem is taken")
def test_indonesian_nasal_substitution_is_coalescence():
    assert winners(EXAMPLES / "coalescence/inputs.txt", INDONESIAN) == [
        *("məmilih", "mənulis", "məŋasih", "məmbəli", "məndapat", "məŋambil", "əmpat", "untuk")
    ]


def test_linearity_and_uniformity_alone_let_gen_swap_and_fuse():
    assert winners(["pat-ra"], {"ranking": "*t r >> Linearity"})[0].split(" ~ ") == [
        *("parta", "patar", "ptara")
    ]
    assert winners(["pat-ra"], {"ranking": "*t r >> Anchor >> *Complex >> Linearity"}) == ["parta"]
    fusing = "*Hiatus >> Ident[+front] >> Ident[-high](V) >> Uniformity"
    assert winners(["ta-i"], {"ranking": fusing, "segments": "e o", "gen": {"change": []}}) == [
        "te"
    ]
    assert winners(
        ["ta-i"], {"ranking": "*Hiatus >> Uniformity", "gen": {"coalesce": "a i -> e"}}
    ) == ["te"]


def test_segments_swap_to_make_a_stressed_syllable_heavy():
    ranking = " >> ".join([*TROCHEES, "AnchorLeft", "*StressedLight", "Linearity"])
    grammar = {"ranking": ranking, "heavy": "VC", "gen": {"metathesize": "V C"}}
    assert winners(["patik"], grammar, feet=True) == ["(ˈpat.ki)"]


def test_inspect_counts_swaps_fusions_anchors_and_contiguity():
    names = ["Linearity", "Uniformity", "Max", "AnchorLeft", "Contiguity"]
    pairs = ["apt -> atp", "aŋpi -> ami", "stap -> ap", "stap -> sap", "pt -> əpət"]
    found = {}
    for own in phonolearn.inspect(pair=pairs, constraint=names).pairs:
        marks = {name: count for name, count in own.violations.items() if count}
        found.setdefault(own.output.replace(" ", ""), []).append(marks)
    assert found["atp"] == [{"Linearity": 1}]
    assert found["ami"] == [{"Max": 1, "Contiguity": 1}, {"Uniformity": 1}]
    assert found["ap"][0] == {"Max": 2, "AnchorLeft": 1}
    assert found["sap"][0] == {"Max": 1, "Contiguity": 1}
    assert found["əpət"] == [{"AnchorLeft": 1, "Contiguity": 1}]


@pytest.mark.filterwarnings("ignore:.*the stem is taken")
def test_a_saved_model_still_fuses(tmp_path):
    rows = [["input", "output"], ["məŋ-pilih", "məmilih"], ["məŋ-bəli", "məmbəli"]]
    rows += [["məŋ-kasih", "məŋasih"], ["əmpat", "əmpat"], ["məŋ-tulis", "mənulis"]]
    grammar = tomllib.loads(INDONESIAN.read_text("utf-8"))
    del grammar["ranking"]
    assert phonolearn.rank(rows, grammar=grammar).consistent
    phonolearn.fit(rows, grammar=grammar, sd=30, restarts=2).save(tmp_path / "m.json")
    (item,) = phonolearn.predict(tmp_path / "m.json", ["məŋ-pukul"]).to_dict()["items"]
    assert max(item["outputs"], key=lambda own: own["probability"])["form"] == "m ə m u k u l"


def test_grammars_with_pairs_are_written_as_they_are_read():
    gen = {"metathesize": ["V [+lat]", "t p"], "coalesce": ["n [-voice]", "a i -> {i,u}"]}
    grammar = built({"constraints": [*FAITHFULNESS, "Uniformity/[+nasal]_"], "gen": gen})
    assert built(tomllib.loads(grammar_text(grammar, None, []))) == grammar


def test_swapped_segments_trade_morphemes_and_a_fused_one_is_in_the_first():
    transducer = Transducer(
        built({"constraints": ["Linearity", "Uniformity"], "gen": {"coalesce": "t l"}}), INVENTORY
    )
    inputs = make_inputs([[(INVENTORY.number("at"), True), (INVENTORY.number("li"), False)]] * 2)
    outputs = Ragged.of([INVENTORY.number("alti"), INVENTORY.number("ali")])
    assert owners(transducer, inputs, outputs, np.ones(2)).tolist() == [0, 1, 2, 3, 4, 5, 7]


def test_an_output_that_gen_cannot_reach_is_explained():
    with pytest.raises(InputError, match="Add Linearity"):
        phonolearn.rank([["input", "output"], ["apt", "atp"]], grammar=["Max", "NoCoda"])
    with pytest.raises(InputError, match="no main stresses"):
        phonolearn.rank([["input", "output"], ["pata", "pata"]], grammar=["*Clash", "*Lapse"])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Linearity[voice]", "no features"),
        ("Anchor/_V", "only a domain"),
        ("AnchorLeft(V)", "no features"),
        ("Uniformity & Max in word", "cannot be conjoined"),
    ],
)
def test_faulty_correspondence_constraints_are_explained(text, problem):
    with pytest.raises(InputError, match=problem):
        parse_constraint(text)
