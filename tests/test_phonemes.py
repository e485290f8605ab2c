"""Phonemes and allophones from a word list."""

import csv
import json
import random
import re
import unicodedata
from itertools import combinations, product

import numpy as np
import pytest
from conftest import EXAMPLES, best_forms

import phonolearn
from phonolearn.arrays import Ragged
from phonolearn.engine.grammar import Grammar
from phonolearn.jobs.lexicon.processes.classes import CONSONANTS, EVERYTHING, VOWELS
from phonolearn.jobs.lexicon.processes.length import Pricing
from phonolearn.jobs.phonemes import analysis, phonetics
from phonolearn.jobs.phonemes.contexts import Surroundings
from phonolearn.jobs.phonemes.mergers import Merging, Proposal
from phonolearn.jobs.phonemes.sites import JUST_AFTER, JUST_BEFORE, SLOTS, Sites
from phonolearn.jobs.phonemes.sounds import Sounds
from phonolearn.jobs.phonemes.words import ListedWord, WordList
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

WORDS = EXAMPLES / "allophones/words.csv"
ROWS = [line.split(",") for line in WORDS.read_text("utf-8").splitlines()[1:]]
GROUPS = {"k": ["ɡ"], "p": ["b"], "s": ["ʃ"], "t": ["d"]}


@pytest.fixture(scope="module")
def example():
    return phonolearn.phonemes(WORDS)


def groups(result):
    return {basic: own[1:] for basic, own in result.phonemes.items() if own[1:]}


def rules(result):
    return {process.notation for process in result.processes}


def drawn(size, onsets="tkpmnslr", vowels="aiueo", codas=("", "", "n", "t", "s"), seed=0):
    rng, words = random.Random(seed), {}
    while len(words) < size:
        parts = [onsets, vowels, codas] * rng.choice([1, 2, 2])
        words["".join(map(rng.choice, parts))] = None
    return list(words)


def found(words, **options):
    return phonolearn.phonemes(["form", *words], **options)


def listed(words):
    sounds = Sounds(build_inventory(Spelling(), sorted({*"".join(words)})))
    forms = map(sounds.inventory.number, words)
    return WordList(sounds, [ListedWord(form, number) for number, form in enumerate(forms)])


def test_the_example_gives_its_phonemes_processes_and_words(example):
    assert groups(example) == GROUPS
    assert rules(example) == {"s -> ʃ / _ i", "[-continuant] -> [+voice] / V _"}
    plain = str.maketrans("bdɡʃ", "ptks")
    assert [(w.phonemic.replace(" ", ""), w.gloss, w.regular) for w in example.words] == [
        (form.translate(plain), gloss, True) for form, gloss in ROWS
    ]
    assert {one.sound: one.tokens for one in example.allophones}["ʃ"] == 7


def test_the_constraints_derive_new_words_from_a_saved_grammar(run, write, tmp_path):
    grammar = tmp_path / "grammar.toml"
    status, out, _ = run("phonemes", WORDS, "--json", "--save-grammar", grammar)
    result = json.loads(out)
    assert (status, result["phonemes"]["s"], result["phonemes"]["m"]) == (0, ["s", "ʃ"], ["m"])
    weights = result["weights"]
    assert min(w for name, w in weights.items() if name[0] == "*") > weights["Ident[voice]"] > 0
    status, out, _ = run("tableau", write("inputs.txt", "sipa\ntasu\n"), "--grammar", grammar)
    assert re.findall(r"☞ \w\. +(\S+)", out) == ["ʃiba", "tasu"]


def test_the_order_of_rows_and_repeats_decide_nothing(example):
    other = phonolearn.phonemes([["form", "gloss"], *ROWS[::-1], *ROWS[:9]]).to_dict()
    assert other | {"words": None} == example.to_dict() | {"words": None}


@pytest.mark.parametrize("seed", range(3))
def test_a_list_with_no_allophony_has_none(seed):
    result = found(drawn(60, onsets="tkpmnslrbdɡz", seed=seed))
    assert (groups(result), result.processes) == ({}, [])
    assert "No sounds were found to be allophones" in result.to_text()


