"""Which paths differ, by git's plumbing, which no config can filter."""

import os
import shutil
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.git import limits
from differential.git.refs import lookup
from differential.git.repository import Environment, Repository, aside, scratch_folder
from differential.model.change import ABSENT, SUBMODULE, Comparison
from differential.text import decode

_RAW = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_FILE_TYPE = 0o170000
_REGULAR = 0o100000
_PLAIN = 0o100644


class Entry(NamedTuple):
    """One side of a changed path."""

    path: bytes
    mode: int
    id: str | None

    @property
    def blob(self) -> str | None:
        return None if self.mode == SUBMODULE else self.id

    @property
    def file_type(self) -> int:
        return self.mode & _FILE_TYPE

    @property
    def is_regular(self) -> bool:
        return self.file_type == _REGULAR


class Pair(NamedTuple):
    old: Entry
    new: Entry
    similarity: int | None = None  # Only for a rename.

    @property
    def changes_type(self) -> bool:
        return ABSENT != self.old.file_type != self.new.file_type != ABSENT


class Listing(NamedTuple):
    pairs: list[Pair]
    chosen: frozenset[bytes] | None  # The paths that `--path` names; None without it.
    unstored: frozenset[bytes]  # The paths whose new content is in the work tree alone.
    unread: Mapping[str, str] = {}  # Why a file in the work tree is not read, by the id that stands in for one.


def list_changes(repository: Repository, comparison: Comparison, paths: Sequence[str] = ()) -> Listing:
    base = comparison.base or empty_tree(repository)
    if comparison.head:
        return _compare(repository, ("diff-tree", *_RAW, base, comparison.head), paths, {})
    _refuse_conflicts(repository)
    command = ("diff-index", *_RAW, "--cached", "--ita-invisible-in-index", base)
    if comparison.staged:
        return _compare(repository, command, paths, {})
    with scratch_folder() as folder:
        index = folder / "index"
        unstored, unread = index_work_tree(repository, index)
        listing = _compare(repository, command, paths, {"GIT_INDEX_FILE": str(index)})
        return listing._replace(unstored=unstored, unread=dict(unread.values()))


def empty_tree(repository: Repository) -> str:
    return repository.run("hash-object", "-t", "tree", "--stdin").decode().strip()


def update_index(repository: Repository, index: Path, *options: str, stdin: bytes) -> None:
    """Write to an index in a scratch folder."""
    env = {"GIT_INDEX_FILE": str(index)}
    repository.run(*aside(index.parent), "update-index", "-z", *options, stdin=stdin, env=env)


def _compare(repository: Repository, command: Sequence[str], paths: Sequence[str], env: Environment) -> Listing:
    pairs = _parse(repository.run(*command, "--", env=env))
    if not paths:
        return Listing(pairs, None, frozenset())
    try:
        chosen = _parse(repository.run(*command, "--", *paths, env=env, cwd=repository.directory))
    except DifferentialError as error:
        reason = error.message.partition("failed: ")[2]
        raise UsageError(f"Bad --path: {reason}", "Give a folder, file or glob inside the repository.") from error
    return Listing(pairs, frozenset(pair.new.path for pair in chosen), frozenset())


def _parse(raw: bytes) -> list[Pair]:
    fields = raw.split(b"\0")
    pairs = []
    for header, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = header[1:].decode().split()
        pairs.append(Pair(_entry(path, old_mode, old_id), _entry(path, new_mode, new_id)))
    return pairs


def _entry(path: bytes, octal: str, id: str) -> Entry:
    mode = int(octal, 8)
    return Entry(path, mode, id if mode else None)


def _refuse_conflicts(repository: Repository) -> None:
    if unmerged := repository.run("ls-files", "-z", "--unmerged"):
        path = unmerged.partition(b"\0")[0].partition(b"\t")[2]
        raise DifferentialError(
            f"There are unresolved conflicts, as in {decode(path)}.",
            "Resolve them and run `git add`, or plan committed work with a range such as main...HEAD.",
        )


