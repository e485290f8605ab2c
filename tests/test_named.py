"""Named, conjoined and indexed constraints, and what else a classical grammar states."""

import random
import re
import tomllib
from itertools import pairwise

import numpy as np
import pytest
from oracles import make_inputs, syllable_starts
from samples import INVENTORY, random_form

import phonolearn
from phonolearn import InputError
from phonolearn.engine.decode import best_candidates
from phonolearn.engine.transducer import Transducer
from phonolearn.formats.grammar_writing import grammar_text
from phonolearn.formats.grammars import read_grammar
from phonolearn.formats.reader import Reader
from phonolearn.notation import library
from phonolearn.notation.parser import parse_constraint

VOWEL = INVENTORY.plus("syllabic")
VOICED = INVENTORY.plus("voice")


def built(spec):
    return read_grammar(Reader(), spec).build(INVENTORY)[0]


def marks_of(constraint, *words):
    found = phonolearn.inspect(*words, constraint=constraint).words
    return [word.violations[constraint] for word in found]


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [
        ("Onset", "apa", "pap"),
        ("NO-CODA", "panta", "pata"),
        ("*Complex", "patk", "patka"),
        ("*ComplexOnset", "pra", "arp"),
        ("*ComplexCoda", "arp", "pra"),
        ("*Hiatus", "pai", "paji"),
        ("*VoicedCoda", "padsa", "pansa"),
        ("*VoicedObstruent", "ba", "ma"),
        ("*NC̥", "anta", "anda"),
        ("Agree(voice)", "adsa", "ansa"),
        ("Agree[back]", "pitu", "piti"),
        ("Agree(place)", "anpa", "anta"),
        ("Agree(anterior, [+strident])", "saʃ", "sas"),
        ("OCP", "atta", "atka"),
        ("OCP(Labial)", "apma", "apna"),
        ("OCP(+lateral, C)", "lal", "latal"),
        ("*Coda([+nasal])", "pan", "nap"),
        ("CodaCond", "anpa", "antap"),
    ],
)
def test_a_named_constraint_means_what_its_name_says(name, bad, good):
    assert marks_of(name, bad, good) == [1, 0]


def test_every_spelling_in_the_library_reads():
    for entry in library.entries():
        feature = (*entry.features, "nasal")[0]
        filled = re.sub(r"F(?![a-z])", feature, entry.notation).replace("X", "C")
        for spelling in (entry.name, *entry.also):
            text = spelling.replace("(F", f"({feature}").replace("X)", "C)")
            assert parse_constraint(text) == parse_constraint(filled), text


def test_lower_case_letters_are_still_segments():
    assert str(parse_constraint("*mid")) == "*m i d"


@pytest.mark.parametrize("domain", ["segment", "syllable", "morpheme", "word"])
def test_conjunctions_and_indices_count_as_a_naive_search_does(domain):
    rng = random.Random(1)
    words = [(random_form(rng, 1, 4), random_form(rng, 1, 3)) for _ in range(150)]
    listed = {word[side] for word in words[:30] for side in (0, 1)}
    texts = [f"NoCoda & *[+voice] in {domain}", f"*VC & *VC in {domain}", "*CV/L", "*V...C#/L"]
    classes = {"L": [INVENTORY.listed(form) for form in listed]}
    grammar = built({"constraints": texts, "classes": classes})
    inputs = make_inputs([[(stem, True), (suffix, False)] for stem, suffix in words])
    ours = best_candidates(Transducer(grammar, INVENTORY), inputs, np.zeros(4), 1).violations

    for (stem, suffix), marks in zip(words, ours.tolist(), strict=True):
        word = stem + suffix
        size, syllables = len(word), {*syllable_starts(word, INVENTORY), len(word)}
        inner = {"segment": range(size), "syllable": syllables, "morpheme": [len(stem)], "word": []}
        spans = [range(a, b) for a, b in pairwise(sorted({0, size, *inner[domain]}))]
        vowel = VOWEL[list(word)]
        coda = [not vowel[i] and i + 1 in syllables for i in range(size)]
        after_vowel = [i > 0 and vowel[i - 1] and not vowel[i] for i in range(size)]
        indexed = [stem in listed] * len(stem) + [suffix in listed] * len(suffix)
        assert marks == [
            sum(any(coda[i] for i in s) and any(VOICED[word[i]] for i in s) for s in spans),
            sum(sum(after_vowel[i] for i in span) > 1 for span in spans),
            sum(
                vowel[i] and not vowel[i - 1] and any(indexed[i - 1 : i + 1])
                for i in range(1, size)
            ),
            not vowel[-1] and any(vowel[i] and (indexed[i] or indexed[-1]) for i in range(size)),
        ]


@pytest.mark.parametrize(
    ("constraint", "pair", "count"),
    [
        ("Max(C)/_#", "pat -> pa", 1),
        ("Max(C)/_#", "pat -> at", 0),
        ("Ident(voice)", "badag -> patag", 2),
        ("IdentOnset(voice)", "bad -> pat", 1),
        ("Ident[high] & Ident[low] in segment", "pata -> pite", 1),
        ("Ident[high] & Ident[low] in segment", "peta -> pite", 0),
        ("Ident[high] & Ident[low] in word", "peta -> pite", 1),
        ("Max & Max in morpheme", "pat-ki -> pa-i", 0),
        ("Max & Max in morpheme", "pat-ki -> pat", 1),
        ("Max & NoCoda in morpheme", "pat-ki -> pat", 0),
        ("Max & NoCoda in word", "pat-ki -> pat", 1),
    ],
)
def test_inspect_counts_faithfulness_on_a_pair(constraint, pair, count):
    (found,) = phonolearn.inspect(constraint=constraint, pair=pair).pairs
    assert found.violations == {constraint: count}


def test_all_that_a_grammar_states_survives_being_written():
    grammar = built(
        {
            "constraints": ["Onset", "Max/L", "Max", "Both = Onset & Dep(V) in syllable", "*VV/L"],
            "inviolable": ["*Complex", "Lone = *#C#"],
            "ranking": "{onset, Max/L} ≫ Max; Both >> Max",
            "weights": {"Onset": 2, "Max/L": 1.5, "Max": 0, "Both": 1, "*VV/L": 3},
            "classes": {"L": ["-ta", "/pi/"]},
        }
    )
    assert grammar.ranking.lines == ["Onset, Max/L >> Max", "Both >> Max"]
    assert built(tomllib.loads(grammar_text(grammar, None, []))) == grammar


@pytest.mark.parametrize(
    ("spec", "problem"),
    [
        ({"ranking": "Max >> Dep; Dep >> Max"}, "circle"),
        ({"ranking": "Max >> >> Dep"}, "name is missing"),
        ({"constraints": ["Onset"], "ranking": "Onsit >> Max"}, 'Did you mean "Onset"'),
        ({"constraints": ["Max", "Dep"], "weights": {"Max": 1}}, "no weight for Dep"),
        ({"constraints": ["Onset & NoCoda"]}, "in and a domain"),
        ({"constraints": ["NoCoda/loan"]}, r"\[classes\]"),
        ({"constraints": ["Agree(vioce)"]}, 'Did you mean "voice"'),
        ({"constraints": ["Max"], "inviolable": ["Reward V"]}, "cannot be inviolable"),
        ({"constraints": ["Max"], "classes": {"stem": ["pa"]}}, "cannot be called"),
    ],
)
def test_a_bad_grammar_is_refused(spec, problem):
    with pytest.raises(InputError, match=problem):
        built(spec)
