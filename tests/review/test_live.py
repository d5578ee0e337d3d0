"""An open review notices what other processes do."""

import io
import queue
import subprocess
from functools import partial
from pathlib import Path

import pytest
import watchfiles

from differential.cli.plan_options import ChangeOptions, GroupingOptions
from differential.config import Config, load_config
from differential.errors import UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions
from differential.review import live as watching
from differential.review.live import LiveReview
from differential.review.planning import PlanArguments
from differential.views.index import Index
from differential.views.overview import what_is_left
from tests.review.support import function
from tests.support import run

PATIENCE_SECONDS = 30
EDIT = {"pay.py": function("charge", "limit = 99", "return limit")}


class Watched(LiveReview):
    def __init__(self, folder, **arguments):
        repository = Repository.open(folder)
        plan = partial(
            PlanArguments(backend=BackendOptions("local"), **arguments).review, repository, load_config(None)
        )
        super().__init__(repository, plan(Events()), plan)
        self.told = queue.SimpleQueue()
        self.watch(lambda: self.told.put(self.session.review.state))

    def told_of(self, is_so):
        while not is_so(state := self.told.get(timeout=PATIENCE_SECONDS)):
            pass
        return state

    def names(self, *paths):
        return self.told_of(lambda state: state.stale == paths)


@pytest.fixture
def watched(change, monkeypatch):
    """Git is asked only when something prompts it."""
    monkeypatch.setattr(watching, "UNPROMPTED_SECONDS", 1000)
    opened = []

    def start(folder=change.path, **arguments):
        opened.append(Watched(folder, **arguments))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


def test_edits_are_named_until_they_are_undone_or_taken_in(change, watched):
    live = watched()
    plan, before = live.session.review.plan, (change.path / "pay.py").read_text()
    live.session.mark(plan.hunks)
    change.write(EDIT)
    state = live.names("pay.py")
    assert live.session.review.plan is plan
    assert what_is_left(Index(plan, state)) == "There is more to read: pay.py has changed since the plan was made."
    change.write({"pay.py": before})
    live.names()
    change.write({"new/deep/a.py": "a = 1\n"})
    live.names("new/deep/a.py")
    change.write({"new/deep/b.py": "b = 1\n", "api/log.py": None})
    live.names("api/log.py", "new/deep/a.py", "new/deep/b.py")
    review = live.take_in(Events()).review
    assert (review.state.stale, len(review.state.seen), len(review.plan.files)) == ((), 2, 5)
    change.write(EDIT)
    live.names("pay.py")


def test_ignored_files_cost_nothing_until_they_are_no_longer_ignored(change, watched, monkeypatch):
    change.commit({".gitignore": "build/\n", "build/x/out.txt": "1\n"})
    folders, watch = [], watchfiles.watch
    monkeypatch.setattr(watchfiles, "watch", lambda *paths, **how: folders.extend(paths) or watch(*paths, **how))
    live = watched()
    change.write({"build/x/out.txt": "2\n", **EDIT})
    live.names("pay.py")
    assert folders and not any("build" in str(each) or ".git" in str(each) for each in folders)
    change.write({".gitignore": ""})
    live.names(".gitignore", "build/x/out.txt", "pay.py")
    change.write({"build/x/more.txt": "1\n"})
    live.names(".gitignore", "build/x/more.txt", "build/x/out.txt", "pay.py")


@pytest.mark.parametrize("revisions", [["main...topic"], ["HEAD^!"]])
def test_a_plan_of_commits_follows_its_branch_and_not_the_work_tree(change, watched, revisions):
    change.git("pack-refs", "--all")
    live = watched(revisions=revisions)
    change.write({"api/log.py": "unsaved = 1\n", **EDIT})
    change.git("commit", "-qm", "More", "pay.py")
    live.names("pay.py")


def test_a_plan_of_the_index_follows_the_index(change, watched):
    change.write({"a.py": "a = 1\n"})
    change.git("add", "a.py")
    live = watched(staged=True)
    change.write({"a.py": "a = 2\n", **EDIT})
    change.git("add", "pay.py")
    live.names("pay.py")


