"""Processes: the notation, what a result makes of a segment, and derivations."""

import random
from itertools import product

import numpy as np
import pytest
from process_samples import SMALL, random_input, random_process

from phonolearn.engine.cascade import Cascade, ChangedSite
from phonolearn.engine.grammar import Grammar
from phonolearn.errors import InputError
from phonolearn.notation.classes import members
from phonolearn.notation.processes import OrEdge, SkippedRun, parse_process
from phonolearn.notation.tree import Mark, Segment
from phonolearn.phonology.inventory import build_inventory
from phonolearn.phonology.spelling import Spelling

SOUNDS = "p t k b d ɡ pʰ tʰ t͡ʃ d͡ʒ f s z ʃ x h ʔ m n ɲ ŋ l r w j a e i o u y ø ɨ aː iː"
LARGE = build_inventory(Spelling(), SOUNDS.split())


def read(word, inventory):
    """The first morph is the stem."""
    morphs = [inventory.number(inventory.spelling.scan(part)) for part in word.split("-")]
    return morphs, [i == 0 for i in range(len(morphs))]


def written(morphs, inventory=LARGE):
    return "-".join(inventory.spell(morph, "") for morph in morphs)


def derived(word, *texts, inventory=LARGE):
    cascade = Cascade([parse_process(text, inventory) for text in texts], inventory)
    return written(cascade.derive(*read(word, inventory)).morphs, inventory)


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("[-son] -> [-voice] / _ #", "bad", "bat"),
        ("[] -> [-voice] / _ #", "ban", "ban"),
        ("[-son] -> [-voice] / _ .", "ad-ba-bra", "at-ba-bra"),
        ("∅ -> i / C _ C #", "dark", "darik"),
        ("∅ -> i / C _ C", "at-ka", "at-ika"),
        ("∅ -> i / C _ + C", "at-ka", "ati-ka"),
        ("∅ -> [αRoot,-long] / [V,αRoot] C₀ _ C #", "baːl-n", "baːl-an"),
        ("∅ -> [αPlace,-syllabic] / [V,+high,αPlace] _ V", "tu-a-ti-a", "tu-wa-ti-ja"),
        ("[+nasal] -> [αPlace] / _ [C,αPlace]", "anpanfankant͡ʃanha", "ampamfaŋkaɲt͡ʃanha"),
        ("V -> [αfront] / [αfront] _ on V", "ip-lar-ɨn", "ip-ler-ɨn"),
        ("V -> [αfront] / [αfront] _ on V, left to right", "ip-lar-un", "ip-ler-yn"),
        ("V -> [αfront] / [V,αfront] C₀ _, in affixes", "kitap-ler", "kitap-lar"),
        ("[-son] -> [αvoice] / _ [-son,αvoice], right to left", "ast-ba", "azd-ba"),
        ("l -> r / l ... _", "lun-al", "lun-ar"),
        ("l -> r / l _ on [+approx,+cons]", "lur-al", "lur-al"),
        ("[C,αRoot] -> ∅ / _ [αRoot] {C,#}", "hiss", "his"),
        ("V -> [-long] / _ C {C,#}", "aːt-iːt", "aːt-it"),
        ("t + [+strident] -> 2 1", "hit-sats", "his-tats"),
        ("[-son] -> [+nasal] / _ [+nasal]", "atʰmakna", "anmaŋna"),
        ("[-son] -> [+continuant] / V _ V", "apakaɡa", "afaxaɡa"),
        ("[+high] -> [-syllabic] / _ V", "tu-a", "tw-a"),
        ("{t,s} -> [-anterior] / _ i", "tisi", "t͡ʃiʃi"),
        ("C -> ∅ / _ #", "ark", "ar"),
        ("C -> ∅ / _ #, right to left", "ar-k", "a-"),
        ("V -> ∅ / _ C₀ C #", "abark", "abrk"),
        ("V -> [-αhigh] / _ C₀ [V,αhigh]", "titi", "teti"),
    ],
)
def test_a_process_does_what_a_phonologist_reads_in_it(text, before, after):
    assert derived(before, text) == after


def test_a_contour_passes_on_its_last_tone():
    tones = build_inventory(Spelling(acute_is_stress=False), ["m", "á", "à", "â", "ǎ"])
    spread = "V -> [αTone] / [αTone] _ on V, in affixes"
    assert [derived(w, spread, inventory=tones) for w in ("mâ-má", "mǎ-mà", "má-mà")] == [
        "mâ-mà",
        "mǎ-má",
        "má-má",
    ]


def test_order_matters_and_each_step_shows_its_sites():
    raising, devoicing = "o -> u / _ [+voice,-nasal] #", "[-son] -> [-voice] / _ #"
    assert derived("lod", devoicing, raising) == "lot"
    cascade = Cascade([parse_process(raising), parse_process(devoicing)], LARGE)
    derivation = cascade.derive(*read("lod-", LARGE))
    o, u, d, t = LARGE.number("oudt")
    assert [step.sites for step in derivation.steps] == [
        (ChangedSite(1, (o,), (u,), 0),),
        (ChangedSite(2, (d,), (t,), 0),),
    ]
    assert [written(derivation.before(1)), written(derivation.morphs)] == ["lud-", "lut-"]


