"""`rank` as its users meet it, against peers' answers and against trying every ranking."""

import csv
import json
from itertools import chain, permutations, product

import numpy as np
import pytest
from conftest import EXAMPLES

import phonolearn
from phonolearn import InputError, rank

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
SYLLABLES = EXAMPLES / "ranking/syllables.txt"
MAPPINGS, GRAMMAR = EXAMPLES / "ranking/mappings.tsv", EXAMPLES / "ranking/grammar.toml"


def table(names, *rows):
    """Make tableaux from rows such as "pat pa 1 0 1": input, output, frequency and marks."""
    return [["input", "output", "frequency", *names.split()], *map(str.split, rows)]


def said(result):
    return sorted(map(str, result.basis))


def test_the_command_prints_the_fixed_keys(run):
    found = json.loads(run("rank", SYLLABLES, "--json")[1])
    assert found["consistent"] is True
    assert found["strata"] == [["Onset", "NoCoda", "Max"], ["Dep(V)", "Dep(C)"]]
    assert {"W": ["Onset"], "L": ["Dep(C)"]} in found["basis"]


def test_strata_and_bases_are_the_peers(shared):
    folder = shared / "data/typology"
    with (folder / "rankings.tsv").open(encoding="utf-8") as file:
        answers = [row for row in csv.DictReader(file, delimiter="\t") if row["method"] != "mib"]
    for name, method, answer in map(dict.values, answers):
        data = phonolearn.read_tableaux(folder / name)
        result = rank(data, bias=method if method in ("bcd", "lfcd") else "none")
        if method == "skb":
            rows = [
                "".join("W" if c in own.W else "L" if c in own.L else "e" for c in data.constraints)
                for own in result.basis
            ]
            assert sorted(rows) == sorted(answer.split())
        else:
            stratum = {c: str(i) for i, own in enumerate(result.strata, 1) for c in own}
            assert [stratum[c] for c in data.constraints] == answer.split()


def test_ilokano_and_a_priori_rankings_come_out_as_in_otsoft(shared):
    folder = shared / "data/typology/otsoft"
    result = rank(folder / "IlokanoHiatusResolution.txt", bias="lfcd")
    assert [len(own) for own in result.strata] == [2, 4, 1, 1, 2]
    assert result.unnecessary == ["Max-stem", "Ident(syllabic)", "Ident(high)"]
    assert result.removable_together == result.unnecessary
    biased = rank(folder / "IlokanoHiatusResolution.txt", bias="bcd")
    assert [len(own) for own in biased.strata] == [2, 5, 1, 2]
    given = folder / "TinyIllustrativeFile_apriori.txt"
    result = rank(folder / "TinyIllustrativeFile.txt", a_priori=given)
    assert list(map(str, result.fixed)) == ["*No Onset ≫ Max(t)"]


def test_a_bias_keeps_faithfulness_low_and_needs_to_know_it():
    rows = ("pa pa 1 0 0", "pa pat 0 1 1")
    assert rank(table("NoCoda DEP-IO", *rows)).strata == [["NoCoda", "DEP-IO"]]
    assert rank(table("*Maximal DEP-IO", *rows), bias="bcd").strata == [["*Maximal"], ["DEP-IO"]]
    with pytest.raises(InputError, match="--faithfulness"):
        rank(table("NoCoda Fill", *rows), bias="bcd")
    named = rank(table("NoCoda Fill", *rows), bias="lfcd", faithfulness="Fill")
    assert named.strata == [["NoCoda"], ["Fill"]]


def test_fixed_rankings_enter_the_basis_or_the_conflict():
    result = rank(SYLLABLES, fixed="Dep(V) >> Dep(C)")
    assert [own.fixed for own in result.arguments if own.ranking.W == ["Dep(V)"]] == [True]
    result = rank(SYLLABLES, fixed="Dep(C) >> NoCoda >> Onset")
    assert not result.consistent
    assert [own.loser for own in result.conflict.pairs] == ["a.ta"]
    assert list(map(str, result.conflict.fixed)) == ["Dep(C) ≫ Onset"]


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        (["Max"], "not a ranking"),
        (["Mix >> Onset"], "Max"),
        (["Max > Onset", "Onset > Max"], "circle"),
    ],
)
def test_bad_fixed_rankings_are_refused(fixed, message):
    with pytest.raises(InputError, match=message):
        rank(SYLLABLES, fixed=fixed)


def test_two_constraints_that_do_one_job_cannot_both_go():
    result = rank(table("A B C", "i x 1 0 0 1", "i y 0 1 1 0"))
    assert said(result) == ["A or B ≫ C"]
    assert (result.unnecessary, result.removable_together) == (["A", "B", "C"], ["B", "C"])


def test_a_bounded_winner_is_named_with_its_bound():
    result = rank(table("A B", "i x 1 1 1", "i y 0 1 0", "i z 0 0 3"))
    assert (result.consistent, result.strata, result.weights) == (False, [], None)
    assert [(own.winner, own.loser) for own in result.bounded] == [("x", "y")]