def test_with_paths_a_new_file_under_them_counts_and_no_other(change, watched):
    live = watched(change.path / "api", paths=["."])
    change.write({**EDIT, "api/new.py": "a = 1\n"})
    live.names("api/new.py")
    assert [file.path for file in live.take_in(Events()).review.plan.files] == [
        "api/auth.py",
        "api/log.py",
        "api/new.py",
    ]


def edit_thrice(repo, live):
    """More often than git is asked at the start in any case."""
    for name in ("a.py", "b.py", "c.py"):
        repo.write({name: "a = 1\n"})
        live.told_of(lambda state, name=name: name in state.stale)


def test_where_nothing_can_be_watched_edits_are_found_anyway(change, watched, monkeypatch):
    def refuse(*paths, **how):
        raise OSError("OS file watch limit reached.")

    monkeypatch.setattr(watchfiles, "watch", refuse)
    edit_thrice(change, watched())


def test_where_edits_are_not_reported_they_are_found_anyway(change, watched, monkeypatch):
    watch = watchfiles.watch
    monkeypatch.setattr(watchfiles, "watch", lambda *paths, **how: (set() for _ in watch(*paths, **how)))
    monkeypatch.setattr(watching, "UNPROMPTED_SECONDS", 0.1)
    monkeypatch.setattr(watching, "UNPROMPTED_SHARE", 0.5)
    edit_thrice(change, watched())


def test_commands_and_two_open_reviews_agree(change, watched):
    one, other = watched(), watched()
    first, second, third = one.session.review.plan.hunks
    one.session.mark([first])
    run("mark", second.id, cwd=change.path)
    other.session.mark([third])
    for each in (one, other):
        each.told_of(lambda state: len(state.seen) == 3)
    run("mark", "--undo", first.id, cwd=change.path)
    one.session.unmark([third])
    run("comment", "pay.py:2", "-m", "Raised it.", "--author", "bot", cwd=change.path)
    for each in (one, other):
        state = each.told_of(lambda state: state.comments and state.seen == {second.id})
        assert [(comment.author, comment.body) for comment in state.comments] == [("bot", "Raised it.")]


def test_a_file_that_makes_a_plan_stale_may_have_any_name(change):
    change.plan()
    change.run("mark", "--all")
    change.write({"pay.py": "a = 1\n", "{id}.py": "b = 2\n"})
    assert "There is more to read: pay.py, {id}.py have" in change.run("show").stdout


def test_no_command_says_that_nothing_is_left_of_a_plan_that_is_stale(change):
    change.plan()
    change.write(EDIT)
    for words in (["mark", "--all"], ["show"]):
        said = change.run(*words).stdout
        assert ("Nothing is left" in said, "There is more to read: pay.py has" in said) == (False, True)


def test_an_approval_stands_only_for_the_version_that_was_approved(change, watched):
    live = watched()
    live.session.approve()
    assert live.told_of(lambda state: state.approved).uncollected
    run("comments", "--wait", cwd=change.path)
    live.told_of(lambda state: state.approved and not state.uncollected)
    change.write(EDIT)
    assert not live.names("pay.py").approved
    with pytest.raises(UsageError, match=r"pay\.py has changed"):
        live.session.approve()
    assert not live.take_in(Events()).review.state.approved


def test_a_plan_of_a_remote_branch_follows_that_and_not_its_local_twin(change):
    planned = change.git("rev-parse", "topic")
    change.git("update-ref", "refs/remotes/origin/topic", planned)
    change.plan("main...origin/topic")
    change.commit({"more.py": "import os\n"}, "More")
    assert "Nothing is left" in change.mark("--all")
    change.git("update-ref", "refs/remotes/origin/topic", "topic")
    change.git("reset", "-q", "--hard", planned)
    assert "more.py has changed" in change.mark("--all")


def test_a_patch_from_a_pipe_can_be_planned_again(change, monkeypatch):
    patch = subprocess.run(["git", "diff", "main"], cwd=change.path, capture_output=True, check=True).stdout
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(patch)))
    arguments = ChangeOptions(["main"], patch=Path("-")).arguments(GroupingOptions("local"), change.path)
    first, second = (
        each.review(Repository.open(change.path), Config(), Events()) for each in (arguments, arguments.again())
    )
    assert first.plan.files and second.plan.files == first.plan.files
