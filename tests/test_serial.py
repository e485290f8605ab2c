import json
import random
import re
from collections import Counter
from functools import cache
from itertools import permutations, product

import numpy as np
import pytest
from conftest import EXAMPLES
from oracles import Metre, correspondences, derivations, metrical_marks

import phonolearn
from phonolearn.engine.serial import Stepper
from phonolearn.errors import InputError
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.reader import Reader
from phonolearn.monitor import Monitor
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import infer_spelling
from phonolearn.phonology.stress import stress_levels, with_stresses

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

SYMBOLS = ["t", "d", "n", "a", "i"]
INVENTORY = build_inventory(infer_spelling(SYMBOLS, {}), SYMBOLS)
STRESSED = with_stresses(build_inventory(infer_spelling(["ˈta"], {}), ["t", "a", "aː", "i"]))
SERIAL = EXAMPLES / "serial"
EDITS = ["Max", "Dep", "Ident"]
MARKEDNESS = ["Onset", "NoCoda", "*CC", "*[-son,+voice]#", "*V t V", "*a#", "*i...i", "*n t"]
FAITHFULNESS = ["Max(V)", "Max/σ1", "Max/_V", "Ident[voice]/onset", "Dep/_#", "Ident[high]"]
FOOTING = [
    *("Parse", "FootNonFinal", "Iambic", "FootNonInitial", "FtBin", "WSP", "NonFinal"),
    *("*FootFoot", "HaveFoot", "AllFeetLeft", "AllFeetRight", "WordFootLeft", "*Clash"),
]


def built(data, inventory=INVENTORY):
    return read_grammar(Reader(Monitor()), data).build(inventory)[0]


def first_step(grammar, morphs, inventory=INVENTORY):
    stepper = Stepper(grammar, inventory, Monitor())
    forms, stems = zip(*morphs, strict=True)
    tableau = stepper.tableau(stepper.start(forms, stems))
    marks = map(tuple, tableau.violations.tolist())
    return Counter(zip(map(stepper.form, tableau.stages), marks, strict=True))


def one_change(listed, counted):
    """Keep the derivations with one mark at most on the first constraints, which count edits."""
    return Counter(
        (form, tuple(marks))
        for form, rows in listed.items()
        for marks in rows
        if sum(marks[:counted]) <= 1
    )


def outputs(result):
    return [sorted(form.replace(" ", "") for form in own) for own in result.winners]


def serial(words, grammar, **options):
    return phonolearn.tableau(words, grammar=grammar, framework="serial", **options)


@pytest.mark.parametrize("seed", range(12))
def test_a_step_has_the_parallel_candidates_that_make_one_change(seed):
    rng = random.Random(seed)
    names = [*EDITS, *rng.sample(MARKEDNESS, 3), *rng.sample(FAITHFULNESS, 3)]
    names += ["*C+V", "Max/stem", "Dep/morpheme"][: seed % 3]
    gen = {
        "delete": rng.choice([["V"], ["t", "i"]]),
        "change": rng.choice([["t ~ d"], ["a ~ i", "d -> n"]]),
        "insert": rng.choice([["i"], ["t / V_V", "i / C_#"], ["a / _+"]]),
    }
    grammar = built({"constraints": names, "gen": gen})
    for _ in range(3):
        sizes = rng.choice([(1,), (4,), (2, 2), (1, 3)])
        word = [(INVENTORY.number(rng.choices(SYMBOLS, k=n)), i == 0) for i, n in enumerate(sizes)]
        assert first_step(grammar, word) == one_change(derivations(grammar, INVENTORY, word), 3)


