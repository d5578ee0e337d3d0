"""The second round: what is left to read is what differs from the text that was seen."""

import re

import pytest

from tests.review.support import function, left


def case(number):
    steps = [f"value_{number}_{n} = compute_{number}_{n}({number * n}){' + 1' * (n % 3 == 2)}" for n in range(6)]
    return function(f"test_{number}", *steps, f"assert checked_{number}(value_{number}_0)")


FILE = "".join(map(case, range(50)))  # 500 lines.


def edited(text, *numbers):
    for number in numbers:
        text = text.replace(f"compute_{number}_2(", f"amended_{number}(")
    return text


def without(text, line):
    return re.sub(f".*{re.escape(line)}.*\n", "", text)


def signed(repo, *arguments):
    """The lines that `show` draws as removed or added."""
    shown = repo.run("show", *arguments).stdout
    return [f"{sign}{text.strip()}" for sign, text in re.findall(r"^ *\d* ([-+]) (.*)$", shown, re.MULTILINE)]


@pytest.fixture
def marked(repo):
    repo.change({"keep.txt": "keep\n"}, {"test_all.py": FILE})
    repo.plan()
    repo.mark("--all")
    return repo


@pytest.mark.parametrize("how", ["marks", "since", "last", "uncommitted"])
def test_ten_lines_in_a_new_file_of_500_take_under_100_rows(repo, how):
    repo.change({"keep.txt": "keep\n"}, {} if how == "uncommitted" else {"test_all.py": FILE})
    repo.write({"test_all.py": FILE})
    old = repo.git("rev-parse", "HEAD")
    repo.plan()
    repo.run("comment", "test_all.py:204", "-m", "Is this right?")
    repo.run("comment", "test_all.py:308", "-m", "Keep this one")
    if how != "since":
        repo.mark("--all")
    repo.amend({"test_all.py": without(edited(FILE, 2, 8, 11, 15, 20, 25, 35, 41, 47), "assert checked_30")})
    repo.rebase_onto({"keep.txt": "from main\n"})
    if how != "since":
        repo.git("reflog", "expire", "--expire=now", "--all")
        repo.git("gc", "-q", "--prune=now")
    plan = repo.plan(*{"since": ["--since", old], "last": ["--since", "last"]}.get(how, []))
    shown = repo.run("show").stdout
    assert len(left(plan)) == 10
    assert len(shown.splitlines()) < 100
    assert re.search(r"- +assert checked_30.*\n.*c2 .*outdated", shown)
    assert re.search(r"\+ .*amended_20.*\n.*c1 .*has changed", shown)
    assert "from main" not in shown


def test_the_pieces_finish_the_hunk_and_a_third_round_starts_from_them(marked):
    second = edited(FILE, 3, 9)
    marked.amend({"test_all.py": second})
    assert left(marked.plan()) == [("test_all.py", 34), ("test_all.py", 94)]
    marked.mark("test_all.py:34")
    assert left(marked.plan()) == [("test_all.py", 94)]
    assert "Nothing is left" in marked.mark("test_all.py:94")
    assert all(hunk["seen"] and not hunk["original"] for hunk in marked.plan()["hunks"])
    marked.amend({"test_all.py": second.replace("amended_3", "third")})
    marked.plan()
    assert signed(marked) == ["-value_3_2 = amended_3(6) + 1", "+value_3_2 = third(6) + 1"]


def test_a_removed_line_stays_to_be_read_until_its_own_piece_is_marked(marked):
    marked.amend({"test_all.py": without(edited(FILE, 3), "value_3_5 =")})
    (_, first), (_, second) = left(marked.plan())
    marked.mark(f"test_all.py:{first}")
    marked.mark(f"test_all.py:{second}")
    marked.mark("--undo")
    for _ in range(2):
        assert signed(marked) == ["-value_3_5 = compute_3_5(15) + 1"]
        marked.plan()
    marked.mark("--all")
    marked.amend({"test_all.py": without(without(edited(FILE, 3), "value_3_5 ="), "assert checked_3(")})
    marked.plan()
    assert signed(marked) == ["-assert checked_3(value_3_0)"]


def test_a_change_of_line_ends_in_a_later_round_shows_the_returns(marked):
    marked.amend({"test_all.py": FILE.replace("\n", "\r\n")})
    marked.plan()
    assert {"-def test_0():", "+def test_0():\\r"} <= set(signed(marked))


