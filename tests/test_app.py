"""The app as its users meet it, in Chromium."""

import json
import shlex
import shutil
import zipfile

import docx
import openpyxl
import psutil
import pytest
from browsing import SCREEN, RunningApp, Tab
from conftest import EXAMPLES
from playwright.sync_api import expect, sync_playwright

PATIENCE = 400_000
"""In milliseconds. A first run compiles."""
NOUNS = (
    "gloss\tstem\tplural\nbath\tbat\tbada\nbat\tbat\tbata\noak\tdup\tduba\nsoup\tsup\tsupa\n"
    "horn\trok\troga\njuice\tsok\tsoka\nnose\tnos\tnosa\neye\tlas\tlaza\nhouse\tdom\tdoma\n"
)
WORDS = "\n".join(f"ˈ{a}{v}{b}{v}" for a in "ptkm" for b in "tkn" for v in "aiu")
CODAS, VV = EXAMPLES / "tableaux/codas.txt", EXAMPLES / "simplicity/vv"


@pytest.fixture(scope="module")
def context():
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        # Drawing in software, and a bar that pulses, would take most of the time.
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        context = browser.new_context(viewport=SCREEN, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE)
        yield context


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = RunningApp(tmp_path_factory.mktemp("work"), "--no-compiling")
    yield app
    app.kill()


@pytest.fixture
def tab(context, app):
    """Its page must raise no error, and ask for nothing from anywhere else."""
    tab = Tab(context, app)
    yield tab
    for page in context.pages:
        page.close()
    assert tab.problems == []


@pytest.fixture
def repeats(run, tmp_path, monkeypatch):
    """Check that the command which a result shows gives that result, from its own files."""

    def repeats(tab):
        monkeypatch.chdir(tmp_path)
        files = tab.page.locator("[data-key='inputs.zip']")
        if files.count():
            shutil.unpack_archive(tab.download(files.click), tmp_path, "zip")
        status, out, err = run(*shlex.split(tab.page.inner_text("pre.command"))[1:], "--json")
        assert status == 0, err
        assert tab.result() == json.loads(out)
        return json.loads(out)

    return repeats


def option(tab, name, value):
    tab.settled()
    field = tab.page.locator(f"#option-{name}")
    field.evaluate("(field) => field.closest('details')?.setAttribute('open', '')")
    field.fill(value)


def revise(tab, title):
    tab.page.locator(".panel summary", has_text=title).click()
    return tab.page.locator(".panel details[name=revision][open]")


def test_paradigms_are_pasted_analysed_and_revised(tab, repeats):
    page = tab.page
    tab.start("A paradigm table")
    tab.paste(NOUNS)
    expect(page.locator(".said")).to_contain_text('glosses in "gloss"')
    tab.run()
    first = repeats(tab)
    assert first["lexicon"]["bath"][0]["form"] == "b a d"
    [process] = first["processes"]

    trial = revise(tab, "Try a new word")
    for morphemes, form in [("wug-plural", "wuga"), ("wug", "")]:
        trial.locator("#try-word").fill(morphemes)
        trial.locator("#try-form").fill(form)
        page.keyboard.press("Enter")
    expect(trial.locator("tbody tr").nth(1)).to_contain_text("wuk")

    page.locator(".report td", has_text="juice").first.click()
    expect(page.locator("#revise-morpheme-text")).to_have_value("sok")
    page.keyboard.press("Control+a")
    page.keyboard.type("sog\n")
    expect(page.locator(".pending")).to_contain_text("Fix juice as /sog/")
    revise(tab, "Mark an exception").locator("input").fill("juice-plural")
    page.keyboard.press("Enter")
    page.locator(".report td", has_text=process["name"]).first.click()
    expect(page.locator("#revise-process-text")).to_have_value(process["notation"])
    tab.click("Use this")
    expect(page.locator(".pending li")).to_have_count(3)
    tab.run()
    second = repeats(tab)
    assert second["lexicon"]["juice"][0]["form"] == "s o g"
    assert second["exceptions"] == ["juice-plural"]
    changed = page.locator(".changes tr", has_text="juice").first
    expect(changed.locator("td")).to_contain_text(["juice", "sok", "sog"])


