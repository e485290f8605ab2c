import itertools
import json
import math
import random
import re

import numpy as np
import pytest
from conftest import EXAMPLES, ROOT
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu, spearmanr

import phonolearn
from phonolearn import InputError, InputWarning
from phonolearn.arrays import Ragged
from phonolearn.induction import climbing
from phonolearn.induction.patterns import ANY, Space, TierPattern
from phonolearn.induction.proposals import Bar, Proposer
from phonolearn.jobs.phonotactics import language
from phonolearn.jobs.phonotactics.distribution import Strings, Weighted
from phonolearn.models.notated import Surface
from phonolearn.notation.faithfulness import Inputs

SEGMENTS = "tdnai"
GRAMMAR = [
    "*CC",
    "*[-son,+voice]#",
    "*[αhigh][-αhigh] on V",
    "*#V",
    "*(.V)",
    "*[+nasal]...[+nasal]",
    "Reward ta",
]


def strings(length, segments=SEGMENTS):
    return list(map("".join, itertools.product(segments, repeat=length)))


@pytest.fixture(scope="module")
def small():
    rng = random.Random(0)
    legal = [w for n in (2, 3, 4) for w in strings(n) if not re.search("d$|[tdn]{3}|^[ai]{2}", w)]
    words = rng.choices(legal, [1 + 3 * ("ta" in w) for w in legal], k=300)
    with pytest.warns(InputWarning, match="two vowels each"):
        return words, phonolearn.phonotactics(words, grammar=GRAMMAR, counts="given")


def by_the_lattice(model, words):
    inventory = model.inventory
    inputs = Inputs.of([[inventory.number(word)] for word in words], np.ones(len(words), bool))
    return Surface(model.grammar, inventory).violations(inputs)


def test_probabilities_sum_to_one_by_enumeration(small):
    words, result = small
    stop, total = 1 / (1 + np.mean(list(map(len, words)))), 0
    for length in range(1, 7):
        items = phonolearn.predict(result, strings(length)).items
        mass = sum(math.exp(item.log_probability) for item in items)
        seen = sum(len(word) == length for word in words)
        assert mass == pytest.approx((seen + stop * (1 - stop) ** (length - 1)) / 301)
        total += mass
    assert total + (1 - stop) ** 6 / 301 == pytest.approx(1)


def test_weights_and_expectations_are_those_of_a_fit_to_every_string(small):
    words, result = small
    tables = {n: by_the_lattice(result.model, strings(n)) for n in (2, 3, 4)}
    counts = {n: sum(len(word) == n for word in words) for n in tables}
    observed = by_the_lattice(result.model, words).sum(axis=0)

    def objective(w):
        log_z = sum(counts[n] * np.logaddexp.reduce(-table @ w) for n, table in tables.items())
        return w @ observed + log_z + w @ w / 50

    def expected(w):
        return sum(counts[n] * np.exp(-t @ w) @ t / np.exp(-t @ w).sum() for n, t in tables.items())

    best = minimize(objective, np.ones(7), bounds=[(0, None)] * 7, options={"ftol": 1e-14}).x
    assert result.exact and result.converged
    assert list(result.weights.values()) == pytest.approx(best, abs=0.01)
    assert [one.observed for one in result.constraints] == observed.tolist()
    assert [one.expected for one in result.constraints] == pytest.approx(expected(best), abs=0.02)
    without = [expected(best * (np.arange(7) != k))[k] for k in range(7)]
    assert [one.expected_without for one in result.constraints] == pytest.approx(without, rel=0.01)
    logs = [item.log_probability for item in phonolearn.predict(result, words).items]
    assert result.log_likelihood == pytest.approx(sum(logs))


