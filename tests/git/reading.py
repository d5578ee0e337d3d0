"""The read stage, called in process."""

import os
from pathlib import Path

import pytest

from differential.git.codebase import GitCodebase
from differential.git.ranges import resolve
from differential.git.read import read_change
from differential.git.repository import Repository

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, symlinks or a shell")


def opened(where):
    return Repository.open(where if isinstance(where, Path) else where.path)


def read(where, *revisions, paths=(), **state):
    repository = opened(where)
    return read_change(repository, resolve(repository, revisions, **state), paths)


def edits(change):
    """For each path, the text that each hunk removes and adds."""
    return {
        file.path: [
            (b"".join(file.old.lines[old_start:old_stop]), b"".join(file.new.lines[new_start:new_stop]))
            for old_start, old_stop, new_start, new_stop in file.spans
        ]
        for file in change.files.values()
    }


def codebase(repo, *revisions, paths=(), **state):
    repository = opened(repo)
    return GitCodebase(repository, read_change(repository, resolve(repository, revisions, **state), paths))


def found(where, words, *revisions, **state):
    occurrences = codebase(where, *revisions, **state).find_words(words)
    return [(occurrence.word, occurrence.path, occurrence.line) for occurrence in occurrences]


def import_tree(repo, branch, files):
    """Commit a whole tree without a work tree, so that any path and mode can be had on any system.

    `files` maps a path to its content, or to a mode and its content.
    """
    stream = [b"commit refs/heads/%b\ncommitter test <test@example.invalid> 0 +0000\ndata 0\n" % branch.encode()]
    for path, value in files.items():
        mode, content = value if isinstance(value, tuple) else ("100644", value)
        name = b'"%b"' % b"".join(b"\\%03o" % byte for byte in (path.encode() if isinstance(path, str) else path))
        data = content.encode() if isinstance(content, str) else content
        if mode == "160000":
            stream.append(b"M 160000 %b %b\n" % (data, name))
        else:
            stream.append(b"M %b inline %b\ndata %d\n%b\n" % (mode.encode(), name, len(data), data))
    repo.git("-c", "core.protectNTFS=false", "fast-import", "--quiet", "--force", stdin=b"".join(stream))


def between(repo, before, after):
    """The change between two whole trees, which stay as the branches `before` and `after`."""
    import_tree(repo, "before", before)
    import_tree(repo, "after", after)
    return read(repo, "before..after")


def numbered(lines, stem="line"):
    return "".join(f"{stem} {number:05}\n" for number in range(lines))


def snapshot(folder):
    """Every file's content and time."""
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
