import csv
import math
import re
import shutil
import subprocess

import nbformat
import openpyxl
import pytest
from conftest import EXAMPLES, GRAMMAR, VERBS
from lexicons import klamath_like
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

import phonolearn

CODAS, SIMPLICITY = EXAMPLES / "tableaux/codas.txt", EXAMPLES / "simplicity"
AWKWARD = ["-ta", "=ka", "*#_&%$", "[a]{=b}\\x~^", "</script><img src=x onerror=alert(1)>", "ʔeːʃ"]
NAMES = ["*#_&", "<b>$x$</b>"]
COMMANDS = {
    "lexicon": ["lexicon", VERBS, "--grammar", GRAMMAR],
    "joint": ["lexicon", EXAMPLES / "problem-set/nouns.csv"],
    "phonotactics": ["phonotactics", EXAMPLES / "word-list/words.txt"],
    "evolve": ["evolve", SIMPLICITY / "vv/legal.txt", SIMPLICITY / "vv/illegal.txt", "--runs", 2],
    "fit": ["fit", CODAS],
    "simulate": ["simulate", CODAS, "--framework", "stochastic-ot", "--trials", 2000],
    "klamath": ["reproduce", "klamath"],
    "simplicity": ["reproduce", "simplicity", "--runs", 1],
}


def needs(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def browser():
    program = needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a report, which must raise no error and ask for no other file."""
    page, problems = browser.new_page(viewport={"width": 1100, "height": 800}), []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda r: r.is_navigation_request() or problems.append(r.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert problems == []


@pytest.fixture(scope="module")
def awkward():
    rows = [["input", "output", "frequency", *NAMES]]
    rows += [["x", form, 6 - i, i, i % 2] for i, form in enumerate(AWKWARD)]
    return phonolearn.fit(rows, sd=10)


def compiled(path):
    """Return the text of the PDF that a LaTeX file gives."""
    arguments = [needs("xelatex"), "-halt-on-error", "-interaction=nonstopmode", path.name]
    done = subprocess.run(arguments, cwd=path.parent, capture_output=True)
    assert not done.returncode, done.stdout.decode(errors="replace")[-1500:]
    return subprocess.check_output(
        [needs("pdftotext"), "-layout", path.with_suffix(".pdf"), "-"]
    ).decode()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_writes_a_page_tables_and_a_plot(name, run, visit, tmp_path):
    folder = tmp_path / "résumé 1"
    folder.mkdir()
    files = [
        "--report",
        folder / "r.html",
        "--tables",
        folder / "t.tex",
        "--plot",
        folder / "p.pdf",
    ]
    assert run(*COMMANDS[name], "--seed", 7, *files)[0] == 0
    page = visit(folder / "r.html")
    text = page.inner_text("main")
    assert re.search(
        r"command\s+phonolearn .*--seed 7.*\sprogram\s+phonolearn \d(.|\n)*seed\s+7", text
    )
    assert page.evaluate("document.querySelector('img').naturalWidth") > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 1100
    assert ("☞" in text) == (name not in ("evolve", "simplicity"))
    assert bool(page.locator(".tree").count()) == (name not in ("fit", "simulate"))
    assert (folder / "p.pdf").read_bytes().startswith(b"%PDF")
    assert page.locator("tbody td:nth-child(2)").first.inner_text().split()[0][:3] in compiled(
        folder / "t.tex"
    )


def test_ten_thousand_words_can_be_searched(visit, tmp_path):
    rows = [("form", "morphemes"), *klamath_like(5000)[0]]
    phonolearn.lexicon(rows, grammar=GRAMMAR).report(tmp_path / "r.html")
    page = visit(tmp_path / "r.html")
    part = page.locator("[data-noun=tableaux]")
    assert part.locator("output").inner_text() == "6 of 10,000 tableaux"
    assert page.evaluate("document.querySelectorAll('*').length") < 5000
    form, morphemes = rows[-1]
    part.locator("input").fill(morphemes)
    assert part.locator("h3").first.inner_text() == f"Tableau for {morphemes}"
    assert re.sub("[ -]", "", form) in part.locator(".best").first.inner_text()
    part.locator("input").fill("")
    part.locator("button").click()
    assert part.locator("table").count() == 24


def test_text_stays_text_in_a_page(awkward, visit, tmp_path):
    awkward.report(tmp_path / "r.html")
    tableau = visit(tmp_path / "r.html").locator(".tableau")
    assert tableau.locator("td:nth-child(2)").all_inner_texts() == AWKWARD
    assert tableau.locator("th").all_inner_texts()[2:4] == NAMES
    assert "<img" not in awkward._repr_html_()


def test_text_stays_text_in_latex(awkward, tmp_path):
    awkward.save_tables(tmp_path / "t.tex")
    text = compiled(tmp_path / "t.tex").replace(" ", "")
    assert [one for one in [*AWKWARD, *NAMES] if one.replace(" ", "") not in text] == []


def test_text_stays_text_and_numbers_stay_whole_in_spreadsheets(awkward, tmp_path):
    awkward.save_tables(tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [(c.value, c.data_type) for c in book["tableaux"]["B"][1:]] == [
        (a, "s") for a in AWKWARD
    ]
    assert book["weights"]["B2"].value == pytest.approx(awkward.weights[NAMES[0]], rel=1e-14)
    awkward.save_tables(tmp_path / "t.csv")
    with (tmp_path / "t-tableaux.csv").open(encoding="utf-8-sig") as file:
        assert [row["candidate"] for row in csv.DictReader(file)] == ["'-ta", "'=ka", *AWKWARD[2:]]


def test_a_tableau_has_the_probabilities_that_its_marks_imply(awkward):
    frame = awkward.to_frame("tableaux")
    harmony = -sum(frame[name] * weight for name, weight in awkward.weights.items())
    assert frame.harmony.tolist() == pytest.approx(harmony.tolist())
    odds = harmony.map(math.exp)
    assert frame.probability.tolist() == pytest.approx((odds / odds.sum()).tolist())
    assert frame.observed.tolist() == pytest.approx([n / 21 for n in range(6, 0, -1)])


def test_no_output_overwrites_an_input(run, tmp_path):
    table = phonolearn.convert(CODAS, tmp_path / "t-tableaux.csv")[0]
    before = table.read_bytes()
    for option, name in [("--tables", "t.csv"), ("--tables", table), ("--report", table)]:
        code, _, err = run("fit", table, option, tmp_path / name)
        assert (code, "would be lost" in err) == (2, True)
    assert (list(tmp_path.iterdir()), table.read_bytes()) == ([table], before)


def test_an_interrupted_write_leaves_the_old_file_and_no_other(awkward, tmp_path, monkeypatch):
    (tmp_path / "r.html").write_text("old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("pathlib.Path.replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        awkward.report(tmp_path / "r.html")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_tutorial_runs_and_its_results_display_themselves():
    notebook = nbformat.read(EXAMPLES / "notebook/tutorial.ipynb", 4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", [])]
    assert any("/bad/" in one.get("text/html", "") for one in shown)
    assert any("image/png" in one for one in shown)


def test_a_page_is_named_after_the_data_and_not_the_grammar(klamath, tmp_path):
    klamath.report(tmp_path / "page.html")
    assert re.search("<title>[^<]*verbs.tsv", (tmp_path / "page.html").read_text("utf-8"))