def test_a_word_list_goes_to_each_of_its_jobs_and_a_model_to_its_own(tab, repeats):
    page = tab.page
    tab.start("A word list")
    tab.paste(WORDS)
    option(tab, "max_constraints", "2")
    tab.run()
    assert len(repeats(tab)["weights"]) == 2
    address = page.url
    for job in ("stress", "phonemes"):
        tab.click("Options")
        tab.job(job)
        tab.run()
        repeats(tab)
        if job == "stress":
            revise(tab, "Try a new word").locator("input").fill("kana")
            page.keyboard.press("Enter")
            expect(page.locator(".answer")).to_contain_text("ˈkana")

    page.goto(address)
    tab.finished()
    page.click(".menu summary")
    tab.click("To draw words")
    expect(page.locator("button.primary")).to_have_text("Run sample")
    option(tab, "count", "3")
    tab.run()
    repeats(tab)
    tab.job("predict")
    tab.click("Items", "link")
    page.wait_for_selector(".grid")
    tab.paste("ˈpata\nˈptak")
    page.wait_for_selector(".said")
    tab.run()
    good, bad = repeats(tab)["items"]
    assert good["harmony"] > bad["harmony"]


def test_allophones_are_revised_and_their_grammar_reranked(tab, repeats):
    page = tab.page
    tab.example("allophones")
    tab.run()
    revise(tab, "Try a new word").locator("input").fill("sitak")
    page.keyboard.press("Enter")
    expect(page.locator(".answer .best")).to_contain_text("ʃidaɡ")
    page.locator(".report td", has_text="palatalisation").first.click()
    page.fill("#revise-process-text", "s > ʃ / _ [+high,-back]")
    tab.click("Use this")
    expect(page.locator(".pending li")).to_have_count(1)
    page.locator(".report tr", has_text="/paka/").last.click()
    expect(page.locator("#revise-word")).to_have_value("paɡa")
    tab.click("Mark it")
    expect(page.locator(".pending li")).to_have_count(2)
    tab.run()
    assert "s -> ʃ / _ [+high,-back]" in [one["notation"] for one in repeats(tab)["processes"]]

    revise(tab, "Edit the constraints").get_by_text("Open the grammar").click()
    tab.click("Ranking", "link")
    page.wait_for_selector(".winner")
    expect(page.locator(".missed")).to_have_count(0)
    page.locator(".chip", has_text="Ident[voice]").drag_to(page.locator(".gap").first)
    expect(page.locator(".missed").first).to_contain_text("loses")


def test_a_stress_constraint_is_rejected(tab, repeats):
    page = tab.page
    tab.example("stress")
    tab.run()
    page.locator(".report td", has_text="Iambic").first.click()
    tab.click("Reject")
    page.wait_for_selector(".pending li")
    tab.run()
    assert "Iambic" not in repeats(tab)["weights"]
    revise(tab, "Edit the constraints").get_by_text("Open the grammar").click()
    page.wait_for_selector(".source")
    tab.run()
    expect(page.locator(".report")).to_contain_text("Every observed output wins.")


def test_two_word_lists_evolve(tab, repeats):
    tab.start("A word list")
    tab.choose(VV / "legal.txt")
    tab.job("evolve")
    option(tab, "runs", "1")
    option(tab, "trials", "200")
    tab.click("Run evolve")
    expect(tab.page.locator("#banner")).to_contain_text("Give the illegal first")
    tab.choose(VV / "illegal.txt")
    tab.run()
    assert len(repeats(tab)["runs"]) == 1


