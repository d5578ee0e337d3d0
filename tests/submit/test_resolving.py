"""`submit` resolves what the reviewer resolved, and posts nothing of an agent's."""

from itertools import count

import pytest

from differential.errors import DifferentialError
from differential.events import Events
from differential.git.repository import Repository
from differential.review.submit.submitter import open_submitter
from tests.submit.support import times_posted
from tests.submit.test_retry import break_at


@pytest.fixture
def threads(forge, clone):
    """They are c1, c2 and c3."""
    made = [forge.add_thread("author", f"Question {line}.", "pay.py", line) for line in (10, 11, 12)]
    clone.plan("--pr", 7)
    return lambda: [thread.resolved for thread in made]


def test_only_the_reviewers_resolutions_reach_the_forge(forge, clone, threads):
    clone.resolve("c1")
    clone.run("comment", "--resolve", "c2", "--author", "bot")
    for env in (None, dict.fromkeys(forge.variables)):
        preview = clone.submit("--dry-run", env=env)
        assert "Resolve 1 thread\n    c1  pay.py:10\n" in preview.stdout
        assert "c2 was resolved by bot, not by you, so it stays open" in preview.stderr
    assert forge.writes() == []
    assert "\nResolved 1 thread: " in clone.submit().stdout
    assert (threads(), len(forge.writes())) == ([True, False, False], 1), "no empty review is posted"
    assert "Nothing to submit" in clone.submit().stdout
    clone.resolve("c2")  # The reviewer agrees.
    clone.submit()
    assert threads() == [True, True, False]


def test_a_thread_is_reopened_too_but_not_for_an_agent(forge, clone, threads):
    for thread in forge.threads:
        thread.resolved = True
    clone.plan("--pr", 7)
    clone.run("comment", "--reopen", "c1")
    clone.run("comment", "--reopen", "c2", "--author", "bot")
    clone.reply("c1", "Not yet.")
    assert "Posted 1 comment, and reopened 1 thread: " in clone.submit().stdout
    assert threads() == [False, True, True]


def test_a_reply_that_came_meanwhile_keeps_the_thread_open(forge, clone, threads):
    clone.resolve("c1")
    forge.add_note(forge.threads[0], "author", "Wait, there is more.")
    done = clone.submit()
    assert ("c1 has a reply that you have not read" in done.stderr, threads()) == (True, [False] * 3)


def test_a_thread_that_the_reviewer_may_not_resolve_holds_up_no_other(forge, clone, threads):
    forge.threads[0].locked = True
    clone.resolve("c1")
    clone.resolve("c2")
    done = clone.submit("-m", "Fine.", code={"github": 0, "gitlab": 1}[forge.name])  # Only GitHub tells beforehand.
    said = {"github": "does not let you resolve c1", "gitlab": "The review is posted, but GitLab still has c1 as"}
    assert said[forge.name] in done.stderr
    assert (threads(), times_posted(forge, "Fine.")) == ([False, True, False], 1)


@pytest.mark.parametrize(("fault", "then"), [("fail", "fail"), ("lose", None), ("lose", "fail")])
def test_whichever_write_breaks_a_retry_finishes_the_job(forge, clone, threads, fault, then):
    for number in count():
        for thread in forge.threads:
            thread.resolved = False
        forge.interfere = lambda request: None
        clone.submit()  # It learns that they are open again.
        clone.reply("c1", f"Answer {number}.")
        clone.resolve("c1")
        clone.resolve("c3")
        was_reached = break_at(forge, number, fault, then)
        first = clone.run("submit", "--yes")
        if not was_reached():
            break
        forge.interfere = lambda request: None
        if first.returncode:
            clone.submit()
        assert (threads(), times_posted(forge, f"Answer {number}."), number) == ([True, False, True], 1, number)
    assert number >= 4


def test_nothing_of_another_author_is_posted(forge, me):
    mine = me.comment("Which limit?", "pay.py", 10)
    me.run("comment", "--reply", mine, "-m", "The bot's answer.", "--author", "bot")
    me.run("comment", "pay.py:11", "-m", "The bot's own remark.", "--author", "bot")
    me.reply("c3", "Thanks, bot.")
    assert "Not posted, as another author began the thread here: c4." in me.submit().stderr
    assert [times_posted(forge, words) for words in ("Which limit?", "bot")] == [1, 0]
    me.plan("--pr", 7)
    assert [(each.author, each.posted) for each in me.comments()] == [
        (None, True),
        ("bot", False),
        ("bot", False),
        (None, False),
    ]


def test_a_front_end_gets_values_and_posts_only_what_it_previewed(forge, clone, threads):
    clone.comment("Why?", "added.py", 2)
    submitter = open_submitter(Repository.open(clone.path), clone.session.review, None, Events(), dry_run=False)
    preview = submitter.preview("Almost.", "approve", Events())
    assert [tuple(each) for each in preview.sections] == [("c4  added.py:2", "Why?"), ("The review's body", "Almost.")]
    assert preview.title.startswith("Approve ") and preview.warnings[0].startswith("Not all of the plan is marked")
    clone.resolve("c1")
    with pytest.raises(DifferentialError, match="changed since the preview"):
        submitter.post(preview, Events())
    posted = submitter.post(submitter.preview("Almost.", "approve", Events()), Events())
    assert posted == ("Posted 1 comment, the summary and your approval, and resolved 1 thread", forge.page, [])
