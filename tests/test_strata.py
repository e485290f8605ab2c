"""Strata: their mappings against the cascade's and against enumeration, and their files."""

import random
import tomllib
from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from conftest import ROOT
from oracles import derivations
from samples import INVENTORY, random_grammar, random_word

import phonolearn
from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.engine.cascade import Cascade
from phonolearn.engine.gen import build_gen, parse_insertion
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.models import read_model, write_model
from phonolearn.formats.reader import Reader
from phonolearn.induction.candidates import Counting
from phonolearn.jobs.lexicon.strata.contests import NearLosers, Span
from phonolearn.jobs.lexicon.strata.examples import Example
from phonolearn.jobs.lexicon.strata.learning import constraints_for, refitted
from phonolearn.jobs.lexicon.strata.outcome import GivenConstraints
from phonolearn.jobs.lexicon.tableaux import by_stratum
from phonolearn.models.lexicon import Input, LexiconModel, Morpheme, Underlying
from phonolearn.notation.parser import Parser
from phonolearn.notation.processes import parse_process
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

SOUNDS = build_inventory(Spelling(), list("ptkbdɡszmnŋlaeiou"))
STEMS = [
    *("lod", "bob", "nos", "kot", "dom", "maz", "luɡ", "sol", "pik", "teb", "noɡ", "kan"),
    *("bilod", "salut", "meniz", "kudap", "tolos", "ɡalen", "dub", "lek", "moz", "pad"),
]
DEVOICING, RAISING = "[-son] -> [-voice] / _ #", "o -> u / _ [+voice,-nasal] #"


class Problem:
    """Each stem with each suffix. `counts` gives the tokens of a cell's variants, fullest first."""

    def __init__(self, *rules, stems=STEMS, suffixes=("", "a"), counts=(1,)):
        self.processes = [parse_process(rule, SOUNDS) for rule in rules]
        self.cascade = Cascade(self.processes, SOUNDS)
        self.forms = [SOUNDS.number(form) for form in (*stems, *suffixes)]
        labels = (*stems, *(f"X{suffix.upper()}" for suffix in suffixes))
        words = []
        for pair in product(range(len(stems)), range(len(stems), len(labels))):
            variants = self.cascade.variants([self.forms[m] for m in pair], (True, False))
            own = counts if len(variants) > 1 else (1,)
            words += [Word(pair, v.morphs, n, "") for v, n in zip(variants, own, strict=True)]
        self.data = Paradigms(SOUNDS, labels, np.arange(len(labels)) < len(stems), tuple(words))

    def solved(self, **options):
        return constraints_for(self.data, self.forms, self.processes, **options)

    def model(self, strata):
        entries = zip(self.data.labels, self.forms, self.data.is_stem.tolist(), strict=True)
        lexicon = {label: Morpheme([Underlying(form)], stem) for label, form, stem in entries}
        return LexiconModel.of(SOUNDS, strata, lexicon)

    def chances(self, strata):
        model, words = self.model(strata), self.data.words
        inputs = [model.inputs([self.data.labels[m] for m in word.morphemes]) for word in words]
        return model.probabilities(inputs, [word.form for word in words])


def given(*morphs):
    return Input(tuple(map(SOUNDS.number, morphs)), (True, False)[: len(morphs)], 1)


def written(text):
    return read_grammar(Reader(), tomllib.loads(text))


@pytest.fixture(scope="module")
def opaque():
    problem = Problem(RAISING, DEVOICING)
    return problem, problem.solved()


def test_final_devoicing_gets_the_textbook_grammar_with_its_other_repairs():
    problem = Problem(DEVOICING)
    [stratum] = problem.solved().strata
    weights = stratum.named_weights
    assert set(weights) == {"*FinalVoice", "Ident[voice]", "Max(C)", "Dep(V)"}
    assert min(weights, key=weights.get) == "Ident[voice]"
    [rows] = problem.model([stratum]).tableaux([given("lod", "")], [()], 6)
    forms = [SOUNDS.spell(row.form, "") for row in rows]
    assert forms[0] == "lot" and {"lod", "lo", "lodi"} <= set(forms)


