import shutil
import subprocess
from math import e, log

import pytest

import phonolearn
from phonolearn import InputError, InputWarning, read_tableaux

needs_praat = pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
LOOSE = """"ooTextFile"
OTGrammar
2 constraints
constraint [1]: "Iamb" 100 100
constraint [2]: "Left" 100 100
0 fixed rankings
1 tableaus
input [1]: "LLL" 3
candidate [1]: {} 0 1
candidate [2]: {} 0 1
candidate [3]: {} 1 0
"""
GRAMMAR = r"""File type = "ooTextFile"
Object class = "OTGrammar 2"
<ExponentialHG> 0 2
"P\s{ARSE}
(\ef)" 2 2 1
"*\ng#" -1 -1 1
0 fixed rankings 1 "a" 2 "b" 1 0 "c" 0 1
"""
TRAINING = [["input", "output", "frequency", "PARSE (ɛ)", r"*\ng#"], ["a", "b", 1, 0, 0]]
HIDDEN = {
    "within another": ["x ka (k)a 9 1 0", "x ka k(a) 9 2 0", "x kat (k)at 0 0 1"],
    "within a parse": ["x ka k.a 9 1 0", "x ka k-a 9 2 0", "x ga (ka) 0 0 1"],
    "under two inputs": ["x ka (k)a 9 1 0", "x ga g 0 0 1", "y ka (k)a 0 0 1", "y ga g 4 1 0"],
    "seeming numbered": ["x ka_{1} k 9 1 0", "x ka_{1} k. 9 2 0", "x ga_{2} g 0 0 1"],
}


def praat(write, *lines):
    script = write("script.praat", "\n".join(lines) + "\n")
    return subprocess.check_output(["praat", "--utf8", "--run", script]).decode().splitlines()


def start_from(initial, **options):
    result = phonolearn.simulate(
        [*TRAINING, ["a", "c", 0, 1, 1]], initial=initial, trials=1, **options
    )
    return result.paths[0, 0].tolist()


def content(data):
    arrays = (data.output_starts, data.counts, data.candidate_starts, data.violations)
    return data.constraints, data.inputs, data.outputs, data.parses, *(a.tolist() for a in arrays)


def test_praat_numbers_may_be_fractions_and_percentages(write):
    grammar = '"ooTextFile" "OTGrammar 1" <HarmonicGrammar> 1 "A ""B""" 1 1 0 '
    grammar += '1 "a" 3 "b" 1 "c" 0 "d" 2 ! 5'
    pairs = write("p.txt", '"ooTextFile" "PairDistribution" 3 "a" "b" 1/4 "a" "c" 25% "a" "d" .5')
    data = read_tableaux(write("g.txt", grammar, "utf-16"), pairs=pairs)
    assert (data.constraints, data.counts.tolist()) == (['A "B"'], [0.25, 0.25, 0.5])
    with pytest.raises(InputError, match=r'row 1, column \d+: .* no candidate "e" for "a"'):
        read_tableaux(
            write("g.txt", grammar),
            pairs=write("p.txt", '"ooTextFile" "PairDistribution" 1 "a" "e" 1'),
        )


def test_praats_files_read_as_their_otsoft_twins_do(shared):
    folder = shared / "data/tableaux"
    twin = read_tableaux(folder / "gouskova/chuckchee_stress.OTGrammar")
    otsoft = phonolearn.fit(folder / "gouskova/chuckchee_stress.txt")
    assert phonolearn.fit(twin).objective == pytest.approx(otsoft.objective)
    written = folder / "praat-written"
    for data in (
        read_tableaux(written / "ipa.utf16.Collection"),
        read_tableaux(
            written / "ipa.utf16.OTGrammar", pairs=written / "ipa.long.utf16.PairDistribution"
        ),
        read_tableaux(
            written / "ipa.utf16.OTGrammar", pairs=written / "ipa.short.utf16.PairDistribution"
        ),
    ):
        assert content(data) == content(twin)
    for name, message in [
        ("praat/Infant_binary.OTGrammar", "Save as text"),
        ("untidy/praat/asterisk.OTGrammar", "row 10, column 1"),
    ]:
        with pytest.raises(InputError, match=message):
            read_tableaux(folder / name)


@pytest.mark.parametrize(
    "candidates",
    [
        [r'"[L L1 L] \-> /(L L1) L/"', r'"[L L1 L] \-> /L (L1 L)/"', r'"[L1 L L] \-> /(L1 L) L/"'],
        ['"[L L1 L]" "(L L1) L"', '"[L L1 L]" "L (L1 L)"', '"[L1 L L]" "(L1 L) L"'],
        ['"/(L L1) L/"', '"/L (L1 L)/"', '"/(L1 L) L/"'],
        ['"[L L1 L]"', '"[L L1 L]"', '"[L1 L L]"'],
    ],
)
def test_loose_files_with_extra_columns_and_hidden_parses_are_read(candidates, write):
    pairs = '"ooTextFile"\nPairDistribution\n2 pairs\n"LLL"\t"[L L1 L]"\t10\t2\tstem -a\n'
    pairs += '"LLL"\t"[L1 L L]"\t1\t"stem" 7\n'
    with pytest.warns(InputWarning) as notes:
        result = phonolearn.fit(
            write("g.txt", LOOSE.format(*candidates)), pairs=write("p.txt", pairs)
        )
    assert any("columns after it" in str(note.message) for note in notes)
    assert result.tableaux.outputs == ["[L L1 L]", "[L1 L L]"]
    assert result.weights["Iamb"] - result.weights["Left"] == pytest.approx(log(5), abs=1e-3)