@pytest.mark.parametrize("word", ["t a n", "a n t i", "n t a d"])
def test_a_step_may_swap_or_fuse_two_segments(word):
    names = ["Max", "Dep", "Linearity", "Uniformity", "Ident[nasal]", "AnchorLeft", "NoCoda"]
    gen = {"change": [], "insert": ["i"], "metathesize": ["V C"], "coalesce": ["n t"]}
    grammar, word = (
        built({"constraints": names, "gen": gen}),
        [(INVENTORY.number(word.split()), True)],
    )
    assert first_step(grammar, word) == one_change(correspondences(grammar, INVENTORY, word), 4)


@pytest.mark.parametrize("seed", range(6))
def test_stages_keep_whole_feet_through_any_changes_and_have_their_marks(seed):
    rng, names = random.Random(seed), [*FOOTING, *["MainLeft"] * (seed % 2)]
    faithful = ["Max(V)", "Dep(V)", "Ident[long]", "Linearity", "Uniformity(V)", "Ident[stress]"]
    grammar = built(names + faithful[: 5 + (seed > 3)], STRESSED)
    stepper, levels = Stepper(grammar, STRESSED, Monitor()), stress_levels(STRESSED)
    stage = stepper.start((STRESSED.number(["t", "a", "t", "aː", "i", "t", "t", "a"]),), [True])
    for _ in range(8):
        tableau = stepper.tableau(stage)
        assert len(tableau.stages) == len(stepper.gen.successors(stepper.stages[stage]))
        for one, marks in zip(tableau.stages, tableau.violations.tolist(), strict=True):
            form, feet, _ = stepper.stages[one]
            vowels = [own for own in form if STRESSED.plus("syllabic")[own]]
            stress, feet = levels[vowels].tolist(), [tuple(sorted({*foot})) for foot in feet]
            assert [sum(stress[i] > 0 for i in foot) for foot in feet] == [1] * sum(
                map(bool, stress)
            )
            assert not (seed % 2 and feet) or stress.count(1) == 1
            if vowels:
                expected = metrical_marks(
                    Metre(STRESSED.plus("long")[vowels].tolist(), stress, feet)
                )
                assert marks[: len(names)] == [expected[name] for name in names]
        footed = [one for one in tableau.stages if stepper.stages[one].feet]
        stage = rng.choice(footed)


class Naive:
    """Derives some words under every ranking, one by one. A stage is whatever `step` takes."""

    def __init__(self, grammar, words, starts, step, spell):
        self.grammar, self.words, self.names = grammar, words, grammar["constraints"]
        self.starts, self.step, self.spell = starts, cache(step), spell

    def outputs(self, order):
        found = []
        for start in self.starts:
            seen, ends = [start], set()
            for stage in seen:
                rows = [([marks[i] for i in order], one) for one, marks in self.step(stage)]
                best = min(marks for marks, _ in rows)
                winners = {one for marks, one in rows if marks == best}
                seen += winners.difference(seen)
                ends |= {self.spell(stage)} & set(map(self.spell, winners & {stage}))
                # Without Dep, insertion may tie for ever.
                if len(seen[-1]) > len(start) + 2:
                    ends = {"too many"}
                    break
            found.append(tuple(sorted(ends)))
        return tuple(found)

    @property
    def languages(self):
        return {order: self.outputs(order) for order in permutations(range(len(self.names)))}


def segmental(rng):
    names = ["Max", "Dep", *rng.sample(MARKEDNESS, 3)]
    gen = {"delete": [rng.choice("CV")], "change": [], "insert": [rng.choice("ti")]}
    data = {"constraints": names, "gen": gen, "segments": " ".join(SYMBOLS)}
    grammar, words = built(data), rng.sample(["tad", "ata", "anti", "nad", "aid", "itti"], 3)

    def step(form):
        return list(one_change(derivations(grammar, INVENTORY, [(form, True)]), 2))

    starts = list(map(INVENTORY.number, words))
    return Naive(data, words, starts, step, lambda form: INVENTORY.spell(form, ""))


