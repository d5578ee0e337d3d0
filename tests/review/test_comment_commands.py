"""`comment` and `comments`, and how a comment follows its lines."""

import json
import sys

import pytest

from tests.review.support import function
from tests.review.test_exemplars import SOURCE, sweep
from tests.support import run

STEPS = [f"step_{name}(order)" for name in ("load", "check", "charge", "save", "mail", "log", "close", "bill", "end")]
NEW_FILE = function("pay", *STEPS)


def comment(repo, *arguments):
    done = repo.run("comment", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def listed(repo, *fields):
    return [
        tuple(each[name] for name in fields) for each in json.loads(repo.run("comments", "--format", "json").stdout)
    ]


def editor(tmp_path, text, code=0):
    """A stand-in that types at the top of the file, as Notepad would save it."""
    script = tmp_path / "editor.py"
    saved = f"({text!r} + path.read_text()).replace('\\n', '\\r\\n').encode('utf-8-sig')"
    script.write_text(f"import pathlib, sys\npath = pathlib.Path(sys.argv[1])\npath.write_bytes({saved})\nexit({code})")
    return {"GIT_EDITOR": f'"{sys.executable}" "{script}"'}


def test_each_kind_of_place_is_drawn_though_all_is_seen(change):
    change.plan()
    places = [[], ["pay.py"], ["pay.py:1-3"], ["pay.py:2", "--base"], ["h0"]]
    for number, place in enumerate(places):
        comment(change, *place, "-m", f"Remark {number}")
    assert listed(change, "id", "path", "line", "end_line", "side") == [
        ("c1", None, None, None, "head"),
        ("c5", "api/auth.py", 2, 2, "head"),
        ("c2", "pay.py", None, None, "head"),
        ("c3", "pay.py", 1, 3, "head"),
        ("c4", "pay.py", 2, 2, "base"),
    ]
    for _ in range(2):
        shown = change.run("show").stdout
        assert [shown.count(f"Remark {number}") for number in range(5)] == [1] * 5
        assert "limit = 10\n     ┃ c4" in shown
        change.mark("--all")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": "import os\n" + NEW_FILE}, ("a.py", 5, "open", False)),
        ({"a.py": NEW_FILE.replace("charge(order", "charge(order, 2")}, ("a.py", 4, "open", True)),
        ({"a.py": function("pay", *STEPS[:2], *STEPS[3:])}, ("a.py", None, "outdated", True)),
        ({"a.py": function("pay", *STEPS[:2], *STEPS[3:], STEPS[2])}, ("a.py", 10, "open", False)),
        ({"a.py": None, "b.py": "import os\n" + NEW_FILE}, ("b.py", 5, "open", False)),
        ({"a.py": None}, ("a.py", None, "outdated", True)),
    ],
    ids=["shifted", "edited", "removed", "moved", "renamed", "deleted"],
)
def test_a_comment_follows_its_line(repo, files, expected):
    repo.change({"keep.txt": "keep\n"}, {"a.py": NEW_FILE})
    repo.plan()
    comment(repo, "a.py:4", "-m", "Twice?")
    repo.amend(files)
    repo.rebase_onto({"keep.txt": "later\n"})
    repo.plan()
    assert listed(repo, "path", "line", "state", "changed") == [expected]
    assert all("Twice?" in text and STEPS[2] in text for text in (repo.run(c).stdout for c in ("show", "comments")))


def guarded(name):
    return function(name, f"{name}_value = get()", f"if not {name}_value:", "    return None", f"return {name}_value")


ONE, TWO = guarded("one"), guarded("two")
LOCKED = function("save", "check(user)", "lock(db)", "write(db, row)", "unlock(db)")
INDENTED = "if ready:\n" + "".join(f"    {line}" for line in (ONE + TWO).splitlines(keepends=True))


