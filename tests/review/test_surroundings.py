"""A line is seen only where it was marked, and whatever changes or leaves after a mark is reported."""

import itertools

import pytest

from tests.review.support import function, left
from tests.review.test_exemplars import SOURCE, sweep

STEPS = [f"step_{number}(order)" for number in range(12)]
LOCK = 'version = 1\n\n[[package]]\nname = "urllib3"\nversion = "{}"\n'


def refund(check_at=None, steps=STEPS, top="import os\n"):
    lines = steps if check_at is None else [*steps[:check_at], "require_admin(user)", *steps[check_at:]]
    return {"pay.py": top + function("refund", *lines)}


def mark_all(repo, *arguments):
    repo.plan(*arguments)
    repo.mark("--all")


def push_rebased(repo, base, head):
    repo.git("checkout", "-q", "main")
    repo.commit(base, "Meanwhile")
    repo.git("checkout", "-qB", "topic")
    repo.commit(head)


def test_a_check_that_moves_during_a_rebase_is_read_again(repo):
    mark_all(repo.change(refund(), refund(4)))
    push_rebased(repo, refund(top="import sys\n"), refund(9, top="import sys\n"))
    plan = repo.plan()
    assert (left(plan), [each["new_lines"] for each in plan["withdrawn"]]) == (
        [("pay.py", 12)],
        [["    require_admin(user)"]],
    )


@pytest.mark.parametrize(("at", "is_read"), [(0, False), (3, True), (6, True), (11, False)])
def test_a_mark_lapses_when_a_rebase_changes_its_context(repo, at, is_read):
    mark_all(repo.change(refund(), refund(4)))
    steps = [*STEPS[:at], "pay_out(order)", *STEPS[at + 1 :]]
    push_rebased(repo, refund(steps=steps), refund(4, steps))
    assert bool(left(repo.plan())) == is_read
    assert ("the code around this has changed" in repo.run("show").stdout) == is_read


def stack(repo):
    """The second commit edits the next line, and the third rewrites a line of the first."""
    steps, commits = list(STEPS), []
    repo.commit(refund())
    repo.git("checkout", "-qb", "topic")
    for at, line in [(5, "first()\n    draft()"), (6, "second()"), (5, "first()\n    final(order, 2)")]:
        steps[at] = line
        commits.append(repo.commit(refund(steps=steps) | {f"note{len(commits)}.txt": f"{line}\n"}, line))
    return commits


@pytest.mark.parametrize("order", [*itertools.permutations(range(3))][1::2])
def test_marks_on_the_commits_of_a_stack_add_up(repo, order):
    commits = stack(repo)
    for number in order:
        assert left(repo.plan())
        mark_all(repo, f"{commits[number]}^!")
    plan = repo.plan()
    assert (left(plan), plan["withdrawn"]) == ([], [])
    assert left(repo.plan(f"{commits[0]}^!")) == []


def test_a_marked_commit_that_is_dropped_from_a_stack_is_withdrawn(repo):
    for commit in stack(repo):
        mark_all(repo, f"{commit}^!")
    repo.git("reset", "-q", "--hard", "HEAD~")
    plan = repo.plan()
    assert "note2.txt" in {each["path"] for each in plan["withdrawn"]}
    assert left(plan) == [("pay.py", 9)], "the line that it replaced is back"


