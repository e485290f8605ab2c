import json
import random
from itertools import product

import numpy as np
import plain_evolution
import pytest
from conftest import EXAMPLES, paradigms
from oracles import count_matches, make_inputs
from samples import INVENTORY, random_form

import phonolearn
from phonolearn import InputError
from phonolearn.arrays import Ragged
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.gen import GenRules
from phonolearn.engine.grammar import Grammar
from phonolearn.engine.transducer import Transducer
from phonolearn.jobs.evolve.genomes import decode, encode, of_words, take
from phonolearn.jobs.evolve.geometry import build_geometry
from phonolearn.jobs.evolve.matching import scores, word_trees
from phonolearn.jobs.evolve.variation import Rates, vary
from phonolearn.notation.parser import parse_constraint
from phonolearn.render.trees import draw, tree_of

FOLDER = EXAMPLES / "simplicity"
FROZEN = dict.fromkeys(["breeding", "deletion", "mutation", "tying", "sign_flip"], 0)


def lists(name):
    return FOLDER / name / "legal.txt", FOLDER / name / "illegal.txt"


def test_inviolable_constraints_are_said_not_to_be_used():
    start = {"constraints": ["*CC"], "inviolable": ["*VV"]}
    with pytest.warns(phonolearn.InputWarning, match=r"inviolable is not used: \*VV"):
        phonolearn.evolve(["pa"], ["apt"], start=start, trials=1, runs=1)


def harmonies(constraint, *words):
    """Return a constraint's signed counts, through `evolve` and `predict`."""
    result = phonolearn.evolve(
        ["bit", "ˈa"], ["ɪʌ"], start=[constraint], trials=1, runs=1, **FROZEN
    )
    return [round(item.harmony / np.log(19)) for item in phonolearn.predict(result, words).items]


@pytest.fixture(scope="module")
def reproduction():
    return phonolearn.reproduce("simplicity").to_dict()


@pytest.fixture(scope="module")
def handout(reproduction):
    experiments = reproduction["experiments"].values()
    return {name: data for conditions in experiments for name, data in conditions.items()}


def at(data, trial):
    return data["curve"][data["checkpoints"].index(trial)]


def test_onset_matches_once_in_it_never_in_bit_and_twice_in_ih_uh():
    assert harmonies("*(.[-cons])", "ɪt", "bɪt", "ɪʌ") == [-1, 0, -2]


def test_dots_and_stress_marks_overrule_automatic_syllables():
    assert harmonies("Reward (C.)", "abta", "abra", "ab.ra", "abˈra", "a.bta") == [1, 0, 1, 1, 0]
    assert harmonies("Reward σ", "bai", "bai.ta", "bai.tata") == [2, 2, 3]
    assert harmonies("Reward #ˈσ", "ˈbata", "baˈta", "bata") == [1, 0, 0]


def test_a_variable_binds_a_whole_node():
    assert harmonies("Reward [αCor]...[αCor]", "tad", "taʃ", "pap") == [1, 0, 0]
    assert harmonies("Reward [αCor]...[αLar]", "tad", "tat") == [0, 0]
    assert harmonies("Reward [αRoot]V[αRoot]", "tat", "tad") == [1, 0]


@pytest.mark.parametrize("seed", range(12))
def test_fast_matcher_lattice_and_naive_matcher_agree_on_evolved_constraints(seed):
    rng, geometry = random.Random(seed), build_geometry(INVENTORY, len(INVENTORY))
    words = Ragged.of([random_form(rng, 1, 7) for _ in range(24)])
    begins = Grammar({}).syllabifier(INVENTORY).breaks(words.values, words.owner)
    begins[words.starts[:-1]] = True
    trees, every = word_trees(words, begins, INVENTORY.plus("stress")), np.arange(24)
    genomes = take(of_words(words, begins, np.ones(24, int), geometry, 3), [*every, 0, 0])
    assert np.diagonal(scores(genomes, geometry.nodes, trees, every)).tolist() == [1] * 24

    wild, generator = (
        Rates(0.5, 0.3, 0.3, 0.15, 0.12, 0.05, 0.15, 0.03),
        np.random.default_rng(seed),
    )
    for g in [*every] * rng.randint(4, 12):
        vary(genomes, int(g), rng.randrange(24), 24, 25, geometry.nodes, wild, generator)
        for array in genomes:
            array[g] = array[25]
    genomes = take(genomes, every)
    constraints = [parse_constraint(str(decode(genomes, g, geometry)), INVENTORY) for g in every]

    fast = scores(genomes, geometry.nodes, trees, every)
    naive = [[-count_matches(c, word, INVENTORY) for c in constraints] for word in words.tuples()]
    assert np.count_nonzero(naive) > 10
    assert fast.tolist() == naive
    assert scores(encode(constraints, geometry), geometry.nodes, trees, every).tolist() == naive
    transducer = Transducer(Grammar(dict(enumerate(constraints)), GenRules((), (), ())), INVENTORY)
    inputs = make_inputs([[(word, True)] for word in words.tuples()])
    assert (-best_candidates(transducer, inputs, np.zeros(24), 1).violations).tolist() == naive