def test_tableaux_go_to_each_of_their_jobs_and_every_export(tab, repeats, capsys):
    page = tab.page
    tab.start("Tableaux")
    tab.choose(CODAS)
    for job in ("rank", "typology", "simulate", "convert", "fit"):
        tab.click("Options")
        tab.job(job)
        if job == "simulate":
            option(tab, "trials", "500")
        if job == "fit":
            option(tab, "sd", "2.5")
        tab.run()
        found = repeats(tab)
        if job == "convert":
            assert tab.export("written").read_text("utf-8").count("NoCoda") == 1

    names = {}
    exec(page.inner_text("pre.python"), names)
    assert names["result"].to_dict() == found
    assert tab.export("text.txt").read_text("utf-8") == capsys.readouterr().out.rstrip("\n")
    weight = found["weights"]["NoCoda"]
    with tab.export("tables.xlsx").open("rb") as file:
        assert openpyxl.load_workbook(file)["weights"]["B2"].value == pytest.approx(weight)
    with tab.export("tables.docx").open("rb") as file:
        assert docx.Document(file).tables[0].cell(1, 0).text == "NoCoda"
    with zipfile.ZipFile(tab.export("tables.csv")) as archive:
        assert str(weight) in archive.read("tables.csv").decode()
    assert b"tabular" in tab.export("tables.tex").read_bytes()
    assert tab.export("plot.pdf").read_bytes().startswith(b"%PDF")
    assert "--sd 2.5" in tab.export("report.html").read_text("utf-8")
    assert "NoCoda" in tab.export("save.json").read_text("utf-8")

    page.locator(".report td", has_text="Onset").first.click()
    tab.click("Leave it out")
    page.wait_for_selector(".pending li")
    tab.run()
    assert list(repeats(tab)["weights"]) == ["NoCoda", "Max", "Dep"]


def test_the_other_jobs_give_what_their_commands_do(tab, repeats):
    page = tab.page
    page.click("[data-key=inspect]")
    option(tab, "words", "tʃaːnt\nbad")
    option(tab, "constraint", "*[-son,+voice]#")
    tab.run()
    assert len(repeats(tab)["words"]) == 2

    tab.click("phonolearn", "link")
    page.click("[data-key=reproduce]")
    tab.run()
    repeats(tab)

    tab.click("phonolearn", "link")
    page.click("[data-key=sweep]")
    plan = f'command = "fit"\n[settings]\ntableaux = "{CODAS.as_posix()}"\nsd = [1, 2]\n'
    page.fill(".source", plan)
    option(tab, "jobs", "1")
    tab.run()
    expect(page.locator(".report .problem")).to_contain_text("not among this analysis's files")
    tab.choose(CODAS, ".field:has(#help-named)")
    tab.click("Plan", "link")
    page.fill(".source", plan.replace(CODAS.as_posix(), "codas.txt"))
    tab.run()
    assert {row["sd"] for row in repeats(tab)["rows"]} == {1, 2}


def test_constraints_are_written_matched_and_dragged(tab, repeats):
    page = tab.page
    tab.start("Inputs and constraints")
    page.keyboard.type("bad\nbada\ntak")
    tab.click("Grammar", "link")
    page.fill("#new-constraint", "*[-son,+voic")
    expect(page.locator(".matches .note")).to_contain_text("^")
    page.fill("#new-constraint", "*[-son,+voice]#")
    expect(page.locator(".matches dd")).to_have_text("b d")
    expect(page.locator(".matches .words")).to_have_text("bad")
    for name in ("*[-son,+voice]#", "Ident(voice)"):
        page.fill("#new-constraint", name)
        page.keyboard.press("Enter")
        expect(page.locator("#new-constraint")).to_have_value("")

    tab.click("Ranking", "link")
    winners, chip = page.locator(".winner"), page.locator(".chip", has_text="Ident(voice)")
    expect(winners).to_have_text(["bat", "bada", "tak"])
    chip.drag_to(page.locator(".gap").first)
    expect(winners).to_have_text(["bad", "bada", "tak"])
    expect(page.locator(".winners .best")).to_contain_text("was bat")
    chip.press("ArrowRight")
    expect(page.locator(".stratum")).to_have_count(1)
    expect(winners.first).to_contain_text(",")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".tableau .best").first).to_have_text("☞ a.bat*")
    page.keyboard.press("Control+Enter")
    page.wait_for_url("**/result/*")
    tab.finished()
    assert repeats(tab)["winners"] == [["b a t"], ["b a d a"], ["t a k"]]
    revise(tab, "Try a new word").locator("input").fill("mug")
    page.keyboard.press("Enter")
    expect(page.locator(".answer .best")).to_contain_text("muk")


def test_listed_tableaux_follow_a_ranking_too(tab):
    tab.example("ranking")
    tab.run()
    tab.click("Drag this ranking")
    expect(tab.page.locator(".winner")).to_have_text(["pa.ti", "ʔa.ta", "ʔa.ki"])
    tab.page.locator(".chip", has_text="Dep(V)").drag_to(tab.page.locator(".gap").first)
    expect(tab.page.locator(".missed").first).to_have_text("pa.ti (loses)")