@pytest.mark.parametrize(
    ("before", "line", "after", "expected"),
    [
        ({"a.py": ONE + TWO}, 4, {"a.py": TWO + ONE}, ("a.py", 11, False)),
        ({"a.py": ONE + TWO}, 11, {"a.py": TWO + ONE}, ("a.py", 4, False)),
        ({"a.py": ONE + TWO}, 4, {"a.py": TWO}, ("a.py", None, True)),
        ({"a.py": ONE + TWO}, 11, {"a.py": INDENTED}, ("a.py", 12, True)),
        ({"a.py": ONE + TWO}, 11, {"a.py": (ONE + TWO).replace("\n", "\r\n")}, ("a.py", 11, False)),
        ({"a.py": LOCKED}, 3, {"a.py": function("save", "check(user)", "unlock(db, 1)")}, ("a.py", None, True)),
        ({"a.py": LOCKED + NEW_FILE}, 3, {"a.py": NEW_FILE, "b.py": LOCKED}, ("b.py", 3, False)),
        ({"a.py": LOCKED, "b.py": LOCKED}, 3, {"a.py": LOCKED.replace("    lock(db)\n", "")}, ("a.py", None, True)),
        ({"a.py": LOCKED, "b.py": LOCKED}, 3, {"a.py": None}, ("a.py", None, True)),
        ({"a.py": LOCKED + NEW_FILE, "b.py": LOCKED}, 3, {"a.py": NEW_FILE}, ("a.py", None, True)),
        ({"a.py": ONE + NEW_FILE}, 4, {"a.py": NEW_FILE + TWO}, ("a.py", None, True)),
    ],
    ids=[
        *("twin down", "twin up", "twin stays", "indented", "crlf", "alike", "file split", "alike file"),
        *("twin file stays", "twin in another file stays", "twin is written elsewhere"),
    ],
)
def test_a_comment_is_not_taken_for_one_on_a_like_line(repo, before, line, after, expected):
    repo.change({"keep.txt": "keep\n"}, before)
    repo.plan()
    comment(repo, f"a.py:{line}", "-m", "Here")
    repo.amend(after)
    repo.plan()
    assert listed(repo, "path", "line", "changed") == [expected]


def test_a_file_outside_the_change_and_a_pure_rename(repo):
    repo.change({"old.py": NEW_FILE, "other.py": "import os\n"}, {"old.py": None, "new.py": NEW_FILE})
    repo.plan()
    assert "import os" in comment(repo, "other.py:1", "-m", "Missed")
    assert STEPS[0] in comment(repo, "old.py:2", "-m", "Renamed")
    assert listed(repo, "path", "line") == [("new.py", 2), ("other.py", 1)]
    assert all(words in repo.run("show").stdout for words in ("Missed", "Renamed", STEPS[0]))


def test_comments_belong_to_a_branch_and_can_be_taken_over(change):
    change.plan()
    comment(change, "pay.py:2", "-m", "Why?")
    change.git("checkout", "-qb", "copy")
    change.plan()
    found, step = change.run("comments").stderr.splitlines()[-2:]
    assert found.endswith("1 comment: topic") and step.endswith("differential comment --take-from topic")
    comment(change, "--take-from", "topic")
    assert listed(change, "body", "line") == [("Why?", 2)]


def test_a_change_with_no_branch_is_known_by_its_first_commit(change):
    change.git("checkout", "-q", "--detach")
    change.plan()
    comment(change, "pay.py:2", "-m", "Why?")
    head = change.amend({"new.py": "import os\n"})
    change.plan(f"main..{head}")
    assert listed(change, "body") == [("Why?",)]
    change.git("checkout", "-q", "--detach", "main")
    change.commit({"pay.py": "other = 1\n"}, "Other work")
    change.plan()
    assert listed(change) == []


def test_a_comment_can_hold_for_all_sites(repo):
    sweep(repo, SOURCE)
    repo.plan()
    assert "and 5 other sites" in comment(repo, "lib/m0.py:2", "--all-sites", "-m", "Use get_user")
    assert "- `lib/m5.py:2`" in repo.run("comments").stdout


