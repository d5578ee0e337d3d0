"""Comments as a library, in real repositories."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from differential.cli.session import last_review, open_session
from differential.errors import UsageError
from differential.forges.request_api import ForgeNote, Thread, marked
from differential.review.comments import Draft, Place
from differential.review.submit.threads import copy_threads, record_posted
from tests.review.support import left
from tests.support import ROOT


def reply(repo, to, body):
    assert repo.run("comment", "--reply", to, "-m", body).returncode == 0


def listed(repo, *fields):
    return [tuple(getattr(each, name) for name in fields) for each in last_review(repo.path).state.comments]


def query(repo, sql):
    with closing(sqlite3.connect(repo.path / ".git/differential/marks.sqlite")) as database:
        return database.execute(sql).fetchone()[0]


def thread(id, *notes, lines=(2, 2)):
    return Thread(id, notes, path="pay.py", lines=lines, outdated=not lines)


def theirs(id, body):
    return ForgeNote(id, "someone", body, own=False)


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
    record_posted(open_session(change.path), {"c1": None})
    own = ForgeNote("10", "me", marked([open_session(change.path).comment("c1").key], "Why 25?"), own=True)
    answered = thread("T1", own, theirs("11", "The bank's limit"))
    for others in ([thread("T2", theirs("12", "Gone soon")), thread("T3", theirs("13", "Old"), lines=None)], []):
        copy_threads(open_session(change.path), [answered, *others])
        assert len(listed(change)) == 2 + len(others)
    assert listed(change, "id", "author", "forge_id") == [("c1", None, "T1"), ("c2", "someone", "T1")]
    with pytest.raises(UsageError, match="on the pull request"):
        (session := open_session(change.path)).begin_edit(session.comment("c2"))


def test_a_reply_keeps_a_thread_that_the_forge_has_lost(change):
    change.plan()
    copy_threads(open_session(change.path), [thread("T1", theirs("10", "Why?"))])
    reply(change, "c1", "Because")
    copy_threads(open_session(change.path), [])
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
