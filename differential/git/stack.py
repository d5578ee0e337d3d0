"""A series as commits, written by `git fast-import`. Only objects and at most one ref are written."""

import os
import stat
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.errors import DifferentialError
from differential.git.listing import TreeEntry, list_changes
from differential.git.patches import AUTHOR, is_patch
from differential.git.refs import lookup
from differential.git.repository import quoted
from differential.git.series import FileStep, Series
from differential.model.change import ABSENT, Comparison
from differential.model.plan import Hunk

REF = "refs/differential/stack"

_DRAFT = b"refs/differential/draft"  # Reset before fast-import ends, so it is never written.
_REST = "Outside the plan\n\nThe files that --path left out.\n"


class StackCommit(NamedTuple):
    message: str
    hunks: Sequence[Hunk]


class Stack(NamedTuple):
    base: str | None  # The commit under it.
    commits: int
    name: str  # REF, or the id of its last commit if it holds uncommitted work.


def write_stack(series: Series, parts: Sequence[StackCommit]) -> Stack:
    repository, base = series.repository, series.plan.source.base
    _leave_out_private_files(series)
    steps = series.steps([part.hunks for part in parts])
    commits = [(part.message, files) for part, files in zip(parts, steps, strict=True) if files]
    if series.plan.source.left_out_files and series.plan.source.head:
        commits.append((_REST, [FileStep(old, new, None) for old, new, _ in series.listing.pairs]))
    if not commits:
        path, reason = next(iter(series.left_out.items()))
        raise DifferentialError(
            f"There is nothing to stack: {path} is left out ({reason}).", "To include it, run `git add`."
        )
    parent = base and lookup(repository, base)
    date = repository.run("rev-list", "-1", "--format=%ct", parent, "--").split()[-1] if parent else b"0"
    stream = []
    if parent:
        stream.append(b"reset %b\nfrom %b\n" % (_DRAFT, parent.encode()))
    elif base:  # A tree, with no commit.
        stream += _commit("Base\n", date), b'M 040000 %b ""\n' % base.encode()
    contents = series.contents()
    unstored = [step.new for _, files in commits for step in files if not contents.is_stored(step.new)]
    on_disk = dict(zip(unstored, contents.read(unstored), strict=True))
    for message, files in commits:
        stream += _commit(message, date), *_changes(files, on_disk)
    stream.append(b"\nget-mark :1\nreset %b\n" % _DRAFT)
    imported = repository.run("-c", "core.ignorecase=false", "fast-import", "--quiet", stdin=b"".join(stream))
    tip = imported.decode().strip()
    _check(series, tip)
    if _is_committed(series):
        repository.run("update-ref", "--no-deref", REF, tip)
        return Stack(parent, len(commits), REF)
    # Uncommitted work may hold a secret, and `git push --mirror` sends every ref.
    repository.run("update-ref", "--no-deref", "-d", REF)
    return Stack(parent, len(commits), tip)


def _leave_out_private_files(series: Series) -> None:
    """A new file that only its owner may read is not copied to where others could."""
    repository, others = series.repository, stat.S_IRGRP | stat.S_IROTH
    if repository.work_tree is None or not repository.objects_dir.stat().st_mode & others:
        return
    for path, (old, new, _) in series.files.items():
        is_new = old.mode == ABSENT and new.path in series.listing.unstored
        if is_new and not (repository.work_tree / os.fsdecode(new.path)).lstat().st_mode & others:
            series.leave_out(path, "readable only by you")


def _is_committed(series: Series) -> bool:
    repository, source = series.repository, series.plan.source
    if source.head:
        return not is_patch(repository, source.head)
    head = lookup(repository, "HEAD")
    committed = list_changes(repository, Comparison(source.base, head, None, "")).pairs if head else []
    return set(series.listing.pairs) <= set(committed)


def _commit(message: str, date: bytes) -> bytes:
    name, address = (part.encode() for part in AUTHOR)
    header = b"commit %b\nmark :1\ncommitter %b <%b> %b +0000\n" % (_DRAFT, name, address, date)
    return header + _data(message.encode())


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _changes(files: Sequence[FileStep], on_disk: dict[TreeEntry, bytes]) -> Iterator[bytes]:
    """Removals come first, since a folder may take a file's place."""
    for old, new, _ in files:
        if old.mode != ABSENT and (new.mode == ABSENT or old.path != new.path):
            yield b"D %b\n" % quoted(old.path)
    for _, new, lines in files:
        if new.id and new not in on_disk:
            yield b"M %o %b %b\n" % (new.mode, new.id.encode(), quoted(new.path))
        elif new.mode != ABSENT:
            data = on_disk[new] if new.id else b"".join(line.text for line in lines or () if line.sign != b"-")
            yield b"M %o inline %b\n%b" % (new.mode, quoted(new.path), _data(data))


def _check(series: Series, tip: str) -> None:
    """Two trees are equal if they differ from a third in the same paths, modes and blobs."""
    made = list_changes(series.repository, Comparison(series.plan.source.base, tip, None, "")).pairs
    if set(made) != set(series.listing.pairs):
        raise DifferentialError(
            "The commits do not add up to the planned change, so no stack was made.",
            "If a file was being written just now, plan again. Otherwise this is a bug; please report it.",
        )
