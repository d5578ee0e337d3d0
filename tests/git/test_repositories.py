"""Every kind of repository gives the right change, or git's own reason why not."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from differential.cache import analysis_cache
from differential.errors import DifferentialError
from differential.git.ranges import resolve
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.model.change import SUBMODULE
from tests.git.reading import edits, found, opened, posix_only, read, snapshot
from tests.support import ROOT, Repo

BEFORE = {
    "src/a.py": "one\n",
    "far/b.py": "one\n",
    "far/same.py": "two\n",
    ".gitattributes": "b.py linguist-generated\n",
}
AFTER = {"src/a.py": "two\n", "far/b.py": "three\n"}
COMMITTED = {"far/b.py": [(b"one\n", b"three\n")], "src/a.py": [(b"one\n", b"two\n")]}


@pytest.fixture
def source(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo.change(BEFORE, AFTER)


def clone(source, *options):
    copy = Repo(source.path.with_name("clone"))
    source.git("clone", "-q", *options, source.path.as_uri(), copy.path)
    return copy


def assert_reads_ranges(where, target="main"):
    change = read(where, f"{target}...topic")
    assert edits(change) == COMMITTED
    assert [file.new.generated_attribute for file in change.files.values()] == [True, None]
    assert ("two", "src/a.py", 1) in found(where, ["two"], f"{target}...topic")


def assert_reads_everything(repo, target="main"):
    assert_reads_ranges(repo, target)
    repo.write({"src/staged.py": "two\n"})
    repo.git("add", "src/staged.py")
    repo.write({"src/new.py": "new\n"})
    staged = {"src/staged.py": [(b"", b"two\n")]}
    stored = {path: content for path, (content, _) in snapshot(opened(repo).common_dir).items()}
    assert edits(read(repo, staged=True)) == staged
    assert edits(read(repo, target)) == COMMITTED | staged | {"src/new.py": [(b"", b"new\n")]}
    assert ("two", "src/staged.py", 1) in found(repo, ["two"], staged=True)
    assert ("new", "src/new.py", 1) in found(repo, ["new"], target)
    assert {path: content for path, (content, _) in snapshot(opened(repo).common_dir).items()} == stored


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_newer_formats(tmp_path, option):
    try:
        repo = Repo.create(tmp_path / "repo", option)
    except AssertionError:
        pytest.skip(f"this git has no {option}")
    assert_reads_everything(repo.change(BEFORE, AFTER))
    assert len(repo.plan()["files"]) == 4


@pytest.mark.parametrize(
    "commands",
    [
        ["sparse-checkout set --no-sparse-index src"],
        ["sparse-checkout set --cone --sparse-index src"],
        ["config core.splitIndex true", "update-index --split-index"],
        ["update-index --index-version 4"],
        ["config feature.manyFiles true", "update-index --untracked-cache"],
    ],
)
def test_kinds_of_index(source, commands):
    for command in commands:
        source.git(*command.split())
    assert_reads_everything(source)


def test_a_linked_worktree(source, tmp_path):
    source.git("checkout", "-q", "main")
    source.git("worktree", "add", "-q", tmp_path / "linked", "topic")
    linked = Repo(tmp_path / "linked")
    assert_reads_everything(linked)
    assert opened(linked).common_dir == opened(source).git_dir != opened(linked).git_dir


def test_a_bare_repository_with_no_refs(source, tmp_path):
    bare = Repo.create(tmp_path / "bare", "--bare")
    bare.write({"objects/info/alternates": f"{source.path / '.git/objects'}\n"})
    change = read(bare, *source.git("rev-parse", "main", "topic").split())
    assert edits(change) == COMMITTED
    assert next(iter(change.files.values())).new.generated_attribute
    for state in ({}, {"staged": True}):
        with pytest.raises(DifferentialError, match="no work tree"):
            read(bare, **state)


@pytest.mark.parametrize("folder", ["src", ".git"])
def test_from_a_subfolder(source, folder):
    assert_reads_ranges(source.path / folder)


def test_uncommitted_work_outside_the_subfolder_is_included(source):
    source.write({"top.py": "two\n"})
    assert list(edits(read(source.path / "src"))) == [*COMMITTED, "top.py"]
    assert ("two", "top.py", 1) in found(source.path / "src", ["two"])


def test_inside_a_submodule_and_around_it(source, tmp_path):
    outer = Repo.create(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source.path.as_uri(), "lib")
    outer.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "all")
    outer.commit()
    inner = Repo(outer.path / "lib")
    assert_reads_everything(inner, "origin/main")
    bumped = inner.commit()
    assert [(file.new.mode, file.new.id) for file in read(outer, uncommitted=True).files.values()] == [
        (SUBMODULE, bumped)
    ]


def test_a_shallow_clone_says_how_to_deepen_it(source):
    shallow = clone(source, "--depth=1", "--no-single-branch")
    assert edits(read(shallow, "origin/main..topic")) == COMMITTED
    source.commit({"later": "1\n"})
    source.commit({"later": "2\n"})
    shallow.git("fetch", "-q", "--depth=1")
    for revision in ("origin/main...origin/topic", "origin/topic^!", "origin/topic~5..origin/topic"):
        with pytest.raises(DifferentialError) as raised:
            read(shallow, revision)
        assert "git fetch --unshallow" in raised.value.hint


def test_a_shallow_clone_never_gives_a_merge_base_that_is_too_old(repo):
    root = repo.commit({"root": "0\n"})
    repo.commit({"theirs": "1\n"})
    repo.git("branch", "topic")
    for _ in range(5):
        repo.commit()
    side = repo.git("commit-tree", "-p", root, "-m", "Side", f"{root}^{{tree}}")
    repo.git("merge", "-q", "--no-edit", side)
    repo.git("checkout", "-q", "topic")
    repo.commit({"ours": "2\n"})
    shallow = clone(repo, "--depth=3", "--no-single-branch")
    assert shallow.git("merge-base", "origin/main", "topic") == root
    with pytest.raises(DifferentialError, match="too shallow"):
        read(shallow, "origin/main...topic")


def test_a_blobless_clone_fetches_only_what_changed(source):
    blobless = clone(source, "--filter=blob:none", "--no-checkout")
    assert_reads_ranges(blobless, "origin/main")
    source.commit({"unread": "two, but never fetched\n"})
    source.commit({"src/a.py": "two\nagain\n"})
    blobless.git("fetch", "-q")
    assert ("two", "unread", 1) not in found(blobless, ["two"], "origin/topic^!")
    assert "?" in blobless.git("rev-list", "--objects", "--missing=print", "origin/topic")


def test_a_blobless_checkout(source):
    blobless = clone(source, "--filter=blob:none")
    assert_reads_everything(blobless, "origin/main")


def test_a_blobless_clone_without_its_remote_gives_git_s_reason(source):
    blobless = clone(source, "--filter=blob:none")
    source.path.rename(source.path.with_name("gone"))
    with pytest.raises(DifferentialError, match="does not appear to be a git repository") as raised:
        read(blobless, "origin/main...topic")
    assert "partial clone" in raised.value.hint


def test_another_owner_gives_git_s_reason_and_its_remedy(source, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    if not subprocess.run(["git", "rev-parse"], cwd=source.path, capture_output=True).returncode:
        pytest.skip("this git does not check the owner")
    with pytest.raises(DifferentialError, match="dubious ownership") as raised:
        opened(source)
    remedy = shlex.split(raised.value.hint.partition("run: ")[2])
    subprocess.run(remedy, check=True)
    assert_reads_everything(source)


@posix_only
def test_a_read_only_git_directory(source):
    source.write({"new.py": "1\n"})
    inside = [source.path / ".git", *(source.path / ".git").rglob("*")]
    for path in inside:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        assert [file["path"] for file in source.plan()["files"]] == ["far/b.py", "new.py", "src/a.py"]
    finally:
        for path in inside:
            path.chmod(path.stat().st_mode | 0o200)


def install_hook(repo, name, script):
    hook = opened(repo).common_dir / "hooks" / name
    hook.parent.mkdir(exist_ok=True)
    program = f"PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(sys.executable)} -m differential"
    hook.write_text(f'#!/bin/sh\n{script.format(plan=f"{program} plan --format json")} > "$HOME/plan.json"\n')
    hook.chmod(0o755)


def paths_planned_by_hook():
    with open(os.path.expanduser("~/plan.json")) as saved:
        return [file["path"] for file in json.load(saved)["files"]]


@posix_only
@pytest.mark.parametrize(
    ("how", "paths"), [([], ["far/b.py"]), (["-a"], ["far/b.py", "src/a.py"]), (["src/a.py"], ["src/a.py"])]
)
def test_a_pre_commit_hook_sees_what_is_being_committed(source, how, paths):
    install_hook(source, "pre-commit", "{plan} --staged -C src")
    source.write({"src/a.py": "edited\n", "far/b.py": "edited too\n"})
    source.git("add", "far")
    source.git("commit", "-q", "-m", "Change", *how)
    assert paths_planned_by_hook() == paths


@posix_only
def test_a_pre_receive_hook_reads_objects_in_quarantine(source):
    server = clone(source, "--bare")
    install_hook(server, "pre-receive", "read old new ref; {plan} $old..$new")
    source.commit({"pushed.py": "1\n"})
    source.git("push", "-q", server.path, "topic")
    assert paths_planned_by_hook() == ["pushed.py"]


def test_git_dir_and_git_work_tree(source, tmp_path, monkeypatch):
    (source.path / ".git").rename(tmp_path / "store")
    monkeypatch.setenv("GIT_DIR", "../../store")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    source.write({"top.py": "1\n"})
    assert list(edits(read(source.path / "src"))) == [*COMMITTED, "top.py"]


def test_the_commits_of_a_range_come_from_the_cache_the_second_time(repo, monkeypatch, tmp_path):
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    repo.write({"a.py": "a = 3\n"})
    repo.git("commit", "-am", "Three")
    repository = Repository.open(repo.path)
    comparison = resolve(repository, ["main...topic"])
    with analysis_cache(repository.common_dir) as cache:
        first = read_change(repository, comparison, (), cache)
        monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
        assert read_change(repository, comparison, (), cache) == first
    assert first.history.count == 2 and first.history.writers
    trace = (tmp_path / "trace").read_text()
    assert "cat-file" in trace and "rev-list" not in trace
