"""With `--pr`, the request's threads stand in place and can be answered."""

import threading

import pytest

from differential.forges import request as requests
from tests.ci.forge import TITLE
from tests.submit.forge import ME
from tests.submit.support import push, thread_with, times_posted

only_github = pytest.mark.parametrize("forge", ["github"], indirect=True)


def test_every_thread_is_placed_and_shown(forge, clone):
    long = forge.add_thread("maintainer", "Why three lines?", "pay.py", 12, 10)
    for number in range(7):
        forge.add_note(long, "author", f"Reason {number}.")
    forge.add_thread("maintainer", "Was this dead?\r\n\x1b[2J", "pay.py", 40, side="base")
    forge.add_thread("maintainer", "Good name.", "new_name.py", resolved=True)
    forge.add_thread("maintainer", "Off by one.", "added.py", 2, outdated=True, hunk="@@ -0,0 +1,9 @@\n+a\n+b")
    assert clone.plan("--pr", 7)["source"]["pull_request"]["title"] == TITLE
    first = [each for each in clone.comments() if not each.reply_to]
    assert [(each.path, each.side, each.line, each.end_line, each.state) for each in first] == [
        ("added.py", "head", None, None, "outdated"),
        ("new_name.py", "head", None, None, "resolved"),
        ("pay.py", "head", 10, 12, "open"),
        ("pay.py", "base", 40, 40, "open"),
    ]
    assert first[0].quote == {"github": ("b",), "gitlab": ()}[forge.name]
    assert [each.body for each in clone.comments() if each.reply_to] == [f"Reason {n}." for n in range(7)]
    shown = clone.run("show", "pay.py").stdout
    assert shown.index("backoff = retries") < shown.index("Why three lines?") < shown.index("pay_40")
    assert "\x1b" not in shown
    assert "Nothing to submit" in clone.submit().stdout


def test_replies_join_their_thread_and_leave_it_as_it_was(forge, clone):
    forge.add_thread("author", "Is ten enough?", "pay.py", 10)
    forge.add_thread("author", "Settled.", "pay.py", 11, resolved=True)
    forge.add_thread("author", "On old code.", "pay.py", 12, outdated=True)
    clone.plan("--pr", 7)
    for each in clone.comments():
        clone.reply(each.id, f"Re: {each.body}")
        clone.reply(each.id, f"More on: {each.body}")
    assert "in reply to author" in clone.submit("--dry-run", env=dict.fromkeys(forge.variables)).stdout
    assert "in reply to author" in clone.submit().stdout
    for thread in forge.threads:
        asked, answer = thread.notes
        assert (answer.author, answer.body.endswith(f"Re: {asked.body}\n\nMore on: {asked.body}")) == (ME, True)
    assert [thread.resolved for thread in forge.threads] == [False, True, False]
    clone.plan("--pr", 7)
    assert len(clone.comments()) == 9


def test_a_reply_to_a_thread_that_was_deleted_goes_into_the_body(forge, clone):
    forge.add_thread("author", "Is ten enough?", "pay.py", 10)
    clone.plan("--pr", 7)
    clone.reply("c1", "It is.")
    forge.threads.clear()
    clone.submit()
    assert "In reply, on [`pay.py:10`]" in forge.summaries()[0]


def test_an_answer_to_a_posted_comment_comes_back_under_it(forge, me):
    id = me.comment("Which limit?", "pay.py", 10)
    me.submit()
    forge.add_note(thread_with(forge, "Which limit?"), "author", "The daily one.")
    push(forge, {"more.py": "import re\n"})
    me.plan("--pr", 7)
    assert [(each.body, each.author, each.reply_to) for each in me.comments()] == [
        ("Which limit?", None, None),
        ("The daily one.", "author", id),
    ]
    me.reply(id, "Thanks.")
    me.submit()
    assert (len(thread_with(forge, "Which limit?").notes), times_posted(forge, "Which limit?")) == (3, 1)


def test_a_thread_that_is_resolved_here_stays_so_until_there_is_news_of_it(forge, me):
    def state():
        me.plan("--pr", 7)
        return me.comments()[0].state

    id = me.comment("Which limit?", "pay.py", 10)
    me.submit()
    thread = thread_with(forge, "Which limit?")
    assert "`differential submit` will do the same" in me.run("comment", "--resolve", id).stdout
    assert (state(), thread.resolved) == ("resolved", False)
    forge.add_note(thread, "author", "The daily one.")
    assert state() == "open"
    thread.resolved = True
    assert state() == "resolved"
    me.run("comment", "--reopen", id)
    assert state() == "open"


@pytest.mark.parametrize("fault", ["no token", "bad token", "down", "silent", "nonsense"])
def test_a_fault_costs_one_warning_and_the_earlier_copy_stays(forge, clone, monkeypatch, fault):
    forge.add_thread("author", "Is ten enough?", "pay.py", 10)
    clone.plan("--pr", 7)
    ended = threading.Event()
    if fault == "silent":
        monkeypatch.setattr(requests, "OVERVIEW_SECONDS", 0.2)
    answers = {"bad token": (401, {}), "down": "fail", "nonsense": (200, [1])}
    forge.interfere = lambda request: ended.wait() and "lose" if fault == "silent" else answers[fault]
    forge.requests.clear()
    done = clone.run("plan", "--pr", 7, env=dict.fromkeys(forge.variables) if fault == "no token" else None)
    ended.set()
    assert (done.returncode, done.stderr.count("\n"), "comments were not fetched" in done.stderr) == (0, 1, True)
    assert len(forge.requests) <= 1, "after the first that fails, nothing is asked"
    assert [each.body for each in clone.comments()] == ["Is ten enough?"]


@only_github
def test_a_comment_from_an_account_that_is_gone(forge, clone):
    forge.add_thread(None, "Still true.", "pay.py", 10)
    clone.plan("--pr", 7)
    assert [each.author for each in clone.comments()] == ["ghost"]


def test_an_answer_that_quotes_the_reviewer_is_not_taken_for_theirs(forge, me):
    me.reply(me.comment("Which limit?", "pay.py", 10), "And why?")
    me.submit()
    forge.add_note(thread_with(forge, "Which limit?"), "author", "> And why?\n\nIt is the law.")
    me.plan("--pr", 7)
    assert [each.author for each in me.comments()] == [None, None, "author"]
