"""Where the lines round an edit could show a mistake, the edit is neither listed nor skipped."""

import pytest

from tests.classify.planning import Planned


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


NOTE = "+# Only pretend to do it for now."
LICENCE = "+# Copyright the Example project authors"
POSITIONS = {
    "shell": ("a.sh", f" a=1\n echo 1\n{NOTE}\n echo b", f" a=1\n purge \\\n{NOTE}\n   --dry-run"),
    "make": ("Makefile", f" all:\n \techo 1\n{NOTE}\n \techo b", f" all:\n \tpurge \\\n{NOTE}\n \t  --dry-run"),
    "powershell": ("a.ps1", f" $a=1\n echo 1\n{NOTE}\n echo b", f" $a=1\n Purge `\n{NOTE}\n   -WhatIf"),
    "docker": (
        "Dockerfile",
        " FROM a\n RUN get 1 \\\n-  --old-flag \\\n+  --new-flag \\\n   --dry-run",
        " FROM a\n RUN get \\\n-  --old-flag \\\n+  --new-flag\n   --dry-run",
    ),
    "script in yaml": (
        "a.yml",
        " run: |\n   echo 1\n+  # Only pretend to do it.\n   echo b",
        " run: |\n   purge \\\n+  # Only pretend to do it.\n     --dry-run",
    ),
    "command in docs": ("a.md", " Run:\n \n     a 1\n+    # Why\n     b", " Run:\n \n     a \\\n+    # Why\n     -n"),
    "shebang": ("a.sh", f"{LICENCE}\n echo 1", f"{LICENCE}\n #!/bin/sh\n echo a"),
    "shebang among directives": ("a.py", f"{LICENCE}\n # ruff: noqa\n a = 1", f"{LICENCE}\n #!/bin/python\n a = 1"),
    "encoding": (
        "a.py",
        f" #!/bin/python\n{LICENCE}\n a = 1",
        f" #!/bin/python\n{LICENCE}\n # coding: latin-1\n a = 1",
    ),
    "syntax": (
        "Dockerfile",
        f"{LICENCE}\n # Builds part 1.\n FROM a",
        f"{LICENCE}\n # syntax=docker/dockerfile:1\n FROM a",
    ),
    "cloud-config": ("a.yml", f"{LICENCE}\n a: 1", f"{LICENCE}\n #cloud-config\n users: []"),
    "xml": (
        "a.xml",
        "+<!-- Under the usual licence -->\n <a1/>",
        '+<!-- Under the usual licence -->\n <?xml version="1.0"?>',
    ),
}
MEMBERS = {
    "a.h": ("enum E§ {\n  NEW,\n  DONE,\n};", "  HELD§,"),
    "a.rs": ("enum E§ {\n  New,\n  Done,\n}", "  Held§,"),
    "a.ts": ("enum E§ {\n  New,\n  Done,\n}", "  Held§,"),
    "A.java": ("enum E§ {\n  NEW,\n  DONE,\n}", "  HELD§,"),
    "A.cs": ("enum E§ {\n  New,\n  Done,\n}", "  Held§,"),
    "a.kt": ("enum class E§ {\n  NEW,\n  DONE,\n}", "  HELD§,"),
    "a.swift": ("enum E§: Int {\n  case new\n  case done\n}", "  case held§"),
    "a.go": ("package a; const (\n  New = iota\n  Done\n)", "  Held§"),
    "a.py": ("class E§(IntEnum):\n  NEW = auto()\n  DONE = auto()\npass", "  HELD§ = auto()"),
    "b.py": ("class E§(NamedTuple):\n  new: int\n  done: int\npass", "  held§: int"),
}
STILL_USED = {
    "python import": ("a.py", " import os\n-import json\n \n a = os.getcwd(%s)", "json.dumps(1)"),
    "name in an import": ("a.py", "-from os import path, sep\n+from os import sep\n \n a = sep + %s", "path"),
    "new alias": ("a.py", "-import numpy\n+import numpy as np\n \n a = np.sum(%s)", "numpy.pi"),
    "export": ("a.py", " import os\n-from b import load\n \n __all__ = [os, %s]", "'load'"),
    "beside a key": ("a.js", " import a from 'a'\n-import log from 'log'\n a({ log: %s })", "log"),
    "markup": ("a.tsx", " import a from 'a'\n-import { Row } from 'row'\n a(%s)", "<Row />"),
    "template": (
        "a.vue",
        " <script>\n import a from 'a'\n-import Row from 'row'\n a()\n </script>\n <p>%s</p>",
        "<Row/>",
    ),
    "go": ("a.go", ' package a\n import (\n-\t"x.io/yaml/v3"\n \t"os"\n )\n var a = os.F(%s)', "yaml.Load"),
    "rust": ("a.rs", " use a::b;\n-use std::fmt;\n fn f() { b(%s); }", "fmt::Error"),
    "java": ("A.java", " import a.B;\n-import java.util.List;\n class A { B b = f(%s); }", "List.of()"),
    "kotlin": ("a.kt", " import a.B\n-import c.Row\n val b = B(%s)", "Row()"),
    "php": ("a.php", " <?php\n use A\\B;\n-use C\\Row;\n new B(%s);", "new Row()"),
    "parameter": ("a.py", "-def f(order, user):\n+def f(order):\n     return g(order, %s)", "user"),
    "renamed parameter": ("a.ts", "-function f(userId) {\n+function f(accountId) {\n   g(%s)\n }", "userId"),
    "local": ("a.go", " package a\n func f() {\n \tone()\n-\tlimit := g()\n \ttwo()\n \th(%s)\n }", "limit"),
    "field": ("A.java", " class A {\n   int a;\n-  int limit;\n   int b;\n   int f() { return %s; }\n }", "this.limit"),
}
SETTINGS = {
    "a.yaml": " kind: Deployment\n metadata:\n   name: %s\n spec:\n   a: 1\n   b: 2\n   c: 3\n-  pods: 3\n+  pods: 1",
    "a.json": ' {\n   "name": "%s",\n   "port": 1,\n-  "replicas": 3\n+  "replicas": 1\n }',
    "a.toml": ' [[service]]\n port = 1\n name = "%s"\n-replicas = 3\n+replicas = 1',
    "a.cfg": " [%s]\n aaa = 1\n bbb = 2\n ccc = 3\n-replicas = 3\n+replicas = 1",
    "a.xml": ' <pool id="%s">\n   <port>1</port>\n-  <replicas>3</replicas>\n+  <replicas>1</replicas>\n </pool>',
    "a.sql": " UPDATE\n   %s\n SET port = 1,\n-  replicas = 3\n+  replicas = 1;",
    "a.js": ' run([{\n   port: 1,\n   name: "%s",\n   size: 1,\n-  replicas: 3,\n+  replicas: 1,\n }])',
}


