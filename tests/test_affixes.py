"""Infixes and reduplicants: building words, finding the affixes, and carrying them to new stems."""

import json
import re
from itertools import product
from random import Random

import numpy as np
import pytest
from conftest import best_forms

import phonolearn
from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.formats.leipzig import plain_forms, plain_gloss
from phonolearn.jobs.lexicon.processes.corpus import Corpus, Workspace
from phonolearn.jobs.lexicon.processes.length import Pricing
from phonolearn.jobs.lexicon.processes.programs import joined
from phonolearn.notation.affixes import affix_text, parse_affix
from phonolearn.phonology.attachment import COPIES, SITES, Affix, Affixer, Attachment, gathered
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

SPELLING = Spelling()
INVENTORY = build_inventory(SPELLING, [*"ptkbdmnslraeiou", "á", "aː", "uː"])
EVERY = [
    Attachment(site, copy, first)
    for site, copy, first in product(SITES, ["", *COPIES], (True, False))
    if copy or (first and site not in ("prefix", "suffix"))
]
STEMS = ["sulad", "basi", "tinob", "kerat", "pulid", "lusap", "demo", "rokab", "nitak"]
GIVEN = {"AV": "-um- after the first onset", "IPFV": "RED(first CV)-"}
DEVOICING = ["*[-sonorant,+voice]#", "Ident[voice]"]


def form(text):
    return INVENTORY.number(SPELLING.scan(text))


def built(*parts):
    """Each part is the stem, an affix with its hyphen, or an affix in the notation."""
    attachments, texts = zip(*map(parse_affix, parts), strict=True)
    stems = [not own and "-" not in text for own, text in zip(attachments, texts, strict=True)]
    forms = [form(text.strip("-")) for text in texts]
    morphs, _ = Affixer(INVENTORY).morphs(forms, stems, attachments)
    return "-".join(INVENTORY.spell(morph, "") for morph in morphs)


def devoiced(word):
    return word[:-1] + {"b": "p", "d": "t"}.get(word[-1], word[-1])


def verb(stem):
    return {
        stem: devoiced(stem),
        f"AV-{stem}": devoiced(f"{stem[0]}um{stem[1:]}"),
        f"IPFV-{stem}": devoiced(stem[:2] + stem),
        f"AV-IPFV-{stem}": devoiced(f"{stem[0]}um{stem[1]}{stem}"),
        f"{stem}-LV": f"{stem}en",
    }


VERBS = [{"morphemes": m, "form": f} for stem in STEMS for m, f in verb(stem).items()]


def notations(result):
    return {label: own.notation for label, own in result.affixes.items()}


def completed(model, words, shown):
    """Return the best form of each word, when only one of them is given."""
    items = [{"morphemes": gloss, "form": own * (gloss == shown)} for gloss, own in words.items()]
    found = phonolearn.predict(model, items).items
    return {item.morphemes: item.outputs[0].form.replace(" ", "") for item in found}


def wide(**cells):
    return [{"gloss": f"word {s}"} | {name: make(s) for name, make in cells.items()} for s in STEMS]


@pytest.fixture(scope="module")
def verbs():
    return phonolearn.lexicon(VERBS, jobs=1)


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        (["um after the first onset", "tristi"], "tr-um-isti"),
        (["um after the first onset", "aral"], "um-aral"),
        (["um after the first consonant", "tristi"], "t-um-risti"),
        (["kalat", "in before the last vowel"], "kal-in-at"),
        (["suːlu", "ka after the first foot"], "suː-ka-lu"),
        (["baslik", "ka after the first foot"], "bas-ka-lik"),
        (["karasmak", "ka after the first foot"], "karas-ka-mak"),
        (["RED(first CVC)-", "klase"], "klas-klase"),
        (["RED(first syllable)-", "patra"], "pa-patra"),
        (["RED(first syllable)-", "parta"], "par-parta"),
        (["RED(first C and V)-", "trabo"], "ta-trabo"),
        (["RED(first C)e-", "lu", "-ka"], "l-e-lu-ka"),
        (["ma RED(first CV)-", "sulat"], "ma-su-sulat"),
        (["alopa", "RED(penultimate CV) before the penultimate syllable"], "a-lo-lopa"),
        (["pukándo", "RED(stressed CV) before the stressed syllable"], "pu-ká-kándo"),
        (["men-", "basa", "-RED(whole)", "-an"], "men-basa-basa-an"),
        (["RED(first CV)-", "pa-", "sulat"], "pa-pa-sulat"),
        (["i-", "in after the first onset", "RED(first CV)-", "sulat"], "i-s-in-u-sulat"),
        (["sulat", "um after the first onset", "RED(first CV)-"], "s-um-u-sulat"),
    ],
)
def test_words_are_built_as_grammars_describe_them(parts, word):
    assert built(*parts) == word


