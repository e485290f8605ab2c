"""The induction core: its table of candidates, its patterns, and what it proposes."""

import random

import numpy as np
import pytest

from phonolearn.engine.grammar import Grammar
from phonolearn.induction.contrasts import Contrast, separating
from phonolearn.induction.patterns import ANY, EDGE, WILD, Space, TierPattern
from phonolearn.models.notated import NotatedModel
from phonolearn.notation.parser import parse_constraint
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

SOUNDS = build_inventory(Spelling(), list("ptkbdɡmnlaiu"))


def contrast(given, winner, loser):
    return Contrast([SOUNDS.number(given)], [True], SOUNDS.number(winner), SOUNDS.number(loser))


DEVOICING = [
    contrast(*line.split())
    for line in (
        *("bad bat bad", "lub lup lub", "miɡ mik miɡ", "dub dup dub", "bad bat pat", "lub lup lu"),
        *("bada bada bata", "lubi lubi lupi", "pata pata pada", "tik tik dik", "nan nan na"),
        *("miɡ mik miɡa", "ɡal ɡal kal", "tik tik ti", "pla pla pa", "anka anka aka"),
        *("abna abna apna", "uɡda uɡda ukda", "idmi idmi itmi"),
    )
]


def test_the_constraints_proposed_for_final_devoicing_are_the_textbook_ones():
    found = separating(DEVOICING, SOUNDS)
    assert (np.array(list(found.values())) > 0).any(axis=0).all()
    assert {"Ident[voice]", "Max(C)"} <= set(map(str, found))
    (marked,) = [one for one in found if str(one).endswith("#") and str(one).startswith("*")]
    model = NotatedModel(SOUNDS, Grammar({"M": marked}), None, np.ones(1))
    words = [[SOUNDS.number(word)] for word in ("nab", "nad", "naɡ", "nap", "naba")]
    assert model.violations(words).ravel().tolist() == [1, 1, 1, 0, 0]


def test_nothing_is_proposed_where_the_known_constraints_will_do():
    known = np.array(list(separating(DEVOICING, SOUNDS).values())).T
    assert separating(DEVOICING, SOUNDS, known) == {}


def test_a_pattern_comes_back_from_its_tree():
    space, rng = Space(SOUNDS), random.Random(0)
    for _ in range(200):
        left, right = (rng.choice([WILD, EDGE, rng.randrange(ANY, 60)]) for _ in range(2))
        pattern = TierPattern(rng.choice(space.usual), left, rng.randrange(ANY, 60), right)
        if right != EDGE and rng.random() < 0.5:
            pattern = pattern._replace(relation=rng.randrange(len(space.variables)))
        tree = space.tree(pattern.canonical())
        assert space.tree(space.pattern(tree)) == tree


@pytest.mark.parametrize("text", ["*CCCC", "*C+C", "*V...V", "*(C.)"])
def test_a_tree_beyond_the_search_has_no_pattern(text):
    assert Space(SOUNDS).pattern(parse_constraint(text, SOUNDS)) is None
