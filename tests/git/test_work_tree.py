"""Uncommitted work: read as `git add` would store it, and left as it was."""

import os
import shutil

import pytest

from differential.model.change import EXECUTABLE, SUBMODULE, SYMLINK
from tests.git.reading import edits, found, numbered, posix_only, read, snapshot
from tests.support import Repo


def test_the_work_tree_wins_over_the_index(repo):
    repo.commit({"edited": "0\n", "undone": "0\n", "gone": "gone\n", ".gitignore": "*.log\n"})
    repo.write({"edited": "1\n", "undone": "1\n", "brief": "1\n"})
    repo.git("add", "-A")
    repo.write({"edited": "2\n", "undone": "0\n", "brief": None, "gone": None, "new/file": "3\n", "x.log": "4\n"})
    change = read(repo, uncommitted=True)
    assert edits(change) == {"edited": [(b"0\n", b"2\n")], "gone": [(b"gone\n", b"")], "new/file": [(b"", b"3\n")]}
    assert [file.new.stored for file in change.files.values()] == [False, True, False]
    assert edits(read(repo, staged=True))["edited"] == [(b"0\n", b"1\n")]


def test_an_edit_that_keeps_size_and_time_is_seen(repo):
    repo.git("config", "core.trustctime", "false")
    repo.write({"a": "0\n"})
    os.utime(repo.path / "a", (1e9, 1e9))
    repo.commit()
    repo.write({"a": "1\n"})
    for path in ("a", ".git/index"):  # As when the edit comes in the same instant as the commit.
        os.utime(repo.path / path, (1e9, 1e9))
    assert edits(read(repo, uncommitted=True)) == {"a": [(b"0\n", b"1\n")]}


def test_an_intent_to_add_is_uncommitted_but_not_staged(repo):
    repo.commit()
    repo.write({"a": "1\n", "empty": ""})
    repo.git("add", "-N", ".")
    assert edits(read(repo, staged=True)) == {}
    assert edits(read(repo, uncommitted=True)) == {"a": [(b"", b"1\n")], "empty": []}


def test_a_move_without_git_mv_is_a_rename(repo):
    repo.commit({"a": numbered(40), "b": numbered(40, "other")})
    repo.write({"a": None, "b": None, "c": numbered(40), "d": numbered(50, "other")})
    renames = [
        (file.old.path, file.path, file.rename_similarity) for file in read(repo, uncommitted=True).files.values()
    ]
    assert renames == [("a", "c", 100), ("b", "d", 80)]


def test_a_file_and_a_folder_may_change_places(repo):
    repo.commit({"a": "1\n", "b/c": "2\n"})
    shutil.rmtree(repo.path / "b")
    repo.write({"a": None, "a/d": "3\n", "b": "4\n"})
    statuses = {file.path: file.status for file in read(repo, uncommitted=True).files.values()}
    assert statuses == {"a": "deleted", "a/d": "added", "b": "added", "b/c": "deleted"}


@posix_only
def test_modes_and_links_are_read_and_no_link_is_followed(repo, tmp_path):
    repo.commit({"run": "x\n", "folder/file": "1\n"})
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("private\n")
    (repo.path / "run").chmod(0o755)
    (repo.path / "link").symlink_to("../outside/file")
    shutil.rmtree(repo.path / "folder")
    (repo.path / "folder").symlink_to("../outside")
    os.mkfifo(repo.path / "pipe")
    files = {file.path: (file.new.mode, file.new.data) for file in read(repo, uncommitted=True).files.values()}
    assert files == {
        "folder": (SYMLINK, b"../outside"),
        "folder/file": (0, b""),
        "link": (SYMLINK, b"../outside/file"),
        "run": (EXECUTABLE, b""),
    }
    assert found(repo, ["private"], uncommitted=True) == []


def test_a_nested_repository_is_a_submodule_once_it_has_a_commit(repo):
    repo.commit()
    Repo.create(repo.path / "unborn")
    commit = Repo.create(repo.path / "nested").commit({"a": "1\n"})
    assert [(f.path, f.new.mode, f.new.id) for f in read(repo, uncommitted=True).files.values()] == [
        ("nested", SUBMODULE, commit)
    ]


def test_autocrlf(repo):
    repo.commit({"same": "a\nb\n", "edited": "a\nb\n", "kept": "a\r\nb\r\n"})
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    repo.write({"same": "a\r\nb\r\n", "edited": "a\r\nc\n", "kept": "a\r\nc\r\n"})
    assert edits(read(repo, uncommitted=True)) == {"edited": [(b"b\n", b"c\n")], "kept": [(b"b\r\n", b"c\r\n")]}


@posix_only
def test_clean_filters_and_encodings(repo):
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    attributes = "*.up filter=upper\n*.16 working-tree-encoding=UTF-16\n"
    repo.commit({".gitattributes": attributes, "same.up": "a\n", 'odd\n".up': "a\n", "w.16": "a\n".encode("utf-16")})
    repo.write({"same.up": "A\n", 'odd\n".up': "b\n", "w.16": "é\n".encode("utf-16")})
    assert edits(read(repo, uncommitted=True)) == {'odd\n".up': [(b"A\n", b"B\n")], "w.16": [(b"a\n", "é\n".encode())]}


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs_files_are_compared_by_their_pointers(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "small.bin": b"\0", "large.bin": b"\1"})
    repo.write({"small.bin": b"\0\0", "large.bin": b"\1" * 17_000_000})
    before = snapshot(repo.path)
    hunks = edits(read(repo, uncommitted=True))
    assert hunks["small.bin"][0][1].endswith(b"size 2\n")
    assert hunks["large.bin"][0][1].endswith(b"size 17000000\n")
    assert snapshot(repo.path) == before


@posix_only
def test_nothing_in_the_repository_is_touched(repo):
    attributes = "*.crlf text eol=crlf\ngen linguist-generated\n"
    repo.change({".gitattributes": attributes, "a": "0\n", "touched": "0\n", "moved": "m\n"}, {"gen": "1\n"})
    repo.write({"a": "1\n"})
    repo.git("add", "a")
    repo.write({"a": "2\n", "touched": "0\n", "moved": None, "landed": "m\n", "new.crlf": "3\r\n"})
    repo.write({".git/hooks/post-index-change": "#!/bin/sh\ntouch woken\n"})
    (repo.path / ".git/hooks/post-index-change").chmod(0o755)
    before = snapshot(repo.path)
    for revisions, state in (([], {}), (["main...topic"], {}), ([], {"staged": True}), ([], {"uncommitted": True})):
        assert read(repo, *revisions, **state).files
        assert found(repo, ["m"], *revisions, **state)
    assert snapshot(repo.path) == before