def test_weights_can_pick_a_collectively_bounded_winner():
    rows = table("A B", "i x 1 1 1", "i y 0 3 0", "i z 0 0 3")
    result = rank(rows, framework="hg")
    assert "collectively bounded by y, z" in result.to_text()
    assert result.weights == {"A": 1, "B": 1}
    assert result.predict(rows).items[0].outputs[0].form == "x"


def test_ties_variation_no_winner_and_no_ranking_each_get_an_answer():
    result = rank(table("A B", "i x 1 0 1", "i y 0 0 1", "i z 0 1 0"))
    assert [(own.winner, own.loser) for own in result.ties] == [("x", "y")]
    assert "but for ties" in result.to_text()
    both = rank(table("A B", "i x 1 0 1", "i y 1 0 1", "i z 0 1 0"))
    assert (both.consistent, both.ties, both.variation) == (True, [], [])

    rows = table("A B", "i x 3 0 1", "i y 1 1 0", "j x 1 0 1", "j y 0 1 0")
    assert not rank(rows).consistent
    assert rank(rows).variation == [("i", "x", 0.75, True), ("i", "y", 0.25, False)]
    assert said(rank(rows, commonest=True)) == ["A ≫ B"]

    rows = ("i x 1 0 1 0", "i y 0 1 0 0", "j x 0 1 0 0", "j y 0 0 1 0", "j z 0 0 0 1")
    assert rank(table("A B C", *rows)).unobserved == [("j", ["y", "z"])]
    with pytest.raises(InputError, match="no output is marked"):
        rank(table("A B C", *rows[2:]))

    result = rank(table("A B", "i x 1 0 0", "i y 0 1 0"))
    assert (result.strata, result.basis) == ([["A", "B"]], [])
    assert "Every ranking works" in result.to_text()


@pytest.mark.parametrize("seed", range(40))
def test_hidden_parses_work_just_if_some_ranking_picks_one_of_each(seed):
    random, names = np.random.default_rng(seed), list("ABCD")
    marks = np.array([random.permutation(81)[:6] for _ in range(3)])[..., None] // 3 ** np.arange(4)
    marks %= 3
    rows = [["input", "output", "hidden", "probability", *names]]
    for i, j in product(range(3), range(6)):
        rows.append([f"i{i}", f"o{j // 3}", f"p{j}", int(j < 3), *marks[i, j].tolist()])

    def works(order):
        return all(np.lexsort(own.T[[names.index(c) for c in order[::-1]]])[0] < 3 for own in marks)

    def obeys(order, own):
        return min(map(order.index, own.W)) < min(map(order.index, own.L))

    result, working = rank(rows), list(filter(works, permutations(names)))
    assert result.consistent == bool(working)
    result.to_text(full=True)
    if working:
        admitted = [o for o in permutations(names) if all(obeys(o, own) for own in result.basis)]
        assert tuple(chain(*result.strata)) in admitted and set(admitted) <= set(working)
        for argument in result.arguments:
            assert argument.certain == all(obeys(order, argument.ranking) for order in working)
        assert result.weights is not None
        assert ((marks @ [*result.weights.values()]).argmin(axis=1) < 3).all()


def test_a_saved_ranking_predicts_the_winners_and_leaves_open_what_is_open(run, tmp_path):
    model = tmp_path / "model.json"
    assert run("rank", SYLLABLES, "--save", model)[0] == 0
    items = phonolearn.predict(model, SYLLABLES).items
    assert [own.outputs[0][:2] for own in items] == [("pa.ti", 1), ("ʔa.ta", 1), ("ʔa.ki", 1)]
    rows = table("Onset NoCoda Max Dep(V) Dep(C)", "i x 0 1 0 0 0 0", "i y 0 0 1 0 0 0")
    chance = phonolearn.predict(model, rows).items[0].outputs[0].probability
    assert chance == pytest.approx(0.5, abs=0.03)


def test_with_no_ranking_nothing_is_saved_but_the_reason_is_printed(run, tmp_path):
    code, out, err = run("rank", EXAMPLES / "tableaux/codas.txt", "--save", tmp_path / "m.json")
    assert (code, list(tmp_path.iterdir())) == (0, [])
    assert "outputs vary" in out and "not written" in err


def mappings(text):
    return [["input", "output"], *(pair.split(">") for pair in text.split())]


def test_generated_candidates_give_the_basis_of_the_listed_ones():
    result = rank(MAPPINGS, grammar=GRAMMAR, bias="bcd")
    assert said(result) == said(rank(SYLLABLES))
    assert result.faithfulness == ["Max", "Dep(V)", "Dep(C)"]
    assert min(result.weights.values()) == 1


