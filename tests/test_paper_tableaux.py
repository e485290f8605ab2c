"""Tableaux and diagrams say the right thing, and say the same in every format."""

import io
import random
import re
import subprocess
from itertools import combinations, permutations

import docx
import pytest
from conftest import EXAMPLES
from test_reports import browser, compiled, needs, visit  # noqa: F401

from phonolearn.errors import TooLargeError
from phonolearn.render import latex, markup, word
from phonolearn.render.blocks import Table
from phonolearn.render.comparative import ErcRow, erc_table
from phonolearn.render.diagram import hasse, partial_order
from phonolearn.render.grid import letter, small_capitals
from phonolearn.render.layers import Link, arrange, depths
from phonolearn.render.plots import picture
from phonolearn.render.tableau import Candidate, Tableau, ranked
from phonolearn.render.verdicts import Domination

NAMES = ["Onset", "NoCoda", "Max", "Dep"]
RANKING = Domination.of_strata([NAMES[:2], ["Max"], ["Dep"]])
AWKWARD = ["<b>", "$x$", "a\\b", "a&b", "=ka", "[a]{b}", "ŋ̊ɯ́", "a\x00\x1bb"]
SHOWN = [*AWKWARD[:-1], "a<U+0000><U+001B>b"]


def candidate(form, *marks, **more):
    return Candidate(form, dict(zip(NAMES, marks, strict=True)), **more)


ROWS = [
    candidate("ta", 0, 0, 1, 7, other_forms=["da"]),
    candidate("at", 1, 1, 0, 0),
    candidate("a", 0, 0, 3, 0, intended=True),
]
CLASSIC = ranked("/at/", ROWS, RANKING).table()


def test_a_classic_tableau_is_as_in_a_textbook():
    assert str(CLASSIC).splitlines()[1:6] == [
        "        /at/   ║ Onset ¦ NoCoda │ Max  │ Dep",
        " ──────────────╫───────┼────────┼──────┼─────",
        "  ☞ a.  ta, da ║       ¦        │  *   │░░7░░",
        "    b.  at     ║ *(!)  ¦  *(!)  │░░░░░░│░░░░░",
        "  ☹ c.  a      ║       ¦        │ **!* │░░░░░",
    ]


def test_a_comparative_tableau_compares_with_the_intended_winner():
    assert ranked("/at/", ROWS, RANKING, style="comparative").table().rows == [
        ["☹ a.", "a", "", "", "***", ""],
        ["☞ b.", "ta, da", "", "", "* L", "7 W"],
        ["c.", "at", "* W", "* W", "L", ""],
    ]
    pairs = erc_table("", [ErcRow("/at/", "ta", "at", {"Dep": -2, "Onset": 1})], RANKING)
    assert (pairs.header[3:], pairs.rows) == (
        ["Onset", "Dep"],
        [["a.", "/at/", "ta ~ at", "W", "L"]],
    )


def test_a_tableau_says_what_its_columns_and_lines_cannot():
    assert "(c) loses on Max" in ranked("x", ROWS, RANKING, columns=["Onset"]).table().note
    chains = Domination.of_pairs(NAMES, [("Onset", "Max"), ("NoCoda", "Dep")])
    assert "Onset ≫ Max; NoCoda ≫ Dep" in ranked("x", ROWS, chains).table().note
    assert "≫" not in CLASSIC.note


def test_weighted_tableaux_keep_their_keys_and_need_no_probabilities():
    rows = [Candidate("a", {"A": 2}, -2.0), Candidate("b", {"A": 1}, -1.0)]
    tableau = Tableau("x", [], 1, {"A": 1.0}, rows)
    assert tableau.table().rows == [["a.", "a", "2", "-2.00"], ["☞ b.", "b", "1", "-1.00"]]
    found = tableau.to_dict()
    assert list(found) == ["word", "input", "input_probability", "weights", "candidates"]
    assert list(found["candidates"][0]) == [
        "form",
        "violations",
        "harmony",
        "probability",
        "observed",
    ]


@pytest.mark.parametrize("seed", range(60))
def test_winners_and_shading_agree_with_trying_every_total_order(seed):
    rng = random.Random(seed)
    pairs = [pair for pair in combinations(rng.sample(NAMES, 4), 2) if rng.random() < 0.5]
    orders = [o for o in permutations(NAMES) if all(o.index(a) < o.index(b) for a, b in pairs)]
    rows = [{name: rng.randrange(3) for name in NAMES} for _ in range(rng.randint(2, 5))]

    def wins(own, others):
        return any(all([own[n] for n in o] <= [x[n] for n in o] for x in others) for o in orders)

    for own, verdict in zip(rows, Domination.of_pairs(NAMES, pairs).verdicts(rows), strict=True):
        others = [row for row in rows if row is not own]
        assert wins(own, others) == (not verdict.fatal)
        # No marks in the shaded cells could save a loser, or undo a winner.
        changed = own | dict.fromkeys(verdict.idle, 0 if verdict.fatal else 9)
        assert wins(changed, others) == (not verdict.fatal)
        assert all(own[name] > survivable for name, survivable in verdict.fatal.items())