def test_unlike_sounds_are_not_grouped_though_complementary():
    words = drawn(80, onsets="htkmns", codas=("ŋ", "", "n"))
    assert groups(found(words)) == {}
    assert [pair.relation for pair in found(words, pairs="h ŋ").pairs] == ["unlike"]


def test_sounds_that_only_share_out_the_syllable_are_grouped_on_request():
    words = drawn(80, codas=("x", "", "n"))
    result = found(words)
    assert groups(result) == {}
    assert ({*result.not_grouped[0].pairs[0]}, result.not_grouped[0].reason) == (
        {*"kx"},
        "position",
    )
    assert found(words, pairs="k x").pairs[0].relation == "allophones"


def test_a_rare_sound_is_grouped_only_on_request_and_then_is_unsure():
    words = [*drawn(12, onsets="stmk", vowels="aou"), "ʃima", "tik"]
    assert groups(found(words)) == {}
    asked = found(words, pairs="ʃ s")
    assert groups(asked) == {"s": ["ʃ"]}
    assert "may be chance" in asked.to_text()


def test_a_phoneme_may_have_three_allophones():
    words = [
        re.sub("t(?=u)", "ʦ", re.sub("t(?=i)", "č", w)) for w in drawn(130, "ttkmsr", codas=[""])
    ]
    assert {*found(words).phonemes["t"]} == {"t", "ʦ", "č"}


def test_a_process_that_feeds_another_comes_first():
    words = [re.sub("n(?=q)", "ɴ", w) for w in drawn(150, "qtpsn", "aiu", ("", "n"))]
    lowered = [re.sub("[iu](?=[qɴ])", lambda v: {"i": "e", "u": "o"}[v[0]], w) for w in words]
    result = found(lowered)
    assert groups(result) == {"i": ["e"], "n": ["ɴ"], "u": ["o"]}
    assert [one.kind for one in result.orderings] == ["feeding"]
    assert all(word.regular for word in result.words)


@pytest.mark.parametrize("tones", [("\u0301", "\u0300"), ("55", "21")])
def test_a_vowel_keeps_its_tone(tones):
    rng = random.Random(0)
    plain = [
        re.sub("[aiu]", lambda v: v[0] + rng.choice(tones), w) for w in drawn(40, vowels="aiu")
    ]
    result = found([re.sub("(?<=[mn])[aiu]", "\\g<0>\u0303", word) for word in plain])
    assert rules(result) == {"V -> [+nasal] / [C,+nasal] _"}
    written = [unicodedata.normalize("NFD", one.phonemic.replace(" ", "")) for one in result.words]
    assert written == plain


def test_stress_may_be_the_context():
    rng = random.Random(0)
    syllables = ["".join(pair) for pair in product("ptkms", "aiu")]
    words = [rng.sample(syllables, 3) for _ in range(30)]
    for word in words:
        at = rng.randrange(3)
        word[at] = "ˈ" + re.sub("[ptk]", "\\g<0>ʰ", word[at])
    result = found(map("".join, words))
    assert groups(result) == {"k": ["kʰ"], "p": ["pʰ"], "t": ["tʰ"]}
    assert result.processes[0].notation.endswith("/ _ [V,+stress]")


def test_variants_of_a_word_are_free_variation_and_no_minimal_pair():
    rows = [["tap ~ tap̚", "stone"], ["mik", "rain"], ["mik̚", "Rain"], ["lat ~ lat̚", "dog"]]
    rows += [["pata", "foot"], ["kuli", "skin"], ["eku ~ iku", "salt"], ["sel", "a"], ["sil", "b"]]
    result = phonolearn.phonemes([["form", "gloss"], *rows])
    assert groups(result) == {"k": ["k̚"], "p": ["p̚"], "t": ["t̚"]}
    assert [one.notation.partition(" / ")[2] for one in result.processes] == ["_ #, optional"]
    pairs = {"".join(one.sounds): one for one in result.pairs}
    assert (pairs["kk̚"].relation, pairs["kk̚"].minimal_pairs) == ("free variation", 0)
    assert (pairs["ei"].relation, pairs["ei"].varying_words) == ("contrast", 1)