@pytest.mark.filterwarnings("ignore:Read as two vowels")
def test_sampled_sums_agree_with_exact_ones(small, monkeypatch):
    words, result = small
    alphabet, counters = language.compiled(result.model.grammar, result.model.inventory)
    whole, part = Strings(alphabet, counters), Strings(alphabet, counters, 100)
    assert whole.exact and not part.exact
    exact, sampled = (Weighted(one, result.model.weights, 9) for one in (whole, part))
    assert sampled.whole_log_z(9, 0) == pytest.approx(exact.whole_log_z(9, 0), abs=0.03)

    longer = [one + other for one, other in itertools.pairwise(words)]
    expected = phonolearn.phonotactics(longer, grammar=GRAMMAR)
    monkeypatch.setattr("phonolearn.jobs.phonotactics.fitting.EXACT_MOVES", 100)
    found = phonolearn.phonotactics(longer, grammar=GRAMMAR)
    assert not found.exact
    assert found.weights == pytest.approx(expected.weights, abs=0.05)


def test_samples_follow_the_model(small):
    _, result = small
    drawn = [one.form for one in phonolearn.sample(result, count=20_000, length=3, real=True).items]
    items = phonolearn.predict(result, strings(3)).items
    odds = np.exp([item.harmony for item in items])
    shares = [drawn.count(item.form) / len(drawn) for item in items]
    assert shares == pytest.approx(odds / odds.sum(), abs=0.003)


def test_nonce_words_are_new_and_different(small):
    words, result = small
    nonce = [one.form.replace(" ", "") for one in phonolearn.sample(result, count=100).items]
    assert len(set(nonce) - set(words)) == 100


@pytest.mark.parametrize("seed", range(4))
def test_windows_count_patterns_as_their_notation_does(small, seed):
    words, result = small
    inventory, rng = result.model.inventory, random.Random(seed)
    space = Space(inventory, (), result.model.grammar.syllabifier(inventory), slopes=True)
    alphabet = language.compiled(result.model.grammar, inventory)[0]
    ragged = Ragged.of(list(map(inventory.number, words)))
    proposer = Proposer(space, ragged, np.ones(len(words)), Bar(1, 0, 0))
    for _ in range(80):
        left, right = (rng.choice([0, 0, 1, rng.randrange(len(space.classes))]) for _ in "lr")
        relation = rng.choice([0, rng.randrange(len(space.relations))]) * (1 not in (left, right))
        middle, tier = rng.randrange(ANY, len(space.classes)), rng.randrange(len(space.tiers))
        tier = rng.choice([tier, 0, 1])
        pattern = TierPattern(tier, left, middle, right, relation, rng.randrange(3))
        if relation in space.slopes and (
            tier > 1 or pattern.pair == 2 or not space.allows(pattern)
        ):
            continue
        windows = proposer.windows(tier)
        rows, numbers = np.empty(len(windows._found) + 1, np.int32), np.array(pattern[1:])
        size = climbing.matching(windows._found, space.members, space.relations, numbers, -1, rows)
        counter = alphabet.compile(space.tree(pattern.canonical()))
        assert windows._counts[rows[:size], 0].sum() == counter.violations(ragged).sum()


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
@pytest.mark.parametrize("onsets", [None, ["C", "t n", "d t n"]])
def test_syllables_are_found_as_the_lattice_finds_them(onsets):
    names = ["*(CC)", "*(C.)", "*(.CC) if rise<2", "*(C.)(.C)", "*#σσ#", "*(V.)...(n.)"]
    words = [word for length in range(1, 7) for word in strings(length, "tnla")]
    grammar = {"constraints": names} | ({"onsets": onsets} if onsets else {})
    model = phonolearn.phonotactics(["tanda", "tla"], grammar=grammar).model
    found = language.Language(model).violations(list(map(model.inventory.number, words)))
    assert found.any(axis=0).all()
    assert (found == by_the_lattice(model, words)).all()


def planted(banned, seed, size=1200):
    rng, words = random.Random(seed), []
    while len(words) < size:
        syllables = [rng.choice("ptkbdɡsʃmnl") + rng.choice("ieuo") for _ in range(3)]
        word = "".join(syllables) + rng.choice(["", rng.choice("ptkbdɡsʃmnl")])
        words += [word] * (not re.search(banned, word))
    return words


