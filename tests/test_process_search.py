"""The search for processes, on small invented languages whose analyses are known."""

import math
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from process_samples import SMALL, random_input, random_process

from phonolearn.data.paradigms import Paradigms, Word
from phonolearn.engine.cascade import Cascade
from phonolearn.errors import CancelledError, InputError
from phonolearn.jobs.lexicon.processes import length
from phonolearn.jobs.lexicon.processes.analysis import Steering
from phonolearn.jobs.lexicon.processes.arranging import arranged
from phonolearn.jobs.lexicon.processes.corpus import Corpus, Workspace
from phonolearn.jobs.lexicon.processes.drafts import ProcessDraft
from phonolearn.jobs.lexicon.processes.learning import analyse, refit
from phonolearn.jobs.lexicon.processes.morphology import segmentations
from phonolearn.jobs.lexicon.processes.programs import compile_rule, joined
from phonolearn.jobs.lexicon.processes.states import SearchedLanguage
from phonolearn.jobs.lexicon.processes.stems import AffixedCell, new_stems
from phonolearn.monitor import Monitor
from phonolearn.notation.processes import parse_process
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

DEVOICING = "[-sonorant] -> [-voice] / _ #"
STEMS = "bad pat lug sok rab mip niz kus dal tom geb rik muz fen"


def table(rows, spelling=None):
    """Make paradigms from pairs of a gloss and a form. Labels in capitals are affixes."""
    spelling = spelling or Spelling()
    forms = [form.split() if " " in form else spelling.scan(form) for _, form, *_ in rows]
    inventory = build_inventory(spelling, [symbol for form in forms for symbol in form])
    labels = list(dict.fromkeys(label for gloss, *_ in rows for label in gloss.split("-")))
    words = []
    for (gloss, _, *count), form in zip(rows, forms, strict=True):
        morphemes = tuple(map(labels.index, gloss.split("-")))
        morphs = (inventory.number(form), *[() for _ in morphemes[1:]])
        words.append(Word(morphemes, morphs, count[0] if count else 1, gloss, len(morphs) == 1))
    is_stem = np.array([not label.isupper() for label in labels])
    return Paradigms(inventory, tuple(labels), is_stem, tuple(words))


def language(stems, cells, *processes, sounds=""):
    """Return rows in which each stem is its own label. A cell is such as "X=mu-" or "PL=-a"."""
    scan = Spelling().scan
    affixes = [cell.split("=") for cell in cells.split()]
    text = stems + sounds + "".join(form for _, form in affixes)
    inventory = build_inventory(Spelling(), scan(text.replace(" ", "").replace("-", "")))
    cascade, rows = Cascade(list(map(parse_process, processes)), inventory), []
    for stem, (label, affix) in product(stems.split(), affixes):
        parts = [(stem, stem), (label, affix.strip("-"))][: 2 if affix else 1]
        if affix.endswith("-"):
            parts.reverse()
        morphs = [inventory.number(scan(form)) for _, form in parts]
        derived = cascade.derive(morphs, [name == stem for name, _ in parts])
        rows.append(("-".join(name for name, _ in parts), inventory.spell(derived.form, "")))
    return rows


def devoicing(stems=STEMS):
    return language(stems, "SG= PL=-a LOC=-um", DEVOICING, sounds="ptks")


def forms(analysis):
    spelt = (analysis.inventory.spell(form, "") for form in analysis.forms)
    return dict(zip(analysis.paradigms.labels, spelt, strict=True))


def wrong_stems(analysis):
    return {
        label: form for label, form in forms(analysis).items() if label.islower() and label != form
    }


def texts(analysis):
    return list(map(str, analysis.processes))


def exceptions(analysis):
    return [analysis.paradigms.gloss(analysis.paradigms.words[w]) for w in analysis.exceptions]


def assert_derives(analysis):
    """The printed processes give just the words that are not exceptions, with their boundaries."""
    data = analysis.paradigms
    cascade = Cascade([parse_process(t, data.inventory) for t in texts(analysis)], data.inventory)
    for number, word in enumerate(data.words):
        morphs, stems = [analysis.forms[m] for m in word.morphemes], data.is_stem[[*word.morphemes]]
        derived = [one.morphs for one in cascade.variants(morphs, stems.tolist())]
        assert (word.morphs in derived) == (number not in analysis.exceptions)


@pytest.fixture(scope="module")
def devoiced():
    return analyse(table(devoicing()))


