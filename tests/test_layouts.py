"""Each kind of file that users bring is read rightly, or stops with the choice to make."""

import io
import random

import openpyxl
import pytest

import phonolearn
from phonolearn import File, InputError
from phonolearn.formats.charts import fitted, read_chart
from phonolearn.formats.items import read_forms, read_items, read_word_list
from phonolearn.formats.paradigms import read_paradigms
from phonolearn.formats.reader import Reader
from phonolearn.formats.transcriptions import spelling_of, transcribe

pytestmark = pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")

ROWS = [
    ["gloss", "stem", "dative", "essive"],
    ["river", "milap", "milabu", "milaben"],
    ["cloud", "tosik", "tosigu", "tosigen"],
    ["finger", "renut", "renutu", "renuten"],
    ["basket", "kolam", "kolamu", "kolamen"],
    ["winter", "sevis", "sevizu", "sevizen"],
    ["spoon", "pudor", "pudoru", "pudoren"],
]
FORMS = [form for row in ROWS[1:] for form in row[1:]]


def file(text, name="t.txt", encoding="utf-8"):
    return File(name, text.encode(encoding))


def words(rows, **choices):
    entries = read_paradigms(Reader(**choices), rows, {})
    return list(zip(entries.cells["morphemes"], entries.forms, strict=True))


def with_column(heading, cells, at=4):
    column = [heading, *cells]
    return [[*row[:at], cell, *row[at:]] for row, cell in zip(ROWS, column, strict=True)]


def with_cell(cell):
    return [*ROWS[:-1], ["spoon", "pudor", cell, "pudoren"]]