def test_a_stratum_is_reranked_in_its_grammar(tab):
    tab.example("strata")
    tab.click("Ranking", "link")
    winner = tab.page.locator(".winner").first
    assert winner.inner_text().endswith(("p", "t", "k"))
    tab.page.get_by_label("Stratum").select_option("Stratum 2")
    expect(tab.page.locator(".stratum").first).to_contain_text("*VoicedCoda")
    tab.page.locator(".chip", has_text="Ident(voice)").drag_to(tab.page.locator(".gap").first)
    expect(tab.page.locator(".winners .best").first).to_be_visible()
    assert winner.inner_text().endswith(("b", "d", "g", "ɡ"))


def test_a_file_is_dropped_on_its_kind_and_edited_in_its_own_encoding(tab):
    data = list("word;count\nčaka;2\nšuma;3\n".encode("cp1250"))
    files = tab.page.evaluate_handle(
        """(data) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(data)], "-slova #1.csv"));
            return files;
        }""",
        data,
    )
    tab.page.locator(".start", has_text="word list").dispatch_event("drop", {"dataTransfer": files})
    expect(tab.page.locator(".account")).to_contain_text("is not Unicode")
    tab.page.locator(".account .note").get_by_text("--encoding").click()
    tab.page.keyboard.insert_text("cp1250")
    expect(tab.cell(2, 1)).to_have_text("čaka")
    tab.go(4, 1)
    tab.page.keyboard.insert_text("ʃama")
    expect(tab.page.locator(".said")).to_contain_text("_slova _1-edited.tsv (UTF-8)")
    tab.settled()
    tab.page.reload()
    expect(tab.cell(2, 1)).to_have_text("čaka")
    expect(tab.cell(4, 1)).to_have_text("ʃama")


def test_bad_cells_are_marked_and_mended_by_keyboard(tab):
    page = tab.page
    tab.start("A paradigm table")
    markup = "<img src=x onerror=alert(1)>"
    tab.paste("Nouns\n\n" + NOUNS.replace("duba", "du%a").replace("soka", markup))
    expect(page.locator("[role=cell].bad")).to_have_text(["du%a", markup])
    expect(tab.cell(1, 1)).to_have_class("unused chosen")
    tab.run()
    expect(page.locator(".report .problem")).to_contain_text('row 6, column "plural"')
    assert page.locator("img").count() == 0

    tab.click("Go to the data", "link")
    page.click("[data-key=next]")
    expect(page.locator(".fault")).to_contain_text('unknown symbol "%"')
    page.keyboard.type("dub")
    page.keyboard.press("Control+i")
    page.keyboard.press("Control+k")
    page.keyboard.type("e\n")
    page.keyboard.press("Escape")
    expect(page.locator(".cursor")).to_have_value("duβə")
    expect(page.locator("[role=cell].bad")).to_have_count(1)
    page.keyboard.press("Control+z")
    expect(page.locator("[role=cell].bad")).to_have_count(2)
    tab.click("Leave out the bad rows")
    expect(page.locator(".account")).to_contain_text("bad, and skipped: row 6, 9")


def test_a_click_is_not_lost_while_an_edit_is_saved(tab):
    tab.start("Inputs and constraints")
    tab.page.keyboard.type("bad")
    tab.page.get_by_role("link", name="Grammar").hover()
    tab.page.mouse.down()
    tab.page.wait_for_timeout(500)
    tab.page.mouse.up()
    expect(tab.page.locator("#new-constraint")).to_be_visible()


def test_a_role_is_changed_and_stays_with_its_column(tab, write):
    page = tab.page
    book = openpyxl.Workbook()
    book.active.append(["Collected in May"])
    book.create_sheet("Words")
    for row in [["word", "count"], ["pata", 3], ["kili", 4], ["tuku", 1]]:
        book["Words"].append(row)
    book.save(path := write("field notes.xlsx", ""))
    tab.start("A word list")
    tab.choose(path)
    expect(page.get_by_label("Sheet")).to_have_value("Words")
    expect(page.get_by_label("Role of column 2")).to_have_value("count")
    page.get_by_label("Role of column 2").select_option("skip")
    expect(page.locator(".said")).not_to_contain_text("counts")
    tab.click("Insert a column to the left")
    expect(page.locator("#option-roles")).to_have_value("3=skip")
    expect(page.get_by_label("Role of column 2")).to_have_value("form")
    tab.go(2, 2)
    tab.paste("mama\t7\nnini\t8")
    tab.settled()
    saved = tab.download(page.locator(".named button").click).read_text("utf-8")
    assert saved == "\tword\tcount\n\tmama\t7\n\tnini\t8\n\ttuku\t1\n"