@pytest.mark.parametrize(
    ("banned", "notation"),
    [
        ("[bdɡ]$", r"\*\[(-sonorant,\+voice|\+voice,-\w+)\]#"),
        ("[ie].[uo]|[uo].[ie]", r"\*\[α(\w+)\]\[-α\1\] on V"),
        ("s.*ʃ|ʃ.*s", r"\*\[α(\w+)\]\[-α\1\] on \[\+strident\]"),
        ("l.*l", r"\*.* on \[\+lateral\]|\*l l on .*"),
    ],
)
def test_planted_constraints_are_recovered(banned, notation):
    result = phonolearn.phonotactics(planted(banned, 0))
    assert any(re.fullmatch(notation, name) for name, w in result.weights.items() if w > 3)
    assert len(result.weights) <= 8
    test = planted("x", 1, 500)
    illegal = np.array([bool(re.search(banned, word)) for word in test])
    harmonies = np.array([item.harmony for item in phonolearn.predict(result, test).items])
    assert harmonies[illegal].max() < harmonies[~illegal].min()


def test_a_rare_tier_is_found_after_the_rest():
    result = phonolearn.phonotactics(EXAMPLES / "word-list/words.txt")
    assert result.weights["*[αanterior][-αanterior] on [+strident]"] > 3


def test_a_constraint_on_codas_sees_syllables():
    rng, onsets = random.Random(0), [*"ptkbdɡsmnl", "pl", "kl", "bl", "ɡl"]

    def syllable():
        return rng.choice(onsets) + rng.choice("aiu") + rng.choice(["", "", *"pksmn"])

    result = phonolearn.phonotactics([syllable() + syllable() for _ in range(800)])
    assert result.model.grammar.sees_syllables
    coda, final, onset = result.predict(["tadka", "takad", "tabla"]).items
    shared = coda.violations.keys() & final.violations.keys() - onset.violations.keys()
    assert max(result.weights[name] for name in shared) > 2


@pytest.mark.filterwarnings("ignore:Nothing in the chart")
def test_sonority_reaches_onsets_that_were_never_heard():
    rises = [a + b for a in "pbtdkɡf" for b in "lrwj"] + ["mj", "nj", "mw", "nw"]
    words = [onset + rest for onset in [*"pbtdkɡfmnlrwj", *rises] for rest in ("a", "i", "ana")]
    result = phonolearn.phonotactics(words)
    assert any(tree.slope for tree in result.model.grammar.constraints.values())
    rise, fall = (
        np.mean([item.harmony for item in result.predict([one + "a" for one in own]).items])
        for own in (["pn", "kn", "ml", "lj", "rw"], ["np", "nk", "lm", "jl", "wr"])
    )
    assert rise > fall


def test_marked_syllables_that_differ_from_ours_are_not_searched():
    words = [f"{c}{v}p.l{w}" for c in "ptks" for v in "aiu" for w in "aiu"]
    with pytest.warns(InputWarning, match=r"No constraints on syllables.*pa\.pla"):
        assert not phonolearn.phonotactics(words).model.grammar.sees_syllables


def test_inviolable_constraints_are_ignored_aloud():
    grammar = {"constraints": ["*#V"], "inviolable": ["*CC"]}
    with pytest.warns(InputWarning, match=r"inviolable is not used: \*CC"):
        result = phonolearn.phonotactics(["ta", "at", "tat"], grammar=grammar)
    assert result.predict(["tta"]).items[0].log_probability > -math.inf


def test_a_model_in_format_version_1_scores_as_it_did():
    words = ["pat", "aptla", "tlalp", "patapata"]
    items = phonolearn.predict(ROOT / "tests/models/phonotactics-1.json", words).items
    assert [item.harmony for item in items] == pytest.approx([-3.224753, -4.405063, -5.806075, 0])
    logs = [item.log_probability for item in items]
    assert logs == pytest.approx([-4.373276, -8.796328, -10.197340, -13.056006])
    assert items[0].tendencies is None