def workbook(*rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(data)
    return File("book.xlsx", data.getvalue())


@pytest.mark.parametrize(
    "rows",
    [
        [ROWS[0], ["", "sg", "dat", "ess"], *ROWS[1:]],
        [ROWS[0], ["meaning", "NOM", "DAT", "ESS"], *ROWS[1:]],
        [*ROWS[:4], ROWS[0], *ROWS[4:]],
        [*ROWS[:4], [cell.upper() for cell in ROWS[0]], *ROWS[4:]],
        [["Table 3: nouns"], *ROWS[:4], ["Class II"], *ROWS[4:], ["Source: my notes"]],
        [["# elicited in May"], *ROWS],
        [["gloss", "word", "dative", "essive"], *ROWS[1:]],
        [["Bedeutung", *ROWS[0][1:]], *ROWS[1:]],
        [["", *ROWS[0][1:]], *ROWS[1:]],
        with_column("UR", ["milab", "tosig", "renut", "kolam", "seviz", "pudor"]),
        with_column("analysis", ["/milab/", "/tosig/", "/renut/", "/kolam/", "/seviz/", "/pudor/"]),
        with_column("genus", "mfnmff"),
        with_column("kind", ["strong", "weak", "weak", "strong", "weak", "weak"], at=1),
        with_column("French", ["fleuve", "nuage", "doigt", "panier", "hiver", "louche"]),
        with_column("#", ["1.", "2.", "3.", "4.", "5.", "6."], at=0),
        with_column("frequency", [12, 7, 130, 4, 4, 19]),
        [list(column) for column in zip(*ROWS, strict=True)],
    ],
)
def test_a_wide_table_reads_as_the_clean_one(rows):
    assert words(rows) == words(ROWS)


def test_a_table_with_no_header_loses_no_stem():
    found = words([row[1:] for row in ROWS[1:]])
    assert [form for _, form in found] == FORMS
    assert found[1][0] == "stem1-CELL2"


def test_headings_that_are_alike_are_not_forms():
    rows = [["voce", "nominativo", "dativo", "genitivo"], *ROWS[1:]]
    try:
        assert [form for _, form in words(rows)] == FORMS
    except InputError as error:
        assert '--roles "row 1=header"' in str(error)
    assert [form for _, form in words(rows, roles="row 1=header")] == FORMS


def test_merged_headings_are_joined_to_those_below():
    rows = [["gloss", "SG", "", "PL"], ["", "NOM", "DAT", "NOM"], *ROWS[1:]]
    assert [label for label, _ in words(rows)[:3]] == [
        "river-SG.NOM",
        "river-SG.DAT",
        "river-PL.NOM",
    ]


@pytest.mark.parametrize(
    "gap", ["", "—", "?", "*", "...", "NA", "n/a", "none", "NULL", "x", "0", "#DEF#", "*pudoru"]
)
def test_a_gap_is_no_form(gap):
    assert words(with_cell(gap)) == [word for word in words(ROWS) if word[1] != "pudoru"]


def test_a_gap_word_is_a_form_beside_its_own_stem():
    assert ("nine-dative", "none") in words([*ROWS, ["nine", "non", "none", "nonen"]])


def test_a_word_that_stands_in_for_several_forms_is_a_gap_but_suppletion_is_not():
    rows = [ROWS[0], *([*row[:3], "fehlt"] for row in ROWS[1:4]), *ROWS[4:]]
    assert "fehlt" not in dict(words(rows)).values()
    assert ("spoon-dative", "ɡwali") in words(with_cell("ɡwali"))


@pytest.mark.parametrize(
    "cell",
    [
        "pudoru ~ pudru",
        "pudoru, pudru",
        "pudoru or pudru",
        "[pudoru ~ pudru]",
        "pudoru (pudru)",
        "/pudoru/ /pudru/",
        "pudoru\npudru",
        "pud(o)ru",
    ],
)
def test_variants_are_two_words(cell):
    found = {form.strip("/") for label, form in words(with_cell(cell)) if label == "spoon-dative"}
    assert found == {"pudoru", "pudru"}


def test_a_table_that_could_run_either_way_asks_and_obeys():
    turned = [list(column) for column in zip(["", "eka", "toka", "kolka"], *ROWS[1:], strict=True)]
    with pytest.raises(InputError, match=r'(?s)--roles "transposed".*--roles "upright"'):
        words(turned)
    assert [form for _, form in words(turned, roles="transposed")] == FORMS


def test_the_user_overrules_rows_and_columns():
    found = words(ROWS, roles="essive=skip, rows 2-3=skip")
    assert [form for _, form in found] == [form for row in ROWS[3:] for form in row[1:3]]
    assert words(ROWS, roles={4: "skip", "row 2": "skip", "row 3": "skip"}) == found
    for roles, message in [("esive=skip", 'Did you mean "essive"'), ("2=from", '"form"')]:
        with pytest.raises(InputError, match=message):
            words(ROWS, roles=roles)


@pytest.mark.parametrize(
    "text",
    [
        "lomi\tlomit\tV;PST\nlomi\tlomin\tV;1;SG\nsaku\tsakut\tV;PST\nsaku\tsakun\tV;1;SG",
        "lomi,lomit,V;PST\nlomi,lomin,V;1;SG\nsaku,sakut,V;PST\nsaku,sakun,V;1;SG",
        "lomi\tV;PST\tlomit\nlomi\tV;1;SG\tlomin\n\nsaku\tV;PST\tsakut\nsaku\tV;1;SG\tsakun",
        "form_id,lexeme,cell,orth_form,phon_form\na,lomi,V;PST,lomitt,lomit\nb,lomi,V;1;SG,lominn,"
        "lomin\nc,saku,V;PST,sacutt,sakut\nd,saku,V;1;SG,sacunn,sakun\ne,saku,V;PL,#DEF#,#DEF#",
    ],
)
def test_unimorph_and_paralex_give_stems_and_cells(text):
    assert words(file(text)) == [
        ("lomi-V;PST", "lomit"),
        ("lomi-V;1;SG", "lomin"),
        ("saku-V;PST", "sakut"),
        ("saku-V;1;SG", "sakun"),
    ]


def test_columns_that_together_name_a_cell_are_joined():
    rows = [["lemma", "class", "case", "number", "form"]]
    for stem, kind in [("lomi", "I"), ("saku", "II")]:
        cells = [("nom", "sg", ""), ("nom", "pl", "t"), ("acc", "sg", "m"), ("acc", "pl", "ns")]
        rows += [[stem, kind, case, number, stem + suffix] for case, number, suffix in cells]
    assert words(rows)[:2] == [("lomi-nom.sg", "lomi"), ("lomi-nom.pl", "lomit")]


def test_a_table_pasted_from_a_book_keeps_its_glosses_whole():
    text = "\n".join(f"{stem} {dative} ‘big {gloss}’" for gloss, stem, dative, _ in ROWS[1:])
    assert words(file(text))[:2] == [("big river-CELL1", "milap"), ("big river-CELL2", "milabu")]


def test_a_column_of_spellings_is_not_silently_a_cell():
    rows = [["German", "sg", "pl"], ["hund", "hʊnt", "hʊndə"], ["tag", "taːk", "taːɡə"]]
    with pytest.raises(InputError, match='--roles "German=gloss"'):
        words([*rows, ["rad", "ʁaːt", "ʁɛːdɐ"], ["lob", "loːp", "loːbə"]])


def test_a_tableau_as_it_is_printed_gives_its_winner():
    rows = [["", "", "", "", "*Coda", "Max"], ["/pat/", "a.", "☞", "pa", "", "*"]]
    found = content([*rows, ["", "b.", "", "pat", "*!", ""]])
    assert found == (["*Coda", "Max"], ["/pat/"], [1, 0], [[0, 1], [1, 0]])


def test_a_long_table_needs_no_header():
    assert words(file("mila-p\triver-PL\nmila\triver\ntosi-p\tcloud-PL"))[0] == (
        "river-PL",
        "mila-p",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("UR\tSR\ntab\ttap\nlog\tlok", "inputs and outputs.*fit or simulate"),
        ("milap\ntosik\nrenut", "no paradigms.*phonotactics"),
        ("sense,ipa\nriver,milap\ncloud,tosik\nfinger,renut\nspoon,pudor", "no paradigms"),
    ],
)
def test_what_is_not_a_paradigm_is_refused(text, message):
    with pytest.raises(InputError, match="(?s)" + message):
        words(file(text))