def test_the_kernels_derive_what_the_exact_cascade_does():
    rng = random.Random(2)
    inputs = [random_input(rng) for _ in range(30)]
    words = [
        Word((3 * i, 3 * i + 1, 3 * i + 2), morphs, 1, "") for i, (morphs, _) in enumerate(inputs)
    ]
    is_stem = np.array([stem for _, stems in inputs for stem in stems])
    corpus = Corpus(Paradigms(SMALL, tuple(map(str, range(90))), is_stem, tuple(words)), {})
    lexicon = corpus.table(morph for morphs, _ in inputs for morph in morphs)
    prices = length.Pricing(SMALL).of_lexicon(lexicon, is_stem)[0]
    changed = 0
    for _ in range(300):
        cascade = Cascade([parse_process(random_process(rng), SMALL) for _ in range(2)], SMALL)
        derived = Workspace(corpus).derive(
            joined(list(map(compile_rule, cascade.rules))), prices, lexicon
        )
        for number, given in enumerate(inputs):
            exact = cascade.derive(*given).morphs
            assert derived.morphs(number, 3) == exact, list(map(str, cascade.processes))
            changed += exact != given[0]
    assert changed > 1_000


def test_final_devoicing_is_found_and_stated_of_obstruents(devoiced):
    assert texts(devoiced) == [DEVOICING]
    assert forms(devoiced) == {stem: stem for stem in STEMS.split()} | {"PL": "a", "LOC": "um"}
    assert devoiced.settled
    assert not devoiced.open_forms
    assert_derives(devoiced)


def test_the_length_is_that_of_the_formula(devoiced):
    data, vowel = devoiced.paradigms, devoiced.inventory.plus("syllabic").tolist()
    steps, uses, in_stems = Counter(), Counter(), Counter()
    for form, stem in zip(devoiced.forms, data.is_stem.tolist(), strict=True):
        kinds = ["#", "#", *(vowel[one] for one in form), "#"]
        steps.update((stem, *kinds[i : i + 3]) for i in range(len(form) + 1))
        uses.update(form)
        in_stems.update(form if stem else ())
    contexts = Counter(step[:3] for step in steps.elements())
    nats = sum(-n * math.log((n + 1) / (contexts[step[:3]] + 3)) for step, n in steps.items())
    for segment, n in uses.items():
        alike = sum(uses[one] + 1 for one in range(len(vowel)) if vowel[one] == vowel[segment])
        nats -= n * math.log((n + 1) / alike)
    nats += length.PHONEME * sum(n >= length.ATTESTED for n in in_stems.values())
    rule = length.PROCESS + 2 * length.FEATURE + length.SLOT + length.MAJOR_CLASS
    assert devoiced.length == pytest.approx((rule, nats, 0, 6 * length.APPLICATION), abs=0.2)


def test_an_opaque_order_is_found():
    stems = "bod gut mid ledo kab puz tiko sep nak mobu dalig rus keg fot sim polu"
    lengthening = "V -> [+long] / _ [-son,+voice] #"
    rows = language(stems, "SG= PL=-ni", lengthening, DEVOICING, sounds="oːiːaːuːeːptks")
    analysis = analyse(table(rows))
    assert not wrong_stems(analysis)
    assert [str(process.result) for process in analysis.processes] == ["[+long]", "[-voice]"]
    assert_derives(analysis)


def test_harmony_spreads_through_two_suffixes_and_a_prefix_assimilates():
    stems = "tul kin bok det pum gis dor bel kuf tep"
    harmony = "V -> [αback] / [αback] _ on V, in affixes, left to right"
    rows = language(stems, "SG= PL=-mok DAT=-lu GEN=-sono", harmony)
    rows += language(stems, "NEG=an-", "[+nasal] -> [αPlace] / _ [C,αPlace]", sounds="ŋm")
    analysis = analyse(table(rows))
    assert not wrong_stems(analysis)
    assert sorted(str(process.result) for process in analysis.processes) == ["[αPlace]", "[αback]"]
    assert_derives(analysis)


@pytest.mark.parametrize("odd", ["lgua", "mesitor"], ids=["typo", "suppletion"])
def test_one_odd_word_is_the_one_exception(odd):
    rows = [(gloss, odd if gloss == "lug-PL" else form) for gloss, form in devoicing()]
    analysis = analyse(table(rows))
    assert (texts(analysis), exceptions(analysis)) == ([DEVOICING], ["lug-PL"])
    assert not wrong_stems(analysis)


def test_the_result_does_not_depend_on_the_threads():
    rows = language(STEMS, "SG= PL=-ta LOC=-um", "∅ -> i / [-son] _ C", DEVOICING, sounds="ptks")
    one, two = (analyse(table(rows), seed=3, jobs=jobs) for jobs in (1, 2))
    assert (one.processes, one.forms, one.length, one.rivals) == (
        two.processes,
        two.forms,
        two.length,
        two.rivals,
    )


def test_a_stem_that_a_missing_cell_would_decide_is_left_open():
    rows = [*devoicing("bad lad mid rud sod ted pat sok lug mip"), ("new", "lot"), ("sure", "lom")]
    analysis = analyse(table(rows))
    ((stem, own),) = analysis.open_forms.items()
    assert analysis.paradigms.labels[stem] == "new"
    assert [analysis.inventory.spell(one.form, "") for one in own] == ["lod", "lot"]
    assert sum(one.probability for one in own) == pytest.approx(1)
    assert analysis.forms[stem] == own[0].form