@pytest.mark.parametrize(
    ("rules", "suffixes", "sizes"),
    [
        ((RAISING, DEVOICING), ("", "a"), [1, 1]),  # counterbleeding
        (("e -> i / _ #", "a -> e / _ #"), ("", "a", "e"), [1, 1]),  # counterfeeding
        (("i -> ∅ / _ #", DEVOICING), ("", "a", "i"), [2]),  # feeding
        (("∅ -> i / C _ z #", "z -> s / [-voice] _"), ("", "z"), [2]),  # bleeding
        (("[+nasal] -> [αPlace] / _ [-son,αPlace]", DEVOICING), ("", "pa", "ka", "ta"), [2]),
        (("[+high] -> [αback] / [V,αback] C₀ _, in affixes",), ("", "i"), [1]),
        (("V -> ∅ / V + _", "[-son] -> [-voice] / _ {C,#}"), ("", "a", "ta"), [2]),
    ],
)
def test_only_opacity_needs_strata_and_they_map_new_stems_as_the_cascade_does(
    rules, suffixes, sizes
):
    problem = Problem(*rules, stems=[*STEMS, "lamo", "kesu"], suffixes=suffixes)
    found = problem.solved()
    assert [len(one.processes) for one in found.strata] == sizes
    assert not any(one.applied for one in found.strata)
    assert problem.chances(found.strata).min() > 0.99 and found.agreement > 0.97
    stems = ["".join(one) for one in product("ms", "aeiou", "bdzknl")]
    inputs = [given(*pair) for pair in product(stems, suffixes)]
    expected = [problem.cascade.derive(one.morphs, one.stems).form for one in inputs]
    assert problem.model(found.strata).winners(inputs) == expected


def test_weights_match_the_rate_of_an_optional_process():
    problem = Problem(DEVOICING + ", optional", counts=(30, 10))
    found = problem.solved()
    assert not found.strata[0].applied
    assert problem.chances(found.strata) == pytest.approx(problem.data.observed, abs=0.005)


def test_a_process_that_gen_cannot_do_is_applied_as_a_rule_at_its_rate():
    rules = ("[-cont] + s -> 2 1, optional", DEVOICING)
    problem = Problem(*rules, suffixes=("", "sa"), counts=(1, 3))
    found = problem.solved()
    assert [one.applied for one in found.strata] == [True, False]
    assert problem.chances(found.strata) == pytest.approx(problem.data.observed, abs=0.005)


def test_given_constraints_are_kept_and_forbidden_ones_stay_out_under_any_wording():
    problem = Problem(DEVOICING)
    text = 'constraints = ["Mine = *[+voice,-son]#", "Ident[nasal]", "*VV & *CC in word"]\n'
    text += "priors.Mine = {mean = 40, sd = 0.01}\nforbidden.constraints = ['Max([-syllabic])']"
    found = problem.solved(given=GivenConstraints.of(written(text), SOUNDS))
    weights = found.strata[0].named_weights
    assert {"Mine", "Ident[nasal]", "*VV & *CC in word"} <= weights.keys()
    assert weights.keys().isdisjoint({"*FinalVoice", "Max(C)"})
    assert weights["Mine"] == pytest.approx(40, abs=0.01)
    assert problem.chances(found.strata).min() > 0.99


def test_with_no_processes_every_word_is_faithful():
    problem = Problem()
    [stratum] = problem.solved().strata
    assert not stratum.grammar.constraints
    text = grammar_text([stratum], None, [])
    again = refitted(problem.data, problem.forms, written(text).strata(SOUNDS))
    assert problem.chances(again.strata).min() == 1


def test_a_written_grammar_refits_to_the_same_weights(opaque):
    problem, found = opaque
    text = grammar_text(found.strata, None, [])
    assert text.count("[[strata]]") == 2
    again = refitted(problem.data, problem.forms, written(text).strata(SOUNDS))
    for ours, theirs in zip(found.strata, again.strata, strict=True):
        assert ours.named_weights == pytest.approx(theirs.named_weights)
        assert (ours.processes, ours.opaque) == (theirs.processes, theirs.opaque)


def test_strata_with_no_processes_find_their_own_intermediate_forms(opaque):
    problem, found = opaque
    bare = [replace(one, processes=()) for one in found.strata]
    again = refitted(problem.data, problem.forms, bare)
    assert again.converged and problem.chances(again.strata).min() > 0.98


def test_probabilities_through_strata_equal_enumeration(opaque):
    problem, found = opaque
    model = problem.model(found.strata).tempered(12)
    chances = {SOUNDS.number("bod"): 1.0}
    for stratum in model.strata:
        onward = defaultdict(float)
        for form, chance in chances.items():
            listed = derivations(stratum.grammar, SOUNDS, [(form, True)])
            odds = {f: np.exp(-np.array(own) @ stratum.weights).sum() for f, own in listed.items()}
            for output, own in odds.items():
                onward[output] += chance * own / sum(odds.values())
        chances = onward
    assert max(chances.values()) < 0.6
    ours = model.probabilities([[given("bod")]] * len(chances), list(chances))
    assert ours == pytest.approx(list(chances.values()), abs=2e-4)


