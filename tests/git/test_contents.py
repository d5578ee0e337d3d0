"""What is listed, and which lines differ."""

import base64

import pytest

from differential.errors import DifferentialError, UsageError
from differential.model.change import EXECUTABLE, SUBMODULE, SYMLINK
from tests.git.reading import between, edits, numbered, read

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
TEXTLESS = (
    {"run": "x\n", "logo.png": PNG, "lib": ("160000", "1" * 40)},
    {"run": ("100755", "x\n"), "logo.png": PNG + b"\1", "lib": ("160000", "2" * 40), "hollow": ""},
)


@pytest.mark.parametrize(
    ("old", "new", "hunks"),
    [
        (b"-- a/x\nsame\nc\n", b"++ b/y\nsame\nd\n", [(b"-- a/x\n", b"++ b/y\n"), (b"c\n", b"d\n")]),
        (b"a\n", b"a\nb\fc\rd\xe2\x80\xa8e\n", [(b"", b"b\fc\rd\xe2\x80\xa8e\n")]),
        (b"a\nb", b"a\nb\n", [(b"b", b"b\n")]),
        (b"a\nb\n", b"a\r\nb\r\n", [(b"a\nb\n", b"a\r\nb\r\n")]),
        (b"caf\xe9\n", b"caf\xe8\n", [(b"caf\xe9\n", b"caf\xe8\n")]),
        (b"a\nb", b"", [(b"a\nb", b"")]),
    ],
)
def test_hunks_are_exact_bytes(repo, old, new, hunks):
    assert edits(between(repo, {"f": old}, {"f": new})) == {"f": hunks}


def test_changes_without_text_are_listed(repo):
    hollow, lib, logo, run = between(repo, *TEXTLESS).files.values()
    assert (hollow.status, hollow.spans) == ("added", ())
    assert (lib.new.mode, lib.old.id, lib.new.id) == (SUBMODULE, "1" * 40, "2" * 40)
    assert (logo.binary, logo.new.data, logo.spans) == (True, b"", ())
    assert (run.new.mode, run.spans) == (EXECUTABLE, ())


def test_changes_without_text_are_read_and_in_every_view(repo):
    between(repo, *TEXTLESS)
    hunks = {hunk["path"]: (hunk["kind"], hunk["action"]) for hunk in repo.plan("before..after")["hunks"]}
    kinds = {"hollow": "empty", "lib": "submodule", "logo.png": "binary", "run": "mode"}
    assert hunks == {path: (kind, "read") for path, kind in kinds.items()}
    shown = repo.run("show").stdout
    assert "1111111" in shown
    assert "2222222" in shown
    for view in (shown, *(repo.run("plan", "before..after", "--format", name).stdout for name in ("markdown", "html"))):
        assert all(path in view for path in kinds)


@pytest.mark.parametrize("old", [b"one\ntarget", b"target"])
def test_a_file_that_becomes_a_symlink_keeps_both_halves(repo, old):
    change = between(repo, {"f": old}, {"f": ("120000", "target")})
    assert edits(change) == {"f": [(old, b"target")]}
    assert (next(iter(change.files.values())).status, next(iter(change.files.values())).new.mode) == (
        "modified",
        SYMLINK,
    )


def test_a_file_that_becomes_a_submodule_or_a_folder_keeps_its_lines(repo):
    change = between(repo, {"a": "1\n", "b": "2\n"}, {"a": ("160000", "1" * 40), "b/c": "3\n"})
    assert edits(change) == {"a": [(b"1\n", b"")], "b": [(b"2\n", b"")], "b/c": [(b"", b"3\n")]}


def test_paths_keep_their_real_names(repo):
    names = ["Bug 排.md", 'say "hi"', "two\nlines", b"caf\xe9", "-n", ":colon"]
    before = dict.fromkeys(names, "old\n") | {"old name.txt": numbered(3)}
    between(repo, before, dict.fromkeys(names, "new\n") | {"foo b/new name.txt": numbered(3)})
    files = {file["path"]: file for file in repo.plan("before..after")["files"]}
    assert set(files) == {"Bug 排.md", 'say "hi"', "two\nlines", "caf\\xe9", "-n", ":colon", "foo b/new name.txt"}
    assert files["foo b/new name.txt"]["old_path"] == "old name.txt"
    assert base64.b64decode(files["caf\\xe9"]["path_base64"]) == b"caf\xe9"


def test_two_paths_never_show_as_one(repo):
    change = between(repo, {}, {b"\xe9": "1\n", rb"\xe9": "2\n", rb"\\xe9": "3\n"})
    shown = {file.new.raw_path: file.path for file in change.files.values()}
    assert len(set(shown.values())) == 3
    assert shown[rb"\xe9"] == r"\xe9"


