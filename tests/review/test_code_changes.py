"""Beside a reply stands what has changed under the comment."""

import json

import pytest

from differential.cli.session import refreshed_session
from differential.views.captions import comment_lines


def text(**changed):
    """Thirty lines. `at3="text"` replaces the third, and None leaves it out."""
    lines = (changed.get(f"at{n}", f"value_{n} = {n}") for n in range(1, 31))
    return "".join(f"{line}\n" for line in lines if line is not None)


CHANGE = {"at10": "limit = compute(3000)", "at20": None}


@pytest.fixture
def work(repo):
    repo.change({"a.py": text(), "logo.png": b"\0\1"}, {"a.py": text(**CHANGE), "logo.png": b"\0\2"})
    repo.plan()
    return repo


def beside(repo, files, author=("--author", "bot")):
    """What stands under "Done.", once the agent has made these edits."""
    repo.write(files)
    repo.plan()
    id = repo.run("comment", "--reply", "c1", "-m", "Done.", *author).stdout.split()[1].rstrip(",")
    return comment_lines(refreshed_session(repo.path).comment(id))[2:]


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        ({}, ["Nothing has changed in this file since c1."]),
        ({"at1": "first = 0"}, ["Nothing has changed here since c1, but 2 lines elsewhere in the file."]),
        (
            {"at10": "limit = compute(30)"},
            ["Changed here since c1:", "@@ line 10", "-limit = compute(3000)", "+limit = compute(30)"],
        ),
        ({"at11": "check(limit)\nvalue_11 = 11"}, ["Changed here since c1:", "@@ line 11", "+check(limit)"]),
        ({"at10": None}, ["Changed here since c1:", "@@ line 10", "-limit = compute(3000)"]),
        (
            {"at10": "    limit = compute(3000)"},
            ["Changed here since c1:", "@@ line 10", "-limit = compute(3000)", "+    limit = compute(3000)"],
        ),
    ],
)
def test_on_a_line(work, edit, shown):
    work.add_comment("Is 3000 a typo?", "a.py", 10)
    assert beside(work, {"a.py": text(**CHANGE | edit)}) == shown


def test_a_reply_that_is_not_signed_has_it_too(work):
    work.add_comment("Is 3000 a typo?", "a.py", 10)
    assert beside(work, {}, author=()) == ["Nothing has changed in this file since c1."]


def test_on_a_removed_line_it_is_head_that_counts(work):
    work.add_comment("Keep this.", "a.py", 20, 20, "base")
    assert beside(work, {}) == ["Nothing has changed in this file since c1."]
    assert beside(work, {"a.py": text(at10=CHANGE["at10"])}) == [
        "Changed here since c1:",
        "@@ line 20",
        "+value_20 = 20",
    ]


@pytest.mark.parametrize(
    ("place", "files", "shown"),
    [
        (["logo.png"], {"logo.png": b"\0\3"}, "Changed since c1: logo.png."),
        ([], {}, "Nothing has changed since c1."),
        ([], {"test_a.py": "assert True\n"}, "Changed since c1: test_a.py."),
        (["a.py"], {"a.py": text(**CHANGE, at1="x = 1")}, "Changed here since c1:"),
        (["a.py", 10], {"a.py": None}, "Changed here since c1:"),
        (["a.py", 10], {"a.py": None, "b.py": text(**CHANGE)}, "Changed since c1: a.py."),
    ],
)
def test_other_places(work, place, files, shown):
    work.add_comment("Please mend.", *place)
    assert beside(work, files)[0] == shown


def test_a_second_done_does_not_pass_on_the_first_fix(work):
    work.add_comment("Is 3000 a typo?", "a.py", 10)
    assert beside(work, {"a.py": text(**CHANGE | {"at10": "limit = compute(300)"})})[0] == "Changed here since c1:"
    assert beside(work, {}, author=()) == [], "the reviewer asks again"
    assert beside(work, {}) == ["Nothing has changed in this file since c3."]


def test_sites_that_a_fix_has_missed_are_named(repo):
    def jobs(name):
        return {f"job{n}.py": f"def job{n}(order):\n    return {name}(order.id)\n" for n in range(9)}

    repo.change(jobs("fetch_user"), jobs("load_user"))
    shown = next(hunk["path"] for hunk in repo.plan()["hunks"] if hunk["action"] == "read")
    repo.add_comment("Call it get_user.", shown, 2, all_sites=True)
    missed = "job5.py" if shown != "job5.py" else "job6.py"
    fixed = {path: text for path, text in jobs("get_user").items() if path != missed}
    assert beside(repo, fixed)[0] == f"Changed here since c1; still as before at {missed}:2:"


def test_comments_never_says_that_nothing_has_changed_from_a_plan_that_is_stale(work):
    work.add_comment("Is 3000 a typo?", "a.py", 10)
    work.write({"a.py": text(**CHANGE | {"at10": "limit = compute(30)"})})
    work.run("comment", "--reply", "c1", "-m", "Done.", "--author", "bot")
    assert "Not known yet what has changed since c1" in work.run("comments").stdout
    work.plan()
    assert "```diff\n@@ line 10\n-limit = compute(3000)\n+limit = compute(30)\n```" in work.run("comments").stdout
    change = json.loads(work.run("comments", "--format", "json").stdout)[1]["code_change"]
    assert (change["since"], change["diff"][-1], change["is_stale"]) == ("c1", "+limit = compute(30)", False)
