"""Stores that earlier releases wrote. The samples must never be made again."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from differential.cli.session import last_review
from tests.review.support import function, left, seen_paths
from tests.review.test_exemplars import sites
from tests.review.test_rounds import signed
from tests.review.test_storage import SAMPLE, folder

STEPS = [f"step_{number}(order)" for number in range(12)]
CALLERS = {number: f"lib/m{number}.py" for number in range(6)}
BEFORE = {
    "pay.py": function("charge", *STEPS),
    "dropped.py": "limit = 1\n",
    "old_name.txt": "kept as it is\n",
    "logo.png": b"\0one",
    "api.pb.go": "package api\n\nvar size = 1\n",
    **sites(CALLERS, "fetch_user"),
}
AFTER = {
    "pay.py": function("charge", "check(order)", *STEPS, "unread(order)"),
    "dropped.py": "limit = 2\n",
    "old_name.txt": None,
    "new_name.txt": "kept as it is\n",
    "logo.png": b"\0two",
    "api.pb.go": "package api\n\nvar size = 2\n",
    "new.py": function("refund", *(f"undo_{number}(order, {number})" for number in range(12))),
    **sites(CALLERS, "load_user"),
}


def with_every_kind(repo, format):
    """In the sample, all but the last hunk of pay.py is marked. That of format 2 has comments too."""
    repo.change(BEFORE, AFTER)
    folder(repo).mkdir()
    shutil.copy(SAMPLE / f"format-{format}-every-kind.sqlite", folder(repo) / "marks.sqlite")


def format_of(repo):
    with closing(sqlite3.connect(folder(repo) / "marks.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def unseen(plan):
    return [(hunk["path"], hunk["new_start"]) for hunk in plan["hunks"] if not hunk["seen"]]


@pytest.mark.parametrize("format", [1, 2])
def test_every_kind_of_mark_opens_and_after_one_write_is_like_any_other(repo, format):
    with_every_kind(repo, format)
    skipped_then = [("new_name.txt", 0)] if format == 1 else []  # The rename is read now, so its mark does not count.
    assert (unseen(repo.plan()), format_of(repo)) == ([*skipped_then, ("pay.py", 15)], format)
    repo.mark("pay.py", "new_name.txt")
    assert (unseen(repo.plan()), format_of(repo)) == ([], 3)
    repo.git("checkout", "main", "--", "dropped.py", "logo.png", "api.pb.go")
    repo.amend({"new.py": AFTER["new.py"].replace("order, 5", "order, 50")})
    assert {each["path"] for each in repo.plan()["withdrawn"]} == {"dropped.py", "logo.png", "api.pb.go"}
    assert signed(repo, "new.py")[:2] == ["-undo_5(order, 5)", "+undo_5(order, 50)"]


def test_format_2_keeps_its_seen_text_and_comments_through_a_push(repo):
    with_every_kind(repo, 2)
    repo.git("checkout", "main", "--", "dropped.py")
    repo.amend({"new.py": "import os\n" + AFTER["new.py"].replace("order, 5", "order, 50")})
    for _ in ("in memory", "in the file"):
        assert [each["path"] for each in repo.plan()["withdrawn"]] == ["dropped.py"]
        assert signed(repo, "new.py")[:3] == ["+import os", "-undo_5(order, 5)", "+undo_5(order, 50)"]
        comments = json.loads(repo.run("comments", "--format", "json").stdout)
        assert {each["id"]: (each["body"], each["line"], each["side"], len(each["also_at"])) for each in comments} == {
            "c1": ("On a range", 4, "head", 0),
            "c2": ("On the base", 1, "base", 0),
            "c3": ("Everywhere", 2, "head", 5),
        }
        repo.mark("pay.py")
    assert "Added c5" in repo.run("comment", "-m", "c4 was deleted").stdout


def test_marks_of_format_1_still_open(repo):
    """The sample was written by release 0.1.0, and must never be made again."""
    repo.git("fast-import", "--quiet", stdin=(SAMPLE / "change.fast-import").read_bytes())
    folder(repo).mkdir()
    shutil.copy(SAMPLE / "format-1.sqlite", folder(repo) / "marks.sqlite")
    plan = repo.plan("main...topic", "--since", "last")
    assert left(plan) == [("unread.txt", 1)]
    assert seen_paths(plan) == ["notes.txt", "orders.py", "run.sh"]
    assert plan["since"]["new"] == plan["since"]["changed"] == plan["since"]["withdrawn"] == []
    repo.mark("--all")
    assert left(repo.plan("main...topic")) == []


# The release that wrote this sample knew no scopes in these files.
WITHOUT_SCOPES = {
    "guide.md": "# Guide\n\nIntro.\n\n## Retries\n\nWait %d seconds.\n",
    "Client.swift": "class Client {\n  func wait() -> Int {\n    return %d\n  }\n}\n",
    "main.tf": 'module "queue" {\n  wait = %d\n}\n',
}


def test_marks_hold_in_files_that_have_gained_scopes(repo):
    repo.change(*({path: text % wait for path, text in WITHOUT_SCOPES.items()} for wait in (3, 5)))
    folder(repo).mkdir()
    shutil.copy(SAMPLE / "format-1-without-scopes.sqlite", folder(repo) / "marks.sqlite")
    plan = repo.plan("--since", "last")
    assert all(hunk["scope"] and hunk["seen"] for hunk in plan["hunks"])
    assert (plan["since"]["new"], plan["since"]["changed"], plan["since"]["withdrawn"]) == ([], [], [])
    repo.mark("--undo", "guide.md")
    assert left(repo.plan()) == [("guide.md", 7)]


def test_marks_and_comments_of_format_2_still_open(repo):
    """The sample must never be made again. It has the same marks as that of format 1."""
    repo.git("fast-import", "--quiet", stdin=(SAMPLE / "change.fast-import").read_bytes())
    folder(repo).mkdir()
    shutil.copy(SAMPLE / "format-2.sqlite", folder(repo) / "marks.sqlite")
    assert left(repo.plan("main...topic")) == [("unread.txt", 1)]
    repo.git("checkout", "-qf", "topic")
    repo.git("checkout", "main", "--", "orders.py")
    plan = repo.plan()
    assert {each["path"] for each in plan["withdrawn"] if each["new_lines"]} == {"orders.py"}
    comments = last_review(repo.path).state.comments
    assert [(each.id, each.path, each.line, each.body, each.suggestion, each.state) for each in comments] == [
        ("c3", None, None, "On the whole change", None, "resolved"),
        ("c1", "unread.txt", 1, "On a line", "other", "open"),
        ("c2", "unread.txt", 1, "A reply", None, "open"),
    ]