def test_a_new_stem_may_be_a_composite_of_its_words():
    hardening = "h -> k / m _"
    rows = language(
        "had hup kib kot hiz lam kas heg", "SG= PL=-a MY=m-", hardening, DEVOICING, sounds="s"
    )
    analysis = analyse(table(rows))
    number, spell = analysis.inventory.number, analysis.inventory.spell
    bare, plural = AffixedCell((None,), (True,)), AffixedCell((None, number("a")), (True, False))
    my = AffixedCell((number("m"), None), (False, True))
    evidence = [
        [(my, number("mkut"))],
        [
            (bare, number("hot")),
            (AffixedCell((number("m"), None, number("a")), (False, True, False)), number("mkoda")),
        ],
        [(bare, number("lit")), (plural, number("lima"))],
    ]
    known = [form for form in analysis.forms if len(form) > 1]
    doubtful, composite, irregular = new_stems(
        analysis.inventory, analysis.processes, known, [bare, plural, my], evidence
    )
    assert {spell(one.form, "") for one in doubtful.forms} == {"hut", "hud", "kut", "kud"}
    assert [(spell(form, ""), chance) for form, chance in composite.forms] == [("hod", 1)]
    assert (doubtful.fits, composite.fits, irregular.fits) == (True, True, False)


def test_words_that_vary_get_an_optional_process():
    stems = "mat lit sun kot pal rut nim bet fak dos"
    rows = [(*row, 30) for row in language(stems, "SG= PL=-a LOC=-mu")]
    rows += [(f"{stem}-PL", stem[:2] + "ɾa", 10) for stem in stems.split() if stem.endswith("t")]
    analysis = analyse(table(rows))
    assert [process.optional for process in analysis.processes] == [True]
    assert not wrong_stems(analysis)
    assert not analysis.exceptions
    assert_derives(analysis)


def test_a_listed_affix_leaves_the_stems_to_be_searched():
    data = table(language(STEMS, "SG= PL=-za", "z -> ∅ / C + _", DEVOICING, sounds="ptks"))
    listed = {data.labels.index("PL"): [data.inventory.number("za")]}
    analysis = analyse(data, Steering(listed=listed))
    assert forms(analysis)["PL"] == "za"
    assert not wrong_stems(analysis)
    assert_derives(analysis)


def test_given_processes_are_kept_in_order_and_others_added_only_if_allowed():
    given = [parse_process("u -> o / _ s s"), parse_process("{b,d} -> [-voice] / _ #")]
    added, alone = (
        analyse(table(devoicing()), Steering(given=given, only_given=only))
        for only in (False, True)
    )
    assert [process for process in added.processes if process in given] == given
    assert not added.exceptions
    assert list(alone.processes) == given
    assert sorted(exceptions(alone)) == ["lug", "muz", "niz"]


def test_a_forbidden_process_does_not_come_back_in_other_words():
    forbidden = parse_process("C -> [-voice] / _ .")
    analysis = analyse(table(devoicing()), Steering(forbidden=[forbidden]))
    cascade = Cascade(analysis.processes, analysis.inventory)
    for stem in ("bad", "lug", "rab", "niz"):
        form = analysis.inventory.number(stem)
        assert cascade.derive([form], [True]).form[-1:] == form[-1:]
    assert_derives(analysis)


def test_marked_exceptions_are_evidence_for_nothing():
    data = table(devoicing())
    marked = [n for n, word in enumerate(data.words) if len(word.morphemes) == 1]
    analysis = analyse(data, Steering(exceptions=marked))
    assert (analysis.processes, list(analysis.exceptions)) == ((), marked)
    with pytest.raises(InputError, match="every word"):
        analyse(data, Steering(exceptions=range(len(data.words))))


def test_concrete_forms_use_only_what_is_heard_in_each_morpheme():
    stems = (
        "badag dibo gubad lodi mab ked sig pat tok gom dun bel ragu nebi sadu kuba tega dabun gidel"
    )
    spirants = "[-son,+voice] -> [+cont] / V _ V"
    data = table(language(stems, "SG= PL=-a", spirants, DEVOICING, sounds="βðɣ"))
    given = [parse_process(spirants), parse_process(DEVOICING)]
    assert not wrong_stems(analyse(data, Steering(given=given)))
    assert forms(analyse(data, Steering(given=given, concrete=True)))["dibo"] == "diβo"