def test_reply_edit_resolve_reopen_and_delete(change):
    change.plan()
    comment(change, "pay.py:2", "-m", "Why?", "--suggest", "    limit = 20")
    comment(change, "--reply", "c1", "-m", "One", "-m", "Two")
    comment(change, "--edit", "c1", "-m", "Too high")
    assert change.run("comments").stdout == (
        "# 1 comment on `topic`\n\n## `pay.py:2` (c1)\n\n```\n    limit = 25\n```\n\nToo high\n\n"
        "Replace these lines with:\n\n```suggestion\n    limit = 20\n```\n\nReply c2:\n\nOne\n\nTwo\n"
        "\nNothing has changed in this file since c1.\n"
    )
    comment(change, "--resolve", "c1")
    assert (change.run("comments").stdout, "Too high" in change.run("comments", "--all").stdout) == ("", True)
    comment(change, "--reopen", "c1")
    comment(change, "--delete", "c2")
    assert listed(change, "id", "state") == [("c1", "open")]


def test_the_editor_and_stdin(change, tmp_path):
    change.plan()
    typed = "# Too high\n\n```suggestion\n    limit = 20\n```\n"
    change.run("comment", "pay.py:2", env=editor(tmp_path, typed))
    change.run("comment", "--edit", "c1", env=editor(tmp_path, "Really.\n"))
    run("comment", "pay.py:3", "-m", "-", cwd=change.path, stdin=b"\xef\xbb\xbfOne\r\nTwo\r\n")
    assert listed(change, "body", "suggestion") == [("Really.\n# Too high", "    limit = 20"), ("One\nTwo", None)]
    assert "empty" in change.run("comment", env=editor(tmp_path, "")).stderr


def test_text_from_an_editor_that_failed_is_offered_again_where_its_line_has_gone(change, tmp_path):
    change.plan()
    assert change.run("comment", "pay.py:2", env=editor(tmp_path, "An hour's work", 1)).returncode == 1
    change.amend({"pay.py": "import os\n" + function("charge", "limit = 25", "return limit")})
    change.plan()
    assert "To go on with it: differential comment pay.py:3\n" in change.run("comments").stderr
    change.run("comment", "pay.py:3", env=editor(tmp_path, "So: "))
    assert listed(change, "body", "line") == [("So: An hour's work", 3)]
    assert "unfinished" not in change.run("comments").stderr


def test_a_comment_does_not_slide_to_an_equal_line_in_another_section(repo):
    def spec(*names):
        return {"spec.md": "".join(f"## {name}\n\nRetry: three times.\n\n" for name in names) + "Done.\n"}

    repo.change({"keep": ""}, spec("Upload", "Download"))
    repo.plan()
    comment(repo, "spec.md:7", "-m", "About downloads")
    for names, line in [
        (["Login", "Upload", "Download"], 11),
        (["Download", "Upload"], 3),
        (["Login", "Upload"], None),
    ]:
        repo.amend(spec(*names))
        repo.plan()
        assert listed(repo, "line") == [(line,)]


def test_with_no_terminal_an_editor_that_would_wait_for_keys_is_not_started(change, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_EDITOR", raising=False)
    change.plan()
    done = change.run("comment", "pay.py:2", env={"EDITOR": editor(tmp_path, "Typed.")["GIT_EDITOR"]})
    assert done.returncode == 2 and "no terminal" in done.stderr and "-m" in done.stderr
    assert listed(change, "body") == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pay.py:99"], "has 5 lines"),
        (["pay.py:0"], "no line 0"),
        (["pay.py:3-2"], "no lines 3 to 2"),
        (["auth.py:2"], "api/auth.py?"),
        (["../pay.py:2"], "no file"),
        (["api"], "no file"),
        (["pay.py:2", "--base", "--suggest", "x"], "lines of the new version"),
        (["pay.py:2", "--all-sites"], "not repeated"),
        (["--reply", "c9"], "no comment c9"),
        (["--delete", "c1"], "cannot be used with"),
    ],
)
def test_bad_input_saves_nothing(change, arguments, words):
    change.plan()
    done = change.run("comment", *arguments, "-m", "Text")
    assert (done.returncode, words in done.stderr, listed(change)) == (2, True, []), done.stderr


def test_text_stays_text(change):
    change.plan()
    comment(change, "pay.py:2", "-m", "\x1b[31m</script><b>\n::error::x \udcff")
    for words in (["show"], ["comments"], ["comments", "--format", "json"], ["plan", "--format", "html"]):
        out = change.run(*words).stdout
        assert ("31m" in out, "\x1b" in out, "\n::" in out) == (True, False, False)
    assert "</script><b>" not in out
