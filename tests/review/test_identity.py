"""Which plans are one review."""

import json

import pytest

from tests.review.support import function, left

OTHER_EDIT = {"pay.py": function("charge", "limit = 77", "return limit")}


def bodies(repo, *arguments):
    repo.plan(*arguments)
    return [each["body"] for each in json.loads(repo.run("comments", "--format", "json").stdout)]


@pytest.fixture
def reviewed(change):
    change.plan()
    change.run("comment", "pay.py:2", "-m", "Why?")
    change.mark("--all")
    return change


@pytest.mark.parametrize(
    "commands",
    [
        "checkout main; merge topic; branch -d topic; checkout -b topic",
        "checkout main; merge --squash topic; commit -m Squashed; checkout -B topic",
        "checkout main; branch -D topic; checkout -b topic",
    ],
    ids=["merged", "squashed", "abandoned"],
)
def test_a_new_branch_with_an_old_name_is_a_new_review(reviewed, commands):
    for command in commands.split(";"):
        reviewed.git(*command.split())
    reviewed.commit(OTHER_EDIT, "Other work")
    assert (bodies(reviewed), reviewed.plan()["withdrawn"]) == ([], [])
    assert "--take-from topic" in reviewed.run("comments").stderr, "the old comment is not lost"


@pytest.mark.parametrize(
    "commands",
    [
        "commit --amend -m Reworded",
        "reset --soft main; commit -m Squashed",
        "branch -m renamed",
        "checkout --detach; branch -D topic; checkout -b topic",
    ],
)
def test_a_branch_stays_one_review(reviewed, commands):
    for command in commands.split(";"):
        reviewed.git(*command.split())
    reviewed.git("checkout", "main", "--", "api/log.py")
    reviewed.commit(message="Take one back")
    assert bodies(reviewed) == ["Why?"]
    assert [each["path"] for each in reviewed.plan()["withdrawn"]] == ["api/log.py"]


def test_a_branch_that_is_reset_after_a_squash_is_a_new_review_though_its_files_have_moved_on(reviewed):
    for command in ("checkout main", "merge --squash topic", "commit -m Squashed"):
        reviewed.git(*command.split())
    reviewed.commit({"pay.py": function("charge", "limit = 26", "return limit")}, "Later")
    reviewed.git("checkout", "topic")
    reviewed.git("reset", "--hard", "main")
    reviewed.commit(OTHER_EDIT, "Other work")
    assert bodies(reviewed) == []


def test_a_branch_on_top_of_another_has_its_own_comments_and_the_other_s_marks(reviewed):
    reviewed.git("checkout", "-qb", "next")
    reviewed.commit({"more.py": "import os\n"}, "More")
    assert (bodies(reviewed), left(reviewed.plan())) == ([], [("more.py", 1)])
    assert bodies(reviewed, "main...topic") == ["Why?"]


def test_work_that_was_marked_and_then_committed_is_not_withdrawn_by_later_commits(repo):
    repo.commit({"pay.py": function("charge", "limit = 10", "return limit")})
    repo.write({"pay.py": function("charge", "limit = 25", "return limit")})
    repo.plan("--uncommitted")
    repo.mark("--all")
    repo.commit()
    repo.commit(OTHER_EDIT)
    repo.write({"new.py": "import os\n"})
    assert repo.plan("--uncommitted")["withdrawn"] == []


def test_another_patch_with_the_same_file_name_is_a_new_review(change, tmp_path):
    def bodies_in_patch(*paths):
        change.git("diff", f"--output={tmp_path / 'fix.patch'}", "main", "topic", "--", *paths)
        return bodies(change, "--patch", tmp_path / "fix.patch", "main")

    bodies_in_patch("pay.py")
    change.add_comment("Why?", "pay.py", 2)
    assert (bodies_in_patch("pay.py", "api/log.py"), bodies_in_patch("api/auth.py")) == (["Why?"], [])
