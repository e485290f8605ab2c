import random
import re
import tomllib
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from oracles import (
    Metre,
    footings,
    make_inputs,
    metrical_derivations,
    metrical_marks,
    stress_patterns,
)
from test_engine import assert_same, listed_sums, sums

import phonolearn
from phonolearn.arrays import Ragged
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.store import LatticeStore
from phonolearn.engine.transducer import Transducer
from phonolearn.errors import InputError
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.reader import Reader
from phonolearn.models.notated import Surface
from phonolearn.monitor import Monitor
from phonolearn.notation.parser import parse_constraint
from phonolearn.phonology.feet import feet_of, read_feet, with_feet, without_feet, write_feet
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import infer_spelling
from phonolearn.phonology.stress import with_stresses

PLAIN = build_inventory(infer_spelling(["ˈta"], {}), ["t", "n", "l", "a", "aː", "i"])
INVENTORY = with_stresses(PLAIN)
NAMES = list(metrical_marks(Metre([], [], [])))
FOOT, GRID = NAMES[:12], NAMES[18:30]
TROCHEES = ["FtBin", "FootNonFinal", "Parse", "AllFeetLeft", "MainLeft"]


def built(data):
    return read_grammar(Reader(Monitor()), data).build(INVENTORY)[0]


def ranked(*first):
    return {"ranking": " >> ".join(dict.fromkeys([*first, *FOOT]))}


def winners(words, grammar, **options):
    found = phonolearn.tableau(words, grammar=grammar, **options).winners
    return [" ~ ".join(form.replace(" ", "") for form in own) for own in found]


def light_and_heavy(weights):
    return INVENTORY.number(one for own in weights for one in ("t", "aː" if own == "H" else "a"))


@pytest.mark.parametrize("seed", range(30))
def test_lattice_sums_with_stress_and_feet_equal_enumeration(seed):
    rng = random.Random(seed)
    feet, heavy_codas = seed % 3 > 0, seed % 2 == 0
    names = [*rng.sample(NAMES[1:18], 4), "WSP"] if feet else ["WSP", "*Lapse"]
    names += [name for name in rng.sample(NAMES[18:], 4) if name not in names]
    gen = {
        "delete": rng.choice([[], ["i"], ["n"]]),
        "change": rng.choice([[], ["a ~ aː"]]),
        "insert": rng.choice([[], ["i / C_#"], ["t / V_V"]]),
    }
    segmental = ["Max", "Dep", "Ident", "NoCoda", "*t a"]
    data = {"constraints": segmental + names, "gen": gen}
    grammar = built(data | {"heavy": ["Vː", "VC"]} if heavy_codas else data)
    plain = built({"constraints": segmental, "gen": gen})
    weights = np.array([rng.random() * [0, 1, 3, 50, 1000][seed % 5] for _ in grammar.constraints])
    pieces = ["t a", "t aː", "i", "t l a", "n i n", "t"]
    forms = [" ".join(rng.choices(pieces, k=size)).split() for size in (1, 3, 4)]
    words = [[(INVENTORY.number(form), True)] for form in forms]
    listed = [
        metrical_derivations(plain, names, INVENTORY, word, feet=feet, heavy_codas=heavy_codas)
        for word in words
    ]
    store = LatticeStore(Transducer(grammar, INVENTORY))
    totals = sums(store, store.add(make_inputs(words)), weights)
    for ours, outputs in zip(totals, listed, strict=True):
        assert_same(ours, listed_sums([row for rows in outputs.values() for row in rows], weights))
    pairs = [(i, rng.choice(sorted(listed[i]))) for i in range(3) for _ in range(3)]
    factors = store.add(make_inputs([words[i] for i, _ in pairs]), Ragged.of([f for _, f in pairs]))
    for ours, (i, output) in zip(sums(store, factors, weights), pairs, strict=True):
        assert_same(ours, listed_sums(listed[i][output], weights))


def test_part_footed_forms_are_written_read_and_counted():
    grammar, forms, expected = built(NAMES), [], []
    for heavy, stress in product(product([False, True], repeat=3), product(range(3), repeat=3)):
        vowels = [["", "ˈ", "ˌ"][s] + ["a", "aː"][h] for h, s in zip(heavy, stress, strict=True)]
        plain = INVENTORY.number(one for vowel in vowels for one in ("t", vowel))
        for feet in footings(stress):
            form = with_feet(plain, [0, 2, 4], [(foot[0], foot[-1]) for foot in feet])
            text = write_feet(form, INVENTORY)
            assert read_feet(text, INVENTORY, grammar.syllabifier(INVENTORY)) == form
            assert without_feet(form) == plain and len(feet_of(form)[1]) == text.count("(")
            forms.append(form)
            expected.append(list(metrical_marks(Metre(heavy, list(stress), feet)).values()))
    assert Surface(grammar, INVENTORY).of_footed(forms).tolist() == expected


