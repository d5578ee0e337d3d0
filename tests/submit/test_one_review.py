"""A branch and its request are one review."""

import pytest

from differential.review.comments import Draft
from tests.review.support import left
from tests.submit.support import push, times_posted


@pytest.fixture
def on_the_branch(forge, clone):
    clone.git("checkout", "-q", "topic")
    clone.plan()
    clone.comment("From the branch", "added.py", 2)
    clone.mark("--all")
    return clone


def test_comments_on_a_branch_are_posted_with_its_request_after_a_push(forge, on_the_branch):
    push(forge, {"added.py": None, "later.py": "import os\n"})
    assert "review --pr" in on_the_branch.submit("--pr", 7, code=1).stderr
    plan = on_the_branch.plan("--pr", 7)
    assert (left(plan), [each["path"] for each in plan["withdrawn"]]) == ([("later.py", 1)], ["added.py"])
    on_the_branch.submit()
    assert times_posted(forge, "From the branch") == 1


def test_comments_on_a_request_are_there_on_its_branch(forge, me):
    me.comment("From the request", "added.py", 2)
    me.git("checkout", "-q", "topic")
    me.plan()
    me.comment("From the branch", "added.py", 3)
    me.plan("--pr", 7)
    assert [each.body for each in me.comments()] == ["From the request", "From the branch"]


def test_a_session_that_is_open_while_its_review_is_joined_to_another_loses_nothing(forge, me):
    me.comment("From the request", "added.py", 2)
    me.git("checkout", "-qb", "mine", "main")
    me.commit({"other.py": "import os\n"}, "Other work")
    me.plan()
    me.comment("Before")
    session = me.session
    me.git("reset", "-q", "--hard", "origin/topic")
    me.git("cherry-pick", "mine@{1}")
    me.plan()
    assert [each.body for each in me.comments()] == ["Before", "From the request"]
    session.save(Draft(text="After"))
    session.resolve(session.review.state.comments[0], True)
    assert [each.body for each in me.comments()] == ["Before", "After", "From the request"]