@pytest.mark.parametrize("framework", ["ot", "hg"])
def test_a_ranking_saved_with_its_grammar_predicts_new_inputs(framework, tmp_path):
    folder = EXAMPLES / "ranking"
    found = rank(folder / "mappings.tsv", grammar=folder / "grammar.toml", framework=framework)
    found.save(tmp_path / "model.json")
    (item,) = phonolearn.predict(tmp_path / "model.json", ["upak"], samples=200).items
    assert (item.outputs[0].form, item.outputs[0].probability) == ("ʔ u p a k i", 1)
    assert [one.table().rows[0][1] for one in found.all_tableaux()][:2] == ["pa.ti", "ʔa.ta"]


def test_each_argument_has_a_mini_tableau_of_the_constraints_that_differ():
    blocks = rank(SYLLABLES).blocks(full=True)
    (mini,) = (own for own in blocks[1:] if own.title == "Why Onset ≫ Dep(C)")
    assert mini.header == ["", "ata", "Onset", "Dep(C)"]
    assert mini.rows == [["☞ a.", "ʔa.ta", "", "*"], ["b.", "a.ta", "*!", ""]]


def test_a_saved_grammar_has_the_strata_and_fixes_them(tmp_path):
    rank(MAPPINGS, grammar=GRAMMAR).save_grammar(tmp_path / "ranked.toml")
    [language] = phonolearn.typology(["tik", "upa"], grammar=tmp_path / "ranked.toml").languages
    assert language.outputs == [["t i k i"], ["ʔ u p a"]]
    assert not rank(mappings("pat>pa"), grammar=tmp_path / "ranked.toml").consistent
    with pytest.raises(InputError, match="no grammar file"):
        rank(SYLLABLES).save_grammar(tmp_path / "listed.toml")


def test_a_constraint_is_necessary_if_a_bounded_candidate_would_tie_without_it():
    # The faithful [ta] is the only contender, and only Max keeps ∅ from tying with it.
    assert rank(mappings("ta>ta"), grammar=["Max", "NoCoda"]).unnecessary == ["NoCoda"]


@pytest.mark.parametrize(
    ("pairs", "constraints", "source"),
    [
        ("bad>bat bada>bada agda>agda", ["Ident(voice)", "*VoicedObstruent"], "the library"),
        ("bad>bat anta>anda ata>ata da>da", ["Ident(voice)"], "the library"),
        ("ki>t͡ʃi ka>ka ke>ke aki>at͡ʃi t͡ʃa>t͡ʃa ik>ik", ["Ident"], "induction"),
    ],
)
def test_each_remedy_mends_the_grammar_when_a_user_adds_it(pairs, constraints, source):
    result = rank(mappings(pairs), grammar=constraints)
    assert not result.consistent and result.remedies[0].source == source
    for remedy in result.remedies:
        assert rank(mappings(pairs), grammar=[*constraints, *remedy.names]).consistent
        for spared in remedy.names:
            fewer = [*constraints, *(name for name in remedy.names if name != spared)]
            assert not rank(mappings(pairs), grammar=fewer).consistent


def test_labels_are_read_with_the_users_syllables_or_not_at_all():
    def proposed(*rows):
        remedies = rank(table("Other", *rows)).remedies
        return remedies and [name for remedy in remedies for name in remedy.names]

    assert "NoCoda" in proposed("/apla/ [a.pla] 1 1", "/apla/ [ap.la] 0 0")
    assert "*Complex" in proposed("/apla/ [ap.la] 1 1", "/apla/ [a.pla] 0 0")
    assert "Max" in proposed("pat pat 1 1", "pat pa 0 0")
    assert "MaxFinal" not in proposed("tap tap 1 1", "tap ap 0 0")
    assert proposed("input_1 cand_1 1 1", "input_1 cand_2 0 0") is None


def test_reports_tables_and_diagrams_are_written(run, tmp_path):
    files = {"--report": "r.html", "--plot": "p.svg", "--tables": "t.csv"}
    flags = [word for flag, name in files.items() for word in (flag, tmp_path / name)]
    for command in ("typology", "rank"):
        assert run(command, MAPPINGS, "--grammar", GRAMMAR, *flags)[0] == 0
    assert "*!" in (tmp_path / "r.html").read_text("utf-8")
    assert "NoCoda ≫ Dep(V)" in (tmp_path / "t-arguments.csv").read_text("utf-8")
    assert "pat,pa," in (tmp_path / "t-t_order.csv").read_text("utf-8").replace(" ", "")


@pytest.mark.parametrize("size", [12, 60])
def test_weights_too_large_to_find_are_not_said_to_be_impossible(size):
    names = [f"C{i}" for i in range(size)]
    rows = [["input", "output", "frequency", *names]]
    for i, marks in enumerate(np.eye(size, dtype=int)[:-1]):
        rows += [[f"i{i}", "x", 1, *(3 * np.roll(marks, 1)).tolist()], [f"i{i}", "y", 0, *marks]]
    result = rank(rows)
    assert result.strata == [[name] for name in names]
    assert result.weights_settled == (size == 12)
    if result.weights_settled:
        assert result.weights["C0"] == (3**11 - 1) / 2
