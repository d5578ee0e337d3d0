"""Where the lines round an edit could show a mistake, the edit is neither listed nor skipped."""

import re

import pytest

from tests.classify.planning import Planned
from tests.support import ROOT


def ways(planned, path):
    return {"list" if hunk.listed else hunk.action for hunk in planned.plan.hunks if hunk.path == path}


def sides(diff):
    lines = diff.strip("\n").split("\n")
    return ["".join(line[1:] + "\n" for line in lines if line[:1] != other) for other in "+-"]


def among(count, name, usual, other):
    """The way of the last of so many files, whose diff is `other`. In the others, `§` is the file's number."""
    diffs = {f"p{n}/{name}": sides(usual.replace("§", str(n))) for n in range(count - 1)}
    diffs[f"z/{name}"] = sides(other.replace("§", "9"))
    planned = Planned(*({path: both[side] for path, both in diffs.items()} for side in (0, 1)))
    return ways(planned, f"z/{name}")


def cases():
    text = (ROOT / "fixtures/cases/shown.txt").read_text(encoding="utf-8").replace("⇥", "\t")
    for title, usual, other in re.findall(r"^== (.*)\n((?:[-+ ].*\n)+)~~\n((?:[-+ ].*\n)+)", text, re.MULTILINE):
        yield pytest.param(title.split()[0], usual, other, id=title)


@pytest.mark.parametrize(("name", "usual", "other"), list(cases()))
def test_the_other_site_keeps_its_context(name, usual, other):
    assert among(5, name, usual, other) == {"read"}
    assert among(12, name, usual, other) == {"read"}
    assert among(12, name, usual, usual) <= {"list", "skip"}


@pytest.mark.parametrize(
    "rest", ["a = reply.json()", "a = 'json'  # json", "def f(json):\n     return json", "a = post(json=1)"]
)
def test_another_thing_of_the_same_name_is_no_use(rest):
    assert among(1, "a.py", "", f" import os\n-import json\n \n b = os.sep\n {rest}") == {"list"}


def test_a_rename_that_misses_the_next_line_is_read():
    diff = "-a = fetch_user(§)\n+a = load_user(§)\n b = %s(1)"
    assert among(12, "a.py", diff % "other", diff % "fetch_user") == {"read"}


def test_a_doctest_is_no_prose():
    text = 'def half(n):\n    """Halves %s.\n\n    >>> half(4)\n    %s\n    """\n'
    assert ways(Planned({"a.py": text % ("it", 2)}, {"a.py": text % ("n", 2)}), "a.py") == {"list"}
    assert ways(Planned({"a.py": text % ("it", 2)}, {"a.py": text % ("it", 3)}), "a.py") == {"read"}


@pytest.mark.parametrize(
    ("name", "diff"),
    [
        ("a.ts", " start({\n   mouse: true,\n+  thread§: false,\n })"),
        ("a.ts", " start({\n   mouse: true,\n+  thread§: wanted,\n })"),
        ("a.py", " a = 1\n+LIMIT_§ = 3\n b = 2"),
        ("a.py", "-connect(host, 1)\n+connect(host, 2§)"),
        ("a.py", "-connect(host, 'ro')\n+connect(host, 'rw§')"),
        ("a.py", "-connect(host, READ)\n+connect(host, WRITE_§)"),
        ("a.py", "-def f(tries=1): pass\n+def f(tries=2§): pass"),
        ("a.go", " package a\n-var a = allowed(b§ < c)\n+var a = allowed(b§ >= limit§)"),
        ("a.py", " def f():\n-    require_admin(user§)\n     run()"),
    ],
)
def test_a_value_or_logic_in_product_code_is_listed_only_with_the_same_edit(name, diff):
    assert among(5, name, diff, diff) == {"read"}
    same = diff.replace("§", "")
    assert among(5, name, same, same) <= {"list", "skip"}
