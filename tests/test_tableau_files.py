import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS

import phonolearn
from phonolearn import InputError, InputWarning, read_tableaux

CODAS = EXAMPLES / "tableaux/codas.txt"
CSV = """Input,Output,Frequency,*Coda,Max
pat,pat,3,1,0
pat,pa,6,0,1
takt,takt,1,2,0
takt,ta,4,0,2
"""
HIDDEN = """input output hidden probability A Parse
x Xa (Xa) 1 1 0
x xA (xA) 0 0 1
x Xa (X)a 1 0 2
""".replace(" ", "\t")


def content(data):
    arrays = (data.output_starts, data.counts, data.candidate_starts, data.violations)
    return data.constraints, data.inputs, data.outputs, data.parses, *(a.tolist() for a in arrays)


@pytest.mark.parametrize(
    "text",
    [
        "\t\t\t*Coda\tMax\n\t\t\tC\tM\npat\tpat\t3\t*\n\tpa\t6\t\t*!\n\ntakt\ttakt\t1\t* *\t\t\n"
        "\tta\t4\t\t2",
        "A title, and a "
        "date\r\r\t\t\t*Coda\tMax\rpat\tpat\t3\t1\r\tpa\t6\t0\t1\rtakt\ttakt\t1\t2\r\tta\t4\t\t2,0",
        '"Input";"Output";"Freq";"*Coda";"Max"\n"pat";"pat";"3";1;""\n"";"pa";6;0;1\ntakt;takt;1;2;0\n;ta;4;0;2',
        "*Coda,Max,OUTPUT,input,count\n1,0,pat,pat,3\n0,1,pa,pat,6\n2,0,takt,takt,1\n0,2,ta,takt,4",
        ",Input,Output,Frequency,*Coda,Max\n1,pat,pat,3,1,0\n2,pat,pa,6,0,1\n3,takt,takt,1,2,0\n4,takt,ta,4,0,2",
        "/** a note\n" + CSV.replace(",", "\t") + "[end of tableaux]\n",
        CSV.replace(",", " "),
    ],
)
def test_layouts_of_the_same_tableaux_read_alike(text, write):
    assert content(read_tableaux(write("a.txt", text))) == content(
        read_tableaux(write("b.csv", CSV))
    )


def test_shuffled_rows_rejoin_their_inputs_with_a_note(write):
    header, one, two, three, four = CSV.splitlines()
    with pytest.warns(InputWarning, match="adds to its earlier tableau: row 4, 5"):
        data = read_tableaux(write("a.csv", "\n".join([header, one, three, two, four])))
    assert content(data) == content(read_tableaux(write("b.csv", CSV)))


def test_a_slip_in_an_inputs_label_is_reported(write):
    with pytest.warns(InputWarning, match="only one output, so check its spelling: row 2, 3"):
        read_tableaux(write("a.csv", CSV.replace("pat,pa,", "Pat,pa,")))


def test_a_data_frame_and_a_range_of_a_workbook_read_alike(write, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], [], *csv.reader(CSV.splitlines())]:
        book.active.append([None, None, *row, *[None, 0.25] * (len(row) > 1)])
    book.save(tmp_path / "t.xlsx")
    expected = content(read_tableaux(write("b.csv", CSV)))
    assert content(read_tableaux(pd.read_csv(tmp_path / "b.csv"))) == expected
    assert content(read_tableaux(f"{tmp_path}/t.xlsx#C3:G7")) == expected
    with pytest.raises(InputError, match="stands apart"):
        read_tableaux(tmp_path / "t.xlsx")


def test_an_overt_forms_frequency_is_taken_once_in_either_hidden_layout(write):
    hgr = read_tableaux(write("a.txt", HIDDEN))
    prickett = 'UR,SR,p,HR,A,Parse\n"x"\n,Xa,1\n,,,"(Xa)",1,0\n,,,(X)a,0,2\n,xA,0\n,,,(xA),0,1'
    assert (hgr.outputs, hgr.counts.tolist()) == (["Xa", "xA"], [1, 0])
    assert content(read_tableaux(write("b.csv", prickett))) == content(hgr)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3,1,0", "3,l,0", r'row 2, column 4 \("\*Coda"\): "l" is not a number'),
        ("3,1,0", "3,nan,0", '"nan" is not a number'),
        ("3,1,0", "*,1,0", r"row 2, column 3.*not a number"),
        ("3,1,0", "-3,1,0", "row 2, column 3: the frequency is negative"),
        ("3,1,0", "3,1,0,7", 'row 2: "7" is under no constraint'),
        ("Max", "*Coda", "row 1, column 5: two constraints are named"),
        ("Frequency", "Dep", "looks like a constraint"),
        ("pat,pa,", "pat,,", "row 3, column 2: the candidate is missing"),
        ("\npat,pat", "\n,pat", "row 2, column 1: the input is missing"),
        (CSV, "", "is empty"),
    ],
)
def test_bad_tableaux_are_refused_with_row_and_column(old, new, message, write):
    with pytest.raises(InputError, match=message):
        read_tableaux(write("t.csv", CSV.replace(old, new)))


