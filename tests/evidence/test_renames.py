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
