"""What a newcomer meets: the manual's commands and code, the examples, help and inspect."""

import os
import re
import shlex
from itertools import pairwise

import fuzzing
import pytest
from conftest import EXAMPLES, ROOT

import phonolearn
from phonolearn.jobs import NAMES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_python(code, names):
    """A comment after an expression gives its value, in which … stands for anything."""
    exec(code, names)
    for expression, value in re.findall(r"(?m)^(\S.*?)  # (.*)$", code):
        assert re.fullmatch(pattern_of(value), repr(eval(expression, names))), expression


def run_commands(code, run):
    """Return what the commands print, apart from those that only copy an example."""
    printed = ""
    for line in code.splitlines():
        program, *arguments = shlex.split(line.replace("python bootstrap.py", "phonolearn"))
        if program == "cd":
            os.chdir(arguments[0])
        elif program == "phonolearn" and arguments != ["test"]:
            status, out, err = run(*arguments)
            assert status == 0, (line, err)
            printed += "" if arguments[0] == "examples" else out
    return printed


def pattern_of(shown):
    return ".*".join(map(re.escape, shown.split("…")))


@pytest.mark.filterwarnings("ignore::phonolearn.InputWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_examples_print_what_it_says(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks, names = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")), {}
    for (language, code), (next_language, shown) in pairwise([*blocks, ("", "")]):
        if language == "python":
            run_python(code, names)
        elif language == "sh" and (printed := run_commands(code, run)):
            assert next_language == "text", f"Nothing is shown of what this prints: {code}"
            for line in shown.splitlines():
                assert re.search(pattern_of(" ".join(line.split())), re.sub(" +", " ", printed)), (
                    line
                )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\(([\w/]+\.\w+)?(?:#([\w-]+))?\)", text):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", [folder.name for folder in EXAMPLES.iterdir() if folder.is_dir()])
def test_each_example_is_copied_once_and_its_command_runs(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, *arguments = run("examples", name)[1].splitlines()[-1].split()
    assert "would be lost" in run("examples", name)[2]
    os.chdir(name)
    assert (
        run(*arguments)[0] == 0
        if program == "phonolearn"
        else (tmp_path / name / arguments[-1]).exists()
    )


@pytest.mark.parametrize("name", NAMES)
def test_help_shows_an_example(name, run):
    assert f"Example: phonolearn {name}" in run(name, "--help")[1]


def test_inspect_shows_segments_syllables_and_matches():
    constraints = ["*[-son,+voice]#", "*CC."]
    result = phonolearn.inspect("t͡ʃa:b", "pantrag", constraint=constraints, data=["zamp"])
    assert [word.syllables for word in result.words] == [["t͡ʃ a: b"], ["p a n", "t r a g"]]
    assert [list(word.violations.values()) for word in result.words] == [[1, 0], [1, 0]]
    assert sorted(result.constraints[0].segments["[-son,+voice]"]) == ["b", "g", "z"]
    assert result.features["a:"]["long"] == "+"


def test_damaged_files_give_no_traceback(tmp_path):
    for name, (parse, samples) in fuzzing.parsers(tmp_path).items():
        assert list(fuzzing.faults(parse, samples, tmp_path, range(200))) == [], name