def test_a_refit_forgets_what_only_the_hidden_words_showed(devoiced):
    data = devoiced.paradigms
    number = {data.gloss(word): n for n, word in enumerate(data.words)}
    again = refit(devoiced, [number["bad-PL"], number["bad-LOC"]])
    assert again.processes == devoiced.processes
    assert list(again.open_forms) == [data.labels.index("bad")]
    assert not refit(devoiced, [number[stem] for stem in STEMS.split()]).processes


def test_stems_that_are_only_seen_in_compounds_are_found():
    stems = ["tak", "mid", "lub", "son", "reg"]
    rows = [
        (f"{a}-{b}", a + b[:2] + {"d": "t", "b": "p", "g": "k"}.get(b[2], b[2]))
        for a, b in product(stems, repeat=2)
    ]
    analysis = analyse(table(rows))
    assert not wrong_stems(analysis)
    assert len(analysis.processes) == 1


def test_a_large_lexicon_is_searched_on_a_sample_and_extended():
    stems = " ".join(map("".join, product("ptkmsl", "aiu", "nrl", "aeo", "bdgptkm")))
    analysis = analyse(table(devoicing(stems)))
    assert len(analysis.processes) == 1
    assert not wrong_stems(analysis)
    assert not analysis.exceptions


def test_long_words_work_and_absurd_ones_are_refused():
    assert not wrong_stems(analyse(table(devoicing(f"{STEMS} {'malu' * 20}d"))))
    with pytest.raises(InputError, match="limit for finding processes"):
        analyse(table([("a", "ta" * 150)]))


def test_a_chart_of_its_own_features_is_enough():
    rows = ["A 1 0 0", "I 1 1 0", "P 0 1 1", "B 0 1 0", "T 0 0 1", "D 0 0 0"]
    names = ("syllabic", "grave", "fierce")
    chart = {
        r[0]: {n: 2 * int(v) - 1 for n, v in zip(names, r.split()[1:], strict=True)} for r in rows
    }
    stems = ["P A B", "T I D", "B I T", "D A P", "T A B", "P I D"]
    words = [(f"s{i}", s.replace("A B", "A P").replace("I D", "I T")) for i, s in enumerate(stems)]
    words += [(f"s{i}-PL", f"{stem} A") for i, stem in enumerate(stems)]
    analysis = analyse(table(words, Spelling(chart)))
    assert [str(process.result) for process in analysis.processes] == ["[+fierce]"]
    assert_derives(analysis)


@pytest.mark.parametrize(
    "rows", [[("a", "t")], [("a", "a"), ("b", "i")], [("A", "ta"), ("A-B", "tan")]]
)
def test_tiny_tables_have_no_processes(rows):
    analysis = analyse(table(rows))
    assert (analysis.processes, analysis.exceptions) == ((), ())


def test_the_sides_of_affixes_and_the_boundaries_are_found():
    rows = [(stem, stem) for stem in STEMS.split()]
    for label, shape in (("A", "mu{}"), ("B", "{}in"), ("C", "ke{}an")):
        rows += [(f"{stem}-{label}", shape.format(stem)) for stem in STEMS.split()]
    sides = arranged(table(rows), ["A", "B", "C"]).templates
    assert sides == {"A": (["A"], []), "B": ([], ["B"]), "C": (["C.PREFIX"], ["C"])}
    data = table(devoicing())
    (marked,) = segmentations(data, {}, np.ones((len(data.inventory) + 1,) * 2, bool))
    assert {len(word.morphs[0]) for word in marked.words} == {3}


def test_a_search_can_be_cancelled():
    monitor = Monitor(lambda line: monitor.cancel() if "searching" in line else None)
    with pytest.raises(CancelledError):
        analyse(table(devoicing()), jobs=2, monitor=monitor)


def test_any_process_that_the_search_can_draft_is_read_back_from_a_saved_model():
    rng, inventory = random.Random(0), build_inventory(Spelling(), [*"ptkbsmlieɛaouy", "t͡ʃ", "eː"])
    language = SearchedLanguage(inventory, Steering())
    drafter, read = language.drafter, 0
    for _ in range(400):
        words = ([rng.randrange(len(inventory)) for _ in range(3)] for _ in range(2))
        edits = language.repairs.edits(*map(tuple, words))
        for change in rng.sample(edits[0].changes, 1) if edits else ():
            tiers = [tier for tier in (change.source.path if change.source else ()) if tier > 2]
            tiers = tiers or [rng.randrange(3, len(drafter.classes.tiers))]
            frame = language.frames.of(change, tiers)
            slot = rng.choice([slot for slot in frame.slots if slot.path and not slot.asks])
            edges = [i for i, one in enumerate(drafter.classes.listed) if one.edge and i]
            number = rng.choice([*edges, rng.randrange(2, len(drafter.classes.listed))])
            process = drafter.rule(ProcessDraft(change, ((slot, number),))).process
            assert str(parse_process(str(process), inventory)) == str(process)
            read += 1
    assert read > 300