def test_simple_patterns_are_learned_sooner_and_better(handout):
    assert min(handout["ptk"]["margin"], handout["vv"]["margin"]) >= 0.72
    assert 0.22 <= handout["pdk"]["margin"] <= 0.31
    assert 0.34 <= handout["hv"]["margin"] <= 0.45
    assert at(handout["ptk"], 200) > at(handout["pdk"], 200)
    assert at(handout["vv"], 1000) > at(handout["hv"], 1000)


def test_one_general_type_dominates_simple_patterns_and_two_coexist_in_hv(handout):
    assert handout["ptk"]["runs_with_a_perfect_majority"] >= 17
    assert handout["vv"]["runs_with_a_perfect_majority"] >= 17
    assert handout["hv"]["runs_with_two_large_types"] >= 17
    assert handout["vv"]["commonest"][0] == "Reward [αvoice]V[αvoice]"
    assert handout["vv"]["test_margin"] >= 0.6


def test_in_two_syllables_agreement_beats_a_two_feature_dependency(handout):
    margins = {name: handout[f"cvcv-{name}"]["margin"] for name in ("hh", "vv", "hb", "pv", "hv")}
    assert min(margins.pop("hh"), margins.pop("vv")) > max(margins.values()) + 0.1


def test_with_fixed_constraints_the_simple_pattern_is_learned_faster(reproduction):
    simple, complex_ = (reproduction["fixed_constraints"][name]["curve"] for name in ("ptk", "pdk"))
    assert simple[0] == complex_[0] == pytest.approx(0.5)
    assert all(one > other for one, other in zip(simple[1:], complex_[1:], strict=True))


def test_the_other_designs(handout):
    assert handout["strident"]["accuracy"] > handout["arbitrary"]["accuracy"] + 0.1
    middle = [handout[name]["margin"] for name in ("II", "III", "IV", "V")]
    assert handout["I"]["margin"] > max(middle) >= min(middle) > handout["VI"]["margin"]
    assert handout["blocked"]["test_margin"] < handout["control"]["test_margin"] / 2


def test_plain_trees_reach_the_same_margin():
    legal, illegal = (path.read_text(encoding="utf-8").split() for path in lists("hv"))
    ours = phonolearn.evolve(legal, illegal, copies=10, trials=300, runs=20)
    inventory = ours.model.inventory
    trees, geometry = plain_evolution.word_trees(
        [[w] for w in legal + illegal], build_geometry(inventory, len(inventory))
    )
    plain = [
        plain_evolution.evolve(trees[:4], trees[4:], geometry, 80, 300, s)[225:] for s in range(3)
    ]
    assert np.mean(plain) == pytest.approx(ours.margin, abs=0.05)