def metrical(rng):
    names = ["Parse", *rng.sample(FOOTING[1:], 4)]
    weights = [tuple(rng.random() < 0.3 for _ in range(size)) for size in (2, 3, 4)]

    def marks(heavy, feet):
        stress = [int(any(i == head for _, head in feet)) for i in range(len(heavy))]
        found = metrical_marks(Metre(heavy, stress, sorted(foot for foot, _ in feet)))
        return [found[name] for name in names]

    def step(stage):
        heavy, feet = stage
        free = set(range(len(heavy))).difference(*(foot for foot, _ in feet))
        new = [(f, i) for i in free for f in [(i,), (i, i + 1), (i - 1, i)] if free >= set(f)]
        return [((heavy, own), marks(heavy, own)) for own in [feet, *(feet | {f} for f in new)]]

    def spell(stage):
        heads = {head for _, head in stage[1]}
        return "".join("ˈ" * (i in heads) + "ta" + "ː" * own for i, own in enumerate(stage[0]))

    starts = [(heavy, frozenset()) for heavy in weights]
    return Naive({"constraints": names}, list(map(spell, starts)), starts, step, spell)


@cache
def naive(seed):
    found = (metrical if seed % 2 else segmental)(random.Random(seed))
    return found, found.languages


def joined(forms):
    return tuple(sorted(form.replace(" ", "") for form in forms))


@pytest.mark.parametrize("seed", range(10))
def test_a_serial_typology_counts_what_trying_every_ranking_does(seed):
    system, languages = naive(seed)
    found, counts = (
        phonolearn.typology(system.words, grammar=system.grammar, framework="serial"),
        Counter(),
    )
    for one in found.languages:
        counts[tuple(map(joined, one.outputs))] += one.rankings
        place = [
            dict(zip(np.take(system.names, order), range(5), strict=True)) for order in languages
        ]
        fits = [
            all(min(at[w] for w in W) < min(at[x] for x in L) for W, L in one.basis) for at in place
        ]
        assert sum(fits) == one.rankings
        given = {own for own, fit in zip(languages.values(), fits, strict=True) if fit}
        assert given == {tuple(map(joined, one.outputs))}
    assert counts == Counter(languages.values())


@pytest.mark.parametrize("seed", range(10))
def test_a_partial_ranking_gives_the_outputs_of_the_total_ones_that_fit(seed):
    (system, languages), rng = naive(seed), random.Random(seed)
    for size in (2, 3, 5):
        chain = rng.sample(range(5), size)
        fitting = [
            own for order, own in languages.items() if [i for i in order if i in chain] == chain
        ]
        found = serial(
            system.words, system.grammar, ranking=" >> ".join(system.names[i] for i in chain)
        )
        assert outputs(found) == [sorted(set().union(*own)) for own in zip(*fitting, strict=True)]


@pytest.mark.parametrize("seed", range(10))
def test_rank_finds_a_serial_ranking_just_where_there_is_one(seed):
    (system, languages), rng = naive(seed), random.Random(seed)
    mixed = [[rng.choice(own) for own in zip(*languages.values(), strict=True)] for _ in range(2)]
    for wanted in [*rng.sample([*languages.values()], 2), *mixed]:
        rows = [
            [word, form or "∅"]
            for word, own in zip(system.words, wanted, strict=True)
            for form in own
        ]
        found = phonolearn.rank(
            [["input", "output"], *rows], grammar=system.grammar, framework="serial"
        )
        exact = [order for order, own in languages.items() if own == tuple(wanted)]
        loose = [
            order
            for order, own in languages.items()
            if all(set(a) <= set(b) for a, b in zip(wanted, own, strict=True))
        ]
        assert found.consistent == bool(loose) and bool(found.ties) == bool(loose and not exact)
        if not loose:
            assert found.obstacles or found.variation
            continue
        for parts in product(*map(permutations, found.strata)):
            assert tuple(system.names.index(n) for own in parts for n in own) in (exact or loose)
        for argument in found.arguments:
            above, below = ([*map(system.names.index, own)] for own in argument.ranking)
            holds = [min(map(o.index, above)) < min(map(o.index, below)) for o in exact or loose]
            assert argument.certain == all(holds)
        for i, name in enumerate(system.names) if exact else ():
            rest = permutations(set(range(5)) - {i})
            assert (name in found.unnecessary) == any(
                system.outputs(o) == tuple(wanted) for o in rest
            )