@pytest.mark.parametrize(
    ("name", "small"),
    [
        ("Ident(voice)", ["Ident"]),
        ("*Complex-Ons", ["Complex", "Ons"]),
        ("Max-IO", ["Max"]),
        ("*VnV", []),
        ("*[+nasal][Labial]", []),
        ("*ni", []),
    ],
)
def test_small_capitals_spare_transcriptions(name, small):
    assert [text for text, own in small_capitals(name) if own] == small
    assert "".join(text for text, _ in small_capitals(name)) == name


def test_letters_go_on_past_z():
    assert list(map(letter, [0, 25, 26, 701, 702])) == ["a.", "z.", "aa.", "zz.", "aaa."]


def awkward_tableau():
    rows = [Candidate(form, {form: 1}) for form in AWKWARD]
    return ranked("x", rows, Domination.of_strata([AWKWARD[:4], AWKWARD[4:]])).table()


def opened(*blocks):
    return docx.Document(io.BytesIO(word.document("Title", blocks)))


def test_awkward_text_stays_text_in_word_and_the_terminal():
    file = opened(" ".join(AWKWARD), awkward_tableau())
    assert file.paragraphs[1].text == " ".join(SHOWN)
    assert [cell.text for cell in file.tables[0].columns[1].cells][1:] == SHOWN
    assert [cell.text for cell in file.tables[0].rows[0].cells][2:] == SHOWN
    assert all(str(awkward_tableau()).count(text) == 2 for text in SHOWN)


def test_a_page_has_the_text_lines_and_shading(visit, tmp_path):  # noqa: F811
    html = "<meta charset=utf-8>" + markup.fragment([awkward_tableau(), CLASSIC])
    (tmp_path / "t.html").write_text(html, "utf-8")
    first, second = visit(tmp_path / "t.html").locator("table").all()
    assert first.locator("td:nth-child(2)").all_inner_texts() == SHOWN
    assert first.locator("th").all_inner_texts()[2:] == SHOWN
    styles = "all => all.flatMap(c => Array(c.span).fill(getComputedStyle(c).borderLeftStyle))"
    lines = second.locator("col").evaluate_all(styles)
    assert lines[2:] == ["double", "dashed", "solid", "solid"]
    assert second.locator(".s").all_inner_texts() == ["7", "", "", ""]


def wide_tableau():
    names = [f"Align{i}x" for i in range(70)]
    rows = [Candidate(f"form{i}x", dict.fromkeys(names, 1 + i % 2)) for i in range(35)]
    return ranked("x", rows, Domination.of_strata([names[:3], names[3:]])).table()


def test_latex_keeps_awkward_text_and_all_of_a_large_tableau(tmp_path):
    long = Table("Long", ["a", "b"], [["x", "y"]] * 50, "<")
    tables = [awkward_tableau(), CLASSIC, wide_tableau(), long]
    (tmp_path / "t.tex").write_text(latex.document(tables), "utf-8")
    text = re.sub(r"\s", "", compiled(tmp_path / "t.tex"))
    assert [one for one in [*SHOWN[:6], SHOWN[7], "**!*", "form34x"] if one not in text] == []
    assert "Overfull" not in (tmp_path / "t.log").read_text("utf-8", "replace")