@pytest.mark.parametrize(
    ("first", "morphs", "expected"),
    [
        (["*VV", "Max/stem", "Max"], ("pa", "at"), ["pa", "t"]),
        (["*VV", "Max/affix", "Max"], ("pa", "at"), ["p", "at"]),
        (["*CC", "Dep/stem", "Dep(i)"], ("pat", "ka"), ["pat", "ika"]),
    ],
)
def test_boundaries_follow_the_best_derivation_into_the_next_stratum(first, morphs, expected):
    gen = {"delete": ["V"]} if "Max" in first else {"insert": ["i"]}
    spec = {"strata": [{"constraints": first, "gen": gen}, {"constraints": ["*C+"]}]}
    one, other = read_grammar(Reader(), spec).strata(SOUNDS)
    model = LexiconModel.of(SOUNDS, [replace(one, weights=np.array([20.0, 10, 5])), other], {})
    [middle] = model.stages([given(*morphs)])[1]
    assert [SOUNDS.spell(morph, "") for morph in middle.morphs] == expected


def test_each_stratum_has_a_tableau_whose_input_is_the_last_ones_winner(opaque):
    problem, found = opaque
    tableaux = by_stratum(problem.model(found.strata), [("ice", given("lod", ""), {})])
    steps = [(one.input[0], one.candidates[0].form) for one in tableaux]
    assert steps == [("l o d", "l u d"), ("l u d", "l u t")]


def test_a_bare_word_is_judged_by_the_markedness_that_stays_true():
    problem = Problem(DEVOICING, "e -> i / _ #", "a -> e / _ #", suffixes=("", "a", "e"))
    surface = problem.model(problem.solved().strata).on_surface()
    words = [[SOUNDS.number(word)] for word in ("lode", "lodi", "loda", "lod")]
    assert ((surface.violations(words) @ surface.weights) > 0).tolist() == [0, 0, 1, 1]


def test_a_saved_model_keeps_its_strata(opaque, tmp_path):
    problem, found = opaque
    write_model(tmp_path / "model.json", problem.model(found.strata), {})
    model = read_model(Reader(), tmp_path / "model.json")
    assert model.processes == tuple(problem.processes)
    assert problem.chances(model.strata) == pytest.approx(problem.chances(found.strata))


def test_a_model_in_format_version_2_undoes_its_processes_for_a_new_stem():
    rows = [["morphemes", "form"], ["wug-XA", "soɡa"], ["wug-X", ""], ["lod-X", ""]]
    rows += [["odd-XA", "mela"], ["odd-X", "kip"]]
    with pytest.warns(phonolearn.InputWarning, match='no one form of "odd"'):
        items = phonolearn.predict(ROOT / "tests/models/strata-2.json", rows).items
    assert [item.outputs[0].form for item in items[1:3]] == ["s u k", "l u t"]
    assert items[1].problem is None and items[4].problem and items[4].outputs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('constraints = ["Max"]\n[[strata]]\nconstraints = ["Dep"]', "outside"),
        ('[[strata]]\nconstraints = ["Dep"]\n[[strata]]', "stratum 2 has no"),
        ('priors.Dep = {mean = 1}\n[[strata]]\nconstraints = ["Dep"]', "in no stratum"),
        ('processes = ["t d / _ #"]', '"->"'),
    ],
)
def test_a_faulty_file_of_strata_is_refused(text, message):
    with pytest.raises(phonolearn.InputError, match=message):
        written(text).strata(SOUNDS)


@pytest.mark.parametrize("seed", range(12))
def test_the_table_of_candidates_counts_as_enumeration_does(seed):
    rng = random.Random(seed)
    grammar, word = random_grammar(rng), random_word(rng)
    morphs, stems = zip(*word, strict=True)
    example = Example(Cascade([], INVENTORY).derive(morphs, stems), stems, 1)
    counts = Counting(INVENTORY, grammar.syllabifier(INVENTORY))
    small = replace(grammar.gen, insert=(parse_insertion(Parser("a")),), max_insertions=1)
    table = NearLosers([example], Span(0, 0), build_gen(small, [], INVENTORY), counts).table
    listed = derivations(replace(grammar, gen=small), INVENTORY, word)
    rows = np.array([table.column(one) for one in grammar.constraints.values()]).T
    assert len(table) > 2
    for form, row in zip(table.outputs.tuples(), rows.tolist(), strict=True):
        assert row in [list(marks) for marks in listed[form]]