@cache
def counting():
    paths = SERIAL / "counting.txt", SERIAL / "counting.toml"
    return phonolearn.typology(paths[0], grammar=paths[1], framework="serial")


def test_names_and_plain_words_give_lamonts_numbers():
    found = counting()
    assert (found.count, found.distinct_parses, found.overtly_distinct) == (265, 263, 230)
    assert found.rankings == 3_628_800


def test_the_derivations_are_lamonts(shared):
    def his(form):
        for foot, letters in [("(ˈta.ta)", "Tt"), ("(ta.ˈta)", "iI"), ("(ˈta)", "F"), ("ta", "s")]:
            form = form.replace(foot, letters)
        return form.replace(".", "")

    text = (shared / "data/typology/serial/traditionalHS.tsv").read_text("utf-8")
    chains = [tuple(line.strip().split(" -> ")[:-1]) for line in re.findall(".* -> .*", text)]
    theirs = [tuple(chains[i : i + 8]) for i in range(0, len(chains), 8)]
    ours = [
        tuple(tuple(map(his, path)) for (path,) in one.derivations) for one in counting().languages
    ]
    assert sorted(ours) == sorted(theirs)


def test_each_step_is_shown_with_its_change_and_its_tableau(run):
    paths = SERIAL / "inputs.txt", "--grammar", SERIAL / "grammar.toml"
    found = json.loads(run("tableau", *paths, "--framework", "serial", "--json")[1])
    assert found["winners"][0] == ["ˈp a t"]
    (path,) = found["derivations"][0]["paths"]
    assert [step["parse"] for step in path] == ["pa.ta", "(ˈpa.ta)", "(ˈpat)"]
    assert [step.get("change") for step in path] == [None, "add a foot", "a → ∅"]
    steps = [one for one in found["tableaux"] if one["word"] == "pata"]
    assert [one["step"] for one in steps] == [1, 2, 3]
    winners = [row["form"] for one in steps for row in one["candidates"] if row["wins"]]
    assert winners == ["(ˈpa.ta)", "(ˈpat)", "(ˈpat)"]


def test_tied_winners_each_go_on():
    found = serial(["tadnad"], {"ranking": "*d >> Max"}, rows="all")
    assert outputs(found) == [["tana"]]
    assert [[step.label for step in path] for path in found.derivations[0].paths] == [
        ["tadnad", "tanad", "tana"],
        ["tadnad", "tadna", "tana"],
    ]
    assert [len(one.candidates) for one in found.tableaux] == [3, 3, 3, 2]


def test_a_segment_changes_by_one_constraint_or_one_rule_at_a_step():
    ranking = "*t >> *{d,s} >> Ident[continuant] >> Ident[voice]"
    for gen in ({}, {"change": ["t -> d", "d -> z"]}):
        grammar = {"ranking": ranking, "segments": "d s z", "gen": gen}
        (path,) = serial(["ta"], grammar).derivations[0].paths
        assert [step.label for step in path] == ["ta", "da", "za"]


def test_main_stress_moves_freely_if_a_constraint_sees_it():
    feet = "FtBin >> Parse >> Trochee >> AllFeetLeft"
    assert outputs(serial(["tatatatata"], {"ranking": feet})) == [["ˈtataˈtatata"]]
    assert outputs(serial(["tatatatata"], {"ranking": f"{feet} >> MainRight"})) == [
        ["ˌtataˈtatata"]
    ]
    grid = {"ranking": "*Clash >> *Lapse >> AlignX1L >> AlignX2L"}
    assert outputs(serial(["tatatatata"], grid)) == [["taˈtataˌtata"]]