def published(path):
    """Return each input's candidates, with their marks."""
    found = []
    for line in path.read_text("utf-8").splitlines()[2:]:
        given, candidate, _, *marks = line.split("\t")
        if given:
            found.append((given, {}))
        found[-1][1][candidate] = [float(mark or 0) for mark in marks]
    return found


def generated(names, words, most):
    transducer = Transducer(built(names), INVENTORY, footed=True)
    inputs = make_inputs([[(word, True)] for word in words])
    every = best_candidates(transducer, inputs, np.ones(len(names)), most + 1)
    found = [{} for _ in words]
    for i, form, marks in zip(every.input, every.outputs.tuples(), every.violations, strict=True):
        found[i][form] = marks.tolist()
    return found


def test_names_and_plain_words_give_tesar_and_smolenskys_candidates_and_marks(shared):
    tableaux = published(shared / "data/typology/ts62.txt")
    words = [light_and_heavy(re.findall("[LH]", given)) for given, _ in tableaux]
    most = max(len(own) for _, own in tableaux)
    for ours, (_, theirs) in zip(generated(FOOT, words, most), tableaux, strict=True):
        texts = (write_feet(form, INVENTORY) for form in ours)
        texts = (text.replace("taː", "H").replace("ta", "L").replace(".", "") for text in texts)
        texts = (re.sub("ˌ(.)", r"\g<1>2", re.sub("ˈ(.)", r"\g<1>1", text)) for text in texts)
        named = {re.sub(r"[\[\] ]", "", label): marks for label, marks in theirs.items()}
        assert dict(zip(texts, ours.values(), strict=True)) == named


def test_names_and_plain_words_give_tesar_and_smolenskys_4013_languages():
    words = ["".join(own) for n in range(2, 6) for own in product(["ta", "taː"], repeat=n)]
    assert phonolearn.typology([*words, "ta" * 6, "ta" * 7], grammar=FOOT).count == 4_013


def test_names_and_plain_words_give_gordons_marks(shared):
    tableaux = published(shared / "data/typology/gordon_2to8.txt")
    words = [light_and_heavy("L" * size) for size in range(2, 9)]
    found = generated(GRID, words, len(stress_patterns(8)))
    for ours, (_, theirs) in zip(found, tableaux, strict=True):
        digits = {INVENTORY.find(vowel): str(i) for i, vowel in enumerate(["a", "ˈa", "ˌa"])}
        assert {"".join(map(digits.get, form[1::2])): m for form, m in ours.items()} == theirs


def test_gordons_152_languages_have_main_stress_on_the_left_or_on_the_right():
    words, found = ["ta" * size for size in range(2, 9)], set()
    for left_out in ("AlignX2L", "AlignX2R"):
        languages = phonolearn.typology(words, grammar=[n for n in GRID if n != left_out]).languages
        assert len(languages) == 79
        found |= {str(own.outputs) for own in languages}
    assert len(found) == 152


def test_the_lattice_grows_as_a_polynomial_in_the_length_of_a_word():
    def arcs(size):
        store = LatticeStore(Transducer(built(FOOT), INVENTORY))
        nodes = store.add(make_inputs([[(light_and_heavy("LLH" * size), True)]])).nodes
        return store.lattice(nodes.values)[0].arcs

    assert arcs(12) < 5 * arcs(6)


def test_feet_are_hidden_unless_asked_for():
    words, grammar = ["tatataːta", "patakamatra"], ranked(*TROCHEES)
    assert winners(words, grammar) == ["ˈtataˌtaːta", "ˈpataˌkamatra"]
    assert winners(words, grammar, feet=True) == ["(ˈta.ta)(ˌtaː.ta)", "(ˈpa.ta)(ˌka.ma)tra"]
    assert winners(["patra"], ranked("FtBin", "Iambic")) == ["paˈtra"]
    typology = phonolearn.typology(["tata"], grammar=FOOT, feet=True)
    assert "(ˈta.ta)" in typology.to_text()
    assert "(ˈta.ta)" not in phonolearn.typology(["tata"], grammar=FOOT).to_text()
    with pytest.raises(InputError, match="no feet to show"):
        winners(words, GRID, feet=True)