@pytest.mark.parametrize("count", [5, 12])
@pytest.mark.parametrize("case", POSITIONS)
def test_position_counts_in_a_continued_command_and_on_the_first_lines(case, count):
    name, usual, other = POSITIONS[case]
    assert among(count, name, usual, other) == {"read"}
    assert among(12, name, usual, usual) == {"skip"}


@pytest.mark.parametrize("count", [5, 12])
@pytest.mark.parametrize("name", MEMBERS)
def test_position_counts_among_numbered_members(name, count):
    text, member = MEMBERS[name]
    lines = [" " + line for line in text.split("\n")]
    for added in (member, member.replace("§", "")):
        last, inner = ("\n".join([*lines[:at], "+" + added, *lines[at:]]) for at in (3, 2))
        assert among(count, name, last, inner) == {"read"}


@pytest.mark.parametrize("count", [5, 12])
@pytest.mark.parametrize("case", STILL_USED)
def test_a_name_that_goes_is_unused(case, count):
    name, diff, use = STILL_USED[case]
    assert among(count, name, diff % "1", diff % use) == {"read"}
    assert among(count, name, diff % "1", diff % "1") <= {"list", "skip"}


@pytest.mark.parametrize(
    "rest", ["a = reply.json()", "a = 'json'  # json", "def f(json):\n     return json", "a = post(json=1)"]
)
def test_another_thing_of_the_same_name_is_no_use(rest):
    assert among(1, "a.py", "", f" import os\n-import json\n \n b = os.sep\n {rest}") == {"list"}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_belongs_to_its_object(name):
    diff = SETTINGS[name]
    assert among(12, name, diff % "worker", diff % "database") == {"read"}
    assert among(12, name, diff % "worker", diff % "worker") == {"skip"}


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
