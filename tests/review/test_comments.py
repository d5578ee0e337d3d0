"""Comments as a library, in real repositories."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from differential.cli.session import last_review
from differential.errors import UsageError
from differential.git.repository import Repository
from differential.model.review import Comment
from differential.review import comments
from tests.review.support import left
from tests.support import ROOT


def call(repo, function, *arguments, **options):
    return function(Repository.open(repo.path), last_review(repo.path), *arguments, **options)


def listed(repo, *fields):
    return [tuple(getattr(each, name) for name in fields) for each in last_review(repo.path).state.comments]


def query(repo, sql):
    with closing(sqlite3.connect(repo.path / ".git/differential/marks.sqlite")) as database:
        return database.execute(sql).fetchone()[0]


def theirs(id, body, reply_to=None, thread="T1", line=2, state="open"):
    place = {"path": "pay.py", "line": line, "end_line": line, "side": "head"}
    return Comment(id=id, body=body, state=state, author="someone", reply_to=reply_to, forge_id=thread, **place)


def test_an_id_is_never_used_twice_and_a_text_is_kept_once(change):
    change.plan()
    change.add_comment("Why 25?", "pay.py", 2)
    change.add_comment("And here", "pay.py", 1, 3)
    assert query(change, "SELECT count(*) FROM texts") == 1
    for id in ("c1", "c2"):
        call(change, comments.delete_comment, id)
    assert query(change, "SELECT count(*) FROM texts") == 0
    assert change.add_comment("Good") == "c3"


def test_a_thread_is_resolved_whole(change):
    change.plan()
    change.add_comment("Why 25?", "pay.py", 2)
    call(change, comments.add_reply, "c1", "I see")
    call(change, comments.resolve_comment, "c2")
    assert listed(change, "id", "line", "state", "reply_to") == [
        ("c1", 2, "resolved", None),
        ("c2", 2, "resolved", "c1"),
    ]
    with pytest.raises(UsageError, match="has replies"):
        call(change, comments.delete_comment, "c1")


def test_threads_replace_their_copy_and_do_not_double_what_was_posted(change):
    change.plan()
    change.add_comment("Why 25?", "pay.py", 2)
    call(change, comments.record_posted, {"c1": None})
    thread = [theirs("10", "Why 25?\n\n<!-- id -->"), theirs("11", "The bank's limit", "10")]
    for others in ([theirs("12", "Gone soon", thread="T2"), theirs("13", "Old", None, "T3", None, "outdated")], []):
        call(change, comments.store_threads, thread + others)
        assert len(listed(change)) == 2 + len(others)
    assert listed(change, "id", "author", "forge_id") == [("c1", None, "T1"), ("c2", "someone", "T1")]
    with pytest.raises(UsageError, match="on the pull request"):
        call(change, comments.edit_comment, "c2", "Mine now", None)


def test_a_reply_keeps_a_thread_that_the_forge_has_lost(change):
    change.plan()
    call(change, comments.store_threads, [theirs("10", "Why?")])
    call(change, comments.add_reply, "c1", "Because")
    call(change, comments.store_threads, [])
    assert listed(change, "body") == [("Why?",), ("Because",)]


def test_the_record_of_a_submission(change):
    change.plan()
    assert call(change, comments.load_submission) is None
    for record in ({"nonce": "abc", "ids": ["c1"]}, None):
        call(change, comments.save_submission, record)
        assert call(change, comments.load_submission) == record


def test_format_1_is_migrated_by_the_first_write_and_keeps_its_marks(repo):
    sample = ROOT / "fixtures/marks"
    repo.git("fast-import", "--quiet", stdin=(sample / "change.fast-import").read_bytes())
    (repo.path / ".git/differential").mkdir()
    shutil.copy(sample / "format-1.sqlite", repo.path / ".git/differential/marks.sqlite")
    before = repo.plan("main...topic", "--since", "last")
    assert (listed(repo), query(repo, "PRAGMA user_version")) == ([], 1)
    repo.add_comment("Later", "unread.txt", 1)
    assert (listed(repo, "body"), query(repo, "PRAGMA user_version")) == ([("Later",)], 3)
    assert repo.plan("main...topic", "--since", "last") == before
    assert left(before) == [("unread.txt", 1)]