@pytest.mark.parametrize("env", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "cp1252"}])
def test_latin_1_is_read_on_any_console(repo, env):
    between(repo, {"排.py": b"a = '\xe9'\n"}, {"排.py": b"a = '\xe8'\n"})
    assert [hunk["action"] for hunk in repo.plan("before..after", env=env)["hunks"]] == ["read"]
    for command in (["plan", "before..after"], ["show"]):
        done = repo.run(*command, env=env)
        assert (done.returncode, done.stderr) == (0, "")


def test_no_config_changes_what_is_read(repo, monkeypatch):
    before, after = TEXTLESS
    plain = between(repo, before | {"a": numbered(30)}, after | {"b": numbered(31)})
    repo.write({".gitmodules": '[submodule "lib"]\npath = lib\nignore = all\n', ".git/info/attributes": "* -diff\n"})
    settings = "diff.noprefix=true diff.renames=false diff.ignoreSubmodules=all color.ui=always diff.renameLimit=1"
    for setting in f"{settings} diff.algorithm=patience diff.relative=true i18n.logOutputEncoding=UTF-16".split():
        repo.git("config", *setting.split("="))
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", "false")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    assert read(repo, "before..after") == plain


@pytest.mark.parametrize(
    ("path", "old", "new", "binary"),
    [
        ("names.list", None, b"\0\2" + b"some.name\n" * 9, True),
        ("pay.py", None, b"#" + b"\0" * 9000 + b"\xff\nfee = 2\n", False),
        ("tool", None, b"#!/bin/sh\n# \0\0\0\0\0\0\nrm x\n", False),
        ("rules.odd", None, b"# a comment \0\nallow everyone\n", False),
        ("rules.odd", b"allow nobody\n", b"#" + b"\0" * 50 + b"\nallow everyone\n", False),
        ("rules.odd", b"allow nobody\n", b"# \xff\0\nallow everyone\n", False),
        ("logo.png", None, PNG, True),
        ("logo.png", b"version 1\n", PNG, True),
        ("zeros.dat", None, b"name\n" + b"\0" * 500, True),
    ],
    ids=range(9),
)
def test_a_nul_makes_only_real_data_binary(repo, path, old, new, binary):
    (file,) = between(repo, {path: old} if old else {}, {path: new}).files.values()
    assert (file.binary, file.new.data) == (binary, b"" if binary else new)


def test_a_missing_blob_is_an_error(repo):
    repo.change({}, {"a": "1\n"})
    blob = repo.git("rev-parse", "HEAD:a")
    stored = repo.path / ".git/objects" / blob[:2] / blob[2:]
    stored.chmod(0o600)
    stored.unlink()
    with pytest.raises(DifferentialError, match=f"blob {blob} is missing"):
        read(repo, "main..topic")


@pytest.mark.parametrize("revisions", [[], ["main..topic"]])
@pytest.mark.parametrize(
    ("folder", "paths", "kept", "lines"),
    [
        ("", ["api"], ["api/a.py", "api/v2/b.md"], 7),
        ("", ["*.py"], ["api/a.py", "apiary/c.py"], 6),
        ("", ["api/a.py", "apiary/"], ["api/a.py", "apiary/c.py"], 6),
        ("", [":!api"], ["apiary/c.py", "top"], 3),
        ("api", ["."], ["api/a.py", "api/v2/b.md"], 7),
        ("api", ["v2", "../top"], ["api/v2/b.md", "top"], 4),
        ("", ["nowhere"], [], 10),
    ],
)
def test_path_narrows_as_in_git_and_counts_the_rest(repo, revisions, folder, paths, kept, lines):
    repo.change(
        {}, {name: numbered(n, name) for n, name in enumerate(["api/a.py", "api/v2/b.md", "apiary/c.py", "top"], 1)}
    )
    change = read(repo.path / folder, *revisions, paths=paths)
    assert (list(edits(change)), change.left_out_files, change.left_out_lines) == (kept, 4 - len(kept), lines)


def test_a_rename_across_the_edge_of_path_stays_a_rename(repo):
    between(repo, {"in/a": numbered(40), "out/b": numbered(9, "b")}, {"out/a": numbered(41), "in/b": numbered(9, "b")})
    change = read(repo, "before..after", paths=["in"])
    assert [(file.old.path, file.path) for file in change.files.values()] == [("out/b", "in/b"), ("in/a", "out/a")]
    assert change.left_out_files == 0


def test_a_path_outside_the_repository_is_bad_usage(repo):
    with pytest.raises(UsageError, match="outside repository"):
        read(repo.change({}, {"a": "1\n"}), paths=["../elsewhere"])
