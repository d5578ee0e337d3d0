"""Marks follow content."""

import json

import pytest

from differential.cli.session import last_review
from differential.views.json import render_json
from tests.review.support import QuickRepo, function, left, seen_paths
from tests.support import run

EVERY_PATH = ["api/auth.py", "api/log.py", "pay.py"]


@pytest.mark.parametrize(
    ("target", "paths"),
    [
        ("--all", EVERY_PATH),
        (".", EVERY_PATH),
        ("h2", ["pay.py"]),
        ("c2", ["pay.py"]),
        ("pay.py", ["pay.py"]),
        ("./pay.py:2", ["pay.py"]),
        ("api/", EVERY_PATH[:2]),
        ("api\\log.py", ["api/log.py"]),
        ("au*.py", ["api/auth.py"]),
    ],
)
def test_what_can_be_marked(change, target, paths):
    assert seen_paths(change.plan()) == []
    change.mark(target)
    assert seen_paths(change.plan()) == paths


def test_a_group_is_the_one_that_was_shown_and_is_named_back(change):
    group = change.plan()["groups"][0]
    assert f"Marked g1 ({group['label']})" in change.mark("g1")
    assert {hunk["class_id"] for hunk in change.plan()["hunks"] if hunk["seen"]} == set(group["class_ids"])


def test_mark_says_what_it_marked_and_what_is_left(change):
    change.plan()
    said = change.mark("api")
    assert "Marked api: 2 hunks (4 lines), in 2 files." in said
    assert "Left to read: 2 of 6 lines" in said
    assert "Already marked: api/log.py." in change.mark("api/log.py")
    assert "Nothing is left" in change.mark("--all")


def test_paths_are_from_the_current_folder_or_the_top(change):
    change.plan()
    inside = QuickRepo(change.path / "api")
    inside.mark("log.py")
    inside.mark("pay.py")
    assert seen_paths(change.plan()) == ["api/log.py", "pay.py"]
    inside.mark(change.path / "api/auth.py")
    assert seen_paths(change.plan()) == EVERY_PATH


@pytest.mark.parametrize(
    ("target", "words"),
    [("g99", "no group g99"), ("h3", "h0 to h2"), ("auth.py", "api/auth.py?"), ("pay.py:40", "h2"), ("", "Nothing")],
)
def test_one_bad_target_marks_nothing(change, target, words):
    change.plan()
    done = change.run("mark", "pay.py", target)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert seen_paths(change.plan()) == []


def test_undo_takes_targets_or_steps_back(change):
    change.plan()
    for path in EVERY_PATH:
        change.mark(path)
    change.mark("--undo", "api/log.py")
    assert seen_paths(change.plan()) == ["api/auth.py", "pay.py"]
    change.mark("--undo")
    assert seen_paths(change.plan()) == ["api/auth.py"]
    change.mark("--all")
    change.mark("--undo")
    assert seen_paths(change.plan()) == ["api/auth.py"]
    change.mark("--undo", "--all")
    assert seen_paths(change.plan()) == []
    assert "No mark" in change.mark("--undo")


def test_later_commands_see_marks_without_a_new_plan(change):
    change.plan()
    change.mark("pay.py")
    assert seen_paths(json.loads(render_json((review := last_review(change.path)).plan, review.state))) == ["pay.py"]
    change.plan()
    change.mark("--undo", "pay.py")
    assert seen_paths(json.loads(render_json((review := last_review(change.path)).plan, review.state))) == []


def test_marks_survive_a_rebase_and_lapse_only_where_an_amend_edits(repo):
    before = function("charge", "start()", "limit = 10", "finish()")
    repo.change({"pay.py": before}, {"pay.py": before.replace("10", "25"), "new.py": "import os\n"})
    repo.plan()
    repo.mark("--all")
    repo.rebase_onto({"pay.py": f"import sys\n\n\n{before}# The end.\n"})
    assert left(repo.plan()) == []
    repo.amend({"new.py": "import os \n"})
    assert left(repo.plan()) == [("new.py", 1)]


def test_a_mark_lapses_in_another_function_or_file(repo):
    first, second = function("first", "one()", "two()"), function("second", "three()", "four()")
    checked = first.replace("one()", "one()\n    check()")
    repo.change({"a.py": first + second, "b.py": first}, {"a.py": checked + second})
    repo.plan()
    repo.mark("--all")
    repo.amend({"a.py": first + second.replace("three()", "three()\n    check()"), "b.py": checked})
    assert seen_paths(repo.plan()) == []


def test_a_mark_lapses_when_the_author_moves_a_statement_within_its_function(repo):
    steps = ["load()", "charge()", "save()"]
    repo.change({"a.py": function("pay", *steps)}, {"a.py": function("pay", "check_auth()", *steps)})
    repo.plan()
    repo.mark("--all")
    repo.amend({"a.py": function("pay", *steps[:2], "check_auth()", steps[2])})
    assert left(repo.plan()) == [("a.py", 4)]