@pytest.mark.parametrize("name", ["out.txt", "out.csv", "out.OTGrammar"])
@pytest.mark.parametrize("text", [CSV.replace("pa,", '"=p""a",').replace("ta,", "-ta,"), HIDDEN])
def test_converting_loses_nothing(name, text, write, tmp_path):
    source = write("in.tsv", text)
    phonolearn.convert(source, tmp_path / name)
    assert content(read_tableaux(tmp_path / name)) == content(read_tableaux(source))


def test_a_candidate_stays_text_in_a_spreadsheet(write, tmp_path):
    phonolearn.convert(write("in.csv", CSV.replace("pa,", "=ka,")), tmp_path / "out.csv")
    assert "pat,'=ka,6" in (tmp_path / "out.csv").read_text()


def test_convert_refuses_what_it_cannot_write_and_leaves_nothing(run, write, tmp_path):
    source = write("in.csv", CSV.replace("3,1,0", "3,0.5,0"))
    for target, message in [
        ("a.OTGrammar", "whole numbers"),
        ("a.doc", "End the name"),
        ("in.csv", "is an input"),
    ]:
        code, _, err = run("convert", source, tmp_path / target)
        assert code == 2
        assert message in err
    assert list(tmp_path.iterdir()) == [source]


def test_priors_go_by_either_name_and_need_their_spread_stated(write):
    priors = write("priors.txt", "Onset\t0\t4\n*Coda\t5\t9\nDep\t1\t1\nmax\t2\t16\n")
    with pytest.raises(InputError, match="standard deviation or a variance"):
        phonolearn.fit(CODAS, priors=priors)
    prior = phonolearn.fit(CODAS, priors=priors, spread="variance").prior
    assert (prior.mean.tolist(), prior.variance.tolist()) == ([5, 2, 1, 0], [9, 16, 1, 4])
    assert phonolearn.fit(CODAS, priors=priors, spread="sd").prior.variance.tolist() == [
        81,
        256,
        1,
        16,
    ]
    with pytest.raises(InputError, match=r'row 1.*no constraint "Onsets". Did you mean'):
        phonolearn.fit(CODAS, priors=[["Onsets", 0, 1]], spread="sd")


def test_the_lexicons_exported_tableaux_give_back_its_weights(run, tmp_path, klamath):
    assert run("lexicon", VERBS, "--grammar", GRAMMAR, "--export", tmp_path / "out.txt")[0] == 0
    prior = klamath.model.prior
    priors = zip(klamath.weights, prior.mean.tolist(), prior.variance.tolist(), strict=True)
    result = phonolearn.fit(tmp_path / "out.txt", priors=priors, spread="variance")
    assert result.weights == pytest.approx(klamath.weights, abs=0.05)


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
def test_untidy_files_give_the_tidy_result_or_name_row_and_column(shared, run):
    folder = shared / "data/tableaux/untidy"
    tidy = read_tableaux(folder / "00_tidy.txt")
    changed = {
        "decimal_comma": (tidy.counts / 100, tidy.violations),
        "duplicate_constraint": (tidy.counts, tidy.violations[:, [0, 1, 2, 1]]),
        "gradient_violations": (tidy.counts, tidy.violations / 2),
        "large_violations": (tidy.counts, tidy.violations + np.array([20, 0, 0])),
        "negative_violations": (tidy.counts, tidy.violations),
        "separable": ([0, 1, 0, 0, 0, 1], tidy.violations),
        "zero_freq_tableau": ([*tidy.counts, 0, 0], [*tidy.violations, [1, 0, 0], [0, 1, 0]]),
    }
    refused = {"typo_l_for_1": "row 3, column 4", "repeated_input": "row 6, column 1"}
    files = list(folder.glob("*.*"))
    assert files
    for path in files:
        code, out, err = run("fit", path, "--json")
        if path.stem in refused:
            assert code == 2
            assert refused[path.stem] in err
        else:
            data, (counts, violations) = (
                read_tableaux(path),
                changed.get(path.stem, (tidy.counts, tidy.violations)),
            )
            np.testing.assert_allclose(data.counts, counts)
            np.testing.assert_allclose(data.violations, violations)
            assert data.output_starts.tolist()[:3] == [0, 3, 6]
            assert json.loads(out)["converged"]