def test_pdflatex_sets_a_tableau_in_ascii(tmp_path):
    (tmp_path / "t.tex").write_text(latex.document([CLASSIC]), "utf-8")
    command = [needs("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_word_has_the_lines_shading_and_small_capitals():
    table = opened(CLASSIC).tables[0]
    assert table.rows[1]._tr.xpath(".//w:left/@w:val")[2:] == [
        "double",
        "dashed",
        "single",
        "single",
    ]
    assert [len(row._tr.xpath(".//w:shd")) for row in table.rows] == [0, 1, 2, 1]
    assert table.cell(0, 2).paragraphs[0].runs[0].font.small_caps


def test_a_wide_tableau_is_cut_into_panels_that_fit_the_page():
    tables = opened(wide_tableau()).tables
    assert [c.text for t in tables for c in t.rows[0].cells[2:]] == wide_tableau().header[2:]
    assert all(sum(column.width.pt for column in table.columns) < 452 for table in tables)


def test_a_command_writes_a_word_file_that_libreoffice_opens(run, tmp_path):
    assert run("fit", EXAMPLES / "tableaux/codas.txt", "--tables", tmp_path / "t.docx")[0] == 0
    assert docx.Document(tmp_path / "t.docx").tables[-1].cell(0, 2).text in NAMES
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [needs("soffice"), profile, "--headless", "--convert-to", "pdf", "t.docx"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    text = subprocess.check_output([needs("pdftotext"), tmp_path / "t.pdf", "-"]).decode()
    assert (text.count("Tableau for"), text.count("☞")) == (3, 3)


def test_a_terminal_diagram_has_disjunctions_and_free_constraints():
    drawn = hasse(["A", "B", "Max", "Dep", "X"], [(["Max"], ["Dep"]), (["A", "B"], ["Max"])])
    assert [line.split() for line in drawn.sketch().splitlines()[1:-1:2]] == [
        ["A", "B"],
        ["or"],
        ["Max"],
        ["Dep"],
    ]
    assert drawn.sketch().endswith("Free to stand anywhere: X.")


def followed(lines):
    """Return the pairs of names that a reader finds, going down and along the lines."""
    grid = {(r, c): sign for r, line in enumerate(lines) for c, sign in enumerate(line)}
    names = {
        (r, c): found[0].strip("( )")
        for r, line in enumerate(lines)
        for found in re.finditer(r"\( *\w+ *\)|\w+", line)
        for c in range(*found.span())
    }

    def down(r, c):
        if (r, c) in names:
            return {names[r, c]}
        if grid.get((r, c)) == "│":
            return down(r + 1, c)
        if grid.get((r, c), " ") not in "├┤┼┴└┘":
            return set()
        first = max(i for i in range(c + 1) if grid[r, i] in "└┌├")
        last = min(i for i in range(c, len(lines[r])) if grid[r, i] in "┘┐┤")
        exits = [i for i in range(first, last + 1) if grid[r, i] in "┌┐┬├┤┼"]
        return set().union(*(down(r + 1, i) for i in exits))

    return {(name, lower) for (r, c), name in names.items() for lower in down(r + 1, c)}


@pytest.mark.parametrize("seed", range(60))
def test_the_lines_of_a_terminal_diagram_join_just_what_is_ranked(seed):
    rng = random.Random(seed)
    names = [f"C{i}" + "x" * rng.randrange(8) for i in range(rng.randint(3, 9))]
    pairs = {pair for pair in combinations(names, 2) if rng.random() < 0.3} | {(*names[:2],)}
    drawn = hasse(names, [([high], [low]) for high, low in sorted(pairs)]).sketch().splitlines()
    assert followed([line for line in drawn[1:] if "Free" not in line]) == pairs


def test_a_t_order_merges_circles_and_drops_what_follows():
    edges = [(0, 1), (1, 0), (1, 2), (2, 3), (0, 3)]
    order = partial_order(list("abcd"), edges, title="")
    assert order.labels == [["a", "b"], ["c"], ["d"]]
    assert order.links == [Link((0,), (1,)), Link((1,), (2,))]


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_is_drawn_with_no_crossing_or_overlap(seed):
    rng = random.Random(seed)
    nodes = rng.sample(range(40), 40)
    edges = [(rng.choice(nodes[:i]), nodes[i]) for i in range(1, 40)]
    depth = depths(40, [Link((a,), (b,)) for a, b in edges])
    x, layer, _ = arrange(depth, [30] * 40, edges, 10)
    for (a, b), (c, d) in combinations(edges, 2):
        assert layer[a] + 1 == layer[b]
        if layer[a] == layer[c]:
            assert (x[a] - x[c]) * (x[b] - x[d]) >= 0
            assert abs(x[b] - x[d]) > 39.9


@pytest.mark.parametrize(
    "diagram",
    [
        hasse([], []),
        hasse(["$x", "\\", "a\x00", "<b>"], []),
        hasse(NAMES, [(NAMES[:2], ["Max"]), (NAMES[2:], ["Onset"])]),
    ],
)
def test_empty_awkward_and_circular_diagrams_are_drawn(diagram):
    assert picture(diagram.figure(), "pdf").startswith(b"%PDF")
    drawn = "".join(text.get_text() for text in diagram.figure().axes[0].texts).casefold()
    assert all(label[0].rstrip("\x00").casefold() in drawn for label in diagram.labels)


def test_a_diagram_too_large_to_read_is_refused():
    with pytest.raises(TooLargeError, match="501 nodes"):
        hasse(list(map(str, range(501))), []).figure()