def test_underlying_forms_may_come_from_the_table_itself():
    rows = with_column("UR", ["/milab/", "", "", "", "", "/pudor/"])
    grammar = {"constraints": ["*[-son,+voice]#", "Ident[voice]"]}
    result = phonolearn.lexicon(rows, grammar=grammar, underlying=rows)
    assert result.lexicon["river"][0].form == "m i l a b"
    assert "--underlying" in str(result)


LISTED = ["ʃ uː", "θ ɔː t", "n aɪ t", "t ʌ f"]


@pytest.mark.parametrize(
    "text",
    [
        "shoe\tʃ uː\nthought\tθ ɔː t\nknight\tn aɪ t\ntough\tt ʌ f",
        "shoe ʃ uː\nthought θ ɔː t\nknight n aɪ t\ntough t ʌ f",
        "Word,Pronunciation\nshoe,ʃ uː\nthought,θ ɔː t\nknight,n aɪ t\ntough,t ʌ f",
        "word;sounds\nshoe;ʃ uː\nthought;θ ɔː t\nknight;n aɪ t\ntough;t ʌ f",
        "1\tʃ uː\n2\tθ ɔː t\n3\tn aɪ t\n4\tt ʌ f",
        "# made by hand\nʃ uː\nθ ɔː t\nn aɪ t\nt ʌ f",
        "Some English words\n\nʃ uː\nθ ɔː t\nn aɪ t\nt ʌ f",
        'x\n"1" "ʃ uː"\n"2" "θ ɔː t"\n"3" "n aɪ t"\n"4" "t ʌ f"'.replace('" "', '"\t"'),
        "ID,Language_ID,Value,Form,Segments\na,E,shoe,shoe,sh/ʃ uː\nb,E,thought,thought,θ ɔː t\n"
        "c,E,knight,knight,n aɪ t\nd,E,tough,tough,t ʌ f",
        "ID\tDOCULECT\tCONCEPT\tIPA\tTOKENS\n1\tE\ta\tʃuː\tʃ uː\n2\tE\tb\tθɔːt\tθ ɔː t\n"
        "3\tE\tc\tnaɪt\tn aɪ t\n4\tE\td\ttʌf\tt ʌ f",
    ],
)
def test_a_word_list_gives_its_transcriptions_and_not_its_spellings(text):
    entries = read_word_list(Reader(), file(text), "", {})
    assert (entries.forms, entries.counts()) == (LISTED, [1] * 4)