def test_final_devoicing_is_neutralisation_and_not_allophony():
    words = drawn(150, onsets="ptkbdɡ", codas=("", "t", "k", "p"))
    result = found([re.sub("[ptk](?=[ptkbdɡ])", "", word) for word in words])
    gap = result.neutralisations[0]
    assert (groups(result), {*gap.found}, {*gap.absent}, gap.context) == (
        {},
        {*"ptk"},
        {*"bdɡ"},
        "_ #",
    )


def test_a_long_list_may_have_exceptions_and_is_searched_on_a_sample(monkeypatch):
    monkeypatch.setattr(analysis, "SAMPLE", 500)
    words = [re.sub("s(?=i)", "ʃ", word) for word in drawn(700, onsets="sstkmn")]
    result = found([*words, "ʃalom"])
    assert rules(result) == {"s -> ʃ / _ i"}
    assert [word.form for word in result.words if not word.regular] == ["ʃ a l o m"]


@pytest.mark.parametrize("pairs", ["ʃ s", "[s]~[ʃ]", "s/š", "s, ʃ", [("s", "ʃ")], ["s ʃ", "ʃ s"]])
def test_only_the_asked_pairs_are_grouped_however_they_are_typed(pairs):
    assert groups(phonolearn.phonemes(WORDS, pairs=pairs)) == {"s": ["ʃ"]}


def test_asked_pairs_are_answered_with_their_evidence(run):
    out = run("phonemes", WORDS, "--pairs", "m n, l n", "--pairs", "k g")[1]
    assert "[m] and [n] are separate phonemes, with a minimal pair: [melo] ‘honey’, [nelo]" in out
    assert (
        "[l] and [n] are separate phonemes, with a near-minimal pair: [lobe] ‘tail’, [nobis]" in out
    )
    assert "[k] and [ɡ] are allophones of one phoneme, /k/." in out
    assert "Environments of [l] and [n]" in out


@pytest.mark.parametrize(
    ("pairs", "told"), [("s z", '"z", which is not a sound'), ("s", "not two")]
)
def test_a_bad_pair_is_refused(pairs, told, run):
    status, out, err = run("phonemes", WORDS, "--pairs", pairs)
    assert (status, out) == (2, "")
    assert told in err


def test_the_table_of_environments_has_every_token(example):
    table = example.environments("m", "n")
    for sound, column in (("m", 0), ("n", 3)):
        frames = [m for form, _ in ROWS for m in re.findall(f"(?=(.){sound}(.))", f"#{form}#")]
        cells = {
            row[column].rstrip(" *"): int(row[column + 1]) for row in table.rows if row[column]
        }
        assert cells == {f"{a} _ {b}": frames.count((a, b)) for a, b in frames}
    assert table.rows[0][0].endswith("*")


@pytest.mark.parametrize(
    "line",
    [
        *(
            "{n}. [{form}] ‘{gloss}’",
            "({n}) {form}\t{gloss}",
            "{form} - {gloss}",
            "{gloss}: {form}",
        ),
        *("{form} ({gloss})", "{form} {gloss}", "{gloss} [{form}]", "{gloss};{form}"),
    ],
)
def test_a_list_is_read_as_it_is_typed(line, write):
    rows = [("ʃiɡu", "salt"), ("na", "to walk far"), ("maʃi", "fish"), ("paɡa", "a bird")]
    text = "\n".join(line.format(n=n, form=f, gloss=g) for n, (f, g) in enumerate(rows, 1))
    words = phonolearn.phonemes(write("words.txt", text)).words
    assert [(word.form.replace(" ", ""), word.gloss) for word in words] == rows