def test_the_kernel_builds_words_as_the_affixer_does():
    rng, size = Random(0), len(INVENTORY)
    attached = {m: Affix(own, ()) for m, own in enumerate(EVERY)}
    plain, stems = range(len(EVERY), len(EVERY) + 5), range(len(EVERY) + 5, len(EVERY) + 60)
    forms = [tuple(rng.choices(range(size), k=rng.randrange(3))) for _ in range(stems[0])]
    forms += [tuple(rng.choices(range(size), k=rng.randint(1, 7))) for _ in stems]
    words = []
    for m in [*attached] * 3:
        own = [m, rng.choice(stems), rng.choice(plain), rng.choice([*plain, rng.randrange(m + 1)])]
        rng.shuffle(own)
        words.append(Word(tuple(own), ((0,) * 9, (), (), ()), 1, "", marked=False))
    labels = tuple(map(str, range(len(forms))))
    data = Paradigms(INVENTORY, labels, np.arange(len(forms)) >= stems[0], tuple(words), attached)
    corpus = Corpus(data, {})
    lexicon = corpus.table(forms)
    prices = Pricing(INVENTORY).of_lexicon(lexicon, data.is_stem)[0]
    derived = Workspace(corpus).derive(joined([]), prices, lexicon)
    for number, word in enumerate(words):
        own = tuple(forms[m] for m in word.morphemes)
        assert derived.form(number) == sum(data.input(word.morphemes, forms)[0], ())
        # Copies may split a morpheme, but leave it its own segments.
        assert derived.morphs(number, 4) == gathered(data.pieces(word.morphemes, own), 4) == own


def test_a_stem_is_among_what_is_left_when_its_affix_is_taken_out():
    affixer, rng = Affixer(INVENTORY), Random(0)
    for attachment in EVERY:
        stem, fixed = form(rng.choice([*STEMS, "trabu", "alopa"])), form(rng.choice(["e", "in"]))
        parts = [True, False], (None, attachment)
        word = sum(affixer.morphs([stem, fixed], *parts)[0], ())
        assert stem in affixer.stems_in(word, [(), fixed], *parts), attachment


def test_the_notation_reads_back():
    assert all(parse_affix(affix_text(own, "u m")) == (own, "u m") for own in EVERY)
    assert parse_affix("<um> After first Onset") == parse_affix(GIVEN["AV"])
    assert parse_affix("-ta") == (None, "-ta")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("um after the frist onset", 'Did you mean "after the first onset"'),
        ("RED(first CV)", "does not say where the copy stands"),
        ("RED-", "not a part that RED"),
        ("ma RED(first C) a-", "Make two affixes"),
    ],
)
def test_a_bad_affix_is_refused_with_its_place(text, message, write):
    listed = write("forms.tsv", f"morpheme\tunderlying\nLV\ten\nAV\t{text}\n")
    with pytest.raises(phonolearn.InputError, match=rf"(?s)row 3.*{message}"):
        phonolearn.lexicon(VERBS, underlying=listed)
    grammar = write("grammar.toml", f'[lexicon.affixes]\nAV = "{text}"\n')
    with pytest.raises(phonolearn.InputError, match=rf"(?s)line 2.*{message}"):
        phonolearn.lexicon(VERBS, grammar=grammar)


def test_a_process_is_found_in_words_with_an_infix_and_a_copy(verbs):
    assert notations(verbs) == GIVEN
    assert [one.notation for one in verbs.processes] == ["[-sonorant] -> [-voice] / _ #"]
    assert [verbs.lexicon[stem][0].form.replace(" ", "") for stem in STEMS] == STEMS
    assert not verbs.exceptions
    assert not verbs.wrong_words


def test_the_result_names_them(verbs):
    assert verbs.to_dict()["affixes"]["IPFV"]["copy"] == "first CV"
    assert re.search(r"\n +infix +-um-", str(verbs))
    (tableau,) = verbs.tableaux("AV-IPFV-sulad")
    assert tableau.input == ["s", "u m", "u", "s u l a d"]
    assert "AV is the infix -um-" in tableau.note


@pytest.mark.parametrize("shown", list(verb("mokal")))
def test_a_saved_model_inflects_a_new_stem_from_any_word(verbs, shown, tmp_path):
    verbs.save(tmp_path / "model.json")
    assert completed(tmp_path / "model.json", verb("mokal"), shown) == verb("mokal")


def test_a_damaged_attachment_is_refused(verbs, tmp_path):
    verbs.save(path := tmp_path / "model.json")
    saved = json.loads(path.read_text("utf-8"))
    saved["lexicon"]["AV"]["attachment"] = "somewhere"
    path.write_text(json.dumps(saved), "utf-8")
    with pytest.raises(phonolearn.InputError, match="damaged"):
        phonolearn.predict(path, [{"morphemes": "AV-sulad"}])


