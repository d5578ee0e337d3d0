"""Files that cannot be read, are not UTF-8, or are mostly data."""

import codecs
import json
import os
import shutil
import subprocess
import sys

import pytest

from differential.analyse import file
from differential.text import legible
from tests.classify.planning import Planned
from tests.git.reading import posix_only
from tests.review.support import QuickRepo
from tests.support import ROOT


@pytest.fixture
def repo(repo):
    return QuickRepo(repo.path)


def kinds(plan):
    return {hunk["path"]: hunk["kind"] for hunk in plan["hunks"]}


@posix_only
def test_a_tracked_file_that_became_a_fifo_is_not_analysed(repo):
    repo.commit({"pipe.py": "fetch_user(1)\n", "a.py": "def fetch_user(key):\n    return key\n"})
    repo.write({"pipe.py": None, "a.py": "LIMIT = 1\n"})
    os.mkfifo(repo.path / "pipe.py")
    assert kinds(repo.plan("--uncommitted", "--path", "pipe.py")) == {"pipe.py": "not_analysed"}
    assert kinds(repo.plan("--uncommitted")) == {"a.py": "text", "pipe.py": "not_analysed"}
    assert "not a regular file" in repo.run("show").stdout
    assert "Cannot read pipe.py: not a regular file" in repo.run("stack").stderr


@posix_only
def test_a_file_that_cannot_be_read_is_not_analysed(repo):
    # Root reads anything, unless it gives up the right to.
    humbled = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    if humbled and not (shutil.which("setpriv") and subprocess.run([*humbled, "true"]).returncode == 0):
        pytest.skip("root can read every file")
    repo.commit({"tracked.py": "a = 1\n", "a.py": "def fetch_user(key):\n    return key\n"})
    repo.write({"tracked.py": "a = 22\n", "new.py": "b = 1\n", "a.py": "LIMIT = 1\n"})
    for name in ("tracked.py", "new.py"):
        (repo.path / name).chmod(0)
    command = [*humbled, sys.executable, "-m", "differential", "plan", "-C", repo.path, "--uncommitted"]
    done = subprocess.run([*command, "--format", "json"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert kinds(json.loads(done.stdout)) == {"a.py": "text", "new.py": "not_analysed", "tracked.py": "not_analysed"}
    assert "permission denied" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("path", ["query.sql", "app.rc"])
def test_utf16_is_legible(repo, path, encoding):
    text = "\ufeffSELECT café\r\nFROM orders\r\nLIMIT {}\r\n"
    repo.change({path: text.format(1).encode(encoding)}, {path: text.format(25).encode(encoding)})
    shown = repo.run("plan").stdout + repo.run("show").stdout
    assert "1   SELECT café\n" in shown and "3 - LIMIT 1\n" in shown and "3 + LIMIT 25\n" in shown
    assert "\\" not in shown


def test_a_change_of_encoding_is_drawn(repo):
    repo.change({"a.sql": "SELECT 1\n"}, {"a.sql": "\ufeffSELECT 1\n".encode("utf-16-le")})
    assert "+ \\xff\\xfeSELECT 1" in repo.run("show").stdout


@pytest.mark.parametrize(("encoding", "line"), [("utf-16-le", 2), ("utf-16-be", 1)])
def test_a_character_that_holds_an_lf_byte_stands_on_the_line_that_changes_with_it(encoding, line):
    data = "\ufeffa\nb上c\nd\n".encode(encoding)
    assert legible(data).count(b"\n") == data.count(b"\n")
    assert "上" in legible(data).decode().split("\n")[line]


def test_a_byte_order_mark_does_not_disguise_a_script():
    data = codecs.BOM_UTF16_LE + b"\0&cls\r\ndel /q *.*\r\n "
    assert b"&cls" in legible(data) and b"del /q *.*" in legible(data)
    assert b"rm -r ~" in legible(codecs.BOM_UTF16_BE + b"\nrm -r ~\n")


def test_a_notebook_s_source_is_read_and_its_picture_is_cut(repo):
    def notebook(source, picture):
        cell = {"outputs": [{"data": {"image/png": picture * 100_000}}], "source": [source]}
        return {"plot.ipynb": json.dumps({"cells": [cell]}, indent=1)}

    repo.change(notebook("plot(costs)", "iVBO"), notebook("plot(prices)", "Rw0K"))
    shown = repo.run("show").stdout
    assert "plot(prices)" in shown and len(shown) < 3_000
    assert shown.count("line cut to characters 1-400 of 400,0") == 2
    assert "Rw0K" * 100_000 in repo.run("show", "--format", "patch").stdout


def test_a_cut_line_keeps_its_changed_word(repo):
    line = "word " * 1_000 + "{} " + "word " * 1_000 + "\n"
    repo.change({"a.txt": line.format("before")}, {"a.txt": line.format("after")})
    shown = repo.run("show").stdout
    assert "word before word" in shown and "word after word" in shown and "characters 4,801-5,200 of" in shown


@pytest.mark.parametrize(
    ("path", "row", "bounds"),
    [
        ("a.csv", "@,old_name\n", {"MOST_CHANGED": 100}),
        ("a.csv", "@,old_name" + ",1" * 100 + "\n", {}),
        ("a.yaml", "k@: old_name\n", {"LARGE_TO_PARSE": 100, "MOST_PARSED_A_LINE": 1}),
    ],
    ids=["many bytes", "long lines", "few changes"],
)
def test_data_past_a_bound_is_read_whole_and_code_is_still_analysed(monkeypatch, path, row, bounds):
    before = {
        path: "".join(row.replace("@", str(n)) + f"keep{n}: 1\n" for n in range(30)),
        "a.py": "".join(f"fetch_user({n}, {'1, ' * 100})\n" + "keep()\n" * 8 for n in range(30)),
    }
    after = {name: text.replace("old_", "new_").replace("fetch_", "load_") for name, text in before.items()}
    assert Planned(before, after).plan.generator.cut_short == ()
    for name, value in {"MOST_IN_LONG_LINES": 500, **bounds}.items():
        monkeypatch.setattr(file, name, value)
    plan = Planned(before, after).plan
    assert plan.generator.cut_short == ("1 large data file got no search for repeats.",)
    assert [hunk.action for hunk in plan.hunks if hunk.path == path] == ["read"] * 30
    assert plan.audit.skipped_hunks == 29
