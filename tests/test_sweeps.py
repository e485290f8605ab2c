import os
import signal
import subprocess
import sys
import time
from math import log
from pathlib import Path

import pytest
from conftest import EXAMPLES

import phonolearn
from phonolearn import CancelledError, File, InputError, InputWarning, Monitor
from phonolearn.jobs.sweep.workers import finished

PLAN = """
command = "simulate"
seeds = [3, 4]
[conditions.a]
tableaux = "codas.txt"
[conditions.b]
tableaux = "codas.txt"
framework = "noisy-hg"
[settings]
final-rate = [0.1, 0.01]
trials = 500
"""


@pytest.fixture
def plan(write, tmp_path):
    phonolearn.examples("tableaux", tmp_path)
    return write("plan.toml", PLAN)


def test_each_row_is_what_the_learner_gives_alone_here_or_on_dask(plan, tmp_path):
    result = phonolearn.sweep(plan, jobs=2)
    frame = result.to_frame()
    assert list(frame) == ["condition", "final_rate", "seed", "measure", "name", "value"]
    assert len(frame) == 8 * 5
    own = frame.query(
        "condition == 'b' and final_rate == 0.01 and seed == 4 and measure == 'weight'"
    )
    alone = phonolearn.simulate(
        tmp_path / "codas.txt", framework="noisy-hg", final_rate=0.01, trials=500, seed=4
    )
    assert dict(zip(own.name, own.value, strict=True)) == alone.weights
    assert phonolearn.sweep(plan, keep=tmp_path / "one", jobs=1).rows == result.rows
    assert phonolearn.sweep(plan, keep=tmp_path / "dask", cluster="local").rows == result.rows


def test_a_sweep_resumes_and_notices_changed_files(plan, tmp_path):
    class Counting(Monitor):
        def __init__(self, stop_at=None):
            super().__init__()
            self.done, self.stop_at = set(), stop_at

        def show(self, stage, fraction):
            if stage.endswith(" of 8 runs"):
                self.done.add(8 * fraction)
                if 8 * fraction == self.stop_at:
                    raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        phonolearn.sweep(plan, progress=Counting(stop_at=3))
    rows = phonolearn.sweep(plan, progress=(resumed := Counting())).rows
    assert resumed.done - {3} == {4, 5, 6, 7, 8}
    assert phonolearn.sweep(plan, progress=(again := Counting())).rows == rows
    assert not again.done
    (tmp_path / "codas.txt").write_bytes(
        (EXAMPLES / "tableaux/codas.txt").read_bytes().replace(b"60", b"6")
    )
    assert phonolearn.sweep(plan).rows != rows


@pytest.mark.parametrize("cluster", [None, "local"])
def test_a_killed_worker_loses_no_finished_run(cluster, tmp_path, recwarn):
    def work(task):
        record = Path(tmp_path, str(task))
        first = not record.exists()
        with record.open("a") as file:
            file.write("x")
        if task == 2 and first:
            time.sleep(1)
            os._exit(1)
        return task * task

    results = dict(finished(work, {str(n): n for n in range(4)}, 1, cluster, Monitor()))
    assert results == {"0": 0, "1": 1, "2": 4, "3": 9}
    assert [(tmp_path / str(n)).read_text() for n in range(4)] == ["x", "x", "xx", "x"]


def test_workers_that_always_die_are_reported():
    with pytest.raises(InputError, match="keep stopping"), pytest.warns(InputWarning):
        list(finished(os._exit, {"a": 1}, 1, None, Monitor()))


@pytest.mark.skipif(os.name == "nt", reason="it reads a POSIX signal mask")
def test_workers_are_born_deaf_to_ctrl_c_and_their_parent_is_not():
    def deaf(_):
        return signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])

    assert dict(finished(deaf, {"a": 1, "b": 2}, 2, None, Monitor())) == {"a": True, "b": True}
    assert not deaf(None)


