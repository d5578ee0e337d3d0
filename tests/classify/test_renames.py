"""A file's rename always has a hunk. Only one that repeats a shown change of folder is skipped."""

import pytest

from differential import make_plan


def text(number):
    return "".join(f"value_{number}_{line} = {line}\n" for line in range(60))


def renames(repo, moves, edit=""):
    before = {old: text(number) for number, old in enumerate(moves)}
    repo.change(before, dict.fromkeys(before) | {moves[old]: before[old] + edit for old in moves})
    return {hunk.path: hunk for hunk in make_plan(repo.path, "main...topic").hunks if hunk.kind == "rename"}


@pytest.mark.parametrize("edit", ["", "more = 1\n"])
def test_a_lone_rename_is_read_and_names_the_old_path(repo, edit):
    [hunk] = renames(repo, {"tests/test_pay.py": "tests/pay_checks.py"}, edit).values()
    assert (hunk.action, hunk.note) == ("read", "renamed from tests/test_pay.py")


def test_one_file_is_read_for_a_folder_that_moves(repo):
    hunks = renames(repo, {f"lib/{name}": f"src/lib/{name}" for name in ("README.md", "a.py", "b.py", "deep/c.py")})
    shown = hunks.pop("src/lib/a.py")
    assert shown.action == "read"
    assert {(hunk.why, hunk.proof.kind, *hunk.shown_by) for hunk in hunks.values()} == {("move", "rename", shown.id)}


@pytest.mark.parametrize(
    ("old", "new"), [("lib/c.py", "src/d.py"), ("lib/c.py", "other/c.py"), ("lib/c.py", "src/tests/c.py")]
)
def test_a_file_that_goes_its_own_way_is_read(repo, old, new):
    assert renames(repo, {"lib/a.py": "src/a.py", "lib/b.py": "src/b.py", old: new})[new].action == "read"


def test_files_that_change_role_together_are_each_read(repo):
    hunks = renames(repo, {f"tests/{name}.py": f"checks/{name}.py" for name in "abc"})
    assert {hunk.action for hunk in hunks.values()} == {"read"}


@pytest.mark.parametrize(
    ("name", "line", "target", "is_broken"),
    [
        ("a.js", 'import config from "../config.js"', "config.ts", True),
        ("a.js", 'const config = require("../config")', "config/index.js", True),
        ("a.py", "from ..config import LIMIT", "config.py", True),
        ("a.py", "from .. import config", "config.py", True),
        ("a.c", '#include "../config.h"', "config.h", True),
        ("a.md", "See [the guide](../guide.md).", "guide.md", True),
        ("a.js", 'import other from "./other.js"', "config.js", False),
        ("a.js", 'import built from "../dist/built.js"', "config.js", False),
    ],
)
def test_a_relative_path_that_a_move_breaks_gets_a_notice(repo, name, line, target, is_broken):
    files = {name: f"\n{line}\n", "other.js": "export default 1\n"}
    before = {f"shop/{path}": text for path, text in files.items()}
    repo.change(before | {target: "\n"}, dict.fromkeys(before) | {f"src/{path}": text for path, text in before.items()})
    notices = [(notice["kind"], notice["path"], notice["line"]) for notice in repo.plan()["notices"]]
    assert notices == ([("dangling_reference", f"src/shop/{name}", 2)] if is_broken else [])