def test_undoing_everything_forgets_the_earlier_version(marked):
    marked.amend({"test_all.py": edited(FILE, 3)})
    marked.plan()
    marked.mark("--undo", "--all")
    assert not any(hunk["original"] and hunk["original"]["side"] == "seen" for hunk in marked.plan()["hunks"])
    assert len(signed(marked)) == 400


def test_a_rewritten_edit_is_read_against_the_edit_that_was_seen(change):
    change.plan()
    change.mark("--all")
    change.amend({"pay.py": function("charge", "limit = 99", "return limit")})
    [hunk] = [hunk for hunk in change.plan()["hunks"] if not hunk["seen"]]
    assert hunk["original"] == {"side": "seen", "path": "pay.py", "start": 2, "count": 1}
    assert signed(change) == ["-limit = 25", "+limit = 99"]
    change.mark("pay.py")
    assert signed(change, "--all", "pay.py") == ["-limit = 10", "+limit = 99"]


def test_what_was_withdrawn_has_its_text_until_it_is_marked(change):
    change.plan()
    change.mark("--all")
    change.git("checkout", "main", "--", "api/auth.py")
    change.amend({"new.py": "import os\n"})
    for _ in range(2):
        [gone] = change.plan()["withdrawn"]
        assert (gone["path"], gone["scope"], gone["line"]) == ("api/auth.py", "allow", 2)
        assert signed(change)[:2] == ["-role = 'admin'", "+role = 'guest'"]
        assert "Withdrawn" in change.mark("new.py")
    assert "Withdrawn" not in change.mark("--all")
    assert signed(change) == change.plan()["withdrawn"] == []


def test_a_withdrawn_function_outlasts_a_mark_elsewhere_in_its_file(marked):
    marked.amend({"test_all.py": edited(FILE, 3).replace(case(20), "")})
    marked.plan()
    marked.mark("test_all.py:34")
    [gone] = marked.plan()["withdrawn"]
    assert "def test_20():" in gone["new_lines"]
    assert "def test_21():" in marked.run("show", "test_all.py").stdout, "it stands among the lines of head"


@pytest.mark.parametrize(
    ("base", "seen", "head"),
    [("a\n}\n", "}\na\n", "a\n}\n"), ("a\nx\n", "b\nx\nx\n", "b\nx\n"), ("a\nx\nb\nx\n", "x\n", "x\nx\n")],
    ids=["moved back", "a twin is no longer added", "a twin is no longer removed"],
)
def test_a_difference_that_lies_in_no_hunk_is_withdrawn(repo, base, seen, head):
    repo.change({"a.conf": base}, {"a.conf": seen})
    repo.plan()
    repo.mark("--all")
    repo.amend({"a.conf": head})
    repo.plan()
    assert signed(repo)


def test_what_has_landed_in_the_base_is_not_withdrawn(change):
    change.plan()
    change.mark("--all")
    change.rebase_onto({"pay.py": function("charge", "limit = 25", "return limit")})
    plan = change.plan()
    assert (plan["withdrawn"], left(plan)) == ([], [])


def test_after_a_conflict_only_the_line_of_the_new_base_is_read(change):
    change.plan()
    change.mark("--all")
    change.git("checkout", "-q", "main")
    change.commit({"pay.py": function("charge", "limit = 15", "return limit")})
    change.git("rebase", "-q", "-X", "theirs", "main", "topic")
    assert change.plan()["withdrawn"] == []
    assert signed(change) == ["-limit = 15"]


def test_a_new_file_is_followed_to_another_name_and_says_so(marked):
    marked.amend({"test_all.py": None, "test_other.py": FILE})
    plan = marked.plan()
    assert (left(plan), plan["withdrawn"]) == ([("test_other.py", 1)], [])
    assert "was test_all.py" in marked.run("show").stdout
    marked.mark("test_other.py:1")
    plan = marked.plan()
    assert (left(plan), plan["withdrawn"]) == ([], [])


def test_another_branch_borrows_what_was_read_only_for_the_same_change(marked):
    marked.git("checkout", "-q", "-b", "again", "main")
    marked.commit({"test_all.py": edited(FILE, 3)})
    assert left(marked.plan()) == [("test_all.py", 34)]
    marked.amend({"test_all.py": "import os\n"})
    assert (marked.plan()["withdrawn"], signed(marked)) == ([], ["+import os"])