@pytest.mark.parametrize(
    ("before", "marked", "later"),
    [
        ({"uv.lock": LOCK.format("2.0.1")}, {"uv.lock": LOCK.format("2.0.7")}, {"uv.lock": LOCK.format("2.0.1")}),
        ({"uv.lock": LOCK.format("2.0.1")}, {"uv.lock": LOCK.format("2.0.7")}, {"uv.lock": LOCK.format("1.9.0")}),
        ({"logo.png": b"\0one"}, {"logo.png": b"\0two"}, {"logo.png": b"\0one"}),
        ({"logo.png": b"\0one"}, {"logo.png": b"\0two"}, {"logo.png": b"\0three"}),
        ({"logo.png": b"\0one"}, {"logo.png": None}, {"logo.png": b"\0one"}),
        ({}, {"empty": ""}, {"empty": None}),
        ({"a.txt": "a\n"}, {"a.txt": None, "b.txt": "a\n"}, {"b.txt": None, "a.txt": "a\n"}),
        ({}, {"a.txt": "a\n"}, {"a.txt": b"\0"}),
    ],
    ids=["lock left", "lock changed", "binary left", "binary changed", "binary back", "empty", "rename", "now binary"],
)
def test_all_is_not_seen_once_something_changes_or_leaves(repo, before, marked, later):
    mark_all(repo.change(before | refund(), marked | refund(4)))
    assert "Nothing is left to read" in repo.run("plan").stdout
    repo.commit(later)
    said, plan = repo.run("plan").stdout, repo.plan()
    assert "Nothing is left to read" not in said and "All seen" not in said
    assert left(plan) or f"in {next(iter(later))}." in said or f"generated: {next(iter(later))}." in said
    repo.mark("--all")
    assert "Nothing is left to read" in repo.run("plan").stdout


def test_a_mode_that_is_taken_back_is_withdrawn_but_not_one_that_is_merged(repo):
    repo.change({"run.sh": "ls\n", "go.sh": "go\n"} | refund(), refund(4))
    repo.git("config", "core.fileMode", "false")

    def commit_modes(sign, *paths):
        repo.git("update-index", f"--chmod={sign}x", *paths)
        repo.git("commit", "-qm", f"Modes {sign}")

    commit_modes("+", "run.sh", "go.sh")
    mark_all(repo, "main...topic")
    commit_modes("-", "run.sh")
    repo.git("checkout", "-q", "main")
    commit_modes("+", "go.sh")
    repo.git("rebase", "-q", "main", "topic")
    [gone] = repo.plan("main...topic")["withdrawn"]
    assert (gone["path"], "755" in gone["note"] or "executable" in gone["note"]) == ("run.sh", True)


def test_an_exemplar_takes_its_repeats_along_both_ways(repo):
    sweep(repo, SOURCE)
    [exemplar] = [hunk["id"] for hunk in repo.plan()["hunks"] if hunk["action"] == "read"]
    assert "Marked with it: 5 repeats" in repo.mark(exemplar)
    assert all(hunk["seen"] for hunk in repo.plan()["hunks"])
    repo.mark("--undo", exemplar)
    assert not any(hunk["seen"] for hunk in repo.plan()["hunks"])


def test_a_file_that_leaves_a_narrowed_plan_is_withdrawn(change):
    mark_all(change)
    change.git("checkout", "main", "--", "api/auth.py")
    assert [each["path"] for each in change.plan("--path", "api")["withdrawn"]] == ["api/auth.py"]


def test_a_change_that_is_taken_back_whole_is_withdrawn(change):
    mark_all(change)
    change.git("revert", "--no-edit", "HEAD")
    assert all("Withdrawn" in change.run(command).stdout for command in ("plan", "show"))
    change.mark("--all")
    assert "Withdrawn" not in change.run("plan").stdout


TEXT = "".join(f"{step}\n" for step in STEPS)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize(
    "commits",
    [
        ({"a.txt": None, "b.txt": TEXT}, {"b.txt": TEXT + "more\n"}),
        ({"a.txt": TEXT + "more\n"}, {"a.txt": None, "b.txt": TEXT + "more\n"}),
        ({"new.txt": ""}, {"new.txt": "filled\n"}),
        ({"new.txt": "brief\n"}, {"new.txt": None}),
        ({"new.png": b"\0one"}, {"new.png": None}),
        ({"new.png": b"\0one"}, {"new.png": b"\0two"}),
        ({"a.txt": TEXT + "more\n"}, {"a.txt": None}),
    ],
    ids=["rename, edit", "edit, rename", "filled", "gone", "binary gone", "binary", "edit, delete"],
)
def test_marks_on_files_that_come_and_go_in_a_stack_add_up(repo, commits, order):
    repo.change({"a.txt": TEXT}, {})
    ids = [repo.commit(files, f"Step {number}") for number, files in enumerate(commits)]
    for number in order:
        mark_all(repo, f"{ids[number]}^!")
    plan = repo.plan()
    assert (left(plan), plan["withdrawn"]) == ([], [])