def test_a_missing_version_and_too_low_a_count_of_constraints_are_mended(write):
    loose = GRAMMAR.replace("OTGrammar 2", "OTGrammar").replace("> 0 2", "> 0 1")
    with pytest.warns(InputWarning, match="declares 1 constraints, but lists 2"):
        data = read_tableaux(write("a.txt", loose))
    assert content(data) == content(read_tableaux(write("b.txt", GRAMMAR)))


@pytest.mark.parametrize("case", HIDDEN)
def test_hidden_structure_comes_back_from_an_export_and_praat_learns_it(case, write, tmp_path):
    rows = [["input", "output", "hidden", "probability", "A", "B"]]
    rows += [[cell.replace("_", " ") for cell in row.split()] for row in HIDDEN[case]]
    data = read_tableaux(rows)
    grammar, forms = phonolearn.convert(data, tmp_path / "g.OTGrammar")
    assert content(read_tableaux(grammar)) == content(data)
    if not shutil.which("praat"):
        pytest.skip("Praat is not installed")
    learned = praat(
        write,
        f'grammar = Read from file: "{grammar}"',
        f'Read from file: "{forms}"',
        "plusObject: grammar",
        'Learn from partial outputs: 1, 2, "Symmetric all", 1, 1000, 0.1, 3, 0.1, "yes", 1, 0',
        "selectObject: grammar",
        *(f'form$ = Input to output: "{x}", 0\nappendInfoLine: form$' for x in data.inputs),
    )
    assert [form.split()[0] for form in learned] == ["ka", "ga"][: len(data.inputs)]


def test_overt_forms_paired_with_their_inputs_are_read(write):
    grammar = LOOSE.format(r'"a \-> p"', r'"a \-> q"', r'"b \-> r"')
    write("g.PairDistribution", '"ooTextFile" "PairDistribution" 1 "LLL" "a" 3')
    data = read_tableaux(write("g.OTGrammar", grammar))
    assert (data.outputs, data.parses, list(data.counts)) == (["a", "b"], list("pqr"), [3, 0])


@pytest.mark.parametrize(
    ("strategy", "framework", "expected"),
    [
        ("ExponentialHG", "hg", [e**2, 1 / e]),
        ("ExponentialMaximumEntropy", "maxent", [e**2, 1 / e]),
        ("ExponentialHG", "stochastic-ot", [2, -1]),
        ("PositiveHG", "maxent", [2, 1]),
        ("LinearOT", "maxent", [2, 0]),
        ("LinearOT", "noisy-hg", [2, -1]),
    ],
)
@pytest.mark.filterwarnings("ignore:An initial weight is negative")
def test_initial_weights_are_what_the_strategy_makes_of_ranking_values(
    strategy, framework, expected, write
):
    grammar = write("g.OTGrammar", GRAMMAR.replace("ExponentialHG", strategy))
    assert start_from(grammar, framework=framework) == pytest.approx(expected)


def test_an_exponential_weight_too_large_to_learn_from_is_refused(write):
    with pytest.raises(InputError, match=r"exp\(100\)"):
        start_from(write("g.OTGrammar", GRAMMAR.replace("2 2 1", "100 100 1")))


def test_a_name_is_decoded_and_can_still_be_given_as_written(write):
    write("g.PairDistribution", '"ooTextFile" "PairDistribution" 1 "a" "b" 3')
    result = phonolearn.fit(write("g.OTGrammar", GRAMMAR), drop=[r"*\ng#", "*ŋ#"])
    assert list(result.weights) == ["PARSE (ɛ)", "*ŋ#"]
    assert [row.model for row in result.comparisons[1:]] == ["without *ŋ#"] * 2


@needs_praat
@pytest.mark.filterwarnings("ignore:.*fixed rankings")
def test_praat_finds_its_own_grammar_unchanged_by_converting(write, tmp_path):
    text = GRAMMAR.replace("> 0 2", "> 0.25 2").replace("-1 -1 1", "-1 -1 0.5")
    source = write("a.OTGrammar", text.replace("0 fixed rankings", "1 1 2"))
    [copy] = phonolearn.convert(source, tmp_path / "b.OTGrammar")
    for path in (source, copy):
        praat(write, f'Read from file: "{path}"', f'Save as text file: "{path}.saved"')
    saved = (tmp_path / "a.OTGrammar.saved").read_bytes()
    assert b"<ExponentialHG>" in saved
    assert (tmp_path / "b.OTGrammar.saved").read_bytes() == saved


@needs_praat
def test_noisy_hg_sinks_below_zero_as_far_as_praats_linear_ot_does(write, tmp_path):
    rows = [["input", "output", "frequency", "A"], ["x", "a", 40, 1], ["x", "b", 60, 0]]
    ours = phonolearn.simulate(rows, framework="noisy-hg", runs=4)
    grammar, pairs = phonolearn.convert(rows, tmp_path / "g.OTGrammar", model=ours)
    theirs, chosen = praat(
        write,
        f'grammar = Read from file: "{grammar}"',
        "To output Distributions: 100000, 2",
        "chosen = Get value: 1, 1",
        "selectObject: grammar",
        "Reset all rankings: 10",
        f'Read from file: "{pairs}"',
        "plusObject: grammar",
        'Learn: 2, "Symmetric all", 1, 100000, 0.1, 4, 0.1, "yes", 1',
        "selectObject: grammar",
        "value = Get ranking value: 1",
        "appendInfoLine: value, newline$, chosen",
    )
    assert ours.weights["A"] == pytest.approx(float(theirs), abs=0.3)
    assert float(chosen) / 100_000 == pytest.approx(0.4, abs=0.02)
