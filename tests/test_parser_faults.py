"""No crash or hang of a grammar costs the plan."""

import os
import subprocess
import sys

import pytest

from differential.analyse import process
from differential.analyse.workers import Workers
from differential.model.change import Version
from tests.support import ROOT

DEEP_YAML = "- " * 300 + "z\n"
DEEP_PYTHON = "".join(" " * depth + "if a:\n" for depth in range(520)) + " " * 520 + "'text'\n"
TOO_DEEP_TO_WALK = "x = " + "[" * 1200 + "]" * 1200 + "\n"
CRASHING = {"deep.yaml": DEEP_YAML, "deep.py": DEEP_PYTHON}
HELPER = "def total_of(rows):\n" + "".join(f"    amount_{n} = weigh(rows, {n}) + fee_{n}\n" for n in range(12))


def version(path, text):
    return Version(path, path.encode(), 0o100644, None, text.encode())


def has_code(parser, _path, version):
    return parser.whole(version).has_code


def parsed(*versions):
    with Workers({}) as workers:
        workers.start_processes()
        return list(workers.ask(has_code, {each.path: each for each in versions}).values())


def sweep(name, padding=""):
    return {f"m{n}.py": f"{name}({n})\n{padding}" for n in range(10)}


def actions(plan, path):
    return {hunk["action"] for hunk in plan["hunks"] if hunk["path"] == path}


@pytest.mark.parametrize("padding", ["", "# Enough to start workers." * 700 + "\n"], ids=["alone", "workers"])
def test_a_file_that_crashes_its_grammar_is_read_and_the_rest_is_analysed(repo, padding):
    before = sweep("fetch_user", padding) | {"was.yaml": DEEP_YAML}
    repo.change(before, sweep("load_user", padding) | CRASHING | {"was.yaml": "- z\n"})
    done = repo.run("plan")
    assert (done.returncode, done.stderr, repo.git("status", "--porcelain")) == (0, "", "")
    plan = repo.plan()
    assert [actions(plan, path) for path in (*CRASHING, "was.yaml")] == [{"read"}] * 3
    assert plan["audit"]["skipped_hunks"] == 9


@pytest.mark.parametrize("deep", [DEEP_PYTHON, TOO_DEEP_TO_WALK], ids=["crash", "recursion"])
def test_an_unchanged_file_that_is_an_original_or_uses_a_name_costs_no_plan(repo, deep):
    before = {"old.py": HELPER + deep + "fetch_user(1)\n", "lib.py": "def fetch_user(key):\n    return key\n"}
    repo.change(before, {"new.py": HELPER + deep, "lib.py": "LIMIT = 1\n"})
    assert actions(repo.plan(), "new.py") == {"read"}


@pytest.mark.parametrize(
    ("path", "text"), [*CRASHING.items(), ("list.py", TOO_DEEP_TO_WALK)], ids=lambda each: each[:9]
)
def test_a_whole_file_that_fails_is_text_and_the_next_is_parsed(path, text):
    assert parsed(version(path, text), version("sound.py", "a = 1\n")) == [False, True]


def hurried(parser, path, version):
    process.LEAST_SECONDS, process.SECONDS_A_BYTE = 0.001, 0
    return has_code(parser, path, version)


def test_a_parse_that_outlasts_its_time_is_ended():
    with Workers({}) as workers:
        workers.start_processes()
        assert workers.ask(hurried, {"slow.py": version("slow.py", "call(a, b)\n" * 150_000)}) == {"slow.py": False}


def test_a_worker_imports_nothing_from_the_change(repo):
    trap = "open('imported', 'w')\n"
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n", "tree_sitter.py": trap, "sitecustomize.py": trap})
    command = [sys.executable, "-P", "-m", "differential", "plan"]  # As the installed command runs.
    subprocess.run(command, cwd=repo.path, env={**os.environ, "PYTHONPATH": str(ROOT)}, check=True, capture_output=True)
    assert not (repo.path / "imported").exists()