@pytest.mark.parametrize("listed", [False, True])
def test_maxlex_learns_the_stems_under_given_affixes(listed):
    rows = [{"morpheme": label, "underlying": text} for label, text in GIVEN.items()]
    grammar = {"constraints": DEVOICING, "lexicon": {"affixes": {} if listed else GIVEN}}
    result = phonolearn.lexicon(VERBS, grammar=grammar, underlying=rows if listed else None)
    assert [result.lexicon[stem][0].form.replace(" ", "") for stem in STEMS] == STEMS
    assert (notations(result), result.wrong_words) == (GIVEN, [])
    for shown in ("AV-IPFV-mokal", "mokal-LV"):
        assert completed(result, verb("mokal"), shown) == verb("mokal")


def test_a_cell_has_several_affixes_and_its_saved_grammar_gives_them_again(tmp_path):
    table = wide(
        plain=lambda s: s + "mo",
        present=lambda s: f"{s[0]}um{s[1]}{s}",
        perfect=lambda s: f"{s[0]}e{s}ka",
        plural=lambda s: f"ma{s[:3]}{s}",
    )
    result = phonolearn.lexicon(table, jobs=1)
    assert notations(result) == {
        "present.INFIX": GIVEN["AV"],
        "present.RED": GIVEN["IPFV"],
        "perfect.RED": "RED(first C) e-",
        "plural": "ma RED(first CVC)-",
    }
    assert result.tableaux("word demo-present") == result.tableaux("dumedemo")
    result.save_grammar(tmp_path / "grammar.toml")
    again = phonolearn.lexicon(table, grammar=tmp_path / "grammar.toml", jobs=1)
    assert (notations(again), best_forms(again)) == (notations(result), best_forms(result))
    assert not again.exceptions


def test_an_infix_in_every_cell_is_found():
    table = wide(past=lambda s: f"{s[0]}um{s[1:]}", present=lambda s: f"{s[0]}um{s[1]}{s}")
    result = phonolearn.lexicon(table, jobs=1)
    assert [result.lexicon[f"word {s}"][0].form.replace(" ", "") for s in STEMS] == STEMS


def test_an_irregular_word_is_the_only_exception():
    table = wide(singular=lambda s: s, plural=lambda s: re.sub("(.[^aeiou]?)$", r"al\1", s))
    table[0]["plural"] = "moti"
    result = phonolearn.lexicon(table, jobs=1)
    assert notations(result) == {"plural": "-al- before the last vowel"}
    assert result.exceptions == ["word sulad-plural"]


@pytest.mark.parametrize(
    "plural",
    [
        lambda s: re.sub("[aeiou]([^aeiou])$", r"\1", s) + "u",
        lambda s: s + "n" + re.findall("[aeiou]", s)[-1],
        lambda s: "i" + (s[0] + "t" + s[1:] if s[0] in "slr" else "t" + s),
    ],
    ids=["syncope", "echo vowel", "metathesis"],
)
def test_a_process_is_not_taken_for_an_affix(plural):
    assert not phonolearn.lexicon(wide(singular=lambda s: s, plural=plural), jobs=1).affixes


def test_leipzig_marks_are_read_and_variants_are_left_alone():
    assert plain_gloss("<AV>IPFV~write") == "AV-IPFV-write"
    assert plain_gloss("book~PL-POSS") == "book-PL-POSS"
    assert plain_gloss("big~large") == "big~large"
    assert plain_forms(["s<um>u~sulat-an"], ["<AV>IPFV~write-LV"], []) == ["sumusulatan"]
    copies, variants = ["su~sulat", "ba~basa", "bili~bili"], ["badar~bader", "tom~ton", "ik~ek"]
    read = plain_forms(copies + variants, [""] * 6, ["future"] * 3 + ["plural"] * 3)
    assert read == ["susulat", "babasa", "bilibili", *variants]


def test_tagalog(shared):
    result = phonolearn.lexicon(shared / "data/classroom/tagalog.csv", jobs=1)
    assert (result.exceptions, result.processes) == ([], [])
    words = {"new": "lakad", "new-actor": "lumakad", "new-perfective": "linakad"}
    assert all(completed(result, words, shown) == words for shown in words)


def test_anxiang(shared):
    result = phonolearn.lexicon(shared / "data/paradigms/textbook/Roca_37_Anxiang.tsv", jobs=1)
    assert (notations(result), result.exceptions) == ({"DIM": "-RED(first CV) ər"}, [])
    nouns = {"pian": "piər", "kau": "kər", "me": "mər", "tu": "tər", "ny": "nyər", "fo": "fər"}
    for stem, ending in nouns.items():
        words = {"new": stem, "new-DIM": stem + ending}
        assert completed(result, words, "new") == words
