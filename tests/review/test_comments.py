"""Comments as a library, in real repositories."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from differential.cli.session import last_review, open_session
from differential.errors import UsageError
from differential.model.review import Comment
from differential.review.comments import Draft, Place
from tests.review.support import left
from tests.support import ROOT


def reply(repo, to, body):
    assert repo.run("comment", "--reply", to, "-m", body).returncode == 0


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
        change.run("comment", "--delete", id)
    assert query(change, "SELECT count(*) FROM texts") == 0
    assert change.add_comment("Good") == "c3"


def test_a_thread_is_resolved_whole(change):
    change.plan()
    change.add_comment("Why 25?", "pay.py", 2)
    reply(change, "c1", "I see")
    change.run("comment", "--resolve", "c2")
    assert listed(change, "id", "line", "state", "reply_to") == [
        ("c1", 2, "resolved", None),
        ("c2", 2, "resolved", "c1"),
    ]
    with pytest.raises(UsageError, match="has replies"):
        (session := open_session(change.path)).delete(session.comment("c1"))


def test_threads_replace_their_copy_and_do_not_double_what_was_posted(change):
    change.plan()
    change.add_comment("Why 25?", "pay.py", 2)
    open_session(change.path).record_posted({"c1": None})
    thread = [theirs("10", "Why 25?\n\n<!-- id -->"), theirs("11", "The bank's limit", "10")]
    for others in ([theirs("12", "Gone soon", thread="T2"), theirs("13", "Old", None, "T3", None, "outdated")], []):
        open_session(change.path).store_threads(thread + others)
        assert len(listed(change)) == 2 + len(others)
    assert listed(change, "id", "author", "forge_id") == [("c1", None, "T1"), ("c2", "someone", "T1")]
    with pytest.raises(UsageError, match="on the pull request"):
        (session := open_session(change.path)).begin_edit(session.comment("c2"))


def test_a_reply_keeps_a_thread_that_the_forge_has_lost(change):
    change.plan()
    open_session(change.path).store_threads([theirs("10", "Why?")])
    reply(change, "c1", "Because")
    open_session(change.path).store_threads([])
    assert listed(change, "body") == [("Why?",), ("Because",)]


def test_the_record_of_a_submission(change):
    change.plan()
    assert open_session(change.path).load_submission() is None
    for record in ({"nonce": "abc", "ids": ["c1"]}, None):
        open_session(change.path).save_submission(record)
        assert open_session(change.path).load_submission() == record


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


def test_a_draft_that_two_sessions_save_is_one_comment_unless_they_differ(change):
    change.plan()
    first, second = open_session(change.path), open_session(change.path)
    draft = replace(first.begin(Place("pay.py", 2)), text="Why?")
    first.keep(draft)
    second.save(*second.unfinished())
    first.save(draft)
    assert (listed(change, "body"), first.unfinished()) == ([("Why?",)], [])
    first.save(replace(draft, text="Why not?"))
    assert listed(change, "body") == [("Why?",), ("Why not?",)]


def test_threads_that_share_a_session_leave_it_with_all_their_work(change):
    change.plan()
    session = open_session(change.path)
    with ThreadPoolExecutor() as pool:
        marks = [pool.submit(session.mark, [hunk]) for hunk in session.review.plan.hunks]
        comments = [pool.submit(session.save, Draft(text=text)) for text in "abc"]
    assert all(each.result() for each in marks + comments)
    assert (len(session.review.state.seen), len(session.review.state.comments)) == (3, 3)