def test_an_inputs_stress_is_kept_only_if_it_is_protected():
    feet = "FtBin >> Parse >> Trochee >> AllFeetLeft"
    assert serial(["taˈtata"], {"ranking": feet}, feet=True).winners == [["(ˈta.ta)ta"]]
    kept = serial(["taˈtata"], {"ranking": f"Max[+stress] >> {feet}"}, feet=True)
    assert kept.winners == [["ta(ˈta.ta)"]]


def test_a_morpheme_stays_in_its_class_when_its_form_changes():
    grammar = {"ranking": "NoCoda/native >> Max(C) >> NoCoda", "classes": {"native": ["tantat"]}}
    assert outputs(serial(["tantat", "dandat"], grammar)) == [["tana", "tata"], ["dandat"]]


def test_weights_choose_each_step():
    weights = {"*[-son,+voice]": 2, "*[-son,+voice]#": 2, "Ident[voice]": 3}
    found = serial(["dad"], {"weights": weights, "segments": "t"})
    assert outputs(found) == [["dat"]]
    assert [one.candidates[0].harmony for one in found.tableaux] == [-5, -2]


def test_what_needs_two_changes_at_once_is_explained_and_mended():
    rows = [["input", "output"], ["tant", "ta"], ["ta", "ta"]]
    found = phonolearn.rank(rows, grammar=["NoCoda", "Max(C)"], framework="serial")
    assert not found.consistent and found.parallel
    assert [(one.input, one.possible) for one in found.obstacles] == [("tant", ["t a n t"])]
    assert found.remedies
    for remedy in found.remedies:
        mended = ["NoCoda", "Max(C)", *remedy.names]
        assert phonolearn.rank(rows, grammar=mended, framework="serial").consistent


def test_a_serial_ranking_is_saved_and_applied_to_new_words(tmp_path):
    found = phonolearn.rank(SERIAL / "heard.csv", grammar=SERIAL / "free.toml", framework="serial")
    found.save(tmp_path / "model.json")
    found.save_grammar(tmp_path / "grammar.toml")
    (item,) = phonolearn.predict(tmp_path / "model.json", ["kinupetasomi"]).items
    assert [(own.form.replace(" ", ""), own.probability) for own in item.outputs] == [
        ("ˈkinˈpetˈsom", pytest.approx(1))
    ]
    assert outputs(serial(["kinupetasomi"], tmp_path / "grammar.toml")) == [["ˈkinˈpetˈsom"]]


@pytest.mark.parametrize(
    ("grammar", "problem"),
    [
        ({"ranking": "Reward i# >> Reward i >> Dep(i)", "gen": {"insert": ["i / _#"]}}, "converge"),
        ({"ranking": "NoCoda", "gen": {"insert": ["i", "a"]}}, "so many steps tie"),
        ({"ranking": "Max", "inviolable": ["*t"]}, "no one change frees"),
        ({"strata": [{"ranking": "Max"}, {"ranking": "Max"}]}, "one set of constraints"),
    ],
)
def test_what_cannot_be_derived_serially_is_refused(grammar, problem):
    with pytest.raises(InputError, match=problem):
        serial(["tat"], grammar)


def test_listed_tableaux_cannot_be_serial():
    with pytest.raises(InputError, match="--grammar"):
        phonolearn.rank(EXAMPLES / "ranking/syllables.txt", framework="serial")


def test_a_file_may_give_each_pair_with_an_arrow(tmp_path):
    (tmp_path / "pairs.txt").write_text("pat -> pa\ntak → ta\n", "utf-8")
    found = phonolearn.rank(tmp_path / "pairs.txt", grammar=["Max", "NoCoda"], framework="serial")
    assert found.strata == [["NoCoda"], ["Max"]]