@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_ctrl_c_leaves_whole_runs_and_no_table(plan, tmp_path):
    plan.write_text(PLAN.replace("[3, 4]", "50").replace("500", "3000000"))
    arguments = [sys.executable, "-m", "phonolearn", "sweep", plan, "--out", tmp_path / "out.csv"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, start_new_session=True) as process:
        while process.poll() is None and not list(tmp_path.glob("plan.runs/*.json")):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert {file.suffix for file in tmp_path.rglob("*")} == {".toml", ".txt", ".runs", ".json"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("trials", "trails", 'Did you mean "trials"'),
        ("seeds", "seed", 'Did you mean "seeds"'),
        ('"codas.txt"\nframe', '"coda.txt"\nframe', "coda.txt: no such file"),
        ("500", "-5", "condition ., final_rate .*trials cannot be -5"),
        ("0.01]", "0]", "final rate cannot be 0"),
        ('"noisy-hg"', '"noisy"', 'framework cannot be "noisy"'),
        ("trials = 500", 'negative = "no"', "Use true or false"),
        ("[3, 4]", "[3, -4]", "seed cannot be -4"),
        ("[3, 4]", "99999", "399,996 runs"),
        ('framework = "noisy-hg"', "final_rate = 1", "varies under"),
    ],
)
def test_a_slip_in_the_file_is_named_before_any_run(plan, old, new, message):
    plan.write_text(PLAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        phonolearn.sweep(plan)
    assert not plan.with_suffix(".runs").exists()


def test_a_sweep_is_cancelled_while_no_run_finishes(plan):
    plan.write_text(PLAN.replace("500", "10_000_000_000"))
    monitor = Monitor(lambda line: monitor.cancel() if line.startswith("0 of") else None)
    with pytest.raises(CancelledError):
        phonolearn.sweep(plan, jobs=1, progress=monitor)


def test_files_may_be_bytes_and_the_runs_notes_come_back():
    codas = File("codas.txt", (EXAMPLES / "tableaux/codas.txt").read_bytes())
    options = {"framework": "hg", "trials": 100}
    plan = {"command": "simulate", "settings": options | {"tableaux": codas}}
    with pytest.warns(InputWarning, match="HG cannot match"):
        rows = phonolearn.sweep(plan).rows
    with pytest.warns(InputWarning):
        alone = phonolearn.simulate(codas, **options)
    assert {row["name"]: row["value"] for row in rows if row["name"]} == alone.weights


def test_no_file_that_a_run_reads_is_overwritten(plan, run, tmp_path):
    _, pairs = phonolearn.convert(tmp_path / "codas.txt", tmp_path / "g.OTGrammar")
    [other] = phonolearn.convert(tmp_path / "codas.txt", tmp_path / "other.csv")
    plan.write_text(
        'command = "fit"\n[conditions.a]\ntableaux = "g.OTGrammar"\ncompare = ["other.csv"]'
    )
    for option, file in [("--report", pairs), ("--out", other), ("--report", plan)]:
        before = file.read_bytes()
        code, _, error = run("sweep", plan, option, file)
        assert (code, file.read_bytes()) == (2, before)
        assert "is an input" in error


def test_the_fit_to_predicted_items_is_apart_from_the_fit_to_the_training_data(write):
    train = write("train.csv", "Input,Output,Frequency,A\ni,a,3,0\ni,b,1,1\n")
    test = write("test.csv", "Input,Output,Frequency,A\ni,a,1,0\ni,b,1,1\n")
    plan = {"command": "fit", "settings": {"tableaux": train, "predict": test}}
    rows = phonolearn.sweep(plan).rows
    found = [(row["measure"], row["value"]) for row in rows if "log_likelihood" in row["measure"]]
    assert found == [
        ("log_likelihood", pytest.approx(3 * log(0.75) + log(0.25), abs=1e-4)),
        ("test_log_likelihood", pytest.approx(log(0.75) + log(0.25), abs=1e-4)),
    ]
