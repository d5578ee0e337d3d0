import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from differential.errors import DifferentialError, UsageError
from differential.git.ranges import resolve
from tests.git.reading import edits, opened, read
from tests.support import Repo, run


@pytest.fixture
def forked(repo):
    """main and topic have each gained a file since they forked, and topic has uncommitted work."""
    repo.commit({"start": "0\n"}, "Start")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit({"ours": "1\n"}, "Add ours")
    repo.git("checkout", "-q", "main")
    repo.commit({"theirs": "2\n"}, "Add theirs")
    repo.git("checkout", "-q", "topic")
    repo.write({"staged": "3\n"})
    repo.git("add", "staged")
    repo.write({"untracked": "4\n", "start": "5\n"})
    return repo


@pytest.mark.parametrize(
    ("revisions", "paths", "target", "description"),
    [
        ([], "ours staged start untracked", "main", "main...work tree"),
        (["main"], "ours staged start untracked", "main", "main...work tree"),
        (["HEAD"], "staged start untracked", "topic", "HEAD...work tree"),
        (["main..topic"], "ours theirs", "main", "main..topic"),
        (["main", "topic"], "ours theirs", "main", "main..topic"),
        (["main.."], "ours theirs", "main", "main..HEAD"),
        (["main...topic"], "ours", "main", "main...topic"),
        (["...main"], "theirs", "topic", "HEAD...main"),
        (["topic^!"], "ours", "topic~", "topic^!"),
        ([":/Add theirs^!"], "theirs", "main~", ":/Add theirs^!"),
    ],
)
def test_each_form_of_range(forked, revisions, paths, target, description):
    change = read(forked, *revisions)
    assert list(edits(change)) == paths.split()
    assert change.comparison.target == forked.git("rev-parse", target)
    assert change.comparison.description == description


def test_staged_and_uncommitted(forked):
    assert list(edits(read(forked, staged=True))) == ["staged"]
    assert list(edits(read(forked, uncommitted=True))) == ["staged", "start", "untracked"]


def test_a_root_commit_is_compared_with_nothing(forked):
    change = read(forked, "main~^!")
    assert (change.comparison.base, change.comparison.target) == (None, None)
    assert edits(change) == {"start": [(b"", b"0\n")]}


def test_a_merge_is_compared_with_its_first_parent(forked):
    forked.commit()
    forked.git("merge", "-q", "--no-edit", "main")
    assert list(edits(read(forked, "HEAD^!"))) == ["theirs"]


def test_a_side_may_be_a_tag_or_a_tree(forked):
    forked.git("tag", "-a", "-m", "One", "v1", "main~")
    assert read(forked, "v1..topic").comparison.base == forked.git("rev-parse", "main~")
    change = read(forked, "v1^{tree}..topic")
    assert (list(edits(change)), change.history.commits) == (["ours"], ())


def test_subjects_are_the_branch_s_own_oldest_first(forked):
    forked.commit(message="Add the rest\n\nA body.")
    assert [commit.subject for commit in read(forked).history.commits] == ["Add ours", "Add the rest"]
    assert read(forked, uncommitted=True).history.commits == ()


def test_work_before_the_first_commit(repo):
    repo.write({"a": "1\n", "b": "2\n"})
    assert list(edits(read(repo, uncommitted=True))) == ["a", "b"]
    repo.git("add", "a")
    assert list(edits(read(repo, staged=True))) == ["a"]
    with pytest.raises(UsageError, match="no commit"):
        read(repo)


@pytest.mark.parametrize(
    ("refs", "chosen"),
    [
        (["heads/master"], "master"),
        (["heads/main", "heads/master"], "main"),
        (["heads/main", "remotes/origin/master"], "origin/master"),
        (["remotes/origin/main", "remotes/upstream/main"], "upstream/main"),
        (["remotes/work/trunk"], "work/trunk"),
        ([], "topic"),
    ],
)
def test_the_default_branch(repo, refs, chosen):
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit()
    for ref in refs:
        repo.git("update-ref", f"refs/{ref}", "HEAD")
    assert read(repo).comparison.description == f"{chosen}...work tree"


def test_a_remote_s_head_beats_the_usual_names(forked):
    for name in ("main", "next"):
        forked.git("update-ref", f"refs/remotes/origin/{name}", "main")
    forked.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next")
    assert read(forked).comparison.description == "origin/next...work tree"


def test_an_unknown_default_branch_is_not_guessed(forked):
    forked.git("branch", "-m", "main", "release")
    with pytest.raises(UsageError, match="which branch is the default"):
        read(forked)
    forked.git("config", "init.defaultBranch", "release")
    assert read(forked).comparison.description == "release...work tree"


@pytest.mark.parametrize(
    ("revisions", "message", "hint"),
    [
        (["mian"], "No revision named 'mian'", "Did you mean main?"),
        (["main...nowhere"], "No revision named 'nowhere'", "git branch"),
        (["start"], "No revision named 'start'", "--path start"),
        (["--output=x..main"], "No revision named '--output=x'", "git branch"),
        (["^main", "topic"], "No revision named '^main'", "main"),
        (["main..topic", "src"], "is not a range", "--path"),
        (["a", "b", "c"], "is not a range", "A...B"),
    ],
)
def test_a_bad_range_names_the_cause_and_the_next_step(forked, revisions, message, hint):
    with pytest.raises(UsageError) as raised:
        read(forked, *revisions)
    assert message in raised.value.message
    assert hint in raised.value.hint


def test_a_range_excludes_the_flags(forked):
    with pytest.raises(UsageError, match="cannot be combined"):
        read(forked, "main", staged=True)


