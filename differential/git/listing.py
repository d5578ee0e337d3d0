"""Which paths differ, by git's plumbing, which no config can filter."""

import os
import stat
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.git import limits
from differential.git.refs import lookup
from differential.git.repository import GitError, Repository
from differential.model.change import ABSENT, REGULAR, SUBMODULE, Comparison
from differential.text import decode

_RAW = ("-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_FILE_TYPE = 0o170000
_REGULAR = 0o100000


class TreeEntry(NamedTuple):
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
    old: TreeEntry
    new: TreeEntry
    similarity: int | None = None  # Only for a rename.

    @property
    def changes_type(self) -> bool:
        old, new = self.old.file_type, self.new.file_type
        return old != new and ABSENT not in (old, new)


class PathListing(NamedTuple):
    """The paths, modes and ids of a change. It costs little, since no content is compared."""

    comparison: Comparison
    pairs: list[Pair]  # A rename is still a deletion and an addition.
    paths: tuple[str, ...] = ()  # What `--path` says.
    chosen: frozenset[bytes] | None = None  # The changed paths that it names; None without it.
    unstored: frozenset[bytes] = frozenset()  # The paths whose new content is in the work tree alone.
    unread: Mapping[str, str] = {}  # Why a file in the work tree is not read, by the id that stands in for one.


def list_changes(repository: Repository, comparison: Comparison, paths: Sequence[str] = ()) -> PathListing:
    if comparison.head:
        return _compare(repository, comparison, paths)
    with repository.sheltered() as sheltered:
        if comparison.staged:
            return _compare(sheltered, comparison, paths)
        with sheltered.scratch_index(copied=True) as scratch:
            unstored, unread = _add_work_tree(scratch)
            return _compare(scratch, comparison, paths)._replace(unstored=unstored, unread=unread)


def diff_command(repository: Repository, comparison: Comparison) -> tuple[str, ...]:
    """Compares the base with head, or else with the index."""
    base = comparison.base or repository.ask("hash-object", "-t", "tree", "--stdin")  # The empty tree.
    if comparison.head:
        return "diff-tree", "-r", base, comparison.head
    return "diff-index", "--cached", "--ita-invisible-in-index", base


def _compare(repository: Repository, comparison: Comparison, paths: Sequence[str]) -> PathListing:
    command = (*diff_command(repository, comparison), *_RAW, "--")
    pairs = _parse(repository.run(*command))
    if not paths:
        return PathListing(comparison, pairs)
    try:
        chosen = _parse(repository.run(*command, *paths, cwd=repository.directory))
    except GitError as error:
        raise UsageError(
            f"Bad --path: {error.reason}.", "Give a folder, file or glob inside the repository."
        ) from error
    return PathListing(comparison, pairs, tuple(paths), frozenset(pair.new.path for pair in chosen))


def _parse(raw: bytes) -> list[Pair]:
    fields = raw.split(b"\0")
    pairs = []
    for header, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, status = header[1:].decode().split()
        if status == "U":
            raise DifferentialError(
                f"There are unresolved conflicts, as in {decode(path)}.",
                "Resolve them and run `git add`, or plan committed work with a range such as main...HEAD.",
            )
        pairs.append(Pair(_entry(path, old_mode, old_id), _entry(path, new_mode, new_id)))
    return pairs


def _entry(path: bytes, octal: str, id: str) -> TreeEntry:
    mode = int(octal, 8)
    return TreeEntry(path, mode, id if mode else None)


def _add_work_tree(repository: Repository) -> tuple[frozenset[bytes], dict[str, str]]:
    """Do to a scratch index what `git add --all` would, but store no object.

    Return the paths updated, and why each file that is not read is not, by a made-up id.
    """
    # Each of the two walks the whole work tree, so they run at the same time.
    with repository.stream("ls-files", "-z", "--others", "--exclude-standard") as output:
        suspects = _parse(repository.run("diff-files", *_RAW, "--ignore-submodules=dirty"))
        untracked = output.read().split(b"\0")[:-1]
    limits.refuse_past(
        limits.CHANGE_FILES, len(untracked), "untracked files", "Add some to .gitignore, or give a range of commits."
    )
    gone = [new.path for _, new, _ in suspects if new.mode == ABSENT]
    there = [new.path for _, new, _ in suspects if new.mode != ABSENT]
    # Only a nested repository is listed with a slash. Git adds it as a submodule, if it has a commit.
    there += [path.removesuffix(b"/") for path in untracked if not path.endswith(b"/") or _has_commit(repository, path)]
    tracked = {old.path for old, _, _ in suspects if old.mode != ABSENT}
    faults = {path: fault for path in there if (fault := _fault(repository, path, is_tracked=path in tracked))}
    readable = [path for path in there if path not in faults]
    for paths, options in ((gone, ["--force-remove"]), (readable, ["--add", "--remove", "--replace", "--info-only"])):
        if paths:
            repository.update_index(*options, "--stdin", stdin=b"\0".join(paths) + b"\0")
    if faults:
        modes = {new.path: new.mode for _, new, _ in suspects}
        rows = (b"%o %b\t%b\0" % (modes.get(path, REGULAR), id.encode(), path) for path, (id, _) in faults.items())
        repository.update_index("--index-info", stdin=b"".join(rows))
    return frozenset(there), dict(faults.values())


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


def changed_on_ref(repository: Repository, head: str, ref: str, paths: Sequence[str]) -> list[str]:
    tip = lookup(repository, ref)
    if tip in (None, head):
        return []
    listing = list_changes(repository, Comparison(head, tip, None, ""), paths)
    return [decode(new.path) for _, new, _ in listing.pairs if listing.chosen is None or new.path in listing.chosen]


def changed_in_work(
    repository: Repository, comparison: Comparison, paths: Sequence[str], also: Container[str]
) -> dict[str, TreeEntry]:
    """What the work has at each path that it changes, of those that `paths` choose and those in `also`."""
    listing = list_changes(repository, comparison, paths)
    return {
        decode(new.path): new
        for _, new, _ in listing.pairs
        if listing.chosen is None or new.path in listing.chosen or decode(new.path) in also
    }


def ignored_paths(repository: Repository) -> list[str]:
    """The files and whole folders of the work tree that a pattern ignores."""
    with repository.sheltered() as sheltered:
        options = "--ignored=matching", "--untracked-files=normal", "--no-renames", "--ignore-submodules"
        rows = sheltered.run("status", "--porcelain", "-z", *options).split(b"\0")
    return [os.fsdecode(row[3:]) for row in rows if row.startswith(b"!! ")]


def entries_at(repository: Repository, commit: str) -> dict[str, str]:
    """By path, the mode and the id of every file."""
    entries = {}
    for row in repository.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")[:-1]:
        about, _, path = decode(row).partition("\t")
        mode, _, id = about.split()
        entries[path] = f"{mode} {id}"
    return entries