def index_work_tree(repository: Repository, index: Path) -> tuple[frozenset[bytes], dict[bytes, tuple[str, str]]]:
    """Make `index` what `git add --all` would make of the user's, but store no object.

    Return the paths updated, and for each file that is not read, a made-up id and the reason.
    """
    if repository.index_file.exists():
        shutil.copy2(repository.index_file, index)  # With its time, by which git knows the entries it cannot trust.
    untracked = repository.run("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")[:-1]
    limits.refuse_past(
        limits.CHANGE_FILES, len(untracked), "untracked files", "Add some to .gitignore, or give a range of commits."
    )
    suspects = _parse(repository.run(*aside(index.parent), "diff-files", *_RAW, "--ignore-submodules=dirty"))
    gone = [new.path for _, new, _ in suspects if new.mode == ABSENT]
    there = [new.path for _, new, _ in suspects if new.mode != ABSENT]
    # Only a nested repository is listed with a slash. Git adds it as a submodule, if it has a commit.
    there += [path.removesuffix(b"/") for path in untracked if not path.endswith(b"/") or _has_commit(repository, path)]
    tracked = {old.path for old, _, _ in suspects if old.mode != ABSENT}
    faults = {path: fault for path in there if (fault := _fault(repository, path, is_tracked=path in tracked))}
    readable = [path for path in there if path not in faults]
    for paths, options in ((gone, ["--force-remove"]), (readable, ["--add", "--remove", "--replace", "--info-only"])):
        if paths:
            update_index(repository, index, *options, "--stdin", stdin=b"\0".join(paths) + b"\0")
    if faults:
        modes = {new.path: new.mode for _, new, _ in suspects}
        rows = (b"%o %b\t%b\0" % (modes.get(path, _PLAIN), id.encode(), path) for path, (id, _) in faults.items())
        update_index(repository, index, "--index-info", stdin=b"".join(rows))
    return frozenset(there), faults


def _fault(repository: Repository, path: bytes, *, is_tracked: bool) -> tuple[str, str] | None:
    """For a file that is not read: an id that changes with the file, and the reason.

    Only its content tells whether a tracked file has changed. An untracked one is new, whatever it holds.
    """
    assert repository.work_tree
    place, stamp = os.path.join(os.fsencode(repository.work_tree), path), None
    try:
        found = os.lstat(place)
        stamp = found.st_size, found.st_mtime_ns
        if stat.S_ISREG(found.st_mode):
            os.close(os.open(place, os.O_RDONLY))
        if stat.S_IFMT(found.st_mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
            reason = "not a regular file"
        elif stat.S_ISREG(found.st_mode) and found.st_size > limits.FILE_BYTES and not is_tracked:
            reason = limits.TOO_LARGE
        else:
            return None
    except (FileNotFoundError, NotADirectoryError):  # Git takes it for deleted.
        return None
    except OSError as error:
        reason = (error.strerror or "unreadable").lower()
    return repository.blob_id(repr((path, stamp)).encode()), reason


def _has_commit(repository: Repository, folder: bytes) -> bool:
    return repository.attempt(f"--git-dir={os.fsdecode(folder)}.git", "rev-parse", "--verify", "HEAD") is not None


def paths_between(repository: Repository, old: str, new: str) -> list[str] | None:
    """None once either commit is pruned."""
    listed = repository.attempt("diff-tree", "-r", "-z", "--name-only", old, new, "--")
    return None if listed is None else [decode(path) for path in listed.split(b"\0") if path]


def changed_on_ref(repository: Repository, head: str, ref: str) -> list[str]:
    tip = lookup(repository, ref)
    if tip in (None, head):
        return []
    return [decode(new.path) for _, new, _ in list_changes(repository, Comparison(head, tip, None, "")).pairs]


def changed_in_work(repository: Repository, comparison: Comparison, blobs: Mapping[str, str | None]) -> list[str]:
    """`blobs` has what each changed path held then: None if nothing."""
    now = {decode(new.path): new.id for _, new, _ in list_changes(repository, comparison).pairs}
    return sorted({path for path, _ in now.items() ^ blobs.items()})


def entries_at(repository: Repository, commit: str) -> dict[str, str]:
    """By path, the mode and the id of every file."""
    entries = {}
    for row in repository.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        about, _, path = decode(row).partition("\t")
        mode, _, id = about.split()
        entries[path] = f"{mode} {id}"
    return entries