def test_ipa_dict_gives_each_pronunciation():
    text = "either\t/ˈiðɚ/, /ˈaɪðɚ/\nform\t/ˈfɔɹm/\nword\t/ˈwɝd/"
    forms = read_word_list(Reader(), file(text), "", {}).forms
    assert [form.strip("/") for form in forms] == ["ˈiðɚ", "ˈaɪðɚ", "ˈfɔɹm", "ˈwɝd"]


def test_cmudict_is_read_past_its_comments_and_punctuation():
    text = ';;; A header, with commas; and more\n"QUOTE  K W OW1 T\n,COMMA  K AA1 M AH0\n'
    text += "FORM  F AO1 R M\nFORM(1)  F OW1 R M # rare\nWORD  W ER1 D"
    forms = read_word_list(Reader(), file(text), "", {}).forms
    assert forms == ["K W OW1 T", "K AA1 M AH0", "F AO1 R M", "F OW1 R M", "W ER1 D"]


@pytest.mark.parametrize(
    "text",
    [
        "pata 30\nkili 2\nsomu 11",
        "word freq\npata 30\nkili 2\nsomu 11",
        "     30 pata\n      2 kili\n     11 somu",
        "item,length,token_frequency\npata,4,30\nkili,4,2\nsomu,4,11",
        "1,pata,30\n2,kili,2\n3,somu,11",
        "Item,Corpus\nword,count\npata,30\nkili,2\nsomu,11",
        "word,count\n,per million\npata,30\nkili,2\nsomu,11",
    ],
)
def test_counts_are_found_wherever_they_stand(text):
    entries = read_word_list(Reader(), file(text), "", {})
    assert (entries.forms, entries.counts()) == (["pata", "kili", "somu"], [30, 2, 11])


@pytest.mark.parametrize(
    ("text", "ruling", "first"),
    [
        ("pata\tdog\nkili\tsun\nsomu\teye", "1=form", ("pata", 1)),
        ("pata\t30\t7\nkili\t2\t9\nsomu\t11\t1", "3=count", ("pata", 7)),
        ("ipa\napi\nipi", "row 1=data", ("ipa", 1)),
        ("Language,Form\nA,pata\nB,kili\nA,somu", "Language is A", ("pata", 1)),
    ],
)
def test_a_doubtful_list_stops_with_the_option_that_settles_it(text, ruling, first):
    with pytest.raises(InputError, match=f'--roles "{ruling}"'):
        read_word_list(Reader(), file(text), "", {})
    entries = read_word_list(Reader(roles=ruling), file(text), "", {})
    assert (entries.forms[0], entries.counts()[0]) == first


def test_item_numbers_are_not_ratings_even_when_shuffled():
    numbers, ratings = list(range(101, 113)), ["7", "2", "4"] * 4
    for _ in range(2):
        rows = [
            ["ta" * (i + 1), n, r] for i, (n, r) in enumerate(zip(numbers, ratings, strict=True))
        ]
        assert read_items(Reader(), rows, {}, ()).cells["rating"] == ratings
        random.Random(0).shuffle(numbers)


def test_groups_are_never_taken_for_forms_nor_split_by_their_typing():
    rows = [["form", "group"], ["pata", "legal"], ["kili", "Legal."], ["somu", "legal"]]
    assert read_items(Reader(), rows, {}, ()).cells["group"] == ["legal"] * 3
    with pytest.raises(InputError, match="no column of words"):
        read_items(Reader(), [["rating", "group"], [3, "legal"], [1, "bad"]], {}, ())


def test_priors_columns_go_by_their_headings():
    rows = [["sd", "note", "constraint", "mean"], [2, "a guess", "Id", 5], [3, "", "*Voice", 1]]
    prior = phonolearn.fit([HEADER, *MARKS], priors=rows).prior
    assert prior == {"*Voice": {"mean": 1, "sd": 3}, "Id": {"mean": 5, "sd": 2}}


