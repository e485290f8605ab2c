"""Phonemes and allophones from a word list."""

import pytest

import phonolearn

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")


def test_lexicon_sends_a_glossed_word_list_to_phonemes(run, write):
    words = write("words.csv", "form,gloss\ntoðo,all\ndama,lady\nlaðo,side\nlado,side\n")
    status, out, err = run("lexicon", words)
    assert (status, out) == (2, "")
    assert "no morpheme is in more than one word" in err
    assert "use phonemes" in err


def test_a_few_hyphenated_glosses_make_no_paradigms():
    rows = [[f"{c}{v}t", f"to {c}{v}"] for c in "ptkmn" for v in "aeiou"]
    rows += [["sela", "son-in-law"], ["bimo", "mother-in-law"]]
    with pytest.raises(phonolearn.InputError, match="hardly any morpheme"):
        phonolearn.lexicon([["form", "gloss"], *rows])