def test_columns_side_by_side_and_paradigms_are_read(write):
    text = "ʃiɡu ‘salt’ maʃi ‘fish’\npaɡa ‘bird’\tsabo ‘hand’\n"
    assert len(phonolearn.phonemes(write("words.txt", text)).words) == 4
    spaced = phonolearn.phonemes(write("spaced.txt", "b a t - a\nm a ʃ - i\nk i n - u\n"))
    assert [word.form for word in spaced.words] == ["b a t a", "m a ʃ i", "k i n u"]
    table = [["gloss", "sg", "pl"], ["salt", "ʃiɡu", "ʃiɡuna"], ["fish", "maʃi", "maʃina"]]
    assert len(phonolearn.phonemes(table).words) == 4


def test_minimal_pairs_are_those_that_comparing_all_words_finds():
    words = listed(drawn(200, onsets="ptk", vowels="ai"))
    expected = {
        frozenset((a, b))
        for a, b in combinations(words.forms, 2)
        if len(a) == len(b) and sum(map(int.__ne__, a, b)) == 1
    }
    pairs = [one for own in words.minimal_pairs.values() for one in own]
    assert {frozenset(words.forms[w] for w in one[:2]) for one in pairs} == expected
    assert len(pairs) == len(expected) > 50


def test_each_slot_holds_what_a_walk_along_the_word_finds():
    words = listed([*drawn(30), "a", "st", "aia", "pratl"])
    inventory, edge = words.inventory, len(words.inventory)
    sites = Sites(Ragged.of(words.forms), Grammar({}).syllabifier(inventory))
    tiers = {EVERYTHING: "aeiouptkmnslr", VOWELS: "aeiou", CONSONANTS: "ptkmnslr"}
    places = [(form, at) for form in words.forms for at in range(len(form))]
    for (form, at), row in zip(places, sites.values, strict=True):
        for slot, value in zip(SLOTS, row, strict=True):
            rest, own = list(form[at + 1 :] if slot.side > 0 else form[:at][::-1]), form[at]
            for tier in slot.path:
                rest = [one for one in rest if inventory.symbols[one] in tiers[tier]]
                own = edge + 1 if own == edge else rest.pop(0) if rest else edge
            assert slot.asks or value == own