def test_a_binary_file_is_read_again_if_the_commit_that_replaced_it_is_dropped(repo):
    repo.change({"a.txt": TEXT}, {})
    for commit in [repo.commit({"logo.png": data}, str(len(data))) for data in (b"\0one", b"\0three")]:
        mark_all(repo, f"{commit}^!")
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert left(repo.plan()) == [("logo.png", 0)]
    repo.mark("--all")
    assert left(repo.plan()) == []


@pytest.mark.parametrize(("at", "is_read"), [(0, False), (2, True), (7, True), (9, False)])
def test_a_marked_removal_lapses_when_a_rebase_changes_its_context(repo, at, is_read):
    mark_all(repo.change(refund(5), refund()))
    steps = [*STEPS[:at], "pay_out(order)", *STEPS[at + 1 :]]
    push_rebased(repo, refund(5, steps), refund(None, steps))
    assert bool(left(repo.plan())) == is_read


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_marks_on_a_file_that_is_renamed_twice_add_up(repo, order):
    repo.change({"a.txt": TEXT}, {})
    commits = [{"a.txt": None, "b.txt": TEXT}, {"b.txt": TEXT + "more\n"}, {"b.txt": None, "c.txt": TEXT + "more\n"}]
    ids = [repo.commit(files, f"Step {number}") for number, files in enumerate(commits)]
    for number in order:
        mark_all(repo, f"{ids[number]}^!")
    plan = repo.plan()
    assert (left(plan), plan["withdrawn"]) == ([], [])


def test_a_removal_is_read_again_if_the_commit_that_undid_it_is_dropped(repo):
    repo.change(refund(4), {"a.txt": TEXT})
    for commit in (repo.commit(refund(), "Remove"), repo.commit(refund(4), "Restore")):
        mark_all(repo, f"{commit}^!")
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert left(repo.plan()) == [("a.txt", 1), ("pay.py", 6)]


def test_a_binary_file_is_read_again_if_it_now_replaces_another_version(repo):
    mark_all(repo.change({"logo.png": b"\0one"}, {"logo.png": b"\0mine"}))
    push_rebased(repo, {"logo.png": b"\0theirs"}, {"logo.png": b"\0mine"})
    assert left(repo.plan()) == [("logo.png", 0)]


@pytest.mark.parametrize(
    ("marked", "later", "words"),
    [("100644", "120000", "a plain file"), ("100755", "100644", "executable"), ("100644", "100755", "a plain file")],
)
def test_a_new_file_that_gets_another_mode_says_so(repo, marked, later, words):
    repo.change({"a.txt": TEXT}, {"run": "../secret"})
    blob = repo.git("rev-parse", "HEAD:run")
    for mode in (marked, later, marked):
        repo.git("update-index", "--cacheinfo", f"{mode},{blob},run")
        repo.git("commit", "-q", "--amend", "--no-edit")
        assert left(repo.plan("main...topic")) == [("run", 1)]
        assert (f"was {words} when you saw it" in repo.run("show").stdout) == (mode == later)
        repo.mark("--all")


@pytest.mark.parametrize(("marked", "later"), [("", None), (None, "")])
def test_a_file_that_is_emptied_is_not_one_that_is_deleted(repo, marked, later):
    mark_all(repo.change({"pay/__init__.py": "import os\n"}, {"pay/__init__.py": marked}))
    repo.amend({"pay/__init__.py": later})
    assert left(repo.plan()) == [("pay/__init__.py", 0)]