def test_what_a_grammar_names_decides_what_gen_builds():
    def structure(*names, **gen):
        grammar = built({"constraints": list(names), "gen": gen})
        return grammar.assigns_stress, grammar.has_feet

    assert all(structure(name, "Max") == (True, True) for name in FOOT)
    assert all(structure(name, "WSP") == (True, False) for name in GRID)
    assert structure("*ˈσˈσ", "*σ<heavy>#") == (False, False)
    assert structure("Parse", stress=False) == (False, True)
    assert structure("*Clash", feet=True) == (True, True)
    with pytest.raises(InputError, match="no feet"):
        structure("Parse", feet=False)


@pytest.mark.parametrize(
    ("heavy", "expected"),
    [
        (None, ["ˈtatanta", "ˈtatatta", "taˈtaːta"]),
        (["Vː", "VC"], ["taˈtanta", "taˈtatta", "taˈtaːta"]),
        (["V[+son]"], ["taˈtanta", "ˈtatatta", "ˈtataːta"]),
    ],
)
def test_which_rhymes_are_heavy_is_a_setting(heavy, expected):
    grammar = {"ranking": "*Secondary >> WSP >> AlignMainLeft", "heavy": heavy}
    assert winners(["tatanta", "tatatta", "tataːta"], grammar) == expected


def test_iambs_lengthen_their_heads_and_unfooted_vowels_delete():
    iambs = ["FtBinSyllables", "Iambic", "Parse", "AllFeetLeft", "MainLeft"]
    lengthening = ranked(*iambs, "*Ft(σ σ<light,stressed>)", "Ident[long]") | {"segments": "aː"}
    assert winners(["patakamana"], lengthening, feet=True) == ["(pa.ˈtaː)(ka.ˌmaː)na"]
    deleting = ranked("FtBinSyllables", "FootNonFinal", "*(V)<unfooted>", "Max(V)", "NoCoda")
    deleting["gen"] = {"delete": ["i"]}
    assert winners(["patakamani", "patika"], deleting, feet=True) == [
        "(ˈpa.ta)(ˌka.man)",
        "(ˈpat.ka)",
    ]


def test_lexical_stress_is_kept_only_by_faithfulness_to_it():
    words = ["tataˈta", "tatata"]
    assert winners(["tataˈta", "kati"], {"ranking": "Ident >> AlignX1L"}) == ["ˈtatata", "ˈkati"]
    assert winners(words, {"ranking": "Max[+stress] >> *Secondary >> AlignX1L"}) == [
        "tataˈta",
        "ˈtatata",
    ]


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ([["pata", "páta"], ["kilo", ""]], {}, "kílo"),
        ([["pata", "pàtá"], ["kilo", ""]], {"acute": "stress"}, "kílo"),
        ([["pata", "pa1ta"], ["kilo", ""]], {"digits": "stress"}, "ki1lo"),
        ([["CVCV", "ˈCVCV"], ["CVCVC", ""]], {}, "ˈCVCVC"),
        ([["P AA0 T AA0", "P AA1 T AA0"], ["K IY0 L OW0", ""]], {}, "KIY1LOW0"),
    ],
)
def test_stress_is_written_as_the_file_writes_it(rows, options, expected):
    found = winners([["input", "output"], *rows], {"ranking": "AlignX1L"}, **options)
    assert found[1] == expected


MAPPINGS = [
    ["input", "output"],
    ["tata", "ˈtata"],
    ["tatata", "taˈtata"],
    ["tatatata", "ˌtataˈtata"],
    ["tatatatata", "taˌtataˈtata"],
    ["tatatatatata", "ˌtataˌtataˈtata"],
]


def test_rank_finds_the_feet_that_overt_forms_hide():
    for fixed, feet in [("FootNonFinal", "ta(ˌta.ta)(ˈta.ta)"), ("Iambic", "(ta.ˌta)(ta.ˈta)ta")]:
        others = ", ".join(name for name in FOOT if name != fixed)
        found = phonolearn.rank(MAPPINGS, grammar=FOOT, fixed=f"{fixed} >> {others}")
        assert found.consistent
        assert feet in [own.parse for own in found.parses]
    order = {"ranking": " >> ".join(name for stratum in found.strata for name in stratum)}
    assert winners([row[0] for row in MAPPINGS[1:]], order) == [row[1] for row in MAPPINGS[1:]]


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        (["FtBin", "FootNonFinal", "Parse", "AllFeetRight", "MainLeft"], "MainRight"),
        (["NonFinality", "*Clash", "*Lapse", "AlignX1L", "AlignX2L"], "AlignX2R"),
    ],
)
def test_rank_names_the_metrical_constraint_that_is_missing(names, missing):
    found = phonolearn.rank(MAPPINGS, grammar=names)
    assert not found.consistent
    assert [missing] in [remedy.names for remedy in found.remedies]


