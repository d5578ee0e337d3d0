"""The last plan and the marks file, among faults."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from differential.cli.session import last_review
from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.review.last import load_review
from differential.views.json import render_json
from tests.review.support import QuickRepo, left, seen_paths
from tests.support import ROOT, run

SAMPLE = ROOT / "fixtures/marks"


def folder(repo):
    return repo.path / ".git/differential"


def test_the_last_plan_keeps_its_text(change):
    change.write({"pay.py": b"caf\xe9\r\n\nno end", "new.txt": "new\n"})
    plan = change.plan()
    change.write({"pay.py": "later\n", "new.txt": None})
    review = last_review(change.path)
    assert json.loads(render_json(review.plan)) == plan
    assert (review.texts["pay.py"][1], review.texts["new.txt"]) == (b"caf\xe9\r\n\nno end", (b"", b"new\n"))
    assert b"admin" in review.texts["api/auth.py"][1]
    assert b"admin'\n" not in (folder(change) / "last-plan").read_bytes(), "committed text is not copied"


def test_with_no_last_plan_the_default_one_is_made_without_a_backend(change):
    done = change.run("mark", "pay.py", env={"DIFFERENTIAL_BACKEND": "no-such-backend"})
    assert (done.returncode, "default range" in done.stderr) == (0, True)
    assert seen_paths(change.plan()) == ["pay.py"]


def test_a_bare_repository(change, tmp_path):
    change.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    bare = QuickRepo(tmp_path / "bare")
    bare.plan("main...topic")
    bare.mark("api")
    assert left(bare.plan("main...topic")) == [("pay.py", 2)]


def test_a_git_folder_that_cannot_be_written_costs_a_warning(change):
    folder(change).write_text("")  # Unlike permissions, this stops root too.
    done = change.run("plan")
    assert (done.returncode, done.stderr.count("warning"), "3 files" in done.stdout) == (0, 1, True)
    assert change.run("mark", "--all").returncode == 1


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"pay.py", b"pay.pi", 1)]
)
def test_a_damaged_last_plan_is_not_replaced_by_one_with_other_ids(change, damage):
    change.plan()
    saved = folder(change) / "last-plan"
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(DifferentialError, match="damaged"):
        last_review(change.path)
    change.plan()
    change.mark("g1")


def test_one_byte_changed_anywhere_in_the_last_plan_is_noticed(repo):
    repo.commit({"a.py": "a = 1\n"})
    repo.write({"a.py": "a = 2\n"})  # Uncommitted, so that the file holds text too.
    repo.plan("--uncommitted")
    repository, saved = Repository.open(repo.path), folder(repo) / "last-plan"
    sound = saved.read_bytes()
    assert load_review(repository).texts["a.py"][1] == b"a = 2\n"
    with saved.open("r+b", buffering=0) as file:
        for at, byte in enumerate(sound):
            file.seek(0)
            file.write(sound[:at] + bytes([byte ^ 1]))
            with pytest.raises(DifferentialError, match="The last plan is damaged"):
                load_review(repository)


def test_the_draft_of_a_killed_save_is_swept_up(change):
    change.plan()
    draft = folder(change) / ".last-plan.0badf00d.tmp"
    draft.write_text("{")
    os.utime(draft, (0, 0))
    change.plan()
    assert not draft.exists()


def from_a_later_release(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 4")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (from_a_later_release, "later release"),
        (lambda path: path.write_bytes(b"x"), "damaged"),
        (lambda path: path.write_bytes(b"not a database\n" * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff")), "damaged"),
    ],
)
def test_marks_that_are_damaged_or_newer_are_never_overwritten(change, damage, words):
    change.plan()
    change.mark("pay.py")
    path = folder(change) / "marks.sqlite"
    damage(path)
    before = path.read_bytes()
    for arguments, code in ((["plan"], 0), (["mark", "--all"], 1), (["mark", "--undo", "--all"], 1)):
        done = change.run(*arguments)
        assert (done.returncode, words in done.stderr) == (code, True), done.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("sample", "sound", "damaged"),
    [(None, b'"span": [1', b'"span": [0'), (None, b'"span": [', b'"span": {'), ("format-2.sqlite", b"[[", b"[{")],
)
def test_one_changed_byte_in_a_json_column_costs_one_warning(change, sample, sound, damaged):
    change.plan()
    change.mark("pay.py")
    path = folder(change) / "marks.sqlite"
    data = (SAMPLE / sample if sample else path).read_bytes()
    assert sound in data
    path.write_bytes(data.replace(sound, damaged))
    for command in ("plan", "show"):
        done = change.run(command)
        assert (done.returncode, done.stderr.count("are damaged")) == (0, 1)
    assert change.run("mark", "pay.py").returncode == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes.")
def test_only_the_owner_can_read_what_is_stored_even_if_an_earlier_release_left_it_open(change):
    folder(change).mkdir(mode=0o755)
    shutil.copy(SAMPLE / "format-2.sqlite", folder(change) / "marks.sqlite")
    change.plan()
    assert {path.stat().st_mode & 0o077 for path in (folder(change), *folder(change).iterdir())} == {0}


def test_eight_runs_at_once_lose_nothing(repo):
    names = [f"file{number}.txt" for number in range(6)]
    repo.change({"keep.txt": "keep\n"}, {name: f"about {name}\n" for name in names})
    repo.plan()
    commands = [["mark", name] for name in names] + [["plan"], ["plan"]]
    with ThreadPoolExecutor(len(commands)) as pool:
        results = list(pool.map(lambda words: run(*words, cwd=repo.path), commands))
    assert [(done.returncode, done.stderr) for done in results] == [(0, "")] * 8
    assert seen_paths(repo.plan()) == names
    assert set(os.listdir(folder(repo))) - {"cache"} == {"last-plan", "marks.sqlite"}


# Stops inside the transaction, with more written than SQLite holds in memory, so that the file itself is torn.
STUCK_WRITER = """
import sys
from pathlib import Path
from differential.review import store
from differential.model.review import Mark
with store.writing(Path(sys.argv[1])) as marks:
    marks.delete("mark", name="pay.py")
    for _ in range(3000):
        marks.add_mark(Mark("topic", "pay.py", "", "", scope="x" * 1600))
    print("written", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("marked", [[], ["pay.py"]])
def test_a_kill_during_a_write_loses_nothing(change, marked):
    change.plan()
    if marked:
        change.mark(*marked)
    path = folder(change) / "marks.sqlite"
    command = [sys.executable, "-c", STUCK_WRITER, path]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline().strip() == b"written"
        writer.kill()
    assert path.stat().st_size > 1_000_000
    assert seen_paths(change.plan()) == marked
    change.mark("api/log.py")
    assert seen_paths(change.plan()) == ["api/log.py", *marked]
    assert set(os.listdir(folder(change))) - {"cache"} == {"last-plan", "marks.sqlite"}