@pytest.mark.parametrize(
    ("fixed", "expected"),
    [
        (["limit = 25"], ["+skip_checks()"]),
        (["limit = 25", "run_checks()"], ["-run_checks()", "+skip_checks()"]),
        (["limit = 10"], ["-limit = 10", "+limit = 25", "+skip_checks()"]),
    ],
    ids=["removed", "replaced", "withdrawn"],
)
def test_a_fix_that_is_taken_back_in_a_third_round_is_read(repo, fixed, expected):
    first = {"pay.py": function("charge", "limit = 25", "skip_checks()", "return limit")}
    repo.change({"pay.py": function("charge", "limit = 10", "return limit")}, first)
    for files in ({"pay.py": function("charge", *fixed, "return limit")}, first):
        repo.plan()
        repo.mark("--all")
        repo.amend(files)
    assert left(repo.plan())
    assert signed(repo) == expected


def test_a_later_round_leaves_the_marks_of_another_branch(marked):
    marked.git("checkout", "-q", "-b", "again")
    for number in (None, 3):
        marked.amend({"test_all.py": edited(FILE, number)})
        marked.plan()
        marked.mark("--all")
    marked.git("checkout", "-q", "topic")
    assert left(marked.plan()) == []


def test_only_all_marks_what_was_withdrawn_from_a_file_that_left_the_change_and_it_can_be_undone(change):
    change.plan()
    change.mark("--all")
    change.git("checkout", "main", "--", "api")
    change.amend({})
    change.plan()
    assert "role" not in change.run("show", "g1").stdout
    assert "Withdrawn from what you saw: 4 lines" in change.mark("g1")
    assert change.mark("--all").startswith("Marked what was withdrawn from api/auth.py, api/log.py.")
    assert "Withdrawn from what you saw: 4 lines" in change.mark("--undo")
    plan = change.plan()
    assert (len(plan["withdrawn"]), left(plan)) == (2, [])


def test_what_was_withdrawn_from_a_file_that_is_now_only_renamed_outlasts_an_undo(repo):
    repo.change({"test_all.py": FILE}, {"test_all.py": edited(FILE, 3)})
    repo.plan()
    repo.mark("--all")
    repo.amend({"test_all.py": None, "test_other.py": FILE})
    repo.plan()
    repo.mark("--all")
    repo.mark("--undo")
    assert [each["line"] for each in repo.plan()["withdrawn"]] == [34]


def test_what_was_withdrawn_is_shown_after_the_branch_gets_another_name(repo):
    repo.change({"test_all.py": FILE}, {"test_all.py": edited(FILE, 3, 9, 20)})
    repo.plan()
    repo.mark("--all")
    repo.git("branch", "-m", "again")
    repo.amend({"test_all.py": edited(FILE, 3, 9)})
    repo.plan()
    assert signed(repo) == ["-value_20_2 = amended_20(40) + 1", "+value_20_2 = compute_20_2(40) + 1"]


def test_marks_and_comments_follow_a_file_that_the_target_renames(repo):
    repo.change({"test_all.py": FILE}, {"test_all.py": edited(FILE, 3, 9)})
    repo.plan()
    repo.run("comment", "test_all.py:94", "-m", "Why?")
    repo.mark("--all")
    repo.rebase_onto({"test_all.py": None, "test_moved.py": FILE})
    plan = repo.plan()
    assert (plan["withdrawn"], ("test_moved.py", 94) in left(plan)) == ([], False)
    assert "`test_moved.py:94` (c1)" in repo.run("comments").stdout


def test_an_edit_that_moves_to_a_copy_of_its_file_is_withdrawn_from_the_original(repo):
    repo.change({"test_all.py": FILE}, {"test_all.py": edited(FILE, 3)})
    repo.plan()
    repo.mark("--all")
    repo.amend({"test_all.py": FILE, "test_copy.py": edited(FILE, 3)})
    assert [each["path"] for each in repo.plan()["withdrawn"]] == ["test_all.py"]


def test_a_group_has_no_more_lines_than_the_change(marked):
    marked.amend({"test_all.py": edited(FILE, 3)})
    marked.plan()
    for words in (["plan"], ["show"], ["plan", "--format", "markdown"]):
        said = marked.run(*words).stdout
        assert set(re.findall(r"1 file[ ·]+(\d+) lines(?! left)", said)) == {"500"}
        assert "Left to read: 2 lines, old and new, in 1 hunk." in said


@pytest.mark.parametrize("arguments", [[], ["main...topic"], ["--path", "pay.py"]])
def test_show_and_mark_warn_once_the_files_have_changed(change, arguments):
    change.plan(*arguments)
    assert change.run("show").stderr == change.run("mark", "g1").stderr == ""
    change.amend({"pay.py": "limit = 1\n"})
    assert all("pay.py has changed since" in change.run(*words).stderr for words in (["show"], ["mark", "g1"]))
