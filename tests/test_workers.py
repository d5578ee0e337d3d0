"""Workers give the plan that one process gives, however they are started, and none outlives its run."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from differential import make_plan
from differential.analyse import workers
from differential.analyse.process import WorkerError
from differential.model.change import FileChange, Span, Version
from fixtures.build_demo import build
from tests.support import ROOT

METHODS = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]
DEEP_YAML = "- " * 300 + "z\n"


@pytest.fixture(params=METHODS)
def method(request, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", request.param)
    monkeypatch.setattr(workers, "WORTH_A_PROCESS", 1)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    return request.param


def alone(monkeypatch, directory):
    with monkeypatch.context() as patch:
        patch.setattr(workers.Workers, "start_processes", lambda _: None)
        return make_plan(directory, cache=False)


def added(paths):
    absent = Version("a.txt", b"a.txt", 0, None)
    return dict.fromkeys(
        paths, FileChange(absent, Version("a.txt", b"a.txt", 0o100644, None, b"a\n"), "added", (Span(0, 0, 0, 1),))
    )


def process_id(_parser, _path, flag):
    """The process dies if the flag's file exists."""
    if flag and flag.exists():
        flag.unlink()
        os._exit(1)
    return os.getpid()


def fail(_parser, _path, _question):
    raise KeyError("our own fault")


def sleep(_parser, _path, folder):
    Path(folder, str(os.getpid())).touch()
    time.sleep(60)


def test_each_file_stays_with_one_other_process(method):
    with workers.Workers(added("abcd")) as pool:
        pool.start_processes()
        first, second = (pool.ask(process_id, dict.fromkeys("abcd")) for _ in range(2))
    assert first == second and len(set(first.values()) - {os.getpid()}) == 2


def test_what_a_worker_leaves_undone_when_it_dies_is_done_by_another(method, tmp_path):
    (flag := tmp_path / "die").touch()
    with workers.Workers(added("abcd")) as pool:
        pool.start_processes()
        found = pool.ask(process_id, {"a": None, "b": None, "c": flag, "d": None})
    assert len(set(found.values()) - {os.getpid()}) == 3


def test_a_fault_in_a_worker_is_raised_with_its_traceback(method):
    with workers.Workers(added("a")) as pool, pytest.raises(WorkerError, match=r"(?s)in fail.*our own fault"):
        pool.start_processes()
        pool.ask(fail, {"a": None})


def test_the_plan_is_that_of_one_process(method, monkeypatch, tmp_path):
    demo = build(tmp_path / "demo")
    assert make_plan(demo) == alone(monkeypatch, demo)


def test_the_plan_is_the_same_when_no_tree_is_kept(method, monkeypatch, tmp_path):
    demo = build(tmp_path / "demo")
    monkeypatch.setattr(workers, "MOST_KEPT", 0)
    assert make_plan(demo) == alone(monkeypatch, demo)


def test_a_crash_of_a_grammar_costs_only_its_file(method, repo):
    before = {f"m{n}.py": f"fetch_user({n})\n" for n in range(10)}
    repo.change(before, {path: text.replace("fetch", "load") for path, text in before.items()} | {"a.yml": DEEP_YAML})
    assert make_plan(repo.path).audit.skipped_hunks == 9


def test_the_plan_is_made_where_no_worker_can_start(monkeypatch, tmp_path):
    demo = build(tmp_path / "demo")
    expected = make_plan(demo, cache=False)
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    monkeypatch.setattr(workers, "WORTH_A_PROCESS", 1)
    monkeypatch.setattr(sys, "executable", os.devnull)
    assert make_plan(demo) == expected


_SCRIPT = """
import differential
from differential.analyse import workers

open("runs", "a").write("x")
workers.START_METHOD, workers.WORTH_A_PROCESS = "spawn", 1
differential.make_plan(".")
"""


def test_a_spawned_worker_runs_neither_the_callers_script_nor_the_change(repo, tmp_path):
    trap = "open('imported', 'w')\n"
    traps = dict.fromkeys(("pickle.py", "tree_sitter.py", "sitecustomize.py", "differential/__init__.py"), trap)
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n", **traps})
    (script := tmp_path / "script.py").write_text(_SCRIPT)
    subprocess.run([sys.executable, script], cwd=repo.path, env={**os.environ, "PYTHONPATH": str(ROOT)}, check=True)
    assert (repo.path / "runs").read_text() == "x" and not (repo.path / "imported").exists()


_BUSY = """
import signal
import sys
from differential.analyse import workers
from tests.test_workers import added, sleep

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it in a job in the background.
workers.START_METHOD, workers.WORTH_A_PROCESS = sys.argv[1], 1
with workers.Workers(added("a")) as pool:
    pool.start_processes()
    pool.ask(sleep, {"a": sys.argv[2]})
"""


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_busy_worker_ends_with_its_parent(method, ending, tmp_path):
    (folder := tmp_path / "busy").mkdir()
    command = [sys.executable, "-c", _BUSY, method, folder]
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": str(ROOT)}, stderr=subprocess.DEVNULL) as parent:
        eventually(lambda: any(folder.iterdir()))
        parent.send_signal(getattr(signal, ending))
        parent.wait(30)
    eventually(lambda: has_ended(next(folder.iterdir()).name))
