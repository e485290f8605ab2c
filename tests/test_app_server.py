"""What the app's server allows and keeps, and what its workers make of a recipe."""

import hashlib
import json
import shlex
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import closing
from http.client import HTTPConnection

import msgspec
import psutil
import pytest
from browsing import RunningApp
from conftest import EXAMPLES

from phonolearn import InputError, jobs
from phonolearn.app.changes import changes
from phonolearn.app.documents import Recipe
from phonolearn.app.offers import COMPILING, FRONT, STARTS
from phonolearn.app.runs import stamp_of
from phonolearn.app.store import WorkStore
from phonolearn.app.worker import bench, forms, reading, results, revising
from phonolearn.app.worker.calls import JobCall, Listener, flag_of
from phonolearn.formats.sources import MAX_BYTES
from phonolearn.jobs.examples.command import examples

CODAS = EXAMPLES / "tableaux/codas.txt"
OFFERED = [name for start in STARTS.values() for name in start.jobs]
GRAMMAR = """# Mine.
constraints = [
    "Onset",  # high
    "Final = *[-son,+voice]#",
    "Max",
]
ranking = "Onset, Final >> Max"

[priors]
Max = {mean = 3}
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = RunningApp(tmp_path_factory.mktemp("work"), "--no-compiling")
    yield app
    app.kill()


def request(app, method, path, body=None, *, token=True, **headers):
    """Return the status, the body and the headers."""
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body)
    connection = HTTPConnection("127.0.0.1", app.port, timeout=120)
    try:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path + f"?token={app.token}" * token, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace"), response.headers
    finally:
        connection.close()


def answer(*given):
    status, body, _ = request(*given)
    assert status == 200, body
    return json.loads(body)


def call_of(job, options=None, **files):
    """Each file is a name and its text."""
    listed = {key: [{"name": name, "digest": text.encode()}] for key, (name, text) in files.items()}
    return call_from({"job": job, "files": listed, "options": options or {}})


def call_from(recipe, contents=None):
    """A file that a worker has made has its bytes in place of their digest."""
    contents = dict(contents or {})
    for file in (file for own in recipe["files"].values() for file in own):
        if isinstance(data := file["digest"], bytes):
            file["digest"] = hashlib.sha256(data).hexdigest()
            contents[file["digest"]] = data
    return JobCall(msgspec.convert(recipe, Recipe), contents, Listener())


def revised(call, kind, name="", old="", new="", learned=None):
    return call_from(revising.revise(call, kind, name, old, new, learned)["recipe"], call.contents)


def grammar_of(call):
    return tomllib.loads(call.values["grammar"].data.decode())


def test_it_listens_on_this_computer_alone(app):
    own = psutil.Process(app.process.pid)
    connections = getattr(own, "net_connections", None) or own.connections
    listening = [one.laddr for one in connections() if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", app.port)]


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/home", "/nothing"])
def test_nothing_is_served_without_the_token(app, path):
    assert request(app, "GET", path, token=False)[0] == 403
    assert request(app, "GET", f"{path}?token=%C3%A9", token=False)[0] == 403
    assert request(app, "GET", path, token=False, Cookie=f"phonolearn-{app.port}=x")[0] == 403


def test_the_cookie_serves_only_the_apps_own_page(app):
    status, _, headers = request(app, "GET", "/")
    assert status == 200
    assert "default-src 'self'" in headers["content-security-policy"]
    cookie, *terms = headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(terms)

    def status_of(method, path, **more):
        return request(app, method, path, token=False, Cookie=cookie, **more)[0]

    assert status_of("GET", "/api/home") == 200
    assert status_of("GET", "/api/home", Sec_Fetch_Site="same-site") == 403
    assert status_of("POST", "/api/files", Origin=app.origin) == 200
    assert status_of("POST", "/api/files") == 403
    for origin in ("null", "http://example.invalid", f"http://127.0.0.1:{app.port + 1}"):
        assert status_of("POST", "/api/files", Origin=origin) == 403
        assert request(app, "POST", "/api/files", Origin=origin)[0] == 403
    assert request(app, "GET", "/", Host=f"example.invalid:{app.port}")[0] == 403


def test_an_upload_has_the_commands_limit(app):
    status, body, _ = request(app, "POST", "/api/files", Content_Length=str(MAX_BYTES + 1))
    assert status == 413
    assert "200 MB" in body


def test_no_text_of_a_request_is_a_path(app):
    for path in ("/static/..%2Fserver.py", "/static/..", "/api/files/work.sqlite"):
        assert request(app, "GET", path)[0] == 404
    assert request(app, "POST", "/api/works", {"example": "../tests"})[0] == 404
    digest = answer(app, "POST", "/api/files", CODAS.read_bytes())
    for name, status in [("a.txt", 200), ("../a.txt", 422), ("/a.txt", 422), ("C:a.txt", 422)]:
        recipe = {"job": "rank", "files": {"tableaux": [{"name": name, "digest": digest}]}}
        assert request(app, "POST", "/api/ask/glance", {"recipe": recipe})[0] == status


@pytest.mark.parametrize("job", sorted(set(OFFERED)))
def test_no_option_takes_a_path_or_an_address_as_text(job):
    for name, own in call_of(job).declared.options.items():
        if own.is_file or name in ("target", "keep", "cluster"):
            for value in (str(CODAS), [str(CODAS)]):
                with pytest.raises(InputError, match=r"cannot be|has no option"):
                    call_of(job, {name: value}).result()


def test_a_plan_cannot_name_a_file_on_disk(write):
    plan = f"command = 'fit'\nsettings.tableaux = '{write('own.txt', CODAS.read_text('utf-8'))}'"
    with pytest.raises(InputError, match=r"own\.txt is not among"):
        call_of("sweep", plan=("plan.toml", plan)).result()


def test_a_saved_analysis_is_checked_and_brings_no_page(app):
    key = answer(app, "POST", "/api/works", {"example": "repairs"})
    saved = answer(app, "GET", f"/api/works/{key}/file")
    assert (saved["format"], saved["version"]) == ("phonolearn analysis", 1)
    digest = saved["work"]["recipe"]["files"]["inputs"][0]["digest"]
    run = {"id": "x", "number": 1, "recipe": saved["work"]["recipe"], "steps": [], "when": 0}
    run |= {"state": "done", "version": "1", "page": digest, "text": digest}
    opened = answer(app, "POST", "/api/open", saved | {"runs": [run]})
    [kept] = answer(app, "GET", f"/api/works/{opened}")["runs"]
    assert list(answer(app, "GET", f"/api/runs/{kept['id']}/page")) == ["text"]

    for damaged, told in [
        (saved | {"version": 2}, "Upgrade"),
        (saved | {"files": saved["files"] | {digest: {"text": "other"}}}, "missing or altered"),
        (saved | {"work": saved["work"] | {"recipe": {"job": "os"}}}, "Upgrade"),
        (saved | {"work": 3}, "damaged"),
        (json.dumps(saved).encode()[:-9], "not a whole"),
        (b"\x80\x04\xff", "not a whole"),
    ]:
        status, body, _ = request(app, "POST", "/api/open", damaged)
        assert (status, told in body) == (422, True)


def test_deleting_an_analysis_deletes_the_files_that_only_it_has(app):
    own, shared = (answer(app, "POST", "/api/files", text) for text in (b"own", b"shared"))
    keys = []
    for digests in ([own, shared], [shared]):
        recipe = {"job": "fit", "files": {"compare": [{"name": "a", "digest": d} for d in digests]}}
        work = {"title": "", "start": "tableaux", "recipe": recipe}
        keys.append(answer(app, "POST", "/api/works", {"work": work}))
    answer(app, "DELETE", f"/api/works/{keys[0]}")
    assert [request(app, "GET", f"/api/files/{one}")[0] for one in (own, shared)] == [404, 200]


def test_a_taken_port_and_a_bad_folder_are_explained(app, run, tmp_path, write):
    status, _, err = run("app", "--no-browser", "--port", app.port, "--folder", tmp_path)
    assert (status, f"port {app.port} cannot be used" in err) == (2, True)
    write("work.sqlite", "This is no database, though it is long enough to look like one." * 9)
    assert "Name another --folder" in run("app", "--no-browser", "--folder", tmp_path)[2]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no way to send Ctrl-C to one process")
def test_ctrl_c_ends_the_app_and_its_workers_quietly(tmp_path):
    def answering():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    app = RunningApp(tmp_path, "--no-compiling", stderr=subprocess.PIPE, preexec_fn=answering)
    answer(app, "GET", "/api/jobs/rank")
    workers = app.workers()
    app.process.send_signal(signal.SIGINT)
    assert app.process.communicate(timeout=30)[1] == ""
    assert app.process.returncode == 130
    assert workers and psutil.wait_procs(workers, 20)[1] == []


def test_every_job_is_offered_with_its_own_options():
    assert set(OFFERED) == set(jobs.NAMES) - {"examples"}
    for job, front in FRONT.items():
        fields = forms.form(call_of(job))["fields"]
        assert set(front.split()) <= {one["name"] for one in fields if one["group"] == "front"}
    for job, (folder, files, options) in COMPILING.items():
        assert {*files, *options} <= call_of(job).offered.keys()
        assert all((EXAMPLES / folder / file).exists() for file in files.values())


def test_each_example_opens_as_its_own_command():
    for one in examples().examples:
        program, job, *words = shlex.split(one["command"])
        if program == "phonolearn":
            made = shlex.split(call_from(forms.example(call_of(job), one["name"])).command)
            outputs = {flag_of(n) for own in call_of(job).declared.outputs for n in own.names}
            output = next((i for i, word in enumerate(words) if word in outputs), None)
            assert sorted(made[2:]) == sorted(words[:output])


def test_the_command_and_the_python_keep_awkward_text(run, capsys):
    call = call_of("inspect", {"words": ["ta", "ʔa"], "constraint": ['A$"b = *[+high]', "*CC"]})
    exec(call.python, names := {})
    capsys.readouterr()
    assert json.loads(run(*shlex.split(call.command)[1:], "--json")[1]) == names["result"].to_dict()
    assert names["result"].constraints[0].name == 'A$"b'
    with pytest.raises(InputError, match='sd cannot be "2,5"'):
        call_of("fit", {"sd": "2,5"}).result()


@pytest.mark.parametrize(
    ("job", "text", "roles", "cells"),
    [
        ("fit", CODAS.read_text("utf-8").replace("60\t\t1", "60\t\tx"), [], [(3, 4)]),
        ("phonotactics", "Mine\n\nword,count\npata,2\npa%a,3\nkili,x\n", [], [(4, 0), (5, 1)]),
        ("lexicon", "gloss,a,b,c\nstem,ta,ka,mu\nplural,tan,k%n,mun\n", ["transposed"], [(2, 2)]),
    ],
)
def test_each_error_is_placed_at_its_cell(job, text, roles, cells):
    main = call_of(job).main
    found = reading.read(call_of(job, {"roles": roles}, **{main: ("a.csv", text)}), main, 0, True)
    assert [fault[:2] for fault in found["faults"]] == cells
    assert all(set(found["rows"][row][column]) & set("x%") for row, column in cells)


def test_a_table_too_large_to_edit_says_so(monkeypatch):
    call = call_of("phonotactics", words=("a.csv", "word,count\npa,1\nta,2\nka,3"))
    assert reading.read(call, "words", 0, True)["whole"]
    for limit in ("MAX_CELLS", "MAX_COLUMNS"):
        with monkeypatch.context() as patch:
            patch.setattr(reading, limit, 1)
            assert not reading.read(call, "words", 0, True)["whole"]


def test_data_is_shown_beside_a_bad_grammar():
    call = call_of("tableau", inputs=("a.txt", "pa\nta"), grammar=("g.toml", "constraints = ["))
    found = reading.read(call, "inputs", 0, True)
    assert (found["rows"], found["layout"]["columns"][0][0]) == ([["pa"], ["ta"]], "form")
    assert "g.toml is not valid TOML" in found["error"]


def test_matches_use_the_grammars_onsets_and_names():
    def matched(text, grammar):
        call = call_of("tableau", inputs=("a.txt", "apta\nbad\nb%"), grammar=("g.toml", grammar))
        return [word for word, _ in bench.matches(call, text)["examples"]]

    assert matched("NoCoda", GRAMMAR) == ["apta", "bad"]
    assert matched("NoCoda", 'onsets = ["C", "p t"]\n' + GRAMMAR) == ["bad"]
    assert matched("Final", GRAMMAR) == ["bad"]
    assert matched("Final = *a#", GRAMMAR) == ["apta"]


@pytest.mark.parametrize("options", [{}, {"feet": True}, {"framework": "serial"}])
def test_the_board_says_which_observed_outputs_lose(options):
    heard = ("a.csv", "input,output\npata,ˈpata\nkili,kiˈli")
    grammar = ("g.toml", 'constraints = ["Parse", "FtBin", "Trochee", "Iamb"]')
    call = call_of("tableau", options, inputs=heard, grammar=grammar)
    for foot, other, lost in [
        ("Trochee", "Iamb", [False, True]),
        ("Iamb", "Trochee", [True, False]),
    ]:
        found = bench.board(call, [["FtBin", "gone"], ["Parse"], [foot]])
        assert found["strata"] == [["FtBin"], ["Parse"], [foot], [other]]
        assert [row[-1] for row in found["winners"]] == lost


@pytest.mark.parametrize("name", ["repairs", "feet", "cv", "strata", "serial", "coalescence"])
def test_a_new_input_is_evaluated_as_it_would_be_among_the_data(name):
    call = call_from(forms.example(call_of("tableau"), name))
    whole = call.result()
    alone = call.result(**results._in_place(call, whole.words[:1]))
    assert alone.winners == whole.winners[:1]


def test_a_revised_constraint_is_followed_through_its_grammar():
    files = {"inputs": ("a.txt", "bad"), "grammar": ("g.toml", GRAMMAR)}
    call = call_of("tableau", {"ranking": ["Max >> Onset >> Final"]}, **files)
    call = revised(call, "constraint", "Max", "Max", "Max(C)")
    call = revised(call, "constraint", "Final", "*[-sonorant,+voice]#", "*[+voice]#")
    call = revised(call, "constraint", new="Dep")
    assert b"# Mine." in call.values["grammar"].data and b"# high" in call.values["grammar"].data
    call = revised(call, "constraint", "Onset", "Onset")
    assert grammar_of(call) == {
        "constraints": ["Final = *[+voice]#", "Max(C)", "Dep"],
        "ranking": "Final >> Max(C)",
        "priors": {"Max(C)": {"mean": 3}},
    }
    assert call.command.endswith('--grammar g-edited.toml --ranking "Max(C) >> Final"')
    assert call.result().winners


def test_a_search_is_steered_by_its_options():
    call = call_of("lexicon", paradigms=("a.csv", "form,morphemes\nta,x\ntan,x-PL"))
    call = revised(call, "process", "raising", "e -> i", "e -> i / _ #")
    call = revised(call, "process", "devoicing", "d -> t")
    call = revised(call, "constraint", "Final", "*d#", "*[+voice]#")
    for name, form in [("x", "/ta/"), ("PL", "n"), ("x", "da")]:
        call = revised(call, "morpheme", name, new=form)
    assert call.values["process"] == ["e -> i / _ #"]
    assert call.values["forbid"] == ["e -> i", "d -> t", "*d#"]
    assert (call.values["complete"], grammar_of(call)) == (True, {"constraints": ["*[+voice]#"]})
    assert call.values["underlying"].data == b"morpheme\tunderlying\nPL\tn\nx\tda\n"


def test_a_process_is_known_however_its_user_wrote_it():
    data, own = ("a.csv", "form,morphemes\nta,x\ntan,x-PL"), "[-son] > [-voice] / _#"
    shown = "[-sonorant] -> [-voice] / _ #"
    call = call_of("lexicon", {"process": [own, "e > i"]}, paradigms=data)
    assert revised(call, "process", "devoicing", shown).values["process"] == ["e > i"]
    call = call_of("lexicon", paradigms=data, grammar=("g.toml", f'processes = ["{own}"]'))
    assert grammar_of(revised(call, "process", "x", shown, "d > t")) == {"processes": ["d > t"]}
    with pytest.raises(InputError, match="column"):
        revised(call, "process", "x", shown, "[-son > t")


def test_a_job_is_compiled_before_it_is_asked_for(tmp_path):
    with closing(WorkStore(tmp_path)) as store:
        for job in COMPILING.keys() - {"simulate"}:
            store.mark_compiled(stamp_of(job))
        app, deadline = RunningApp(tmp_path), time.monotonic() + 300
        while not store.is_compiled(stamp_of("simulate")) and time.monotonic() < deadline:
            time.sleep(0.2)
        app.kill()
        assert store.is_compiled(stamp_of("simulate"))


def test_a_learner_that_cannot_forbid_takes_its_grammar_back():
    call = call_of("phonotactics", words=("a.txt", "pata\nkili"))
    call = revised(call, "constraint", "*CC", "*CC", learned=b'constraints = ["*CC", "*VV"]')
    assert (grammar_of(call), "complete" in call.values) == ({"constraints": ["*VV"]}, False)


def test_an_export_that_comes_out_differently_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = call_of("rank", tableaux=("a.txt", CODAS.read_text("utf-8")))
    with pytest.raises(InputError, match="comes out differently"):
        results.export(call, "forgotten", "tables.tex", "0" * 64)


def test_changes_list_what_came_went_and_moved():
    before = {"weights": {"A": [{"w": "1", "n": "a"}], "B": [{"w": "2"}], "C": [{"w": "3"}]}}
    now = {"weights": {"A": [{"w": "5", "n": "a"}], "C": [{"w": "3"}], "D": [{"w": "4"}]}}
    [table] = changes(before, now)
    assert table.rows == [["D", "—", "w 4"], ["B", "w 2", "—"], ["A", "w 1", "w 5"]]
    assert list(changes(now, now)) == []
    many = [{"form": str(n)} for n in range(50)]
    [table] = changes({"outputs": {"A": many}}, {"outputs": {"A": [*many[1:], {"form": "x"}]}})
    assert table.rows == [["A", "0; …", "x; …"]]


@pytest.mark.parametrize(
    "words",
    [
        "páta\npátaka\npátakàma\nkímisùkana",
        "pa1ta\npa1taka\npa1taka2ma\nki1misu2kana",
        "P AA1 T AH0\nP AA1 T AH0 K AH0\nK IY1 T AH0 M AA2 T AH0",
        "ˈCV.CV\nCV.ˈCVC.CV\nˈCV.CV.CV\nCV.ˈCV.CV.CV",
    ],
)
def test_a_stress_grammar_opens_with_its_words_however_they_were_marked(
    words, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    made = results.run(call_of("stress", words=("words.txt", words)), "stress")
    files = (made["exports"][name] for name in ("mappings", "save_grammar.toml"))
    inputs, grammar = ((one["name"], one["digest"].decode()) for one in files)
    call = call_of("tableau", json.loads(made["page"])["onward"], inputs=inputs, grammar=grammar)
    assert "Every observed output wins." in call.result().to_text()