def test_each_site_of_an_optional_process_may_apply_or_not():
    cascade = Cascade([parse_process("t -> r / V _ V, optional")], LARGE)
    variants = cascade.variants(*read("atata", LARGE))
    assert written(variants[0].morphs) == "arara"
    assert {(written(one.morphs), len(one.steps[0].declined)) for one in variants} == {
        ("arara", 0),
        ("atara", 1),
        ("arata", 1),
        ("atata", 2),
    }
    with pytest.raises(InputError, match="variants"):
        cascade.variants(*read("ta" * 20, LARGE))


def test_every_process_prints_so_that_it_parses_back():
    rng = random.Random(0)
    for _ in range(500):
        process = parse_process(random_process(rng), SMALL)
        assert parse_process(str(process), SMALL) == process


def test_keyboard_spellings_mean_the_same():
    typed = parse_process("0 > i/{#,C}C0_C* [alpha back][alpha back], Left-to-right, in the root")
    assert str(typed) == "∅ -> i / {C,#} C₀ _ C₀ [αback] [αback], in stems, left to right"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[-son] [-voice] / _ #", '"->"'),
        ("a i -> e", "two processes"),
        ("a -> i e", "one segment"),
        ("∅ -> ∅", "does nothing"),
        ("a -> e / i", '"_"'),
        ("a -> e / _ # C", "first or last"),
        ("a -> e / _ (C) i", "no brackets"),
        ("V -> [αback] / V _", "must also be"),
        ("V -> [αback,βround] / [αback] _ [βround]", "only one earlier"),
        ("∅ -> i / V _ on V", "cannot be on a tier"),
        ("a -> e, sometimes", "optional"),
        ("a -> [+hihg]", "unknown feature"),
        ("∅ -> V / C _ C", "Name one segment"),
        ("a -> {e,i}", "not one segment"),
        ("n -> [-αPlace] / _ [αPlace]", "which Place"),
    ],
)
def test_a_faulty_process_is_refused_with_a_remedy(text, problem):
    with pytest.raises(InputError, match=problem):
        Cascade([parse_process(text, LARGE)], LARGE)


def naive_side(items, tokens, gap, step, tier):
    """Try every way of dealing out the positions of one side among its items."""
    segments = np.array([segment for segment, _ in tokens])
    breaks = Grammar({}).syllabifier(SMALL).breaks(segments, np.zeros(len(tokens), int))
    outward = range(gap, len(tokens)) if step > 0 else range(gap - 1, -1, -1)
    seen = [at for at in outward if members(tier, SMALL)[segments[at]]]

    def has_edge(mark, used):
        near = seen[used - 1] + (step > 0) if used else gap
        if used == len(seen):
            return True
        between = range(min(near, seen[used] + (step < 0)), max(near, seen[used] + (step < 0)) + 1)
        return any(
            at in (0, len(tokens))
            or (breaks[at] if mark is Mark.SYLLABLE else tokens[at - 1][1] != tokens[at][1])
            for at in between
        )

    def fits(sizes):
        used = 0
        for item, size in zip(items, sizes, strict=True):
            taken = segments[seen[used : used + size]]
            if item is Mark.WORD or (isinstance(item, OrEdge) and not size):
                good = used == len(seen)
            elif item in (Mark.MORPHEME, Mark.SYLLABLE):
                good = has_edge(item, used)
            else:
                inner = Segment() if item is Mark.SKIP else getattr(item, "segment", item)
                good = len(taken) == size and members(inner, SMALL)[taken].all()
            if not good:
                return False
            used += size
        return True

    def sizes(item):
        if isinstance(item, SkippedRun) or item is Mark.SKIP:
            return range(len(seen) + 1)
        return [0, 1] if isinstance(item, OrEdge) else [int(isinstance(item, Segment))]

    return any(map(fits, product(*map(sizes, items))))


def naive_output(process, morphs, stems):
    """For deletion and for changes to a named segment, with no variables."""
    tokens = [(segment, m) for m, morph in enumerate(morphs) for segment in morph]
    tier = process.tier or Segment()
    new = [int(members(process.result, SMALL).argmax())] if process.result else []
    cells = [[token] for token in tokens]
    order = range(len(tokens))
    for place in reversed(order) if process.direction == "right to left" else order:
        seen = [token for cell in cells for token in cell] if process.direction else tokens
        at = sum(map(len, cells[:place])) if process.direction else place
        segment, morph = tokens[place]
        if (
            (members(process.target[0], SMALL) & members(tier, SMALL))[segment]
            and process.domain in ("", "stem" if stems[morph] else "affix")
            and naive_side(process.before[::-1], seen, at, -1, tier)
            and naive_side(process.after, seen, at + 1, 1, tier)
        ):
            cells[place] = [(one, morph) for one in new]
    left = [token for cell in cells for token in cell]
    return tuple(tuple(s for s, owner in left if owner == m) for m in range(len(morphs)))


def test_contexts_match_as_enumeration_says():
    rng, changed = random.Random(1), 0
    for _ in range(300):
        process = parse_process(random_process(rng, plain=True), SMALL)
        cascade = Cascade([process], SMALL)
        for morphs, stems in (random_input(rng) for _ in range(4)):
            output = cascade.derive(morphs, stems).morphs
            assert output == naive_output(process, morphs, stems), str(process)
            changed += output != morphs
    assert changed > 150
