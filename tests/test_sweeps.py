import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import EXAMPLES

import phonolearn
from phonolearn import InputError, InputWarning
from phonolearn.api.workers import finished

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
    def stop(line):
        if line.startswith("3 "):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        phonolearn.sweep(plan, progress=stop)
    lines = []
    rows = phonolearn.sweep(plan, progress=lines.append).rows
    assert lines == [f"{n} of 8 runs" for n in range(4, 9)]
    assert phonolearn.sweep(plan, progress=pytest.fail).rows == rows
    (tmp_path / "codas.txt").write_bytes(
        (EXAMPLES / "tableaux/codas.txt").read_bytes().replace(b"60", b"6")
    )
    assert phonolearn.sweep(plan).rows != rows


@pytest.mark.parametrize("cluster", [None, "local"])
def test_a_killed_worker_loses_no_finished_run(cluster, tmp_path, recwarn):
    def work(task):
        log = Path(tmp_path, str(task))
        first = not log.exists()
        with log.open("a") as file:
            file.write("x")
        if task == 2 and first:
            time.sleep(1)
            os._exit(1)
        return task * task

    results = dict(finished(work, {str(n): n for n in range(4)}, 1, cluster))
    assert results == {"0": 0, "1": 1, "2": 4, "3": 9}
    assert [(tmp_path / str(n)).read_text() for n in range(4)] == ["x", "x", "xx", "x"]


def test_workers_that_always_die_are_reported():
    with pytest.raises(InputError, match="keep stopping"), pytest.warns(InputWarning):
        list(finished(os._exit, {"a": 1}, 1, None))


@pytest.mark.skipif(os.name == "nt", reason="it reads a POSIX signal mask")
def test_workers_are_born_deaf_to_ctrl_c_and_their_parent_is_not():
    def deaf(_):
        return signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, [])

    assert dict(finished(deaf, {"a": 1, "b": 2}, 2, None)) == {"a": True, "b": True}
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
        ("[3, 4]", "99999", "399,996 runs"),
        ('framework = "noisy-hg"', "final_rate = 1", "varies under"),
    ],
)
def test_a_slip_in_the_file_is_named(plan, old, new, message):
    plan.write_text(PLAN.replace(old, new))
    with pytest.raises(InputError, match=message):
        phonolearn.sweep(plan)