def test_a_long_list_is_searched_to_its_end(tab):
    tab.start("A word list")
    syllables = [c + v for c in "ptkmn" for v in "aiueo"]
    words = [a + b + c for a in syllables for b in syllables for c in syllables][:10_000]
    tab.paste("\n".join([*words, "ta%"]))
    tab.click("Go to the error")
    expect(tab.cell(10_001, 1)).to_have_text("ta%")
    tab.page.get_by_label("Find in the table").fill(words[5_000])
    expect(tab.cell(5_001, 1)).to_have_class("chosen")
    assert tab.page.locator(".line").count() < 50


def long_run(tab):
    tab.example("tableaux")
    tab.job("simulate")
    option(tab, "trials", "1000000000")
    tab.begin_run()
    expect(tab.page.locator(".going")).to_contain_text("learning")
    for _ in range(100):  # Another worker may still be reading the file.
        if len(busy := [one for one in tab.app.workers() if one.cpu_percent(0.3) > 3]) == 1:
            break
    return busy[0]


def test_a_run_is_cancelled_and_a_crash_takes_nothing_down(tab):
    page, busy = tab.page, long_run(tab)
    tab.click("Tableaux", "link")
    expect(page.locator(".said")).to_contain_text("as tableaux")
    tab.click("Cancel run 1")
    tab.click("Results", "link")
    expect(page.locator(".report")).to_contain_text("This run was cancelled.")
    busy.wait(10)

    tab.click("phonolearn", "link")
    long_run(tab).kill()
    expect(page.locator(".report .problem")).to_contain_text("stopped unexpectedly")
    tab.job("rank")
    tab.run()
    assert tab.result()["consistent"] is False


def test_two_tabs_follow_each_other_and_lose_nothing(tab, context, app):
    tab.example("repairs")
    other = Tab(context, app)
    other.page.goto(tab.page.url)
    tab.go(1, 1)
    tab.page.keyboard.type("mug\n")
    expect(other.cell(1, 1)).to_have_text("mug")
    tab.run()
    other.click("Results", "link")
    expect(other.page.locator(".report")).to_contain_text("Tableau for mug")

    other.page.route("**/api/works/*", lambda route: route.abort())
    other.page.fill(".title", "Mine")
    tab.page.fill(".title", "Theirs")
    tab.settled()
    other.page.unroute("**/api/works/*")
    other.click("Keep mine as a copy")
    expect(other.page.locator(".title")).to_have_value("Mine (copy)")
    tab.page.reload()
    expect(tab.page.locator(".title")).to_have_value("Theirs")
    assert other.problems == []


def test_work_survives_a_restart_and_is_handed_on(tab, context, tmp_path):
    own = RunningApp(tmp_path, "--no-compiling")
    try:
        mine = Tab(context, own)
        mine.example("repairs")
        mine.go(1, 1)
        mine.page.keyboard.type("mug\n")
        mine.run()
        result = mine.result()
        mine.settled()
        assert psutil.wait_procs(own.kill(), 20)[1] == []
        expect(mine.page.locator("#banner")).to_contain_text("not answering")
        mine.page.fill(".title", "Typed meanwhile")

        own = RunningApp(tmp_path, "--no-compiling", port=own.port)
        again = Tab(context, own)
        mine.settled()
        again.page.reload()
        again.page.get_by_text("Typed meanwhile").click()
        assert again.result() == result
        assert b"mug" in again.export("tables.tex").read_bytes()
        handed = again.download(lambda: again.click("Save as one file"))
    finally:
        own.kill()

    with tab.page.expect_file_chooser() as chooser:
        tab.click("Open a saved analysis…")
    chooser.value.set_files(handed)
    expect(tab.page.locator(".report pre")).to_contain_text("Tableau for mug")
    tab.click("Run it here")
    expect(tab.page.locator(".unchanged")).to_be_visible()
    assert tab.result() == result
