import pytest

import phonolearn
from phonolearn import InputError, read_tableaux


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
        ("jou/ilokano_grammar.txt", "row 4, column 1"),
        ("untidy/praat/asterisk.OTGrammar", "row 10, column 1"),
    ]:
        with pytest.raises(InputError, match=message):
            read_tableaux(folder / name)