def test_inspect_tells_a_word_list_from_a_wide_table():
    assert read_forms(Reader(), ROWS, {}).forms == FORMS
    rows = [["spelling", "ipa"], ["shoe", "ʃuː"], ["thought", "θɔːt"], ["knight", "naɪt"]]
    assert read_forms(Reader(), rows, {}).forms == ["ʃuː", "θɔːt", "naɪt"]


def transcribed(source, **choices):
    reader = Reader(**choices)
    entries = read_word_list(reader, source, "the words", {})
    _, [column] = transcribe(reader, spelling_of(reader, [entries], {})[0], [entries])
    return column.entries.forms, str(reader.reading)


def test_all_the_bad_rows_are_told_at_once_and_can_be_skipped():
    source = file("form,count\npata,3\nk@li,2\nsomu,many\nlu&a,1\nnesi,4")
    with pytest.raises(InputError, match=r'(?s)row 3.*"@".*row 4.*"many".*row 5.*--skip-bad-rows'):
        transcribed(source)
    forms, reading = transcribed(source, skip_bad_rows=True)
    assert forms == ["pata", "nesi"]
    assert "skipped: row 3, 4, 5" in reading


def test_a_code_page_is_stated_and_can_be_overruled():
    source = file("čaj\nžena\nčelo", encoding="cp1250")
    assert "Windows-1252, which gives è" in transcribed(source)[1]
    assert transcribed(source, encoding="cp1250")[0] == ["čaj", "žena", "čelo"]
    with pytest.raises(InputError, match='no encoding "cp9"'):
        transcribed(source, encoding="cp9")


def test_one_stray_byte_spoils_only_its_own_row():
    source = File("t.txt", "ʒaŋ\nɲoʃ\n".encode() + b"d\xe9ni\n" + "ʔuɾ".encode())
    with pytest.raises(InputError, match="row 3: there is a byte"):
        transcribed(source)
    assert transcribed(source, skip_bad_rows=True)[0] == ["ʒaŋ", "ɲoʃ", "ʔuɾ"]


def test_a_workbooks_numbers_are_never_in_doubt():
    book = workbook(["form", "count"], ["pata", 3.125], ["kili", 2.875])
    assert read_word_list(Reader(), book, "", {}).counts() == [3.125, 2.875]


MARKS = [["kab", "kap", 30, 0, 1], ["kab", "kab", 10, 1, 0], ["dog", "dok", 8, 0, 1]]
MARKS.append(["dog", "dog", 12, 2, 0])
HEADER = ["input", "output", "frequency", "*Voice", "Id"]


def content(source, **choices):
    data = phonolearn.read_tableaux(source, **choices)
    return data.constraints, data.inputs, data.counts.tolist(), data.violations.tolist()


def beside(heading, cells, at=5):
    rows = zip([HEADER, *MARKS], [heading, *cells], strict=True)
    return [[*row[:at], cell, *row[at:]] for row, cell in rows]


@pytest.mark.parametrize(
    "rows",
    [
        beside("row", [1, 2, 3, 4]),
        beside("ID", [17, 23, 24, 31], at=0),
        beside("item", [1, 1, 2, 2], at=2),
        beside("gloss", ["boat", "boat", "hound", "hound"], at=1),
        beside("notes", ["", "rare", "", ""]),
        beside("Harmony", [-1, -3, -1, -6]),
        beside("exp(H)", [0.37, 0.05, 0.37, 0.002]),
        [HEADER, *([*row[:3], -row[3], -row[4]] for row in MARKS)],
        [["", "", "weights", 2.5, 1.5], HEADER, *MARKS],
        [HEADER, ["", "", "", 2.5, 1.5], *MARKS],
    ],
)
def test_tableaux_read_as_the_clean_ones(rows):
    assert content(rows) == content([HEADER, *MARKS])


def test_a_constraint_keeps_its_place_whatever_its_name():
    assert content(beside("Harmony", [1, 0, 0, 0]))[0] == ["*Voice", "Id", "Harmony"]
    rows = beside("Span", [1, 2, 3, 4])
    with pytest.raises(InputError, match='--roles "Span=constraint"'):
        content(rows)
    assert content(rows, roles="Span=constraint")[0][-1] == "Span"