def test_a_fitted_model_stresses_longer_words_with_new_vowels(tmp_path):
    grammar = {"constraints": [*FOOT[:5], "AllFeetRight", "MainRight"], "heavy": ["Vː", "VC"]}
    phonolearn.fit(MAPPINGS, grammar=grammar, sd=20, restarts=3).save(tmp_path / "m.json")
    assert '"V C"' in (tmp_path / "m.json").read_text("utf-8")
    (item,) = phonolearn.predict(tmp_path / "m.json", ["pilokemunarisa"]).to_dict()["items"]
    best = max(item["outputs"], key=lambda own: own["probability"])
    assert best["form"].replace(" ", "") == "piˌlokeˌmunaˈrisa"


def test_lexicon_stores_no_stress_that_feet_predict():
    rows = [["form", "morphemes"]]
    for stem, forms in {
        "dog": ["ˈpata", "ˈpata-ki", "ˈpata-ˌmunu"],
        "cat": ["ˈkitana", "ˈkitaˌna-ki", "ˈkitaˌna-munu"],
        "owl": ["ˈnupi", "ˈnupi-ki", "ˈnupi-ˌmunu"],
    }.items():
        rows += map(list, zip(forms, [stem, f"{stem}-A", f"{stem}-B"], strict=True))
    result = phonolearn.lexicon(rows, grammar=TROCHEES)
    stored = {label: own[0]["form"] for label, own in result.to_dict()["lexicon"].items()}
    assert (stored["dog"], stored["cat"], stored["B"]) == ("p a t a", "k i t a n a", "m u n u")
    asked = [["morphemes", "underlying"], ["new-B", "tomepa-munu"]]
    (item,) = phonolearn.predict(result, asked).to_dict()["items"]
    assert item["outputs"][0]["form"].replace(" ", "") == "ˈtomeˌpamunu"
    good, bad = phonolearn.predict(result, ["ˈpataˌkima", "paˈtakima"]).items
    assert good.harmony > bad.harmony


def test_inspect_counts_typed_feet_or_else_each_footing():
    found = phonolearn.inspect("(ˈta.ta)(ˌtaː)ta", "taˈtata", constraint=["Parse", "AllFeetLeft"])
    assert {own.word: list(own.violations.values()) for own in found.words} == {
        "(ˈta.ta)(ˌtaː)ta": [1, 2],
        "(ta.ˈta)ta": [1, 0],
        "ta(ˈta.ta)": [1, 1],
        "ta(ˈta)ta": [2, 1],
    }


@pytest.mark.parametrize(
    ("word", "problem"),
    [
        ("(ˈta.ta", "do not pair"),
        ("(ˈta.ta.ta)", "not a foot"),
        ("(ta.ta)", "not a foot"),
        ("(ˈta)ˌta", "outside its feet"),
        ("(ˈtat)a", "splits a syllable"),
    ],
)
def test_ill_formed_feet_are_refused(word, problem):
    with pytest.raises(InputError, match=problem):
        phonolearn.inspect(word, constraint="Parse")


def test_metrical_grammars_are_written_as_they_are_read():
    grammar = built({"constraints": NAMES, "heavy": ["Vː", "V[+son]"], "gen": {"stress": True}})
    assert built(tomllib.loads(grammar_text(grammar, None, []))) == grammar
    for text in ["*Ft (V)", "*Ft((V)<light> σ)a", "*V Ft#", "Align([+nasal],Right,V)"]:
        assert str(parse_constraint(text)) == text
    assert replace(parse_constraint("*Ft"), required=True) == parse_constraint("HaveFoot")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("*σ<hevy>", 'Did you mean "heavy"'),
        ("*Ft(σ σ σ)", "one or two syllables"),
        ("Align(Ft)", "Left or Right"),
        ("AllFeetLeft & Parse in word", "plain constraints"),
        ("*Ft on V", "no syllables"),
    ],
)
def test_faulty_notation_is_explained(text, problem):
    with pytest.raises(InputError, match=problem):
        parse_constraint(text)


def test_learners_with_no_gen_refuse_metrical_constraints():
    with pytest.raises(InputError, match="candidates that a grammar generates"):
        phonolearn.phonotactics(["ˈtata", "taˈta", "ˈta"], grammar=["*Clash"])