def test_exceptions_do_not_hide_a_constraint():
    words = planted("[ie].[uo]|[uo].[ie]", 0) + planted("x", 1, 60)
    weights = phonolearn.phonotactics(words).weights
    (weight,) = (w for name, w in weights.items() if re.fullmatch(r"\*\[α.*\]\[-α.*\] on V", name))
    assert 2 < weight < 5


def test_order_and_spelling_of_counts_change_nothing():
    words = planted("[bdɡ]$", 0, 150)
    repeated = words + words[:50]
    random.Random(0).shuffle(repeated)
    counted = [[word, 1 + (i < 50)] for i, word in enumerate(words)]
    assert phonolearn.phonotactics(repeated).to_dict() == phonolearn.phonotactics(counted).to_dict()
    types = phonolearn.phonotactics(counted, counts="types")
    assert types.weights == phonolearn.phonotactics(words).weights


@pytest.mark.parametrize(("size", "slope"), [(60, 1), (300, 0.7), (300, 1.5), (1200, 1)])
def test_token_frequencies_give_the_grammar_of_the_types(size, slope):
    words = sorted(set(planted("[bdɡ]$", 0, size)))
    random.Random(0).shuffle(words)
    tokens = [(word, round(2 * (size / rank) ** slope)) for rank, word in enumerate(words, 1)]
    result, types = phonolearn.phonotactics(tokens), phonolearn.phonotactics(words)
    assert result.counts.power < 0.05
    assert len(result.weights) <= len(types.weights) + 2
    assert f"power {result.counts.power:.2f}" in result.to_text()


def test_running_text_is_damped_like_its_counts():
    words = planted("[bdɡ]$", 0, 400)
    text = random.Random(0).choices(words, [1 / rank for rank in range(1, 401)], k=5000)
    counts = phonolearn.phonotactics(text, grammar=["*[-son,+voice]#"]).counts
    assert counts.tokens == 5000
    assert counts.counted_as == pytest.approx(len(set(text)), rel=0.05)


def test_counts_that_follow_from_shape_are_kept():
    first, second = {"p": 9, "t": 5, "k": 3, "f": 1}, {"": 12, "r": 4, "l": 2, "w": 1}
    odds = {a + b: first[a] * second[b] for a in first for b in second}
    onsets = random.Random(0).choices(list(odds), odds.values(), k=5000)
    assert phonolearn.phonotactics(onsets, grammar=["*f"]).counts.power > 0.9


def test_own_constraints_are_kept_and_completed(tmp_path):
    words = planted("[bdɡ]$|s.*ʃ|ʃ.*s", 0)
    result = phonolearn.phonotactics(
        words, grammar=["Final = *[-son,+voice]#", "*VV"], complete=True, no_tendencies=True
    )
    assert list(result.weights)[:2] == ["Final", "*VV"]
    assert any("on [+strident]" in name for name in result.weights)
    result.save_grammar(tmp_path / "g.toml")
    again = phonolearn.phonotactics(words, grammar=tmp_path / "g.toml")
    assert again.weights == pytest.approx(result.weights, abs=0.01)


def test_height_harmony_is_learned_better_than_height_voice():
    from phonotactics import from_legal_stimuli

    hh, hv = (
        np.mean([from_legal_stimuli(f"cvcv-{n}", 24, s) for s in range(5)]) for n in ("hh", "hv")
    )
    assert hh > 0.9 > hv


def test_listed_stimuli_have_all_the_probability():
    folder = EXAMPLES / "simplicity/cvcv-hh"
    legal, illegal = (
        (folder / f"{n}.txt").read_text("utf-8").split() for n in ("legal", "illegal")
    )
    result = phonolearn.phonotactics(legal, stimuli=legal + illegal)
    assert list(result.weights) == ["*[αhigh][-αhigh] on V"]
    *items, outside = phonolearn.predict(result, [*legal, *illegal, "ti"]).to_dict()["items"]
    assert sum(math.exp(item["log_probability"]) for item in items) == pytest.approx(1)
    assert outside["log_probability"] is None
    with pytest.raises(InputError, match=r"row 1.*not in the stimuli"):
        phonolearn.phonotactics(legal, stimuli=illegal)


