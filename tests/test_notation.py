import random

import numpy as np
import pytest
from oracles import count_matches
from samples import INVENTORY, random_faithfulness, random_markedness

from phonolearn.engine.gen import GenRules, build_gen, parse_change, parse_insertion
from phonolearn.notation.parser import NotationError, Parser, parse_constraint
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling


def test_printing_then_parsing_is_the_identity():
    rng = random.Random(0)
    for _ in range(1500):
        tree = parse_constraint(
            rng.choice([random_markedness, random_faithfulness])(rng), INVENTORY
        )
        assert parse_constraint(str(tree), INVENTORY) == tree


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("* [ -son , +voice ] #", "*[-son,+voice]#"),
        ("*[−son +voice]#", "*[-son,+voice]#"),
        ("*[+syll, alpha back][+syll, -alpha back] on V", "*[+syll,αback][+syll,-αback] on V"),
        ("*[+spread glottis]…[+spread glottis]", "*[+spread glottis]...[+spread glottis]"),
        ("IDENT-IO(high)/s1", "Ident[high]/σ1"),
        ("MAX-V/root", "Max(V)/stem"),
        ("Max/V:", "Max([V,+long])"),
    ],
)
def test_other_ways_of_typing_print_alike(typed, printed):
    assert str(parse_constraint(typed, INVENTORY)) == printed


@pytest.mark.parametrize(
    ("text", "column", "problem"),
    [
        ("*[-son,+vioce]#", 9, 'Did you mean "voice"'),
        ("*[-son", 7, 'expected "]"'),
        ("*V#C", 3, "# can only come first or last"),
        ("*V3", 3, 'unknown symbol "3"'),
        ("*[-αback]", 3, "needs a plain α"),
        ("Ident[high]/onest", 13, 'Did you mean "onset"'),
        ("Max[V]", 5, "round brackets"),
        ("NoCota", 1, "NoCoda.*Name = constraint"),
        ("*[+Place]", 3, "class node"),
    ],
)
def test_errors_point_at_the_column(text, column, problem):
    with pytest.raises(NotationError, match=f"column {column}: .*{problem}"):
        parse_constraint(text, INVENTORY)


@pytest.mark.parametrize(
    ("text", "word", "count"),
    [
        ("*(.V)", "it", 1),
        ("*(.V)", "bit", 0),
        ("*(.V)", "ia", 2),
        ("*C.", "tanpatlit", 2),
        ("*[C,^n]t#", "ant", 0),
        ("*[C,^n]t#", "alt", 1),
        ("*[+nas,αPlace][-αPlace,C]", "anpanta", 1),
        ("*[αback][-αback] on V", "pitunli", 2),
        ("*[αRoot][αRoot]", "attda", 1),
        ("*[αCor]...[αLar]", "tat", 0),
        ("*l...l", "lalalt", 2),
        ("*#σ#", "blat", 1),
    ],
)
def test_patterns_mean_what_phonologists_mean(text, word, count):
    assert count_matches(parse_constraint(text), INVENTORY.number(word), INVENTORY) == count


def changes(symbols, constraints=(), change=None):
    inventory = build_inventory(Spelling(), symbols.split())
    rules = GenRules(change=change and tuple(parse_change(Parser(text)) for text in change))
    edits = build_gen(rules, [parse_constraint(text) for text in constraints], inventory).edits
    names = [*inventory.symbols, "∅"]
    return {names[a] + names[b] for a, b in np.argwhere(edits) if a != b}


def test_gen_is_implied_by_faithfulness():
    assert changes("p b t d s m a", ["Ident[voice]"]) == {"pb", "bp", "td", "dt"}
    assert changes("p a i", ["Max(V)", "Dep(i)"]) == {"a∅", "i∅", "∅i"}
    assert changes("m n ŋ p a", ["Ident[Place]([+nasal])"]) == {"mn", "nm", "mŋ", "ŋm", "nŋ", "ŋn"}
    assert changes("i u e o t", ["Ident[back]"]) == {"iu", "ui", "eo", "oe"}


def test_declared_changes_keep_other_features_and_feed_one_another():
    assert changes("p b t d", change=["[-son] -> [-voice]"]) == {"bp", "dt"}
    assert changes("p b t d", change=["[-son] -> [-voice]", "t -> p"]) == {"bp", "dt", "tp", "dp"}


@pytest.mark.parametrize("text", ["a", "a / C _ + C", "{i,u} / # _ [+nasal]", "t / _ + V"])
def test_insertions_print_as_they_parse(text):
    assert str(parse_insertion(Parser(text))) == text