@pytest.mark.parametrize("rebased", [False, True])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.lua", "function a()\n  one();\n  two();\nend\nfunction b()\n  three();\n  four();\nend\n"),
        ("a.py", "one();\ntwo();\nthree();\nfour();\n"),
        ("A.java", "class A {\nvoid f(int a) {\none();\ntwo();\n}\nvoid f(long a) {\nthree();\nfour();\n}\n}\n"),
    ],
    ids=["no grammar", "no function", "an overload"],
)
def test_a_mark_lapses_at_another_place_that_has_no_other_name(repo, path, text, rebased):
    text = "\n" * 4 + text
    repo.change({path: text}, {path: text.replace("one();", "one();\ncheck();")})
    repo.plan()
    repo.mark("--all")
    if rebased:
        text = "\n" + text
        repo.rebase_onto({path: text})
        assert left(repo.plan()) == []
    old = repo.git("rev-parse", "HEAD")
    repo.amend({path: text.replace("three();", "three();\ncheck();")})
    assert seen_paths(repo.plan()) == seen_paths(repo.plan("--since", old)) == []


def test_a_mark_stays_with_its_own_place_among_places_that_look_alike(repo):
    def settings(*changed):
        return {"a.conf": "".join(f"a\nb\nc\ndebug {'on' if n in changed else 'off'}\nd\ne\nf\n" for n in range(2))}

    repo.change(settings(), settings(1))
    repo.plan()
    repo.mark("--all")
    repo.amend(settings(0, 1))
    assert seen_flags(repo.plan()) == [False, True]
    repo.amend(settings(0))
    assert seen_flags(repo.plan()) == [False]


def with_calls(*places, eighth="step_8"):
    """One function, with the same line added after each of these steps."""
    text = function("run", *(f"step_{n}()" + "\n    retry()" * (n in places) for n in range(30)))
    return {"a.py": text.replace("step_8", eighth)}


def seen_flags(plan):
    return [hunk["seen"] for hunk in plan["hunks"]]


def test_identical_hunks_are_marked_one_by_one_and_a_further_one_is_new(repo):
    repo.change(with_calls(), with_calls(10, 20))
    repo.plan()
    repo.mark("h1")
    assert seen_flags(repo.plan()) == [False, True]
    repo.mark("h0")
    repo.amend(with_calls(2, 10, 20))
    assert seen_flags(repo.plan()) == [False, True, True]


def test_a_hunk_marked_in_two_versions_does_not_vouch_for_two(repo):
    repo.change(with_calls(), with_calls(12))
    repo.plan()
    repo.mark("--all")
    repo.rebase_onto(with_calls(eighth="other"))
    repo.amend({"a.py": with_calls(12, eighth="other")["a.py"] + "done = True\n"})
    assert seen_flags(repo.plan()) == [True, False]
    repo.mark("--all")
    repo.rebase_onto(with_calls(eighth="third"))
    repo.amend(with_calls(12, 20, eighth="third"))
    assert seen_flags(repo.plan()) == [True, False], "the text that was seen tells which is the new one"


def test_only_text_of_the_last_plan_is_marked(change):
    change.write({"pay.py": function("charge", "limit = 30", "return limit")})
    change.plan()
    change.write({"pay.py": function("charge", "limit = 3000", "return limit"), "late.py": "import os\n"})
    change.mark("--all")
    assert left(change.plan()) == [("late.py", 1), ("pay.py", 2)]
    change.write({"pay.py": function("charge", "limit = 30", "return limit"), "late.py": None})
    assert left(change.plan()) == []


def test_all_means_all_of_a_narrowed_plan(change):
    change.plan("--path", "api")
    change.mark("--all")
    assert left(change.plan()) == [("pay.py", 2)]


def test_a_hunk_of_no_lines_lapses_with_its_content(repo):
    repo.change({"logo.png": b"\x89PNG\0\1"}, {"logo.png": b"\x89PNG\0\2", "empty": ""})
    repo.plan()
    repo.mark("--all")
    assert left(repo.plan()) == []
    repo.amend({"logo.png": b"\x89PNG\0\3"})
    assert left(repo.plan()) == [("logo.png", 0)]


def test_text_that_was_folded_is_not_seen_once_it_is_to_be_read(repo):
    repo.change({".differential.toml": 'generated = ["api.py"]\n', "api.py": "a = 1\n"}, {"api.py": "a = 2\n"})
    repo.plan()
    repo.mark("--all")
    assert seen_paths(repo.plan()) == ["api.py"]
    repo.rebase_onto({".differential.toml": None})
    assert left(repo.plan()) == [("api.py", 1)]


def test_worktrees_share_marks_but_not_the_last_plan(change, tmp_path):
    change.git("worktree", "add", "-q", "--detach", tmp_path / "other", "topic")
    other = QuickRepo(tmp_path / "other")
    change.plan("--path", "pay.py")
    other.plan("--path", "api/log.py")
    change.mark("h0")
    assert seen_paths(other.plan()) == ["pay.py"]


def test_clearing_the_cache_keeps_marks(change):
    change.plan()
    change.mark("--all")
    assert run("cache", "clear", cwd=change.path).returncode == 0
    assert left(change.plan()) == []