def test_unrelated_histories_have_no_fallback(forked):
    forked.git("checkout", "-q", "--orphan", "other")
    forked.commit()
    with pytest.raises(DifferentialError, match="no merge base") as raised:
        read(forked, "main...other")
    assert "main..other" in raised.value.hint


def test_conflicts_stop_uncommitted_work_but_not_a_range(repo):
    repo.change({"a": "0\n"}, {"a": "1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"a": "2\n"})
    assert opened(repo).attempt("merge", "topic") is None
    for state in ({}, {"staged": True}, {"uncommitted": True}):
        with pytest.raises(DifferentialError, match="conflicts, as in a"):
            read(repo, **state)
    assert edits(read(repo, "main...topic")) == {"a": [(b"0\n", b"1\n")]}


def test_outside_a_repository_there_are_two_lines_and_no_traceback(tmp_path):
    done = run("plan", cwd=tmp_path, env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    cause, next_step = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert "not in a git repository" in cause
    assert "-C" in next_step


def test_a_missing_folder_and_a_missing_git(repo, monkeypatch):
    with pytest.raises(UsageError, match="no folder"):
        opened(repo.path / "nowhere")
    monkeypatch.setenv("PATH", str(repo.path))
    with pytest.raises(DifferentialError, match="Cannot run git"):
        opened(repo)


def test_a_folder_with_a_line_break_in_its_name(tmp_path):
    try:
        repo = Repo.create(tmp_path / "two\nlines")
    except OSError:
        pytest.skip("this file system has no such names")
    assert list(edits(read(repo.change({}, {"a": "1\n"})))) == ["a"]


PIECES = [
    "main",
    "topic",
    "HEAD",
    ".",
    "..",
    "^",
    "!",
    "^!",
    "~",
    "@",
    "{",
    "}",
    ":",
    "/",
    "-",
    " ",
    "\n",
    "\0",
    "\udce9",
    "\ud800",
]
RANGES = st.lists(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=5).map("".join), min_size=1, max_size=2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(RANGES)
def test_any_range_gives_objects_or_an_error_for_people(forked, revisions):
    try:
        comparison = resolve(opened(forked), revisions)
    except DifferentialError as error:
        assert error.hint
    else:
        for side in filter(None, (comparison.base, comparison.head)):
            assert forked.git("cat-file", "-t", side) in ("commit", "tree")


@pytest.mark.parametrize("marker", [".jj", ".hg", ".svn"])
def test_another_systems_checkout_is_not_mistaken_for_the_one_around_it(forked, marker):
    forked.write({f"work/a/{marker}/repo": "", "work/a/src/start": "6\n", f"{marker}/repo": ""})
    inside = forked.path / "work/a/src"
    for revisions in ([], ["main"], ["main..."], ["main...HEAD"], ["@~", "topic"], ["HEAD^!"]):
        with pytest.raises(UsageError, match="checkout that git cannot see"):
            read(inside, *revisions)
    with pytest.raises(UsageError, match="checkout that git cannot see"):
        read(inside, staged=True)
    assert list(edits(read(inside, "main...topic"))) == list(edits(read(inside, "topic^!"))) == ["ours"]
    assert "ours" in edits(read(forked.path / "work"))  # One that shares its top with git's is the same checkout.


def test_work_that_is_being_merged_in_is_not_the_branchs(forked):
    forked.commit(message="More")
    forked.git("merge", "-q", "--no-commit", "main")
    during = read(forked)
    assert during.comparison.description == "unfinished merge: main...work tree"
    assert list(edits(read(forked, staged=True))) == ["theirs"]
    forked.commit()
    after = read(forked)
    assert (edits(during), during.history.commits) == (edits(after), after.history.commits)
    assert "theirs" not in edits(during)


def test_a_squash_merge_is_named_and_its_work_becomes_the_branchs(forked):
    forked.commit(message="More")
    forked.git("merge", "-q", "--squash", "main")
    during = read(forked)
    forked.commit()
    assert during.comparison.description == "unfinished squash merge: main...work tree"
    assert (edits(during), read(forked).comparison.description) == (edits(read(forked)), "main...work tree")


def test_a_branch_that_is_being_merged_into_the_target_has_its_commits(forked):
    forked.commit(message="More")
    forked.git("checkout", "-q", "main")
    forked.git("merge", "-q", "--no-commit", "topic")
    assert [commit.subject for commit in read(forked).history.commits] == ["Add ours", "More"]


@pytest.mark.parametrize(
    ("command", "operation"),
    [
        ("rebase --merge main", "rebase"),
        ("rebase --apply main", "rebase"),
        ("cherry-pick main", "cherry-pick"),
        ("cherry-pick main main~", "cherry-pick or revert"),
        ("revert main", "revert"),
        ("am .git/main.patch", "git am"),
        ("bisect start", "bisect"),
    ],
)
def test_the_plan_says_that_an_operation_is_unfinished(forked, command, operation):
    forked.commit()
    forked.git("checkout", "-q", "main")
    forked.commit({"start": "in conflict\n"})
    forked.write({".git/main.patch": forked.git("format-patch", "--stdout", "-1") + "\n"})
    forked.git("checkout", "-q", "topic")
    subprocess.run(["git", *command.split()], cwd=forked.path, capture_output=True)
    forked.write({"start": "resolved\n"})
    forked.git("add", "start")
    assert "theirs" not in edits(read(forked))
    assert read(forked).comparison.description == f"unfinished {operation}: main...work tree"
    assert read(forked, "main...HEAD").comparison.description == f"unfinished {operation}: main...HEAD"
    assert read(forked, "main...topic").comparison.description == "main...topic"