def test_the_saving_is_that_of_the_lexicons_description_length():
    words = listed([a + b + c for a, b, c in product("ptk", "aiu", "sʃ")])
    merging, pair = Merging(words), tuple(map(words.sounds.find, "sʃ"))
    table = np.array([(3, *form) for form in words.forms], np.int32)
    undone = np.column_stack((table[:, 0], merging.undoing((pair,))[table[:, 1:]]))
    pricing, stems = Pricing(words.inventory), np.ones(len(table), bool)
    before, after = (pricing.of_lexicon(one, stems)[1] / 100 for one in (table, undone))
    # The lexicon's prices are smoothed, which costs it a little.
    assert merging.saving(merging.surface, Proposal((pair,), ())) == pytest.approx(
        before - after, abs=1
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_context_is_as_short_as_any_pair_of_neighbours(seed):
    merging, rng = Merging(listed(drawn(40, seed=seed))), np.random.default_rng(seed)
    fitter, values = merging.fitter, merging.surface.sites.values
    left, right = fitter.member[values[:, JUST_BEFORE]], fitter.member[values[:, JUST_AFTER]]
    a, b = rng.integers(3, 12, 2)
    wanted = left[:, a] & right[:, b]
    prices = fitter.prices([None], True, None)
    fitted = fitter.single(Surroundings.of(values, 9.0 * wanted, 9.0 * ~wanted), prices, 1e9, 3)
    errors = wanted.sum() + (left.T * np.where(wanted, -1, 1)) @ right
    least = (9 * errors + prices[JUST_BEFORE][:, None] + prices[JUST_AFTER] + 2 * 1.3).min()
    assert fitted.cost <= least + 1e-3
    assert (fitter.matches(fitted.contexts[0], values) != wanted).sum() * 9 <= fitted.cost


def test_sounds_are_charted_as_the_ipa_has_them():
    cells = {
        "stop bilabial": "p pʲ bʷ", "stop velar": "k kʷ kʲ", "stop uvular": "q",
        "stop glottal": "ʔ",
        "fricative labiodental": "f", "fricative dental": "θ", "fricative glottal": "h",
        "fricative palatal": "ç ɕ", "affricate postalveolar": "t͡ʃ", "nasal retroflex": "ɳ",
        "lateral alveolar": "l ɫ", "approximant palatal": "j", "approximant labial-velar": "w",
        "approximant velar": "ɣ̞", "high front": "i yː", "low-mid back": "ɔ̃", "low central": "a",
    }  # fmt: skip
    sounds = Sounds(build_inventory(Spelling(), " ".join(cells.values()).split()))
    for cell, symbols in cells.items():
        for symbol in symbols.split():
            assert " ".join(phonetics.cell_of(sounds, sounds.find(symbol))) == cell, symbol


def test_textbook_problems_are_solved_with_their_pairs_and_without(shared):
    folder = shared / "data/allophones"
    with (folder / "INDEX.tsv").open(encoding="utf-8", newline="") as file:
        problems = list(csv.DictReader(file, delimiter="\t"))
    for problem in problems:
        path = folder / f"{problem['problem']}.txt"
        key = dict(pair.split() for pair in problem["pairs"].split(","))
        asked = phonolearn.phonemes(path, pairs=problem["pairs"])
        assert groups(asked) == {old: [new] for old, new in key.items()}
        assert all(word.regular for word in asked.words)
        free = {one.sound: one.phoneme for one in phonolearn.phonemes(path).allophones}
        assert all(free[old] == free[new] for old, new in key.items())
        assert len(free) - len(set(free.values())) <= len(key) + 1


def test_spanish_has_its_allophones_and_keeps_its_phonemes(shared):
    result = phonolearn.phonemes(shared / "data/allophones/wikipron_spanish_narrow.tsv")
    phoneme = {one.sound: one.phoneme for one in result.allophones}
    for basic, *others in map(str.split, ["b β̞", "d̪ ð̞", "ɡ ɣ̞", "a ã", "e ẽ", "n n̪ n̟ nʲ ŋ ɱ"]):
        assert {phoneme[one] for one in others} == {basic}
    real = "p t̪ k b d̪ ɡ f θ s x t͡ʃ ʝ m n ɲ l ɾ r a e i o u"
    assert len({phoneme[one] for one in real.split()}) == len(real.split())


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


def test_the_report_and_tables_keep_glosses_as_text(run, write, tmp_path):
    rows = "\n".join(f"{form}\t{gloss}" for form, gloss in [["ʃima", "<b>50%</b> & $x$"], *ROWS])
    files = ["--report", tmp_path / "r.html", "--tables", tmp_path / "t.csv"]
    assert run("phonemes", write("words.tsv", rows), *files)[0] == 0
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;b&gt;50%" in page
    assert "<b>50%" not in page
    assert "s i m a" in (tmp_path / "t-words.csv").read_text("utf-8")


def test_lexicon_does_not_store_an_allophone_that_never_alternates():
    stems = [word + "tdkɡ"[n % 4] for n, word in enumerate(drawn(80, "sstkm", "iau", codas=[""]))]
    heard = [re.sub("s(?=i)", "ʃ", stem) for stem in stems]
    final = str.maketrans("dɡ", "tk")
    rows = [[f"noun{n}", stem.translate(final), stem + "a"] for n, stem in enumerate(heard)]
    table = [["gloss", "stem", "PL"], *rows]
    result = phonolearn.lexicon(table)
    assert [best_forms(result)[row[0]] for row in rows] == stems
    assert [one.name for one in result.processes] == ["palatalisation", "final devoicing"]
    assert not result.exceptions
    concrete = phonolearn.lexicon(table, concrete=True)
    assert [best_forms(concrete)[row[0]] for row in rows] == heard
    assert "perhaps allophones: /s/ and /ʃ/, by s -> ʃ / _ i." in concrete.to_text()