def test_with_variation_off_it_tracks_the_multiplicative_rule():
    legal, illegal = (path.read_text(encoding="utf-8").split() for path in lists("pdk"))
    classes = ["[+voice]", "[-voice]", "p", "b", "t", "d", "k", "ɡ"]
    start = [f"{sign}#{onset}" for sign in ("*", "Reward ") for onset in classes]
    result = phonolearn.evolve(
        legal, illegal, start=start, copies=60, trials=400, runs=40, **FROZEN
    )

    inventory, words = result.model.inventory, legal + illegal
    constraints = [parse_constraint(text) for text in start]
    harmony = -np.array(
        [[count_matches(c, inventory.number(w), inventory) for c in constraints] for w in words]
    )
    rng, weights, curve = np.random.default_rng(0), np.full((2000, 16), 1 / 16), []
    for _ in range(401):
        curve.append(np.mean(weights @ (harmony[:9].mean(axis=0) - harmony[9:].mean(axis=0))))
        d = harmony[rng.integers(9, size=2000)] - harmony[rng.integers(9, 18, size=2000)]
        weights *= 1 + 0.25 * d * np.maximum(0, 1 - (weights * d).sum(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
    assert curve[-1] > 0.3
    assert result.curves.mean(axis=0) == pytest.approx(
        np.array(curve)[result.checkpoints], abs=0.012
    )


def test_a_growing_population_reaches_the_target_on_a_complex_pattern():
    result = phonolearn.evolve(*lists("pdk"), grow=True, runs=3)
    assert result.margin > 0.95
    assert min(run.population for run in result.runs) > 3 * 198


def test_skipping_learns_a_long_distance_pattern_and_extends_it_further():
    def words(gaps, pairs):
        middles = ["".join(m) for gap in gaps for m in product(["ta", "ki"], repeat=gap)]
        return [f"{a}a{middle}{b}a" for a, b in pairs for middle in middles]

    agreeing, clashing = ["ss", "ʃʃ"], ["sʃ", "ʃs"]
    test = list(zip(words([4], agreeing), words([4], clashing), strict=True))
    margins = []
    for skipping in (False, True):
        training = (words([0, 1, 2], pairs) for pairs in (agreeing, clashing))
        result = phonolearn.evolve(*training, test=test, long_distance=skipping, trials=6000)
        margins.append(np.mean([pair.margin for pair in result.tests]))
    assert margins[0] < 0.1 < 0.35 < margins[1]


def test_mutation_puts_a_variable_on_a_whole_segment_only_if_asked():
    for asked in (False, True):
        result = phonolearn.evolve(*lists("vv"), segment_variables=asked)
        assert any("Root" in str(c) for c in result.model.grammar.constraints.values()) == asked


def test_neither_jobs_nor_the_order_of_words_changes_anything():
    legal, illegal = (path.read_text(encoding="utf-8").split() for path in lists("ptk"))
    one = phonolearn.evolve(legal, illegal, trials=300, runs=4, jobs=1).to_dict()
    assert phonolearn.evolve(legal[::-1], illegal, trials=300, runs=4, jobs=3).to_dict() == one
    assert phonolearn.evolve(legal, illegal, trials=300, runs=4, seed=1).to_dict() != one


def test_a_chart_of_any_symbols_serves():
    chart = [
        ["", "syl", "hard", "dark"],
        ["A", "+", "0", "0"],
        ["P", "-", "+", "+"],
        ["T", "-", "+", "-"],
    ]
    chart += [["M", "-", "-", "+"], ["N", "-", "-", "-"]]
    result = phonolearn.evolve(["P A", "T A"], ["M A", "N A"], features=chart, runs=3)
    assert result.constraints[0].constraint in ("Reward [+hard]", "*[-hard]")


def test_the_command_saves_a_model_and_a_plot(run, tmp_path):
    model, plot, test = tmp_path / "model.json", tmp_path / "plot.svg", FOLDER / "vv/test.txt"
    options = ["--copies", 25, "--runs", 3, "--test", test, "--save", model, "--plot", plot]
    result = json.loads(run("evolve", *lists("vv"), *options, "--json")[1])
    assert result["margin"] == pytest.approx(np.mean([one["margin"] for one in result["runs"]]))
    assert result["runs"][0]["margin"] == pytest.approx(np.mean(result["runs"][0]["curve"][75:]))
    assert "<svg" in plot.read_text(encoding="utf-8")

    pair = result["tests"][0]
    first, second = phonolearn.predict(model, [pair["first"], pair["second"]]).items
    assert first.harmony - second.harmony == pytest.approx(np.log(19) * pair["margin"])


def test_an_evolved_constraint_pastes_into_a_grammar():
    [best, *_] = phonolearn.evolve(*lists("vv"), runs=3).constraints
    grammar = {"constraints": [best.constraint, "Ident[voice]", "Ident[voice]/stem"]}
    rows = paradigms("pɪ-p x-A", "bæ-b y-A", "pæ z", "bɪ w")
    result = phonolearn.lexicon(rows, grammar=grammar)
    [item] = phonolearn.predict(result, {"morphemes": ["w-A"]}).items
    assert item.outputs[0].form == "b ɪ b"


def test_a_skipped_test_word_takes_its_partner_with_it(write):
    good = "pæp\tbæp\npɪb\tbɪb\n"
    options = {"trials": 200, "runs": 2, "skip_bad_rows": True}
    expected = phonolearn.evolve(*lists("vv"), test=write("good.txt", good), **options).tests
    mixed = write("mixed.txt", f"p%p\tbɪp\n{good}bæb\tp%b\n")
    with pytest.warns(phonolearn.InputWarning, match="skipped"):
        assert phonolearn.evolve(*lists("vv"), test=mixed, **options).tests == expected
    assert len(expected) == 2


def test_a_run_can_be_cancelled_between_checkpoints():
    class Impatient(phonolearn.Monitor):
        def show(self, stage, fraction):
            if stage == "evolving" and fraction:
                fractions.append(fraction)
                self.cancel()

    fractions = []
    with pytest.raises(phonolearn.CancelledError):
        phonolearn.evolve(*lists("vv"), trials=10**7, runs=1, progress=Impatient())
    assert max(fractions) < 0.01


def test_a_constraint_is_drawn_under_the_feature_geometry():
    assert draw(tree_of(parse_constraint("*#ˈ(.[+voice,αPlace])"))).splitlines() == [
        "L PrWd",
        "└─ L σ (head)",
        "   └─ Root",
        "      ├─ Laryngeal",
        "      │  └─ +voice",
        "      └─ αPlace",
    ]


@pytest.mark.parametrize(
    ("legal", "options", "message"),
    [
        ("\n", {}, r"legal\.txt is empty"),
        ("pa\nɡa\n", {}, r'"ɡa" is both legal \(.*legal\.txt, row 2\) and illegal \(.*row 3\)'),
        ("pa\np3\n", {}, r'legal\.txt, row 2.*unknown symbol "3"'),
        ("pa\n∅\n", {}, r"row 2.*no segments"),
        ("pa", {"trials": 0}, "trials cannot be 0"),
        ("pa", {"copies": 10**5}, "limit"),
        ("pa", {"start": ["*[C,^p]"]}, "cannot have the complement"),
        ("pa", {"start": ["Max"]}, "faithfulness does not evolve"),
    ],
)
def test_bad_input_is_refused_with_its_cause(legal, options, message, write):
    with pytest.raises(InputError, match=message):
        phonolearn.evolve(write("legal.txt", legal), write("other.txt", "ba\nda\nga"), **options)