@pytest.mark.parametrize(
    "text", ["default\tany\tall\t2\nv\t+syllabic\twb,high\t2\t2\n", "V\t+syllabic: high\t2\r\n"]
)
def test_projections_confine_the_search(tmp_path, text):
    (tmp_path / "p.txt").write_text(text)
    words = planted("[iu].[eo]|[eo].[iu]|s.*ʃ", 0)
    names = phonolearn.phonotactics(words, projections=tmp_path / "p.txt").weights
    assert [name for name in names if " on " in name] == ["*[αhigh][-αhigh] on [+syllabic]"]


def test_saved_model_correlates_with_ratings(small, tmp_path, run):
    small[1].save(tmp_path / "m.json")
    rng, words = random.Random(0), strings(3)
    ratings = [rng.randint(0, 1) for _ in words]
    lines = [f"{word}\t{rating}\t{word[0]}" for word, rating in zip(words, ratings, strict=True)]
    (tmp_path / "t.tsv").write_text("\n".join([*lines, "tat\tNA\tt"]))
    result = json.loads(run("predict", tmp_path / "m.json", tmp_path / "t.tsv", "--json")[1])
    harmonies = np.round([item["harmony"] for item in result["items"][:-1]], 9)
    assert harmonies == pytest.approx(
        [i.harmony for i in phonolearn.predict(small[1], words).items]
    )
    found, high = result["agreement"], np.array(ratings) == 1
    assert found["spearman"] == pytest.approx(spearmanr(harmonies, ratings)[0])
    wins = mannwhitneyu(harmonies[high], harmonies[~high])[0]
    assert found["auc"] == pytest.approx(wins / high.sum() / (~high).sum())
    assert found["spearman_interval"][0] < found["spearman"] < found["spearman_interval"][1]
    assert sorted(group["words"] for group in result["groups"]) == [25, 25, 25, 25, 26]


def test_a_foreign_segment_has_no_probability_and_is_reported(small):
    with pytest.warns(InputWarning, match="no b"):
        tab, tad = phonolearn.predict(small[1], ["tab", "tad"]).items
    assert tab.log_probability == -math.inf < tad.log_probability
    assert tab.harmony == tad.harmony
    [alone] = phonolearn.predict(small[1], ["tad"]).items
    assert tad.log_probability == pytest.approx(alone.log_probability)


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        (["ta", "ta" * 60], {}, "row 2.*limit"),
        (["ta"], {"grammar": ["Max"]}, "Max is about inputs"),
        (["ta"], {"counts": "tokens"}, "given, types, log"),
        (["ta"], {"projections": [["v", "+sylabic", "all", 2]]}, "row 1.*syllabic"),
        (
            list("ptkbdɡsʃmnlaiu"),
            {"grammar": ["*[αRoot][βRoot][γRoot][δRoot][αRoot][βRoot][γRoot][δRoot]"]},
            "states",
        ),
    ],
)
def test_bad_input_names_the_cause(words, options, message):
    with pytest.raises(InputError, match=message):
        phonolearn.phonotactics(words, **options)


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
def test_ucla_files_are_read_as_saved(shared):
    folder = shared / "data/phonotactics/as-saved"
    result = phonolearn.phonotactics(
        folder / "english_onsets.csv", features=folder / "features.txt"
    )
    assert "<#" not in result.model.inventory.symbols
    groups = phonolearn.predict(result, folder / "EnglishTestingData.txt").groups
    assert [group.name for group in groups] == ["attested", "marginal", "unattested"]


def test_shona_height_harmony_is_found_on_the_vowel_tier(shared):
    folder = shared / "data/phonotactics/as-saved/shona"
    result = phonolearn.phonotactics(folder / "LearningData.txt", features=folder / "Features.txt")
    assert result.weights["*[+high][-high] on [V,-low]"] > 3
    assert result.weights["*[+low][-high,-low] on V"] > 3