def test_negative_marks_can_be_kept_as_rewards():
    rows = [HEADER, *([*row[:3], -row[3], -row[4]] for row in MARKS)]
    assert content(rows, roles="rewards")[3][1] == [-1, 0]


def test_a_repeated_candidate_stays_but_a_repeated_trial_is_a_new_tableau():
    assert content([HEADER, MARKS[0], MARKS[1], MARKS[1], ["kab", "ka", 5, 0, 0]])[1] == ["kab"]
    assert content([HEADER, *MARKS[:2], *MARKS[1::-1]])[1] == ["kab", "kab"]


def test_glapls_probabilities_are_weighted_by_their_inputs_frequency():
    rows = [["input", "candidate", "surface", "obs.prob", "tab.prob", "A"]]
    rows += [["x", "(ta)", "ta", 0.75, 40, 1], ["x", "t(a)", "ta", 0.75, 40, 2]]
    rows += [
        ["x", "(da)", "da", 0.25, 40, 0],
        ["y", "(ki)", "ki", 1, 2, 0],
        ["y", "i", "i", 0, 2, 1],
    ]
    data = phonolearn.read_tableaux(rows)
    assert dict(zip(data.outputs, data.counts, strict=True)) == {
        "ta": 30,
        "da": 10,
        "ki": 2,
        "i": 0,
    }
    assert data.parses[:2] == ["(ta)", "t(a)"]


def test_a_workbooks_errors_and_unsaved_formulas_are_not_zeros():
    rows = [HEADER, ["kab", "kap", "#N/A", 0, 1], ["kab", "kab", 10, "=1+0", 0], *MARKS[2:]]
    with pytest.raises(InputError, match=r"(?s)row 2, column 3.*#N/A.*row 3, column 4.*no saved"):
        content(workbook(*rows))


def test_true_and_false_mark_the_winner():
    rows = [HEADER, *([*row[:2], row[2] > 10, *row[3:]] for row in MARKS)]
    assert content(workbook(*rows))[2] == [1, 0, 0, 1]


def test_a_skipped_candidate_hands_its_input_to_the_next():
    text = "\t\t\tA\tB\nkab\tkap\t3\t0\t1\n\tkab\t1\t1\t0\n"
    text += "dog\tdo\t1\tl\t0\n\tdok\t2\t0\t1\n\tdog\t1\t2"
    assert content(file(text), skip_bad_rows=True)[1:3] == (["kab", "dog"], [3, 1, 2, 1])


@pytest.mark.parametrize(
    "text",
    [
        "sound,voice,high\nk,0,1\ng,1,1\nx,0,x\nu,1,0",
        "\tk\tg\tx\tu\nvoice\t-\t+\t-\t+\nhigh\t+\t+\t0\t-",
        "voice\thigh\nk\t-\t+\ng\t+\t+\nx\t-\t0\nu\t+\t-",
        "symbol;name;voice;high\nk;kay;FALSE;TRUE\ng;gee;TRUE;TRUE\nx;ex;FALSE;NA\nu;you;TRUE;FALSE",
    ],
)
def test_charts_read_alike_however_they_are_coded(text):
    values = {
        symbol: list(row.values()) for symbol, row in read_chart(Reader(), file(text)).items()
    }
    assert values == {"k": [-1, 1], "g": [1, 1], "x": [-1, 0], "u": [1, -1]}


def test_a_chart_of_all_sounds_adds_none_and_joins_none():
    symbols = [a + b for a in "ptkbdgmnslaiu" for b in ("", "ː", "ʰ", "ʷ", "ʲ")]
    chart = {symbol: {"voice": 1} for symbol in [*symbols, "ts"]}
    kept, possible = fitted(Reader(), chart, ["patsa", "kita"])
    assert (possible, "ts" in kept, "tʰ" in kept) == ([], False, True)
    assert fitted(Reader(), {"p": {}, "ts": {}}, ["pa"])[1] == ["p", "ts"]
